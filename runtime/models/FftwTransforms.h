// A plan of FFTW's as a linear map.
//
// Its tangent is the same transform, and its adjoint that of the opposite kind between two
// weightings. Both run on packed copies, by plans of their own. So the shadows need no alignment,
// and strides, work in place and a destroyed input make no difference to them.
#ifndef LIGASE_RUNTIME_MODELS_FFTWTRANSFORMS_H
#define LIGASE_RUNTIME_MODELS_FFTWTRANSFORMS_H

#include "handles/Handles.h"

#include <algorithm>
#include <new>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

namespace ligase::rt::fftw {

/// `fftw_iodim64`. The strides count reals in a real array, and complex numbers in a complex one.
struct Axis {
  Index Size, InputStride, OutputStride;
};

/// `fftw_r2r_kind`, whose cosine transforms are called REDFT and whose sine transforms RODFT.
enum RealKind : int { R2hc, Hc2r, Dht, Cos00, Cos01, Cos10, Cos11, Sin00, Sin01, Sin10, Sin11 };
enum Flag : unsigned { DestroyInput = 1, Estimate = 1 << 6 };
enum class Family : int { Complex, RealToComplex, ComplexToReal, Real };

/// What a plan does, as the guru interface would say it. The axes that it loops over come first.
struct Shape {
  static constexpr int MostAxes = 32;

  Family Is;
  int Sign, Loops, Rank;
  unsigned Flags;
  Axis Axes[MostAxes];
  /// By axis.
  RealKind Kinds[MostAxes];

  int count() const { return Loops + Rank; }
  bool isComplex(bool IsOutput) const {
    return Is == Family::Complex ||
           Is == (IsOutput ? Family::RealToComplex : Family::ComplexToReal);
  }
  bool isHalved(int At) const {
    return Is != Family::Complex && Is != Family::Real && Rank > 0 && At == count() - 1;
  }
  Index entries(int At, bool IsOutput) const {
    return isHalved(At) && isComplex(IsOutput) ? Axes[At].Size / 2 + 1 : Axes[At].Size;
  }
  /// In reals.
  Index stride(int At, bool IsOutput) const {
    return (IsOutput ? Axes[At].OutputStride : Axes[At].InputStride) * (1 + isComplex(IsOutput));
  }

  Shape opposite() const {
    constexpr RealKind Opposite[] = {Hc2r,  R2hc,  Dht,   Cos00, Cos10, Cos01,
                                     Cos11, Sin00, Sin10, Sin01, Sin11};
    Shape Other = *this;
    Other.Sign = -Sign;
    Other.Is = Is == Family::RealToComplex   ? Family::ComplexToReal
               : Is == Family::ComplexToReal ? Family::RealToComplex
                                             : Is;
    for (int At = Loops; Is == Family::Real && At < count(); ++At)
      Other.Kinds[At] = Opposite[Kinds[At]];
    return Other;
  }

  /// Gives it the strides of packed arrays, and returns the reals in the larger.
  Index pack() {
    Index Input = 1, Output = 1;
    for (int At = count(); At-- > 0;) {
      Axes[At].InputStride = Input, Axes[At].OutputStride = Output;
      Input *= entries(At, false), Output *= entries(At, true);
    }
    return std::max(Input * (1 + isComplex(false)), Output * (1 + isComplex(true)));
  }

  /// A transform is S W for a diagonal W, and its opposite S' V. This is W at entry `J` of an axis,
  /// up to a factor that it shares with V. The adjoint W S' is thus W (S' V) inv(V).
  double weight(int At, Index J) const {
    const Index Last = Axes[At].Size - 1;
    const bool IsOwnConjugate = J == 0 || 2 * J == Axes[At].Size;
    if (At < Loops || Is != Family::Real)
      return Is == Family::ComplexToReal && isHalved(At) && !IsOwnConjugate ? 2 : 1;
    const bool HalvesFirst = Kinds[At] == Cos00 || Kinds[At] == Cos01,
               HalvesLast = Kinds[At] == Cos00 || Kinds[At] == Sin01;
    return Kinds[At] == Hc2r && !IsOwnConjugate                   ? 2
           : (HalvesFirst && J == 0) || (HalvesLast && J == Last) ? 0.5
                                                                  : 1;
  }
  /// The weights from `J` up to this entry are the same. Only the first, the middle and the last
  /// stand apart.
  Index endOfRun(int At, Index J) const {
    const Index Middle = Axes[At].Size / 2, Last = Axes[At].Size - 1;
    return J == 0 || J == Middle || J >= Last ? J + 1 : J < Middle ? Middle : Last;
  }
  /// Whether `weight` is other than 1 anywhere on the axis.
  bool isWeighted(int At) const {
    return weight(At, 0) != 1 || weight(At, 1) != 1 || weight(At, Axes[At].Size - 1) != 1;
  }
};

/// A copy of the problem that a plan holds: its kind, sizes, strides and arrays. Nothing in FFTW's
/// interface tells a plan from a later one at the same address, so this reads its structures.
class StoredProblem {
public:
  /// Other libraries with this interface have other structures.
  static bool canRead(const char *Version) { return strncmp(Version, "fftw-3.3", 8) == 0; }

