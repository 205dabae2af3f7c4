"""Loops of products and solves, whose calls are joined across lanes and across iterations."""

from fuzz.case import Kind
from fuzz.lanes import REQUESTS, Statements

KIND = Kind(
    "products",
    ".c",
    lambda seed: Statements("products", seed).lanes_case(depth=3, share_of_second=0.1, widths=[1, 1, 3, 4, 7, 18]),
    flags=("-std=gnu17",),
    libraries=("-lopenblas", "-lm"),
    requests=REQUESTS,
)
