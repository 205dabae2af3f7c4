"""Checks the examples of the manual:  python -m harness.manual SOURCE PLUGIN"""

import re
import subprocess
import sys
from pathlib import Path

source, plugin = Path(sys.argv[1]), sys.argv[2]
records = "".join(file.read_text() for file in (source / "rules").glob("*.td"))
options = [
    "-O2",
    f"-fpass-plugin={plugin}",
    f"-I{source / 'include'}",
    "-isystem/usr/include/eigen3",
    "-isystem/usr/include/suitesparse",
    "-Wall",
    "-Wextra",
]
compilers = {"c": ["clang"], "cpp": ["clang++", "-std=c++20"]}


def leads_somewhere(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


for page in [*sorted(source.glob("*.md")), *sorted((source / "docs").glob("*.md"))]:
    for link in re.findall(r"\]\((?!http)(\S+?)\)", re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())):
        if not leads_somewhere(page, link):
            print(f"{page.name}: the link to {link} is wrong")
    for language, code in re.findall(r"^```(c|cpp|tablegen)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "tablegen":
            is_right = code in records
        else:
            example = Path(f"example.{language}")
            example.write_text(code)
            libraries = " ".join(re.findall(r"^// flags: (.*)", code, re.MULTILINE)).split()
            subprocess.run([*compilers[language], *options, example, *libraries, "-lopenblas", "-lm"], check=True)
            printed = subprocess.run(["./a.out"], check=True, capture_output=True, text=True).stdout
            is_right = printed.splitlines() == re.findall(r"// Prints (.*)", code)
        print(f"{page.name}: {language} is {'right' if is_right else 'wrong'}")
