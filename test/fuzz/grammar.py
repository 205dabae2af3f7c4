"""Draws source text from a grammar. docs/fuzzing.md describes the notation."""

import math
import random
import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from fuzz.tree import Node, Sort

HEAD = re.compile(r"([\w|]+)((?: \w+)*)(?: \*([\d.]+))?:\s*(.*)")
SECTION = re.compile(
    r"(let|shared|global|top|far|local|cleanup|parameter|argument|marked|before|shadow|after):(?: |$)(.*)"
)
CHOICE = re.compile(r"`([^`]*)`")
VARIABLE = re.compile(r"#([A-Za-z]+)")
HOLE = re.compile(r"\$\[([^]]*)\]")

Bindings = dict[str, str]


@dataclass
class Rule:
    sorts: list[str]
    dimensions: list[str]  # Numbers, or letters that stand for any.
    weight: float
    marks: list[str]  # Those of its table.
    text: str
    sections: list[tuple[str, str]] = field(default_factory=list)

    def match(self, sort: Sort) -> Bindings | None:
        name, sizes = sort
        bound: Bindings = {}
        for pattern, size in zip(self.dimensions, map(str, sizes)):
            if size != (pattern if pattern.isdigit() else bound.setdefault(pattern, size)):
                return None
        return dict(zip("rc", map(str, sizes))) | bound if name in self.sorts else None


@cache
def read_tables(name: str) -> dict[str, list[Rule]]:
    tables: dict[str, list[Rule]] = {}
    for line in (Path(__file__).parent / "kinds" / f"{name}.grammar").read_text().splitlines():
        if not line or line.startswith("//"):
            continue
        if line.startswith("["):
            title, *marks = line.strip("[]").split()
            rules = tables.setdefault(title, [])
        elif head := HEAD.fullmatch(line):
            rules.append(Rule(head[1].split("|"), head[2].split(), float(head[3] or 1), marks, head[4]))
        elif section := SECTION.fullmatch(line.strip()):
            rules[-1].sections.append((section[1], section[2]))
        elif line.startswith(" ") and rules[-1].sections:
            title, text = rules[-1].sections.pop()
            rules[-1].sections.append((title, f"{text}\n{line[4:]}"))
        else:
            raise ValueError(f"{name}.grammar: cannot read '{line}'")
    return tables


class Generator:
    """Expands sorts by the rules of the tables in use, and at depth 0 by those of the table `leaves`."""

    def __init__(self, grammar: str, seed: int) -> None:
        self.tables = read_tables(grammar)
        self.rng = random.Random(f"{grammar} {seed}")
        self.in_use: list[str] = []
        self.leaves = ["leaves"]
        self.names = self.inputs = 0

    def variable(self, name: str, sort: Sort, bound: Bindings) -> str:
        """The value of a variable that neither the rule's head nor a `let` binds."""
        if name not in ("t", "g"):
            raise ValueError(f"#{name} is not bound")
        self.names += 1
        return f"t{self.names}" if name == "t" else f"g{self.names}_@"

    def pick(self, choices: str) -> str:
        return self.rng.choice(choices.split(" | "))

    def constant(self) -> str:
        return f"{self.rng.choice([*range(31, 50), *range(51, 98), *range(110, 160)]) / 100}"

    def take_inputs(self, count: int) -> int:
        """The index of the first of so many inputs."""
        self.inputs += count
        return self.inputs - count

    def matches(self, tables: list[str], sort: Sort) -> list[Rule]:
        return [rule for table in tables for rule in self.tables[table] if rule.match(sort) is not None]

    def choose(self, rules: list[Rule]) -> Rule:
        return self.rng.choices(rules, [rule.weight for rule in rules])[0]

    def leaf(self, sort: Sort) -> Node:
        return self.apply(self.choose(self.matches(self.leaves, sort)), sort, 0)

    def expand(self, sort: Sort, depth: int) -> Node:
        """A sort that has no leaves takes its rules at any depth."""
        rules = self.matches(self.in_use, sort)
        if not rules or depth <= 0 and self.matches(self.leaves, sort):
            return replace(self.leaf(sort), sort=sort)
        return self.derive(self.choose(rules), sort, depth)

    def derive(self, rule: Rule, sort: Sort, depth: int) -> Node:
        """Applies a rule so that a reduction can undo it."""
        simplest = (lambda: self.leaf(sort)) if self.matches(self.leaves, sort) else None
        return replace(self.apply(rule, sort, depth), sort=sort, simplest=simplest)

    def hole(self, name: str, sizes: tuple[int, ...], sort: Sort, depth: int) -> Node:
        """`_` is the sort of the rule itself. Most operands are shallower than they may be."""
        return self.expand(sort if name == "_" else (name, sizes), depth - 1 - (self.rng.random() < 0.3))

    def apply(self, rule: Rule, sort: Sort, depth: int) -> Node:
        bound = rule.match(sort) or {}
        reach = 0
        squares: list[tuple[int, int]] = []

        def value(name: str) -> str:
            if name == "C":
                return self.constant()
            if name not in bound:
                bound[name] = self.variable(name, sort, bound)
            return bound[name]

        def size(word: str) -> int:
            """A sum of products of numbers and variables."""
            terms = [term.split("*") for term in word.split("+")]
            return sum(math.prod(int(each if each.isdigit() else value(each)) for each in term) for term in terms)

        def spell(text: str) -> str:
            text = CHOICE.sub(lambda found: self.pick(found[1]), text)
            return VARIABLE.sub(lambda found: value(found[1]), text)

        def build(text: str, section: str) -> Node:
            children = []

            def fill(found: re.Match[str]) -> str:
                nonlocal reach
                first, *rest = found[1].split()
                if first == "x":
                    start = self.take_inputs(size(rest[0]))
                    reach = max(reach, start + size(rest[0]))
                    if rest[0] == "r*c" and size("r") == size("c"):
                        squares.append((start, size("r")))
                    return str(start)
                children.append(self.hole(first, tuple(map(size, rest)), sort, depth))
                return "$"

            return Node(HOLE.sub(fill, spell(text)), tuple(children), section=section)

        needs = []
        for section, text in rule.sections:
            if section == "let":
                name, _, choices = text.partition(" = ")
                bound[name] = spell(self.pick(choices))
            else:
                needs.append(build(text, section))
        node = build(rule.text, "")
        return replace(node, needs=tuple(needs), inputs=reach, squares=tuple(squares), marks=tuple(rule.marks))
