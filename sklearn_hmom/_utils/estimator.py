"""What every estimator here promises: all-or-nothing fits and versioned saved state."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .saving import migrated, pack, unpack

# Raise this once per release in which stored attributes or records change. An estimator converts
# its older attributes in `_migrate`, and a record has a function marked `@migrates`.
FORMAT_VERSION = 4

_TAKING_OVER = Lock()


class Estimator(BaseEstimator):
    """Base of the package's estimators."""

    def _snapshot(self) -> Self:
        """Return a shallow copy. Another thread's update does not reach it."""
        snapshot = object.__new__(type(self))
        snapshot.__dict__.update(self.__dict__)
        return snapshot

    def _fitted(self) -> Self:
        """Return the present fit, to answer from while another thread may update this estimator."""
        check_is_fitted(self)
        return self._snapshot()

    @contextmanager
    def _replaced_by_draft(self) -> Iterator[Self]:
        """Provide a shallow copy to fit, and take over its attributes in one step if that works."""
        start, draft = self.__dict__, self._snapshot()
        yield draft
        with _TAKING_OVER:
            if self.__dict__ is not start:
                raise RuntimeError(
                    f"Another thread changed this {type(self).__name__} during the call, so this "
                    "call has changed nothing. Repeat it, and let one thread at a time update."
                )
            self.__dict__ = draft.__dict__

    def __getstate__(self) -> dict[str, Any]:
        state = {name: pack(value) for name, value in super().__getstate__().items()}
        return {**state, "_format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state, name = dict(state), type(self).__name__
        version = state.pop("_format_version", None)
        if type(version) is not int or version < 1:
            raise ValueError(
                f"This {name} was saved in an unknown format ({version!r}): the file is damaged, "
                "or sklearn_hmom did not write it. Load another copy, or fit the model again."
            )
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {name} was saved in format {version}, but the installed "
                f"sklearn_hmom reads formats up to {FORMAT_VERSION}. Upgrade sklearn_hmom."
            )
        try:
            for older in range(version, FORMAT_VERSION):
                state = self._default_parameters() | self._migrate(state, older)
                state = {attribute: migrated(value, older) for attribute, value in state.items()}
            state = {attribute: unpack(value) for attribute, value in state.items()}
            self._check_state(state)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            fault = f"{error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(
                f"This saved {name} is damaged: {fault}. Load another copy, or fit the model again."
            ) from error
        super().__setstate__(state)

    def _default_parameters(self) -> dict[str, Any]:
        """The values for parameters that an earlier release did not have."""
        parameters = inspect.signature(type(self)).parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty}

    def _migrate(self, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Convert the packed attributes from format `version` to the next."""
        return state

    def _check_state(self, state: dict[str, Any]) -> None:
        """Raise if a loaded state lacks a part, or if its parts disagree."""
