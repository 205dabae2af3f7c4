// The derivative of the solution that an iterative solver has found.
//
// Its own steps do not have that. They stop once they have solved for the right-hand side, which
// may be at once, and never meet the directions that it lacks: a symmetric load excites no other
// modes. So the solver first runs without derivatives. Then it is differentiated as it refines a
// guess that is the solution but for a tiny disturbance in every direction. The residual of that
// guess has the tangent db - dA x, which the steps must solve for. Their own error is as small as
// the disturbance. Each such round makes the derivatives of one more order right.
#include "EigenOperands.h"

namespace ligase::rt::eigen {

template <class T> class Refinement {
  using R = RealOf<T>;
  static constexpr bool IsSingle = sizeof(R) == sizeof(float);
  static constexpr Index MostRounds = 4;

public:
  /// The residual of a least-squares problem is recomputed, so it cannot fall below rounding. That
  /// of a `float` must not underflow when it is squared.
  void begin(const View<T> &X, Index Iterations, R Error, bool IsLeastSquares) {
    Guess = copyOf(X).Data, Solution = nullptr;
    Limit = Iterations, Tolerance = frozen(Error), Rounds = 0, Orders = __ligase_order(), Left = 1;
    Disturbance = IsLeastSquares ? rootOfEpsilon<T>() : IsSingle ? 0x1p-18F : R(0x1p-44);
    Target = greatest(Disturbance * greatest(Tolerance, Epsilon<T>), IsLeastSquares ? 4 * Epsilon<T>
                                                                     : IsSingle     ? R(0x1p-32)
                                                                                    : 0);
  }

  /// Looks at what the last run has left. Returns whether another is to follow.
  bool advance(const View<T> &X, Index &Iterations, R &Error) {
    if (!Solution) {
      Solution = frozenCopyOf(X).Data, Steps = Iterations, Residual = frozen(Error);
      // A run that was cut short has the derivative of its steps.
      IsRepeated = !(Residual <= Tolerance) || largestOf(X) == 0;
      const View<T> From = packedAt(IsRepeated ? Guess : Solution, X.Rows, X.Cols);
      fill(X, [&](Index I, Index J) { return From.get(I, J); });
      if (IsRepeated)
        return Iterations = Limit, Error = Tolerance, true;
    } else if (IsRepeated || endsOrder(X, frozen(Error))) {
      if (!IsRepeated)
        adopt(X, 0), Iterations = Steps, Error = Residual;
      free(Guess), free(Solution);
      return false;
    }
    adopt(X, Disturbance);
    Iterations = 2 * Limit + 8, Error = Target;
    return true;
  }

private:
  /// Whether the derivatives of the last order are now as good as they will get.
  bool endsOrder(const View<T> &X, R Reached) {
    Left *= Reached / Disturbance;
    const R Wanted = 64 * greatest(Tolerance, Epsilon<T>);
    if (!(Left <= Wanted) && ++Rounds < MostRounds)
      return false;
    if (!(Left * Left <= Wanted))
      undefine(X, undefinedBy(X));
    Rounds = 0, Left = 1;
    return --Orders <= 0;
  }

  /// `X` keeps its derivatives. Its values become the solution's, off by `Share` of the largest.
  void adopt(const View<T> &X, R Share) {
    const View<T> Values = packedAt(Solution, X.Rows, X.Cols);
    const R Size = Share * largestOf(Values);
    uint64_t State = uint64_t(Orders * MostRounds + Rounds);
    update(X, [&](Index I, Index J, T Old) {
      State = State * 6364136223846793005U + 1442695040888963407U;
      const R Offset = Size * (State >> 63 ? -1 : 1) * (1 + R(State >> 40 & 0xFFFF) * R(0x1p-16));
      return withValue(Old, Share == 0 ? Values.get(I, J) : Values.get(I, J) + T(Offset));
    });
  }

  T *Guess, *Solution;
  /// What the program asked for, and what the solver made of it.
  Index Limit, Steps;
  R Tolerance, Residual;
  R Disturbance, Target;
  /// The share of this order's error that its rounds have left.
  R Left;
  Index Rounds, Orders;
  bool IsRepeated;
};

#define LIGASE_KRYLOV(Letter, T)                                                                   \
  LIGASE_EIGEN_MODEL(Refinement<T> *, begin_refinement,                                            \
                     Letter)(const Operand<T> &X, const Index &Iterations, const RealOf<T> &Error, \
                             Index IsLeastSquares) {                                               \
    auto *Progress = allocated<Refinement<T>>(1, 1).Data;                                          \
    Progress->begin(X.view(), Iterations, Error, IsLeastSquares);                                  \
    return Progress;                                                                               \
  }                                                                                                \
  LIGASE_EIGEN_MODEL(RealOf<T>, freeze_zero, Letter)(RealOf<T> X) { return isZero(X) ? 0 : X; }    \
  LIGASE_EIGEN_MODEL(Index, refine, Letter)(Refinement<T> * Progress, const Operand<T> &X,         \
                                            Index &Iterations, RealOf<T> &Error) {                 \
    if (Progress->advance(X.view(), Iterations, Error))                                            \
      return 1;                                                                                    \
    free(Progress);                                                                                \
    return 0;                                                                                      \
  }

LIGASE_KRYLOV(s, float)
LIGASE_KRYLOV(d, double)
LIGASE_KRYLOV(c, Complex<float>)
LIGASE_KRYLOV(z, Complex<double>)

} // namespace ligase::rt::eigen
