"""Source text as a tree, so that a program stays valid when pieces of it are taken away."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

# What a piece of text stands for, with its dimensions: ("m", (3, 4)) is a 3 by 4 matrix.
Sort = tuple[str, tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Node:
    """Nodes are compared by identity, and one may have several parents."""

    text: str  # Each `$` stands for one of the children, and `@` for the seed.
    children: tuple["Node", ...] = ()
    # Text that must stand elsewhere for this to be valid, such as the declaration of a variable.
    needs: tuple["Node", ...] = ()
    section: str = ""  # Where a need stands; see `case.py`.
    sort: Sort | None = None  # Any node of the same sort can take this one's place.
    simplest: Callable[[], "Node"] | None = None  # So can the node that this makes.
    inputs: int = 0  # How much of the input array the text reads.
    squares: tuple[tuple[int, int], ...] = ()  # The first input and the order of each square matrix that it reads.
    # "single" rounds active values to single precision. Ligase may refuse what is "refusable", and
    # without LTO what is "far".
    marks: tuple[str, ...] = ()

    def __str__(self) -> str:
        first, *rest = self.text.split("$")
        return first + "".join(f"{child}{piece}" for child, piece in zip(self.children, rest, strict=True))

    def walk(self) -> list["Node"]:
        """Every node once, each after those that it depends on."""
        found: dict[Node, None] = {}

        def visit(node: Node) -> None:
            if node not in found:
                for each in (*node.children, *node.needs):
                    visit(each)
                found[node] = None

        visit(self)
        return list(found)

    def replaced(self, old: "Node", new: "Node") -> "Node":
        """Nodes that do not depend on `old` keep their identity."""
        copies = {old: new}
        for node in self.walk():
            if node is not old and any(each in copies for each in (*node.children, *node.needs)):
                children = tuple(copies.get(each, each) for each in node.children)
                copies[node] = replace(node, children=children, needs=tuple(copies.get(e, e) for e in node.needs))
        return copies.get(self, self)

    def substitutes(self) -> Iterator["Node"]:
        """Smaller nodes that can take this one's place, the smallest first."""
        if self.simplest:
            yield self.simplest()
        if self.sort:
            yield from (node for node in self.walk()[:-1] if node.sort == self.sort and node.simplest)
