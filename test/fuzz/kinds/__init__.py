"""The generators. Each has a header that its cases start with, and most have a grammar."""

from fuzz.kinds import armadillo, control, eigen, loops, memory, products, shortcuts, std, threads

MODULES = (eigen, armadillo, std, shortcuts, memory, control, loops, products, threads)
KINDS = {module.KIND.name: module.KIND for module in MODULES}
