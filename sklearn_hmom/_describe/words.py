"""Rank the words that describe a node. docs/method-views.md gives the formulas.

There are two rankings. Distinctive words tell a node from its sibling, and are read together with
the tree. Key words tell it from the whole corpus, and stand alone.
"""

import re
import string
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, takewhile
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from .._model.statistics import Statistics
from .._model.topic_model import TopicModel
from .._numeric.sparse import divide, per_entry, row_sums, with_values
from .._utils.typing import Bools, Floats, Ints, Sparse
from .._vectorizers.steps import AFTER_STEP
from .._vectorizers.vocabulary import is_concealed
from .._vectorizers.words import NGRAM_CHARACTER
from .nodes import Nodes, Subject

_LANDMARK = re.compile(r"(?:.*__)?landmarkvectorizer\d+")
LONG_NUMBER = re.compile(r"(?:\d[ .,_-]?){7}")  # a phone, card or account number
_NGRAM_SIGN = re.compile(f" |{NGRAM_CHARACTER.pattern}")
# A bare number or punctuation mark, one character of a script that joins several into a word,
# hiragana, in which Japanese writes its grammar, or the XXXX that stands for a redacted word.
_FRAGMENT = re.compile(
    rf"[\d\s{re.escape(string.punctuation)}]+|{NGRAM_CHARACTER.pattern}|[\u3041-\u3096]+|[xX]{{3,}}"
)
_NAME_WORD = re.compile(r"[^\s,&/-]+")
_CODE_SIGN = re.compile(r"[\d_]")

# Statistics find the function words of any language, except those that one cluster favors, such
# as "he" in sport. For English, a list finds these too. scikit-learn's has nouns and verbs that can
# name a topic, and lacks some auxiliaries and the pieces that its tokenizer makes of contractions.
_TOPICAL = "amount bill bottom call cry describe detail due empty fill find fire found front full"
_TOPICAL += " interest mill move name part show side system thick thin top"
_UNLISTED = "aren did didn does doesn doing don getting got having isn just ll ve wasn"
FUNCTION_WORDS = ENGLISH_STOP_WORDS.difference(_TOPICAL.split()).union(_UNLISTED.split())
# A word is also a function word if the model weighs it below this share of the median weight.
FUNCTION_WEIGHT = 0.4
ENGLISH_SHARE = 0.2  # of all words that the list has; it is about half in English text
# In other languages, so is a short word with a frequency of FUNCTION_FREQUENCY * 2^letters in most
# clusters.
FUNCTION_LETTERS, FUNCTION_FREQUENCY = 4, 2e-4

# Candidates per word shown. Some repeat a better one, and among n-grams most do.
CANDIDATES, NGRAM_CANDIDATES = 4, 30
# A longer n-gram replaces one that it contains if it has at least this share of its score.
REPLACING_SHARE = 0.75
# A number or a lone Chinese character names no topic, though it often outscores the words that do.
FRAGMENT_WEIGHT = 0.1
MIN_STEM = 3  # letters that two forms of a word share
# Key words come from each cluster's most used columns, which spares reading a large vocabulary.
COMMON_COLUMNS = 400
LABEL_WORDS = 3  # that stand in for a name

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

    def is_form_of(self, other: "Term") -> bool:
        """Return True if the two differ only in the endings of their words."""
        is_alike = self.step == other.step and len(self.units) == len(other.units)
        return is_alike and all(map(are_forms, self.units, other.units))

    def repeats(self, other: "Term") -> bool:
        """Return True if a list should not show both."""
        if len(self.units) == len(other.units) == 1:
            return self.is_form_of(other)
        overlaps = self.continues(other) or other.continues(self)
        return overlaps or self.contains(other) or other.contains(self) or self.is_form_of(other)


def are_forms(first: str, second: str) -> bool:
    """Guess whether two words are forms of one, in any language that inflects by endings.

    They must share a stem, and a longer stem allows longer endings: "gun" and "guns", "verify" and
    "verification", but not "win" and "windows". Codes such as "x1" and "x12" have no forms.
    """
    if first[:MIN_STEM] != second[:MIN_STEM] or first == second:
        return first == second
    stem = len(list(takewhile(bool, map(str.__eq__, first, second))))
    shorter, longer = sorted([len(first) - stem, len(second) - stem])
    has_endings = shorter <= stem - MIN_STEM and longer <= 2 * stem - MIN_STEM
    has_endings |= {first[stem:], second[stem:]} == {"e", "ing"}  # as in "ride" and "riding"
    return has_endings and not _CODE_SIGN.search(first + second)


def is_said_by(name: str, word: str) -> bool:
    """Return True if a name has a form of each part of the word, which may be an n-gram."""
    name, word = name.casefold(), word.casefold()
    if NGRAM_CHARACTER.match(word):
        return word in name
    said = _NAME_WORD.findall(name)
    return bool(said) and all(
        any(are_forms(part, other) for other in said) for part in word.split()
    )


def without_repeats(terms: Sequence[Term], scores: Sequence[float], n: int) -> list[str]:
    """Name up to n of the terms, which come best first, so that none repeats another."""
    kept: list[Term] = []
    for position in range(len(terms)):
        term = terms[_fullest_form(position, terms, scores)]
        if not any(map(term.repeats, kept)):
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


