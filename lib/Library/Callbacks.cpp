#include "Library/Callbacks.h"
#include "Library/Calls.h"
#include "Library/Marks.h"
#include "Support/Names.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

namespace {

class CallbackWalk {
public:
  explicit CallbackWalk(const Function &Root) : Root(Root) {}

  CallbackEffect run() {
    Reached.insert(&Root);
    for (size_t Next = 0; Next < Reached.size(); ++Next)
      for (const BasicBlock &Block : *Reached[Next])
        for (const Instruction &I : Block)
          if (const auto *Call = dyn_cast<CallBase>(&I); Call && hasVisibleBody(calleeOf(*Call)))
            Reached.insert(calleeOf(*Call));
    CallbackEffect Worst = CallbackEffect::None;
    for (const Function *F : Reached)
      for (const BasicBlock &Block : *F)
        if (!isa<UnreachableInst>(Block.getTerminator()))
          for (const Instruction &I : Block)
            Worst = std::max({Worst, effectOf(I), CallbackEffect(namesVariable(I))});
    return Worst;
  }

  static bool hasVisibleBody(const Function *F) {
    return F && !F->isDeclaration() && !F->isInterposable() &&
           !F->hasFnAttribute(InactiveAttribute);
  }

private:
  /// A constant that holds addresses may lead to a variable.
  static bool namesVariable(const User &U) {
    return any_of(U.operands(), [](const Value *Operand) {
      if (const auto *Global = dyn_cast<GlobalVariable>(Operand))
        return !Global->isConstant() || containsPointer(Global->getValueType());
      return isa<ConstantExpr, ConstantAggregate>(Operand) && namesVariable(*cast<User>(Operand));
    });
  }

  CallbackEffect effectOf(const Instruction &I) {
    if (const auto *Call = dyn_cast<CallBase>(&I))
      return effectOfCall(*Call);
    if (!isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
      return CallbackEffect::None;
    const bool IsStore = isa<StoreInst>(I);
    const Value *Stored = I.getOperand(IsStore ? 0 : I.getNumOperands() - 1);
    SmallPtrSet<const Value *, 8> Seen;
    if (isLocal(*I.getOperand(IsStore), Seen))
      return CallbackEffect::None;
    const auto *Step = dyn_cast<BinaryOperator>(Stored);
    const bool IsCount = isa<ConstantInt>(Step ? Step->getOperand(1) : Stored) &&
                         (!Step || Step->getOpcode() == Instruction::Add);
    return IsCount ? CallbackEffect::PassesNoFloats : CallbackEffect::StoresFloats;
  }

  CallbackEffect effectOfCall(const CallBase &Call) {
    using Kind = CallMeaning::Kind;
    if (hasVisibleBody(calleeOf(Call)) || Call.isLifetimeStartOrEnd() ||
        isa<DbgInfoIntrinsic, AssumeInst, NoAliasScopeDeclInst>(Call) ||
        matchesAny("__mul?c3 __div?c3", calleeName(Call)))
      return CallbackEffect::None;
    if (SmallPtrSet<const Value *, 8> Seen; const auto *Move = dyn_cast<MemIntrinsic>(&Call))
      return isLocal(*Move->getRawDest(), Seen) ? CallbackEffect::None
                                                : CallbackEffect::StoresFloats;
    const CallMeaning Meaning = CallMeaning::of(Call);
    if (Meaning.Is == Kind::Math || Call.doesNotAccessMemory())
      return CallbackEffect::None;
    if (Call.onlyReadsMemory())
      return CallbackEffect::ReadsGlobals;
    return Meaning.IsInactive || is_contained({Kind::Inert, Kind::Allocate, Kind::Free}, Meaning.Is)
               ? CallbackEffect::PassesNoFloats
               : CallbackEffect::Unseen;
  }

  /// Whether an address is in the frame of one of the functions that were reached. Without the
  /// optimiser, addresses pass through variables.
  bool isLocal(const Value &Address, SmallPtrSetImpl<const Value *> &Seen) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(&Address, Objects, nullptr, 0);
    return all_of(Objects, [&](const Value *Object) {
      if (isa<AllocaInst>(Object) || !Seen.insert(Object).second)
        return true;
      if (const auto *Parameter = dyn_cast<Argument>(Object))
        return Parameter->getParent() != &Root &&
               all_of(Parameter->getParent()->users(), [&](const User *Each) {
                 const auto *Call = dyn_cast<CallBase>(Each);
                 return !Call || !Reached.contains(Call->getFunction()) ||
                        calleeOf(*Call) != Parameter->getParent() ||
                        isLocal(*Call->getArgOperand(Parameter->getArgNo()), Seen);
               });
      const auto *Load = dyn_cast<LoadInst>(Object);
      const auto *Variable = Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
      return Variable && all_of(Variable->users(), [&](const User *Each) {
               const auto *Store = dyn_cast<StoreInst>(Each);
               return Store
                          ? Store->getValueOperand() != Variable &&
                                isLocal(*Store->getValueOperand(), Seen)
                          : isa<LoadInst>(Each) || cast<Instruction>(Each)->isLifetimeStartOrEnd();
             });
    });
  }

  const Function &Root;
  SetVector<const Function *> Reached;
};

} // namespace

CallbackEffect ligase::effectOfCallback(const Value &Pointer) {
  if (isa<ConstantData>(Pointer))
    return CallbackEffect::None;
  const auto *Callee = dyn_cast<Function>(Pointer.stripPointerCastsAndAliases());
  if (CallbackWalk::hasVisibleBody(Callee))
    return CallbackWalk(*Callee).run();
  if (Callee && Callee->onlyReadsMemory())
    return CallbackEffect::ReadsGlobals;
  return Callee && Callee->hasFnAttribute(InactiveAttribute) ? CallbackEffect::PassesNoFloats
                                                             : CallbackEffect::Unseen;
}
