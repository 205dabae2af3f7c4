// Solves by the Jacobian A of an equation at its solution. See lib/Handlers/Implicit/.
//
// A reverse sweep comes when the residual and its data may be gone. So a system keeps what it needs
// then: A's factors, the user's, or a tape of the residual that gives products with A'. A host
// such as Julia keeps the equation itself.
#include "implicit/DenseLu.h"
#include "implicit/Gmres.h"

#include "ligase/equation.h"

#include <optional>

namespace ligase::rt {

LIGASE_ENTRY void __ligase_resume(void *Handle, uint64_t Signature, bool Keeps, void *Exchange,
                                  const char *Where);
LIGASE_ENTRY void __ligase_discard(void *Handle);

using namespace implicit;

namespace {

/// Relative residuals: what GMRES aims at, and what it may stall at.
constexpr double FullPrecision = 1e-14, LeastPrecision = 1e-10;
/// Enough to tell the size of a correction.
constexpr double RoughPrecision = 1e-3;
/// Up to this order, A is formed if GMRES does not serve.
constexpr size_t LargestDense = 2000;

class System {
public:
  explicit System(const ligase_detail_equation &Equation) : Equation(Equation) {}
  System(const System &) = delete;
  System &operator=(const System &) = delete;
  ~System() {
    __ligase_discard(Tape);
    if (Equation.factor)
      Equation.release(Factors);
  }

  /// A host may leave this by a long jump, after which the system is destroyed.
  void prepare(bool NeedsTransposed) {
    std::copy_n(Equation.x, Equation.n, Solution.begin());
    if (Equation.factor)
      Factors = Equation.factor(Equation.data, Solution.data());
    else if (Equation.n <= ligase_detail_largest_direct)
      formAndFactor();
    else if (NeedsTransposed && !Equation.transposed_product)
      Tape = Equation.record(Equation.f, Equation.data, Solution.data(), OfSolution.data(),
                             Residual.data(), OfResidual.data());
    checkSolution();
  }

  /// From now on there are no products with A, unless a host keeps the equation.
  void leave() {
    if (!Equation.transposed_product)
      Equation.product = nullptr;
  }

  /// B := inv(A) B, or the same with A'.
  void solve(Vector B, bool IsTransposed, double Goal) {
    // Solvers meet neither zeros, nor NaNs, nor numbers whose squares are out of range.
    const double Scale = largestMagnitude(B);
    if (Scale == 0)
      return;
    divide(B, Scale);
    if (!__builtin_isfinite(Scale))
      return std::fill(B.begin(), B.end(), __builtin_nan(""));
    if (Equation.factor)
      solveByUser(B, IsTransposed);
    else if (Dense || !iterate(B, IsTransposed, Goal))
      solveDirectly(B, IsTransposed);
    for (double &Each : B)
      Each *= Scale;
  }

private:
  void multiply(Vector V, Vector To, bool IsTransposed) {
    std::fill(To.begin(), To.end(), 0.0);
    if (const auto Product = IsTransposed ? Equation.transposed_product : Equation.product)
      return Product(Equation.f, Equation.data, Solution.data(), V.data(), Residual.data(),
                     To.data());
    std::fill(OfSolution.begin(), OfSolution.end(), 0.0);
    std::copy(V.begin(), V.end(), OfResidual.begin());
    __ligase_resume(Tape, 0, /*Keeps=*/true, nullptr, Equation.caller);
    std::copy(OfSolution.begin(), OfSolution.end(), To.begin());
  }

  void formAndFactor() {
    const HeapArray<double> Unit(Equation.n);
    Dense.emplace(Equation.n);
    IsDenseTransposed = !Equation.product;
    for (size_t J = 0; J < Equation.n; ++J) {
      Unit[J] = 1;
      multiply(Unit, Dense->column(J), IsDenseTransposed);
      Unit[J] = 0;
    }
    if (!Dense->factor())
      stop("%s: the solution has no derivative, since the equation's Jacobian by the unknowns is "
           "singular or not finite there; state the equation so that it fixes every unknown",
           Equation.caller);
  }

