// Models of FFTW's basic, advanced and guru interfaces, in double and single precision.
#include "FftwTransforms.h"
#include "Model.h"

namespace ligase::rt::fftw {

/// `fftw_iodim`.
struct ShortAxis {
  int Size, InputStride, OutputStride;
};

/// The operands that all interfaces have.
struct Problem {
  Family Is;
  int Rank;
  void *Input, *Output;
  int Sign;
  const RealKind *Kinds;
  unsigned Flags;

  /// Returns whether there is room for the axes.
  bool begin(Shape &Of, int Loops) const {
    Of = {Is, Sign, Loops, Rank, Flags, {}, {}};
    if (Of.count() <= Shape::MostAxes && Is == Family::Real)
      std::copy_n(Kinds, Rank, Of.Kinds + Loops);
    return Of.count() <= Shape::MostAxes;
  }
};

/// How the advanced interface lays out one array. Without `Whole`, the array is the transform's
/// size.
struct Embedding {
  const int *Whole;
  int Stride, Distance;
};

struct Many : Problem {
  const int *Sizes;
  int Count;
  Embedding OfInput, OfOutput;

  bool describe(Shape &Of) const {
    if (!begin(Of, 1))
      return false;
    Of.Axes[0] = {Count, OfInput.Distance, OfOutput.Distance};
    Index InputStride = OfInput.Stride, OutputStride = OfOutput.Stride;
    for (int At = Rank; At > 0; --At) {
      Of.Axes[At] = {Sizes[At - 1], InputStride, OutputStride};
      InputStride *= OfInput.Whole ? OfInput.Whole[At - 1] : paddedSize(Of, At, false);
      OutputStride *= OfOutput.Whole ? OfOutput.Whole[At - 1] : paddedSize(Of, At, true);
    }
    return true;
  }

  /// In place, a real row has room for its complex transform.
  Index paddedSize(const Shape &Of, int At, bool IsOutput) const {
    const bool IsPadded = Of.isHalved(At) && !Of.isComplex(IsOutput) && Input == Output;
    return IsPadded ? 2 * Of.entries(At, !IsOutput) : Of.entries(At, IsOutput);
  }
};

template <class Dimension> struct Guru : Problem {
  const Dimension *Axes;
  int Loops;
  const Dimension *LoopAxes;

  bool describe(Shape &Of) const {
    if (!begin(Of, Loops))
      return false;
    for (int At = 0; At < Of.count(); ++At) {
      const Dimension &Given = At < Loops ? LoopAxes[At] : Axes[At - Loops];
      Of.Axes[At] = {Given.Size, Given.InputStride, Given.OutputStride};
    }
    return true;
  }
};

template <class Library, class Interface> Handle *describe(void *Plan, const void *Operands) {
  Shape Of;
  return static_cast<const Interface *>(Operands)->describe(Of) ? Transform<Library>::make(Plan, Of)
                                                                : nullptr;
}

/// A planner that measures has written to both arrays.
template <class Library, class Interface>
LIGASE_INLINE void *adopt(void *Plan, const Interface &Operands, void *Input, void *Output,
                          unsigned Flags) {
  __ligase_adopt_handle(Plan, describe<Library, Interface>, &Operands);
  if (auto *Map = static_cast<LinearMap *>(__ligase_find_handle(Plan))) {
    Map->Input = Input, Map->Output = Output;
    if (!(Flags & Estimate))
      __ligase_apply_map(Map, MapUse::Planned, Input, Output, sizeof(typename Library::Real));
  }
  return Plan;
}

template <class Library> LIGASE_INLINE void execute(void *Plan) {
  if (auto *Map = static_cast<LinearMap *>(__ligase_find_handle(Plan)))
    __ligase_apply_map(Map, MapUse::OwnArrays, Map->Input, Map->Output,
                       sizeof(typename Library::Real));
  else
    __ligase_use_unseen([](void *Key, void *, void *) { Library::execute(Key); }, Plan, nullptr,
                        nullptr);
}

template <class Library, Family Is> LIGASE_INLINE void execute(void *Plan, void *From, void *To) {
  if (auto *Map = static_cast<LinearMap *>(__ligase_find_handle(Plan)))
    __ligase_apply_map(Map, MapUse::NewArrays, From, To, sizeof(typename Library::Real));
  else
    __ligase_use_unseen([](void *Key, void *X, void *Y) { Library::execute(Is, Key, X, Y); }, Plan,
                        From, To);
}

} // namespace ligase::rt::fftw

using namespace ligase::rt;
using namespace ligase::rt::fftw;

#define LIGASE_SPLICE(...) __VA_ARGS__

