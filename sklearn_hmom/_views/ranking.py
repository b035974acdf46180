"""How well each word describes each node. docs/reading.md gives the formula."""

from collections.abc import Iterator
from typing import NamedTuple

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
MIN_COVERAGE = 0.04
# Function words are those that other documents use too. Below this share of them, none is one.
RARE = 0.005
LEAST_RARITY = 0.5  # in nats. Over a small vocabulary, even telling words are in every document
MAX_REPEATS = 10  # times the usual count in a document; more comes from a table or encoded data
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
    by_cluster = _only(shown, model.topics.counts)
    usage = model.statistics if model.usage is None else model.usage
    every = np.arange(len(shown))
    corpus = _Text(every, by_cluster.sum(axis=0), usage.counts.sum(axis=0), usage.sizes.sum())
    background = corpus.shares()
    worth = np.ones(len(shown)) if model.word_weights is None else _relative(model.word_weights)

    parents = np.maximum(tree.parent[nodes], 0)
    needed = np.union1d(nodes, parents)
    counts, uses = _by_node(tree, needed, by_cluster), _by_node(tree, needed, usage.counts)
    sizes = tree.members[needed] @ usage.sizes

    def text_of(row: int) -> _Text:
        words, own = row_of(counts, row)
        return _Text(words, own, _at(words, *row_of(uses, row)), sizes[row])

    for row, above in np.searchsorted(needed, np.column_stack([nodes, parents])):
        own = text_of(row)
        words, shares = own.words, own.shares()
        if row == above:  # the root
            telling = _information(by_cluster)[words] + FLOOR
            # Nothing lies outside it, so look outside the cluster that uses each word most.
            most = usage.counts.max(axis=0).toarray().ravel()[words] if model.n_clusters > 1 else 0
            other_uses, n_others = own.uses - most, own.size
        else:
            sibling = text_of(above).without(own)
            rival = (1 - BACKGROUND_SHARE) * _at(words, sibling.words, sibling.shares())
            telling = np.log(shares / (rival + BACKGROUND_SHARE * background[words]))
            other_uses, n_others = corpus.uses[words] - own.uses, corpus.size - own.size
        # With one more document that has the word, since its absence from a few says little.
        rarity = LEAST_RARITY - np.log(_coverage(model, other_uses + 1, n_others + 1).clip(RARE, 1))
        reach = (_coverage(model, own.uses, own.size) / MIN_COVERAGE).clip(FLOOR, 1)
        weights = worth[words] * (rarity * reach) ** 2
        # Words that tell nothing come last, and the worthless ones last of those.
        yield words, np.where(telling > 0, shares * telling * weights, (telling - 1) / weights)


class _Text(NamedTuple):
    """Sums over some documents, for the words that they hold."""

    words: Ints
    counts: Floats
    uses: Floats  # how many of the documents use each word
    size: float

    def shares(self) -> Floats:
        """Damp bursts, by the geometric mean of counts and uses. A mixed topic may lack uses."""
        uses = np.where(self.uses > 0, self.uses, FLOOR**2 * self.counts)
        is_used = (self.counts > 0) & (self.uses > 0)
        usual = np.median(self.counts[is_used] / uses[is_used]) if is_used.any() else 1
        damped = np.sqrt(uses * np.minimum(self.counts, MAX_REPEATS * usual * uses))
        return divide(damped, damped.sum())

    def without(self, part: "_Text") -> "_Text":
        counts = (self.counts - _at(self.words, part.words, part.counts)).clip(min=0)
        uses = self.uses - _at(self.words, part.words, part.uses)
        return _Text(self.words, counts, uses, self.size - part.size)


def _coverage(model: TopicModel, uses: Floats, size: float) -> Floats:
    """Return the share of documents that use each word.

    A model that has not counted them has only the words' counts, which are taken to fall at random.
    """
    rates = divide(uses, np.asarray(size))
    return -np.expm1(-rates) if model.usage is None else rates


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


def _at(words: Ints, stored: Ints, values: Floats) -> Floats:
    """Return for each word its value among the `stored` words, which are in order, or 0."""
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
