// Has the lanes of vector mode share the library's calls.
//
// The lanes take turns at a rule. Where one is about to apply a large matrix to a few columns, it
// puts that step off and ends its turn. When all have had theirs, the steps that have one matrix
// become a single call, on the columns of all. Each lane then enters the rule again, and skips
// what it has done. So only a rule that keeps nothing from one step to the next can take turns.
#ifndef LIGASE_RUNTIME_RULES_LANES_H
#define LIGASE_RUNTIME_RULES_LANES_H

#include "linalg/Steps.h"

#include <new>

namespace ligase::rt {

/// Target += Alpha Matrix Source, or with Target for the source, Target := Matrix Target or
/// inv(Matrix) Target.
template <class T> struct PutOffStep {
  enum class Op : uint8_t { AddProduct, Multiply, Solve };

  View<T> Target, Matrix, Source;
  T Alpha;
  Op Does;

  bool canJoin(const PutOffStep &Other) const {
    return Does == Other.Does && Alpha == Other.Alpha && Matrix.isSameAs(Other.Matrix) &&
           Source.Cols == Other.Source.Cols;
  }

  void run(Context &Ctx) const {
    if (Does == Op::AddProduct)
      addProduct(Ctx, Target, Alpha, Matrix, Source);
    else
      Does == Op::Solve ? solve(Ctx, Target, Matrix) : multiply(Ctx, Target, Matrix);
  }
};

struct Lane {
  static constexpr int32_t Finished = -1;

  /// The number of the last step that it has put off, or 0.
  int32_t Reached;
  /// Unless null, it runs that step, with those of the lanes up to `End` that can join it.
  void (*Run)(Context &, Lane *Self, Lane *End);
  void *Room[LaneWords - 2];

  template <class T> PutOffStep<T> &step() {
    static_assert(sizeof(PutOffStep<T>) <= sizeof Room);
    return *reinterpret_cast<PutOffStep<T> *>(Room);
  }
};

static_assert(sizeof(Lane) == LaneWords * sizeof(void *));

template <class T> void runTogether(Context &Ctx, Lane *First, Lane *End) {
  // The library packs the matrix for several columns, which costs what two single ones do.
  constexpr Index FewestLanes = 3;
  const PutOffStep<T> Model = First->step<T>();
  const auto ForEachLane = [&](auto Visit) {
    Range Columns = {0, 0};
    for (Lane *Each = First; Each != End; ++Each)
      if (Each->Run && Model.canJoin(Each->step<T>()))
        Visit(*Each, Columns = {Columns.End, Columns.End + Model.Source.Cols});
    return Columns.End;
  };
  const Index Columns = ForEachLane([](Lane &, Range) {});
  if (Columns < FewestLanes * Model.Source.Cols) {
    First->Run = nullptr;
    return Model.run(Ctx);
  }

  Scratch Room(Ctx);
  const bool Adds = Model.Does == PutOffStep<T>::Op::AddProduct;
  PutOffStep<T> Joint = Model;
  Joint.Source = Room.zeros<T>(Model.Source.Rows, Columns);
  Joint.Target = Adds ? Room.zeros<T>(Model.Target.Rows, Columns) : Joint.Source;
  ForEachLane(
      [&](Lane &Each, Range Own) { add(Joint.Source.columns(Own), T(1), Each.step<T>().Source); });
  Joint.run(Ctx);
  ForEachLane([&](Lane &Each, Range Own) {
    if (!Adds)
      clear(Each.step<T>().Target);
    add(Each.step<T>().Target, T(1), Joint.Target.columns(Own));
    Each.Run = nullptr;
  });
}

/// One lane's turn at a rule, whose steps are numbered from 1. Without a lane, all steps run.
class LaneTurn {
public:
  LIGASE_INLINE LaneTurn(Lane *Own = nullptr) : Own(Own) {}

  LIGASE_INLINE bool isFirst() const { return !Own || Own->Reached == 0; }
  LIGASE_INLINE bool isOver() const { return Own && Own->Run; }
  LIGASE_INLINE bool has(int32_t Step) const { return !Own || (!Own->Run && Step > Own->Reached); }

  template <class T>
  LIGASE_INLINE void addProduct(int32_t Step, Context &Ctx, const View<T> &Y, T Alpha,
                                const View<T> &A, const View<T> &X) const {
    // A null matrix with a weight of zero has a stand-in, which would not outlast the turn.
    if (Alpha == T(0) || !Y.isGeneral() || !putsOff<T>(Step, {Y, A, X, Alpha, Op<T>::AddProduct}))
      rt::addProduct(Ctx, Y, Alpha, A, X);
  }

  template <class T>
  LIGASE_INLINE void multiply(int32_t Step, Context &Ctx, const View<T> &X,
                              const View<T> &A) const {
    if (!putsOff<T>(Step, {X, A, X, T(1), Op<T>::Multiply}))
      rt::multiply(Ctx, X, A);
  }

  template <class T>
  LIGASE_INLINE void solve(int32_t Step, Context &Ctx, const View<T> &X, const View<T> &A) const {
    if (!putsOff<T>(Step, {X, A, X, T(1), Op<T>::Solve}))
      rt::solve(Ctx, X, A);
  }

private:
  template <class T> using Op = typename PutOffStep<T>::Op;

  template <class T> LIGASE_INLINE bool putsOff(int32_t Number, const PutOffStep<T> &Step) const {
    constexpr Index LeastOrder = 24, MostColumns = 8;
    if (!Own || least(Step.Matrix.Rows, Step.Matrix.Cols) < LeastOrder || Step.Matrix.isNarrow() ||
        Step.Source.isEmpty() || Step.Source.Cols > MostColumns || !Step.Source.isGeneral())
      return false;
    new (&Own->step<T>()) PutOffStep<T>(Step);
    Own->Reached = Number, Own->Run = runTogether<T>;
    return true;
  }

  Lane *Own;
};

} // namespace ligase::rt

#endif
