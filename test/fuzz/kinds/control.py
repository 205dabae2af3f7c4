"""Random C programs that are smooth almost everywhere, and whose values stay small.

Every function has the same variables in scope, so any statement can stand anywhere, and any can be
removed: the scalars a, b and c; the writable arrays u, v, w and a global g; p, which points to one
of those; q, which may also point to the input or to constants; and the records r and s.
"""

import random
from collections.abc import Sequence

from fuzz.case import Kind
from fuzz.tree import Node

WRITABLE = ["u", "v", "w", "g@", "p"]
READABLE = [*WRITABLE, "x", "x", "q", "table", "r.source"]
SCALARS = ["a", "b", "c", "r.value", "s.value", "r.pair[0]", "s.pair[1]"]
LAYOUTS = ["CblasColMajor", "CblasRowMajor"]
TRANSPOSES = ["CblasNoTrans", "CblasTrans"]

HELPER = """static double g@[N];

{0} static double helper@(const double *x, double *u, double *v, double *w, double a, int depth) {{
double b = x[1], c = 0.5, *p = v;
const double *q = x;
struct record r = {{1, a, u, {{b, c}}}}, s = {{2, b, x, {{c, a}}}};
$
return sin(a + b * c + r.value - s.pair[1]);
}}
"""
MAIN = """const int depth = 2;
double a = x[0], b = x[4], c = x[8], u[N], v[knobs[0] * 3], *w = calloc(N, sizeof *w), *p = u;
const double *q = table;
struct record r = {3, a, x, {b, c}}, s = {0, 0.25, table, {a, 0.75}};
memcpy(u, x, sizeof u);
for (int i = 0; i < N; i++) v[i] = table[i], g@[i] = 0.1 * i + 0.05;
$
double sum = a + sin(b) * c + r.value * s.value + r.pair[1] + s.pair[0] * r.count;
for (int i = 0; i < N; i++) sum += sin(u[i] + i) + cos(v[i] * w[i] + i) + 0.3 * g@[i] * q[i];
free(w);"""


def braced(block: list[Node]) -> Node:
    return Node("{\n" + "$\n" * len(block) + "}", tuple(block))


