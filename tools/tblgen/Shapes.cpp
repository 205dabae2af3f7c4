// Checks a formula's sizes. They depend on flags only through whether those
// transpose, so trying each combination decides the question exactly.
#include "Formula.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

namespace {

struct Sizes {
  StringRef Rows = "1", Cols = "1";

  bool operator==(const Sizes &) const = default;
  std::string str() const { return (Rows + " by " + Cols).str(); }
};

class ShapeChecker {
public:
  ShapeChecker(const Signature &Sig, ArgumentSet Transposing, const Place &At)
      : Sig(Sig), Transposing(Transposing), At(At) {}

  void check(const Assignment &Statement) const {
    const Sizes Target = sizesOf(*Statement.Target), Value = sizesOf(*Statement.Value);
    require(Target == Value || !Statement.Value->isLinear(),
            "a tangent that is " + Target.str() + " is set to one that is " + Value.str());
  }

private:
  void require(bool Condition, const Twine &Message) const {
    std::string When;
    for (const auto [I, A] : enumerate(Sig.Arguments))
      if (Transposing >> I & 1)
        When += ((When.empty() ? " when $" : " and $") + A.Name + " is " +
                 A.Flag->getValueAsString("transposes").take_front())
                    .str();
    At.require(Condition, "wrong shape: " + Message + When);
  }

  bool transposes(std::optional<unsigned> Flag) const { return Flag && Transposing >> *Flag & 1; }

  StringRef sizeOf(const Extent &E) const {
    return Sig[transposes(E.Flag) ? E.Turned : E.Plain].Name;
  }

  Sizes sizesOf(const OperandShape &Shape) const {
    if (Shape.rank() == 0)
      return {};
    return {sizeOf(Shape.Extents.front()), Shape.rank() == 1 ? "1" : sizeOf(Shape.Extents.back())};
  }

  Sizes sizesOf(const Expr &E) const {
    if (E.Kind == Op::Number)
      return {};
    if (E.Kind == Op::Temporary)
      return sizesOf(*E.Definition);
    if (E.Operands.empty())
      return sizesOf(Sig[E.Index].OnEntry);
    const Sizes First = sizesOf(*E.Operands.front());
    const Sizes Last = E.Operands.size() == 1 ? First : sizesOf(*E.Operands.back());
    switch (E.Kind) {
    case Op::Turned:
      return E.How.Transposes || transposes(E.How.Flag) ? Sizes{Last.Cols, Last.Rows} : Last;
    case Op::Sum:
      require(First == Last, "a sum of " + First.str() + " and " + Last.str());
      return Last;
    case Op::Product:
    case Op::Solve:
      require(First.Cols == Last.Rows, "a product of " + First.str() + " and " + Last.str());
      return {First.Rows, Last.Cols};
    default:
      return Last;
    }
  }

  const Signature &Sig;
  ArgumentSet Transposing;
  const Place &At;
};

} // namespace

void ligase::tblgen::checkShapes(const Signature &Sig, const Formula &Statements, const Place &At) {
  ArgumentSet Flags = 0;
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (A.Flag && !A.Flag->getValueAsString("transposes").empty())
      Flags |= 1U << I;
  // Every subset of the flags, the empty one first.
  ArgumentSet Subset = 0;
  do {
    for (const Assignment &Statement : Statements.Assignments)
      ShapeChecker(Sig, Subset, At).check(Statement);
    Subset = (Subset - Flags) & Flags;
  } while (Subset != 0);
}
