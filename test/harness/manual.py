"""Checks the examples of the manual:  python -m harness.manual SOURCE PLUGIN"""

import re
import subprocess
import sys
from pathlib import Path

source, plugin = Path(sys.argv[1]), sys.argv[2]
records = "".join(file.read_text() for file in (source / "rules").glob("*.td"))
options = ["-O2", f"-fpass-plugin={plugin}", f"-I{source / 'include'}", "-Wall", "-Wextra"]
compilers = {"c": ["clang"], "cpp": ["clang++", "-std=c++20"]}
for page in [source / "README.md", *sorted((source / "docs").glob("*.md"))]:
    for language, code in re.findall(r"^```(c|cpp|tablegen)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "tablegen":
            is_right = code in records
        else:
            example = Path(f"example.{language}")
            example.write_text(code)
            subprocess.run([*compilers[language], *options, example, "-lopenblas", "-lm"], check=True)
            printed = subprocess.run(["./a.out"], check=True, capture_output=True, text=True).stdout
            is_right = printed.splitlines() == re.findall(r"// Prints (.*)", code)
        print(f"{page.name}: {language} is {'right' if is_right else 'wrong'}")
