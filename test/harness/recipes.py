"""What a signature does not tell: which input is valid, and which output is left unspecified.

A record without a recipe takes any sizes, and any entries with a strong diagonal.
"""

from collections.abc import Callable
from dataclasses import dataclass

from harness.gauges import EigenvectorGauge, SchurGauge


def nothing(case):
    pass


@dataclass
class Recipe:
    settle: Callable = nothing  # Adjusts the sizes, and sets the other integers and the pivots.
    fill: Callable = nothing  # Adjusts the entries, and marks the outputs.
    largest: int = 71
    spoil: Callable | None = None  # Changes the entries so that the routine ends with info > 0.
    iterates: bool = False  # Even so, it may also fail to converge.

    def pretends(self, routine):
        """Whether the routine has a failure that no test's input brings about."""
        return routine.writes_on_failure and (self.iterates or not self.spoil)


def modified_rotation(c):
    c.param[0, 0] = c.rng.choice((-2, -1, 0, 1))
    c.param.hold([(0, 0)])


def rotation_weights(c):
    # One weight is at times small enough to be rescaled.
    c.d1[0, 0], c.d2[0, 0] = c.rng.uniform(0.5, 2) * c.rng.choice((1, 1, 1e-9)), c.rng.uniform(0.5, 2)
    c.x1[0, 0], c.y1[0, 0] = c.rng.uniform(0.5, 2), c.rng.uniform(-2, -0.5)
    c.d1.scale = min(c.d1[0, 0], 1)


def nonzero(*names):
    def fill(c):
        for name in names:
            getattr(c, name)[0, 0] = complex(c.rng.choice((-1, 1)) * c.rng.uniform(0.5, 2), c.rng.uniform(-1, 1))

    return fill


def quick_return_holds_diagonal(c):
    """Whether an update that adds nothing zeroes the imaginary diagonal is up to the library."""
    if c.alpha[0, 0] == 0 or c.alpha[0, 0].real == 0 or c.settings.get("k") == 0:
        (getattr(c, "C", None) or c.A).hold_imaginary_diagonal()


def real_diagonal(c):
    c.A.hold_imaginary_diagonal()


def random_pivots(c):
    n = c.settings["n"]
    c.settings["ipiv"] = [c.rng.randint(i + 1, min(n, i + 1 + c.settings.get("kl", n))) for i in range(n)]


def inverse_pivots(c):
    """At order 0 LAPACKE may ask for no work space, which the routine then rejects."""
    at_least_one("n")(c)
    random_pivots(c)


def room_for_copy(c):
    """OpenBLAS 0.3.21 sizes its buffer by the leading dimensions alone, and overruns it if they are short."""
    c.padding = abs(c.settings["rows"] - c.settings["cols"])


def conjugating_scale(c):
    """OpenBLAS 0.3.21 forgets to conjugate in place if alpha is 1."""
    if c.settings["trans"] == "R" and c.alpha[0, 0] == 1:
        c.alpha[0, 0] = 1.5


def half_copy(c):
    """In row-major order, LAPACKE fills the other half from uninitialised memory."""
    if c.order == "diagonals":
        c.B.loosen_padding()


def room_for_check(c):
    """LAPACKE looks for NaN as if a row-major band were laid out by diagonals, which may be longer."""
    c.A.entries += [0j] * (c.settings["step_A"] * (c.settings["kl"] + c.settings["ku"] + 1))


def interchanges(c):
    first, step = c.rng.randint(1, 2), c.rng.choice((1, 2, -1))
    rows = c.settings["n"] + first + 3
    c.settings.update(k1=first, k2=rows - 1, step_ipiv=step, ipiv=[c.rng.randint(1, rows) for _ in range(2 * rows)])
    c.settings["ipiv"] += [rows]


def needs_pivoting(c):
    """Exchanges neighbouring strong entries, which every band has room for."""
    shape = c.A.shape
    for i in range(0, min(shape.rows, shape.cols) - 1, 3):
        if shape.below and shape.above:
            c.A[i, i], c.A[i + 1, i + 1], c.A[i + 1, i], c.A[i, i + 1] = 0.3, -0.2j, 3 + 1j, -4
    if shape.fill_in:
        c.A.loosen_padding()


