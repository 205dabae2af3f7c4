// Real and complex numbers behind one set of operations. Complex arithmetic is
// the textbook's, as in BLAS, so it needs no support library.
#ifndef LIGASE_RUNTIME_LINALG_NUMBER_H
#define LIGASE_RUNTIME_LINALG_NUMBER_H

#include "tape/Context.h"

namespace ligase::rt {

template <class R> struct Complex {
  R Re, Im;

  Complex() = default;
  constexpr Complex(R Re, R Im = 0) : Re(Re), Im(Im) {}

  friend Complex operator-(Complex A) { return {-A.Re, -A.Im}; }
  friend Complex operator+(Complex A, Complex B) { return {A.Re + B.Re, A.Im + B.Im}; }
  friend Complex operator-(Complex A, Complex B) { return {A.Re - B.Re, A.Im - B.Im}; }
  friend Complex operator*(Complex A, Complex B) {
    return {A.Re * B.Re - A.Im * B.Im, A.Re * B.Im + A.Im * B.Re};
  }
  /// Smith's division, which does not overflow on the square of the divisor.
  friend Complex operator/(Complex A, Complex B) {
    if (__builtin_elementwise_abs(B.Re) < __builtin_elementwise_abs(B.Im)) {
      A = {A.Im, -A.Re};
      B = {B.Im, -B.Re};
    }
    const R Ratio = B.Im / B.Re, Scale = B.Re + B.Im * Ratio;
    return {(A.Re + A.Im * Ratio) / Scale, (A.Im - A.Re * Ratio) / Scale};
  }
  friend bool operator==(Complex A, Complex B) { return A.Re == B.Re && A.Im == B.Im; }
  Complex &operator+=(Complex B) { return *this = *this + B; }
  Complex &operator-=(Complex B) { return *this = *this - B; }
};

template <class T> constexpr bool IsComplex = false;
template <class R> constexpr bool IsComplex<Complex<R>> = true;

template <class R> R conj(R X) { return X; }
template <class R> Complex<R> conj(Complex<R> X) { return {X.Re, -X.Im}; }
template <class T> T conjIf(bool Condition, T X) { return Condition ? conj(X) : X; }

template <class R> R realPart(R X) { return X; }
template <class R> R realPart(Complex<R> X) { return X.Re; }
template <class T> using RealOf = decltype(realPart(T()));

template <class R> R imaginaryPart(R) { return 0; }
template <class R> R imaginaryPart(Complex<R> X) { return X.Im; }

template <class R> R magnitude(R X) { return __builtin_elementwise_abs(X); }
template <class R> R magnitude(Complex<R> X) {
  const R Re = magnitude(X.Re), Im = magnitude(X.Im);
  const R Larger = Re < Im ? Im : Re, Smaller = Re < Im ? Re : Im;
  if (Larger == 0)
    return Larger;
  return Larger * __builtin_elementwise_sqrt(1 + (Smaller / Larger) * (Smaller / Larger));
}

template <class T> constexpr RealOf<T> Epsilon = sizeof(RealOf<T>) == 4 ? 0x1p-23 : 0x1p-52;

// A rule may itself be differentiated. The outer derivative then sees these as calls, and gives
// them their meaning at its level. Number.cpp has what is left of them in the end.

LIGASE_ENTRY __attribute__((const)) bool __ligase_is_just(double X, double Value, bool IsLenient);
LIGASE_ENTRY __attribute__((const)) double __ligase_not_a_number();
/// How many derivatives are being taken of the code that asks.
LIGASE_ENTRY __attribute__((const)) Index __ligase_order();

/// Whether `X` is `Value` and has no derivative at any outer level, so that a shortcut for that
/// value is sound. An outer reverse mode cannot tell. It says no, unless the test `IsLenient`.
template <class T> LIGASE_INLINE bool isJust(T X, double Value, bool IsLenient = false) {
  if constexpr (IsComplex<T>)
    return isJust(X.Re, Value, IsLenient) & Index(isJust(X.Im, 0, IsLenient));
  else
    return __ligase_is_just(X, Value, IsLenient);
}

/// A NaN whose derivatives are NaN too.
template <class T> LIGASE_INLINE T spoilt(T X) { return X * T(RealOf<T>(__ligase_not_a_number())); }

// The entrywise maps of Formula.td.

template <class R> R signOfParts(R X) { return X > 0 ? 1 : X < 0 ? -1 : X; }
template <class R> Complex<R> signOfParts(Complex<R> X) {
  return {signOfParts(X.Re), signOfParts(X.Im)};
}

template <class T> T reciprocalOrZero(T X) { return X == T(0) ? T(0) : T(1) / X; }

} // namespace ligase::rt

#endif
