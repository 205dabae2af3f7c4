// The tape's scopes and records. TapePlan.cpp decides what goes in them.
#include "Emit/Tape.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace ligase;

/// A larger frame gets its own allocation, since its call may not run.
static constexpr uint64_t LargestEmbeddedFrame = 64;

Tape::Tape(Sweep &S, const DenseSet<const BasicBlock *> &Live)
    : Dominators(S.Shared.Analyses.getResult<DominatorTreeAnalysis>(*S.Own.Forward)),
      Loops(S.Shared.Analyses.getResult<LoopAnalysis>(*S.Own.Forward)), S(S), Live(Live),
      Forward(*S.Own.Forward), Reverse(*S.Own.Reverse),
      Evolution(S.Shared.Analyses.getResult<ScalarEvolutionAnalysis>(Forward)) {
  DenseSet<const BasicBlock *> Calling;
  for (const auto &[Call, Frame] : S.Frames) {
    const DerivedFunction &Callee = S.Shared.derived(*calleeOf(*cast<CallBase>(Call)));
    if (Callee.Reverse)
      Calling.insert(cast<BasicBlock>(S.primal(const_cast<BasicBlock *>(Call->getParent()))));
    if (isa<Instruction>(Frame) && *Callee.FrameBytes <= LargestEmbeddedFrame &&
        !S.Shared.isNested())
      Embeddable[Frame] = *Callee.FrameBytes;
  }
  (ScopeOfLoop[nullptr] = &Scopes.emplace_back())->Base = Forward.getArg(1);
  for (const Loop *L : Loops.getLoopsInPreorder()) {
    if (!Live.contains(L->getHeader()))
      continue;
    Scope &Each = *(ScopeOfLoop[L] = &Scopes.emplace_back());
    Each.L = L;
    Each.Parent = &scopeAt(*L->getLoopPreheader());
    findBranches(Each, Calling);
  }
  indexAccesses();
}

/// A branch is all of a loop that some block dominates, where an iteration can avoid
/// that block. Without calls it may vectorise, and is better off in the loop's arrays.
void Tape::findBranches(Scope &Of, const DenseSet<const BasicBlock *> &Calling) {
  const DomTreeNode *Later = Dominators.getNode(Of.L->getLoopLatch());
  for (; Later->getBlock() != Of.L->getHeader(); Later = Later->getIDom())
    for (const DomTreeNode *Head : Later->getIDom()->children()) {
      if (Head == Later || Loops.getLoopFor(Head->getBlock()) != Of.L)
        continue;
      SmallVector<BasicBlock *> Blocks = {Head->getBlock()};
      for (size_t Next = 0; Next < Blocks.size(); ++Next)
        for (const DomTreeNode *Child : Dominators.getNode(Blocks[Next])->children())
          if (Of.L->contains(Child->getBlock()))
            Blocks.push_back(Child->getBlock());
      erase_if(Blocks, [&](const BasicBlock *Block) { return Loops.getLoopFor(Block) != Of.L; });
      if (none_of(Blocks, [&](const BasicBlock *Block) { return Calling.contains(Block); }))
        continue;
      Scope &Branch = Scopes.emplace_back();
      Branch.L = Of.L;
      Branch.Parent = &Of;
      Branch.Head = Head->getBlock();
      for (const BasicBlock *Block : Blocks)
        ScopeOfBlock[Block] = &Branch;
    }
}

Tape::Scope &Tape::scopeAt(const BasicBlock &Block) {
  Scope *Branch = ScopeOfBlock.lookup(&Block);
  return Branch ? *Branch : scopeOf(Loops.getLoopFor(&Block));
}

BasicBlock *Tape::createBlock(Scope &In) {
  BasicBlock *Block = BasicBlock::Create(Reverse.getContext(), "", &Reverse);
  ScopeOfBlock[Block] = &In;
  return Block;
}

