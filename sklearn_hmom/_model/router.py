"""The paper's assignment: a descent through two-way splits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.block import Block
from .._numeric.ties import TIE
from .._numeric.word_table import WordTable
from .._utils.saving import stored
from .._utils.typing import Floats, Ints, Sparse
from .tree import leaves_in_order


@stored("Router")
@dataclass(frozen=True)
class Router:
    """Sends documents down a tree. Split s divides `split_nodes[s]` into 2s + 1 and 2s + 2."""

    split_nodes: Ints
    log_odds: Sparse  # (n_splits, n_words)
    bias: Floats

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self.log_odds)

    @cached_property
    def _roles(self) -> Ints:
        """For each node its split, or at a leaf the bitwise complement of its cluster."""
        n_splits = len(self.split_nodes)
        roles = np.empty(2 * n_splits + 1, dtype=np.intp)
        roles[self.split_nodes] = np.arange(n_splits)
        roles[leaves_in_order(self.split_nodes)] = ~np.arange(n_splits + 1)
        return roles

    def labels(self, block: Block) -> Ints:
        goes_right = self._table.product(block.counts) + self.bias > TIE
        roles = np.full(len(goes_right), self._roles[0])
        moving = np.flatnonzero(roles >= 0)
        while len(moving):
            splits = roles[moving]
            roles[moving] = self._roles[2 * splits + 1 + goes_right[moving, splits]]
            moving = moving[roles[moving] >= 0]
        return ~roles
