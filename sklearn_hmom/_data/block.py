"""A block of documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._numeric.sparse import divide, row_sums, with_values
from .._utils.typing import Bools, Floats, Ints, Sparse

UNPLACED = -1


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a corpus, as a canonical float64 CSR array."""

    counts: Sparse
    weights: Floats
    start: int = 0
    placed: Ints | None = None  # each row's cluster, where that is settled, and else UNPLACED

    @property
    def rows(self) -> slice:
        """Where these documents stand in the corpus."""
        return slice(self.start, self.start + len(self.weights))

    def take(self, rows: Ints | Bools) -> "Block":
        """Return these rows, as a block that stands alone."""
        placed = None if self.placed is None else self.placed[rows]
        return Block(self.counts[rows], self.weights[rows], 0, placed)

    def with_counts(self, counts: Sparse) -> "Block":
        """Return the same documents, counted in another way."""
        return Block(counts, self.weights, self.start, self.placed)

    def placing(self, placed: Ints | None) -> "Block":
        """Return the same documents, settled in other clusters or in none."""
        return Block(self.counts, self.weights, self.start, placed)

    @cached_property
    def lengths(self) -> Floats:
        return row_sums(self.counts, self.counts.data)

    @cached_property
    def damping(self) -> Floats:
        """1/√length: a long document says more than a short one, but not proportionally more."""
        return divide(1.0, np.sqrt(self.lengths))


def presence(counts: Sparse) -> Sparse:
    """Return 1 wherever a document uses a word."""
    return with_values(counts, np.ones(counts.nnz))


def placed_rows(block: Block) -> list[Block]:
    """Return the rows that are placed and have a positive weight, for `stack` to join."""
    assert block.placed is not None
    return [block.take((block.placed != UNPLACED) & (block.weights > 0))]


def has_words(block: Block) -> bool:
    """Return True if a row of positive weight has a word."""
    return bool(np.diff(block.counts.indptr)[block.weights > 0].any())


def has_blanks(block: Block) -> bool:
    """Return True if a row has no word."""
    return not np.diff(block.counts.indptr).all()


def stack(blocks: Sequence[Block]) -> Block:
    """Return the rows of all the blocks as one."""
    if len(blocks) == 1:
        return blocks[0]
    counts = sparse.vstack([block.counts for block in blocks], format="csr")
    placed = [block.placed for block in blocks if block.placed is not None]
    weights = np.concatenate([block.weights for block in blocks])
    return Block(counts, weights, 0, np.concatenate(placed) if placed else None)