/// The number of the last iteration, computed before the loop, if that can be done.
/// Exits that never lead to a return do not matter.
Value *Tape::lastIteration(const Loop &L) {
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  const size_t AllExits = Exits.size();
  erase_if(Exits, [this](const Loop::Edge &E) { return !Live.contains(E.second); });
  const SCEV *Count = Exits.size() == 1          ? Evolution.getExitCount(&L, Exits[0].first)
                      : Exits.size() == AllExits ? Evolution.getBackedgeTakenCount(&L)
                                                 : Evolution.getCouldNotCompute();
  SCEVExpander Expander(LIGASE_EXPANDER_OF(Evolution), "last", /*PreserveLCSSA=*/false);
  Instruction *Before = L.getLoopPreheader()->getTerminator();
  if (isa<SCEVCouldNotCompute>(Count) || !Expander.isSafeToExpandAt(Count, Before))
    return nullptr;
  Type *Integer = Type::getInt64Ty(Forward.getContext());
  return Expander.expandCodeFor(Evolution.getTruncateOrZeroExtend(Count, Integer), Integer, Before);
}

void Tape::enterLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Next) {
  Scope &Each = scopeOf(&L);
  if (!Each.Counter) {
    Each.Last = lastIteration(L);
    Each.Counter = PHINode::Create(B.getInt64Ty(), 2, "iteration", L.getHeader()->begin());
    Each.Counter->addIncoming(B.getInt64(0), L.getLoopPreheader());
    Value *Following = IRBuilder<>(L.getLoopLatch()->getTerminator())
                           .CreateAdd(Each.Counter, B.getInt64(1), "", true, true);
    for (BasicBlock *From : predecessors(L.getHeader()))
      if (From == L.getLoopLatch())
        Each.Counter->addIncoming(Following, From);
    Each.Iteration = createEntrySlot(B, B.getInt64Ty());
  }
  BasicBlock *Entry = Each.Entries.emplace_back(createBlock(*Each.Parent));
  B.CreateBr(Entry);
  IRBuilder<> AtEntry(Entry);
  AtEntry.CreateStore(Each.Last ? Each.Last : Each.Counter, Each.Iteration);
  AtEntry.CreateBr(Next);
}

void Tape::repeatLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Again, BasicBlock *Done) {
  Scope &Each = scopeOf(&L);
  Each.Step = createBlock(&L);
  Value *Now = B.CreateLoad(B.getInt64Ty(), Each.Iteration);
  B.CreateCondBr(B.CreateIsNull(Now), Done, Each.Step);
  IRBuilder<> AtStep(Each.Step);
  AtStep.CreateStore(AtStep.CreateNSWAdd(Now, AtStep.getInt64(-1)), Each.Iteration);
  AtStep.CreateBr(Again);
}

/// The rows of a triangle are best added to from the end that they share: then each
/// row loads whole the vectors that the one before has just stored.
void Tape::allowAnyOrder(const Loop &L) {
  Scope &Each = scopeOf(&L);
  const Loop *Around = L.getParentLoop();
  if (!Each.Last || !Around || Evolution.isLoopInvariant(Evolution.getSCEV(Each.Last), Around))
    return;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (auto *Load = dyn_cast<LoadInst>(&I))
        if (const auto *Sequence =
                dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Load->getPointerOperand())))
          Each.Ascends |=
              Sequence->getLoop() == &L && Evolution.isLoopInvariant(Sequence->getStart(), Around);
}

void Tape::leaveBranch(IRBuilderBase &B, const BasicBlock &Head) {
  Scope &Branch = scopeAt(Head);
  Branch.Step = createBlock(Branch);
  BasicBlock *Outside = createBlock(*Branch.Parent);
  B.CreateBr(Branch.Step);
  BranchInst::Create(Outside, Branch.Step);
  B.SetInsertPoint(Outside);
}

CallInst *Tape::allocate(IRBuilderBase &B, Value *Bytes) {
  return S.callRuntime(B, RuntimeFn::Allocate, {S.context(), Bytes});
}

void Tape::layOut(Scope &Each) {
  const DataLayout &DL = Forward.getDataLayout();
  MDBuilder Nodes(Forward.getContext());
  MDNode *Root = Nodes.createTBAARoot("ligase tape");
  Each.Bytes = Each.L && !Each.Last ? DL.getPointerSize() : 0;
  // Wide values first, which keeps them aligned.
  for (const uint64_t Unit : {16, 8, 4, 1})
    for (Slot &Entry : make_second_range(Each.Slots)) {
      const uint64_t Size = DL.getTypeAllocSize(Entry.Ty);
      if (Entry.Tag || Size % Unit != 0)
        continue;
      Entry.Offset = Each.Bytes;
      Each.Bytes += Entry.Array ? 0 : Size;
      MDNode *Kind =
          Nodes.createTBAAScalarTypeNode((Forward.getName() + "." + Twine(Tags++)).str(), Root);
      Entry.Tag = Nodes.createTBAAStructTagNode(Kind, Kind, 0);
    }
}

