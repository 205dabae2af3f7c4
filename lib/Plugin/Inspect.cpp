#include "Plugin/Inspect.h"
#include "Library/RuntimeLinker.h"
#include "Plugin/Pass.h"

#include "llvm/Transforms/Utils/Cloning.h"

using namespace ligase;

PreservedAnalyses PrinterPass::run(Module &M, ModuleAnalysisManager &Analyses) {
  const std::unique_ptr<Module> Copy = CloneModule(M);
  LigasePass(std::nullopt, std::nullopt, Printed).run(*Copy, Analyses);
  // This takes the results for the copy's functions along.
  Analyses.clear(*Copy, Copy->getName());
  return PreservedAnalyses::all();
}

PreservedAnalyses RuntimeVerifierPass::run(Module &M, ModuleAnalysisManager &) {
  if (Error Faults = RuntimeLinker(M).verify())
    M.getContext().emitError(toString(std::move(Faults)));
  return PreservedAnalyses::all();
}
