// Models of UMFPACK for real matrices, with both widths of indices.
//
// A status or a flag is 64 bits wide in some versions and 32 in others. So the library is passed
// the wide form and its result is read as the narrow one, which suits both.
#include "SparseLu.h"

#include <numeric>

namespace ligase::rt::sparse::umfpack {

/// Places in the arrays `Control` and `Info`, and their lengths.
enum Setting : int { Refinements = 7, Scaling = 16, DropTolerance = 18, Settings = 20 };
enum Report : int { Condition = 67, SmallestScale = 69, LargestPivot = 72, Reports = 90 };
/// The systems that are by the whole matrix.
enum : int { Plain = 0, LastTransposed = 2 };

/// A `Numeric` object. `Api` has the functions of one width.
template <class Api> struct Numeric {
  using Int = Api::Integer;

  void *Object;

  struct Sizes {
    Int Lower = 0, Upper = 0, Rows = 0, Columns = 0, Pivots = 0;
  };
  Sizes sizes() const {
    Sizes Of;
    Api::count(&Of.Lower, &Of.Upper, &Of.Rows, &Of.Columns, &Of.Pivots, Object);
    return Of;
  }

  void *key() const { return Object; }
  Index order() const {
    const Sizes Of = sizes();
    if (Of.Rows != Of.Columns)
      stop("UMFPACK's factors of a matrix that is not square have no derivatives; if the matrix is "
           "constant, mark the function that factors it inactive");
    return Of.Rows;
  }

  void solve(const double *B, double *X, bool IsTransposed = false) const {
    double Control[Settings];
    Api::defaults(Control);
    Control[Refinements] = 0;
    Api::solve(IsTransposed ? LastTransposed : Plain, nullptr, nullptr, nullptr, X, B, Object,
               Control, nullptr);
  }

  /// Returns whether the library multiplies by its scales.
  bool extractScales(double *Scales) const {
    Int Multiplies = 0;
    Api::extract(nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                 &Multiplies, Scales, Object);
    return Multiplies;
  }

  void extract(Factors &To) const {
    const Sizes Of = sizes();
    const Array<Int> LowerStarts(Of.Rows + 1), UpperStarts(Of.Rows + 1), Rows(Of.Rows),
        Columns(Of.Rows);
    Array<Int> LowerIndices(Of.Lower), UpperIndices(Of.Upper);
    Array<double> Lower(Of.Lower), Upper(Of.Upper), Pivots(Of.Rows), Scales(Of.Rows);
    Int Multiplies = 0;
    if (Api::extract(LowerStarts.begin(), LowerIndices.begin(), Lower.begin(), UpperStarts.begin(),
                     UpperIndices.begin(), Upper.begin(), Rows.begin(), Columns.begin(),
                     Pivots.begin(), &Multiplies, Scales.begin(), Object) != 0)
      checked(nullptr);
    To.Lower = Triangle::ofLines(LowerStarts, std::move(LowerIndices), std::move(Lower), true);
    To.Upper = Triangle::ofLines(UpperStarts, std::move(UpperIndices), std::move(Upper), true);
    To.Upper.Diagonal = std::move(Pivots);
    To.PivotRows = Array<int>(Rows.begin(), Of.Rows);
    To.PivotColumns = Array<int>(Columns.begin(), Of.Rows);
    To.Scales = Array<double>(Of.Rows);
    for (Index K = 0; K < Of.Rows; ++K)
      To.Scales[K] = Multiplies ? 1 / Scales[Rows[K]] : Scales[Rows[K]];
  }

  void describe(Factors &To) const {
    static constexpr Factors::Loan Lender = {
        [](void *Key, double *X, bool IsTransposed) {
          const Numeric Own = {Key};
          Own.solve(Array<double>(X, Own.order()).begin(), X, IsTransposed);
        },
        [](void *Key, Factors &Of) { Numeric{Key}.extract(Of); },
        [](void *Key) { Api::free(&Key); }};
    To.Lender = &Lender, To.IsRefined = true;
  }

  /// Whether `Of` has just this matrix.
  static bool isMatrixOf(const Factors &Of, const Int *Starts, const Int *Rows,
                         const double *Values) {
    return Starts[Of.order()] == Of.Matrix.size() &&
           !memcmp(Values, Of.Values.begin(), size_t(Of.Values.size()) * sizeof(double)) &&
           std::all_of(Of.Matrix.begin(), Of.Matrix.end(), [=](const Entry &Each) {
             return Rows[Each.Slot] == Each.Row && Starts[Each.Column] <= Each.Slot &&
                    Each.Slot < Starts[Each.Column + 1];
           });
  }

  /// Constant factors that know their matrix, or null if this is another one.
  Factors *withMatrix(Factors &Bare, const Int *Starts, const Int *Rows,
                      const double *Values) const {
    Entries Matrix = entriesOfColumns(Bare.order(), integers(Starts), integers(Rows));
    if (subtractProduct(Matrix, Values, false, Bare.Witness.begin(), witnessSide(Bare.order())) >
        1e-6)
      return nullptr;
    Factors *Made = copyFactors(*this, {Bare.Witness.begin(), Bare.order()});
    Made->Values = {Values, Matrix.size()};
    Made->Matrix = std::move(Matrix);
    Bare.complete();
    adopt(Object, Made);
    return Made;
  }
};

/// If the object is borrowed, its last borrower frees it.
inline void handOver(void **Object) {
  auto *Of = static_cast<Factors *>(Object ? acquire(*Object, Handle::Kind::LuFactors) : nullptr);
  forget(Object);
  if (Of && Of->isBorrowed())
    Of->IsOwner = true, *Object = nullptr;
  release(Of);
}

template <class Caller> LIGASE_INLINE int report(double *Info, Caller Call) {
  renew(Info, Reports);
  return unseen(Call);
}

template <class Caller> LIGASE_INLINE int make(void **Object, double *Info, Caller Call) {
  changes(Object);
  return report(Info, Call);
}

template <class Api, class Caller>
LIGASE_INLINE int factor(const typename Api::Integer *Starts, const typename Api::Integer *Rows,
                         const double *Values, void **Object, const double *Control, double *Info,
                         Caller Call) {
  const int Status = make(Object, Info, Call);
  if (Status < 0 || !isDerived())
    return Status;
  Factors *Made = adoptFactors(Numeric<Api>{*Object}, Starts, Rows, Values);
  const Index Count = unseen([=] {
    if (Control && Control[DropTolerance] > 0)
      stop("UMFPACK's incomplete factors have no derivatives; leave UMFPACK_DROPTOL at 0, or mark "
           "the function that makes a preconditioner inactive");
    if (Control && Control[Scaling] == 0)
      Made->HasScales = false;
    return Made->Values.size();
  });
  if (Info) {
    loseDerivatives(Values, Count, Info + Condition, 1);
    loseDerivatives(Values, Count, Info + SmallestScale, LargestPivot + 1 - SmallestScale);
  }
  drop(Made);
  return Status;
}

/// A solution that is refined depends on the matrix that the solve is given, and not on the one
/// that was factored.
template <class Api, class Caller>
LIGASE_INLINE int solve(int Kind, const typename Api::Integer *Starts,
                        const typename Api::Integer *Rows, const double *Values, double *X,
                        const double *B, void *Object, const double *Control, double *Info,
                        Caller Call) {
  const Numeric<Api> Library = {Object};
  const Index Order = unseen([=] { return B ? Library.sizes().Rows : 0; });
  const Reals Found(B, Order);
  changes(X);
  const int Status = report(Info, Call);
  if (Status < 0)
    return Status;
  renew(X, Order);
  if (!isDerived())
    return Status;
  Factors *Of = findFactors(Library);
  const bool Refines =
      Kind <= LastTransposed && unseen([=] { return !Control || !(Control[Refinements] < 1); });
  if (Refines && unseen([=] { return Of->Matrix.empty(); }))
    if (Factors *Fuller = unseen([=] { return Library.withMatrix(*Of, Starts, Rows, Values); })) {
      drop(Of);
      Of = settle(Fuller, Object);
      renew(valuesOf(Of), countOf(Of));
    }
  if (Kind > LastTransposed ||
      (Refines && !unseen([=] { return Library.isMatrixOf(*Of, Starts, Rows, Values); }))) {
    const char *Refusal =
        Refines ? "UMFPACK refines this solution by another matrix than it has factored, so it has "
                  "no derivative; factor the new matrix, or set UMFPACK_IRSTEP to 0"
                : "a solve by one of UMFPACK's factors has no derivative; solve by the whole "
                  "matrix, or by its transpose";
    loseDerivatives(Found, Order, X, Order, Refusal);
    loseDerivatives(valuesOf(Of), countOf(Of), X, Order, Refusal);
    if (Refines)
      loseDerivatives(Values, Starts[Order], X, Order, Refusal);
  } else {
    System *By = unseen([=] { return create<System>(Of, System::Piece::Whole, Kind != Plain, 1); });
    solveWithDerivatives(By, Refines ? Values : valuesOf(Of), Found, Order, 1, X, Order);
    passDerivatives(Found, X, Order);
  }
  drop(Of);
  return Status;
}

/// The determinant is a fixed multiple of the product of the pivots, and so is its mantissa.
template <class Api, class Caller>
LIGASE_INLINE int findDeterminant(double *Mantissa, double *Exponent, void *Object, double *Info,
                                  Caller Call) {
  changes(Mantissa, Exponent, Info);
  const int Status = unseen(Call);
  if (Status < 0)
    return Status;
  renew(Mantissa), renew(Exponent);
  if (!isDerived())
    return Status;
  Factors *Of = findFactors(Numeric<Api>{Object});
  if (isSingular(Of))
    return loseEntries(Of, Mantissa, 1), drop(Of), Status;
  const Index Order = unseen([=] { return Of->order(); });
  const Reals Pivots(Order);
  findPivots(Of, Pivots, Order);
  double Ratio = 1;
  for (Index K = 0; K < Order; ++K)
    Ratio *= Pivots[K] / frozen(Pivots[K]);
  *Mantissa = withValue(*Mantissa * Ratio, *Mantissa);
  drop(Of);
  return Status;
}

template <class Api, class Caller>
LIGASE_INLINE int extract(double *Lower, double *Upper, double *Pivots, double *Scales,
                          void *Object, Caller Call) {
  const Numeric<Api> Library = {Object};
  changes(Lower, Upper, Pivots, Scales);
  const int Status = unseen(Call);
  if (Status < 0)
    return Status;
  const Index Order =
      unseen([=] { return std::min(Library.sizes().Rows, Library.sizes().Columns); });
  const Index LowerCount = unseen([=] { return Library.sizes().Lower; }),
              UpperCount = unseen([=] { return Library.sizes().Upper; });
  renew(Lower, LowerCount), renew(Upper, UpperCount), renew(Pivots, Order);
  renew(Scales, unseen([=] { return Library.sizes().Rows; }));
  if (!isDerived())
    return Status;
  Factors *Of = findFactors(Library);
  if (Lower || Upper)
    addDerivative(valuesOf(Of), Lower ? Lower : Upper, [=] {
      Array<Index> All(Of->Values.size());
      std::iota(All.begin(), All.end(), 0);
      return All.empty()
                 ? nullptr
                 : create<DroppedMap>(std::move(All),
                                      "UMFPACK drops the zeros of L and U, so they have no "
                                      "derivatives; ask only for the pivots and the scales");
    });
  const bool Multiplies = unseen([=] { return Library.extractScales(nullptr); });
  if (isSingular(Of))
    loseEntries(Of, Pivots, Order), loseEntries(Of, Scales, Order);
  else if (Pivots || Scales)
    forEachPivot(Of, Order, [=](Index K, double Pivot, double Scale) {
      if (Pivots)
        Pivots[K] = withValue(Pivot, Pivots[K]);
      if (const Index Row = unseen([=] { return Of->PivotRows[K]; }); Scales)
        Scales[Row] = withValue(Multiplies ? 1 / Scale : Scale, Scales[Row]);
    });
  drop(Of);
  return Status;
}

/// The library fills compressed columns. `Source(i, j)` returns the entries of the input that one
/// of them is the sum of.
template <class Int, class Caller, class Lister, class Finder>
LIGASE_INLINE int convert(const double *From, Int Columns, Int *Starts, Int *Rows, double *To,
                          Caller Call, Lister ListInput, Finder Source) {
  changes(Starts, Rows, To);
  const int Status = unseen(Call);
  if (Status < 0 || !From || !To)
    return Status;
  renew(To, Starts[Columns]);
  if (isDerived())
    addDerivative(From, To, [=] {
      if (From == To)
        stop("UMFPACK converts a matrix into the array that it is in; give it another");
      return createGatherMap(entriesOfColumns(Columns, integers(Starts), integers(Rows)),
                             EntryIndex(ListInput()), Source);
    });
  return Status;
}

} // namespace ligase::rt::sparse::umfpack

