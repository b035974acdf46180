"""Read a `y` in which only some rows carry a label."""

import warnings
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from .._utils.typing import Bools, Ints


class Targets(NamedTuple):
    """Which rows are labelled, and the labels of those rows alone."""

    is_labeled: Bools
    labels: NDArray[Any]


def check_targets(y: ArrayLike | None, n_rows: int, unlabeled: object) -> Targets:
    """Set aside the rows marked `unlabeled`, and require class labels of the others."""
    if y is None:
        raise ValueError(
            "This call requires y to be passed, but the target y is None. Pass one label per row."
        )
    values = _as_vector(y)
    if len(values) != n_rows:
        raise ValueError(
            f"y has {len(values)} labels, but X has {n_rows} rows. Pass one label per row, "
            "with the `unlabeled` value for rows that have none."
        )
    check_marker("unlabeled", unlabeled)
    is_labeled = ~matches(values, unlabeled)
    return Targets(is_labeled, _as_class_labels(values[is_labeled]))


def check_marker(name: str, marker: object) -> None:
    """Require a single value that could stand in `y`."""
    if not isinstance(marker, str | Real | np.generic) and not _is_missing(marker):
        raise ValueError(f"{name}={marker!r} is not valid. Pass one string or number, or None.")


def matches(values: NDArray[Any], marker: object) -> Bools:
    """Find a marker: None matches nothing, and NaN matches every kind of missing value."""
    found = np.zeros(len(values), dtype=bool)
    if marker is None:
        return found
    if values.dtype.kind == "U":
        # NumPy turns a -1 that stands among strings into "-1".
        return np.asarray(values == str(marker))
    missing = _find_missing(values)
    if _is_missing(marker):
        return missing
    found[~missing] = values[~missing] == marker
    return found


def warn_of_undeclared_marker(classes: NDArray[Any], codes: Ints, null_label: object) -> None:
    """Warn if a usual marker of unlabelled rows is about to be learnt as the largest class."""
    if len(classes) <= 2:  # -1 against +1 is an ordinary binary problem
        return
    fills_most = (np.bincount(codes) > len(codes) / 2) & ~matches(classes, null_label)
    for marker in (-1, ""):
        if (fills_most & matches(classes, marker)).any():
            warnings.warn(
                f"Most of y is {marker!r}, which is being learnt as a class. If it marks rows "
                f"without a label, pass unlabeled={marker!r}.",
                stacklevel=3,
            )


def _as_vector(y: ArrayLike) -> NDArray[Any]:
    # Left to itself, NumPy would make strings of ["a", nan] and floats of nullable integers.
    keep_objects = isinstance(y, list | tuple) or getattr(y, "hasnans", False)
    values = np.asarray(y, dtype=object if keep_objects else None)
    if values.ndim == 2 and values.shape[1] == 1:
        return np.asarray(column_or_1d(values, warn=True))
    if values.ndim != 1:
        raise ValueError(
            f"y should be a 1d array, but it has shape {values.shape}. Pass one label per row; "
            "for several labels per row, fit one estimator for each."
        )
    return values


def _as_class_labels(values: NDArray[Any]) -> NDArray[Any]:
    if _find_missing(values).any():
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


def _find_missing(values: NDArray[Any]) -> Bools:
    if values.dtype == object:
        return np.fromiter(map(_is_missing, values), dtype=bool, count=len(values))
    return np.asarray(values != values)


def _is_missing(value: object) -> bool:
    # NaN differs from itself, and pandas' NA answers every comparison with NA.
    differs = value != value
    if isinstance(differs, bool | np.bool_):
        return value is None or bool(differs)
    return differs is value
