#include "Emit/Derivation.h"
#include "Emit/CustomCalls.h"
#include "Emit/Extents.h"
#include "Emit/Footprints.h"
#include "Emit/MpiBuilder.h"
#include "Emit/Region.h"
#include "Emit/Replay.h"
#include "Emit/ReverseBuilder.h"
#include "Emit/Sweep.h"
#include "Prepare/Cloner.h"

#include "Interface.h"

#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

void ReturnedParts::leave(IRBuilderBase &B) const {
  SmallVector<Value *> All = {Primal};
  All.append(Shadows);
  All.append(Tangents);
  B.CreateRet(All.size() > 1                             ? createStruct(B, All)
              : Primal && !Primal->getType()->isVoidTy() ? Primal
                                                         : nullptr);
}

ReturnedParts Derivation::unpack(IRBuilderBase &B, Value *Returned,
                                 const DerivedFunction &Callee) const {
  const unsigned Shadows = Callee.ReturnsShadow * width(),
                 Tangents = (!isReverse() && Callee.IsResultActive) * width();
  ReturnedParts Parts = {
      Shadows + Tangents > 0 ? B.CreateExtractValue(Returned, 0) : Returned, {}, {}};
  for (unsigned I = 0; I < Shadows + Tangents; ++I)
    (I < Shadows ? Parts.Shadows : Parts.Tangents).push_back(B.CreateExtractValue(Returned, 1 + I));
  return Parts;
}

DerivedParameters Derivation::parametersOf(const DerivedFunction &Own, Function &F) const {
  const bool HasSeeds = &F == Own.Reverse && Own.IsResultActive;
  const size_t Extras =
      width() * (Own.Shadowed.size() + (isReverse() ? HasSeeds : Own.Active.size()));
  Argument *Next = F.arg_begin();
  DerivedParameters Found;
  Found.Context = Next++;
  Found.Frame = isReverse() ? Next++ : nullptr;
  while (Next != F.arg_end() - Extras)
    Found.Primals.push_back(Next++);
  Found.Shadows.assign(width(), SmallVector<Value *>(Found.Primals.size()));
  Found.Tangents = Found.Shadows;
  for (unsigned Lane = 0; Lane < width(); ++Lane) {
    for (const unsigned Position : Own.Shadowed)
      Found.Shadows[Lane][Position] = Next++;
    for (const unsigned Position : isReverse() ? ArrayRef<unsigned>() : Own.Active)
      Found.Tangents[Lane][Position] = Next++;
  }
  while (Next != F.arg_end())
    Found.Seeds.push_back(Next++);
  return Found;
}

SmallVector<Value *> Derivation::operandsFor(const DerivedFunction &Callee,
                                             const DerivedParameters &Given) const {
  SmallVector<Value *> Operands = {Given.Context};
  if (isReverse())
    Operands.push_back(Given.Frame);
  Operands.append(Given.Primals);
  for (unsigned Lane = 0; Lane < width(); ++Lane) {
    for (const unsigned Position : Callee.Shadowed)
      Operands.push_back(Given.Shadows[Lane][Position] ? Given.Shadows[Lane][Position]
                                                       : Given.Primals[Position]);
    for (const unsigned Position : isReverse() ? ArrayRef<unsigned>() : Callee.Active)
      Operands.push_back(Given.Tangents[Lane][Position]
                             ? Given.Tangents[Lane][Position]
                             : Constant::getNullValue(Given.Primals[Position]->getType()));
  }
  return Operands;
}

Value *Derivation::callGuarded(IRBuilderBase &B, Function &Callee, ArrayRef<Value *> Operands,
                               function_ref<void()> CleanUp) const {
  Function &Caller = *B.GetInsertBlock()->getParent();
  Function *Personality = Caller.getParent()->getFunction("__gxx_personality_v0");
  if (Callee.doesNotThrow() || !Personality)
    return B.CreateCall(&Callee, Operands);
  Caller.setPersonalityFn(Personality);
  BasicBlock *Normal = BasicBlock::Create(B.getContext(), "", &Caller),
             *Unwind = BasicBlock::Create(B.getContext(), "", &Caller);
  Value *Returned = B.CreateInvoke(&Callee, Normal, Unwind, Operands);
  B.SetInsertPoint(Unwind);
  LandingPadInst *Pad = B.CreateLandingPad(StructType::get(B.getPtrTy(), B.getInt32Ty()), 0);
  Pad->setCleanup(true);
  CleanUp();
  B.CreateResume(Pad);
  B.SetInsertPoint(Normal);
  return Returned;
}

