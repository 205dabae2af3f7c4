#include "Prepare/Threads.h"
#include "Library/Calls.h"
#include "Prepare/Form.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;

std::optional<Fork> Fork::decode(CallBase &Call) {
  const StringRef Name = calleeOf(Call) ? libraryName(*calleeOf(Call)) : "";
  const bool HasCondition = Name == "__kmpc_fork_call_if";
  if ((Name != "__kmpc_fork_call" && !HasCondition) || !isa<CallInst>(Call) ||
      Call.arg_size() < 3U + HasCondition)
    return std::nullopt;
  auto *Body = dyn_cast<Function>(Call.getArgOperand(2)->stripPointerCastsAndAliases());
  if (!Body || Body->isDeclaration() || Body->arg_size() < 2)
    return std::nullopt;
  SmallVector<Value *> Captured(drop_begin(Call.args(), 3 + HasCondition));
  Captured.truncate(std::min(Captured.size(), Body->arg_size() - 2));
  if (!equal(typesOf(Captured), Body->getFunctionType()->params().drop_front(2)))
    return std::nullopt;
  return Fork{Call, *Body, Captured, HasCondition ? Call.getArgOperand(3) : nullptr};
}

static FunctionType &takingPointers(LLVMContext &Ctx, size_t Count) {
  return *FunctionType::get(Type::getVoidTy(Ctx),
                            SmallVector<Type *>(Count, PointerType::getUnqual(Ctx)), false);
}

FunctionType &Fork::regionType(LLVMContext &Ctx) { return takingPointers(Ctx, 2); }

// libomp passes two numbers by address, which go unused.
FunctionType &Fork::threadType(LLVMContext &Ctx) { return takingPointers(Ctx, 4); }

static CallInst *callOpenMp(IRBuilderBase &B, StringRef Name, Type *Result,
                            ArrayRef<Value *> Operands) {
  CallInst *Call = B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                                    Name, FunctionType::get(Result, typesOf(Operands), false)),
                                Operands);
  Call->setDoesNotThrow();
  return Call;
}

/// Calls the body of a region as libomp does.
static void callBody(IRBuilderBase &B, Function &Body, Value *Thread, ArrayRef<Value *> Captured) {
  SmallVector<Value *> Operands = {createEntrySlot(B, B.getInt32Ty()),
                                   createEntrySlot(B, B.getInt32Ty())};
  B.CreateStore(Thread, Operands[0]);
  B.CreateStore(callOpenMp(B, "omp_get_thread_num", B.getInt32Ty(), {}), Operands[1]);
  append_range(Operands, Captured);
  B.CreateCall(&Body, Operands);
}

static Value *threadOf(IRBuilderBase &B, Value *Place) {
  return callOpenMp(B, "__kmpc_global_thread_num", B.getInt32Ty(), Place);
}

void Fork::serialize() const {
  IRBuilder<> B(&Call);
  Value *Place = Call.getArgOperand(0), *Thread = threadOf(B, Place);
  callOpenMp(B, "__kmpc_serialized_parallel", B.getVoidTy(), {Place, Thread});
  callBody(B, Body, Thread, Captured);
  callOpenMp(B, "__kmpc_end_serialized_parallel", B.getVoidTy(), {Place, Thread});
  Call.eraseFromParent();
}

bool Fork::asksForNumber() const {
  SmallSetVector<const Function *, 8> Reached;
  Reached.insert(&Body);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const Instruction &I : instructions(*Reached[Next]))
      for (const Value *Operand : I.operand_values())
        if (const auto *Used = dyn_cast<Function>(Operand))
          Reached.insert(Used);
  return any_of(Reached,
                [](const Function *F) { return F->getName().starts_with("omp_get_thread_num"); });
}

static bool isOnlyLoaded(const Argument &Parameter) {
  return all_of(Parameter.users(), [&](const User *By) {
    const auto *Load = dyn_cast<LoadInst>(By);
    return Load && Load->isSimple() && Load->getType() == Parameter.user_back()->getType();
  });
}

/// Whether `Variable` is a stack slot that only its own function can write.
static bool isWrittenOnlyOutsideRegions(Value &Variable) {
  return isa<AllocaInst>(Variable) && all_of(Variable.uses(), [](Use &U) {
           auto &By = *cast<Instruction>(U.getUser());
           const auto Start = isa<CallInst>(By) ? Fork::decode(cast<CallInst>(By)) : std::nullopt;
           if (!Start)
             return isa<LoadInst>(By) || (isa<StoreInst>(By) && U.getOperandNo() == 1) ||
                    By.isLifetimeStartOrEnd();
           return all_of(zip(Start->Captured, drop_begin(Start->Body.args(), 2)),
                         [&](const auto &Pair) {
                           return std::get<0>(Pair) != U.get() || isOnlyLoaded(std::get<1>(Pair));
                         });
         });
}

