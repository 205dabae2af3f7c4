#include "Plugin/Polish.h"
#include "Plugin/Alignment.h"
#include "Plugin/Pieces.h"
#include "Plugin/Vectorizable.h"
#include "Prepare/Form.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

/// In instructions.
static constexpr unsigned SmallFunction = 60, LargestSingleUse = 3000;

/// The SLP vectoriser takes time quadratic in the number of blocks, so a function with
/// more than this is not vectorised.
static constexpr size_t MostVectorizedBlocks = 4000;

namespace {

class Polisher {
public:
  Polisher(ArrayRef<Function *> Derived, ArrayRef<Function *> Linked, FunctionPassManager &Simplify,
           FunctionAnalysisManager &Analyses)
      : Derived(Derived.begin(), Derived.end()), Waiting(Derived.begin(), Derived.end()),
        Simplify(Simplify), Analyses(Analyses) {
    Waiting.insert(Linked.begin(), Linked.end());
  }

  /// Callees first.
  void visit(Function &F) {
    if (!Waiting.erase(&F))
      return;
    for (CallBase *Call : instructionsOf<CallBase>(F))
      for (Value *Operand : Call->operand_values())
        if (auto *Used = dyn_cast<Function>(Operand))
          visit(*Used);
    gatherStaticSlots(F);
    for (CallBase *Call : instructionsOf<CallBase>(F))
      if (InlineFunctionInfo Info; shouldInline(*Call))
        InlineFunction(*Call, Info, /*MergeAttributes=*/true);
    Analyses.invalidate(F, PreservedAnalyses::none());
    if (Derived.contains(&F)) {
      for (Function *Piece : cutIntoPieces(F, Analyses))
        Simplify.run(*Piece, Analyses);
      Simplify.run(F, Analyses);
    }
    if (F.size() > MostVectorizedBlocks)
      F.addFnAttr(Attribute::NoImplicitFloat);
    Sizes[&F] = F.getInstructionCount();
  }

private:
  bool shouldInline(const CallBase &Call) const {
    const Function *Callee = Call.getCalledFunction();
    const auto Size = Sizes.find(Callee);
    if (Size == Sizes.end() || Call.isNoInline())
      return false;
    return Callee->hasFnAttribute(Attribute::AlwaysInline) ||
           (Derived.contains(Callee) &&
            Size->second <= (Callee->hasOneUse() ? LargestSingleUse : SmallFunction));
  }

  const SmallPtrSet<const Function *, 32> Derived;
  SmallPtrSet<Function *, 32> Waiting;
  /// Of the functions that are done.
  DenseMap<const Function *, unsigned> Sizes;
  FunctionPassManager &Simplify;
  FunctionAnalysisManager &Analyses;
};

} // namespace

/// On x86 the third and the fourth float of a result come back on the x87 stack. LLVM makes a tail
/// call where only the first ones are used, and the others then stay there until it overflows.
static void forbidTailCalls(Function &Callee) {
  if (floatsIn(Callee.getReturnType(), Callee.getDataLayout()).size() > 2)
    for (User *By : Callee.users())
      if (auto *Call = dyn_cast<CallInst>(By))
        Call->setTailCallKind(CallInst::TCK_NoTail);
}

void ligase::polish(ArrayRef<Function *> Derived, ArrayRef<Function *> Linked,
                    FunctionPassManager *Simplify, FunctionAnalysisManager &Analyses) {
  for (Function *F : Derived)
    forbidTailCalls(*F);
  if (Simplify) {
    Polisher Each(Derived, Linked, *Simplify, Analyses);
    for (Function *F : Derived)
      if (F->hasFnAttribute(DerivativeAttribute))
        Each.visit(*F);
    for (Function *F : Derived)
      if (!F->use_empty() && !F->hasFnAttribute(Attribute::NoImplicitFloat))
        makeVectorizable(*F, Analyses);
  }
  for (Function *F : Derived)
    AlignSlotsPass::run(*F, Analyses);
  eraseUnused(to_vector(concat<Function *const>(Derived, Linked)), Analyses);
}
