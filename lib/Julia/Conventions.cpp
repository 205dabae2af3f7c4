#include "Julia/Conventions.h"
#include "Support/Names.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace ligase::julia;
using namespace llvm::PatternMatch;

bool julia::isGenericCall(const CallBase &Call) {
  return matchesAny("julia.call julia.call2 julia.call3", calleeName(Call));
}

Value *julia::callPrelude(IRBuilderBase &B, const Twine &Name, Type *Result,
                          ArrayRef<Value *> Operands) {
  FunctionType *Signature = FunctionType::get(Result, typesOf(Operands), false);
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(Name.str(), Signature),
                      Operands);
}

Value *julia::createArrayOnStack(IRBuilderBase &B, ArrayRef<Value *> Pointers) {
  Value *Array = createEntrySlot(B, ArrayType::get(B.getPtrTy(), Pointers.size()));
  for (const auto [I, Pointer] : enumerate(Pointers))
    B.CreateStore(Pointer, B.CreateConstGEP1_64(B.getPtrTy(), Array, I));
  return Array;
}

/// Only the write barrier is needed while the collector is paused.
static void dropCollector(Function &F) {
  for (CallInst *Call : instructionsOf<CallInst>(F)) {
    IRBuilder<> B(Call);
    if (matchesAny("llvm.julia.gc_preserve_* julia.gcroot_flush julia.safepoint",
                   calleeName(*Call)))
      Call->getType()->isVoidTy() ? void(Call->eraseFromParent())
                                  : replaceAndErase(*Call, Constant::getNullValue(Call->getType()));
    else if (calleeName(*Call) == "julia.write_barrier")
      replaceAndErase(*Call,
                      callPrelude(B, "ligase_remember", B.getVoidTy(), {Call->getArgOperand(0)}));
    else if (Call->getOperandBundle("jl_roots")) {
      CallBase *Plain = CallBase::removeOperandBundle(
          Call, F.getContext().getOperandBundleTagID("jl_roots"), Call->getIterator());
      Plain->copyMetadata(*Call);
      replaceAndErase(*Call, Plain);
    }
  }
}

/// Julia does not ask LLVM to inline, and its claims about aliasing need not stay true if that is
/// done. A caller and its callee may put one returned struct in scopes that exclude each other.
static void weakenClaims(Instruction &I) {
  I.setMetadata(LLVMContext::MD_invariant_load, nullptr);
  if (auto *Load = dyn_cast<LoadInst>(&I); Load && Load->getOrdering() == AtomicOrdering::Unordered)
    Load->setAtomic(AtomicOrdering::NotAtomic);
  if (auto *Store = dyn_cast<StoreInst>(&I);
      Store && Store->getOrdering() == AtomicOrdering::Unordered)
    Store->setAtomic(AtomicOrdering::NotAtomic);
  const StringRef Tag = taggedType(I);
  if (matchesAny("jtbaa_array* jtbaa_ptrarraybuf* jtbaa_memory*", Tag))
    return;
  I.setMetadata(LLVMContext::MD_tbaa, nullptr);
  if (Tag == "jtbaa_mutab")
    return;
  I.setMetadata(LLVMContext::MD_alias_scope, nullptr);
  I.setMetadata(LLVMContext::MD_noalias, nullptr);
}

static bool staysInFunction(const Value &Address, const ForeignFunctions &Foreign) {
  return all_of(Address.uses(), [&](const Use &U) {
    const User *By = U.getUser();
    const auto *Call = dyn_cast<CallBase>(By);
    if (isa<GetElementPtrInst>(By) || (Call && calleeName(*Call) == "julia.pointer_from_objref"))
      return staysInFunction(*By, Foreign);
    return isa<LoadInst, MemIntrinsic>(By) ||
           (isa<StoreInst>(By) && U.getOperandNo() == StoreInst::getPointerOperandIndex()) ||
           (Call && Foreign.LinearAlgebra.contains(calleeName(*Call)));
  });
}

