"""Cluster centers, which assign documents. Topics, which describe clusters, are kept apart.

Real documents are not drawn from one topic, and the likelihood lets their rarest words decide.
Centers that are mostly background assign them far better. See docs/method.md.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from .._data.block import Block
from .._numeric.rows import reweighted
from .._numeric.ties import TIE, round_ties
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints
from .mixture import Mixture
from .statistics import Statistics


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


@stored("Centers")
@dataclass(frozen=True, eq=False)
class Centers:
    """Assigns documents to clusters, given each cluster's damped word counts."""

    statistics: Statistics
    odds: float  # the mass of background in an average center, over the mass of its own words
    sharpness: float = 1.0  # scales damped scores to nats
    # How far a document's words behave as independent draws from its topic: 1 - misfit. It is 1
    # in planted data, where the plain likelihood holds, and 0 in text.
    independence: float = 0.0
    emphasis: Emphasis | None = None  # None reads counts as they are

    @property
    def shape(self) -> tuple[int, int]:
        n_clusters, n_words = self.statistics.counts.shape
        return n_clusters, n_words

    @property
    def word_weights(self) -> Floats | None:
        return None if self.emphasis is None else self.emphasis.weights

    @cached_property
    def mixture(self) -> Mixture:
        """The centers as distributions. Saved models rely on these formulas."""
        counts, sizes = self.statistics.counts, self.statistics.sizes
        weights = np.ones(self.shape[1]) if self.emphasis is None else self.emphasis.weights
        background = background_of(counts.sum(axis=0), int(np.count_nonzero(weights)))
        smoothing = smoothing_of(self.statistics.masses, self.odds)
        return Mixture(counts, smoothing, background, sizes / sizes.sum())

    def read(self, block: Block) -> Block:
        """Return the documents with the values that `statistics` sums, once they are damped."""
        return block if self.emphasis is None else self.emphasis.apply(block)

    def probabilities(self, block: Block) -> Floats:
        probabilities: Floats = softmax(self.logits(block), axis=1)
        return probabilities

    def labels(self, block: Block) -> Ints:
        """Return where `logits` is largest. Only documents near a tie need them in full."""
        read = self.read(block)
        with np.errstate(over="ignore", invalid="ignore"):  # a margin of NaN is not sure
            labels, margins = self.mixture.leaders(read)
            is_sure = margins * self._tempering(read) > 2 * TIE
        if not is_sure.all():
            unsure = read.take(~is_sure) if is_sure.any() else read
            labels[~is_sure] = self._logits(unsure).argmax(axis=1)
        return labels

    def logits(self, block: Block) -> Floats:
        """Return tempered log-likelihoods: in text, evidence grows only as the root of length."""
        return self._logits(self.read(block))

    def _logits(self, read: Block) -> Floats:
        logits = self.mixture.log_ratios(read)
        logits *= self._tempering(read)[:, None]
        logits[read.lengths == 0] = np.log(self.mixture.weights)
        return round_ties(logits)

    def _tempering(self, read: Block) -> Floats:
        factors: Floats = np.maximum(self.sharpness * read.damping, self.independence)
        return factors

    def check(self) -> None:
        is_whole = self.emphasis is None or self.emphasis.weights.shape == self.shape[1:]
        require(is_whole, "its words and word weights differ in number")


def background_of(totals: Floats, n_words: int) -> Floats:
    """Return half the word frequencies and half uniform, which bounds the ratios of rare words."""
    background: Floats = (totals / totals.sum() + 1 / n_words) / 2
    return background


def smoothing_of(masses: Floats, odds: float, size_power: float = 0.5) -> Floats:
    """Return each center's mass of background: odds * mean * (mass / mean) ** size_power."""
    masses, mean = np.where(masses > 0, masses, 1), masses.mean()
    smoothing: Floats = odds * np.sqrt(masses * mean) * (masses / mean) ** (size_power - 0.5)
    return smoothing
