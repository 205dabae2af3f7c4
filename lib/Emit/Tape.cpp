// The tape's scopes and records. TapePlan.cpp decides what goes in them.
#include "Emit/Tape.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace ligase;

Tape::Tape(Sweep &S, const DenseSet<const BasicBlock *> &Live)
    : Dominators(S.Shared.Analyses.getResult<DominatorTreeAnalysis>(*S.Own.Forward)),
      Loops(S.Shared.Analyses.getResult<LoopAnalysis>(*S.Own.Forward)), S(S), Live(Live),
      Forward(*S.Own.Forward), Reverse(*S.Own.Reverse),
      Evolution(S.Shared.Analyses.getResult<ScalarEvolutionAnalysis>(Forward)) {
  scopeOf(nullptr).Base = Forward.getArg(1);
}

Tape::Scope &Tape::scopeOf(const Loop *L) {
  Scope *&Found = ScopeOfLoop[L];
  if (!Found)
    (Found = &Scopes.emplace_back())->L = L;
  return *Found;
}

BasicBlock *Tape::createBlock(const Loop *L) {
  BasicBlock *Block = BasicBlock::Create(Reverse.getContext(), "", &Reverse);
  ScopeOfBlock[Block] = &scopeOf(L);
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
  SCEVExpander Expander(Evolution, "last", /*PreserveLCSSA=*/false);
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
  BasicBlock *Entry = Each.Entries.emplace_back(createBlock(L.getParentLoop()));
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

/// Lays out a scope's record, and has the forward sweep allocate it.
void Tape::allocateRecords(Scope &Each) {
  const DataLayout &DL = Forward.getDataLayout();
  const bool IsLinked = Each.L && !Each.Last;
  MDBuilder Nodes(Forward.getContext());
  MDNode *Root = Nodes.createTBAARoot("ligase tape");
  Each.Bytes = IsLinked ? DL.getPointerSize() : 0;
  // Wide values first, which keeps them aligned.
  for (const uint64_t Unit : {16, 8, 4, 1})
    for (Slot &Entry : make_second_range(Each.Slots)) {
      const uint64_t Size = DL.getTypeAllocSize(Entry.Ty);
      if (Entry.Tag || Size % Unit != 0)
        continue;
      Entry.Offset = Each.Bytes;
      Each.Bytes += Size;
      MDNode *Kind = Nodes.createTBAAScalarTypeNode(
          (Forward.getName() + "." +
           Twine(&Each == &Scopes.front() ? 0 : Each.L->getHeader()->getNumber() + 1) + "." +
           Twine(Entry.Offset))
              .str(),
          Root);
      Entry.Tag = Nodes.createTBAAStructTagNode(Kind, Kind, 0);
    }
  if (!Each.L || Each.Slots.empty())
    return;

  const Scope &Outer = scopeOf(Each.L->getParentLoop());
  IRBuilder<> B(Each.L->getLoopPreheader()->getTerminator());
  if (!IsLinked) {
    Value *Bytes = B.CreateMul(B.CreateAdd(Each.Last, B.getInt64(1)), B.getInt64(Each.Bytes));
    Each.Base = S.callRuntime(B, "allocate", B.getPtrTy(), {S.context(), Bytes});
    want(Each.Last, Outer);
    return want(Each.Base, Outer);
  }
  BasicBlock *Header = Each.L->getHeader();
  PHINode *Previous = PHINode::Create(B.getPtrTy(), 2, "previous", Header->begin());
  B.SetInsertPoint(Header->getFirstInsertionPt());
  Each.Base = S.callRuntime(B, "allocate", B.getPtrTy(), {S.context(), B.getInt64(Each.Bytes)});
  B.CreateStore(Previous, Each.Base);
  for (BasicBlock *From : predecessors(Header))
    Previous->addIncoming(Each.L->contains(From) ? Each.Base : Constant::getNullValue(B.getPtrTy()),
                          From);

  IRBuilder<> Back(Each.Step->getTerminator());
  Each.Record = createEntrySlot(Back, B.getPtrTy());
  Back.CreateStore(Back.CreateLoad(B.getPtrTy(), Back.CreateLoad(B.getPtrTy(), Each.Record)),
                   Each.Record);
  for (BasicBlock *Entry : Each.Entries)
    IRBuilder<>(Entry->getTerminator()).CreateStore(Each.Base, Each.Record);
  want(Each.Base, Outer);
}

/// `Get` gives a value of the forward sweep in the sweep that `B` is in.
Value *Tape::addressOf(IRBuilderBase &B, const Scope &Each, const Slot &Entry,
                       function_ref<Value *(Value *)> Get) {
  Value *Base = Get(Each.Base);
  if (!Each.Last)
    return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Base, Entry.Offset);
  Value *Count = B.CreateAdd(Get(Each.Last), B.getInt64(1));
  Value *Array = B.CreateInBoundsPtrAdd(Base, B.CreateMul(Count, B.getInt64(Entry.Offset)));
  return B.CreateInBoundsGEP(Entry.Ty, Array, Get(Each.Counter));
}

