"""Code that skips work at exact values, which it is given at every point that is judged."""

from fuzz.case import Kind
from fuzz.grammar import Generator
from fuzz.tree import Node


def generate(seed: int) -> Node:
    generator = Generator("shortcuts", seed)
    generator.in_use = ["shortcuts"]
    depth = generator.rng.choice([1, 2, 2, 3])
    if generator.rng.random() < 0.6:
        return Node("weigh($)", (generator.expand(("vec", ()), depth),))
    return generator.expand(("s", ()), depth)


KIND = Kind("shortcuts", ".cpp", generate, flags=("-std=c++20",))
