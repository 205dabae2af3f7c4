"""Expressions over the containers, algorithms and vocabulary types of the C++ library."""

from fuzz.case import Kind
from fuzz.grammar import Generator
from fuzz.tree import Node


def generate(seed: int) -> Node:
    generator = Generator("std", seed)
    generator.in_use = ["numbers", "callables", "vocabulary", "objects", "exceptions", "containers", "algorithms"]
    if generator.rng.random() < 0.1:
        generator.in_use.append("floats")
    depth = generator.rng.choice([1, 1, 1, 1, 2, 2, 2, 3])
    if generator.rng.random() < 0.45:
        return Node("weigh($)", (generator.expand(("vec", ()), depth),))
    return generator.expand(("s", ()), depth)


KIND = Kind("std", ".cpp", generate, flags=("-std=c++20", "-Wno-deprecated-declarations"))
