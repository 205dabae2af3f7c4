// The calls that have a kink at 0: `fabs`, `copysign`, `sqrt`, `hypot`, `cabs`, and the norms of
// BLAS and LAPACK.
#ifndef LIGASE_PREPARE_NORMS_H
#define LIGASE_PREPARE_NORMS_H

#include "Library/Calls.h"

#include "linalg/Hints.h"

namespace ligase {

class Norm {
public:
  /// Nothing for one that has been settled.
  static std::optional<Norm> of(Value &V);

  /// Says that its uses have been seen to, which serves for all outer requests.
  void settle() const;

  bool isRoutine() const { return Meaning.Routine.has_value(); }

  /// For a scalar function, the reals that are all 0 at the kink.
  SmallVector<Value *, 2> createParts(IRBuilderBase &B) const;
  /// For a routine, another call next to it.
  Value *createAspect(rt::NormAspect Aspect) const;

  /// Whether its square is smooth, which a flag may decide at run time.
  Value *createLengthTest() const;
  /// A value that has the derivatives of that square at the kink.
  Value *createSquare(IRBuilderBase &B) const;

  CallInst *Call;

private:
  Norm(CallInst &Call, CallMeaning Meaning) : Call(&Call), Meaning(std::move(Meaning)) {}

  CallMeaning Meaning;
};

rt::NormAspect aspectOf(const CallBase &Call);

} // namespace ligase

#endif
