// What the cases of `eigen` start with.
#ifndef FUZZ_EIGEN_H
#define FUZZ_EIGEN_H

#include <Eigen/Dense>
#include <array>
#include <functional>
#include <memory>
#include <vector>

using namespace Eigen;

#define NOINLINE __attribute__((noinline))

// The compiler cannot know this.
inline int zero = 0;

inline double weigh(double value) { return value; }
inline double weigh(std::complex<double> value) { return value.real() + 0.7 * value.imag(); }

// Every entry gets a weight of its own.
template <class Plain> double weigh(const PlainObjectBase<Plain> &values) {
  double sum = 0;
  for (Index i = 0; i < values.size(); i++)
    sum += weigh(values.data()[i]) * (i % 3 ? 0.4 + 0.03 * i : -0.9);
  return sum;
}

// Inputs of any scalar type. A complex number takes two.
template <class Plain> Plain load(const double *x, Index rows, Index columns) {
  Plain values;
  values.resize(rows, columns);
  for (Index i = 0; i < values.size(); i++)
    if constexpr (NumTraits<typename Plain::Scalar>::IsComplex)
      values.data()[i] = typename Plain::Scalar(x[2 * i], x[2 * i + 1]);
    else
      values.data()[i] = x[i];
  return values;
}

// Helpers that take expressions as they are, as Eigen's manual advises.
template <class A, class B>
NOINLINE typename A::Scalar inner(const MatrixBase<A> &a, const MatrixBase<B> &b) {
  return a.cwiseProduct(b).sum();
}

template <class A> NOINLINE typename A::PlainObject evaluated(const MatrixBase<A> &a) { return a; }

template <class To, class A> NOINLINE void add_to(MatrixBase<To> &to, const MatrixBase<A> &a) {
  to += a;
}

#endif
