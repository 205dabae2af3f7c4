"""A user's project, in an empty folder outside the checkout, made from the text of the manual."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Section:
    """The text under one heading of a page."""

    page: str
    heading: str

    def block(self, language: str) -> str:
        text = (ROOT / self.page).read_text()
        start = re.search(rf"^#+ {re.escape(self.heading)}$", text, re.MULTILINE)
        assert start, f"{self.page} has no heading '{self.heading}'"
        own = text[start.end() :].split("\n## ")[0]
        found = re.search(rf"^```{language}\n(.*?)^```", own, re.MULTILINE | re.DOTALL)
        assert found, f"'{self.heading}' has no block of {language}"
        return found[1]


def guide(heading: str) -> Section:
    return Section("docs/getting-started.md", heading)


def front_page(heading: str) -> Section:
    return Section("README.md", heading)


C_MODEL = guide("Getting started").block("c")
FORTRAN_MODEL = Section("docs/fortran.md", "Fortran").block("fortran")


def changed(text: str, old: str, new: str) -> str:
    assert old in text, f"'{old}' is not in:\n{text}"
    return text.replace(old, new)


def expect(holds: object, fault: str, output: str = "") -> None:
    if not holds:
        sys.exit(f"{output[-6000:]}\n{fault}")


@dataclass
class Project:
    folder: Path
    prefix: Path

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists() or path.read_text() != text:
                path.write_text(text)

    def run(self, script: str, fails: bool = False) -> str:
        done = subprocess.run(
            ["bash", "-euc", script],
            cwd=self.folder,
            env={**os.environ, "PREFIX": str(self.prefix)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        expect(bool(done.returncode) == fails, f"exit {done.returncode} from:\n{script}", done.stdout)
        return done.stdout

    def check(self, script: str, model: str = C_MODEL) -> str:
        """The script must end by printing what the comments of the model promise."""
        promised = re.findall(r"(?://|!) Prints (.*)", model)
        output = self.run(script)
        expect(promised and output.splitlines()[-len(promised) :] == promised, f"wanted {promised}", output)
        return output

    def check_refusal(self, script: str, message: str) -> None:
        output = self.run(script, fails=True)
        expect(re.search(message, " ".join(output.split())), f"wanted '{message}'", output)
