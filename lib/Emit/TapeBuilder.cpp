#include "Emit/TapeBuilder.h"
#include "Emit/TapeBlocks.h"
#include "Emit/TapeRemarks.h"
#include "Support/Options.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace ligase;

/// A block of the reverse sweep gets all its values before its first store, which helps the
/// vectorisers. One with more instructions than this gets each where it is first used.
static constexpr size_t LongestBlockReadAtOnce = 1000;

/// A larger frame gets its own allocation, since its call may not run.
static constexpr uint64_t LargestEmbeddedFrame = 64;

static DenseSet<const BasicBlock *> liveBlocks(const ForwardSweep &S) {
  return collect<DenseSet<const BasicBlock *>>(
      map_range(S.Info.Program.blocks(S.Prepared),
                [&](BasicBlock *Block) { return cast<BasicBlock>(S.primal(Block)); }));
}

static const DerivedFunction &derivedCalleeOf(const ForwardSweep &S, const Instruction &Call) {
  return S.Derivatives.derived(*calleeOf(cast<CallBase>(Call)));
}

static DenseSet<const BasicBlock *> callingBlocks(const ForwardSweep &S) {
  DenseSet<const BasicBlock *> Calling;
  for (const Instruction *Call : make_first_range(S.Frames))
    if (derivedCalleeOf(S, *Call).Reverse)
      Calling.insert(cast<BasicBlock>(S.primal(const_cast<BasicBlock *>(Call->getParent()))));
  return Calling;
}

TapeBuilder::TapeBuilder(ForwardSweep &S)
    : S(S), Forward(*S.Derived.Forward), Reverse(*S.Derived.Reverse),
      Dominators(S.analysis<DominatorTreeAnalysis>()), Loops(S.analysis<LoopAnalysis>()),
      Evolution(S.analysis<ScalarEvolutionAnalysis>()), Live(liveBlocks(S)),
      Scopes(Loops, Dominators, Live, callingBlocks(S)),
      Planner(
          S.Info, S.Prepared, Forward, [&](Value *V) { return S.primal(V); },
          S.Derivatives.Analyses),
      Built(Scopes.all().size()) {
  Built.front().Base = Forward.getArg(1);
  for (const auto &[Call, Frame] : S.Frames)
    if (const uint64_t Bytes = *derivedCalleeOf(S, *Call).FrameBytes;
        isa<Instruction>(Frame) && Bytes <= LargestEmbeddedFrame && !S.isNested())
      Planner.allowEmbedding(*Frame, Bytes);
}

bool TapeBuilder::isForward(const Value *V) const {
  if (const auto *Parameter = dyn_cast<Argument>(V))
    return Parameter->getParent() == &Forward;
  const auto *I = dyn_cast<Instruction>(V);
  return I && I->getFunction() == &Forward;
}

void TapeBuilder::want(Value *V, const TapeScope &From) {
  if (isForward(V) && isa<Instruction>(V))
    recordsOf(From.homeOf(*V)).Wanted.insert(V);
}

BasicBlock *TapeBuilder::createBlock(const TapeScope &In) {
  BasicBlock *Block = BasicBlock::Create(Reverse.getContext(), "", &Reverse);
  ScopeOfBlock[Block] = &In;
  return Block;
}

/// The number of the last iteration, if it can be computed before the loop. Exits that never lead
/// to a return do not matter.
const SCEV *TapeBuilder::lastIteration(const Loop &L) const {
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  const size_t AllExits = Exits.size();
  erase_if(Exits, [this](const Loop::Edge &E) { return !Live.contains(E.second); });
  const SCEV *Count = Exits.size() == 1          ? Evolution.getExitCount(&L, Exits[0].first)
                      : Exits.size() == AllExits ? Evolution.getBackedgeTakenCount(&L)
                                                 : Evolution.getCouldNotCompute();
  if (isa<SCEVCouldNotCompute>(Count) ||
      !SCEVExpander(LIGASE_EXPANDER_OF(Evolution), "")
           .isSafeToExpandAt(Count, L.getLoopPreheader()->getTerminator()))
    return nullptr;
  return Evolution.getTruncateOrZeroExtend(Count, Type::getInt64Ty(Forward.getContext()));
}

bool TapeBuilder::ascend(const Loop &L) {
  return recordsOf(Scopes.of(&L)).Ascends = lastIteration(L) != nullptr;
}

