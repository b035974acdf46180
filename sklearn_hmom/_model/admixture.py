"""Documents as mixtures of topics: variational inference for latent Dirichlet allocation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import digamma, gammaln

from .._data.block import Block
from .._numeric.sparse import per_entry, row_sums, with_values
from .._utils.saving import stored
from .._utils.typing import Floats, Ints, Sparse
from .mixture import Mixture

# Fixed numbers of steps, so that no document's answer depends on the others in its batch.
N_INFERENCE_STEPS = 20
N_TRAINING_STEPS = 8
CHUNK_VALUES = 2**19  # entries times topics; small enough to stay in the processor's cache


@stored("Admixture")
@dataclass(frozen=True, eq=False)
class Admixture:
    """LDA with fixed topics and the Dirichlet parameter `alpha0 * topics.weights`."""

    topics: Mixture
    alpha0: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.topics.shape

    @cached_property
    def _alpha(self) -> Floats:
        return self.alpha0 * self.topics.weights

    @cached_property
    def _ratios(self) -> Floats:
        """Topics over the background, (n_words, n_topics)."""
        return np.ascontiguousarray((self.topics.distributions() / self.topics.background).T)

    def probabilities(self, block: Block) -> Floats:
        """Return each document's expected topic proportions."""
        gamma = self._infer(block.counts, N_INFERENCE_STEPS)
        proportions: Floats = gamma / gamma.sum(axis=1, keepdims=True)
        return proportions

    def labels(self, block: Block) -> Ints:
        labels: Ints = self.probabilities(block).argmax(axis=1)
        return labels

    def scores(self, block: Block) -> Floats:
        """Return the variational lower bound on the log-likelihood gain over the background."""
        X, alpha = block.counts, self._alpha
        gamma = self._infer(X, N_INFERENCE_STEPS)
        log_theta = digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))
        largest = log_theta.max(axis=1)
        likelihoods = self._likelihoods(X, np.exp(log_theta - largest[:, None]))
        words = row_sums(X, X.data * np.log(likelihoods)) + largest * block.lengths
        prior = ((alpha - gamma) * log_theta + gammaln(gamma) - gammaln(alpha)).sum(axis=1)
        bound: Floats = words + prior + gammaln(alpha.sum()) - gammaln(gamma.sum(axis=1))
        return bound

    def expected_counts(self, block: Block) -> tuple[Floats, Floats]:
        """Return the words that each topic accounts for, and the sum of topic proportions."""
        X = block.counts
        gamma = self._infer(X, N_TRAINING_STEPS)
        theta = _geometric_mean(gamma)
        shares = with_values(X, X.data / self._likelihoods(X, theta))
        counts = self._ratios * (shares.T @ (theta * block.weights[:, None]))
        return counts.T, (block.weights / gamma.sum(axis=1)) @ gamma

    def _infer(self, X: Sparse, n_steps: int) -> Floats:
        """Return the Dirichlet posterior's parameters."""
        gamma = np.empty((X.shape[0], len(self._alpha)))
        for rows in self._chunks(X):
            chunk = X[rows]
            ratios = self._ratios.take(chunk.indices, axis=0)
            shares = with_values(chunk, np.empty(chunk.nnz))
            theta = np.ones_like(gamma[rows])
            for step in range(n_steps):
                np.divide(chunk.data, _dot_by_entry(chunk, theta, ratios), out=shares.data)
                gamma[rows] = self._alpha + theta * (shares @ self._ratios)
                # Plain proportions first: digamma would shut a topic out before it can compete.
                early = step < n_steps // 4
                theta = gamma[rows].copy() if early else _geometric_mean(gamma[rows])
        return gamma

    def _likelihoods(self, X: Sparse, theta: Floats) -> Floats:
        """Return Σ_t theta_t ratio_t for every stored entry."""
        parts = [
            _dot_by_entry(chunk, theta[rows], self._ratios.take(chunk.indices, axis=0))
            for rows in self._chunks(X)
            for chunk in [X[rows]]
        ]
        return np.concatenate([np.empty(0), *parts])

    def _chunks(self, X: Sparse) -> Iterator[slice]:
        marks = np.arange(0, X.nnz, max(CHUNK_VALUES // len(self._alpha), 1))
        bounds = np.unique([0, *X.indptr.searchsorted(marks), X.shape[0]])
        return (slice(*ends) for ends in pairwise(bounds))


def _dot_by_entry(X: Sparse, theta: Floats, ratios: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->i", per_entry(X, theta), ratios)
    return dots


def _geometric_mean(gamma: Floats) -> Floats:
    """Return exp E[log θ], scaled to a largest value of 1 per document."""
    logs = digamma(gamma)
    theta: Floats = np.exp(logs - logs.max(axis=1, keepdims=True))
    return theta
