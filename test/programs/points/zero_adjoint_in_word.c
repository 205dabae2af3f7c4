// A word that holds an address at one time and a double at another is told apart at run time. An
// adjoint of 0 in it is no address, since an outer derivative may give it a tangent.
#include "kinks.h"
#include <stdint.h>

typedef union {
  double number;
  const double *address;
  uint64_t bits;
} Word;

int count = 2, order[2] = {1, 0};

static double through_words(const double *x) {
  Word from[2], to[2];
  from[order[0]].address = x + 1;
  from[order[1]].number = x[0];
  for (int i = 0; i < count; i++)
    to[i].bits = from[order[i]].bits;
  const double sum = to[order[0]].number + *to[order[1]].address;
  return sum * sum + sum * x[2];
}

NEST(through_words)

int main(void) {
  const double hessian[] = {2, 2, 1, 2, 2, 1, 1, 1, 0};
  return check_hessian(&through_words_all, (const double[]){0, 0, 0}, hessian, 0) +
             check_hessian(&through_words_all, (const double[]){1, 2, 3}, hessian, 0) !=
         0;
}
