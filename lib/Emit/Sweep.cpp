#include "Emit/Sweep.h"
#include "Emit/RoutineBuilder.h"
#include "Prepare/Cloner.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

FastMathFlags ligase::derivativeFlags() {
  FastMathFlags Flags;
  Flags.setAllowContract();
  Flags.setNoSignedZeros();
  return Flags;
}

Sweep::Sweep(Derivation &Shared, Function &Prepared)
    : Shared(Shared), Known(Shared.Known), Prepared(Prepared), Own(Shared.derived(Prepared)) {
  LLVMContext &Ctx = Prepared.getContext();
  MDBuilder Nodes(Ctx);
  MDNode *Domain = Nodes.createAnonymousAliasScopeDomain("ligase");
  Metadata *Scopes[] = {Nodes.createAnonymousAliasScope(Domain, "shadow"),
                        Nodes.createAnonymousAliasScope(Domain, "tape")};
  ShadowScope = MDNode::get(Ctx, Scopes[0]);
  TapeScope = MDNode::get(Ctx, Scopes[1]);
  OtherThanPrimal = MDNode::get(Ctx, Scopes);
}

Value *Sweep::primal(Value *V) const {
  return isa<Instruction, Argument, BasicBlock>(V) ? &*Primals.lookup(V) : V;
}

Value *Sweep::tangent(Value *V) const {
  Value *Found = Tangents.lookup(V);
  return Found ? Found : Constant::getNullValue(V->getType());
}

/// A constant's shadow is built once, on entry, from those of the globals in it.
Value *Sweep::shadowOfConstant(Constant &C) {
  if (auto *Alias = dyn_cast<GlobalAlias>(&C))
    return shadow(Alias->getAliasee());
  BasicBlock &Entry = Own.Forward->getEntryBlock();
  IRBuilder<> B(&Entry, Entry.begin());
  if (auto *Global = dyn_cast<GlobalValue>(&C))
    return callRuntime(B, "shadow_of", B.getPtrTy(),
                       {context(), Global->isThreadLocal() ? B.CreateThreadLocalAddress(Global)
                                                           : static_cast<Value *>(Global)});

  SmallVector<Value *> Parts;
  Instruction *Latest = nullptr;
  for (Value *Operand : C.operand_values())
    if (auto *Made = dyn_cast<Instruction>(Parts.emplace_back(shadow(Operand))))
      Latest = !Latest || Latest->comesBefore(Made) ? Made : Latest;
  if (!Latest)
    return &C;
  B.SetInsertPoint(Latest->getNextNode());
  if (auto *Expression = dyn_cast<ConstantExpr>(&C)) {
    Instruction *Copy = B.Insert(Expression->getAsInstruction());
    for (const auto [I, Part] : enumerate(Parts))
      Copy->setOperand(I, Part);
    return Copy;
  }
  Value *Whole = &C;
  for (const auto [I, Part] : enumerate(Parts))
    Whole = C.getType()->isVectorTy() ? B.CreateInsertElement(Whole, Part, I)
                                      : B.CreateInsertValue(Whole, Part, I);
  return Whole;
}

Value *Sweep::shadow(Value *V) {
  if (Value *Found = Shadows.lookup(V))
    return Found;
  auto *Fixed = dyn_cast<Constant>(V);
  if (!Fixed || !Known.Active.hasShadow(V))
    return primal(V);
  Value *Made = shadowOfConstant(*Fixed);
  return Shadows[V] = Made;
}

Value *Sweep::hasShadowNow(IRBuilderBase &B, Value *Address) {
  if (!Known.Active.hasShadow(Address))
    return B.getFalse();
  if (Known.Active.isShadowCertain(Address))
    return B.getTrue();
  // Testing the base of the address keeps the test out of loops.
  SmallVector<const Value *, 2> Bases;
  getUnderlyingObjects(Address, Bases);
  Value *Base =
      Bases.size() == 1 && Shadows.contains(Bases[0]) ? const_cast<Value *>(Bases[0]) : Address;
  return B.CreateICmpNE(shadow(Base), primal(Base));
}

Value *Sweep::activeShadow(IRBuilderBase &B, Value *Address) {
  Value *Null = Constant::getNullValue(Address->getType());
  return Known.Active.isActiveMemory(Address)
             ? B.CreateSelect(hasShadowNow(B, Address), shadow(Address), Null)
             : Null;
}

void Sweep::onlyIf(IRBuilderBase &B, Value *Condition, function_ref<void()> Emit) {
  if (auto *Fixed = dyn_cast<ConstantInt>(Condition)) {
    if (Fixed->isOne())
      Emit();
    return;
  }
  // The freeze holds the condition in use, and marks where the guarded code starts.
  auto *Start = cast<Instruction>(B.CreateFreeze(Condition));
  Emit();
  Guards.push_back({Start, &*std::prev(B.GetInsertPoint())});
}

