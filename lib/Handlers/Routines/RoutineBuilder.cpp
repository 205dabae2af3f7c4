#include "Handlers/Routines/RoutineBuilder.h"
#include "Analysis/Estimates.h"
#include "Analysis/SolvedOnly.h"
#include "Analysis/Unread.h"
#include "Emit/Checks.h"
#include "Emit/Jitter.h"
#include "Handlers/Routines/Hints.h"
#include "Handlers/Routines/Selection.h"
#include "Prepare/Norms.h"
#include "Prepare/Places.h"

#include "linalg/Hints.h"

#include "llvm/ADT/StringExtras.h"

using namespace ligase;
using Role = Parameter::Role;

RoutineBuilder::RoutineBuilder(ForwardSweep &S, CallBase &Call, const RoutineCounts &Counts)
    : S(S), Call(Call), Abi(*S.Info.Program.meaning(Call).Routine),
      Parameters(Abi.Callee->Parameters), Counts(Counts) {
  for (const auto [I, Formal] : enumerate(Parameters))
    if (Formal.isOperand() && S.Info.Activity.isActive(Call, Abi.Slots[I]))
      Active |= 1U << I;
}

Value *RoutineBuilder::passed(unsigned Position) const {
  const auto Parts = Abi.Slots[Position].in(Call);
  return Parts.empty() ? nullptr : Parts.front();
}

Value *RoutineBuilder::joined(IRBuilderBase &B, unsigned Position,
                              function_ref<Value *(Value *)> Part) const {
  if (!Abi.Slots[Position].IsSplit)
    return Part(passed(Position));
  Value *Whole = PoisonValue::get(Abi.Callee->scalarType(Parameters[Position], B.getContext()));
  for (const auto [I, Each] : enumerate(Abi.Slots[Position].in(Call)))
    Whole = B.CreateInsertElement(Whole, Part(Each), I);
  return Whole;
}

/// Puts a scalar in memory, in the routine's own precision.
AllocaInst *RoutineBuilder::spill(IRBuilderBase &B, unsigned Position, Value *Scalar) {
  Type *Ty = Abi.Callee->scalarType(Parameters[Position], B.getContext());
  AllocaInst *Memory = S.createSlot(B, Ty);
  B.CreateStore(Ty->isFloatingPointTy() ? B.CreateFPCast(Scalar, Ty) : Scalar, Memory);
  return Memory;
}

/// The opposite, to the type in which the scalar is passed or returned.
Value *RoutineBuilder::reload(IRBuilderBase &B, unsigned Position, Value *Memory, unsigned Part) {
  Type *Ty = passed(Position)->getType();
  Type *Real = Abi.Callee->realType(Parameters[Position], B.getContext());
  return Ty->isFloatingPointTy()
             ? B.CreateFPCast(B.CreateLoad(Real, B.CreateConstGEP1_64(Real, Memory, Part)), Ty)
             : B.CreateLoad(Ty, Memory);
}

void RoutineBuilder::decodeOnEntry(IRBuilderBase &B, const IntegerReader &Read,
                                   DecodedCall &Decoded) {
  Decoded.Layout = Read.layout(B);
  Decoded.Arguments.resize(Parameters.size());
  for (const auto [I, Formal, A] : enumerate(Parameters, Decoded.Arguments)) {
    if (Formal.isSetting() || Formal.Kind == Role::Pivots || Formal.Kind == Role::Callback)
      A.Integer = Read.integer(B, I);
    if (Formal.Kind == Role::Array || Formal.Kind == Role::Pivots)
      A.Stride = Read.stride(B, I);
    // An operand is kept if any lane needs it.
    if (Formal.isOperand() && Abi.Slots[I].ByAddress)
      A.Shadow = S.ofAnyLane(B, [&, Address = passed(I)] { return S.activeShadow(B, Address); });
    A.IsUnread = Formal.MayBeUnwanted && passed(I) &&
                 isUnreadAfter(S.Info.Program, S.Info.PointsTo, Call, *passed(I));
  }
}

DecodedCall RoutineBuilder::inLane(IRBuilderBase &B, DecodedCall Decoded) {
  for (const auto [I, A] : enumerate(Decoded.Arguments))
    if (A.Shadow && S.gangs().lanes() > 1)
      A.Shadow = S.activeShadow(B, passed(I));
  return Decoded;
}

