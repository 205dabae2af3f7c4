"""The configurations in which a routine is tested, drawn from its signature and its recipe."""

import itertools
import math
import string
from dataclasses import replace

from harness.recipes import RECIPES, Recipe
from harness.shapes import evaluate

ROW_MAJOR, COLUMN_MAJOR, NO_CODE = 101, 102, 150
# Rectangular, with an empty or a single extent, and past the runtime's block sizes.
SMALL_SIZES = [(5, 3, 4), (2, 5, 3), (1, 1, 1), (3, 1, 2), (1, 3, 1), (0, 2, 3), (3, 0, 2), (2, 3, 0), (13, 15, 14)]
LARGE_SHARES = [(1, 0.75, 0.7), (0.7, 1, 0.5), (1, 0.6, 0.1)]
WIDTHS = ("kl", "ku", "kd")
SCALARS = (0, 1, 1 + 0.5j, -0.7 + 1.2j, 1.3 - 0.4j, 0.6j)


class Array:
    """An operand, indexed by row and column. `held` reals are not varied, and they and the `loose`
    ones are not judged."""

    def __init__(self, case, routine, operand):
        rng, settings = case.rng, case.settings
        self.shape, self.after = (evaluate(tree, routine, settings) for tree in (operand.shape, operand.shapeAfter))
        self.parts, self.scale, self.held, self.loose = routine.parts(operand), 1, set(), set()
        is_vector = self.shape.storage == "vector"
        padding = rng.choice((1, 1, 2, -1, -3) if is_vector else (0, 2)) if operand.hasStride else 1
        padding += case.padding * (not is_vector)
        if operand.name in ("U", "VT", "VL", "VR", "VS", "VSL", "VSR", "Q", "Z"):
            # LAPACKE checks the leading dimension even of an array that is not used.
            padding += max(settings.get("m", 0), settings["n"])
        spare = {"rows" if is_vector else "cols": case.spare[operand.name]} if operand.name in case.spare else {}
        settings["step_" + operand.name], length, self.position = replace(self.shape, **spare).place(
            case.order, padding
        )

        has_strong_diagonal = not is_vector and (self.shape.is_half or routine.is_lapack and operand.name == "A")
        spread = 1 / math.sqrt(max(self.shape.rows, self.shape.cols, 3)) if has_strong_diagonal else 1
        spread *= 0.3 if operand.name == "tau" else 1
        self.entries = [complex(rng.uniform(-spread, spread), rng.uniform(-spread, spread)) for _ in range(length)]
        for i in range(min(self.shape.rows, self.shape.cols) * has_strong_diagonal):
            self[i, i] += 4
        if operand.role == "scalar":
            self[0, 0] = rng.choice(SCALARS)
        self.read = self.reals_of(self.shape.entries() * operand.reads)
        if self.shape.diagonal == "real":
            self.read -= self.imaginary_diagonal()

    def __getitem__(self, entry):
        return self.entries[self.position(*entry)]

    def __setitem__(self, entry, value):
        self.entries[self.position(*entry)] = value

    def reals_of(self, entries):
        return {self.position(*entry) * self.parts + part for entry in entries for part in range(self.parts)}

    def imaginary_diagonal(self):
        return {at for at in self.reals_of((i, i) for i in range(self.shape.rows)) if at % self.parts}

    def hold(self, entries):
        self.held |= self.reals_of(entries)

    def hold_imaginary_diagonal(self):
        self.held |= self.imaginary_diagonal()
        for i in range(self.shape.rows):
            self[i, i] = self[i, i].real

    def loosen(self, entries):
        self.loose |= self.reals_of(entries)

    def loosen_padding(self):
        self.loose |= set(range(len(self.entries) * self.parts)) - self.reals_of(self.after.entries())

    def reals(self):
        return [part for entry in self.entries for part in (entry.real, entry.imag)[: self.parts]]


