#include "Emit/RoutineBuilder.h"

#include "Interface.h"

using namespace ligase;
using Role = Parameter::Role;

RoutineBuilder::RoutineBuilder(Sweep &S, CallBase &Call)
    : S(S), Call(Call), Abi(*S.Known.P.meaning(Call).Routine), Parameters(Abi.Callee->Parameters) {
  for (const auto [I, Formal] : enumerate(Parameters))
    if (Formal.isOperand() && S.Known.Active.isActive(Call, Abi.Slots[I]))
      Active |= 1U << I;
}

Value *RoutineBuilder::passed(unsigned Position) const {
  const std::optional<unsigned> Operand = Abi.Slots[Position].Operand;
  return Operand ? Call.getArgOperand(*Operand) : &Call;
}

/// Puts a scalar in memory, in the routine's own precision.
AllocaInst *RoutineBuilder::spill(IRBuilderBase &B, unsigned Position, Value *Scalar) {
  Type *Ty = Abi.Callee->scalarType(Parameters[Position], B.getContext());
  AllocaInst *Memory = createEntrySlot(B, Ty);
  B.CreateStore(Ty->isFloatingPointTy() ? B.CreateFPCast(Scalar, Ty) : Scalar, Memory);
  return Memory;
}

/// The opposite, to the type in which the scalar is passed or returned.
Value *RoutineBuilder::reload(IRBuilderBase &B, unsigned Position, Value *Memory) {
  Type *Ty = passed(Position)->getType();
  return Ty->isFloatingPointTy()
             ? B.CreateFPCast(B.CreateLoad(Abi.Callee->realType(B.getContext()), Memory), Ty)
             : B.CreateLoad(Ty, Memory);
}

static Value *fieldAddress(IRBuilderBase &B, Value *Arguments, size_t Position, size_t Field) {
  return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Arguments,
                                      Position * sizeof(rt::Argument) + Field);
}

/// Writes the arguments out as the runtime reads them. The entries are inlined, so
/// the optimiser takes this memory apart again.
AllocaInst *RoutineBuilder::callRule(IRBuilderBase &B, StringRef Entry, const DecodedCall &Decoded,
                                     ArrayRef<Value *> More) {
  AllocaInst *Arguments =
      createEntrySlot(B, ArrayType::get(B.getInt64Ty(), Parameters.size() * sizeof(rt::Argument) /
                                                            sizeof(int64_t)));
  for (const auto [I, A] : enumerate(Decoded.Arguments)) {
    const auto Put = [&](size_t Field, Value *Data, Value *Stride) {
      if (Data && !Data->getType()->isPointerTy())
        Data = spill(B, I, Data);
      B.CreateStore(Data ? Data : Constant::getNullValue(B.getPtrTy()),
                    fieldAddress(B, Arguments, I, Field));
      B.CreateStore(Stride ? Stride : B.getInt64(0),
                    fieldAddress(B, Arguments, I, Field + offsetof(rt::Location, Stride)));
    };
    if (!Parameters[I].isOperand()) {
      B.CreateStore(A.Integer ? A.Integer : B.getInt64(0),
                    fieldAddress(B, Arguments, I, offsetof(rt::Argument, Integer)));
      continue;
    }
    Put(offsetof(rt::Argument, Before), A.Before, A.BeforeStride);
    Put(offsetof(rt::Argument, After), A.After, A.AfterStride);
    Put(offsetof(rt::Argument, Shadow), A.Shadow, A.Stride);
  }
  SmallVector<Value *> Operands = {S.context(), Arguments, Decoded.RowMajor};
  append_range(Operands, More);
  S.Shared.Support.call(B, Abi.Abi, Entry + "_" + Abi.Callee->Name, Operands);
  return Arguments;
}

void RoutineBuilder::decodeOnEntry(IRBuilderBase &B, DecodedCall &Decoded) {
  auto &Primal = *cast<CallBase>(S.primal(&Call));
  Decoded.RowMajor = Abi.readRowMajor(B, Primal);
  Decoded.Arguments.resize(Parameters.size());
  for (const auto [I, Formal, A] : enumerate(Parameters, Decoded.Arguments)) {
    if (Formal.Kind == Role::Flag || Formal.Kind == Role::Size)
      A.Integer = Abi.readInteger(B, Primal, I);
    if (Formal.Kind == Role::Array)
      A.Stride = Abi.readStride(B, Primal, I);
    if (Formal.isOperand() && Abi.Slots[I].ByAddress)
      A.Shadow = S.activeShadow(B, passed(I));
  }
}

/// BLAS forbids an input to be the output too, but routines on vectors alone work
/// entry by entry, and programs rely on that.
bool RoutineBuilder::mayBeOutput(unsigned Position) const {
  const PointsTo &Pointers = S.Known.Pointers;
  return !Abi.Callee->HasMatrix && any_of(seq<unsigned>(Parameters.size()), [&](unsigned Output) {
    return Parameters[Output].Writes && Parameters[Output].Kind == Role::Array &&
           Pointers.any(passed(Output), [&](ObjectId Written) {
             return Pointers.any(passed(Position), [&](ObjectId Read) {
               return Read == Written || (Pointers[Read].Escapes && Pointers[Written].Escapes);
             });
           });
  });
}