void Sweep::finish() {
  // From the end of each block, so that every split moves little.
  for (const Guard &G : reverse(Guards)) {
    if (G.First == G.Last)
      continue;
    BasicBlock *Head = G.First->getParent();
    Instruction *Then = SplitBlockAndInsertIfThen(G.First, G.Last->getNextNode(), false);
    Then->getParent()->splice(Then->getIterator(), Head, std::next(G.First->getIterator()),
                              std::next(G.Last->getIterator()));
  }
}

static Align alignmentOfNumbers(Type *Ty) {
  return Align(Ty->getScalarType()->isFloatingPointTy() ? 4 : 1);
}

LoadInst *Sweep::loadShadow(IRBuilderBase &B, Type *Ty, Value *Shadow) {
  LoadInst *Load = B.CreateAlignedLoad(Ty, Shadow, alignmentOfNumbers(Ty));
  Load->setMetadata(LLVMContext::MD_alias_scope, ShadowScope);
  Load->setMetadata(LLVMContext::MD_noalias, TapeScope);
  return Load;
}

StoreInst *Sweep::storeShadow(IRBuilderBase &B, Value *Stored, Value *Shadow) {
  StoreInst *Store = B.CreateAlignedStore(Stored, Shadow, alignmentOfNumbers(Stored->getType()));
  Store->setMetadata(LLVMContext::MD_alias_scope, ShadowScope);
  Store->setMetadata(LLVMContext::MD_noalias, TapeScope);
  return Store;
}

std::array<Value *, 2> Sweep::describeLayout(IRBuilderBase &B, const MoveLayout &Layout) {
  return {B.CreateGlobalString(Layout.Granules, "ligase.layout"),
          B.getInt64(Layout.Granules.size())};
}

void Sweep::stopAt(Instruction &I, StringRef Text, Value *Condition) {
  IRBuilder<> B(cast<Instruction>(primal(&I)));
  if (isa<PHINode>(I))
    B.SetInsertPoint(positionAfter(*primal(&I)));
  onlyIf(B, Condition ? Condition : B.getTrue(), [&] { callTrap(B, Text); });
}

void Sweep::callTrap(IRBuilderBase &B, StringRef Text) {
  callRuntime(B, "trap", B.getVoidTy(), {B.CreateGlobalString(Text, "ligase.refusal")});
}

void Sweep::refuse(Instruction &I, const Twine &Cause, Value *Condition) {
  stopAt(I, Shared.Told.refuse(I, Cause, !Condition), Condition);
}

void Sweep::trap(Instruction &I, const Twine &Cause, Value *Condition) {
  if (Known.Sure.isSureToRun(I))
    return refuse(I, Cause, Condition);
  stopAt(I, Shared.Told.trapText(I, Cause), Condition);
}

void Sweep::cloneBody() {
  Argument *Next = Own.Forward->arg_begin() + (Shared.isReverse() ? 2 : 1);
  for (Argument &A : Prepared.args())
    Primals[&A] = Next++;
  for (const unsigned Position : Own.Shadowed)
    Shadows[Prepared.getArg(Position)] = Next++;
  if (!Shared.isReverse())
    for (const unsigned Position : Own.Active)
      Tangents[Prepared.getArg(Position)] = Next++;
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Own.Forward, &Prepared, Primals, CloneFunctionChangeType::GlobalChanges,
                    Returns);
  inheritAttributes(*Own.Forward, Prepared);
  Known.P.forEachInstruction(Prepared, [this](Instruction &I) {
    auto *Copy = cast<Instruction>(primal(&I));
    if (isa<LoadInst, StoreInst>(I))
      Copy->setMetadata(LLVMContext::MD_noalias, OtherThanPrimal);
    auto *Load = dyn_cast<LoadInst>(&I);
    if (Load && Load->isSimple() && Known.Overwrites) {
      const Content Held = Known.Typing.contentOf(I);
      const Value &Address = *Load->getPointerOperand();
      if ((Held > Content::Real || !Known.Overwrites->laterWrite(I, Address, true)) &&
          (containsFloat(I.getType()) || !Known.Overwrites->laterWrite(I, Address, false)))
        Reloadable[Copy] = &Address;
    }
  });
}

/// The shadows and tangents of phis exist before all else, and are filled in last.
void Sweep::buildPhis(bool Fill) {
  for (BasicBlock *Block : Known.P.blocks(Prepared))
    for (PHINode &Phi : Block->phis())
      for (const bool IsShadow : {true, false}) {
        if (IsShadow ? !Known.Active.hasShadow(&Phi)
                     : Shared.isReverse() || !Known.Active.isActive(&Phi))
          continue;
        auto &Twins = IsShadow ? Shadows : Tangents;
        if (!Fill) {
          Twins[&Phi] = PHINode::Create(Phi.getType(), Phi.getNumIncomingValues(), "",
                                        cast<PHINode>(primal(&Phi))->getIterator());
          continue;
        }
        auto *Twin = cast<PHINode>(Twins.lookup(&Phi));
        for (const auto [Incoming, From] : zip(Phi.incoming_values(), Phi.blocks()))
          Twin->addIncoming(IsShadow ? shadow(Incoming) : tangent(Incoming),
                            cast<BasicBlock>(primal(From)));
      }
}

