#include "Request/StandIns.h"
#include "Library/Marks.h"
#include "Request/Operands.h"
#include "Request/Protect.h"
#include "Request/Request.h"
#include "Support/Options.h"
#include "Support/Processor.h"

#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/GlobalStatus.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

namespace {

/// A new function that takes the place of a call's, and is built at `B`.
class StandIn {
public:
  /// It takes the same operands, and `Call` now calls it.
  StandIn(CallBase &Call, StringRef Mark, StringRef Setting = "") : B(Call.getContext()) {
    auto *Signature =
        FunctionType::get(Call.getType(), typesOf(to_vector_of<Value *>(Call.args())), false);
    F = Function::Create(Signature, GlobalValue::InternalLinkage,
                         "ligase." + entryPointName(*calleeOf(Call)).ltrim('_'), Call.getModule());
    Call.setAttributes(Call.getAttributes().removeFnAttributes(Call.getContext()));
    F->setAttributes(Call.getAttributes());
    inheritProcessor(*F, *Call.getFunction());
    F->addFnAttr(Attribute::AlwaysInline);
    F->addFnAttr(Mark, Setting);
    F->setUWTableKind(Call.getFunction()->getUWTableKind());
    Call.setCalledFunction(F);
    B.SetInsertPoint(BasicBlock::Create(Call.getContext(), "", F));
    protect(*F);
  }

  void leave(Value *Result = nullptr) {
    Type *Ty = F->getReturnType();
    B.CreateRet(Ty->isVoidTy()                             ? nullptr
                : Result && !Result->getType()->isVoidTy() ? reinterpret(B, Result, Ty)
                                                           : Constant::getNullValue(Ty));
  }

  Function *F;
  IRBuilder<> B;
};

} // namespace

static void replace(CallBase &Call, Value *Result) {
  if (!Call.getType()->isVoidTy())
    Call.replaceAllUsesWith(Result);
  discardRequest(Call);
}

static Error callInactive(CallBase &Call) {
  const unsigned Position = targetPosition(Call);
  Function *Target = targetOf(Call);
  IRBuilder<> Before(&Call);
  // The operands are those of the function, around its own address.
  if (Target && !Target->isVarArg() && Call.arg_size() != Target->arg_size() + 1)
    return createStringError("the function is given another number of arguments than it takes");
  if (Position >= Call.arg_size() || !Call.getArgOperand(Position)->getType()->isPointerTy())
    return createStringError("its first argument must be a function");
  for (unsigned I = Position + 1; Target && I <= Target->arg_size() && I < Call.arg_size(); ++I) {
    Value *Fitted = converted(Before, Call, I, Target->getArg(I - 1)->getType());
    if (!Fitted)
      return createStringError("argument " + Twine(I - Position) +
                               " is not of the type that the function takes");
    Call.setArgOperand(I, Fitted);
  }
  StandIn New(Call, InactiveAttribute);
  auto Operands = to_vector_of<Value *>(make_pointer_range(New.F->args()));
  Operands.erase(Operands.begin() + Position);
  Value *Result =
      Target ? createPlainCall(New.B, *Target, Operands)
             : New.B.CreateCall(FunctionType::get(Call.getType(), typesOf(Operands), false),
                                New.F->getArg(Position), Operands);
  New.leave(Result->getType()->isFloatTy() && Call.getType()->isDoubleTy()
                ? New.B.CreateFPExt(Result, Call.getType())
                : Result);
  return Error::success();
}

static Error ignoreDerivatives(CallBase &Call) {
  if (Call.arg_size() <= targetPosition(Call))
    return createStringError("it takes one value");
  StandIn New(Call, InactiveAttribute);
  New.F->setDoesNotThrow();
  if (Type *Whole = hasHiddenResult(*New.F) ? resultTypeOf(*New.F) : nullptr) {
    New.B.CreateMemCpy(New.F->getArg(0), Align(1), New.F->getArg(1), Align(1),
                       Call.getDataLayout().getTypeAllocSize(Whole));
    New.leave();
    return Error::success();
  }
  // So that an address comes back without its shadow.
  New.F->addFnAttr(OpaqueAttribute);
  New.F->setDoesNotAccessMemory();
  Value *Given = New.F->getArg(0);
  New.leave(Given->getType()->isFloatingPointTy() && Call.getType()->isFloatingPointTy()
                ? New.B.CreateFPCast(Given, Call.getType())
                : createStruct(New.B, to_vector_of<Value *>(make_pointer_range(New.F->args()))));
  return Error::success();
}

