#include "Prepare/Cloner.h"
#include "Armadillo/Armadillo.h"
#include "Library/CustomRule.h"
#include "Library/MisleadingBodies.h"
#include "Library/Modelled.h"
#include "Prepare/Normalize.h"
#include "Prepare/Threads.h"
#include "Prepare/Variadics.h"
#include "Request/Protect.h"
#include "Support/Unions.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

// Inlining gives the analyses a separate view of each use of a helper. These
// sizes, in instructions, keep the growth of the code linear.
static constexpr size_t SmallFunction = 80, SpecialisedFunction = 600, LargestCaller = 30000,
                        LargestGrownRoot = 2000;

void ligase::inheritAttributes(Function &To, const Function &From) {
  AttrBuilder Kept(To.getContext());
  for (const Attribute A : From.getAttributes().getFnAttrs())
    if (A.isStringAttribute() ? !A.getKindAsString().starts_with("ligase-") &&
                                    !A.getKindAsString().starts_with("enzyme_")
                              : is_contained({Attribute::UWTable, Attribute::NoUnwind,
                                              Attribute::SanitizeAddress, Attribute::SanitizeThread,
                                              Attribute::SanitizeMemory, Attribute::StrictFP},
                                             A.getKindAsEnum()))
      Kept.addAttribute(A);
  To.setAttributes(AttributeList::get(To.getContext(), AttributeList::FunctionIndex, Kept));
}

/// Marks a call that its function's rule for this mode is to differentiate.
bool Cloner::applyCustomRule(CallBase &Call) const {
  const Function &Callee = *calleeOf(Call);
  const bool Applies = CustomRule(Callee).serves(R.Direction == Mode::Reverse) &&
                       Call.getFunctionType() == Callee.getFunctionType() &&
                       !RealmOf.lookup(Call.getFunction())->IsInactive &&
                       !Call.hasFnAttr(InactiveAttribute);
  // The code of an inner derivative may have the mark of the other mode.
  Call.removeFnAttr(CustomAttribute);
  if (Applies)
    Call.addFnAttr(Attribute::get(M.getContext(), CustomAttribute));
  return Applies;
}

static bool hasOpaqueBody(const Function &F) {
  const bool HasOddControl = any_of(F, [](const BasicBlock &Block) {
    return Block.hasAddressTaken() || isa<CallBrInst>(Block.getTerminator());
  });
  return F.isInterposable() || F.hasFnAttribute(Attribute::Naked) || HasOddControl ||
         F.callsFunctionThatReturnsTwice() ||
         any_of(ArrayRef<StringRef>{DerivativeAttribute, OpaqueAttribute, LikeAttribute,
                                    AllocatorAttribute, DeallocatorAttribute, HintAttribute},
                [&](StringRef Mark) { return F.hasFnAttribute(Mark); });
}

/// Returns what takes the place of a call whose callee reads variable arguments.
CallBase &Cloner::fixArguments(CallBase &Call) {
  Function *Callee = calleeOf(Call);
  if (!Callee || Call.doesNotReturn() || !readsVariableArguments(*Callee) || hasOpaqueBody(*Callee))
    return Call;
  Function *&Fixed = FixedVersions[Callee];
  if (!Fixed)
    Clones.push_back(Fixed = &createFixedVersion(*Callee));
  CallBase *Direct = passInBuffer(Call, *Fixed);
  return Direct ? *Direct : Call;
}

/// The function whose body stands for the callee, or null if that must stay opaque.
Function *Cloner::bodyFor(CallBase &Call) {
  Function *Callee = calleeOf(Call);
  if (!Callee || Callee->isIntrinsic() || Callee->hasFnAttribute(PreparedAttribute) ||
      applyCustomRule(Call))
    return nullptr;
  if (Callee->isDeclaration() || Callee->hasFnAttribute(ModelledAttribute))
    return Runtime.modelFor(Call);
  if (!RealmOf.lookup(Call.getFunction())->IsInactive && !Call.hasFnAttr(InactiveAttribute))
    if (auto *Twin = namedBy<Function>(*Callee, TwinMetadata);
        Twin || !whyBodyMisleads(*Callee).empty())
      return Twin;
  const auto [Known, IsNew] = IsOpaque.try_emplace(Callee);
  if (IsNew)
    Known->second = hasOpaqueBody(*Callee) || readsVariableArguments(*Callee);
  return Known->second ? nullptr : Callee;
}

