#include "Handlers/Checkpoints/Footprints.h"
#include "Library/CustomRule.h"
#include "Library/MpiCalls.h"
#include "Support/Ranges.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstVisitor.h"

using namespace ligase;

static constexpr StringLiteral Again = "the reverse sweep runs this code again, ";

static StringRef stepOf(const Function &F) {
  return F.getFnAttribute(StepAttribute).getValueAsString();
}

StepFootprints::StepFootprints(const RequestInfo &Info)
    : Info(Info), IsMixed(Info.PointsTo.size()) {
  Info.Program.forEachInstruction([&](Instruction &I) {
    const Function &F = *I.getFunction();
    if (const Function *Step = Info.Program.preparedCallee(I);
        Step && F.hasFnAttribute(ReplayAttribute))
      Replays[stepOf(*Step)] = &F;
    if (stepOf(F).empty() || !I.mayReadOrWriteMemory())
      return;
    for (const Value *Operand : I.operand_values())
      if (outlivesStep(F, *Operand))
        for (const Pointee To : Info.PointsTo.of(Operand))
          IsMixed.set(To.Object);
  });
}

bool StepFootprints::isLocal(const Function &F, ObjectId Id) const {
  const MemoryObject &Object = Info.PointsTo[Id];
  return (Object.isOwn() || Object.isMadeByRule()) &&
         stepOf(*cast<Instruction>(Object.Site)->getFunction()) == stepOf(F);
}

bool StepFootprints::outlivesStep(const Function &F, const Value &Address) const {
  return !stepOf(F).empty() && Address.getType()->isPointerTy() &&
         (Info.PointsTo.of(&Address).empty()
              ? !isa<Constant>(Address)
              : Info.PointsTo.any(&Address, [&](ObjectId Id) {
                  return Info.PointsTo[Id].Is != MemoryObject::Kind::ReadOnly && !isLocal(F, Id);
                }));
}

bool StepFootprints::needsNote(const Function &F, const Value &Address, bool Writes) const {
  return outlivesStep(F, Address) &&
         (Writes || Info.Overwrites->writeAfter(*Replays.lookup(stepOf(F)), Address));
}

void StepFootprints::noteShadow(ForwardSweep &S, IRBuilderBase &B, Instruction &Access,
                                function_ref<Value *()> IsAddress) const {
  Value *Address = getLoadStorePointerOperand(&Access);
  if (!needsNote(S.Prepared, *Address, isa<StoreInst>(Access)))
    return;
  Value *Shadow = S.shadow(Address),
        *Bytes = B.getInt64(Info.Program.Layout.getTypeStoreSize(getLoadStoreType(&Access)));
  S.onlyIf(B, B.CreateAnd(IsAddress ? IsAddress() : B.getTrue(), S.hasShadowNow(B, Address)), [&] {
    S.callRuntime(B, RuntimeFn::NoteShadow, {S.context(), Shadow, S.primal(Address), Bytes});
  });
}

void StepFootprints::noteFree(ForwardSweep &S, Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Info.Program.meaning(*Call).Is != CallMeaning::Kind::Free ||
      stepOf(S.Prepared).empty())
    return;
  IRBuilder<> B(cast<Instruction>(S.primal(&I)));
  S.callRuntime(
      B, RuntimeFn::NoteFree,
      {S.context(), S.primal(Call->getArgOperand(Info.Program.meaning(*Call).Known.Block))});
}

void StepFootprints::refuseUnion(ForwardSweep &S, Instruction &I, const Value &Address) const {
  if (outlivesStep(S.Prepared, Address))
    S.refuse(I, Again + "and these bytes of its state hold floats at some times and addresses or "
                        "integers at others; give each a place of its own");
}

class StepFootprints::Noter : public InstVisitor<Noter> {
public:
  Noter(const StepFootprints &Footprints, ForwardSweep &S)
      : Footprints(Footprints), S(S), Info(S.Info), Dominators(S.analysis<DominatorTreeAnalysis>()),
        Loops(S.analysis<LoopAnalysis>()), Evolution(S.analysis<ScalarEvolutionAnalysis>()) {}

