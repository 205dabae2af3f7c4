#include "Formula.h"

#include "llvm/ADT/StringMap.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

namespace {

class Parser {
public:
  Parser(const Signature &Sig, const Place &At) : Sig(Sig), At(At) {}

  void statement(const Init &Given, std::vector<Statement> &Into);
  ExprRef operand(const DagInit &Parent, unsigned Position);
  ExprRef expression(const DagInit &Dag);

  Formula Result;

private:
  ExprRef numeric(const DagInit &Parent, unsigned Position);
  ExprRef condition(const DagInit &Parent);
  ExprRef leaf(Op Kind, const DagInit &Parent, unsigned Position, bool OnExit);
  ExprRef tangent(const DagInit &Dag);
  ExprRef sum(const ExprRef &A, const ExprRef &B);
  ExprRef product(const DagInit &Dag);
  ExprRef choice(const DagInit &Dag);
  ExprRef applied(const Record &Operator, const DagInit &Dag);
  std::optional<Turn> turnOf(const DagInit &Dag);
  void define(const DagInit &Dag, std::vector<Statement> &Into);
  void branch(const DagInit &Dag, std::vector<Statement> &Into);
  void markAssigned(const Expr &E);

  const Signature &Sig;
  const Place &At;
  StringMap<ExprRef> Names;
  /// Inside `Sided`, the turn that every matrix takes.
  std::optional<Turn> Mirror;
  /// A tangent is being named as the target of `set`.
  bool IsTarget = false;
};

} // namespace

ExprRef Parser::leaf(Op Kind, const DagInit &Parent, unsigned Position, bool OnExit) {
  const unsigned Index = Sig.named(Parent, Position, At);
  const Argument &A = Sig[Index];
  At.require(Kind == Op::Tangent ? A.isOperand() : A.hasShape(),
             "'$" + A.Name + "' is not a scalar, a vector or a matrix");
  At.require(OnExit || A.Reads, "'$" + A.Name + "' is only written, so it has no value on entry");
  At.require(!OnExit || A.Writes, "'$" + A.Name + "' is only read");

  auto Leaf = node(Kind, {});
  Leaf->Index = Index;
  Leaf->IsScalar = A.Role == "Scalar";
  if (Kind == Op::Tangent) {
    Leaf->Tangents = 1U << Index;
    if (OnExit && !A.OnExit->isSameAs(*A.OnEntry))
      Leaf->Kind = Op::TangentAfter;
  }
  // One operand's shape may use another's value before the shape of that is known.
  if (const ExprRef &Shape = OnExit ? A.OnExit : A.OnEntry) {
    Leaf->IsTriangular = Shape->IsTriangular;
    Leaf->IsStructured = Shape->IsStructured;
  }
  return Mirror && !Leaf->IsScalar ? turned(*Mirror, Leaf) : Leaf;
}

ExprRef Parser::tangent(const DagInit &Dag) {
  At.requireOperands(Dag, 1);
  const auto *Inner = dyn_cast<DagInit>(Dag.getArg(0));
  if (!Inner)
    return leaf(Op::Tangent, Dag, 0, IsTarget || Result.Assigned >> Sig.named(Dag, 0, At) & 1);
  At.require(At.operatorOf(*Inner).getName() == "After", "'D' takes an operand, as in (D $x)");
  At.requireOperands(*Inner, 1);
  return leaf(Op::Tangent, *Inner, 0, true);
}

ExprRef Parser::operand(const DagInit &Parent, unsigned Position) {
  const Init *Given = Parent.getArg(Position);
  if (const auto *Dag = dyn_cast<DagInit>(Given))
    return expression(*Dag);
  if (const auto *Integer = dyn_cast<IntInit>(Given))
    return number(Integer->getValue());
  if (const auto *Letters = dyn_cast<StringInit>(Given)) {
    auto Leaf = node(Op::Letters, {});
    Leaf->Text = Letters->getValue();
    Leaf->IsInteger = true;
    return Leaf;
  }
  if (const auto *Bare = dyn_cast<DefInit>(Given)) {
    const Record &Def = *Bare->getDef();
    At.require(Def.isSubClassOf("Shape"), "'" + Def.getName() + "' needs operands");
    At.require(Def.getValueAsInt("arity") == 0,
               "the shape '" + Def.getName() + "' needs its sizes");
    auto Leaf = node(Op::Shape, {});
    Leaf->Def = &Def;
    return Leaf;
  }
  if (const ExprRef Known = Names.lookup(Parent.getArgNameStr(Position)))
    return Mirror && !Known->IsScalar ? turned(*Mirror, Known) : Known;
  const unsigned Index = Sig.named(Parent, Position, At);
  if (Sig[Index].hasShape())
    return leaf(Op::Before, Parent, Position, false);
  auto Leaf = node(Op::Integer, {});
  Leaf->Index = Index;
  Leaf->IsInteger = true;
  return Leaf;
}

