#include "Emit/Sweep.h"
#include "Emit/Checks.h"
#include "Emit/CustomCalls.h"
#include "Emit/Extents.h"
#include "Emit/MpiBuilder.h"
#include "Emit/Nesting.h"
#include "Emit/Region.h"
#include "Emit/RoutineBuilder.h"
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

Sweep::Sweep(Derivation &Shared, Function &Prepared, const Footprints &Steps)
    : Shared(Shared), Info(Shared.Info), Prepared(Prepared), Own(Shared.derived(Prepared)),
      Steps(Steps), Lanes(Shared.width()) {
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
}

void Sweep::forEachLane(function_ref<void()> Emit) {
  const SaveAndRestore Outer(Lane);
  for (Lane = 0; Lane < Lanes.size(); ++Lane)
    Emit();
}

Value *Sweep::primal(Value *V) const {
  return isa<Instruction, Argument, BasicBlock>(V) ? &*Primals.lookup(V) : V;
}

Value *Sweep::tangent(Value *V) const {
  Value *Found = Lanes[Lane].Tangents.lookup(V);
  return Found ? Found : Constant::getNullValue(V->getType());
}

/// A constant's shadow is built once, on entry, from those of the globals in it.
Value *Sweep::shadowOfConstant(Constant &C) {
  if (auto *Alias = dyn_cast<GlobalAlias>(&C))
    return shadow(Alias->getAliasee());
  BasicBlock &Entry = Own.Forward->getEntryBlock();
  IRBuilder<> B(&Entry, Entry.begin());
  if (auto *Global = dyn_cast<GlobalValue>(&C))
    return callRuntime(B, RuntimeFn::ShadowOf,
                       {context(), B.getInt64(Lane),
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

Value *Sweep::shadow(Value *V) {
  if (Value *Found = lane().Shadows.lookup(V))
    return Found;
  auto *Fixed = dyn_cast<Constant>(V);
  if (!Fixed || !Info.Activity.hasShadow(V))
    return primal(V);
  Value *Made = shadowOfConstant(*Fixed);
  return lane().Shadows[V] = Made;
}

Value *Sweep::hasShadowNow(IRBuilderBase &B, Value *Address) {
  if (!Info.Activity.hasShadow(Address))
    return B.getFalse();
  if (Info.Activity.isShadowCertain(Address))
    return B.getTrue();
  // Testing the base of the address keeps the test out of loops.
  SmallVector<const Value *, 2> Bases;
  getUnderlyingObjects(Address, Bases);
  Value *Base = Bases.size() == 1 && lane().Shadows.contains(Bases[0])
                    ? const_cast<Value *>(Bases[0])
                    : Address;
  return B.CreateICmpNE(shadow(Base), primal(Base));
}

Value *Sweep::activeShadow(IRBuilderBase &B, Value *Address) {
  Value *Null = Constant::getNullValue(Address->getType());
  return Info.Activity.isActiveMemory(Address)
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
  Load->setMetadata(LLVMContext::MD_alias_scope, lane().Scope);
  Load->setMetadata(LLVMContext::MD_noalias, lane().Apart);
  return Load;
}

StoreInst *Sweep::storeShadow(IRBuilderBase &B, Value *Stored, Value *Shadow) {
  StoreInst *Store = B.CreateAlignedStore(Stored, Shadow, alignmentOfNumbers(Stored->getType()));
  Store->setMetadata(LLVMContext::MD_alias_scope, lane().Scope);
  Store->setMetadata(LLVMContext::MD_noalias, lane().Apart);
  return Store;
}

void Sweep::stopAt(Instruction &I, StringRef Text, Value *Condition) {
  IRBuilder<> B(cast<Instruction>(primal(&I)));
  if (isa<PHINode>(I))
    B.SetInsertPoint(positionAfter(*primal(&I)));
  onlyIf(B, Condition ? Condition : B.getTrue(), [&] { callTrap(B, Text); });
}

void Sweep::callTrap(IRBuilderBase &B, StringRef Text) {
  callRuntime(B, RuntimeFn::Trap, {B.CreateGlobalString(Text, "ligase.refusal")});
}

void Sweep::refuse(Instruction &I, const Twine &Cause, Value *Condition) {
  // A function that has no rule is one cause, whatever it is given.
  const auto *Call = dyn_cast<CallBase>(&I);
  const bool IsOpaque = Call && calleeOf(*Call) && !Info.Program.effects(*Call).IsUnderstood;
  stopAt(I, Shared.Told.refuse(I, Cause, !Condition, IsOpaque ? calleeOf(*Call)->getName() : ""),
         Condition);
}

void Sweep::trap(Instruction &I, const Twine &Cause, Value *Condition) {
  if (Info.Certainty.isSureToRun(I))
    return refuse(I, Cause, Condition);
  stopAt(I, Shared.Told.trapText(I, Cause), Condition);
}

void Sweep::cloneBody() {
  const DerivedParameters Given = Shared.parametersOf(Own, *Own.Forward);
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
  CloneFunctionInto(Own.Forward, &Prepared, Primals, CloneFunctionChangeType::GlobalChanges,
                    Returns);
  inheritAttributes(*Own.Forward, Prepared);
  // To an outer derivative it is as inactive as it was to this one.
  if (Prepared.hasFnAttribute(InactiveAttribute))
    Own.Forward->addFnAttr(InactiveAttribute);
  Info.Program.forEachInstruction(Prepared, [this](Instruction &I) {
    auto *Copy = cast<Instruction>(primal(&I));
    if (isa<LoadInst, StoreInst>(I))
      Copy->setMetadata(LLVMContext::MD_noalias, OtherThanPrimal);
    auto *Load = dyn_cast<LoadInst>(&I);
    if (Load && Load->isSimple() && Info.Overwrites) {
      const Content Held = Info.Types.contentOf(I);
      const Value &Address = *Load->getPointerOperand();
      // A piece of a float looks like a character.
      const bool MayBeReal = Held <= Content::Real ||
                             I.getType()->getScalarType()->isIntegerTy(8) ||
                             I.getType()->getScalarType()->isIntegerTy(16);
      if ((!MayBeReal || !Info.Overwrites->laterWrite(I, Address, true)) &&
          ((containsFloat(I.getType()) && !Info.Types.isWord(I)) ||
           !Info.Overwrites->laterWrite(I, Address, false)))
        Reloadable[Copy] = &Address;
    }
  });
}

/// The shadows and tangents of phis exist before all else, and are filled in last.
void Sweep::buildPhis(bool Fill) {
  for (BasicBlock *Block : Info.Program.blocks(Prepared))
    for (PHINode &Phi : Block->phis())
      for (const bool IsShadow : {true, false}) {
        if (IsShadow ? !Info.Activity.hasShadow(&Phi)
                     : Shared.isReverse() || !Info.Activity.isActive(&Phi))
          continue;
        auto &Twins = IsShadow ? lane().Shadows : lane().Tangents;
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

SmallVector<Value *> Sweep::operandsFor(CallBase &Call, const DerivedFunction &Callee) {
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
  return Shared.operandsFor(Callee, Given);
}

void Sweep::buildCall(CallBase &Call, DerivedFunction &Callee) {
  auto &Old = *cast<CallBase>(primal(&Call));
  IRBuilder<> B(&Old);
  if (Shared.isReverse()) {
    if (!Callee.FrameBytes)
      Callee.FrameBytes = Info.Program.Layout.getPointerSize();
    Frames[&Call] =
        Callee.FrameBytes == 0
            ? static_cast<Value *>(Constant::getNullValue(B.getPtrTy()))
            : callRuntime(B, RuntimeFn::Allocate, {context(), B.getInt64(*Callee.FrameBytes)});
  }
  CallBase *New = createCallLike(Old, Callee.Forward, operandsFor(Call, Callee));
  B.SetInsertPoint(positionAfter(*New));
  const ReturnedParts Parts = Shared.unpack(B, New, Callee);
  forEachLane([&] {
    if (!Parts.Shadows.empty())
      setShadow(Call, Parts.Shadows[Lane]);
    if (!Parts.Tangents.empty())
      setTangent(Call, Parts.Tangents[Lane]);
  });
  Old.replaceAllUsesWith(Parts.Primal);
  Old.eraseFromParent();
}

void Sweep::buildReturns() {
  for (ReturnInst *Exit : instructionsOf<ReturnInst>(*Own.Forward))
    for (IRBuilder<> B(Exit); Value *Shadow : Shared.SpareOnReturn)
      callRuntime(B, RuntimeFn::GiveSpare, {context(), Shadow});
  Shared.SpareOnReturn.clear();
  if (Own.Forward->getReturnType() == Prepared.getReturnType())
    return;
  Value *Returned = Info.Program.returnedValue(Prepared);
  ReturnedParts Parts = {primal(Returned), {}, {}};
  forEachLane([&] {
    if (Own.ReturnsShadow)
      Parts.Shadows.push_back(shadow(Returned));
    if (Own.IsResultActive && !Shared.isReverse())
      Parts.Tangents.push_back(tangent(Returned));
  });
  for (ReturnInst *Old : instructionsOf<ReturnInst>(*Own.Forward)) {
    IRBuilder<> B(Old);
    Parts.leave(B);
    Old->eraseFromParent();
  }
}

void Sweep::buildInstruction(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  const CallMeaning *Meaning = Call ? &Info.Program.meaning(*Call) : nullptr;
  checkInstruction(*this, I);
  if (Call)
    noteCall(*this, *Call);
  if (DerivedFunction *Callee = Shared.derivedCallee(I)) {
    if (Meaning->Is == CallMeaning::Kind::Custom)
      checkCustomCall(*this, *Call);
    return buildCall(*Call, *Callee);
  }
  if (Info.Program.preparedCallee(I))
    return;
  if (Meaning && Meaning->Routine)
    return RoutineBuilder(*this, *Call).buildForward();
  if (isEvent(I))
    return buildEvent(*this, I);
  if (Meaning && Meaning->Mpi && Prepared.hasFnAttribute(ParallelAttribute) &&
      Meaning->Mpi->needsRule())
    return refuse(I, "'" + calleeOf(*Call)->getName() +
                         "' is called inside an OpenMP region; communicate between regions");
  if (Meaning && Meaning->Mpi)
    return buildMpiCall(*this, *Call);

  auto *Copy = cast<Instruction>(primal(&I));
  if (Meaning && Meaning->Known.HasOwner && Shared.isReverse())
    Copy->setOperand(0, context());
  IRBuilder<> B(I.getContext());
  B.SetInsertPoint(isa<InvokeInst>(I) ? positionAfter(*Copy) : std::next(Copy->getIterator()));
  B.SetCurrentDebugLocation(Copy->getDebugLoc());
  B.setFastMathFlags(derivativeFlags());
  forEachLane([&] {
    buildShadow(*this, B, I);
    if (auto *Move = dyn_cast<MemIntrinsic>(&I); Move && Info.Fusion)
      for (const unsigned Group : Info.Fusion->disturbedBy(I))
        callRuntime(B, RuntimeFn::Disturb,
                    {context(), B.getInt64(Group * Lanes.size() + Lane), shadow(Move->getRawDest()),
                     B.CreateZExt(primal(Move->getLength()), B.getInt64Ty())});
    if (!Shared.isReverse())
      buildTangent(*this, B, I);
  });
  if (Call && callsRuntime(*Call, RuntimeFn::IsJust))
    refineShortcut(*this, B, *Call);
}

void Sweep::build() {
  cloneBody();
  IRBuilder<> B(&Own.Forward->getEntryBlock(), Own.Forward->getEntryBlock().begin());
  checkStack(*this, B, context());
  forEachLane([this] { buildPhis(/*Fill=*/false); });
  Info.Program.forEachInstruction(Prepared, [this](Instruction &I) {
    if (!isa<PHINode>(I) && (!I.isTerminator() || isa<InvokeInst>(I)))
      buildInstruction(I);
  });
  forEachLane([this] { buildPhis(/*Fill=*/true); });
  buildReturns();
}
