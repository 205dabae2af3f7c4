"""A case is a function of an array of doubles, with the requests that differentiate it."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from fuzz.tree import Node

# So many consecutive seeds share a configuration, and are compiled together.
BLOCK = 50

# The sections that a node's needs may stand in are the fields of these templates, and two more.
# A `global` is a definition that every part can see. `far` is code in a part of its own, which
# Ligase sees only under LTO.
FUNCTION = """{top}{linkage}double f_@(const double *x{parameter}) {{
{local}const double result = {result};
{cleanup}return result;
{ending}}}
"""
REQUESTS = """static double value_@(const double *x) {{
{before}const double result = f_@(x{argument});
{after}return result;
}}
static void gradient_@(const double *x, double *d, double *primal) {{
{before}{shadow}{reverse}((void *)f_@, {reverse_marker}enzyme_dup, x, {other_adjoints}d{marked});
{after}}}
static double tangent_@(const double *x, double *d, double *primal) {{
{before}{shadow}{forward}((void *)f_@, {forward_marker}enzyme_dup, x, {directions}{marked_in_lanes});
{after}return {tangent};
}}
"""
# Asking for the primal changes what a derivative must compute, so each case asks in one mode.
PRIMAL_IN_REVERSE = {
    "reverse": "*primal = __enzyme_autodiff_primal",
    "reverse_marker": "enzyme_primal_return, ",
    "forward": "const double tangent = __enzyme_fwddiff",
    "directions": "d",
    "tangent": "tangent",
}
PRIMAL_IN_FORWARD = {
    "reverse": "__enzyme_autodiff",
    "forward": "const struct fuzz_pair both = __enzyme_fwddiff_pair",
    "forward_marker": "enzyme_primal_return, ",
    "directions": "d",
    "tangent": "*primal = both.first, both.second",
}
# Some cases have four lanes, of which one is judged. The others must not leak into it.
LANES = PRIMAL_IN_REVERSE | {
    "forward": "const struct fuzz_lanes all = __enzyme_fwddiff_lanes",
    "forward_marker": "enzyme_width, 4, ",
}
FIRST_LANE = LANES | {"directions": "d" + ", fuzz_point" * 3, "tangent": "all.of[0]"}
LAST_LANE = LANES | {"directions": "fuzz_point, " * 3 + "d", "tangent": "all.of[3]"}
LAST_IN_REVERSE = {
    "reverse_marker": "enzyme_primal_return, enzyme_width, 4, ",
    "other_adjoints": "".join(f"fuzz_unjudged[{lane}], " for lane in range(3)),
}
# The seed picks among these.
STYLES = [*[PRIMAL_IN_REVERSE, PRIMAL_IN_FORWARD] * 7, FIRST_LANE, LAST_LANE]
IN_A_LIST = ("parameter", "argument", "marked")


@dataclass(frozen=True)
class Kind:
    """A fuzzer. Its cases start with the header `kinds/NAME.h`."""

    name: str
    suffix: str
    generate: Callable[[int], Node]  # From a seed, the expression that the function returns.
    flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    is_strict: bool = False  # Ligase's warnings count as refusals.
    tests_equality: bool = False  # Its own code compares floats for equality, which may cause a note.
    requests: str = REQUESTS  # A template of its own may have other sections.


@dataclass(frozen=True)
class Case:
    seed: int
    root: Node
    has_lto: bool

    def is_marked(self, mark: str) -> bool:
        return any(mark in node.marks for node in self.root.walk())

    @property
    def may_refuse(self) -> bool:
        sections = self.sections()
        shares_shadows = sections["marked_in_lanes"] != sections["marked"]
        # A constant that aliases the input is harmless, but its address in a global, or in a table behind one, is a
        # second route.
        fills_global = re.search(r"_@ = |\*\*t\d+ = g\d+_@;", sections["local"]) is not None
        has_two_routes = "enzyme_const, x +" in sections["marked"] and fills_global
        is_marked = self.is_marked("refusable") or self.is_marked("far") and not self.has_lto
        return shares_shadows or has_two_routes or is_marked

    def sections(self) -> defaultdict[str, str]:
        style = STYLES[self.seed % len(STYLES)]
        found = defaultdict(str, style, result=str(self.root))
        for node in self.root.walk():
            if node.section == "global":
                found["shared"] += f"extern {str(node).rstrip(';').split(' = ')[0]};\n"
                found["top"] += f"{node}\n"
            elif node.section:
                found[node.section] += f", {node}" if node.section in IN_A_LIST else f"{node}\n"
        # All lanes get the same shadow for any further argument, which reverse mode would write.
        repeated = re.sub(r"enzyme_dup, [^,]+(, [^,]+)", r"\g<0>\1\1\1", found["marked"])
        found["marked_in_lanes"] = repeated if style in (FIRST_LANE, LAST_LANE) else found["marked"]
        if style == LAST_LANE and repeated == found["marked"]:
            found |= LAST_IN_REVERSE
        return found

    def entry(self) -> str:
        """Its row in the judge's table."""
        inputs, is_single = max(1, *(node.inputs for node in self.root.walk())), self.is_marked("single")
        squares = " ".join(f"{first} {order}" for node in self.root.walk() for first, order in node.squares)
        row = f'{{@, {inputs}, {is_single:d}, "{squares}", value_@, gradient_@, tangent_@}},\n'
        return row.replace("@", str(self.seed))


def source(kind: Kind, cases: list[Case], is_apart: bool) -> tuple[str, list[str]]:
    """One file, and its parts. It is compiled once for each, with the macro PART_NAME defined.

    With `is_apart` the requests are in another part than the functions, and so are left to the linker.
    """
    # A C++ header takes seconds to read, and only the functions need it.
    header, is_c = f'#include "kinds/{kind.name}.h"\n', kind.suffix == ".c"
    parts = {"FUNCTIONS": header * (not is_c), "REQUESTS": "", "FAR": ""}
    requests = "REQUESTS" if is_apart else "FUNCTIONS"
    shared = '#include "judge.h"\n' + header * is_c
    for case in cases:
        sections = case.sections()
        sections["linkage"] = "" if is_apart else "static "
        seed = str(case.seed)
        # The compiler's own errors then name the case.
        line = f'#line 1 "case_{seed}"\n' * (len(cases) > 1)
        declaration = f"double f_@(const double *x{sections['parameter']});\n" * is_apart
        shared += (sections["shared"] + declaration).replace("@", seed)
        parts["FUNCTIONS"] += "\n" + line + FUNCTION.format_map(sections).replace("@", seed)
        parts[requests] += kind.requests.format_map(sections).replace("@", seed)
        parts["FAR"] += sections["far"].replace("@", seed)
    parts[requests] += "\nconst struct fuzz_case fuzz_cases[] = {\n" + "".join(map(Case.entry, cases)) + "{-1}};\n"
    used = {name: text for name, text in parts.items() if text}
    return shared + "".join(f"\n#ifdef PART_{name}\n{text}#endif\n" for name, text in used.items()), list(used)