/// The parameter on which the first block of `F` switches, if it does. Unoptimised code reads it
/// back from a variable.
static Argument *switchedParameter(Function &F) {
  auto *Switch = dyn_cast<SwitchInst>(F.getEntryBlock().getTerminator());
  Value *Selector = Switch ? Switch->getCondition() : nullptr;
  if (auto *Read = dyn_cast_or_null<LoadInst>(Selector))
    for (Argument &Each : F.args())
      if (auto *Store = Each.hasOneUse() ? dyn_cast<StoreInst>(Each.user_back()) : nullptr;
          Store && Store->getPointerOperand() == Read->getPointerOperand() &&
          Each.getType() == Read->getType())
        return &Each;
  return dyn_cast_or_null<Argument>(Selector);
}

/// Only the switch's own cases count, so that a recursion makes no endless clones.
static ConstantInt *caseAskedFor(const CallBase &Call, Function &Body) {
  const Argument *Selector = switchedParameter(Body);
  if (!Selector || Call.getFunctionType() != Body.getFunctionType() ||
      Body.getInstructionCount() > SpecialisedFunction)
    return nullptr;
  auto *Case = dyn_cast<ConstantInt>(Call.getArgOperand(Selector->getArgNo()));
  const auto &Switch = *cast<SwitchInst>(Body.getEntryBlock().getTerminator());
  return Case && Switch.findCaseValue(Case) != Switch.case_default() ? Case : nullptr;
}

/// The prepared function that is to take the callee's place, if there is one.
Function *Cloner::preparedFor(CallBase &Call) {
  Function *Body = bodyFor(Call);
  if (!Body)
    return nullptr;
  Realm *In = RealmOf.lookup(Call.getFunction());
  if (!In->IsInactive &&
      (Call.hasFnAttr(InactiveAttribute) || calleeOf(Call)->hasFnAttribute(InactiveAttribute))) {
    if (!In->Inactive)
      In->Inactive =
          &Realms.emplace_back(Realm{true, In->Step, nullptr, In, nullptr, In->IsParallel});
    In = In->Inactive;
  }
  // An outer reverse sweep could not undo a replay.
  bool IsReplayed =
      R.Direction == Mode::Reverse && !R.IsUnderReverse && !In->IsInactive && !In->IsParallel &&
      (Body->hasFnAttribute(CheckpointAttribute) ? Body->arg_size() == 4
                                                 : Body->hasFnAttribute(RecomputeAttribute));
  for (const Realm *Around = In; Around; Around = Around->Outer)
    IsReplayed &= Around->Entry != Body;
  return IsReplayed ? &createReplay(*Body, Call, *In)
                    : &cloneOf(*Body, *In, caseAskedFor(Call, *Body));
}

void Cloner::adopt(Function &Clone, Realm &In) {
  Clones.push_back(&Clone);
  RealmOf[&Clone] = &In;
  Clone.addFnAttr(PreparedAttribute);
  if (In.IsInactive)
    Clone.addFnAttr(InactiveAttribute);
  if (In.IsParallel)
    Clone.addFnAttr(ParallelAttribute);
  if (In.Step)
    Clone.addFnAttr(StepAttribute, std::to_string(In.Step));
}

Function &Cloner::create(FunctionType &Signature, const Twine &Name, const Function &Like,
                         Realm &In) {
  Function &Made = *Function::Create(&Signature, GlobalValue::InternalLinkage, Name, M);
  inheritAttributes(Made, Like);
  adopt(Made, In);
  BasicBlock::Create(M.getContext(), "", &Made);
  return Made;
}