static Error iterate(CallBase &Call) {
  if (Call.arg_size() != 2 || !Call.getType()->isIntegerTy() ||
      !all_of(Call.args(), [](Value *V) { return V->getType()->isIntegerTy(); }))
    return createStringError("it takes two integers, and returns one");
  auto *Invoke = dyn_cast<InvokeInst>(&Call);
  StandIn New(Invoke ? *changeToCall(Invoke) : Call, IterAttribute);
  New.F->setDoesNotThrow();
  New.leave(New.B.CreateSExtOrTrunc(New.F->getArg(0), New.F->getReturnType()));
  return Error::success();
}

static Error hint(CallBase &Call) {
  if (Call.arg_empty() || !Call.getArgOperand(0)->getType()->isPointerTy())
    return createStringError("it takes a pointer, and perhaps a number of bytes");
  StandIn New(Call, HintAttribute, entryPointName(*calleeOf(Call)).rsplit('_').second);
  New.F->setDoesNotThrow();
  New.F->setOnlyAccessesInaccessibleMemory();
  New.leave();
  return Error::success();
}

/// Fortran's call becomes the registration that C would have.
static Error functionLike(CallBase &Call) {
  StringRef Name = Call.arg_size() == 2 ? markerName(Call.getArgOperand(1)) : "";
  if (!targetOf(Call) || !Name.consume_front("enzyme_math_"))
    return createStringError(
        "it takes a function, and a variable that is bound to the name enzyme_math_NAME");
  new GlobalVariable(*Call.getModule(), Call.getArgOperand(0)->getType(), true,
                     GlobalValue::InternalLinkage, targetOf(Call),
                     "__enzyme_function_like__" + Name);
  replace(Call, nullptr);
  return Error::success();
}

/// (steps, snapshots, step, data):  for each i below steps, step(i, data).
static Error checkpoint(CallBase &Call) {
  IRBuilder<> Before(&Call);
  const SmallVector<Type *> Given = typesOf(to_vector_of<Value *>(Call.args()));
  if (Given.size() != 4 || !Given[0]->isIntegerTy() || !Given[1]->isIntegerTy() ||
      !Given[2]->isPointerTy() || !Given[3]->isPointerTy())
    return createStringError("it takes a number of steps, a number of snapshots, a function, and a "
                             "pointer to pass to that");
  if (const ConstantInt *Snapshots = integerOf(Call.getArgOperand(1));
      Snapshots && Snapshots->isZero())
    return createStringError("it needs at least 1 snapshot");
  for (const unsigned I : {0, 1})
    Call.setArgOperand(I, Before.CreateSExtOrTrunc(Call.getArgOperand(I), Before.getInt64Ty()));
  StandIn New(Call, CheckpointAttribute);
  createStepLoop(New.B, New.F->getArg(0), [&](Value *Step) {
    New.B.CreateCall(FunctionType::get(New.B.getVoidTy(), {Step->getType(), Given[3]}, false),
                     New.F->getArg(2), {Step, New.F->getArg(3)});
  });
  New.leave();
  return Error::success();
}

static Error lower(CallBase &Call) {
  switch (entryPointOf(*calleeOf(Call))) {
  case EntryPoint::TapeSize:
    if (!Call.getType()->isIntegerTy())
      return createStringError("it returns an integer");
    replace(Call, ConstantInt::get(Call.getType(), Call.getDataLayout().getPointerSize()));
    return Error::success();
  case EntryPoint::VirtualReverse:
    // An indirect call is looked up by its own target, so a function is its own shadow.
    if (Call.arg_size() != 1 || Call.getArgOperand(0)->getType() != Call.getType())
      return createStringError("it takes one pointer, and returns one");
    replace(Call, Call.getArgOperand(0));
    return Error::success();
  case EntryPoint::CallInactive:
    return callInactive(Call);
  case EntryPoint::IgnoreDerivatives:
    return ignoreDerivatives(Call);
  case EntryPoint::Iter:
    return iterate(Call);
  case EntryPoint::Hint:
    return hint(Call);
  case EntryPoint::FunctionLike:
    return functionLike(Call);
  default:
    return checkpoint(Call);
  }
}

