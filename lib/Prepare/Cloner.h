// Clones the functions that a request reaches, and settles what each call calls.
#ifndef LIGASE_PREPARE_CLONER_H
#define LIGASE_PREPARE_CLONER_H

#include "Library/Runtime.h"
#include "Request/Request.h"

namespace ligase {

class Cloner {
public:
  Cloner(Module &M, Runtime &Support, FunctionAnalysisManager &Analyses)
      : M(M), Support(Support), Analyses(Analyses) {}

  /// A function that calls the request's target, with its constant arguments filled in.
  Function &createRoot(const Request &R);

  /// Turns indirect calls into tests and direct calls. That waits until now, since
  /// inlining settles many of them. Returns the clones that `Root` reaches.
  SmallVector<Function *> finish(Function &Root);

  const SmallVector<Function *> &all() const { return Clones; }

private:
  Function *bodyFor(CallBase &Call);
  Function &cloneOf(Function &Original);
  void settle(Function &Clone);
  bool redirectCalls(Function &Clone);
  bool shouldInline(const CallBase &Call, size_t CallerSize) const;
  void expandIndirectCall(CallBase &Call);

  Module &M;
  Runtime &Support;
  FunctionAnalysisManager &Analyses;
  DenseMap<Function *, Function *> CloneOf;
  SmallVector<Function *> Clones;
  /// The sizes of the clones that are complete and do not call themselves.
  DenseMap<const Function *, size_t> InlinableSize;
  std::optional<SmallVector<Function *>> AddressTaken;
};

/// Gives `To` the target and floating-point attributes of `From`, and no promises.
void inheritAttributes(Function &To, const Function &From);

} // namespace ligase

#endif