Value *RoutineBuilder::integerBytes(IRBuilderBase &B) {
  if (Abi.Abi.IntegerBits)
    return B.getInt64(Abi.Abi.IntegerBits / 8);
  return S.Derivatives.Runtime.call(B, RuntimeFn::IntegerBytes, {}, "", &Abi.Abi);
}

std::string RoutineBuilder::describeSize(const DecodedCall &Decoded, unsigned Position) const {
  const Parameter &Formal = Parameters[Position];
  std::string Text = Formal.Shape.str();
  if (Formal.isOperand())
    Text += " at " +
            std::to_string(S.Info.Program.Layout.getTypeAllocSize(
                Abi.Callee->scalarType(Formal, Call.getContext()))) +
            " bytes an entry";
  SmallVector<StringRef> Words;
  SplitString(Formal.Shape, Words, "(), ");
  for (const auto [Other, A] : zip(Parameters, Decoded.Arguments))
    if (const auto *Size = dyn_cast_or_null<ConstantInt>(A.Integer);
        Size && is_contained(Words, Other.Name))
      Text += ", " + Other.Name.str() + " = " + std::to_string(Size->getSExtValue());
  return Text;
}

bool RoutineBuilder::mayBeOutput(unsigned Position) const {
  return Abi.Callee->MayOverlap && any_of(seq<unsigned>(Parameters.size()), [&](unsigned Output) {
           return Parameters[Output].Writes && Parameters[Output].Kind == Role::Array &&
                  S.Info.PointsTo.mayAlias(*passed(Output), *passed(Position));
         });
}

/// Whether an array's value will be gone by the time the rule runs.
bool RoutineBuilder::mustKeep(const DecodedCall &Decoded, unsigned Position, bool IsAfter) {
  const Parameter &Formal = Parameters[Position];
  const Instruction *Write = !IsAfter && (Formal.Writes || mayBeOutput(Position)) ? &Call : nullptr;
  if (!S.isReverse())
    return Write;
  // A part of a fused adjoint waits for that of the factorisation.
  const bool IsFused = S.Info.Fusion && S.Info.Fusion->groupOf(Call);
  if (!Write)
    Write = S.Info.Overwrites->laterWrite(Call, *passed(Position), /*IsReal=*/true,
                                          IsFused ? Undone::Always : Undone::IfWatched);
  // Pivots may lie in an array of floats.
  if (!Write && Formal.Kind == Role::Pivots)
    Write = S.Info.Overwrites->laterWrite(Call, *passed(Position), /*IsReal=*/false);
  if (Write)
    S.Diagnostics.remark(Call, "'" + Formal.Name + "' of '" + sourceName(*calleeOf(Call)) +
                                   "' is saved on the tape, because " +
                                   describeWrite(S.Info.Program, *Write) + " (" +
                                   describeSize(Decoded, Position) + ")");
  else
    S.Derivatives.readInReverse(*passed(Position));
  return Write;
}

/// Makes an operand's value on entry or on exit available to the rule, if it needs it.
void RoutineBuilder::captureValue(IRBuilderBase &B, DecodedCall &Decoded, unsigned Position,
                                  bool IsAfter) {
  const Parameter &Formal = Parameters[Position];
  if (!(Active & (IsAfter ? Formal.NeedsAfter : Formal.NeedsBefore)) ||
      Abi.Slots[Position].in(Call).empty())
    return;
  DecodedCall::Argument &A = Decoded.Arguments[Position];
  Value *&Data = IsAfter ? A.After : A.Before;
  Data = S.primal(passed(Position));
  (IsAfter ? A.AfterStride : A.BeforeStride) = A.Stride;
  if (Formal.Kind == Role::Scalar) {
    Data = Abi.Slots[Position].ByAddress
               ? B.CreateAlignedLoad(Abi.Callee->scalarType(Formal, B.getContext()), Data, Align(1))
               : joined(B, Position, [this](Value *Part) { return S.primal(Part); });
  } else if (mustKeep(Decoded, Position, IsAfter)) {
    // Forward mode gives its copies back, so a later call cannot share them. And to an outer
    // derivative, equal values need not have equal tangents.
    const bool MayRepeat = S.isReverse() && !Formal.Writes && !S.isNested();
    replaceValue(B, Decoded, Position, IsAfter, RuntimeFn::RoutineKeep,
                 {B.getInt64(Position), B.getInt64(IsAfter), B.getInt64(MayRepeat)});
  }
}