/// A function that is the same in a request and outside.
#define LIGASE_WATCHED(Result, Name, Typed, ...)                                                   \
  extern "C" Result Name Typed;                                                                    \
  LIGASE_MODEL(Result, Name) Typed { __VA_ARGS__; }                                                \
  LIGASE_OUTSIDE(Result, Name) Typed { __VA_ARGS__; }

// clang-format off
/// One planner. `Before` and `After` are what it takes around its input, and `Last` what tells the
/// kind, each with types and without. The operands at the end complete an `Interface`.
#define LIGASE_PLANNER(X, Name, Interface, Is, Rank, Sign, Kinds, Before, BeforeNames, After,      \
                       AfterNames, Last, LastNames, Setup, ...)                                    \
  LIGASE_WATCHED(void *, X##_plan_##Name,                                                          \
    (LIGASE_SPLICE Before, void *In, LIGASE_SPLICE After, LIGASE_SPLICE Last unsigned Flags),      \
    LIGASE_SPLICE Setup;                                                                           \
    const Interface Operands = {{Family::Is, Rank, In, Out, Sign, Kinds, Flags}, __VA_ARGS__};     \
    return adopt<X##_library>(X##_plan_##Name(LIGASE_SPLICE BeforeNames, In,                       \
                                              LIGASE_SPLICE AfterNames,                            \
                                              LIGASE_SPLICE LastNames Flags),                      \
                              Operands, In, Out, Flags))

#define LIGASE_BASIC(X, Name, Is, Rank, Sign, Kinds, Before, BeforeNames, Last, LastNames, Setup)  \
  LIGASE_PLANNER(X, Name, Many, Is, Rank, Sign, Kinds, Before, BeforeNames, (void *Out), (Out),    \
                 Last, LastNames, Setup, N, 1, {nullptr, 1, 0}, {nullptr, 1, 0})

#define LIGASE_GURU(X, Name, Dimension, Is, Sign, Kinds, Last, LastNames)                          \
  LIGASE_PLANNER(X, Name, Guru<Dimension>, Is, Rank, Sign, Kinds,                                  \
                 (int Rank, const Dimension *Axes, int Loops, const Dimension *LoopAxes),          \
                 (Rank, Axes, Loops, LoopAxes), (void *Out), (Out), Last, LastNames, (),           \
                 Axes, Loops, LoopAxes)

