// Models of KLU for real matrices, with both widths of indices.
#include "SparseLu.h"

namespace ligase::rt::sparse::klu {

/// `klu_numeric`. The program may read its pivots and scales.
template <class Int> struct Numeric {
  Int Order, Blocks, LowerCount, UpperCount, MostInLower, MostInUpper;
  Int *Rows, *RowPlaces, *LowerStarts, *UpperStarts, *LowerCounts, *UpperCounts;
  void **Triangles;
  size_t *TriangleSizes;
  double *Pivots, *Scales;
  size_t WorkSize;
  void *Work, *RealWork;
  Int *IntegerWork, *CouplingStarts, *CouplingRows;
  double *Coupling;
  Int CouplingCount;
};

/// A factorisation. `Api` has the functions of one width.
template <class Api> struct Factorisation {
  using Int = Api::Integer;

  void *Symbolic;
  Numeric<Int> *Object;

  /// A `klu_common` of the runtime's own, with room for that of any version.
  struct Common {
    Common() { Api::defaults(Words); }
    double Words[64] = {};
  };

  void *key() const { return Object; }
  Index order() const { return Object->Order; }

  void solve(const double *B, double *X) const {
    std::copy_n(B, order(), X);
    Api::solve(Symbolic, Object, Object->Order, 1, X, Common().Words);
  }

  /// Where `klu_common` has `rcond`, in doubles. That differs between versions, so this looks for
  /// the estimate that the library fills in. Until then each is -1.
  Index placeOfCondition() const {
    Common Own;
    const Common Before = Own;
    Api::estimate(Symbolic, Object, Own.Words);
    Index At = 0;
    while (Before.Words[At] != -1 || Own.Words[At] == -1)
      ++At;
    return At;
  }

  void describe(Factors &To) const {
    const Index Order = order();
    const Array<Int> LowerStarts(Order + 1), UpperStarts(Order + 1), CouplingStarts(Order + 1),
        Rows(Order), Columns(Order), Blocks(Order + 1);
    Array<Int> LowerIndices(Object->LowerCount), UpperIndices(Object->UpperCount),
        CouplingIndices(Object->CouplingCount);
    Array<double> Lower(Object->LowerCount), Upper(Object->UpperCount),
        Coupling(Object->CouplingCount);
    Api::extract(Object, Symbolic, LowerStarts.begin(), LowerIndices.begin(), Lower.begin(),
                 UpperStarts.begin(), UpperIndices.begin(), Upper.begin(), CouplingStarts.begin(),
                 CouplingIndices.begin(), Coupling.begin(), Rows.begin(), Columns.begin(), nullptr,
                 Blocks.begin(), Common().Words);
    To.Lower = Triangle::ofLines(LowerStarts, std::move(LowerIndices), std::move(Lower), false);
    To.Upper = Triangle::ofLines(UpperStarts, std::move(UpperIndices), std::move(Upper), true);
    To.Upper.Diagonal = {Object->Pivots, Order};
    To.Coupling =
        Triangle::ofLines(CouplingStarts, std::move(CouplingIndices), std::move(Coupling), false);
    To.Blocks = {Blocks.begin(), Index(Object->Blocks) + 1};
    To.PivotRows = {Rows.begin(), Order};
    To.PivotColumns = {Columns.begin(), Order};
    To.Scales = {Object->Scales, Object->Scales ? Order : 0};
    To.HasScales = Object->Scales;
  }
};

template <class Int> LIGASE_INLINE void renewValues(Numeric<Int> *Of) {
  renew(Of->Pivots, Of->Order), renew(Of->Scales, Of->Order);
  renew(Of->Coupling, Of->CouplingCount);
}

template <class Api, class Int = Api::Integer>
LIGASE_INLINE void giveDerivatives(const Int *Starts, const Int *Rows, const double *Values,
                                   void *Symbolic, Numeric<Int> *Object) {
  renewValues(Object);
  if (!isDerived())
    return;
  Factors *Made = adoptFactors(Factorisation<Api>{Symbolic, Object}, Starts, Rows, Values);
  double *Pivots = Object->Pivots, *Scales = Object->Scales;
  if (isSingular(Made))
    loseEntries(Made, Pivots, Object->Order), loseEntries(Made, Scales, Object->Order);
  else
    forEachPivot(Made, Object->Order, [=](Index K, double Pivot, double Scale) {
      Pivots[K] = withValue(Pivot, Pivots[K]);
      if (Scales)
        Scales[K] = withValue(Scale, Scales[K]);
    });
  loseEntries(Made, Object->Coupling, Object->CouplingCount);
  drop(Made);
}

template <class Api, class Int, class Caller>
LIGASE_INLINE Numeric<Int> *factor(const Int *Starts, const Int *Rows, const double *Values,
                                   void *Symbolic, void *Common, Caller Call) {
  changes(Common);
  Numeric<Int> *Object = unseen(Call);
  renew(Object);
  if (Object)
    giveDerivatives<Api>(Starts, Rows, Values, Symbolic, Object);
  return Object;
}

/// After a failure the factors are partly those of each matrix, and the library allows no solve.
template <class Api, class Int, class Caller>
LIGASE_INLINE int refactor(const Int *Starts, const Int *Rows, const double *Values, void *Symbolic,
                           Numeric<Int> *Object, void *Common, Caller Call) {
  changes(Common, Object);
  if (Object)
    changes(Object->Pivots, Object->Scales, Object->Coupling);
  const int Succeeded = unseen([=] { return __ligase_forget_handle(Object), Call(); });
  if (Object && Starts && Values && Symbolic)
    giveDerivatives<Api>(Starts, Rows, Values, Symbolic, Object);
  return Succeeded;
}

template <class Api, class Int, class Caller>
LIGASE_INLINE int solve(void *Symbolic, Numeric<Int> *Object, Index Step, Index Columns, double *B,
                        bool IsTransposed, void *Common, Caller Call) {
  changes(Common);
  if (!Symbolic || !Object || !B || Step < Object->Order || Columns < 0)
    return unseen(Call);
  const Index Order = Object->Order;
  const Reals Found(B, Order, Columns, Step);
  for (Index J = 0; J < Columns; ++J)
    renew(B + J * Step, Order);
  const int Succeeded = unseen(Call);
  if (!isDerived())
    return Succeeded;
  Factors *Of = findFactors(Factorisation<Api>{Symbolic, Object});
  System *By =
      unseen([=] { return create<System>(Of, System::Piece::Whole, IsTransposed, Columns); });
  solveWithDerivatives(By, valuesOf(Of), Found, Order, Columns, B, Step);
  passDerivatives(Found, B, Order, Columns, Step);
  drop(Of);
  return Succeeded;
}

/// The library puts an estimate into its `klu_common`, so many doubles after `rcond`.
template <class Api, class Int, class Caller>
LIGASE_INLINE int estimate(void *Symbolic, Numeric<Int> *Object,
                           const std::type_identity_t<Int> *Starts, const double *Values,
                           Index Distance, void *Common, Caller Call) {
  const Factorisation<Api> Library = {Symbolic, Object};
  changes(Common);
  const int Succeeded = unseen(Call);
  if (!Succeeded || !Object || !isDerived())
    return Succeeded;
  double *Estimate =
      static_cast<double *>(Common) + Distance + unseen([=] { return Library.placeOfCondition(); });
  renew(Estimate);
  Factors *Of = findFactors(Library);
  loseEntries(Of, Estimate, 1);
  loseDerivatives(Values, Values ? Starts[Object->Order] : 0, Estimate, 1);
  drop(Of);
  return Succeeded;
}

/// The library fills a triangle only if it is given all three of its arrays. The pivot is the last
/// entry of its column of U.
template <class Api, class Int, class Caller>
LIGASE_INLINE int extract(Numeric<Int> *Object, void *Symbolic, double *Lower,
                          const Int *UpperStarts, double *Upper, double *Coupling, double *Scales,
                          Caller Call) {
  changes(Lower, Upper, Coupling, Scales);
  const int Succeeded = unseen(Call);
  if (!Succeeded)
    return Succeeded;
  renew(Lower, Object->LowerCount), renew(Upper, Object->UpperCount);
  renew(Coupling, Object->CouplingCount);
  if (isDerived()) {
    Factors *Of = findFactors(Factorisation<Api>{Symbolic, Object});
    loseEntries(Of, Lower, Object->LowerCount), loseEntries(Of, Upper, Object->UpperCount);
    loseEntries(Of, Coupling, Object->CouplingCount);
    drop(Of);
  }
  for (Index K = 0; K < Object->Order; ++K) {
    if (Upper)
      Upper[UpperStarts[K + 1] - 1] = Object->Pivots[K];
    if (Scales)
      Scales[K] = Object->Scales ? Object->Scales[K] : 1;
  }
  return Succeeded;
}

} // namespace ligase::rt::sparse::klu

