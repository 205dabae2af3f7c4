#include "Steps.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

static constexpr Turn Transpose = {std::nullopt, true, false};
static constexpr Turn Conjugate = {std::nullopt, false, true};
static constexpr Turn Adjoint = {std::nullopt, true, true};

namespace {

/// A tangent or a temporary under any number of turns, in a normal form.
struct Storage {
  const Expr *Core = nullptr;
  ArgumentSet Flags = 0;
  bool Transposes = false, Conjugates = false;

  explicit Storage(const Expr &E) : Core(&E) {
    for (; Core->Kind == Op::Turned; Core = Core->Operands[0].get()) {
      const Turn &How = Core->How;
      Flags ^= How.Flag ? 1U << *How.Flag : 0;
      Transposes ^= How.Transposes;
      Conjugates ^= How.Conjugates;
    }
  }

  bool isValid() const { return Core->isStorage(); }

  bool isSameViewAs(const Storage &Other) const {
    return Core->Kind == Other.Core->Kind && Core->Index == Other.Core->Index &&
           Flags == Other.Flags && Transposes == Other.Transposes && Conjugates == Other.Conjugates;
  }

  /// Whether `E` reads this memory, through any view.
  bool isReadBy(const Expr &E) const {
    if (E.isStorage())
      return E.Index == Core->Index && (E.Kind == Op::Temporary) == (Core->Kind == Op::Temporary);
    return any_of(E.Operands, [this](const ExprRef &X) { return isReadBy(*X); });
  }
};

/// A product with its tangent on the right; transposed, if it stood on the left.
struct LeftProduct {
  ExprRef Target, Matrix, Tangent;

  LeftProduct(const ExprRef &Into, const Expr &Product)
      : Target(Into), Matrix(Product.Operands[0]), Tangent(Product.Operands[1]) {
    if (Matrix->isLinear()) {
      Target = turned(Transpose, Into);
      Matrix = turned(Transpose, Product.Operands[1]);
      Tangent = turned(Transpose, Product.Operands[0]);
    }
  }
};

class Lowering {
public:
  explicit Lowering(int64_t FirstTemporary) : NextTemporary(FirstTemporary) {}

  void assign(const ExprRef &Target, const ExprRef &Value) {
    if (Target->Kind == Op::Temporary) {
      Result.Temporaries.push_back(Target);
      return fill(Target, Value);
    }
    if (canUpdate(Target, Value))
      return update(Target, Value);
    const ExprRef Source = Storage(*Target).isReadBy(*Value) ? computed(Value) : Value;
    emit(Step::Op::Clear, 0, Target);
    if (Source->isLinear())
      fill(Target, Source);
  }

  Program Result;

private:
  Step &emit(Step::Op Kind, ArgumentSet Guard, const ExprRef &Target) {
    Step &Next = Result.Steps.emplace_back();
    Next.Kind = Kind, Next.Guard = Guard, Next.Target = Target;
    return Next;
  }

  /// `E` as storage: itself, or a new temporary.
  ExprRef stored(const ExprRef &E) { return Storage(*E).isValid() ? E : computed(E); }

  ExprRef computed(const ExprRef &E) {
    const ExprRef Fresh = temporary(NextTemporary++, E);
    assign(Fresh, E);
    return Fresh;
  }

  /// Applies the outermost operator of `E`, a solve or a linear map, to `Target`.
  void applyInPlace(const ExprRef &Target, const Expr &E) {
    Step &Next = emit(E.Kind == Op::Solve ? Step::Op::Solve : Step::Op::Map, E.Tangents, Target);
    if (E.Kind == Op::Solve) {
      Next.Matrix = E.Operands[0];
    } else {
      Next.Function = E.Map->getValueAsString("function");
      Next.FunctionTransposed = E.Map->getValueAsString("transpose");
    }
  }

  /// Whether `E` reads `Target` once, along operators that work in place.
  static bool canUpdate(const ExprRef &Target, const ExprRef &E) {
    const Storage Into(*Target);
    if (const Storage From(*E); From.isValid())
      return From.isSameViewAs(Into);
    switch (E->Kind) {
    case Op::Turned:
      return canUpdate(turned(E->How, Target), E->Operands[0]);
    case Op::Sum:
      return Into.isReadBy(*E->Operands[0]) != Into.isReadBy(*E->Operands[1]) &&
             canUpdate(Target, E->Operands[Into.isReadBy(*E->Operands[1])]);
    case Op::Scaled:
      return canUpdate(Target, E->Operands[1]);
    case Op::Product: {
      const LeftProduct P(Target, *E);
      return !Target->IsStructured && P.Matrix->IsTriangular && canUpdate(P.Target, P.Tangent);
    }
    case Op::Solve:
    case Op::LinearMap:
      return !Target->IsStructured && canUpdate(Target, E->Operands.back());
    default:
      return false;
    }
  }

