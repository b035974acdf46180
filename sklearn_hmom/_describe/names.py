"""Name the nodes of a tree. docs/method-views.md gives the method."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import presence
from .._model.statistics import Statistics
from .._utils.checks import spelling
from .._utils.typing import Ints
from .._vectorizers import TextVectorizer
from .._vectorizers.words import NGRAM_CHARACTER
from .nodes import ROOT_NAME, Subject
from .phrases import (
    BOUND,
    MAX_RUN,
    MIN_PHRASE_SHARE,
    Phrase,
    TextSample,
    lower,
    sample_texts,
    split_phrase,
)
from .words import FUNCTION_WORDS, Columns, KeyWords, Ranking, are_forms, highest, row_of, shorten

MAX_LETTERS = 48
GOOD_LETTERS = 40  # a cluster's name takes no further term that would make it longer
MAX_TERMS = 3
N_CANDIDATES, N_HEADS = 40, 12  # key words that are weighed for a node's name, and kept
N_RIVALS = 4  # the best unused key words, among which each further term is chosen
OPENING_POWER = 0.25  # a larger one names news after their datelines
# A word joins a name if this share of the cluster uses it, at this share of the first one's score.
MIN_SHARE, MIN_SCORE = 0.1, 0.3
JOINED = 0.2  # two terms become one phrase if it is in this share of the first one's documents
# A phrase is a whole name if its word is in this share of the cluster, and this share of the word's
# documents are there. Two terms are enough if they also cover COVERED of the cluster.
SPECIFIC, COVERED = 0.5, 0.7
# A phrase starts and ends on words with at least this contrast, which is 1.5 times the frequency
# that they have elsewhere. That rules out "cancel my" in any language.
MIN_CONTRAST = 1 / 3
PARTICLES = "up", "out", "off", "down", "back"  # may end a phrase all the same, as in "top up"
# A word stands for a whole group if every child uses it in this share of its documents.
SHARED = 0.15

_BETWEEN_TERMS = re.compile(", | & ")


def name_nodes(
    subject: Subject,
    nodes: Iterable[int],
    *,
    texts: Any = None,
    labels: Ints | None = None,
    taken: Iterable[str] = (),
) -> list[str]:
    """Return a distinct name for each node, none of which is in `taken`, ignoring case.

    The words come from the model. `texts`, whose clusters are `labels`, add phrases; without them,
    phrases come from the names that the model stores.
    """
    tree, nodes = subject.nodes, [int(node) for node in nodes]
    samples = [TextSample([])] * len(tree.leaves)
    if texts is not None and labels is not None:
        samples = sample_texts(texts, labels, len(tree.leaves))
    writer, used, names = _Writer(subject, samples), {_key(name) for name in taken if name}, {}
    # Clusters choose before groups, and large ones first.
    for node in sorted(set(nodes), key=lambda n: (tree.n_clusters[n], -tree.sizes[n], n)):
        names[node] = next(name for name in writer.choices(node) if _key(name) not in used)
        used.add(_key(names[node]))
    return [names[node] for node in nodes]


def _key(name: str) -> frozenset[str]:
    """Two names are the same if they have the same terms, in any case and order."""
    return frozenset(_BETWEEN_TERMS.split(spelling(name)))


class _Head(NamedTuple):
    """A key word of one node, around which a term is built."""

    column: int
    score: float
    share: float  # of the node's documents, that use it
    precision: float  # of the documents that use it, the share in the node


class _Term(NamedTuple):
    """A word or phrase of a name."""

    text: str
    words: tuple[str, ...]  # those that carry its meaning, in lower case
    share: float  # of the node's documents, that use it

    @property
    def n_words(self) -> int:
        """In a script without spaces, a word has up to about four characters."""
        return max(len(self.text) // 4, 1) if NGRAM_CHARACTER.match(self.text) else len(self.words)

    def is_implied_by(self, other: "_Term") -> bool:
        """Return True if this has no word that the other lacks."""
        return all(any(are_forms(word, same) for same in other.words) for word in self.words)

    def repeats(self, other: "_Term") -> bool:
        pairs = itertools.product(self.words, other.words)
        return any(are_forms(*pair) or _overlap(*pair) for pair in pairs)


def _overlap(first: str, second: str) -> bool:
    """Return True if two runs of a script without spaces share two adjacent characters."""
    pairs = (first[start : start + 2] for start in range(max(len(first) - 1, 1)))
    return bool(NGRAM_CHARACTER.match(first)) and any(p in second or second in p for p in pairs)


def _listed(terms: Sequence[_Term]) -> str:
    return ", ".join(term.text for term in terms)


def _united(terms: Sequence[_Term]) -> str:
    return " & ".join(filter(None, [_listed(terms[:-1]), _listed(terms[-1:])]))


class _Writer:
    """Builds names from a model's key words, and from a sample of each cluster's texts."""

    def __init__(self, subject: Subject, samples: list[TextSample]) -> None:
        self.tree, self.ids, self.samples = subject.nodes, subject.model.taxonomy.ids, samples
        self.key_words = KeyWords.of(subject)[0]
        columns = self.key_words.columns
        if columns.by_character or not (subject.names is not None and columns.is_word.any()):
            self.key_words = _counted_afresh(samples, subject) or self.key_words
        self.words = [lower(text) for text in self.key_words.columns.texts]
        self.columns = {word: column for column, word in enumerate(self.words)}
        self.rankings = list(self.key_words.rank(self.tree.members))
        self.heads = [self._heads(node) for node in range(len(self.rankings))]
        self._leaf_terms: dict[int, list[_Term]] = {}
        self._phrases: dict[tuple[int, int], list[Phrase]] = {}

    def choices(self, node: int) -> Iterator[str]:
        """Yield names for a node without end, best first."""
        if node in self.tree.clusters:
            terms = self._cluster_terms(node)
            name = _listed(terms) or f"topic {self.ids[self.tree.clusters[node]]}"
        else:
            if node == 0:
                yield ROOT_NAME
            if shared := self._shared_terms(node):
                yield _listed(shared)
            terms, is_whole = self._part_terms(node)
            name = (_united(terms) if is_whole else f"{_listed(terms)}, …") if terms else "topics"
        yield name
        kept = terms[: MAX_TERMS - 1]
        for term in (self._term(node, head) for head in self.heads[node]):
            if not any(map(term.repeats, kept)) and len(_listed([*kept, term])) <= MAX_LETTERS:
                yield _listed([*kept, term])
        yield from (f"{shorten(name, GOOD_LETTERS)} ({number})" for number in itertools.count(2))

    # Clusters

    def _heads(self, node: int) -> list[_Head]:
        """Return a node's best key words. Function words and fragments serve only if all are."""
        words, scores, shares, precisions, *_ = self.rankings[node]
        best = highest(scores, N_CANDIDATES)
        is_vague = self.key_words.is_vague[words[best]]
        best = best if is_vague.all() else best[~is_vague]
        scores = scores[best]
        if node in self.tree.clusters:
            # A long text states its subject in its opening, and its boilerplate later.
            sample = self.samples[self.tree.clusters[node]]
            early = sample.opening_shares([self.words[word] for word in words[best].tolist()])
            if early is not None:
                scores = scores * np.minimum((early + 0.01) / shares[best], 1) ** OPENING_POWER
        fields = (field.tolist() for field in (words[best], scores, shares[best], precisions[best]))
        heads = itertools.starmap(_Head, zip(*fields, strict=True))
        return sorted(heads, key=lambda head: -round(head.score, 12))[:N_HEADS]

    def _cluster_terms(self, node: int) -> list[_Term]:
        if node not in self._leaf_terms:
            self._leaf_terms[node] = self._choose_terms(node) if self.heads[node] else []
        return self._leaf_terms[node]

    def _choose_terms(self, node: int) -> list[_Term]:
        """Start from the best key word, and add terms until they describe most of the cluster."""
        heads = self.heads[node]
        first, *others = list(itertools.dropwhile(partial(self._is_piece, node), heads)) or heads
        others.sort(key=lambda head: head.share < MIN_SHARE)  # rare words are the last resort
        sample, terms = self.samples[self.tree.clusters[node]], [self._term(node, first)]
        covered = set(sample.having(self.words[first.column]))

        def gain(head: _Head) -> float:
            """A word's score, which doubles if none of its texts have a word of the name yet."""
            having = set(sample.having(self.words[head.column]))
            return head.score * (1 + (len(having - covered) + 1) / (len(having) + 1))

        while others and len(terms) < MAX_TERMS:
            n_words = sum(term.n_words for term in terms)
            coverage = len(covered) / len(sample.texts) if covered else first.share
            needed = SPECIFIC if len(terms) == 1 else COVERED
            is_clear = coverage >= needed and first.precision >= SPECIFIC
            if n_words >= MAX_TERMS or (n_words > 1 and is_clear):
                break
            others.remove(
                head := max(others[:N_RIVALS], key=lambda h: (h.share >= MIN_SHARE, gain(h)))
            )
            # A second word may be weaker, and even rare if the first is in few documents too.
            is_needed = n_words == 1
            is_common = head.share >= MIN_SHARE or (is_needed and first.share < MIN_SCORE)
            if not is_common or head.score < first.score * MIN_SCORE / (3 if is_needed else 1):
                continue
            longer = self._extended(terms, node, head)
            if longer and len(_listed(longer)) <= GOOD_LETTERS:
                terms = longer
                covered.update(sample.having(self.words[head.column]))
        return terms

    def _extended(self, terms: list[_Term], node: int, head: _Head) -> list[_Term] | None:
        """Return the terms with one for `head`, or None if it would only repeat them."""
        word = self.words[head.column]
        if any(map(_Term(word, tuple(word.split()), 0).repeats, terms)) or self._is_piece(
            node, head
        ):
            return None
        term = self._term(node, head)
        if terms and len(term.text) == 1 and term.text.isascii():  # mostly a piece, as of "U.S."
            return None
        repeated = [other for other in terms if term.repeats(other)]
        if not repeated:
            return [*terms, term]
        if self._is_run(head):
            return None
        (shorter, *more) = repeated
        is_fuller = not more and lower(shorter.text) in lower(term.text)
        if is_fuller and term.share >= JOINED * shorter.share:
            # "identity" and "verify" become "verify my identity".
            return [term if other is shorter else other for other in terms]
        return [*terms, self._term(node, head, alone=True)]

    # Groups

    @cached_property
    def _shared(self) -> list[list[_Head]]:
        """For each inner node, its key words that are also those of a cluster under each child."""
        shared: list[list[_Head]] = [[] for _ in self.heads]
        below = [{head.column for head in heads} for heads in self.heads]
        for node, children in reversed(list(enumerate(self.tree.children))):
            if children:
                everywhere = set.intersection(*(below[child] for child in children))
                below[node] = set.union(*(below[child] for child in children))
                shared[node] = [
                    head
                    for head in self.heads[node]
                    if head.column in everywhere
                    and head.score >= self.heads[node][0].score / 2
                    and head.share >= 2 * SHARED
                    and all(self._use(child, head.column)[0] >= SHARED for child in children)
                ]
        return shared

    @cached_property
    def _parts(self) -> list[list[int]]:
        """For each inner node, the largest subtrees below it that one term can stand for.

        Those are clusters, and groups with a shared word. Each child's largest comes first.
        """
        parts: list[list[int]] = [[] for _ in self.heads]
        for node, children in reversed(list(enumerate(self.tree.children))):
            by_child = [[c] if self._shared[c] else parts[c] or [c] for c in children]
            firsts = {options[0] for options in by_child}
            found = sorted(itertools.chain(*by_child), key=lambda part: -self.tree.sizes[part])
            chosen = sorted(found, key=lambda part: part not in firsts)[:MAX_TERMS]
            parts[node] = [part for part in found if part in chosen]
        return parts

    def _shared_terms(self, node: int) -> list[_Term]:
        """Return a phrase, or up to two words, that all of a group's children use."""
        terms: list[_Term] = []
        for head in self._shared[node]:
            if sum(term.n_words for term in terms) < 2:
                longer = self._extended(terms, node, head)
                terms = longer if longer and len(_listed(longer)) <= GOOD_LETTERS else terms
        return terms

    def _part_terms(self, node: int) -> tuple[list[_Term], bool]:
        """Return a term for each large part of a group, and whether they cover most of it."""
        terms: list[_Term] = []
        parts, size = self._parts[node], 0.0
        for done, part in enumerate(parts):
            is_leaf = part in self.tree.clusters
            best = self._cluster_terms(part) if is_leaf else self._shared_terms(part)
            words = (self._term(part, head, alone=True) for head in self.heads[part])
            # Leave room for the separators, and for one word for each later part.
            room = MAX_LETTERS - 3 - len(_listed(terms)) - 10 * (len(parts) - done - 1) - 2
            for term in itertools.chain(best[:1], words):
                if len(term.text) <= room and not any(map(term.is_implied_by, terms)):
                    terms.append(term)
                    size += self.tree.sizes[part]
                    break
        return terms, size >= COVERED * self.tree.sizes[node]

    # Phrases

    def _term(self, node: int, head: _Head, *, alone: bool = False) -> _Term:
        """Return the fullest phrase that a key word often stands in; `alone`, just its spelling."""
        word, options = self.words[head.column], []
        words: tuple[str, ...]
        for phrase in self._phrases_of(node, head):
            is_longer = len(phrase.text) > len(word)
            if len(phrase.text) > GOOD_LETTERS or (alone and is_longer and not self._is_run(head)):
                continue
            if self._is_run(head):
                words = (lower(phrase.text),) if phrase.text == phrase.text.strip() else ()
                rank = 0.0 if self._has_loose_end(phrase) else len(phrase.text)
            else:
                # Any phrase beats a lone word. A word that no other cluster uses doubles its rank.
                words = self._telling_words(phrase, node, head)
                contrasts = [self._use(node, self.columns.get(each, -1))[1] for each in words]
                rank = (
                    (len(words) > 1)
                    * phrase.share
                    * math.prod(1 + max(c, 0) ** 2 for c in contrasts)
                )
            if words:
                term = _Term(phrase.text, words, phrase.share * head.share)
                options.append((rank, phrase.share, term))
        text = shorten(self.key_words.columns.texts[head.column].strip(), GOOD_LETTERS)
        return max(options)[2] if options else _Term(text, tuple(word.split()), head.share)

    def _telling_words(self, phrase: Phrase, node: int, head: _Head) -> tuple[str, ...]:
        """Return the words of a phrase that mark the node, if its first and last are among them."""
        units, own = split_phrase(lower(phrase.text)), split_phrase(self.words[head.column])
        if node not in self.tree.clusters:  # the phrase was counted in only one of its clusters
            least = COVERED * head.share
        elif self._written(node, head):
            least = min(MIN_SHARE, COVERED * head.share)
        else:  # it comes from a stored name, and was not counted at all
            least = MIN_PHRASE_SHARE * head.share

        def is_telling(unit: str) -> bool:
            if (column := self.columns.get(unit)) is None or self.key_words.is_vague[column]:
                return False
            share, contrast = self._use(node, column)
            return share >= least and contrast >= MIN_CONTRAST

        tells = [unit in own or is_telling(unit) for unit in units]
        if phrase.share >= SPECIFIC:
            tells[-1] |= units[-1] in PARTICLES
            tells[0] |= phrase.share >= COVERED and phrase.text.istitle()  # as in "Six Nations"
        return tuple(itertools.compress(units, tells)) if tells[0] and tells[-1] else ()

    def _has_loose_end(self, run: Phrase) -> bool:
        """Return True if a run of characters starts or ends on one that is a function word."""
        ends = (self.columns.get(end) for end in (run.text[0], run.text[-1]))
        return any(end is not None and self.key_words.is_function_word[end] for end in ends)

    def _phrases_of(self, node: int, head: _Head) -> list[Phrase]:
        """Return a word's phrases in the texts, or else those that the model itself suggests."""
        if found := self._written(node, head):
            return found
        if self._is_run(head):
            return [Phrase(self._chained(node, head), 1)]
        return self._stored_phrases.get(self.words[head.column], [])

    def _written(self, node: int, head: _Head) -> list[Phrase]:
        """Look a word up in the texts of the node's cluster that uses it most."""
        if (cluster := self.tree.clusters.get(node)) is None:
            clusters, uses = row_of(self._uses_by_word, head.column)
            is_inside = np.isin(clusters, row_of(self.tree.members, node)[0])
            cluster = int(clusters[(uses * is_inside).argmax()])
        if (cluster, head.column) not in self._phrases:
            word, fillers = self.words[head.column], None if self._is_run(head) else self._fillers
            self._phrases[cluster, head.column] = self.samples[cluster].phrases(word, fillers)
        return self._phrases[cluster, head.column]

    def _is_piece(self, node: int, head: _Head) -> bool:
        """Return True for a character n-gram of the texts that grows into no whole run."""
        if not self._is_run(head) or (cluster := self.tree.clusters.get(node)) is None:
            return False
        is_used = bool(self.samples[cluster].having(self.words[head.column]))
        return is_used and not self._written(node, head)

    @cached_property
    def _fillers(self) -> set[str]:
        function_words = itertools.compress(self.words, self.key_words.is_function_word)
        return {*function_words, *FUNCTION_WORDS} - set(PARTICLES)

    @cached_property
    def _uses_by_word(self) -> Any:
        return self.key_words.usage.counts.T.tocsr()

    @cached_property
    def _stored_phrases(self) -> dict[str, list[Phrase]]:
        """The terms of the tree's names, by each of their words."""
        phrases = defaultdict(list)
        for name in filter(None, self.tree.names):
            for text in _BETWEEN_TERMS.split(name):
                for word in split_phrase(lower(text)):
                    phrases[word].append(Phrase(text, 1))
        return phrases

    def _chained(self, node: int, head: _Head) -> str:
        """Join the character n-grams that overlap the head and seem to be in the same documents."""
        words, _, shares, precisions, *_ = self.rankings[node]
        distances = abs(np.log([shares / head.share, precisions / head.precision])).max(axis=0)
        pieces = [self.words[word] for word in words[distances <= -np.log(BOUND)].tolist()]
        # Loanwords in Japanese, and Korean words, are also counted whole.
        common = (self.words[word] for word in words[shares >= SPECIFIC * head.share].tolist())
        run: str = max((word for word in common if self.words[head.column] in word), key=len)
        for piece in pieces * MAX_TERMS:
            sizes = range(len(piece) - 1, (len(piece) - 1) // 2, -1)
            for size in sizes if piece not in run and len(run) < MAX_RUN else ():
                if run.endswith(piece[:size]) or run.startswith(piece[-size:]):
                    run = run + piece[size:] if run.endswith(piece[:size]) else piece[:-size] + run
                    break
        return run

    def _is_run(self, head: _Head) -> bool:
        """Return True if the word is a character n-gram, which may be only part of a real word."""
        is_unspaced = NGRAM_CHARACTER.match(self.words[head.column])
        return self.key_words.columns.by_character or bool(is_unspaced)

    def _use(self, node: int, column: int) -> tuple[float, float]:
        """Return the share of a node's documents that use a word, and its contrast there."""
        ranking: Ranking = self.rankings[node]
        at = int(ranking.words.searchsorted(column))
        if at == len(ranking.words) or ranking.words[at] != column:
            return 0, 0
        return float(ranking.shares[at]), float(ranking.contrasts[at])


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
