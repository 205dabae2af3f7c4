// The passes that the plugin adds to a pipeline.
#ifndef LIGASE_PLUGIN_PASS_H
#define LIGASE_PLUGIN_PASS_H

#include "Support/LLVM.h"
#include "Support/Options.h"

namespace ligase {

/// Runs first. It lowers what the Julia package and the Fortran modules emit, and keeps the
/// simplifier from spoiling requests.
class ShieldPass : public PassInfoMixin<ShieldPass> {
public:
  /// `Phase` is set while the rest of the pipeline is built.
  explicit ShieldPass(std::shared_ptr<const ThinOrFullLTOPhase> Phase) : Phase(std::move(Phase)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }

private:
  std::shared_ptr<const ThinOrFullLTOPhase> Phase;
};

/// Runs between the simplifier's passes, to the same end.
struct ShieldUpdatePass : PassInfoMixin<ShieldUpdatePass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses);
};

/// Answers the requests of a module.
class LigasePass : public PassInfoMixin<LigasePass> {
public:
  /// `Simplify` is run on the new code. Without a `Phase`, no linker will have another go.
  LigasePass(std::optional<FunctionPassManager> Simplify, std::optional<ThinOrFullLTOPhase> Phase,
             std::optional<Stage> Printed = {})
      : Simplify(std::move(Simplify)), Phase(Phase), Printed(Printed) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }

private:
  std::optional<FunctionPassManager> Simplify;
  std::optional<ThinOrFullLTOPhase> Phase;
  std::optional<Stage> Printed;
};

} // namespace ligase

#endif
