// LLVM's `CodeExtractor` would move the loop as it is. A strip needs another exit, and a copy of
// the dead ends that the loop shares with the rest of the root.
#include "Strips/Outline.h"
#include "Prepare/Cloner.h"
#include "Strips/Independence.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

namespace {

class Outliner {
public:
  Outliner(Loop &L, const StripOperands &Given, const RequestInfo &Info)
      : L(L), Given(Given), Info(Info), Root(Info.Program.root()),
        Before(L.getLoopPreheader()->getTerminator()), B(Root.getContext()), Blocks(L.blocks()) {
    // The program's index does not know the blocks that other rewrites have added.
    const DenseSet<const BasicBlock *> Live = blocksThatReturn(Root);
    L.getUniqueExitBlocks(LiveExits);
    erase_if(LiveExits, [&](const BasicBlock *Exit) { return !Live.contains(Exit); });
    append_range(Blocks, deadEndsOf(L, LiveExits));
  }

  OutlinedLoop run() {
    findInputs();
    createSlots();
    createStrip();
    leaveStrip();
    Function &Strips = createStrips();
    return {Strip, &Strips, replaceLoop()};
  }

private:
  Value *copyOf(Value *V) const {
    Value *Copy = Copies.lookup(V);
    return Copy ? Copy : V;
  }
  BasicBlock *copyOf(BasicBlock *Block) const { return cast<BasicBlock>(Copies.lookup(Block)); }
  BasicBlock *newBlock() { return BasicBlock::Create(B.getContext(), "", Strip); }

  /// A store would count as a use of a value that the program may drop.
  void store(IRBuilderBase &At, Value *Stored, Value *Slot, const Value &Original) const {
    StoreInst *Store = At.CreateStore(Stored, Slot);
    if (const auto *I = dyn_cast<Instruction>(&Original); I && Info.Certainty.mayGoUnused(*I))
      Store->setMetadata(UnsureMetadata, MDNode::get(At.getContext(), {}));
  }

  Function &create(Type *Result, ArrayRef<Value *> Passed, const Twine &Name) const {
    Function &Made = *Function::Create(FunctionType::get(Result, typesOf(Passed), false),
                                       GlobalValue::InternalLinkage, Name, Root.getParent());
    inheritAttributes(Made, Root);
    Made.addFnAttr(PreparedAttribute);
    BasicBlock::Create(Made.getContext(), "", &Made);
    return Made;
  }

  void addInput(Value &Entering);
  void findInputs();
  void createSlots();
  void createStrip();
  void leaveStrip();
  void leaveBy(BasicBlock &Exiting, BasicBlock &Exit, BasicBlock &From, PHINode &GoesOn);
  Function &createStrips();
  SmallVector<LoadInst *, 2> replaceLoop();

  Loop &L;
  const StripOperands &Given;
  const RequestInfo &Info;
  Function &Root;
  IRBuilder<> Before, B;
  /// Those of the loop, and its dead ends.
  SmallVector<BasicBlock *> Blocks;
  SmallVector<BasicBlock *, 2> LiveExits;
  SetVector<Value *> Inputs, Operands;
  /// What each strip computes for itself, operands first. A pole is only watched within a function.
  SetVector<Instruction *> Repeated;
  /// For the active inputs, and for the phis of the header and of the exits.
  MapVector<Value *, AllocaInst *> SlotOf;
  /// The position of the exit that was taken, if there are several.
  AllocaInst *Way = nullptr;
  Function *Strip = nullptr;
  ValueToValueMapTy Copies;
};

} // namespace

void Outliner::addInput(Value &Entering) {
  if (!Info.Infinities.isOnWayToWatch(Entering)) {
    Inputs.insert(&Entering);
  } else if (auto &I = cast<Instruction>(Entering); !Repeated.contains(&I)) {
    for (Value *Operand : I.operand_values())
      if (isa<Instruction, Argument>(Operand))
        addInput(*Operand);
    Repeated.insert(&I);
  }
}

void Outliner::findInputs() {
  const auto Inside = collect<DenseSet<const BasicBlock *>>(Blocks);
  const auto Add = [&](const Use &Operand) {
    const auto *Phi = dyn_cast<PHINode>(Operand.getUser());
    const auto *Defined = dyn_cast<Instruction>(Operand);
    if ((!Phi || Inside.contains(Phi->getIncomingBlock(Operand))) &&
        (Defined ? !Inside.contains(Defined->getParent()) : isa<Argument>(Operand)))
      addInput(*Operand);
  };
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      for_each(I.operands(), Add);
  for (BasicBlock *Exit : LiveExits)
    for (PHINode &Result : Exit->phis())
      for_each(Result.operands(), Add);
}

