// Elliptic integrals, by way of Carlson's symmetric forms, and Jacobi's elliptic functions.
//
// Nothing here divides by the modulus or by the difference of two arguments, so the derivatives
// keep their digits where those are 0.
#ifndef LIGASE_RUNTIME_SPECIAL_ELLIPTIC_H
#define LIGASE_RUNTIME_SPECIAL_ELLIPTIC_H

#include "special/Dual.h"

namespace ligase::rt::special {

/// The duplication theorem divides the arguments' differences by 4. Once they are this small beside
/// their mean, a series of order 5 has all the digits of a third derivative.
template <class... N> bool areClose(Real Mean, const N &...Arguments) {
  return (!(fabsl(valueOf(Arguments) - Mean) > 0x1p-20L * Mean) && ...);
}

/// Two arguments of 0 never come close. Others do in far fewer steps than this.
constexpr int MostDuplications = 64;

template <class N> LIGASE_OUTLINE N carlsonF(N X, N Y, N Z) {
  for (int Step = 0; Step < MostDuplications; ++Step) {
    const N Mean = (X + Y + Z) / 3;
    if (areClose(valueOf(Mean), X, Y, Z)) {
      const N U = 1 - X / Mean, V = 1 - Y / Mean, W = -(U + V);
      const N E2 = U * V - W * W, E3 = U * V * W;
      return (E2 * (E2 / 24 - E3 * 3 / 44 - 0.1L) + E3 / 14 + 1) / sqrt(Mean);
    }
    const N A = sqrt(X), B = sqrt(Y), C = sqrt(Z), Shift = A * (B + C) + B * C;
    X = (X + Shift) / 4, Y = (Y + Shift) / 4, Z = (Z + Shift) / 4;
  }
  return undefined<N>();
}

/// For a negative `Y` this is the principal value.
template <class N> N carlsonC(const N &X, const N &Y) {
  return valueOf(Y) < 0 ? sqrt(X / (X - Y)) * carlsonF(X - Y, -Y, -Y) : carlsonF(X, Y, Y);
}

template <class N> void sortByValue(N &X, N &Y, N &Z) {
  const auto Order = [](N &Low, N &High) {
    if (const N Other = Low; valueOf(Other) > valueOf(High))
      Low = High, High = Other;
  };
  Order(X, Y), Order(Y, Z), Order(X, Y);
}

/// For a negative `P` this is the principal value.
template <class N> LIGASE_OUTLINE N carlsonJ(N X, N Y, N Z, N P) {
  if (valueOf(P) < 0) {
    sortByValue(X, Y, Z);
    const N Excess = (Z - Y) * (Y - X) / (Y - P), Q = Y + Excess;
    return (Excess * carlsonJ(X, Y, Z, Q) +
            (carlsonC(X * Z / Y, P * Q / Y) - carlsonF(X, Y, Z)) * 3) /
           (Y - P);
  }
  N Sum = 0;
  Real Weight = 1;
  for (int Step = 0; Step < MostDuplications; ++Step, Weight /= 4) {
    const N Mean = (X + Y + Z + P * 2) / 5;
    if (areClose(valueOf(Mean), X, Y, Z, P)) {
      const N U = 1 - X / Mean, V = 1 - Y / Mean, W = 1 - Z / Mean, Q = (U + V + W) / -2;
      const N Triple = U * V * W, Square = Q * Q, E2 = U * V + (U + V) * W - Square * 3;
      const N E3 = Triple + (E2 * 2 + Square * 4) * Q,
              E4 = (Triple * 2 + (E2 + Square * 3) * Q) * Q;
      const N Series = E2 * (E2 * 9 / 88 - E3 * 9 / 52 - 3.0L / 14) + E3 / 6 - E4 * 3 / 22 +
                       Triple * Square * 3 / 26 + 1;
      return Sum * 3 + Series * Weight / (Mean * sqrt(Mean));
    }
    const N A = sqrt(X), B = sqrt(Y), C = sqrt(Z), Shift = A * (B + C) + B * C;
    const N First = P * (A + B + C) + A * B * C, Second = P * (P + Shift) * (P + Shift);
    Sum = Sum + (isZero(P - Z) ? 1 / (C * (Z + Shift)) : carlsonF(First * First, Second, Second)) *
                    Weight;
    X = (X + Shift) / 4, Y = (Y + Shift) / 4, Z = (Z + Shift) / 4, P = (P + Shift) / 4;
  }
  return undefined<N>();
}

template <class N> N carlsonD(const N &X, const N &Y, const N &Z) { return carlsonJ(X, Y, Z, Z); }

/// With the middle argument set apart, no term is negative.
template <class N> N carlsonG(N X, N Y, N Z) {
  sortByValue(X, Y, Z);
  if (isZero(X) && isZero(Y))
    return sqrt(Z) / 2;
  return (Y * carlsonF(X, Y, Z) + (Y - X) * (Z - Y) * carlsonD(X, Z, Y) / 3 + sqrt(X * Z / Y)) / 2;
}

/// Legendre's integrals. With s for the sine of the angle, each integrand is 1 / sqrt(1 - k^2 s^2)
/// times: 1; 1 - k^2 s^2; 1 / (1 - n s^2); s^2.
enum class Integral : uint8_t { F, E, Pi, D };

/// Up to an angle in the first or the last quadrant.
template <class N>
LIGASE_OUTLINE N legendreIntegral(Integral Is, const N &K, const N &Character, Real Cos, Real Sin) {
  const N X = Cos * Cos, Y = X + (1 - K) * (K + 1) * (Sin * Sin), One = 1;
  const Real Third = Sin * Sin * Sin / 3;
  if (Is == Integral::D)
    return carlsonD(X, Y, One) * Third;
  const N First = carlsonF(X, Y, One) * Sin;
  if (Is == Integral::E)
    return First - K * K * carlsonD(X, Y, One) * Third;
  if (Is == Integral::F)
    return First;
  return First + Character * carlsonJ(X, Y, One, X + (1 - Character) * (Sin * Sin)) * Third;
}

template <class N> N completeIntegral(Integral Is, const N &K, const N &Character = 0) {
  return legendreIntegral(Is, K, Character, 0, 1);
}

/// The derivatives by the angle are those of the integral from its value to itself. Gauss's rule of
/// two points is exact for three of them.
template <class N>
LIGASE_OUTLINE N incompleteIntegral(Integral Is, const N &K, const N &Angle,
                                    const N &Character = 0) {
  const Real Start = valueOf(Angle);
  N Sum = 0;
  if (!isConstant(K) || !isConstant(Character)) {
    const auto [Cos, Sin] = turn(Start);
    const Real Rest = atanl(Sin / Cos), HalfTurns = roundl((Start - Rest) / Pi);
    Sum = legendreIntegral(Is, K, Character, fabsl(Cos), Cos < 0 ? -Sin : Sin);
    if (HalfTurns != 0)
      Sum = Sum + completeIntegral(Is, K, Character) * (2 * HalfTurns);
  }
  const N Width = Angle - Start;
  for (int Side = -1; Side <= 1; Side += 2) {
    const auto [Cos, Sin] = turn(Width * (0.5L + Side / sqrtl(12)) + Start);
    const N Square = Sin * Sin, Root = sqrt(Cos * Cos + (1 - K) * (K + 1) * Square);
    const N Integrand = Is == Integral::E   ? Root
                        : Is == Integral::D ? Square / Root
                                            : 1 / (Root * (Cos * Cos + (1 - Character) * Square));
    Sum = Sum + chain(Integrand, Width) / 2;
  }
  return Sum;
}

template <class N> struct JacobiFunctions {
  N Sn, Cn, Dn;
};

/// The series that the differential equations give near 0, and from there the double angles.
template <class N> LIGASE_OUTLINE JacobiFunctions<N> jacobi(const N &K, const N &U) {
  constexpr int Terms = 12;
  const Real Reach = fabsl(valueOf(U)) * fmaxl(1, fabsl(valueOf(K)));
  if (isinf(Reach))
    return {undefined<N>(), undefined<N>(), undefined<N>()};
  const int Doublings = Reach < 0.125L ? 0 : ilogbl(Reach) + 4;
  const N M = K * K, Near = U * ldexpl(1, -Doublings);
  // Term j has the power 2j + 1 in the first series, and 2j in the others.
  N S[Terms] = {Near}, C[Terms] = {1}, D[Terms] = {1};
  const auto Convolve = [&Near](const N *X, const N *Y, int Last) {
    N Sum = 0;
    for (int I = 0; I <= Last; ++I)
      Sum = Sum + X[I] * Y[Last - I];
    return Sum * Near;
  };
  JacobiFunctions<N> At = {S[0], C[0], D[0]};
  for (int J = 1; J < Terms; ++J) {
    C[J] = Convolve(S, D, J - 1) / Real(-2 * J);
    D[J] = M * Convolve(S, C, J - 1) / Real(-2 * J);
    S[J] = Convolve(C, D, J) / Real(2 * J + 1);
    At = {At.Sn + S[J], At.Cn + C[J], At.Dn + D[J]};
  }
  for (int Step = 0; Step < Doublings; ++Step) {
    const N Across = At.Sn * At.Dn, Along = At.Sn * At.Cn, Square = At.Cn * At.Cn;
    const N Divisor = Square + Across * Across;
    At = {Across * At.Cn * 2 / Divisor, (Square - Across * Across) / Divisor,
          (At.Dn * At.Dn - M * Along * Along) / (At.Dn * At.Dn + M * Along * Along)};
  }
  return At;
}

} // namespace ligase::rt::special

#endif
