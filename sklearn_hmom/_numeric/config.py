"""Tell a user what is installed."""

import os
import platform
from importlib import import_module

from .compiled import SWITCH, current_build, failures

_BUILDS = {"avx2": "compiled, with AVX2", "portable": "compiled", "numpy": "NumPy"}


def show_config() -> None:
    """Print which kernels are in use, and the versions that a bug report needs.

    The kernels are compiled during installation if there is a C compiler. Otherwise their NumPy
    forms run, which are slower; a kernel that does not load is listed with the reason. The
    environment variable ``SKLEARN_HMOM_KERNELS`` forces a choice:
    ``avx2``, ``portable`` or ``numpy``.

    Examples
    --------
    >>> from sklearn_hmom import show_config
    >>> show_config()  # doctest: +ELLIPSIS
    kernels: ...
    python: 3...
    """
    build, is_forced = current_build(), bool(os.environ.get(SWITCH))
    kernels = _BUILDS[build]
    failed = failures("portable" if build == "numpy" and not is_forced else build)
    if build == "numpy":  # having no files at all is no fault
        failed = {k: e for k, e in failed.items() if not isinstance(e, ModuleNotFoundError)}
    elif failed:
        kernels = f"partly {kernels}"
    if is_forced:
        kernels += f" (set by {SWITCH})"
    elif build == "numpy":
        kernels += " (for faster fits, install a C compiler and reinstall with --no-cache-dir)"
    print(f"kernels: {kernels}")
    for name, error in failed.items():
        print(f"  {name} does not load: {error}")
    print(f"python: {platform.python_version()} on {platform.system()} {platform.machine()}")
    for name in ("sklearn_hmom", "numpy", "scipy", "sklearn"):
        print(f"{name}: {import_module(name).__version__}")
