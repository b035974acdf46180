"""Choose between the compiled kernels and their NumPy forms.

A function marked `@kernel` in `name.py` is the NumPy form of the one in `name.pyx` that has the
same name and arguments. The compiled one runs in its place wherever it has been built.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SWITCH = "SKLEARN_HMOM_KERNELS"


@cache
def available_builds() -> tuple[str, ...]:
    """Return the forms of the kernels that can run here, fastest first."""
    names = [source.stem for source in Path(__file__).parent.glob("*.pyx")]

    def is_complete(build: str) -> bool:
        return bool(names) and all(find_spec(f"{__package__}.{name}_{build}") for name in names)

    if not is_complete("portable"):
        return ("numpy",)
    if is_complete("avx2") and _load("cpu", "portable").has_avx2():
        return "avx2", "portable", "numpy"
    return "portable", "numpy"


@cache
def _load(name: str, build: str) -> ModuleType:
    return import_module(f"{__package__}.{name}_{build}")


def _checked(build: str) -> str:
    if build not in available_builds():
        raise ValueError(
            f"{SWITCH}={build} cannot run here. Unset it, or choose one of "
            f"{', '.join(available_builds())}. Compiled kernels need a C compiler during "
            "installation."
        )
    return build


_build = _checked(os.environ.get(SWITCH) or available_builds()[0])


def current_build() -> str:
    """Return "avx2", "portable" or "numpy"."""
    return _build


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
    """Return the module built from `name.pyx`, or None if the NumPy forms are in use."""
    return None if _build == "numpy" else _load(name, _build)


def kernel(numpy_form: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Replace a function by its compiled twin, where there is one."""
    file = numpy_form.__module__.rpartition(".")[2]

    @wraps(numpy_form)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        module = compiled_module(file)
        function = numpy_form if module is None else getattr(module, numpy_form.__name__)
        return function(*args, **kwargs)

    return run
