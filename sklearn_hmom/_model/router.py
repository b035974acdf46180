"""The paper's assignment: a descent through two-way splits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.block import Block
from .._numeric.sparse import descend
from .._numeric.ties import TIE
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
    def _cluster_at(self) -> Ints:
        clusters = np.empty(2 * len(self.split_nodes) + 1, dtype=np.intp)
        clusters[leaves_in_order(self.split_nodes)] = np.arange(len(self.split_nodes) + 1)
        return clusters

    def labels(self, block: Block) -> Ints:
        leaves = descend(block.counts, self.split_nodes, self.log_odds, self.bias, TIE)
        return self._cluster_at.take(leaves)
