#include "Support/LLVM.h"

#include "llvm/Demangle/Demangle.h"

using namespace ligase;

BasicBlock::iterator ligase::positionAfter(Value &V) {
  if (auto *A = dyn_cast<Argument>(&V))
    return A->getParent()->getEntryBlock().getFirstInsertionPt();
  return *cast<Instruction>(V).getInsertionPointAfterDef();
}

AllocaInst *ligase::createEntrySlot(IRBuilderBase &B, Type *Ty) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
}

CallBase *ligase::createCallLike(CallBase &Old, FunctionCallee Callee, ArrayRef<Value *> Operands) {
  IRBuilder<> B(&Old);
  if (auto *Invoke = dyn_cast<InvokeInst>(&Old))
    return B.CreateInvoke(Callee, Invoke->getNormalDest(), Invoke->getUnwindDest(), Operands);
  return B.CreateCall(Callee, Operands);
}

SmallVector<std::pair<uint64_t, Type *>> ligase::floatsIn(Type *Ty, const DataLayout &DL) {
  if (Ty->isFloatingPointTy())
    return {{0, Ty}};
  SmallVector<std::pair<uint64_t, Type *>> Found;
  auto *Struct = dyn_cast<StructType>(Ty);
  const auto *Vector = dyn_cast<FixedVectorType>(Ty);
  const unsigned Count = Vector                  ? Vector->getNumElements()
                         : Ty->isAggregateType() ? memberCount(Ty)
                                                 : 0;
  for (unsigned I = 0; I < Count; ++I) {
    Type *Member = Ty->getContainedType(Struct ? I : 0);
    const uint64_t At =
        Struct ? DL.getStructLayout(Struct)->getElementOffset(I) : I * DL.getTypeAllocSize(Member);
    for (const auto &[Offset, Real] : floatsIn(Member, DL))
      Found.emplace_back(At + Offset, Real);
  }
  return Found;
}

Value *ligase::reinterpret(IRBuilderBase &B, Value *V, Type *Ty) {
  if (V->getType() == Ty)
    return V;
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  AllocaInst *Memory = createEntrySlot(
      B, DL.getTypeAllocSize(Ty) < DL.getTypeAllocSize(V->getType()) ? V->getType() : Ty);
  B.CreateAlignedStore(V, Memory, Align(1));
  return B.CreateAlignedLoad(Ty, Memory, Align(1));
}

Value *ligase::createStruct(IRBuilderBase &B, ArrayRef<Value *> Members) {
  Value *Whole = PoisonValue::get(StructType::get(B.getContext(), typesOf(Members)));
  for (const auto [I, Member] : enumerate(Members))
    Whole = B.CreateInsertValue(Whole, Member, I);
  return Whole;
}

CallInst *ligase::createPlainCall(IRBuilderBase &B, Function &Callee, ArrayRef<Value *> Operands) {
  CallInst *Call = B.CreateCall(&Callee, Operands);
  Call->setCallingConv(Callee.getCallingConv());
  Call->setAttributes(Callee.getAttributes().removeFnAttributes(B.getContext()));
  return Call;
}

void ligase::createStepLoop(IRBuilderBase &B, Value *Count, function_ref<void(Value *)> Body) {
  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *Head = BasicBlock::Create(B.getContext(), "", Before->getParent()),
             *After = BasicBlock::Create(B.getContext(), "", Before->getParent());
  B.CreateCondBr(B.CreateICmpSGT(Count, B.getInt64(0)), Head, After);
  B.SetInsertPoint(Head);
  PHINode *Step = B.CreatePHI(B.getInt64Ty(), 2);
  Step->addIncoming(B.getInt64(0), Before);
  Body(Step);
  Value *Next = B.CreateNSWAdd(Step, B.getInt64(1));
  Step->addIncoming(Next, B.GetInsertBlock());
  B.CreateCondBr(B.CreateICmpSLT(Next, Count), Head, After);
  B.SetInsertPoint(After);
}

std::string ligase::x86Operation(const CallBase &Call) {
  StringRef Name = calleeOf(Call) ? calleeOf(Call)->getName() : "";
  if (!Name.consume_front("llvm.x86."))
    return "";
  Name = Name.split('.').second;
  Name.consume_front("mask.");
  const auto [Operation, Rest] = Name.split('.');
  // Scalar forms pass their other lanes through. Some conversions have a name of two parts.
  if (Rest.starts_with("ss") || Rest.starts_with("sd"))
    return "";
  return (Operation +
          (Operation.starts_with("cvt") && Rest.contains("2dq") ? Rest.split('.').first : ""))
      .str();
}

std::string ligase::sourceName(const Value &Named) {
  const StringRef Symbol = Named.getName();
  const StringRef Stem = Symbol.starts_with("llvm.") ? Symbol : Symbol.split('.').first;
  // Flang's names are in lower case, after the scopes that hold them.
  if (Stem.starts_with("_Q"))
    return Stem == "_QQmain"
               ? "the main program"
               : Stem.substr(Stem.find_last_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1).str();
  return demangle(Stem);
}

bool ligase::isGlue(StringRef Symbol) {
  return any_of(ArrayRef<StringRef>{"_ZN6ligase", "_ZNK6ligase", "_ZZN6ligase", "_ZZNK6ligase",
                                    "_ZN6enzyme", "_ZZN6enzyme", "_ZSt6invoke", "_ZSt8__invoke",
                                    "_ZSt13__invoke_impl", "ligase_detail", "ligase."},
                [&](StringRef Prefix) { return Symbol.starts_with(Prefix); });
}
