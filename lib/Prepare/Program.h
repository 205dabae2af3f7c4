// Private clones of all that a request reaches, in the form the engine expects:
//
//   - values in registers and small functions inlined, at every optimisation level;
//   - floats that an inner loop reuses in registers too, behind a test if need be;
//   - no variable arguments, and outside regions no atomic exchange that is not also a store;
//   - every call direct, but for a last resort behind each indirect one;
//   - reducible control flow, simple loops and one return;
//   - the requests that it holds answered, by code that can be differentiated again;
//   - an OpenMP region a call of a function that stands for all its threads;
//   - in reverse mode, an event wherever those threads may synchronise;
//   - no load or store of an aggregate, and no argument copied by the ABI;
//   - an exception that may be caught within the request leaves a function
//     through the block before its return.
#ifndef LIGASE_PREPARE_PROGRAM_H
#define LIGASE_PREPARE_PROGRAM_H

#include "Library/Calls.h"
#include "Library/RuntimeLinker.h"
#include "Request/Request.h"

#include <unordered_map>

namespace ligase {

/// On instructions without a line: the name of the function they were written in.
constexpr StringLiteral OriginMetadata = "ligase.origin";

/// On a load or a store of a pointer or a float that no optimiser has touched, so that it has the
/// type which the source gave it.
constexpr StringLiteral TypedMetadata = "ligase.typed";

/// On a function that calls one other, its step, which the reverse sweep is to run again. With
/// the value "loop", it does so as often as its first argument says, and the second is a number
/// of snapshots.
constexpr StringLiteral ReplayAttribute = "ligase-replay";
/// On a step and all that it calls. The value tells steps apart.
constexpr StringLiteral StepAttribute = "ligase-step";

/// On a function of a source location and an address, which passes them to one other. That is what
/// each thread of a region runs.
constexpr StringLiteral RegionAttribute = "ligase-region";
/// On all that those threads run.
constexpr StringLiteral ParallelAttribute = "ligase-parallel";
/// On a call that does nothing, and marks an event.
constexpr StringLiteral EventAttribute = "ligase-event";

inline bool isEvent(const Instruction &I) {
  return isa<CallInst>(I) && cast<CallInst>(I).hasFnAttr(EventAttribute);
}

/// On a compare-and-swap that makes an atomic operation happen, and on the plain store after it
/// that shows the analyses what it did. That store is erased once all derivatives are built.
constexpr StringLiteral ExchangeMetadata = "ligase.exchange";

/// Whether `I` adds to a float atomically, or subtracts, and nothing uses the old value.
bool isAtomicSum(const Instruction &I);

/// Answers a request that stands in a clone, and returns whether it could.
using InnerAnswer = function_ref<bool(CallBase &)>;

class PreparedProgram {
public:
  PreparedProgram(const Request &R, RuntimeLinker &Runtime, FunctionAnalysisManager &Analyses,
                  InnerAnswer Answer);
  PreparedProgram(const PreparedProgram &) = delete;
  PreparedProgram &operator=(const PreparedProgram &) = delete;
  /// Erases the clones that nothing has come to use.
  ~PreparedProgram();

  /// Takes the arguments of the request, after a hidden result if there is one.
  Function &root() const { return *Root; }
  /// Callees before their callers, as far as recursion allows.
  ArrayRef<Function *> functions() const { return Functions; }

  /// The blocks of `F` from which the request can still finish, in reverse post-order.
  /// The others end in a trap or an uncaught exception, and need no derivative.
  ArrayRef<BasicBlock *> blocks(const Function &F) const { return Blocks.find(&F)->second; }
  bool isLive(const BasicBlock &Block) const { return Live.contains(&Block); }

  /// Calls `Visit` on each instruction of the live blocks.
  void forEachInstruction(const Function &F, function_ref<void(Instruction &)> Visit) const;
  /// The same for all functions, callers first.
  void forEachInstruction(function_ref<void(Instruction &)> Visit) const;

  const CallMeaning &meaning(const CallBase &Call) const { return Calls.find(&Call)->second.first; }
  const CallEffects &effects(const CallBase &Call) const {
    return Calls.find(&Call)->second.second;
  }
  /// What `I` does to the memory at its operands, if it is a call.
  ArrayRef<CallEffects::Access> accesses(const Instruction &I) const {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call ? ArrayRef(effects(*Call).Accesses) : ArrayRef<CallEffects::Access>();
  }
  /// The prepared function that `I` calls, if it calls one.
  Function *preparedCallee(const Instruction &I) const;
  /// Every cycle of calls has a function of which this holds.
  bool mayRecurse(const Function &F) const { return Recursive.contains(&F); }
  /// The value that `F` returns, if it returns one.
  Value *returnedValue(const Function &F) const { return Returned.lookup(&F); }

  const Request &Req;
  const DataLayout &Layout;

private:
  void index(Function &F);

  FunctionAnalysisManager &Analyses;
  Function *Root;
  SmallVector<Function *> Clones, Functions;
  DenseMap<const Function *, SmallVector<BasicBlock *>> Blocks;
  DenseMap<const Function *, Value *> Returned;
  DenseSet<const BasicBlock *> Live;
  DenseSet<const Function *> Open, Recursive;
  std::unordered_map<const CallBase *, std::pair<CallMeaning, CallEffects>> Calls;
};

/// Whether `V` is computed in, or passed to, a function whose values carry no derivatives.
bool isInInactive(const Value &V);

/// The blocks from which a return can be reached.
DenseSet<const BasicBlock *> blocksThatReturn(Function &F);

/// Erases those of `Candidates` that only each other use.
void eraseUnused(ArrayRef<Function *> Candidates, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif
