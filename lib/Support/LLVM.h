// The parts of LLVM that every file uses, and a few questions about IR.
#ifndef LIGASE_SUPPORT_LLVM_H
#define LIGASE_SUPPORT_LLVM_H

#include "Support/Compat.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ligase {

using namespace llvm;

/// A set, or another container, of the members of a range.
template <class Container, class Range> Container collect(Range &&Members) {
  return Container(adl_begin(Members), adl_end(Members));
}

/// Removes the first member of an `ArrayRef`, and returns it.
template <class Array> auto &takeFirst(Array &Rest) {
  return std::exchange(Rest, Rest.drop_front()).front();
}

/// The function that is called, even if the call gives it another type.
inline Function *calleeOf(const CallBase &Call) {
  return dyn_cast<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases());
}

/// Assembly and indirect calls have no name.
inline StringRef calleeName(const CallBase &Call) {
  return calleeOf(Call) ? calleeOf(Call)->getName() : "";
}

inline SmallVector<Type *> typesOf(ArrayRef<Value *> Values) {
  return to_vector(map_range(Values, [](Value *V) { return V->getType(); }));
}

/// Whether `Ty` is or contains a scalar type that satisfies `Test`.
inline bool containsType(Type *Ty, function_ref<bool(Type *)> Test) {
  return Test(Ty) || any_of(Ty->subtypes(), [&](Type *Inner) { return containsType(Inner, Test); });
}

inline bool containsFloat(Type *Ty) {
  return containsType(Ty, [](Type *T) { return T->isFloatingPointTy(); });
}

inline bool containsPointer(Type *Ty) {
  return containsType(Ty, [](Type *T) { return T->isPointerTy(); });
}

/// The number of members of a structure or an array.
inline unsigned memberCount(Type *Aggregate) {
  return Aggregate->isStructTy() ? Aggregate->getStructNumElements()
                                 : unsigned(Aggregate->getArrayNumElements());
}

/// All the instructions of a class in `F`, so that the caller may change `F`.
template <class T> SmallVector<T *> instructionsOf(Function &F) {
  SmallVector<T *> Found;
  for (Instruction &I : instructions(F))
    if (auto *Match = dyn_cast<T>(&I))
      Found.push_back(Match);
  return Found;
}

/// The address, the data and the size of a load, a store or an atomic update.
inline Value &accessedAddress(Instruction &Access) {
  return *Access.getOperand(isa<StoreInst>(Access));
}
inline Value &accessedValue(Instruction &Access) {
  return isa<LoadInst>(Access) ? Access : *Access.getOperand(!isa<StoreInst>(Access));
}
inline uint64_t accessedBytes(Instruction &Access) {
  return Access.getDataLayout().getTypeStoreSize(accessedValue(Access).getType());
}

/// The blocks from which a return can be reached.
DenseSet<const BasicBlock *> blocksThatReturn(Function &F);

/// The first place at which `V`, an argument or an instruction, can be used.
BasicBlock::iterator positionAfter(Value &V);

/// What is `V` at the end of `At` if control has passed through `Through`, where `V` is available,
/// and otherwise zero.
Value *valueIfPassed(Value &V, BasicBlock &Through, BasicBlock &At);

/// A stack slot in the entry block of the function that `B` is in.
AllocaInst *createEntrySlot(IRBuilderBase &B, Type *Ty);

/// Moves the slots of fixed size to the start of the entry block. If that were split before one, it
/// would be allocated at run time, and not be promoted to a register.
void gatherStaticSlots(Function &F);

/// The size of a stack slot.
Value *bytesOf(IRBuilderBase &B, AllocaInst &Slot);

/// `New` may be null if `Old` has no result or no uses.
inline void replaceAndErase(Instruction &Old, Value *New) {
  if (New && !Old.getType()->isVoidTy())
    Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

/// A call or an invoke of `Callee`, whichever `Old` is, placed before `Old`.
CallBase *createCallLike(CallBase &Old, FunctionCallee Callee, ArrayRef<Value *> Operands);

/// The offset and type of each float in `Ty`.
SmallVector<std::pair<uint64_t, Type *>> floatsIn(Type *Ty, const DataLayout &DL);

/// The offset of the member of an aggregate that `Path` leads to.
int64_t offsetOfMember(Type *Aggregate, ArrayRef<unsigned> Path, const DataLayout &DL);

/// Whether `I` only cuts whole bytes out of an integer, moves them, or puts them together.
bool movesBytes(const Instruction &I);
/// Whether `I` clears low bits of an integer for another purpose than to put others there.
bool isAlignment(const Instruction &I);

/// The name of the type that a TBAA tag gives to an access. It is empty if there is none.
StringRef taggedType(const MDNode *Tag);
inline StringRef taggedType(const Instruction &Access) {
  return taggedType(Access.getMetadata(LLVMContext::MD_tbaa));
}

/// The first bytes of `V` as a value of type `Ty`.
Value *reinterpret(IRBuilderBase &B, Value *V, Type *Ty);

/// A structure of `Members`.
Value *createStruct(IRBuilderBase &B, ArrayRef<Value *> Members);

/// Whether `F` returns its result through its first parameter.
inline bool hasHiddenResult(const Function &F) {
  return !F.arg_empty() && F.hasParamAttribute(0, Attribute::StructRet);
}

/// What `F` returns, either way.
inline Type *resultTypeOf(const Function &F) {
  return hasHiddenResult(F) ? F.getParamStructRetType(0) : F.getReturnType();
}

/// A call with the convention and the parameter attributes that `Callee` is declared with.
CallInst *createPlainCall(IRBuilderBase &B, Function &Callee, ArrayRef<Value *> Operands);

/// Emits `Body` for each 64-bit integer from 0 up to `Count`, and leaves `B` after the loop.
void createStepLoop(IRBuilderBase &B, Value *Count, function_ref<void(Value *)> Body);

/// For a packed x86 intrinsic, its operation without the instruction set and the width.
std::string x86Operation(const CallBase &Call);

/// An instruction or an argument as IR, on one line and without metadata.
std::string textOf(const Value &V, ModuleSlotTracker &Slots);

/// A function's name as its author wrote it.
std::string sourceName(const Value &Named);

/// Whether a symbol belongs to Ligase's own headers, which users need not hear of.
bool isGlue(StringRef Symbol);

/// Whether `V` is a * b + c, by either intrinsic.
bool isMultiplyAdd(const Value &V);

} // namespace ligase

#endif
