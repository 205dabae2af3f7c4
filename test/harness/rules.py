"""Tests one routine through one interface:  python -m harness.rules BUILD ROUTINE ABI [LIBRARY [SEED]]"""

import ctypes
import random
import subprocess
import sys
from pathlib import Path

from harness.cases import cases, odd_cases
from harness.failures import check_failures, check_right_or_undefined
from harness.libraries import interfaces
from harness.signatures import read_routines
from harness.trial import Trial
from harness.units import failing_wrappers, subsets, unit_source
from harness.unread import check_unread


def build_unit(build, source, abi, wrappers=(), level="-O2"):
    """Compiles the unit in the current folder, and checks that it stays within its ABI. `wrappers` are pairs
    of a symbol and the source of a function that takes its calls."""
    Path("unit.c").write_text(source)
    plugin = f"-fpass-plugin={build / 'lib' / 'Ligase.so'}"
    subprocess.run(["clang", level, "-fPIC", plugin, *abi.options, "-c", "unit.c"], check=True)
    listing = subprocess.run(["llvm-nm", "-uj", "unit.o"], check=True, capture_output=True, text=True).stdout
    routines = read_routines(build)
    stems = [abi.stem(each, each.name) for each in routines]
    if abi.style == "lapacke":
        stems += [f"LAPACKE_{each.name}_work" if each.is_lapack else f"cblas_{each.name}" for each in routines]
    real_symbols = {abi.symbol(stem): abi.real_symbol(stem) for stem in stems}
    forwards = []
    for symbol in listing.split():
        if symbol not in real_symbols and any(each.name in symbol.lower() for each in routines):
            sys.exit(f"the derivative calls {symbol}, which is not of the ABI {abi.name}")
        if real_symbols.get(symbol, symbol) != symbol:
            forwards.append(f".globl {symbol}\n.hidden {symbol}\n{symbol}: jmp {real_symbols[symbol]}@PLT\n")
    Path("forwards.s").write_text("".join(forwards) + '.section .note.GNU-stack,"",@progbits\n')
    paths = abi.library.paths()
    libraries = ["-Wl,--no-as-needed", *paths, *(f"-Wl,-rpath,{path.parent}" for path in paths), "-lm"]
    inputs = ["unit.o", "forwards.s"]
    for symbol, text in wrappers:
        Path(f"{symbol}.c").write_text(text)
        inputs += [f"{symbol}.c", f"-Wl,--wrap={symbol}"]
    link = ["clang", "-shared", "-fPIC", "-fuse-ld=lld", "-Wl,-z,defs", *inputs, *libraries, "-o", "unit.so"]
    subprocess.run(link, check=True)
    return ctypes.CDLL("./unit.so", ctypes.RTLD_GLOBAL)


def check_standard(unit, routine, case, rng):
    """Returns whether the differences could be compared."""
    complaints = ctypes.c_int.in_dll(unit, "complaints")
    complaints.value = 0
    trial, masks = Trial(unit, routine, case, rng), subsets(routine)
    # Some releases of OpenBLAS reject an empty matrix in the routines that copy one.
    is_accepted = not complaints.value
    if trial.info:
        sys.exit(f"{case.label}\nthe routine reports a failure")
    if not trial.is_comparable:
        return False
    if routine.is_estimate:
        check_right_or_undefined(trial, {k for k, a in enumerate(routine.operands) if a.writes})
    else:
        is_large = sum(map(len, trial.x)) > 600
        for mask in [rng.choice(masks)] if is_large else masks:
            trial.check("direct", mask, mask, rng.random() < 0.5)
        trial.check("direct", masks[0], rng.choice(masks), False)
        trial.check("spoiling", masks[0], masks[0], True)
        check_unread(trial)
    if is_accepted and complaints.value:
        sys.exit(f"{case.label}\nthe derivative gave the library an illegal argument")
    return True


def main(build, routine_name, abi_name, library="", seed=""):
    routine = next(each for each in read_routines(Path(build)) if each.name == routine_name)
    abi = next(each for each in interfaces(library) if each.name == abi_name)
    unit = build_unit(Path(build), unit_source(routine, abi), abi, failing_wrappers(routine, abi))
    rng = random.Random(routine_name + abi_name + seed)
    compared = [check_standard(unit, routine, case, rng) for case in cases(rng, routine, abi)]
    if 4 * sum(compared) < 3 * len(compared):
        sys.exit("the library orders its eigenvalues differently in too many cases")
    check_failures(unit, routine, abi, rng)
    # Where the library rejects a call, the differences are those of doing nothing.
    every = subsets(routine)[0]
    for case in odd_cases(rng, routine, abi):
        Trial(unit, routine, case, rng).check("spoiling", every, every, False)


if __name__ == "__main__":
    main(*sys.argv[1:])
