"""Documents as mixtures of topics: variational inference for latent Dirichlet allocation."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import digamma, gammaln

from .._data.block import Block
from .._numeric.dirichlet import (
    allot_words,
    entry_likelihoods,
    geometric_means,
    update_posteriors,
)
from .._numeric.sparse import padded_zeros, per_entry, row_sums
from .._utils.saving import require, stored
from .._utils.typing import Floats, Ints, Sparse
from .centers import Emphasis
from .mixture import Mixture

# Fixed numbers of steps, so that no document's answer depends on the others in its batch. Plain
# proportions come first: geometric means would shut a topic out before it can compete.
# Saved models rely on both numbers.
N_PLAIN_STEPS, N_GEOMETRIC_STEPS = 6, 14


@stored("Admixture")
@dataclass(frozen=True, eq=False)
class Admixture:
    """LDA with fixed topics and the Dirichlet parameter `alpha0 * topics.weights`."""

    topics: Mixture
    alpha0: float
    emphasis: Emphasis | None = None  # None reads counts as they are

    @property
    def shape(self) -> tuple[int, int]:
        return self.topics.shape

    @cached_property
    def prior(self) -> Floats:
        return self.alpha0 * self.topics.weights

    @cached_property
    def _ratios(self) -> Floats:
        """Topics over the background, by word. With an emphasis, both are of the weighted words."""
        topics, counts = self.topics, self.topics.counts
        totals = topics.masses + topics.smoothing
        if self.emphasis is not None:
            weights = self.emphasis.weights
            totals = counts @ weights / (topics.background @ weights) + topics.smoothing
        table = padded_zeros(*self.shape[::-1], np.float64)
        table[:, : len(totals)] = topics.smoothing / totals
        own = counts.data / (topics.background.take(counts.indices) * per_entry(counts, totals))
        table[counts.indices, per_entry(counts, np.arange(len(totals)))] += own
        return table

    def read(self, block: Block) -> Sparse:
        """Return the counts that proportions are inferred from."""
        return (block if self.emphasis is None else self.emphasis.apply(block)).counts

    def posteriors(self, counts: Sparse) -> Floats:
        """Return the parameters of each document's Dirichlet posterior."""
        even = np.ones((counts.shape[0], len(self.prior)))
        return update_posteriors(
            counts, self._ratios, self.prior, even, N_PLAIN_STEPS, N_GEOMETRIC_STEPS
        )

    def updated(self, counts: Sparse, posteriors: Floats, n_steps: int) -> Floats:
        """Bring posteriors up to date that were found under slightly different topics."""
        return update_posteriors(counts, self._ratios, self.prior, posteriors, 0, n_steps)

    def allot(self, block: Block, posteriors: Floats) -> Floats:
        """Return the (n_words, n_topics) counts that each topic accounts for.

        Words are shared by the posterior's mean, as in collapsed inference. Its geometric mean
        would hand the words of a document's minor topics to its main one, and blur the topics.
        """
        return allot_words(block.counts, self._ratios, proportions(posteriors), block.weights)

    def probabilities(self, block: Block) -> Floats:
        """Return each document's expected topic proportions."""
        return proportions(self.posteriors(self.read(block)))

    def logits(self, block: Block) -> Floats:
        return np.log(self.probabilities(block))

    def labels(self, block: Block) -> Ints:
        labels: Ints = self.probabilities(block).argmax(axis=1)
        return labels

    def scores(self, block: Block) -> Floats:
        """Return `bounds` for the words as they are counted, so that models can be compared."""
        plain = self if self.emphasis is None else self._unweighted
        return plain.bounds(block.counts, plain.posteriors(block.counts))

    def bounds(self, counts: Sparse, posteriors: Floats) -> Floats:
        """Return the variational lower bound on the log-likelihood gain over the background."""
        alpha, gamma = self.prior, posteriors
        log_theta = digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))
        likelihoods = entry_likelihoods(counts, self._ratios, geometric_means(gamma))
        logs = np.log(likelihoods) + per_entry(counts, log_theta.max(axis=1))
        prior = ((alpha - gamma) * log_theta + gammaln(gamma) - gammaln(alpha)).sum(axis=1)
        prior += gammaln(alpha.sum()) - gammaln(gamma.sum(axis=1))
        bounds: Floats = row_sums(counts, counts.data * logs) + prior
        return bounds

    @cached_property
    def _unweighted(self) -> "Admixture":
        return replace(self, emphasis=None)

    def check(self) -> None:
        is_whole = self.emphasis is None or self.emphasis.weights.shape == self.shape[1:]
        require(is_whole, "its words and word weights differ in number")


def proportions(posteriors: Floats) -> Floats:
    """Return the mean of each Dirichlet posterior."""
    means: Floats = posteriors / posteriors.sum(axis=1, keepdims=True)
    return means
