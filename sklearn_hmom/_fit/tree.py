"""The default fit, with one topic to a document: as a tree, or flat. See docs/method.md."""

from functools import partial

import numpy as np

from .._data.block import Block
from .._data.sample import Sample
from .._model.mixture import Mixture, estimate_mixture
from .._model.routing import Routing
from .._moments.flat import moment_topics
from .._moments.grow import Limits, grow
from .._numeric.sparse import total_by_label
from .._refine.assign import Assignment, assign, correct_by_em, mend
from .._refine.merge import merge_order
from .._refine.nuisances import Cleaned, clean
from .._refine.reassign import Partition
from .._utils.typing import Ints
from .options import Fit, FitOptions, Training, fit_of
from .search import MAX_CLUSTERS, coarse_memberships, last_round, on_whole_corpus

MAX_EXTRA_COMPONENTS = 32  # in a flat start; joint diagonalization is cubic in their number


def fit_tree(training: Training, limits: Limits) -> Fit:
    """Find the leaves on a sample, merge them into a tree, and assign every document."""
    n_clusters, max_depth, min_size = limits
    if n_clusters > MAX_CLUSTERS:
        raise ValueError(
            f"refine=True handles at most {MAX_CLUSTERS} clusters. Lower n_clusters, pass "
            "refine=False, or fit a second tree on each cluster's documents."
        )
    options, settings = training.options, training.options.settings
    search = partial(find_leaves, n_clusters=n_clusters, min_size=min_size, options=options)
    partition = on_whole_corpus(training, training.on_sample(search, n_clusters), n_clusters)
    while True:
        order, split_nodes = merge_order(
            partition, max_depth, settings.tree_evenness, settings.min_confusion
        )
        partition = partition.take(order)
        assigned = assign(training.corpus, partition.centers.labels, partition.n_clusters)
        if (mended := mend(partition, assigned, min_size)) is None:
            return _with_topics(training, partition, assigned, split_nodes)
        partition = mended


def find_leaves(sample: Sample, n_clusters: int, min_size: float, options: FitOptions) -> Partition:
    """Split too finely by moments, then reassign and merge in turns."""
    settings = options.settings
    cleaned = clean(sample, options.word_weights, options.seed, settings.max_length)
    labels = moment_leaves(cleaned, min(settings.overgrowth * n_clusters, MAX_CLUSTERS), options)
    labels, leaves, _ = last_round(cleaned, labels, n_clusters, min_size / sample.unit, settings)
    memberships = coarse_memberships(cleaned, labels, leaves, settings)
    return Partition(cleaned.restore(leaves.centers), leaves.overlap, memberships)


def moment_leaves(cleaned: Cleaned, n_leaves: int, options: FitOptions) -> Ints:
    """Return each document's leaf in a tree of two-way splits by moments."""
    settings, n_words = options.settings, len(cleaned.words)
    corpus, limits = cleaned.start_corpus(), Limits(n_leaves)
    rows_per_entry = len(cleaned.block.weights) / cleaned.block.counts.nnz
    max_rows = max(settings.split_entries * rows_per_entry, settings.split_rows)
    router = grow(
        corpus, n_words, limits, options.scheme, settings.n_split_passes, options.seed, max_rows
    )
    return _with_one_word_clusters(cleaned, corpus.per_row(router.labels), n_leaves)


def fit_flat(training: Training, n_clusters: int) -> Fit:
    """Find the clusters on a sample, order them by size, and assign every document."""
    search = partial(_find_flat_clusters, n_clusters=n_clusters, options=training.options)
    partition = on_whole_corpus(training, training.on_sample(search, n_clusters), n_clusters)
    while True:
        partition = partition.take(np.argsort(-partition.statistics.sizes, kind="stable"))
        assigned = assign(training.corpus, partition.centers.labels, partition.n_clusters)
        if (mended := mend(partition, assigned)) is None:
            return _with_topics(training, partition, assigned)
        partition = mended


def _find_flat_clusters(sample: Sample, n_clusters: int, options: FitOptions) -> Partition:
    """Decompose the moments into too many topics, then reassign and merge in turns."""
    settings = options.settings
    n_at_first = min(settings.overgrowth * n_clusters, n_clusters + MAX_EXTRA_COMPONENTS)
    cleaned = clean(sample, options.word_weights, options.seed, settings.max_length)
    corpus = cleaned.start_corpus()
    topics = moment_topics(corpus, n_at_first, options.scheme, options.seed, rough=True)
    labels = _with_one_word_clusters(cleaned, corpus.per_row(_nearest_topics, topics), n_at_first)
    last = last_round(cleaned, labels, n_clusters, 0.0, settings).partition
    return last._replace(centers=cleaned.restore(last.centers))


def _nearest_topics(block: Block, topics: Mixture) -> Ints:
    """Assign without the mixing weights, which moments estimate poorly on real text."""
    labels: Ints = topics.log_ratios(block).argmax(axis=1)
    return labels


def _with_one_word_clusters(cleaned: Cleaned, labels: Ints, n_wanted: int) -> Ints:
    """Give the commonest one-word documents clusters, since the moments see only pairs of words."""
    counts, weights = cleaned.block.counts, cleaned.block.weights
    rows = np.flatnonzero(np.diff(counts.indptr) == 1)
    word = np.unique(counts.indices[counts.indptr[rows]], return_inverse=True)[1]
    sizes = total_by_label(word, weights[rows])
    n_large = int((sizes >= weights.sum() / n_wanted).sum())
    rank = np.argsort(np.argsort(-sizes, kind="stable"))[word]
    chosen = rank < max(n_large, n_wanted - len(np.unique(labels)))
    labels = labels.copy()
    labels[rows[chosen]] = labels.max() + 1 + rank[chosen]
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
        Routing.of(centers),
        centers.word_weights,
        split_nodes,
        is_em_corrected=topics is not plain,
    )
