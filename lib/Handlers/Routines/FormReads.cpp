#include "Handlers/Routines/FormReads.h"

#include "linalg/Hints.h"

#include "llvm/ADT/SetOperations.h"

using namespace ligase;

static std::string markOfFormUse(unsigned Position) {
  return "ligase-schur-use-" + std::to_string(Position);
}

void ligase::handOnFormUse(CallBase &Primal, unsigned Position, int64_t Bits) {
  Primal.addFnAttr(Attribute::get(Primal.getContext(), markOfFormUse(Position),
                                  std::string(1, char('0' + Bits))));
}

FormReads::FormReads(const RequestInfo &Info) : Info(Info) {
  bool HasInner = false;
  Info.Program.forEachInstruction([&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !Info.Program.meaning(*Call).Routine)
      return;
    for (const unsigned Position : seq<unsigned>(Info.Program.meaning(*Call).Routine->Slots.size()))
      if (std::optional<FormUse> Use = findSchurUse(Info, *Call, Position)) {
        HasInner |= Call->hasFnAttr(markOfFormUse(Position));
        Uses[{Call, Position}] = std::move(*Use);
      }
  });
  for (auto &[Operand, Use] : Uses) {
    // Beside an inner request, a call without its mark may be one that a rule makes for itself.
    if (const Attribute Inner = Operand.first->getFnAttr(markOfFormUse(Operand.second));
        Inner.isValid())
      Use.Bits = (Use.Bits & rt::MayBeDecomposed) | rt::IsInDerivative |
                 (Inner.getValueAsString()[0] - '0');
    else if (HasInner && Use.IsWatched)
      Use.Bits |= rt::MayBeCutToTriangle;
    Use.IsWatched &= !HasInner;
    if (!Use.IsWatched)
      continue;
    set_union(Holders, Use.Holders);
    set_union(Entries, Use.Entries);
    set_union(Losses, Use.Losses);
  }
}

const FormUse *FormReads::useOf(const CallBase &Call, unsigned Position) const {
  const auto Found = Uses.find({&Call, Position});
  return Found == Uses.end() ? nullptr : &Found->second;
}

bool FormReads::holds(const Value *Address) const {
  return Info.PointsTo.any(Address, [this](ObjectId Id) { return Holders.contains(Id); });
}

/// The tag with which an operand reaches `By`. A constant factor of zero leaves it out.
Value *FormReads::tagIn(ForwardSweep &S, IRBuilderBase &B, Instruction &By, Value *Operand) const {
  Value *Tag = Tags.lookup(Operand);
  if (!Tag)
    return B.getInt64(0);
  if (By.getOpcode() == Instruction::FMul || isMultiplyAdd(By))
    for (const unsigned Position : {0, 1})
      if (Value *Factor = By.getOperand(1 - Position);
          By.getOperand(Position) == Operand && !Info.Activity.isActive(Factor))
        return B.CreateSelect(
            B.CreateFCmpOEQ(S.primal(Factor), ConstantFP::getZero(Factor->getType())),
            B.getInt64(0), Tag);
  return Tag;
}

/// A routine uses all that it reads, and then what it writes is no form any more.
void FormReads::followCall(ForwardSweep &S, CallBase &Call) {
  Handler *Owner = S.Derivatives.handlerOf(Call);
  if (!Owner || !Owner->listsRanges())
    return;
  const auto IsRead = [&](OperandAccess Access) {
    return any_of(Info.Program.accesses(Call), [&](const CallEffects::Access &Each) {
      return Each.Address == Access.Address && Each.Reads;
    });
  };
  const auto IsWanted = [&](OperandAccess Access) { return Access.Real && holds(Access.Address); };
  Owner->forEachRange(
      S, Call, [&](OperandAccess Access) { return IsWanted(Access) && IsRead(Access); },
      [&](IRBuilderBase &B, OperandAccess Access, Value *Begin, Value *Bytes) {
        S.callRuntime(
            B, RuntimeFn::UseTags,
            {S.context(), Begin, Bytes, B.getInt64(Losses.contains({&Call, Access.Address}))});
      });
  Owner->forEachRange(
      S, Call, [&](OperandAccess Access) { return IsWanted(Access) && Access.Writes; },
      [&](IRBuilderBase &B, OperandAccess, Value *Begin, Value *Bytes) {
        S.callRuntime(B, RuntimeFn::MoveTags,
                      {S.context(), Begin, Constant::getNullValue(B.getPtrTy()), Bytes});
      });
}

void FormReads::followStore(ForwardSweep &S, IRBuilderBase &B, StoreInst &Store) {
  Value *Stored = Store.getValueOperand(), *To = S.primal(Store.getPointerOperand());
  if (Stored->getType()->isFloatingPointTy())
    return void(
        S.callRuntime(B, RuntimeFn::StoreTag, {S.context(), To, tagIn(S, B, Store, Stored)}));
  Value *From = Entries.contains(Stored) ? S.primal(cast<LoadInst>(Stored)->getPointerOperand())
                                         : Constant::getNullValue(B.getPtrTy());
  S.callRuntime(
      B, RuntimeFn::MoveTags,
      {S.context(), To, From, B.getInt64(Info.Program.Layout.getTypeStoreSize(Stored->getType()))});
}

