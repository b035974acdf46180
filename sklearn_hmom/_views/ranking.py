"""How well each word describes each node. docs/reading.md gives the formula."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, per_entry, row_sums, with_values
from .._utils.typing import Bools, Floats, Ints, Sparse
from .nodes import Nodes

# A node is compared with its sibling, mixed with this much of the whole corpus. Without it, a word
# would stand out merely because a small sibling lacks it.
BACKGROUND_SHARE = 0.5
# A word in a smaller share of a node's documents describes too few of them, and ranks lower.
MIN_COVERAGE = 0.05
# Function words are those that other documents use too. Below this share of them, none is one.
RARE = 0.005
LEAST_RARITY = 0.5  # in nats. Over a small vocabulary, even telling words are in every document
# Keeps each factor positive, so that words which all fail one test are ordered by the others.
FLOOR = 0.01

Scored = tuple[Ints, Floats]  # the words that a node uses, and their scores


def frequencies(model: TopicModel, tree: Nodes, nodes: Ints, shown: Bools) -> Iterator[Scored]:
    """Yield each word's share of a node's words."""
    counts = _by_node(tree, nodes, _only(shown, model.topics.counts))
    for row in range(len(nodes)):
        words, own = row_of(counts, row)
        yield words, own / own.sum()


def distinctiveness(model: TopicModel, tree: Nodes, nodes: Ints, shown: Bools) -> Iterator[Scored]:
    """Yield each word's term p log(p / q) in the divergence of a node from its rival, weighted.

    The logarithm says how telling the word is, and the factor p how common.
    """
    by_cluster = _only(shown, _without_bursts(model))
    background = divide(by_cluster.sum(axis=0), by_cluster.sum())
    worth = np.ones(len(shown)) if model.word_weights is None else _relative(model.word_weights)
    parents = np.maximum(tree.parent[nodes], 0)
    needed = np.union1d(nodes, parents)
    counts = _by_node(tree, needed, by_cluster)
    usage = model.statistics if model.usage is None else model.usage
    uses, sizes = _by_node(tree, needed, usage.counts), tree.members[needed] @ usage.sizes
    all_uses, all_sizes = usage.counts.sum(axis=0), usage.sizes.sum()

    for row, above in np.searchsorted(needed, np.column_stack([nodes, parents])):
        words, own = row_of(counts, row)
        shares, inside = own / own.sum(), _at(words, uses, row)
        if row == above:  # the root
            telling = _information(by_cluster)[words] + FLOOR
            # Nothing lies outside it, so look outside the cluster that uses each word most.
            most = usage.counts.max(axis=0).toarray().ravel()[words] if model.n_clusters > 1 else 0
            elsewhere = _coverage(model, inside - most + 1, all_sizes + 1)
        else:
            sibling = (_at(words, counts, above) - own).clip(min=0)
            sibling = divide(sibling, row_of(counts, above)[1].sum() - own.sum())
            rival = (1 - BACKGROUND_SHARE) * sibling + BACKGROUND_SHARE * background[words]
            telling = np.log(shares / rival)
            # One more document with the word: among few, its absence says little.
            elsewhere = _coverage(model, all_uses[words] - inside + 1, all_sizes - sizes[row] + 1)
        rarity = LEAST_RARITY - np.log(elsewhere.clip(RARE, 1))
        reach = (_coverage(model, inside, sizes[row]) / MIN_COVERAGE).clip(FLOOR, 1)
        weights = worth[words] * (rarity * reach) ** 2
        # Words that tell nothing come last, and the worthless ones last of those.
        yield words, np.where(telling > 0, shares * telling * weights, (telling - 1) / weights)


def _coverage(model: TopicModel, uses: Floats, size: Any) -> Floats:
    """Return the share of documents that use each word.

    A model that has not counted them has only the words' counts, which are taken to fall at random.
    """
    rates = divide(uses, size)
    return -np.expm1(-rates) if model.usage is None else rates


def _without_bursts(model: TopicModel) -> Sparse:
    """Return the geometric mean of a word's count and the number of documents that use it."""
    counts, seen = model.topics.counts, model.statistics.counts
    if model.usage is None:
        return counts
    ratios = model.usage.counts.multiply(with_values(seen, divide(1.0, seen.data))).tocsr()
    return counts + counts.multiply(with_values(ratios, np.sqrt(ratios.data) - 1))


def _relative(weights: Floats) -> Floats:
    return divide(weights, weights.max()) + FLOOR**2


def _information(counts: Sparse) -> Floats:
    """Return how many nats each word gives about the cluster: what the root can be told by."""
    masses = row_sums(counts, counts.data)
    given_word = counts.data / counts.sum(axis=0)[counts.indices]
    terms = given_word * np.log(given_word * masses.sum() / per_entry(counts, masses))
    information: Floats = with_values(counts, terms).sum(axis=0)
    return information


def _only(shown: Bools, counts: Sparse) -> Sparse:
    kept = sparse.csr_array(counts.multiply(shown), copy=True)
    kept.eliminate_zeros()
    return kept


def _by_node(tree: Nodes, nodes: Ints, by_cluster: Sparse) -> Sparse:
    sums = tree.members[nodes] @ by_cluster
    sums.sort_indices()
    return sums


def _at(words: Ints, matrix: Sparse, row: int) -> Floats:
    """Return a row's values for these words."""
    stored, values = row_of(matrix, row)
    positions = np.searchsorted(stored, words)
    is_stored = np.append(stored, -1)[positions] == words
    found: Floats = np.append(values, 0)[positions] * is_stored
    return found


def row_of(matrix: Sparse, row: int) -> tuple[Ints, Floats]:
    """Return the columns and values that a row stores."""
    entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[entries], matrix.data[entries]


def highest(scores: Floats, n: int) -> Ints:
    """Return the positions of the n highest scores. Ties, up to rounding, go to the first."""
    losses = -scores.round(12)
    cutoff = np.partition(losses, n)[n] if n < len(losses) else np.inf
    contenders = np.flatnonzero(losses <= cutoff)
    return contenders[np.argsort(losses[contenders], kind="stable")[:n]]
