#include "Prepare/Cloner.h"
#include "Prepare/Normalize.h"
#include "Prepare/Program.h"

#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

// Inlining gives the analyses a separate view of each use of a helper. These
// sizes, in instructions, keep the growth of the code linear.
static constexpr size_t SmallFunction = 80, SpecialisedFunction = 600, LargestCaller = 30000;

void ligase::inheritAttributes(Function &To, const Function &From) {
  AttrBuilder Kept(To.getContext());
  for (const Attribute A : From.getAttributes().getFnAttrs())
    if (A.isStringAttribute() ? !A.getKindAsString().starts_with("ligase-")
                              : is_contained({Attribute::UWTable, Attribute::NoUnwind,
                                              Attribute::SanitizeAddress, Attribute::SanitizeThread,
                                              Attribute::SanitizeMemory, Attribute::StrictFP},
                                             A.getKindAsEnum()))
      Kept.addAttribute(A);
  To.setAttributes(AttributeList::get(To.getContext(), AttributeList::FunctionIndex, Kept));
}

static bool containsRequest(Function &F) {
  return any_of(instructionsOf<CallBase>(F), [](const CallBase *Call) {
    return calleeOf(*Call) && isRequestFunction(*calleeOf(*Call));
  });
}

/// The function whose body stands for the callee, or null if that must stay opaque.
Function *Cloner::bodyFor(CallBase &Call) {
  if (!calleeOf(Call))
    return nullptr;
  Function &Callee = *calleeOf(Call);
  if (Callee.isIntrinsic() || Callee.hasFnAttribute(PreparedAttribute))
    return nullptr;
  if (Callee.isDeclaration())
    return Support.modelFor(Call);
  if (CloneOf.contains(&Callee))
    return &Callee;
  const bool HasOddControl = any_of(Callee, [](const BasicBlock &Block) {
    return Block.hasAddressTaken() || isa<CallBrInst>(Block.getTerminator());
  });
  const bool IsOpaque = readsVariableArguments(Callee) ||
                        Callee.hasFnAttribute(DerivativeAttribute) ||
                        Callee.hasFnAttribute(Attribute::Naked) || HasOddControl ||
                        Callee.callsFunctionThatReturnsTwice() || containsRequest(Callee);
  return IsOpaque ? nullptr : &Callee;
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

Function &Cloner::cloneOf(Function &Original) {
  if (Function *Known = CloneOf.lookup(&Original))
    return *Known;
  ValueToValueMapTy Map;
  Function *Clone = CloneFunction(&Original, Map);
  CloneOf[&Original] = Clone;
  Clones.push_back(Clone);
  Clone->setLinkage(GlobalValue::InternalLinkage);
  Clone->setComdat(nullptr);
  Clone->setCallingConv(CallingConv::C);
  copyByValueArguments(*Clone);
  inheritAttributes(*Clone, Original);
  Clone->addFnAttr(PreparedAttribute);
  if (Original.hasFnAttribute(ModelAttribute))
    Clone->addFnAttr(ModelAttribute);

  MDNode *Origin = MDNode::get(M.getContext(), MDString::get(M.getContext(), sourceName(Original)));
  for (Instruction &I : instructions(*Clone)) {
    I.dropDbgRecords();
    // A model's code takes the place of the call that it is inlined into.
    if (!I.getDebugLoc() && !Original.hasFnAttribute(ModelAttribute) &&
        (I.mayReadOrWriteMemory() || isa<CallBase, CastInst, BinaryOperator>(I)))
      I.setMetadata(OriginMetadata, Origin);
  }
  settle(*Clone);
  return *Clone;
}

/// Points `Call` at `Clone`. Surplus arguments, such as the hidden lengths of
/// Fortran strings, are dropped, and missing integers are zero.
static CallBase *redirect(CallBase &Call, Function &Clone) {
  FunctionType *Signature = Clone.getFunctionType();
  SmallVector<Value *> Operands;
  for (const auto [I, Ty] : enumerate(Signature->params())) {
    if (I < Call.arg_size() ? Call.getArgOperand(I)->getType() != Ty : !Ty->isIntegerTy())
      return nullptr;
    Operands.push_back(I < Call.arg_size() ? Call.getArgOperand(I) : Constant::getNullValue(Ty));
  }
  if (!Call.use_empty() && Call.getType() != Signature->getReturnType())
    return nullptr;
  CallBase *Direct = createCallLike(Call, &Clone, Operands);
  Direct->copyMetadata(Call, {Call.getContext().getMDKindID(OriginMetadata)});
  if (!Call.use_empty())
    Call.replaceAllUsesWith(Direct);
  Call.eraseFromParent();
  return Direct;
}

bool Cloner::shouldInline(const CallBase &Call, size_t CallerSize) const {
  const auto Size = InlinableSize.find(calleeOf(Call));
  if (Size == InlinableSize.end() || CallerSize > LargestCaller)
    return false;
  // The root's one call brings the request's constants in. A model, or a function
  // that allocates or takes a callback, is likely to be used for different things.
  const bool GainsMuch = Call.getType()->isPointerTy() ||
                         any_of(Call.args(), [](const Value *V) { return isa<Function>(V); });
  return Call.getFunction() == Clones.front() || calleeOf(Call)->hasFnAttribute(ModelAttribute) ||
         Size->second <= (GainsMuch ? SpecialisedFunction : SmallFunction);
}

/// Returns whether any call was changed.
bool Cloner::redirectCalls(Function &Clone) {
  bool Changed = false;
  size_t Size = Clone.getInstructionCount();
  for (CallBase *Call : instructionsOf<CallBase>(Clone)) {
    Function *Body = bodyFor(*Call);
    CallBase *Direct = Body ? redirect(*Call, cloneOf(*Body)) : nullptr;
    if (!Direct)
      continue;
    Changed = true;
    if (shouldInline(*Direct, Size)) {
      Size += InlinableSize.lookup(calleeOf(*Direct));
      InlineFunctionInfo Info;
      InlineFunction(*Direct, Info, /*MergeAttributes=*/true, nullptr, /*InsertLifetime=*/false);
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

Function &Cloner::createRoot(const Request &R) {
  Function &Target = *R.Target;
  Function *Root = Function::Create(Target.getFunctionType(), GlobalValue::InternalLinkage,
                                    Target.getName() + ".request", M);
  Clones.push_back(Root);
  inheritAttributes(*Root, Target.isDeclaration() ? *R.Call->getFunction() : Target);
  Root->addFnAttr(PreparedAttribute);
  SmallVector<Value *> Operands(make_pointer_range(Root->args()));
  for (const auto &[A, Operand] : zip(R.Arguments, drop_begin(Operands, hasHiddenResult(Target))))
    if (A.Is == RequestArgument::Activity::Constant &&
        isa<ConstantInt, ConstantFP, ConstantPointerNull, Function>(A.Primal))
      Operand = A.Primal;

  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Root));
  CallInst *Call = B.CreateCall(&Target, Operands);
  Call->setCallingConv(Target.getCallingConv());
  Call->setAttributes(Target.getAttributes().removeFnAttributes(M.getContext()));
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
  settle(*Root);
  return *Root;
}

/// Whether a pointer to `F` can exist, other than in a request.
static bool isAddressTaken(const Function &F) {
  return any_of(F.uses(), [&](const Use &U) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    if (!Call)
      return !isa<Function>(U.getUser());
    const Function *Callee = calleeOf(*Call);
    return !Call->isCallee(&U) && !(Callee && isRequestFunction(*Callee) && targetOf(*Call) == &F &&
                                    U.getOperandNo() <= unsigned(Call->hasStructRetAttr()));
  });
}

void Cloner::expandIndirectCall(CallBase &Call) {
  if (!AddressTaken)
    AddressTaken = filter_to_vector(make_pointer_range(M), [](const Function *F) {
      return !F->isIntrinsic() && !isRequestFunction(*F) && isAddressTaken(*F);
    });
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
      Function *Callee = calleeOf(*Call);
      if (Function *Body = bodyFor(*Call); Body && redirect(*Call, cloneOf(*Body)))
        Callee = &cloneOf(*Body);
      if (Callee && Callee->hasFnAttribute(PreparedAttribute))
        Reached.insert(Callee);
    }
    InlinableSize.erase(&F);
  }
  return Reached.takeVector();
}
