"""The C source of a unit, which calls one routine through one interface and differentiates that."""

from harness.recipes import RECIPES, Recipe

# The libraries' own error handlers may end the program.
HANDLERS = ("xerbla_", "xerbla_64_", "cblas_xerbla", "LAPACKE_xerbla", "LAPACKE_xerbla64_")
# Selects eigenvalues by the real part of its first argument, and by a variable that the compiler cannot fold.
SELECTION = """#ifndef SELECTS_{real}
#define SELECTS_{real}
{real} bound_{real};
static int{bits}_t is_positive_{real}(const {real} *value) {{ return *value > bound_{real}; }}
#endif
"""


def is_passed(routine, abi, a):
    is_managed = abi.style == "lapacke" and not abi.work
    return (a.inReal or routine.is_complex) and (a.inManaged if is_managed else a.inFortran)


def call_parts(routine, abi, real_type):
    """The statements before and after a call, the type and text of each argument, and the returned type."""
    fortran, integer = abi.style == "fortran", f"int{abi.library.bits}_t"
    place = {key: f"integers[{i}]" for i, key in enumerate(routine.integers())}
    pivots = f"for (long i = 0; i < {place['pivot_count']}; i++)", f"integers[{len(place)} + i]"
    before, after, passed, returned = [], [], [], "void"

    def pass_integer(key, kind, is_set=False, value=None):
        before.append(f"{kind} {key} = {value or place[key]};")
        passed.append((f"{kind} *", f"&{key}") if fortran or is_set else (kind, key))
        after.extend([f"{place[key]} = {key};"] if is_set and kind != "char" else [])

    if not fortran and routine.has_layout:
        pass_integer("layout", "int")
    for a in routine.arguments:
        real, is_pair = real_type(a), routine.parts(a) == 2
        if a.role == "position" or (a.role == "info" and not fortran):
            returned = integer
            after.append(f"{place[a.name]} = value;")
        elif not is_passed(routine, abi, a):
            continue
        elif a.role == "flag":
            pass_integer(a.name, "int" if abi.style == "cblas" else "char", a.writes)
        elif a.role in ("size", "integer", "count", "info", "worksize"):
            is_set = a.writes or a.role in ("count", "info")
            pass_integer(a.name, integer, is_set, place["room"] * (a.role == "worksize"))
        elif a.role == "callback":
            passed.append(("void *", f"(void *)is_positive_{real}"))
        elif a.role in ("work", "pivots"):
            before.append(f"{integer} *{a.name} = malloc(16 * {place['room']});")
            if a.role == "pivots":
                before.append(f"{pivots[0]} {a.name}[i] = {pivots[1]};")
                after.append(f"{pivots[0]} {pivots[1]} = {a.name}[i], {a.name}[i] = 1;")
            after.append(f"free({a.name});")
            passed.append(("void *", a.name))
        elif a.result and is_pair and fortran and abi.library.hides_result:
            passed.insert(0, (f"{real} *", a.name))
        elif a.result and not (is_pair and abi.style == "cblas"):
            returned = real + " _Complex" * is_pair
            after.append(f"*({returned} *){a.name} = value;")
        elif a.role == "scalar" and not (fortran or a.writes or (is_pair and abi.style == "cblas")):
            kind = real + " _Complex" * is_pair
            passed.append((kind, f"*({kind} *){a.name}"))
        elif not a.sharesAddress:
            passed.append((f"{real} *", a.name))
        if a.hasStride:
            pass_integer("step_" + a.name, integer)
    passed += [("size_t", "1") for _ in routine.with_role("flag") if abi.lengths]
    return before, after, passed, returned


def wrapper(routine, abi, name, callee, real_type):
    """A C function that takes an array of integers and an address for each operand."""
    before, after, passed, returned = call_parts(routine, abi, real_type)
    symbol = abi.symbol(abi.stem(routine, callee))
    call = f"{symbol}({', '.join(text for _, text in passed)});"
    if any(is_passed(routine, abi, a) for a in routine.with_role("worksize")):
        before.append(f"lwork = -1; {call} lwork = integers[{routine.integers().index('room')}];")
    operands = ", ".join(f"{real_type(a)} *{a.name}" for a in routine.operands)
    body = [*before, f"{returned} value = " * (returned != "void") + call, *after]
    return (
        "".join(SELECTION.format(real=real_type(a), bits=abi.library.bits) for a in routine.with_role("callback"))
        + f"{returned} {symbol}({', '.join(kind for kind, _ in passed)});\n"
        f"static void {name}(long *integers, {operands}) {{\n  " + "\n  ".join(body) + "\n}"
    )