/// A function of the kind that `ReplayAttribute` describes, which does what `Marked` does.
Function &Cloner::createReplay(Function &Marked, const CallBase &Call, Realm &In) {
  const bool IsLoop = Marked.hasFnAttribute(CheckpointAttribute);
  if (Function *Known = In.CloneOf.lookup({&Marked, nullptr}))
    return *Known;
  Realm &Own = Realms.emplace_back(Realm{false, unsigned(Realms.size()), &Marked, &In, nullptr});
  Function &Replay = create(*Marked.getFunctionType(), "ligase.replay", Marked, In);
  Replay.addFnAttr(ReplayAttribute, IsLoop ? "loop" : "");
  IRBuilder<> B(&Replay.getEntryBlock());
  const auto Arguments = to_vector_of<Value *>(make_pointer_range(Replay.args()));
  if (!IsLoop) {
    In.CloneOf[{&Marked, nullptr}] = &Replay;
    Value *Result = B.CreateCall(&cloneOf(Marked, Own), Arguments);
    B.CreateRet(Result->getType()->isVoidTy() ? nullptr : Result);
    return Replay;
  }
  Type *Counter = B.getInt64Ty(), *Pointer = B.getPtrTy();
  Function &Step = create(*FunctionType::get(B.getVoidTy(), {Counter, Pointer, Pointer}, false),
                          "ligase.step", Marked, Own);
  createStepLoop(B, Arguments[0],
                 [&](Value *I) { B.CreateCall(&Step, {I, Arguments[2], Arguments[3]}); });
  B.CreateRetVoid();
  B.SetInsertPoint(&Step.getEntryBlock());
  Value *Given = Call.getArgOperand(2);
  B.CreateCall(FunctionType::get(B.getVoidTy(), {Counter, Pointer}, false),
               isa<Function>(Given) ? Given : Step.getArg(1), {Step.getArg(0), Step.getArg(2)});
  B.CreateRetVoid();
  settle(Step);
  return Replay;
}

/// Returns whether `Call` started an OpenMP region, and has made way for prepared code. The
/// runtime's teams cannot be replayed.
bool Cloner::createRegion(CallBase &Call) {
  Realm &In = *RealmOf.lookup(Call.getFunction());
  const std::optional<Fork> Start = In.Step ? std::nullopt : Fork::decode(Call);
  if (!Start || (R.IsSerial && Start->asksForNumber()))
    return false;
  if (R.IsSerial)
    return Start->serialize(), true;
  if (!In.Parallel)
    In.Parallel = In.IsParallel
                      ? &In
                      : &Realms.emplace_back(Realm{In.IsInactive, 0, nullptr, &In, nullptr, true});
  Function &Region = create(Fork::regionType(M.getContext()), "ligase.region", Start->Body, In);
  Function &Thread =
      create(Fork::threadType(M.getContext()), "ligase.thread", Start->Body, *In.Parallel);
  Region.addFnAttr(RegionAttribute);
  Start->loadCapturedOnce();
  Analyses.invalidate(Start->Body, PreservedAnalyses::none());
  Start->outline(Region, Thread);
  settle(Thread);
  InlinableSize.erase(&Thread);
  return true;
}

/// Makes explicit the copy that the ABI makes of a `byval` argument.
static void copyByValueArguments(Function &F) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  for (Argument &A : F.args())
    if (Type *Ty = A.getParamByValType()) {
      AllocaInst *Own = B.CreateAlloca(Ty);
      Own->setAlignment(std::max(Own->getAlign(), A.getParamAlign().valueOrOne()));
      A.replaceAllUsesWith(Own);
      B.CreateMemCpy(Own, Align(1), &A, Align(1), F.getDataLayout().getTypeAllocSize(Ty));
    }
}

