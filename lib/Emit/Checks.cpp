#include "Emit/Checks.h"
#include "Analysis/Conversions.h"
#include "Emit/OpaqueCalls.h"

using namespace ligase;

/// The `std::streambuf` behind a stream of C++, which may be null.
static Value *bufferOf(ForwardSweep &S, IRBuilderBase &B, StreamOperand Of) {
  return Of.Is == StreamOperand::Kind::Buffer
             ? S.primal(Of.Stream)
             : S.callRuntime(B, RuntimeFn::StreamBuffer, {S.primal(Of.Stream)});
}

/// A file is known to the runtime by its `FILE` or its descriptor, or else may be any.
static void noteCrossing(ForwardSweep &S, IRBuilderBase &B, const LeakInfo::Crossing &Each) {
  using Kind = LeakInfo::Crossing::Kind;
  if (Each.Is == Kind::OutOfSight) {
    S.callRuntime(B, RuntimeFn::LeakOutOfSight, {S.context()});
    return;
  }
  Value *File = nullptr;
  if (Each.Through)
    File = Each.Through->Is <= StreamOperand::Kind::File
               ? S.primal(Each.Through->Stream)
               : S.callRuntime(B, RuntimeFn::StreamFile, {bufferOf(S, B, *Each.Through)});
  if (Each.Is == Kind::ToMemory)
    return S.onlyIf(B, File ? B.CreateIsNull(File) : B.getTrue(),
                    [&] { S.callRuntime(B, RuntimeFn::LeakToMemory, {S.context()}); });
  const bool IsStream = File && File->getType()->isPointerTy();
  S.callRuntime(B, Each.Is == Kind::ToFile ? RuntimeFn::LeakToFile : RuntimeFn::LeakFromFile,
                {S.context(), IsStream ? File : Constant::getNullValue(B.getPtrTy()),
                 File && !IsStream ? File : B.getInt32(-1)});
}

/// A constant array of `Addresses`, and then a null pointer.
static Constant *createAddressList(Module &M, SmallVector<Constant *> Addresses) {
  auto *Pointer = PointerType::getUnqual(M.getContext());
  Addresses.push_back(ConstantPointerNull::get(Pointer));
  Constant *List = ConstantArray::get(ArrayType::get(Pointer, Addresses.size()), Addresses);
  auto *Variable = new GlobalVariable(M, List->getType(), /*isConstant=*/true,
                                      GlobalValue::PrivateLinkage, List, "ligase.trusted");
  Variable->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Variable;
}

/// Whether a stream leads to code that is neither a standard library's nor seen to be harmless.
static Value *createDistrustTest(ForwardSweep &S, IRBuilderBase &B, StreamOperand Through) {
  const CustomStreams &Streams = S.Info.Streams;
  Module &M = *B.GetInsertBlock()->getModule();
  Value *Stream = S.primal(Through.Stream);
  if (Through.Is == StreamOperand::Kind::File) {
    Constant *Trusted =
        createAddressList(M, to_vector_of<Constant *>(Streams.HarmlessCookieFunctions));
    Value *Distrusts = S.callRuntime(B, RuntimeFn::StreamDistrustsCookie, {Stream, Trusted});
    // `fflush` takes a null pointer for all streams.
    return Streams.HasComputingCookie ? B.CreateOr(Distrusts, B.CreateIsNull(Stream)) : Distrusts;
  }
  SmallVector<Constant *> Bounds;
  for (GlobalVariable *Table : Streams.HarmlessTables)
    Bounds.append(
        {Table, ConstantExpr::getGetElementPtr(Table->getValueType(), Table, B.getInt64(1))});
  return S.callRuntime(B,
                       Through.Is == StreamOperand::Kind::Buffer ? RuntimeFn::StreamDistrustsObject
                                                                 : RuntimeFn::StreamDistrusts,
                       {Stream, createAddressList(M, Bounds)});
}

