#include "Shortcuts/Sides.h"
#include "Library/Calls.h"
#include "Prepare/Cloner.h"
#include "Prepare/Normalize.h"

#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;

static constexpr size_t MostFilledBytes = 256;

static constexpr StringLiteral SpecialEndName = "ligase.special_end",
                               GeneralEndName = "ligase.general_end";

using BlockSet = SmallSetVector<BasicBlock *, 8>;

static BlockSet blocksBetween(BasicBlock &First, const BasicBlock &Join, const LiveBlocks &Live) {
  BlockSet Found;
  if (&First != &Join)
    Found.insert(&First);
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (BasicBlock *To : successors(Found[Next]))
      if (To != &Join && Live.Positions.contains(To))
        Found.insert(To);
  return Found;
}

namespace {

/// The blocks that run after one outcome of the branch in `From`.
struct Side {
  /// Whether the edge from `Block` is one of this side's.
  bool comesFrom(BasicBlock *Block, const BasicBlock *To) const {
    return Blocks.contains(Block) || (Block == From && To == First);
  }

  void addInputs(const BasicBlock &Join, SetVector<Value *> &Inputs) const;
  void copy(IRBuilderBase &B, BasicBlock &Join, ValueToValueMapTy &Map, StringRef EndName) const;

  BasicBlock *From, *First;
  BlockSet Blocks;
};

} // namespace

void Side::addInputs(const BasicBlock &Join, SetVector<Value *> &Inputs) const {
  const auto AddOperands = [&](const Instruction &I) {
    const auto *Phi = dyn_cast<PHINode>(&I);
    for (const Use &Operand : I.operands()) {
      auto *Defined = dyn_cast<Instruction>(Operand);
      if ((Defined ? !Blocks.contains(Defined->getParent()) : isa<Argument>(Operand)) &&
          (!Phi || comesFrom(Phi->getIncomingBlock(Operand), Phi->getParent())))
        Inputs.insert(Operand);
    }
  };
  for (const BasicBlock *Block : Blocks)
    for_each(*Block, AddOperands);
  for_each(Join.phis(), AddOperands);
}

/// Leaves `B` after the call that ends the side. A path that stops the program becomes a trap.
void Side::copy(IRBuilderBase &B, BasicBlock &Join, ValueToValueMapTy &Map,
                StringRef EndName) const {
  Function &Into = *B.GetInsertBlock()->getParent();
  SmallVector<BasicBlock *> Copies;
  for (const BasicBlock *Block : Blocks)
    Map[Block] = Copies.emplace_back(CloneBasicBlock(Block, Map, "", &Into));
  BasicBlock *End = BasicBlock::Create(B.getContext(), "", &Into);
  SmallVector<Value *> Results;
  for (const PHINode &Phi : Join.phis())
    Results.push_back(IRBuilder<>(End).Insert(Phi.clone()));
  Map[From] = B.GetInsertBlock();
  Map[&Join] = End;
  B.CreateBr(cast<BasicBlock>(Map[First]));

  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", &Into));
  B.CreateIntrinsic(B.getVoidTy(), Intrinsic::trap, {});
  B.CreateUnreachable();
  for (BasicBlock *Block : Blocks)
    for (const BasicBlock *To : successors(Block))
      Map.insert({To, B.GetInsertBlock()});

  Copies.push_back(End);
  for (const auto [Index, Copy] : enumerate(Copies))
    for (PHINode &Phi : Copy->phis())
      for (unsigned Edge = Phi.getNumIncomingValues(); Edge-- > 0;)
        if (!comesFrom(Phi.getIncomingBlock(Edge), Copy == End ? &Join : Blocks[Index]))
          Phi.removeIncomingValue(Edge, /*DeletePHIIfEmpty=*/false);
  remapInstructionsInBlocks(Copies, Map);

  B.SetInsertPoint(End);
  CallInst *Call = B.CreateCall(
      Into.getParent()->getOrInsertFunction(EndName, FunctionType::get(B.getVoidTy(), true)),
      Results);
  Call->setCannotDuplicate();
}

/// A side that could throw is not settled, so no call of the copy does.
static void dropExceptions(Function &F) {
  for (InvokeInst *Invoke : instructionsOf<InvokeInst>(F))
    changeToCall(Invoke);
  removeUnreachableBlocks(F);
}

/// Returns whether `F` has stayed small.
static bool inlineAndSimplify(Function &F, FunctionAnalysisManager &Analyses) {
  for (size_t Size = F.getInstructionCount();;) {
    dropExceptions(F);
    simplifyValues(F, Analyses);
    const DenseSet<const BasicBlock *> Returning = blocksThatReturn(F);
    const auto Calls = filter_to_vector(instructionsOf<CallInst>(F), [&](const CallInst *Call) {
      return Returning.contains(Call->getParent()) &&
             CallMeaning::of(*Call).Is == CallMeaning::Kind::Defined &&
             none_of(ArrayRef<StringRef>{InactiveAttribute, ReplayAttribute, RegionAttribute},
                     [&](StringRef Mark) { return Call->hasFnAttr(Mark); });
    });
    if (Calls.empty())
      return true;
    for (CallInst *Call : Calls) {
      InlineFunctionInfo Info;
      if ((Size += calleeOf(*Call)->getInstructionCount()) > LargestSides ||
          !InlineFunction(*Call, Info, /*MergeAttributes=*/true, nullptr, /*InsertLifetime=*/false)
               .isSuccess())
        return false;
    }
  }
}