def indefinite(c):
    """Has blocks of order 2, exchanged blocks of order 1, and others."""
    rows = c.rng.sample(range(c.A.shape.rows), c.A.shape.rows)
    for k, (i, j) in enumerate(zip(rows[::3], rows[1::3])):
        c.A[i, i], c.A[j, j] = 0.05, 0.05 if k % 2 == 0 else -4
        c.A[(max(i, j), min(i, j)) if c.settings["uplo"] == "L" else (min(i, j), max(i, j))] = 3 + 1j


def block_pivots(is_rook):
    """Blocks of order 1 and 2, each exchanged with rows that it has yet to eliminate."""

    def settle(c):
        n, pivots = c.settings["n"], []
        while len(pivots) < n:
            k = len(pivots) + 1
            if k < n and c.rng.random() < 0.5:
                last = -c.rng.randint(k + 1, n)
                pivots += [-c.rng.randint(k, n) if is_rook else last, last]
            else:
                pivots.append(c.rng.randint(k, n))
        mirrored = [(n + 1 if each > 0 else -n - 1) - each for each in reversed(pivots)]
        c.settings["ipiv"] = pivots if c.settings["uplo"] == "L" else mirrored

    return settle


def given_blocks(c):
    """The routines divide by the entry beside a block's diagonal."""
    if c.A.shape.diagonal == "real":
        real_diagonal(c)
    in_blocks = [i for i, each in enumerate(c.settings["ipiv"]) if each < 0]
    for i, j in zip(in_blocks[::2], in_blocks[1::2]):
        c.A[(j, i) if c.settings["uplo"] == "L" else (i, j)] = 7 + 1j


def zero_single_pivot(c):
    for i in [i for i, each in enumerate(c.settings["ipiv"]) if each > 0][-1:]:
        c.A[i, i] = 0


def distinct_pivots(c):
    separate(c, 4)
    c.tol[0, 0] = -1
    c.tol.hold([(0, 0)])


def at_least_one(size):
    """Some libraries fail or misbehave where this size is 0."""
    return lambda c: c.settings.update({size: max(c.settings[size], 1)})


def with_work(settle=nothing):
    """For an empty matrix LAPACKE may ask for less work space than the routine then insists on."""

    def adjust(c):
        c.settings.update({size: 1 for size in "mn" if c.is_managed and c.settings.get(size) == 0})
        settle(c)

    return adjust


def twins_agree(c):
    """With no right-hand side, MKL factorises in single precision and not in double."""
    c.settings["nrhs"] = max(c.settings["nrhs"], c.is_single)


def tridiagonal(c):
    for i in range(c.settings["n"]):
        c.d[i, 0] = 0.3 if i % 3 == 0 and i + 1 < c.settings["n"] else 4
        if c.d[i, 0] != 4:
            c.dl[i, 0], c.du[i, 0] = 3, -3 + 1j
    # U has one entry fewer on its second diagonal than A has below.
    c.dl.loosen(c.dl.shape.entries()[-1:])


def definite_tridiagonal(c):
    for i in range(c.settings["n"]):
        c.d[i, 0] = c.rng.uniform(4, 5)


def scaled_band(c):
    s = c.settings
    s["kl"], s["ku"] = min(2, max(s["m"] - 1, 0)), min(1, max(s["n"] - 1, 0))
    if s["type"] in "BQ":
        s["m"], s["kl"] = s["n"], s["ku"]


def descending_sizes(c):
    c.settings.update(zip("knm", sorted(c.settings[name] for name in "mnk")))


def few_reflectors(c):
    c.settings["k"] = min(c.settings["k"], c.settings["m" if c.settings["side"] == "L" else "n"])


def wide_sizes(c):
    c.settings.update(zip("kmn", sorted(c.settings[name] for name in "mnk")))


def block_size(c):
    """In row-major order LAPACKE 3.11 copies the blocks with the wrong sizes. It allocates work space by the rows of
    the product, where the routine may need it by the columns."""
    s = c.settings
    s["layout"] = 102
    if "side" in s:
        s["n"] = min(s["n"], s["m"]) if c.is_managed else s["n"]
        few_reflectors(c)
    s["nb"] = c.rng.randint(1, max(s.get("k", min(s["m"], s["n"])), 1))


def reduced_rows(c):
    n = c.settings["m" if c.settings.get("side") == "L" else "n"]
    c.settings.update(ilo=1 + (n > 4), ihi=n - 2 * (n > 6) - (n == 2 and not c.is_managed))


