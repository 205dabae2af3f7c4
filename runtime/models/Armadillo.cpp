// What the hooks that lib/Armadillo puts into Armadillo's code do in a request.
#include "Matrix.h"
#include "Underived.h"

#include <new>

using namespace ligase::rt;
using dense::Matrix;

extern "C" void __ligase_trap(const char *Message);

/// Whether any request has made a sparse matrix keep a zero. All modules share it.
inline int HasKeptZero __asm__("__ligase_has_kept_zero");

namespace {

bool isConstant(double X) { return isnan(X) || isJust(X, X); }

/// The entries of an array that may be complex.
template <class T> struct Entries {
  T re(Index I) const { return Reals[IsComplex ? 2 * I : I]; }
  T im(Index I) const { return IsComplex ? Reals[2 * I + 1] : 0; }
  bool isZero(Index I) const { return re(I) == 0 && im(I) == 0; }
  bool varies(Index I) const { return !isConstant(re(I)) || (IsComplex && !isConstant(im(I))); }

  const T *Reals;
  bool IsComplex;
};

template <class T> bool anyVaries(Entries<T> Of, Index Count, bool OnlyZeros) {
  for (Index I = 0; I < Count; ++I)
    if ((!OnlyZeros || Of.isZero(I)) && Of.varies(I))
      return true;
  return false;
}

template <class T> Index countZeros(Entries<T> Of, Index Count, bool AreAllowed) {
  Index Zeros = 0;
  for (Index I = 0; I < Count; ++I)
    Zeros += Index(Of.isZero(I));
  if (Zeros > 0 && !AreAllowed)
    __ligase_trap(
        "cannot differentiate: a sparse matrix of Armadillo's has kept an entry that is 0 "
        "and may have a derivative, and the program now depends on which entries it "
        "stores; build the matrix from its nonzero entries alone, or read it by position");
  return Zeros;
}

template <class Accessor> bool areAllZero(Index Count, Accessor Real) {
  for (Index I = 0; I < Count; ++I)
    if (frozen(Real(I)) != 0)
      return false;
  return true;
}

/// `normalise` has left its zero vectors as they were, and their directions have no derivative.
/// There are `Count` vectors, which are the rows of the matrix or else its columns.
template <class T>
void loseDirections(T *Reals, Index Count, Index Length, bool AreRows, bool IsComplex) {
  const Index Parts = IsComplex ? 2 : 1;
  for (Index K = 0; K < Count; ++K) {
    const auto Real = [&](Index I) -> T & {
      return Reals[(AreRows ? K + I / Parts * Count : I / Parts + K * Length) * Parts + I % Parts];
    };
    if (areAllZero(Parts * Length, Real))
      for (Index I = 0; I < Parts * Length; ++I)
        Real(I) = lostComponent(Real(I));
  }
}

/// Zero. If all `Count` reals are, it has no derivative by them.
template <class T> T lostIfZero(const T *Reals, Index Count) {
  T Lost = 0;
  if (areAllZero(Count, [=](Index I) { return Reals[I]; }))
    for (Index I = 0; I < Count; ++I)
      Lost += lostComponent(Reals[I]);
  return Lost;
}

/// The copy of an operand. A complex X + iY is the real matrix
///
///   X  -Y
///   Y   X
///
/// and its sums, products, inverses and adjoints are those of that.
struct Operand {
  Index rows() const { return Real.Rows / (IsComplex ? 2 : 1); }
  Index columns() const { return Real.Columns / (IsComplex ? 2 : 1); }

  void set(Index I, Index J, double Re, double Im) {
    Real(I, J) = Re;
    if (!IsComplex)
      return;
    Real(I + rows(), J + columns()) = Re;
    Real(I + rows(), J) = Im;
    Real(I, J + columns()) = -Im;
  }

  /// The functions for symmetric matrices read only the upper triangle.
  void reflectUpperTriangle() {
    for (Index J = 0; J < columns(); ++J)
      for (Index I = 0; I <= J; ++I)
        set(J, I, Real(I, J), IsComplex && I < J ? -Real(I + rows(), J) : 0);
  }