class Case:
    """Has an attribute for each operand. `vectors` lists the outputs whose sign or phase is free,
    each as its (array, row, column, whether it is conjugated). `eigenpairs` lists the value and vectors
    of those whose order is free. `gauge` has the choices in a Schur form."""

    def __init__(self, rng, routine, abi, settings):
        self.rng, self.settings, self.spare, self.vectors, self.phases_are_free = rng, settings, {}, [], True
        self.eigenpairs, self.gauge, self.is_single, self.padding = [], None, routine.is_single, 0
        self.is_complex, self.is_managed = routine.is_complex, abi.style == "lapacke" and not abi.work
        recipe = RECIPES.get(routine.record, Recipe())
        recipe.settle(self)
        is_by_rows = abi.style == "cblas" or routine.record == "langb"
        self.order = "rows" if is_by_rows else "diagonals"
        if settings["layout"] == COLUMN_MAJOR:
            self.order = "columns"
        self.arrays = []
        for operand in routine.with_role("scalar", "array"):
            array = Array(self, routine, operand)
            setattr(self, operand.name, array)
            if operand.sharesAddress:
                self.arrays[-1].entries += array.entries
                self.arrays[-1].loose = self.arrays[-1].read - array.reals_of(array.shape.entries())
            else:
                self.arrays.append(array)
        recipe.fill(self)
        scalars = {a.name: getattr(self, a.name)[0, 0] for a in routine.with_role("scalar") if a.reads}
        self.label = str({**settings, **scalars})

        pivots = settings.get("ipiv", [0] * max(settings.get("m", 0), settings.get("n", 0)))
        extent = sum(settings[a.name] for a in routine.with_role("size")) + 1
        values = {**settings, "room": 8 * extent * extent + 128 * extent + 1024, "pivot_count": len(pivots)}
        values.update({"reals_" + a.name: len(array.reals()) for a, array in zip(routine.operands, self.arrays)})
        for a in routine.with_role("flag"):
            letter = settings[a.name]
            # Some builds of OpenBLAS take LAPACK's flags in upper case only.
            is_lower = not routine.is_lapack and rng.random() < 0.5
            code = dict(zip(a.letters, a.codes)).get(letter, NO_CODE)
            values[a.name] = code if abi.style == "cblas" else ord(letter) + 32 * is_lower
        self.integers = [values.get(name, 0) for name in routine.integers()] + pivots


def standard_letters(routine, flag):
    others = flag.extensions + (flag.realOnly if routine.is_complex else flag.complexOnly)
    return [letter for letter in flag.letters if letter not in others]


def standard_settings(rng, routine, abi):
    """Every setting of the flags and layout that all libraries accept, in a random order."""
    choices = {"layout": [COLUMN_MAJOR] + [ROW_MAJOR] * (abi.style != "fortran" and routine.has_layout)}
    choices.update({a.name: standard_letters(routine, a) for a in routine.with_role("flag")})
    settings = [dict(zip(choices, values)) for values in itertools.product(*choices.values())]
    rng.shuffle(settings)
    return settings


def sized_case(rng, routine, abi, setting, size):
    names = [a.name for a in routine.with_role("size")]
    widths = {name: rng.choice((0, 1, 2, 6, max(size))) for name in names if name in WIDTHS}
    sizes = dict(zip((name for name in names if name not in WIDTHS), size))
    return Case(rng, routine, abi, {**setting, **widths, **sizes})


def cases(rng, routine, abi):
    """Every standard setting at several small sizes, and some at large ones."""
    settings = standard_settings(rng, routine, abi)
    largest = RECIPES.get(routine.record, Recipe()).largest
    sizes = itertools.cycle(SMALL_SIZES)
    repeats = max(1, 24 // len(settings)) if routine.is_outlined else max(3, 45 // len(settings))
    plan = [(setting, next(sizes)) for setting in settings * repeats]
    plan += [(setting, [round(largest * s) for s in shares]) for setting, shares in zip(settings * 3, LARGE_SHARES)]
    for setting, size in plan:
        yield sized_case(rng, routine, abi, setting, size)


def odd_letters(routine, abi, flag):
    """A flag of LAPACK that is not open is either reported in `info`, or leaves the result undefined."""
    if abi.style == "cblas":
        tried = [*flag.letters[: len(flag.codes)], "X"]
    else:
        tried = flag.letters if routine.is_lapack and not flag.isOpen else string.ascii_uppercase
    return [letter for letter in tried if letter not in standard_letters(routine, flag)]


def odd_cases(rng, routine, abi):
    """Arguments that the standard forbids. Each library carries out some of these calls."""
    settings = standard_settings(rng, routine, abi)
    for flag in routine.with_role("flag"):
        for letter in odd_letters(routine, abi, flag):
            for setting in settings[: 12 if letter in flag.letters else 1]:
                # LAPACKE transposes a triangle only if it knows the letter.
                layout = COLUMN_MAJOR if flag.isOpen else setting["layout"]
                size = rng.choice(SMALL_SIZES[:2])
                yield sized_case(rng, routine, abi, {**setting, "layout": layout, flag.name: letter}, size)
    if routine.is_lapack or not routine.has_layout:
        return
    for setting, size in itertools.product(settings[:8], ((3, 4, 2), (3, 0, 0), (3, 2, 0))):
        # Too short a stride in row-major order stops the derivative of sgemm.
        if routine.name != "sgemm" or setting["layout"] == COLUMN_MAJOR:
            for array in (a for a in routine.operands if a.hasStride):
                case = sized_case(rng, routine, abi, setting, size)
                case.integers[routine.integers().index("step_" + array.name)] = 0
                case.label += f", but step_{array.name} is 0"
                yield case