void Fork::loadCapturedOnce() const {
  for (Argument &Parameter : drop_begin(Body.args(), 2)) {
    const auto PassesSteadyVariable = [&](User *By) {
      const auto Start = isa<CallInst>(By) ? decode(*cast<CallInst>(By)) : std::nullopt;
      return Start && &Start->Body == &Body &&
             isWrittenOnlyOutsideRegions(*Start->Captured[Parameter.getArgNo() - 2]);
    };
    if (!Body.hasLocalLinkage() || Parameter.use_empty() || !isOnlyLoaded(Parameter) ||
        !all_of(Body.users(), PassesSteadyVariable))
      continue;
    const auto Loads =
        map_to_vector(Parameter.users(), [](User *By) { return cast<LoadInst>(By); });
    LoadInst &First = *Loads.front();
    First.removeFromParent();
    First.insertInto(&Body.getEntryBlock(), Body.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    First.dropUnknownNonDebugMetadata(LLVMContext::MD_tbaa);
    for (LoadInst *Again : drop_begin(Loads))
      replaceAndErase(*Again, &First);
  }
}

/// All that is captured goes through memory, so the threads' adjoints add up like any other.
void Fork::outline(Function &Region, Function &Thread) const {
  auto *Record = StructType::get(Call.getContext(), typesOf(Captured));
  IRBuilder<> B(&Call);
  Value *Place = Call.getArgOperand(0), *Memory = createEntrySlot(B, Record);
  for (const auto [I, Each] : enumerate(Captured))
    B.CreateStore(Each, B.CreateStructGEP(Record, Memory, I));
  B.CreateCall(&Region, {Place, Memory})->copyMetadata(Call);
  if (Condition) {
    Instruction *Start = Call.getPrevNode();
    B.SetInsertPoint(Start);
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNull(Condition), Start, false));
    callOpenMp(B, "__kmpc_push_num_threads", B.getVoidTy(),
               {Place, threadOf(B, Place), B.getInt32(1)});
  }
  Call.eraseFromParent();

  IRBuilder<> Inside(&Region.getEntryBlock());
  Value *Null = Constant::getNullValue(B.getPtrTy());
  Inside.CreateCall(&Thread, {Null, Null, Region.getArg(0), Region.getArg(1)});
  Inside.CreateRetVoid();

  Inside.SetInsertPoint(&Thread.getEntryBlock());
  SmallVector<Value *> Operands;
  // A constant says more to the analyses where they can see it.
  for (const auto [I, Each] : enumerate(Captured))
    Operands.push_back(isa<Constant>(Each)
                           ? Each
                           : Inside.CreateLoad(Each->getType(), Inside.CreateStructGEP(
                                                                    Record, Thread.getArg(3), I)));
  callBody(Inside, Body, threadOf(Inside, Thread.getArg(2)), Operands);
  Inside.CreateRetVoid();
  Region.setDoesNotThrow();
  Thread.setDoesNotThrow();
}

void ligase::createFork(IRBuilderBase &B, Value *Place, Function &Body,
                        ArrayRef<Value *> Captured) {
  auto *Signature =
      FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getInt32Ty(), B.getPtrTy()}, true);
  SmallVector<Value *> Operands = {Place, B.getInt32(Captured.size()), &Body};
  append_range(Operands, Captured);
  B.CreateCall(Body.getParent()->getOrInsertFunction("__kmpc_fork_call", Signature), Operands);
}

void ligase::restoreFork(Function &Region) {
  auto &Call = cast<CallInst>(Region.getEntryBlock().front());
  IRBuilder<> B(&Call);
  createFork(B, Region.getArg(0), *calleeOf(Call), {Region.getArg(0), Region.getArg(1)});
  Call.eraseFromParent();
}

namespace {

struct Ordering {
  bool Releases = false, Acquires = false;
};

} // namespace

static Ordering orderingOf(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I)) {
    const CallMeaning Meaning = CallMeaning::of(*Call);
    // Code that is out of sight may hold a lock or a barrier.
    const bool Might = Meaning.isOpaque() && !Call->hasFnAttr(Attribute::NoSync) &&
                       !Call->doesNotAccessMemory() && !Call->isInlineAsm();
    return {Might || Meaning.Known.Releases, Might || Meaning.Known.Acquires};
  }
  const AtomicOrdering Order = isa<LoadInst>(I)        ? cast<LoadInst>(I).getOrdering()
                               : isa<StoreInst>(I)     ? cast<StoreInst>(I).getOrdering()
                               : isa<FenceInst>(I)     ? cast<FenceInst>(I).getOrdering()
                               : isa<AtomicRMWInst>(I) ? cast<AtomicRMWInst>(I).getOrdering()
                               : isa<AtomicCmpXchgInst>(I)
                                   ? cast<AtomicCmpXchgInst>(I).getMergedOrdering()
                                   : AtomicOrdering::NotAtomic;
  return {isReleaseOrStronger(Order), isAcquireOrStronger(Order)};
}

void ligase::markEvents(Function &F) {
  const auto Mark = [](Instruction &Cause, BasicBlock::iterator Position) {
    IRBuilder<> B(Position->getParent(), Position);
    CallInst *Event = B.CreateIntrinsic(B.getVoidTy(), Intrinsic::donothing, {});
    Event->copyMetadata(Cause, {LLVMContext::MD_dbg, B.getContext().getMDKindID(OriginMetadata)});
    Event->addFnAttr(Attribute::get(B.getContext(), EventAttribute));
  };
  for (Instruction *I : instructionsOf<Instruction>(F)) {
    const auto *Call = dyn_cast<CallBase>(I);
    if (!F.hasFnAttribute(ParallelAttribute)) {
      if (Call && calleeName(*Call) == "__kmpc_barrier")
        Mark(*I, I->getIterator());
      continue;
    }
    const Ordering Does = orderingOf(*I);
    if (Does.Releases)
      Mark(*I, I->getIterator());
    if (Does.Acquires)
      Mark(*I, positionAfter(*I));
  }
}