/// Tells the optimiser that a slot aliases neither another nor anything else.
void Tape::tag(Instruction &Access, const Slot &Entry) const {
  Access.setMetadata(LLVMContext::MD_tbaa, Entry.Tag);
  Access.setMetadata(LLVMContext::MD_alias_scope, S.TapeScope);
  Access.setMetadata(LLVMContext::MD_noalias, S.ShadowScope);
}

/// A value is stored where it is defined or, if that is in an inner loop, where
/// that loop is left.
void Tape::storeSlots(Scope &Each) {
  for (const Slot &Entry : make_second_range(Each.Slots)) {
    auto &Saved = *cast<Instruction>(Entry.Saved);
    const auto StoreAt = [&](BasicBlock::iterator Position) {
      auto *Allocation = dyn_cast<Instruction>(Each.Base);
      if (Allocation && Allocation->getParent() == Position->getParent() &&
          !Allocation->comesBefore(&*Position))
        Position = std::next(Allocation->getIterator());
      IRBuilder<> B(Position->getParent(), Position);
      Value *Address = addressOf(B, Each, Entry, [](Value *V) { return V; });
      tag(*B.CreateAlignedStore(B.CreateZExtOrBitCast(&Saved, Entry.Ty), Address, Align(1)), Entry);
    };
    const Loop *Inner = Loops.getLoopFor(Saved.getParent());
    if (Inner == Each.L) {
      StoreAt(positionAfter(Saved));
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
        B.CreateMul(Get(Step), B.CreateZExtOrTrunc(Get(Home.Counter), Step->getType()));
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

Value *Tape::materialize(IRBuilderBase &B, Value *V, const Scope &From, Cache &Made) {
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
  } else if (V == Home.Base) {
    Result = B.CreateLoad(V->getType(), Home.Record);
  } else if (Home.Recomputed.contains(V)) {
    Result = recompute(B, *cast<Instruction>(V), Home, Made);
  } else {
    const Slot &Entry = Home.Slots.find(V)->second;
    Value *Address =
        addressOf(B, Home, Entry, [&](Value *Part) { return materialize(B, Part, Home, Made); });
    LoadInst *Load = B.CreateAlignedLoad(Entry.Ty, Address, Align(1));
    tag(*Load, Entry);
    Result = B.CreateTruncOrBitCast(Load, V->getType());
  }
  return Made[{V, &Home}] = Result;
}

uint64_t Tape::resolve() {
  for (BasicBlock &Block : Reverse)
    for (Instruction &I : Block)
      for (Value *Operand : I.operand_values())
        want(Operand, *ScopeOfBlock.lookup(&Block));
  // A scope asks only for values of the scopes around it, so the inner ones go first.
  const auto OuterFirst = Loops.getLoopsInPreorder();
  for (const Loop *L : reverse(OuterFirst))
    if (Scope *Each = ScopeOfLoop.lookup(L))
      plan(*Each);
  plan(Scopes.front());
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
  return Scopes.front().Bytes;
}
