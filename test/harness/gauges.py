"""What the library is free to choose in a Schur form: the sign or phase of each vector, the order of the two
in a real block, and the scale of a pencil's complex eigenvalues."""

import math


class Reals:
    """The entries of a case's arrays, in a list of reals for each."""

    def __init__(self, case, reals):
        self.case, self.reals = case, reals

    def place(self, array, i, j):
        return self.reals[self.case.arrays.index(array)], array.position(i, j) * array.parts

    def __getitem__(self, key):
        own, at = self.place(*key)
        return complex(*own[at : at + key[0].parts])

    def __setitem__(self, key, value):
        own, at = self.place(*key)
        own[at : at + key[0].parts] = (value.real, value.imag)[: key[0].parts]


def unit(z):
    return z / abs(z) if z else 1


class SchurGauge:
    """`forms` has one matrix or two. A basis may be absent, and for one matrix both are the same. `ratios` has the
    arrays of a pencil's eigenvalues. `has_real_diagonal` ties the phases of its two bases."""

    def __init__(self, case, forms, left, right, ratios=(), has_real_diagonal=True):
        self.case, self.forms, self.ratios, self.n = case, forms, ratios, case.settings["n"]
        self.bases = [each if each.after.rows else None for each in (left, right)]
        self.is_pencil, self.is_complex = len(forms) == 2, forms[0].parts == 2
        self.sides = [(0,), (1,)] if self.is_pencil and not has_real_diagonal else [(0, 1)]

    def arrays(self):
        return [*self.forms, *filter(None, self.bases), *self.ratios]

    def pairs(self, base):
        return [i for i in range(self.n - 1) if not self.is_complex and base[self.forms[0], i + 1, i]]

    def followers(self, side, j):
        """The entries that turn with column j of a basis, and whether each turns the other way."""
        keys = [(form, *((i, j) if side else (j, i))) for form in self.forms for i in range(self.n)]
        keys += [(each, j, 0) for each in self.ratios]
        has_basis = self.bases[side] and (side or self.is_pencil)
        own = [((self.bases[side], i, j), False) for i in range(self.n)] if has_basis else []
        return [(key, not side) for key in keys] + own

    def turn(self, reals, side, j, factor):
        for key, is_opposite in self.followers(side, j):
            reals[key] *= complex(factor).conjugate() if is_opposite else factor

    def exchange(self, reals, i):
        for side in (0, 1):
            for (first, _), (second, _) in zip(self.followers(side, i), self.followers(side, i + 1)):
                reals[first], reals[second] = reals[second], reals[first]

    def align(self, base, reals):
        """Makes the choices in `reals` those of `base`."""
        base, reals, a = Reals(self.case, base), Reals(self.case, reals), self.forms[0]
        for i in [] if self.is_pencil else self.pairs(base):
            if len({abs(each[a, i, i + 1]) > abs(each[a, i + 1, i]) for each in (base, reals)}) == 2:
                self.exchange(reals, i)

        def miss(*keys):
            return unit(sum(reals[key].conjugate() * base[key] for key in keys))

        def column(side, j):
            return [(self.bases[side], i, j) for i in range(self.n)]

        # Without its basis, a vector is known by the entries that it shares with those that are settled.
        left, right = self.bases
        for j in range(self.n):
            if left and not right:
                self.turn(reals, 0, j, miss(*column(0, j)))
                self.turn(reals, 1, j, miss((self.forms[-1], j, j)))
                continue
            factor = miss(*column(1, j)) if right else miss(*((a, i, j) for i in range(j)))
            self.turn(reals, 1, j, factor)
            self.turn(reals, 0, j, miss((self.forms[-1], j, j)).conjugate() if self.is_pencil else factor)
        self.align_scales(base, reals)

    def align_scales(self, base, reals):
        for j in self.scaled(base):
            factor = base[self.ratios[-1], j, 0] / reals[self.ratios[-1], j, 0]
            for each in self.ratios:
                reals[each, j, 0] *= factor

    def has_order_of(self, base, reals):
        """In another precision the iteration may end with the eigenvalues in another order."""
        base, reals, a = Reals(self.case, base), Reals(self.case, reals), self.forms[0]
        return all(abs(base[a, i, i] - reals[a, i, i]) < 0.01 for i in range(self.n))

    def scaled(self, base):
        return [j for i in self.pairs(base) for j in (i, i + 1) if self.ratios]

    def scalings(self, base):
        return [{(each, j, 0): base[each, j, 0] for each in self.ratios} for j in self.scaled(base)]

    def moves(self, base):
        moves = self.scalings(base)
        for j in range(self.n * self.is_complex):
            for sides in self.sides:
                moves.append({})
                for key, is_opposite in (each for side in sides for each in self.followers(side, j)):
                    moves[-1][key] = moves[-1].get(key, 0) + base[key] * (-1j if is_opposite else 1j)
        return moves

    def directions(self, base):
        """An orthonormal basis of the ways in which the outputs `base` can move by a choice alone."""
        found = []
        for move in self.moves(Reals(self.case, base)):
            for other in found:
                along = sum((value.conjugate() * move.get(key, 0)).real for key, value in other.items())
                move.update({key: move.get(key, 0) - along * value for key, value in other.items()})
            length = math.hypot(*map(abs, move.values()))
            if length > 1e-4:
                found.append({key: value / length for key, value in move.items() if value})
        return found

    def remove(self, directions, reals):
        reals = Reals(self.case, reals)
        for direction in directions:
            along = sum((value.conjugate() * reals[key]).real for key, value in direction.items())
            for key, value in direction.items():
                reals[key] -= along * value