/// An operand of arithmetic.
ExprRef Parser::numeric(const DagInit &Parent, unsigned Position) {
  ExprRef X = operand(Parent, Position);
  At.require(!X->IsInteger || X->Kind == Op::Number,
             "'$" + Parent.getArgNameStr(Position) + "' is not a scalar, a vector or a matrix");
  return X;
}

ExprRef Parser::condition(const DagInit &Parent) {
  ExprRef X = operand(Parent, 0);
  At.require(X->IsInteger, "'" + At.operatorOf(Parent).getName() + "' starts with a condition");
  return X;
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
    const ExprRef X = numeric(Dag, I);
    At.require(!(HasTangent && X->isLinear()),
               "the formula is not linear: it multiplies two tangents");
    HasTangent |= X->isLinear();
    (X->IsScalar ? Scalars : Matrices).push_back(X);
  }
  const auto IsLinear = [](const ExprRef &X) { return X->isLinear(); };
  // The tangent comes last among the scalars, next to what it multiplies.
  if (auto *Found = find_if(Scalars, IsLinear); Found != Scalars.end())
    std::iter_swap(Found, Scalars.end() - 1);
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

ExprRef Parser::choice(const DagInit &Dag) {
  At.requireOperands(Dag, 3);
  SmallVector<ExprRef> Operands = {nullptr, operand(Dag, 1), operand(Dag, 2)};
  if (At.operatorOf(Dag).getName() == "Either") {
    auto Test = node(Op::Transposes, {});
    Test->Index = Sig.namedFlag(Dag, 0, At);
    Test->IsInteger = true;
    Operands = {Test, Operands[2], Operands[1]};
  } else {
    Operands[0] = condition(Dag);
  }
  auto Picked = node(Op::Pick, Operands);
  At.require(!Picked->isLinear(), "choose between tangents with 'If'");
  Picked->IsInteger = Operands[1]->IsInteger;
  Picked->IsTriangular = Operands[1]->IsTriangular && Operands[2]->IsTriangular;
  Picked->IsStructured = Operands[1]->IsStructured || Operands[2]->IsStructured;
  return Picked;
}

ExprRef Parser::applied(const Record &Operator, const DagInit &Dag) {
  static constexpr std::pair<StringLiteral, Op> Kinds[] = {
      {"Shape", Op::Shape},        {"Test", Op::Test},         {"Subview", Op::Subview},
      {"Derived", Op::Derived},    {"EntryMap", Op::EntryMap}, {"LinearMap", Op::LinearMap},
      {"Procedure", Op::LinearMap}};
  const Op Kind = find_if(Kinds, [&](auto K) { return Operator.isSubClassOf(K.first); })->second;
  const StringRef Name = Operator.getName();
  At.requireOperands(Dag, Operator.getValueAsInt("arity"));
  SmallVector<ExprRef> Operands;
  for (unsigned I = 0; I < Dag.getNumArgs(); ++I) {
    const ExprRef &X = Operands.emplace_back(operand(Dag, I));
    const bool IsSubject = Kind == Op::LinearMap && I + 1 == Dag.getNumArgs();
    if (Operator.isSubClassOf("Procedure"))
      At.require(!X->isLinear() || X->viewed().isStorage(),
                 "'" + Name + "' works in place: give it tangents, not expressions");
    else if (IsSubject)
      At.require(X->isLinear(), "'" + Name + "' applies to a tangent");
    else
      At.require(!X->isLinear() || (Kind == Op::Subview && I == 0),
                 "the formula is not linear: it takes '" + Name + "' of a tangent");
  }
  if (Kind == Op::Shape) {
    const auto Flags = Operator.getValueAsListOfDefs("flags");
    for (const auto [I, Flag] : enumerate(Flags)) {
      const Argument &A = Sig[Sig.namedFlag(Dag, Dag.getNumArgs() - Flags.size() + I, At)];
      At.require(A.Def->getValueAsString("kind") == Flag->getName(),
                 "'$" + A.Name + "' is not of the kind " + Flag->getName());
    }
  }
  auto Applied = node(Kind, Operands);
  Applied->Def = &Operator;
  Applied->IsInteger = Kind == Op::Test;
  if (Kind != Op::LinearMap && Kind != Op::EntryMap)
    Applied->IsScalar =
        Operator.getValueAsString("rows") == "1" && Operator.getValueAsString("cols") == "1";
  Applied->IsStructured = Operator.getValueAsBit("isStructured");
  Applied->IsTriangular =
      Operator.getValueAsBit("isTriangular") || (Kind == Op::Shape && Operands[0]->IsTriangular);
  return Applied;
}

