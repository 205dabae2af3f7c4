#include "Driver/Wrapper.h"
#include "Emit/AccessNotes.h"
#include "Library/Parts.h"
#include "Prepare/Cloner.h"

#include "Interface.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/xxhash.h"

using namespace ligase;
using Marking = RequestArgument::Activity;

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

/// AddressSanitizer takes an access of no bytes for one of the byte before.
static Value *load(IRBuilderBase &B, Type *Ty, Value *Address) {
  return Ty->isEmptyTy() ? static_cast<Value *>(PoisonValue::get(Ty)) : B.CreateLoad(Ty, Address);
}

static void store(IRBuilderBase &B, Value *Stored, Value *Address) {
  if (!Stored->getType()->isEmptyTy())
    B.CreateStore(Stored, Address);
}

namespace {

/// What is common to all the functions of this file.
class Lowering {
public:
  Lowering(const Request &R, const Function &Like)
      : R(R), Operands(R.operands()), B(R.Call->getContext()) {
    Lowered = Function::Create(FunctionType::get(StructType::get(B.getContext(), R.resultTypes()),
                                                 typesOf(Operands), false),
                               GlobalValue::InternalLinkage, R.Target->getName() + ".derivative",
                               R.Call->getModule());
    inheritAttributes(*Lowered, Like);
    if (!R.IsNested)
      Lowered->addFnAttr(DerivativeAttribute);
    B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Lowered));
  }

  Value *inside(Value *Operand) const {
    return Lowered->getArg(find(Operands, Operand) - Operands.begin());
  }

  Function &leave(ArrayRef<Value *> Results) {
    B.CreateRet(createStruct(B, Results));
    return *Lowered;
  }

  Function &leaveWithZeros() {
    B.CreateRet(Constant::getNullValue(Lowered->getReturnType()));
    return *Lowered;
  }

  /// What the two halves of split mode must agree on.
  Value *signature() {
    std::string Text =
        sourceName(*R.Target) + "/" + std::to_string(R.Width) + (R.isSeeded() ? "+" : "-");
    raw_string_ostream OS(Text);
    for (const RequestArgument &A : R.Arguments)
      OS << unsigned(A.Is) << *A.Primal->getType();
    return B.getInt64(xxh3_64bits(Text));
  }

  /// The shadows that are addresses, which both halves must be given alike.
  SmallVector<Value *> shadowAddresses() const {
    SmallVector<Value *> Found;
    for (const RequestArgument &A : R.Arguments)
      if (A.Primal->getType()->isPointerTy())
        for (Value *Shadow : A.Shadows)
          Found.push_back(inside(Shadow));
    return Found;
  }

  /// What the second half hands to the function on the tape: those shadows, the seeds, and room
  /// for the results.
  StructType *exchangeType() const {
    Request Second = R;
    Second.Entry = EntryPoint::SecondHalf;
    Second.ReturnsPrimal = false;
    LLVMContext &Ctx = B.getContext();
    return StructType::get(StructType::get(Ctx, typesOf(shadowAddresses())),
                           StructType::get(Ctx, SmallVector<Type *>(R.isSeeded() * R.Width,
                                                                    R.Target->getReturnType())),
                           StructType::get(Ctx, Second.resultTypes()));
  }

  const Request &R;
  const SmallVector<Value *> Operands;
  IRBuilder<> B;
  Function *Lowered;
};

class Wrapper : Lowering {
public:
  explicit Wrapper(DerivativeSet &Derivatives)
      : Lowering(Derivatives.Info.Program.Req, Derivatives.Info.Program.root()),
        Derivatives(Derivatives), Gangs(Derivatives.Gangs),
        Root(Derivatives.derived(Derivatives.Info.Program.root())),
        Hidden(hasHiddenResult(*R.Target) ? resultTypeOf(*R.Target) : nullptr) {}

  Function &build();
  Function &buildPart();

private:
  CallInst *call(RuntimeFn Callee, ArrayRef<Value *> Passed) {
    return Derivatives.Runtime.call(B, Callee, Passed);
  }
  Instruction *reserve(Type *Ty);
  void leaveUnlessSetsFit();
  void bindGlobals();
  Value *shadowOf(const RequestArgument &Given, const Argument &Parameter, unsigned Member,
                  Value *Shadow);
  void bindGlobal(GlobalVariable &Global, const RequestArgument &Given);
  DerivedParameters parameters();
  SmallVector<Value *> runReverse(SmallVector<Value *> Passed, ArrayRef<Value *> Seeds);
  Value *runEpilogue(Value *Returned);
  Value *suspend(ArrayRef<Value *> Passed);
  Function &buildResumer(StructType &Record);

