#include "Emit/Derivation.h"
#include "Emit/ReverseBuilder.h"
#include "Emit/Sweep.h"
#include "Prepare/Cloner.h"

#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

ReturnedParts ReturnedParts::unpack(IRBuilderBase &B, Value *Returned,
                                    const DerivedFunction &Callee, Mode Direction) {
  const bool HasTangent = Direction == Mode::Forward && Callee.IsResultActive;
  if (!Callee.ReturnsShadow && !HasTangent)
    return {Returned, nullptr, nullptr};
  ReturnedParts Parts;
  Parts.Primal = B.CreateExtractValue(Returned, 0);
  if (Callee.ReturnsShadow)
    Parts.Shadow = B.CreateExtractValue(Returned, 1);
  if (HasTangent)
    Parts.Tangent = B.CreateExtractValue(Returned, 1 + Callee.ReturnsShadow);
  return Parts;
}

Derivation::Derivation(const Findings &Known, Runtime &Support, FunctionAnalysisManager &Analyses)
    : Known(Known), Support(Support), Analyses(Analyses), Told(Known), Groups(Known, Analyses),
      ReadInReverse(Known.Pointers.size()) {
  Known.P.forEachInstruction([this](Instruction &I) {
    if (const auto *Call = dyn_cast<CallBase>(&I); Call && calleeOf(*Call))
      UsesUsableSize |= calleeOf(*Call)->getName() == "malloc_usable_size";
  });
}

void Derivation::declare(Function &Prepared) {
  DerivedFunction &Own = Functions[&Prepared];
  LLVMContext &Ctx = Prepared.getContext();
  SmallVector<Type *> Parameters(isReverse() ? 2 : 1, PointerType::getUnqual(Ctx)), OfActive;
  append_range(Parameters, Prepared.getFunctionType()->params());
  for (const Argument &A : Prepared.args()) {
    if (Known.Active.hasShadow(&A)) {
      Own.Shadowed.push_back(A.getArgNo());
      Parameters.push_back(A.getType());
    }
    if (Known.Active.isActive(&A)) {
      Own.Active.push_back(A.getArgNo());
      OfActive.push_back(A.getType());
    }
  }
  const Value *Returned = Known.P.returnedValue(Prepared);
  Own.ReturnsShadow = Returned && Known.Active.hasShadow(Returned);
  Own.IsResultActive = Returned && Known.Active.isActive(Returned);

  const auto Create = [&](Type *Result, const char *Suffix) {
    Function *F =
        Function::Create(FunctionType::get(Result, Parameters, false), GlobalValue::InternalLinkage,
                         Prepared.getName().split('.').first + Suffix, Prepared.getParent());
    inheritAttributes(*F, Prepared);
    return F;
  };
  Type *Result = Prepared.getReturnType();
  const SmallVector<Type *> Parts(1 + Own.ReturnsShadow + (Own.IsResultActive && !isReverse()),
                                  Result);
  if (!isReverse())
    Parameters.append(OfActive);
  Own.Forward = Create(Parts.size() > 1 ? StructType::get(Ctx, Parts) : Result,
                       isReverse() ? ".forward" : ".tangent");
  if (!isReverse())
    return;
  if (Own.IsResultActive)
    Parameters.push_back(Result);
  Own.Reverse = Create(StructType::get(Ctx, OfActive), ".reverse");
  Own.Reverse->setDoesNotThrow();
}

void Derivation::readInReverse(const Value &Address) {
  for (const Pointee From : Known.Pointers.of(&Address)) {
    ReadInReverse.set(From.Object);
    IsEscapedRead |= Known.Pointers[From.Object].Escapes;
  }
}

bool Derivation::isReadInReverse(const Value &Address) const {
  return Known.Pointers.any(&Address, [this](ObjectId Id) {
    return ReadInReverse[Id] || (IsEscapedRead && Known.Pointers[Id].Escapes);
  });
}

/// The size that C++ passes to `operator delete` is optional, and is left out.
Function *Derivation::releaserFor(const CallBase &Free) {
  Module &M = *Known.P.root().getParent();
  std::string Symbol = calleeOf(Free)->getName().str();
  constexpr size_t SizePosition = std::string_view("_ZdlPv").size();
  const bool IsSized = Symbol.size() > SizePosition && Symbol[SizePosition] == 'm';
  if (IsSized)
    Symbol.erase(SizePosition, 1);
  auto *Signature =
      FunctionType::get(Type::getVoidTy(M.getContext()), Free.getArgOperand(0)->getType(), false);
  if (Free.arg_size() == 1U + IsSized)
    return cast<Function>(M.getOrInsertFunction(Symbol, Signature).getCallee());

  Function *Releaser =
      Function::Create(Signature, GlobalValue::InternalLinkage, "ligase.release", M);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Releaser));
  SmallVector<Value *> Operands = {Releaser->getArg(0)};
  for (Value *Option : drop_begin(Free.args(), 1 + IsSized))
    Operands.push_back(isa<Constant>(Option) ? Option : Constant::getNullValue(Option->getType()));
  B.CreateCall(
      M.getOrInsertFunction(Symbol, FunctionType::get(B.getVoidTy(), typesOf(Operands), false)),
      Operands);
  B.CreateRetVoid();
  return Releaser;
}

Value *ligase::bytesOf(IRBuilderBase &B, AllocaInst &Slot) {
  return B.CreateMul(B.CreateZExtOrTrunc(Slot.getArraySize(), B.getInt64Ty()),
                     B.getInt64(Slot.getDataLayout().getTypeAllocSize(Slot.getAllocatedType())));
}

/// Stack slots that the reverse sweep reads move to the tape, and frees wait for it.
/// Which those are is known only when every function has been planned.
void Derivation::extendLifetimes() {
  for (auto [Address, I] : Lifetimes) {
    if (!isReadInReverse(*Address))
      continue;
    if (auto *Invoke = dyn_cast<InvokeInst>(I))
      I = changeToCall(Invoke);
    IRBuilder<> B(I);
    Value *Context = I->getFunction()->getArg(0);
    if (auto *Slot = dyn_cast<AllocaInst>(I))
      Slot->replaceAllUsesWith(
          Support.call(B, "allocate_aligned", B.getPtrTy(),
                       {Context, bytesOf(B, *Slot), B.getInt64(Slot->getAlign().value())}));
    else
      Support.call(B, "defer", B.getVoidTy(),
                   {Context, releaserFor(*cast<CallBase>(I)), I->getOperand(0)});
    I->eraseFromParent();
  }
}

void Derivation::build() {
  for (Instruction *Store : Known.Active.droppedStores())
    Told.warn(*Store,
              "an active value is stored in memory that is marked constant, and may be read "
              "back without its derivative; pass that memory with enzyme_dup and a shadow");
  const SmallVector<Function *> TakingPart = filter_to_vector(
      Known.P.functions(), [this](const Function *F) { return Known.Active.isDifferentiated(*F); });
  for (Function *F : TakingPart)
    declare(*F);
  for (Function *F : TakingPart) {
    Sweep Forward(*this, *F);
    Forward.build();
    if (isReverse())
      ReverseBuilder(Forward).build();
    Forward.finish();
  }
  extendLifetimes();
}
