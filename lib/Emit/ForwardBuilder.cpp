#include "Emit/ForwardBuilder.h"
#include "Emit/AccessNotes.h"
#include "Emit/Checks.h"
#include "Emit/ShadowBuilder.h"
#include "Emit/TangentBuilder.h"
#include "Support/Versions.h"

#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace ligase;

/// The shadows and tangents of phis exist before all else, and are filled in last.
static void buildPhis(ForwardSweep &S, bool Fill) {
  for (BasicBlock *Block : S.Info.Program.blocks(S.Prepared))
    for (PHINode &Phi : Block->phis())
      for (const bool IsShadow : {true, false}) {
        if (IsShadow ? !S.Info.Activity.hasShadow(&Phi)
                     : S.isReverse() || !S.Info.Activity.isActive(&Phi))
          continue;
        auto &Twins = IsShadow ? S.lane().Shadows : S.lane().Tangents;
        if (!Fill) {
          Twins[&Phi] = PHINode::Create(Phi.getType(), Phi.getNumIncomingValues(), "",
                                        cast<PHINode>(S.primal(&Phi))->getIterator());
          continue;
        }
        auto *Twin = cast<PHINode>(Twins.lookup(&Phi));
        for (const auto [Incoming, From] : zip(Phi.incoming_values(), Phi.blocks()))
          Twin->addIncoming(IsShadow ? S.shadow(Incoming) : S.tangent(Incoming),
                            cast<BasicBlock>(S.primal(From)));
      }
}

static void buildReturns(ForwardSweep &S) {
  if (S.Derived.Forward->getReturnType() == S.Prepared.getReturnType())
    return;
  Value *Returned = S.Info.Program.returnedValue(S.Prepared);
  ReturnedParts Parts = {S.primal(Returned), {}, {}};
  S.forEachLane([&] {
    if (S.Derived.ReturnsShadow)
      Parts.Shadows.push_back(S.shadow(Returned));
    if (S.Derived.IsResultActive && !S.isReverse())
      Parts.Tangents.push_back(S.tangent(Returned));
  });
  for (ReturnInst *Old : instructionsOf<ReturnInst>(*S.Derived.Forward)) {
    IRBuilder<> B(Old);
    Parts.leave(B);
    Old->eraseFromParent();
  }
}

/// Whether `I` is a call that its handler describes, and writes floats that have derivatives.
static bool writesActiveFloats(const RequestInfo &Info, const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && Info.Program.meaning(*Call).Describer &&
         any_of(Info.Program.accesses(I), [&](const CallEffects::Access &Each) {
           return Each.Writes && Each.Holds == CallEffects::Access::Data::Reals &&
                  Info.Activity.isActiveMemory(Each.Address);
         });
}

/// An output that the handler has given no derivative must not pass for a constant.
static void buildByHandler(ForwardSweep &S, Handler &Owner, Instruction &I) {
  const bool Writes = !Owner.answersForOutputs() && writesActiveFloats(S.Info, I);
  if (Writes && isInInactive(I))
    return refuseWriteInInactive(S, cast<CallBase>(I));
  Owner.buildForward(S, I);
  const bool HasResult = S.Info.Activity.isActive(&I);
  if (S.isReverse() ? (HasResult || Writes) && Owner.reversalOf(I) == Handler::Reversal::Never
                    : HasResult && !S.lane().Tangents.contains(&I))
    S.refuse(
        I, "this call has an active output, and its handler has no derivative for it in this mode");
}

static void buildForward(ForwardSweep &S, Instruction &I) {
  checkInstruction(S, I);
  if (auto *Call = dyn_cast<CallBase>(&I))
    noteCall(S, *Call);
  for (Handler &Each : S.Derivatives.handlers())
    Each.beforeInstruction(S, I);

  if (Handler *Owner = S.Derivatives.handlerOf(I))
    return buildByHandler(S, *Owner, I);
  if (DerivedFunction *Callee = S.Derivatives.derivedCallee(I))
    return S.buildCall(cast<CallBase>(I), *Callee);
  if (S.Info.Program.preparedCallee(I))
    return;
  IRBuilder<> B(I.getContext());
  S.moveAfter(B, I);
  S.forEachLane([&] {
    buildShadow(S, B, I);
    if (!S.isReverse())
      buildTangent(S, B, I);
  });
}

/// An argument with a shadow is expected to use it. Any other memory from outside may as well be
/// data.
static void hintMixedLoops(ForwardSweep &S) {
  const RequestInfo &Info = S.Info;
  const auto MayBeData = [&](ObjectId Id) {
    const MemoryObject &Object = Info.PointsTo[Id];
    return !Info.Activity.isActiveObject(Id) || (!Object.isOwn() && !Object.isArgument());
  };
  Info.Program.forEachInstruction(S.Prepared, [&](Instruction &I) {
    if (!isa<LoadInst>(I) || !Info.Activity.isActive(&I) ||
        Info.Activity.isShadowCertain(I.getOperand(0)) ||
        !Info.PointsTo.any(I.getOperand(0), MayBeData))
      return;
    if (Loop *L = S.analysis<LoopAnalysis>().getLoopFor(cast<BasicBlock>(S.primal(I.getParent())));
        L && L->isInnermost() && !isKeptCopy(*L))
      addStringMetadataToLoop(L, MixedLoopHint, 1);
  });
}

void ligase::buildForwardSweep(ForwardSweep &S) {
  BasicBlock &Entry = S.Derived.Forward->getEntryBlock();
  IRBuilder<> B(&Entry, Entry.begin());
  checkStack(S, B, S.context());
  S.forEachLane([&] { buildPhis(S, /*Fill=*/false); });
  S.Info.Program.forEachInstruction(S.Prepared, [&](Instruction &I) {
    if (!isa<PHINode>(I) && (!I.isTerminator() || isa<InvokeInst>(I)))
      buildForward(S, I);
    else if (isa<SwitchInst>(I))
      checkInstruction(S, I);
  });
  S.forEachLane([&] { buildPhis(S, /*Fill=*/true); });
  for (Handler &Each : S.Derivatives.handlers())
    Each.endForwardSweep(S);
  buildReturns(S);
  noteAccesses(S);
  hintMixedLoops(S);
}
