// The names by which a global is known to be a registration. Its own need only contain one.
#ifndef LIGASE_REQUEST_REGISTRATIONNAMES_H
#define LIGASE_REQUEST_REGISTRATIONNAMES_H

#include "Support/LLVM.h"

namespace ligase {

namespace registration {

constexpr StringLiteral Gradient = "__enzyme_register_gradient";
constexpr StringLiteral Derivative = "__enzyme_register_derivative";
constexpr StringLiteral SplitDerivative = "__enzyme_register_splitderivative";
constexpr StringLiteral InactiveFunction = "__enzyme_inactivefn";
constexpr StringLiteral InactiveGlobal = "__enzyme_inactive_global";
constexpr StringLiteral NoFree = "__enzyme_nofree";
constexpr StringLiteral FunctionLike = "__enzyme_function_like";
constexpr StringLiteral AllocationLike = "__enzyme_allocation_like";
constexpr StringLiteral Recompute = "__ligase_recompute";

constexpr StringLiteral All[] = {Gradient,         Derivative,     SplitDerivative,
                                 InactiveFunction, InactiveGlobal, NoFree,
                                 FunctionLike,     AllocationLike, Recompute};

} // namespace registration

/// The static variables of a function may have its template's arguments in their names.
inline bool isRegistration(const GlobalVariable &G) {
  return G.hasInitializer() && !G.getName().starts_with("_ZGV") &&
         !G.getName().starts_with("_ZT") && !G.getName().starts_with("__func__") &&
         !G.getName().starts_with("__PRETTY_FUNCTION__") &&
         any_of(registration::All, [&](StringRef Name) { return G.getName().contains(Name); });
}

} // namespace ligase

#endif
