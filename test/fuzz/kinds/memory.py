"""C programs that send values and addresses along unusual routes through memory and bits."""

from fuzz.case import Kind
from fuzz.grammar import Generator, Rule
from fuzz.tree import Node, Sort

INPUTS, MOST_ROUNDS = 24, 3
# Each round reads the inputs at another offset, so that it overwrites memory with other values.
LOOP = """const double *const inputs = x;
double total = 0;
for (int round = 0;; round++) {
x = inputs + round;"""


class Memory(Generator):
    def __init__(self, seed: int) -> None:
        super().__init__("memory", seed)
        self.in_use = ["arithmetic", "values", "addresses", "arrays", "reuse", "scratch"]
        if self.rng.random() < 0.12:
            self.in_use.append("floats")
        # A refusal hides whatever else is wrong, so most cases allow none, and the others have one cause.
        self.doubtful: Rule | None = None
        if self.rng.random() < 0.35:
            table = self.rng.choice(["bits", "bits", "bytes", "encoded", "routes", "far", "far", "text"])
            self.doubtful = self.choose(self.tables[table])
        self.has_doubtful = False

    def take_inputs(self, count: int) -> int:
        return self.rng.randrange(INPUTS - MOST_ROUNDS - count + 1)

    def expand(self, sort: Sort, depth: int) -> Node:
        rule = self.doubtful
        if rule and not self.has_doubtful and sort[0] in rule.sorts and self.rng.random() < 0.5:
            self.has_doubtful = True
            return self.derive(rule, sort, depth)
        return super().expand(sort, depth)

    def case(self) -> Node:
        scalar: Sort = ("s", ())
        rounds = self.rng.choice([1, 1, 2, MOST_ROUNDS])
        value = self.derive(self.choose(self.tables["results"]), scalar, self.rng.choice([2, 2, 3, 3, 4]))
        if self.doubtful and not self.has_doubtful:
            return self.case()
        if rounds == 1:
            return value
        opening = Node("", needs=(Node(LOOP, section="local"),))
        closing = Node(f"total = result;\nif (round + 1 < {rounds} + zero) continue;", section="cleanup")
        needs = (closing, Node("}", section="ending"))
        return Node(f"${self.constant()} * total + $", (opening, value), needs, sort=scalar, inputs=INPUTS)


KIND = Kind(
    "memory", ".c", lambda seed: Memory(seed).case(), flags=("-std=gnu17",), libraries=("-lm",), tests_equality=True
)