/// The ABI passes a union as one of its members, whatever it holds.
static bool hasSourceType(const Instruction &I) {
  const Value *Address = getLoadStorePointerOperand(&I);
  const auto *Member = dyn_cast_or_null<GEPOperator>(Address);
  const auto *Slot = dyn_cast_or_null<AllocaInst>(Address);
  const auto *Whole = dyn_cast_or_null<StructType>(Member ? Member->getSourceElementType()
                                                   : Slot ? Slot->getAllocatedType()
                                                          : nullptr);
  return Address &&
         (getLoadStoreType(&I)->isPointerTy() || getLoadStoreType(&I)->isFloatingPointTy()) &&
         (!Whole || (Whole->hasName() && !isUnion(*Whole)));
}

static MDNode *createUntouchedTag(LLVMContext &Context) {
  MDBuilder Nodes(Context);
  MDNode *Kind = Nodes.createTBAAScalarTypeNode(UntouchedType, Nodes.createTBAARoot("ligase"));
  return Nodes.createTBAAStructTagNode(Kind, Kind, 0);
}

Function &Cloner::cloneOf(Function &Original, Realm &In, ConstantInt *Case) {
  if (Function *Known = In.CloneOf.lookup({&Original, Case}))
    return *Known;
  ValueToValueMapTy Map;
  Function *Clone = CloneFunction(&Original, Map);
  In.CloneOf[{&Original, Case}] = Clone;
  if (Case)
    switchedParameter(*Clone)->replaceAllUsesWith(Case);
  Clone->setLinkage(GlobalValue::InternalLinkage);
  Clone->setComdat(nullptr);
  Clone->setCallingConv(CallingConv::C);
  Clone->eraseMetadataIf([](unsigned Kind, MDNode *) { return Kind != LLVMContext::MD_dbg; });
  copyByValueArguments(*Clone);
  inheritAttributes(*Clone, Original);
  adopt(*Clone, In);
  // The callers of a model's `noinline` helper share it, unless it is small.
  if (Original.hasFnAttribute(ModelAttribute) && !Original.hasFnAttribute(Attribute::NoInline))
    Clone->addFnAttr(ModelAttribute);

  MDNode *Origin = MDNode::get(M.getContext(), MDString::get(M.getContext(), sourceName(Original)));
  for (Instruction &I : instructions(*Clone)) {
    I.dropDbgRecords();
    if ((Original.hasOptNone() || Original.hasFnAttribute(ModelAttribute)) && hasSourceType(I))
      I.setMetadata(LLVMContext::MD_tbaa, createUntouchedTag(M.getContext()));
    // Each level of differentiation lengthens the count of `__enzyme_iter` once.
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->hasFnAttr(IterAttribute)) {
      Value *Step = Call->getArgOperand(1);
      Call->setArgOperand(
          1, IRBuilder<>(Call).CreateMul(Step, ConstantInt::get(Step->getType(), R.Order)));
    }
    // A model's code takes the place of the call that it is inlined into.
    if (!I.getDebugLoc() && !Original.hasFnAttribute(ModelAttribute) &&
        !I.hasMetadata(OriginMetadata) && !isGlue(Original.getName()) &&
        (I.mayReadOrWriteMemory() || isa<CallBase, CastInst, BinaryOperator>(I)))
      I.setMetadata(OriginMetadata, Origin);
  }
  settle(*Clone);
  return *Clone;
}

