"""Expression trees over Eigen."""

import random

from fuzz.algebra import Algebra
from fuzz.case import BLOCK, Kind
from fuzz.tree import Node

SUFFIXES = {"double": "d", "float": "f", "std::complex<double>": "cd", "std::complex<float>": "cf"}

# The table at a case's root: its share of the cases, and whether the sizes are dynamic.
# A decomposition or a product of dynamic size takes as long to compile as ten to thirty other cases.
THEMES = [
    (58, "common", False),
    (18, "common", True),
    (9, "products", False),
    (1.5, "products", True),
    (10, "geometry", False),
    (1.5, "triangles", False),
    (0.5, "triangles", True),
    (1.2, "decompositions", False),
    (0.3, "decompositions", True),
]


class Eigen(Algebra):
    def __init__(self, seed: int, sizes: list[int], scalar: str, is_dynamic: bool) -> None:
        super().__init__("eigen", seed, sizes, scalar)
        self.is_dynamic = is_dynamic
        field = "complex" if self.is_complex else "real"
        self.in_use = ["common", field, *(["dynamic"] if is_dynamic else ["fixed", "products"])]
        self.leaves = [f"{scalar.removeprefix('std::').split('<')[0]}-leaves"]
        if scalar == "double":
            self.leaves.append("dynamic-leaves" if is_dynamic else "fixed-leaves")

    def type_of(self, sizes: tuple[int, ...]) -> str:
        noun = "Vector" if len(sizes) == 1 else "Matrix"
        if self.is_dynamic or len(set(sizes)) == 1 and sizes[0] <= 4:
            return f"{noun}{'X' if self.is_dynamic else sizes[0]}{SUFFIXES[self.scalar]}"
        return f"{noun}<{self.scalar}, {', '.join(map(str, sizes))}>"


def generate(seed: int) -> Node:
    # A block has few types, because instantiating templates is most of the cost.
    block, rng = random.Random(f"eigen block {seed // BLOCK}"), random.Random(f"eigen theme {seed}")
    _, theme, is_dynamic = rng.choices(THEMES, [share for share, _, _ in THEMES])[0]
    fixed = [block.choice([2, 3, 4, 4]), block.choice([2, 3, 4, 5, 6])]
    other = block.choices(list(SUFFIXES)[1:], [6, 3, 1])[0]
    scalar = other if rng.random() < 0.15 and (theme != "geometry" or other == "float") else "double"
    # Below a size of 7 or so, a product does not use the blocked kernel.
    dynamic = [rng.randint(7, 9)] if theme == "products" and rng.random() < 0.6 else rng.sample(range(2, 8), 2)
    generator = Eigen(seed, dynamic if is_dynamic else fixed, scalar, is_dynamic)
    if theme == "common":
        return generator.case(generator.in_use, rng.choice([1, 2, 2, 2, 3]))
    if theme == "geometry":
        generator.in_use += ["geometry", "rotations"]
    tables = [theme, *["real-decompositions"] * (theme == "decompositions" and not generator.is_complex)]
    return generator.case(tables, rng.choice([1, 1, 2]))


KIND = Kind("eigen", ".cpp", generate, flags=("-std=c++17", "-isystem/usr/include/eigen3"))
