"""One level of a growing tree, laid out as a block-diagonal matrix.

Each open node has its own range of columns, one for every word that its documents use. A product
with that matrix therefore serves all nodes at once.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._data.block import Block
from .._numeric.sparse import divide
from .._numeric.ties import TIE
from .._utils.typing import Bools, Floats, Ints
from .products import MomentBlock, Scheme, weigh

GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly between whole numbers


class Columns(NamedTuple):
    """The word of each column, and how many consecutive columns each node has."""

    words: Ints
    widths: Ints

    @property
    def bounds(self) -> Ints:
        return np.concatenate([[0], np.cumsum(self.widths)])

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Sum the last axis within each node."""
        return np.add.reduceat(values, self.bounds[:-1], axis=-1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Repeat each node's value over its columns."""
        return np.repeat(values, self.widths, axis=-1)

    def normalize(self, values: Floats) -> Floats:
        """Scale non-negative values to sum to 1 within each node."""
        result: Floats = values * self.spread(divide(1.0, self.sum(values)))
        return result

    def children(self, kept: Bools) -> "Columns":
        """Return the next level's columns, given which (side, column) pairs go on to it."""
        widths = self.sum(kept.astype(np.intp)).ravel()
        return Columns(np.tile(self.words, 2)[kept.ravel()], widths[widths > 0])


class Rule(NamedTuple):
    """A document goes right if its counts times `log_odds`, plus its node's bias, is positive."""

    log_odds: Floats
    bias: Floats


@dataclass(frozen=True)
class LevelBlock(MomentBlock):
    """The documents of a block that are still in open nodes."""

    nodes: Ints
    sizes: Floats  # sample weights
    masses: Floats  # weights in the word counts that splits are judged by
    ranks: Floats  # between 0 and 1; a sample takes the lowest

    def goes_right(self, rule: Rule) -> Bools:
        right: Bools = self.counts @ rule.log_odds + rule.bias[self.nodes] > TIE
        return right

    def take(self, rows: Ints) -> "LevelBlock":
        return LevelBlock(
            self.counts[rows],
            self.weights.take(rows, axis=1),
            self.has_counts,
            self.nodes[rows],
            self.sizes[rows],
            self.masses[rows],
            self.ranks[rows],
        )

    def shortest_first(self) -> Ints:
        """Return the order in which the processor predicts where rows end."""
        lengths = np.minimum(np.diff(self.counts.indptr), 2**16 - 1).astype(np.uint16)
        return np.argsort(lengths, kind="stable")


def root_level(block: Block, scheme: Scheme, damp: bool) -> LevelBlock:
    """Put every document in node 0."""
    positions = block.start + np.arange(len(block.weights))
    return LevelBlock(
        block.counts,
        weigh(block, scheme).weights,
        scheme.has_counts,
        np.zeros(len(block.weights), dtype=np.intp),
        block.weights,
        block.weights * block.damping if damp else block.weights,
        positions * GOLDEN_RATIO % 1,
    )


def next_level(block: LevelBlock, rule: Rule, is_open: Bools, new_column: Ints) -> LevelBlock:
    """Move documents to their children: all open left children first, then all right ones.

    `is_open` is indexed by (side, node), and `new_column` by (side, column).
    """
    sides = block.goes_right(rule).astype(np.intp)
    staying = is_open[sides, block.nodes] & (block.sizes > 0)
    left, right = (np.flatnonzero(staying & (sides == side)) for side in (0, 1))
    rows = np.concatenate([left, right])
    moved = block.take(rows)
    counts = moved.counts
    halves = np.split(counts.indices, [counts.indptr[len(left)]])
    for renumbering, indices in zip(new_column, halves, strict=True):
        indices[:] = renumbering.take(indices)
    shape = len(rows), int(new_column[-1, -1]) + 1
    new_node = np.cumsum(is_open).reshape(is_open.shape) - 1
    return replace(
        moved,
        counts=sparse.csr_array((counts.data, counts.indices, counts.indptr), shape=shape),
        nodes=new_node[sides[rows], moved.nodes],
    )
