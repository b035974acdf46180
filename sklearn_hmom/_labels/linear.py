"""Fit linear scores to the labeled rows, and score those rows as if each had been held out."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn.svm import LinearSVC

from .._numeric.sparse import row_products
from .._utils.typing import Bools, Floats, Ints, Sparse

# Ridge needs a matrix of labeled rows by labeled rows: at this size, 72 MB and about a second.
MAX_RIDGE_ROWS = 3000
# The square of the constant feature. It is small, so that a few labels' frequencies count little.
CONSTANT = 0.1
# Beyond ridge, held-out scores come from a trial fit to four fifths of at most this many rows.
MAX_TRIAL_ROWS = 25_000


@dataclass(frozen=True, eq=False)
class Examples:
    """Distinct documents. Their features are `n_words` words, and then topics."""

    features: Sparse
    labels: Ints
    weights: Floats
    n_words: int

    def take(self, rows: Ints | Bools) -> "Examples":
        return Examples(self.features[rows], self.labels[rows], self.weights[rows], self.n_words)

    @cached_property
    def words(self) -> Sparse:
        return self.features[:, : self.n_words]

    @cached_property
    def topics(self) -> Sparse:
        return self.features[:, self.n_words :]

    @cached_property
    def word_kernel(self) -> Floats:
        """The inner products of all pairs of rows, over their words."""
        return row_products(self.words)

    @property
    def lengths(self) -> Ints:
        """Each row's number of distinct words."""
        return np.asarray(np.diff(self.words.indptr))


class Scorer(NamedTuple):
    """Linear scores, one for each class or label."""

    coefficients: Floats  # (n_features, n_scores)
    intercepts: Floats

    def scores(self, features: Sparse) -> Floats:
        return np.asarray(features @ self.coefficients + self.intercepts)


def solve_ridge(kernel: Floats, targets: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """Return the dual coefficients of kernel ridge regression, and its leave-one-out predictions.

    With G = (kernel + diag(penalties))⁻¹, they are A = G Y and Y - A / diag(G). The kernel is
    overwritten.
    """
    kernel[np.diag_indices_from(kernel)] += penalties
    # If the matrix is C Cᵀ, then G = Rᵀ R for R = C⁻¹.
    factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True)
    root = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    duals = root.T @ (root @ targets)
    return duals, targets - duals / np.einsum("ij,ij->j", root, root)[:, None]


def fit_ridge(
    examples: Examples, targets: Floats, penalty: float, topic_weight: float = 1.0
) -> tuple[Scorer, Floats]:
    """Regress on the words and the topics. Also return leave-one-out scores."""
    topics = examples.topics.toarray()
    kernel = topics @ (topic_weight * topics.T)
    kernel += examples.word_kernel
    kernel += CONSTANT
    duals, left_out = solve_ridge(kernel, targets, penalty / examples.weights)
    coefficients = np.vstack([examples.words.T @ duals, topic_weight * topics.T @ duals])
    return Scorer(coefficients, CONSTANT * duals.sum(axis=0)), left_out


def fit_svm(examples: Examples, labels: Ints | Bools) -> Scorer:
    """Score each class against the others, near 1 and 0, with no matrix of rows by rows.

    The loss is ridge's, except that it does not count scores beyond their target.
    """
    svm = LinearSVC(C=0.5, dual=True, tol=0.1, random_state=0)
    svm.fit(examples.features, labels, examples.weights)
    signs = [-1, 1] if len(svm.classes_) == 2 else 1
    return Scorer(np.ascontiguousarray(svm.coef_.T * signs / 2), (svm.intercept_ * signs + 1) / 2)
