"""Cases of C statements that are differentiated in several lanes, and some of them twice."""

from fuzz.grammar import Generator
from fuzz.tree import Node

INPUTS = 6

# One lane is judged. The others have other seeds and directions, and one of them has none.
REQUESTS = """static double value_@(const double *x) {{
return f_@(x);
}}
static void into_@(const double *x, double *y) {{
*y = f_@(x);
}}
static void gradient_@(const double *x, double *d, double *primal) {{
double lanes[{width}][INPUTS] = {{{{0}}}}, seeds[{width}];
for (int k = 0; k < {width}; k++) seeds[k] = 1 + {lane} - k;
memcpy(lanes[{lane}], d, sizeof *lanes);
__enzyme_autodiff((void *)into_@, enzyme_width, {width}, enzyme_dupv, sizeof *lanes, x, lanes,
  enzyme_dupv, sizeof *seeds, primal, seeds);
memcpy(d, lanes[{lane}], sizeof *lanes);
}}
static double tangent_@(const double *x, double *d, double *primal) {{
double lanes[{width}][INPUTS], y, tangents[{width}] = {{0}};
for (int k = 0; k < {width} * INPUTS; k++) lanes[k / INPUTS][k % INPUTS] = k / INPUTS * fuzz_point[k % INPUTS];
memcpy(lanes[{lane}], d, sizeof *lanes);
(void)__enzyme_fwddiff((void *)into_@, enzyme_width, {width}, enzyme_dupv, sizeof *lanes, x, lanes,
  enzyme_dupv, sizeof y, &y, tangents);
return tangents[{lane}];
}}
"""
# Each computes `slope` from a derivative of `inner_@`.
INNER_REQUESTS = [
    """double dx[INPUTS] = {0}, slope = 0;
__enzyme_autodiff((void *)inner_@, x, dx);
for (int k = 0; k < INPUTS; k++) slope += dx[k] * x[k];""",
    """double dx[INPUTS], slope;
for (int k = 0; k < INPUTS; k++) dx[k] = x[INPUTS - 1 - k];
slope = __enzyme_fwddiff((void *)inner_@, x, dx);""",
]
WITHOUT_PLUGIN = "\n#ifdef FUZZ_PLAIN\nslope = inner_@(x);\n#endif"


class Statements(Generator):
    """The grammar has a sort `phase`, and its header the macros BEGIN and END. Those leave `total`."""

    def take_inputs(self, count: int) -> int:
        return self.rng.randrange(INPUTS - count + 1)

    def lanes_case(self, depth: int, share_of_second: float, widths: list[int]) -> Node:
        self.in_use = ["common", "leaves"]
        count = self.rng.choice([1, 2, 3])
        phases = tuple(self.expand(("phase", ()), depth + self.rng.randrange(3)) for _ in range(count))
        body = Node("\n".join(["BEGIN", *"$" * count, "END\n"]), phases)
        if self.rng.random() < share_of_second:
            inner = Node("static double inner_@(const double *x) {\n$return total;\n}", (body,), section="top")
            request = Node(self.rng.choices(INNER_REQUESTS, [2, 1])[0] + WITHOUT_PLUGIN, section="local")
            value, widths = Node("slope", needs=(inner, request)), [1, 1, 2]
        else:
            value = Node("total", needs=(Node("$", (body,), section="local"),))
        width = self.rng.choice(widths)
        sections = {"width": width, "lane": self.rng.randrange(width)}
        needs = tuple(Node(str(number), section=name) for name, number in sections.items())
        return Node("$", (value,), needs, inputs=INPUTS)