void TapeBuilder::enterLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Next) {
  TapeScope &Scope = Scopes.of(&L);
  Records &Each = recordsOf(Scope);
  if (!Scope.Counter) {
    if (const SCEV *Last = lastIteration(L))
      Scope.Last = LoopRanges(Evolution, L).emit(Last);
    Scope.Counter = PHINode::Create(B.getInt64Ty(), 2, "iteration", L.getHeader()->begin());
    Scope.Counter->addIncoming(B.getInt64(0), L.getLoopPreheader());
    Value *Following = IRBuilder<>(L.getLoopLatch()->getTerminator())
                           .CreateAdd(Scope.Counter, B.getInt64(1), "", true, true);
    for (BasicBlock *From : predecessors(L.getHeader()))
      if (From == L.getLoopLatch())
        Scope.Counter->addIncoming(Following, From);
    Each.Iteration = createEntrySlot(B, B.getInt64Ty());
  }
  BasicBlock *Entry = Each.Entries.emplace_back(createBlock(*Scope.Parent));
  B.CreateBr(Entry);
  IRBuilder<> AtEntry(Entry);
  AtEntry.CreateStore(Scope.Last ? Scope.Last : Scope.Counter, Each.Iteration);
  AtEntry.CreateBr(Next);
}

void TapeBuilder::repeatLoop(IRBuilderBase &B, const Loop &L, BasicBlock *Again, BasicBlock *Done) {
  TapeScope &Scope = Scopes.of(&L);
  Records &Each = recordsOf(Scope);
  Each.Back = createBlock(&L);
  Value *Now = B.CreateLoad(B.getInt64Ty(), Each.Iteration);
  B.CreateCondBr(B.CreateIsNull(Now), Done, Each.Back);
  IRBuilder<> AtBack(Each.Back);
  AtBack.CreateStore(AtBack.CreateNSWAdd(Now, AtBack.getInt64(-1)), Each.Iteration);
  AtBack.CreateBr(Again);
}

/// The rows of a triangle are best added to from the end that they share: then each
/// row loads whole the vectors that the one before has just stored.
void TapeBuilder::allowAnyOrder(const Loop &L) {
  TapeScope &Scope = Scopes.of(&L);
  Records &Each = recordsOf(Scope);
  const Loop *Around = L.getParentLoop();
  if (!Scope.Last || !Around || Evolution.isLoopInvariant(Evolution.getSCEV(Scope.Last), Around))
    return;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (auto *Load = dyn_cast<LoadInst>(&I))
        if (const auto *Sequence =
                dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Load->getPointerOperand())))
          Each.Ascends |=
              Sequence->getLoop() == &L && Evolution.isLoopInvariant(Sequence->getStart(), Around);
}

void TapeBuilder::leaveBranch(IRBuilderBase &B, const BasicBlock &Head) {
  const TapeScope &Branch = Scopes.at(Head);
  BasicBlock *Back = recordsOf(Branch).Back = createBlock(Branch);
  BasicBlock *Outside = createBlock(*Branch.Parent);
  B.CreateBr(Back);
  BranchInst::Create(Outside, Back);
  B.SetInsertPoint(Outside);
}

CallInst *TapeBuilder::allocate(IRBuilderBase &B, Value *Bytes) {
  return S.callRuntime(B, RuntimeFn::Allocate, {S.context(), Bytes});
}

void TapeBuilder::layOut(const TapeScope &Scope) {
  Records &Each = recordsOf(Scope);
  const DataLayout &DL = Forward.getDataLayout();
  MDBuilder Nodes(Forward.getContext());
  MDNode *Root = Nodes.createTBAARoot("ligase tape");
  Each.Bytes = Scope.L && !Scope.Last ? DL.getPointerSize() : 0;
  // Wide values first, which keeps them aligned.
  for (const uint64_t Unit : {16, 8, 4, 1})
    for (Slot &Entry : make_second_range(Each.Slots)) {
      const uint64_t Size = DL.getTypeAllocSize(Entry.Ty);
      if (Entry.Tag || Size % Unit != 0)
        continue;
      Entry.Offset = Each.Bytes;
      Each.Bytes += Entry.Array.First ? 0 : Size * Entry.Copies;
      MDNode *Kind =
          Nodes.createTBAAScalarTypeNode((Forward.getName() + "." + Twine(Tags++)).str(), Root);
      Entry.Tag = Nodes.createTBAAStructTagNode(Kind, Kind, 0);
    }
}

