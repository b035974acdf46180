"""Cluster centers for assigning documents, as opposed to describing topics.

Real documents are not drawn from one topic, and the likelihood lets their rarest words decide.
Centers that are mostly background assign them far better. See docs/method.md.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from .._data.block import Block
from .._numeric.ties import round_ties
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints
from .emphasis import Emphasis
from .mixture import Mixture
from .statistics import Statistics

# The odds by which background outweighs an average cluster's own words.
MIN_ODDS, MAX_ODDS = 0.01, 9.0


@stored("Centers")
@dataclass(frozen=True, eq=False)
class Centers:
    """Assigns documents to clusters, given each cluster's damped word counts."""

    statistics: Statistics
    odds: float  # of background against an average cluster's own words
    sharpness: float = 1.0  # scales damped scores to nats
    emphasis: Emphasis | None = None  # None reads counts as they are

    @property
    def shape(self) -> tuple[int, int]:
        n_clusters, n_words = self.statistics.counts.shape
        return n_clusters, n_words

    @cached_property
    def mixture(self) -> Mixture:
        """The centers as distributions: (counts + s * background) / (mass + s).

        Here s = odds * √(mass * mean mass). Saved models rely on this formula.
        """
        counts, sizes, masses = (
            self.statistics.counts,
            self.statistics.sizes,
            self.statistics.masses,
        )
        totals = counts.sum(axis=0)
        # Half uniform, so that the ratio to the background is modest for rare words.
        background = (totals / totals.sum() + 1 / len(totals)) / 2
        # A larger cluster has better estimates, so its share of background is smaller.
        smoothing = self.odds * np.sqrt(np.where(masses > 0, masses, 1) * masses.mean())
        return Mixture(counts, smoothing, background, sizes / sizes.sum())

    def read(self, block: Block) -> Block:
        """Return the documents with the values that `statistics` sums, once they are damped."""
        return block if self.emphasis is None else self.emphasis.apply(block)

    def probabilities(self, block: Block) -> Floats:
        probabilities: Floats = softmax(self._logits(self.read(block)), axis=1)
        return probabilities

    def labels(self, block: Block) -> Ints:
        labels: Ints = self._logits(self.read(block)).argmax(axis=1)
        return labels

    def tempering(self, block: Block) -> Floats:
        """Return each document's factor on its log-likelihoods.

        Evidence grows as √length in text, and as the length where low odds say that the model fits.
        """
        factors: Floats = np.maximum(self.sharpness * block.damping, 1 - self.odds / MAX_ODDS)
        return factors

    def _logits(self, block: Block) -> Floats:
        logits = self.mixture.log_ratios(block)
        logits *= self.tempering(block)[:, None]
        logits[block.lengths == 0] = np.log(self.mixture.weights)
        return round_ties(logits)

    def check(self) -> None:
        is_whole = self.emphasis is None or self.emphasis.weights.shape == self.shape[1:]
        require(is_whole, "its words and word weights differ in number")
