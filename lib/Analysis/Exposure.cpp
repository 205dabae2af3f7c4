#include "Analysis/Exposure.h"

#include "llvm/ADT/SparseBitVector.h"

using namespace ligase;

namespace {

/// Andersen's analysis of the whole module, blind to fields and to types. Object 0 stands for all
/// memory of other modules, and what it holds is what they may know.
class ModuleEscapes {
  using Objects = SparseBitVector<>;

public:
  explicit ModuleEscapes(Module &M) : Contents(1) {
    Contents[Outside].set(Outside);
    for (GlobalObject &G : M.global_objects()) {
      const unsigned Own = objectAt(G);
      // Other modules have their own copy of an inline function, and nothing calls `main`.
      if (!G.hasLocalLinkage() && G.getName() != "main" &&
          !(isa<Function>(G) && G.hasLinkOnceODRLinkage()))
        Contents[Outside].set(Own);
    }
    for (GlobalVariable &G : M.globals())
      if (G.hasInitializer())
        Contents[objectAt(G)] |= of(*G.getInitializer());
    do {
      Changed = false;
      for (Function &F : M)
        for (Instruction &I : instructions(F))
          visit(I);
      spreadKnowledge();
    } while (Changed);
  }

  /// Whether other modules may know what `V` leads to.
  bool mayBeKnown(Value &V) {
    Objects Reached = of(V);
    for (bool Grows = true; Grows;) {
      Grows = false;
      for (const unsigned Id : Objects(Reached))
        Grows |= Reached |= Contents[Id];
    }
    for (const unsigned Id : Reached) {
      const auto *Variable = dyn_cast_or_null<GlobalVariable>(Sites[Id]);
      if (Contents[Outside].test(Id) && !isa_and_nonnull<Function>(Sites[Id]) &&
          !(Variable && Variable->isConstant()))
        return true;
    }
    return Reached.empty();
  }

private:
  static constexpr unsigned Outside = 0;

  unsigned objectAt(Value &Site) {
    const auto [Known, IsNew] = Ids.try_emplace(&Site, Sites.size());
    if (IsNew)
      Sites.push_back(&Site), Contents.emplace_back();
    return Known->second;
  }

  Objects of(Value &V) {
    Objects Found;
    if (isa<GlobalObject>(V))
      Found.set(objectAt(V));
    else if (auto *Fixed = dyn_cast<Constant>(&V); Fixed && !isa<BlockAddress>(V))
      for (Value *Part : Fixed->operand_values())
        Found |= of(*Part);
    else
      Found = Sets.lookup(&V);
    return Found;
  }

  void add(Value &To, const Objects &New) { Changed |= !New.empty() && (Sets[&To] |= New); }

  void add(Value &To, unsigned Id) { Changed |= Sets[&To].test_and_set(Id); }

  Objects load(Value &Address) {
    Objects Found;
    for (const unsigned Id : of(Address))
      Id == Outside ? Found.set(Outside) : void(Found |= Contents[Id]);
    return Found;
  }

  void store(Value &Address, const Objects &Stored) {
    for (const unsigned Id : of(Address))
      Changed |= Contents[Id] |= Stored;
  }

  void spreadKnowledge() {
    for (const unsigned Id : Objects(Contents[Outside])) {
      auto *F = dyn_cast_or_null<Function>(Sites[Id]);
      const auto *Variable = dyn_cast_or_null<GlobalVariable>(Sites[Id]);
      if (!F && !(Variable && Variable->isConstant()))
        Changed |= Contents[Id].test_and_set(Outside);
      if (Id != Outside)
        Changed |= Contents[Outside] |= Contents[Id];
      if (!F)
        continue;
      for (Argument &Parameter : F->args())
        add(Parameter, Outside);
      Changed |= Contents[Outside] |= Sets.lookup(F);
    }
  }

  /// The set of a function is what it returns.
  void call(CallBase &Call, Function &Callee, bool IsRequest) {
    for (const Use &Operand : Call.args())
      for (Argument &Parameter : Callee.args())
        if (IsRequest || Parameter.getArgNo() == Operand.getOperandNo())
          add(Parameter, of(*Operand));
    add(Call, Sets.lookup(&Callee));
    for (Value *Operand : drop_begin(Call.args(), std::min<size_t>(Callee.arg_size(), Call.arg_size())))
      if (Callee.isVarArg() && !IsRequest)
        Changed |= Contents[Outside] |= of(*Operand);
  }