/// A sum leaves by the slot in which it is carried, so that every strip finds its seed there.
void Outliner::createSlots() {
  const auto Create = [&](Value &Of, Value *Initial) {
    store(Before, Initial, SlotOf[&Of] = createEntrySlot(Before, Of.getType()), *Initial);
  };
  for (Value *Input : Inputs)
    if (Input->getType()->isFPOrFPVectorTy() && Info.Activity.isActive(Input))
      Create(*Input, Input);
    else
      Operands.insert(Input);
  for (PHINode &Carried : L.getHeader()->phis())
    Create(Carried, Carried.getIncomingValueForBlock(L.getLoopPreheader()));
  for (BasicBlock *Exit : LiveExits) {
    SmallPtrSet<const PHINode *, 4> Left;
    for (PHINode &Result : Exit->phis())
      if (PHINode *Sum = sumLeavingBy(Result, L); Sum && Left.insert(Sum).second)
        SlotOf.insert({&Result, SlotOf.lookup(Sum)});
      else
        Create(Result, Constant::getNullValue(Result.getType()));
  }
  for (AllocaInst *Slot : make_second_range(SlotOf))
    Operands.insert(Slot);
  if (LiveExits.size() > 1)
    Operands.insert(Way = createEntrySlot(Before, B.getInt32Ty()));
}

void Outliner::createStrip() {
  SmallVector<Value *> Passed = {B.getInt64(0)};
  append_range(Passed, Operands);
  Strip = &create(B.getInt1Ty(), Passed, Root.getName().split('.').first + ".strip");
  if (Root.hasPersonalityFn())
    Strip->setPersonalityFn(Root.getPersonalityFn());
  B.SetInsertPoint(&Strip->getEntryBlock());
  for (const auto &[Operand, Parameter] : zip(Operands, drop_begin(Strip->args())))
    Copies[Operand] = &Parameter;
  const auto Load = [&](Value &Of) {
    return B.CreateLoad(Of.getType(), copyOf(SlotOf.lookup(&Of)));
  };
  for (Value *Input : Inputs)
    if (SlotOf.contains(Input))
      Copies[Input] = Load(*Input);
  for (Instruction *I : Repeated) {
    Instruction *Copy = I->clone();
    Copy->insertInto(B.GetInsertBlock(), B.GetInsertPoint());
    RemapInstruction(Copy, Copies, RF_NoModuleLevelChanges);
    Copies[I] = Copy;
  }

  Copies[L.getLoopPreheader()] = &Strip->getEntryBlock();
  const auto Inside = collect<DenseSet<const BasicBlock *>>(Blocks);
  SmallVector<BasicBlock *> Made;
  for (BasicBlock *Block : Blocks) {
    Copies[Block] = Made.emplace_back(CloneBasicBlock(Block, Copies, "", Strip));
    for (PHINode &Phi : Made.back()->phis())
      Phi.removeIncomingValueIf(
          [&](unsigned Position) { return !Inside.contains(Phi.getIncomingBlock(Position)); },
          /*DeletePHIIfEmpty=*/false);
  }
  remapInstructionsInBlocks(Made, Copies);
  for (PHINode &Carried : L.getHeader()->phis())
    cast<PHINode>(copyOf(&Carried))->addIncoming(Load(Carried), B.GetInsertBlock());
  B.CreateBr(copyOf(L.getHeader()));
}

/// Turns the edges from `From`, which stands for `Exiting`, to the root's `Exit` into a return.
void Outliner::leaveBy(BasicBlock &Exiting, BasicBlock &Exit, BasicBlock &From, PHINode &GoesOn) {
  B.SetInsertPoint(newBlock());
  From.getTerminator()->replaceSuccessorWith(&Exit, B.GetInsertBlock());
  for (PHINode &Result : Exit.phis()) {
    Value *Leaving = Result.getIncomingValueForBlock(&Exiting);
    const bool IsStored =
        &From != copyOf(&Exiting) && any_of(L.getHeader()->phis(), [&](PHINode &Sum) {
          return SlotOf.lookup(&Sum) == SlotOf.lookup(&Result) &&
                 Sum.getIncomingValueForBlock(&Exiting) == Leaving;
        });
    if (!IsStored)
      store(B, copyOf(Leaving), copyOf(SlotOf.lookup(&Result)), *Leaving);
  }
  if (Way)
    B.CreateStore(B.getInt32(find(LiveExits, &Exit) - LiveExits.begin()), copyOf(Way));
  GoesOn.addIncoming(B.getFalse(), B.GetInsertBlock());
  B.CreateBr(GoesOn.getParent());
}

