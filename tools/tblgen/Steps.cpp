#include "Steps.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

static constexpr Turn Transpose = {std::nullopt, true, false};
static constexpr Turn Conjugate = {std::nullopt, false, true};
static constexpr Turn Adjoint = {std::nullopt, true, true};

namespace {

/// A tangent, a temporary or a window on one, under any number of turns, in a normal form.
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

  bool isValid() const { return Core->viewed().isStorage(); }

  bool isSameViewAs(const Storage &Other) const {
    return Core->isSameAs(*Other.Core) && Flags == Other.Flags && Transposes == Other.Transposes &&
           Conjugates == Other.Conjugates;
  }

  /// Whether `E` reads this memory, through any view.
  bool isReadBy(const Expr &E) const {
    const Expr &Memory = Core->viewed();
    return E.any([&](const Expr &X) {
      return X.isStorage() && X.Index == Memory.Index &&
             (X.Kind == Op::Temporary) == (Memory.Kind == Op::Temporary);
    });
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
  explicit Lowering(int64_t &NextTemporary) : NextTemporary(NextTemporary) {}

  Program lower(ArrayRef<Statement> Statements) && {
    for (const Statement &S : Statements) {
      if (S.Kind == Statement::Op::Assign) {
        assign(S.Target, S.Value);
      } else if (S.Kind == Statement::Op::Run) {
        emit(Step::Op::Run, S.Value->Tangents, nullptr).Call = S.Value;
      } else {
        Step &Next = emit(Step::Op::Branch, 0, nullptr);
        Next.Call = S.Value;
        Next.Branches = {Lowering(NextTemporary).lower(S.Then),
                         Lowering(NextTemporary).lower(S.Else)};
      }
    }
    return std::move(Result);
  }

private:
  void assign(const ExprRef &Target, const ExprRef &Value) {
    if (Target->Kind == Op::Temporary) {
      fill(Target, Value);
      return Result.Temporaries.push_back(Target);
    }
    if (canUpdate(Target, Value))
      return update(Target, Value);
    const ExprRef Source = Storage(*Target).isReadBy(*Value) ? computed(Value) : Value;
    emit(Step::Op::Clear, 0, Target);
    if (Source->isLinear())
      fill(Target, Source);
  }

  Step &emit(Step::Op Kind, ArgumentSet Guard, const ExprRef &Target) {
    Step &Next = Result.Steps.emplace_back();
    Next.Kind = Kind, Next.Guard = Guard, Next.Target = Target;
    return Next;
  }

  /// `E` with another operand.
  static ExprRef with(const Expr &E, unsigned Position, const ExprRef &Operand) {
    auto Changed = std::make_shared<Expr>(E);
    Changed->Operands[Position] = Operand;
    return Changed;
  }

  /// `E` as storage: itself, or a view of a new temporary.
  ExprRef stored(const ExprRef &E) {
    if (Storage(*E).isValid())
      return E;
    const bool IsView = E->Kind == Op::Subview || E->Kind == Op::Turned;
    return IsView ? with(*E, 0, stored(E->Operands[0])) : computed(E);
  }

  ExprRef computed(const ExprRef &E) {
    const ExprRef Fresh = temporary(NextTemporary++, E);
    assign(Fresh, E);
    return Fresh;
  }

  /// Applies the outermost operator of `E`, a solve or a linear map, to `Target`.
  void applyInPlace(const ExprRef &Target, const Expr &E) {
    if (E.Kind == Op::Solve)
      emit(Step::Op::Solve, E.Tangents, Target).Matrix = E.Operands[0];
    else
      emit(Step::Op::Run, E.Tangents, nullptr).Call = with(E, E.Operands.size() - 1, Target);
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
      return !E->Operands[0]->isLinear() && canUpdate(Target, E->Operands[1]);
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

  Program Result;
  int64_t &NextTemporary;
};

} // namespace

Program Program::lower(const Formula &Whole) {
  int64_t NextTemporary = Whole.Temporaries;
  Program Result = Lowering(NextTemporary).lower(Whole.Statements);
  Result.Values = Whole.Values;
  return Result;
}

/// The transpose under the real inner product Re tr(X^H Y), in which a complex
/// shadow holds (d/dRe, d/dIm).
static Step transposeOf(Step S) {
  if (S.Factor && S.Factor->Kind != Op::Number)
    S.Factor = turned(Conjugate, S.Factor);
  if (S.Source)
    S.Source = std::exchange(S.Target, S.Source);
  for (Program &Branch : S.Branches)
    Branch = Branch.transposed();
  if (S.Kind == Step::Op::AddMultiple)
    S.Kind = Step::Op::AddInner;
  else if (S.Kind == Step::Op::AddInner)
    S.Kind = Step::Op::AddMultiple;
  else if (S.Matrix)
    S.Matrix = turned(Adjoint, S.Matrix);
  return S;
}

Program Program::transposed() const {
  Program Result = {Values, Temporaries, {}};
  append_range(Result.Steps, map_range(reverse(Steps), transposeOf));
  return Result;
}
