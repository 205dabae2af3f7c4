#include "Request/Operands.h"

#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

static constexpr StringLiteral MarkerPrefix = "enzyme_";

bool ligase::isMarker(const GlobalVariable &G) { return G.getName().starts_with(MarkerPrefix); }

/// The one value that is ever stored in a stack slot whose address goes nowhere.
static Value *onlyValueOf(AllocaInst &Slot) {
  Value *Stored = nullptr;
  for (User *U : Slot.users()) {
    auto *Store = dyn_cast<StoreInst>(U);
    if (Store && !Stored && Store->getPointerOperand() == &Slot)
      Stored = Store->getValueOperand();
    else if (!isa<LoadInst, LifetimeIntrinsic>(U))
      return nullptr;
  }
  return Stored;
}

Value *ligase::originOf(Value *V) {
  for (SmallPtrSet<Value *, 4> Seen; Seen.insert(V).second;) {
    V = V->stripPointerCastsAndAliases();
    if (auto *Cast = dyn_cast<Operator>(V); Cast && Instruction::isCast(Cast->getOpcode()))
      V = Cast->getOperand(0);
    auto *Load = dyn_cast<LoadInst>(V);
    if (!Load)
      continue;
    auto *Global = dyn_cast<GlobalVariable>(Load->getPointerOperand());
    if (Global && !isMarker(*Global) && Global->isConstant() && Global->hasDefinitiveInitializer())
      V = Global->getInitializer();
    if (auto *Slot = dyn_cast<AllocaInst>(Load->getPointerOperand()))
      if (Value *Stored = onlyValueOf(*Slot))
        V = Stored;
  }
  return V;
}

const ConstantInt *ligase::integerOf(Value *V) {
  if (auto *Global = dyn_cast<GlobalVariable>(V);
      Global && Global->isConstant() && Global->hasDefinitiveInitializer())
    V = Global->getInitializer();
  if (auto *Slot = dyn_cast<AllocaInst>(V)) {
    const auto Stores = filter_to_vector(to_vector(Slot->users()), IsaPred<StoreInst>);
    V = Stores.size() == 1 ? Stores[0]->getOperand(0) : V;
  }
  return dyn_cast<ConstantInt>(originOf(V));
}

Value *ligase::converted(IRBuilderBase &B, CallBase &Call, unsigned Position, Type *Wanted) {
  Value *Given = Call.getArgOperand(Position);
  Type *Ty = Given->getType();
  if (Ty == Wanted)
    return Given;
  const bool IsPromoted = Position >= Call.getFunctionType()->getNumParams();
  if (IsPromoted && Ty->isDoubleTy() && Wanted->isFloatTy())
    return B.CreateFPTrunc(Given, Wanted);
  if (Ty->isIntegerTy() && Wanted->isIntegerTy(1))
    return B.CreateIsNotNull(Given);
  if (Ty->isIntegerTy() && Wanted->isIntegerTy()) {
    auto *Literal = dyn_cast<ConstantInt>(Given);
    const unsigned Bits = Wanted->getIntegerBitWidth();
    if (Literal ? !Literal->isNegative() && Literal->getValue().isIntN(Bits) : false)
      return B.CreateZExtOrTrunc(Given, Wanted);
    return IsPromoted && Ty->isIntegerTy(32) && Bits < 32 ? B.CreateTrunc(Given, Wanted) : nullptr;
  }
  if (Ty->isPointerTy() && Wanted->isPointerTy())
    return B.CreateAddrSpaceCast(Given, Wanted);
  if ((Ty->isPointerTy() && Wanted->isIntegerTy(64)) ||
      (Ty->isIntegerTy(64) && Wanted->isPointerTy()))
    return B.CreateBitOrPointerCast(Given, Wanted);
  return nullptr;
}

