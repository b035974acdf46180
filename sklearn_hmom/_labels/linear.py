"""Fit linear class scores to the labelled rows, and score rows as if they had been held out."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn.svm import LinearSVC

from .._utils.typing import Floats, Ints, Sparse

# Ridge needs a matrix of labels by labels: at this size, 72 MB and about a second.
MAX_RIDGE_ROWS = 3000
# Small enough that the fit agrees with about 99% of its labels.
PENALTY = 0.7
# The square of the constant feature: with few labels, their frequencies are trusted little.
CONSTANT = 0.1
# Beyond ridge, scores are judged on a fifth of at most this many rows.
MAX_TRIAL_ROWS = 25_000


class Examples(NamedTuple):
    """Distinct documents."""

    features: Sparse
    labels: Ints
    weights: Floats
    lengths: Ints  # in distinct words

    def take(self, rows: Ints) -> "Examples":
        return Examples(
            self.features[rows], self.labels[rows], self.weights[rows], self.lengths[rows]
        )


class Scorer(NamedTuple):
    """Scores that are near 1 - 1/k for a document's class, and near -1/k for the others."""

    coefficients: Floats  # (n_features, n_classes)
    intercepts: Floats

    def scores(self, features: Sparse) -> Floats:
        return np.asarray(features @ self.coefficients + self.intercepts)


class HeldOut(NamedTuple):
    """Labelled rows, with the scores that a fit without them gave them."""

    scores: Floats
    labels: Ints
    weights: Floats
    lengths: Ints


def fit_scorer(examples: Examples, n_classes: int, center: Floats) -> tuple[Scorer, HeldOut]:
    """Fit by ridge regression around `center` while labels are few, and then by an SVM."""
    if len(examples.labels) <= MAX_RIDGE_ROWS:
        return _fit_ridge(examples, n_classes, center)
    labels = examples.labels
    sizes, order = np.bincount(labels), np.argsort(labels, kind="stable")
    rank_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    in_trial = rank_in_class <= sizes[labels[order]] * MAX_TRIAL_ROWS / len(labels)
    is_tested = rank_in_class % 5 == 1  # a class's first row is always learnt from
    tested = examples.take(order[in_trial & is_tested])
    trial = _fit_svm(examples.take(order[in_trial & ~is_tested]), n_classes)
    held_out = HeldOut(trial.scores(tested.features), *tested[1:])
    return _fit_svm(examples, n_classes), held_out


def _fit_ridge(examples: Examples, n_classes: int, center: Floats) -> tuple[Scorer, HeldOut]:
    """Solve in the space of the rows, which gives every leave-one-out score for free."""
    features, labels, weights, _ = examples
    offsets = features @ center
    kernel = (features @ features.T).toarray()
    kernel += CONSTANT + center @ center - offsets[:, None]
    kernel -= offsets
    kernel[np.diag_indices_from(kernel)] += PENALTY / weights
    # With kernel = C Cᵀ, its inverse is Rᵀ R for R = C⁻¹.
    root = linalg.lapack.dtrtri(linalg.cholesky(kernel, lower=True), lower=True)[0]
    targets = np.equal.outer(labels, np.arange(n_classes)) - 1 / n_classes
    duals = root.T @ (root @ targets)
    left_out = targets - duals / np.einsum("ij,ij->j", root, root)[:, None]

    totals, moved = duals.sum(axis=0), np.flatnonzero(center)
    coefficients = features.T @ duals
    coefficients[moved] -= np.outer(center[moved], totals)
    scorer = Scorer(coefficients, CONSTANT * totals - center @ coefficients)
    return scorer, HeldOut(left_out, *examples[1:])


def _fit_svm(examples: Examples, n_classes: int) -> Scorer:
    """Ridge's loss, except that it does not count scores beyond their target."""
    svm = LinearSVC(C=0.5, dual=True, tol=0.1, random_state=0).fit(*examples[:3])
    signs = [-1, 1] if n_classes == 2 else 1
    coefficients = np.ascontiguousarray(svm.coef_.T * signs / 2)
    return Scorer(coefficients, (svm.intercept_ * signs + 1) / 2 - 1 / n_classes)
