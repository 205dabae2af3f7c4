"""Fails if code in tools/ or lib/ names a routine:  python -m harness.names SOURCE BUILD"""

import json
import re
import sys
from pathlib import Path

source, build = map(Path, sys.argv[1:])
records = json.loads((build / "generated" / "signatures.json").read_text())
names = {name for record in records for name in (record["record"], *record["names"].values())}
# These are plain English too, and are looked for only with their precision's letter.
names -= {"copy", "swap"}
pattern = re.compile(rf"(?<![A-Za-z0-9])({'|'.join(names)})(?![A-Za-z])")
files = [file for folder in ("tools", "lib") for file in (source / folder).rglob("*") if file.suffix in (".h", ".cpp")]
# These say which routine each of Eigen's kernels is, as a table of symbols would. They hold no rule.
files = [file for file in files if file.parent != source / "lib" / "Eigen"]
found = [
    f"{file}:{number}: {line.strip()}"
    for file in files
    for number, line in enumerate(file.read_text().splitlines(), 1)
    if pattern.search(line.partition("//")[0])
]
sys.exit("\n".join(found) or (None if files else "no sources were found"))
