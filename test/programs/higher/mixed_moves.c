// Second derivatives through untyped moves of records, whose entries are of every kind.
#include "nested.h"

enum { N = 4 };

typedef struct {
  int is_address;
  float weight;
  union {
    double real;
    const double *address;
  } word;
  long double wide;
} Cell;

static volatile int length = N;

static double value_of(const Cell *cell) {
  return cell->is_address ? *cell->word.address : cell->word.real;
}

static double shifted(const double *x) {
  const int n = length;
  Cell *cells = calloc(n + 1, sizeof *cells), *copy = calloc(n + 1, sizeof *copy);
  for (int i = 0; i < n; i++) {
    cells[i].is_address = i % 2;
    cells[i].weight = (float)i + 0.5F;
    cells[i].wide = x[i] * x[0];
    if (i % 2)
      cells[i].word.address = x + i;
    else
      cells[i].word.real = sin(x[i]);
  }
  // Addresses and floats replace each other.
  memmove(cells + 1, cells, n * sizeof *cells);
  memcpy(copy, cells, (n + 1) * sizeof *cells);
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum +=
        copy[i].weight * value_of(copy + i) * value_of(cells + i + 1) + cos((double)copy[i].wide);
  free(cells), free(copy);
  return sum;
}

DERIVE_TWICE(shifted)

int main(void) {
  // At the second point the seeds of some words are zero, and their tangents are not.
  const double x[N] = {0.9, 0.6, 0.4, 1.1}, zeros[N] = {0.9, 0, 0.4, 0};
  return CHECK_TWICE(shifted, N, x) + CHECK_TWICE(shifted, N, zeros) != 0;
}
