"""Cuts a failing case down for as long as it fails in the same way."""

from dataclasses import replace

from fuzz.case import Case
from fuzz.judge import Judge, Verdict
from fuzz.tree import Node

MOST_BUILDS = 80


def in_order(case: Case, company: list[Case]) -> list[Case]:
    return sorted([case, *company], key=lambda each: each.seed)


class Reducer:
    def __init__(self, judge: Judge, case: Case, verdict: Verdict) -> None:
        self.judge, self.case, self.verdict = judge, case, verdict
        # What the optimiser inlines depends on the other callers, so a case may fail only in company.
        self.company: list[Case] = []

    def cases(self) -> list[Case]:
        return in_order(self.case, self.company)

    def attempt(self, case: Case, company: list[Case]) -> bool:
        """Adopts the two if the case still fails."""
        if self.judge.builds >= MOST_BUILDS:
            return False
        verdict = self.judge.verdicts(in_order(case, company))[case.seed]
        if verdict.outcome is not self.verdict.outcome or not verdict.fails(case):
            return False
        self.case, self.company, self.verdict = case, company, verdict
        return True

    def reduce_company(self, batch: list[Case]) -> None:
        self.company = [each for each in batch if each is not self.case]
        self.attempt(self.case, [])
        while (half := len(self.company) // 2) and (
            self.attempt(self.case, self.company[:half]) or self.attempt(self.case, self.company[half:])
        ):
            pass

    def reduce_case(self) -> None:
        """From the root down, so that large pieces go first."""
        tried: set[Node] = set()
        while len(self.company) < 4 and (left := [node for node in self.case.root.walk() if node not in tried]):
            node = left[-1]
            tried.add(node)
            for smaller in node.substitutes():
                known = set(self.case.root.walk())
                if self.attempt(replace(self.case, root=self.case.root.replaced(node, smaller)), self.company):
                    # The nodes above it are new copies of ones that have had their turn.
                    tried |= set(self.case.root.walk()) - known
                    break
