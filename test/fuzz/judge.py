"""Builds and runs a batch of cases, and gives each a verdict."""

import math
import os
import re
import resource
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from fuzz.case import Case, Kind, source
from fuzz.configuration import Configuration

HERE = Path(__file__).resolve().parent
PLAIN_VALUE = re.compile(r"the plain function gives (\S+)")
LENIENT_FLAGS = ("-fno-strict-aliasing", "-fwrapv-pointer")
CRASH = re.compile(r"Stack dump|AddressSanitizer|PLEASE submit a bug report|LLVM ERROR|Broken module|invalid code")
TRAP = re.compile(r"^ligase: (?!note:)", re.MULTILINE)
NOTE = re.compile(r"^ligase: note: (.*): a test for equality", re.MULTILINE)
# Limits are on processor time, so that a busy machine changes no verdict.
SECONDS_TO_RUN, SECONDS_TO_BUILD, SECONDS_TO_BUILD_EACH = 30, 120, 10


class Outcome(Enum):
    RIGHT = "right"
    REFUSED = "refused"  # By Ligase's own error or trap.
    WRONG = "wrong"
    UNSURE = "unsure"  # Differences are no measure of this function.
    INVALID = "invalid"  # The program itself does not compile or run, which is the generator's fault.


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str = ""

    def fails(self, case: Case) -> bool:
        if self.outcome is Outcome.REFUSED:
            return not case.may_refuse
        return self.outcome in (Outcome.WRONG, Outcome.INVALID)


@dataclass(frozen=True)
class Tools:
    clang: str
    plugin: Path | None  # Without one, only the plain functions are built and run.
    judge: Path  # Where the object file of `judge.c` is kept.
    tries_special_points: bool = False

    def judge_command(self, output: str) -> list[str]:
        return [self.clang, "-O2", "-c", str(HERE / "judge.c"), "-o", output]


def summary(text: str) -> str:
    """The first line and the last note, which in Ligase's messages is the cause."""
    lines = [line for line in text.strip().splitlines() if "the original source location" not in line] or [""]
    return " ... ".join(line[:300] for line in [lines[0], *[line for line in lines[1:] if "note: " in line][-1:]])


def values_differ(first_output: str, second_output: str) -> bool:
    """Whether two runs give the plain function different values."""
    first, second = PLAIN_VALUE.search(first_output), PLAIN_VALUE.search(second_output)
    return bool(first and second and not math.isclose(float(first[1]), float(second[1]), rel_tol=1e-6))


def blame(output: str, cases: list[Case]) -> dict[int, Verdict]:
    """The verdicts of those cases that the errors of a failed build name."""
    found: dict[int, Verdict] = {}
    for message in re.split(r"^(?=.*\b(?:error|warning): )", output, flags=re.MULTILINE):
        first = message.partition("\n")[0]
        if "error: " not in first:
            continue
        if CRASH.search(message):
            outcome, place = Outcome.WRONG, first
        elif "cannot differentiate" in first or "may be incomplete" in first:
            outcome, place = Outcome.REFUSED, first
        elif re.match(r"\S+:\d+:\d+: ", first):
            outcome, place = Outcome.INVALID, message
        else:
            outcome, place = Outcome.WRONG, first
        named = {int(seed) for seed in re.findall(r"(?:\bf|\bcase|gradient|tangent)_(\d+)", place)}
        for case in cases:
            if (case.seed in named or len(cases) == 1) and (case.seed not in found or outcome is Outcome.WRONG):
                found[case.seed] = Verdict(outcome, summary(message))
    return found