  StoredProblem(void *Plan, Family Is) {
    Index Count = 0;
    allWords(Plan, Is, [&](Index Word) { return Words[Count++] = Word, true; });
  }

  /// It stops at the first difference, so it reads only what a problem of the family has.
  bool isOf(void *Plan, Family Is) const {
    Index Count = 0;
    return allWords(Plan, Is, [&](Index Word) { return Words[Count++] == Word; });
  }

private:
  /// `tensor`, whose rank is the largest integer if it has no entries.
  struct Tensor {
    int Rank;
    Axis Axes[Shape::MostAxes];

    int count() const { return Rank == __INT_MAX__ ? 0 : Rank; }
  };

  /// The start of `problem_dft`, `problem_rdft` and `problem_rdft2`. Kinds follow the arrays.
  struct Problem {
    Index Class;
    const Tensor *Sizes, *Loops;
    Index Arrays[4];
  };

  template <class Test> static bool allWords(void *Plan, Family Is, Test Holds) {
    const Problem &Of = *static_cast<const Problem *const *>(Plan)[1];
    const auto HoldsOfTensor = [&](const Tensor &T) {
      return Holds(T.Rank) && std::all_of(T.Axes, T.Axes + T.count(), [&](const Axis &Each) {
               return Holds(Each.Size) && Holds(Each.InputStride) && Holds(Each.OutputStride);
             });
    };
    if (!Holds(Of.Class) || !HoldsOfTensor(*Of.Sizes) || !HoldsOfTensor(*Of.Loops))
      return false;
    const Index *End = Of.Arrays + (Is == Family::Real ? 2 : 4);
    const int *Kinds = reinterpret_cast<const int *>(End);
    const int Count = Is == Family::Real ? Of.Sizes->count() : Is != Family::Complex;
    return std::all_of(Of.Arrays, End, Holds) && std::all_of(Kinds, Kinds + Count, Holds);
  }

