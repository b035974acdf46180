"""The open nodes of a growing tree, in two forms that find the same splits."""

from collections import deque
from types import ModuleType
from typing import Protocol

import numpy as np

from .._data.corpus import Corpus, LocalCorpus
from .._numeric.compiled import compiled_module
from .._numeric.sharing import share_work
from .._numeric.ties import TIE
from .._utils.typing import Bools, Floats, Ints
from .decompose import RANK_TOLERANCE
from .level import Columns, LevelBlock, next_level, root_level
from .split import Splitting, split_level

# A compiled split has one thread and cannot be interrupted. This many entries take about a second.
MAX_NODE_ENTRIES = 2**25
# Between smaller nodes, threads would spend their time waiting for the interpreter.
MIN_SHARED_ENTRIES = 2000


class Frontier(Protocol):
    """Two-row arrays are indexed by side, then node."""

    def split(self) -> tuple[Floats, Floats, Floats]:
        """Find each node's split, and return the gains and the sides' sizes and masses."""

    def rule(self, node: int) -> tuple[Ints, Floats, float]:
        """Return a split's words, their log-odds and its bias."""

    def descend(self, is_open: Bools) -> None:
        """Go on to these children: all left ones first, then all right ones."""


def open_root(corpus: Corpus, splitting: Splitting) -> Frontier:
    """Return the frontier of one node that holds all documents."""
    damp = splitting.scheme.balanced or splitting.n_passes > 0
    level = corpus.map(root_level, splitting.scheme, damp).cache()
    kernels = compiled_module("node")
    if kernels and isinstance(level, LocalCorpus) and level.sum(_n_entries) <= MAX_NODE_ENTRIES:
        return NodeByNode(level, splitting, kernels)
    return LevelByLevel(level, splitting)


def _n_entries(block: LevelBlock) -> int:
    return int(block.counts.nnz)


def _sort_rows(block: LevelBlock) -> LevelBlock:
    return block.take(block.shortest_first())


class LevelByLevel:
    """Splits all nodes at once by sums over blocks, which works on any corpus."""

    def __init__(self, root: Corpus, splitting: Splitting) -> None:
        n_words = len(splitting.noise)
        self.level, self.splitting = root.map(_sort_rows).cache(), splitting
        self.columns = Columns(np.arange(n_words), np.array([n_words]))

    def split(self) -> tuple[Floats, Floats, Floats]:
        self.splits = split_level(self.level, self.columns, self.splitting)
        self.bounds = self.columns.bounds
        return self.splits.gains, self.splits.sizes, self.splits.masses

    def rule(self, node: int) -> tuple[Ints, Floats, float]:
        span, rule = slice(*self.bounds[node : node + 2]), self.splits.rule
        return self.columns.words[span], rule.log_odds[span], rule.bias[node]

    def descend(self, is_open: Bools) -> None:
        kept = self.splits.has_word & self.columns.spread(is_open)
        new_column = np.cumsum(kept, dtype=np.int32).reshape(kept.shape) - 1
        self.level = self.level.map(next_level, self.splits.rule, is_open, new_column).cache()
        self.columns = self.columns.children(kept)


class NodeByNode:
    """Splits each node in one compiled call, on whichever thread is free."""

    def __init__(self, root: LocalCorpus, splitting: Splitting, kernels: ModuleType) -> None:
        self.noise, self.n_entries = splitting.noise, root.sum(_n_entries)
        self.nodes = self.largest_first = [kernels.root(root.blocks, len(splitting.noise))]
        self.options = {
            **splitting.scheme._asdict(),
            "n_passes": splitting.n_passes,
            "n_steps": splitting.n_steps,
            "smoothing": splitting.smoothing,
            "max_rows": splitting.max_rows,
            "rank_tolerance": RANK_TOLERANCE,
            "tie": TIE,
        }

    def split(self) -> tuple[Floats, Floats, Floats]:
        options, noise = self.options, self.noise
        run = share_work if self.n_entries >= MIN_SHARED_ENTRIES * len(self.nodes) else map
        deque(run(lambda node: node.split(options, noise), self.largest_first), 0)
        table = np.array([(node.gain, *node.sizes, *node.masses) for node in self.nodes]).T
        self.masses = table[3:]
        return table[0], table[1:3], self.masses

    def rule(self, node: int) -> tuple[Ints, Floats, float]:
        return self.nodes[node].words, self.nodes[node].log_odds, self.nodes[node].bias

    def descend(self, is_open: Bools) -> None:
        self.nodes = [self.nodes[node].child(side) for side, node in np.argwhere(is_open).tolist()]
        self.largest_first = [self.nodes[node] for node in np.argsort(-self.masses[is_open])]
