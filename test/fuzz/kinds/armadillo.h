// What the cases of `armadillo` start with.
#ifndef FUZZ_ARMADILLO_H
#define FUZZ_ARMADILLO_H

// Armadillo's counterpart of NDEBUG removes the checks of sizes and indices.
#ifdef NDEBUG
#define ARMA_NO_DEBUG
#endif
#include <armadillo>

using namespace arma;

#define NOINLINE __attribute__((noinline))

// The compiler cannot know this.
inline int zero = 0;

inline double weigh(double value) { return value; }
inline double weigh(cx_double value) { return value.real() + 0.7 * value.imag(); }

// Every entry gets a weight of its own.
template <class Scalar> double weigh(const Mat<Scalar> &values) {
  double sum = 0;
  for (uword i = 0; i < values.n_elem; i++)
    sum += weigh(values[i]) * (i % 3 ? 0.4 + 0.03 * i : -0.9);
  return sum;
}

// A helper that takes an expression as it is.
template <class Scalar, class A> NOINLINE Mat<Scalar> evaluated(const Base<Scalar, A> &a) {
  return a.get_ref();
}

#endif
