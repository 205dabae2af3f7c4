"""lit formats for tests that are not shell scripts."""

import re
import shlex
import signal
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


def is_refusal(done, cause):
    """Whether a command ended in Ligase's own error or trap, with a message that matches `cause`."""
    is_error = done.returncode == 1 and "error: " in done.stdout and "cannot differentiate" in done.stdout
    is_trap = done.returncode == -signal.SIGABRT and re.search("^ligase: ", done.stdout, re.MULTILINE)
    return (is_error or is_trap) and re.search(cause, done.stdout) and "invalid code" not in done.stdout


def run_all(commands, test, refusal=None, notes=()):
    """Runs commands in a new folder until one fails, which it may do by a refusal that matches `refusal`.
    The last must print one note for each of the patterns `notes`, and no other. A pattern that starts
    with a question mark allows any number."""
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
            if refusal and is_refusal(done, refusal):
                return lit.Test.PASS, ""
            if done.returncode != 0:
                return lit.Test.FAIL, f"{shlex.join(command)}\nexit {done.returncode}\n{done.stdout[-6000:]}"
    printed = re.findall("^ligase: note: .*", done.stdout, re.MULTILINE)
    needed = [each for each in notes if not each.startswith("?")]
    printed = [line for line in printed if not any(re.search(each[1:], line) for each in notes if each not in needed)]
    if len(printed) != len(needed) or not all(re.search(each, "\n".join(printed)) for each in needed):
        return lit.Test.FAIL, "\n".join([f"expected notes for {list(notes)}, and got:", *printed])
    return lit.Test.PASS, ""


def variants(name, choices, lit_config):
    """All the ways to run a test, or with `--param slice` the one that its name picks."""
    if "slice" not in lit_config.params or not choices:
        return choices
    return [choices[zlib.crc32((name + lit_config.params["slice"]).encode()) % len(choices)]]


def directive(name, sources):
    """The text of the lines `// name: ...`."""
    text = "\n".join(source.read_text() for source in sources)
    return " ".join(re.findall(rf"^(?://|!) {name}: (.*)$", text, re.MULTILINE))


def sources_of(program):
    """Fortran modules come before the program that uses them."""
    files = [f for f in program.iterdir() if f.suffix in COMPILERS] if program.is_dir() else [program]
    return sorted(files, key=lambda source: (source.stem == "main", source))


class ProgramFormat(lit.formats.TestFormat):
    """A source file, or a folder with a main.* whose files are joined by LTO, must build and
    exit with 0 at each optimisation level. docs/testing.md lists the comments that change this.
    A slice has `one_in` so many of the programs whose names match `costly`."""

    def __init__(self, one_in=1, costly=""):
        self.chances = [True] + [False] * (one_in - 1)
        self.costly = costly

    def getTestsInDirectory(self, suite, path, lit_config, config):
        folder = Path(suite.getSourcePath(path))
        if any(folder.glob("main.*")):
            programs = [path]
        else:
            programs = [(*path, file.name) for file in sorted(folder.iterdir()) if file.suffix in COMPILERS]
        for program in programs:
            is_picked = any(variants(f"some of {program[-1]}", self.chances, lit_config))
            if not is_picked and re.search(self.costly, program[-1]):
                continue
            sources = sources_of(Path(suite.getSourcePath(program)))
            levels = directive("levels", sources).split() or ["O0", "O2", "O3"]
            for level in variants(program[-1], levels, lit_config):
                test = lit.Test.Test(suite, (*program, level), config)
                test.xfails = ["*"] * bool(directive("known failure", sources))
                yield test

    def execute(self, test, lit_config):
        program = Path(test.getSourcePath()).parent
        sources = sources_of(program)
        flags = shlex.split(directive("flags", sources))
        libraries = [flag for flag in flags if flag.startswith(("-l", "-Wl,"))]
        options = [flag for flag in flags if flag not in libraries]
        options += [f"-I{test.config.source_dir}/{folder}" for folder in ("include", "test/programs")]
        options += ["-isystem/usr/include/eigen3", "-isystem/usr/include/suitesparse"]
        is_joined = program.is_dir() and directive("link", sources) != "without LTO"
        common = LEVELS[test.path_in_suite[-1]] + ["-flto"] * is_joined + ["-fopenmp"] * ("-fopenmp" in flags)
        plugin = test.config.plugin

        commands = []
        settings = ["env", *shlex.split(directive("compiler environment", sources))]
        for source in sources:
            compiler = COMPILERS[source.suffix]
            own = options if compiler != "flang" else [f"-I{test.config.build_dir}/lib/ligase"]
            files = ["-c", str(source), "-o", source.name + ".o"]
            commands.append([*settings, compiler, *common, *own, f"-fpass-plugin={plugin}", *files])
        link = ["clang++", *common, "-fuse-ld=lld", *(source.name + ".o" for source in sources), *libraries]
        if any(COMPILERS[source.suffix] == "flang" for source in sources):
            link.append(str(next(Path(test.config.llvm_tools_dir).parent.rglob("libflang_rt.runtime.a"))))
        link += [f"-Wl,--load-pass-plugin={plugin}"] * ("-flto" in common)
        # A request that waits for the linker is warned about there.
        link += ["-Wl,--fatal-warnings"] * ("-Werror" in flags)
        run = ["env", *shlex.split(directive("environment", sources)), "./program"]
        commands += [[*link, "-o", "program"], run]
        return run_all(commands, test, directive("may refuse", sources), directive("notes", sources).split())