/// Points `Call` at `Clone`. Surplus arguments, such as the hidden lengths of
/// Fortran strings, are dropped, and missing integers are zero. A model's integers may have another
/// width, since the versions of a library differ in that.
static CallBase *redirect(CallBase &Call, Function &Clone) {
  FunctionType *Signature = Clone.getFunctionType();
  const auto Fits = [&](Type *Given, Type *Wanted) {
    return Given == Wanted || (Clone.hasFnAttribute(ModelAttribute) && Clone.doesNotThrow() &&
                               Given->isIntegerTy() && Wanted->isIntegerTy());
  };
  for (const auto [I, Ty] : enumerate(Signature->params()))
    if (I < Call.arg_size() ? !Fits(Call.getArgOperand(I)->getType(), Ty) : !Ty->isIntegerTy())
      return nullptr;
  if (!Call.use_empty() && !Fits(Call.getType(), Signature->getReturnType()))
    return nullptr;
  const bool IsResultCast = !Call.use_empty() && Call.getType() != Signature->getReturnType();
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call); Invoke && IsResultCast)
    return redirect(*changeToCall(Invoke), Clone);

  IRBuilder<> B(&Call);
  const auto Convert = [&](Value *V, Type *To) {
    return B.CreateIntCast(V, To, /*isSigned=*/true);
  };
  SmallVector<Value *> Operands;
  for (const auto [I, Ty] : enumerate(Signature->params()))
    Operands.push_back(I < Call.arg_size() ? Convert(Call.getArgOperand(I), Ty)
                                           : Constant::getNullValue(Ty));
  CallBase *Direct = createCallLike(Call, &Clone, Operands);
  Direct->copyMetadata(Call, {Call.getContext().getMDKindID(OriginMetadata)});
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Convert(Direct, Call.getType()));
  Call.eraseFromParent();
  return Direct;
}

bool Cloner::shouldInline(const CallBase &Call, size_t CallerSize) const {
  const auto Size = InlinableSize.find(calleeOf(Call));
  if (Size == InlinableSize.end() || CallerSize > LargestCaller ||
      RealmOf.lookup(calleeOf(Call)) != RealmOf.lookup(Call.getFunction()))
    return false;
  // The root's one call brings the request's constants in. A model, or a function
  // that allocates or takes a callback, is likely to be used for different things.
  const bool GainsMuch = Call.getType()->isPointerTy() ||
                         managesArmadillosMemory(calleeName(Call)) ||
                         any_of(Call.args(), [](const Value *V) { return isa<Function>(V); });
  return Call.getFunction() == Clones.front() || calleeOf(Call)->hasFnAttribute(ModelAttribute) ||
         Size->second <= (GainsMuch ? SpecialisedFunction : SmallFunction);
}

/// Returns whether any call was changed.
bool Cloner::redirectCalls(Function &Clone) {
  bool Changed = false;
  size_t Size = Clone.getInstructionCount();
  for (CallBase *Call : instructionsOf<CallBase>(Clone)) {
    // The call of the answer is redirected in the next round.
    if (calleeOf(*Call) && isRequestFunction(*calleeOf(*Call))) {
      Changed |= Answer(*Call);
      continue;
    }
    if (createRegion(*Call)) {
      Changed = true;
      continue;
    }
    Call = &fixArguments(*Call);
    Function *Prepared = preparedFor(*Call);
    // An inner derivative may want its calls of a rule to share one copy.
    const bool IsShared = Prepared && Prepared->hasFnAttribute(ModelAttribute) &&
                          Call->getAttributes().hasFnAttr(Attribute::NoInline);
    CallBase *Direct = Prepared ? redirect(*Call, *Prepared) : nullptr;
    if (!Direct)
      continue;
    Changed = true;
    if (!IsShared && shouldInline(*Direct, Size)) {
      Size += InlinableSize.lookup(calleeOf(*Direct));
      InlineFunctionInfo Info;
      InlineFunction(*Direct, Info, /*MergeAttributes=*/true);
    }
  }
  return Changed;
}

/// Inlining and simplifying may make an indirect call direct, so they take turns.
void Cloner::settle(Function &Clone) {
  do
    simplifyValues(Clone, Analyses);
  while (redirectCalls(Clone));
  if (none_of(instructionsOf<CallBase>(Clone),
              [&](const CallBase *Call) { return calleeOf(*Call) == &Clone; }))
    InlinableSize[&Clone] = Clone.getInstructionCount();
}