def unreduced(c):
    """The reduction is well conditioned near a tridiagonal matrix with large entries beside its diagonal."""
    for i, j in c.A.shape.entries():
        c.A[i, j] = c.A[i, j] + 3 if abs(i - j) == 1 else c.A[i, j] / 10


def separate(c, first):
    """Spaces the diagonal of A by 2, in a random order."""
    count = min(c.A.shape.rows, c.A.shape.cols)
    for i, rank in enumerate(c.rng.sample(range(count), count)):
        c.A[i, i] = first + 2 * rank


def column(array, j):
    return [(array, i, j, False) for i in range(array.after.rows)]


def hermitian_spectrum(c):
    n = c.settings["n"]
    separate(c, 0.5 - n)
    if c.settings["jobz"] == "V":
        c.vectors = [column(c.A, j) for j in range(n)]
    else:
        c.A.loosen(c.A.shape.entries())


def pencil(c):
    hermitian_spectrum(c)
    for i, j in c.B.shape.entries():
        c.B[i, j] = 1.5 if i == j else c.B[i, j] / (2 + c.settings["n"])


def selection(c):
    s = c.settings
    s["il"], s["iu"] = 1 + s["n"] // 3, s["n"] - s["n"] // 4
    s["m"] = s["n"] if s["range"] == "A" else s["iu"] - s["il"] + 1
    # The routine wants room for every eigenvalue, however few it finds.
    c.spare = {"w": s["n"], "Z": s["n"]}


def tridiagonal_selection(c):
    at_least_one("n")(c)
    selection(c)


def bound_selection(c):
    s = c.settings
    c.vl[0, 0], c.vu[0, 0], c.abstol[0, 0] = 2 * s["il"] - 1, 2 * max(s["iu"], 1) + 1, 0
    for scalar in (c.vl, c.vu, c.abstol):
        scalar.hold([(0, 0)])
    c.w.loosen_padding()
    c.Z.loosen_padding()


def selected_spectrum(c):
    separate(c, 2)
    bound_selection(c)
    c.A.loosen(c.A.shape.entries())
    c.vectors = [column(c.Z, j) for j in range(c.Z.after.cols)]


def tridiagonal_spectrum(c):
    n = c.settings["n"]
    for i, rank in enumerate(c.rng.sample(range(n), n)):
        c.d[i, 0] = 2 + 2 * rank
    c.e.entries = [entry / 3 for entry in c.e.entries]
    c.e.loosen(c.e.shape.entries())
    c.vectors, c.phases_are_free = [column(c.Z, j) for j in range(c.Z.after.cols)], False
    if hasattr(c, "w"):
        c.d.loosen(c.d.shape.entries())
        bound_selection(c)


def only_one_side_in_place(c):
    if c.settings.get("jobu") == "O" == c.settings["jobvt"]:
        c.settings["jobvt"] = "S"


def singular_vectors(c):
    s = c.settings
    separate(c, 2)
    jobs = (s["jobu"], s["jobvt"]) if "jobu" in s else "OA" if s["m"] >= s["n"] else "AO"
    jobs = s["jobz"] * 2 if s.get("jobz", "O") != "O" else jobs
    left, right = (c.A if job == "O" else own for job, own in zip(jobs, (c.U, c.VT)))
    c.vectors = [
        column(left, j) + [(right, j, i, True) for i in range(right.after.cols)] for j in range(min(s["m"], s["n"]))
    ]
    defined = {(id(array), i, j) for vector in c.vectors for array, i, j, _ in vector}
    for array in (c.A, c.U, c.VT):
        array.loosen([entry for entry in array.after.entries() if (id(array), *entry) not in defined])


def full_rank(c):
    separate(c, 2)
    c.rcond[0, 0] = -1
    c.rcond.hold([(0, 0)])
    c.A.loosen(c.A.shape.entries())
    c.B.loosen([(i, j) for i, j in c.B.shape.entries() if i >= c.settings["n"]])