  DerivativeSet &Derivatives;
  const LaneGangs &Gangs;
  const DerivedFunction &Root;
  /// The type of a result that is returned through memory.
  Type *Hidden;
  Value *Context = nullptr;
};

} // namespace

/// What is small goes on the stack, where the optimiser can turn it into registers.
Instruction *Wrapper::reserve(Type *Ty) {
  const DataLayout &DL = Derivatives.Info.Program.Layout;
  const bool Lasts = R.isSplit() || (R.Ticket && Derivatives.isReverse());
  if (!Lasts && (DL.getTypeAllocSize(Ty) <= LargestStackFrame || !Derivatives.isReverse()))
    return createEntrySlot(B, Ty);
  return call(RuntimeFn::AllocateAligned, {Context, B.getInt64(DL.getTypeAllocSize(Ty)),
                                           B.getInt64(DL.getPrefTypeAlign(Ty).value())});
}

/// A global that is also passed with a shadow uses that shadow, if it is as large. If not, the
/// program stops should the function find by name what it was passed.
void Wrapper::bindGlobal(GlobalVariable &Global, const RequestArgument &Given) {
  const DataLayout &DL = Global.getDataLayout();
  const uint64_t Bytes = DL.getTypeAllocSize(Global.getValueType());
  int64_t At = 0;
  const auto Mirrors = [&](const Value *Shadow) {
    int64_t InShadow = 0;
    uint64_t ShadowBytes = 0;
    const Value *Block = GetPointerBaseWithConstantOffset(Shadow, InShadow, DL);
    return getObjectSize(Block, ShadowBytes, DL, nullptr)
               ? InShadow >= At && ShadowBytes - (InShadow - At) >= Bytes
               : At == 0 && !Global.getValueType()->isStructTy();
  };
  if (GetPointerBaseWithConstantOffset(Given.Primal, At, DL) != &Global ||
      !all_of(Given.Shadows, Mirrors))
    return;
  for (const auto [Lane, Shadow] : enumerate(Given.Shadows))
    call(RuntimeFn::BindGlobal, {Context, B.CreatePtrAdd(inside(Shadow), B.getInt64(-At)),
                                 B.getInt64(Lane), &Global, B.getInt64(Bytes)});
}

/// Any other global gets its shadow from a window, when the function first asks.
void Wrapper::bindGlobals() {
  const RequestInfo &Info = Derivatives.Info;
  for (ObjectId Id = 0; Id < Info.PointsTo.size(); ++Id) {
    if (Info.PointsTo[Id].Is != MemoryObject::Kind::Global || !Info.Activity.isShadowedObject(Id))
      continue;
    auto &Global = *cast<GlobalVariable>(Info.PointsTo[Id].Site);
    if (!Global.getValueType()->isSized())
      continue;
    if (const RequestArgument *Given = R.argumentIn(&Global); Given && !Global.isThreadLocal())
      bindGlobal(Global, *Given);
    if (auto *Named = namedBy<Constant>(Global, ShadowMetadata); Named && R.Width == 1)
      call(RuntimeFn::BindGlobal,
           {Context, Named, B.getInt64(0),
            Global.isThreadLocal() ? B.CreateThreadLocalAddress(&Global)
                                   : static_cast<Value *>(&Global),
            B.getInt64(Info.Program.Layout.getTypeAllocSize(Global.getValueType()))});
    else if (Named)
      Derivatives.Diagnostics.Messages.push_back(
          {Message::Severity::Error,
           "the global '" + sourceName(Global) +
               "' names one shadow, but each lane needs its own; pass it as an argument",
           {}});
  }
}

