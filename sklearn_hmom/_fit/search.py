"""The search for clusters: start too fine, then weigh words, reassign and merge in rounds."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from .._data.sample import Sample
from .._model.centers import Emphasis
from .._model.statistics import Statistics
from .._moments.grow import Limits, grow
from .._numeric.sparse import total_by_label, without_gaps
from .._refine.answers import NO_ANSWER
from .._refine.assign import center_sums, recenter, sum_into_centers
from .._refine.merge import Merger
from .._refine.nuisances import Cleaned, clean
from .._refine.reassign import Partition, Round, Scoring, reassign, with_misfit_cluster
from .._refine.weights import choose_odds, informative_weights, measure_misfit, usage_of
from .._utils.typing import Floats, Ints
from .guidance import Guidance, clusters_of, marked, with_examples, with_theme_clusters, with_themes
from .options import FitOptions, Settings, Training

MAX_CLUSTERS = 5000  # merging compares every pair


def options_for(
    sample: Sample, n_clusters: int, options: FitOptions, *, choose: bool, guided: bool
) -> FitOptions:
    """Return the options with the settings that a search of this sample needs."""
    size = len(sample.weights), sample.whole.counts.nnz, n_clusters
    return replace(
        options, settings=options.settings.for_search(*size, choose=choose, guided=guided)
    )


def cleaned_sample(
    sample: Sample, options: FitOptions, guidance: Guidance | None = None
) -> Cleaned:
    """Discount the nuisances of a sample, and mark its examples."""
    settings = options.settings
    sample = sample if guidance is None else with_examples(sample, guidance)
    cleaned = clean(sample, options.word_weights, options.seed, settings.max_length)
    return cleaned if guidance is None else marked(cleaned, guidance, settings.example_weight)


def first_labels(cleaned: Cleaned, n_clusters: float, options: FitOptions) -> Ints:
    """Return a partition that is finer than `n_clusters`, for the rounds to start from."""
    n_leaves = min(round(options.settings.overgrowth * n_clusters), MAX_CLUSTERS)
    leaves, answers = moment_leaves(cleaned, n_leaves, options), cleaned.answers
    labels = np.where(answers == NO_ANSWER, leaves, leaves.max() + 1 + answers)
    if len(np.unique(labels)) < min(n_clusters, len(np.unique(leaves))):  # variants must part
        labels = leaves
    return with_theme_clusters(cleaned, labels, n_clusters)


def moment_leaves(cleaned: Cleaned, n_leaves: int, options: FitOptions) -> Ints:
    """Return each document's leaf in a tree of two-way splits by moments."""
    settings, n_words = options.settings, len(cleaned.words)
    corpus, limits = cleaned.start_corpus(), Limits(n_leaves)
    rows_per_entry = len(cleaned.block.weights) / cleaned.block.counts.nnz
    max_rows = max(settings.split_entries * rows_per_entry, settings.split_rows)
    router = grow(
        corpus,
        n_words,
        limits,
        options.scheme,
        settings.n_split_passes,
        options.seed,
        max_rows,
        settings.n_split_steps,
    )
    return with_one_word_clusters(cleaned, corpus.per_row(router.labels), n_leaves)


def with_one_word_clusters(cleaned: Cleaned, labels: Ints, n_wanted: int) -> Ints:
    """Give the commonest one-word documents clusters, since the moments see only pairs of words."""
    counts, weights = cleaned.block.counts, cleaned.block.weights
    rows = np.flatnonzero(np.diff(counts.indptr) == 1)
    word = np.unique(counts.indices[counts.indptr[rows]], return_inverse=True)[1]
    sizes = total_by_label(word, weights[rows])
    n_large = int((sizes >= weights.sum() / n_wanted).sum())
    rank = np.argsort(np.argsort(-sizes, kind="stable"))[word]
    chosen = rank < max(n_large, n_wanted - int(np.count_nonzero(np.bincount(labels))))
    labels = labels.copy()
    labels[rows[chosen]] = labels.max() + 1 + rank[chosen]
    return labels


def last_round(
    cleaned: Cleaned, labels: Ints, n_clusters: int, min_size: float, settings: Settings
) -> Round:
    """Run all the `rounds`, and return what the last one found."""
    return deque(rounds(cleaned, labels, n_clusters, min_size, settings), maxlen=1).pop()