/// The planners of a family that take any rank, and its execution on new arrays.
#define LIGASE_FAMILY(X, Name, Is, Sign, Kinds, Last, LastNames)                                   \
  LIGASE_BASIC(X, Name, Is, Rank, Sign, Kinds, (int Rank, const int *N), (Rank, N), Last,          \
               LastNames, ())                                                                      \
  LIGASE_PLANNER(X, many_##Name, Many, Is, Rank, Sign, Kinds,                                      \
                 (int Rank, const int *N, int Count), (Rank, N, Count),                            \
                 (const int *WholeIn, int StrideIn, int DistanceIn, void *Out,                     \
                  const int *WholeOut, int StrideOut, int DistanceOut),                            \
                 (WholeIn, StrideIn, DistanceIn, Out, WholeOut, StrideOut, DistanceOut),           \
                 Last, LastNames, (),                                                              \
                 N, Count, {WholeIn, StrideIn, DistanceIn}, {WholeOut, StrideOut, DistanceOut})    \
  LIGASE_GURU(X, guru_##Name, ShortAxis, Is, Sign, Kinds, Last, LastNames)                         \
  LIGASE_GURU(X, guru64_##Name, Axis, Is, Sign, Kinds, Last, LastNames)                            \
  LIGASE_MODEL(void, X##_execute_##Name)(void *Plan, void *From, void *To) {                       \
    execute<X##_library, Family::Is>(Plan, From, To);                                              \
  }

#define LIGASE_FOURIER(X, Name, Is, Sign, Last, LastNames)                                         \
  LIGASE_FAMILY(X, Name, Is, Sign, nullptr, Last, LastNames)                                       \
  LIGASE_BASIC(X, Name##_1d, Is, 1, Sign, nullptr, (int A), (A), Last, LastNames,                  \
               (const int N[] = {A}))                                                              \
  LIGASE_BASIC(X, Name##_2d, Is, 2, Sign, nullptr, (int A, int B), (A, B), Last, LastNames,        \
               (const int N[] = {A, B}))                                                           \
  LIGASE_BASIC(X, Name##_3d, Is, 3, Sign, nullptr, (int A, int B, int C), (A, B, C), Last,         \
               LastNames, (const int N[] = {A, B, C}))

/// All of one precision, whose functions start with `X`.
#define LIGASE_FFTW(X, T)                                                                          \
  extern "C" {                                                                                     \
  void *X##_malloc(size_t);                                                                        \
  void X##_free(void *), X##_destroy_plan(void *), X##_execute(void *);                            \
  extern const char X##_version[];                                                                 \
  void X##_execute_dft(void *, void *, void *), X##_execute_dft_r2c(void *, void *, void *);       \
  void X##_execute_dft_c2r(void *, void *, void *), X##_execute_r2r(void *, void *, void *);       \
  }                                                                                                \
  namespace ligase::rt::fftw {                                                                     \
  struct X##_library {                                                                             \
    using Real = T;                                                                                \
    static constexpr auto allocate = X##_malloc;                                                   \
    static constexpr auto release = X##_free, destroy = X##_destroy_plan;                          \
    static const char *version() { return X##_version; }                                           \
    static void *plan(const Shape &Of, void *From, void *To);                                      \
    static void execute(void *Plan) { X##_execute(Plan); }                                         \
    static void execute(Family Is, void *Plan, void *From, void *To) {                             \
      Is == Family::Complex         ? X##_execute_dft(Plan, From, To)                              \
      : Is == Family::RealToComplex ? X##_execute_dft_r2c(Plan, From, To)                          \
      : Is == Family::ComplexToReal ? X##_execute_dft_c2r(Plan, From, To)                          \
                                    : X##_execute_r2r(Plan, From, To);                             \
    }                                                                                              \
  };                                                                                               \
  }                                                                                                \
  LIGASE_FOURIER(X, dft, Complex, Sign, (int Sign, ), (Sign, ))                                    \
  LIGASE_FOURIER(X, dft_r2c, RealToComplex, 0, (), ())                                             \
  LIGASE_FOURIER(X, dft_c2r, ComplexToReal, 0, (), ())                                             \
  LIGASE_FAMILY(X, r2r, Real, 0, Kinds, (const RealKind *Kinds, ), (Kinds, ))                      \
  LIGASE_BASIC(X, r2r_1d, Real, 1, 0, Kinds, (int A), (A), (RealKind K, ), (K, ),                  \
               (const int N[] = {A}; const RealKind Kinds[] = {K}))                                \
  LIGASE_BASIC(X, r2r_2d, Real, 2, 0, Kinds, (int A, int B), (A, B), (RealKind K, RealKind L, ),   \
               (K, L, ), (const int N[] = {A, B}; const RealKind Kinds[] = {K, L}))                \
  LIGASE_BASIC(X, r2r_3d, Real, 3, 0, Kinds, (int A, int B, int C), (A, B, C),                     \
               (RealKind K, RealKind L, RealKind M, ), (K, L, M, ),                                \
               (const int N[] = {A, B, C}; const RealKind Kinds[] = {K, L, M}))                    \
  LIGASE_WATCHED(void, X##_destroy_plan, (void *Plan),                                             \
                 __ligase_forget_handle(Plan), X##_destroy_plan(Plan))                             \
  LIGASE_MODEL(void, X##_execute)(void *Plan) { execute<X##_library>(Plan); }                      \
  LIGASE_MODEL(void *, X##_alloc_real)(size_t N) { return X##_malloc(N * sizeof(T)); }             \
  LIGASE_MODEL(void *, X##_alloc_complex)(size_t N) { return X##_malloc(2 * N * sizeof(T)); }      \
  void *X##_library::plan(const Shape &Of, void *From, void *To) {                                 \
    const Axis *Own = Of.Axes + Of.Loops;                                                          \
    constexpr unsigned Flags = Estimate | DestroyInput;                                            \
    switch (Of.Is) {                                                                               \
    case Family::Complex:                                                                          \
      return X##_plan_guru64_dft(Of.Rank, Own, Of.Loops, Of.Axes, From, To, Of.Sign, Flags);       \
    case Family::RealToComplex:                                                                    \
      return X##_plan_guru64_dft_r2c(Of.Rank, Own, Of.Loops, Of.Axes, From, To, Flags);            \
    case Family::ComplexToReal:                                                                    \
      return X##_plan_guru64_dft_c2r(Of.Rank, Own, Of.Loops, Of.Axes, From, To, Flags);            \
    default:                                                                                       \
      return X##_plan_guru64_r2r(Of.Rank, Own, Of.Loops, Of.Axes, From, To, Of.Kinds + Of.Loops,   \
                                 Flags);                                                           \
    }                                                                                              \
  }
// clang-format on

LIGASE_FFTW(fftw, double)
LIGASE_FFTW(fftwf, float)
