"""The records' signatures, as the generator prints them."""

import json
from dataclasses import dataclass
from types import SimpleNamespace


@dataclass
class Routine:
    name: str
    record: str
    precision: str
    twin: str  # The same routine in double precision, if there is one.
    is_lapack: bool
    is_estimate: bool
    is_outlined: bool
    writes_on_failure: bool
    has_layout: bool
    arguments: list

    @property
    def is_complex(self):
        return self.precision in "cz"

    @property
    def is_single(self):
        return self.precision in "sc"

    @property
    def operands(self):
        """Those that have floats of their own."""
        return [a for a in self.arguments if a.role in ("scalar", "array") and not a.sharesAddress]

    def with_role(self, *roles):
        return [a for a in self.arguments if a.role in roles]

    def is_written(self, operand):
        following = self.arguments[self.arguments.index(operand) + 1 :]
        return operand.writes or any(a.sharesAddress for a in following[:1])

    def parts(self, operand):
        """The number of reals in one of its entries."""
        return 2 if self.is_complex and operand.holds == "number" else 1

    def real_type(self, operand):
        return "float" if self.is_single and operand.holds != "double" else "double"

    def integers(self):
        """The names in the unit's array of integers, in order. The pivots follow them."""
        names = ["layout", "room", "pivot_count"]
        names += [a.name for a in self.with_role("flag", "size", "integer", "count", "position", "info")]
        names += ["step_" + a.name for a in self.arguments if a.hasStride]
        return names + ["reals_" + a.name for a in self.operands]


def read_routines(build):
    records = json.loads((build / "generated" / "signatures.json").read_text())
    return [
        Routine(
            name,
            record["record"],
            precision,
            record["names"].get({"s": "d", "c": "z"}.get(precision, precision)),
            record["lapack"],
            record["estimate"],
            record["outlined"],
            record["writesOnFailure"],
            record["layout"],
            [
                SimpleNamespace(**argument)
                for argument in record["arguments"]
                if argument["inComplex"] or precision in "sd"
            ],
        )
        for record in records
        for precision, name in record["names"].items()
    ]