DerivedFunction *Derivation::derivedCallee(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || (Info.Program.meaning(*Call).Is == CallMeaning::Kind::Custom
                    ? !Info.Activity.needsRule(*Call)
                    : !Info.Program.preparedCallee(I)))
    return nullptr;
  const auto Found = Functions.find(calleeOf(*Call));
  return Found == Functions.end() ? nullptr : &Found->second;
}

Derivation::Derivation(const RequestInfo &Info, RuntimeLinker &Runtime,
                       FunctionAnalysisManager &Analyses)
    : Info(Info), Runtime(Runtime), Analyses(Analyses), Told(Info), Groups(Info, Analyses),
      ReadInReverse(Info.PointsTo.size()) {
  Info.Program.forEachInstruction([this](Instruction &I) {
    if (const auto *Call = dyn_cast<CallBase>(&I); Call && calleeOf(*Call))
      UsesUsableSize |= calleeOf(*Call)->getName() == "malloc_usable_size";
  });
}

/// A function that `HasRule` takes and gives all that its types allow.
void Derivation::declare(Function &Prepared, bool HasRule) {
  const auto HasShadow = [&](const Value *V, Type *Ty) {
    return HasRule ? containsPointer(Ty) : V && Info.Activity.hasShadow(V);
  };
  const auto IsActive = [&](const Value *V, Type *Ty) {
    return HasRule ? containsFloat(Ty) : V && Info.Activity.isActive(V);
  };
  DerivedFunction &Own = Functions[&Prepared];
  SmallVector<Type *> OfShadowed, OfActive;
  for (const Argument &A : Prepared.args()) {
    if (HasShadow(&A, A.getType())) {
      Own.Shadowed.push_back(A.getArgNo());
      OfShadowed.push_back(A.getType());
    }
    if (IsActive(&A, A.getType())) {
      Own.Active.push_back(A.getArgNo());
      OfActive.push_back(A.getType());
    }
  }
  Type *Result = Prepared.getReturnType();
  Own.ReturnsShadow = HasShadow(Info.Program.returnedValue(Prepared), Result);
  Own.IsResultActive = IsActive(Info.Program.returnedValue(Prepared), Result);

  LLVMContext &Ctx = Prepared.getContext();
  SmallVector<Type *> Parameters(isReverse() ? 2 : 1, PointerType::getUnqual(Ctx)), Adjoints;
  append_range(Parameters, Prepared.getFunctionType()->params());
  for (unsigned Lane = 0; Lane < width(); ++Lane) {
    Parameters.append(OfShadowed);
    (isReverse() ? Adjoints : Parameters).append(OfActive);
  }
  const auto Create = [&](Type *Returned, const char *Suffix) {
    Function *F = Function::Create(
        FunctionType::get(Returned, Parameters, false), GlobalValue::InternalLinkage,
        Prepared.getName().split('.').first + Suffix, Prepared.getParent());
    inheritAttributes(*F, Prepared);
    return F;
  };
  const SmallVector<Type *> Parts(
      1 + width() * (Own.ReturnsShadow + (Own.IsResultActive && !isReverse())), Result);
  Own.Forward = Create(Parts.size() > 1 ? StructType::get(Ctx, Parts) : Result,
                       isReverse() ? ".forward" : ".tangent");
  if (!isReverse())
    return;
  if (Prepared.hasFnAttribute(ReplayAttribute))
    Own.FrameBytes = rt::JournalWords * Info.Program.Layout.getPointerSize();
  Parameters.append(Own.IsResultActive * width(), Result);
  Own.Reverse = Create(StructType::get(Ctx, Adjoints), ".reverse");
  Own.Reverse->setDoesNotThrow();
}

void Derivation::readInReverse(ObjectId Id) {
  ReadInReverse.set(Id);
  IsEscapedRead |= Info.PointsTo[Id].Escapes;
}

void Derivation::readInReverse(const Value &Address) {
  for (const Pointee From : Info.PointsTo.of(&Address))
    readInReverse(From.Object);
}

