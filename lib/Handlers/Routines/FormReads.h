// Has the forward sweep count the uses of each entry in the clusters of a Schur form.
//
// The zeros in a cluster's block have tangents, so a program that reads only its triangle loses
// them. Nothing at compile time tells a loop over the triangle from one over the whole block. So
// each entry gets a tag when the routine returns, and the tag follows it through loads, stores and
// moves. A use that combines the entry with other active values is counted. If the counts are
// uneven, the form was cut. Reverse mode tells that to the rule, and forward mode acts on it when
// the request ends.
#ifndef LIGASE_HANDLERS_ROUTINES_FORMREADS_H
#define LIGASE_HANDLERS_ROUTINES_FORMREADS_H

#include "Analysis/SchurForms.h"
#include "Emit/ForwardSweep.h"

namespace ligase {

class FormReads {
public:
  explicit FormReads(const RequestInfo &Info);

  /// Null unless that parameter of the routine holds a Schur form.
  const FormUse *useOf(const CallBase &Call, unsigned Position) const;

  /// Emits what `I` does to tags, ahead of it.
  void beforeInstruction(ForwardSweep &S, Instruction &I);
  void endForwardSweep(ForwardSweep &S);

private:
  bool holds(const Value *Address) const;
  Value *tagIn(ForwardSweep &S, IRBuilderBase &B, Instruction &By, Value *Operand) const;
  void followCall(ForwardSweep &S, CallBase &Call);
  void followStore(ForwardSweep &S, IRBuilderBase &B, StoreInst &Store);
  void followOperands(ForwardSweep &S, IRBuilderBase &B, Instruction &I);
  void checkAtEnd(ForwardSweep &S, ReturnInst &Return);

  const RequestInfo &Info;
  DenseMap<std::pair<const CallBase *, unsigned>, FormUse> Uses;
  /// Of all the forms that are watched.
  DenseSet<ObjectId> Holders;
  DenseSet<const Value *> Entries;
  DenseSet<std::pair<const Instruction *, const Value *>> Losses;
  /// By prepared value.
  DenseMap<const Value *, Value *> Tags;
};

/// An outer request would mistake the inner rules' use of a form for the program's. So the inner
/// one leaves what it has found on the call.
void handOnFormUse(CallBase &Primal, unsigned Position, int64_t Bits);

} // namespace ligase

#endif