/// The shadow of an argument in one lane of a gang. `Shadow` is the caller's, or null. Memory that
/// may serve as scratch space gets one from the context if the caller has given it none.
Value *Wrapper::shadowOf(const RequestArgument &Given, const Argument &Parameter, unsigned Member,
                         Value *Shadow) {
  const RequestInfo &Info = Derivatives.Info;
  if (!Parameter.getType()->isPointerTy())
    return Shadow;
  SmallVector<const Value *> Passed;
  for (size_t Lane = Member; Lane < Given.Shadows.size(); Lane += Gangs.Size)
    Passed.push_back(Given.Shadows[Lane]);
  const Value *OfPrimal = getUnderlyingObject(Given.Primal);
  const bool IsAnotherBlock =
      !Passed.empty() && isIdentifiedObject(OfPrimal) && all_of(Passed, [&](const Value *Each) {
        const Value *Block = getUnderlyingObject(Each);
        return isIdentifiedObject(Block) && !isa<Argument>(Block) && Block != OfPrimal;
      });
  Value *Primal = inside(Given.Primal), *Lane = Gangs.lane(B, Member);
  if (!Parameter.use_empty() && Info.Activity.mayNeedMadeShadow(&Parameter) && !IsAnotherBlock)
    Shadow = call(RuntimeFn::ShadowOrMade,
                  {Context, Lane, Shadow ? Shadow : Constant::getNullValue(B.getPtrTy()), Primal});
  else if (Shadow && !IsAnotherBlock)
    Shadow = B.CreateSelect(B.CreateIsNull(Shadow), Primal, Shadow);

  // The caller has said that this memory is active, also where the function does not read it so.
  if (!Passed.empty() && Info.Routes.isWatched(Parameter)) {
    uint64_t Bytes = UINT64_MAX;
    Passed.push_back(Given.Primal);
    for (const Value *Each : Passed) {
      uint64_t Own = 0;
      Bytes = std::min(Bytes, getObjectSize(Each, Own, Info.Program.Layout, nullptr) ? Own : 1);
    }
    Value *Extent = B.getInt64(Bytes);
    if (Bytes == 1)
      for (const auto &[Array, Length] : Info.Routes.globalArrays())
        Extent = B.CreateSelect(B.CreateICmpEQ(Primal, Array), B.getInt64(Length), Extent);
    noteRoute(Derivatives, B, Context,
              {Primal, Shadow, Lane, rt::RouteIsDuplicated | rt::RouteIsArgument}, Primal,
              B.CreatePtrAdd(Primal, Extent));
    for (const int64_t At : Info.Routes.publishedOffsets(*Given.Primal)) {
      Value *Place = B.CreatePtrAdd(Primal, B.getInt64(At));
      noteRoute(Derivatives, B, Context,
                {Place, B.CreatePtrAdd(Shadow, B.getInt64(At)), Lane,
                 rt::RouteIsDuplicated | rt::RouteIsArgument},
                Place, B.CreatePtrAdd(Place, B.getInt64(1)));
    }
  }
  return Shadow;
}

DerivedParameters Wrapper::parameters() {
  DerivedParameters Given;
  Given.Context = Context;
  if (Derivatives.isReverse())
    Given.Frame = reserve(ArrayType::get(B.getInt64Ty(), divideCeil(*Root.FrameBytes, 8)));
  if (Hidden)
    Given.Primals.push_back(reserve(Hidden));
  for (const RequestArgument &A : R.Arguments)
    Given.Primals.push_back(inside(A.Primal));
  if (Derivatives.RouteTest)
    call(RuntimeFn::SkipRoutes, {Context, B.CreateCall(Derivatives.RouteTest, Given.Primals)});
  const auto OfCaller = map_to_vector<0>(R.Arguments, [&](const RequestArgument &A) {
    return Gangs.distribute(B, map_to_vector(A.Shadows, [&](Value *V) { return inside(V); }));
  });
  for (const unsigned Member : seq(Gangs.Size)) {
    SmallVector<Value *> &Shadows = Given.Shadows.emplace_back();
    if (Hidden)
      B.CreateMemSet(Shadows.emplace_back(Gangs.vary(reserve(Hidden))), B.getInt8(0),
                     Derivatives.Info.Program.Layout.getTypeAllocSize(Hidden), Align(1));
    for (const auto &[A, Own] : zip(R.Arguments, OfCaller))
      Shadows.push_back(shadowOf(A, *Derivatives.Info.Program.root().getArg(Shadows.size()), Member,
                                 Own.empty() ? nullptr : Own[Member]));
  }
  Given.Tangents = Given.Shadows;
  return Given;
}

