// Clones the functions that a request reaches, and settles what each call calls.
//
// A function has a clone for each realm that calls it. Inactive functions form one realm, what
// the threads of regions run another, and so does each step that is to be replayed. What holds
// there then need not hold of other callers.
//
// A small function that starts with a switch on a parameter also has a clone for each case that a
// call asks for. The managers of `std::any` are such, and their cases give one union several types.
#ifndef LIGASE_PREPARE_CLONER_H
#define LIGASE_PREPARE_CLONER_H

#include "Library/Calls.h"
#include "Library/RuntimeLinker.h"
#include "Prepare/Form.h"
#include "Request/Request.h"

#include <deque>

namespace ligase {

class Cloner {
public:
  Cloner(const Request &R, RuntimeLinker &Runtime, FunctionAnalysisManager &Analyses,
         InnerAnswer Answer)
      : R(R), M(*R.Call->getModule()), Runtime(Runtime), Analyses(Analyses), Answer(Answer),
        Realms(1) {}

  /// A function that calls the request's target, with its constant arguments filled in.
  Function &createRoot();

  /// Turns indirect calls into tests and direct calls. That waits until now, since
  /// inlining settles many of them. Returns the clones that `Root` reaches.
  SmallVector<Function *> finish(Function &Root);

  const SmallVector<Function *> &all() const { return Clones; }

private:
  /// By the original, and the case of its switch if the clone is for one.
  using CloneMap = DenseMap<std::pair<Function *, ConstantInt *>, Function *>;

  struct Realm {
    bool IsInactive = false;
    /// The number of the step that it is a part of, or 0.
    unsigned Step = 0;
    /// The marked function that led here from `Outer`.
    const Function *Entry = nullptr;
    Realm *Outer = nullptr, *Inactive = nullptr;
    bool IsParallel = false;
    Realm *Parallel = nullptr;
    CloneMap CloneOf = CloneMap();
  };

  bool applyCustomRule(CallBase &Call) const;
  CallBase &fixArguments(CallBase &Call);
  Function *bodyFor(CallBase &Call);
  Function *preparedFor(CallBase &Call);
  void adopt(Function &Clone, Realm &In);
  Function &create(FunctionType &Signature, const Twine &Name, const Function &Like, Realm &In);
  Function &cloneOf(Function &Original, Realm &In, ConstantInt *Case = nullptr);
  Function &createReplay(Function &Marked, const CallBase &Call, Realm &In);
  bool createRegion(CallBase &Call);
  void settle(Function &Clone);
  bool redirectCalls(Function &Clone);
  bool shouldInline(const CallBase &Call, size_t CallerSize) const;
  bool inlineSoleCalls(Function &Root);
  void expandIndirectCall(CallBase &Call);

  const Request &R;
  Module &M;
  RuntimeLinker &Runtime;
  FunctionAnalysisManager &Analyses;
  InnerAnswer Answer;
  std::deque<Realm> Realms;
  DenseMap<const Function *, Realm *> RealmOf;
  SmallVector<Function *> Clones;
  /// The sizes of the clones that are complete and do not call themselves.
  DenseMap<const Function *, size_t> InlinableSize;
  DenseMap<const Function *, bool> IsOpaque;
  /// None is inlined there twice, which a recursion would allow without end.
  SmallPtrSet<const Function *, 8> InlinedInRoot;
  DenseMap<const Function *, Function *> FixedVersions;
  std::optional<SmallVector<Function *>> AddressTaken;
};

/// Gives `To` the target and floating-point attributes of `From`, and no promises or marks.
void inheritAttributes(Function &To, const Function &From);

} // namespace ligase

#endif