def rounds(
    cleaned: Cleaned, labels: Ints, n_clusters: int, min_size: float, settings: Settings
) -> Iterator[Round]:
    """Yield the clusters after each round of reassignment; each round has fewer."""
    n_at_first, misfit = max(int(labels.max()) + 1, n_clusters + 1), 0.0
    mean_size = cleaned.block.weights.sum() / n_clusters
    min_support = min(settings.stray_documents, settings.stray_share * mean_size)
    for number in count():
        labels = without_gaps(labels)
        if misfit < 1:  # coarser clusters never fit better
            misfit = measure_misfit(cleaned.sample.whole, labels)
        is_fine = labels.max() >= 2 * n_clusters
        found, preferred = reassign(
            cleaned,
            labels,
            choose_scoring(cleaned, labels, misfit, settings),
            n_clusters,
            min_size,
            n_passes=settings.n_passes,
            contrast=settings.contrast,
            border=settings.border,
            size_power=0.5 + is_fine * misfit * (settings.fine_size_power - 0.5),
            pinned=cleaned.examples,
        )
        yield (found := with_themes(found, cleaned, preferred))
        partition = found.partition
        n_now = partition.n_clusters
        smallest = partition.statistics.sizes[~partition.is_theme].min(initial=np.inf)
        if n_now == 1 or (n_now <= n_clusters and smallest >= min_size):
            return
        done = (n_at_first - n_now) / (n_at_first - n_clusters)
        cleaned.sample.corpus.report("refining", done)
        n_next = min(round(settings.shrinkage * n_now), n_now - 1)
        is_last = n_next * settings.shrinkage**0.5 <= n_clusters
        n_next = n_clusters if is_last else n_next
        labels = merged(found, n_next, settings, min_size, min_support, strict=is_last)[
            found.labels
        ]
        if number == 0 and not is_last:
            labels = with_misfit_cluster(
                labels, found.fits, settings.misfit_share, cleaned.examples
            )


def merged(
    found: Round,
    n_clusters: int,
    settings: Settings,
    min_size: float = 0.0,
    min_support: float = 0.0,
    *,
    strict: bool = False,
) -> Ints:
    """Merge a round's clusters, but no two given themes. Return the new number of each."""
    partition = found.partition
    merger = Merger(partition, settings.merge_evenness, settings.min_confusion, partition.is_theme)
    merger.merge_down(n_clusters, min_size, min_support, strict=strict, first=found.claims)
    return without_gaps(merger.group)


def choose_scoring(cleaned: Cleaned, labels: Ints, misfit: float, settings: Settings) -> Scoring:
    """Go from the plain likelihood, at no misfit, to roots, word weights and heavy smoothing."""
    usage = usage_of(cleaned.block, labels, int(labels.max()) + 1)
    weights = cleaned.word_weights
    if cleaned.learns_weights:
        weights = weights * learned_weights(usage, settings) ** misfit
    emphasis = Emphasis(weights, 1 + misfit * (settings.count_power - 1))
    odds = choose_odds(usage, misfit, settings.odds_per_novelty, settings.max_odds)
    return Scoring(emphasis, odds, independence=1 - misfit)


def learned_weights(usage: Statistics, settings: Settings) -> Floats:
    """Weigh the words of a text, given how many documents of each cluster use them."""
    return informative_weights(
        usage,
        common_share=settings.common_share,
        least_information=settings.least_information,
        boost=settings.boost,
    )


def on_whole_corpus(training: Training, partition: Partition, n_clusters: int) -> Partition:
    """Carry a partition over from the sample that was drawn for `n_clusters`."""
    share, emphasis = training.sampled_share(n_clusters), partition.centers.emphasis
    if share == 1 or emphasis is None:
        return partition
    weights = training.options.word_weights
    if weights is None:
        # Words that the sample had once or never are merely rare.
        is_read = emphasis.weights > 0
        weights = np.where(is_read, emphasis.weights, np.median(emphasis.weights[is_read]))
    emphasis = Emphasis(weights, emphasis.power)
    statistics = sum_into_centers(training.corpus, partition.centers, emphasis)
    if training.guidance is not None:
        (block, *_), clusters = clusters_of(training.guidance, partition.themes)
        added = Statistics(*center_sums(emphasis.apply(block), clusters, partition.n_clusters))
        statistics += added * training.options.settings.example_weight
    return recenter(partition, statistics, emphasis, share)