/// Returns the derivatives of the arguments that are marked `enzyme_out`.
SmallVector<Value *> Wrapper::runReverse(SmallVector<Value *> Passed, ArrayRef<Value *> Seeds) {
  if (Root.IsResultActive && Seeds.empty())
    Passed.append(Gangs.Size, onesLike(R.Target->getReturnType()));
  else if (Root.IsResultActive)
    Passed.append(Gangs.distribute(B, Seeds));
  Value *Adjoints = Root.Reverse ? B.CreateCall(Root.Reverse, Passed) : nullptr;
  SmallVector<Value *> Results;
  for (const auto [I, A] : enumerate(R.Arguments)) {
    const size_t Position = find(Root.Active, I + (Hidden != nullptr)) - Root.Active.begin();
    SmallVector<Value *> Own;
    for (unsigned Member = 0; A.Is == Marking::Out && Member < Gangs.Size; ++Member)
      Own.push_back(Position == Root.Active.size()
                        ? Constant::getNullValue(A.Primal->getType())
                        : B.CreateExtractValue(Adjoints, Member * Root.Active.size() + Position));
    Results.append(Gangs.collect(B, Own));
  }
  return Results;
}

/// Takes what the forward sweep has returned, and returns what the function would have.
Value *Wrapper::runEpilogue(Value *Returned) {
  Type *Ty = Returned->getType();
  Value *Slot = createEntrySlot(B, Ty->isVoidTy() ? B.getInt8Ty() : Ty);
  if (!Ty->isVoidTy())
    store(B, Returned, Slot);
  call(RuntimeFn::RunEpilogue, {Context, Slot});
  return Ty->isVoidTy() ? Returned : load(B, Ty, Slot);
}

/// A function of the context, the record and what `exchangeType` describes, which may be null.
Function &Wrapper::buildResumer(StructType &Record) {
  const IRBuilderBase::InsertPointGuard Restore(B);
  Function &F = *Function::Create(
      FunctionType::get(B.getVoidTy(), SmallVector<Type *>(3, B.getPtrTy()), false),
      GlobalValue::InternalLinkage, "ligase.resumer", Lowered->getParent());
  inheritAttributes(F, *Lowered);
  F.addFnAttr(DerivativeAttribute);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", &F));
  StructType *Exchange = exchangeType();
  Value *Kept = load(B, &Record, F.getArg(1)), *Default = B.CreateAlloca(Exchange);
  store(B, B.CreateInsertValue(onesLike(Exchange), B.CreateExtractValue(Kept, 1), 0), Default);
  Value *Place = B.CreateSelect(B.CreateIsNull(F.getArg(2)), Default, F.getArg(2));
  Value *Given = load(B, Exchange, Place), *AreSame = B.getTrue();
  for (unsigned I = 0; I < memberCount(Exchange->getElementType(0)); ++I)
    AreSame = B.CreateAnd(AreSame, B.CreateICmpEQ(B.CreateExtractValue(Given, {0, I}),
                                                  B.CreateExtractValue(Kept, {1, I})));
  call(RuntimeFn::Require,
       {B.CreateZExt(AreSame, B.getInt32Ty()),
        B.CreateGlobalString(
            prefixOf(R) + "the second half for " + describeTarget(*R.Target) +
                " is given other shadows than the first; pass the same ones to both",
            "ligase.refusal")});

  SmallVector<Value *> Passed = {F.getArg(0)}, Seeds;
  Value *OfGang = load(B, &Record, Gangs.ownEntry(B, &Record, F.getArg(1)));
  for (unsigned I = 0; I < memberCount(Record.getElementType(2)); ++I)
    Passed.push_back(B.CreateExtractValue(OfGang, {2, I}));
  for (unsigned I = 0; I < memberCount(Exchange->getElementType(1)); ++I)
    Seeds.push_back(B.CreateExtractValue(Given, {1, I}));
  store(B, createStruct(B, runReverse(Passed, Seeds)), B.CreateStructGEP(Exchange, Place, 2));
  B.CreateRetVoid();
  return F;
}

/// Returns the tape's handle.
Value *Wrapper::suspend(ArrayRef<Value *> Passed) {
  Value *Record = createStruct(
      B, {Lowered, createStruct(B, shadowAddresses()), createStruct(B, Passed.drop_front())});
  Record = B.CreateInsertValue(Record, &buildResumer(*cast<StructType>(Record->getType())), 0);
  Value *Kept = reserve(ArrayType::get(Record->getType(), Gangs.Count));
  B.CreateStore(Record, Gangs.ownEntry(B, Record->getType(), Kept));
  return call(RuntimeFn::Suspend, {Context, Kept, signature(), B.getInt1(Derivatives.CanRepeat)});
}