  Matrix Real;
  bool IsComplex;
};

template <class T> Operand *copy(Operand *Earlier, Entries<T> From, Index Rows, Index Columns) {
  if (Earlier)
    return Earlier;
  void *Place = malloc(sizeof(Operand));
  if (!Place)
    abort();
  const Index Parts = From.IsComplex ? 2 : 1;
  auto *Made = new (Place) Operand{{Parts * Rows, Parts * Columns}, From.IsComplex};
  for (Index J = 0; J < Columns; ++J)
    for (Index I = 0; I < Rows; ++I)
      Made->set(I, J, From.re(I + J * Rows), From.im(I + J * Rows));
  return Made;
}

/// What Armadillo has computed from an operand.
template <class T> struct Result {
  /// Calls `Visit` on each real, with its counterpart in `Smooth`.
  template <class Visitor> void zip(const Matrix &Smooth, bool IsSmoothComplex, Visitor Visit) {
    const Index Parts = IsSmoothComplex ? 2 : 1, Rows = Smooth.Rows / Parts;
    for (Index J = 0; J < Smooth.Columns / Parts; ++J)
      for (Index I = 0; I < Rows; ++I)
        for (Index Part = 0; Part <= Index(IsComplex); ++Part)
          Visit(Reals[(I + J * Rows) * (IsComplex ? 2 : 1) + Part],
                Part < Parts ? Smooth(I + Part * Rows, J) : 0);
  }

  /// Takes the derivatives of `Smooth` if that has the same values, and returns whether it has.
  /// Entries below `Floor` count as that large.
  bool adopt(const Matrix &Smooth, bool IsSmoothComplex, double Floor = 0) {
    const double Allowed = (sizeof(T) == 4 ? 1e-3 : 1e-7) * (dense::distance(Smooth) + Floor);
    bool Agrees = bool(Smooth);
    zip(Smooth, IsSmoothComplex,
        [&](T Own, double Other) { Agrees &= fabs(Own - Other) <= Allowed; });
    if (Agrees)
      zip(Smooth, IsSmoothComplex, [](T &Own, double Other) { Own = withValue(T(Other), Own); });
    return Agrees;
  }

  /// The same for a function whose shortcut has run. Its derivatives become NaN otherwise.
  void adoptOrSpoil(const Matrix &Smooth, const Operand &Of, double Floor = 0) {
    if (adopt(Smooth, Of.IsComplex, Floor))
      return;
    double Sum = 0;
    for (Index J = 0; J < Of.columns(); ++J)
      for (Index I = 0; I < Of.Real.Rows; ++I)
        Sum += Of.Real(I, J);
    zip(Of.Real, Of.IsComplex, [&](T &Own, double) { Own = withValue(T(spoilt(Sum)), Own); });
  }

  T *Reals;
  bool IsComplex;
};

template <class T> void amendExp(Result<T> Out, const Operand &A, double) {
  Out.adoptOrSpoil(dense::exponential(A.Real), A);
}

template <class T> void amendLog(Result<T> Out, const Operand &A, double) {
  Out.adoptOrSpoil(dense::logarithm(A.Real), A, /*Floor=*/1);
}

template <class T> void amendSqrt(Result<T> Out, const Operand &A, double) {
  Out.adoptOrSpoil(dense::squareRoot(A.Real), A);
}

template <class T> void amendPow(Result<T> Out, const Operand &A, double Exponent) {
  Out.adoptOrSpoil(dense::exponential(dense::affine(Exponent, dense::logarithm(A.Real))), A);
}

/// The singular vectors of the general path have no derivatives where values repeat.
template <class T> void amendPinv(Result<T> Out, const Operand &A, double) {
  Out.adopt(dense::pseudoInverse(A.Real), A.IsComplex);
}

/// The LU factors of the general path have no derivatives if the matrix is singular.
template <class T> void amendDet(Result<T> Out, const Operand &A, double) {
  if (!A.IsComplex && *Out.Reals == 0)
    Out.adopt(dense::determinant(A.Real), false);
}

} // namespace

