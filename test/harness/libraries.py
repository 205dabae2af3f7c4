"""The libraries that the rules are tested on, and the interfaces through which each is called."""

import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

STYLE_PREFIXES = {"fortran": "", "cblas": "cblas_", "lapacke": "LAPACKE_"}
SYSTEM = Path("/usr/lib/x86_64-linux-gnu")


@dataclass(frozen=True)
class Library:
    files: tuple
    folder: str = ""  # The environment variable that names the folder, if it is not the system's.
    bits: int = 32
    suffix: str = ""
    hides_result: bool = False  # Fortran returns a complex value through a first argument.

    def paths(self):
        """Empty if the library is not installed."""
        folder = Path(os.environ.get(self.folder, "/nonexistent")) if self.folder else SYSTEM
        paths = [folder / file for file in self.files]
        return paths if all(path.exists() for path in paths) else []

    @functools.cached_property
    def symbols(self):
        command = ["nm", "-Dj", "--defined-only", "--without-symbol-versions", *self.paths()]
        return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())


MKL = ("libmkl_sequential.so", "libmkl_core.so")
LIBRARIES = {
    "openblas": Library(("libopenblas.so", "liblapacke.so")),
    "openblas64": Library(("libopenblas64.so", "liblapacke64.so"), bits=64),
    "openblas64_": Library(("libopenblas64_.so.0",), "OPENBLAS64_DIR", 64, "64_"),
    "reference": Library(("blas/libblas.so", "lapack/liblapack.so", "liblapacke.so")),
    "blis": Library(("libblis.so",)),
    "mkl": Library(("libmkl_intel_lp64.so", *MKL), "MKL_DIR", hides_result=True),
    "mkl-ilp64": Library(("libmkl_intel_ilp64.so", *MKL), "MKL_DIR", 64, hides_result=True),
}


@dataclass(frozen=True)
class Abi:
    """A spelling of the symbols. Where the library has another, the test forwards the calls."""

    name: str
    style: str
    library: Library
    suffix: str = ""
    prefix: str = ""
    lengths: bool = False  # Fortran's hidden string lengths are passed.
    work: bool = False
    is_upper_case: bool = False
    options: tuple = ()

    def offers(self, routine):
        if self.style not in ("fortran", "lapacke" if routine.is_lapack else "cblas"):
            return False
        return not self.library.paths() or self.real_symbol(self.stem(routine, routine.name)) in self.library.symbols

    def has_complex_result(self, routine):
        last = routine.arguments[-1]
        return last.role == "scalar" and last.result and routine.parts(last) == 2

    def stem(self, routine, name):
        is_sub = self.style == "cblas" and self.has_complex_result(routine)
        return STYLE_PREFIXES[self.style] + name + "_sub" * is_sub + "_work" * self.work

    def symbol(self, stem):
        return self.prefix + (stem.upper() if self.is_upper_case else stem) + self.suffix

    def real_symbol(self, stem):
        return stem + "_" * (self.style == "fortran") + self.library.suffix


def own_interfaces(library):
    return [
        Abi("fortran", "fortran", library, "_" + library.suffix, lengths=True),
        Abi("cblas", "cblas", library, library.suffix),
        Abi("lapacke", "lapacke", library, library.suffix),
    ]


def interfaces(name):
    """Those of one library; or with no name, every spelling on OpenBLAS."""
    if name:
        return own_interfaces(LIBRARIES[name])
    narrow, wide = LIBRARIES["openblas"], LIBRARIES["openblas64_"]
    renamed = ("-mllvm", "-ligase-symbol-prefix=my_", "-mllvm", "-ligase-symbol-suffix=v2")
    # The test forwards the bare names, so they are not a shared library's.
    bare = ("-mllvm", "-ligase-bare-symbols")
    return [
        *own_interfaces(narrow),
        Abi("fortran-no-lengths", "fortran", narrow, "_"),
        Abi("cblas64_", "cblas", wide, "64_"),
        Abi("lapacke-work", "lapacke", narrow, work=True),
        Abi("fortran-wide", "fortran", wide, "_", lengths=True),
        Abi("fortran-no-suffix", "fortran", narrow, options=bare),
        Abi("cblas-wide", "cblas", wide),
        Abi("lapacke-wide", "lapacke", wide),
        Abi("fortran_64_", "fortran", wide, "_64_", lengths=True),
        Abi("fortran-upper-case", "fortran", narrow, is_upper_case=True, options=bare),
        Abi("cblas_64", "cblas", wide, "_64"),
        Abi("lapacke64_", "lapacke", wide, "64_"),
        Abi("fortran_64", "fortran", wide, "_64"),
        Abi("fortran-scipy", "fortran", wide, "_64_", "scipy_", lengths=True),
        Abi("cblas-scipy", "cblas", wide, "64_", "scipy_"),
        Abi("lapacke-scipy", "lapacke", wide, "64_", "scipy_"),
        Abi("fortran64_", "fortran", wide, "64_"),
        Abi("fortran-armadillo", "fortran", narrow, "_", "wrapper2_", lengths=True),
        Abi("fortran-renamed", "fortran", wide, "_v2", "my_", options=renamed),
        Abi("cblas-renamed", "cblas", narrow, "v2", "my_", options=renamed),
        Abi("lapacke-renamed", "lapacke", narrow, "v2", "my_", options=renamed),
    ]
