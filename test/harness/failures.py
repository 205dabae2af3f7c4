"""Calls that end with info > 0.

What the routine left alone keeps its derivative, and so does a program that falls back on copies of the
input. The derivative of what it wrote is right or NaN. No small input keeps an iteration from converging,
so there a wrapper reports a failure after the routine has written all its outputs.
"""

import ctypes
import itertools
import math
import sys

from harness.cases import sized_case, standard_settings
from harness.recipes import RECIPES, Recipe
from harness.trial import Trial, inner
from harness.units import subsets

SIZES = [(5, 3, 4), (4, 4, 2), (3, 6, 3), (19, 19, 3)]


def changed_reals(trial, k):
    return {i for i, (old, new) in enumerate(zip(trial.x[k], trial.after[k])) if old != new}


def written_reals(trial, k):
    """The reals of operand k that the routine may have written, if it wrote any."""
    each, changed = trial.case.arrays[k], changed_reals(trial, k)
    on_entry, on_exit = each.reals_of(each.shape.entries()), each.reals_of(each.after.entries())
    return on_entry | on_exit | changed if changed - on_entry or each.shape.fill_in else on_entry


def only(values, k, places=None):
    """Zero but for operand k, or some of its reals."""
    return [
        [value * (j == k and (places is None or i in places)) for i, value in enumerate(reals)]
        for j, reals in enumerate(values)
    ]


def check_right_or_undefined(trial, outputs):
    """`outputs` has the numbers of the operands that the routine writes."""
    every, names = subsets(trial.routine)[0], [a.name for a in trial.routine.operands]
    written = [written_reals(trial, k) if k in outputs else set() for k in range(len(names))]
    for k, name in enumerate(names):
        # A perturbed input may not fail, so differences say nothing of what was left alone.
        v = only(trial.v, k)
        tangents = trial.defined(trial.call(f"fwddiff_direct_{every}", trial.x, v)[1])
        for j, (got, given) in enumerate(zip(tangents, trial.defined(v))):
            want = [
                (math.nan if math.isnan(got[i]) else trial.columns[k][j][i]) if i in written[j] else value
                for i, value in enumerate(given)
            ]
            trial.expect(f"by {name}, the tangent of {names[j]}", got, want, trial.tolerance)

        w = only(trial.w, k, set(range(len(trial.w[k]))) - written[k])
        for j, got in enumerate(trial.call(f"autodiff_direct_{every}", trial.x, w)[1]):
            trial.expect(f"from what is left of {name}, the gradient of {names[j]}", got, w[j], 0)

        w = only(trial.w, k, written[k])
        gradients = trial.call(f"autodiff_direct_{every}", trial.x, w)[1]
        for j, other in enumerate(names):
            got, want = inner(gradients[j], trial.v[j]), inner(w[k], trial.columns[j][k])
            if not math.isnan(got):
                trial.expect(f"from {name}, the gradient along a direction of {other}", [got], [want], trial.tolerance)


def check_fallback(trial):
    every = subsets(trial.routine)[0]
    for mode, seed in (("fwddiff", trial.v), ("autodiff", trial.w)):
        shadows = trial.call(f"{mode}_retreating_{every}", trial.x, seed)[1]
        for operand, got, given in zip(trial.routine.operands, shadows, seed):
            trial.expect(f"{mode} of a fallback: the shadow of {operand.name}", got, [2 * each for each in given], 0)


def failing_trial(unit, routine, case, rng):
    case.vectors, case.eigenpairs, case.gauge = [], [], None
    for each in case.arrays:
        each.loose -= each.reals_of(each.shape.entries())
    # The separation that `tgsen` estimates may differ between calls on the same input.
    if routine.record == "tgsen":
        case.dif.loosen(case.dif.after.entries())
    trial = Trial(unit, routine, case, rng)
    case.label += f", info {trial.info}"
    return trial


def check_failures(unit, routine, abi, rng):
    recipe = RECIPES.get(routine.record, Recipe())
    settings = standard_settings(rng, routine, abi)
    plan = list(
        itertools.islice(zip(itertools.cycle(settings), itertools.cycle(SIZES)), 8 if routine.is_outlined else 24)
    )
    for pretends in [False] * bool(recipe.spoil) + [True] * recipe.pretends(routine):
        ctypes.c_int.in_dll(unit, "pretends").value = pretends
        cases = [sized_case(rng, routine, abi, setting, size) for setting, size in plan]
        for case in cases * (not pretends):
            recipe.spoil(case)
        # Some flags rule a failure out, such as a unit diagonal.
        trials = [each for each in (failing_trial(unit, routine, case, rng) for case in cases) if each.info > 0]
        if not trials:
            sys.exit("no call fails")
        outputs = {k for each in trials for k in range(len(each.x)) if changed_reals(each, k)}
        # A routine that only pretends has run to its end. A few cases may not show all that it can write.
        if pretends and routine.is_outlined:
            outputs = {k for k, operand in enumerate(routine.operands) if operand.writes}
        for trial in trials:
            check_right_or_undefined(trial, outputs)
            check_fallback(trial)
    ctypes.c_int.in_dll(unit, "pretends").value = 0
