// The incomplete gamma and beta functions.
//
// By the limit of integration the derivative is the integrand. By a shape it is that of a continued
// fraction for whichever tail is the smaller, so both tails have slopes with all their digits.
#ifndef LIGASE_RUNTIME_SPECIAL_INCOMPLETE_H
#define LIGASE_RUNTIME_SPECIAL_INCOMPLETE_H

#include "special/Gamma.h"

namespace ligase::rt::special {

enum class Tail : bool { Lower, Upper };

/// A regularised integral is divided by the complete one.
enum class Scaling : bool { Regularised, Plain };

/// (e^z - 1) / z.
template <class N> N relativeGrowth(const N &Z) {
  if (fabsl(valueOf(Z)) > 0.5)
    return (exp(Z) - 1) / Z;
  N Sum = 1;
  for (int K = 22; K > 1; --K)
    Sum = Sum * Z / K + 1;
  return Sum;
}

/// The integral of t^(a - 1) (1 + c1 t + c2 t^2 + ...), where c(k) / c(k - 1) = (u + v k) / k. For
/// a small a, the integrals from 0 are both near 1 / a, and their difference would lose its digits.
template <class N>
LIGASE_OUTLINE N integralBetween(const N &From, Real To, const N &A, const N &U, Real V) {
  const N Span = log(To / From);
  N Low = power(From, A), High = power(N(To), A), Sum = High * Span * relativeGrowth(-A * Span);
  for (int K = 1; K < MostSteps; ++K) {
    const N Ratio = (U + V * K) / K;
    Low = Low * From * Ratio;
    High = High * To * Ratio;
    const N Term = (High - Low) / (A + K);
    Sum = Sum + Term;
    if (isNegligible(Term, Sum))
      return Sum;
  }
  return undefined<N>();
}

/// x^(a - Less) e^-x / a, scaled.
template <class N> LIGASE_OUTLINE N gammaTerm(const N &A, const N &X, Scaling Is, int Less) {
  if (Is == Scaling::Regularised)
    return poissonTerm(A, X, Less);
  if (valueOf(X) == Infinite)
    return 0;
  return (valueOf(X) > 1 ? exp((A - Less) * log(X) - X) : power(X, A - Less) * exp(-X)) / A;
}

template <class N> N gammaDensity(const N &A, const N &X, Scaling Is = Scaling::Regularised) {
  return A * gammaTerm(A, X, Is, 1);
}

/// The upper tail has Legendre's fraction. That of the lower is the limit of `betaFraction`.
template <class N> LIGASE_OUTLINE N gammaByFraction(const N &A, const N &X, Tail Of, Scaling Is) {
  const Tail Direct = valueOf(X) < valueOf(A) + 1 ? Tail::Lower : Tail::Upper;
  if (Is == Scaling::Plain && Of == Tail::Upper && Direct != Of && valueOf(A) < 1 && valueOf(X) > 0)
    return gammaByFraction(A, N(3), Of, Is) + integralBetween(X, 3, A, N(-1), 0);
  const N Term = gammaTerm(A, X, Is, 0), Gap = A - X;
  N Part = 0;
  if (Direct == Tail::Lower)
    Part = Term / continuedFraction((Gap + 1) / (A + 1), [&](Real M) {
             const N Ratio = X / (A + (2 * M - 1));
             return Pair<N>{(M == 1 ? N(1) : (A + (M - 1)) * M) * Ratio * Ratio,
                            (Ratio + 1) * M + (A + M) * (Gap + (2 * M + 1)) / (A + (2 * M + 1))};
           });
  else if (!isZero(Term))
    Part = A * Term / continuedFraction(1 - Gap, [&](Real M) {
             return Pair<N>{(A - M) * M, (2 * M + 1) - Gap};
           });
  return Of == Direct ? Part : (Is == Scaling::Plain ? exp(logGamma(A)) : N(1)) - Part;
}

template <class N>
LIGASE_OUTLINE N incompleteGamma(const N &A, const N &X, Tail Of = Tail::Lower,
                                 Scaling Is = Scaling::Regularised) {
  if constexpr (Depth<N> == 0) {
    return gammaByFraction(A, X, Of, Is);
  } else {
    N Result = {incompleteGamma(A.Value, X.Value, Of, Is), 0};
    if (!isZero(X.Slope))
      Result.Slope =
          chain(gammaDensity(A.Value, X.Value, Is), Of == Tail::Lower ? X.Slope : -X.Slope);
    if (!isZero(A.Slope))
      Result.Slope = Result.Slope + gammaByFraction(A, N{X.Value, 0}, Of, Is).Slope;
    return Result;
  }
}

/// x^(a - Less) y^(b - Less) / (a b), scaled.
template <class N>
LIGASE_OUTLINE N betaTerm(const N &A, const N &B, const Share<N> &At, Scaling Is, int Less) {
  return Is == Scaling::Regularised ? binomialTerm(A, B, At, Less) / (A + B)
                                    : At.powers(A - Less, B - Less) / (A * B);
}

template <class N>
N betaDensity(const N &A, const N &B, const Share<N> &At, Scaling Is = Scaling::Regularised) {
  return chain(betaTerm(A, B, At, Is, 1), A * B);
}

/// Whether `betaFraction` converges quickly. If not, it does so for the other tail.
template <class N> bool isInLowerTail(const N &A, const N &B, const Share<N> &At) {
  return valueOf(At.X) * (valueOf(B) + 1) <= valueOf(At.Y) * (valueOf(A) + 1);
}

/// x^a y^b / a, divided by the integral from 0 to x. This is the even part of the usual fraction,
/// as DiDonato and Morris have it, in which nothing cancels where x is near 1.
template <class N> LIGASE_OUTLINE N betaFraction(const N &A, const N &B, const Share<N> &At) {
  const N Gap = A * At.Y - B * At.X + 1;
  return continuedFraction(Gap / (A + 1), [&](Real M) {
    const N Ratio = At.X / (A + (2 * M - 1)), Shared = (B - M) * Ratio * M;
    return Pair<N>{(M == 1 ? N(1) : A + (M - 1)) * (A + B + (M - 1)) * Shared * Ratio,
                   Shared + M + (A + M) * (Gap + (At.Y + 1) * M) / (A + (2 * M + 1))};
  });
}

template <class N>
LIGASE_OUTLINE N betaByFraction(const N &A, const N &B, const Share<N> &At, Tail Of, Scaling Is) {
  if (!isInLowerTail(A, B, At) && isInLowerTail(B, A, At.swapped()))
    return betaByFraction(B, A, At.swapped(), Of == Tail::Lower ? Tail::Upper : Tail::Lower, Is);
  if (Is == Scaling::Plain && Of == Tail::Upper && valueOf(A) < 1 && valueOf(At.X) > 0) {
    const Real Middle = 3 / (valueOf(B) + 4);
    return betaByFraction(A, B, Share<N>::of(Middle), Of, Is) +
           integralBetween(At.X, Middle, A, -B, 1);
  }
  const N Part = B * betaTerm(A, B, At, Is, 0) / betaFraction(A, B, At);
  return Of == Tail::Lower ? Part : (Is == Scaling::Plain ? exp(logBeta(A, B)) : N(1)) - Part;
}

template <class N>
LIGASE_OUTLINE N incompleteBeta(const N &A, const N &B, const Share<N> &At, Tail Of = Tail::Lower,
                                Scaling Is = Scaling::Regularised) {
  if constexpr (Depth<N> == 0) {
    return betaByFraction(A, B, At, Of, Is);
  } else {
    const Share<decltype(A.Value)> Here = {At.X.Value, At.Y.Value};
    N Result = {incompleteBeta(A.Value, B.Value, Here, Of, Is), 0};
    if (!isZero(At.X.Slope))
      Result.Slope = chain(betaDensity(A.Value, B.Value, Here, Is),
                           Of == Tail::Lower ? At.X.Slope : -At.X.Slope);
    if (!isZero(A.Slope) || !isZero(B.Slope))
      Result.Slope = Result.Slope + betaByFraction(A, B, {{Here.X, 0}, {Here.Y, 0}}, Of, Is).Slope;
    return Result;
  }
}

} // namespace ligase::rt::special

#endif
