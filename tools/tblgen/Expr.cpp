#include "Expr.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

const Expr &Expr::viewed() const {
  return Kind == Op::Turned || Kind == Op::Subview ? Operands[0]->viewed() : *this;
}

bool Expr::isSameAs(const Expr &Other) const {
  return Kind == Other.Kind && Index == Other.Index && Text == Other.Text && How == Other.How &&
         Def == Other.Def &&
         std::equal(Operands.begin(), Operands.end(), Other.Operands.begin(), Other.Operands.end(),
                    [](const ExprRef &A, const ExprRef &B) { return A->isSameAs(*B); });
}

bool Expr::any(function_ref<bool(const Expr &)> Holds) const {
  return Holds(*this) || any_of(Operands, [&](const ExprRef &X) { return X->any(Holds); });
}

ExtentSource::ExtentSource(const Expr &Applied, bool OfRows) {
  const StringRef Spelling = Applied.Def->getValueAsString(OfRows ? "rows" : "cols");
  Is = static_cast<Kind>(StringRef("1?#rc").find(Spelling.front()));
  if (Is >= Kind::Integer)
    Operand = Applied.Operands[Spelling[1] - '0'].get();
}

std::shared_ptr<Expr> ligase::tblgen::node(Op Kind, ArrayRef<ExprRef> Operands) {
  auto Result = std::make_shared<Expr>();
  Result->Kind = Kind;
  Result->Operands.assign(Operands.begin(), Operands.end());
  Result->IsScalar = all_of(Operands, [](const ExprRef &X) { return X->IsScalar; });
  for (const ExprRef &X : Operands)
    Result->Tangents |= X->Tangents;
  return Result;
}

ExprRef ligase::tblgen::number(int64_t Value) {
  auto Result = node(Op::Number, {});
  Result->Index = Value;
  Result->IsInteger = true;
  return Result;
}

ExprRef ligase::tblgen::turned(Turn How, const ExprRef &X) {
  auto Result = node(Op::Turned, {X});
  Result->How = How;
  Result->IsTriangular = X->IsTriangular;
  Result->IsStructured = X->IsStructured;
  return Result;
}

ExprRef ligase::tblgen::scaled(const ExprRef &Factor, const ExprRef &X) {
  if (Factor->Kind == Op::Number && Factor->Index == 1)
    return X;
  return node(Op::Scaled, {Factor, X});
}

ExprRef ligase::tblgen::temporary(int64_t Index, const ExprRef &Definition) {
  auto Result = node(Op::Temporary, {});
  Result->Index = Index;
  Result->Definition = Definition;
  Result->IsScalar = Definition->IsScalar;
  Result->Tangents = Definition->Tangents;
  return Result;
}