/// A function that is called before it is planned was promised a frame of one word. If
/// it needs more, that word points to the rest, which only the paths that use it allocate.
void TapeBuilder::allocateFrame(const TapeScope &Scope) {
  Records &Each = recordsOf(Scope);
  if (Each.Bytes <= S.Derived.FrameBytes.value_or(Each.Bytes))
    return;
  BasicBlock *First = nullptr;
  for (Value *Saved : make_first_range(Each.Slots)) {
    BasicBlock *At = cast<Instruction>(Saved)->getParent();
    First = First ? Dominators.findNearestCommonDominator(First, At) : At;
  }
  if (const Loop *Around = Loops.getLoopFor(First))
    First = Around->getOutermostLoop()->getLoopPreheader();
  IRBuilder<> B(First, First->getFirstNonPHIOrDbgOrAlloca());
  Each.Base = allocate(B, B.getInt64(Each.Bytes));
  tag(*B.CreateAlignedStore(Each.Base, Forward.getArg(1), Align(1)));
}

/// Has the reverse sweep step from each record to the one before.
void TapeBuilder::followLinks(Records &Each) {
  IRBuilder<> B(Each.Back->getTerminator());
  Each.Record = createEntrySlot(B, B.getPtrTy());
  LoadInst *Previous = B.CreateLoad(B.getPtrTy(), B.CreateLoad(B.getPtrTy(), Each.Record));
  tag(*Previous);
  B.CreateStore(Previous, Each.Record);
  if (!S.isNested())
    S.callRuntime(B, RuntimeFn::Prefetch, {Previous->getPointerOperand(), B.getInt64(Each.Bytes)});
}

void TapeBuilder::linkIterations(const TapeScope &Scope) {
  Records &Each = recordsOf(Scope);
  BasicBlock *Header = Scope.L->getHeader();
  IRBuilder<> B(Header, Header->begin());
  PHINode *Previous = B.CreatePHI(B.getPtrTy(), 2, "previous");
  B.SetInsertPoint(Header->getFirstInsertionPt());
  Each.Base = allocate(B, B.getInt64(Each.Bytes));
  tag(*B.CreateStore(Previous, Each.Base));
  for (BasicBlock *From : predecessors(Header))
    Previous->addIncoming(
        Scope.L->contains(From) ? Each.Base : Constant::getNullValue(B.getPtrTy()), From);
  followLinks(Each);
  for (BasicBlock *Entry : Each.Entries)
    IRBuilder<>(Entry->getTerminator()).CreateStore(Each.Base, Each.Record);
  want(Each.Base, *Scope.Parent);
}

/// A word of the scope around the loop points to the branch's newest record.
void TapeBuilder::linkBranches(const TapeScope &Scope) {
  Records &Each = recordsOf(Scope);
  const uint64_t Word = Forward.getDataLayout().getPointerSize();
  IRBuilder<> B(Scope.L->getLoopPreheader()->getTerminator());
  Value *Newest = allocate(B, B.getInt64(Word));
  Planner.allowEmbedding(*Newest, Word);
  const auto Load = [&] {
    LoadInst *Record = B.CreateAlignedLoad(B.getPtrTy(), Newest, Align(1));
    tag(*Record);
    return Record;
  };
  tag(*B.CreateAlignedStore(Constant::getNullValue(B.getPtrTy()), Newest, Align(1)));
  B.SetInsertPoint(Scope.Head->getFirstInsertionPt());
  Each.Base = allocate(B, B.getInt64(Each.Bytes));
  tag(*B.CreateStore(Load(), Each.Base));
  tag(*B.CreateAlignedStore(Each.Base, Newest, Align(1)));
  followLinks(Each);
  for (BasicBlock *Entry : recordsOf(*Scope.Parent).Entries) {
    B.SetInsertPoint(Entry->getTerminator());
    B.CreateStore(Load(), Each.Record);
  }
  want(Newest, *Scope.Parent->Parent);
}

