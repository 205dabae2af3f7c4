"""lit formats for tests that are not shell scripts."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import lit.formats
import lit.Test

from harness.abis import ABIS
from harness.signatures import read_routines

COMPILERS = {".f90": "flang", ".f": "flang", ".c": "clang", ".cpp": "clang++"}
LEVELS = {"O0": ["-O0"], "O2": ["-O2", "-g"], "O3": ["-O3", "-march=native"]}


def run_all(commands, test):
    """Runs commands in a new folder until one fails."""
    with tempfile.TemporaryDirectory() as folder:
        for command in commands:
            done = subprocess.run(
                command,
                cwd=folder,
                env=test.config.environment,
                timeout=900,
                check=False,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
            if done.returncode != 0:
                return lit.Test.FAIL, f"{shlex.join(command)}\nexit {done.returncode}\n{done.stdout[-6000:]}"
    return lit.Test.PASS, ""


class ProgramFormat(lit.formats.TestFormat):
    """A source file, or a folder with a main.* whose files are joined by LTO, must build and
    exit with 0 at each optimisation level. A line `// flags: ...` adds to its commands."""

    def getTestsInDirectory(self, suite, path, lit_config, config):
        folder = Path(suite.getSourcePath(path))
        if any(folder.glob("main.*")):
            programs = [path]
        else:
            programs = [(*path, file.name) for file in sorted(folder.iterdir()) if file.suffix in COMPILERS]
        for program in programs:
            for level in LEVELS:
                yield lit.Test.Test(suite, (*program, level), config)

    def execute(self, test, lit_config):
        program = Path(test.getSourcePath()).parent
        sources = sorted(f for f in program.iterdir() if f.suffix in COMPILERS) if program.is_dir() else [program]
        # Fortran modules are compiled before the program that uses them.
        sources.sort(key=lambda source: source.stem == "main")
        text = "\n".join(source.read_text() for source in sources)
        flags = shlex.split(" ".join(re.findall(r"^(?://|!) flags: (.*)$", text, re.MULTILINE)))
        libraries = [flag for flag in flags if flag.startswith(("-l", "-Wl,"))]
        options = [flag for flag in flags if flag not in libraries]
        options += [f"-I{test.config.source_dir}/test/programs", "-isystem/usr/include/eigen3"]
        common = LEVELS[test.path_in_suite[-1]] + ["-flto"] * program.is_dir()
        plugin = test.config.plugin

        commands = []
        for source in sources:
            compiler = COMPILERS[source.suffix]
            own = options * (compiler != "flang")
            commands.append(
                [compiler, *common, *own, f"-fpass-plugin={plugin}", "-c", str(source), "-o", source.name + ".o"]
            )
        link = ["clang++", *common, "-fuse-ld=lld", *(source.name + ".o" for source in sources), *libraries]
        if any(COMPILERS[source.suffix] == "flang" for source in sources):
            link.append(str(next(Path(test.config.llvm_tools_dir).parent.rglob("libflang_rt.runtime.a"))))
        link += [f"-Wl,--load-pass-plugin={plugin}"] * program.is_dir()
        return run_all([*commands, [*link, "-o", "program"], ["./program"]], test)


class RuleFormat(lit.formats.TestFormat):
    """One test for each record, precision and ABI. Unless `everything` is asked for, a routine
    gets the plain Fortran and C interfaces, and one of the others in turn."""

    def __init__(self, everything):
        self.everything = everything

    def getTestsInDirectory(self, suite, path, lit_config, config):
        for turn, routine in enumerate(read_routines(Path(config.build_dir))):
            usual = [abi for abi in ABIS if abi.offers(routine) and abi.is_usual]
            others = [abi for abi in ABIS if abi.offers(routine) and not abi.is_usual]
            for abi in usual + (others if self.everything else [others[turn % len(others)]]):
                yield lit.Test.Test(suite, (*path, routine.name, abi.name), config)

    def execute(self, test, lit_config):
        routine, abi = test.path_in_suite[-2:]
        if next(each for each in ABIS if each.name == abi).bits == 64 and "ilp64" not in test.config.available_features:
            return lit.Test.UNSUPPORTED, "OPENBLAS64_DIR is not set"
        return run_all([[sys.executable, "-m", "harness.rules", test.config.build_dir, routine, abi]], test)
