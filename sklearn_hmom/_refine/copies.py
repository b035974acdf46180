"""Find reposts and near-copies, which would otherwise hold each other in a cluster of their own."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._data.block import Block, presence
from .._numeric.rows import row_minima
from .._numeric.sparse import total_by_label
from .._utils.typing import Floats, Ints, Sparse

MIN_WORDS = 4  # shorter documents agree by chance: they are like answers, not like copies
MIN_LIKENESS = 0.8  # the share of their words, by rarity, that near-copies have in common
N_TRIES = 2  # each finds a pair of likeness s with chance s²; `row_minima` is built for two


def discounted_weights(block: Block, rng: np.random.Generator) -> Floats:
    """Return weights under which exact copies count once, and m near-copies 1 + log(m) times."""
    is_long = np.diff(block.counts.indptr) >= MIN_WORDS
    groups = copy_groups(block.counts, np.flatnonzero(is_long), rng)
    once = np.minimum(block.weights, 1)
    copies = np.maximum(total_by_label(groups, once), 1)[groups]
    weights: Floats = np.where(is_long, once * (1 + np.log(copies)) / copies, block.weights)
    return weights


def copy_groups(counts: Sparse, rows: Ints, rng: np.random.Generator) -> Ints:
    """Number the documents so that near-copies among `rows` share a number. No row is empty.

    Candidates come from MinHash: two documents have the same first word, in an order drawn by
    rarity, with a chance equal to their likeness.
    """
    n_rows, n_words = counts.shape
    rarity = np.log((n_rows + 1) / np.maximum(np.bincount(counts.indices, minlength=n_words), 1))
    draws = (rng.exponential(size=(2 * N_TRIES, n_words)) / rarity).astype(np.float32)
    links = []
    for keys in row_minima(counts, draws.T).view(np.uint64)[rows].T:
        _, first, bucket = np.unique(keys, return_index=True, return_inverse=True)
        pairs = np.array([rows, rows[first[bucket]]])
        pairs = pairs[:, pairs[0] != pairs[1]]
        links.append(pairs[:, _likeness(counts[pairs[0]], counts[pairs[1]], rarity) > MIN_LIKENESS])
    a, b = np.hstack(links).astype(np.int32)
    graph = sparse.csr_array((np.ones(len(a)), (a, b)), shape=(n_rows, n_rows))
    groups: Ints = connected_components(graph, directed=False)[1]
    return groups


def _likeness(first: Sparse, second: Sparse, rarity: Floats) -> Floats:
    """Return the Jaccard index of each pair of rows, with words weighted by rarity."""
    first, second = presence(first), presence(second)
    shared = first.multiply(second) @ rarity
    likeness: Floats = shared / (first @ rarity + second @ rarity - shared)
    return likeness