/// An outer derivative can tell what each array holds only if it is an allocation of its own.
void TapeBuilder::separateArrays(const TapeScope &Scope) {
  Records &Each = recordsOf(Scope);
  for (Slot &Entry : make_second_range(Each.Slots))
    if (!Entry.Array.First) {
      const uint64_t Bytes = Forward.getDataLayout().getTypeAllocSize(Entry.Ty);
      Entry.Array = {allocateForRun(S, Scope, Bytes),
                     ConstantInt::get(Scope.Last->getType(), Bytes)};
      want(Entry.Array.First, *Scope.Parent);
    }
}

/// Has the forward sweep allocate a scope's records.
void TapeBuilder::allocateRecords(const TapeScope &Scope) {
  Records &Each = recordsOf(Scope);
  if (Scope.Last && S.isNested())
    separateArrays(Scope);
  layOut(Scope);
  if (all_of(make_second_range(Each.Slots), [](const Slot &Entry) { return Entry.Array.First; }))
    return;
  if (!Scope.L)
    return allocateFrame(Scope);
  if (Scope.Head)
    return linkBranches(Scope);
  if (!Scope.Last)
    return linkIterations(Scope);
  Each.Base = allocateForRun(S, Scope, Each.Bytes);
  for (BasicBlock *Entry : Each.Entries) {
    IRBuilder<> B(Entry->getTerminator());
    S.callRuntime(
        B, RuntimeFn::Prefetch,
        {Each.Base, B.CreateMul(B.CreateAdd(Scope.Last, B.getInt64(1)), B.getInt64(Each.Bytes))});
  }
  want(Scope.Last, *Scope.Parent);
  want(Each.Base, *Scope.Parent);
}

/// `Get` gives a value of the forward sweep in the sweep that `B` is in.
Value *TapeBuilder::addressOf(IRBuilderBase &B, const TapeScope &Scope, const Slot &Entry,
                              function_ref<Value *(Value *)> Get) {
  Records &Each = recordsOf(Scope);
  if (Entry.Array.First) {
    Value *Array = Get(Entry.Array.First), *Stride = Get(Entry.Array.Stride);
    return B.CreateInBoundsPtrAdd(Array, B.CreateNSWMul(Get(Scope.Counter), Stride));
  }
  Value *Base = Get(Each.Base);
  if (!Scope.Last) {
    Value *First = B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Base, Entry.Offset);
    return Entry.Copies > 1 ? S.gangs().ownEntry(B, Entry.Ty, First) : First;
  }
  Value *Count = B.CreateAdd(Get(Scope.Last), B.getInt64(1));
  Value *Array = B.CreateInBoundsPtrAdd(Base, B.CreateMul(Count, B.getInt64(Entry.Offset)));
  if (Entry.Copies > 1)
    Array = B.CreateInBoundsGEP(Entry.Ty, Array, B.CreateMul(Count, S.gangs().number(B)));
  return B.CreateInBoundsGEP(Entry.Ty, Array, Get(Scope.Counter));
}

/// Tells the optimiser that a slot aliases neither another nor anything else.
void TapeBuilder::tag(Instruction &Access, MDNode *Kind) const {
  Access.setMetadata(LLVMContext::MD_tbaa, Kind);
  Access.setMetadata(LLVMContext::MD_alias_scope, S.TapeScope);
  Access.setMetadata(LLVMContext::MD_noalias, S.ShadowScope);
}