def general_spectrum(c):
    """Distinct eigenvalues, with a conjugate pair where there is room. Only the signs are free."""
    n = c.settings["n"]
    separate(c, 0.5 - n)
    if n > 2:
        c.A[1, 1], c.A[0, 1], c.A[1, 0] = c.A[0, 0], 3, -1
    c.A.loosen(c.A.shape.entries())
    c.vectors = [column(array, j) for array in (c.VL, c.VR) for j in range(array.after.cols)]
    c.phases_are_free = False
    values = [c.w, c.wi] if c.A.parts == 1 else [c.w]
    c.eigenpairs = [([(array, j, 0, False) for array in values], column(c.VL, j) + column(c.VR, j)) for j in range(n)]


def estimates(c):
    for name in ("abnrm", "rconde", "rcondv", "pl", "pr", "dif"):
        if hasattr(c, name):
            getattr(c, name).loosen(getattr(c, name).after.entries())


def spread_pencil(a, b, first, pairs):
    """Gives A, or the pencil (A, B), eigenvalues near `first`, `first` + 2 and so on. At the rows
    `pairs` it has two that are complex."""
    n = a.shape.rows
    for i in range(n):
        a[i, i] = first + 2 * i
    for i in (i for i in pairs if i + 1 < n):
        a[i + 1, i + 1], a[i, i + 1], a[i + 1, i] = a[i, i], 3, -1
    for i, j in a.shape.entries() if b else []:
        b[i, j] = 1.6 - 0.3 * (i % 3) if i == j else b[i, j] / (2 + n)
        a[i, j] *= 1.6 - 0.3 * (i % 3)


def schur_gauge(c, left, right):
    names = [name for name in ("alpha", "alphai", "beta") if hasattr(c, name)]
    forms = [c.A, c.B] if hasattr(c, "B") else [c.A]
    c.gauge = SchurGauge(c, forms, left, right, [getattr(c, name) for name in names], bool(names))
    estimates(c)


def integer_work(c):
    """LAPACKE 3.11 allocates none for the other jobs, although the routines write its first entry. For some of
    the jobs of a pencil, and at order 1, they ask it for less than they then need."""
    if c.is_managed and "sense" in c.settings and not c.is_complex:
        c.settings["sense"] = {"N": "V", "E": "B"}.get(c.settings["sense"], c.settings["sense"])
    if c.is_managed and "ijob" in c.settings:
        c.settings["ijob"] = c.rng.choice((3, 5))


def sorted_for_estimates(c):
    integer_work(c)
    c.settings["n"] = max(c.settings["n"], 1 + (c.is_managed and "sense" in c.settings))
    c.settings["sort"] = "S" if c.settings.get("sense", "N") != "N" else c.settings["sort"]


def nearly_triangular(c):
    """The order of the eigenvalues is the library's choice, but it keeps that of a nearly triangular input
    in which they ascend. Those that are selected then come last."""
    n, b = c.settings["n"], getattr(c, "B", None)
    for array in filter(None, (c.A, b)):
        for i, j in array.shape.entries():
            array[i, j] = array[i, j] / 300 + 0.3 * (array is c.A and i == j + 1) if i > j else array[i, j]
    spread_pencil(c.A, b, 0.5 - n, [] if c.is_complex else [1])


def schur_input(c):
    nearly_triangular(c)
    schur_gauge(c, *((c.VSL, c.VSR) if hasattr(c, "B") else (c.VS, c.VS)))


def pencil_vectors(c):
    nearly_triangular(c)
    for array in (c.A, c.B):
        array.loosen(array.shape.entries())
    c.gauge = EigenvectorGauge(c, [getattr(c, name) for name in ("alpha", "alphai", "beta") if hasattr(c, name)])


def both_sides_for_conditions(c):
    at_least_one("n")(c)
    if c.settings["sense"] in "EB":
        c.settings.update(jobvl="V", jobvr="V")


def conditioned_spectrum(c):
    general_spectrum(c)
    estimates(c)


def unbalanced(c):
    """Rows of unlike sizes. One row and one column isolate an eigenvalue each, and stay so."""
    n = c.settings["n"]
    for i, j in c.A.shape.entries():
        c.A[i, j] *= 3.0 ** (i % 3 - j % 3)
    zeros = [entry for k in range(n) for entry in ((1, k), (k, 3)) if n > 4 and entry[0] != entry[1]]
    for entry in zeros:
        c.A[entry] = 0
    c.A.hold(zeros)


def balanced_rows(c):
    n = c.settings["n"]
    c.settings.update(ilo=1 + 2 * (n > 4), ihi=n - 2 * (n > 6) - (n == 2))


