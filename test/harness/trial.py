"""One case of a routine, held against differences.

All the operands together are one vector, which the routine maps to itself with Jacobian J. Forward
mode must turn shadows v into J v, as central differences in double precision give it. Reverse mode
must turn shadows w into J' w, which <J' w, v> = <w, J v> tests for each operand. Accumulating,
clearing outputs and leaving padding alone are all cases of that.
"""

import ctypes
import math
import sys
from array import array


def inner(a, b):
    return math.fsum(x * y for x, y in zip(a, b))


class Vector:
    """An output whose sign or phase is the library's choice."""

    def __init__(self, case, entries):
        self.places = [
            (case.arrays.index(owner), owner.position(i, j) * owner.parts, owner.parts, -1 if conjugated else 1)
            for owner, i, j, conjugated in entries
        ]

    def read(self, reals):
        return [
            complex(reals[k][at], sign * reals[k][at + 1] if parts == 2 else 0) for k, at, parts, sign in self.places
        ]

    def write(self, reals, entries):
        for (k, at, parts, sign), entry in zip(self.places, entries):
            reals[k][at : at + parts] = (entry.real, sign * entry.imag)[:parts]

    def along(self, base, reals):
        return sum(a.conjugate() * b for a, b in zip(self.read(base), self.read(reals)))

    def align(self, base, reals, is_phase_free):
        along = self.along(base, reals)
        turn = along.conjugate() / abs(along) if is_phase_free else math.copysign(1, along.real)
        self.write(reals, [turn * entry for entry in self.read(reals)])

    def remove_turning(self, base, reals):
        rate = self.along(base, reals).imag / self.along(base, base).real
        self.write(reals, [entry - 1j * rate * own for own, entry in zip(self.read(base), self.read(reals))])