  void visitLoadInst(LoadInst &I) { access(I, *I.getPointerOperand(), false); }
  void visitStoreInst(StoreInst &I) { access(I, *I.getPointerOperand(), true); }
  void visitAtomicRMWInst(AtomicRMWInst &I) { refuseIfShared(I, "this atomic operation"); }
  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) { refuseIfShared(I, "this atomic operation"); }

  void visitAllocaInst(AllocaInst &I) {
    if (!Info.PointsTo.any(&I, [this](ObjectId Id) { return Footprints.IsMixed[Id]; }))
      return;
    auto &Slot = *cast<AllocaInst>(S.primal(&I));
    IRBuilder<> B(Slot.getNextNode());
    call(B, RuntimeFn::NoteLocal, {&Slot, bytesOf(B, Slot), B.getFalse()});
  }

  void visitMemIntrinsic(MemIntrinsic &I) {
    IRBuilder<> B(cast<Instruction>(S.primal(&I)));
    for (const bool Writes : {false, true})
      if (Value &Address = *I.getArgOperand(!Writes);
          (Writes || isa<MemTransferInst>(I)) && wants(I, Address, Writes))
        note(B, Address, S.primal(&Address), B.CreateZExt(S.primal(I.getLength()), B.getInt64Ty()),
             Writes);
  }

  void visitCallBase(CallBase &Call) {
    using Kind = CallMeaning::Kind;
    const CallMeaning &Meaning = Info.Program.meaning(Call);
    if (Handler *Owner = S.Derivatives.handlerOf(Call); Owner && Owner->listsRanges())
      return visitRanges(*Owner, Call);
    if (Meaning.Is == Kind::Custom)
      return visitCustom(Call);
    if (Meaning.Is == Kind::Allocate)
      return visitAllocation(Call, Meaning.Known);
    if (Meaning.Is != Kind::Inert && Meaning.Is != Kind::Unknown && Meaning.Is != Kind::Described)
      return;
    if (Value *Answer = answerOfMpiQuery(Call)) {
      if (IRBuilder<> B(cast<Instruction>(S.primal(&Call))); wants(Call, *Answer, true))
        note(B, *Answer, S.primal(Answer), B.getInt64(sizeof(int)), true);
      return;
    }
    const StringRef Name = calleeName(Call);
    if (Name.starts_with("__cxa_guard_")) {
      IRBuilder<> B(Call.getContext());
      B.SetInsertPoint(positionAfter(*S.primal(&Call)));
      return call(B, RuntimeFn::NoteOnce,
                  {Name.ends_with("acquire") ? B.CreateIsNotNull(S.primal(&Call)) : B.getFalse()});
    }
    if (Meaning.IsInactive && Call.hasFnAttr(RepeatableAttribute))
      return;
    const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
    if (Meaning.Known.Kind == KnownFunction::Effect::Queries || Call.doesNotAccessMemory() ||
        (Assembly &&
         (Meaning.Is == Kind::Inert || StringRef(Assembly->getAsmString()).contains("cpuid"))))
      return;
    const std::string Cause =
        (Again + "and would repeat the side effects of " +
         (Name.empty() || Meaning.Known.IsRuntime ? "this call"
                                                  : "'" + sourceName(*calleeOf(Call)) + "'") +
         "; move it out of the checkpointed or recomputed code")
            .str();
    // Every indirect call has this as its last resort.
    Call.isIndirectCall() ? S.trap(Call, Cause) : S.refuse(Call, Cause);
  }

