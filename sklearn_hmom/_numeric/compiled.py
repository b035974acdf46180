"""Choose between the compiled kernels and their NumPy forms.

A function marked `@kernel` in `name.py` is the NumPy form of the one in `name.pyx` that has the
same name and arguments. The compiled one runs in its place wherever it has been built and
loads. Each file falls back by itself: from the AVX2 build to the portable one, and then to NumPy.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SWITCH = "SKLEARN_HMOM_KERNELS"
_FILES = sorted(source.stem for source in Path(__file__).parent.glob("*.pyx"))
_load_errors: dict[tuple[str, str], ImportError] = {}


@cache
def _load(name: str, build: str) -> ModuleType | None:
    """Return a file's module in this build or the next best, or None if there is none."""
    if build == "numpy":
        return None
    try:
        return import_module(f"{__package__}.{name}_{build}")
    except ImportError as error:  # not built, or built for another system, or blocked
        _load_errors[name, build] = error
        return _load(name, "portable") if build == "avx2" else None


@cache
def available_builds() -> tuple[str, ...]:
    """Return the forms of the kernels that can run here, fastest first."""
    cpu = _load("cpu", "portable")
    if cpu and cpu.has_avx2() and _load("cpu", "avx2") is not cpu:
        return "avx2", "portable", "numpy"
    if any(_load(name, "portable") for name in _FILES):
        return "portable", "numpy"
    return ("numpy",)


def failures(build: str) -> dict[str, ImportError]:
    """Return the files that do not run in this build, each with its error."""
    for name in _FILES:
        _load(name, build)
    return {name: _load_errors[name, build] for name in _FILES if (name, build) in _load_errors}


def _checked(build: str) -> str:
    if build != "numpy" and build not in available_builds():
        raise ValueError(
            f"{SWITCH}={build} cannot run here. Unset it, or choose one of "
            f"{', '.join(available_builds())}. Compiled kernels need a C compiler during "
            "installation."
        )
    return build


_build = _checked(os.environ[SWITCH]) if os.environ.get(SWITCH) else None


def current_build() -> str:
    """Return "avx2", "portable" or "numpy"."""
    return _build or available_builds()[0]


@contextmanager
def using(build: str) -> Iterator[None]:
    """Run another form of the kernels for a while, in every thread. For tests and benchmarks."""
    global _build
    before, _build = _build, _checked(build)
    try:
        yield
    finally:
        _build = before


def compiled_module(name: str) -> ModuleType | None:
    """Return the module built from `name.pyx`, or None if its NumPy forms are in use."""
    return _load(name, current_build())


def kernel(numpy_form: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Replace a function by its compiled twin, where there is one."""
    file = numpy_form.__module__.rpartition(".")[2]

    @wraps(numpy_form)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        module = compiled_module(file)
        function = numpy_form if module is None else getattr(module, numpy_form.__name__)
        return function(*args, **kwargs)

    return run