/// The caller has said how many bits its sets use, and learns how many they may.
void Wrapper::leaveUnlessSetsFit() {
  Value *Place = inside(R.DependenceBits), *Most = B.getInt32(Derivatives.SetBits);
  Value *Fits = B.CreateICmpULE(B.CreateLoad(B.getInt32Ty(), Place), Most);
  B.CreateStore(Most, Place);
  BasicBlock *Run = BasicBlock::Create(B.getContext(), "", Lowered),
             *Skip = BasicBlock::Create(B.getContext(), "", Lowered);
  B.CreateCondBr(Fits, Run, Skip);
  B.SetInsertPoint(Skip);
  leaveWithZeros();
  B.SetInsertPoint(Run);
}

Function &Wrapper::build() {
  if (R.DependenceBits)
    leaveUnlessSetsFit();
  Context = createEntrySlot(B, ArrayType::get(B.getPtrTy(), rt::ContextWords));
  call(RuntimeFn::Open, {Context});
  const bool MayMakeShadows = Derivatives.Info.Activity.mayMakeShadows();
  if (R.isSplit() && MayMakeShadows)
    call(RuntimeFn::ShareWindows, {Context});
  bindGlobals();
  const DerivedParameters Given = parameters();
  const SmallVector<Value *> Passed = Derivatives.operandsFor(Root, Given);
  const auto Close = [&] {
    // An outer derivative must see that the windows are cleared.
    if (R.IsNested && MayMakeShadows)
      call(RuntimeFn::WipeWindows, {Context});
    call(RuntimeFn::Close, {Context});
  };
  const ReturnedParts Parts =
      Derivatives.unpack(B, Derivatives.callGuarded(B, *Root.Forward, Passed, Close), Root);
  SmallVector<Value *> Adjoints;
  Value *Returned = Parts.Primal;
  if (Derivatives.HasEpilogue) {
    Adjoints = runReverse(Passed, {});
    Returned = runEpilogue(Returned);
  }
  if (Derivatives.Info.Routes.watchesAny())
    call(RuntimeFn::CheckRoutes,
         {Context, B.CreateGlobalString(prefixOf(R) + cannotDifferentiate(*R.Target, R.Direction),
                                        "ligase.refusal")});

  SmallVector<Value *> Results;
  Value *Primal = Hidden ? B.CreateLoad(Hidden, Given.Primals[0]) : Returned;
  if (R.ReturnsPrimal && !Primal->getType()->isVoidTy())
    Results.push_back(Primal);
  const bool ReturnsTwins =
      R.IsResultActive &&
      (!Derivatives.isReverse() || (R.isSplit() && containsPointer(Primal->getType())));
  SmallVector<Value *> Twins;
  for (unsigned Lane = 0; ReturnsTwins && Lane < Gangs.Size; ++Lane)
    Twins.push_back(Hidden
                        ? B.CreateLoad(Hidden, Given.Shadows[Lane][0])
                        : merged(B, Parts.Shadows.empty() ? Primal : Parts.Shadows[Lane],
                                 Parts.Tangents.empty() ? Constant::getNullValue(Primal->getType())
                                                        : Parts.Tangents[Lane]));
  Results.append(Gangs.collect(B, Twins));
  if (R.isSplit() && R.TapeSlot) {
    B.CreateAlignedStore(suspend(Passed), inside(R.TapeSlot), Align(1));
  } else if (R.isSplit()) {
    Results.insert(Results.begin(), suspend(Passed));
  } else {
    if (Derivatives.isReverse())
      Results.append(Derivatives.HasEpilogue ? Adjoints : runReverse(Passed, {}));
    Close();
  }
  return leave(Results);
}