/// Lets `Entry` put a copy in the place of an array's value.
void RoutineBuilder::replaceValue(IRBuilderBase &B, DecodedCall &Decoded, unsigned Position,
                                  bool IsAfter, RuntimeFn Entry, ArrayRef<Value *> More) {
  DecodedCall::Argument &A = Decoded.Arguments[Position];
  Value *&Data = IsAfter ? A.After : A.Before, *&Stride = IsAfter ? A.AfterStride : A.BeforeStride;
  // The rule must see which outputs are active, even those passed by value.
  DecodedCall Probe = Decoded;
  for (const auto [I, Each] : enumerate(Probe.Arguments))
    if (Active >> I & 1 && !Each.Shadow)
      Each.Shadow = Data;
  AllocaInst *Arguments = callRule(B, Entry, Probe, More);
  const size_t Field = IsAfter ? offsetof(rt::Argument, After) : offsetof(rt::Argument, Before);
  Data = B.CreateLoad(B.getPtrTy(), fieldAddress(B, Arguments, Position, Field));
  Stride = B.CreateLoad(
      B.getInt64Ty(), fieldAddress(B, Arguments, Position, Field + offsetof(rt::Location, Stride)));
}

DecodedCall RoutineBuilder::withOutputsInPlace(DecodedCall Decoded) const {
  for (const auto [I, Formal, A] : enumerate(Parameters, Decoded.Arguments))
    if (Formal.Kind == Role::Array && Formal.Writes && passed(I))
      A.After = S.primal(passed(I)), A.AfterStride = A.Stride;
  return Decoded;
}

/// After a call that may have found vectors, has the rule look at their values.
void RoutineBuilder::survey(IRBuilderBase &B, const DecodedCall &Decoded) {
  if (Abi.Callee->findsVectors() && any_of(seq<unsigned>(Parameters.size()), [&](unsigned I) {
        return Parameters[I].isOutput() && S.Info.Eigenvectors.isFromVectors(passed(I));
      }))
    callRule(B, RuntimeFn::RoutineSurvey, withOutputsInPlace(Decoded));
}

/// After a call that leaves Schur forms, has the rule tag the entries of their clusters.
void RoutineBuilder::watchForms(IRBuilderBase &B, DecodedCall &Decoded, const FormReads &Forms) {
  AllocaInst *Arguments = nullptr;
  for (const auto [I, A] : enumerate(Decoded.Arguments)) {
    if (const FormUse *Use = Forms.useOf(Call, I); !Use || !Use->IsWatched)
      continue;
    if (!Arguments)
      Arguments = callRule(B, RuntimeFn::RoutineWatch, withOutputsInPlace(Decoded));
    A.Watched = B.CreateLoad(B.getInt64Ty(),
                             fieldAddress(B, Arguments, I, offsetof(rt::Argument, Integer)));
  }
}

/// Jitters each active value that the rule needs for the derivative of something made of vectors.
/// A list is no factor: it holds the codes of a rotation.
void RoutineBuilder::jitterFactors(IRBuilderBase &B, DecodedCall &Decoded) {
  const bool IsSquare = aspectOf(Call) == rt::NormAspect::Square;
  uint32_t OfVectors = 0;
  for (const auto [I, Formal] : enumerate(Parameters))
    if (Active >> I & 1 && Formal.Reads && S.Info.Eigenvectors.isFromVectors(passed(I)))
      OfVectors |= 1U << I;
  for (const auto [I, Formal, A] : enumerate(Parameters, Decoded.Arguments)) {
    if (!(Active >> I & 1) || !A.Before ||
        !(Formal.NeedsBefore & OfVectors & ~(IsSquare ? 0 : 1U << I)) ||
        Formal.Shape.starts_with("List("))
      continue;
    if (Formal.Kind == Role::Array) {
      replaceValue(B, Decoded, I, /*IsAfter=*/false, RuntimeFn::RoutineJitter, B.getInt64(I));
      continue;
    }
    // An array may be null where its weight is zero.
    Value *HasArrays = B.getTrue();
    for (const auto [Other, Each] : enumerate(Parameters))
      if (Each.Kind == Role::Array)
        HasArrays = B.CreateAnd(HasArrays, B.CreateIsNotNull(S.primal(passed(Other))));
    A.Before = jitterFactor(S, B, A.Before, HasArrays);
  }
}

