"""What every estimator here promises: all-or-nothing fits and versioned saved state."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.base import BaseEstimator

from .saving import pack, unpack

# Raise this whenever stored attributes change, and convert older state in `__setstate__`.
FORMAT_VERSION = 1


class Estimator(BaseEstimator):
    """Base of the package's estimators."""

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put the estimator back as it was if the block fails or is interrupted."""
        before = dict(self.__dict__)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def __getstate__(self) -> dict[str, Any]:
        state = {name: pack(value) for name, value in super().__getstate__().items()}
        return {**state, "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_format_version")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was saved in format {version}, but the installed "
                f"sklearn_hmom reads formats up to {FORMAT_VERSION}. Upgrade sklearn_hmom."
            )
        super().__setstate__({name: unpack(value) for name, value in state.items()})