static StringRef markerName(Value *V, SmallPtrSetImpl<Value *> &Phis) {
  V = originOf(V);
  if (auto *Wrapped = dyn_cast<MetadataAsValue>(V))
    if (auto *Text = dyn_cast<MDString>(Wrapped->getMetadata()))
      return Text->getString();
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    Phis.insert(Phi);
    SmallVector<StringRef> Names;
    for (Value *Incoming : Phi->incoming_values())
      if (!Phis.contains(Incoming))
        Names.push_back(markerName(Incoming, Phis));
    return !Names.empty() && all_equal(Names) ? Names.front() : "";
  }
  if (auto *Load = dyn_cast<LoadInst>(V))
    V = Load->getPointerOperand()->stripPointerCasts();
  return isa<GlobalVariable, AllocaInst>(V) && V->getName().starts_with(MarkerPrefix) ? V->getName()
                                                                                      : "";
}

StringRef ligase::markerName(Value *V) {
  SmallPtrSet<Value *, 4> Phis;
  return ::markerName(V, Phis);
}

Function *ligase::targetOf(const CallBase &Call) {
  const unsigned Position = targetPosition(Call);
  return Position < Call.arg_size() ? dyn_cast<Function>(originOf(Call.getArgOperand(Position)))
                                    : nullptr;
}

/// Collects the functions that `V` may be. False if it may be anything else.
static bool collectTargets(Value *V, SmallSetVector<Value *, 4> &Seen) {
  V = originOf(V);
  if (!Seen.insert(V) || isa<Function>(V))
    return true;
  const auto Collect = [&](Value *Choice) { return collectTargets(Choice, Seen); };
  if (auto *Select = dyn_cast<SelectInst>(V))
    return Collect(Select->getTrueValue()) && Collect(Select->getFalseValue());
  if (auto *Phi = dyn_cast<PHINode>(V))
    return all_of(Phi->incoming_values(), Collect);
  auto *Load = dyn_cast<LoadInst>(V);
  auto *Slot = Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
  return Slot && all_of(Slot->users(), [&](User *U) {
           auto *Store = dyn_cast<StoreInst>(U);
           return Store ? Store->getPointerOperand() == Slot && Collect(Store->getValueOperand())
                        : isa<LoadInst, LifetimeIntrinsic>(U);
         });
}

/// Makes a copy of `Call` that runs in its place when its function is `Choice`.
static CallBase *peelOff(CallBase &Call, Function &Choice) {
  const unsigned Position = targetPosition(Call);
  Value *Chosen = Call.getArgOperand(Position);
  BasicBlock *Head = Call.getParent();
  BasicBlock *Others = Head->splitBasicBlock(&Call);
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  BasicBlock *Join = Invoke ? SplitEdge(Others, Invoke->getNormalDest())
                            : Others->splitBasicBlock(Call.getNextNode());
  BasicBlock *Own = BasicBlock::Create(Call.getContext(), "", Head->getParent(), Join);
  Head->getTerminator()->eraseFromParent();
  IRBuilder<> B(Head);
  B.CreateCondBr(B.CreateICmpEQ(Chosen, &Choice), Own, Others);

  auto *Copy = cast<CallBase>(Call.clone());
  Copy->insertInto(Own, Own->end());
  Copy->setArgOperand(Position, &Choice);
  if (Invoke)
    for (PHINode &Phi : Invoke->getUnwindDest()->phis())
      Phi.addIncoming(Phi.getIncomingValueForBlock(Others), Own);
  else
    BranchInst::Create(Join, Own);
  if (!Call.getType()->isVoidTy()) {
    PHINode *Result = PHINode::Create(Call.getType(), 2, "", Join->begin());
    Call.replaceAllUsesWith(Result);
    Result->addIncoming(&Call, Others);
    Result->addIncoming(Copy, Own);
  }
  return Copy;
}

static void splitByTarget(CallBase &Call, SmallVectorImpl<CallBase *> &Requests) {
  SmallSetVector<Value *, 4> Seen;
  const unsigned Position = targetPosition(Call);
  if (!targetOf(Call) && Position < Call.arg_size() &&
      Call.getArgOperand(Position)->getType()->isPointerTy() &&
      collectTargets(Call.getArgOperand(Position), Seen)) {
    Seen.remove_if([](Value *V) { return !isa<Function>(V); });
    while (Seen.size() > 1)
      Requests.push_back(peelOff(Call, *cast<Function>(Seen.pop_back_val())));
    if (!Seen.empty())
      Call.setArgOperand(Position, Seen.front());
  }
  Requests.push_back(&Call);
}

