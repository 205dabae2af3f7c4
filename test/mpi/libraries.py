"""A lit format that runs each test once for each library of MPI, on this machine alone."""

import os
import shutil
from pathlib import Path

import lit.formats
import lit.Test
import lit.TestRunner

from harness.formats import variants

OPEN_MPI = (
    "mpirun.openmpi --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --mca pml ob1"
    " --mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca plm isolated"
    " --mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0"
) + " --allow-run-as-root" * (os.geteuid() == 0)
MPICH = "env UCX_TLS=self,sysv,posix mpirun.mpich -launcher fork -hosts 127.0.0.1 -iface lo"

# The variable prefix by which a library's wrappers choose their compiler, and its launcher.
LIBRARIES = {"openmpi": ("OMPI", OPEN_MPI), "mpich": ("MPICH", MPICH)}


class LibraryTest(lit.Test.Test):
    """Its name is that of a file, and then that of a library."""

    def getSourcePath(self):
        return self.suite.getSourcePath(self.path_in_suite[:-1])


class MpiFormat(lit.formats.TestFormat):
    """Shell tests with %mpicc, %mpicxx, and %mpirun, which takes a number of ranks."""

    def getTestsInDirectory(self, suite, path, lit_config, config):
        for file in sorted(Path(suite.getSourcePath(path)).iterdir()):
            if file.suffix in config.suffixes:
                for library in variants(file.name, list(LIBRARIES), lit_config):
                    yield LibraryTest(suite, (*path, file.name, library), config)

    def execute(self, test, lit_config):
        library = test.path_in_suite[-1]
        prefix, launcher = LIBRARIES[library]
        if not shutil.which(f"mpirun.{library}"):
            return lit.Test.UNSUPPORTED, "the library is not installed"
        flags = f"-fpass-plugin={test.config.plugin} -I{test.config.source_dir}/test/programs"
        flags += f" -include {Path(__file__).parent}/Inputs/yield.h" * (library == "mpich")
        substitutions = [
            ("%mpicc", f"env {prefix}_CC=clang mpicc.{library} {flags}"),
            ("%mpicxx", f"env {prefix}_CXX=clang++ mpicxx.{library} {flags}"),
            ("%mpirun", f"timeout 120 {launcher} -n"),
        ]
        return lit.TestRunner.executeShTest(test, lit_config, False, substitutions)
