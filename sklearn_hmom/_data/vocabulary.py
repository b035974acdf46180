"""The words that a model knows."""

from dataclasses import dataclass

from .._numeric.sparse import per_entry, row_sums, with_values
from .._utils.saving import require, stored
from .._utils.typing import Ints
from .block import Block


@stored("Vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """The columns that training used. Models work on these alone, however wide X is."""

    words: Ints
    n_features: int
    has_counts: bool  # False if training saw fractions, such as tf-idf

    def encode(self, block: Block) -> Block:
        """Drop unknown words, and give rows of fractions a length."""
        counts = block.counts
        if len(self.words) < self.n_features:
            counts = counts[:, self.words]
        if not self.has_counts:
            # Fractions have no natural scale, so a row counts as its effective number of words.
            shares = counts.data / per_entry(counts, row_sums(counts, counts.data))
            counts = with_values(counts, shares / per_entry(counts, row_sums(counts, shares**2)))
        return block.with_counts(counts)

    def check(self) -> None:
        is_inside = self.words.min() >= 0 and self.words.max() < self.n_features
        require(is_inside, "a word lies outside its columns")
