"""Holds the workloads' gradients to budgets that need no clock:  python -m harness.costs SOURCE PLUGIN"""

import math
import re
import subprocess
import sys
from pathlib import Path

N = 256
CUBE, SQUARE, MATRIX, SMALLEST_TAPE = N**3, N**2, 8 * N**2, 2**16
# For each workload: its size; the BLAS calls and flops beyond the primal's; and the bytes of the tape,
# which include scratch space and the shadows of temporaries. No repeated gradient may allocate.
BUDGETS = {
    "linear": {
        "trsv": (N, N, 2.1 * SQUARE, SMALLEST_TAPE),
        "trsm": (N, 24, 2.2 * CUBE, 3 * MATRIX),
        "dotc": (SQUARE, 2, 16.1 * SQUARE, SMALLEST_TAPE),
        "gemm": (N, 4, 4.1 * CUBE, 1.5 * MATRIX),
        "gaussian": (N, 4 * N, 0.9 * CUBE, 1.5 * MATRIX),
        "kalman": (8, 0, 0, 9e6),
        "solve": (N, 8, 4.1 * SQUARE, 1.5 * MATRIX),
        "lstsq": (N, 16, 44 * SQUARE, 11 * MATRIX),
        "eigh": (N, 3 * N, 5.3 * CUBE, 9 * MATRIX),
    },
    "scalar": {
        "polynomial": (128, 0, 0, 2 * SMALLEST_TAPE),
        "softmax": (SQUARE, 0, 0, 2 * MATRIX),
        "ode": (2000, 0, 0, 8e6),
        "lstm": (44, 0, 0, 3e6),
        "mixture": (32, 0, 0, 2 * SMALLEST_TAPE),
        "minors": (8, 0, 0, 3e6),
    },
    "applied": {
        "likelihood": (16, 0, 0, 2 * SMALLEST_TAPE),
        "clusters": (16, 0, 0, 2 * SMALLEST_TAPE),
        "blending": (1000, 0, 0, 3e6),
        "burgers": (1000, 0, 0, 1.2e6),
        "conduction": (100, 0, 0, 3e6),
        "recurrent": (N, 103, 402 * SQUARE, 2.5 * MATRIX),
    },
}
TANGENT_FLOPS = {"solve": 6.1 * SQUARE}

source, plugin = Path(sys.argv[1]), sys.argv[2]
folder = source / "test" / "costs"
subprocess.run(["clang", "-O1", "-c", folder / "counters.c"], check=True)
listing = subprocess.run(["llvm-nm", "counters.o"], check=True, capture_output=True, text=True).stdout
wraps = [f"-Wl,--wrap={name}" for name in re.findall(r"__wrap_(\w+)", listing)]
faults = []
for suite, budgets in BUDGETS.items():
    workloads = f'-DWORKLOADS="{source}/bench/workloads/{suite}.c"'
    command = ["clang", "-O3", f"-fpass-plugin={plugin}", workloads, folder / "workload.c", "counters.o"]
    subprocess.run([*command, *wraps, "-lopenblas", "-lm"], check=True)
    for name, (size, calls, flops, tape) in budgets.items():
        printed = subprocess.run(["./a.out", name, str(size)], check=True, capture_output=True, text=True).stdout
        titles = ("calls", "flops", "allocations", "bytes of tape", "flops in a tangent")
        limits = (calls, flops, 0, tape, TANGENT_FLOPS.get(name, math.inf))
        for title, count, limit in zip(titles, map(float, printed.split()), limits, strict=True):
            if count > limit:
                faults.append(f"{name}: {count:g} {title}, where {limit:g} are allowed")
sys.exit("\n".join(faults) or None)
