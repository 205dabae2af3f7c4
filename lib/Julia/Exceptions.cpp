#include "Julia/Exceptions.h"
#include "Julia/AddressSpaces.h"
#include "Julia/Conventions.h"
#include "Support/Names.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;
using namespace ligase::julia;

namespace {

/// The calls of `julia.except_enter` whose blocks are open, from the outermost.
using OpenBlocks = SmallVector<CallInst *, 2>;

/// A call, and the innermost `try` block of its own function around it, or null.
struct EnclosedCall {
  CallInst *Call, *Try;
};

class ExceptionRouter {
public:
  explicit ExceptionRouter(Module &M) : M(M) {}
  void run();

private:
  void findCalls(Function &F);
  void findPropagating();
  bool raises(const CallInst &Call) const;
  void keepCaught(Function &F);
  BasicBlock &handlerOf(CallInst &Try);
  BasicBlock &exitOf(Function &F);
  void route(EnclosedCall Site);
  Value *takePending(IRBuilderBase &B) const;

  Module &M;
  PointerType *Object = PointerType::get(M.getContext(), unsigned(AddressSpace::Tracked));
  GlobalVariable *Pending = nullptr;
  MapVector<Function *, SmallVector<EnclosedCall>> Calls;
  /// The functions that may return with an exception pending.
  DenseSet<const Function *> Propagating;
  /// Where each function keeps the exception that it is handling.
  DenseMap<const Function *, AllocaInst *> Caught;
  /// For each `try` block and each function, where its exceptions go.
  DenseMap<const Value *, BasicBlock *> Targets;
};

} // namespace

static bool opensTry(const CallInst &Call) { return calleeName(Call) == "julia.except_enter"; }

/// The exceptions that Julia keeps ready, as for a missing reference, are tested for in most loops.
/// Those would lose their trip counts if the tests had somewhere to go.
static bool throwsOwnException(const CallInst &Call) {
  if (calleeName(Call) != "ijl_throw")
    return false;
  const auto *Load = dyn_cast<LoadInst>(Call.getArgOperand(0)->stripPointerCasts());
  return !Load || !matchesAny("jl_*_exception*", Load->getPointerOperand()->getName());
}

/// Whether the block is that of `with`, which starts by giving the task another scope.
static bool setsScope(const CallInst *Try) {
  return any_of(*Try->getParent()->getTerminator()->getSuccessor(0), [](const Instruction &I) {
    return isa<StoreInst>(I) && isIn(*I.getOperand(0), AddressSpace::Tracked);
  });
}

/// Has the task get back, before `At`, the scope that it had before `Try`.
static void restoreScope(CallInst &Try, Instruction &At) {
  IRBuilder<> B(&Try);
  Value *Place = callPrelude(B, "ligase_scope_of", B.getPtrTy(), {Try.getArgOperand(0)});
  Value *Scope = B.CreateLoad(B.getPtrTy(), Place);
  IRBuilder<>(&At).CreateStore(Scope, Place);
}

/// Julia's runtime would also have restored the scope.
static void closeBlocks(OpenBlocks &Open, CallInst &Pop) {
  const uint64_t Count = cast<ConstantInt>(Pop.getArgOperand(1))->getZExtValue();
  if (any_of(ArrayRef(Open).take_back(Count), setsScope))
    restoreScope(*Open[Open.size() - Count], Pop);
  Open.pop_back_n(Count);
}

/// A handler starts with its own block open, and closes it.
void ExceptionRouter::findCalls(Function &F) {
  SmallVector<std::pair<BasicBlock *, OpenBlocks>> Unvisited = {{&F.getEntryBlock(), {}}};
  DenseSet<const BasicBlock *> Seen = {&F.getEntryBlock()};
  SmallVector<EnclosedCall> &Own = Calls[&F];
  while (!Unvisited.empty()) {
    auto [Block, Open] = Unvisited.pop_back_val();
    for (Instruction &I : *Block) {
      auto *Call = dyn_cast<CallInst>(&I);
      if (Call && opensTry(*Call))
        Open.push_back(Call);
      else if (Call && calleeName(*Call).starts_with("ijl_pop_handler"))
        closeBlocks(Open, *Call);
      else if (Call)
        Own.push_back({Call, Open.empty() ? nullptr : Open.back()});
    }
    for (BasicBlock *Next : successors(Block))
      if (Seen.insert(Next).second)
        Unvisited.emplace_back(Next, Open);
  }
}

