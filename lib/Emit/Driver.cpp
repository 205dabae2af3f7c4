#include "Emit/Driver.h"
#include "Emit/Derivation.h"
#include "Prepare/Cloner.h"
#include "Request/Standby.h"

#include "Interface.h"

#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

static constexpr uint64_t LargestStackFrame = 1024;

/// 1 in every float of a value, and 0 elsewhere.
static Constant *onesLike(Type *Ty) {
  if (Ty->isFPOrFPVectorTy())
    return ConstantFP::get(Ty, 1);
  if (!Ty->isAggregateType())
    return Constant::getNullValue(Ty);
  SmallVector<Constant *> Members;
  for (unsigned I = 0; I < memberCount(Ty); ++I)
    Members.push_back(onesLike(ExtractValueInst::getIndexedType(Ty, I)));
  auto *Struct = dyn_cast<StructType>(Ty);
  return Struct ? ConstantStruct::get(Struct, Members)
                : ConstantArray::get(cast<ArrayType>(Ty), Members);
}

/// The pointers of `Shadow` with the floats of `Tangent`.
static Value *merged(IRBuilderBase &B, Value *Shadow, Value *Tangent) {
  Type *Ty = Shadow->getType();
  if (!Ty->isAggregateType())
    return containsPointer(Ty) ? Shadow : Tangent;
  for (unsigned I = 0; I < memberCount(Ty); ++I)
    Tangent = B.CreateInsertValue(
        Tangent, merged(B, B.CreateExtractValue(Shadow, I), B.CreateExtractValue(Tangent, I)), I);
  return Tangent;
}

namespace {

/// The function that a request calls: it opens a context, runs the sweeps and closes it.
class Wrapper {
public:
  explicit Wrapper(Derivation &Shared);

  Function *Lowered;
  /// The values of the requesting function that it takes.
  SmallVector<Value *> Operands;

private:
  Value *inside(Value *Operand) const {
    return Lowered->getArg(find(Operands, Operand) - Operands.begin());
  }
  void shadowGlobals();
  void bindGlobal(GlobalVariable &Global, const RequestArgument &Given);
  Value *callForward(ArrayRef<Value *> Passed);
  void runSweeps();

  Derivation &Shared;
  const Request &R;
  IRBuilder<> B;
  Value *Context = nullptr;
};

} // namespace

/// A global that is also passed with a shadow uses that shadow, if it is as large.
void Wrapper::bindGlobal(GlobalVariable &Global, const RequestArgument &Given) {
  const DataLayout &DL = Global.getDataLayout();
  const uint64_t Bytes = DL.getTypeAllocSize(Global.getValueType());
  int64_t At = 0, InShadow = 0;
  uint64_t ShadowBytes = 0;
  const bool IsPlaced = GetPointerBaseWithConstantOffset(Given.Primal, At, DL) == &Global;
  const Value *Block = GetPointerBaseWithConstantOffset(Given.Shadow, InShadow, DL);
  const bool Mirrors = getObjectSize(Block, ShadowBytes, DL, nullptr)
                           ? InShadow >= At && ShadowBytes - (InShadow - At) >= Bytes
                           : At == 0 && !Global.getValueType()->isStructTy();
  if (IsPlaced && Mirrors)
    Shared.Support.call(B, "bind_global", B.getVoidTy(),
                        {Context, &Global, B.getInt64(Bytes),
                         B.CreatePtrAdd(inside(Given.Shadow), B.getInt64(-At))});
  else
    Shared.Told.Messages.push_back(
        {Message::Severity::Warning,
         "part of the global '" + sourceName(Global) + "' is passed with a shadow, and '" +
             sourceName(*R.Target) +
             "' also uses the global by name, where that shadow does not apply; pass the whole "
             "global, with a shadow of the same type",
         {}});
}

void Wrapper::shadowGlobals() {
  const Findings &Known = Shared.Known;
  for (ObjectId Id = 0; Id < Known.Pointers.size(); ++Id) {
    if (Known.Pointers[Id].Is != MemoryObject::Kind::Global || !Known.Active.isShadowedObject(Id))
      continue;
    auto &Global = *cast<GlobalVariable>(Known.Pointers[Id].Site);
    // One of unknown size is treated like the heap behind a global.
    const uint64_t Bytes = Global.getValueType()->isSized()
                               ? uint64_t(Known.P.Layout.getTypeAllocSize(Global.getValueType()))
                               : 0;
    if (Bytes == 0)
      continue;
    if (const RequestArgument *Given = R.argumentIn(&Global); Given && !Global.isThreadLocal())
      bindGlobal(Global, *Given);
    Value *Address = Global.isThreadLocal() ? B.CreateThreadLocalAddress(&Global)
                                            : static_cast<Value *>(&Global);
    Shared.Support.call(B, "shadow_global", B.getVoidTy(), {Context, Address, B.getInt64(Bytes)});
  }
}

/// An exception that leaves the request closes its context.
Value *Wrapper::callForward(ArrayRef<Value *> Passed) {
  Function *Forward = Shared.derived(Shared.Known.P.root()).Forward;
  Module &M = *Lowered->getParent();
  if (Forward->doesNotThrow() || !M.getFunction("__gxx_personality_v0"))
    return B.CreateCall(Forward, Passed);
  Lowered->setPersonalityFn(M.getFunction("__gxx_personality_v0"));
  BasicBlock *Head = B.GetInsertBlock();
  BasicBlock *Normal = BasicBlock::Create(M.getContext(), "", Lowered),
             *Unwind = BasicBlock::Create(M.getContext(), "", Lowered);
  B.SetInsertPoint(Unwind);
  LandingPadInst *Pad = B.CreateLandingPad(StructType::get(B.getPtrTy(), B.getInt32Ty()), 0);
  Pad->setCleanup(true);
  Shared.Support.call(B, "close", B.getVoidTy(), {Context});
  B.CreateResume(Pad);
  B.SetInsertPoint(Head);
  Value *Returned = B.CreateInvoke(Forward, Normal, Unwind, Passed);
  B.SetInsertPoint(Normal);
  return Returned;
}

