"""The ways in which a fitted model assigns documents to clusters."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._data.block import Block
from .._numeric.ties import round_ties
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints
from .mixture import Mixture
from .router import Router


class Assigner(Protocol):
    """What `predict` and `transform` ask of a fitted model."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of clusters and of words."""

    def labels(self, block: Block) -> Ints: ...

    def probabilities(self, block: Block) -> Floats: ...


@stored("Descent")
@dataclass(frozen=True, eq=False)
class Descent:
    """The paper's tree: clusters come from descending it, probabilities from its leaves."""

    router: Router
    leaves: Mixture

    @property
    def shape(self) -> tuple[int, int]:
        return self.leaves.shape

    def labels(self, block: Block) -> Ints:
        return self.router.labels(block)

    def probabilities(self, block: Block) -> Floats:
        return self.leaves.probabilities(block)

    def logits(self, block: Block) -> Floats:
        return round_ties(self.leaves.log_ratios(block) + np.log(self.leaves.weights))

    def check(self) -> None:
        n_splits, n_words = self.router.log_odds.shape
        require((n_splits + 1, n_words) == self.shape, "its splits do not match its leaves")


@stored("Grouped")
@dataclass(frozen=True, eq=False)
class Grouped:
    """A finer assigner's answers, joined into the clusters of a cut or merged tree."""

    finer: Assigner
    groups: Ints  # the cluster of each of the finer ones, in any order

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.groups.max()) + 1, self.finer.shape[1]

    def labels(self, block: Block) -> Ints:
        return self.groups[self.finer.labels(block)]

    def probabilities(self, block: Block) -> Floats:
        return sum_columns(self.finer.probabilities(block), self.groups)

    def check(self) -> None:
        is_whole = len(self.groups) == self.finer.shape[0] and np.bincount(self.groups).all()
        require(is_whole, "its groups do not cover its clusters")


def sum_columns(values: Floats, groups: Ints) -> Floats:
    """Add up the columns of each group."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    return np.add.reduceat(values[:, order], starts, axis=1)
