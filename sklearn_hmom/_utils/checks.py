"""Checks on parameters and arguments, whose errors say what to pass instead."""

import difflib
import math
import unicodedata
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .typing import Floats


def check_integer(name: str, value: Any, minimum: int, *, also: Collection[Any] = ()) -> None:
    """Require an integer of at least `minimum`, or one of the special values in `also`."""
    if isinstance(value, str | None) and value in also:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        others = "".join(f", or {option!r}" for option in also)
        raise ValueError(f"{name}={value!r} is not valid. Pass an integer >= {minimum}{others}.")


def check_real(
    name: str, value: Any, low: float, high: float = math.inf, *, closed: str = "both"
) -> None:
    """Require a finite number in a range; `closed` is "both", "left", "right" or "neither"."""
    has_low, has_high = closed in ("both", "left"), closed in ("both", "right")
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        number = float(value)
        if low < number < high or (has_low and number == low) or (has_high and number == high):
            return
    bounds = f"{'>=' if has_low else '>'} {low:g}"
    if math.isfinite(high):
        bounds += f" and {'<=' if has_high else '<'} {high:g}"
    raise ValueError(f"{name}={value!r} is not valid. Pass a finite number {bounds}.")


def check_option(name: str, value: Any, options: Collection[str]) -> None:
    """Require one of the given strings."""
    if not isinstance(value, str) or value not in options:
        choices = ", ".join(map(repr, options))
        raise ValueError(f"{name}={value!r} is not valid. Pass one of {choices}.")


def check_flag(name: str, value: Any) -> None:
    """Require True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name}={value!r} is not valid. Pass True or False.")


def check_word_weights(value: Any, n_features: int, names: Any = None) -> Floats | None:
    """Return a weight for each column, or None if they are to be learned.

    A pandas Series goes by its index: the columns' `names` if there are any, else their numbers.
    """
    if isinstance(value, str) and value == "auto":
        return None
    if value is None:
        return np.broadcast_to(1.0, n_features)
    remedy = f'Pass "auto", None, or a number >= 0 for each of the {n_features} columns of X.'
    weights = np.asarray(_in_column_order(value, names) if hasattr(value, "reindex") else value)
    if weights.dtype.kind not in "biuf" or not weights.ndim:
        raise ValueError(f"word_weights={value!r:.40} is not valid. {remedy}")
    if weights.shape != (n_features,):
        raise ValueError(f"word_weights has shape {weights.shape}. {remedy}")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError(f"word_weights holds negative, NaN or infinite values. {remedy}")
    return weights.astype(np.float64)


def _in_column_order(series: Any, names: Any) -> Any:
    index = series.index
    if index.dtype.kind in "iu":
        return series.sort_index() if set(index) == set(range(len(index))) else series
    if names is None:  # X does not say what its columns are, so the order has to
        return series
    if not index.is_unique or set(index) != set(names[: len(index)]):
        raise ValueError(
            "word_weights is a Series whose index is not the columns of X. Give each column one "
            "entry, as with word_weights.reindex(X.columns, fill_value=1)."
        )
    return series.reindex(names[: len(index)])


def check_cluster(given: Any, names: Sequence[str | None], kind: str = "cluster") -> int:
    """Return the number of the cluster, or node, that is given by its number or its name."""
    if isinstance(given, str):
        if (number := find_name(given, names, kind)) is not None:
            return number
        by_spelling = {spelling(name): name for name in names if name}
        alike = difflib.get_close_matches(spelling(given), by_spelling, cutoff=0)
        closest = ", ".join(repr(by_spelling[name]) for name in alike)
        raise ValueError(
            f"There is no {kind} {str(given)!r}. "
            + (f"The closest names are {closest}." if alike else "None has a name yet.")
            + f" Pass a name, or a number from 0 to {len(names) - 1}."
        )
    if (
        isinstance(given, bool)
        or not isinstance(given, Integral)
        or not 0 <= int(given) < len(names)
    ):
        shown = int(given) if isinstance(given, np.integer) else given
        raise ValueError(
            f"There is no {kind} {shown!r}. Pass a {kind} number from 0 to {len(names) - 1}, or "
            "a name."
        )
    if (named := find_name(str(int(given)), names, kind)) not in (None, given):
        raise ValueError(
            f"{int(given)} could be the {kind} of that number, or {kind} {named}, which has that "
            f"name. Pass names as strings: {str(int(given))!r} or {names[int(given)]!r}."
        )
    return int(given)


def find_name(given: str, names: Sequence[str | None], kind: str = "cluster") -> int | None:
    """Return the position of a name, if need be in another case or spacing, or None."""
    found = [number for number, name in enumerate(names) if name == given] or [
        number for number, name in enumerate(names) if name and spelling(name) == spelling(given)
    ]
    if len(found) > 1:
        raise ValueError(f"The {kind}s {found} are all called {str(given)!r}. Pass a number.")
    return found[0] if found else None


def spelling(name: str) -> str:
    """Return a name without the differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
