"""Reassign a batch of documents among centers that earlier documents hold in place."""

import numpy as np
from scipy import sparse

from .._data.block import Block
from .._model.centers import Centers, background_of, smoothing_of
from .._numeric.judge import ClusterWords, Judge
from .._numeric.rows import damped_singles
from .._utils.typing import Bools, Ints


def reassign_batch(
    block: Block, labels: Ints, centers: Centers, unit: float, movable: Bools, n_passes: int
) -> Ints:
    """Move documents, each judged with itself left out. A weight of 1 stands for `unit`.

    The batch's documents then support each other, which finds what the centers have yet to learn.
    """
    earlier = centers.statistics
    values, _ = damped_singles(centers.read(block).counts, np.ones(centers.shape[1]), power=1)
    free = np.flatnonzero(movable & (np.diff(values.indptr) > 0))
    if len(free) < 2:
        return labels
    totals = earlier.counts.sum(axis=0) / unit + block.weights @ values
    used = np.flatnonzero(np.bincount(values.indices))
    background = np.append(background_of(totals, int(np.count_nonzero(totals)))[used], 1)

    # Each center is one more row, whose last column holds the words that the batch lacks.
    shared, n_centers = earlier.counts[:, used], len(earlier.sizes)
    rest = sparse.csr_array(np.maximum(earlier.masses - shared.sum(axis=1), 0)[:, None])
    parts = [[values[:, used], sparse.csr_array((len(labels), 1))], [shared, rest]]
    rows = sparse.block_array(parts, format="csr", dtype=np.float32)
    rows.sort_indices()
    weights = np.append(block.weights, np.full(n_centers, 1 / unit))
    labels = np.append(labels, np.arange(n_centers))

    words = ClusterWords(rows, weights, labels, n_centers)
    for _ in range(n_passes):
        smoothing = smoothing_of(words.masses, centers.odds)
        best = Judge(words, smoothing, background, np.minimum(weights, 1)).choose(free).best
        if np.array_equal(best, labels[free]):
            break
        labels[free] = best
        words.move(labels)
    return labels[:-n_centers]
