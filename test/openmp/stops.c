// RUN: %clang -O2 -fopenmp -Werror %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=ORPHAN
// RUN: not --crash %t packed 2>&1 | FileCheck %s --check-prefix=PACKED

void __enzyme_autodiff(void *, ...);

static void orphan(double *x) {
#pragma omp for
  for (int i = 0; i < 4; i++)
    x[i] *= x[i];
}

typedef struct __attribute__((packed, aligned(8))) {
  char kind;
  double value;
} Packed;

static void shares(const Packed *from, double *y) {
#pragma omp parallel for
  for (int i = 0; i < 4; i++)
    y[i] = from->value * i;
}

int main(int argc, char **argv) {
  double x[4] = {1, 2, 3, 4}, dx[4] = {1, 1, 1, 1};
  Packed p = {0, 1}, dp = {0, 0};
  // PACKED: ligase: the threads of an OpenMP region share an active number whose shadow, at {{.*}}, is not aligned
  if (argv[argc - 1][0] == 'p')
    __enzyme_autodiff((void *)shares, &p, &dp, x, dx);
  // ORPHAN: this barrier belongs to an OpenMP region that began before the request
#pragma omp parallel num_threads(2)
  __enzyme_autodiff((void *)orphan, x, dx);
}
