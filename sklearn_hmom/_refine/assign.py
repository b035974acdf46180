"""The last passes of a fit, which assign the whole corpus and estimate its topics."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.block import Block
from .._data.corpus import Corpus
from .._model.centers import Centers, Emphasis
from .._model.mixture import Mixture, estimate_mixture
from .._model.statistics import Statistics
from .._numeric.sparse import (
    as_sparse,
    row_range,
    total_by_label,
    with_values,
    word_totals,
    word_uses,
)
from .._utils.typing import Floats, Ints, MatrixLike, Sparse
from .reassign import Partition
from .weights import MIN_ODDS

MAX_EM_PASSES = 30
NEGLIGIBLE_PROBABILITY = 1e-4  # dropping these keeps the topics' counts sparse

Choose = Callable[[Block], Ints]  # gives each document its cluster


class Assignment(NamedTuple):
    """Each document's cluster, and what the documents of each cluster add up to."""

    labels: Ints
    statistics: Statistics  # with counts scaled to add up to the corpus's words
    usage: Statistics  # counts documents by word
    sizes: Floats  # the weight of all rows, empty ones too


def assign(corpus: Corpus, choose: Choose, n_clusters: int, *, damp: bool = True) -> Assignment:
    """Assign every document, in one pass."""
    corpus.report("labeling", 0)
    totals = corpus.sum(_assign_block, choose, n_clusters, damp)
    parts, counts, uses, filled, sizes, n_tokens = totals
    counts.data *= n_tokens / (counts.data.sum() or 1)
    statistics, usage = Statistics(counts, filled), Statistics(uses, filled)
    return Assignment(np.concatenate(parts), statistics, usage, sizes)


def _assign_block(
    block: Block, choose: Choose, n_clusters: int, damp: bool
) -> tuple[list[Ints], MatrixLike, MatrixLike, Floats, Floats, float]:
    labels, weights = choose(block), block.weights
    masses = weights * block.damping if damp else weights
    return (
        [labels],
        word_totals(block.counts, labels, masses, n_clusters),
        word_uses(block.counts, labels, weights, n_clusters),
        total_by_label(labels, weights * (block.lengths > 0), n_clusters),
        total_by_label(labels, weights, n_clusters),
        float(weights @ block.lengths),
    )


def sizes_and_labels(corpus: Corpus, choose: Choose, n_clusters: int) -> tuple[Floats, Ints]:
    """Assign every document, without counting words."""
    corpus.report("labeling", 0)
    sizes, parts = corpus.sum(_sizes_and_labels, choose, n_clusters)
    return sizes, np.concatenate(parts)


def _sizes_and_labels(block: Block, choose: Choose, n_clusters: int) -> tuple[Floats, list[Ints]]:
    labels = choose(block)
    return total_by_label(labels, block.weights, n_clusters), [labels]


def recenter(
    partition: Partition, statistics: Statistics, emphasis: Emphasis, sampled_share: float
) -> Partition:
    """Give centers that were found on a share of the corpus the statistics of all of it."""
    centers = partition.centers
    # By Heaps' law, the share of new words falls about as the square root of the size.
    odds = max(centers.odds * sampled_share**0.5, MIN_ODDS)
    centers = replace(centers, statistics=statistics, odds=odds, emphasis=emphasis)
    return partition._replace(centers=centers).take(np.flatnonzero(statistics.sizes))


def sum_into_centers(corpus: Corpus, centers: Centers, emphasis: Emphasis | None) -> Statistics:
    """Assign the documents by `centers`, and add them up as read with `emphasis`."""
    # A copy of the centers, so that the tables which it caches are freed afterward.
    return Statistics(*corpus.sum(_assigned_sums, replace(centers), emphasis))


def _assigned_sums(
    block: Block, centers: Centers, emphasis: Emphasis | None
) -> tuple[Sparse, Floats]:
    read = block if emphasis is None else emphasis.apply(block)
    return center_sums(read, centers.labels(block), centers.shape[0])


def center_sums(block: Block, labels: Ints, n_clusters: int) -> tuple[Sparse, Floats]:
    """Return the counts and sizes that documents, read with their emphasis, add to centers."""
    counts = word_totals(block.counts, labels, block.weights * block.damping, n_clusters)
    return counts, total_by_label(labels, block.weights * (block.lengths > 0), n_clusters)


def mend(partition: Partition, assigned: Assignment, min_size: float = 0.0) -> Partition | None:
    """Return a partition to try next if a cluster came out empty or too small, or else None."""
    centers, filled = partition.centers, assigned.statistics.sizes
    if not filled.all() and centers.odds > MIN_ODDS:
        # Heavy smoothing can hand a tiny cluster's documents to a neighbor.
        return partition._replace(centers=replace(centers, odds=centers.odds / 3))
    if not filled.all():
        return partition.take(np.flatnonzero(filled))
    sizes = np.where(partition.is_theme, np.inf, assigned.sizes)
    if sizes.min() < min_size and len(filled) > 1:
        return partition.take(np.delete(np.arange(len(filled)), sizes.argmin()))
    return None


def correct_by_em(corpus: Corpus, topics: Mixture, partition: Partition) -> Mixture:
    """Remove the bias that hard labels give to overlapping topics, by EM on the mixture.

    A step is taken only if it stands out from the sampling noise of the counts. So the topics
    converge as the corpus grows, and otherwise stay the plain counts of their clusters.
    """
    if not partition.centers.independence:  # text is too far from the model for EM to help
        return topics
    noise = topics.counts.nnz / 4
    in_doubt = 1 - partition.overlap.trace() / partition.overlap.sum()
    if topics.masses.sum() * in_doubt**2 < noise:  # too little could move to be worth a pass
        return topics
    for _ in range(MAX_EM_PASSES):
        corpus.report("labeling", 0.5)
        counts, sizes = corpus.sum(_expected_counts, replace(topics))  # which keeps no tables
        counts.data *= topics.masses.sum() / counts.data.sum()
        if _chi_square(counts, topics.counts) < noise or not sizes.all():
            break
        topics = estimate_mixture(Statistics(counts, sizes))
    return topics


def _chi_square(new: Sparse, old: Sparse) -> float:
    """Return the sum of (new - old)**2 / their mean, a topic at a time to save memory."""
    total = 0.0
    for topic in range(new.shape[0]):
        a, b = (row_range(counts, topic, topic + 1) for counts in (new, old))
        step, both = a - b, a + b
        total += 2 * step.multiply(step).multiply(with_values(both, 1 / both.data)).sum()
    return total


def _expected_counts(block: Block, topics: Mixture) -> tuple[MatrixLike, Floats]:
    posterior: MatrixLike = topics.probabilities(block)
    posterior[posterior < NEGLIGIBLE_PROBABILITY] = 0
    posterior *= (block.weights * (block.lengths > 0) / posterior.sum(axis=1))[:, None]
    sizes = posterior.sum(axis=0)
    posterior *= block.damping[:, None]
    # Nearly all of the mass is on each document's likeliest topic, which has a faster product.
    likeliest = np.arange(len(posterior)), posterior.argmax(axis=1)
    counts = word_totals(block.counts, likeliest[1], posterior[likeliest], len(sizes))
    posterior[likeliest] = 0
    posterior = as_sparse(posterior).T.tocsr()
    return counts + posterior @ block.counts, sizes