/// Stops the program if the callee only shares a routine's name. Such a function may also move
/// floats where the routine would not.
void RoutineBuilder::checkIdentity() {
  if (!S.Info.Activity.isActive(Call, Abi) && none_of(Call.args(), [&](const Value *Operand) {
        return S.Info.Activity.hasShadow(Operand);
      }))
    return;
  IRBuilder<> B(cast<CallBase>(S.primal(&Call)));
  Function &Callee = *calleeOf(Call);
  auto *IsChecked = new GlobalVariable(*Callee.getParent(), B.getInt8Ty(), false,
                                       GlobalValue::PrivateLinkage, B.getInt8(0), "ligase.checked");
  S.callRuntime(B, RuntimeFn::CheckRoutine,
                {IsChecked, &Callee, B.CreateGlobalString(Callee.getName())});
}

SmallVector<DecodedCall, 1> RoutineBuilder::buildForward(const FormReads &Forms,
                                                         DeferredByCall &Deferred) {
  if (Abi.Abi.IsUnproven && libraryName(*calleeOf(Call)) == calleeOf(Call)->getName())
    checkIdentity();
  // The callback is shown active values even if no output is used.
  for (const auto [I, Formal] : enumerate(Parameters))
    if (Formal.Kind == Role::Callback && !isInInactive(Call) &&
        any_of(Call.args(), [&](const Value *Operand) {
          return Operand->getType()->isPointerTy() && S.Info.Activity.isActiveMemory(Operand);
        }))
      checkSelection(S, Call, *passed(I));
  if (!S.Info.Activity.isActive(Call, Abi))
    return {};
  if (isInInactive(Call)) {
    refuseWriteInInactive(S, Call);
    return {};
  }
  for (const auto [I, Formal] : enumerate(Parameters))
    if (Abi.Callee->IsEstimate && Formal.isOutput() && reachesResult(S.Info, *passed(I)))
      S.Diagnostics.warn(Call, "'" + Formal.Name + "' of '" + sourceName(*calleeOf(Call)) +
                                   "' is an estimate with no derivative, and the result may depend "
                                   "on it, in which case its derivative is NaN; use it only to "
                                   "choose between branches");
  auto &Primal = *cast<CallBase>(S.primal(&Call));
  IRBuilder<> B(&Primal);
  DecodedCall Decoded;
  const IntegerReader Read(Abi, Primal, integerBytes(B));
  decodeOnEntry(B, Read, Decoded);
  for (const OperandHint Hint : findHints(S, Call, Forms))
    Decoded.Arguments[Hint.Position].Integer = B.getInt64(Hint.Value);
  // What forward mode keeps, it needs only until the rule has run.
  Value *Mark = S.isReverse() ? nullptr : S.callRuntime(B, RuntimeFn::Mark, {S.context()});
  for (unsigned I = 0; I < Parameters.size(); ++I)
    captureValue(B, Decoded, I, /*IsAfter=*/false);
  if (!Abi.Callee->IsLapack)
    jitterFactors(B, Decoded);

  B.SetInsertPoint(Primal.getParent(), std::next(Primal.getIterator()));
  for (const auto [I, Formal] : enumerate(Parameters))
    if (Formal.isOutcome() || (Formal.Kind == Role::Flag && Formal.Writes))
      Decoded.Arguments[I].Integer = Read.integer(B, I);
  for (unsigned I = 0; I < Parameters.size(); ++I)
    captureValue(B, Decoded, I, /*IsAfter=*/true);
  survey(B, Decoded);
  watchForms(B, Decoded, Forms);
  SmallVector<DecodedCall, 1> Lanes;
  S.forEachLane([&] {
    Lanes.push_back(inLane(B, Decoded));
    if (S.Info.Fusion)
      buildFusion(B, Lanes.back());
  });
  if (S.isReverse())
    return Lanes;
  if (!S.isNested())
    fuseTangents(B, Lanes, Deferred);
  buildTangents(B, Lanes);
  S.callRuntime(B, RuntimeFn::Rewind, {S.context(), Mark});
  return {};
}

void RoutineBuilder::buildFusion(IRBuilderBase &B, DecodedCall &Decoded) {
  const auto InLane = [&](unsigned Group) { return fusionGroupOfLane(S, B, Group); };
  if (const std::optional<unsigned> Group = S.Info.Fusion->groupOf(Call)) {
    const unsigned Position = *Abi.Callee->Factors;
    AllocaInst *Arguments = callRule(B, RuntimeFn::RoutineFuse, Decoded, {InLane(*Group)});
    Decoded.Arguments[Position].Integer = B.CreateLoad(
        B.getInt64Ty(), fieldAddress(B, Arguments, Position, offsetof(rt::Argument, Integer)));
  }
  for (const unsigned Group : S.Info.Fusion->disturbedBy(Call))
    callRule(B, RuntimeFn::RoutineDisturb, Decoded, {InLane(Group)});
}