  void visitCall(CallBase &Call) {
    if (auto *Move = dyn_cast<MemTransferInst>(&Call))
      return store(*Move->getRawDest(), load(*Move->getRawSource()));
    bool IsSeen = !Call.isInlineAsm();
    const bool IsRequest = calleeOf(Call) && isRequestFunction(*calleeOf(Call));
    Value *Called = IsRequest ? targetOf(Call) : Call.getCalledOperand();
    for (const unsigned Id : Called ? of(*Called) : Objects())
      if (auto *Callee = dyn_cast_or_null<Function>(Sites[Id]); Callee && !Callee->isDeclaration())
        call(Call, *Callee, IsRequest);
      else
        IsSeen &= !Callee && Id != Outside;
    if (IsSeen && Called)
      return;
    const auto [Known, IsNew] = Meanings.try_emplace(&Call);
    if (IsNew)
      Known->second = CallMeaning::of(Call);
    if (Known->second.Is == CallMeaning::Kind::Allocate)
      return add(Call, objectAt(Call));
    const bool MayKeep = Known->second.isOpaque() && !isa<IntrinsicInst>(Call) &&
                         Known->second.Known.Kind != KnownFunction::Effect::Confined;
    for (Value *Operand : Call.args())
      if (MayKeep)
        Changed |= Contents[Outside] |= of(*Operand);
      else if (Call.getType()->isPointerTy())
        add(Call, of(*Operand));
    if (MayKeep || (Call.getType()->isPointerTy() && !isa<IntrinsicInst>(Call)))
      add(Call, Outside);
  }

  void visit(Instruction &I) {
    if (auto *Call = dyn_cast<CallBase>(&I))
      return visitCall(*Call);
    if (isa<AllocaInst>(I))
      return add(I, objectAt(I));
    if (isa<StoreInst>(I))
      return store(*I.getOperand(1), of(*I.getOperand(0)));
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      store(*I.getOperand(0), of(*I.getOperand(I.getNumOperands() - 1)));
    if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
      return I.getType()->isFloatingPointTy() ? void() : add(I, load(*I.getOperand(0)));
    if (isa<ReturnInst>(I) && I.getNumOperands() > 0)
      return add(*I.getFunction(), of(*I.getOperand(0)));
    if (isa<LandingPadInst, VAArgInst>(I))
      return add(I, Outside);
    if (isa<GetElementPtrInst>(I))
      return add(I, of(*I.getOperand(0)));
    if (!isa<CmpInst, SIToFPInst, UIToFPInst>(I) && !I.getType()->isVoidTy())
      for (Value *Operand : I.operand_values())
        add(I, of(*Operand));
  }

  SmallVector<Value *, 0> Sites = {nullptr};
  DenseMap<const Value *, unsigned> Ids;
  std::deque<Objects> Contents;
  DenseMap<const Value *, Objects> Sets;
  std::unordered_map<const CallBase *, CallMeaning> Meanings;
  bool Changed = false;
};

} // namespace

Exposure::Exposure(const Program &P, const PointsTo &Pointers, const Activity &Active) : P(P) {
  // A callback can name the module's private globals too.
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id) {
    const MemoryObject &Object = Pointers[Id];
    const auto IsActive = [&](ObjectId Each) { return Active.isActiveObject(Each); };
    if (Object.Is == MemoryObject::Kind::Global && IsActive(Id)) {
      Published = "the active global '" + sourceName(*Object.Site) + "'";
      return;
    }
    if (Object.Is == MemoryObject::Kind::Global && any_of(Pointers.reachableFrom(Id), IsActive))
      Published = "the active memory behind the global '" + sourceName(*Object.Site) + "'";
    else if (Published.empty() && Object.IsPublished && IsActive(Id))
      Published = "active memory that came without a shadow, or whose address has escaped";
  }
}

std::string Exposure::reachedBy(const CallBase &Call) const {
  const CallEffects &Effects = P.effects(Call);
  bool HasCallback = false;
  for (const CallEffects::Access &Each : Effects.Accesses)
    HasCallback |= isa<Function>(Each.Address);
  // An integer that is computed from active data is constant between its jumps.
  const bool CanAffect = isModSet(Effects.OnEscaped) || HasCallback ||
                         (isRefSet(Effects.OnEscaped) && !Call.use_empty() &&
                          (containsFloat(Call.getType()) || containsPointer(Call.getType())));
  if (Effects.IsUnderstood || !CanAffect)
    return "";
  if (!Published.empty())
    return Published;

  const auto FirstArgument = [this](function_ref<bool(Value &)> MayBeKnown) -> unsigned {
    for (const auto [I, Given] : enumerate(P.Asked.Arguments))
      if (!Given.Shadows.empty() && containsPointer(Given.Primal->getType()) &&
          MayBeKnown(*Given.Primal))
        return I + 1;
    return 0;
  };
  // Every indirect call has a last resort, which seldom runs and is not worth the analysis.
  unsigned Position = FirstArgument([](Value &) { return true; });
  if (Position && !Call.isIndirectCall()) {
    if (!KnownArgument) {
      ModuleEscapes Escapes(*P.Asked.Call->getModule());
      KnownArgument = FirstArgument([&](Value &Passed) { return Escapes.mayBeKnown(Passed); });
    }
    Position = *KnownArgument;
  }
  return Position ? "the memory of the request's argument " + std::to_string(Position) +
                        ", whose address it may have been given earlier"
                  : "";
}