/// A value that is as good as a copy takes the first tag among its operands. Any other is a use.
void FormReads::followOperands(ForwardSweep &S, IRBuilderBase &B, Instruction &I) {
  if (auto *Choice = dyn_cast<SelectInst>(&I); Choice && Entries.contains(&I)) {
    Tags[&I] =
        B.CreateSelect(S.primal(Choice->getCondition()), tagIn(S, B, I, Choice->getTrueValue()),
                       tagIn(S, B, I, Choice->getFalseValue()));
    return;
  }
  Value *Own = nullptr;
  for (Value *Operand : I.operand_values()) {
    if (!Tags.contains(Operand))
      continue;
    Value *Tag = tagIn(S, B, I, Operand);
    if (Entries.contains(&I) && !Own) {
      Own = Tag;
      continue;
    }
    if (Own) {
      Value *IsFree = B.CreateIsNull(Own);
      Own = B.CreateSelect(IsFree, Tag, Own), Tag = B.CreateSelect(IsFree, B.getInt64(0), Tag);
    }
    S.callRuntime(B, RuntimeFn::UseTag, {S.context(), Tag});
  }
  if (Own)
    Tags[&I] = Own;
}

void FormReads::beforeInstruction(ForwardSweep &S, Instruction &I) {
  if (Holders.empty())
    return;
  IRBuilder<> B(cast<Instruction>(S.primal(&I)));
  if (auto *Load = dyn_cast<LoadInst>(&I)) {
    if (Entries.contains(Load) && Load->getType()->isFloatingPointTy())
      Tags[Load] =
          S.callRuntime(B, RuntimeFn::TagAt, {S.context(), S.primal(Load->getPointerOperand())});
  } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (holds(Store->getPointerOperand()) && !Store->getValueOperand()->getType()->isPointerTy())
      followStore(S, B, *Store);
  } else if (auto *Move = dyn_cast<MemIntrinsic>(&I)) {
    if (holds(Move->getRawDest()))
      S.callRuntime(B, RuntimeFn::MoveTags,
                    {S.context(), S.primal(Move->getRawDest()),
                     isa<MemTransferInst>(Move) ? S.primal(Move->getArgOperand(1))
                                                : Constant::getNullValue(B.getPtrTy()),
                     B.CreateZExt(S.primal(Move->getLength()), B.getInt64Ty())});
  } else {
    auto *Call = dyn_cast<CallBase>(&I);
    if (Info.Activity.isActive(&I) || (Call && !isa<IntrinsicInst>(I)))
      followOperands(S, B, I);
    if (Call)
      followCall(S, *Call);
  }
  if (!Losses.contains({&I, nullptr}))
    return;
  if (Value *Tag = Tags.lookup(&I))
    S.callRuntime(B, RuntimeFn::LoseTag, {S.context(), Tag});
  else if (isa<LoadInst>(I))
    S.callRuntime(B, RuntimeFn::UseTags,
                  {S.context(), S.primal(I.getOperand(0)),
                   B.getInt64(Info.Program.Layout.getTypeStoreSize(I.getType())),
                   B.getInt64(true)});
}

/// A tangent that is returned becomes NaN. Those in the caller's memory cannot be found again.
void FormReads::checkAtEnd(ForwardSweep &S, ReturnInst &Return) {
  IRBuilder<> B(cast<Instruction>(S.primal(&Return)));
  Value *IsCut =
      S.callRuntime(B, RuntimeFn::IsFormCut, {S.context(), B.getInt64(1), B.getInt64(INT64_MAX)});
  const auto IsOutput = [&](const Value *Address) {
    return Info.Activity.reachesCaller(Address) && Info.Activity.isActiveMemory(Address);
  };
  bool HasOutputs = false;
  Info.Program.forEachInstruction([&](const Instruction &I) {
    HasOutputs |=
        isa<StoreInst>(I) && Info.Activity.isActive(I.getOperand(0)) && IsOutput(I.getOperand(1));
    for (const CallEffects::Access &Each : Info.Program.accesses(I))
      HasOutputs |= Each.Writes && !Each.Sources.empty() && IsOutput(Each.Address);
  });
  Value *Result = Return.getReturnValue();
  if (HasOutputs || !S.Derived.IsResultActive || !Result->getType()->isFPOrFPVectorTy())
    return S.onlyIf(B, IsCut, [&] {
      S.callTrap(B, "cannot differentiate in forward mode: a Schur form has a repeated eigenvalue, "
                    "and the function uses only a part of its block, such as the triangle or the "
                    "diagonal; use the whole block, with the zeros below its diagonal");
    });
  Type *Ty = Result->getType();
  Value *Factor = B.CreateSelect(IsCut, ConstantFP::getNaN(Ty), ConstantFP::get(Ty, 1));
  S.forEachLane([&] { S.setTangent(*Result, B.CreateFMul(S.tangent(Result), Factor)); });
}

void FormReads::endForwardSweep(ForwardSweep &S) {
  if (Holders.empty())
    return;
  Info.Program.forEachInstruction(S.Prepared, [&](Instruction &I) {
    auto *Phi = dyn_cast<PHINode>(&I);
    auto *Return = dyn_cast<ReturnInst>(&I);
    for (const Use &Each : I.operands())
      if (Value *Tag = Tags.lookup(Each); Tag && (Return || (Phi && Info.Activity.isActive(Phi)))) {
        IRBuilder<> B(cast<Instruction>(
            S.primal(Phi ? Phi->getIncomingBlock(Each)->getTerminator() : Return)));
        S.callRuntime(B, RuntimeFn::UseTag, {S.context(), Tag});
      }
    if (Return && !S.isReverse() && &S.Prepared == &Info.Program.root())
      checkAtEnd(S, *Return);
  });
}
