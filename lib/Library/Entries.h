// The functions that programs declare and call, and that only the plugin defines.
#ifndef LIGASE_LIBRARY_ENTRIES_H
#define LIGASE_LIBRARY_ENTRIES_H

#include "Support/LLVM.h"

namespace ligase {

enum class EntryPoint : uint8_t {
  None,
  // Requests.
  Autodiff,
  Fwddiff,
  FirstHalf,
  SecondHalf,
  Batch,
  Unsupported,
  // Calls that become plain code at the start of the pipeline.
  TapeSize,
  VirtualReverse,
  CallInactive,
  IgnoreDerivatives,
  Iter,
  Hint,
  FunctionLike,
  Checkpoint,
  /// It becomes a function's address just before requests are answered.
  Bind,
  // Calls of the runtime.
  TapePeak,
  LastShortcut,
  ReleaseTape,
  DropTape,
  ReverseTape,
  // Those that have derivatives, and so remain until every request is answered.
  ImplicitOrder,
  ImplicitOpen,
  ImplicitSolve,
  ImplicitLeave,
  ImplicitClose,
};

/// A symbol need only contain an entry point's name, so that it may be mangled or numbered.
EntryPoint entryPointOf(const Function &F);
/// The name that it contains.
StringRef entryPointName(const Function &F);

inline EntryPoint entryPointOf(const CallBase &Call) {
  return calleeOf(Call) ? entryPointOf(*calleeOf(Call)) : EntryPoint::None;
}

inline bool isRequestFunction(const Function &F) {
  const EntryPoint Is = entryPointOf(F);
  return Is != EntryPoint::None && Is <= EntryPoint::Unsupported;
}

} // namespace ligase

#endif