/// Runs one sweep in the context of the ticket. The forward sweep keeps its operands on the tape.
Function &Wrapper::buildPart() {
  Value *Ticket = inside(R.Ticket);
  Context = B.CreateLoad(B.getPtrTy(), wordOf(B, Ticket, TicketWord::Context));
  if (!Derivatives.isReverse()) {
    B.CreateCall(Root.Forward, Derivatives.operandsFor(Root, parameters()));
    return leave({});
  }
  BasicBlock *Forward = BasicBlock::Create(B.getContext(), "", Lowered),
             *Reverse = BasicBlock::Create(B.getContext(), "", Lowered);
  Value *Place = wordOf(B, Ticket, TicketWord::Frame);
  Value *Job = B.CreateLoad(B.getInt64Ty(), wordOf(B, Ticket, TicketWord::Job));
  B.CreateCondBr(B.CreateICmpEQ(Job, B.getInt64(unsigned(TicketJob::Reverse))), Reverse, Forward);

  B.SetInsertPoint(Forward);
  SmallVector<Value *> Passed = Derivatives.operandsFor(Root, parameters());
  StructType *Record = StructType::get(B.getContext(), typesOf(ArrayRef(Passed).drop_front()));
  Value *Kept = reserve(ArrayType::get(Record, Gangs.Count));
  for (const auto [I, Operand] : enumerate(drop_begin(Passed)))
    B.CreateStore(Operand, B.CreateStructGEP(Record, Gangs.ownEntry(B, Record, Kept), I));
  B.CreateCall(Root.Forward, Passed);
  B.CreateStore(Kept, Place);
  leave({});

  B.SetInsertPoint(Reverse);
  Kept = Gangs.ownEntry(B, Record, B.CreateLoad(B.getPtrTy(), Place));
  for (const auto [I, Operand] : enumerate(drop_begin(Passed)))
    Operand = B.CreateLoad(Operand->getType(), B.CreateStructGEP(Record, Kept, I));
  runReverse(Passed, {});
  return leave({});
}

Function &ligase::buildWrapper(DerivativeSet &Derivatives) {
  Wrapper Around(Derivatives);
  return Derivatives.Info.Program.Req.Ticket ? Around.buildPart() : Around.build();
}

Function &ligase::buildSecondHalf(const Request &R, RuntimeLinker &Runtime) {
  Lowering L(R, *R.Call->getFunction());
  IRBuilder<> &B = L.B;
  StructType *Ty = L.exchangeType();
  Value *Exchange = B.CreateAlloca(Ty);
  store(B, createStruct(B, L.shadowAddresses()), Exchange);
  store(B, createStruct(B, map_to_vector(R.Seeds, [&](Value *Seed) { return L.inside(Seed); })),
        B.CreateStructGEP(Ty, Exchange, 1));
  Value *Tape = R.TapeSlot ? B.CreateAlignedLoad(B.getPtrTy(), L.inside(R.TapeSlot), Align(1))
                           : L.inside(R.Tape);
  Runtime.call(B, RuntimeFn::Resume,
               {Tape, L.signature(), B.getInt1(R.KeepsTape), Exchange,
                B.CreateGlobalString(prefixOf(R) + "cannot run the reverse sweep of " +
                                         describeTarget(*R.Target),
                                     "ligase.refusal")});
  B.CreateRet(load(B, Ty->getElementType(2), B.CreateStructGEP(Ty, Exchange, 2)));
  return *L.Lowered;
}

Function &ligase::buildWithoutDependences(const Request &R) {
  Lowering L(R, *R.Call->getFunction());
  L.B.CreateStore(L.B.getInt32(0), L.inside(R.DependenceBits));
  return L.leaveWithZeros();
}

Function &ligase::buildBatch(const Request &R) {
  Lowering L(R, *R.Call->getFunction());
  L.Lowered->removeFnAttr(Attribute::NoUnwind);
  Type *Result = resultTypeOf(*R.Target);
  SmallVector<Value *> Results;
  for (unsigned Lane = 0; Lane < R.Width; ++Lane) {
    SmallVector<Value *> Passed;
    if (hasHiddenResult(*R.Target))
      Passed.push_back(createEntrySlot(L.B, Result));
    for (const RequestArgument &A : R.Arguments)
      Passed.push_back(L.inside(A.Primal ? A.Primal : A.Shadows[Lane]));
    Value *Returned = createPlainCall(L.B, *R.Target, Passed);
    if (!Result->isVoidTy())
      Results.push_back(hasHiddenResult(*R.Target) ? L.B.CreateLoad(Result, Passed[0]) : Returned);
  }
  return L.leave(Results);
}