def failing_wrappers(routine, abi):
    """If it needs one, the routine's symbol and a function that runs it and may then pretend that it failed."""
    if not RECIPES.get(routine.record, Recipe()).pretends(routine):
        return []
    _, _, passed, returned = call_parts(routine, abi, routine.real_type)
    symbol = abi.symbol(abi.stem(routine, routine.name))
    parameters = ", ".join(f"{kind} p{i}" for i, (kind, _) in enumerate(passed))
    call = f"__real_{symbol}({', '.join(f'p{i}' for i in range(len(passed)))})"
    if abi.style == "fortran":
        body = f"{call}; *p{[text for _, text in passed].index('&info')} += pretends;"
    else:
        body = f"return {call} + pretends;"
    head = "#include <stddef.h>\n#include <stdint.h>\nextern int pretends;\n"
    declaration = f"{returned} __real_{symbol}({parameters});\n"
    return [(symbol, f"{head}{declaration}{returned} __wrap_{symbol}({parameters}) {{ {body} }}\n")]


def retreating(routine, parameters):
    """After a failure, it replaces each operand by twice what that was before."""
    before, after = "", ""
    for a in routine.operands:
        real, count = routine.real_type(a), f"integers[{routine.integers().index('reals_' + a.name)}]"
        before += f"  {real} *old_{a.name} = malloc(8 * {count});\n"
        before += f"  for (long i = 0; i < {count}; i++) old_{a.name}[i] = {a.name}[i];\n"
        after += f"  if (failed) for (long i = 0; i < {count}; i++) {a.name}[i] = 2 * old_{a.name}[i];\n"
        after += f"  free(old_{a.name});\n"
    return f"""static void retreating(long *integers, {parameters}) {{
{before}  direct(integers, {", ".join(a.name for a in routine.operands)});
  const int failed = integers[{routine.integers().index("info")}] > 0;
{after}}}"""


def subsets(routine):
    """Sets of active operands, as bits: all, all but one, and the outputs with at most one other. A rule
    that is outlined is the same code for each, and gets all, the outputs, and all but the last."""
    written = sum(routine.is_written(a) << i for i, a in enumerate(routine.operands))
    every, bits = 2 ** len(routine.operands) - 1, [1 << i for i in range(len(routine.operands))]
    masks = {every, written, *(every ^ bit for bit in bits), *(written | bit for bit in bits)}
    if routine.is_outlined:
        masks = {every, written, every ^ bits[-1]}
    return sorted((mask for mask in masks if mask & written or mask == every), reverse=True)


def unit_source(routine, abi):
    """Exports `plain`, `twin`, and `<mode>_<function>_<subset>`. After the call, `spoiling`
    doubles every real of every operand."""
    count, names = len(routine.operands), [a.name for a in routine.operands]
    doubling = "".join(
        f"  for (long i = 0; i < integers[{routine.integers().index('reals_' + name)}]; i++) {name}[i] *= 2;\n"
        for name in names
    )
    parameters = ", ".join(f"{routine.real_type(a)} *{a.name}" for a in routine.operands)
    pieces = [
        "#include <stdint.h>\n#include <stdlib.h>",
        "extern int enzyme_const, enzyme_dup;\nvoid __enzyme_fwddiff(void *, ...), __enzyme_autodiff(void *, ...);",
        "int complaints, pretends;",
        *(f"void {name}(void) {{ complaints++; }}" for name in HANDLERS),
        wrapper(routine, abi, "direct", routine.name, routine.real_type),
        f"static void spoiling(long *integers, {parameters}) {{\n  direct(integers, {', '.join(names)});\n{doubling}}}",
    ]
    others = ["spoiling"]
    if routine.writes_on_failure or RECIPES.get(routine.record, Recipe()).spoil:
        pieces.append(retreating(routine, parameters))
        others.append("retreating")

    def export(name, statement):
        pieces.append(f"void {name}(long *integers, void **x, void **dx) {{ {statement}; }}")

    primals = ", ".join(f"x[{i}]" for i in range(count))
    export("plain", f"direct(integers, {primals})")
    if routine.twin:
        pieces.append(wrapper(routine, abi, "in_double", routine.twin, lambda a: "double"))
        export("twin", f"in_double(integers, {primals})")
    every, weights = 2**count - 1, {a.weight for a in routine.operands}
    unweighted = {every ^ 1 << k for k, name in enumerate(names) if name in weights}
    for mask in subsets(routine):
        marked = ", ".join(
            f"enzyme_dup, x[{i}], dx[{i}]" if mask >> i & 1 else f"enzyme_const, x[{i}]" for i in range(count)
        )
        for function in ["direct"] + others * (mask == every) + ["spoiling"] * (mask in unweighted):
            for mode in ("fwddiff", "autodiff"):
                export(
                    f"{mode}_{function}_{mask}",
                    f"__enzyme_{mode}((void *){function}, enzyme_const, integers, {marked})",
                )
    return "\n\n".join(pieces) + "\n"
