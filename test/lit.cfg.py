"""Configures lit for the whole suite. docs/testing.md describes its parts."""

import os
import sys
from pathlib import Path

import lit.formats

source, build = Path(config.source_dir), Path(config.build_dir)
sys.path.insert(0, str(source / "test"))

config.name = "Ligase"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".ll", ".td", ".test"]
config.excludes = ["harness", "__pycache__", "TunedTest.cpp", "ProductHandler.cpp"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.plugin = str(build / "lib" / "Ligase.so")

config.environment["PATH"] = os.pathsep.join([config.llvm_tools_dir, str(build / "bin"), os.environ["PATH"]])
config.environment["PYTHONPATH"] = str(source / "test")
config.environment["OPENBLAS_NUM_THREADS"] = "1"
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS64_DIR", "MKL_DIR", "LIGASE_FINE_STRIPS"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

ilp64 = os.environ.get("OPENBLAS64_DIR")
if ilp64:
    config.available_features.add("ilp64")

config.substitutions += [
    ("%clangxx", f"clang++ -fpass-plugin={config.plugin} -I{source / 'include'}"),
    ("%clang", f"clang -fpass-plugin={config.plugin} -I{source / 'include'}"),
    ("%opt", f"opt -load-pass-plugin={config.plugin}"),
    ("%example_plugin", str(build / "test" / "LigaseExample.so")),
    ("%plugin", config.plugin),
    ("%tblgen", f"ligase-tblgen -I {source / 'rules'}"),
    ("%ilp64", f"{ilp64}/libopenblas64_.so.0 -Wl,-rpath,{ilp64}"),
    ("%python", sys.executable),
    ("%root", str(source)),
    ("%build", str(build)),
]
