"""The paper's assignment under a user's word weights."""

from dataclasses import dataclass

from .._data.block import Block
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints
from .assigners import Descent
from .emphasis import Emphasis
from .mixture import Mixture


@stored("Emphasized")
@dataclass(frozen=True, eq=False)
class Emphasized:
    """An assigner that was fitted to weighted counts, and so reads documents in the same way."""

    emphasis: Emphasis
    inner: Descent | Mixture

    @property
    def shape(self) -> tuple[int, int]:
        return self.inner.shape

    def labels(self, block: Block) -> Ints:
        return self.inner.labels(self.emphasis.apply(block))

    def probabilities(self, block: Block) -> Floats:
        return self.inner.probabilities(self.emphasis.apply(block))

    def logits(self, block: Block) -> Floats:
        assert isinstance(self.inner, Descent), "only trees are edited"
        return self.inner.logits(self.emphasis.apply(block))

    def check(self) -> None:
        require(self.emphasis.weights.shape == self.shape[1:], "its word weights do not fit")
