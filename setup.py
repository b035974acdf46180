"""Compile the kernels where that is possible. Everything else is in pyproject.toml.

Each .pyx file is built for any processor, and on x86-64 once more for AVX2;
`sklearn_hmom._numeric.compiled` chooses between them on import.
"""

import sysconfig
from copy import copy
from pathlib import Path

from Cython.Build import cythonize
from Cython.Compiler.Errors import CompileError as CythonError
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist
from setuptools.errors import CompileError

KERNELS = Path("sklearn_hmom/_numeric")
HEADERS = [*KERNELS.glob("*.h"), *KERNELS.glob("*.pxi")]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
}
# Without fused multiply-adds or reordered sums, every build rounds the same way. These follow the
# user's CFLAGS, so the first undoes any -ffast-math there, which would assume away infinities.
GCC_FLAGS = ["-fno-fast-math", "-O3", "-g0", "-ffp-contract=off"]
GCC_FLAGS += ["-fno-math-errno", "-fno-trapping-math"]


def extensions():
    is_x86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
    for build in ("portable", "avx2") if is_x86 else ("portable",):
        for source in sorted(KERNELS.glob("*.pyx")):
            yield Extension(
                f"sklearn_hmom._numeric.{source.stem}_{build}",
                [source.as_posix()],
                include_dirs=[KERNELS.as_posix()],
                depends=[header.as_posix() for header in HEADERS],
                optional=True,  # if it does not build, its NumPy forms run
            )


class BuildKernels(build_ext):
    def build_extension(self, extension):
        build = extension.name.rpartition("_")[2]
        is_msvc = self.compiler.compiler_type == "msvc"
        # With no compiler this fails at once, which spares the slow translation to C.
        probe = Path("build/probe.c")
        probe.parent.mkdir(exist_ok=True)
        probe.write_text("int probe;\n")
        self.compiler.compile([probe.as_posix()], output_dir=self.build_temp)
        try:
            (translated,) = cythonize(
                extension, build_dir=f"build/{build}", compiler_directives=DIRECTIVES, quiet=True
            )
        except CythonError as error:  # setuptools skips an extension only on its own errors
            raise CompileError(f"Cython cannot translate {error}") from error
        from_c = copy(extension)
        from_c.sources = translated.sources
        from_c.extra_compile_args = [] if is_msvc else [*GCC_FLAGS]
        # When linking, -ffast-math makes the whole process flush subnormal numbers to zero.
        from_c.extra_link_args = [] if is_msvc else ["-fno-fast-math"]
        if build == "avx2":
            from_c.extra_compile_args.append("/arch:AVX2" if is_msvc else "-mavx2")
        super().build_extension(from_c)


class FullSdist(sdist):
    def make_release_tree(self, base_dir, files):
        paths = (path for top in ("docs", "examples", "tests") for path in Path(top).rglob("*"))
        extra = [
            str(p) for p in paths if p.is_file() and not {"__pycache__", "_build"} & {*p.parts}
        ]
        super().make_release_tree(base_dir, sorted({*files, *extra}))


setup(ext_modules=list(extensions()), cmdclass={"build_ext": BuildKernels, "sdist": FullSdist})