/// Whether an array's value will be gone by the time the rule runs.
bool RoutineBuilder::mustKeep(unsigned Position, bool IsAfter) {
  const Parameter &Formal = Parameters[Position];
  const Instruction *Write = !IsAfter && (Formal.Writes || mayBeOutput(Position)) ? &Call : nullptr;
  if (!S.Shared.isReverse())
    return Write;
  if (!Write)
    Write = S.Known.Overwrites->laterWrite(Call, *passed(Position), /*IsReal=*/true);
  if (Write)
    S.Shared.Told.remark(Call, "'" + Formal.Name + "' of '" + sourceName(*calleeOf(Call)) +
                                   "' is saved on the tape, because " + Report::describe(*Write) +
                                   " may overwrite it");
  else
    S.Shared.readInReverse(*passed(Position));
  return Write;
}

/// Makes an operand's value on entry or on exit available to the rule, if it needs it.
void RoutineBuilder::captureValue(IRBuilderBase &B, DecodedCall &Decoded, unsigned Position,
                                  bool IsAfter) {
  const Parameter &Formal = Parameters[Position];
  if (!(Active & (IsAfter ? Formal.NeedsAfter : Formal.NeedsBefore)))
    return;
  DecodedCall::Argument &A = Decoded.Arguments[Position];
  Value *&Data = IsAfter ? A.After : A.Before, *&Stride = IsAfter ? A.AfterStride : A.BeforeStride;
  Data = S.primal(passed(Position));
  Stride = A.Stride;
  if (Formal.Kind == Role::Scalar) {
    if (Abi.Slots[Position].ByAddress)
      Data = B.CreateAlignedLoad(Abi.Callee->scalarType(Formal, B.getContext()), Data, Align(1));
  } else if (mustKeep(Position, IsAfter)) {
    // The rule must see which outputs are active, even those passed by value.
    DecodedCall Probe = Decoded;
    for (const auto [I, Each] : enumerate(Probe.Arguments))
      if (Active >> I & 1 && !Each.Shadow)
        Each.Shadow = Data;
    // Forward mode gives its copies back, so a later call cannot share them.
    const bool MayRepeat = S.Shared.isReverse() && !Formal.Writes;
    AllocaInst *Arguments = callRule(
        B, "keep", Probe, {B.getInt64(Position), B.getInt64(IsAfter), B.getInt64(MayRepeat)});
    const size_t Field = IsAfter ? offsetof(rt::Argument, After) : offsetof(rt::Argument, Before);
    Data = B.CreateLoad(B.getPtrTy(), fieldAddress(B, Arguments, Position, Field));
    Stride = B.CreateLoad(B.getInt64Ty(), fieldAddress(B, Arguments, Position,
                                                       Field + offsetof(rt::Location, Stride)));
  }
}

void RoutineBuilder::buildForward() {
  if (!S.Known.Active.isActive(Call, Abi))
    return;
  auto &Primal = *cast<CallBase>(S.primal(&Call));
  IRBuilder<> B(&Primal);
  DecodedCall Decoded;
  decodeOnEntry(B, Decoded);
  // What forward mode keeps, it needs only until the rule has run.
  Value *Mark =
      S.Shared.isReverse() ? nullptr : S.callRuntime(B, "mark", B.getPtrTy(), {S.context()});
  for (unsigned I = 0; I < Parameters.size(); ++I)
    captureValue(B, Decoded, I, /*IsAfter=*/false);

  B.SetInsertPoint(Primal.getParent(), std::next(Primal.getIterator()));
  for (const auto [I, Formal] : enumerate(Parameters)) {
    captureValue(B, Decoded, I, /*IsAfter=*/true);
    if (Formal.Kind == Role::Info)
      Decoded.Arguments[I].Integer = Abi.readInteger(B, Primal, I);
  }
  if (S.Shared.isReverse()) {
    S.DecodedCalls[&Call] = std::move(Decoded);
    return;
  }

  for (const auto [I, A] : enumerate(Decoded.Arguments))
    if (Active >> I & 1 && !Abi.Slots[I].ByAddress)
      A.Shadow = spill(B, I, S.tangent(passed(I)));
  callRule(B, "tangent", Decoded);
  S.callRuntime(B, "rewind", B.getVoidTy(), {S.context(), Mark});
  if (const unsigned Last = Parameters.size() - 1;
      Parameters[Last].IsResult && !Abi.Slots[Last].Operand)
    S.setTangent(Call, reload(B, Last, Decoded.Arguments[Last].Shadow));
}

void RoutineBuilder::buildAdjoint(IRBuilderBase &B, Value *Seed,
                                  function_ref<void(Value *, Value *)> Give) {
  const auto Found = S.DecodedCalls.find(&Call);
  if (Found == S.DecodedCalls.end())
    return;
  DecodedCall Decoded = Found->second;
  SmallVector<unsigned> ByValue;
  for (const auto [I, A] : enumerate(Decoded.Arguments)) {
    if (!(Active >> I & 1) || Abi.Slots[I].ByAddress)
      continue;
    const bool IsResult = Parameters[I].IsResult;
    A.Shadow = spill(B, I, IsResult ? Seed : Constant::getNullValue(passed(I)->getType()));
    if (!IsResult)
      ByValue.push_back(I);
  }
  callRule(B, "adjoint", Decoded);
  for (const unsigned I : ByValue)
    Give(passed(I), reload(B, I, Decoded.Arguments[I].Shadow));
}
