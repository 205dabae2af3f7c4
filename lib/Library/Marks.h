// The attributes and metadata by which functions, calls and globals are marked.
#ifndef LIGASE_LIBRARY_MARKS_H
#define LIGASE_LIBRARY_MARKS_H

#include "Support/LLVM.h"

namespace ligase {

// Enzyme's. A front end may set them itself, and registrations are turned into them.

/// On a function or a call, and as metadata on a global: it carries no derivative.
constexpr StringLiteral InactiveAttribute = "enzyme_inactive";
/// The name of the library function whose rule applies.
constexpr StringLiteral LikeAttribute = "enzyme_math";
/// The positions of an allocator's size, and of the block that a function frees.
constexpr StringLiteral AllocatorAttribute = "enzyme_allocator",
                        DeallocatorAttribute = "enzyme_deallocator";
/// The functions of a custom rule.
constexpr StringLiteral TangentMetadata = "enzyme_derivative", FirstMetadata = "enzyme_augment",
                        SecondMetadata = "enzyme_gradient";
/// On a global: another that is its shadow.
constexpr StringLiteral ShadowMetadata = "enzyme_shadow";

// Ligase's own, for what users ask.

/// The function that releases the tape of a custom rule.
constexpr StringLiteral ReleaseMetadata = "ligase.release";
/// A function that has a custom rule may be called again with the same arguments.
constexpr StringLiteral RepeatableAttribute = "ligase-repeatable";
/// The reverse sweep is to run this function again, or the steps of this loop.
constexpr StringLiteral RecomputeAttribute = "ligase-recompute",
                        CheckpointAttribute = "ligase-checkpoint";
/// The function states the type that its argument points to, which is the attribute's value.
constexpr StringLiteral HintAttribute = "ligase-hint";
/// It stands for `__enzyme_iter`.
constexpr StringLiteral IterAttribute = "ligase-iter";
/// Its body is not to be looked into.
constexpr StringLiteral OpaqueAttribute = "ligase-opaque";

// And for what the engine has made.

/// A function that a request has cloned, and may differentiate.
constexpr StringLiteral PreparedAttribute = "ligase-prepared";
/// A function that is a finished derivative.
constexpr StringLiteral DerivativeAttribute = "ligase-derivative";
/// A body that the runtime supplies.
constexpr StringLiteral ModelAttribute = "ligase-model";
/// A call that is known to move no floats.
constexpr StringLiteral InertAttribute = "ligase-inert";
/// The runtime's own call of a library's function that is watched outside requests.
constexpr StringLiteral UnwatchedAttribute = "ligase-unwatched";
/// A call that its function's custom rule differentiates.
constexpr StringLiteral CustomAttribute = "ligase-custom";

/// The name by which the rules for libraries know `F`. Empty if its body counts instead.
inline StringRef libraryName(const Function &F) {
  if (F.hasFnAttribute(LikeAttribute))
    return F.getFnAttribute(LikeAttribute).getValueAsString();
  return F.isDeclaration() ? F.getName() : "";
}

/// The function or variable that the metadata `Kind` of `Of` names, or null.
template <class T> T *namedBy(const GlobalObject &Of, StringRef Kind) {
  const MDNode *Node = Of.getMetadata(Kind);
  return Node && Node->getNumOperands() > 0 ? mdconst::dyn_extract_or_null<T>(Node->getOperand(0))
                                            : nullptr;
}

} // namespace ligase

#endif