void Wrapper::runSweeps() {
  const DerivedFunction &Root = Shared.derived(Shared.Known.P.root());
  SmallVector<Value *> Primals, Shadows;
  Type *Hidden = hasHiddenResult(*R.Target) ? R.Target->getParamStructRetType(0) : nullptr;
  if (Hidden) {
    Primals.push_back(createEntrySlot(B, Hidden));
    B.CreateMemSet(Shadows.emplace_back(createEntrySlot(B, Hidden)), B.getInt8(0),
                   Shared.Known.P.Layout.getTypeAllocSize(Hidden), Align(1));
  }
  for (const RequestArgument &A : R.Arguments) {
    Primals.push_back(inside(A.Primal));
    Shadows.push_back(A.Shadow ? inside(A.Shadow) : nullptr);
  }
  SmallVector<Value *> Passed = {Context};
  // A small frame goes on the stack, where the optimiser can turn it into registers.
  if (Shared.isReverse())
    Passed.push_back(*Root.FrameBytes <= LargestStackFrame
                         ? static_cast<Value *>(
                               createEntrySlot(B, ArrayType::get(B.getInt8Ty(), *Root.FrameBytes)))
                         : Shared.Support.call(B, "allocate", B.getPtrTy(),
                                               {Context, B.getInt64(*Root.FrameBytes)}));
  Passed.append(Primals);
  for (const unsigned Position : Root.Shadowed)
    Passed.push_back(Shadows[Position] ? Shadows[Position] : Primals[Position]);
  if (!Shared.isReverse())
    for (const unsigned Position : Root.Active)
      Passed.push_back(Shadows[Position]);
  ReturnedParts Parts = ReturnedParts::unpack(B, callForward(Passed), Root, R.Direction);
  if (Hidden)
    Parts = {B.CreateLoad(Hidden, Primals[0]), nullptr, B.CreateLoad(Hidden, Shadows[0])};

  SmallVector<Value *> Results;
  Type *Result = Parts.Primal->getType();
  if (R.ReturnsPrimal && !Result->isVoidTy())
    Results.push_back(Parts.Primal);
  if (!Shared.isReverse() && R.IsResultActive)
    Results.push_back(Hidden
                          ? Parts.Tangent
                          : merged(B, Parts.Shadow ? Parts.Shadow : Parts.Primal,
                                   Parts.Tangent ? Parts.Tangent : Constant::getNullValue(Result)));
  if (Root.Reverse && Root.IsResultActive)
    Passed.push_back(onesLike(Result));
  Value *Adjoints = Root.Reverse ? B.CreateCall(Root.Reverse, Passed) : nullptr;
  for (const auto [I, A] : enumerate(R.Arguments))
    if (const auto *Found = find(Root.Active, I + (Hidden != nullptr));
        A.Is == RequestArgument::Activity::Out)
      Results.push_back(Found == Root.Active.end()
                            ? Constant::getNullValue(A.Primal->getType())
                            : B.CreateExtractValue(Adjoints, Found - Root.Active.begin()));
  Shared.Support.call(B, "close", B.getVoidTy(), {Context});
  B.CreateAggregateRet(Results.data(), Results.size());
}

Wrapper::Wrapper(Derivation &Shared)
    : Shared(Shared), R(Shared.Known.P.Asked), B(R.Call->getContext()) {
  for (const RequestArgument &A : R.Arguments)
    for (Value *Operand : {A.Primal, A.Shadow})
      if (Operand && !is_contained(Operands, Operand))
        Operands.push_back(Operand);
  Lowered = Function::Create(
      FunctionType::get(StructType::get(B.getContext(), R.resultTypes()), typesOf(Operands), false),
      GlobalValue::InternalLinkage, R.Target->getName() + ".derivative", R.Call->getModule());
  inheritAttributes(*Lowered, Shared.Known.P.root());
  Lowered->addFnAttr(DerivativeAttribute);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Lowered));
  Context = createEntrySlot(B, ArrayType::get(B.getPtrTy(), rt::ContextWords));
  Shared.Support.call(B, "open", B.getVoidTy(), {Context});
  shadowGlobals();
  runSweeps();
}

static bool makesCall(const Program &P, CallMeaning::Kind Wanted) {
  bool Found = false;
  P.forEachInstruction([&](Instruction &I) {
    if (const auto *Call = dyn_cast<CallBase>(&I))
      Found |= P.meaning(*Call).Is == Wanted && !Call->isInlineAsm();
  });
  return Found;
}

Function *ligase::answerRequest(const Request &R, Runtime &Support,
                                FunctionAnalysisManager &Analyses, bool MayWait,
                                function_ref<void(const Message &)> Tell) {
  const Program P(R, Support, Analyses);
  // Linking may bring a body, or a target of an indirect call.
  if (MayWait && makesCall(P, CallMeaning::Kind::Unknown))
    return nullptr;
  if (MayWait && makesCall(P, CallMeaning::Kind::Routine))
    addStandby(*R.Call);
  const Findings Known(P);
  Derivation Shared(Known, Support, Analyses);
  Shared.build();
  const Wrapper Entry(Shared);
  for (const Message &Each : Shared.Told.Messages)
    Tell(Each);
  R.replaceWith(*Entry.Lowered, Entry.Operands);
  return Entry.Lowered;
}
