"""Count texts with the compiled tokenizer: in batches, in threads, and into a CSR matrix.

The kernel numbers the words that it meets and knows no vocabulary. Each distinct word is then
looked up once, so nothing is kept between calls but the table of characters.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, count, islice, repeat
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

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


class _Rows(NamedTuple):
    """The counts of one batch."""

    entries: Ints  # (n_entries, 2): a word's number or column, and its count
    ends: Ints  # where each row's entries end


@dataclass(frozen=True)
class CompiledCounter:
    """Counts what `clean`, `split_words` and `phrases` would find."""

    kernels: ModuleType
    lowercase: bool | None  # None if the texts are clean already
    stop_words: Collection[str]
    ngram_range: tuple[int, int]
    n_threads: int
    dtype: Any

    def count_all(self, texts: Iterable[str]) -> tuple[CsrArrays, dict[str, int]]:
        """Return the counts of all words, and their columns, which are in sorted order."""
        with self._threads():
            counters, batches = self._count(_batches(texts), np.inf)
            words, columns = _merged(counters)
            del counters
            kept = [w for w in words if w not in self.stop_words] if self._drops_late else words
            vocabulary = dict(zip(kept, range(len(kept)), strict=True))
            if len(kept) < len(words):
                columns = self._columns(words, columns, vocabulary)
            return self._joined(self._in_columns(batches, columns)), vocabulary

    def count_known(self, texts: Iterable[str], vocabulary: Mapping[str, int]) -> CsrArrays:
        """Return the counts of the vocabulary's words."""
        unread = _batches(texts)
        done: list[_Rows] = []
        with self._threads():
            while True:
                counters, batches = self._count(unread, MOST_PENDING_WORDS)
                if not batches:
                    return self._joined(done)
                words, places = _merged(counters)
                done += self._in_columns(batches, self._columns(words, places, vocabulary))

    @property
    def _drops_late(self) -> bool:
        """Whether stop words go after the counting. A long list is slow to load into the kernel,
        which needs it only to form phrases."""
        return bool(self.stop_words) and self.ngram_range[1] == 1

    def _threads(self) -> Any:
        return threads(self.n_threads) if self.n_threads > 1 else nullcontext()

    def _count(
        self, unread: Iterator[list[str]], most_words: float
    ) -> tuple[list[Any], list[_Rows]]:
        """Count until the batches end or there are too many words. The counters take turns."""
        counters: list[Any] = []
        batches: list[_Rows] = []
        while sum(counter.n_words for counter in counters) < most_words and (
            turn := list(islice(unread, self.n_threads))
        ):
            counters += [self._new_counter() for _ in turn[len(counters) :]]
            jobs = (partial(c.count, batch) for c, batch in zip(counters, turn, strict=False))
            batches += map(_Rows._make, at_once(*jobs))
        return counters, batches

    def _new_counter(self) -> Any:
        raw, cleaned = _alphabet(self.kernels, self.lowercase), _alphabet(self.kernels, None)
        cleaner = None if self.lowercase is None else partial(clean, lowercase=self.lowercase)
        skipped = () if self._drops_late else self.stop_words
        stop_words = [word for word in skipped if isinstance(word, str)]
        return self.kernels.Counter(raw, cleaned, cleaner, stop_words, *self.ngram_range, HASH_KEYS)

    def _columns(
        self, words: list[str], places: list[Ints], vocabulary: Mapping[str, int]
    ) -> list[Ints]:
        """Turn places among `words` into columns of the vocabulary. -1 is none, in both."""
        columns = [*map(vocabulary.get, words, repeat(-1)), -1]
        if self._drops_late:
            for place in compress(count(), map(self.stop_words.__contains__, words)):
                columns[place] = -1
        column_of = np.array(columns, np.intc)
        return [column_of[place] for place in places]

    def _in_columns(self, batches: list[_Rows], columns: list[Ints]) -> list[_Rows]:
        """Replace each counter's word numbers by their columns, and sort each row."""
        jobs = (
            partial(self.kernels.renumber, *rows, columns[number % len(columns)])
            for number, rows in enumerate(batches)
        )
        renumbered = list(map(_Rows._make, at_once(*jobs)))
        batches.clear()
        return renumbered

    def _joined(self, batches: list[_Rows]) -> CsrArrays:
        """Return the batches as one matrix, freeing each as it is copied."""
        n_entries = sum(len(rows.entries) for rows in batches)
        index: Any = np.int32 if n_entries < 2**31 else np.int64
        data, indices = np.empty(n_entries, self.dtype), np.empty(n_entries, dtype=index)
        ends, stop = [], n_entries
        while batches:
            rows = batches.pop()
            start = stop - len(rows.entries)
            indices[start:stop], data[start:stop] = rows.entries.T
            ends.append(rows.ends + start)
            stop = start
        return data, indices, np.concatenate([[0], *reversed(ends)], dtype=index)


def _merged(counters: list[Any]) -> tuple[list[str], list[Ints]]:
    """Return all counted words in order, and for each counter its numbers' places among them."""
    if not counters:
        return [], []
    first, *others = counters
    numbers = [first.merge(other) for other in others]
    words, places = first.sorted_words()
    return words, [places, *(np.append(places, -1)[theirs] for theirs in numbers)]


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Yield lists of texts, each sized by the lengths of the texts before it."""
    unread, size = iter(texts), 16
    while batch := list(islice(unread, size)):
        n_characters = sum(map(len, batch)) + len(batch)
        yield batch
        size = min(4 * size, MOST_BATCH_TEXTS, 1 + BATCH_CHARACTERS * len(batch) // n_characters)


@cache
def _alphabet(kernels: ModuleType, lowercase: bool | None) -> Any:
    def describe(character: str) -> tuple[str | None, int, bool]:
        if lowercase is None:
            return character, kind_of(character), False
        counted = clean_character(character, lowercase=lowercase)
        if counted is None:
            return None, 0, False
        return counted, kind_of(counted), may_combine(counted)

    return kernels.Alphabet(describe)