private:
  void call(IRBuilderBase &B, RuntimeFn Callee, ArrayRef<Value *> Operands) {
    SmallVector<Value *> All = {S.context()};
    append_range(All, Operands);
    S.callRuntime(B, Callee, All);
  }

  bool wants(Instruction &I, const Value &Address, bool Writes) {
    if (Footprints.outlivesStep(S.Prepared, Address))
      S.Derivatives.readInReverse(Address);
    if (!Footprints.needsNote(S.Prepared, Address, Writes))
      return false;
    if (Info.PointsTo.any(&Address, [this](ObjectId Id) {
          return Info.PointsTo[Id].isForeign() && Info.Overwrites->isLeftToCaller(Id);
        }))
      S.refuse(I, Again + "on memory that the caller may have freed by then; mark that argument "
                          "enzyme_not_overwritten, or work on a copy");
    return true;
  }

  void note(IRBuilderBase &B, const Value &Address, Value *Begin, Value *Bytes, bool Writes) {
    const bool MayBeLocal =
        Info.PointsTo.of(&Address).empty() || Info.PointsTo.any(&Address, [this](ObjectId Id) {
          return Footprints.isLocal(S.Prepared, Id);
        });
    call(B, Writes ? RuntimeFn::NoteWrite : RuntimeFn::NoteRead,
         {Begin, Bytes, B.getInt1(MayBeLocal)});
  }

  void refuseIfShared(Instruction &I, const Twine &What) {
    if (Footprints.outlivesStep(S.Prepared, *I.getOperand(isa<StoreInst>(I))))
      S.refuse(I, Again + "and would repeat " + What +
                      ", which others can see; move it out of the checkpointed or recomputed code");
  }

  void access(Instruction &I, Value &Address, bool Writes) {
    if (I.isVolatile() || (Writes && I.isAtomic()))
      return refuseIfShared(I, "this volatile or atomic access");
    if (!wants(I, Address, Writes))
      return;
    const HoistedRange Range =
        hoistRange(*cast<Instruction>(S.primal(&I)), Evolution, Loops, Dominators);
    IRBuilder<> B(Range.Before);
    note(B, Address, Range.Begin, Range.Bytes, Writes);
  }

  void visitRanges(Handler &Owner, CallBase &Call) {
    const StringRef Unsized = Owner.forEachRange(
        S, Call, [&](OperandAccess Access) { return wants(Call, *Access.Address, Access.Writes); },
        [this](IRBuilderBase &B, OperandAccess Access, Value *Begin, Value *Bytes) {
          // An outer derivative finds the shadow of the range by way of the operand.
          Value *Operand = S.primal(Access.Address);
          note(B, *Access.Address,
               B.CreatePtrAdd(Operand, B.CreatePtrDiff(B.getInt8Ty(), Begin, Operand)), Bytes,
               Access.Writes);
        });
    if (!Unsized.empty())
      S.refuse(Call,
               Again + "and cannot tell how much of '" + Unsized + "' this call of '" +
                   sourceName(*calleeOf(Call)) +
                   "' overwrites; allocate that array inside the checkpointed or recomputed code");
  }

  void visitCustom(CallBase &Call) {
    const CustomRule Rule(*calleeOf(Call));
    bool IsKnown = Rule.isRepeatable() && (Rule.Release || Rule.tapeParameters().empty());
    for (const Argument &Formal : Rule.Of.args())
      if (Formal.getType()->isPointerTy())
        IsKnown &= !Footprints.needsNote(S.Prepared, *Call.getArgOperand(Formal.getArgNo()),
                                         ParameterUse(Formal).MayWrite);
    if (!IsKnown)
      S.refuse(Call, Again + "and cannot see what the rule for " + describeTarget(Rule.Of) +
                         " touches or allocates; pass it only local variables and memory that "
                         "never changes, and register a function that releases its tape");
  }

  void visitAllocation(CallBase &Call, const KnownFunction &Does) {
    auto &Primal = *cast<CallBase>(S.primal(&Call));
    IRBuilder<> B(&Primal);
    B.SetInsertPoint(positionAfter(Primal));
    Value *Bytes = B.CreateZExtOrTrunc(Primal.getArgOperand(*Does.Size), B.getInt64Ty());
    if (Does.Count)
      Bytes = B.CreateMul(Bytes,
                          B.CreateZExtOrTrunc(Primal.getArgOperand(*Does.Count), B.getInt64Ty()));
    // A host's collector frees the block, and the host checks that it does not outlive the step.
    const bool MustBeFreed = !Does.IsRuntime && !Call.hasFnAttr("ligase-collected");
    call(B, RuntimeFn::NoteLocal, {&Primal, Bytes, B.getInt1(MustBeFreed)});
  }

  const StepFootprints &Footprints;
  ForwardSweep &S;
  const RequestInfo &Info;
  DominatorTree &Dominators;
  LoopInfo &Loops;
  ScalarEvolution &Evolution;
};

void StepFootprints::note(ForwardSweep &S) const {
  if (stepOf(S.Prepared).empty())
    return;
  Noter Each(*this, S);
  Info.Program.forEachInstruction(S.Prepared, [&](Instruction &I) { Each.visit(I); });
}
