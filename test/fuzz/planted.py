"""Plants a fault in a case, to show that the judge finds it."""

from fuzz.tree import Node

# The result passes through `planted`, which is the identity, and has these rules.
RULES = """__attribute__((noinline)) static double planted_@(double v) {{ return v; }}
static int calls_@;
static struct fuzz_pair planted_tangent_@(double v, double dv) {{
  const struct fuzz_pair both = {{{value}, {tangent}}};
  return both;
}}
static double planted_first_@(double v) {{ return {value}; }}
static double planted_second_@(double v, double seed) {{ return {adjoint}; }}
void *__enzyme_register_derivative_@[] = {{(void *)planted_@, (void *)planted_tangent_@}};
void *__enzyme_register_gradient_@[] = {{(void *)planted_@, (void *)planted_first_@, (void *)planted_second_@}};"""
RIGHT = {"value": "v", "tangent": "dv", "adjoint": "seed"}
MISTAKES = [
    {"adjoint": "1.1 * seed"},
    {"tangent": "1.1 * dv"},
    {"value": "1.1 * v + 1"},
    {"adjoint": "calls_@++ ? 0 : seed"},
    {"adjoint": "__builtin_trap(), seed"},
]


def plant(seed: int, root: Node) -> Node:
    """The seed picks one of the mistakes, a call that Ligase must refuse, or a kink at every point."""
    declarations = [*(RULES.format_map(RIGHT | mistake) for mistake in MISTAKES), "double planted_@(double);"]
    choice = seed % (len(declarations) + 1)
    if choice == len(declarations):
        return Node("$ + __builtin_fabs(x[0] - FUZZ_FIRST)", (root,))
    return Node("planted_@($)", (root,), (Node(declarations[choice], section="top"),))