/// Moves to the stack each object that is only read, written and handed to BLAS or LAPACK. Every
/// scalar argument of theirs is one, and the rules need to see its value.
static void allocateOnStack(Function &F, const ForeignFunctions &Foreign) {
  constexpr uint64_t ObjectAlignment = 16;
  for (CallInst *Call : instructionsOf<CallInst>(F)) {
    uint64_t Bytes = 0;
    if (calleeName(*Call) != "julia.gc_alloc_obj" ||
        !match(Call->getArgOperand(1), m_ConstantInt(Bytes)) || !staysInFunction(*Call, Foreign))
      continue;
    IRBuilder<> B(Call);
    AllocaInst *Slot = createEntrySlot(B, ArrayType::get(B.getInt8Ty(), Bytes));
    Slot->setAlignment(Align(ObjectAlignment));
    replaceAndErase(*Call, Slot);
  }
}

/// The target takes an array of arguments and their number:
///
///   julia.call(target, f, x...)           target(f, [x...], n)
///   julia.call2(target, method, f, x...)  target(f, [x...], n, method)
///   julia.call3(target, x...)             target([x...], n)
static void expandGenericCall(CallInst &Call) {
  const SmallVector<Value *> All(Call.args());
  ArrayRef<Value *> Rest = All;
  Value *Target = takeFirst(Rest);
  Value *Method = calleeName(Call) == "julia.call2" ? takeFirst(Rest) : nullptr;
  IRBuilder<> B(&Call);
  SmallVector<Value *> Operands;
  if (calleeName(Call) != "julia.call3")
    Operands.push_back(takeFirst(Rest));
  Operands.append({createArrayOnStack(B, Rest), B.getInt32(Rest.size())});
  if (Method)
    Operands.push_back(Method);
  replaceAndErase(Call, B.CreateCall(FunctionType::get(B.getPtrTy(), typesOf(Operands), false),
                                     Target, Operands));
}

/// Keeps a float whose bits are looked at from being loaded as an integer. Julia's IR has no other
/// sign of what memory holds, so arithmetic on those bits would pass for a constant.
static void fenceBits(BitCastInst &Cast) {
  Value *Real = Cast.getOperand(0);
  if ((Real->getType()->isDoubleTy() || Real->getType()->isFloatTy()) && !isa<Constant>(Real) &&
      Cast.getType()->isIntegerTy())
    Cast.setOperand(0, IRBuilder<>(&Cast).CreateArithmeticFence(Real, Real->getType()));
}

/// Each tag is a kind of the one that the access had, and so tells the optimiser nothing new.
void julia::tagIntegers(Function &F) {
  MDBuilder Nodes(F.getContext());
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst, StoreInst>(I) || I.isAtomic() || !getLoadStoreType(&I)->isIntegerTy())
      continue;
    const MDNode *Old = I.getMetadata(LLVMContext::MD_tbaa);
    MDNode *Integer = Nodes.createTBAAScalarTypeNode(
        "long", Old ? cast<MDNode>(Old->getOperand(1)) : Nodes.createTBAARoot("Julia's integers"));
    MDNode *Whole =
        taggedType(I) == "jtbaa_arraybuf" && getLoadStoreType(&I)->getIntegerBitWidth() >= 32
            ? Integer
            : Nodes.createTBAAStructTypeNode("object", {{Integer, 0}});
    I.setMetadata(LLVMContext::MD_tbaa, Nodes.createTBAAStructTagNode(Whole, Integer, 0));
  }
}

void julia::lowerConventions(Function &F, const ForeignFunctions &Foreign) {
  dropCollector(F);
  for_each(instructions(F), weakenClaims);
  allocateOnStack(F, Foreign);
  for (CallInst *Call : instructionsOf<CallInst>(F))
    if (isGenericCall(*Call))
      expandGenericCall(*Call);
  for (BitCastInst *Cast : instructionsOf<BitCastInst>(F))
    fenceBits(*Cast);
}
