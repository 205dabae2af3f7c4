"""The records' signatures, as the generator prints them."""

import json
from dataclasses import dataclass
from types import SimpleNamespace


@dataclass
class Routine:
    name: str
    precision: str
    twin: str  # The same routine in double precision.
    is_lapack: bool
    arguments: list

    @property
    def is_complex(self):
        return self.precision in "cz"

    @property
    def is_single(self):
        return self.precision in "sc"

    @property
    def operands(self):
        return [a for a in self.arguments if a.role in ("scalar", "array")]

    @property
    def has_matrix(self):
        return any(a.rank == 2 for a in self.operands)

    def parts(self, operand):
        """The number of reals in one of its entries."""
        return 2 if self.is_complex and not operand.real else 1

    def integers(self):
        """The names of all that is not floating point, in the order of the unit's array."""
        names = ["layout"] + [a.name for a in self.arguments if a.role in ("flag", "size", "info")]
        return names + ["step_" + a.name for a in self.arguments if a.role == "array"]


def read_routines(build):
    records = json.loads((build / "generated" / "signatures.json").read_text())
    return [
        Routine(
            name,
            precision,
            record["names"][{"s": "d", "c": "z"}.get(precision, precision)],
            record["lapack"],
            [SimpleNamespace(**argument) for argument in record["arguments"]],
        )
        for record in records
        for precision, name in record["names"].items()
    ]
