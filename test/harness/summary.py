"""Prints the totals of lit's JSON report. With CI set, a skipped test fails."""

import json
import os
import sys
from pathlib import Path

codes = [test["code"] for test in json.loads(Path(sys.argv[1]).read_text())["tests"]]
passed = codes.count("PASS")
skipped = 0 if os.environ.get("CI") else codes.count("UNSUPPORTED")
known = codes.count("XFAIL")
failed = len(codes) - passed - skipped - known - codes.count("EXCLUDED")
print(
    f"{passed} passed, {failed} failed"
    + f", {known} known to fail" * bool(known)
    + f", {skipped} skipped" * bool(skipped)
)
sys.exit(1 if failed or not passed else 0)