class Columns:
    """The names of some columns, and which of them are words that may be shown."""

    def __init__(
        self,
        names: list[str],
        is_shown: Bools | bool = True,
        *,
        by_character: bool = False,
        are_numbers: bool = False,
    ) -> None:
        self.names, self.are_numbers = names, are_numbers  # if so, x0, x1 and so on
        self.is_landmark = np.array([bool(_LANDMARK.fullmatch(name)) for name in names], dtype=bool)
        is_private = [
            not are_numbers and (is_concealed(n) or bool(LONG_NUMBER.search(n))) for n in names
        ]
        self.is_word = is_shown & ~self.is_landmark & ~np.array(is_private, dtype=bool)
        words = list(compress(names, ~self.is_landmark))
        self._has_steps = all(AFTER_STEP in name for name in words)
        self._prefix = _shared_steps(words) if self._has_steps and self.is_landmark.any() else ""
        self.by_character = by_character
        self.has_ngrams = by_character or bool(_NGRAM_SIGN.search("".join(words)))

    @classmethod
    def of(cls, subject: Subject, words: Ints | None = None) -> Self:
        """Return the columns at these positions in the model's vocabulary, or all of them."""
        words = np.arange(len(subject.model.vocabulary.words)) if words is None else words
        return cls(
            subject.column_names(words),
            subject.shown(words),
            by_character=subject.by_character,
            are_numbers=subject.names is None,
        )

    @cached_property
    def texts(self) -> list[str]:
        """The names without those of their steps."""
        if not self._has_steps:
            return self.names
        return [name.rpartition(AFTER_STEP)[2] for name in self.names]

    @cached_property
    def is_fragment(self) -> Bools:
        return np.array([bool(_FRAGMENT.fullmatch(text)) for text in self.texts], dtype=bool)

    def best(self, scored: Scored, n: int) -> list[str]:
        """Name the n words of the highest scores, without repeats."""
        words, scores = scored
        order = highest(scores, n * (NGRAM_CANDIDATES if self.has_ngrams else CANDIDATES))
        terms = [self.term(word) for word in words[order].tolist()]
        return without_repeats(terms, scores[order].tolist(), n)

    def phrase_ends(self) -> Iterator[tuple[int, int]]:
        """Yield each phrase with its first word, then with its last, if those are columns too."""
        if self.by_character or not any(" " in name for name in self.names):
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
        by_character = self.by_character or NGRAM_CHARACTER.match(text)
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


def best_words(subject: Subject, nodes: Ints, n: int) -> list[list[str]]:
    """Return each node's n most distinctive words."""
    columns, best = Columns.of(subject), []
    readability = _readability(subject.model, columns)
    for words, scores in distinctiveness(subject.model, subject.nodes, nodes, columns.is_word):
        scores = np.where(scores > 0, readability[words], 1) * scores
        best.append(columns.best((words, scores), n))
    return best


def _readability(model: TopicModel, columns: Columns) -> Floats:
    """Return a factor that is lower for fragments, and for phrases cut off at a function word."""
    factors = np.where(columns.is_fragment, FRAGMENT_WEIGHT, 1.0)
    if (weights := model.word_weights) is not None and weights.any():
        usual = np.median(weights[weights > 0])
        for phrase, end in columns.phrase_ends():
            factors[phrase] *= min(max(weights[end] / usual, FRAGMENT_WEIGHT), 1)
    return factors


def frequent_words(subject: Subject, nodes: Ints, n: int) -> list[list[str]]:
    """A node without documents has the root's words, as its smoothed topic does."""
    columns = Columns.of(subject)
    is_filled = (subject.nodes.members @ (subject.model.topics.counts @ columns.is_word))[nodes] > 0
    scored = frequencies(subject.model, subject.nodes, nodes * is_filled, columns.is_word)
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


class Ranking(NamedTuple):
    """The words of one node, in column order, with what is known of each."""

    words: Ints  # positions in `KeyWords.columns`
    scores: Floats
    shares: Floats  # of the node's documents, that use the word
    precisions: Floats  # of the documents that use the word, the share in this node
    contrasts: Floats  # 1 - q / p, for the word's frequency p in the node and q outside it
    repeats: Floats  # its count per document that uses it


