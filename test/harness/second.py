"""Tests a routine's second derivatives:  python -m harness.second BUILD ROUTINE ABI [LIBRARY [SEED]]

The score is a weighted sum of the outputs' squares, which no sign or phase of a vector changes. Each
nesting of the two modes must give v' H u for its Hessian H, as differences of the slope along v do.
For an estimate it must give NaN where the slope is NaN.
"""

import ctypes
import itertools
import math
import random
import sys
from array import array
from pathlib import Path

from harness.cases import cases
from harness.gauges import EigenvectorGauge
from harness.libraries import interfaces
from harness.rules import build_unit
from harness.signatures import read_routines
from harness.trial import Vector
from harness.units import wrapper

MODES = ("forward", "reverse")
PRELUDE = """
#include <stdint.h>
#include <stdlib.h>
extern int enzyme_const, enzyme_dup;
double __enzyme_fwddiff(void *, ...);
void __enzyme_autodiff(void *, ...);

#define FIXED long *integers, long n, const double *w, const double *v
#define PASSED enzyme_const, integers, enzyme_const, n, enzyme_const, w, enzyme_const, v, enzyme_dup, x
#define SLOPES(f, along)                                                              \\
  double forward_##f(FIXED, const double *x, const double *u) {                       \\
    return __enzyme_fwddiff((void *)f, PASSED, along, enzyme_const, u);               \\
  }                                                                                   \\
  double reverse_##f(FIXED, const double *x, const double *u) {                       \\
    double *g = calloc(n, sizeof *g), sum = 0;                                        \\
    __enzyme_autodiff((void *)f, PASSED, g, enzyme_const, u);                         \\
    for (long i = 0; i < n; i++) sum += along[i] ? g[i] * along[i] : 0;               \\
    return free(g), sum;                                                              \\
  }
"""


def unit_source(routine, abi):
    """Exports `<mode>_score` and `<mode>_<mode>_score`. They take the operands end to end."""
    names = [a.name for a in routine.operands]
    before, after = "", ""
    for name, real in zip(names, map(routine.real_type, routine.operands)):
        count = f"integers[{routine.integers().index('reals_' + name)}]"
        before += f"  {real} *{name}_ = malloc(8 * {count});\n"
        before += f"  for (long i = 0; i < {count}; i++) {name}_[i] = *x++;\n"
        # A test for equality would be a shortcut, whose general side reads what has no derivative.
        after += f"  for (long i = 0; i < {count}; i++, w++)\n"
        after += f"    if (*w * *w > 1e-30) sum += *w * {name}_[i] * {name}_[i];\n"
        after += f"  free({name}_);\n"
    for name in ("alphai", "alpha") if {"alpha", "beta", "B"} <= set(names) and routine.is_lapack else ():
        parts, order = 1 + routine.is_complex, f"integers[{routine.integers().index('n')}]"
        divide = f"  for (long i = 0; i < {parts} * {order}; i++) {name}_[i] /= beta_[i - i % {parts}];\n"
        after = divide * (name in names) + after
    return f"""{PRELUDE}
{wrapper(routine, abi, "direct", routine.name, routine.real_type)}

static double score(FIXED, const double *x, const double *u) {{
  double sum = 0;
{before}  direct(integers, {", ".join(name + "_" for name in names)});
{after}  return sum;
}}
SLOPES(score, v)
SLOPES(forward_score, u)
SLOPES(reverse_score, u)
"""


def weights(case, rng):
    """The reals of a vector's entry share one, and what is unspecified has none."""
    w = [
        [0 if i in each.loose | each.held else rng.uniform(-1, 1) for i in range(len(each.reals()))]
        for each in case.arrays
    ]
    for entries in case.vectors:
        for k, at, parts, _ in Vector(case, entries).places:
            w[k][at + parts - 1] = w[k][at]
    for each in case.gauge.arrays() if case.gauge else []:
        own = w[case.arrays.index(each)]
        own[each.parts - 1 :: each.parts] = own[:: each.parts]
    # Only the ratios of a pencil's eigenvalues are scored, and the length of a complex vector follows its phase.
    for each in case.gauge.ratios[-1:] if case.gauge else []:
        w[case.arrays.index(each)] = [0] * len(each.reals())
    for each in case.gauge.bases if isinstance(case.gauge, EigenvectorGauge) else []:
        for at in each.reals_of((i, j) for i, j in each.after.entries() if case.is_complex or j in (1, 2)):
            w[case.arrays.index(each)][at] = 0
    return list(itertools.chain(*w))


def direction(case, rng):
    return [
        0 if i in each.held else each.scale * rng.uniform(-1, 1)
        for each in case.arrays
        for i in range(len(each.reals()))
    ]


def check(unit, routine, case, rng):
    """Returns whether the differences could be compared. They cannot if each step changes the order of a Schur form."""
    x = [value for each in case.arrays for value in each.reals()]
    w, v, u = weights(case, rng), direction(case, rng), direction(case, rng)

    def call(name, step=0.0):
        lists = [array("d", each) for each in (w, v, [a + step * b for a, b in zip(x, u)], u)]
        function = getattr(unit, name)
        function.restype = ctypes.c_double
        integers = (ctypes.c_long * len(case.integers))(*case.integers)
        return function(integers, ctypes.c_long(len(x)), *(ctypes.c_void_p(each.buffer_info()[0]) for each in lists))

    def difference(h):
        return (call("forward_score", h) - call("forward_score", -h)) / (2 * h)

    def keeps_choices(h):
        slopes = [call("forward_score", step) for step in (-h, 0, h)]
        return not abs(slopes[0] - 2 * slopes[1] + slopes[2]) > 1e-8 * max(1, abs(slopes[1]))

    step = next(filter(keeps_choices, (1e-6, 7e-7, 5e-7, 3e-7, 2e-7, 1e-7)), None) if case.gauge else 1e-6
    if step is None:
        return False
    # The routines that exist only in single precision have a cubic slope, for which extrapolation is exact.
    want = (4 * difference(0.5) - difference(1)) / 3 if routine.is_single else difference(step)
    allowed = (2e-4 if routine.is_single else 1e-6) * max(1, abs(want), abs(call("forward_score")))
    for outer, inner in itertools.product(MODES, MODES):
        got = call(f"{outer}_{inner}_score")
        # The factors of a matrix that an expert driver has equilibrated have no derivative.
        if case.settings.get("fact") == "E" and math.isnan(got):
            continue
        if not (math.isnan(got) if routine.is_estimate and math.isnan(want) else abs(got - want) <= allowed):
            sys.exit(f"{case.label}\n{outer} over {inner} mode gives {got}, not {want}")
    return True


def main(build, routine_name, abi_name, library="", seed=""):
    routine = next(each for each in read_routines(Path(build)) if each.name == routine_name)
    abi = next(each for each in interfaces(library) if each.name == abi_name)
    # Four nestings of the large rules take a minute to optimise.
    unit = build_unit(Path(build), unit_source(routine, abi), abi, level="-O0" if routine.is_outlined else "-O2")
    rng = random.Random(routine_name + abi_name + seed)
    compared = [check(unit, routine, case, rng) for case in cases(rng, routine, abi)]
    if 4 * sum(compared) < 3 * len(compared):
        sys.exit("the library orders its eigenvalues differently in too many cases")


if __name__ == "__main__":
    main(*sys.argv[1:])