/// Returns 0 unless a factorisation has made factors, or a solve has those that are `Known`.
Value *RoutineBuilder::match(IRBuilderBase &B, const DecodedCall &Decoded, Value *Known) {
  AllocaInst *Arguments = callRule(B, RuntimeFn::RoutineMatch, Decoded, Known);
  return B.CreateLoad(B.getInt64Ty(), fieldAddress(B, Arguments, *Abi.Callee->Factors,
                                                   offsetof(rt::Argument, Integer)));
}

/// A factorisation that only solves use puts off its tangent. One of those that turns out to read
/// the array in another way makes up for that.
void RoutineBuilder::fuseTangents(IRBuilderBase &B, MutableArrayRef<DecodedCall> Lanes,
                                  DeferredByCall &Deferred) {
  if (const auto Solves = findSoleSolves(S.Info, Call, S.Derivatives.Analyses); !Solves.empty())
    return S.forEachLane([&] {
      const DeferredFactors Own = {
          &Call, Lanes[S.Lane],
          S.createSlot(B, ArrayType::get(B.getPtrTy(), rt::KnownFactorsWords)),
          S.createSlot(B, B.getInt1Ty())};
      Value *IsDeferred = B.CreateIsNotNull(match(B, Own.Decoded, Own.Known));
      B.CreateStore(IsDeferred, Own.IsDeferred);
      for (const CallBase *Solve : Solves)
        Deferred[{Solve, S.Lane}] = Own;
      Lanes[S.Lane].IsDue = B.CreateNot(IsDeferred);
    });
  if (!Deferred.contains({&Call, 0}))
    return;
  SmallVector<DecodedCall, 1> Owed;
  S.forEachLane([&] {
    const DeferredFactors &Factors = Deferred.at({&Call, S.Lane});
    Value *WasDeferred = B.CreateLoad(B.getInt1Ty(), Factors.IsDeferred);
    Value *Handle =
        B.CreateSelect(WasDeferred, match(B, Lanes[S.Lane], Factors.Known), B.getInt64(0));
    Value *IsFused = B.CreateIsNotNull(Handle);
    B.CreateStore(IsFused, Factors.IsDeferred);
    Owed.emplace_back(Factors.Decoded).IsDue = B.CreateXor(WasDeferred, IsFused);
    Lanes[S.Lane].Arguments[*Abi.Callee->Factors].Integer = Handle;
  });
  RoutineBuilder(S, *Deferred.at({&Call, 0}).Factorisation, Counts).runRule(B, Owed);
}

void RoutineBuilder::buildTangents(IRBuilderBase &B, MutableArrayRef<DecodedCall> Lanes) {
  S.forEachLane([&] {
    for (const auto [I, A] : enumerate(Lanes[S.Lane].Arguments))
      if (Active >> I & 1 && !Abi.Slots[I].ByAddress)
        A.Shadow = spill(B, I, joined(B, I, [this](Value *Part) { return S.tangent(Part); }));
  });
  runRule(B, Lanes);
  if (const unsigned Last = Parameters.size() - 1;
      Parameters[Last].isOperand() && Abi.Slots[Last].IsReturned)
    S.forEachLane(
        [&] { S.setTangent(Call, reload(B, Last, Lanes[S.Lane].Arguments[Last].Shadow)); });
}

