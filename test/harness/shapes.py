"""Evaluates the records' shapes, and places their entries as the BLAS and LAPACK manuals say."""

import math
import operator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Shape:
    storage: str
    rows: int
    cols: int = 1
    below: float = math.inf
    above: float = math.inf
    fill_in: int = 0
    diagonal: str = "plain"  # Or unit, or real.
    is_half: bool = False

    def entries(self):
        return [
            (i, j)
            for j in range(self.cols)
            for i in range(max(0, j - self.above), min(self.rows, j + self.below + 1))
            if i != j or self.diagonal != "unit"
        ]

    def place(self, order, padding):
        """Returns the stride, the length of the array, and a function that gives an entry's position.
        `order` is columns, rows, or diagonals for LAPACKE's row-major bands. A vector's padding is its increment."""
        if self.storage == "vector":
            reach = max(self.rows - 1, 0) * abs(padding)
            return padding, reach + 1, lambda i, j: i * padding + reach * (padding < 0)
        if self.storage == "packed":
            every = replace(self, diagonal="plain").entries()
            positions = {entry: k for k, entry in enumerate(every if order == "columns" else sorted(every))}
            return 1, len(every) + 1, lambda i, j: positions[i, j]
        top = self.above + self.fill_in
        width = top + self.below + 1
        along, lines, locate = {
            ("dense", "columns"): (self.rows, self.cols, lambda i, j: (i, j)),
            ("dense", "rows"): (self.cols, self.rows, lambda i, j: (j, i)),
            ("dense", "diagonals"): (self.cols, self.rows, lambda i, j: (j, i)),
            ("band", "columns"): (width, self.cols, lambda i, j: (top + i - j, j)),
            ("band", "rows"): (width, self.rows, lambda i, j: (self.below + j - i, i)),
            ("band", "diagonals"): (self.cols, width, lambda i, j: (j, top + i - j)),
        }[self.storage, order]
        step = max(along, 1) + padding
        return step, step * lines + 1, lambda i, j: sum(map(operator.mul, locate(i, j), (1, step)))


def half(m, n, uplo, diagonal="plain"):
    limits = {"above": 0} if uplo in ("L", "M") else {"below": 0} if uplo in ("U", "V") else {}
    return Shape("dense", m, n, diagonal=diagonal, is_half=bool(limits), **limits)


def band(shape, below, above):
    return replace(shape, storage="band", below=min(below, shape.below), above=min(above, shape.above))


def of_type(kind, m, n, below, above):
    if kind in "BQZ":
        return replace(band(half(m, n, {"B": "L", "Q": "U"}.get(kind)), below, above), fill_in=below * (kind == "Z"))
    return Shape("dense", m, n, below=1) if kind == "H" else half(m, n, kind)


def vector(n):
    return Shape("vector", max(n, 0))


OPERATORS = {
    **dict.fromkeys(("Scalar", "RealScalar", "DoubleScalar", "Weight", "RealWeight"), lambda: vector(1)),
    **dict.fromkeys(("Length", "SumOfMagnitudes"), lambda: vector(1)),
    **dict.fromkeys(("Vector", "AscendingVector", "List", "RealList", "Taus", "Pivots"), vector),
    **dict.fromkeys(("ImaginaryParts", "Logicals"), vector),
    **dict.fromkeys(("Symmetric", "Triangle"), lambda n, uplo: half(n, n, uplo)),
    **dict.fromkeys(("Hermitian", "RealDiagonalTriangle"), lambda n, uplo: half(n, n, uplo, "real")),
    "Interchanges": lambda first, last: vector(last - first + 1),
    **dict.fromkeys(("Matrix", "TausInBlocks"), lambda m, n: Shape("dense", m, n)),
    "Triangular": lambda n, uplo, diag: half(n, n, uplo, "unit" if diag == "U" else "plain"),
    "IntoSchurForm": lambda n: Shape("dense", n, n),
    "SchurTriangle": lambda n: half(n, n, "U"),
    "Trapezoid": half,
    "OfType": of_type,
    "Band": band,
    "Packed": lambda shape: replace(shape, storage="packed"),
    "WithFillIn": lambda shape, diagonals: replace(shape, fill_in=diagonals),
    "ByRows": lambda shape: shape,
    "Pick": lambda condition, a, b: a if condition else b,
    "RowsReached": max,
    "Is": lambda letter, letters: letter in letters,
    "Equal": operator.eq,
    "Less": operator.lt,
    "And": operator.and_,
    "Or": operator.or_,
    "Not": operator.not_,
    "Min": min,
    "Max": max,
    "Plus": operator.add,
    "Minus": operator.sub,
}


def evaluate(tree, routine, settings):
    if isinstance(tree, str):
        flag = next((a for a in routine.with_role("flag") if a.name == tree and a.isOpen), None)
        return flag.letters[-1] if flag and settings[tree] not in flag.letters else settings[tree]
    if not isinstance(tree, list):
        return tree
    head, *rest = tree
    if head == "Letters":
        return rest[0]
    if head == "QuasiTriangular":
        n = evaluate(rest[0], routine, settings)
        return replace(half(n, n, "U"), below=int(not routine.is_complex))
    if head in ("Op", "Transposes"):
        transposes = settings[rest[0]] in next(a for a in routine.arguments if a.name == rest[0]).transposes
        if head == "Transposes":
            return transposes
        shape = evaluate(rest[1], routine, settings)
        return replace(shape, rows=shape.cols, cols=shape.rows) if transposes else shape
    return OPERATORS[head](*(evaluate(operand, routine, settings) for operand in rest))