/// A value is stored where it is defined or, if that is in an inner loop, where
/// that loop is left. One from before a branch is stored where the branch starts.
void TapeBuilder::storeSlots(const TapeScope &Scope) {
  Records &Each = recordsOf(Scope);
  for (const auto &[V, Entry] : Each.Slots) {
    const TapeDecision &Decision = Plan.decisionOn(*V, Scope);
    if (const SharedArray *Shared = Plan.Scopes[Scope.Number].arrayOf(*V); Shared && Shared->Copies)
      continue;
    auto &Saved = *cast<Instruction>(V);
    const auto StoreAt = [&](BasicBlock::iterator Position) {
      auto *Allocation = dyn_cast_or_null<Instruction>(Each.Base);
      if (Allocation && Allocation->getParent() == Position->getParent() &&
          !Allocation->comesBefore(&*Position))
        Position = std::next(Allocation->getIterator());
      IRBuilder<> B(Position->getParent(), Position);
      Value *Address = addressOf(B, Scope, Entry, [](Value *Part) { return Part; });
      if (Decision.Is == TapeDecision::Kind::Embed)
        Saved.replaceUsesWithIf(Address, [this](const Use &U) { return isForward(U.getUser()); });
      else
        tag(*B.CreateAlignedStore(B.CreateZExtOrBitCast(&Saved, Entry.Ty), Address, Align(1)),
            Entry.Tag);
    };
    if (Scope.Head && !Dominators.dominates(Scope.Head, Saved.getParent())) {
      StoreAt(Scope.Head->getFirstInsertionPt());
      continue;
    }
    const Loop *Inner = Loops.getLoopFor(Saved.getParent());
    if (Inner == Scope.L) {
      // A value that is carried round vectorises only if it is used after its successor exists.
      const bool CanWait = Scope.Last && isa<PHINode>(Saved) &&
                           Saved.getParent() == Inner->getHeader() &&
                           Inner->getExitingBlock() == Inner->getLoopLatch();
      StoreAt(CanWait ? Inner->getLoopLatch()->getTerminator()->getIterator()
                      : positionAfter(Saved));
      continue;
    }
    while (Inner->getParentLoop() != Scope.L)
      Inner = Inner->getParentLoop();
    SmallVector<BasicBlock *> Exits;
    Inner->getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
      if (Live.contains(Exit) && Dominators.dominates(&Saved, &*Exit->getFirstInsertionPt()))
        StoreAt(Exit->getFirstInsertionPt());
  }
}

