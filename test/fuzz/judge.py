"""Builds and runs random programs, and cuts a failing one down."""

import copy
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fuzz.generate import Program, Statement

HERE = Path(__file__).resolve().parent
LEVELS = [["-O0"], ["-O3", "-march=native"]]


def blocks_of(block: list[Statement]) -> Iterator[list[Statement]]:
    yield block
    for statement in block:
        for inner in statement.blocks:
            yield from blocks_of(inner)


def without(program: Program, number: int) -> Program | None:
    """The program less its statement of that number, if it has so many."""
    smaller = copy.deepcopy(program)
    for block in [*blocks_of(smaller.main), *blocks_of(smaller.helper)]:
        if number < len(block):
            del block[number]
            return smaller
        number -= len(block)
    return None


class Judge:
    def __init__(self, plugin: Path) -> None:
        self.plugin = plugin

    def source(self, programs: list[Program]) -> str:
        calls = "".join("judge(@, value@, gradient@, tangent@);\n".replace("@", str(p.seed)) for p in programs)
        return '#include "prelude.h"\n' + "".join(map(str, programs)) + f"\nint main(void) {{\n{calls}}}\n"

    def run(self, programs: list[Program], level: list[str]) -> list[list[str]] | str:
        """The words of each program's line, or what went wrong with them all."""
        build = [
            "clang-22",
            *level,
            f"-fpass-plugin={self.plugin}",
            "-mllvm",
            "-ligase-strict",
            "-fno-crash-diagnostics",
        ]
        build += [f"-I{HERE}", f"-I{HERE.parent / 'programs'}", "fuzz.c", "-lopenblas", "-lm"]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "fuzz.c").write_text(self.source(programs))
            for command in (build, ["./a.out"]):
                try:
                    done = subprocess.run(
                        command,
                        cwd=folder,
                        capture_output=True,
                        text=True,
                        timeout=300,
                        check=False,
                        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
                    )
                except subprocess.TimeoutExpired:
                    return f"{command[0]} hangs at {level[0]}"
                if done.returncode != 0:
                    lines = [line for line in done.stderr.splitlines() if "warning" not in line]
                    return f"{command[0]} exits with {done.returncode} at {level[0]}: {' '.join(lines)[:300]}"
        return [line.split() for line in done.stdout.splitlines()]

    def faults(self, programs: list[Program]) -> list[tuple[Program, str]]:
        runs = []
        for level in LEVELS:
            lines = self.run(programs, level)
            if isinstance(lines, list):
                runs.append(lines)
            elif len(programs) == 1:
                return [(programs[0], lines)]
            else:
                half = len(programs) // 2
                return self.faults(programs[:half]) + self.faults(programs[half:])
        found = []
        for program, low, high in zip(programs, *runs, strict=True):
            pairs = [(float(a), float(b)) for a, b in zip(low[2:], high[2:])]
            scale = max(1, *(abs(a) for a, _ in pairs))
            if low[1] != "ok" or high[1] != "ok":
                found.append((program, f"{low[1]} at -O0, {high[1]} at -O3"))
            elif not all(abs(a - b) < 1e-8 * scale for a, b in pairs):
                found.append((program, "the optimisation levels disagree"))
        return found

    def reduce(self, program: Program) -> Program:
        """Removes statements one by one for as long as the program still fails."""
        number = 0
        while (smaller := without(program, number)) is not None:
            if self.faults([smaller]):
                program = smaller
            else:
                number += 1
        return program