/// The uses of `Address`, and of offsets from it, through which something may be stored.
static void collectWritingUses(Value &Address, SmallVectorImpl<Use *> &Found) {
  for (Use &U : Address.uses()) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    const bool IsOwn = Call && calleeOf(*Call) &&
                       (Call->hasFnAttr(OpaqueAttribute) || isRequestFunction(*calleeOf(*Call)));
    if (isa<GetElementPtrInst>(U.getUser()) ||
        (Call && Call->getIntrinsicID() == Intrinsic::threadlocal_address))
      collectWritingUses(*U.getUser(), Found);
    else if (isa<StoreInst, CallBase>(U.getUser()) && !IsOwn)
      Found.push_back(&U);
  }
}

/// One whose address is taken may yet be passed to a request with a shadow.
static bool isInactiveByDefault(const GlobalVariable &G) {
  GlobalStatus Uses;
  return options::areGlobalsInactive() && !G.hasMetadata(ShadowMetadata) &&
         !GlobalStatus::analyzeGlobal(&G, Uses);
}

void ligase::hideStoresToInactiveGlobals(Module &M) {
  SmallVector<Use *> Writing;
  for (GlobalVariable &G : M.globals())
    if (G.hasMetadata(InactiveAttribute) || isInactiveByDefault(G)) {
      convertUsersOfConstantsToInstructions(&G);
      collectWritingUses(G, Writing);
    }
  Function *Hide = nullptr;
  for (Use *U : Writing) {
    IRBuilder<> B(cast<Instruction>(U->getUser()));
    const FunctionCallee Entry = Hide ? Hide
                                      : M.getOrInsertFunction("__enzyme_ignore_derivatives.address",
                                                              B.getPtrTy(), B.getPtrTy());
    CallInst *Hidden = B.CreateCall(Entry, U->get());
    U->set(Hidden);
    if (!Hide)
      cantFail(ignoreDerivatives(*Hidden));
    Hide = Hidden->getCalledFunction();
  }
}

bool ligase::createStandIns(Module &M, function_ref<void(CallBase &, Error)> Refuse) {
  const SmallVector<CallBase *> Calls = callsOf(M, [](const Function &F) {
    return entryPointOf(F) >= EntryPoint::TapeSize && entryPointOf(F) <= EntryPoint::Checkpoint;
  });
  for (CallBase *Call : Calls)
    if (Error Cause = lower(*Call))
      Refuse(*Call, std::move(Cause));
  return !Calls.empty();
}

bool ligase::defineRuntimeCalls(Module &M, RuntimeLinker &Runtime, bool IsForLinker) {
  const SmallVector<CallBase *> Calls = callsOf(M, [&](const Function &F) {
    return entryPointOf(F) >= EntryPoint::TapePeak &&
           !(IsForLinker && entryPointOf(F) >= EntryPoint::ImplicitOrder);
  });
  for (CallBase *Call : Calls) {
    IRBuilder<> B(Call);
    const EntryPoint Is = entryPointOf(*calleeOf(*Call));
    Value *Result = Call->getType()->isVoidTy() ? nullptr : Constant::getNullValue(Call->getType());
    if (const std::optional<RuntimeFn> Twin = implicitFunctionOf(*Call))
      Result = Runtime.call(B, *Twin, to_vector_of<Value *>(Call->args()));
    else if (Is == EntryPoint::ReleaseTape)
      Runtime.call(B, RuntimeFn::Drain, {});
    else if (Is == EntryPoint::TapePeak && Call->getType()->isIntegerTy())
      Result = B.CreateZExtOrTrunc(Runtime.call(B, RuntimeFn::Peak, {}), Call->getType());
    else if (Is == EntryPoint::LastShortcut && Call->getType()->isPointerTy())
      Result = Runtime.call(B, RuntimeFn::TakeShortcut, {});
    else if ((Is == EntryPoint::DropTape || Is == EntryPoint::ReverseTape) &&
             Call->arg_size() == 1 && Call->getArgOperand(0)->getType()->isPointerTy())
      Runtime.call(B, Is == EntryPoint::DropTape ? RuntimeFn::Discard : RuntimeFn::ResumeAsIs,
                   {Call->getArgOperand(0)});
    else
      M.getContext().emitError(
          Call, "'" + sourceName(*calleeOf(*Call)) +
                    "' is declared with other types than <ligase/ligase.h> gives it");
    replace(*Call, Result);
  }
  return !Calls.empty();
}