def removable(text: str, blocks: Sequence[list[Node]] = ()) -> Node:
    """A statement, in which each `$` stands for one of the blocks."""
    return Node(text, tuple(map(braced, blocks)), simplest=lambda: Node(""))


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.counters: list[str] = []
        self.in_helper = False

    def pick(self, *options: str) -> str:
        return self.rng.choice(options)

    def integer(self) -> str:
        """One that is not negative."""
        knob = f"knobs[{self.rng.randrange(4)}]"
        return self.pick(str(self.rng.randrange(9)), knob, "r.count", "s.count", *self.counters * 3)

    def index(self) -> str:
        return self.pick(str(self.rng.randrange(9)), f"({self.integer()} + {self.integer()}) % N", *self.counters)

    def place(self) -> str:
        return self.pick(*SCALARS) if self.rng.random() < 0.4 else f"{self.pick(*WRITABLE)}[{self.index()}]"

    def value(self, depth: int = 2) -> str:
        if depth == 0 or self.rng.random() < 0.15:
            element = f"{self.pick(*READABLE)}[{self.index()}]"
            return self.pick(element, element, element, self.pick(*SCALARS), self.pick(*SCALARS), "0.37")
        x, y = self.value(depth - 1), self.value(depth - 1)
        return self.pick(
            f"({x} + {y})",
            f"({x} - 0.5 * {y})",
            f"({x} * {y})",
            f"({x} * {y})",
            f"({x} / (2 + cos({y})))",
            f"atan({x})",
            f"sqrt(1 + {x} * {x})",
            f"fabs({x} + 0.123)",
            f"fmax({x}, {y} + 0.0123)",
            f"({self.condition(0)} ? {x} : {y})",
            f"({x} > 0.0321 ? log({x}) / 4 : {y})",
        )

    def condition(self, depth: int = 1) -> str:
        on_reals = f"{self.value(depth)} > {self.value(0)} + 0.0117"
        return self.pick(on_reals, on_reals, f"{self.integer()} % 2", f"{self.integer()} < {self.integer()}")

    def block(self, depth: int, least: int = 1, most: int = 3) -> list[Node]:
        return [self.statement(depth) for _ in range(self.rng.randint(least, most))]

    def loop(self, depth: int) -> Node:
        i = f"i{len(self.counters)}"
        bound = self.pick("3", "N" if depth == 1 else "2", "knobs[0]", "knobs[1]", "knobs[3] - 1")
        self.counters.append(i)
        head = self.pick(
            f"for (int {i} = 0; {i} < {bound}; {i}++) $",
            f"for (int {i} = {bound} - 1; {i} >= 0; {i} -= 2) $",
            f"for (int {i} = 0; {i} < 4 && {self.condition(0)}; {i}++) $",
            f"{{ int {i} = 0; do $ while (++{i} < 4 && {self.condition(0)}); }}",
        )
        body = self.block(depth - 1)
        if self.rng.random() < 0.4:
            leave = self.pick("break", "continue", "return b * c" if self.in_helper else "break")
            body.insert(self.rng.randint(0, len(body)), removable(f"if ({self.condition()}) {leave};"))
        self.counters.pop()
        return removable(head, [body])

    def control(self, depth: int) -> Node:
        if self.rng.random() < 0.55:
            return self.loop(depth)
        text = self.pick(
            f"if ({self.condition()}) $",
            f"if ({self.condition()}) $ else $",
            f"switch ({self.integer()} % 4) {{ case 0: $ case 1: $ break; case 3: $ }}",
        )
        return removable(text, [self.block(depth - 1, 1, 2) for _ in range(text.count("$"))])

    def move(self) -> str:
        to, source, count = self.pick(*WRITABLE), self.pick(*READABLE), self.pick("1", "2", "4", "knobs[2]")
        shift = self.rng.randrange(4)
        return self.pick(
            f"memmove({to} + {shift}, {source} + {self.rng.randrange(4)}, {count} * sizeof(double));",
            f"memset({to} + {shift}, 0, {count} * sizeof(double));",
            f"memcpy(r.pair, {source} + {shift}, sizeof r.pair);",
            f"p = {self.condition(0)} ? {to} : {self.pick(*WRITABLE)};",
            f"q = {self.condition(0)} ? {source} : {self.pick(*READABLE)};",
            f"s.source = {source}, s.count = {self.integer()};",
            "{ const struct record held = r; r = s; s = held; }",
            f"{{ struct record *list = malloc(3 * sizeof *list); list[0] = r, list[1] = list[2] = s;"
            f" memmove(list + 1, list, knobs[1] * sizeof *list); s = list[{self.integer()} % 3]; free(list); }}",
            f"{{ double *t = malloc(N * sizeof *t); for (int k = 0; k < N; k++) t[k] = sin({source}[k] * a);"
            f" memcpy({to}, t, N * sizeof *t); free(t); }}",
        )

    def blas(self) -> str:
        """The output is a block of its own, which BLAS requires, and is then copied."""
        x, y, alpha = self.pick(*READABLE), self.pick(*READABLE), f"sin({self.value(1)})"
        layout, op, uplo = self.pick(*LAYOUTS), self.pick(*TRANSPOSES), self.pick("CblasLower", "CblasUpper")
        beta = self.pick("0", "1", "cos(b)")
        call = self.pick(
            f"t[1] = cblas_ddot(4, {x}, 2, {y}, -1) + cblas_dnrm2(3, {y}, 1);",
            f"cblas_daxpy(knobs[2], {alpha}, {x}, 1, t, 2);",
            f"cblas_dgemv({layout}, {op}, 3, 3, {alpha}, {x}, 3, {y}, 2, {beta}, t, 1);",
            f"cblas_dgemm({layout}, {op}, CblasNoTrans, 3, 2, 3, {alpha}, {x}, 3, {y}, 3, {beta}, t, 3);",
            f"cblas_dtrsv({layout}, {uplo}, {op}, CblasUnit, 3, {x}, 3, t, 3);",
            f"cblas_dtrmm({layout}, CblasRight, {uplo}, {op}, CblasNonUnit, 3, 3, {alpha}, {x}, 3, t, 3);",
            f"cblas_dsyrk(CblasColMajor, CblasLower, {op}, 3, 3, 1, {x}, 3, 0, t, 3); t[0] += 1, t[4] += 1, t[8] += 1;"
            ' int info; dpotrf_("L", &knobs[0], t, &knobs[0], &info, 1);',
        )
        to = self.pick(*WRITABLE)
        return f"{{ double t[N]; memcpy(t, {to}, sizeof t); {call} for (int k = 0; k < N; k++) {to}[k] = atan(t[k]); }}"

    def statement(self, depth: int) -> Node:
        choice = self.rng.random()
        if depth > 0 and choice < 0.35:
            return self.control(depth)
        if choice < 0.65:
            return removable(f"{self.place()} = {self.pick('sin', 'tanh')}({self.value()});")
        if choice < 0.72:
            return removable(f"{self.place()} {self.pick('+= 0.1 *', '*=')} cos({self.value(1)});")
        if choice < 0.86:
            return removable(self.move())
        if choice < 0.93 and len(self.counters) < 2:
            arrays = ", ".join([self.pick(*READABLE), *(self.pick(*WRITABLE) for _ in range(3))])
            call = f"helper@({arrays}, {self.value(1)}, depth - 1)"
            return removable(f"if (depth > 0) {{ const double got = {call}; {self.place()} = got; }}")
        return removable(self.blas())


def generate(seed: int) -> Node:
    generator = Generator(seed)
    main = Node(MAIN, (braced(generator.block(3, 2, 4)),), section="local")
    generator.in_helper = True
    body = braced(generator.block(2, 1, 3))
    helper = Node(HELPER.format(generator.pick("", "__attribute__((noinline))")), (body,), section="top")
    return Node("sum", needs=(helper, main), inputs=9)


KIND = Kind("control", ".c", generate, libraries=("-lopenblas", "-lm"), is_strict=True)
