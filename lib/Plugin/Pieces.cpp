#include "Plugin/Pieces.h"
#include "Support/Options.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace ligase;

/// With more values that enter or leave a piece, its call would slow it down.
static constexpr size_t MostValues = 50;

/// In instructions.
static size_t smallestPiece() { return options::cutsFinely() ? 20 : 400; }
static size_t largestPiece() { return 4 * smallestPiece(); }
static size_t largestUncut() { return 20 * smallestPiece(); }

static bool isMovable(const Instruction &I) {
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I);
  if (Intrinsic &&
      is_contained({Intrinsic::frameaddress, Intrinsic::stacksave, Intrinsic::stackrestore},
                   Intrinsic->getIntrinsicID()))
    return false;
  return !isa<AllocaInst, InvokeInst, ReturnInst>(I) && !I.isEHPad() &&
         none_of(I.operand_values(), [](const Value *Operand) {
           return Operand->getType()->isPointerTy() &&
                  isa<AllocaInst>(getUnderlyingObject(Operand));
         });
}

/// Splits from the end, since a split takes time for each instruction that it moves.
static void splitLongBlocks(Function &F) {
  const size_t Length = smallestPiece();
  for (BasicBlock &Block : make_early_inc_range(F)) {
    SmallVector<Instruction *> Starts;
    for (const auto [Position, I] :
         enumerate(make_range(Block.getFirstNonPHIOrDbgOrAlloca(), Block.end())))
      if ((Position + 1) % Length == 0 && isMovable(I))
        Starts.push_back(&I);
    for (Instruction *Start : reverse(Starts))
      Block.splitBasicBlock(Start);
  }
}

/// The first few of `Blocks`, if those are enough, have no cycle, and are entered at one place and
/// left for one. The blocks are in reverse post-order.
static ArrayRef<BasicBlock *> pieceAtStartOf(ArrayRef<BasicBlock *> Blocks,
                                             const DenseMap<const BasicBlock *, size_t> &Movable) {
  SmallPtrSet<const BasicBlock *, 32> Inside, Exits;
  size_t Size = 0;
  for (const BasicBlock *Block : Blocks) {
    const auto IsInside = [&](const BasicBlock *Other) { return Inside.contains(Other); };
    if (!Movable.contains(Block) || Size > largestPiece() ||
        (!Inside.empty() && !all_of(predecessors(Block), IsInside)))
      break;
    Size += Movable.lookup(Block);
    Inside.insert(Block), Exits.erase(Block);
    if (any_of(successors(Block), IsInside))
      break;
    for (const BasicBlock *Next : successors(Block))
      if (!isa<UnreachableInst>(Next->getTerminator()))
        Exits.insert(Next);
    if (Size >= smallestPiece() && Exits.size() == 1)
      return Blocks.take_front(Inside.size());
  }
  return {};
}

SmallVector<Function *> ligase::cutIntoPieces(Function &F, FunctionAnalysisManager &Analyses) {
  if (F.getInstructionCount() <= largestUncut())
    return {};
  Analyses.invalidate(F, SROAPass(SROAOptions::ModifyCFG).run(F, Analyses));
  Analyses.invalidate(F, EarlyCSEPass().run(F, Analyses));
  if (F.getInstructionCount() <= largestUncut())
    return {};
  splitLongBlocks(F);
  const SmallVector<BasicBlock *> Order = to_vector(ReversePostOrderTraversal<Function *>(&F));
  DenseMap<const BasicBlock *, size_t> Movable;
  for (const BasicBlock *Block : drop_begin(Order))
    if (all_of(*Block, isMovable))
      Movable[Block] = Block->size();
  SmallVector<ArrayRef<BasicBlock *>> Planned;
  for (ArrayRef<BasicBlock *> Rest = Order; !Rest.empty();) {
    const ArrayRef<BasicBlock *> Blocks = pieceAtStartOf(Rest, Movable);
    if (!Blocks.empty())
      Planned.push_back(Blocks);
    Rest = Rest.drop_front(std::max<size_t>(Blocks.size(), 1));
  }

  SmallVector<Function *> Pieces;
  const CodeExtractorAnalysisCache Cache(F);
  for (const ArrayRef<BasicBlock *> Blocks : Planned) {
    CodeExtractor Extractor(Blocks);
    SetVector<Value *> Inputs, Outputs;
    Extractor.findInputsOutputs(Inputs, Outputs, {});
    if (Inputs.size() + Outputs.size() > MostValues)
      continue;
    if (Function *Piece = Extractor.extractCodeRegion(Cache)) {
      Piece->removeFnAttr(Attribute::AlwaysInline);
      Piece->addFnAttr(Attribute::NoInline);
      Pieces.push_back(Piece);
    }
  }
  Analyses.invalidate(F, PreservedAnalyses::none());
  return Pieces;
}
