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

/// Stops the program if a library is about to call its code, where that may compute on active data.
static void checkStream(ForwardSweep &S, CallBase &Call) {
  const std::string Reached = S.Info.Exposure.reachedThroughStream(Call);
  const std::optional<StreamOperand> Through =
      StreamOperand::of(Call, S.Info.Program.meaning(Call));
  if (Reached.empty() || !Through)
    return;
  IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
  Value *IsCustom = B.getFalse();
  if (Through->Is == StreamOperand::Kind::File)
    IsCustom = S.callRuntime(B, RuntimeFn::StreamHasCookie, {S.primal(Through->Stream)});
  else
    for (GlobalVariable *Table : S.Info.Streams.Tables)
      IsCustom = B.CreateOr(S.callRuntime(B, RuntimeFn::StreamHasTable,
                                          {bufferOf(S, B, *Through), Table,
                                           B.getInt64(S.Info.Program.Layout.getTypeAllocSize(
                                               Table->getValueType()))}),
                            IsCustom);
  S.trap(Call,
         "this stream calls the program's own code, which stores floats and may use " + Reached +
             "; use the stream in a function that is marked inactive",
         IsCustom);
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
