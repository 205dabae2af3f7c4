"""The interfaces through which a routine is called, and the C source of a unit that calls it."""

from dataclasses import dataclass

PREFIXES = {"fortran": "", "cblas": "cblas_", "lapacke": "LAPACKE_"}


@dataclass(frozen=True)
class Abi:
    name: str
    style: str
    suffix: str = ""
    bits: int = 32
    lengths: bool = False  # Fortran's hidden string lengths are passed.
    work: bool = False
    is_usual: bool = False

    def offers(self, routine):
        return self.style in ("fortran", "lapacke" if routine.is_lapack else "cblas")

    @property
    def real_suffix(self):
        """The suffix that the library has. For any other, the test forwards the calls."""
        return "_" * (self.style == "fortran") + "64_" * (self.bits == 64)

    def is_sub(self, routine):
        last = routine.arguments[-1]
        return self.style == "cblas" and last.role == "scalar" and last.result and routine.parts(last) == 2

    def symbol(self, routine, name):
        return PREFIXES[self.style] + name + "_sub" * self.is_sub(routine) + "_work" * self.work + self.suffix


ABIS = [
    Abi("fortran", "fortran", "_", lengths=True, is_usual=True),
    Abi("cblas", "cblas", is_usual=True),
    Abi("lapacke", "lapacke", is_usual=True),
    Abi("fortran-no-lengths", "fortran", "_"),
    Abi("fortran-no-suffix", "fortran", ""),
    Abi("fortran_64_", "fortran", "_64_", 64, lengths=True),
    Abi("fortran_64", "fortran", "_64", 64),
    Abi("fortran64_", "fortran", "64_", 64),
    Abi("cblas64_", "cblas", "64_", 64),
    Abi("cblas_64", "cblas", "_64", 64),
    Abi("lapacke-work", "lapacke", work=True),
    Abi("lapacke64_", "lapacke", "64_", 64),
]


def wrapper(routine, abi, name, callee, real):
    """A C function that takes an array of integers and an address for each operand."""
    fortran, integer = abi.style == "fortran", f"int{abi.bits}_t"
    place = {key: f"integers[{i}]" for i, key in enumerate(routine.integers())}
    before, after, passed, returned = [], [], [], "void"

    def pass_integer(key, kind):
        before.append(f"{kind} {key} = {place[key]};")
        passed.append((f"{kind} *", f"&{key}") if fortran else (kind, key))

    if not fortran and routine.has_matrix:
        pass_integer("layout", "int")
    for a in routine.arguments:
        is_pair = a.role == "scalar" and routine.parts(a) == 2
        if a.role == "flag":
            pass_integer(a.name, "int" if abi.style == "cblas" else "char")
        elif a.role == "size" or (a.role == "info" and fortran):
            pass_integer(a.name, integer)
            after += [f"{place[a.name]} = {a.name};"] * (a.role == "info")
        elif a.role == "info":
            returned, after = integer, [f"{place[a.name]} = value;"]
        elif a.role == "scalar" and a.result and not abi.is_sub(routine):
            returned = real + " _Complex" * is_pair
            after = [f"*({returned} *){a.name} = value;"]
        elif a.role == "scalar" and not (fortran or is_pair or a.writes):
            passed.append((real, f"*{a.name}"))
        else:
            passed.append((f"{real} *", a.name))
            if a.role == "array":
                pass_integer("step_" + a.name, integer)
    passed += [("size_t", "1") for a in routine.arguments if a.role == "flag" and abi.lengths]

    symbol = abi.symbol(routine, callee)
    call = f"{returned} value = " * (returned != "void") + f"{symbol}({', '.join(text for _, text in passed)});"
    operands = ", ".join(f"{real} *{a.name}" for a in routine.operands)
    return (
        f"{returned} {symbol}({', '.join(kind for kind, _ in passed)});\n"
        f"static void {name}(long *integers, {operands}) {{\n  " + "\n  ".join([*before, call, *after]) + "\n}"
    )


def subsets(routine):
    """Every set of active operands that includes the outputs, as bits."""
    written = sum(a.writes << i for i, a in enumerate(routine.operands))
    return sorted({mask | written for mask in range(2 ** len(routine.operands))}, reverse=True)


def unit_source(routine, abi):
    """Exports `plain`, `twin`, and `<mode>_<function>_<subset>`. After the call, `spoiling`
    doubles every real of every operand; their counts follow the other integers."""
    real, count = "float" if routine.is_single else "double", len(routine.operands)
    names = [a.name for a in routine.operands]
    first = len(routine.integers())
    doubling = "".join(
        f"  for (long i = 0; i < integers[{first + k}]; i++) {name}[i] *= 2;\n" for k, name in enumerate(names)
    )
    pieces = [
        "#include <stddef.h>\n#include <stdint.h>",
        "extern int enzyme_const, enzyme_dup;\nvoid __enzyme_fwddiff(void *, ...), __enzyme_autodiff(void *, ...);",
        wrapper(routine, abi, "direct", routine.name, real),
        wrapper(routine, abi, "in_double", routine.twin, "double"),
        f"static void spoiling(long *integers, {', '.join(f'{real} *{name}' for name in names)}) {{\n"
        f"  direct(integers, {', '.join(names)});\n{doubling}}}",
    ]

    def export(name, statement):
        pieces.append(f"void {name}(long *integers, void **x, void **dx) {{ {statement}; }}")

    primals = ", ".join(f"x[{i}]" for i in range(count))
    export("plain", f"direct(integers, {primals})")
    export("twin", f"in_double(integers, {primals})")
    for mask in subsets(routine):
        marked = ", ".join(
            f"enzyme_dup, x[{i}], dx[{i}]" if mask >> i & 1 else f"enzyme_const, x[{i}]" for i in range(count)
        )
        for function in ["direct"] + ["spoiling"] * (mask == 2**count - 1):
            for mode in ("fwddiff", "autodiff"):
                export(
                    f"{mode}_{function}_{mask}",
                    f"__enzyme_{mode}((void *){function}, enzyme_const, integers, {marked})",
                )
    return "\n\n".join(pieces) + "\n"