/// Only the root's own loops are cut into strips, only its writes are undone, and only its ranges
/// are tested ahead. So it takes in the functions that it calls at one place. Returns whether there
/// were any.
bool Cloner::inlineSoleCalls(Function &Root) {
  MapVector<Function *, SmallVector<CallBase *, 1>> CallsOf;
  for (CallBase *Call : instructionsOf<CallBase>(Root))
    if (Function *Callee = calleeOf(*Call); InlinableSize.contains(Callee) &&
                                            RealmOf.lookup(Callee) == RealmOf.lookup(&Root) &&
                                            !Callee->hasFnAttribute(ModelAttribute))
      CallsOf[Callee].push_back(Call);
  const size_t Before = Root.getInstructionCount();
  size_t Size = Before;
  for (const auto &[Callee, Calls] : CallsOf)
    if (InlineFunctionInfo Info;
        Calls.size() == 1 && Size + InlinableSize.lookup(Callee) <= LargestGrownRoot &&
        InlinedInRoot.insert(Callee).second &&
        InlineFunction(*Calls.front(), Info, /*MergeAttributes=*/true).isSuccess())
      Size += InlinableSize.lookup(Callee);
  return Size != Before;
}

Function &Cloner::createRoot() {
  Function &Target = *R.Target;
  Function *Root =
      &create(*Target.getFunctionType(), Target.getName() + ".request",
              Target.isDeclaration() ? *R.Call->getFunction() : Target, Realms.front());
  SmallVector<Value *> Operands(make_pointer_range(Root->args()));
  for (const auto &[A, Operand] : zip(R.Arguments, drop_begin(Operands, hasHiddenResult(Target))))
    if (A.Is <= RequestArgument::Activity::Unmarked &&
        isa<ConstantInt, ConstantFP, ConstantPointerNull, Function>(A.Primal))
      Operand = A.Primal;

  IRBuilder<> B(&Root->getEntryBlock());
  CallInst *Call = createPlainCall(B, Target, Operands);
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  do
    settle(*Root);
  while (inlineSoleCalls(*Root));
  return *Root;
}

/// Whether a pointer to `F` can exist, other than in a request.
static bool isAddressTaken(const Function &F) {
  return any_of(F.uses(), [&](const Use &U) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    if (!Call)
      return !isa<Function>(U.getUser()) && !isOnlyListing(*U.getUser());
    const Function *Callee = calleeOf(*Call);
    return !Call->isCallee(&U) && !(Callee && isRequestFunction(*Callee) && targetOf(*Call) == &F &&
                                    U.getOperandNo() <= unsigned(Call->hasStructRetAttr()));
  });
}

void Cloner::expandIndirectCall(CallBase &Call) {
  if (!AddressTaken) {
    AddressTaken = filter_to_vector(make_pointer_range(M), [](const Function *F) {
      return !F->isIntrinsic() && !isRequestFunction(*F) && !F->getName().starts_with("ligase.") &&
             !F->getName().starts_with("_ZN6ligase2rt") && isAddressTaken(*F);
    });
    for (Function *Method : declareLibraryMethods(M))
      if (!is_contained(*AddressTaken, Method))
        AddressTaken->push_back(Method);
  }
  for (Function *Candidate : *AddressTaken)
    if (Candidate->getFunctionType() == Call.getFunctionType() &&
        hasHiddenResult(*Candidate) == Call.hasStructRetAttr())
      promoteCallWithIfThenElse(Call, Candidate);
}

SmallVector<Function *> Cloner::finish(Function &Root) {
  SmallSetVector<Function *, 16> Reached;
  Reached.insert(&Root);
  InlinableSize.clear();
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    Function &F = *Reached[Next];
    for (CallBase *Call : instructionsOf<CallBase>(F))
      if (Call->isIndirectCall())
        expandIndirectCall(*Call);
    // Without inlining: a callee's own indirect calls would be expanded twice.
    for (CallBase *Call : instructionsOf<CallBase>(F)) {
      Call = &fixArguments(*Call);
      Function *Callee = calleeOf(*Call);
      if (Function *Prepared = preparedFor(*Call); Prepared && redirect(*Call, *Prepared))
        Callee = Prepared;
      if (Callee && Callee->hasFnAttribute(PreparedAttribute))
        Reached.insert(Callee);
    }
    InlinableSize.erase(&F);
  }
  return Reached.takeVector();
}