  /// Target := E, where `canUpdate`.
  void update(const ExprRef &Target, const ExprRef &E) {
    if (Storage(*E).isValid())
      return;
    switch (E->Kind) {
    case Op::Turned:
      return update(turned(E->How, Target), E->Operands[0]);
    case Op::Sum: {
      const bool InSecond = Storage(*Target).isReadBy(*E->Operands[1]);
      update(Target, E->Operands[InSecond]);
      return accumulate(Target, number(1), E->Operands[!InSecond]);
    }
    case Op::Scaled:
      update(Target, E->Operands[1]);
      emit(Step::Op::Scale, E->Tangents, Target).Factor = E->Operands[0];
      return;
    case Op::Product: {
      const LeftProduct P(Target, *E);
      update(P.Target, P.Tangent);
      emit(Step::Op::Multiply, E->Tangents, P.Target).Matrix = P.Matrix;
      return;
    }
    default:
      update(Target, E->Operands.back());
      return applyInPlace(Target, *E);
    }
  }

  /// Target := E, for a target that is zero.
  void fill(const ExprRef &Target, const ExprRef &E) {
    if (E->Kind == Op::Turned)
      return fill(turned(E->How, Target), E->Operands[0]);
    if (Target->IsStructured || (E->Kind != Op::Solve && E->Kind != Op::LinearMap))
      return accumulate(Target, number(1), E);
    fill(Target, E->Operands.back());
    applyInPlace(Target, *E);
  }

  /// Target += Factor E.
  void accumulate(const ExprRef &Target, const ExprRef &Factor, const ExprRef &E) {
    const auto Term = [&](Step::Op Kind, const ExprRef &Into, const ExprRef &Matrix,
                          const ExprRef &Tangent) {
      const ExprRef Source = stored(Tangent);
      Step &Next = emit(Kind, E->Tangents, Into);
      Next.Factor = Factor, Next.Matrix = Matrix, Next.Source = Source;
    };
    if (E->Kind == Op::Sum) {
      accumulate(Target, Factor, E->Operands[0]);
      accumulate(Target, Factor, E->Operands[1]);
    } else if (E->Kind == Op::Turned && !Storage(*E).isValid()) {
      accumulate(turned(E->How, Target), turned(E->How, Factor), E->Operands[0]);
    } else if (E->Kind == Op::Scaled && E->Operands[1]->isLinear()) {
      accumulate(Target, scaled(Factor, E->Operands[0]), E->Operands[1]);
    } else if (E->Kind == Op::Scaled) {
      Term(Step::Op::AddMultiple, Target, E->Operands[1], E->Operands[0]);
    } else if (E->Kind == Op::Product) {
      const LeftProduct P(Target, *E);
      Term(Step::Op::AddProduct, P.Target, P.Matrix, P.Tangent);
    } else {
      Term(Step::Op::Add, Target, nullptr, E);
    }
  }

  int64_t NextTemporary;
};

} // namespace

Program Program::lower(const Formula &Statements) {
  Lowering Builder(Statements.Temporaries);
  for (const Assignment &Statement : Statements.Assignments)
    Builder.assign(Statement.Target, Statement.Value);
  return std::move(Builder.Result);
}

/// The transpose under the real inner product Re tr(X^H Y), in which a complex
/// shadow holds (d/dRe, d/dIm).
static Step transposeOf(Step S) {
  if (S.Factor && S.Factor->Kind != Op::Number)
    S.Factor = turned(Conjugate, S.Factor);
  if (S.Source)
    std::swap(S.Target, S.Source);
  std::swap(S.Function, S.FunctionTransposed);
  if (S.Kind == Step::Op::AddMultiple)
    S.Kind = Step::Op::AddInner;
  else if (S.Kind == Step::Op::AddInner)
    S.Kind = Step::Op::AddMultiple;
  else if (S.Matrix)
    S.Matrix = turned(Adjoint, S.Matrix);
  return S;
}

Program Program::transposed() const {
  Program Result = {Temporaries, {}};
  append_range(Result.Steps, map_range(reverse(Steps), transposeOf));
  return Result;
}
