"""The generators. Each has a header that its cases start with, and most have a grammar."""

from fuzz.kinds import armadillo, control, eigen, loops, memory, shortcuts, std

KINDS = {module.KIND.name: module.KIND for module in (eigen, armadillo, std, shortcuts, memory, control, loops)}
