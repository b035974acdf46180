"""How counts are read when documents are assigned."""

from dataclasses import dataclass

import numpy as np

from .._data.block import Block
from .._numeric.rows import reweighted
from .._utils.saving import require, stored
from .._utils.typing import Floats


@stored("Emphasis")
@dataclass(frozen=True, eq=False)
class Emphasis:
    """Reads a count c of word w as `weights[w] * c ** power`."""

    weights: Floats
    power: float = 1.0  # below 1, a word's repeats say less than its first use

    def apply(self, block: Block) -> Block:
        """Return the documents so read, without the words of weight 0."""
        return block.with_counts(reweighted(block.counts, self.weights, self.power))

    def check(self) -> None:
        require(np.isfinite(self.weights).all(), "a word weight is not finite")