  void solveDirectly(Vector B, bool IsTransposed) {
    if (!Dense)
      formAndFactor();
    IsTransposed == IsDenseTransposed ? Dense->solve(B) : Dense->solveTransposed(B);
  }

  void solveByUser(Vector B, bool IsTransposed) const {
    if (Equation.solve(Factors, IsTransposed, B.size(), B.data()) != 0)
      stop("%s: the linear solver that it was given has failed", Equation.caller);
  }

  /// Returns whether it has replaced `B`. If not, A is small enough to form.
  bool iterate(Vector B, bool IsTransposed, double Goal) {
    const bool MayForm = Equation.n <= LargestDense;
    if (!IsTransposed && !Equation.product) {
      if (!MayForm)
        stop("%s: reverse mode over reverse mode cannot solve for %zu unknowns by itself; take the "
             "outer derivative in forward mode, or give a linear solver",
             Equation.caller, Equation.n);
      return false;
    }
    const HeapArray<double> X(Equation.n);
    const auto Multiply = [&](Vector V, Vector To) { multiply(V, To, IsTransposed); };
    const double Reached = Gmres(Equation.n, Multiply).solve(B, X, Goal);
    const bool HasConverged = Reached <= std::max(Goal, LeastPrecision);
    if (HasConverged)
      std::copy(X.begin(), X.end(), B.begin());
    else if (!MayForm)
      stop("%s: the derivative's linear system of order %zu does not converge, and is left with a "
           "relative residual of %.1e; scale the equations, or give a linear solver",
           Equation.caller, Equation.n, Reached);
    return HasConverged;
  }

  /// Newton's correction tells how far the solution is, whatever the scale of the residual.
  void checkSolution() {
    if (Equation.tolerance == __builtin_inf())
      return;
    const HeapArray<double> Correction(Equation.n);
    std::copy_n(Equation.r, Equation.n, Correction.begin());
    solve(Correction, /*IsTransposed=*/false, RoughPrecision);
    const double Distance =
        largestMagnitude(Correction) / std::max(largestMagnitude(Solution), 1.0);
    if (!(Distance <= Equation.tolerance))
      stop("%s: the solver has not converged: by the residual, its result is off by %.1e, and the "
           "tolerance is %.1e",
           Equation.caller, Distance, Equation.tolerance);
  }

  ligase_detail_equation Equation;
  /// The operands of the residual, and their shadows.
  const HeapArray<double> Solution{Equation.n}, Residual{Equation.n}, OfSolution{Equation.n},
      OfResidual{Equation.n};
  std::optional<DenseLu> Dense;
  bool IsDenseTransposed = false;
  void *Tape = nullptr, *Factors = nullptr;
};

void destroy(void *Opened, void * /*More*/) {
  static_cast<System *>(Opened)->~System();
  free(Opened);
}

} // namespace

LIGASE_ENTRY void *__ligase_open_system(const ligase_detail_equation *Equation, Index Flags) {
  void *Room = malloc(sizeof(System));
  if (!Room)
    stop("%s: out of memory", Equation->caller);
  auto *Opened = new (Room) System(*Equation);
  holdForHost(destroy, Opened);
  Opened->prepare(Flags & ligase_detail_transposed);
  return Opened;
}

LIGASE_ENTRY void __ligase_solve_system(void *Opened, Index Flags, size_t Order, const double *B,
                                        double *Y) {
  if (Flags & ligase_detail_derivative_only)
    return;
  const HeapArray<double> Solved(Order);
  std::copy_n(B, Order, Solved.begin());
  static_cast<System *>(Opened)->solve(Solved, Flags & ligase_detail_transposed, FullPrecision);
  addMultiple({Y, Order}, -1, Solved);
}

/// The request's own list of what to release has it from here on.
LIGASE_ENTRY void __ligase_leave_system(void *Opened) {
  dropFromHost(Opened);
  static_cast<System *>(Opened)->leave();
}

LIGASE_ENTRY void __ligase_close_system(void *Opened) {
  dropFromHost(Opened);
  destroy(Opened, nullptr);
}

} // namespace ligase::rt