void Sweep::buildCall(CallBase &Call) {
  DerivedFunction &Callee = Shared.derived(*calleeOf(Call));
  auto &Old = *cast<CallBase>(primal(&Call));
  IRBuilder<> B(&Old);
  SmallVector<Value *> Operands = {context()};
  if (Shared.isReverse()) {
    Value *Frame = Constant::getNullValue(B.getPtrTy());
    if (!Callee.FrameBytes)
      Callee.FrameBytes = Known.P.Layout.getPointerSize();
    if (Callee.FrameBytes != 0)
      Frame = callRuntime(B, "allocate", B.getPtrTy(), {context(), B.getInt64(*Callee.FrameBytes)});
    Operands.push_back(Frames[&Call] = Frame);
  }
  append_range(Operands, Old.args());
  for (const unsigned Position : Callee.Shadowed)
    Operands.push_back(shadow(Call.getArgOperand(Position)));
  if (!Shared.isReverse())
    for (const unsigned Position : Callee.Active)
      Operands.push_back(tangent(Call.getArgOperand(Position)));

  CallBase *New = createCallLike(Old, Callee.Forward, Operands);
  B.SetInsertPoint(positionAfter(*New));
  const ReturnedParts Parts = ReturnedParts::unpack(B, New, Callee, Known.P.Asked.Direction);
  if (Parts.Shadow)
    Shadows[&Call] = Parts.Shadow;
  if (Parts.Tangent)
    Tangents[&Call] = Parts.Tangent;
  Old.replaceAllUsesWith(Parts.Primal);
  Old.eraseFromParent();
}

void Sweep::buildReturns() {
  for (ReturnInst *Exit : instructionsOf<ReturnInst>(*Own.Forward))
    for (IRBuilder<> B(Exit); Value *Shadow : Shared.SpareOnReturn)
      callRuntime(B, "give_spare", B.getVoidTy(), {context(), Shadow});
  Shared.SpareOnReturn.clear();
  Type *Whole = Own.Forward->getReturnType();
  if (Whole == Prepared.getReturnType())
    return;
  Value *Returned = Known.P.returnedValue(Prepared);
  SmallVector<Value *> Parts = {primal(Returned)};
  if (Own.ReturnsShadow)
    Parts.push_back(shadow(Returned));
  if (Parts.size() < Whole->getStructNumElements())
    Parts.push_back(tangent(Returned));
  for (ReturnInst *Old : instructionsOf<ReturnInst>(*Own.Forward)) {
    IRBuilder<>(Old).CreateAggregateRet(Parts.data(), Parts.size());
    Old->eraseFromParent();
  }
}

void Sweep::build() {
  cloneBody();
  buildPhis(/*Fill=*/false);
  Known.P.forEachInstruction(Prepared, [this](Instruction &I) {
    if (isa<PHINode>(I) || (I.isTerminator() && !isa<InvokeInst>(I)))
      return;
    auto *Call = dyn_cast<CallBase>(&I);
    const CallMeaning *Meaning = Call ? &Known.P.meaning(*Call) : nullptr;
    if (const Function *Callee = Known.P.preparedCallee(I))
      return Known.Active.isDifferentiated(*Callee) ? buildCall(*Call) : void();
    if (Meaning && Meaning->Routine)
      return RoutineBuilder(*this, *Call).buildForward();
    if (Meaning && Meaning->Is == CallMeaning::Kind::Unknown)
      checkOpaqueCall(*this, *Call);

    auto *Copy = cast<Instruction>(primal(&I));
    IRBuilder<> B(I.getContext());
    B.SetInsertPoint(isa<InvokeInst>(I) ? positionAfter(*Copy) : std::next(Copy->getIterator()));
    B.SetCurrentDebugLocation(Copy->getDebugLoc());
    B.setFastMathFlags(derivativeFlags());
    buildShadow(*this, B, I);
    if (auto *Move = dyn_cast<MemIntrinsic>(&I); Move && Known.Fused)
      for (const unsigned Group : Known.Fused->disturbedBy(I))
        callRuntime(B, "disturb", B.getVoidTy(),
                    {context(), B.getInt64(Group), shadow(Move->getRawDest()),
                     B.CreateZExt(primal(Move->getLength()), B.getInt64Ty())});
    if (!Shared.isReverse())
      buildTangent(*this, B, I);
  });
  buildPhis(/*Fill=*/true);
  buildReturns();
}
