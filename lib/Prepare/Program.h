// Private clones of all that a request reaches, in the form that Form.h describes.
#ifndef LIGASE_PREPARE_PROGRAM_H
#define LIGASE_PREPARE_PROGRAM_H

#include "Library/Calls.h"
#include "Library/RuntimeLinker.h"
#include "Prepare/Form.h"
#include "Request/Request.h"

#include <unordered_map>

namespace ligase {

class PreparedProgram {
public:
  PreparedProgram(const Request &R, RuntimeLinker &Runtime, FunctionAnalysisManager &Analyses,
                  InnerAnswer Answer);
  PreparedProgram(const PreparedProgram &) = delete;
  PreparedProgram &operator=(const PreparedProgram &) = delete;
  /// Erases the clones that nothing has come to use.
  ~PreparedProgram();

  /// Takes up a rewrite that has added paths to `Changed`, and has made the functions `Added`.
  void amend(ArrayRef<Function *> Changed, ArrayRef<Function *> Added);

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

} // namespace ligase

#endif
