"""Expression trees over a library of matrices, whose sorts are s, v ROWS and m ROWS COLUMNS.

The sorts S, V and M are variables that hold such values, and `^` is a variable of the rule's own sort.
The sorts `freshv` and `freshm` are inputs that nothing else uses, which keep an operand from being singular.
"""

from abc import ABC, abstractmethod
from dataclasses import replace

from fuzz.grammar import Bindings, Generator
from fuzz.tree import Node, Sort


class Algebra(Generator, ABC):
    def __init__(self, grammar: str, seed: int, sizes: list[int], scalar: str) -> None:
        super().__init__(grammar, seed)
        self.sizes, self.scalar = sizes, scalar
        self.is_complex = "complex" in scalar
        self.real = "float" if "float" in scalar else "double"
        self.variables: dict[Sort, list[Node]] = {}

    @abstractmethod
    def type_of(self, sizes: tuple[int, ...]) -> str:
        """The type of a variable that holds a vector or a matrix."""

    def constant(self) -> str:
        return super().constant() + "f" * (self.real == "float")

    def variable(self, name: str, sort: Sort, bound: Bindings) -> str:
        def size(letter: str) -> int:
            return int(bound.setdefault(letter, str(self.rng.choice(self.sizes))))

        match name:
            case "r" | "c" | "k":
                return str(size(name))
            case "i" | "j" | "l":
                return str(self.rng.randrange(size({"i": "r", "j": "c", "l": "k"}[name])))
            case "S":
                return self.scalar
            case "R":
                return self.real
            case "T":
                return self.type_of(sort[1])
            case _ if name[0] == "T":
                return self.type_of(tuple(map(size, name[1:])))
        return super().variable(name, sort, bound)

    def named(self, sort: Sort, depth: int) -> Node:
        """Variables are never written after their definition, so any can be used again."""
        known = self.variables.setdefault(sort, [])
        if known and self.rng.random() < 0.2:
            return self.rng.choice(known)
        value = super().expand(sort, depth)
        if not value.text.isidentifier():
            name = self.variable("t", sort, {})
            declared = self.type_of(sort[1]) if sort[1] else self.scalar
            value = Node(name, needs=(Node(f"const {declared} {name} = $;", (value,), section="local"),))
        elif value.simplest:
            # Only another variable could take its place.
            value = replace(value, sort=None, simplest=None)
        known.append(value)
        return value

    def expand(self, sort: Sort, depth: int) -> Node:
        name, sizes = sort
        if name.startswith("fresh"):
            return self.leaf((name[-1], sizes))
        if name in ("S", "V", "M"):
            return self.named((name.lower(), sizes), depth)
        if name in ("v", "m") and self.rng.random() < (0.5 if depth <= 0 else 0.1):
            return self.named(sort, depth)
        return super().expand(sort, depth)

    def hole(self, name: str, sizes: tuple[int, ...], sort: Sort, depth: int) -> Node:
        if name in ("^", "fresh"):
            name, sizes = sort[0].upper() if name == "^" else name + sort[0], sort[1]
        return super().hole(name, sizes, sort, depth)

    def case(self, tables: list[str], depth: int) -> Node:
        """Applies one rule of the tables, and reduces its value to a double."""
        rule = self.choose([rule for table in tables for rule in self.tables[table]])
        name = self.rng.choice(rule.sorts)
        letters = rule.dimensions or {"v": ["r"], "m": ["r", "c"]}.get(name, [])
        drawn = {letter: int(letter) if letter.isdigit() else self.rng.choice(self.sizes) for letter in letters}
        sort = (name, tuple(drawn[letter] for letter in letters))
        value = self.derive(rule, sort, depth)
        if sort[1]:
            result = self.variable("t", sort, {})
            definition = Node(f"const {self.type_of(sort[1])} {result} = $;", (value,), section="local")
            value = Node(result, needs=(definition,))
        return Node("weigh($)", (value,), marks=("single",) * (self.real == "float"))
