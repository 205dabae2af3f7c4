#include "Library/IntendedTests.h"
#include "Support/Names.h"

using namespace ligase;

static constexpr StringLiteral IntendedTests[] = {
    // These classify or hash a number, and compute no float from it.
    "_ZSt10fpclassify? _ZNKSt4hashI[fde]EclE?",
    // This orders the members of pairs, tuples and containers, which ends in a choice as `<` does.
    "_ZNKSt8__detail10_Synth3wayclI*",
    // These find the blocks of a real Schur form by the zeros that Eigen has put between them.
    "_ZN5Eigen8internal*matrix_sqrt_quasi_triangular_*diagonalI*",
    // These choose the powers of two that balance a companion matrix.
    "_ZN5Eigen8internal9companionI*E8balancedE* _ZN5Eigen8internal9companionI*E9balancedRE*",
    // Boost's steps between neighbouring floats, and its choices of a step size and a tolerance.
    "_ZN5boost4math6detail*float_next_imp* _ZN5boost4math6detail*float_prior_imp*",
    "_ZN*5boost7numeric6odeint21default_step_adjusterI*",
    "_ZN5boost4math10quadrature13gauss_kronrodI*recursive_adaptive_integrate*",
    // Armadillo's norms. The slope at 0 is 0, and lib/Armadillo keeps the Hessian of a square.
    "_ZN4arma7op_norm*vec_norm_[12]*",
    // Its solvers ask whether a condition estimate is 0 only after they have failed.
    "_ZN4arma*glue_solve_*5applyI*",
};

bool ligase::hasKnownShortcuts(const Function &F) {
  // A real power of a complex number, which is computed apart on the real axis.
  return matchesAny("_ZSt3powI?ESt7complexIT_ERKS2_RKS1_ _ZSt3powI?ESt7complexIT_ERKS1_RKS2_",
                    F.getName());
}

bool ligase::hasIntendedTests(const Function &F) {
  return F.hasFnAttribute(IntendedTestsAttribute) ||
         any_of(IntendedTests, [&](StringRef Names) { return matchesAny(Names, F.getName()); });
}
