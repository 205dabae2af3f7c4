// What the programs of the corpus share. They use libraries as those come, with no concession to Ligase.
#ifndef CORPUS_H
#define CORPUS_H

#include "derive.h"
#include <complex>

inline double weigh(double value) { return value; }
inline double weigh(std::complex<double> value) { return value.real() + 0.7 * value.imag(); }

// A sum in which every entry has a weight of its own.
template <class Scalar> double weigh(const Scalar *values, long count) {
  double sum = 0;
  for (long i = 0; i < count; i++)
    sum += weigh(values[i]) * (i % 3 ? 0.4 + 0.03 * i : -0.9);
  return sum;
}

#ifdef EIGEN_WORLD_VERSION
template <class Derived> double weigh(const Eigen::DenseBase<Derived> &expression) {
  const typename Derived::PlainObject values = expression;
  return weigh(values.data(), values.size());
}
#endif

#ifdef ARMA_VERSION_MAJOR
template <class Scalar, class Derived> double weigh(const arma::Base<Scalar, Derived> &expression) {
  const arma::Mat<Scalar> values = expression.get_ref();
  return weigh(values.memptr(), values.n_elem);
}
#endif

#endif