/// The count joins the latch's own test, so that a loop with one exit still has only one.
void Outliner::leaveStrip() {
  BasicBlock *Header = copyOf(L.getHeader()), *Latch = copyOf(L.getLoopLatch());
  BasicBlock *Pause = newBlock(), *Return = newBlock();
  B.SetInsertPoint(Return);
  PHINode *GoesOn = B.CreatePHI(B.getInt1Ty(), 2);
  B.CreateRet(GoesOn);

  B.SetInsertPoint(Pause);
  for (PHINode &Carried : L.getHeader()->phis()) {
    Value *Next = Carried.getIncomingValueForBlock(L.getLoopLatch());
    store(B, copyOf(Next), copyOf(SlotOf.lookup(&Carried)), *Next);
  }
  GoesOn->addIncoming(B.getTrue(), Pause);
  auto *Repeat = cast<BranchInst>(Latch->getTerminator());
  Instruction *Onward = B.Insert(Repeat->clone());
  Onward->replaceSuccessorWith(Header, Return);
  Onward->setMetadata(LLVMContext::MD_loop, nullptr);
  for (BasicBlock *Next : successors(Onward))
    if (Next->getParent() == Strip)
      Next->replacePhiUsesWith(Latch, Pause);

  PHINode *Done = PHINode::Create(B.getInt64Ty(), 2, "done", Header->begin());
  B.SetInsertPoint(Repeat);
  Done->addIncoming(B.getInt64(0), &Strip->getEntryBlock());
  Done->addIncoming(B.CreateAdd(Done, B.getInt64(1), "", true, true), Latch);
  // A negation would hide the trip count.
  const bool IsExitTest = Repeat->getSuccessor(0) != Header;
  Value *Test = B.CreateICmp(IsExitTest ? ICmpInst::ICMP_EQ : ICmpInst::ICMP_NE,
                             Done->getIncomingValue(1), Strip->getArg(0));
  if (Repeat->isConditional())
    Test = B.CreateBinOp(IsExitTest ? Instruction::Or : Instruction::And, Repeat->getCondition(),
                         Test);
  B.CreateCondBr(Test, IsExitTest ? Pause : Header, IsExitTest ? Header : Pause)
      ->copyMetadata(*Repeat, {LLVMContext::MD_loop});
  Repeat->eraseFromParent();

  for (BasicBlock *Exit : LiveExits)
    for (BasicBlock *Exiting : collect<SmallSetVector<BasicBlock *, 2>>(predecessors(Exit)))
      if (L.contains(Exiting))
        leaveBy(*Exiting, *Exit, Exiting == L.getLoopLatch() ? *Pause : *copyOf(Exiting), *GoesOn);
}

Function &Outliner::createStrips() {
  SmallVector<Value *> Passed(Given.Settings.begin(), Given.Settings.end());
  SmallVector<unsigned> HoldingAddresses;
  for (const auto &[Begin, Bytes] : Given.Saved)
    Passed.append({Begin, Bytes});
  for (PHINode &Carried : L.getHeader()->phis()) {
    if (Carried.getType()->isPointerTy())
      HoldingAddresses.push_back(Passed.size());
    Passed.append({SlotOf.lookup(&Carried), bytesOf(Before, *SlotOf.lookup(&Carried))});
  }
  const size_t Ranges = (Passed.size() - SettingsOfStrips) / 2;
  append_range(Passed, Operands);

  Function &Strips = create(B.getVoidTy(), Passed, "ligase.strips");
  Strips.addFnAttr(StripsAttribute, std::to_string(Ranges));
  for (const unsigned Position : HoldingAddresses)
    Strips.addParamAttr(Position, Attribute::get(B.getContext(), HoldsAddressAttribute));
  SmallVector<Value *> Forwarded = {B.getInt64(INT64_MAX)};
  append_range(Forwarded,
               make_pointer_range(drop_begin(Strips.args(), Passed.size() - Operands.size())));
  B.SetInsertPoint(&Strips.getEntryBlock());
  B.SetCurrentDebugLocation({});
  B.CreateCall(Strip, Forwarded);
  B.CreateRetVoid();
  Before.SetCurrentDebugLocation({});
  Before.CreateCall(&Strips, Passed);
  return Strips;
}

SmallVector<LoadInst *, 2> Outliner::replaceLoop() {
  Instruction &Enter = *Before.GetInsertPoint();
  BasicBlock *Preheader = Enter.getParent();
  if (Way) {
    SwitchInst *Choice =
        Before.CreateSwitch(Before.CreateLoad(B.getInt32Ty(), Way), LiveExits.front());
    for (const auto [Position, Exit] : drop_begin(enumerate(LiveExits)))
      Choice->addCase(B.getInt32(Position), Exit);
  } else {
    Before.CreateBr(LiveExits.front());
  }
  L.getHeader()->removePredecessor(Preheader, /*KeepOneInputPHIs=*/true);
  Enter.eraseFromParent();
  SmallVector<LoadInst *, 2> Results;
  for (BasicBlock *Exit : LiveExits) {
    B.SetInsertPoint(Exit, Exit->getFirstInsertionPt());
    for (PHINode *Result : to_vector(make_pointer_range(Exit->phis()))) {
      Results.push_back(B.CreateLoad(Result->getType(), SlotOf.lookup(Result)));
      replaceAndErase(*Result, Results.back());
    }
  }
  return Results;
}

OutlinedLoop ligase::outlineLoop(Loop &L, const StripOperands &Given, const RequestInfo &Info) {
  return Outliner(L, Given, Info).run();
}
