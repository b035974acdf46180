"""Checks on scalar parameters, whose errors say what to pass instead."""

import math
from collections.abc import Collection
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


def check_word_weights(value: Any, n_features: int) -> Floats | None:
    """Return a weight for each column, or None if they are to be learned."""
    if isinstance(value, str) and value == "auto":
        return None
    if value is None:
        return np.broadcast_to(1.0, n_features)
    remedy = f'Pass "auto", None, or a number >= 0 for each of the {n_features} columns of X.'
    weights = np.asarray(value)
    if weights.dtype.kind not in "biuf" or not weights.ndim:
        raise ValueError(f"word_weights={value!r:.40} is not valid. {remedy}")
    if weights.shape != (n_features,):
        raise ValueError(f"word_weights has shape {weights.shape}. {remedy}")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError(f"word_weights holds negative, NaN or infinite values. {remedy}")
    return weights.astype(np.float64)