using namespace ligase::rt;
using namespace ligase::rt::sparse;
using namespace ligase::rt::sparse::umfpack;

// clang-format off
/// A function that only prints.
#define LIGASE_PRINTS(Result, Name, Typed, Names)                                                  \
  LIGASE_AROUND(Result, Name, Typed, Names, return unseen(Call))

/// All of one width, whose functions start with `X`.
#define LIGASE_UMFPACK(X, Int)                                                                     \
  LIGASE_AROUND(void, X##_defaults, (double *Control), (Control),                                  \
                renew(Control, Settings), unseen(Call))                                            \
  LIGASE_AROUND(int, X##_get_lunz, (Int *L, Int *U, Int *M, Int *N, Int *D, void *Object),         \
                (L, U, M, N, D, Object), changes(L, U, M, N, D); return unseen(Call))              \
  extern "C" int X##_solve(Index, const Int *, const Int *, const double *, double *,              \
                           const double *, void *, const double *, double *);                      \
  extern "C" int X##_get_numeric(Int *, Int *, double *, Int *, Int *, double *, Int *, Int *,     \
                                 double *, Int *, double *, void *);                               \
  extern "C" void X##_free_numeric(void **);                                                       \
  struct X##_api {                                                                                 \
    using Integer = Int;                                                                           \
    static constexpr auto free = X##_free_numeric;                                                 \
    static constexpr auto defaults = X##_defaults;                                                 \
    static constexpr auto count = X##_get_lunz;                                                    \
    static constexpr auto solve = X##_solve;                                                       \
    static constexpr auto extract = X##_get_numeric;                                               \
  };                                                                                               \
  LIGASE_AROUND(int, X##_symbolic,                                                                 \
                (Int M, Int N, const Int *Ap, const Int *Ai, const double *Ax, void **Object,      \
                 const double *Control, double *Info),                                             \
                (M, N, Ap, Ai, Ax, Object, Control, Info), return make(Object, Info, Call))        \
  LIGASE_AROUND(int, X##_qsymbolic,                                                                \
                (Int M, Int N, const Int *Ap, const Int *Ai, const double *Ax, const Int *Q,       \
                 void **Object, const double *Control, double *Info),                              \
                (M, N, Ap, Ai, Ax, Q, Object, Control, Info), return make(Object, Info, Call))     \
  LIGASE_AROUND(int, X##_numeric,                                                                  \
                (const Int *Ap, const Int *Ai, const double *Ax, void *Symbolic, void **Object,    \
                 const double *Control, double *Info),                                             \
                (Ap, Ai, Ax, Symbolic, Object, Control, Info),                                     \
                return factor<X##_api>(Ap, Ai, Ax, Object, Control, Info, Call))                   \
  LIGASE_AROUND(int, X##_solve,                                                                    \
                (Index Kind, const Int *Ap, const Int *Ai, const double *Ax, double *Y,            \
                 const double *B, void *Object, const double *Control, double *Info),              \
                (Kind, Ap, Ai, Ax, Y, B, Object, Control, Info),                                   \
                return solve<X##_api>(Kind, Ap, Ai, Ax, Y, B, Object, Control, Info, Call))        \
  LIGASE_AROUND(int, X##_wsolve,                                                                   \
                (Index Kind, const Int *Ap, const Int *Ai, const double *Ax, double *Y,            \
                 const double *B, void *Object, const double *Control, double *Info, Int *Wi,      \
                 double *W),                                                                       \
                (Kind, Ap, Ai, Ax, Y, B, Object, Control, Info, Wi, W), changes(Wi, W);            \
                return solve<X##_api>(Kind, Ap, Ai, Ax, Y, B, Object, Control, Info, Call))        \
  LIGASE_AROUND(int, X##_get_determinant, (double *Mx, double *Ex, void *Object, double *Info),    \
                (Mx, Ex, Object, Info),                                                            \
                return findDeterminant<X##_api>(Mx, Ex, Object, Info, Call))                       \
  LIGASE_AROUND(int, X##_get_numeric,                                                              \
                (Int *Lp, Int *Lj, double *Lx, Int *Up, Int *Ui, double *Ux, Int *P, Int *Q,       \
                 double *Dx, Int *Multiplies, double *Rs, void *Object),                           \
                (Lp, Lj, Lx, Up, Ui, Ux, P, Q, Dx, Multiplies, Rs, Object),                        \
                changes(Lp, Lj, Up, Ui, P, Q, Multiplies);                                         \
                return extract<X##_api>(Lx, Ux, Dx, Rs, Object, Call))                             \
  LIGASE_AROUND(void, X##_free_symbolic, (void **Object), (Object), changes(Object), unseen(Call)) \
  LIGASE_AROUND(void, X##_free_numeric, (void **Object), (Object),                                 \
                changes(Object), unseen([=] { handOver(Object), Call(); }))                        \
  LIGASE_OUTSIDE(void, X##_free_numeric)(void **Object) {                                          \
    forget(Object), X##_free_numeric(Object);                                                      \
  }                                                                                                \
  LIGASE_AROUND(int, X##_triplet_to_col,                                                           \
                (Int M, Int N, Int Count, const Int *Ti, const Int *Tj, const double *Tx, Int *Ap, \
                 Int *Ai, double *Ax, Int *Map),                                                   \
                (M, N, Count, Ti, Tj, Tx, Ap, Ai, Ax, Map), changes(Map);                          \
                return convert(Tx, N, Ap, Ai, Ax, Call,                                            \
                               [=] { return entriesOfTriplets(Count, integers(Ti), integers(Tj)); }, \
                               SamePlace()))                                                       \
  LIGASE_AROUND(int, X##_col_to_triplet, (Int N, const Int *Ap, Int *Tj), (N, Ap, Tj),             \
                changes(Tj); return unseen(Call))                                                  \
  LIGASE_AROUND(int, X##_transpose,                                                                \
                (Int M, Int N, const Int *Ap, const Int *Ai, const double *Ax, const Int *P,       \
                 const Int *Q, Int *Rp, Int *Ri, double *Rx),                                      \
                (M, N, Ap, Ai, Ax, P, Q, Rp, Ri, Rx),                                              \
                return convert(Ax, M, Rp, Ri, Rx, Call,                                            \
                               [=] { return entriesOfColumns(N, integers(Ap), integers(Ai)); },    \
                               [=](Index I, Index J) {                                             \
                                 return Place{integers(P).orSame(J), integers(Q).orSame(I)};       \
                               }))                                                                 \
  LIGASE_PRINTS(void, X##_report_status, (const double *Control, Index Status), (Control, Status)) \
  LIGASE_PRINTS(void, X##_report_control, (const double *Control), (Control))                      \
  LIGASE_PRINTS(void, X##_report_info, (const double *Control, const double *Info),                \
                (Control, Info))                                                                   \
  LIGASE_PRINTS(int, X##_report_symbolic, (void *Object, const double *Control),                   \
                (Object, Control))                                                                 \
  LIGASE_PRINTS(int, X##_report_numeric, (void *Object, const double *Control), (Object, Control)) \
  LIGASE_PRINTS(int, X##_report_vector, (Int N, const double *V, const double *Control),           \
                (N, V, Control))                                                                   \
  LIGASE_PRINTS(int, X##_report_matrix,                                                            \
                (Int M, Int N, const Int *Ap, const Int *Ai, const double *Ax, Index IsByColumns,  \
                 const double *Control),                                                           \
                (M, N, Ap, Ai, Ax, IsByColumns, Control))
// clang-format on

LIGASE_UMFPACK(umfpack_di, int)
LIGASE_UMFPACK(umfpack_dl, int64_t)
