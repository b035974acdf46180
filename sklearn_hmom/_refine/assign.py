"""The last passes of a fit, which assign the whole corpus."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.block import Block
from .._data.corpus import Corpus
from .._model.centers import MIN_ODDS
from .._model.mixture import Mixture, estimate_mixture
from .._numeric.sparse import as_sparse, total_by_label, word_totals
from .._utils.typing import Floats, Ints, MatrixLike, Sparse
from .reassign import Clusters


class Tally(NamedTuple):
    """The corpus's labels, and the statistics of the documents that have each."""

    labels: Ints
    counts: Sparse  # damped or raw word counts
    sizes: Floats  # weight of all rows
    filled: Floats  # weight of the rows that have words
    n_tokens: float

    def topics(self) -> Mixture:
        return estimate_mixture(self.counts * (self.n_tokens / self.counts.data.sum()), self.filled)


def tally(corpus: Corpus, label: Callable[[Block], Ints], n_clusters: int, damp: bool) -> Tally:
    """Label every document, in one pass."""
    corpus.report("labelling", 0)
    parts, counts, sizes, filled, n_tokens = corpus.sum(_tally_block, label, n_clusters, damp)
    return Tally(np.concatenate(parts), as_sparse(counts), sizes, filled, n_tokens)


def _tally_block(
    block: Block, label: Callable[[Block], Ints], n_clusters: int, damp: bool
) -> tuple[list[Ints], MatrixLike, Floats, Floats, float]:
    labels, weights = label(block), block.weights
    masses = weights * block.damping if damp else weights
    return (
        [labels],
        word_totals(block.counts, labels, masses, n_clusters),
        total_by_label(labels, weights, n_clusters),
        total_by_label(labels, weights * (block.lengths > 0), n_clusters),
        float(weights @ block.lengths),
    )


def recenter(corpus: Corpus, clusters: Clusters, sampled_share: float) -> Clusters:
    """Re-estimate from the whole corpus the centers that were found on a sample."""
    centers = clusters.centers
    found = tally(corpus, centers.labels, len(centers.sizes), damp=True)
    # By Heaps' law, the share of new words falls about as the square root of the size.
    odds = max(centers.odds * sampled_share**0.5, MIN_ODDS)
    centers = replace(centers, counts=found.counts, sizes=found.filled, odds=odds)
    return clusters._replace(centers=centers).take(np.flatnonzero(found.filled))


def settle(
    corpus: Corpus,
    clusters: Clusters,
    arrange: Callable[[Clusters], Clusters],
    min_size: float = 0.0,
) -> tuple[Clusters, Tally]:
    """Order the clusters by `arrange` and label the corpus, leaving none empty or too small."""
    while True:
        clusters = arrange(clusters)
        centers = clusters.centers
        found = tally(corpus, centers.labels, len(centers.sizes), damp=True)
        if not found.filled.all() and centers.odds > MIN_ODDS:
            # Heavy smoothing can hand a tiny cluster's documents to a neighbor.
            clusters = clusters._replace(centers=replace(centers, odds=centers.odds / 3))
        elif not found.filled.all():
            clusters = clusters.take(np.flatnonzero(found.filled))
        elif found.sizes.min() < min_size and len(found.sizes) > 1:
            clusters = clusters.take(np.delete(np.arange(len(found.sizes)), found.sizes.argmin()))
        else:
            return clusters, found
