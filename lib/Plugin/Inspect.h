// The passes for looking inside, which leave the module as it is. docs/inspecting.md describes
// them.
#ifndef LIGASE_PLUGIN_INSPECT_H
#define LIGASE_PLUGIN_INSPECT_H

#include "Support/LLVM.h"
#include "Support/Options.h"

namespace ligase {

/// `print<ligase-NAME>` answers the requests in a copy of the module, and prints one stage of each.
struct PrinterPass : PassInfoMixin<PrinterPass> {
  explicit PrinterPass(Stage Printed) : Printed(Printed) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }

  Stage Printed;
};

/// `verify<ligase-runtime>` compares RuntimeFunctions.def with the bitcode that the plugin carries.
struct RuntimeVerifierPass : PassInfoMixin<RuntimeVerifierPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }
};

} // namespace ligase

#endif
