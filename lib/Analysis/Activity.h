// Which values have derivatives, and which memory has a shadow?
//
// A value is active if it both depends on an active input and may reach an
// output. An object is active if an active value may be stored in it at any time.
// When unsure the answer is "active", and a pointer that may lead to memory with or
// without a shadow is tested at run time.
#ifndef LIGASE_ANALYSIS_ACTIVITY_H
#define LIGASE_ANALYSIS_ACTIVITY_H

#include "Analysis/Rounding.h"
#include "Analysis/Types.h"

#include "llvm/ADT/BitVector.h"

namespace ligase {

class ActivityInfo {
public:
  ActivityInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const TypeInfo &Types,
               const RoundingInfo &Rounding);

  /// Whether `V` has a tangent, or an adjoint.
  bool isActive(const Value *V) const { return Varied.contains(V) && Useful.contains(V); }
  /// Whether `V` depends on an active input, whatever becomes of it.
  bool isVaried(const Value *V) const { return Varied.contains(V); }
  /// Whether `V` may hold the address of something that has a shadow.
  bool hasShadow(const Value *V) const;
  /// Whether `Address` may lead straight to active floats.
  bool isActiveMemory(const Value *Address) const;
  /// Whether all that `V` may point to was given a shadow by the request itself.
  bool isShadowCertain(const Value *V) const;
  /// Whether a missing shadow of `V` must be asked of the context.
  bool mayNeedMadeShadow(const Value *V) const;
  /// Whether that holds of any pointer.
  bool mayMakeShadows() const;
  /// Whether the context can find the shadow of an object from its address alone.
  bool isFoundByAddress(ObjectId Id) const;
  /// Whether the caller may look at the shadow at `Address`, so that its integers matter.
  bool reachesCaller(const Value *Address) const;
  /// Whether bytes of the caller's that have a shadow may be in `V`, or at `Address`.
  bool isFromCaller(const Value *V) const;
  bool holdsBytesFromCaller(const Value *Address) const;

  /// Whether a call of a routine has an active output.
  bool isActive(const CallBase &Call, const RoutineCall &Decoded) const;
  /// Whether one parameter of a routine is active.
  bool isActive(const CallBase &Call, const Slot &S) const;

  /// Whether a call that has a custom rule needs it.
  bool needsRule(const CallBase &Call) const;

  /// Whether the request may store there what has a derivative or a shadow.
  bool isWritten(ObjectId Id) const { return Written[Id]; }
  bool isActiveObject(ObjectId Id) const { return Active[Id]; }
  bool isShadowedObject(ObjectId Id) const { return Shadowed[Id]; }

private:
  void seed();
  void propagateForward(Instruction &I);
  void propagateCall(CallBase &Call);
  bool bringsDerivative(const CallBase &Call, const Value &Source) const;
  void propagateBetweenObjects();
  void propagateBackward(Instruction &I);
  void findWritten();
  bool carriesReals(const MemTransferInst &Move) const;
  void vary(const Value &V) { Changed |= !isInInactive(V) && Varied.insert(&V).second; }
  void use(const Value *V);
  void activate(const Value *Address);
  void activate(ObjectId Id);
  void shadow(ObjectId Id);
  void noteWrite(ObjectId Id);
  bool mayNeedMadeShadow(ObjectId Id) const;

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const TypeInfo &Types;
  const RoundingInfo &Rounding;
  DenseSet<const Value *> Varied, Useful;
  BitVector Active, Shadowed, Written;
  /// Some memory that the caller's duplicated arguments lead to is written.
  bool IsNestedWritten = false;
  /// An active value is stored through a pointer that may lead to any escaped object.
  bool IsOutsideWritten = false;
  bool Changed = false;
  mutable DenseMap<const Instruction *, bool> CarriesReals;
};

} // namespace ligase

#endif
