"""OpenMP regions over shared and private memory. Half of the cases are second derivatives."""

from fuzz.case import Kind
from fuzz.lanes import REQUESTS, Statements

KIND = Kind(
    "threads",
    ".c",
    lambda seed: Statements("threads", seed).lanes_case(depth=4, share_of_second=0.5, widths=[1, 1, 1, 2, 3, 4]),
    flags=("-std=gnu17", "-fopenmp"),
    libraries=("-fopenmp", "-lopenblas", "-lm"),
    requests=REQUESTS,
)
