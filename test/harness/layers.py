"""Checks the direction of the includes in the plugin:  python -m harness.layers LIB"""

import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the bottom up, as in docs/design.md.
LAYERS = [
    "Support",
    "Library",
    "Julia",
    "Request",
    "Amendments",
    "Armadillo",
    "Prepare",
    "Eigen",
    "Analysis",
    "Shortcuts",
    "Undo",
    "Strips",
    "Tape",
    "Emit",
    "Handlers",
    "Driver",
    "Plugin",
]

lib = Path(sys.argv[1])
# A header and its source count as one.
includes: defaultdict[Path, set[Path]] = defaultdict(set)
for file in sorted([*lib.rglob("*.h"), *lib.rglob("*.cpp")]):
    own = file.relative_to(lib).with_suffix("")
    named = {Path(name) for name in re.findall(r'#include "(\S+)\.h"', file.read_text())}
    includes[own] |= {each for each in named if each.parts[0] in LAYERS and each != own}

faults: list[str] = []
for own, named in includes.items():
    for other in sorted(named):
        if LAYERS.index(other.parts[0]) > LAYERS.index(own.parts[0]):
            faults.append(f"{own} includes {other}, which is above it")
        elif other.parts[0] == "Handlers" and other.parts[:2] != own.parts[:2]:
            faults.append(f"{own} includes another handler's {other}")
try:
    TopologicalSorter(includes).prepare()
except CycleError as cycle:
    faults.append("a cycle of includes: " + ", ".join(map(str, cycle.args[1])))
print(*faults, f"{len(faults)} faults", sep="\n")
