#include "Formula.h"

#include "llvm/ADT/StringMap.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

static std::shared_ptr<Expr> node(Op Kind, ArrayRef<ExprRef> Operands) {
  auto Result = std::make_shared<Expr>();
  Result->Kind = Kind;
  Result->Operands.assign(Operands);
  Result->IsScalar = all_of(Operands, [](const ExprRef &X) { return X->IsScalar; });
  for (const ExprRef &X : Operands)
    Result->Tangents |= X->Tangents;
  return Result;
}

ExprRef ligase::tblgen::number(int64_t Value) {
  auto Result = node(Op::Number, {});
  Result->Index = Value;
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

namespace {

class Parser {
public:
  Parser(const Signature &Sig, const Place &At) : Sig(Sig), At(At) {}

  void statement(const DagInit &Dag);
  ExprRef operand(const DagInit &Parent, unsigned Position);
  Formula finish();

private:
  ExprRef expression(const DagInit &Dag);
  ExprRef leaf(Op Kind, const DagInit &Parent, unsigned Position);
  ExprRef target(const DagInit &Dag);
  ExprRef sum(const ExprRef &A, const ExprRef &B);
  ExprRef product(const DagInit &Dag);
  ExprRef mapped(const Record &Map, const DagInit &Dag);
  std::optional<Turn> turnOf(const DagInit &Dag);
  void define(const DagInit &Dag);

  const Signature &Sig;
  const Place &At;
  Formula Result;
  StringMap<ExprRef> Names;
  ArgumentSet Assigned = 0;
  /// Inside `Sided`, the turn that every matrix takes.
  std::optional<Turn> Mirror;
};

} // namespace

ExprRef Parser::leaf(Op Kind, const DagInit &Parent, unsigned Position) {
  const unsigned Index = Sig.named(Parent, Position, At);
  const Argument &A = Sig[Index];
  At.require(A.isOperand(), "'$" + A.Name + "' is not a scalar, a vector or a matrix");
  const bool OnExit = Kind == Op::After || (Kind == Op::Tangent && Assigned >> Index & 1);
  At.require(OnExit || A.Reads, "'$" + A.Name + "' is only written, so it has no value on entry");
  At.require(!OnExit || A.Writes, "'$" + A.Name + "' is only read");

  auto Leaf = node(Kind, {});
  if (Kind == Op::Tangent) {
    Leaf->Tangents = 1U << Index;
    if (OnExit && A.OnExit.Def != A.OnEntry.Def)
      Leaf->Kind = Op::TangentAfter;
  }
  const OperandShape &Shape = OnExit ? A.OnExit : A.OnEntry;
  Leaf->Index = Index;
  Leaf->IsScalar = Shape.rank() == 0;
  Leaf->IsTriangular = Shape.Def->getValueAsBit("isTriangular");
  Leaf->IsStructured = Shape.isStructured();
  return Mirror && !Leaf->IsScalar ? turned(*Mirror, Leaf) : Leaf;
}

ExprRef Parser::operand(const DagInit &Parent, unsigned Position) {
  const Init *Given = Parent.getArg(Position);
  if (const auto *Dag = dyn_cast<DagInit>(Given))
    return expression(*Dag);
  if (const auto *Integer = dyn_cast<IntInit>(Given))
    return number(Integer->getValue());
  if (const ExprRef Known = Names.lookup(Parent.getArgNameStr(Position)))
    return Mirror && !Known->IsScalar ? turned(*Mirror, Known) : Known;
  return leaf(Op::Before, Parent, Position);
}

ExprRef Parser::sum(const ExprRef &A, const ExprRef &B) {
  At.require(A->isLinear() == B->isLinear(),
             "the formula is not linear: a term of a sum has no tangent in it");
  return node(Op::Sum, {A, B});
}

/// Scalars are gathered in front. Matrices multiply outwards from the tangent,
/// so that no product of values is formed unless parentheses ask for it.
ExprRef Parser::product(const DagInit &Dag) {
  At.require(Dag.getNumArgs() >= 2, "'Mul' takes two operands or more");
  SmallVector<ExprRef> Scalars, Matrices;
  bool HasTangent = false;
  for (unsigned I = 0; I < Dag.getNumArgs(); ++I) {
    const ExprRef X = operand(Dag, I);
    At.require(!(HasTangent && X->isLinear()),
               "the formula is not linear: it multiplies two tangents");
    HasTangent |= X->isLinear();
    (X->IsScalar ? Scalars : Matrices).push_back(X);
  }
  const auto IsLinear = [](const ExprRef &X) { return X->isLinear(); };
  // The tangent comes last among the scalars, next to what it multiplies.
  if (auto *Found = find_if(Scalars, IsLinear); Found != Scalars.end())
    std::swap(*Found, Scalars.back());
  if (Matrices.empty())
    Matrices.push_back(Scalars.pop_back_val());
  const auto *Linear = find_if(Matrices, IsLinear);
  const size_t Core = Linear == Matrices.end() ? Matrices.size() - 1 : Linear - Matrices.begin();
  ExprRef Whole = Matrices[Core];
  for (const ExprRef &Right : drop_begin(Matrices, Core + 1))
    Whole = node(Op::Product, {Whole, Right});
  for (const ExprRef &Left : reverse(ArrayRef(Matrices).take_front(Core)))
    Whole = node(Op::Product, {Left, Whole});
  for (const ExprRef &Factor : reverse(Scalars))
    Whole = scaled(Factor, Whole);
  return Whole;
}

ExprRef Parser::mapped(const Record &Map, const DagInit &Dag) {
  At.requireOperands(Dag, 1);
  const ExprRef X = operand(Dag, 0);
  const bool IsLinear = Map.isSubClassOf("LinearMap");
  At.require(IsLinear || !X->isLinear(),
             "the formula is not linear: it takes '" + Map.getName() + "' of a tangent");
  At.require(!IsLinear || X->isLinear(), "'" + Map.getName() + "' applies to a tangent");
  auto Mapped = node(IsLinear ? Op::LinearMap : Op::EntryMap, {X});
  Mapped->Map = &Map;
  return Mapped;
}

/// If `Dag` is a turn, which one. Its last operand is what it turns.
std::optional<Turn> Parser::turnOf(const DagInit &Dag) {
  const Record &Operator = At.operatorOf(Dag);
  if (Operator.isSubClassOf("FlagTurn")) {
    At.requireOperands(Dag, 2);
    return Turn{Sig.named(Dag, 0, Argument::Role::Flag, At)};
  }
  if (!Operator.isSubClassOf("Turn"))
    return std::nullopt;
  At.requireOperands(Dag, 1);
  return Turn{std::nullopt, Operator.getValueAsBit("transposes"),
              Operator.getValueAsBit("conjugates")};
}

ExprRef Parser::expression(const DagInit &Dag) {
  const Record &Operator = At.operatorOf(Dag);
  const StringRef Name = Operator.getName();
  if (const std::optional<Turn> How = turnOf(Dag))
    return turned(*How, operand(Dag, Dag.getNumArgs() - 1));
  if (Operator.isSubClassOf("EntryMap") || Operator.isSubClassOf("LinearMap"))
    return mapped(Operator, Dag);
  if (Name == "Mul")
    return product(Dag);
  if (Name == "Add") {
    At.require(Dag.getNumArgs() >= 2, "'Add' takes two operands or more");
    ExprRef Total = operand(Dag, 0);
    for (unsigned I = 1; I < Dag.getNumArgs(); ++I)
      Total = sum(Total, operand(Dag, I));
    return Total;
  }
  if (Name == "D" || Name == "After" || Name == "Neg") {
    At.requireOperands(Dag, 1);
    return Name == "Neg" ? scaled(number(-1), operand(Dag, 0))
                         : leaf(Name == "D" ? Op::Tangent : Op::After, Dag, 0);
  }
  At.require(Name == "Sub" || Name == "Solve", "'" + Name + "' is not an operator on matrices");
  At.requireOperands(Dag, 2);
  const ExprRef First = operand(Dag, 0), Second = operand(Dag, 1);
  if (Name == "Sub")
    return sum(First, scaled(number(-1), Second));
  At.require(!First->isLinear(), "the formula is not linear: it solves with a tangent");
  At.require(First->IsTriangular, "'Solve' needs a triangular matrix");
  return node(Op::Solve, {First, Second});
}

ExprRef Parser::target(const DagInit &Dag) {
  if (const std::optional<Turn> How = turnOf(Dag))
    return turned(*How, target(At.dagAt(Dag, Dag.getNumArgs() - 1)));
  At.require(At.operatorOf(Dag).getName() == "D", "'set' assigns to a tangent, as in (D $x)");
  At.requireOperands(Dag, 1);
  Assigned |= 1U << Sig.named(Dag, 0, At);
  return leaf(Op::Tangent, Dag, 0);
}

/// A value or a view of a tangent is substituted. Any other tangent is computed
/// here, once, and so is a view of an output's, which later statements change.
void Parser::define(const DagInit &Dag) {
  const StringRef Name = Dag.getArgNameStr(0);
  At.require(!Name.empty() && !Names.contains(Name) &&
                 none_of(Sig.Arguments, [&](const Argument &A) { return A.Name == Name; }),
             "'define' needs a new name");
  ExprRef Value = operand(Dag, 1);
  const Expr *Core = Value.get();
  while (Core->Kind == Op::Turned)
    Core = Core->Operands[0].get();
  if (Value->isLinear() && (Core->Kind != Op::Tangent || Sig[Core->Index].Writes)) {
    const ExprRef Storage = temporary(Result.Temporaries++, Value);
    Result.Assignments.push_back({Storage, Value});
    Value = Storage;
  }
  Names[Name] = Mirror && !Value->IsScalar ? turned(*Mirror, Value) : Value;
}

void Parser::statement(const DagInit &Dag) {
  const StringRef Name = At.operatorOf(Dag).getName();
  At.require(Name == "set" || Name == "define" || Name == "Sided",
             "a statement is 'set', 'define' or 'Sided'");
  At.requireOperands(Dag, 2);
  if (Name == "define")
    return define(Dag);
  if (Name == "Sided") {
    // X A = (A' X')', so transposing every matrix mirrors every product.
    Mirror = Turn{Sig.named(Dag, 0, Argument::Role::Flag, At)};
    statement(At.dagAt(Dag, 1));
    Mirror.reset();
    return;
  }
  const ExprRef Value = operand(Dag, 1);
  At.require(Value->isLinear() || (Value->Kind == Op::Number && Value->Index == 0),
             "the formula is not linear: it has no tangent in it");
  Result.Assignments.push_back({target(At.dagAt(Dag, 0)), Value});
}

Formula Parser::finish() {
  for (const auto [I, A] : enumerate(Sig.Arguments))
    At.require(!A.Writes || Assigned >> I & 1, "the output '$" + A.Name + "' is given no tangent");
  checkShapes(Sig, Result, At);
  return std::move(Result);
}

Formula ligase::tblgen::parseFormula(const Signature &Sig, StringRef Field) {
  Place(*Sig.Def).require(!Sig.Def->isValueUnset(Field), "the record has no '" + Field + "'");
  const Place At(*Sig.Def, Field);
  Parser Reader(Sig, At);
  for (const Init *Statement : *Sig.Def->getValueAsListInit(Field))
    Reader.statement(*cast<DagInit>(Statement));
  return Reader.finish();
}

std::vector<ExprRef> ligase::tblgen::parseOperands(const Signature &Sig, const DagInit &Dag,
                                                   const Place &At) {
  Parser Reader(Sig, At);
  std::vector<ExprRef> Result;
  Result.reserve(Dag.getNumArgs());
  for (unsigned I = 0; I < Dag.getNumArgs(); ++I)
    Result.push_back(Reader.operand(Dag, I));
  return Result;
}
