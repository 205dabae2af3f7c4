"""Chooses how a block of seeds is compiled."""

import random
import re
import subprocess
from dataclasses import dataclass

LEVELS = ("2", "3", "0", "1", "s")
# With "together" the functions and their requests are in one file, and with "apart" in two.
LTO = ("off", "apart", "together")
STRIPS = ("default", "fine")

# Only intrinsics and system code use these, so a processor that has them is as good as one without.
NEVER_EMITTED = re.compile(
    r"aes|amx-.*|cldemote|clflushopt|clwb|clzero|enqcmd|fsgsbase|hreset|invpcid|kl|lwp|movdir.*|mwaitx|pconfig|pku"
    r"|prefetchi|ptwrite|rdp.*|rdrnd|rdseed|serialize|sgx|sha|shstk|tsxldtrk|uintr|waitpkg|wbnoinvd|widekl|xsave.*"
)


@dataclass(frozen=True)
class Configuration:
    level: str
    lto: str
    march: str  # This and `mtune` are "default" for no flag.
    mtune: str
    extras: tuple[str, ...]
    strips: str  # With "fine", even the shortest loops are cut into strips.

    def flags(self) -> list[str]:
        machine = [f"-{flag}={cpu}" for flag, cpu in (("march", self.march), ("mtune", self.mtune)) if cpu != "default"]
        return [f"-O{self.level}", *machine, *["-flto"] * (self.lto != "off"), *self.extras]

    def __str__(self) -> str:
        return (
            " ".join(self.flags())
            + ", requests apart" * (self.lto == "apart")
            + ", fine strips" * (self.strips == "fine")
        )


class Processors:
    """The processors that clang knows, and those whose code this machine can run."""

    def __init__(self, clang: str) -> None:
        def ask(text: str, *flags: str) -> subprocess.CompletedProcess[str]:
            command = [clang, "-xc", "-", "-S", "-emit-llvm", "-o", "-", *flags]
            return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

        def features(text: str, *flags: str) -> dict[str, set[str]]:
            found = re.findall(r'"target-cpu"="(.*?)" "target-features"="(.*?)"', ask(text, *flags).stdout)
            return {cpu: set(re.findall(r"\+([^,]+)", listed)) for cpu, listed in found}

        def valid_values(flag: str) -> list[str]:
            listed = re.search(r"valid target CPU values are: (.*)", ask("", f"{flag}=unknown").stderr)
            return listed[1].split(", ") if listed else []

        known = valid_values("-march")
        # Code that is tuned for any processor runs here.
        self.tunable = sorted(set(known) & set(valid_values("-mtune")))
        native = set().union(*features("void f(void) {}", "-march=native").values())
        probes = (f'__attribute__((target("arch={cpu}"))) void f{i}(void) {{}}' for i, cpu in enumerate(known))
        # Most processors differ little, so they are grouped by their widest vectors.
        self.runnable: dict[str, list[str]] = {}
        for cpu, needed in sorted(features("\n".join(probes)).items()):
            if all(NEVER_EMITTED.fullmatch(feature) for feature in needed - native):
                widest = next((each for each in ("avx512f", "avx2", "avx") if each in needed), "sse")
                self.runnable.setdefault(widest, []).append(cpu)

    def draw(self, kind: str, block: int) -> Configuration:
        """Five consecutive blocks have all the levels, and each level has LTO in two of five turns."""
        rng = random.Random(f"configuration {kind} {block}")
        lto = ("off", "apart", "off", rng.choice(LTO[1:]), "off")[(block + block // len(LEVELS)) % 5]
        march = rng.choice(rng.choice([["default", "default", "native"], *self.runnable.values()]))
        mtune = rng.choice(rng.choice([["default"], ["generic", *self.tunable]]))
        extras = [flag for flag, share in (("-DNDEBUG", 0.6), ("-g", 0.1)) if rng.random() < share]
        strips = "fine" if block % 3 else "default"
        return Configuration(LEVELS[block % len(LEVELS)], lto, march, mtune, tuple(extras), strips)
