// Places the passes in the pipelines of clang, flang, lld and opt.
#include "Plugin/Pass.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace ligase;

static LigasePass createPass(PassBuilder &Builder, OptimizationLevel Level, bool MayWait) {
  if (Level == OptimizationLevel::O0)
    return {std::nullopt, MayWait};
  return {Builder.buildFunctionSimplificationPipeline(Level, ThinOrFullLTOPhase::None), MayWait};
}

static void registerPasses(PassBuilder &Builder) {
  const auto IsForLinker = std::make_shared<bool>(false);
  Builder.registerPipelineStartEPCallback(
      [IsForLinker](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(ShieldPass(IsForLinker));
      });
  // Code is simplified by now but not yet vectorised, and the optimiser has yet to run.
  Builder.registerOptimizerEarlyEPCallback([IsForLinker, &Builder](ModulePassManager &Passes,
                                                                   OptimizationLevel Level,
                                                                   ThinOrFullLTOPhase Phase) {
    *IsForLinker = Phase == ThinOrFullLTOPhase::FullLTOPreLink;
    Passes.addPass(createPass(Builder, Level, *IsForLinker));
  });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [&Builder](ModulePassManager &Passes, OptimizationLevel Level) {
        Passes.addPass(createPass(Builder, Level, /*MayWait=*/false));
      });
  Builder.registerPipelineParsingCallback([&Builder](StringRef Name, ModulePassManager &Passes,
                                                     ArrayRef<PassBuilder::PipelineElement>) {
    if (Name == "ligase")
      Passes.addPass(createPass(Builder, OptimizationLevel::O0, /*MayWait=*/false));
    return Name == "ligase";
  });
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Ligase", LIGASE_VERSION, registerPasses};
}
