"""lit formats for tests that are not shell scripts."""

import re
import shlex
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import lit.formats
import lit.Test

from harness.libraries import interfaces
from harness.signatures import read_routines

COMPILERS = {".f90": "flang", ".f": "flang", ".c": "clang", ".cpp": "clang++"}
LEVELS = {
    "O0": ["-O0"],
    "O2": ["-O2", "-g"],
    "O3": ["-O3", "-march=native"],
    "LTO": ["-O2", "-flto"],
    "TSan": ["-O1", "-g", "-fsanitize=thread"],
}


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


def variants(name, choices, lit_config):
    """All the ways to run a test, or with `--param slice` the one that its name picks."""
    if "slice" not in lit_config.params or not choices:
        return choices
    return [choices[zlib.crc32((name + lit_config.params["slice"]).encode()) % len(choices)]]


def directive(name, sources):
    """The words of the lines `// name: ...`."""
    text = "\n".join(source.read_text() for source in sources)
    return shlex.split(" ".join(re.findall(rf"^(?://|!) {name}: (.*)$", text, re.MULTILINE)))


def sources_of(program):
    """Fortran modules come before the program that uses them."""
    files = [f for f in program.iterdir() if f.suffix in COMPILERS] if program.is_dir() else [program]
    return sorted(files, key=lambda source: (source.stem == "main", source))


class ProgramFormat(lit.formats.TestFormat):
    """A source file, or a folder with a main.* whose files are joined by LTO, must build and
    exit with 0 at each optimisation level. A line `// flags: ...` adds to its commands, and
    `// levels: ...` chooses among LEVELS."""

    def getTestsInDirectory(self, suite, path, lit_config, config):
        folder = Path(suite.getSourcePath(path))
        if any(folder.glob("main.*")):
            programs = [path]
        else:
            programs = [(*path, file.name) for file in sorted(folder.iterdir()) if file.suffix in COMPILERS]
        for program in programs:
            levels = directive("levels", sources_of(Path(suite.getSourcePath(program)))) or ["O0", "O2", "O3"]
            for level in variants(program[-1], levels, lit_config):
                yield lit.Test.Test(suite, (*program, level), config)

    def execute(self, test, lit_config):
        program = Path(test.getSourcePath()).parent
        sources = sources_of(program)
        flags = directive("flags", sources)
        libraries = [flag for flag in flags if flag.startswith(("-l", "-Wl,"))]
        options = [flag for flag in flags if flag not in libraries]
        options += [f"-I{test.config.source_dir}/{folder}" for folder in ("include", "test/programs")]
        options.append("-isystem/usr/include/eigen3")
        common = LEVELS[test.path_in_suite[-1]] + ["-flto"] * program.is_dir() + ["-fopenmp"] * ("-fopenmp" in flags)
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
        link += [f"-Wl,--load-pass-plugin={plugin}"] * ("-flto" in common)
        # A request that waits for the linker is warned about there.
        link += ["-Wl,--fatal-warnings"] * ("-Werror" in flags)
        return run_all([*commands, [*link, "-o", "program"], ["./program"]], test)


class RuleFormat(lit.formats.TestFormat):
    """One test for each record, precision and interface. Unless `everything` is asked for, each
    routine gets one interface in turn, and a record's precisions alternate between Fortran and C.
    Estimates have no derivative to test. Second derivatives are tested in double precision."""

    def __init__(self, everything, is_second, library, seed):
        self.everything, self.is_second, self.library, self.seed = everything, is_second, library, seed

    def getTestsInDirectory(self, suite, path, lit_config, config):
        routines = [each for each in read_routines(Path(config.build_dir)) if not each.is_estimate]
        for turn, routine in enumerate(routines):
            kin = [
                each for each in routines if each.record == routine.record and not (self.is_second and each.is_single)
            ]
            if routine not in variants(routine.record, kin, lit_config):
                continue
            offered = [abi for abi in interfaces(self.library) if abi.offers(routine)]
            # Shifting every fourth turn gives each precision both styles.
            wants_fortran = (turn + turn // 4) % 2 == 0
            styled = [abi for abi in offered if (abi.style == "fortran") == wants_fortran] or offered
            for abi in offered if self.everything or not offered else [styled[turn // 2 % len(styled)]]:
                yield lit.Test.Test(suite, (*path, routine.name, abi.name), config)

    def execute(self, test, lit_config):
        routine, abi = test.path_in_suite[-2:]
        if not next(each for each in interfaces(self.library) if each.name == abi).library.paths():
            return lit.Test.UNSUPPORTED, "the library is not installed"
        module = "harness.second" if self.is_second else "harness.rules"
        command = [sys.executable, "-m", module, test.config.build_dir, routine, abi, self.library, self.seed]
        return run_all([command], test)
