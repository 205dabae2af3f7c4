// What the Julia package says about a module, which only the running Julia can know.
//
// It is the one operand of the named metadata `ligase.julia`, which `julia/src/lowering.jl` writes:
//
//   !{ptr @root, i32 checks, !"prelude",
//     !{!{!"library", !"symbol", i1 is linear algebra}, ...}, i1 is open, i1 casts bits}
#ifndef LIGASE_JULIA_DESCRIPTION_H
#define LIGASE_JULIA_DESCRIPTION_H

#include "Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace ligase::julia {

/// Which accesses of a derivative are checked at run time, as `Checks` in the package has them.
enum class CheckedAccesses : uint8_t { None, Writes, All };

struct Description {
  /// Removes the metadata. It is an error if that has another form, as a package of another
  /// version may give it.
  static Expected<Description> takeFrom(Module &M);

  /// The function that the request differentiates.
  Function *Root = nullptr;
  CheckedAccesses Checks = CheckedAccesses::None;
  /// Dynamic calls are differentiated, and not guarded.
  bool IsOpen = false;
  /// The program may keep the bits of floats in integers.
  bool CastsBits = false;
  /// A module of IR, with the request and with bodies for Julia's intrinsics.
  StringRef Prelude;
  /// For each library and symbol that exist, whether Julia calls BLAS and LAPACK through that
  /// library. The process's own has no name.
  DenseMap<std::pair<StringRef, StringRef>, bool> Symbols;
};

constexpr StringLiteral DescriptionMetadata = "ligase.julia";

} // namespace ligase::julia

#endif