/// Stops the program if a library is about to call its code, where that may compute on active data.
static void checkStream(ForwardSweep &S, CallBase &Call) {
  const std::string Reached = S.Info.Exposure.reachedThroughStream(Call);
  const std::optional<StreamOperand> Through =
      StreamOperand::of(Call, S.Info.Program.meaning(Call));
  if (Reached.empty() || !Through)
    return;
  IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
  S.guard(
      Call,
      "this stream calls the program's own code, which stores floats or is in another file, and "
      "may use " +
          Reached + "; use the stream in a function that is marked inactive",
      createDistrustTest(S, B, *Through));
}

static bool hasUnknownOrigin(const RequestInfo &Info, Instruction &I) {
  const Value *Address = getLoadStorePointerOperand(&I);
  return Address && Info.PointsTo.of(Address).empty() &&
         Info.Activity.isActive(isa<LoadInst>(I) ? &I : I.getOperand(0));
}

void ligase::checkInstruction(ForwardSweep &S, Instruction &I) {
  const RequestInfo &Info = S.Info;
  IRBuilder<> B(cast<Instruction>(S.primal(&I)));
  for (const LeakInfo::Crossing &Each : Info.Leaks.crossingsAt(I))
    noteCrossing(S, B, Each);
  if (Info.Leaks.returnsAt(I))
    S.refuse(
        I,
        I.getType()->isPointerTy() && !isa<CallBase>(I)
            ? "the address of active memory has left as text, and may come back here without "
              "its shadow; keep it in a pointer"
            : "an active value has left as text or as bytes, through a string, a stream or a file, "
              "and may come back here without its derivative; keep it in a variable or an array",
        S.callRuntime(B,
                      Info.Leaks.returnsOnlyFromOutOfSight(I) ? RuntimeFn::LeakIsOutOfSight
                                                              : RuntimeFn::LeakIsLoose,
                      {S.context()}));
  if (Info.losesShadow(I))
    S.refuse(
        I, "the address of active memory is encoded by arithmetic, so its shadow cannot be found; "
           "keep addresses whole, with tags only in their unused bits");
  for (const BitConversion &Each : BitConversion::takingEffectAt(I, Info.Types, Info.Activity)) {
    constexpr StringLiteral Cause = "the bits of an active float are taken for a number, or the "
                                    "other way round, which has no derivative; write this with "
                                    "floating-point arithmetic";
    IRBuilder<> Before(cast<Instruction>(S.primal(&I)));
    Value *Holds = Each.Tested ? createExponentTest(Before, S.primal(Each.Tested)) : nullptr;
    if (Each.Arm) {
      Value *IsChosen = Before.CreateICmpEQ(S.primal(I.getOperand(0)), Before.getInt1(*Each.Arm));
      Holds = Holds ? Before.CreateAnd(Holds, IsChosen) : IsChosen;
    }
    Each.Tested ? S.trap(I, Cause, Holds) : S.refuse(I, Cause, Holds);
  }
  if (Info.Leaks.overwritesFloatsAt(I))
    S.refuse(I, "a library writes over active floats here, and only it knows how many; give it an "
                "array of its own, or scanf a literal format");
  if (hasUnknownOrigin(Info, I))
    S.trap(I, "a float is accessed through a pointer of unknown origin; derive the pointer from an "
              "argument, a global or an allocation");
  if (auto *Call = dyn_cast<CallBase>(&I))
    Info.Program.effects(*Call).IsUnderstood ? checkStream(S, *Call) : checkOpaqueCall(S, *Call);
}

void ligase::checkStack(ForwardSweep &S, IRBuilderBase &B, Value *Context) {
  if (!S.Info.Program.mayRecurse(S.Prepared))
    return;
  const std::string Text = S.Diagnostics.trapText(
      S.Prepared.getEntryBlock().front(),
      "the derivative of this recursion has filled the thread's stack; give it a larger one, as "
      "with 'ulimit -s', or write the recursion as a loop");
  S.callRuntime(B, RuntimeFn::CheckStack,
                {Context, B.CreatePtrToInt(B.CreateStackSave(), B.getInt64Ty()),
                 B.CreateGlobalString(Text, "ligase.refusal")});
}

void ligase::refuseWriteInInactive(ForwardSweep &S, CallBase &Call) {
  S.refuse(Call, "an inactive function has '" + sourceName(*calleeOf(Call)) +
                     "' write to memory that has a shadow; let it write to an array of its own, "
                     "and copy that");
}
