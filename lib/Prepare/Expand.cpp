// Rewrites single instructions into plainer ones, so that the analyses and the
// builders meet each idea in one spelling.
#include "Library/Calls.h"
#include "Library/Formats.h"
#include "Prepare/Form.h"
#include "Prepare/Normalize.h"
#include "Prepare/Strings.h"
#include "Prepare/Variadics.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

static Value *memberAddress(IRBuilderBase &B, Type *Ty, Value *Address, unsigned Member) {
  return B.CreateConstInBoundsGEP2_32(Ty, Address, 0, Member);
}

static Value *loadByMembers(IRBuilderBase &B, Type *Ty, Value *Address) {
  if (!Ty->isAggregateType())
    return B.CreateAlignedLoad(Ty, Address, Align(1));
  Value *Whole = PoisonValue::get(Ty);
  for (unsigned I = 0; I < memberCount(Ty); ++I)
    Whole = B.CreateInsertValue(
        Whole,
        loadByMembers(B, ExtractValueInst::getIndexedType(Ty, I), memberAddress(B, Ty, Address, I)),
        I);
  return Whole;
}

static void storeByMembers(IRBuilderBase &B, Value *Whole, Value *Address) {
  Type *Ty = Whole->getType();
  if (!Ty->isAggregateType()) {
    B.CreateAlignedStore(Whole, Address, Align(1));
    return;
  }
  for (unsigned I = 0; I < memberCount(Ty); ++I)
    storeByMembers(B, B.CreateExtractValue(Whole, I), memberAddress(B, Ty, Address, I));
}

/// A masked load, store, gather or scatter becomes a branch for each lane.
static void expandMasked(IntrinsicInst &Call, bool IsStore) {
  Value *Addresses = Call.getArgOperand(IsStore);
  Value *Mask = Call.getArgOperand(1 + IsStore + OperandsBeforeMask);
  Value *Data = Call.getArgOperand(IsStore ? 0 : 2 + OperandsBeforeMask);
  auto *Vector = cast<FixedVectorType>(Data->getType());
  Type *Element = Vector->getElementType();
  for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
    IRBuilder<> B(&Call);
    BasicBlock *Before = Call.getParent();
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateExtractElement(Mask, Lane), &Call, false));
    Value *Address = Addresses->getType()->isVectorTy()
                         ? B.CreateExtractElement(Addresses, Lane)
                         : B.CreateConstGEP1_32(Element, Addresses, Lane);
    if (IsStore) {
      B.CreateAlignedStore(B.CreateExtractElement(Data, Lane), Address, Align(1));
      continue;
    }
    Value *Filled =
        B.CreateInsertElement(Data, B.CreateAlignedLoad(Element, Address, Align(1)), Lane);
    PHINode *Merged = PHINode::Create(Vector, 2, "", Call.getParent()->begin());
    Merged->addIncoming(Filled, B.GetInsertBlock());
    Merged->addIncoming(Data, Before);
    Data = Merged;
  }
  replaceAndErase(Call, Data);
}

/// A reduction becomes a chain over the lanes, from `Start` if there is one.
static Value *foldLanes(IRBuilderBase &B, Value *Start, Value *Vector,
                        function_ref<Value *(Value *, Value *)> Combine) {
  for (unsigned Lane = 0; Lane < cast<FixedVectorType>(Vector->getType())->getNumElements();
       ++Lane) {
    Value *Next = B.CreateExtractElement(Vector, Lane);
    Start = Start ? Combine(Start, Next) : Next;
  }
  return Start;
}

static Value *pairOf(IRBuilderBase &B, Type *Ty, Value *First, Value *Second) {
  return B.CreateInsertValue(B.CreateInsertValue(PoisonValue::get(Ty), First, 0), Second, 1);
}

