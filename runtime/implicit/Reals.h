// Arrays of doubles for the solvers of implicit solutions. They outlive any one sweep, so they are
// on the heap and not on a tape.
#ifndef LIGASE_IMPLICIT_REALS_H
#define LIGASE_IMPLICIT_REALS_H

#include "tape/Context.h"

#include <numeric>
#include <span>
#include <stdlib.h>

namespace ligase::rt::implicit {

using Vector = std::span<double>;

/// It starts as zeros.
template <class T> class HeapArray : public std::span<T> {
public:
  explicit HeapArray(size_t Count)
      : std::span<T>(static_cast<T *>(calloc(Count + 1, sizeof(T))), Count) {
    if (!this->data())
      stop("out of memory: the derivative of an implicit solution needs %zu numbers", Count);
  }
  HeapArray(const HeapArray &) = delete;
  HeapArray &operator=(const HeapArray &) = delete;
  ~HeapArray() { free(this->data()); }
};

inline double dot(Vector X, Vector Y) {
  return std::inner_product(X.begin(), X.end(), Y.begin(), 0.0);
}

inline double norm(Vector X) { return __builtin_sqrt(dot(X, X)); }

/// NaN if any entry is.
inline double largestMagnitude(std::span<const double> X) {
  double Largest = 0;
  for (const double Each : X)
    Largest =
        __builtin_fabs(Each) <= Largest || Largest != Largest ? Largest : __builtin_fabs(Each);
  return Largest;
}

inline void addMultiple(Vector To, double Factor, Vector From) {
  for (size_t I = 0; I < To.size(); ++I)
    To[I] += Factor * From[I];
}

inline void divide(Vector X, double By) {
  for (double &Each : X)
    Each /= By;
}

} // namespace ligase::rt::implicit

#endif
