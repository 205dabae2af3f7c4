#include "Strips/Tail.h"
#include "Analysis/Slopes.h"
#include "Prepare/Cloner.h"

#include "llvm/ADT/PostOrderIterator.h"

using namespace ligase;

/// A longer tail is no mere scaling of a sum.
static constexpr size_t LongestTail = 256;

/// Whether the user of `U` takes any value there, and has an adjoint that does not depend on it.
static bool isLinearIn(const Use &U, const RequestInfo &Info) {
  auto &By = *cast<Instruction>(U.getUser());
  const unsigned Position = U.getOperandNo();
  const auto IsActive = [&](unsigned Other) {
    return Info.Activity.isActive(By.getOperand(Other));
  };
  if (containsPointer(By.getType()) || Info.Activity.hasShadow(&By) ||
      Info.Rounding.undoneAddend(By) || !Info.Infinities.watchesAt(By).empty())
    return false;
  if (!Info.Activity.isActive(&By))
    return isa<PHINode>(By) || isCheap(By) || By.getOpcode() == Instruction::FDiv;
  if (By.getOpcode() == Instruction::FMul || isMultiplyAdd(By))
    return Position == 2 || !IsActive(1 - Position);
  if (By.getOpcode() == Instruction::FDiv)
    return Position == 0 && !IsActive(1);
  if (isa<SelectInst>(By))
    return Position != 0;
  if (isa<ExtractElementInst, InsertElementInst>(By))
    return Position + 1 != By.getNumOperands();
  return isa<PHINode, UnaryOperator, FPExtInst, FPTruncInst, InsertValueInst, ExtractValueInst,
             ShuffleVectorInst>(By) ||
         By.getOpcode() == Instruction::FAdd || By.getOpcode() == Instruction::FSub;
}

/// Adds the stores that must be repeated after those of the tail. Returns whether all can be, and
/// nothing reads what the tail has stored.
static bool completeStores(Tail &Found, const RequestInfo &Info, const LoopInfo &Loops) {
  const size_t OfTail = Found.Stores.size();
  for (size_t Next = 0; Next < Found.Stores.size(); ++Next) {
    StoreInst &Store = *Found.Stores[Next];
    Touch Write = {&Store, Store.getPointerOperand(), true, {}};
    for (const Pointee To : Info.PointsTo.of(Write.Address))
      Write.Objects.push_back(To.Object);
    const Touches After = Touches::after(Info.Program, Info.PointsTo, Store);
    if (!Store.isSimple() || Store.getFunction() != &Info.Program.root() ||
        Loops.getLoopFor(Store.getParent()) || Next == LongestTail ||
        any_of(Write.Objects, [&](ObjectId Id) { return After.isExposed(Id); }))
      return false;
    for (const Touch &Later : After.All) {
      if (!After.mayConflict(Write, Later) || (!Later.Writes && Next >= OfTail))
        continue;
      if (!isa<StoreInst>(Later.By))
        return false;
      Found.Stores.insert(cast<StoreInst>(Later.By));
    }
  }
  return true;
}

std::optional<Tail> Tail::of(const RequestInfo &Info, const Loop &L, const LoopInfo &Loops) {
  const SmallVector<BasicBlock *, 2> Exits = liveExitsOf(L, Info.Program);
  if (Exits.size() != 1)
    return std::nullopt;
  auto Members =
      collect<SmallSetVector<Instruction *, 8>>(make_pointer_range(Exits.front()->phis()));
  Tail Found;
  bool EntersLoop = false;
  for (size_t Next = 0; Next < Members.size(); ++Next) {
    if (Next == LongestTail || containsPointer(Members[Next]->getType()))
      return std::nullopt;
    for (const Use &U : Members[Next]->uses()) {
      auto &By = *cast<Instruction>(U.getUser());
      EntersLoop |= Loops.getLoopFor(By.getParent()) != nullptr;
      if (!Info.Program.isLive(*By.getParent()))
        return std::nullopt;
      if (isa<ReturnInst>(By))
        Found.IsReturned = Info.Program.Req.ReturnsPrimal;
      else if (isa<StoreInst>(By))
        Found.Stores.insert(cast<StoreInst>(&By));
      else if (isLinearIn(U, Info))
        Members.insert(&By);
      else
        return std::nullopt;
    }
  }
  if ((EntersLoop && Found.isSeen()) || !completeStores(Found, Info, Loops))
    return std::nullopt;
  return Found;
}