Value *TapeBuilder::recompute(IRBuilderBase &B, Instruction &I, const TapeScope &Home,
                              Cache &Made) {
  const auto Get = [&](Value *V) { return materialize(B, V, Home, Made); };
  const TapeDecision &Decision = Plan.decisionOn(I, Home);
  if (Decision.Is == TapeDecision::Kind::Induction) {
    Value *Stride = Strides.lookup(&I);
    Value *Start = Get(cast<PHINode>(I).getIncomingValueForBlock(Home.L->getLoopPreheader()));
    Value *Distance = B.CreateMul(
        Get(Stride), B.CreateZExtOrTrunc(Get(Scopes.of(Home.L).Counter), Stride->getType()));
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
  if (Decision.Is == TapeDecision::Kind::Reload)
    S.Derivatives.readInReverse(*Decision.Address);
  return B.Insert(Again);
}

/// The block may go on to step the variable to the next iteration.
static Value *loadAtStart(IRBuilderBase &B, Type *Ty, Value *Variable) {
  return IRBuilder<>(B.GetInsertBlock(), B.GetInsertBlock()->begin()).CreateLoad(Ty, Variable);
}

/// The block by which the reverse sweep goes from `Outer` into the loop around `Inner`, if it has
/// one way. An inner derivative gets the values of `Outer` there. The optimiser would not take a
/// load that may not run out of the loop, and an outer derivative would then test its shadow each
/// time.
BasicBlock *TapeBuilder::soleEntryBetween(const TapeScope &Outer, const TapeScope &Inner) {
  const TapeScope *Child = &Inner;
  while (Child && Child->Parent != &Outer)
    Child = Child->Parent;
  if (!Child || recordsOf(*Child).Entries.size() != 1)
    return nullptr;
  BasicBlock *Entry = recordsOf(*Child).Entries.front();
  return ScopeOfBlock.lookup(Entry) == &Outer ? Entry : nullptr;
}

Value *TapeBuilder::materialize(IRBuilderBase &B, Value *V, const TapeScope &From, Cache &Made) {
  if (!isForward(V))
    return V;
  if (const auto *Parameter = dyn_cast<Argument>(V))
    return Reverse.getArg(Parameter->getArgNo());
  const TapeScope &Home = From.homeOf(*V);
  const Records &Each = recordsOf(Home);
  if (Value *Earlier = Made.lookup({V, &Home}))
    return Earlier;
  if (BasicBlock *Entry =
          S.Info.Program.Req.isUnderForward() ? soleEntryBetween(Home, From) : nullptr) {
    IRBuilder<> Outside(Entry->getTerminator());
    return materialize(Outside, V, Home, MadeOnEntry[Entry]);
  }
  Value *Result = nullptr;
  if (V == Home.Counter) {
    Result = loadAtStart(B, V->getType(), Each.Iteration);
    if (Each.Ascends)
      Result = B.CreateSub(materialize(B, Home.Last, Home, Made), Result, "", true, true);
  } else if (V == Each.Base) {
    Result = Home.L ? loadAtStart(B, V->getType(), Each.Record)
                    : B.CreateAlignedLoad(V->getType(), Reverse.getArg(1), Align(1));
  } else if (!Plan.decisionOn(*V, Home).takesRoom()) {
    Result = recompute(B, *cast<Instruction>(V), Home, Made);
  } else {
    const Slot &Entry = Each.Slots.find(V)->second;
    Result =
        addressOf(B, Home, Entry, [&](Value *Part) { return materialize(B, Part, Home, Made); });
    if (Plan.decisionOn(*V, Home).Is == TapeDecision::Kind::Store) {
      LoadInst *Load = B.CreateAlignedLoad(Entry.Ty, Result, Align(1));
      tag(*Load, Entry.Tag);
      Result = B.CreateTruncOrBitCast(Load, V->getType());
    }
  }
  return Made[{V, &Home}] = Result;
}

/// Gives a slot to each value that takes room, and asks the scopes around for what the plan needs.
void TapeBuilder::takeOn(const ScopePlan &Decided) {
  const TapeScope &Scope = *Decided.Scope;
  for (Value *Import : Decided.Imports)
    want(Import, Scope);
  for (const auto &[V, Decision] : Decided.Decisions) {
    if (Decision.Is == TapeDecision::Kind::Induction) {
      Value *&Stride = Strides[V];
      if (!Stride)
        Stride = SCEVExpander(LIGASE_EXPANDER_OF(Evolution), "step", /*PreserveLCSSA=*/false)
                     .expandCodeFor(Decision.Stride, nullptr,
                                    Scope.L->getLoopPreheader()->getTerminator());
      want(Stride, Scope);
    }
    if (Decision.takesRoom())
      recordsOf(Scope).Slots[V] = {Decision.Room, Varying.contains(V) ? S.gangs().Count : 1};
  }
  for (const SharedArray &Shared : Decided.Shared)
    for (const auto &[Member, Array] : zip(Shared.Members, buildSharedArray(S, Scope, Shared))) {
      recordsOf(Scope).Slots[Member.Read].Array = Array;
      want(Array.First, *Scope.Parent);
      want(Array.Stride, *Scope.Parent);
    }
}

uint64_t TapeBuilder::resolve(raw_ostream *Plans) {
  Varying = findVaryingValues(Forward, S.gangs());
  for (BasicBlock &Block : Reverse)
    for (Instruction &I : Block)
      for (Value *Operand : I.operand_values())
        want(Operand, *ScopeOfBlock.lookup(&Block));
  Plan.Scopes.resize(Built.size());
  for (const TapeScope &Scope : reverse(Scopes.all())) {
    ScopePlan &Decided = Plan.Scopes[Scope.Number] =
        Planner.plan(Scope, recordsOf(Scope).Wanted.takeVector());
    if (Plans || S.Diagnostics.wantsRemarks())
      Planner.explain(Decided);
    if (S.Diagnostics.wantsRemarks())
      remarkOnTape(S, Planner, Decided);
    takeOn(Decided);
    allocateRecords(Scope);
  }
  if (Plans)
    Plan.print(*Plans, Forward);
  for (const TapeScope &Scope : Scopes.all())
    storeSlots(Scope);

  for (BasicBlock &Block : Reverse) {
    Cache Made;
    IRBuilder<> B(&Block, Block.begin());
    const bool IsLong = Block.size() > LongestBlockReadAtOnce || options::cutsFinely();
    const Instruction *LastGuarded = nullptr;
    for (Instruction &I : make_range(Block.begin(), Block.end())) {
      if (IsLong && !LastGuarded) {
        B.SetInsertPoint(&I);
        LastGuarded = S.lastGuardedBy(I);
      }
      if (&I == LastGuarded)
        LastGuarded = nullptr;
      for (Use &Operand : I.operands())
        if (isForward(Operand))
          Operand = materialize(B, Operand, *ScopeOfBlock.lookup(&Block), Made);
    }
  }
  for (const ScopePlan &Decided : Plan.Scopes)
    for (const auto &[V, Decision] : Decided.Decisions)
      if (Decision.Is == TapeDecision::Kind::Embed)
        cast<Instruction>(V)->eraseFromParent();
  return S.Derived.FrameBytes.value_or(Built.front().Bytes);
}