  Index Words[8 + 4 * Shape::MostAxes];
};

/// FFTW's planner may run on one thread at a time.
constinit inline pthread_mutex_t
    PlannerLock __asm__("__ligase_fftw_planner") = PTHREAD_MUTEX_INITIALIZER;

/// `Library` has the functions of one precision.
template <class Library> class Transform : public LinearMap {
  using Real = Library::Real;

public:
  static Handle *make(void *Plan, const Shape &Of) {
    void *Room = StoredProblem::canRead(Library::version()) ? malloc(sizeof(Transform)) : nullptr;
    return Room ? new (Room) Transform(Plan, Of) : nullptr;
  }

private:
  Transform(void *Plan, const Shape &Of) : LinearMap(), Of(Of), Made(Plan, Of.Is) {
    OfInput = extentOf(false), OfOutput = extentOf(true);
    // The manual lets only these two kinds destroy their input unasked.
    DestroysInput = Of.Flags & DestroyInput || Of.Is == Family::ComplexToReal ||
                    (Of.Is == Family::Real && std::count(Of.Kinds, Of.Kinds + Of.count(), Hc2r));
    Apply = [](LinearMap *Self, MapUse Use, void *From, void *To) {
      static_cast<Transform *>(Self)->apply(Use, static_cast<Real *>(From),
                                            static_cast<Real *>(To));
    };
    IsCurrent = [](const Handle *Self) {
      const auto *Own = static_cast<const Transform *>(Self);
      return Own->Made.isOf(Self->Key, Own->Of.Is);
    };
    Destroy = [](Handle *Self) {
      pthread_mutex_lock(&PlannerLock);
      for (void *Each : static_cast<Transform *>(Self)->Packed)
        if (Each)
          Library::destroy(Each);
      pthread_mutex_unlock(&PlannerLock);
      Library::release(static_cast<Transform *>(Self)->Spare);
      free(Self);
    };
  }

  Extent extentOf(bool IsOutput) const {
    Index First = 0, End = 1 + Of.isComplex(IsOutput);
    for (int At = 0; At < Of.count(); ++At) {
      if (Of.Axes[At].Size == 0)
        return {0, 0};
      const Index Reach = (Of.entries(At, IsOutput) - 1) * Of.stride(At, IsOutput);
      (Reach < 0 ? First : End) += Reach;
    }
    return {First * Index(sizeof(Real)), (End - First) * Index(sizeof(Real))};
  }

  /// Calls `Visit(entry, its place in a packed array, its weight)` on each real of one of the
  /// plan's arrays. The weights are those of `Weighted`, or 1 if that is null.
  template <class Visitor>
  Real *forEach(bool IsOutput, Real *Array, Real *Copy, const Shape *Weighted, Visitor Visit,
                int At = 0, double Weight = 1) const {
    const Index Parts = 1 + Of.isComplex(IsOutput);
    const bool IsPastLast = At == Of.count();
    const Index Count = IsPastLast ? 1 : Of.entries(At, IsOutput);
    const Index Stride = IsPastLast ? Parts : Of.stride(At, IsOutput);
    const bool IsEven = IsPastLast || !Weighted || !Weighted->isWeighted(At);
    if (At + 1 >= Of.count() && Stride == Parts) {
      for (Index J = 0, End = 0; J < Count; J = End) {
        End = IsEven ? Count : std::min(Weighted->endOfRun(At, J), Count);
        const auto Own = Real(IsEven ? Weight : Weight * Weighted->weight(At, J));
        for (Index K = J * Parts; K < End * Parts; ++K)
          Visit(Array[K], Copy[K], Own);
      }
      return Copy + Count * Parts;
    }
    for (Index J = 0; J < Count; ++J, Array += Stride) {
      const double Own = IsEven ? Weight : Weight * Weighted->weight(At, J);
      if (At + 1 < Of.count())
        Copy = forEach(IsOutput, Array, Copy, Weighted, Visit, At + 1, Own);
      for (Index Part = 0; At + 1 == Of.count() && Part < Parts; ++Part)
        Visit(Array[Part], *Copy++, Real(Own));
    }
    return Copy;
  }

  void *packedPlan(bool IsAdjoint, const Shape &Packing, Real *From, Real *To) {
    pthread_mutex_lock(&PlannerLock);
    void *&Plan = Packed[IsAdjoint];
    if (!Plan && !(Plan = Library::plan(Packing, From, To)))
      stop("FFTW has no plan for the derivative of a transform");
    pthread_mutex_unlock(&PlannerLock);
    return Plan;
  }

  void apply(MapUse Use, Real *From, Real *To) {
    if (Use == MapUse::OwnArrays)
      return Library::execute(Key);
    if (Use == MapUse::NewArrays)
      return Library::execute(Of.Is, Key, From, To);
    const bool IsAdjoint = Use == MapUse::Adjoint;
    Shape Packing = IsAdjoint ? Of.opposite() : Of;
    // Both copies are in one block, and are aligned alike.
    const Index Spacing = (Packing.pack() + 15) / 16 * 16;
    const size_t Bytes = 2 * size_t(Spacing) * sizeof(Real);
    if (Bytes == 0)
      return;
    Real *Given = __atomic_exchange_n(&Spare, nullptr, __ATOMIC_ACQ_REL);
    if (!Given && !(Given = static_cast<Real *>(Library::allocate(Bytes))))
      stop("out of memory: the derivative of a transform needs %zu bytes", Bytes);
    Real *Found = Given + Spacing;
    if (!From || !To)
      forEach(/*IsOutput=*/true, From ? From : To, Given, nullptr,
              [](Real &Entry, Real &, Real) { Entry = 0; });
    else if (IsAdjoint)
      applyAdjoint(Packing, From, Given, Found, To);
    else
      applyTangent(Packing, From, Given, Found, To);
    Library::release(__atomic_exchange_n(&Spare, Given, __ATOMIC_ACQ_REL));
  }

  void applyTangent(const Shape &Packing, Real *From, Real *Given, Real *Found, Real *To) {
    forEach(false, From, Given, nullptr, [](Real &Entry, Real &Copy, Real) { Copy = Entry; });
    Library::execute(Packing.Is, packedPlan(false, Packing, Given, Found), Given, Found);
    forEach(true, To, Found, nullptr, [](Real &Entry, Real &Copy, Real) { Entry = Copy; });
  }

  void applyAdjoint(const Shape &Packing, Real *From, Real *Given, Real *Found, Real *To) {
    forEach(true, From, Given, &Packing,
            [](Real &Entry, Real &Copy, Real Weight) { Copy = Entry * (1 / Weight), Entry = 0; });
    Library::execute(Packing.Is, packedPlan(true, Packing, Given, Found), Given, Found);
    forEach(false, To, Found, &Of,
            [](Real &Entry, Real &Copy, Real Weight) { Entry += Weight * Copy; });
  }

  const Shape Of;
  const StoredProblem Made;
  /// The plans for the tangent and for the adjoint, once they have been needed.
  void *Packed[2] = {};
  /// Room for the copies, while no derivative has it.
  Real *Spare = nullptr;
};

} // namespace ligase::rt::fftw

#endif