def balancing(c):
    n = c.settings["n"]
    for i in range(n):
        is_factor = c.settings["ilo"] <= i + 1 <= c.settings["ihi"]
        c.scales[i, 0] = c.rng.uniform(0.5, 2) if is_factor else c.rng.randint(1, n)
        c.scales.hold([(i, 0)] * (not is_factor))


def schur_form(c, a, b, first):
    """Standard blocks at two places. The other entries below the diagonal are not varied."""
    pairs = [] if c.is_complex else [1, 4]
    spread_pencil(a, b, first, pairs)
    zeros = [(i + 1, i) for i in range(a.shape.rows - 1) if i not in pairs and not c.is_complex]
    for entry in zeros:
        a[entry] = 0
    a.hold(zeros)
    for i in (i for i in pairs if i + 1 < a.shape.rows and b):
        b[i, i + 1] = 0
    return [(j, j) for i in pairs if i + 1 < a.shape.rows for j in (i, i + 1)]


def sylvester(c):
    """The entries that the shapes leave out keep their junk."""
    schur_form(c, c.A, getattr(c, "D", None), 2)
    schur_form(c, c.B, getattr(c, "E", None), 1.5)
    for i, j in c.B.shape.entries():
        c.B[i, j] *= c.settings.get("isgn", -1)
    estimates(c)
    for array in (c.C, c.F) if c.settings.get("ijob", 0) > 2 and c.settings["trans"] == "N" else ():
        array.loosen(array.shape.entries())


def reordering(c):
    s, n = c.settings, max(c.settings["n"], 1)
    s.update(n=n, wantq=c.rng.randint(0, 1), wantz=c.rng.randint(0, 1), ijob=c.rng.randint(0, 5))
    s.update(ifst=c.rng.randint(1, n), ilst=c.rng.randint(1, n), ipiv=[c.rng.randint(0, 1) for _ in range(n)])


def selected_reordering(c):
    """In row-major order, LAPACKE's query for work space looks for the blocks in the wrong triangle."""
    reordering(c)
    integer_work(c)
    if c.is_managed and not c.is_complex:
        c.settings["layout"] = 102


def reordered_form(c):
    """The exchanges read entries below the blocks, which must be zeros."""
    n, b = c.settings["n"], getattr(c, "B", None)
    diagonal = schur_form(c, c.A, b, 0.5 - n)
    for array in filter(None, (c.A, b)):
        zeros = [(i, j) for j in range(n) for i in range(j + 1 + array.shape.below, n)]
        for entry in zeros:
            array[entry] = 0
        array.hold(zeros)
    # A block that stays where it is gives its own diagonal as the real parts.
    c.A.hold(diagonal * hasattr(c, "w"))
    schur_gauge(c, c.Q, c.Z if b else c.Q)


def free_columns(c):
    c.settings["ipiv"] = [0] * c.settings["n"]


def pivoted_regression(c):
    at_least_one("nrhs")(c)
    free_columns(c)


def constraints(c):
    s = c.settings
    s["n"] = max(s["n"], 1)
    s["p"] = min(s["p"], s["n"])
    s["m"] = max(s["m"], s["n"] - s["p"])


def constrained(c):
    """B is strong in the last columns, which A may not reach."""
    for i in range(c.settings["p"]):
        c.B[i, c.settings["n"] - c.settings["p"] + i] += 4
    for array in (c.A, c.B, c.c, c.d):
        array.loosen(array.shape.entries())


def no_exchanges(c):
    at_least_one("n")(c)
    c.settings["ipiv"] = list(range(1, c.settings["n"] + 1))


def give_factors(c, kind):
    """Eliminates without pivots. An upper L D L' starts from the last row."""
    n, uplo, stored = c.settings["n"], c.settings.get("uplo"), set(c.A.shape.entries())
    order = list(range(n))[:: -1 if (kind, uplo) == ("symmetric", "U") else 1]

    def entry(i, j):
        if (i, j) in stored:
            own = complex(c.A[i, j]) if c.is_complex else c.A[i, j].real
            return own.real if i == j and kind == "definite" else own
        return 0 if not uplo else entry(j, i).conjugate() if kind == "definite" else entry(j, i)

    f = {(i, j): entry(i, j) for i in range(n) for j in range(n)}
    for step, k in enumerate(order):
        for i in order[step + 1 :]:
            f[i, k] /= f[k, k]
            f.update({(i, j): f[i, j] - f[i, k] * f[k, j] for j in order[step + 1 :]})
    for i, j in c.AF.shape.entries():
        root = abs(f[min(i, j), min(i, j)]) ** 0.5
        c.AF[i, j] = f[i, j] if kind != "definite" else f[i, j] / root if i <= j else f[i, j] * root