/// The optimiser joins the constants that a special side stores. If the general side does not
/// store floats of this type there, the two are found to differ.
static void splitFill(MemIntrinsic &Fill, Type &Real) {
  const int64_t Bytes = lengthOf(Fill),
                Each = int64_t(Fill.getDataLayout().getTypeAllocSize(&Real));
  auto *Copy = dyn_cast<MemCpyInst>(&Fill);
  auto *Byte = isa<MemSetInst>(Fill) ? dyn_cast<Constant>(Fill.getArgOperand(1)) : nullptr;
  if (Bytes > int64_t(MostFilledBytes) || Bytes % Each != 0 || Fill.isVolatile() ||
      !(Copy || (Byte && Byte->isNullValue())))
    return;
  IRBuilder<> B(&Fill);
  for (int64_t Offset = 0; Offset < Bytes; Offset += Each) {
    const auto At = [&](Value *Base) { return B.CreatePtrAdd(Base, B.getInt64(Offset)); };
    Value *Stored = Copy ? B.CreateAlignedLoad(&Real, At(Copy->getRawSource()), Align(1))
                         : cast<Value>(Constant::getNullValue(&Real));
    B.CreateAlignedStore(Stored, At(Fill.getRawDest()), Align(1));
  }
  Fill.eraseFromParent();
}

static Function &createFunctionLike(Function &Like, ArrayRef<Value *> Inputs) {
  Function &Made = *Function::Create(
      FunctionType::get(Type::getVoidTy(Like.getContext()), typesOf(Inputs), false),
      GlobalValue::InternalLinkage, Like.getName() + ".general", Like.getParent());
  inheritAttributes(Made, Like);
  for (const StringRef Mark : {PreparedAttribute, StepAttribute, ParallelAttribute})
    if (Like.hasFnAttribute(Mark))
      Made.addFnAttr(Like.getFnAttribute(Mark));
  return Made;
}

void SideCopies::discard(FunctionAnalysisManager &Analyses) const {
  Module &M = *Copy->getParent();
  eraseUnused(Copy, Analyses);
  for (const StringRef Name : {SpecialEndName, GeneralEndName})
    if (Function *End = M.getFunction(Name); End && End->use_empty())
      End->eraseFromParent();
}

std::optional<SideCopies> SideCopies::create(BranchInst &Branch, bool SpecialOutcome, Type &Tested,
                                             const LiveBlocks &Live,
                                             FunctionAnalysisManager &Analyses) {
  SideCopies Made;
  BasicBlock *From = Branch.getParent();
  Made.Join = all_equal(successors(From)) ? nullptr : findJoin(*From, Live);
  if (!Made.Join)
    return std::nullopt;
  append_range(Made.Results, make_pointer_range(Made.Join->phis()));
  SmallVector<Side, 2> Sides;
  SetVector<Value *> Inputs;
  for (BasicBlock *First :
       {Branch.getSuccessor(!SpecialOutcome), Branch.getSuccessor(SpecialOutcome)})
    Sides.emplace_back(Side{From, First, blocksBetween(*First, *Made.Join, Live)})
        .addInputs(*Made.Join, Inputs);

  // A temporary that only the general side uses is a part of it.
  const auto IsInGeneral = [&](User *By) {
    BasicBlock *Block = cast<Instruction>(By)->getParent();
    return Sides[1].Blocks.contains(Block) || !Live.Positions.contains(Block);
  };
  SmallVector<Instruction *> Temporaries;
  for (Value *Input : Inputs)
    if (auto *Slot = dyn_cast<AllocaInst>(Input);
        Slot && Slot->isStaticAlloca() && all_of(Slot->users(), IsInGeneral))
      Temporaries.push_back(Slot);
    else
      Made.Inputs.push_back(Input);

  Function &Copy = *(Made.Copy = &createFunctionLike(*From->getParent(), Made.Inputs));
  IRBuilder<> B(BasicBlock::Create(Copy.getContext(), "", &Copy));
  const auto Slots =
      map_to_vector(Temporaries, [&](Instruction *I) { return B.Insert(I->clone()); });
  for (const auto &[Each, EndName] : zip(Sides, std::array{SpecialEndName, GeneralEndName})) {
    ValueToValueMapTy Map;
    for (const auto &[Input, Parameter] : zip(Made.Inputs, Copy.args()))
      Map[Input] = &Parameter;
    for (const auto &[Temporary, Slot] : zip(Temporaries, Slots))
      Map[Temporary] = Slot;
    Each.copy(B, *Made.Join, Map, EndName);
  }
  B.CreateRetVoid();

  const bool IsSmall = inlineAndSimplify(Copy, Analyses);
  for (CallInst *Call : instructionsOf<CallInst>(Copy))
    if (calleeName(*Call) == SpecialEndName)
      Made.SpecialEnd = Call;
    else if (calleeName(*Call) == GeneralEndName)
      Made.GeneralEnd = Call;
  if (!IsSmall || !Made.SpecialEnd || !Made.GeneralEnd ||
      !Made.SpecialEnd->getParent()->isEntryBlock()) {
    Made.discard(Analyses);
    return std::nullopt;
  }
  for (MemIntrinsic *Fill : instructionsOf<MemIntrinsic>(Copy))
    if (Fill->getParent()->isEntryBlock() && Fill->comesBefore(Made.SpecialEnd))
      splitFill(*Fill, Tested);
  return Made;
}