class KeyWords:
    """Ranks the words that many of a node's documents use, and few others.

    `usage` counts documents and `counts` occurrences, by cluster and column of `columns`.
    """

    def __init__(
        self, columns: Columns, usage: Statistics, counts: Sparse, weights: Floats | None
    ) -> None:
        self.columns, self.usage, self.counts = columns, usage, counts
        self.weights = np.ones(counts.shape[1]) if weights is None else weights
        self._total_uses, self._total_counts = usage.counts.sum(axis=0), counts.sum(axis=0)

    @classmethod
    def of(cls, subject: Subject, n: int = 0) -> tuple[Self, Ints]:
        """Return the ranking for lists of n words, and its columns' places in the vocabulary."""
        model, usage = subject.model, subject.model.document_counts
        words = _most_used(usage.counts, COMMON_COLUMNS + NGRAM_CANDIDATES * n)
        weights = model.word_weights
        if weights is not None:
            weights = weights[words] / np.median(weights[weights > 0]) if weights.any() else None
        usage = Statistics(usage.counts[:, words], usage.sizes)
        counts = model.topics.counts[:, words]
        return cls(Columns.of(subject, words), usage, counts, weights), words

    @cached_property
    def is_function_word(self) -> Bools:
        """True for function words, and for phrases that start or end on one."""
        columns = self.columns
        # "can't" and "i'm" are judged by what stands before the apostrophe.
        heads = (text.lower().removesuffix("n't").partition("'")[0] for text in columns.texts)
        found = np.array([head in FUNCTION_WORDS for head in heads], dtype=bool)
        totals = self._total_counts
        if not columns.are_numbers and totals @ found < ENGLISH_SHARE * (totals @ columns.is_word):
            found |= self._is_short_and_widespread()
        found |= self.weights < FUNCTION_WEIGHT
        for phrase, end in columns.phrase_ends():
            found[phrase] |= found[end]
        return found

    def _is_short_and_widespread(self) -> Bools:
        """Find the function words of a language that has no list, by their length and frequency."""
        lengths = np.array([len(text) for text in self.columns.texts])
        is_short = (lengths <= FUNCTION_LETTERS) & self.columns.is_word
        is_short &= [not NGRAM_CHARACTER.match(text) for text in self.columns.texts]
        counts = self.counts
        frequencies = counts.data / per_entry(counts, (counts @ self.columns.is_word).clip(1e-300))
        limits = FUNCTION_FREQUENCY * 2.0 ** lengths.clip(max=FUNCTION_LETTERS)
        is_frequent = frequencies >= limits[counts.indices]
        n_clusters = np.bincount(counts.indices, is_frequent, len(lengths))
        found: Bools = is_short & (n_clusters > max(counts.shape[0] / 2, 1))
        return found

    @cached_property
    def is_vague(self) -> Bools:
        """True for the columns that cannot name a topic: function words and fragments."""
        return self.is_function_word | self.columns.is_fragment

    @cached_property
    def worth(self) -> Floats:
        """Each word's weight, lowered for vague words and for those as short as "x" or "Mr"."""
        if self.columns.are_numbers:
            return self.weights + FLOOR
        lengths = np.array([len(t) if t.isascii() else MIN_STEM for t in self.columns.texts])
        factors = np.where(self.is_vague, FRAGMENT_WEIGHT, np.minimum(lengths / MIN_STEM, 1) ** 2)
        worth: Floats = factors * (self.weights + FLOOR)
        return worth

    def rank(self, members: Sparse, *, landmarks: bool = False) -> Iterator[Ranking]:
        """Yield a ranking for each row of `members`, which marks the clusters of a node.

        A word's score is its F1 as a test for the node's documents, times its contrast squared.
        """
        uses, counts = members @ self.usage.counts, members @ self.counts
        uses, counts = uses.sorted_indices(), counts.sorted_indices()
        is_word = self.columns.is_word
        masses, total_mass = counts @ is_word, self._total_counts @ is_word
        for row, size in enumerate(members @ self.usage.sizes):
            words, users = row_of(uses, row)
            is_kept = is_word[words] | (self.columns.is_landmark[words] & landmarks)
            words, users = words[is_kept], users[is_kept]
            own = _at(words, *row_of(counts, row))
            outside = (self._total_counts[words] - own).clip(min=0) * masses[row]
            contrasts = (own > 0) - divide(outside, own * max(total_mass - masses[row], 0))
            f1 = 2 * users / (size + self._total_uses[words])
            scores = f1 * contrasts.clip(min=FLOOR) ** 2 * self.worth[words]
            precisions = users / self._total_uses[words]
            yield Ranking(words, scores, users / size, precisions, contrasts, own / users)


def key_words(subject: Subject, nodes: Ints, n: int) -> list[list[str]]:
    """Return each node's n best key words."""
    return key_words_of(subject, subject.nodes.members[nodes], n)


def key_words_of(subject: Subject, members: Sparse, n: int) -> list[list[str]]:
    """Return the n best key words of each set of clusters, which a row of `members` marks."""
    ranker, _ = KeyWords.of(subject, n)
    rankings = ranker.rank(members)
    return [ranker.columns.best((ranking.words, ranking.scores), n) for ranking in rankings]


def _most_used(uses: Sparse, n: int) -> Ints:
    """Return the columns that are among the n most used of some cluster."""
    is_common = np.zeros(uses.shape[1], dtype=bool)
    for cluster in range(uses.shape[0]):
        words, users = row_of(uses, cluster)
        is_common[words[highest(users, n)]] = True
    return np.flatnonzero(is_common)


def shorten(text: str, letters: int = 80) -> str:
    """Cut a text that is too long to show, such as encoded data that was counted as one word."""
    return text if len(text) <= letters else text[: letters - 1] + "…"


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
    is_stored = np.append(stored, [-1])[positions] == words
    found: Floats = np.append(values, [0])[positions] * is_stored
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