/// A function that is called before it is planned was promised a frame of one word. If
/// it needs more, that word points to the rest, which only the paths that use it allocate.
void Tape::allocateFrame(Scope &Whole) {
  if (Whole.Bytes <= S.Own.FrameBytes.value_or(Whole.Bytes))
    return;
  BasicBlock *First = nullptr;
  for (Value *Saved : make_first_range(Whole.Slots)) {
    BasicBlock *At = cast<Instruction>(Saved)->getParent();
    First = First ? Dominators.findNearestCommonDominator(First, At) : At;
  }
  if (const Loop *Around = Loops.getLoopFor(First))
    First = Around->getOutermostLoop()->getLoopPreheader();
  IRBuilder<> B(First, First->getFirstNonPHIOrDbgOrAlloca());
  Whole.Base = allocate(B, B.getInt64(Whole.Bytes));
  tag(*B.CreateAlignedStore(Whole.Base, Forward.getArg(1), Align(1)));
}

/// Has the reverse sweep step from each record to the one before.
void Tape::followLinks(Scope &Each) {
  IRBuilder<> B(Each.Step->getTerminator());
  Each.Record = createEntrySlot(B, B.getPtrTy());
  LoadInst *Previous = B.CreateLoad(B.getPtrTy(), B.CreateLoad(B.getPtrTy(), Each.Record));
  tag(*Previous);
  B.CreateStore(Previous, Each.Record);
  if (!S.Shared.isNested())
    S.callRuntime(B, RuntimeFn::Prefetch, {Previous->getPointerOperand(), B.getInt64(Each.Bytes)});
}

void Tape::linkIterations(Scope &Each) {
  BasicBlock *Header = Each.L->getHeader();
  IRBuilder<> B(Header, Header->begin());
  PHINode *Previous = B.CreatePHI(B.getPtrTy(), 2, "previous");
  B.SetInsertPoint(Header->getFirstInsertionPt());
  Each.Base = allocate(B, B.getInt64(Each.Bytes));
  tag(*B.CreateStore(Previous, Each.Base));
  for (BasicBlock *From : predecessors(Header))
    Previous->addIncoming(Each.L->contains(From) ? Each.Base : Constant::getNullValue(B.getPtrTy()),
                          From);
  followLinks(Each);
  for (BasicBlock *Entry : Each.Entries)
    IRBuilder<>(Entry->getTerminator()).CreateStore(Each.Base, Each.Record);
  want(Each.Base, *Each.Parent);
}

/// A word of the scope around the loop points to the branch's newest record.
void Tape::linkBranches(Scope &Each) {
  const uint64_t Word = Forward.getDataLayout().getPointerSize();
  IRBuilder<> B(Each.L->getLoopPreheader()->getTerminator());
  Value *Newest = allocate(B, B.getInt64(Word));
  Embeddable[Newest] = Word;
  const auto Load = [&] {
    LoadInst *Record = B.CreateAlignedLoad(B.getPtrTy(), Newest, Align(1));
    tag(*Record);
    return Record;
  };
  tag(*B.CreateAlignedStore(Constant::getNullValue(B.getPtrTy()), Newest, Align(1)));
  B.SetInsertPoint(Each.Head->getFirstInsertionPt());
  Each.Base = allocate(B, B.getInt64(Each.Bytes));
  tag(*B.CreateStore(Load(), Each.Base));
  tag(*B.CreateAlignedStore(Each.Base, Newest, Align(1)));
  followLinks(Each);
  for (BasicBlock *Entry : Each.Parent->Entries) {
    B.SetInsertPoint(Entry->getTerminator());
    B.CreateStore(Load(), Each.Record);
  }
  want(Newest, *Each.Parent->Parent);
}

/// An outer derivative can tell what each array holds only if it is an allocation of its own.
void Tape::separateArrays(Scope &Each) {
  IRBuilder<> B(Each.L->getLoopPreheader()->getTerminator());
  for (Slot &Entry : make_second_range(Each.Slots))
    if (!Entry.Array) {
      Entry.Stride = B.getInt64(Forward.getDataLayout().getTypeAllocSize(Entry.Ty));
      Entry.Array = allocate(B, B.CreateMul(B.CreateAdd(Each.Last, B.getInt64(1)), Entry.Stride));
      want(Entry.Array, *Each.Parent);
    }
}