StringRef RoutineBuilder::forEachRange(function_ref<bool(OperandAccess)> Wanted,
                                       RangeVisitor Visit) {
  auto &Primal = *cast<CallBase>(S.primal(&Call));
  IRBuilder<> B(&Primal);
  Value *IntegerBytes = integerBytes(B);
  DecodedCall Decoded;
  decodeOnEntry(B, IntegerReader(Abi, Primal, IntegerBytes), Decoded);
  // The shapes of some outputs are known only afterwards.
  const bool HasCount =
      any_of(Parameters, [](const Parameter &P) { return P.Kind == Role::Count; });
  for (const auto [I, Formal, Where] : enumerate(Parameters, Abi.Slots)) {
    if (Value *Stride = Where.Stride ? Call.getArgOperand(*Where.Stride) : nullptr;
        Stride && Stride->getType()->isPointerTy() && Wanted({Stride, false}))
      Visit(B, {Stride, false}, S.primal(Stride), IntegerBytes);
    if (Formal.Kind == Role::Callback &&
        effectOfSelection(S.Info, *passed(I)) != CallbackEffect::None)
      return Formal.Name;
    if (!Where.Operand || !Where.ByAddress)
      continue;
    const OperandAccess Access = {passed(I), Formal.isChanged(),
                                  Formal.isOperand() ? Abi.Callee->realType(Formal, B.getContext())
                                                     : nullptr};
    if (!Wanted(Access))
      continue;
    Value *Begin = S.primal(passed(I)),
          *Bytes = Formal.Kind == Role::Flag ? B.getInt64(1) : IntegerBytes;
    Value *Entry = B.getInt64(
        S.Info.Program.Layout.getTypeAllocSize(Abi.Callee->scalarType(Formal, B.getContext())));
    if (Formal.Kind == Role::Scalar) {
      Bytes = Entry;
    } else if (Formal.Kind == Role::Work) {
      if (Formal.Name != "work" || I + 1 == Parameters.size() ||
          Parameters[I + 1].Kind != Role::WorkSize)
        return Formal.Name;
      Bytes =
          B.CreateMul(Entry, B.CreateBinaryIntrinsic(
                                 Intrinsic::smax, Decoded.Arguments[I + 1].Integer, B.getInt64(1)));
    } else if (Formal.Kind == Role::Array || Formal.Kind == Role::Pivots) {
      if (HasCount && !Formal.Reads)
        return Formal.Name;
      Decoded.Arguments[I].Before = Begin;
      Decoded.Arguments[I].BeforeStride = Decoded.Arguments[I].Stride;
      auto *Range = StructType::get(B.getPtrTy(), B.getPtrTy());
      Value *Span = createEntrySlot(B, Range);
      callRule(B, RuntimeFn::RoutineSpan, Decoded, {B.getInt64(I), Span});
      Span = B.CreateLoad(Range, Span);
      Begin = B.CreateExtractValue(Span, 0);
      Bytes = B.CreatePtrDiff(B.getInt8Ty(), B.CreateExtractValue(Span, 1), Begin);
    }
    Visit(B, Access, Begin, Bytes);
  }
  return "";
}

void RoutineBuilder::prepareAdjoint(ReverseSweep &R, DecodedCall &Decoded) {
  IRBuilderBase &B = R.B;
  for (const auto [I, A] : enumerate(Decoded.Arguments))
    if (A.Shadow && !Parameters[I].isChanged())
      A.Shadow = R.Sums->redirect(*passed(I), A.Shadow);
  for (DecodedCall::Argument &A : Decoded.Arguments)
    if (A.Watched)
      A.Integer = B.CreateSelect(
          S.callRuntime(B, RuntimeFn::IsFormCut, {S.context(), A.Watched, A.Watched}),
          B.CreateOr(A.Integer, rt::MayBeCutToTriangle), A.Integer);
  Value *Seed = R.hasAdjoint(Call) ? R.take(Call) : nullptr;
  for (const auto [I, Formal, A] : enumerate(Parameters, Decoded.Arguments))
    if (Active >> I & 1 && !Abi.Slots[I].ByAddress)
      A.Shadow = spill(
          B, I,
          Formal.IsResult ? Seed
                          : Constant::getNullValue(Abi.Callee->scalarType(Formal, B.getContext())));
}

void RoutineBuilder::buildAdjoints(ReverseSweep &R, SmallVector<DecodedCall, 1> Lanes,
                                   WaitingSumInfo::Patience Sums) {
  const auto ForEach = [&](function_ref<void(DecodedCall &)> Visit) {
    Lanes.size() < S.width() ? Visit(Lanes.front()) : S.forEachLane([&] { Visit(Lanes[S.Lane]); });
  };
  ForEach([&](DecodedCall &Decoded) { prepareAdjoint(R, Decoded); });
  runRule(R.B, Lanes, Sums);
  ForEach([&](const DecodedCall &Decoded) {
    for (const auto [I, Formal, Where] : enumerate(Parameters, Abi.Slots))
      if (Active >> I & 1 && !Where.ByAddress && !Formal.IsResult)
        for (const auto [Part, Operand] : enumerate(Where.in(Call)))
          R.give(Operand, reload(R.B, I, Decoded.Arguments[I].Shadow, Part));
  });
}
