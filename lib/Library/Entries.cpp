#include "Library/Entries.h"

using namespace ligase;

using Named = std::pair<StringLiteral, EntryPoint>;

// The first that a symbol contains decides.
static constexpr Named Names[] = {
    {"__enzyme_autodiff", EntryPoint::Autodiff},
    {"__enzyme_fwddiff", EntryPoint::Fwddiff},
    {"__enzyme_augmentfwd", EntryPoint::FirstHalf},
    {"__enzyme_reverse", EntryPoint::SecondHalf},
    {"__enzyme_batch", EntryPoint::Batch},
    {"__enzyme_augmentsize", EntryPoint::TapeSize},
    {"__enzyme_virtualreverse", EntryPoint::VirtualReverse},
    {"__enzyme_call_inactive", EntryPoint::CallInactive},
    {"__enzyme_ignore_derivatives", EntryPoint::IgnoreDerivatives},
    {"__enzyme_iter", EntryPoint::Iter},
    {"__enzyme_float", EntryPoint::Hint},
    {"__enzyme_double", EntryPoint::Hint},
    {"__enzyme_integer", EntryPoint::Hint},
    {"__enzyme_pointer", EntryPoint::Hint},
    {"__enzyme_function_like", EntryPoint::FunctionLike},
    {"__ligase_checkpoint", EntryPoint::Checkpoint},
    {"__ligase_bind", EntryPoint::Bind},
    {"__ligase_tape_peak", EntryPoint::TapePeak},
    {"__ligase_last_shortcut", EntryPoint::LastShortcut},
    {"__ligase_release_tape", EntryPoint::ReleaseTape},
    {"__ligase_drop_tape", EntryPoint::DropTape},
    {"__ligase_reverse", EntryPoint::ReverseTape},
    {"__ligase_implicit_order", EntryPoint::ImplicitOrder},
    {"__ligase_implicit_open", EntryPoint::ImplicitOpen},
    {"__ligase_implicit_solve", EntryPoint::ImplicitSolve},
    {"__ligase_implicit_leave", EntryPoint::ImplicitLeave},
    {"__ligase_implicit_close", EntryPoint::ImplicitClose},
    {"__enzyme_", EntryPoint::Unsupported},
};

static Named lookUp(const Function &F) {
  if (F.isDeclaration() && F.getName().contains("__"))
    for (const Named &Each : Names)
      if (F.getName().contains(Each.first))
        return Each;
  return {"", EntryPoint::None};
}

EntryPoint ligase::entryPointOf(const Function &F) { return lookUp(F).second; }
StringRef ligase::entryPointName(const Function &F) { return lookUp(F).first; }