/// A function whose arguments are boxed is an operand of a generic call.
static Function *targetOf(const CallInst &Call) {
  return dyn_cast<Function>(isGenericCall(Call) ? Call.getArgOperand(0) : Call.getCalledOperand());
}

bool ExceptionRouter::raises(const CallInst &Call) const {
  return throwsOwnException(Call) || Propagating.contains(targetOf(Call));
}

void ExceptionRouter::findPropagating() {
  SmallSetVector<Function *, 32> Enclosed;
  const auto Enclose = [&](EnclosedCall Site) {
    if (Function *Callee = targetOf(*Site.Call); Calls.contains(Callee))
      Enclosed.insert(Callee);
  };
  for (const auto &[F, Own] : Calls)
    for_each(make_filter_range(Own, [](EnclosedCall Site) { return Site.Try; }), Enclose);
  for (size_t Next = 0; Next < Enclosed.size(); ++Next)
    for_each(Calls[Enclosed[Next]], Enclose);
  for (size_t Known = -1; std::exchange(Known, Propagating.size()) != Propagating.size();)
    for (Function *F : reverse(Enclosed))
      if (any_of(Calls[F], [this](EnclosedCall Site) { return !Site.Try && raises(*Site.Call); }))
        Propagating.insert(F);
}

/// Takes the place of Julia's stack of exceptions. It knows nothing of a caller's, and
/// the prelude refuses to `rethrow` that.
void ExceptionRouter::keepCaught(Function &F) {
  IRBuilder<> B(&F.getEntryBlock().front());
  AllocaInst *Slot = Caught[&F] = createEntrySlot(B, Object);
  B.CreateStore(ConstantPointerNull::get(Object), Slot);
  for (CallInst *Call : instructionsOf<CallInst>(F)) {
    B.SetInsertPoint(Call);
    if (matchesAny("*jl_current_exception ligase_caught", calleeName(*Call))) {
      Value *Exception = B.CreateLoad(Object, Slot);
      callPrelude(B, "ligase_check_caught", B.getVoidTy(), {B.CreateIsNotNull(Exception)});
      replaceAndErase(*Call, Exception);
    } else if (calleeName(*Call) == "ijl_excstack_state") {
      Value *Earlier = B.CreateLoad(Object, Slot);
      for (User *Restore : Call->users())
        IRBuilder<>(cast<Instruction>(Restore)).CreateStore(Earlier, Slot);
    }
  }
}

Value *ExceptionRouter::takePending(IRBuilderBase &B) const {
  Value *Exception = B.CreateLoad(Object, Pending);
  B.CreateStore(ConstantPointerNull::get(Object), Pending);
  return Exception;
}

BasicBlock &ExceptionRouter::handlerOf(CallInst &Try) {
  BasicBlock *&Entry = Targets[&Try];
  if (Entry)
    return *Entry;
  BasicBlock *Handler = Try.getParent()->getTerminator()->getSuccessor(1);
  FoldSingleEntryPHINodes(Handler);
  IRBuilder<> B(Entry = BasicBlock::Create(M.getContext(), "", Try.getFunction()));
  B.CreateStore(takePending(B), Caught.lookup(Try.getFunction()));
  restoreScope(Try, *B.CreateBr(Handler));
  return *Entry;
}