bool Derivation::isReadInReverse(const Value &Address) const {
  return Info.PointsTo.any(&Address, [this](ObjectId Id) {
    return ReadInReverse[Id] || (IsEscapedRead && Info.PointsTo[Id].Escapes);
  });
}

/// The call's other arguments wait on the tape.
void Derivation::defer(IRBuilderBase &B, Value *Context, const CallBase &Free, unsigned Position,
                       Value *Block) {
  SmallVector<Value *> Others(Free.args());
  Others.erase(Others.begin() + Position);
  auto *Record = StructType::get(B.getContext(), typesOf(Others));
  Function *&Releaser = Releasers[Free.getCalledOperand()];
  if (!Releaser) {
    Releaser = Function::Create(
        FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy()}, false),
        GlobalValue::InternalLinkage, "ligase.release", B.GetInsertBlock()->getModule());
    IRBuilder<> Inside(BasicBlock::Create(B.getContext(), "", Releaser));
    SmallVector<Value *> Operands;
    for (const auto [I, Ty] : enumerate(Record->elements()))
      Operands.push_back(
          Inside.CreateLoad(Ty, Inside.CreateStructGEP(Record, Releaser->getArg(1), I)));
    Operands.insert(Operands.begin() + Position, Releaser->getArg(0));
    Inside.CreateCall(Free.getFunctionType(), Free.getCalledOperand(), Operands)
        ->setCallingConv(Free.getCallingConv());
    Inside.CreateRetVoid();
  }
  Value *More = Constant::getNullValue(B.getPtrTy());
  if (!Others.empty()) {
    More = Runtime.call(B, RuntimeFn::Allocate,
                        {Context, B.getInt64(Info.Program.Layout.getTypeAllocSize(Record))});
    B.CreateStore(createStruct(B, Others), More);
  }
  Runtime.call(B, RuntimeFn::Defer, {Context, Releaser, Block, More});
}

Value *ligase::bytesOf(IRBuilderBase &B, AllocaInst &Slot) {
  return B.CreateMul(B.CreateZExtOrTrunc(Slot.getArraySize(), B.getInt64Ty()),
                     B.getInt64(Slot.getDataLayout().getTypeAllocSize(Slot.getAllocatedType())));
}

/// Stack slots that the reverse sweep reads move to the tape, and frees wait for it.
/// Which those are is known only when every function has been planned.
void Derivation::extendLifetimes() {
  for (auto [Address, I, Block] : Lifetimes) {
    if (!isReadInReverse(*Address))
      continue;
    if (auto *Invoke = dyn_cast<InvokeInst>(I))
      I = changeToCall(Invoke);
    IRBuilder<> B(I);
    Value *Context = I->getFunction()->getArg(0);
    if (auto *Slot = dyn_cast<AllocaInst>(I))
      Slot->replaceAllUsesWith(
          Runtime.call(B, RuntimeFn::AllocateAligned,
                       {Context, bytesOf(B, *Slot), B.getInt64(Slot->getAlign().value())}));
    else
      defer(B, Context, *cast<CallBase>(I), Block, I->getOperand(Block));
    if (!I->use_empty())
      I->replaceAllUsesWith(Constant::getNullValue(I->getType()));
    I->eraseFromParent();
  }
}

void Derivation::build() {
  const SmallVector<Function *> TakingPart = filter_to_vector(
      Info.Program.functions(), [this](const Function *F) { return Info.isDifferentiated(*F); });
  for (Function *F : TakingPart)
    declare(*F, /*HasRule=*/false);
  Info.Program.forEachInstruction([this](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Info.Program.meaning(*Call).Is != CallMeaning::Kind::Custom ||
        Functions.contains(calleeOf(*Call)))
      return;
    declare(*calleeOf(*Call), /*HasRule=*/true);
    buildRuleAdapters(*this, *calleeOf(*Call));
  });
  const Footprints Steps(Info);
  for (Function *F : TakingPart) {
    if (F->hasFnAttribute(ReplayAttribute)) {
      buildReplay(*this, *F);
      continue;
    }
    if (F->hasFnAttribute(RegionAttribute)) {
      buildRegion(*this, *F);
      continue;
    }
    Sweep Forward(*this, *F, Steps);
    Forward.build();
    Steps.note(Forward);
    noteAccesses(Forward);
    if (isReverse())
      ReverseBuilder(Forward).build();
    Forward.finish();
  }
  bracketMpiCalls(*this);
  extendLifetimes();
}