/// If `Dag` is a turn, which one. Its last operand is what it turns.
std::optional<Turn> Parser::turnOf(const DagInit &Dag) {
  const Record &Operator = At.operatorOf(Dag);
  if (Operator.isSubClassOf("FlagTurn")) {
    At.requireOperands(Dag, 2);
    return Turn{Sig.namedFlag(Dag, 0, At)};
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
    return turned(*How, numeric(Dag, Dag.getNumArgs() - 1));
  if (Operator.isSubClassOf("Operator") && !Operator.isSubClassOf("Procedure"))
    return applied(Operator, Dag);
  if (Name == "Pick" || Name == "Either")
    return choice(Dag);
  if (Name == "Wanted") {
    At.requireOperands(Dag, 1);
    auto Test = node(Op::Wanted, {});
    Test->Index = Sig.named(Dag, 0, At);
    Test->IsInteger = true;
    At.require(Sig[Test->Index].Role == "Array" && Sig[Test->Index].Writes,
               "'Wanted' asks about an array that is written");
    return Test;
  }
  if (Name == "Hint") {
    At.requireOperands(Dag, 1);
    auto Known = node(Op::Hint, {});
    Known->Index = Sig.named(Dag, 0, At);
    Known->IsInteger = true;
    At.require(Sig[Known->Index].Role == "Array", "'Hint' asks about an array");
    return Known;
  }
  if (Name == "Mul")
    return product(Dag);
  if (Name == "D")
    return tangent(Dag);
  if (Name == "Add") {
    At.require(Dag.getNumArgs() >= 2, "'Add' takes two operands or more");
    ExprRef Total = numeric(Dag, 0);
    for (unsigned I = 1; I < Dag.getNumArgs(); ++I)
      Total = sum(Total, numeric(Dag, I));
    return Total;
  }
  if (Name == "After" || Name == "Neg") {
    At.requireOperands(Dag, 1);
    return Name == "Neg" ? scaled(number(-1), numeric(Dag, 0)) : leaf(Op::After, Dag, 0, true);
  }
  At.require(Name == "Sub" || Name == "Solve", "'" + Name + "' is not an operator on matrices");
  At.requireOperands(Dag, 2);
  const ExprRef First = numeric(Dag, 0), Second = numeric(Dag, 1);
  if (Name == "Sub")
    return sum(First, scaled(number(-1), Second));
  At.require(!First->isLinear(), "the formula is not linear: it solves with a tangent");
  At.require(First->IsTriangular, "'Solve' needs a triangular matrix");
  return node(Op::Solve, {First, Second});
}

/// A view of a value or of an input's tangent is substituted. Any other tangent is
/// computed here, once, and so is a view of an output's, which later statements change.
void Parser::define(const DagInit &Dag, std::vector<Statement> &Into) {
  const StringRef Name = Dag.getArgNameStr(0);
  At.require(!Name.empty() && !Names.contains(Name) &&
                 none_of(Sig.Arguments, [&](const Argument &A) { return A.Name == Name; }),
             "'define' needs a new name");
  ExprRef Value = operand(Dag, 1);
  const Expr &Core = Value->viewed();
  if (Value->isLinear() && (Core.Kind != Op::Tangent || Sig[Core.Index].Writes)) {
    const ExprRef Storage = temporary(Result.Temporaries++, Value);
    Into.push_back({Statement::Op::Assign, Storage, Value, {}, {}});
    Value = Storage;
  } else if (!Value->IsScalar && !Core.Operands.empty() && Core.Kind != Op::Named) {
    auto Named = node(Op::Named, {Value});
    Named->Index = int64_t(Result.Values.size());
    Named->IsTriangular = Value->IsTriangular;
    Value = Result.Values.emplace_back(Named);
  }
  Names[Name] = Mirror && !Value->IsScalar ? turned(*Mirror, Value) : Value;
}

/// What a branch defines ends with it.
void Parser::branch(const DagInit &Dag, std::vector<Statement> &Into) {
  At.require(Dag.getNumArgs() == 2 || Dag.getNumArgs() == 3,
             "'If' takes a condition and one or two statements");
  Statement Branch = {Statement::Op::Branch, nullptr, condition(Dag), {}, {}};
  const StringMap<ExprRef> Outer = Names;
  const ArgumentSet Earlier = Result.Assigned;
  ArgumentSet Later = Earlier;
  for (unsigned I = 1; I < Dag.getNumArgs(); ++I) {
    statement(*Dag.getArg(I), I == 1 ? Branch.Then : Branch.Else);
    Later |= std::exchange(Result.Assigned, Earlier);
    Names = Outer;
  }
  Result.Assigned = Later;
  Into.push_back(std::move(Branch));
}

void Parser::markAssigned(const Expr &E) {
  if (E.isLinear() && E.viewed().Kind != Op::Temporary)
    Result.Assigned |= E.Tangents & Sig.outputs();
}

void Parser::statement(const Init &Given, std::vector<Statement> &Into) {
  if (const auto *Several = dyn_cast<ListInit>(&Given)) {
    for (const Init *Each : *Several)
      statement(*Each, Into);
    return;
  }
  At.require(isa<DagInit>(Given), "expected a statement, not " + Given.getAsString());
  const auto &Dag = cast<DagInit>(Given);
  const Record &Operator = At.operatorOf(Dag);
  const StringRef Name = Operator.getName();
  if (Name == "If")
    return branch(Dag, Into);
  if (Operator.isSubClassOf("Procedure")) {
    const ExprRef Call = applied(Operator, Dag);
    for (const ExprRef &X : Call->Operands)
      markAssigned(*X);
    return Into.push_back({Statement::Op::Run, nullptr, Call, {}, {}});
  }
  At.require(Name == "set" || Name == "define" || Name == "Sided",
             "a statement is 'set', 'define', 'Sided', 'If' or a procedure");
  At.requireOperands(Dag, 2);
  if (Name == "define")
    return define(Dag, Into);
  if (Name == "Sided") {
    // X A = (A' X')', so transposing every matrix mirrors every product.
    Mirror = Turn{Sig.namedFlag(Dag, 0, At)};
    statement(*Dag.getArg(1), Into);
    Mirror.reset();
    return;
  }
  const ExprRef Value = numeric(Dag, 1);
  At.require(Value->isLinear() || (Value->Kind == Op::Number && Value->Index == 0),
             "the formula is not linear: it has no tangent in it");
  IsTarget = true;
  const ExprRef Target = operand(Dag, 0);
  IsTarget = false;
  At.require(Target->viewed().isStorage() && Target->viewed().Kind != Op::Temporary,
             "'set' assigns to a tangent, as in (D $x)");

  markAssigned(*Target);
  Into.push_back({Statement::Op::Assign, Target, Value, {}, {}});
}

Formula ligase::tblgen::parseFormula(const Signature &Sig, StringRef Field) {
  Place(*Sig.Def).require(!Sig.Def->isValueUnset(Field), "the record has no '" + Field + "'");
  const Place At(*Sig.Def, Field);
  Parser Reader(Sig, At);
  Reader.statement(*Sig.Def->getValueAsListInit(Field), Reader.Result.Statements);
  checkShapes(Sig, Reader.Result, At);
  return std::move(Reader.Result);
}

ExprRef ligase::tblgen::parseOperand(const Signature &Sig, const DagInit &Parent, unsigned Position,
                                     const Place &At) {
  return Parser(Sig, At).operand(Parent, Position);
}

ExprRef ligase::tblgen::parseExpression(const Signature &Sig, const DagInit &Dag, const Place &At) {
  return Parser(Sig, At).expression(Dag);
}