class Trial:
    """One case, with its reference."""

    def __init__(self, unit, routine, case, rng):
        self.unit, self.routine, self.case = unit, routine, case
        self.codes = [routine.real_type(a)[0] for a in routine.operands]
        self.tolerance = 2e-4 if routine.is_single else 1e-7
        self.vectors = [Vector(case, entries) for entries in case.vectors if entries]
        self.x = self.rounded(each.reals() for each in case.arrays)
        self.after, _, self.outcome = self.call("plain", self.x)
        self.info = sum(self.outcome[routine.integers().index(a.name)] for a in routine.with_role("info"))
        self.choices = case.gauge.directions(self.after) if case.gauge else []
        self.v = self.rounded(
            [0 if i in each.held else each.scale * rng.uniform(-1, 1) for i in range(len(reals))]
            for each, reals in zip(case.arrays, self.x)
        )
        self.w = self.rounded(self.defined([[rng.uniform(-1, 1) for _ in reals] for reals in self.x]))
        self.is_comparable = True
        self.columns = [self.differences(k) for k in range(len(self.x))]

    def rounded(self, values):
        return [list(array(code, reals)) for code, reals in zip(self.codes, values)]

    def defined(self, reals):
        """Without what is unspecified, and without the turning of free phases."""
        for vector in self.vectors * self.case.phases_are_free:
            vector.remove_turning(self.after, reals)
        for each, own in zip(self.case.arrays, reals):
            for i in each.loose | each.held:
                own[i] = 0
        if self.choices:
            self.case.gauge.remove(self.choices, reals)
        return reals

    def call(self, name, values, shadows=(), constant=0, absent=()):
        """The operands in `constant` get themselves as shadows. `absent` has the number, the address and
        the shadow's address of each operand that is given no memory."""
        primal = [array("d" if name == "twin" else code, reals) for code, reals in zip(self.codes, values)]
        shadow = [primal[k] if constant >> k & 1 else array(self.codes[k], reals) for k, reals in enumerate(shadows)]
        addresses = [(ctypes.c_void_p * len(each))(*(a.buffer_info()[0] for a in each)) for each in (primal, shadow)]
        integers = (ctypes.c_long * len(self.case.integers))(*self.case.integers)
        for k, address, shadow_address in absent:
            addresses[0][k], addresses[1][k] = address, shadow_address
            integers[self.routine.integers().index("reals_" + self.routine.operands[k].name)] = 0
        getattr(self.unit, name)(integers, *addresses)
        return [list(a) for a in primal], [list(a) for a in shadow], list(integers)

    def differences(self, k):
        """J v, with v confined to operand k. The routines without a twin are linear in each operand."""
        h, ends = 1e-6 if self.routine.twin else 1, []
        for step in (h, -h):
            moved = [
                [x + step * v for x, v in zip(self.x[i], self.v[i])] if i == k else self.x[i]
                for i in range(len(self.x))
            ]
            ends.append(self.call("twin" if self.routine.twin else "plain", moved)[0])
            self.reorder(ends[-1])
            if self.case.gauge:
                self.case.gauge.align(self.after, ends[-1])
                self.is_comparable &= self.case.gauge.has_order_of(self.after, ends[-1])
            for vector in self.vectors:
                vector.align(self.after, ends[-1], self.case.phases_are_free)
        return self.defined([[(up - down) / (2 * h) for up, down in zip(*pair)] for pair in zip(*ends)])

    def reorder(self, reals):
        """Puts eigenpairs in the order that the plain call gave them."""
        pairs = [[Vector(self.case, entries) for entries in pair] for pair in self.case.eigenpairs]
        found = [[part.read(reals) for part in pair] for pair in pairs]
        for value, vectors in pairs:
            own = value.read(self.after)
            nearest = min(found, key=lambda pair: sum(abs(a - b) for a, b in zip(pair[0], own)))
            value.write(reals, nearest[0])
            vectors.write(reals, nearest[1])

    def expect(self, what, got, want, tolerance):
        allowed = tolerance * max([1, *(abs(value) for value in want if not math.isnan(value))])
        for i, (a, b) in enumerate(zip(got, want)):
            if not (abs(a - b) <= allowed or (math.isnan(a) and math.isnan(b))):
                sys.exit(f"{self.case.label}\n{what}[{i}] is {a}, not {b}")

    def poisoned(self):
        """The input and the output with NaN in all that is not read, if the library itself bears that."""
        x = [
            [value if i in each.read or i in each.held else math.nan for i, value in enumerate(reals)]
            for each, reals in zip(self.case.arrays, self.x)
        ]
        after, _, outcome = self.call("plain", x)
        is_borne = outcome == self.outcome and all(
            new == old if not math.isnan(new) else math.isnan(given) and old == clean
            for lists in zip(after, self.after, x, self.x)
            for new, old, given, clean in zip(*lists)
        )
        return (x, after) if is_borne else (self.x, self.after)

    def check(self, function, compiled, active, is_poisoned):
        """`compiled` operands are marked active, and `active` ones really are."""
        gain = 2 if function == "spoiling" else 1
        x, after = self.poisoned() if is_poisoned else (self.x, self.after)
        members = [k for k in range(len(x)) if active >> k & 1]
        # The seed on a free phase vanishes only as a whole.
        is_seed_whole = all(k in members for vector in self.vectors for k, *_ in vector.places)
        chosen = {self.case.arrays.index(key[0]) for direction in self.choices for key in direction}
        results = {}
        for mode, seed in (("fwddiff", self.v), ("autodiff", self.w)):
            name = f"{mode}_{function}_{compiled}"
            primal, results[mode], outcome = self.call(name, x, seed, constant=compiled & ~active)
            self.expect(f"{name}: the integers", outcome, self.outcome, 0)
            for k, operand in enumerate(self.routine.operands):
                kept = [i for i in range(len(x[k])) if i not in self.case.arrays[k].loose]
                got, want = [primal[k][i] for i in kept], [gain * after[k][i] for i in kept]
                self.expect(f"{name}: the primal {operand.name}", got, want, self.tolerance * 1e-2)
        if (not is_seed_whole and self.routine.is_complex) or not chosen <= set(members):
            return
        tangents = self.defined(results["fwddiff"])
        for k in members:
            name = f"{self.routine.operands[k].name} ({function}, active {active:b} of {compiled:b})"
            tangent = [gain * sum(terms) for terms in zip(*(self.columns[i][k] for i in members))]
            self.expect(f"the tangent of {name}", tangents[k], tangent, self.tolerance)
            terms = [gain * w * t for i in members for w, t in zip(self.w[i], self.columns[k][i])]
            scale = 1 + math.sqrt(inner(terms, terms))
            varied = [i for i, value in enumerate(self.v[k]) if value]
            got = inner((results["autodiff"][k][i] for i in varied), (self.v[k][i] for i in varied))
            self.expect(
                f"the gradient along a direction of {name}", [got / scale], [sum(terms) / scale], self.tolerance
            )