BasicBlock &ExceptionRouter::exitOf(Function &F) {
  BasicBlock *&Exit = Targets[&F];
  if (Exit)
    return *Exit;
  IRBuilder<> B(Exit = BasicBlock::Create(M.getContext(), "", &F));
  if (Propagating.contains(&F)) {
    B.CreateRet(F.getReturnType()->isVoidTy() ? nullptr
                                              : Constant::getNullValue(F.getReturnType()));
    return *Exit;
  }
  Function *Throw = M.getFunction("ijl_throw");
  B.CreateCall(Throw, B.CreateAddrSpaceCast(takePending(B), Throw->getArg(0)->getType()));
  B.CreateUnreachable();
  return *Exit;
}

/// What holds of a function's result and of its effects only if it does not throw.
template <class FunctionOrCall> static void dropPromises(FunctionOrCall &Of, LLVMContext &Ctx) {
  AttributeMask Broken;
  Broken.addAttribute(Attribute::NoReturn).addAttribute(Attribute::Memory);
  Of.setAttributes(Of.getAttributes()
                       .removeAttributesAtIndex(Ctx, AttributeList::ReturnIndex)
                       .removeFnAttributes(Ctx, Broken));
}

void ExceptionRouter::route(EnclosedCall Site) {
  CallInst &Call = *Site.Call;
  Function &F = *Call.getFunction();
  const bool IsThrow = throwsOwnException(Call);
  if (IsThrow && !Site.Try && !Propagating.contains(&F))
    return;
  BasicBlock &Target = Site.Try ? handlerOf(*Site.Try) : exitOf(F);
  BasicBlock *Own = Call.getParent(), *Rest = SplitBlock(Own, Call.getNextNode());
  Own->getTerminator()->eraseFromParent();
  IRBuilder<> B(Own);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  if (!IsThrow) {
    dropPromises(Call, M.getContext());
    B.CreateCondBr(B.CreateIsNull(B.CreateLoad(Object, Pending)), Rest, &Target);
    return;
  }
  B.CreateStore(B.CreateAddrSpaceCast(Call.getArgOperand(0), Object), Pending);
  B.CreateBr(&Target);
  Call.eraseFromParent();
}

/// Each `try` block is then entered once, and nothing needs to be volatile to survive a jump.
static void dropJumps(Function &F) {
  using namespace PatternMatch;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    Value *From = nullptr;
    if (auto *Call = dyn_cast<CallInst>(&I); Call && opensTry(*Call))
      Call->setAttributes(Call->getAttributes().removeFnAttributes(F.getContext()));
    else if (match(&I, m_Store(m_ExtractValue<1>(m_Value(From)), m_Value())) &&
             isa<CallInst>(From) && opensTry(*cast<CallInst>(From)))
      I.eraseFromParent();
    else if (auto *Store = dyn_cast<StoreInst>(&I))
      Store->setVolatile(false);
    else if (auto *Load = dyn_cast<LoadInst>(&I))
      Load->setVolatile(false);
    else if (auto *Copy = dyn_cast<MemCpyInst>(&I))
      Copy->setVolatile(ConstantInt::getFalse(F.getContext()));
  }
}

void ExceptionRouter::run() {
  const auto Catching = filter_to_vector(make_pointer_range(M), [](Function *F) {
    return any_of(instructionsOf<CallInst>(*F),
                  [](const CallInst *Call) { return opensTry(*Call); });
  });
  if (Catching.empty())
    return;
  for (Function *F : Catching)
    keepCaught(*F), dropJumps(*F);
  for (Function &F : M)
    if (!F.isDeclaration())
      findCalls(F);
  findPropagating();
  // No task can yield between the store and the load that takes it.
  Pending = new GlobalVariable(M, Object, false, GlobalValue::InternalLinkage,
                               ConstantPointerNull::get(Object), "ligase_pending_exception",
                               nullptr, GlobalValue::GeneralDynamicTLSModel);
  for (const auto &[F, Own] : Calls) {
    if (Propagating.contains(F))
      dropPromises(*F, M.getContext());
    for (const EnclosedCall Site : Own)
      if (raises(*Site.Call))
        route(Site);
  }
}

void julia::routeExceptions(Module &M) { ExceptionRouter(M).run(); }