SmallVector<CallBase *> ligase::callsOf(Module &M, function_ref<bool(const Function &)> Test) {
  SmallVector<CallBase *> Calls;
  const auto Callees = collect<SmallPtrSet<const Function *, 4>>(
      filter_to_vector(make_pointer_range(M), [&](const Function *F) { return Test(*F); }));
  if (!Callees.empty())
    for (Function &F : M)
      copy_if(instructionsOf<CallBase>(F), std::back_inserter(Calls),
              [&](const CallBase *Call) { return Callees.contains(calleeOf(*Call)); });
  return Calls;
}

/// At -O0, functions, markers and constants come to a request through stack slots and structures.
/// A simplified copy of the function shows which, and the function itself stays fit for debugging.
static void exposeConstants(Function &F, ArrayRef<CallBase *> Requests,
                            FunctionAnalysisManager &Analyses) {
  ValueToValueMapTy Copies;
  Function &Copy = *CloneFunction(&F, Copies);
  Analyses.invalidate(Copy, SROAPass(SROAOptions::PreserveCFG).run(Copy, Analyses));
  Analyses.invalidate(Copy, EarlyCSEPass().run(Copy, Analyses));
  for (CallBase *Request : Requests) {
    const auto *Simplified = dyn_cast_or_null<CallBase>(Copies.lookup(Request));
    for (unsigned I = 0; Simplified && I < Request->arg_size(); ++I) {
      Value *Known = Simplified->getArgOperand(I);
      const auto *Load = dyn_cast<LoadInst>(Known);
      if (isa<Constant>(Known) && !isa<UndefValue>(Known))
        Request->setArgOperand(I, Known);
      else if (Load && isa<GlobalVariable>(Load->getPointerOperand()) && !markerName(Known).empty())
        Request->setArgOperand(
            I, IRBuilder<>(Request).CreateLoad(Load->getType(), Load->getOperand(0)));
    }
  }
  Analyses.clear(Copy, Copy.getName());
  Copy.eraseFromParent();
}

void ligase::exposeConstantOperands(ArrayRef<CallBase *> Calls, FunctionAnalysisManager &Analyses) {
  MapVector<Function *, SmallVector<CallBase *>> Unoptimized;
  for (CallBase *Call : Calls)
    if (Call->getFunction()->hasOptNone())
      Unoptimized[Call->getFunction()].push_back(Call);
  for (const auto &[F, Own] : Unoptimized)
    exposeConstants(*F, Own, Analyses);
}

SmallVector<CallBase *> ligase::findRequests(Module &M, FunctionAnalysisManager &Analyses) {
  const SmallVector<CallBase *> Written = callsOf(M, isRequestFunction);
  exposeConstantOperands(Written, Analyses);
  SmallVector<CallBase *> Requests;
  for (CallBase *Call : Written)
    splitByTarget(*Call, Requests);
  return Requests;
}

void ligase::discardRequest(CallBase &Call) {
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  Instruction *Plain = Invoke ? changeToCall(Invoke) : static_cast<Instruction *>(&Call);
  if (!Plain->getType()->isVoidTy())
    Plain->replaceAllUsesWith(PoisonValue::get(Plain->getType()));
  Plain->eraseFromParent();
}

void ligase::defineMarkers(Module &M, bool ForLinker) {
  for (GlobalVariable &G : M.globals())
    if (isMarker(G) && G.isDeclaration() && G.getValueType()->isSized()) {
      G.setInitializer(Constant::getNullValue(G.getValueType()));
      G.setLinkage(ForLinker ? GlobalValue::WeakAnyLinkage : GlobalValue::PrivateLinkage);
    }
}
