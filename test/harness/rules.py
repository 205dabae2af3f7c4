"""Tests one routine through one ABI:  python -m harness.rules BUILD ROUTINE ABI [SEED]

All the operands together are one vector, which the routine maps to itself with Jacobian J. Forward
mode must turn shadows v into J v, as central differences in double precision give it. Reverse mode
must turn shadows w into J' w, which <J' w, v> = <w, J v> tests for each operand. Accumulating,
clearing outputs and leaving padding alone are all cases of that.
"""

import ctypes
import math
import os
import random
import re
import subprocess
import sys
from array import array
from pathlib import Path

from harness.abis import ABIS, PREFIXES, subsets, unit_source
from harness.cases import cases
from harness.signatures import read_routines


def build_unit(build, routine, abi):
    """Compiles the unit in the current folder, and checks that it stays within its ABI."""
    Path("unit.c").write_text(unit_source(routine, abi))
    plugin = f"-fpass-plugin={build / 'lib' / 'Ligase.so'}"
    subprocess.run(["clang", "-O2", "-fPIC", plugin, "-c", "unit.c"], check=True)
    listing = subprocess.run(["llvm-nm", "-uj", "unit.o"], check=True, capture_output=True, text=True).stdout
    names = "|".join(each.name for each in read_routines(build))
    prefixes = PREFIXES[abi.style] + "|cblas_" * (abi.style == "lapacke")
    forwards = []
    for symbol in re.findall(rf"^(?:cblas_|LAPACKE_)?(?:{names})(?:_sub|_work)?[_64]*$", listing, re.MULTILINE):
        match = re.fullmatch(rf"((?:{prefixes})(?:{names})(?:_sub|_work)?){abi.suffix}", symbol)
        if not match:
            sys.exit(f"the derivative calls {symbol}, which is not of the ABI {abi.name}")
        if abi.suffix != abi.real_suffix:
            forwards.append(f".globl {symbol}\n.hidden {symbol}\n{symbol}: jmp {match[1]}{abi.real_suffix}@PLT\n")
    Path("forwards.s").write_text("".join(forwards) + '.section .note.GNU-stack,"",@progbits\n')
    if abi.bits == 64:
        folder = os.environ["OPENBLAS64_DIR"]
        libraries = [f"{folder}/libopenblas64_.so.0", f"-Wl,-rpath,{folder}"]
    else:
        libraries = ["-llapacke"] * (abi.style == "lapacke") + ["-lopenblas"]
    subprocess.run(
        ["clang", "-shared", "-Wl,-z,defs", "unit.o", "forwards.s", *libraries, "-lm", "-o", "unit.so"], check=True
    )
    return ctypes.CDLL("./unit.so")


def inner(a, b):
    return math.fsum(x * y for x, y in zip(a, b))


class Trial:
    """One case, with its reference."""

    def __init__(self, unit, routine, case, rng):
        self.unit, self.routine, self.case = unit, routine, case
        self.code = "f" if routine.is_single else "d"
        self.tolerance = 2e-4 if routine.is_single else 1e-7
        self.x = [list(array(self.code, reals)) for reals in case.values]
        self.v, self.w = (
            [list(array(self.code, (rng.uniform(-1, 1) for _ in reals))) for reals in self.x] for _ in "vw"
        )
        self.after, _ = self.call("plain", self.x)
        self.columns = [self.differences(k) for k in range(len(self.x))]

    def call(self, name, values, shadows=(), code=None, constant=0):
        """The operands in `constant` get themselves as shadows."""
        primal = [array(code or self.code, reals) for reals in values]
        shadow = [primal[k] if constant >> k & 1 else array(self.code, reals) for k, reals in enumerate(shadows)]
        addresses = [(ctypes.c_void_p * len(each))(*(a.buffer_info()[0] for a in each)) for each in (primal, shadow)]
        getattr(self.unit, name)((ctypes.c_long * len(self.case.integers))(*self.case.integers), *addresses)
        return [list(a) for a in primal], [list(a) for a in shadow]

    def differences(self, k):
        """J v, with v confined to operand k."""
        h, ends = 1e-6, []
        for step in (h, -h):
            moved = [
                [x + step * v for x, v in zip(self.x[i], self.v[i])] if i == k else self.x[i]
                for i in range(len(self.x))
            ]
            ends.append(self.call("twin", moved, code="d")[0])
        return [[(up - down) / (2 * h) for up, down in zip(*pair)] for pair in zip(*ends)]

    def expect(self, what, got, want, tolerance):
        allowed = tolerance * max([1, *(abs(value) for value in want if not math.isnan(value))])
        for i, (a, b) in enumerate(zip(got, want)):
            if not (abs(a - b) <= allowed or (math.isnan(a) and math.isnan(b))):
                sys.exit(f"{self.case.label}\n{what}[{i}] is {a}, not {b}")

    def check(self, function, compiled, active, is_poisoned):
        """`compiled` operands are marked active, and `active` ones really are."""
        gain = 2 if function == "spoiling" else 1
        x, after = [list(reals) for reals in self.x], [[gain * value for value in reals] for reals in self.after]
        for k, positions in enumerate(self.case.unread):
            for i in positions * is_poisoned:
                x[k][i] = after[k][i] = math.nan
        members = [k for k in range(len(x)) if active >> k & 1]
        results = {}
        for mode, seed in (("fwddiff", self.v), ("autodiff", self.w)):
            name = f"{mode}_{function}_{compiled}"
            primal, results[mode] = self.call(name, x, seed, constant=compiled & ~active)
            for k, operand in enumerate(self.routine.operands):
                self.expect(f"{name}: the primal {operand.name}", primal[k], after[k], self.tolerance * 1e-2)
        for k in members:
            name = f"{self.routine.operands[k].name} ({function}, active {active:b} of {compiled:b})"
            tangent = [gain * sum(terms) for terms in zip(*(self.columns[i][k] for i in members))]
            self.expect(f"the tangent of {name}", results["fwddiff"][k], tangent, self.tolerance)
            terms = [gain * w * t for i in members for w, t in zip(self.w[i], self.columns[k][i])]
            scale = 1 + math.sqrt(inner(terms, terms))
            got = inner(results["autodiff"][k], self.v[k])
            self.expect(
                f"the gradient along a direction of {name}", [got / scale], [sum(terms) / scale], self.tolerance
            )


def main(build, routine_name, abi_name, seed=""):
    routine = next(each for each in read_routines(Path(build)) if each.name == routine_name)
    abi = next(each for each in ABIS if each.name == abi_name)
    unit = build_unit(Path(build), routine, abi)
    rng = random.Random(routine_name + abi_name + seed)
    masks = subsets(routine)
    for case in cases(rng, routine, abi):
        trial = Trial(unit, routine, case, rng)
        is_large = sum(map(len, case.values)) > 600
        # LAPACKE looks for NaN in more than a routine reads.
        may_poison = abi.style != "lapacke" or abi.work
        for mask in [rng.choice(masks)] if is_large else masks:
            trial.check("direct", mask, mask, may_poison and rng.random() < 0.5)
        trial.check("direct", masks[0], rng.choice(masks), False)
        trial.check("spoiling", masks[0], masks[0], may_poison)


if __name__ == "__main__":
    main(*sys.argv[1:])
