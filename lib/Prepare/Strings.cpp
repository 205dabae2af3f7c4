#include "Prepare/Strings.h"
#include "Library/Marks.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

static constexpr StringLiteral ShortStringAttribute = "ligase-short-string",
                               TextAttribute = "ligase-text";
static constexpr StringLiteral TextMoverName = "ligase_move_text";

/// A string is a pointer, a length, and a union of the buffer and the capacity.
static bool addressesBuffer(const Instruction &I) {
  const auto *Step = dyn_cast<GetElementPtrInst>(&I);
  const auto *Whole = Step ? dyn_cast<StructType>(Step->getSourceElementType()) : nullptr;
  if (!Whole || !Whole->hasName() || Whole->getNumElements() != 3 || Step->getNumIndices() != 2)
    return false;
  StringRef Name = Whole->getName();
  return Name.consume_front("class.std::__cxx11::basic_string") &&
         (Name.empty() || Name.starts_with(".")) && match(Step->getOperand(2), m_SpecificInt(2));
}

bool ligase::isShortString(const Value &V) {
  return isa<CallInst>(V) && cast<CallInst>(V).getAttributes().hasFnAttr(ShortStringAttribute);
}

void ligase::markStrings(Function &F) {
  const bool MovesText = is_contained(
      {"_ZNSt11char_traitsIcE4copyEPcPKcm", "_ZNSt11char_traitsIcE4moveEPcPKcm"}, F.getName());
  for (Instruction &I : instructions(F)) {
    if (auto *Move = dyn_cast<MemTransferInst>(&I); Move && MovesText)
      Move->addFnAttr(Attribute::get(F.getContext(), TextAttribute));
    if (!addressesBuffer(I) || any_of(I.users(), [](const User *By) { return isShortString(*By); }))
      continue;
    IRBuilder<> B(I.getNextNode());
    auto *Mark = cast<CallInst>(B.CreateStripInvariantGroup(&I));
    Mark->addFnAttr(Attribute::get(F.getContext(), ShortStringAttribute));
    I.replaceUsesWithIf(Mark, [Mark](const Use &U) { return U.getUser() != Mark; });
  }
}

/// It has a body, but the analyses know it by its name.
static Function &textMover(Module &M) {
  if (Function *Known = M.getFunction(TextMoverName))
    return *Known;
  IRBuilder<> B(M.getContext());
  Function &Mover = *Function::Create(
      FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy(), B.getInt64Ty()}, false),
      GlobalValue::InternalLinkage, TextMoverName, M);
  Mover.addFnAttr(LikeAttribute, TextMoverName);
  Mover.setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", &Mover));
  B.CreateMemMove(Mover.getArg(0), Align(), Mover.getArg(1), Align(), Mover.getArg(2));
  B.CreateRetVoid();
  return Mover;
}

void ligase::outlineTextMove(MemTransferInst &Move) {
  if (!Move.getAttributes().hasFnAttr(TextAttribute))
    return;
  IRBuilder<> B(&Move);
  CallInst *Call = B.CreateCall(&textMover(*Move.getModule()),
                                {Move.getRawDest(), Move.getRawSource(), Move.getLength()});
  Call->copyMetadata(Move);
  Move.eraseFromParent();
}

bool ligase::unmarkStrings(Module &M) {
  bool Changed = false;
  for (Function &F : M)
    if (F.getIntrinsicID() == Intrinsic::strip_invariant_group)
      for (User *Mark : make_early_inc_range(F.users()))
        if (isShortString(*Mark)) {
          Mark->replaceAllUsesWith(Mark->getOperand(0));
          cast<Instruction>(Mark)->eraseFromParent();
          Changed = true;
        }
  return Changed;
}
