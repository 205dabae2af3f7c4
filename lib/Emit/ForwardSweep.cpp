#include "Emit/ForwardSweep.h"
#include "Prepare/Cloner.h"
#include "Support/Options.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

FastMathFlags ligase::derivativeFlags() {
  FastMathFlags Flags;
  Flags.setAllowContract(options::allowsFastMath());
  Flags.setNoSignedZeros(options::allowsFastMath());
  return Flags;
}

ForwardSweep::ForwardSweep(DerivativeSet &Derivatives, Function &Prepared)
    : Derivatives(Derivatives), Info(Derivatives.Info), Diagnostics(Derivatives.Diagnostics),
      Prepared(Prepared), Derived(Derivatives.derived(Prepared)), Lanes(Derivatives.width()) {
  LLVMContext &Ctx = Prepared.getContext();
  MDBuilder Nodes(Ctx);
  MDNode *Domain = Nodes.createAnonymousAliasScopeDomain("ligase");
  // Lanes that share a scope are not told apart, which keeps the lists short.
  constexpr size_t MostScopes = 16;
  SmallVector<Metadata *> Scopes;
  while (Scopes.size() < std::min(Lanes.size(), MostScopes))
    Scopes.push_back(Nodes.createAnonymousAliasScope(Domain, "shadow"));
  ShadowScope = MDNode::get(Ctx, Scopes);
  Scopes.push_back(Nodes.createAnonymousAliasScope(Domain, "tape"));
  TapeScope = MDNode::get(Ctx, Scopes.back());
  OtherThanPrimal = MDNode::get(Ctx, Scopes);
  for (const auto [I, Each] : enumerate(Lanes)) {
    SmallVector<Metadata *> Others = Scopes;
    Others.erase(Others.begin() + I % MostScopes);
    Each.Scope = MDNode::get(Ctx, Scopes[I % MostScopes]);
    Each.Apart = MDNode::get(Ctx, Others);
  }
  cloneBody();
}

void ForwardSweep::forEachLane(function_ref<void()> Emit) {
  const SaveAndRestore Outer(Lane);
  const SaveAndRestore Inside(IsInLane, true);
  for (Lane = 0; Lane < Lanes.size(); ++Lane)
    Emit();
}

Value *ForwardSweep::ofAnyLane(IRBuilderBase &B, function_ref<Value *()> Emit) {
  Value *Found = nullptr;
  forEachLane([&] {
    Value *Own = Emit();
    Found = !Found                          ? Own
            : Own->getType()->isIntegerTy() ? B.CreateOr(Found, Own)
                                            : B.CreateSelect(B.CreateIsNull(Own), Found, Own);
  });
  return gangs().any(B, Found);
}

void ForwardSweep::noteForPacking(const Value &V, Value *Derivative) {
  // An outer derivative does better with scalars.
  if (width() == 1 || isNested())
    return;
  LaneValues &Known = Derived.Derivatives[&V];
  Known.resize(width());
  Known[Lane] = Derivative;
}

Value *ForwardSweep::primal(Value *V) const {
  if (!isa<Instruction, Argument, BasicBlock>(V))
    return V;
  assert(Primals.count(V) && "only a value of the prepared function has a primal in its sweep");
  return Primals.lookup(V);
}

void ForwardSweep::moveAfter(IRBuilderBase &B, Instruction &I) const {
  auto &Primal = *cast<Instruction>(primal(&I));
  B.SetInsertPoint(isa<InvokeInst>(I) ? positionAfter(Primal) : std::next(Primal.getIterator()));
  B.SetCurrentDebugLocation(Primal.getDebugLoc());
  B.setFastMathFlags(derivativeFlags());
}

void ForwardSweep::refine(Instruction &I,
                          function_ref<Value *(IRBuilderBase &, CallBase &)> Refine) {
  IRBuilder<> B(I.getContext());
  moveAfter(B, I);
  auto &Plain = *cast<CallBase>(primal(&I));
  const SmallVector<Use *> Uses(make_pointer_range(Plain.uses()));
  Value *Refined = Refine(B, Plain);
  for (Use *Each : Uses)
    Each->set(Refined);
  Primals[&I] = Refined;
}

Value *ForwardSweep::tangent(Value *V) const {
  Value *Found = Lanes[Lane].Tangents.lookup(V);
  return Found ? Found : Constant::getNullValue(V->getType());
}

