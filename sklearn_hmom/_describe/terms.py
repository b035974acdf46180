"""The terms that names are made of: each node's key words, as its texts write them."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import presence
from .._model.statistics import Statistics
from .._utils.typing import Floats, Ints
from .._vectorizers import TextVectorizer
from .._vectorizers.cleaning import clean
from .._vectorizers.visible import masked
from .._vectorizers.words import NGRAM_CHARACTER, split_words
from .nodes import Subject
from .phrases import BOUND, MAX_RUN, MIN_PHRASE_SHARE, Phrase, TextSample, lower, split_phrase
from .words import (
    FUNCTION_WORDS,
    LONG_NUMBER,
    MIN_STEM,
    Columns,
    KeyWords,
    Ranking,
    are_forms,
    highest,
    row_of,
    shorten,
)

GOOD_LETTERS = 40  # in a term, and in a cluster's name
SHORT_LETTERS = 22  # in a phrase that must leave room for other terms
N_CANDIDATES, N_HEADS = 40, 12  # key words that are weighed for a node's name, and kept
OPENING_POWER = 0.25  # a larger one names news after their datelines
REACH_POWER = 0.25  # favors the words of many documents; a larger one, general words
# Shares of a node's documents: a word in FEW is barely its subject, and a RARE one misleads.
RARE, FEW, HALF, MOST = 0.07, 0.1, 0.5, 0.7
# A phrase says more than its word, so it stands for that only if it is in this share of the word's
# texts, or of the whole cluster.
USUAL_PHRASE, COMMON_PHRASE = 0.5, 0.3
# A key word, and both ends of a phrase, have at least this contrast, which is 1.5 times the
# frequency that they have elsewhere. That rules out "cancel my" in any language.
MIN_CONTRAST = 1 / 3
# A function word is itself the answer, as "no" can be, if it is this share of a cluster's words,
# with this contrast.
ANSWER_SHARE, ANSWER_CONTRAST = 0.2, 0.8
PARTICLES = "up", "out", "off", "down", "back", "after"  # may end a phrase, as in "top up"
# These may start one, since "no complaints" and "how long" say something else without them.
QUALIFIERS = "no", "not", "never", "nothing", "cannot", "can't", "don't", "too", "how"

BETWEEN_TERMS = re.compile(", | & ")


class Head(NamedTuple):
    """A key word of one node, around which a term is built."""

    column: int
    score: float
    share: float  # of the node's documents, that use it
    precision: float  # of the documents that use it, the share in the node


class Term(NamedTuple):
    """A word or phrase of a name."""

    text: str
    words: tuple[str, ...]  # those that carry its meaning, in lower case
    share: float  # of the node's documents, that use it

    @property
    def n_words(self) -> int:
        """In a script without spaces, a word has up to about four characters."""
        return max(len(self.text) // 4, 1) if NGRAM_CHARACTER.match(self.text) else len(self.words)

    def repeats(self, other: "Term") -> bool:
        pairs = itertools.product(self.words, other.words)
        return self.text == other.text or any(are_forms(*p) or _overlap(*p) for p in pairs)


def _overlap(first: str, second: str) -> bool:
    """Return True if two runs of a script without spaces share two adjacent characters."""
    pairs = (first[start : start + 2] for start in range(max(len(first) - 1, 1)))
    return bool(NGRAM_CHARACTER.match(first)) and any(p in second or second in p for p in pairs)


def words_in(text: str) -> list[str]:
    return split_words(clean(text, lowercase=True, joins=True))


class Lexicon:
    """A model's key words by node, with phrases from a sample of each cluster's texts."""

    def __init__(self, subject: Subject, samples: list[TextSample]) -> None:
        self.tree, self.samples = subject.nodes, samples
        key_words, afresh = KeyWords.of(subject)[0], None
        columns = key_words.columns
        if columns.by_character or not (subject.names is not None and columns.is_word.any()):
            afresh = _counted_afresh(samples, subject)
        self.key_words, self.is_sampled = afresh or key_words, afresh is not None
        self.words = [lower(text) for text in self.key_words.columns.texts]
        self.columns = {word: column for column, word in enumerate(self.words)}
        self._rankings: dict[int, Ranking] = {}
        self._heads: dict[int, list[Head]] = {}
        self._shares: dict[int, Floats] = {}
        self._phrases: dict[tuple[int, int], list[Phrase]] = {}
        self.rank(self.tree.leaves.tolist())

    # Key words

    def rank(self, nodes: Iterable[int]) -> None:
        """Rank the words of some nodes, which is quicker together."""
        if new := [node for node in nodes if node not in self._rankings]:
            self._rankings |= zip(new, self.key_words.rank(self.tree.members[new]), strict=True)

    def heads(self, node: int) -> list[Head]:
        """Return a node's best key words."""
        if node not in self._heads:
            self.rank([node])
            self._heads[node] = self._best_heads(node)
        return self._heads[node]

    def _best_heads(self, node: int) -> list[Head]:
        words, scores, shares, precisions, contrasts, repeats = self._rankings[node]
        scores, is_vague = scores * shares**REACH_POWER, self.key_words.is_vague[words]
        # Function words and fragments serve only if the documents say little else.
        is_answer = (shares * repeats >= ANSWER_SHARE * (shares @ repeats)) & (shares >= HALF)
        is_answer &= contrasts >= ANSWER_CONTRAST
        if is_answer.any() and shares[~is_vague].max(initial=0) < shares[is_answer].max() / 2:
            scores, is_vague = np.where(is_answer, shares, scores), is_vague & ~is_answer
        best = highest(scores, N_CANDIDATES)
        for is_poor in is_vague, contrasts < MIN_CONTRAST:
            best = best if is_poor[best].all() else best[~is_poor[best]]
        scores = scores[best]
        if node in self.tree.clusters:
            # A long text states its subject in its opening, and its boilerplate later.
            sample = self.samples[self.tree.clusters[node]]
            early = sample.opening_shares([self.words[word] for word in words[best].tolist()])
            if early is not None:
                scores = scores * np.minimum((early + 0.01) / shares[best], 1) ** OPENING_POWER
        fields = (field.tolist() for field in (words[best], scores, shares[best], precisions[best]))
        heads = itertools.starmap(Head, zip(*fields, strict=True))
        found = sorted(heads, key=lambda head: -round(head.score, 12))[:N_HEADS]
        if found and max(head.share for head in found) < RARE:
            # No key word holds, so offer the commonest word that is still too rare for boilerplate.
            column = int(words[(shares * (~is_vague & (shares < FEW))).argmax()])
            found += [self.head(node, column)] * all(head.column != column for head in found)
        return found

    def use(self, node: int, column: int) -> tuple[float, float]:
        """Return the share of a node's documents that use a word, and its contrast there."""
        ranking = self._rankings[node]
        at = int(ranking.words.searchsorted(column))
        if at == len(ranking.words) or ranking.words[at] != column:
            return 0, 0
        return float(ranking.shares[at]), float(ranking.contrasts[at])

    def shares(self, columns: list[int]) -> Floats:
        """Return the share of each cluster's documents with a form of each word: (clusters, n)."""
        sizes = self.key_words.usage.sizes
        for column in set(columns) - self._shares.keys():
            lacking = np.ones(len(sizes))
            for form in self._forms(column):
                clusters, users = row_of(self._uses_by_word, form)
                lacking[clusters] *= 1 - users / np.maximum(sizes[clusters], users)
            self._shares[column] = 1 - lacking
        return np.array([self._shares[column] for column in columns]).reshape(-1, len(sizes)).T

    def shares_of(self, text: str) -> Floats:
        """Return at most what share of each cluster holds a term: that of its rarest word."""
        if not (columns := self.columns_of(text)):
            return np.zeros(len(self.tree.leaves))
        shares: Floats = self.shares(columns).min(axis=1)
        return shares

    def columns_of(self, text: str) -> list[int]:
        """Return the columns of a term's content words, or of all its words if it has no such."""
        is_column = lower(text) in self.columns and not NGRAM_CHARACTER.match(text)
        words = [lower(text)] if is_column else words_in(text)
        # A whole run has a column only where no ending follows it, so go by its n-grams.
        words = [
            word for word in words if len(word) < 3 or not NGRAM_CHARACTER.match(word)
        ] or words
        columns = [self.columns[word] for word in words if word in self.columns]
        telling = [column for column in columns if not self.key_words.is_vague[column]]
        return telling or (columns if len(columns) == len(words) else [])

    def belongs_elsewhere(self, node: int, column: int, factor: float = 1) -> bool:
        """Return True for a best word of another cluster, which has `factor` times its uses."""
        clusters, users = row_of(self._uses_by_word, column)
        if (
            not len(users)
            or users.max() <= factor * users[clusters == self.tree.clusters[node]].sum()
        ):
            return False
        best = self.heads(int(self.tree.leaves[clusters[users.argmax()]]))[:3]
        return any(head.column == column for head in best)

    def commonest_form(self, node: int, column: int) -> int:
        return max([column, *self._forms(column)], key=lambda form: self.use(node, form)[0])

    def _forms(self, column: int) -> list[int]:
        word = self.words[column]
        return [c for c in self._by_stem[word[:MIN_STEM]] if are_forms(word, self.words[c])]

    @cached_property
    def _by_stem(self) -> dict[str, list[int]]:
        columns = defaultdict(list)
        for column in np.flatnonzero(self.key_words.columns.is_word).tolist():
            columns[self.words[column][:MIN_STEM]].append(column)
        return columns

    @cached_property
    def _uses_by_word(self) -> Any:
        return self.key_words.usage.counts.T.tocsr()

    def clusters_of(self, node: int) -> Ints:
        return row_of(self.tree.members, node)[0]

    # Terms

    def term(self, node: int, head: Head, letters: int, *, joining: bool = False) -> Term:
        """Return the fullest phrase of up to so many letters that a key word mostly stands in.

        A rarer phrase will do for `joining` words that are in the name anyway.
        """
        word, options = self.words[head.column], []
        words: tuple[str, ...]
        for phrase in self._phrases_of(node, head):
            is_longer = len(phrase.text) > len(word)
            if len(phrase.text) > GOOD_LETTERS or (is_longer and not self.may_show(phrase.text)):
                continue
            if self.is_run(head):
                words = (lower(phrase.text),) if phrase.text == phrase.text.strip() else ()
                rank = 0.0 if self._has_loose_end(phrase) else len(phrase.text)
            elif len(split_phrase(phrase.text)) <= len(split_phrase(word)):
                words, rank = tuple(split_phrase(word)), 0
            elif len(phrase.text) > letters or not (
                joining
                or phrase.share >= USUAL_PHRASE
                or phrase.share * head.share >= COMMON_PHRASE
            ):
                continue
            else:
                # Any phrase beats a lone word. A word that no other cluster uses doubles its rank.
                words = self._telling_words(phrase, node, head)
                contrasts = [self.use(node, self.columns.get(each, -1))[1] for each in words]
                rank = phrase.share * math.prod(1 + max(c, 0) ** 2 for c in contrasts)
            if words:
                options.append(
                    (rank, phrase.share, Term(phrase.text, words, phrase.share * head.share))
                )
        text = shorten(self.key_words.columns.texts[head.column].strip(), GOOD_LETTERS)
        if self.samples[self._host(node, head)].is_in_title_case:
            text = text[:1].upper() + text[1:]
        return max(options)[2] if options else Term(text, tuple(word.split()), head.share)

    def may_show(self, text: str) -> bool:
        """Return False for a text with an address, a long number or a word of one document.

        A short word without a column is one that the vectorizer skips.
        """

        def is_shown(word: str) -> bool:
            if (column := self.columns.get(word)) is not None:
                return bool(self.key_words.columns.is_word[column])
            return (
                len(word) <= MIN_STEM
                or word in self._fillers
                or word in PARTICLES
                or bool(NGRAM_CHARACTER.match(word))
            )

        is_masked = masked(text) != text or LONG_NUMBER.search(text)
        return not is_masked and all(map(is_shown, words_in(text)))

    def is_piece(self, node: int, head: Head) -> bool:
        """Return True for a character n-gram that grows into no whole run, or a stray letter."""
        if not self.is_run(head):
            word = self.words[head.column]
            is_letter = len(word) == 1 and word.isascii() and head.share < HALF
            return is_letter and len(self.term(node, head, SHORT_LETTERS).text) == 1
        is_used = bool(self.samples[self._host(node, head)].having(self.words[head.column]))
        return is_used and not self._written(node, head)

    def is_run(self, head: Head) -> bool:
        """Return True if the word is a character n-gram, which may be only part of a real word."""
        is_unspaced = NGRAM_CHARACTER.match(self.words[head.column])
        return self.key_words.columns.by_character or bool(is_unspaced)

    def _telling_words(self, phrase: Phrase, node: int, head: Head) -> tuple[str, ...]:
        """Return the words of a phrase that mark the node, if its first and last are among them."""
        units, own = split_phrase(lower(phrase.text)), split_phrase(self.words[head.column])
        if node not in self.tree.clusters:  # the phrase was counted in only one of its clusters
            least = MOST * head.share
        elif self._written(node, head):
            least = min(FEW, MOST * head.share)
        else:  # it comes from a stored name, and was not counted at all
            least = MIN_PHRASE_SHARE * head.share

        host = int(self.tree.leaves[self._host(node, head)])

        def is_telling(unit: str) -> bool:
            if (column := self.columns.get(unit)) is None or self.key_words.is_vague[column]:
                return False
            share, contrast = self.use(node, column)
            return share >= least and contrast >= MIN_CONTRAST and self.use(host, column)[0] > 0

        tells = [unit in own or is_telling(unit) for unit in units]
        if phrase.share >= HALF:
            tells[-1] |= units[-1] in PARTICLES
            share, contrast = self.use(node, self.columns.get(units[0], -1))
            is_own = share >= HALF * head.share and contrast >= HALF
            tells[0] |= is_own and units[0] in QUALIFIERS
            is_name = phrase.share >= MOST and phrase.text.istitle()  # as in "Six Nations"
            tells[0] |= is_name and units[0] not in ("a", "the")
        return tuple(itertools.compress(units, tells)) if tells[0] and tells[-1] else ()

    def _has_loose_end(self, run: Phrase) -> bool:
        """Return True if a run of characters starts or ends on one that is a function word."""
        ends = (self.columns.get(end) for end in (run.text[0], run.text[-1]))
        return any(end is not None and self.key_words.is_function_word[end] for end in ends)

    def _phrases_of(self, node: int, head: Head) -> list[Phrase]:
        """Return a word's phrases in the texts, or else those that the model itself suggests."""
        if found := self._written(node, head):
            return found
        word = self.words[head.column]
        if not self.is_run(head):
            return self._stored_phrases.get(word, [])
        host, stored = self._host(node, head), (run for run in self._stored_phrases if word in run)
        runs = [run for run in stored if self.shares_of(run)[host] >= MIN_PHRASE_SHARE * head.share]
        return [Phrase(run, 1) for run in runs or [self._chained(node, head)]]

    def _written(self, node: int, head: Head) -> list[Phrase]:
        cluster = self._host(node, head)
        if (cluster, head.column) not in self._phrases:
            word, fillers = self.words[head.column], None if self.is_run(head) else self._fillers
            self._phrases[cluster, head.column] = self.samples[cluster].phrases(word, fillers)
        return self._phrases[cluster, head.column]

    def _host(self, node: int, head: Head) -> int:
        """Return the node's cluster that uses a word most."""
        if node in self.tree.clusters:
            return self.tree.clusters[node]
        clusters, uses = row_of(self._uses_by_word, head.column)
        return int(clusters[(uses * np.isin(clusters, self.clusters_of(node))).argmax()])

    @cached_property
    def _fillers(self) -> set[str]:
        function_words = itertools.compress(self.words, self.key_words.is_function_word)
        return {*function_words, *FUNCTION_WORDS} - set(PARTICLES)

    @cached_property
    def _stored_phrases(self) -> dict[str, list[Phrase]]:
        """The terms of the tree's names, by each of their words."""
        phrases = defaultdict(list)
        for name in filter(None, self.tree.names):
            for text in BETWEEN_TERMS.split(name):
                for word in split_phrase(lower(text)):
                    phrases[word].append(Phrase(text, 1))
        return phrases

    def _chained(self, node: int, head: Head) -> str:
        """Join the character n-grams that overlap the head and seem to be in the same documents."""
        words, _, shares, precisions, *_ = self._rankings[node]
        distances = abs(np.log([shares / head.share, precisions / head.precision])).max(axis=0)
        pieces = [self.words[word] for word in words[distances <= -np.log(BOUND)].tolist()]
        # Loanwords in Japanese, and Korean words, are also counted whole.
        common = (self.words[word] for word in words[shares >= HALF * head.share].tolist())
        run: str = max((word for word in common if self.words[head.column] in word), key=len)
        for piece in pieces * 3:  # a piece may fit only once another has been joined
            sizes = range(len(piece) - 1, (len(piece) - 1) // 2, -1)
            for size in sizes if piece not in run and len(run) < MAX_RUN else ():
                if run.endswith(piece[:size]) or run.startswith(piece[-size:]):
                    run = run + piece[size:] if run.endswith(piece[:size]) else piece[:-size] + run
                    break
        return run

    def head(self, node: int, column: int) -> Head:
        """Return any word that the node uses as one of its heads."""
        words, scores, shares, precisions, *_ = self._rankings[node]
        at = words.searchsorted(column)
        return Head(column, float(scores[at]), float(shares[at]), float(precisions[at]))


def _counted_afresh(samples: list[TextSample], subject: Subject) -> KeyWords | None:
    """Rank the words of the samples, for a model whose columns are landmarks, hashes or letters."""
    texts = [text for sample in samples for text in sample.texts]
    vectorizer = TextVectorizer()
    if not any(map(vectorizer.build_analyzer(), texts)):
        return None
    X = sparse.csr_array(vectorizer.fit_transform(texts), dtype=float)
    n_texts, sizes = np.array([len(s.texts) for s in samples]), subject.model.statistics.sizes
    weights = np.repeat(sizes / np.maximum(n_texts, 1), n_texts)
    by_cluster = sparse.csr_array((weights, np.arange(len(texts)), np.r_[0, n_texts.cumsum()]))
    columns = Columns(
        vectorizer.get_feature_names_out().tolist(), np.asarray(X.sign().sum(axis=0) > 1)
    )
    return KeyWords(columns, Statistics(by_cluster @ presence(X), sizes), by_cluster @ X, None)
