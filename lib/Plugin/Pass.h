// The passes that the plugin adds to a pipeline.
#ifndef LIGASE_PLUGIN_PASS_H
#define LIGASE_PLUGIN_PASS_H

#include "Support/LLVM.h"

namespace ligase {

/// Runs first, and keeps the simplifier from spoiling requests.
class ShieldPass : public PassInfoMixin<ShieldPass> {
public:
  /// `IsForLinker` is set while the rest of the pipeline is built: the module will be
  /// linked with others, whose requests may reach its code.
  explicit ShieldPass(std::shared_ptr<const bool> IsForLinker)
      : IsForLinker(std::move(IsForLinker)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }

private:
  std::shared_ptr<const bool> IsForLinker;
};

/// Answers the requests of a module.
class LigasePass : public PassInfoMixin<LigasePass> {
public:
  /// `Simplify` is run on the new code. With `MayWait`, the linker will have another go.
  LigasePass(std::optional<FunctionPassManager> Simplify, bool MayWait)
      : Simplify(std::move(Simplify)), MayWait(MayWait) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }

private:
  std::optional<FunctionPassManager> Simplify;
  bool MayWait;
};

} // namespace ligase

#endif
