"""Cluster centers for assigning documents, as opposed to describing topics.

Real documents are not drawn from one topic, and the likelihood lets their rarest words decide.
Centers that are mostly background assign them far better. See docs/method.md.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from .._data.block import Block
from .._numeric.sparse import row_sums
from .._numeric.ties import round_ties
from .._utils.saving import stored
from .._utils.typing import Floats, Ints, Sparse
from .mixture import Mixture

# The odds by which background outweighs an average cluster's own words.
MIN_ODDS, MAX_ODDS = 0.01, 9.0
# How many nats separate a typical document's best cluster from its average one.
CONTRAST = 6.0


@stored("Centres")
@dataclass(frozen=True, eq=False)
class Centers:
    """Assigns documents to clusters, given each cluster's damped word counts."""

    counts: Sparse
    sizes: Floats
    odds: float
    sharpness: float = 1.0

    @cached_property
    def mixture(self) -> Mixture:
        masses = row_sums(self.counts, self.counts.data)
        totals = self.counts.sum(axis=0)
        # Half uniform, so that the ratio to the background is modest for rare words.
        background = (totals / totals.sum() + 1 / len(totals)) / 2
        # A larger cluster has better estimates, so its share of background is smaller.
        smoothing = self.odds * np.sqrt(np.where(masses > 0, masses, 1) * masses.mean())
        return Mixture(self.counts, smoothing, background, self.sizes / self.sizes.sum())

    def probabilities(self, block: Block) -> Floats:
        probabilities: Floats = softmax(self._logits(block), axis=1)
        return probabilities

    def labels(self, block: Block) -> Ints:
        labels: Ints = self._logits(block).argmax(axis=1)
        return labels

    def tempering(self, block: Block) -> Floats:
        """Evidence grows as √length in text, and as the length where the likelihood holds."""
        factors: Floats = np.maximum(self.sharpness * block.damping, 1 - self.odds / MAX_ODDS)
        return factors

    def _logits(self, block: Block) -> Floats:
        logits = self.mixture.log_ratios(block)
        logits *= self.tempering(block)[:, None]
        logits[block.lengths == 0] = np.log(self.mixture.weights)
        return round_ties(logits)
