"""Fit topics that documents mix, as in latent Dirichlet allocation. See docs/method-mixed.md."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._model.admixture import Admixture
from .._model.centers import Centers, Emphasis
from .._model.mixture import Mixture
from .._model.routing import Routing
from .._model.statistics import Statistics
from .._model.topic_model import Scores
from .._moments.flat import moment_topics
from .._moments.grow import Limits
from .._numeric.sparse import with_values
from .._refine.assign import assign
from .._refine.merge import Merger, merge_order
from .._refine.reassign import Partition
from .._refine.variational import Estimate, overlap_of, recount, run_em
from .._utils.typing import Floats, Ints
from .options import Fit, Settings, Training, fit_of
from .tree import fit_tree

MAX_TOPICS = 500  # every word of every document is weighed against every topic
MAX_TABLE_VALUES = 2**27  # topics times words in use; several such arrays are held at once
# Passes over a corpus that is larger than its sample. The first only learns of the rarer words.
N_PASSES_BEYOND_SAMPLE = 3
# For "auto":
SHRINKAGE = 0.95  # the share of topics kept from one size tried to the next; at least one goes
PATIENCE = 3  # sizes tried below the best one so far
TOPIC_PRICE = 1 / 200  # the share of the best gain that each topic must earn


def fit_mixed_flat(training: Training, n_components: int) -> Fit:
    """Find the topics, order them from the heaviest down, and assign every document."""
    if training.options.refine:
        (model, _), word_weights = _by_em(training, Limits(n_components))
    else:
        model, word_weights = _by_moments(training, n_components), training.options.word_weights
    order = np.argsort(-model.topics.weights.round(12), kind="stable")
    for _ in range(2):
        model = replace(model, topics=model.topics.take(order))
        assigned = assign(training.corpus, model.labels, len(order))
        # Topics that win no document go last, which keeps the labels free of gaps.
        order = np.argsort(assigned.sizes == 0, kind="stable")
        if (np.diff(order) > 0).all():
            break
    return fit_of(training, assigned, model.topics, Routing.of(model), word_weights)


def fit_mixed_tree(training: Training, limits: Limits) -> Fit:
    """Find the topics, merge them into a tree, and assign every document."""
    n_leaves, max_depth, min_size = limits
    check_size(training, n_leaves)
    if training.options.refine:
        estimate, word_weights = _by_em(training, limits)
    else:
        model, word_weights = _by_moments(training, n_leaves), training.options.word_weights
        estimate = Estimate(model, training.corpus.sum(overlap_of, model))
    settings = training.options.settings
    while True:
        estimate, split_nodes = _arrange(estimate, max_depth, settings)
        assigned = assign(training.corpus, estimate.model.labels, len(estimate.overlap))
        # A leaf must be the main topic of some document that has words.
        sizes = np.where(assigned.statistics.sizes > 0, assigned.sizes, -np.inf)
        if len(sizes) == 1 or sizes.min() >= min_size:
            break
        estimate = _without_small(estimate, np.maximum(sizes, 0), min_size, settings)
    model = estimate.model
    return fit_of(training, assigned, model.topics, Routing.of(model), word_weights, split_nodes)


def check_size(training: Training, n_topics: int) -> None:
    """Refuse more topics than dense tables can hold."""
    n_words = len(training.survey.vocabulary.words)
    if n_topics > MAX_TOPICS:
        raise ValueError(
            f"With alpha0 above 0, a tree has at most {MAX_TOPICS} topics. Lower n_clusters, or "
            "pass alpha0=0."
        )
    if n_topics * n_words > MAX_TABLE_VALUES:
        raise ValueError(
            f"{n_topics} mixed topics over {n_words} words in use exceed the limit of "
            f"{MAX_TABLE_VALUES} for their product. Shrink the vocabulary with min_df or "
            "max_features, or pass alpha0=0."
        )


def _by_moments(training: Training, n_topics: int) -> Admixture:
    """Decompose the corrected moments of the whole corpus."""
    corpus, options = training.corpus, training.options
    topics = moment_topics(corpus, n_topics, options.scheme, options.seed, alpha0=options.alpha0)
    return weighted_admixture(topics, options.alpha0, options.word_weights)


def _by_em(training: Training, limits: Limits) -> tuple[Estimate, Floats | None]:
    """Turn clusters into mixed topics by EM; return them, and the clusters' word weights.

    EM reads a sample until it settles, and then the whole corpus.
    """
    clusters = fit_tree(training, limits).model
    start = weighted_admixture(clusters.topics, training.options.alpha0, clusters.word_weights)
    estimate, unit = training.on_sample(partial(_em_and_unit, start=start), clusters.n_clusters)
    model, share = estimate.model, training.sampled_share(clusters.n_clusters)
    for _ in range(1 if share == 1 else N_PASSES_BEYOND_SAMPLE):
        model = recount(training.corpus, model, unit * share)
    return Estimate(model, estimate.overlap), clusters.word_weights


def _em_and_unit(sample: Sample, start: Admixture) -> tuple[Estimate, float]:
    return run_em(sample, start), sample.unit


def weighted_admixture(topics: Mixture, alpha0: float, word_weights: Floats | None) -> Admixture:
    """Return the model that reads documents with these word weights.

    They are scaled so that a document's weighted length is its effective number of words, which
    is what the prior must be weighed against. Weights of 0 and 1 stay as they are.
    """
    if word_weights is None or (word_weights == word_weights[0]).all():
        return Admixture(topics, alpha0)
    relative = word_weights / word_weights.max()
    scale = (topics.background @ relative) / (topics.background @ relative**2)
    return Admixture(topics, alpha0, Emphasis(relative * scale))


def as_partition(estimate: Estimate, sizes: Floats) -> Partition:
    """Return what merging goes by: the topics' weighted words, and how often they meet."""
    counts, emphasis = estimate.model.topics.counts, estimate.model.emphasis
    if emphasis is not None:
        # The floor leaves words to compare in a topic that has only those of weight 0.
        weights = np.maximum(emphasis.weights, 1e-9)
        counts = with_values(counts, counts.data * weights.take(counts.indices))
    return Partition.of(Centers(Statistics(counts, sizes), 1.0), estimate.overlap)


