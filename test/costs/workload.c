// Prints the counts of one gradient of the workload NAME at SIZE, from the file WORKLOADS.
// Calls and flops are those beyond the primal's. The allocations are those of a second gradient.
// Last come the flops of a tangent.
#ifndef WORKLOADS
#define WORKLOADS "../../bench/workloads/linear.c"
#endif

#define main timing_main
#include WORKLOADS
#undef main

#include "counters.h"

static struct costs costs_of(const Workload *w, int n, const double *x, double *g) {
  counted = (struct costs){0};
  volatile double value = 0;
  g ? w->gradient(x, g, n) : (void)(value = w->value(x, n));
  return counted;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  const Workload *w = workloads;
  while (strcmp(w->name, argv[1]) != 0)
    w++;
  const int n = (int)strtol(argv[2], NULL, 10), count = (w->squares * n + w->vectors) * n;
  double *x = calloc(2 * (size_t)count, sizeof *x);
  for (int i = 0; i < count; i++)
    x[i] = check_random() / sqrt(n) + w->diagonal * (i < n * n && i % (n + 1) == 0);
  const struct costs primal = costs_of(w, n, x, NULL), first = costs_of(w, n, x, x + count);
  const struct costs second = costs_of(w, n, x, x + count);
  counted = (struct costs){0};
  w->tangent(x, x + count, n);
  printf("%g %g %g %g %g\n", second.calls - primal.calls, second.flops - primal.flops,
         second.allocations - primal.allocations, first.tape_bytes, counted.flops - primal.flops);
  free(x);
  return 0;
}