static void expandIntrinsic(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  const auto Operand = [&](unsigned I) { return Call.getArgOperand(I); };
  const auto Unary = [&](Intrinsic::ID Id) { return B.CreateUnaryIntrinsic(Id, Operand(0)); };
  const auto Reduce = [&](Intrinsic::ID Id) {
    replaceAndErase(Call, foldLanes(B, nullptr, Operand(0), [&](Value *X, Value *Y) {
                      return B.CreateBinaryIntrinsic(Id, X, Y);
                    }));
  };
  switch (Call.getIntrinsicID()) {
  // Hints that would not hold once stack slots outlive their function.
  case Intrinsic::lifetime_start:
  case Intrinsic::lifetime_end:
  case Intrinsic::invariant_end:
  case Intrinsic::assume:
  case FakeUseId:
  case Intrinsic::sideeffect:
  case Intrinsic::var_annotation:
  case Intrinsic::experimental_noalias_scope_decl:
    return replaceAndErase(Call, nullptr);
  case Intrinsic::vacopy:
    B.CreateMemCpy(Operand(0), Align(8), Operand(1), Align(8), ArgumentListBytes);
    [[fallthrough]];
  case Intrinsic::vaend:
    return replaceAndErase(Call, nullptr);
  case Intrinsic::invariant_start:
    return replaceAndErase(Call, PoisonValue::get(Call.getType()));
  case Intrinsic::expect:
  case Intrinsic::expect_with_probability:
  case Intrinsic::launder_invariant_group:
  case Intrinsic::ptr_annotation:
    return replaceAndErase(Call, Operand(0));
  case Intrinsic::strip_invariant_group:
    return isShortString(Call) ? void() : replaceAndErase(Call, Operand(0));
  case SinCosId:
    return replaceAndErase(Call,
                           pairOf(B, Call.getType(), Unary(Intrinsic::sin), Unary(Intrinsic::cos)));
  case ModfId: {
    // The fraction is s (s x - s trunc x) for the sign s of x, which a zero then has too.
    Type *Ty = Operand(0)->getType();
    Value *Whole = Unary(Intrinsic::trunc);
    Value *Sign = B.CreateCopySign(ConstantFP::get(Ty, 1), Operand(0));
    Value *Size = B.CreateFMul(Sign, Operand(0));
    Size = B.CreateFSub(Size, B.CreateFMul(Sign, Whole));
    Size = B.CreateSelect(B.createIsFPClass(Whole, fcInf), Constant::getNullValue(Ty), Size);
    return replaceAndErase(Call, pairOf(B, Call.getType(), B.CreateFMul(Sign, Size), Whole));
  }
  case Intrinsic::frexp: {
    // A copy without a derivative finds the exponent, and the fraction is scaled by that.
    if (Call.hasFnAttr(InertAttribute))
      return;
    auto *Copy = cast<CallInst>(B.Insert(Call.clone()));
    Copy->addFnAttr(Attribute::get(Call.getContext(), InertAttribute));
    Value *Exponent = B.CreateExtractValue(Copy, 1);
    return replaceAndErase(
        Call,
        pairOf(B, Call.getType(), B.CreateLdexp(Operand(0), B.CreateNeg(Exponent)), Exponent));
  }
  case Intrinsic::vector_reduce_fmul:
    return replaceAndErase(Call, foldLanes(B, Operand(0), Operand(1),
                                           [&](Value *X, Value *Y) { return B.CreateFMul(X, Y); }));
  case Intrinsic::vector_reduce_fmax:
    return Reduce(Intrinsic::maxnum);
  case Intrinsic::vector_reduce_fmin:
    return Reduce(Intrinsic::minnum);
  case Intrinsic::vector_reduce_fmaximum:
    return Reduce(Intrinsic::maximum);
  case Intrinsic::vector_reduce_fminimum:
    return Reduce(Intrinsic::minimum);
  case Intrinsic::masked_load:
  case Intrinsic::masked_gather:
    return expandMasked(Call, false);
  case Intrinsic::masked_store:
  case Intrinsic::masked_scatter:
    return expandMasked(Call, true);
  default:
    return;
  }
}

/// Gives a routine its addresses as pointers, where the caller has them as integers.
static void passAddressesAsPointers(CallBase &Call, const RoutineCall &Decoded) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Operands(Call.args());
  for (const unsigned Position : Decoded.addressOperands())
    Operands[Position] = B.CreateBitOrPointerCast(Operands[Position], B.getPtrTy());
  if (equal(Operands, Call.args()))
    return;
  auto *Signature = FunctionType::get(Call.getType(), typesOf(Operands), false);
  replaceAndErase(Call, createCallLike(Call, {Signature, Call.getCalledOperand()}, Operands));
}

/// The C library's moves, when the front end has left them as calls.
static void expandLibraryMove(CallInst &Call, StringRef Name) {
  if (Call.arg_size() < 3 || !Call.getArgOperand(0)->getType()->isPointerTy())
    return;
  IRBuilder<> B(&Call);
  Value *To = Call.getArgOperand(0), *From = Call.getArgOperand(1), *Bytes = Call.getArgOperand(2);
  if (is_contained({"memcpy", "memmove", "__memcpy_chk", "__memmove_chk"}, Name))
    B.CreateMemMove(To, Align(1), From, Align(1), Bytes);
  else if (is_contained({"memset", "__memset_chk"}, Name))
    B.CreateMemSet(To, B.CreateTrunc(From, B.getInt8Ty()), Bytes, Align(1));
  else
    return;
  replaceAndErase(Call, To);
}