class EigenvectorGauge(SchurGauge):
    """A pencil's eigenvalues are each free in scale, and its complex vectors in phase. The largest
    |Re| + |Im| in a vector is 1."""

    def __init__(self, case, ratios):
        self.case, self.ratios, self.n, self.is_complex = case, ratios, case.settings["n"], case.is_complex
        self.bases = [each for each in (case.VL, case.VR) if each.after.rows]

    def arrays(self):
        return self.ratios

    def scaled(self, base):
        return range(self.n)

    def vectors(self, base):
        """Each as the keys of its entries, with those of the imaginary parts if they are stored apart."""
        signs = [0 if self.is_complex else base[self.ratios[1], j, 0].real for j in range(self.n)]
        return [
            [[(each, i, j + k) for k in range(1 + (sign > 0))] for i in range(self.n)]
            for each in self.bases
            for j, sign in enumerate(signs)
            if sign >= 0
        ]

    def read(self, reals, vector):
        return [sum(reals[key] * 1j**k for k, key in enumerate(keys)) for keys in vector]

    def stored(self, vector, entries):
        return {
            key: entry if self.is_complex else (entry.real, entry.imag)[k]
            for keys, entry in zip(vector, entries)
            for k, key in enumerate(keys)
        }

    def align(self, base, reals):
        base, reals = Reals(self.case, base), Reals(self.case, reals)
        for vector in self.vectors(base):
            own = self.read(reals, vector)
            turn = unit(sum(a.conjugate() * b for a, b in zip(own, self.read(base, vector))))
            largest = max(abs((turn * a).real) + abs((turn * a).imag) for a in own)
            for key, value in self.stored(vector, [turn * a / largest for a in own]).items():
                reals[key] = value
        self.align_scales(base, reals)

    def has_order_of(self, base, reals):
        base, reals = Reals(self.case, base), Reals(self.case, reals)
        return all(abs(base[each, j, 0] - reals[each, j, 0]) < 0.01 for each in self.ratios for j in range(self.n))

    def moves(self, base):
        found = self.scalings(base)
        for vector in (each for each in self.vectors(base) if self.is_complex or len(each[0]) == 2):
            own = self.read(base, vector)
            top = max(own, key=lambda a: abs(a.real) + abs(a.imag))
            stretch = (unit(top.real) * top.imag - unit(top.imag) * top.real) * bool(top.real and top.imag)
            found.append(self.stored(vector, [(1j + stretch) * a for a in own]))
        return found
