"""Tell a user what is installed."""

import platform
from importlib import import_module

from .compiled import SWITCH, available_builds, current_build

_BUILDS = {"avx2": "compiled, with AVX2", "portable": "compiled", "numpy": "NumPy"}


def show_config() -> None:
    """Print which kernels are in use, and the versions that a bug report needs.

    The kernels are compiled during installation if there is a C compiler. Otherwise their NumPy
    forms run, which are slower. The environment variable ``SKLEARN_HMOM_KERNELS`` forces a choice:
    ``avx2``, ``portable`` or ``numpy``.

    Examples
    --------
    >>> from sklearn_hmom import show_config
    >>> show_config()  # doctest: +ELLIPSIS
    kernels: ...
    python: 3...
    """
    kernels = _BUILDS[current_build()]
    if current_build() != available_builds()[0]:
        kernels += f" (set by {SWITCH})"
    elif current_build() == "numpy":
        kernels += " (for faster fits, install a C compiler and reinstall with --no-cache-dir)"
    print(f"kernels: {kernels}")
    print(f"python: {platform.python_version()} on {platform.system()} {platform.machine()}")
    for name in ("sklearn_hmom", "numpy", "scipy", "sklearn"):
        print(f"{name}: {import_module(name).__version__}")