def expert(kind):
    def fill(c):
        fact, scalings = c.settings["fact"], [getattr(c, name) for name in "rcs" if hasattr(c, name)]
        if kind == "definite":
            real_diagonal(c)
        for array in scalings:
            for entry in array.shape.entries():
                array[entry] = c.rng.uniform(0.5, 2)
            (array.hold if fact == "F" else array.loosen)(array.shape.entries())
        if fact == "F":
            give_factors(c, kind)
        # Lines of unlike sizes make the driver equilibrate.
        by_rows, by_columns = (1, 1) if kind == "definite" else (c.rng.randint(0, 1), c.rng.randint(0, 1))
        for i, j in c.A.shape.entries() * (fact == "E"):
            c.A[i, j] *= 15 ** (i % 2 * by_rows + j % 2 * by_columns)
        for array in [c.rcond, c.ferr, c.berr] + [c.A, c.AF, c.B] * (fact == "E"):
            array.loosen(array.shape.entries())
        if c.AF.shape.storage == "band":
            c.AF.loosen_padding()

    return fill


def positive_norm(c):
    c.anorm[0, 0] = c.rng.uniform(4, 6)


def later_pivot(c, array):
    """Any but the first, so that the routine has done some of its work. It is often the last."""
    count = array.shape.rows if array.shape.cols == 1 else min(array.shape.rows, array.shape.cols)
    return c.rng.choice((count - 1, c.rng.randrange(1, count)))


def pivot_of(name, value):
    def spoil(c):
        array = getattr(c, name)
        i = later_pivot(c, array)
        array[i, i] = value

    return spoil


def zero_lines(*sides):
    """Zeroes a row (0), a column (1), or both."""

    def spoil(c):
        line = later_pivot(c, c.A)
        for entry in c.A.shape.entries():
            if any(entry[side] == line for side in sides):
                c.A[entry] = 0

    return spoil


def zero_tridiagonal_column(c):
    j = later_pivot(c, c.d)
    c.d[j, 0] = c.du[j - 1, 0] = 0
    if j < c.dl.shape.rows:
        c.dl[j, 0] = 0