using namespace ligase::rt;
using namespace ligase::rt::sparse;
using namespace ligase::rt::sparse::klu;

// clang-format off
#define LIGASE_KLU_SOLVE(X, Int, Name, IsTransposed)                                               \
  LIGASE_AROUND(int, X##_##Name,                                                                   \
                (void *Symbolic, Numeric<Int> *Object, Int Step, Int Count, double *B, void *C),   \
                (Symbolic, Object, Step, Count, B, C),                                             \
                return solve<X##_api>(Symbolic, Object, Step, Count, B, IsTransposed, C, Call))

/// All of one width, whose functions start with `X`.
#define LIGASE_KLU(X, Int)                                                                         \
  LIGASE_AROUND(int, X##_defaults, (void *C), (C), changes(C); return unseen(Call))                \
  extern "C" int X##_solve(void *, Numeric<Int> *, Int, Int, double *, void *);                    \
  extern "C" int X##_extract(Numeric<Int> *, void *, Int *, Int *, double *, Int *, Int *,         \
                             double *, Int *, Int *, double *, Int *, Int *, double *, Int *,      \
                             void *);                                                              \
  extern "C" int X##_rcond(void *, Numeric<Int> *, void *);                                        \
  struct X##_api {                                                                                 \
    using Integer = Int;                                                                           \
    static constexpr auto defaults = X##_defaults;                                                 \
    static constexpr auto solve = X##_solve;                                                       \
    static constexpr auto estimate = X##_rcond;                                                    \
    static constexpr auto extract = X##_extract;                                                   \
  };                                                                                               \
  LIGASE_AROUND(void *, X##_analyze, (Int N, Int *Ap, Int *Ai, void *C), (N, Ap, Ai, C),           \
                changes(C); return unseen(Call))                                                   \
  LIGASE_AROUND(void *, X##_analyze_given, (Int N, Int *Ap, Int *Ai, Int *P, Int *Q, void *C),     \
                (N, Ap, Ai, P, Q, C), changes(C); return unseen(Call))                             \
  LIGASE_AROUND(Numeric<Int> *, X##_factor,                                                        \
                (Int *Ap, Int *Ai, double *Ax, void *Symbolic, void *C),                           \
                (Ap, Ai, Ax, Symbolic, C),                                                         \
                return factor<X##_api>(Ap, Ai, Ax, Symbolic, C, Call))                             \
  LIGASE_AROUND(int, X##_refactor,                                                                 \
                (Int *Ap, Int *Ai, double *Ax, void *Symbolic, Numeric<Int> *Object, void *C),     \
                (Ap, Ai, Ax, Symbolic, Object, C),                                                 \
                return refactor<X##_api>(Ap, Ai, Ax, Symbolic, Object, C, Call))                   \
  LIGASE_KLU_SOLVE(X, Int, solve, false)                                                           \
  LIGASE_KLU_SOLVE(X, Int, tsolve, true)                                                           \
  LIGASE_AROUND(int, X##_extract,                                                                  \
                (Numeric<Int> *Object, void *Symbolic, Int *Lp, Int *Li, double *Lx, Int *Up,      \
                 Int *Ui, double *Ux, Int *Fp, Int *Fi, double *Fx, Int *P, Int *Q, double *Rs,    \
                 Int *R, void *C),                                                                 \
                (Object, Symbolic, Lp, Li, Lx, Up, Ui, Ux, Fp, Fi, Fx, P, Q, Rs, R, C),            \
                changes(Lp, Li, Up, Ui, Fp, Fi, P, Q, R, C);                                       \
                return extract<X##_api>(Object, Symbolic, Lp && Li ? Lx : nullptr, Up,             \
                                        Up && Ui ? Ux : nullptr, Fp && Fi ? Fx : nullptr, Rs,      \
                                        Call))                                                     \
  LIGASE_AROUND(int, X##_flops, (void *Symbolic, void *Object, void *C), (Symbolic, Object, C),    \
                changes(C); return unseen(Call))                                                   \
  LIGASE_AROUND(int, X##_rcond, (void *Symbolic, Numeric<Int> *Object, void *C),                   \
                (Symbolic, Object, C),                                                             \
                return estimate<X##_api>(Symbolic, Object, nullptr, nullptr, 0, C, Call))          \
  LIGASE_AROUND(int, X##_condest,                                                                  \
                (Int *Ap, double *Ax, void *Symbolic, Numeric<Int> *Object, void *C),              \
                (Ap, Ax, Symbolic, Object, C),                                                     \
                return estimate<X##_api>(Symbolic, Object, Ap, Ax, 1, C, Call))                    \
  LIGASE_AROUND(int, X##_rgrowth,                                                                  \
                (Int *Ap, Int *Ai, double *Ax, void *Symbolic, Numeric<Int> *Object, void *C),     \
                (Ap, Ai, Ax, Symbolic, Object, C),                                                 \
                return estimate<X##_api>(Symbolic, Object, Ap, Ax, 2, C, Call))                    \
  LIGASE_AROUND(int, X##_free_symbolic, (void **Object, void *C), (Object, C),                     \
                changes(Object, Object ? *Object : nullptr, C); return unseen(Call))               \
  LIGASE_AROUND(int, X##_free_numeric, (void **Object, void *C), (Object, C),                      \
                changes(Object, Object ? *Object : nullptr, C);                                    \
                return unseen([=] { return forget(Object), Call(); }))                             \
  LIGASE_OUTSIDE(int, X##_free_numeric)(void **Object, void *C) {                                  \
    return forget(Object), X##_free_numeric(Object, C);                                            \
  }
// clang-format on

LIGASE_KLU(klu, int)
LIGASE_KLU(klu_l, int64_t)