class Judge:
    """For one kind in one configuration. It works in `folder`."""

    def __init__(self, tools: Tools, kind: Kind, configuration: Configuration, folder: Path) -> None:
        self.tools, self.kind, self.configuration, self.folder = tools, kind, configuration, folder
        self.builds = 0
        self.settings = {"OPENBLAS_NUM_THREADS": "1"} | ({"LIGASE_STRICT": "1"} if kind.is_strict else {})
        self.settings["LIGASE_FINE_STRIPS"] = str(int(configuration.strips == "fine"))
        self.driver = [tools.clang, *["--driver-mode=g++"] * (kind.suffix == ".cpp"), *configuration.flags()]
        self.compiler = [*self.driver, *kind.flags, f"-I{HERE}", "-ferror-limit=0", "-fno-crash-diagnostics"]
        self.compiler.append(f"-fpass-plugin={tools.plugin}" if tools.plugin else "-DFUZZ_PLAIN")

    def execute(self, command: list[str], seconds: int) -> tuple[int, str]:
        """The exit status and the output. A process that sleeps for ever is ended too."""
        with subprocess.Popen(
            command,
            cwd=self.folder,
            env=os.environ | self.settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (seconds, seconds + 1))
            resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
            try:
                output = process.communicate(timeout=30 * seconds)[0]
            except subprocess.TimeoutExpired:
                process.kill()
                return -signal.SIGXCPU, process.communicate()[0]
        return process.returncode, output

    def commands(self, file: str, parts: list[str], judge: str, header: list[str]) -> list[list[str]]:
        objects = [f"{part.lower()}.o" for part in parts]
        steps = [
            [*self.compiler, *header * (part == "FUNCTIONS"), f"-DPART_{part}", "-c", file, "-o", output]
            for part, output in zip(parts, objects)
        ]
        link = [*self.driver, "-fuse-ld=lld", "-Wl,--error-limit=0,--threads=1", *objects, judge, *self.kind.libraries]
        if self.tools.plugin and self.configuration.lto != "off":
            link.append(f"-Wl,--load-pass-plugin={self.tools.plugin}")
        return [*steps, [*link, "-o", "program"]]

    def run_command(self, case: Case) -> list[str]:
        manner = ["special"] * self.tools.tries_special_points if self.tools.plugin else ["plain"]
        return ["./program", str(case.seed), *manner]

    def source(self, cases: list[Case]) -> tuple[str, list[str]]:
        return source(self.kind, cases, self.configuration.lto == "apart")

    def standalone(self, cases: list[Case], failing: Case, verdict: Verdict, file: str) -> str:
        """A file that starts with the commands that build and run it."""
        text, parts = self.source(cases)
        commands = [self.tools.judge_command("judge.o"), *self.commands(file, parts, "judge.o", [])]
        script = " &&\n".join(map(shlex.join, [*commands, self.run_command(failing)]))
        settings = " ".join(f"{name}={value}" for name, value in self.settings.items())
        return f"// {verdict.outcome.value}: {verdict.detail}\n/*\nexport {settings}\n{script}\n*/\n{text}"

    def precompiled_header(self) -> list[str]:
        """A header is precompiled for one configuration, so that pays only from the second build."""
        self.builds += 1
        if self.kind.suffix != ".cpp" or self.builds == 1:
            return []
        if self.builds == 2:
            header = str(HERE / "kinds" / f"{self.kind.name}.h")
            subprocess.run([*self.compiler, "-xc++-header", header, "-o", "header.pch"], cwd=self.folder, check=True)
        return ["-include-pch", "header.pch"]

    def build(self, cases: list[Case]) -> tuple[int, str]:
        text, parts = self.source(cases)
        file = "cases" + self.kind.suffix
        (self.folder / file).write_text(text)
        for command in self.commands(file, parts, str(self.tools.judge), self.precompiled_header()):
            status, output = self.execute(command, SECONDS_TO_BUILD + SECONDS_TO_BUILD_EACH * len(cases))
            if status != 0:
                break
        return status, output

    @contextmanager
    def variant(self, tools: Tools, configuration: Configuration) -> Iterator["Judge"]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            yield Judge(tools, self.kind, configuration, Path(folder))

    def plain_output(self, case: Case, level: str) -> str:
        """What the plain function prints when it is built without the plugin."""
        with self.variant(replace(self.tools, plugin=None), replace(self.configuration, level=level)) as judge:
            judge.build([case])
            return judge.execute(judge.run_command(case), SECONDS_TO_RUN)[1]

    def verdict_if_miscompiled(self, case: Case, output: str) -> Verdict | None:
        """Differences are no measure of a function that LLVM has broken."""
        unoptimised = self.plain_output(case, "0")
        if not values_differ(output, unoptimised):
            return None
        # Most often the code uses memory again for another type, or points before an array.
        if LENIENT_FLAGS[0] not in self.configuration.extras:
            extras = (*self.configuration.extras, *LENIENT_FLAGS)
            with self.variant(self.tools, replace(self.configuration, extras=extras)) as judge:
                return judge.verdicts([case])[case.seed]
        if values_differ(self.plain_output(case, self.configuration.level), unoptimised):
            return Verdict(Outcome.UNSURE, "LLVM miscompiles the plain function without the plugin too")
        return None

    def run(self, case: Case) -> Verdict:
        """Each case has a process of its own, so that a trap ends no other."""
        status, output = self.execute(self.run_command(case), SECONDS_TO_RUN)
        word, _, detail = output.rstrip().rpartition("\n")[2].partition(": ")
        if not self.kind.tests_equality and (note := NOTE.search(output)):
            return Verdict(Outcome.WRONG, f"a library causes a note: {note[1][:300]}")
        is_wrong_in_c = (status, word, self.kind.suffix) == (1, "wrong", ".c")
        if is_wrong_in_c and (verdict := self.verdict_if_miscompiled(case, output)):
            return verdict
        if (status, word) in ((0, "right"), (1, "wrong"), (1, "unsure")):
            return Verdict(Outcome(word), detail)
        if status == -signal.SIGABRT and (trap := TRAP.search(output)):
            return Verdict(Outcome.REFUSED, summary(output[trap.start() :]))
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        _, has_run, rest = output.partition("the plain function gives")
        if has_run:
            return Verdict(Outcome.WRONG, f"{ending} {summary(rest.partition(chr(10))[2])}")
        return Verdict(Outcome.INVALID, f"{ending} in the plain function {summary(output)}")

    def verdicts(self, cases: list[Case]) -> dict[int, Verdict]:
        """By seed. Cases that an error names are left out of the next build; failing that, the batch is halved."""
        if not cases:
            return {}
        status, output = self.build(cases)
        if status == 0:
            return {case.seed: self.run(case) for case in cases}
        crash = CRASH.search(output)
        fault = Verdict(
            Outcome.WRONG, f"the build ends with {status}: {summary(output[crash.start() if crash else 0 :])}"
        )
        is_killed = status < 0 or "Stack dump" in output
        if not is_killed and (named := blame(output, cases)):
            return named | self.verdicts([case for case in cases if case.seed not in named])
        if len(cases) == 1:
            return {cases[0].seed: fault}
        half = len(cases) // 2
        found = self.verdicts(cases[:half]) | self.verdicts(cases[half:])
        if not any(found[case.seed].fails(case) for case in cases):
            # It takes both halves to break the build.
            found[cases[0].seed] = fault
        return found
