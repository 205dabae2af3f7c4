"""Expression trees over Armadillo."""

import random

from fuzz.algebra import Algebra
from fuzz.case import Kind
from fuzz.tree import Node

PREFIXES = {"double": "", "float": "f", "std::complex<double>": "cx_"}

# The table at a case's root, and its share of the cases. A call of LAPACK brings with it all the
# code by which Armadillo chooses a routine, and takes as long to compile as ten other cases.
THEMES = {"common": 80, "products": 16, "decompositions": 4}


class Armadillo(Algebra):
    def __init__(self, seed: int, sizes: list[int], scalar: str, is_fixed: bool) -> None:
        super().__init__("armadillo", seed, sizes, scalar)
        self.is_fixed = is_fixed
        self.in_use = ["common", "complex" if self.is_complex else "real"]
        self.leaves = [f"{'complex' if self.is_complex else scalar}-leaves"]

    def type_of(self, sizes: tuple[int, ...]) -> str:
        fixed = f"::fixed<{', '.join(map(str, sizes))}>" * self.is_fixed
        return PREFIXES[self.scalar] + ("vec" if len(sizes) == 1 else "mat") + fixed


def generate(seed: int) -> Node:
    rng = random.Random(f"armadillo theme {seed}")
    theme = rng.choices(list(THEMES), list(THEMES.values()))[0]
    scalar = rng.choices(list(PREFIXES), [88, 6, 6])[0]
    # Up to 16 entries are stored inline, and products up to 4 by 4 do without BLAS.
    generator = Armadillo(seed, rng.sample(range(2, 8), 2), scalar, is_fixed=rng.random() < 0.1)
    if theme == "common":
        return generator.case(generator.in_use, rng.choice([1, 1, 2, 2, 3]))
    tables = [theme, *["real-decompositions"] * (theme == "decompositions" and not generator.is_complex)]
    return generator.case(tables, rng.choice([1, 1, 2]))


KIND = Kind("armadillo", ".cpp", generate, ("-std=c++17", "-DARMA_DONT_USE_WRAPPER"), ("-lopenblas",))
