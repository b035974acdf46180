"""Warn at the user's own line, however many calls lie between it and the cause."""

import inspect
import traceback
import warnings

# Packages whose frames stand between a user's call and ours, as in a Pipeline.
_GO_BETWEENS = {"sklearn_hmom", "sklearn", "joblib", "contextlib", "functools"}


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points at the nearest caller outside this package."""
    frames = traceback.walk_stack(inspect.currentframe())
    packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in frames)
    level = next((n for n, package in enumerate(packages, 1) if package not in _GO_BETWEENS), 1)
    warnings.warn(message, category, stacklevel=level)