/// Has the forward sweep allocate a scope's records.
void Tape::allocateRecords(Scope &Each) {
  explain(Each);
  if (Each.Last && S.Shared.isNested())
    separateArrays(Each);
  layOut(Each);
  if (all_of(make_second_range(Each.Slots), [](const Slot &Entry) { return Entry.Array; }))
    return;
  if (!Each.L)
    return allocateFrame(Each);
  if (Each.Head)
    return linkBranches(Each);
  if (!Each.Last)
    return linkIterations(Each);
  IRBuilder<> B(Each.L->getLoopPreheader()->getTerminator());
  const auto BlockBytes = [&] {
    return B.CreateMul(B.CreateAdd(Each.Last, B.getInt64(1)), B.getInt64(Each.Bytes));
  };
  Each.Base = allocate(B, BlockBytes());
  for (BasicBlock *Entry : Each.Entries) {
    B.SetInsertPoint(Entry->getTerminator());
    S.callRuntime(B, RuntimeFn::Prefetch, {Each.Base, BlockBytes()});
  }
  want(Each.Last, *Each.Parent);
  want(Each.Base, *Each.Parent);
}

/// `Get` gives a value of the forward sweep in the sweep that `B` is in.
Value *Tape::addressOf(IRBuilderBase &B, const Scope &Each, const Slot &Entry,
                       function_ref<Value *(Value *)> Get) {
  if (Entry.Array) {
    Value *Array = Get(Entry.Array), *Stride = Get(Entry.Stride);
    return B.CreateInBoundsPtrAdd(Array, B.CreateNSWMul(Get(Each.Counter), Stride));
  }
  Value *Base = Get(Each.Base);
  if (!Each.Last)
    return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Base, Entry.Offset);
  Value *Count = B.CreateAdd(Get(Each.Last), B.getInt64(1));
  Value *Array = B.CreateInBoundsPtrAdd(Base, B.CreateMul(Count, B.getInt64(Entry.Offset)));
  return B.CreateInBoundsGEP(Entry.Ty, Array, Get(Each.Counter));
}

/// Tells the optimiser that a slot aliases neither another nor anything else.
void Tape::tag(Instruction &Access, MDNode *Kind) const {
  Access.setMetadata(LLVMContext::MD_tbaa, Kind);
  Access.setMetadata(LLVMContext::MD_alias_scope, S.TapeScope);
  Access.setMetadata(LLVMContext::MD_noalias, S.ShadowScope);
}

/// A value is stored where it is defined or, if that is in an inner loop, where
/// that loop is left. One from before a branch is stored where the branch starts.
void Tape::storeSlots(Scope &Each) {
  for (const Slot &Entry : make_second_range(Each.Slots)) {
    if (Entry.IsCopied)
      continue;
    auto &Saved = *cast<Instruction>(Entry.Saved);
    const auto StoreAt = [&](BasicBlock::iterator Position) {
      auto *Allocation = dyn_cast_or_null<Instruction>(Each.Base);
      if (Allocation && Allocation->getParent() == Position->getParent() &&
          !Allocation->comesBefore(&*Position))
        Position = std::next(Allocation->getIterator());
      IRBuilder<> B(Position->getParent(), Position);
      Value *Address = addressOf(B, Each, Entry, [](Value *V) { return V; });
      if (Entry.IsEmbedded)
        Saved.replaceUsesWithIf(Address, [this](const Use &U) { return isForward(U.getUser()); });
      else
        tag(*B.CreateAlignedStore(B.CreateZExtOrBitCast(&Saved, Entry.Ty), Address, Align(1)),
            Entry.Tag);
    };
    if (Each.Head && !Dominators.dominates(Each.Head, Saved.getParent())) {
      StoreAt(Each.Head->getFirstInsertionPt());
      continue;
    }
    const Loop *Inner = Loops.getLoopFor(Saved.getParent());
    if (Inner == Each.L) {
      // A value that is carried round vectorises only if it is used after its successor exists.
      const bool CanWait = Each.Last && isa<PHINode>(Saved) &&
                           Saved.getParent() == Inner->getHeader() &&
                           Inner->getExitingBlock() == Inner->getLoopLatch();
      StoreAt(CanWait ? Inner->getLoopLatch()->getTerminator()->getIterator()
                      : positionAfter(Saved));
      continue;
    }
    while (Inner->getParentLoop() != Each.L)
      Inner = Inner->getParentLoop();
    SmallVector<BasicBlock *> Exits;
    Inner->getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
      if (Live.contains(Exit) && Dominators.dominates(&Saved, &*Exit->getFirstInsertionPt()))
        StoreAt(Exit->getFirstInsertionPt());
  }
}