namespace {

/// The copy has no branches. It computes every member, and chooses by what the root has captured of
/// the path that it took.
class TailCopier {
public:
  TailCopier(Function &Root, ReturnInst &Return)
      : Return(Return), B(Root.getContext()),
        Copy(
            *Function::Create(FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy()}, false),
                              GlobalValue::InternalLinkage, "ligase.tail.copy", Root.getParent())) {
    inheritAttributes(Copy, Root);
    B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", &Copy));
  }

  void copyResult(LoadInst &Result, Value &IsPostponed) {
    BasicBlock &At = *Result.getParent();
    Value *Late = B.CreateLoad(
        Result.getType(), capture(*Result.getPointerOperand(), At.getParent()->getEntryBlock()));
    Value *Uses = capture(IsPostponed, At);
    Copies[&Result] = B.CreateSelect(Uses, Late, capture(Result, At));
  }

  void copy(Instruction &I) {
    if (auto *Phi = dyn_cast<PHINode>(&I))
      return copyPhi(*Phi);
    if (isa<StoreInst, ReturnInst>(I))
      return copyStore(I);
    Instruction *Again = I.clone();
    for (Use &Operand : Again->operands())
      Operand = valueOf(*Operand, *I.getParent());
    Again->setDebugLoc({});
    Again->dropUBImplyingAttrsAndMetadata();
    Copies[&I] = B.Insert(Again);
  }

  void finish(Value *IsAnyPostponed) {
    B.CreateRetVoid();
    auto *Record = StructType::get(B.getContext(), typesOf(Captured));
    for (const auto [Position, Load] : enumerate(Loads))
      Load->setOperand(0, IRBuilder<>(Load).CreateStructGEP(Record, Copy.getArg(0), Position));
    B.SetInsertPoint(&Return);
    Captured.insert(Captured.begin(), {IsAnyPostponed, &Copy});
    CallInst *Marker = B.CreateCall(
        Copy.getParent()->getOrInsertFunction(TailMarker, FunctionType::get(B.getVoidTy(), true)),
        Captured);
    Marker->setDoesNotThrow();
    Marker->setOnlyAccessesInaccessibleMemory();
  }

private:
  /// What `V` was if the root passed `Through`, and otherwise zero.
  Value *capture(Value &V, BasicBlock &Through) {
    Captured.push_back(valueIfPassed(V, Through, *Return.getParent()));
    return Loads.emplace_back(B.CreateLoad(V.getType(), Copy.getArg(0)));
  }

  Value *valueOf(Value &V, BasicBlock &UsedIn) {
    if (Value *Known = Copies.lookup(&V))
      return Known;
    return isa<Constant>(V) ? &V : capture(V, UsedIn);
  }

  void copyPhi(PHINode &Phi) {
    PHINode *Way = PHINode::Create(B.getInt32Ty(), Phi.getNumIncomingValues(), "way",
                                   Phi.getParent()->begin());
    const auto CodeOf = [&](BasicBlock *From) {
      return B.getInt32(1 + Phi.getBasicBlockIndex(From));
    };
    for (BasicBlock *From : Phi.blocks())
      Way->addIncoming(CodeOf(From), From);
    Value *Taken = capture(*Way, *Phi.getParent()), *Chosen = capture(Phi, *Phi.getParent());
    for (const auto [Incoming, From] : zip(Phi.incoming_values(), Phi.blocks()))
      if (Value *Late = Copies.lookup(Incoming))
        Chosen = B.CreateSelect(B.CreateICmpEQ(Taken, CodeOf(From)), Late, Chosen);
    Copies[&Phi] = Chosen;
  }

  void copyStore(Instruction &I) {
    Value *Stored = valueOf(*I.getOperand(0), *I.getParent()), *Address = Copy.getArg(1);
    if (isa<StoreInst>(I)) {
      Address = capture(*I.getOperand(1), *I.getParent());
      Address =
          B.CreateSelect(B.CreateIsNull(Address), createEntrySlot(B, Stored->getType()), Address);
    }
    B.CreateAlignedStore(Stored, Address, Align(1));
  }

  ReturnInst &Return;
  IRBuilder<> B;
  Function &Copy;
  DenseMap<const Value *, Value *> Copies;
  SmallVector<Value *> Captured;
  SmallVector<LoadInst *> Loads;
};

} // namespace

void ligase::copyTails(Function &Root, ArrayRef<LateResults> Loops) {
  if (Loops.empty())
    return;
  ReturnInst &Return = *instructionsOf<ReturnInst>(Root).front();
  SmallSetVector<Instruction *, 16> Members;
  DenseMap<const Instruction *, Value *> IsPostponed;
  for (const LateResults &Each : Loops)
    for (LoadInst *Result : Each.Results)
      Members.insert(Result), IsPostponed[Result] = Each.IsPostponed;
  for (size_t Next = 0; Next < Members.size(); ++Next)
    for (User *By : Members[Next]->users())
      Members.insert(cast<Instruction>(By));
  for (const LateResults &Each : Loops)
    Members.insert(Each.Rest->Stores.begin(), Each.Rest->Stores.end());

  SmallVector<Instruction *> InOrder;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Root))
    for (Instruction &I : *Block)
      if (Members.contains(&I))
        InOrder.push_back(&I);
  TailCopier Copier(Root, Return);
  for (Instruction *I : InOrder)
    IsPostponed.contains(I) ? Copier.copyResult(*cast<LoadInst>(I), *IsPostponed.lookup(I))
                            : Copier.copy(*I);
  IRBuilder<> B(&Return);
  Value *IsAny = B.getFalse();
  for (const LateResults &Each : Loops)
    IsAny = B.CreateOr(
        valueIfPassed(*Each.IsPostponed, *Each.Results.front()->getParent(), *Return.getParent()),
        IsAny);
  Copier.finish(IsAny);
}
