"""The default fit, with one topic to a document: as a tree, or flat. See docs/method.md."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._model.mixture import Mixture, estimate_mixture
from .._model.routing import Pins, Routing
from .._moments.flat import moment_topics
from .._moments.grow import Limits
from .._refine.assign import Assignment, assign, correct_by_em, mend
from .._refine.merge import merge_order
from .._refine.reassign import Partition
from .._utils.typing import Ints
from .auto import AUTO_SAMPLE_CLUSTERS, choose_n_clusters
from .coarse import categories_of, with_categories, with_memberships
from .guidance import Guidance, clusters_of, without_stand_ins
from .options import Fit, FitOptions, Training, fit_of
from .search import (
    MAX_CLUSTERS,
    cleaned_sample,
    first_labels,
    last_round,
    on_whole_corpus,
    options_for,
    with_one_word_clusters,
)

MAX_EXTRA_COMPONENTS = 32  # in a flat start; joint diagonalization is cubic in their number


def fit_tree(training: Training, limits: Limits, *, choose: bool = False) -> Fit:
    """Find the leaves on a sample, merge them into a tree, and assign every document.

    With `choose`, the search decides how many there are, up to the limit.
    """
    n_clusters = limits.n_leaves
    if n_clusters > MAX_CLUSTERS and not choose:
        raise ValueError(
            f"refine=True handles at most {MAX_CLUSTERS} clusters. Lower n_clusters, pass "
            "refine=False, or fit a second tree on each cluster's documents."
        )
    sampled_for = AUTO_SAMPLE_CLUSTERS if choose else n_clusters
    search = partial(
        find_leaves,
        limits=limits,
        options=training.options,
        guidance=training.guidance,
        choose=choose,
    )
    partition, scores = training.on_sample(search, sampled_for)
    fit = _as_tree(training, on_whole_corpus(training, partition, sampled_for), limits)
    return fit._replace(model=replace(fit.model, auto_scores=tuple(scores.items())))


def _as_tree(training: Training, partition: Partition, limits: Limits) -> Fit:
    """Merge the clusters into a tree, and assign every document."""
    (_, max_depth, min_size), settings = limits, training.options.settings
    while True:
        order, split_nodes = merge_order(
            partition, max_depth, settings.tree_evenness, settings.min_confusion
        )
        partition = partition.take(order)
        assigned = assign(training.corpus, _routing(training, partition).labels, len(order))
        if (mended := mend(partition, assigned, min_size)) is None:
            fit = _with_topics(training, partition, assigned, split_nodes)
            if partition.votes is not None:
                fit = fit._replace(categories=categories_of(partition.votes))
            return fit if training.guidance is None else fit._replace(themes=partition.themes)
        partition = mended


def find_leaves(
    sample: Sample, limits: Limits, options: FitOptions, guidance: Guidance | None, *, choose: bool
) -> tuple[Partition, dict[int, float]]:
    """Split too finely by moments, then reassign and merge in turns. Also return any scores."""
    (n_clusters, _, min_size), guided = limits, guidance is not None
    options = options_for(sample, n_clusters, options, choose=choose, guided=guided)
    settings, cleaned = options.settings, cleaned_sample(sample, options, guidance)
    if choose:
        best, scores, labels = choose_n_clusters(cleaned, options)
        n_clusters = min(best, n_clusters)
    else:
        scores, labels = {}, first_labels(cleaned, n_clusters, options)
    last = last_round(cleaned, labels, n_clusters, min_size / sample.unit, settings)
    if last.partition.is_theme.all() and guidance is not None and guidance.is_keyword.any():
        # No discovered cluster can take the stand-ins now, and some match another theme better.
        cleaned = without_stand_ins(cleaned)
        last = last_round(cleaned, last.labels, n_clusters, 0.0, settings)
    leaves = (with_categories if options.two_levels else with_memberships)(cleaned, last, settings)
    return leaves._replace(centers=cleaned.restore(leaves.centers)), scores


def fit_levels(training: Training, sizes: list[int], seeds: list[int]) -> list[Fit]:
    """Fit a tree with `sizes[0]` leaves, and flat clusters of each other size.

    They share the cleaned sample. Each is searched from its own seed, so that their errors differ.
    """
    search = partial(_find_levels, sizes=sizes, seeds=seeds, options=training.options)
    first, *others = (
        on_whole_corpus(training, found, sizes[0]) for found in training.on_sample(search, sizes[0])
    )
    return [_as_tree(training, first, Limits(sizes[0])), *(_as_flat(training, p) for p in others)]


def _find_levels(
    sample: Sample, sizes: list[int], seeds: list[int], options: FitOptions
) -> list[Partition]:
    settings, cleaned, levels = options.settings, cleaned_sample(sample, options), []
    for size, seed in zip(sizes, seeds, strict=True):
        start = first_labels(cleaned, size, replace(options, seed=seed))
        last = last_round(cleaned, start, size, 0.0, settings)
        found = with_memberships(cleaned, last, settings) if size == sizes[0] else last.partition
        levels.append(found._replace(centers=cleaned.restore(found.centers)))
    return levels


def fit_flat(training: Training, n_clusters: int) -> Fit:
    """Find the clusters on a sample, order them by size, and assign every document."""
    search = partial(_find_flat_clusters, n_clusters=n_clusters, options=training.options)
    partition = on_whole_corpus(training, training.on_sample(search, n_clusters), n_clusters)
    return _as_flat(training, partition)


def _as_flat(training: Training, partition: Partition) -> Fit:
    """Order the clusters by size, and assign every document."""
    while True:
        partition = partition.take(np.argsort(-partition.statistics.sizes, kind="stable"))
        assigned = assign(
            training.corpus, _routing(training, partition).labels, partition.n_clusters
        )
        if (mended := mend(partition, assigned)) is None:
            return _with_topics(training, partition, assigned)
        partition = mended


def _find_flat_clusters(sample: Sample, n_clusters: int, options: FitOptions) -> Partition:
    """Decompose the moments into too many topics, then reassign and merge in turns."""
    settings = options.settings
    n_at_first = min(settings.overgrowth * n_clusters, n_clusters + MAX_EXTRA_COMPONENTS)
    cleaned = cleaned_sample(sample, options)
    corpus = cleaned.start_corpus()
    topics = moment_topics(corpus, n_at_first, options.scheme, options.seed, rough=True)
    labels = with_one_word_clusters(cleaned, corpus.per_row(_nearest_topics, topics), n_at_first)
    last = last_round(cleaned, labels, n_clusters, 0.0, settings).partition
    return last._replace(centers=cleaned.restore(last.centers))


def _nearest_topics(block: Block, topics: Mixture) -> Ints:
    """Assign without the mixing weights, which moments estimate poorly on real text."""
    labels: Ints = topics.log_ratios(block).argmax(axis=1)
    return labels


def _with_topics(
    training: Training, partition: Partition, assigned: Assignment, split_nodes: Ints | None = None
) -> Fit:
    """Describe the clusters by topics, and gather the model."""
    centers, plain = partition.centers, estimate_mixture(assigned.statistics)
    topics = correct_by_em(training.corpus, plain, partition)
    return fit_of(
        training,
        assigned,
        topics,
        _routing(training, partition),
        centers.word_weights,
        split_nodes,
        is_em_corrected=topics is not plain,
    )


def _routing(training: Training, partition: Partition) -> Routing:
    """Assign by the centers, but pin the examples. The tables that it caches go when it does."""
    routing, examples = Routing.of(replace(partition.centers)), training.guidance
    if examples is None or examples.is_keyword.all():
        return routing
    examples, clusters = clusters_of(examples.take(~examples.is_keyword), partition.themes)
    return routing.pinning(Pins.of(examples.block, clusters, training.survey.vocabulary))
