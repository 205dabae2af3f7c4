"""Tests the route through FetchContent, which builds a plugin:  fetch.py FOLDER LLVM-VERSION

The repository that is fetched holds the working tree, committed or not. A second run in the same
folder builds only what has changed.
"""

import shlex
import sys
from pathlib import Path

from install.project import C_MODEL, ROOT, Project, changed, expect, guide

folder, version = Path(sys.argv[1]).resolve(), sys.argv[2]
project = Project(folder, prefix=folder)
section = guide("FetchContent")
repository = folder / "repository.git"
project.write({"model.c": C_MODEL, "CMakeLists.txt": changed(section.block("cmake"), "URL", repository.as_uri())})

git = f"git --git-dir=repository.git --work-tree={shlex.quote(str(ROOT))} -c user.name=test -c user.email="
project.run(f"git init -q --bare -b main repository.git; {git} add -A; {git} commit -q --allow-empty -m Snapshot")

# If this flag reached the plugin, no compiler could load it.
options = f"clang-{version}  -DCMAKE_CXX_FLAGS=-stdlib=libc++"
commands = changed(section.block("sh"), "clang-22", f"{options} -DLIGASE_CMAKE_ARGS=-DLIGASE_WERROR=ON")
project.check("export CXXFLAGS=-stdlib=libc++\n" + commands)

output = project.run("cmake --build build")
expect("Building" not in output, "nothing should be built", output)
edited = "build/_deps/ligase-src/rules/Rules.td"
output = project.check(f"""trap "sed -i '\\$d' {edited}" EXIT; echo // >> {edited}; cmake --build build; build/model""")
expect(0 <= output.find("Building Ligase") < output.find("model.c.o"), "the model should follow the plugin", output)
print(f"FetchContent gives the right gradient with clang {version}.")
