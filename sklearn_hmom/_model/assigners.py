"""The ways in which a fitted model assigns documents to clusters."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .._data.block import Block
from .._utils.saving import stored
from .._utils.typing import Floats, Ints
from .mixture import Mixture
from .router import Router


class Assigner(Protocol):
    """What `predict` and `transform` ask of a fitted model."""

    def labels(self, block: Block) -> Ints: ...

    def probabilities(self, block: Block) -> Floats: ...


@stored("Descent")
@dataclass(frozen=True, eq=False)
class Descent:
    """The paper's tree: labels come from descending it, probabilities from its leaves."""

    router: Router
    leaves: Mixture

    def labels(self, block: Block) -> Ints:
        return self.router.labels(block)

    def probabilities(self, block: Block) -> Floats:
        return self.leaves.probabilities(block)


@stored("Grouped")
@dataclass(frozen=True, eq=False)
class Grouped:
    """A cut tree: the uncut model's answers, joined by `groups`."""

    uncut: Assigner
    groups: Ints

    def labels(self, block: Block) -> Ints:
        return self.groups[self.uncut.labels(block)]

    def probabilities(self, block: Block) -> Floats:
        # A group's leaves are consecutive, since clusters are numbered from left to right.
        starts = np.flatnonzero(np.diff(self.groups, prepend=-1))
        return np.add.reduceat(self.uncut.probabilities(block), starts, axis=1)
