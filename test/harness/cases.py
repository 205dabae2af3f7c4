"""The configurations in which a routine is tested, drawn from its signature alone."""

import itertools
import math
from dataclasses import dataclass

ROW_MAJOR, COLUMN_MAJOR = 101, 102
# Rectangular, with an empty or a single extent, and past the runtime's block sizes.
SMALL_SIZES = [(5, 3, 4), (2, 5, 3), (1, 1, 1), (3, 1, 2), (1, 3, 1), (0, 2, 3), (3, 0, 2), (2, 3, 0), (13, 15, 14)]
LARGE_SIZES = (71, 53, 49)


@dataclass
class Case:
    label: str
    integers: list
    values: list  # For each operand, its reals.
    unread: list  # For each operand, the positions of those that the routine ignores.


def extent(size, settings, flags):
    is_turned = size["flag"] and settings[size["flag"]] in flags[size["flag"]].transposes
    return settings[size["turned" if is_turned else "plain"]]


def lay_out(rng, routine, operand, settings):
    """Returns an array's stride, its entries, and the positions of those that are read."""
    flags = {a.name: a for a in routine.arguments if a.role == "flag"}
    sizes = [extent(size, settings, flags) for size in operand.extents]
    rows, cols = sizes[0], sizes[-1]

    def draw(spread=1.0):
        return complex(rng.uniform(-spread, spread), rng.uniform(-spread, spread))

    if operand.rank == 1:
        step = rng.choice((1, 1, 2, -1, -3))
        entries = [draw() for _ in range(max(rows - 1, 0) * abs(step) + 1)]
        return step, entries, {i * abs(step) for i in range(rows)}

    is_row_major = settings["layout"] == ROW_MAJOR
    along, lines = (cols, rows) if is_row_major else (rows, cols)
    step = max(along, 1) + rng.choice((0, 2))
    letters = [settings[name] for name in operand.flags]
    entries = [draw(1 / math.sqrt(max(rows, 3)) if letters else 1) for _ in range(step * lines + 1)]
    read = set()
    for i, j in itertools.product(range(rows), range(cols)):
        at = i * step + j if is_row_major else i + j * step
        # A structured matrix is made definite, and so well conditioned.
        entries[at] += 4 * (i == j and bool(letters))
        is_stored = not letters or (i >= j if letters[0] == "L" else i <= j)
        if is_stored and not (i == j and letters[1:] == ["U"]):
            read.add(at)
    return step, entries, read


def draw_case(rng, routine, abi, settings):
    settings = dict(settings)
    values, unread = [], []
    for operand in routine.operands:
        parts = routine.parts(operand)
        if operand.role == "scalar":
            entries, read = [rng.choice((0, 1, 1 + 0.5j, -0.7 + 1.2j, 1.3 - 0.4j, 0.6j))], {0}
        else:
            settings["step_" + operand.name], entries, read = lay_out(rng, routine, operand, settings)
        values.append([part for entry in entries for part in (entry.real, entry.imag)[:parts]])
        unread.append([i for i in range(len(values[-1])) if i // parts not in read])
    scalars = {a.name: reals for a, reals in zip(routine.operands, values) if a.role == "scalar"}
    label = str({**settings, **scalars})
    for a in routine.arguments:
        if a.role == "flag" and abi.style == "cblas":
            settings[a.name] = a.codes[a.letters.index(settings[a.name])]
        elif a.role == "flag":
            # Some builds of OpenBLAS take LAPACK's flags in upper case only.
            is_lower = not routine.is_lapack and rng.random() < 0.5
            settings[a.name] = ord(settings[a.name].lower() if is_lower else settings[a.name])
    integers = [settings.get(name, 0) for name in routine.integers()] + [len(reals) for reals in values]
    return Case(label, integers, values, unread)


def cases(rng, routine, abi):
    """Every setting of the flags and layout, at two small sizes; and some at a large one."""
    choices = {"layout": [COLUMN_MAJOR] + [ROW_MAJOR] * (abi.style != "fortran" and routine.has_matrix)}
    for a in routine.arguments:
        if a.role == "flag":
            choices[a.name] = [c for c in a.letters if c not in a.extensions + a.realOnly * routine.is_complex]
    settings = [dict(zip(choices, values)) for values in itertools.product(*choices.values())]
    rng.shuffle(settings)
    names = [a.name for a in routine.arguments if a.role == "size"]
    sizes = itertools.cycle(SMALL_SIZES)
    plan = [(setting, next(sizes)) for setting in settings * max(3, 45 // len(settings))]
    plan += [(setting, LARGE_SIZES) for setting in settings[:3]]
    return [draw_case(rng, routine, abi, {**setting, **dict(zip(names, size))}) for setting, size in plan]
