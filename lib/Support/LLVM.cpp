#include "Support/LLVM.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/CFG.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace ligase;

BasicBlock::iterator ligase::positionAfter(Value &V) {
  if (auto *A = dyn_cast<Argument>(&V))
    return A->getParent()->getEntryBlock().getFirstInsertionPt();
  return *cast<Instruction>(V).getInsertionPointAfterDef();
}

Value *ligase::valueIfPassed(Value &V, BasicBlock &Through, BasicBlock &At) {
  SSAUpdater Values;
  Values.Initialize(V.getType(), "");
  Values.AddAvailableValue(&At.getParent()->getEntryBlock(), Constant::getNullValue(V.getType()));
  Values.AddAvailableValue(&Through, &V);
  return Values.GetValueAtEndOfBlock(&At);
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

int64_t ligase::offsetOfMember(Type *Aggregate, ArrayRef<unsigned> Path, const DataLayout &DL) {
  Type *Integer = Type::getInt32Ty(Aggregate->getContext());
  SmallVector<Value *> Indices = {ConstantInt::get(Integer, 0)};
  for (const unsigned Index : Path)
    Indices.push_back(ConstantInt::get(Integer, Index));
  return DL.getIndexedOffsetInType(Aggregate, Indices);
}

bool ligase::movesBytes(const Instruction &I) {
  if (!I.getType()->isIntegerTy() || I.getType()->getIntegerBitWidth() % 8 != 0)
    return false;
  const unsigned Bits = I.getType()->getIntegerBitWidth();
  const auto InEachByte = [&](function_ref<bool(unsigned)> Holds) {
    return all_of(seq(Bits / 8), [&](unsigned Byte) { return Holds(8 * Byte); });
  };
  if (isa<TruncInst, ZExtInst>(I))
    return I.getOperand(0)->getType()->getIntegerBitWidth() % 8 == 0;
  if (I.getOpcode() == Instruction::Or) {
    const APInt First = computeKnownBits(I.getOperand(0), I.getDataLayout()).Zero,
                Second = computeKnownBits(I.getOperand(1), I.getDataLayout()).Zero;
    return InEachByte([&](unsigned At) {
      return First.extractBits(8, At).isAllOnes() || Second.extractBits(8, At).isAllOnes();
    });
  }
  const auto *Fixed = I.isBinaryOp() ? dyn_cast<ConstantInt>(I.getOperand(1)) : nullptr;
  if (Fixed && I.isLogicalShift())
    return Fixed->getValue().ult(Bits) && Fixed->getValue().urem(8) == 0;
  return Fixed && I.getOpcode() == Instruction::And && InEachByte([&](unsigned At) {
           const APInt Byte = Fixed->getValue().extractBits(8, At);
           return Byte.isZero() || Byte.isAllOnes();
         });
}

bool ligase::isAlignment(const Instruction &I) {
  const auto *Mask =
      I.getOpcode() == Instruction::And ? dyn_cast<ConstantInt>(I.getOperand(1)) : nullptr;
  return Mask && !Mask->getValue()[0] && Mask->getValue().countr_zero() < 32 &&
         none_of(I.users(), [](const User *By) { return movesBytes(*cast<Instruction>(By)); });
}

StringRef ligase::taggedType(const MDNode *Tag) {
  const auto *Access =
      Tag && Tag->getNumOperands() > 1 ? dyn_cast<MDNode>(Tag->getOperand(1)) : nullptr;
  const auto *Name = Access ? dyn_cast<MDString>(Access->getOperand(0)) : nullptr;
  return Name ? Name->getString() : "";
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
  StringRef Name = calleeName(Call);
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

void ligase::gatherStaticSlots(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  const BasicBlock::iterator Rest = Entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &I : make_early_inc_range(make_range(Rest, Entry.end())))
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
      Slot->moveBefore(Entry, Rest);
}

Value *ligase::bytesOf(IRBuilderBase &B, AllocaInst &Slot) {
  return B.CreateMul(B.CreateZExtOrTrunc(Slot.getArraySize(), B.getInt64Ty()),
                     B.getInt64(Slot.getDataLayout().getTypeAllocSize(Slot.getAllocatedType())));
}

std::string ligase::textOf(const Value &V, ModuleSlotTracker &Slots) {
  std::string Text;
  raw_string_ostream OS(Text);
  V.print(OS, Slots);
  return StringRef(Text).split('\n').first.split(", !").first.trim().str();
}

DenseSet<const BasicBlock *> ligase::blocksThatReturn(Function &F) {
  DenseSet<const BasicBlock *> Found;
  SmallVector<const BasicBlock *> Pending;
  for (const BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator()))
      Pending.push_back(&Block);
  while (!Pending.empty())
    if (const BasicBlock *Next = Pending.pop_back_val(); Found.insert(Next).second)
      append_range(Pending, predecessors(Next));
  return Found;
}

bool ligase::isMultiplyAdd(const Value &V) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  return Call && is_contained({Intrinsic::fma, Intrinsic::fmuladd}, Call->getIntrinsicID());
}
