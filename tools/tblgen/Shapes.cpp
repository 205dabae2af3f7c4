// Checks a formula's sizes. Most depend on flags only through whether those
// transpose, so trying each combination decides the question. A size that is computed
// in any other way is taken on trust, and left to the tests.
#include "Formula.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

namespace {

constexpr StringRef Computed = "?";

bool agree(StringRef A, StringRef B) { return A == B || A == Computed || B == Computed; }

struct Sizes {
  StringRef Rows = "1", Cols = "1";

  bool agreesWith(const Sizes &Other) const {
    return agree(Rows, Other.Rows) && agree(Cols, Other.Cols);
  }
  std::string str() const { return (Rows + " by " + Cols).str(); }
};

class ShapeChecker {
public:
  ShapeChecker(const Signature &Sig, ArgumentSet Transposing, const Place &At)
      : Sig(Sig), Transposing(Transposing), At(At) {}

  void check(ArrayRef<Statement> Statements) const {
    for (const Statement &S : Statements) {
      check(S.Then);
      check(S.Else);
      if (S.Kind != Statement::Op::Assign)
        continue;
      const Sizes Target = sizesOf(*S.Target), Value = sizesOf(*S.Value);
      require(Target.agreesWith(Value) || !S.Value->isLinear(),
              "a tangent that is " + Target.str() + " is set to one that is " + Value.str());
    }
  }

private:
  void require(bool Condition, const Twine &Message) const {
    std::string When;
    for (const auto [I, A] : enumerate(Sig.Arguments))
      if (Transposing >> I & 1)
        When += ((When.empty() ? " when $" : " and $") + A.Name + " is " +
                 A.Def->getValueAsString("transposes").take_front())
                    .str();
    At.require(Condition, "wrong shape: " + Message + When);
  }

  bool transposes(std::optional<unsigned> Flag) const { return Flag && Transposing >> *Flag & 1; }

  StringRef sizeOf(const Expr &E) const {
    if (E.Kind == Op::Pick && E.Operands[0]->Kind == Op::Transposes)
      return sizeOf(*E.Operands[transposes(E.Operands[0]->Index) ? 1 : 2]);
    return E.Kind == Op::Integer ? Sig[E.Index].Name : Computed;
  }

  StringRef sizeOf(const ExtentSource &Source) const {
    using Kind = ExtentSource::Kind;
    if (!Source.Operand)
      return Source.Is == Kind::One ? StringRef("1") : Computed;
    if (Source.Is == Kind::Integer)
      return sizeOf(*Source.Operand);
    return Source.Is == Kind::Rows ? sizesOf(*Source.Operand).Rows : sizesOf(*Source.Operand).Cols;
  }

  Sizes sizesOf(const Expr &E) const {
    if (E.IsInteger)
      return {};
    if (E.Def)
      return {sizeOf(ExtentSource(E, true)), sizeOf(ExtentSource(E, false))};
    if (E.Kind == Op::Temporary)
      return sizesOf(*E.Definition);
    if (E.Operands.empty())
      return sizesOf(E.Kind == Op::After || E.Kind == Op::TangentAfter ? *Sig[E.Index].OnExit
                                                                       : *Sig[E.Index].OnEntry);
    const Sizes First = sizesOf(*E.Operands.front());
    const Sizes Last = E.Operands.size() == 1 ? First : sizesOf(*E.Operands.back());
    switch (E.Kind) {
    case Op::Turned:
      return E.How.Transposes || transposes(E.How.Flag) ? Sizes{Last.Cols, Last.Rows} : Last;
    case Op::Sum:
      require(First.agreesWith(Last), "a sum of " + First.str() + " and " + Last.str());
      return Last;
    case Op::Product:
    case Op::Solve:
      require(agree(First.Cols, Last.Rows), "a product of " + First.str() + " and " + Last.str());
      return {First.Rows, Last.Cols};
    case Op::Pick:
      return sizesOf(*E.Operands[1]).agreesWith(Last) ? Last : Sizes{Computed, Computed};
    default:
      return Last;
    }
  }

  const Signature &Sig;
  ArgumentSet Transposing;
  const Place &At;
};

} // namespace

void ligase::tblgen::checkShapes(const Signature &Sig, const Formula &Whole, const Place &At) {
  ArgumentSet Flags = 0;
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (A.isFlag() && !A.Def->getValueAsString("transposes").empty())
      Flags |= 1U << I;
  // Every subset of the flags, the empty one first.
  ArgumentSet Subset = 0;
  do {
    ShapeChecker(Sig, Subset, At).check(Whole.Statements);
    Subset = (Subset - Flags) & Flags;
  } while (Subset != 0);
}