/// A constant's shadow is built once, on entry, from those of the globals in it.
Value *ForwardSweep::shadowOfConstant(Constant &C) {
  if (auto *Alias = dyn_cast<GlobalAlias>(&C))
    return shadow(Alias->getAliasee());
  BasicBlock &Entry = Derived.Forward->getEntryBlock();
  IRBuilder<> B(&Entry, Entry.begin());
  if (auto *Global = dyn_cast<GlobalValue>(&C))
    return callRuntime(B, RuntimeFn::ShadowOf,
                       {context(), laneNumber(B),
                        Global->isThreadLocal() ? B.CreateThreadLocalAddress(Global)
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

Value *ForwardSweep::shadow(Value *V) {
  if (Value *Found = lane().Shadows.lookup(V))
    return Found;
  auto *Fixed = dyn_cast<Constant>(V);
  if (!Fixed || !Info.Activity.hasShadow(V))
    return primal(V);
  Value *Made = shadowOfConstant(*Fixed);
  return lane().Shadows[V] = Made;
}

Value *ForwardSweep::hasShadowNow(IRBuilderBase &B, Value *Address) {
  if (!Info.Activity.hasShadow(Address))
    return B.getFalse();
  if (Info.Activity.isShadowCertain(Address))
    return B.getTrue();
  // Testing the base of the address keeps the test out of loops.
  SmallVector<const Value *, 2> Bases;
  getUnderlyingObjects(Address, Bases);
  Value *Base = Bases.size() == 1 ? const_cast<Value *>(Bases[0]) : getUnderlyingObject(Address);
  if (!lane().Shadows.contains(Base))
    Base = Address;
  return B.CreateICmpNE(shadow(Base), primal(Base));
}

Value *ForwardSweep::activeShadow(IRBuilderBase &B, Value *Address) {
  Value *Null = Constant::getNullValue(Address->getType());
  return Info.Activity.isActiveMemory(Address)
             ? B.CreateSelect(hasShadowNow(B, Address), shadow(Address), Null)
             : Null;
}

void ForwardSweep::onlyIf(IRBuilderBase &B, Value *Condition, function_ref<void()> Emit) {
  if (auto *Fixed = dyn_cast<ConstantInt>(Condition)) {
    if (Fixed->isOne())
      Emit();
    return;
  }
  // The freeze holds the condition in use, and marks where the guarded code starts.
  auto *Start = cast<Instruction>(B.CreateFreeze(Condition));
  Emit();
  Guards[Start] = &*std::prev(B.GetInsertPoint());
}

void ForwardSweep::repeatUntil(IRBuilderBase &B, function_ref<Instruction *()> Emit) {
  Instruction *Start = B.Insert(new FreezeInst(B.getTrue()));
  Instruction *IsDone = Emit();
  Guards[Start] = IsDone;
  Repeated.insert(Start);
}

void ForwardSweep::finish() {
  for (Function *Each : {Derived.Forward, Derived.Reverse})
    if (Each && !Each->empty())
      gatherStaticSlots(*Each);
  // From the end of each block, so that every split moves little.
  for (const auto &[First, Last] : reverse(Guards)) {
    if (First == Last)
      continue;
    BasicBlock *Head = First->getParent();
    if (Repeated.contains(First)) {
      BasicBlock *After = SplitBlock(Head, Last->getNextNode()), *Body = SplitBlock(Head, First);
      ReplaceInstWithInst(Body->getTerminator(), BranchInst::Create(After, Body, Last));
      continue;
    }
    Instruction *Then = SplitBlockAndInsertIfThen(First, Last->getNextNode(), false);
    Then->getParent()->splice(Then->getIterator(), Head, std::next(First->getIterator()),
                              std::next(Last->getIterator()));
  }
}

static Align alignmentOfNumbers(Type *Ty) {
  return Align(Ty->getScalarType()->isFloatingPointTy() ? 4 : 1);
}

void ForwardSweep::markAsOfShadow(Instruction &Access) {
  Access.setMetadata(LLVMContext::MD_alias_scope, lane().Scope);
  Access.setMetadata(LLVMContext::MD_noalias, lane().Apart);
}

LoadInst *ForwardSweep::loadShadow(IRBuilderBase &B, Type *Ty, Value *Shadow) {
  LoadInst *Load = B.CreateAlignedLoad(Ty, Shadow, alignmentOfNumbers(Ty));
  markAsOfShadow(*Load);
  return Load;
}

StoreInst *ForwardSweep::storeShadow(IRBuilderBase &B, Value *Stored, Value *Shadow) {
  StoreInst *Store = B.CreateAlignedStore(Stored, Shadow, alignmentOfNumbers(Stored->getType()));
  markAsOfShadow(*Store);
  return Store;
}

void ForwardSweep::stopAt(Instruction &I, StringRef Text, Value *Condition) {
  IRBuilder<> B(cast<Instruction>(primal(&I)));
  if (isa<PHINode>(I))
    B.SetInsertPoint(positionAfter(*primal(&I)));
  onlyIf(B, Condition ? Condition : B.getTrue(), [&] { callTrap(B, Text); });
}

void ForwardSweep::callTrap(IRBuilderBase &B, StringRef Text) {
  callRuntime(B, RuntimeFn::Trap, {B.CreateGlobalString(Text, "ligase.refusal")});
}

void ForwardSweep::refuse(Instruction &I, const Twine &Cause, Value *Condition) {
  // A function that has no rule is one cause, whatever it is given.
  const auto *Call = dyn_cast<CallBase>(&I);
  const bool IsOpaque = Call && calleeOf(*Call) && !Info.Program.effects(*Call).IsUnderstood;
  stopAt(I, Diagnostics.refuse(I, Cause, !Condition, IsOpaque ? calleeOf(*Call)->getName() : ""),
         Condition);
}

void ForwardSweep::trap(Instruction &I, const Twine &Cause, Value *Condition) {
  if (Info.Certainty.isSureToRun(I))
    return refuse(I, Cause, Condition);
  guard(I, Cause, Condition);
}

void ForwardSweep::guard(Instruction &I, const Twine &Cause, Value *Condition) {
  stopAt(I, Diagnostics.trapText(I, Cause), Condition);
}

void ForwardSweep::cloneBody() {
  const DerivedParameters Given = Derivatives.parametersOf(Derived, *Derived.Forward);
  for (Argument &A : Prepared.args()) {
    Primals[&A] = Given.Primals[A.getArgNo()];
    forEachLane([&] {
      if (Value *Shadow = Given.Shadows[Lane][A.getArgNo()])
        setShadow(A, Shadow);
      if (Value *Tangent = Given.Tangents[Lane][A.getArgNo()])
        setTangent(A, Tangent);
    });
  }
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Derived.Forward, &Prepared, Primals, CloneFunctionChangeType::GlobalChanges,
                    Returns);
  inheritAttributes(*Derived.Forward, Prepared);
  // To an outer derivative it is as inactive as it was to this one.
  if (Prepared.hasFnAttribute(InactiveAttribute))
    Derived.Forward->addFnAttr(InactiveAttribute);
  Info.Program.forEachInstruction(Prepared, [this](Instruction &I) {
    if (isa<LoadInst, StoreInst>(I))
      cast<Instruction>(primal(&I))->setMetadata(LLVMContext::MD_noalias, OtherThanPrimal);
  });
}

SmallVector<Value *> ForwardSweep::operandsFor(CallBase &Call, const DerivedFunction &Callee) {
  DerivedParameters Given = {context(), Frames.lookup(&Call), {}, {}, {}, {}};
  for (Value *Operand : Call.args())
    Given.Primals.push_back(primal(Operand));
  forEachLane([&] {
    Given.Shadows.emplace_back(Call.arg_size());
    Given.Tangents.emplace_back(Call.arg_size());
    for (const unsigned Position : Callee.Shadowed)
      Given.Shadows[Lane][Position] = shadow(Call.getArgOperand(Position));
    for (const unsigned Position : Callee.Active)
      Given.Tangents[Lane][Position] = tangent(Call.getArgOperand(Position));
  });
  return Derivatives.operandsFor(Callee, Given);
}

void ForwardSweep::buildCall(CallBase &Call, DerivedFunction &Callee) {
  auto &Old = *cast<CallBase>(primal(&Call));
  IRBuilder<> B(&Old);
  if (isReverse()) {
    if (!Callee.FrameBytes)
      Callee.FrameBytes = Info.Program.Layout.getPointerSize();
    Frames[&Call] =
        Callee.FrameBytes == 0
            ? static_cast<Value *>(Constant::getNullValue(B.getPtrTy()))
            : callRuntime(B, RuntimeFn::Allocate, {context(), B.getInt64(*Callee.FrameBytes)});
  }
  CallBase *New = createCallLike(Old, Callee.Forward, operandsFor(Call, Callee));
  B.SetInsertPoint(positionAfter(*New));
  const ReturnedParts Parts = Derivatives.unpack(B, New, Callee);
  forEachLane([&] {
    if (!Parts.Shadows.empty())
      setShadow(Call, Parts.Shadows[Lane]);
    if (!Parts.Tangents.empty())
      setTangent(Call, Parts.Tangents[Lane]);
  });
  Old.replaceAllUsesWith(Parts.Primal);
  Old.eraseFromParent();
}