/// Two numbers are equal only if their derivatives are too.
LIGASE_MODEL(bool, armadillo_is_equal)(double Left, double Right) {
  if (Left != Right || isConstant(Left - Right))
    return Left == Right;
  __atomic_store_n(&HasKeptZero, 1, __ATOMIC_RELAXED);
  return false;
}

LIGASE_MODEL(bool, armadillo_has_kept_zero)() {
  return __atomic_load_n(&HasKeptZero, __ATOMIC_RELAXED);
}

/// Each stands at the end of an operation, and releases the copy of its operand if there is one.
#define LIGASE_MATRIX_FUNCTION(T, Name, Amend)                                                     \
  LIGASE_MODEL(void, armadillo_##Name##_##T)                                                       \
  (Operand * Copy, bool HasSucceeded, T *Out, bool IsComplex, bool IsSymmetric, double Exponent) { \
    if (!Copy)                                                                                     \
      return;                                                                                      \
    if (IsSymmetric)                                                                               \
      Copy->reflectUpperTriangle();                                                                \
    if (HasSucceeded)                                                                              \
      Amend<T>({Out, IsComplex}, *Copy, Exponent);                                                 \
    Copy->~Operand();                                                                              \
    free(Copy);                                                                                    \
  }

#define LIGASE_ARMADILLO_MODELS(T)                                                                 \
  LIGASE_MODEL(bool, armadillo_varies_##T)(const T *Reals, Index Count, bool IsComplex) {          \
    return anyVaries<T>({Reals, IsComplex}, Count, false);                                         \
  }                                                                                                \
  LIGASE_MODEL(bool, armadillo_zero_varies_##T)(const T *Reals, Index Count, bool IsComplex) {     \
    return anyVaries<T>({Reals, IsComplex}, Count, true);                                          \
  }                                                                                                \
  LIGASE_MODEL(Index, armadillo_count_zeros_##T)                                                   \
  (const T *Reals, Index Count, bool IsComplex, bool AreAllowed) {                                 \
    return countZeros<T>({Reals, IsComplex}, Count, AreAllowed);                                   \
  }                                                                                                \
  LIGASE_MODEL(Operand *, armadillo_copy_##T)                                                      \
  (Operand * Earlier, const T *Reals, Index Rows, Index Columns, bool IsComplex) {                 \
    return copy<T>(Earlier, {Reals, IsComplex}, Rows, Columns);                                    \
  }                                                                                                \
  LIGASE_MODEL(T, armadillo_norm_##T)(T First, T Final) {                                          \
    return First == 0 && Final == 0 ? First : Final;                                               \
  }                                                                                                \
  LIGASE_MODEL(void, armadillo_lose_directions_##T)(T * Reals, Index Count, Index Length,          \
                                                    bool AreRows, bool IsComplex) {                \
    loseDirections(Reals, Count, Length, AreRows, IsComplex);                                      \
  }                                                                                                \
  LIGASE_MODEL(T, armadillo_lost_if_zero_##T)(const T *Reals, Index Count) {                       \
    return lostIfZero(Reals, Count);                                                               \
  }                                                                                                \
  LIGASE_MATRIX_FUNCTION(T, exp, amendExp)                                                         \
  LIGASE_MATRIX_FUNCTION(T, log, amendLog)                                                         \
  LIGASE_MATRIX_FUNCTION(T, sqrt, amendSqrt)                                                       \
  LIGASE_MATRIX_FUNCTION(T, pow, amendPow)                                                         \
  LIGASE_MATRIX_FUNCTION(T, pinv, amendPinv)                                                       \
  LIGASE_MATRIX_FUNCTION(T, det, amendDet)

LIGASE_ARMADILLO_MODELS(float)
LIGASE_ARMADILLO_MODELS(double)