Value *Tape::recompute(IRBuilderBase &B, Instruction &I, Scope &Home, Cache &Made) {
  const auto Get = [&](Value *V) { return materialize(B, V, Home, Made); };
  if (Value *Step = Steps.lookup(&I)) {
    Value *Start = Get(cast<PHINode>(I).getIncomingValueForBlock(Home.L->getLoopPreheader()));
    Value *Distance =
        B.CreateMul(Get(Step), B.CreateZExtOrTrunc(Get(scopeOf(Home.L).Counter), Step->getType()));
    return I.getType()->isPointerTy() ? B.CreatePtrAdd(Start, Distance)
                                      : B.CreateAdd(Start, Distance);
  }
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return Get(Phi->getIncomingValue(0));
  Instruction *Again = I.clone();
  for (Use &Operand : Again->operands())
    Operand = Get(Operand);
  Again->setDebugLoc({});
  Again->dropUnknownNonDebugMetadata({LLVMContext::MD_tbaa, LLVMContext::MD_noalias});
  if (const Value *Address = S.Reloadable.lookup(&I))
    S.Shared.readInReverse(*Address);
  return B.Insert(Again);
}

Value *Tape::materialize(IRBuilderBase &B, Value *V, Scope &From, Cache &Made) {
  if (!isForward(V))
    return V;
  if (const auto *Parameter = dyn_cast<Argument>(V))
    return Reverse.getArg(Parameter->getArgNo());
  Scope &Home = homeOf(*V, From);
  if (Value *Known = Made.lookup({V, &Home}))
    return Known;
  Value *Result = nullptr;
  if (V == Home.Counter) {
    Result = B.CreateLoad(V->getType(), Home.Iteration);
    if (Home.Ascends)
      Result = B.CreateSub(materialize(B, Home.Last, Home, Made), Result, "", true, true);
  } else if (V == Home.Base) {
    Result = Home.L ? B.CreateLoad(V->getType(), Home.Record)
                    : B.CreateAlignedLoad(V->getType(), Reverse.getArg(1), Align(1));
  } else if (Home.Recomputed.contains(V)) {
    Result = recompute(B, *cast<Instruction>(V), Home, Made);
  } else {
    const Slot &Entry = Home.Slots.find(V)->second;
    Result =
        addressOf(B, Home, Entry, [&](Value *Part) { return materialize(B, Part, Home, Made); });
    if (!Entry.IsEmbedded) {
      LoadInst *Load = B.CreateAlignedLoad(Entry.Ty, Result, Align(1));
      tag(*Load, Entry.Tag);
      Result = B.CreateTruncOrBitCast(Load, V->getType());
    }
  }
  return Made[{V, &Home}] = Result;
}

uint64_t Tape::resolve() {
  for (BasicBlock &Block : Reverse)
    for (Instruction &I : Block)
      for (Value *Operand : I.operand_values())
        want(Operand, *ScopeOfBlock.lookup(&Block));
  // A scope asks only for values of the scopes around it, so the inner ones go first.
  for (Scope &Each : reverse(Scopes))
    plan(Each);
  for (Scope &Each : Scopes)
    storeSlots(Each);

  for (BasicBlock &Block : Reverse) {
    Cache Made;
    IRBuilder<> B(&Block, Block.begin());
    for (Instruction &I : make_range(Block.begin(), Block.end()))
      for (Use &Operand : I.operands())
        if (isForward(Operand))
          Operand = materialize(B, Operand, *ScopeOfBlock.lookup(&Block), Made);
  }
  for (Scope &Each : Scopes)
    for (const Slot &Entry : make_second_range(Each.Slots))
      if (Entry.IsEmbedded)
        cast<Instruction>(Entry.Saved)->eraseFromParent();
  return S.Own.FrameBytes.value_or(Scopes.front().Bytes);
}
