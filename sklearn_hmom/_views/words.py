"""Rank the words that describe a node. docs/reading.md gives the formula."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, per_entry, row_sums, with_values
from .._utils.checks import check_integer, check_option
from .._utils.typing import Bools, Floats, Ints, Sparse
from .._vectorizers.words import NGRAM_CHARACTER
from .source import AFTER_STEP, Nodes, Source, find_source, vectorizers

# A longer n-gram replaces one that it contains if it has at least this share of its score.
REPLACING_SHARE = 0.75

_LANDMARK = re.compile(r"(?:.*__)?landmarkvectorizer\d+")
_NGRAM_SIGN = re.compile(f" |{NGRAM_CHARACTER.pattern}")
# A bare number or punctuation mark, or one character of a script that joins several into a word.
_FRAGMENT = re.compile(rf"[\d\s{re.escape(string.punctuation)}]+|{NGRAM_CHARACTER.pattern}")

CANDIDATES = 30  # per word shown, since most of the best n-grams repeat one another
# A number or a lone Chinese character names no topic, though it often outscores the words that do.
FRAGMENT_WEIGHT = 0.1

# A node is compared with its sibling, mixed with this much of the whole corpus. Without it, a word
# would stand out merely because a small sibling lacks it.
BACKGROUND_SHARE = 0.5
# A word in a smaller share of a node's documents describes too few of them, and ranks lower.
MIN_COVERAGE = 0.04
# A word in a smaller share of the documents outside a node is surely no function word.
RARE = 0.005
# Added to the inverse document frequency: in a small vocabulary every document has every word.
LEAST_RARITY = 0.5
# A word's count is capped at this many times the usual count per document that uses it.
MAX_REPEATS = 10
# Keeps each factor positive, so that words which all fail one test are ordered by the others.
FLOOR = 0.01

Scored = tuple[Ints, Floats]  # the words that a node uses, and their scores


class Term(NamedTuple):
    """A column's name, and the units that it is an n-gram of."""

    name: str
    step: str  # the vectorizer that counted it, among several
    units: tuple[str, ...]  # words or characters

    def contains(self, other: "Term") -> bool:
        size = len(other.units)
        starts = range(len(self.units) - size + 1)
        runs = (self.units[start : start + size] for start in starts)
        return self.step == other.step and size < len(self.units) and other.units in runs

    def continues(self, other: "Term") -> bool:
        """Return True if this begins with the end of `other`, over at least half the shorter."""
        shorter = min(len(self.units), len(other.units))
        sizes = range((shorter + 1) // 2, shorter)
        overlaps = (self.units[:size] == other.units[-size:] for size in sizes)
        return self.step == other.step and any(overlaps)


def without_repeats(terms: Sequence[Term], scores: Sequence[float], n: int) -> list[str]:
    """Name up to n of the terms, which come best first. None contains or overlaps another."""
    kept: list[Term] = []
    for position in range(len(terms)):
        term = terms[_fullest_form(position, terms, scores)]
        if not any(_repeats(term, other) or _repeats(other, term) for other in kept):
            kept.append(term)
        if len(kept) == n:
            break
    return [term.name for term in kept]


def _fullest_form(position: int, terms: Sequence[Term], scores: Sequence[float]) -> int:
    """Go from "york" to "new york", if that is how the word is mostly used."""
    for later in range(position + 1, len(terms)):
        if scores[later] < REPLACING_SHARE * scores[position]:
            break
        if terms[later].contains(terms[position]):
            position = later
    return position


def _repeats(term: Term, other: Term) -> bool:
    return term is other or term.contains(other) or term.continues(other)


class Columns:
    """The names of the columns that a model uses, by position in its vocabulary."""

    def __init__(self, source: Source) -> None:
        self.names = source.column_names
        self.is_word = np.array([not _LANDMARK.fullmatch(name) for name in self.names])
        words = [name for name, is_word in zip(self.names, self.is_word, strict=True) if is_word]
        self._has_steps = all(AFTER_STEP in name for name in self.names)
        self._prefix = _shared_steps(words) if self._has_steps and not self.is_word.all() else ""
        analyzers = (getattr(step, "analyzer", None) for step in vectorizers(source.steps))
        self._by_character = any(analyzer in ("char", "char_wb") for analyzer in analyzers)
        self.has_ngrams = self._by_character or bool(_NGRAM_SIGN.search("".join(words)))
        texts = (name.rpartition(AFTER_STEP)[2] for name in self.names)
        self.is_fragment = np.array([bool(_FRAGMENT.fullmatch(text)) for text in texts])

    def phrase_ends(self) -> Iterator[tuple[int, int]]:
        """Yield each phrase with its first word, then with its last, if those are columns too."""
        if self._by_character or not self.has_ngrams:
            return
        terms = [self.term(word) for word in range(len(self.names))]
        positions = {(term.step, *term.units): word for word, term in enumerate(terms)}
        for phrase, term in enumerate(terms):
            ends = (term.units[0], term.units[-1]) if " " in term.name else ()
            words = (positions.get((term.step, end)) for end in ends)
            yield from ((phrase, word) for word in words if word is not None)

    def term(self, word: int) -> Term:
        name = self.names[word]
        step, _, text = name.rpartition(AFTER_STEP) if self._has_steps else ("", "", name)
        by_character = self._by_character or NGRAM_CHARACTER.match(text)
        units = tuple(text) if by_character else tuple(text.split(" "))
        return Term(name.removeprefix(self._prefix), step, units)


def _shared_steps(names: list[str]) -> str:
    """Return the names of steps that all of these begin with, such as "textvectorizer__"."""
    prefix = ""
    while names:
        step, separator, _ = names[0].removeprefix(prefix).partition(AFTER_STEP)
        longer = prefix + step + separator
        if not (step and separator and all(name.startswith(longer) for name in names)):
            break
        prefix = longer
    return prefix


def top_words(
    model: Any,
    n: int = 10,
    *,
    nodes: Iterable[int] | None = None,
    by: str = "distinctive",
    feature_names: Iterable[Any] | None = None,
) -> list[list[str]]:
    """Return the words that best describe each cluster, or each given node.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted :class:`HierarchicalMoMClustering`, :class:`SIDIWO` or :class:`TopicClassifier`,
        or a Pipeline with one at any position.
    n : int, default=10
        Words per list. A node that uses fewer words gives fewer.
    nodes : list of int, default=None
        Node numbers, as in `tree_`; for :class:`SIDIWO`, topic numbers. By default, every cluster.
    by : {"distinctive", "frequency"}, default="distinctive"
        ``"distinctive"`` favors words that many of the node's documents use, and that are rarer
        both in its sibling and in the corpus; it lists no n-gram that lies inside another. A flat
        topic's sibling is all the other topics; the root gets the words that best tell the
        clusters apart. ``"frequency"`` ranks by count alone.
    feature_names : array-like of shape (n_features,), default=None
        The word of each column. By default they come from the pipeline's earlier steps or the
        training DataFrame; failing that, column 17 is called ``"x17"``. The columns of a
        :class:`LandmarkVectorizer` are no words, and are never shown.

    Returns
    -------
    list of list of str
        The words of each cluster or node, best first.

    See Also
    --------
    typical_documents : The documents that best show a node.
    export_text : The whole tree with its words.

    Examples
    --------
    >>> from sklearn_hmom import HierarchicalMoMClustering, top_words
    >>> X = [[9, 5, 3, 0, 0], [8, 6, 2, 0, 0], [9, 4, 3, 0, 0], [9, 0, 0, 6, 2], [8, 0, 0, 5, 3]]
    >>> names = ["the", "goal", "team", "orbit", "moon"]
    >>> model = HierarchicalMoMClustering(2).fit(X)
    >>> top_words(model, 2, feature_names=names)
    [['goal', 'team'], ['orbit', 'moon']]
    >>> top_words(model, 2, by="frequency", feature_names=names)
    [['the', 'goal'], ['the', 'orbit']]
    """
    check_integer("n", n, 1)
    check_option("by", by, ("distinctive", "frequency"))
    source = find_source(model, feature_names=feature_names)
    select = best_words if by == "distinctive" else _frequent_words
    return select(source, source.nodes.select(nodes), n)


def best_words(source: Source, nodes: Ints, n: int) -> list[list[str]]:
    """Return each node's n most distinctive words."""
    columns, best = Columns(source), []
    readability = _readability(source.model, columns)
    for words, scores in distinctiveness(source.model, source.nodes, nodes, columns.is_word):
        scores = np.where(scores > 0, readability[words], 1) * scores
        order = highest(scores, CANDIDATES * n if columns.has_ngrams else n)
        terms = [columns.term(word) for word in words[order].tolist()]
        best.append(without_repeats(terms, scores[order].tolist(), n))
    return best


def _readability(model: TopicModel, columns: Columns) -> Floats:
    """Return a factor that is lower for fragments, and for phrases cut off at a function word."""
    factors = np.where(columns.is_fragment, FRAGMENT_WEIGHT, 1.0)
    if (weights := model.word_weights) is not None and weights.any():
        usual = np.median(weights[weights > 0])
        for phrase, end in columns.phrase_ends():
            factors[phrase] *= min(max(weights[end] / usual, FRAGMENT_WEIGHT), 1)
    return factors


def _frequent_words(source: Source, nodes: Ints, n: int) -> list[list[str]]:
    columns = Columns(source)
    scored = frequencies(source.model, source.nodes, nodes, columns.is_word)
    best = (words[highest(scores, n)].tolist() for words, scores in scored)
    return [[columns.term(word).name for word in words] for words in best]


def frequencies(model: TopicModel, tree: Nodes, nodes: Ints, shown: Bools) -> Iterator[Scored]:
    """Yield each word's share of a node's words."""
    counts = _by_node(tree, nodes, _only(shown, model.topics.counts))
    for row in range(len(nodes)):
        words, own = row_of(counts, row)
        yield words, own / own.sum()


def distinctiveness(model: TopicModel, tree: Nodes, nodes: Ints, shown: Bools) -> Iterator[Scored]:
    """Yield each word's term p log(p / q) in KL(node || rival), times its weights.

    The rival is the node's sibling mixed with the corpus. The weights lower function words, words
    in few of the node's documents, and boilerplate.
    """
    by_cluster = _only(shown, model.topics.counts)
    usage = model.statistics if model.usage is None else model.usage
    every = np.arange(len(shown))
    corpus = _Totals(every, by_cluster.sum(axis=0), usage.counts.sum(axis=0), usage.sizes.sum())
    background = corpus.shares()
    worth = np.ones(len(shown)) if model.word_weights is None else _relative(model.word_weights)

    parents = np.maximum(tree.parent[nodes], 0)
    needed = np.union1d(nodes, parents)
    counts, uses = _by_node(tree, needed, by_cluster), _by_node(tree, needed, usage.counts)
    sizes = tree.members[needed] @ usage.sizes

    def totals_of(row: int) -> _Totals:
        words, own = row_of(counts, row)
        return _Totals(words, own, _at(words, *row_of(uses, row)), sizes[row])

    for row, above in np.searchsorted(needed, np.column_stack([nodes, parents])):
        own = totals_of(row)
        words, shares = own.words, own.shares()
        if row == above:  # the root
            telling = _information(by_cluster)[words] + FLOOR
            # The root has no outside, so use what is outside the cluster that uses a word most.
            most = usage.counts.max(axis=0).toarray().ravel()[words] if model.n_clusters > 1 else 0
            other_uses, n_others = own.uses - most, own.size
        else:
            sibling = totals_of(above).without(own)
            rival = (1 - BACKGROUND_SHARE) * _at(words, sibling.words, sibling.shares())
            telling = np.log(shares / (rival + BACKGROUND_SHARE * background[words]))
            other_uses, n_others = corpus.uses[words] - own.uses, corpus.size - own.size
        # Add-one smoothing: a word's absence from a few documents says little.
        rarity = LEAST_RARITY - np.log(_coverage(model, other_uses + 1, n_others + 1).clip(RARE, 1))
        reach = (_coverage(model, own.uses, own.size) / MIN_COVERAGE).clip(FLOOR, 1)
        weights = worth[words] * (rarity * reach) ** 2
        # Words with p <= q get negative scores, the lowest for those of the least weight.
        yield words, np.where(telling > 0, shares * telling * weights, (telling - 1) / weights)


class _Totals(NamedTuple):
    """Sums over some documents, for the words that they hold."""

    words: Ints
    counts: Floats
    uses: Floats  # how many of the documents use each word
    size: float

    def shares(self) -> Floats:
        """Return normalized sqrt(counts * uses), which damps a word's repeats in a document."""
        # A mixed topic can have a count for a word that none of its own documents use.
        uses = np.where(self.uses > 0, self.uses, FLOOR**2 * self.counts)
        is_used = (self.counts > 0) & (self.uses > 0)
        usual = np.median(self.counts[is_used] / uses[is_used]) if is_used.any() else 1
        damped = np.sqrt(uses * np.minimum(self.counts, MAX_REPEATS * usual * uses))
        return divide(damped, damped.sum())

    def without(self, part: "_Totals") -> "_Totals":
        counts = (self.counts - _at(self.words, part.words, part.counts)).clip(min=0)
        uses = self.uses - _at(self.words, part.words, part.uses)
        return _Totals(self.words, counts, uses, self.size - part.size)


def _coverage(model: TopicModel, uses: Floats, size: float) -> Floats:
    """Return the share of documents that use each word.

    Without document frequencies, estimate it from the word counts by a Poisson model.
    """
    rates = divide(uses, np.asarray(size))
    return -np.expm1(-rates) if model.usage is None else rates


def _relative(weights: Floats) -> Floats:
    return divide(weights, weights.max()) + FLOOR**2


def _information(counts: Sparse) -> Floats:
    """Return KL(P(cluster | word) || P(cluster)) for each word, in nats."""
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