def _arrange(
    estimate: Estimate, max_depth: int | None, settings: Settings
) -> tuple[Estimate, Ints]:
    """Merge the topics all the way; return them from left to right, and the nodes split."""
    partition = as_partition(estimate, estimate.model.topics.weights.round(12))
    order, split_nodes = merge_order(
        partition, max_depth, settings.tree_evenness, settings.min_confusion
    )
    return estimate.grouped(np.argsort(order)), split_nodes


def _without_small(
    estimate: Estimate, sizes: Floats, min_size: float, settings: Settings
) -> Estimate:
    """Merge each topic that too few documents have as their main one into its nearest."""
    merger = Merger(as_partition(estimate, sizes), settings.merge_evenness, settings.min_confusion)
    merger.merge_down(len(sizes), max(min_size, np.finfo(float).tiny), strict=True)
    return estimate.grouped(np.unique(merger.group, return_inverse=True)[1])


def choose_n_topics(training: Training, n_clusters: int) -> tuple[int, Scores]:
    """Return how many topics the documents mix, given how many clusters they form.

    The search goes down from twice that number, since a topic need not be any document's main one.
    """
    if n_clusters == 1:
        return 1, ()
    n_clusters = min(2 * n_clusters, training.survey.n_rows)
    check_size(training, n_clusters)
    clusters = fit_tree(training, Limits(n_clusters)).model
    start = weighted_admixture(clusters.topics, training.options.alpha0, clusters.word_weights)
    search = partial(_merge_while_it_pays, model=start, settings=training.options.settings)
    return training.on_sample(search, n_clusters)


def _merge_while_it_pays(
    sample: Sample, model: Admixture, settings: Settings
) -> tuple[int, Scores]:
    """Fit ever fewer topics to three quarters of the sample, and score the other quarter."""
    held_out = np.arange(len(sample.weights)) % 4 == 1
    if np.count_nonzero(held_out) < 2:
        return 1, ()
    training, test = (sample.subset(np.flatnonzero(rows)) for rows in (~held_out, held_out))
    gains: dict[int, float] = {}
    while True:
        estimate, n_topics = run_em(training, model, n_rounds=1), model.shape[0]
        gains[n_topics] = test.corpus.sum(_gain, _on_seen_words(estimate.model))
        price = TOPIC_PRICE * max(*gains.values(), 0)
        best = max(sorted(gains), key=lambda size: gains[size] - price * size)
        if n_topics == 1 or sum(size < best for size in gains) == PATIENCE:
            return best, tuple((size, gains[size] - price * size) for size in sorted(gains))
        partition = as_partition(estimate, estimate.model.topics.weights)
        merger = Merger(partition, settings.merge_evenness, settings.min_confusion)
        merger.merge_down(int(SHRINKAGE * n_topics), 0.0, strict=False)
        model = estimate.grouped(np.unique(merger.group, return_inverse=True)[1]).model


def _on_seen_words(model: Admixture) -> Admixture:
    """Ignore the words that only held-out documents have."""
    weights: Floats = np.sign(model.topics.background)
    if model.emphasis is not None:
        weights *= model.emphasis.weights
    return replace(model, emphasis=Emphasis(weights))


def _gain(block: Block, model: Admixture) -> float:
    counts = model.read(block)
    return float(block.weights @ model.bounds(counts, model.posteriors(counts)))
