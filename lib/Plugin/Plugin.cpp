// Places the passes in the pipelines of clang, flang, lld and opt.
#include "Plugin/Alignment.h"
#include "Plugin/Inspect.h"
#include "Plugin/Pass.h"
#include "Prepare/EqualityTests.h"
#include "Prepare/Shield.h"

#include "llvm/Passes/PassBuilder.h"
#include LIGASE_PASS_PLUGIN_HEADER

using namespace ligase;

static LigasePass createPass(PassBuilder &Builder, OptimizationLevel Level,
                             std::optional<ThinOrFullLTOPhase> Phase) {
  if (Level == OptimizationLevel::O0)
    return {std::nullopt, Phase};
  return {Builder.buildFunctionSimplificationPipeline(Level, ThinOrFullLTOPhase::None), Phase};
}

static bool addInspection(StringRef Name, ModulePassManager &Passes) {
  if (Name == "verify<ligase-runtime>") {
    Passes.addPass(RuntimeVerifierPass());
    return true;
  }
  const std::optional<Stage> Printed = Name.consume_front("print<ligase-") && Name.consume_back(">")
                                           ? stageNamed(Name)
                                           : std::nullopt;
  if (Printed)
    Passes.addPass(PrinterPass(*Printed));
  return Printed.has_value();
}

/// A test for equality is open this late only if the linker may have to settle it. These passes
/// would make its sides hard to compare, and the linker runs them again.
static bool shouldRun(StringRef Pass, Any Unit) {
  const auto *F = any_cast<const Function *>(&Unit);
  return !F || !is_contained({"LoopVectorizePass", "SLPVectorizerPass", "LoopUnrollPass"}, Pass) ||
         !isShielded(**F) || !hasOpenTests(const_cast<Function &>(**F));
}

static void registerPasses(PassBuilder &Builder) {
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->registerShouldRunOptionalPassCallback(shouldRun);
  const auto Phase = std::make_shared<ThinOrFullLTOPhase>(ThinOrFullLTOPhase::None);
  Builder.registerPipelineStartEPCallback(
      [Phase](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(ShieldPass(Phase)); });
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(ShieldUpdatePass()); });
  // Code is simplified by now but not yet vectorised, and the optimiser has yet to run.
  Builder.registerOptimizerEarlyEPCallback(
      [Phase, &Builder](ModulePassManager &Passes, OptimizationLevel Level, auto... PhaseIfTold) {
        ((*Phase = PhaseIfTold), ...);
        Passes.addPass(createPass(Builder, Level, *Phase));
      });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [&Builder](ModulePassManager &Passes, OptimizationLevel Level) {
        Passes.addPass(createPass(Builder, Level, std::nullopt));
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(createModuleToFunctionPassAdaptor(AlignSlotsPass()));
      });
  Builder.registerPipelineParsingCallback([&Builder](StringRef Name, ModulePassManager &Passes,
                                                     ArrayRef<PassBuilder::PipelineElement>) {
    if (addInspection(Name, Passes))
      return true;
    const bool IsAsked = Name == "ligase" || Name == "enzyme";
    if (IsAsked)
      Passes.addPass(createPass(Builder, OptimizationLevel::O0, std::nullopt));
    // Enzyme's pipelines protect registered functions with these.
    if (Name == "preserve-nvvm")
      Passes.addPass(ShieldPass(std::make_shared<ThinOrFullLTOPhase>(ThinOrFullLTOPhase::None)));
    return IsAsked || Name == "preserve-nvvm" || Name == "preserve-nvvm-end";
  });
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Ligase", LIGASE_VERSION, registerPasses};
}
