"""A block of documents."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._numeric.sparse import divide, per_entry, row_sums, with_values
from .._utils.typing import Floats, Sparse


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a corpus, as a canonical float64 CSR array."""

    counts: Sparse
    weights: Floats
    start: int = 0

    @property
    def rows(self) -> slice:
        """Where these documents stand in the corpus."""
        return slice(self.start, self.start + len(self.weights))

    @cached_property
    def lengths(self) -> Floats:
        return row_sums(self.counts, self.counts.data)

    @cached_property
    def damping(self) -> Floats:
        """1/√length: a long document says more than a short one, but not proportionally more."""
        return divide(1.0, np.sqrt(self.lengths))

    @cached_property
    def damped(self) -> Sparse:
        """The counts times `damping`, in the single precision that ranking clusters needs."""
        values = self.counts.data * per_entry(self.counts, self.damping)
        return with_values(self.counts, values.astype(np.float32))