class RuleFormat(lit.formats.TestFormat):
    """One test for each record, precision and interface. Unless `everything` is asked for, each
    routine gets one interface in turn, and a record's precisions alternate between Fortran and C.

    Under `second/`, each record also has a test of its second derivatives, in its double precisions by
    turns. A slice has a few of those, and a run on one `library` none. `is_second` asks for them alone,
    in each double precision."""

    SECONDS_IN_SLICE = 4
    IN_EVERY_SLICE = "dgemm|dpotrf|dgetrf"

    def __init__(self, everything, is_second, library, seed):
        self.everything, self.is_second, self.library, self.seed = everything, is_second, library, seed

    def second_routines(self, records, lit_config):
        doubles = [[each for each in kin if not each.is_single] or kin for kin in records.values()]
        if self.is_second:
            return [each for kin in doubles for each in variants(kin[0].record, kin, lit_config)]
        chosen = [] if self.library else [kin[turn % len(kin)] for turn, kin in enumerate(doubles)]
        step = len(records) // self.SECONDS_IN_SLICE
        firsts = variants("second", range(step), lit_config)
        return [each for turn, each in enumerate(chosen) if turn % step in firsts]

    def interfaces_of(self, routine, turn):
        offered = [abi for abi in interfaces(self.library) if abi.offers(routine)]
        # Shifting every fourth turn gives each precision both styles.
        wants_fortran = (turn + turn // 4) % 2 == 0
        styled = [abi for abi in offered if (abi.style == "fortran") == wants_fortran] or offered
        return offered if self.everything or not offered else [styled[turn // 2 % len(styled)]]

    def getTestsInDirectory(self, suite, path, lit_config, config):
        def make_test(abi, *names):
            test = lit.Test.Test(suite, (*path, *names, abi.name), config)
            test.xfails = ["*"] * ("no-options" in lit_config.params and "-mllvm" in abi.options)
            return test

        routines, records = read_routines(Path(config.build_dir)), {}
        for routine in routines:
            records.setdefault(routine.record, []).append(routine)
        always = lit_config.params.get("always", self.IN_EVERY_SLICE).split("|")
        for turn, routine in enumerate([] if self.is_second else routines):
            if routine.name in always or routine in variants(routine.record, records[routine.record], lit_config):
                for abi in self.interfaces_of(routine, turn):
                    yield make_test(abi, routine.name)
        for turn, routine in enumerate(self.second_routines(records, lit_config)):
            for abi in self.interfaces_of(routine, turn):
                yield make_test(abi, "second", routine.name)

    def execute(self, test, lit_config):
        routine, abi = test.path_in_suite[-2:]
        if not next(each for each in interfaces(self.library) if each.name == abi).library.paths():
            return lit.Test.UNSUPPORTED, "the library is not installed"
        module = "harness.second" if "second" in test.path_in_suite else "harness.rules"
        command = [sys.executable, "-m", module, test.config.build_dir, routine, abi, self.library, self.seed]
        return run_all([command], test)
