"""Count texts with the compiled tokenizer: in batches, in threads, and into a CSR matrix.

The kernel numbers the words that it meets and knows no vocabulary. Each distinct word is then
looked up once, so nothing is kept between calls but the table of characters.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import chain, compress, islice
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn import get_config

from .._numeric.sharing import at_once, threads
from .._utils.typing import Ints
from .cleaning import clean, clean_character, may_combine
from .words import kind_of

BATCH_CHARACTERS = 2**19  # a few milliseconds of work, so that threads are worth waking
MOST_BATCH_TEXTS = 2**13  # in case long texts follow short ones
MOST_PENDING_WORDS = 2**20  # with a given vocabulary, unknown words are forgotten at this number
# Random keys for the kernel's hash, so that words cannot be made to collide. They change no result.
HASH_KEYS = np.random.default_rng().integers(2**64, size=64, dtype=np.uint64)

CsrArrays = tuple[np.ndarray, Ints, Ints]  # data, indices, indptr


def csr_type() -> Any:
    """Return the class of sparse results that scikit-learn is set to give."""
    as_array = get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array if as_array else sparse.csr_matrix


class Tally(NamedTuple):
    """What the choice of columns needs to know of a corpus."""

    n_rows: tuple[int, ...]  # of each partition
    words: list[str]  # sorted
    n_documents: Ints  # that hold each word
    totals: Ints  # how often each word occurs


def add_tallies(tallies: list[Tally]) -> Tally:
    """Return the tally of several partitions together."""
    words = list(dict.fromkeys(sorted(chain.from_iterable(tally.words for tally in tallies))))
    place_of = {word: place for place, word in enumerate(words)}
    n_documents, totals = np.zeros((2, len(words)), np.int64)
    for tally in tallies:
        places = np.fromiter(map(place_of.get, tally.words), np.intp)
        n_documents[places] += tally.n_documents
        totals[places] += tally.totals
    return Tally(sum((tally.n_rows for tally in tallies), ()), words, n_documents, totals)


# The counts of a batch: an (n_entries, 2) array of words and counts, and where each row ends in it.
# Once the words have columns, each row's number of tokens follows.
_Rows = tuple[Ints, ...]


class _Counted(NamedTuple):
    """Counts whose words have no columns yet."""

    batches: list[_Rows]  # the counters took them in turns, and each has its own word numbers
    first: Any  # the first counter, which has been given the others' words
    in_first: list[Ints]  # for each other counter, its numbers in the first
    is_cut_short: bool


class CompiledCounter(NamedTuple):
    """Counts what `clean`, `split_words` and `phrases` would find."""

    kernels: ModuleType
    lowercase: bool | None  # None if the texts are clean already
    joins: bool
    stop_words: Collection[str]
    ngram_range: tuple[int, int]
    n_jobs: int | None
    dtype: Any
    binary: bool

    def count_all(self, texts: Iterable[str]) -> tuple[Tally, Callable[[Ints], CsrArrays]]:
        """Return the tally of all words, and a function to call once for the counts of some."""
        batches, first, in_first, _ = self._count(_batches(texts), np.inf)
        (words, table), n_numbers = first.sorted_words(), first.n_words
        if dropped := self._dropped_afterward:
            is_kept = [word not in dropped for word in words]
            words, table = list(compress(words, is_kept)), table[is_kept]
        numbers, n_documents, totals = table.T

        def counts_of(kept: Ints) -> CsrArrays:
            columns = np.full(n_numbers, -1, np.intc)
            columns[numbers[kept]] = np.arange(len(kept))
            return self._joined(self._in_columns(batches, columns, in_first))

        n_rows = sum(len(ends) for _, ends in batches)
        totals = n_documents if self.binary else totals
        return Tally((n_rows,), words, n_documents, totals), counts_of

    def count_known(
        self,
        texts: Iterable[str],
        vocabulary: Mapping[str, int],
        alias: Callable[[str], Any] | None,
    ) -> tuple[CsrArrays, Ints]:
        """Return the counts of the vocabulary's words, and each text's number of tokens."""
        unread = _batches(texts)
        done: list[_Rows] = []
        is_cut_short = True
        while is_cut_short:
            batches, first, in_first, is_cut_short = self._count(unread, MOST_PENDING_WORDS)
            columns = first.columns(vocabulary, self._dropped_afterward, alias)
            done += self._in_columns(batches, columns, in_first)
        n_tokens = np.concatenate([totals for *_, totals in done])
        return self._joined(done), n_tokens

    @property
    def _dropped_afterward(self) -> Collection[str]:
        """The stop words, unless the kernel needs them for phrases: a long list loads slowly."""
        return self.stop_words if self.ngram_range[1] == 1 else ()

    def _count(self, unread: Iterator[list[str]], most_words: float) -> _Counted:
        """Count until the batches end, or the first counter has too many words."""
        first = self._new_counter()
        batches = [first.count(next(unread, []))]
        if (second := next(unread, None)) is None:  # a single document must not wait for threads
            return _Counted(batches, first, [], is_cut_short=False)
        n_threads, is_cut_short = effective_n_jobs(self.n_jobs), False
        others = [self._new_counter() for _ in range(n_threads - 1)]
        unread = chain([second], unread)
        with threads(n_threads):
            while not is_cut_short and (texts := list(islice(unread, n_threads))):
                batches += at_once(*map(partial, (each.count for each in [*others, first]), texts))
                is_cut_short = first.n_words >= most_words
        return _Counted(batches, first, [first.merge(other) for other in others], is_cut_short)

    def _new_counter(self) -> Any:
        lowercase, joins = self.lowercase, self.joins
        raw, cleaned = (
            _alphabet(self.kernels, lowercase, joins),
            _alphabet(self.kernels, None, joins),
        )
        cleaner = None if lowercase is None else partial(clean, lowercase=lowercase, joins=joins)
        skipped = () if self._dropped_afterward else self.stop_words
        stop_words = [word for word in skipped if isinstance(word, str)]
        return self.kernels.Counter(raw, cleaned, cleaner, stop_words, *self.ngram_range, HASH_KEYS)

    def _in_columns(self, batches: list[_Rows], columns: Ints, in_first: list[Ints]) -> list[_Rows]:
        """Replace word numbers by `columns`, which follow the first counter's; below 0 for none."""
        n_counters = 1 + len(in_first)

        def renumber(turn: int) -> None:
            own_columns = columns[in_first[turn - 1]] if turn else columns
            for place in range(turn, len(batches), n_counters):
                batches[place] = self.kernels.renumber(*batches[place], own_columns, self.binary)

        if n_counters == 1:
            renumber(0)
        else:
            with threads(n_counters):
                at_once(*(partial(renumber, turn) for turn in range(n_counters)))
        return batches

    def _joined(self, batches: list[_Rows]) -> CsrArrays:
        """Return the batches as one matrix, freeing each as it is copied."""
        stop = n_entries = sum(len(entries) for entries, _, _ in batches)
        last_row = sum(len(ends) for _, ends, _ in batches)
        index: Any = np.int32 if n_entries < 2**31 else np.int64
        data, indices = np.empty(n_entries, self.dtype), np.empty(n_entries, index)
        indptr = np.zeros(last_row + 1, index)
        while batches:
            entries, ends, _ = batches.pop()
            start, first_row = stop - len(entries), last_row - len(ends)
            indices[start:stop], data[start:stop] = entries[:, 0], entries[:, 1]
            indptr[first_row + 1 : last_row + 1] = ends + start
            stop, last_row = start, first_row
        return data, indices, indptr


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Yield lists of texts, each sized by the lengths of the texts before it."""
    unread, size = iter(texts), 16
    while batch := list(islice(unread, size)):
        n_characters = sum(map(len, batch)) + len(batch)
        yield batch
        size = min(4 * size, MOST_BATCH_TEXTS, 1 + BATCH_CHARACTERS * len(batch) // n_characters)


@cache
def _alphabet(kernels: ModuleType, lowercase: bool | None, joins: bool) -> Any:
    def describe(character: str) -> tuple[str | None, int, bool]:
        if lowercase is None:
            return character, kind_of(character, joins=joins), False
        counted = clean_character(character, lowercase=lowercase, joins=joins)
        if counted is None:
            return None, 0, False
        return counted, kind_of(counted, joins=joins), may_combine(counted)

    return kernels.Alphabet(describe)
