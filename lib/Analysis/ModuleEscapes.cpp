#include "Analysis/ModuleEscapes.h"
#include "Prepare/Program.h"

#include "llvm/ADT/SparseBitVector.h"

#include <deque>
#include <unordered_map>

using namespace ligase;

/// Andersen's analysis of the whole module, blind to fields and to types. Object 0 stands for all
/// memory of other modules, and what it holds is what they may know.
class ModuleEscapes::Solver {
  using Objects = SparseBitVector<>;

public:
  explicit Solver(Module &M) : Contents(1) {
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
    findCallbacksReach(M);
    for (const unsigned Id : Contents[Outside] | OfCallbacks)
      if (const auto *Variable = dyn_cast_or_null<GlobalVariable>(Sites[Id]);
          !isa_and_nonnull<Function>(Sites[Id]) && !(Variable && Variable->isConstant()))
        KnownOutside.set(Id);
  }

  /// Whether other modules may know what `V` leads to.
  bool mayBeKnown(Value &V) {
    Objects Reached = of(V);
    for (bool Grows = true; Grows;) {
      Grows = false;
      for (const unsigned Id : Objects(Reached))
        Grows |= Reached |= Contents[Id];
    }
    return Reached.empty() || Reached.intersects(KnownOutside);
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

  /// Other modules may call back, and a function finds what the globals that it names lead to. One
  /// that makes a request is taken to be running already.
  void findCallbacksReach(Module &M) {
    DenseSet<const Function *> Running;
    for (Function &F : M)
      if (isRequestFunction(F) || F.hasFnAttribute(PreparedAttribute))
        Running.insert(&F);
    for (size_t Known = 0; std::exchange(Known, Running.size()) != Running.size();)
      for (const Function *Callee : to_vector(Running))
        for (const User *By : Callee->users())
          if (const auto *Call = dyn_cast<CallBase>(By); Call && calleeOf(*Call) == Callee)
            Running.insert(Call->getFunction());

    for (const unsigned Id : Contents[Outside])
      if (auto *F = dyn_cast_or_null<Function>(Sites[Id]); F && !Running.contains(F))
        OfCallbacks.set(Id);
    for (Objects Done; Done != OfCallbacks;)
      for (const unsigned Id : OfCallbacks - Done) {
        Done.set(Id);
        OfCallbacks |= Contents[Id];
        if (auto *F = dyn_cast_or_null<Function>(Sites[Id]))
          for (Instruction &I : instructions(*F))
            for (Value *Operand : I.operand_values())
              if (isa<Constant>(Operand))
                OfCallbacks |= of(*Operand);
      }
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
    for (Value *Operand :
         drop_begin(Call.args(), std::min<size_t>(Callee.arg_size(), Call.arg_size())))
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
  Objects OfCallbacks;
  /// The writable memory among all that other modules and callbacks find.
  Objects KnownOutside;
  DenseMap<const Value *, Objects> Sets;
  std::unordered_map<const CallBase *, CallMeaning> Meanings;
  bool Changed = false;
};

ModuleEscapes::ModuleEscapes(Module &M) : M(M) {}
ModuleEscapes::~ModuleEscapes() = default;

bool ModuleEscapes::mayBeKnown(Value &V) {
  if (!Solution)
    Solution = std::make_unique<Solver>(M);
  return Solution->mayBeKnown(V);
}