/// The type of float that a conversion of scanf stores, or null.
static Type *scannedFloat(const FormatConversion &Conversion, LLVMContext &Ctx) {
  return !StringRef("aAeEfFgG").contains(Conversion.Letter) ? nullptr
         : Conversion.Modifiers.contains('L')               ? Type::getX86_FP80Ty(Ctx)
         : Conversion.Modifiers.contains('l')               ? Type::getDoubleTy(Ctx)
                                                            : Type::getFloatTy(Ctx);
}

/// Floats are scanned into variables of their own, and stored from there like any constant.
static void expandScan(CallInst &Call) {
  const unsigned First = Call.getFunctionType()->getNumParams();
  if (First == 0 || Call.hasFnAttr(InertAttribute))
    return;
  auto Conversions =
      conversionsIn(*Call.getArgOperand(First - 1), FormatConversion::Dialect::Scanning);
  // With these the result does not count the operands that are stored.
  if (!Conversions || any_of(*Conversions, [](const FormatConversion &Each) {
        return Each.Letter == 'n' || Each.Modifiers.contains('$');
      }))
    return;
  Call.addFnAttr(Attribute::get(Call.getContext(), InertAttribute));
  erase_if(*Conversions, [](const FormatConversion &Each) { return Each.Modifiers.contains('*'); });
  for (const auto [Position, Conversion] : enumerate(*Conversions)) {
    Type *Ty = scannedFloat(Conversion, Call.getContext());
    if (!Ty || First + Position >= Call.arg_size())
      continue;
    IRBuilder<> B(Call.getNextNode());
    Value *Target = Call.getArgOperand(First + Position), *Scanned = createEntrySlot(B, Ty);
    Call.setArgOperand(First + Position, Scanned);
    Value *IsStored = B.CreateICmpSGT(&Call, ConstantInt::get(Call.getType(), Position));
    B.SetInsertPoint(SplitBlockAndInsertIfThen(IsStored, B.GetInsertPoint(), false));
    B.CreateStore(B.CreateLoad(Ty, Scanned), Target);
  }
}

static bool isOnlyAComment(const CallBase &Call) {
  const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  if (!Assembly || !Call.getType()->isVoidTy())
    return false;
  const StringRef Text = Assembly->getAsmString();
  return !Text.contains('\n') && (Text.trim().empty() || Text.trim().starts_with("#"));
}

static void expandCall(CallBase &Given) {
  if (IRBuilder<> B(&Given); isa<CallInst>(Given))
    if (Value *Plain = expandX86(B, cast<CallInst>(Given)))
      return replaceAndErase(Given, Plain);
  if (isa<IntrinsicInst>(Given) && !isa<InvokeInst>(Given))
    return expandIntrinsic(cast<IntrinsicInst>(Given));
  CallBase *Call = &Given;
  if (IRBuilder<> B(Call); isa<CallInst>(Call) && Call->hasFnAttr(IterAttribute))
    return replaceAndErase(
        *Call, B.CreateAdd(B.CreateSExtOrTrunc(Call->getArgOperand(0), Call->getType()),
                           B.CreateSExtOrTrunc(Call->getArgOperand(1), Call->getType())));
  const CallMeaning Meaning = CallMeaning::of(*Call);
  if (auto *Invoke = dyn_cast<InvokeInst>(Call); Invoke && (Meaning.Routine || Meaning.Math))
    Call = changeToCall(Invoke);
  if (Meaning.Routine) {
    Meaning.Routine->describe(*calleeOf(*Call));
    return passAddressesAsPointers(*Call, *Meaning.Routine);
  }
  auto *Plain = dyn_cast<CallInst>(Call);
  if (!Plain)
    return;
  // Derivative code may follow any call, and use the caller's stack.
  Plain->setTailCallKind(CallInst::TCK_None);
  // One that clobbers memory stays, since the program may rely on it as a barrier.
  if (isOnlyAComment(*Plain) &&
      StringRef(cast<InlineAsm>(Plain->getCalledOperand())->getConstraintString())
          .contains("~{memory}"))
    return Plain->addFnAttr(Attribute::get(Plain->getContext(), InertAttribute));
  if (isOnlyAComment(*Plain))
    return replaceAndErase(*Plain, nullptr);
  const Function *Callee = calleeOf(*Plain);
  if (!Callee || !Callee->isDeclaration())
    return;
  if (Callee->isVarArg() && Callee->getName().ends_with("scanf") && Plain->getType()->isIntegerTy())
    return expandScan(*Plain);
  expandLibraryMove(*Plain, Callee->getName());
}

