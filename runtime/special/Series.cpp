// The entries of the orthogonal polynomials, of sinc, and of Riemann's zeta function.
#include "special/Computed.h"
#include "special/Gamma.h"

namespace ligase::rt::special {

/// The term at `Last` of a recurrence that has `Start` at `First` and 0 before it.
template <class N, class F> static N recur(Real First, Real Last, N Start, F Next) {
  if (Last > MostSteps)
    return undefined<N>();
  N Before = 0;
  for (int K = int(First); K < Last; ++K) {
    const N After = Next(Real(K), Start, Before);
    Before = Start, Start = After;
  }
  return Start;
}

template <class N> static N legendre(Real Degree, const N &X) {
  return recur(0, Degree, N(1), [&](Real K, const N &Now, const N &Before) {
    return (X * Now * (2 * K + 1) - Before * K) / (K + 1);
  });
}

template <class N> static N laguerre(Real Degree, Real Order, const N &X) {
  return recur(0, Degree, N(1), [&](Real K, const N &Now, const N &Before) {
    return ((2 * K + 1 + Order - X) * Now - Before * (K + Order)) / (K + 1);
  });
}

/// The spherical harmonic at the longitude 0. It is a function of the cosine, and so even.
template <class N> static N sphericalHarmonic(Real Degree, Real Order, const N &Angle) {
  if (Order > Degree)
    return 0;
  const auto [Cos, Signed] = turn(Angle);
  const N Sin = valueOf(Signed) < 0 ? -Signed : Signed;
  const N Sectoral = recur(0, Order, N(1 / sqrtl(4 * Pi)), [&](Real K, const N &Now, const N &) {
    return Now * Sin * -sqrtl((2 * K + 3) / (2 * K + 2));
  });
  const auto Link = [Order](Real K) { return sqrtl((K * K - Order * Order) / (4 * K * K - 1)); };
  return recur(Order, Degree, Sectoral, [&](Real K, const N &Now, const N &Before) {
    return (Cos * Now - Before * Link(K)) / Link(K + 1);
  });
}

LIGASE_COMPUTED(legendre, legendre(valueOf(A), B))
LIGASE_COMPUTED(laguerre, laguerre(valueOf(A), valueOf(B), C))
LIGASE_COMPUTED(spherical_harmonic, sphericalHarmonic(valueOf(A), valueOf(B), C))

template <class N> static N sinc(const N &X) {
  const N Angle = X * Pi;
  if (fabsl(valueOf(Angle)) > 1)
    return halfTurns(X).Second / Angle;
  N Sum = 1;
  for (int K = 24; K > 0; K -= 2)
    Sum = 1 - Sum * Angle * Angle / Real(K * (K + 1));
  return Sum;
}

LIGASE_COMPUTED(sinc, sinc(A))

/// The sum with Euler and Maclaurin's tail, and further left the functional equation.
template <class N> LIGASE_OUTLINE static N zeta(const N &S) {
  if (valueOf(S) < -0.5L)
    return exp(S * logl(2 * Pi) + logGamma(1 - S)) / Pi * halfTurns(S / 2).Second * zeta(1 - S);
  constexpr int Direct = 24;
  N Sum = 0;
  for (int K = 1; K < Direct; ++K)
    Sum = Sum + exp(S * -logl(K));
  const N First = exp(S * -logl(Direct));
  Sum = Sum + First * (Direct / (S - 1) + 0.5L);
  N Term = First * S / (2 * Direct);
  for (int K = 0; const Real Number : Bernoulli) {
    Sum = Sum + Term * Number;
    K += 2;
    Term = Term * (S + (K - 1)) * (S + K) / Real((K + 1) * (K + 2) * Direct * Direct);
  }
  return Sum;
}

LIGASE_COMPUTED(zeta, zeta(A))

} // namespace ligase::rt::special
