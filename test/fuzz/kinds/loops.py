"""C loops over the caller's arrays, which may overlap. They are cut into strips, and their writes undone."""

import random

from fuzz.case import Kind
from fuzz.grammar import Generator
from fuzz.tree import Node

PARAMETERS, ARRAY = 9, 21
INPUTS = PARAMETERS + 2 * ARRAY + 2
# Where a, b and r begin in the state.
APART = (0, ARRAY, 2 * ARRAY)
OVERLAPPING = [
    (0, 0, 2 * ARRAY),
    (0, 1, 2 * ARRAY),
    (3, 0, 2 * ARRAY),
    (0, 16, 2 * ARRAY),
    (0, ARRAY, 3),
    (0, ARRAY, ARRAY),
]
STORAGE = ["double {0}[{1}];", "double {0}[{2}];", "double *{0} = malloc({2} * sizeof(double));"]

# What the function leaves in the state is weighed into its result, so the shadows there hold seeds.
REQUESTS = """static double value_@(const double *x) {{
struct state s = state_in(x);
const double result = f_@(x, {plain}, data, rows, columns);
fuzz_leave(s.at, STATE);
return result + weigh(&s);
}}
static void gradient_@(const double *x, double *d, double *primal) {{
struct state s = state_in(x), ds = weights(1), other = weights(-2);
double lane[PARAMETERS] = {{0}};
{gradient}, enzyme_const, data, rows, columns);
{complete}fuzz_leave(s.at, STATE);
add_adjoints(d, &ds);
}}
static double tangent_@(const double *x, double *d, double *primal) {{
struct state s = state_in(x), ds = state_in(d);
const double tangent = __enzyme_fwddiff((void *)f_@, x, d, {paired}, enzyme_const, data, rows, columns);
fuzz_leave(s.at, STATE);
return tangent + weigh(&ds);
}}
"""
SECOND = """struct state s = {{0}}, ds = weights(1);
double dx[PARAMETERS] = {{0}}, slope = 0;
for (int k = 0; k < STATE; k++) s.at[k] = a[k % ARRAY] + 0.01 * k;
#ifdef FUZZ_PLAIN
slope = inner_@(x, {plain}, c, n, m);
#endif
__enzyme_autodiff((void *)inner_@, x, dx, {paired}, enzyme_const, c, n, m);
for (int k = 0; k < PARAMETERS; k++) slope += dx[k] * x[k];
slope += weigh(&ds) + sin(x[0]);"""


class Loops(Generator):
    def take_inputs(self, count: int) -> int:
        return self.rng.randrange(PARAMETERS - count + 1)


def request_sections(rng: random.Random, offsets: tuple[int, ...]) -> dict[str, str]:
    unknown = rng.choice(["", " + zero"])

    def arguments(*states: str) -> str:
        return ", ".join(f"{state}.at + {offset}{unknown}" for offset in offsets for state in states)

    paired = arguments("s", "ds")
    with_primal = f"*primal = __enzyme_autodiff_primal((void *)f_@, enzyme_primal_return, x, d, {paired}"
    without = f"__enzyme_autodiff((void *)f_@, x, d, {paired}"
    in_lanes = f"__enzyme_autodiff((void *)f_@, enzyme_width, 2, x, lane, d, {arguments('s', 'other', 'ds')}"
    gradient = rng.choices([with_primal, without, in_lanes], [5, 2, 1])[0]
    complete = "*primal += weigh(&s);" * (gradient == with_primal)
    return {"plain": arguments("s"), "paired": paired, "gradient": gradient, "complete": complete}


def differentiated(parameters: str, body: Node, result: str, cleanup: str, offsets: tuple[int, ...]) -> Node:
    """The case is then made of a gradient, so that its derivatives are second ones."""
    ending = f"const double result = {result};\n{cleanup}return result;\n"
    inner = f"static double inner_@(const double *x, {parameters}) {{\n${ending}}}"
    request = SECOND.format(
        plain=", ".join(f"s.at + {offset}" for offset in offsets),
        paired=", ".join(f"s.at + {offset}, ds.at + {offset}" for offset in offsets),
    )
    return Node("slope", needs=(Node(inner, (body,), section="top"), Node(request, section="local")))


def generate(seed: int) -> Node:
    generator = Loops("loops", seed)
    rng = generator.rng
    generator.in_use = ["values", *["independent"] * rng.choice([1, 2, 4]), *["hazards"] * (rng.random() < 0.7)]
    offsets = APART if rng.random() < 0.65 else rng.choice(OVERLAPPING)
    qualifier = rng.choice(["", "restrict "]) if offsets == APART else ""
    parameters = ", ".join(f"double *{qualifier}{name}" for name in "abr") + ", const double *c, int n, int m"
    arrays = {name: rng.choice(STORAGE) for name in ("work", "sums", "kept")}
    lines = ["double total = 0, other = x[3], carry = x[4];", "int turn = 0;"]
    # Without this, nothing might tell what a move between the two arrays carries.
    lines += ["double gap = 0;", "for (int k = 0; k < m; k++) gap += 0.1 * (a[k] - b[k]);"]
    for name, storage in arrays.items():
        most, length = ("ARRAY", "n * m") if name == "kept" else ("M", "m")
        lines += [storage.format(name, most, length), f"for (int k = 0; k < {length}; k++) {name}[k] = x[k % 9];"]
    cleanup = "".join(f"free({name});\n" for name, storage in arrays.items() if "malloc" in storage)
    phases = [generator.expand(("phase", ()), rng.choice([3, 4, 5])) for _ in range(rng.choice([1, 2, 3]))]
    body = Node("\n".join([*lines, *"$" * len(phases), "done:;\n"]), tuple(phases))
    result = rng.choice(["total", "total + other", "total - 0.5 * other + 0.3 * carry + sums[1]"]) + " + gap"
    sections = request_sections(rng, offsets) | {"parameter": parameters}
    if rng.random() < 0.15:
        value = differentiated(parameters, body, result, cleanup, offsets)
    else:
        value = Node(result, needs=(Node("$", (body,), section="local"), Node(cleanup, section="cleanup")))
    return Node("$", (value,), tuple(Node(text, section=name) for name, text in sections.items()), inputs=INPUTS)


KIND = Kind("loops", ".c", generate, flags=("-std=gnu17",), libraries=("-lopenblas", "-lm"), requests=REQUESTS)
