// Square matrices with the structures that libraries look for. All are far from singular.
#ifndef SPECIAL_MATRICES_H
#define SPECIAL_MATRICES_H

#include "corpus.h"

// The last is positive definite, and all its eigenvalues but one are equal.
enum Structure { identity, diagonal, upper, lower, tridiagonal, symmetric };
constexpr Structure structures[] = {identity, diagonal, upper, lower, tridiagonal, symmetric};

inline void fillWith(Structure structure, int order, double *x) {
  for (int j = 0; j < order; j++)
    for (int i = 0; i < order; i++) {
      const bool isSet = structure == symmetric || (structure == upper && i < j) ||
                         (structure == lower && i > j) ||
                         (structure == tridiagonal && abs(i - j) == 1);
      const bool isLevel = structure == identity || structure == symmetric;
      x[i + j * order] = i == j ? (isLevel ? 1 : 1 + 0.25 * i) : isSet ? 0.125 : 0;
    }
}

#endif