RECIPES = {
    "rotg": Recipe(fill=nonzero("a", "b")),
    "crotg": Recipe(fill=nonzero("a", "b")),
    "rotm": Recipe(fill=modified_rotation),
    "rotmg": Recipe(fill=rotation_weights),
    **dict.fromkeys(("her", "hpr", "her2", "hpr2", "herk", "her2k"), Recipe(fill=quick_return_holds_diagonal)),
    **dict.fromkeys(("trtrs", "trtri"), Recipe(spoil=pivot_of("A", 0))),
    **dict.fromkeys(("potrf", "pbtrf", "posv", "pbsv"), Recipe(spoil=pivot_of("A", -4))),
    "lauum": Recipe(fill=real_diagonal),
    "potri": Recipe(fill=real_diagonal, spoil=pivot_of("A", 0)),
    **dict.fromkeys(("getrf", "gesv", "gbtrf", "gbsv"), Recipe(fill=needs_pivoting, spoil=zero_lines(1))),
    **dict.fromkeys(("getrs", "gbtrs"), Recipe(random_pivots)),
    "getri": Recipe(inverse_pivots, spoil=pivot_of("A", 0)),
    **dict.fromkeys(("gecon", "pocon"), Recipe(fill=positive_norm)),
    "gbcon": Recipe(random_pivots, positive_norm),
    "imatcopy": Recipe(room_for_copy, conjugating_scale),
    "lacpy": Recipe(fill=half_copy),
    "langb": Recipe(fill=room_for_check),
    "laswp": Recipe(interchanges),
    "sysv": Recipe(fill=indefinite, spoil=zero_lines(0, 1)),
    **dict.fromkeys(
        ("hesv", "sytrf", "hetrf", "sytrf_rook", "hetrf_rook"), Recipe(with_work(), indefinite, spoil=zero_lines(0, 1))
    ),
    **{
        kind + job + pivots: Recipe(block_pivots(bool(pivots)), given_blocks, 37, spoil)
        for kind in ("sy", "he")
        for job, spoil in (("trs", None), ("tri", zero_single_pivot))
        for pivots in ("", "_rook")
    },
    "pstrf": Recipe(fill=distinct_pivots),
    "gtsv": Recipe(at_least_one("nrhs"), tridiagonal, spoil=zero_tridiagonal_column),
    "ptsv": Recipe(twins_agree, definite_tridiagonal, spoil=pivot_of("d", -4)),
    "lascl": Recipe(scaled_band, nonzero("cfrom")),
    "ungqr": Recipe(descending_sizes),
    "gelqf": Recipe(with_work()),
    "unglq": Recipe(wide_sizes),
    **dict.fromkeys(("unmqr", "unmlq"), Recipe(few_reflectors)),
    **dict.fromkeys(("geqrt", "gemqrt"), Recipe(block_size, largest=37)),
    "gehrd": Recipe(with_work(reduced_rows), unreduced, 21),
    "hetrd": Recipe(with_work(), unreduced, 21),
    **dict.fromkeys(("unghr", "unmhr"), Recipe(reduced_rows, largest=37)),
    **dict.fromkeys(("ungtr", "unmtr"), Recipe(largest=37)),
    # The eigenvalues grow with the order, and the noise of their differences with them.
    **dict.fromkeys(("stev", "stevd"), Recipe(fill=tridiagonal_spectrum, largest=13)),
    **dict.fromkeys(("stevr", "stegr"), Recipe(tridiagonal_selection, tridiagonal_spectrum, 13)),
    "gels": Recipe(spoil=zero_lines(0, 1)),
    "geqp3": Recipe(free_columns, lambda c: separate(c, 2 + 0.5j), 37),
    "gelsy": Recipe(pivoted_regression, full_rank, 37),
    # Its iteration leaves more noise in the largest singular values of a large matrix than differences can bear.
    "gelss": Recipe(at_least_one("nrhs"), full_rank, 17),
    "gglse": Recipe(constraints, constrained, 37),
    **dict.fromkeys(("gesvx", "gbsvx"), Recipe(no_exchanges, expert("general"), 21)),
    "posvx": Recipe(no_exchanges, expert("definite"), 21),
    "sysvx": Recipe(no_exchanges, expert("symmetric"), 21),
    "gelsd": Recipe(at_least_one("nrhs"), full_rank, 37),
    **dict.fromkeys(("heev", "heevd"), Recipe(fill=hermitian_spectrum, largest=37)),
    "heevr": Recipe(selection, selected_spectrum, 37),
    **dict.fromkeys(
        ("hegv", "hegvd"),
        Recipe(lambda c: c.settings.update(itype=c.rng.randint(1, 3)), pencil, 37, pivot_of("B", -4), True),
    ),
    "gesvd": Recipe(only_one_side_in_place, singular_vectors, 37),
    "gesdd": Recipe(fill=singular_vectors, largest=37),
    **dict.fromkeys(("geev", "complexGeev"), Recipe(at_least_one("n"), general_spectrum, 21)),
    **dict.fromkeys(("gees", "geesx", "gges", "gges3"), Recipe(sorted_for_estimates, schur_input, 17)),
    **dict.fromkeys(("trsen", "tgsen"), Recipe(selected_reordering, reordered_form, 17)),
    **dict.fromkeys(("trexc", "complexTrexc", "tgexc", "complexTgexc"), Recipe(reordering, reordered_form, 17)),
    **dict.fromkeys(("ggev", "ggev3"), Recipe(at_least_one("n"), pencil_vectors, 17)),
    "geevx": Recipe(both_sides_for_conditions, conditioned_spectrum, 17),
    "gebal": Recipe(fill=unbalanced, largest=21),
    "gebak": Recipe(balanced_rows, balancing, 21),
    "trsyl": Recipe(lambda c: c.settings.update(isgn=c.rng.choice((1, -1))), sylvester, 37),
    "tgsyl": Recipe(
        lambda c: c.settings.update(ijob=c.rng.randint(0, 4), m=c.settings["m"] or 1, n=c.settings["n"] or 1),
        sylvester,
        21,
    ),
}
