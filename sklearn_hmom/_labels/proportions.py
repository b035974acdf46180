"""Read topic proportions and topic feedback, leaving the originals untouched."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from .._data.frames import computed
from .._data.validation import check_matrix, holds_text
from .._utils.typing import MatrixLike, Sparse

# A float64 ndarray or canonical csr_array whose rows sum to 1, or to 0 for an empty document.
Proportions: TypeAlias = Any


def check_proportions(
    X: MatrixLike, estimator: BaseEstimator | None = None, *, reset: bool = True
) -> Proportions:
    """Check X and return a copy whose rows are scaled to sum 1."""
    return normalize_in_place(check_unscaled(X, estimator, reset=reset).copy())


def check_unscaled(X: MatrixLike, estimator: BaseEstimator | None, *, reset: bool) -> Any:
    """Check X, which the result may share memory with. An `estimator` tracks the columns."""
    X = computed(X)
    if holds_text(X):
        raise ValueError(
            "X holds text, but topic proportions are needed. Put CountVectorizer or "
            "TextVectorizer and a topic model first: make_pipeline(TextVectorizer(), "
            "HierarchicalMoMClustering(), ...)."
        )
    theta = check_matrix(X)
    if estimator is not None:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    if sp.issparse(theta):
        # Every array is copied, because SciPy sorts and sums in place.
        parts = theta.data.astype(np.float64), theta.indices.copy(), theta.indptr.copy()
        theta = sp.csr_array(parts, theta.shape)
        theta.sum_duplicates()
    theta = check_array(theta, accept_sparse="csr", dtype=np.float64, input_name="X")
    if theta.min() < 0:
        raise ValueError(
            "Negative values in data: X must hold topic proportions. Pass the output of "
            "HierarchicalMoMClustering, LatentDirichletAllocation or NMF, not of an SVD or scaler."
        )
    return theta


def normalize_in_place(theta: Any) -> Proportions:
    """Scale the rows of a checked matrix to sum 1."""
    with np.errstate(over="ignore"):
        totals = theta @ np.ones(theta.shape[1])
    if np.isinf(totals).any():
        raise ValueError("A row of X sums to more than a float64 holds. Scale X down.")
    totals[totals == 0] = 1
    if sp.issparse(theta):
        theta.data /= np.repeat(totals, np.diff(theta.indptr))
        theta.eliminate_zeros()
    else:
        theta /= totals[:, None]
    return theta


def check_feedback(topic_feedback: MatrixLike, shape: tuple[int, int]) -> Sparse:
    """Return a boolean matrix of θ's `shape` that marks the topics named for each row."""
    n_rows, n_topics = shape
    if topic_feedback is None:
        return sp.csr_array(shape, dtype=bool)
    topic_feedback = computed(topic_feedback)
    is_sparse = sp.issparse(topic_feedback)
    feedback = topic_feedback.tocsr(copy=True) if is_sparse else np.asarray(topic_feedback)

    if feedback.shape == shape:
        if not np.isin(feedback.data if is_sparse else feedback, (0, 1)).all():
            raise ValueError(
                "A two-dimensional topic_feedback is an indicator, but this one holds values "
                "other than 0 and 1. Put 1 at each topic that caused the row's label."
            )
        return sp.csr_array(feedback.astype(bool))

    if is_sparse or feedback.shape != (n_rows,):
        raise ValueError(
            f"topic_feedback has shape {feedback.shape}, but X has shape {shape}. Pass one topic "
            "number per row (-1 where unknown), or an indicator of the same shape as X."
        )
    if feedback.dtype == bool or not np.isin(feedback, np.arange(-1, n_topics)).all():
        raise ValueError(
            f"topic_feedback holds values out of range. Pass topic numbers from 0 to "
            f"{n_topics - 1}, and -1 where the topic is unknown."
        )
    topics = feedback.astype(np.intp)
    rows = np.flatnonzero(topics >= 0)
    return sp.csr_array((np.ones(len(rows), dtype=bool), (rows, topics[rows])), shape=shape)
