"""Mixtures of multinomials, kept as sparse counts over a shared background."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._data.block import Block
from .._numeric.sparse import divide, per_entry, row_sums, sum_by_label, total_by_label, with_values
from .._numeric.ties import round_ties
from .._numeric.word_table import WordTable
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse
from .statistics import Statistics


@stored("Mixture")
@dataclass(frozen=True, eq=False)
class Mixture:
    """Word distributions p = (counts + smoothing * background) / (mass + smoothing).

    Then log(p / background) is a constant per cluster plus a term that is zero wherever the count
    is, so no dense table is needed to score documents.
    """

    counts: Sparse  # (n_clusters, n_words)
    smoothing: Floats
    background: Floats
    weights: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.weights), len(self.background)

    @cached_property
    def masses(self) -> Floats:
        return row_sums(self.counts, self.counts.data)

    @cached_property
    def _log_table(self) -> WordTable:
        """log(1 + count / pseudo-count), the sparse term of log(p / background)."""
        pseudo = per_entry(self.counts, self.smoothing) * self.background.take(self.counts.indices)
        return WordTable(with_values(self.counts, np.log(1 + self.counts.data / pseudo)))

    @cached_property
    def _costs(self) -> Floats:
        """log(1 + mass / smoothing), which every word takes off log(p / background)."""
        return np.log1p(self.masses / self.smoothing)

    @cached_property
    def _log_weights(self) -> Floats:
        return np.log(np.maximum(self.weights, np.finfo(float).tiny))  # a cluster may be empty

    def distributions(self) -> Floats:
        """Return p as a dense array."""
        smoothed = self.counts.toarray() + np.outer(self.smoothing, self.background)
        dense: Floats = smoothed / (self.masses + self.smoothing)[:, None]
        return dense

    def log_ratios(self, block: Block) -> Floats:
        """Return log p(document | cluster) - log p(document | background)."""
        ratios = self._log_table.product(block.counts)
        ratios -= np.outer(block.lengths, self._costs)
        return ratios

    def leaders(self, block: Block) -> tuple[Ints, Floats]:
        """Return each row's best cluster in single precision, and a lower bound on its margin."""
        return self._log_table.leaders(block.counts, self._costs)

    def scores(self, block: Block) -> Floats:
        """Return each document's log-likelihood gain over the background."""
        joint = self.log_ratios(block)  # a log-sum-exp in place; SciPy's takes five times as long
        joint += self._log_weights
        joint -= (best := joint.max(axis=1))[:, None]
        gains: Floats = best + np.log(np.exp(joint, out=joint).sum(axis=1))
        return gains

    def logits(self, block: Block) -> Floats:
        return round_ties(self.log_ratios(block) + self._log_weights)

    def probabilities(self, block: Block) -> Floats:
        posterior = self.logits(block)  # a softmax in place; SciPy's makes three copies
        posterior -= posterior.max(axis=1, keepdims=True)
        np.exp(posterior, out=posterior)
        posterior /= posterior.sum(axis=1, keepdims=True)
        return posterior

    def labels(self, block: Block) -> Ints:
        labels: Ints = self.probabilities(block).argmax(axis=1)
        return labels

    def take(self, clusters: Ints) -> "Mixture":
        """Return these clusters only, in the order given."""
        counts, smoothing = self.counts[clusters], self.smoothing[clusters]
        return Mixture(counts, smoothing, self.background, self.weights[clusters])

    def grouped(self, groups: Ints) -> "Mixture":
        """Return the mixture in which the clusters of each group are one."""
        counts = sum_by_label(self.counts, groups, np.ones(len(groups)), int(groups.max()) + 1)
        smoothing, weights = (
            total_by_label(groups, self.smoothing),
            total_by_label(groups, self.weights),
        )
        return Mixture(counts, smoothing, self.background, weights)

    def check(self) -> None:
        shapes = self.counts.shape, self.smoothing.shape + self.background.shape
        require(set(shapes) == {self.shape}, "its topics' arrays differ in shape")


def estimate_mixture(statistics: Statistics) -> Mixture:
    """Smooth word counts by Witten and Bell's rule: one pseudo-count per distinct word seen."""
    counts, sizes = statistics.counts, statistics.sizes
    smoothing = row_sums(counts, np.minimum(counts.data, 1))
    smoothing[smoothing == 0] = 1  # an empty cluster is all background
    totals = counts.sum(axis=0)
    return Mixture(counts, smoothing, divide(totals, totals.sum()), sizes / sizes.sum())
