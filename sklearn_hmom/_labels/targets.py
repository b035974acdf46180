"""Read a `y` in which only some rows carry a label."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from .._data.validation import check_sample_weight
from .._utils.typing import Bools, Floats, Ints
from .markers import check_marker, equals, find_missing, matches
from .proportions import computed


class Targets(NamedTuple):
    """Which rows are labelled, and the labels of those rows alone."""

    is_labeled: Bools
    labels: NDArray[Any]


class LabeledRows(NamedTuple):
    """The positions, labels and weights of the rows that count."""

    rows: Ints
    labels: NDArray[Any]
    weights: Floats
    lacks_marker: bool


def check_targets(
    y: ArrayLike | None, n_rows: float, unlabeled: object, null_label: object = None
) -> Targets:
    """Set aside the rows marked `unlabeled`, and require class labels of the others."""
    if y is None:
        raise ValueError(
            "This call requires y to be passed, but the target y is None. Pass one label per row."
        )
    values = as_vector(y)
    if len(values) != n_rows and not np.isnan(n_rows):  # Dask may not know its number of rows
        raise ValueError(
            f"y has {len(values)} labels, but X has {n_rows} rows. Pass one label per row, "
            "with the `unlabeled` value for rows that have none."
        )
    check_marker("unlabeled", unlabeled)
    is_labeled = ~matches(values, unlabeled)
    if null_label is not None:  # "" may be the null label while NaN is the marker
        is_labeled |= equals(values, null_label)
    return Targets(is_labeled, _as_class_labels(values[is_labeled]))


def check_labeled_rows(
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    n_rows: int,
    unlabeled: object,
    null_label: object = None,
) -> LabeledRows:
    """Return the rows that have a label and a positive weight. There must be one."""
    is_labeled, labels = check_targets(y, n_rows, unlabeled, null_label)
    weights = check_sample_weight(sample_weight, n_rows)
    rows = np.flatnonzero(is_labeled & (weights > 0))
    if not len(rows):
        raise ValueError(
            f"There is no labelled row: each is marked unlabeled={unlabeled!r} or has "
            "zero weight. Label some rows (suggest_documents chooses them) or start from "
            "with_keywords, and cross-validate with LabeledKFold."
        )
    return LabeledRows(rows, labels[weights[is_labeled] > 0], weights[rows], bool(is_labeled.all()))


def as_vector(y: Any) -> NDArray[Any]:
    """Return `y` as a flat array, with its values as they were."""
    y = computed(y)
    # Left to itself, NumPy would make strings of ["a", nan] and floats of nullable integers.
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if np.ma.is_masked(y):
        values = np.array(y.tolist(), dtype=object)
    elif values.dtype.kind == "f" and not isinstance(y, np.ndarray) and np.isnan(values).any():
        values = _as_objects(y, values)
    if values.ndim == 2 and values.shape[1] == 1:
        return np.asarray(column_or_1d(values, warn=True))
    if values.ndim != 1:
        raise ValueError(
            f"y should be a 1d array, but it has shape {values.shape}. Pass one label per row; "
            "for several labels per row, fit one estimator for each."
        )
    return values


def _as_objects(y: Any, floats: Floats) -> NDArray[Any]:
    """Read the values of a pandas, polars or Arrow column, or of a table of one, one by one."""
    column = y[y.columns[0]] if hasattr(y, "columns") and floats.shape[1:] == (1,) else y
    for method in "to_list", "to_pylist", "tolist":
        if hasattr(column, method):
            return np.array(getattr(column, method)(), dtype=object).reshape(floats.shape)
    return floats


def _as_class_labels(values: NDArray[Any]) -> NDArray[Any]:
    if find_missing(values).any():
        raise ValueError(
            "y contains NaN or other missing values. If they mark rows without a label, "
            "pass unlabeled=np.nan."
        )
    if values.dtype == object:
        is_text = [isinstance(value, str) for value in values]
        if all(is_text):
            return values
        if any(is_text) or not all(isinstance(value, Real | np.bool_) for value in values):
            raise ValueError(
                "Unknown label type: labels must be all strings or all numbers. If one value "
                "marks rows without a label, pass it as `unlabeled`."
            )
        values = np.array(values.tolist())
    if values.dtype.kind == "f" and (np.isinf(values) | (values != np.floor(values))).any():
        raise ValueError(
            "Unknown label type: continuous. y holds fractional or infinite numbers; "
            "pass class labels, as integers or strings."
        )
    return values