/// Two shifts that only clear bits become a mask, as they do under the optimiser. Programs align
/// addresses and take tags off them so.
static Value *asMask(IRBuilderBase &B, Instruction &I) {
  using namespace PatternMatch;
  Value *X = nullptr;
  const APInt *First = nullptr, *Second = nullptr;
  if (!I.getType()->isIntegerTy(64) || !I.isBinaryOp() || !match(I.getOperand(1), m_APInt(Second)))
    return nullptr;
  const APInt Ones = APInt::getAllOnes(64);
  if (match(&I, m_Shl(m_Shr(m_Value(X), m_APInt(First)), m_Value())) && *First == *Second)
    return B.CreateAnd(X, Ones.shl(*First));
  if (match(&I, m_LShr(m_Shl(m_Value(X), m_APInt(First)), m_Value())) && *First == *Second)
    return B.CreateAnd(X, Ones.lshr(*First));
  if (match(&I, m_Mul(m_UDiv(m_Value(X), m_Power2(First)), m_Value())) && *First == *Second)
    return B.CreateAnd(X, -*First);
  return nullptr;
}

/// The optimiser aligns an address after cutting it in two, if it is cut anyway. This aligns it
/// whole.
static Value *asWholeAlignment(IRBuilderBase &B, Instruction &I) {
  using namespace PatternMatch;
  Value *Whole = nullptr;
  const APInt *Mask = nullptr;
  const auto Address = m_PtrToInt(m_Value());
  if (!I.getType()->isIntegerTy() || !match(&I, m_And(m_Trunc(m_Value(Whole)), m_APInt(Mask))) ||
      !Mask->isNegatedPowerOf2() || !Whole->getType()->isIntegerTy(64) ||
      !match(Whole, m_CombineOr(Address, m_BinOp(Address, m_ConstantInt()))))
    return nullptr;
  return B.CreateTrunc(B.CreateAnd(Whole, Mask->sext(64)), I.getType());
}

void ligase::expandInstructions(Function &F) {
  const auto All = to_vector_of<WeakVH>(instructionsOf<Instruction>(F));
  for (Value *Remaining : All) {
    auto *I = cast_or_null<Instruction>(Remaining);
    if (!I)
      continue;
    IRBuilder<> B(I);
    // These scopes mean nothing without their declarations, which go below.
    I->setMetadata(LLVMContext::MD_alias_scope, nullptr);
    I->setMetadata(LLVMContext::MD_noalias, nullptr);
    // What `omp simd` demands of the primal's loop cannot be demanded of a sweep.
    if (MDNode *Hints = I->getMetadata(LLVMContext::MD_loop);
        Hints && findOptionMDForLoopID(Hints, "llvm.loop.vectorize.enable"))
      I->setMetadata(LLVMContext::MD_loop, nullptr);
    // An address that was computed as an integer may lie before its array. Inlining brings the two
    // together, and the flags would then tell the optimiser that the last entries are not accessed.
    if (isa<GetElementPtrInst>(I) && isa<IntToPtrInst>(getUnderlyingObject(I)))
      I->dropPoisonGeneratingFlags();
    if (auto *Move = dyn_cast<MemTransferInst>(I))
      outlineTextMove(*Move);
    else if (auto *Call = dyn_cast<CallBase>(I))
      expandCall(*Call);
    else if (Value *Masked = asMask(B, *I))
      replaceAndErase(*I, Masked);
    else if (Value *Aligned = asWholeAlignment(B, *I))
      replaceAndErase(*I, Aligned);
    else if (auto *Load = dyn_cast<LoadInst>(I); Load && Load->getType()->isAggregateType())
      replaceAndErase(*Load, loadByMembers(B, Load->getType(), Load->getPointerOperand()));
    else if (auto *Store = dyn_cast<StoreInst>(I);
             Store && Store->getValueOperand()->getType()->isAggregateType()) {
      storeByMembers(B, Store->getValueOperand(), Store->getPointerOperand());
      replaceAndErase(*Store, nullptr);
    }
  }
}
