// The entries of the elliptic integrals and functions.
#include "special/Elliptic.h"
#include "special/Computed.h"

namespace ligase::rt::special {

LIGASE_COMPUTED(carlson_c, carlsonC(A, B))
LIGASE_COMPUTED(carlson_d, carlsonD(A, B, C))
LIGASE_COMPUTED(carlson_f, carlsonF(A, B, C))
LIGASE_COMPUTED(carlson_g, carlsonG(A, B, C))
LIGASE_COMPUTED(carlson_j, carlsonJ(A, B, C, D))

LIGASE_COMPUTED(complete_k, completeIntegral(Integral::F, A))
LIGASE_COMPUTED(complete_e, completeIntegral(Integral::E, A))
LIGASE_COMPUTED(complete_d, completeIntegral(Integral::D, A))
LIGASE_COMPUTED(complete_pi, completeIntegral(Integral::Pi, A, B))
LIGASE_COMPUTED(elliptic_f, incompleteIntegral(Integral::F, A, B))
LIGASE_COMPUTED(elliptic_e, incompleteIntegral(Integral::E, A, B))
LIGASE_COMPUTED(elliptic_d, incompleteIntegral(Integral::D, A, B))
LIGASE_COMPUTED(elliptic_pi, incompleteIntegral(Integral::Pi, A, C, B))

LIGASE_COMPUTED(jacobi_sn, jacobi(A, B).Sn)
LIGASE_COMPUTED(jacobi_cn, jacobi(A, B).Cn)
LIGASE_COMPUTED(jacobi_dn, jacobi(A, B).Dn)

} // namespace ligase::rt::special
