"""The words that a model knows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._numeric.rows import renumbered
from .._numeric.sparse import per_entry, row_sums, with_values
from .._utils.saving import require, stored
from .._utils.typing import Ints, Sparse
from .block import Block

# Up to this width an array with an element per column is cheap. Above it, as with hashed words,
# most columns are unused and must cost nothing.
MAX_LISTED_COLUMNS = 2**21


@dataclass(frozen=True)
class UsedColumns:
    """The columns that have entries. Those of two blocks add up to their union."""

    marks: np.ndarray  # a flag per column, or for a very wide matrix the sorted columns
    n_features: int

    @classmethod
    def of(cls, counts: Sparse) -> "UsedColumns":
        if counts.shape[1] > MAX_LISTED_COLUMNS:
            return cls(np.unique(counts.indices), counts.shape[1])
        marks = np.zeros(counts.shape[1], dtype=bool)
        marks[counts.indices] = True
        return cls(marks, counts.shape[1])

    def __add__(self, other: "UsedColumns") -> "UsedColumns":
        join = np.logical_or if self.marks.dtype == bool else np.union1d
        return UsedColumns(join(self.marks, other.marks), self.n_features)

    @property
    def words(self) -> Ints:
        return (
            np.flatnonzero(self.marks) if self.marks.dtype == bool else self.marks.astype(np.intp)
        )


@stored("Vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """The columns that training used. Models work on these alone, however wide X is."""

    words: Ints  # ascending
    n_features: int
    has_counts: bool  # False if training saw fractions, such as tf-idf

    def encode(self, block: Block) -> Block:
        """Drop unknown words, and give rows of fractions a length."""
        counts = block.counts
        if len(self.words) < self.n_features:
            counts = self._known(counts)
        if not self.has_counts:
            # Fractions have no natural scale, so a row counts as its effective number of words.
            shares = counts.data / per_entry(counts, row_sums(counts, counts.data))
            counts = with_values(counts, shares / per_entry(counts, row_sums(counts, shares**2)))
        return block.with_counts(counts)

    def _known(self, counts: Sparse) -> Sparse:
        if self.n_features > MAX_LISTED_COLUMNS:
            # Each entry goes to its word's position, or to one spare column that is then dropped.
            found = self.words.searchsorted(counts.indices)
            found[self.words.take(found, mode="clip") != counts.indices] = len(self.words)
            shape = counts.shape[0], len(self._positions)
            counts = sparse.csr_array((counts.data, found, counts.indptr), shape=shape)
        return renumbered(counts, self._positions, len(self.words))

    @cached_property
    def _positions(self) -> Ints:
        """By column of the matrix that `_known` renumbers, a position in `words` or -1."""
        positions = np.arange(len(self.words), dtype=np.int32)
        if self.n_features > MAX_LISTED_COLUMNS:
            return np.append(positions, np.int32(-1))
        by_column = np.full(self.n_features, -1, dtype=np.int32)
        by_column[self.words] = positions
        return by_column

    def check(self) -> None:
        is_inside = self.words.min() >= 0 and self.words.max() < self.n_features
        require(is_inside, "a word lies outside its columns")
        require(bool((np.diff(self.words) > 0).all()), "its words are out of order")
