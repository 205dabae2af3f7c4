// The C library on active data, and floats in places that have no type.
#define _GNU_SOURCE
#include "derive.h"
#include <stdint.h>

enum { SIZE = 8 };
int length = SIZE;

static double weighed(const double *v, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += sin(v[i] + i);
  return sum;
}

static double growing(const double *x) {
  double *v = NULL, *aligned = aligned_alloc(64, 64);
  void *other;
  if (posix_memalign(&other, 32, length * sizeof *x))
    return NAN;
  for (int n = 1; n <= 5 * length; n++) {
    v = realloc(v, n * sizeof *v);
    v[n - 1] = x[n % SIZE] * (n > 1 ? cos(v[n / 2 - 1]) : 1);
  }
  v = realloc(v, 2 * length * sizeof *v);
  memcpy(aligned, v, 64), memcpy(other, v + length, length * sizeof *v);
  const double sum = weighed(aligned, length) * weighed(other, length);
  free(v), free(aligned), free(other);
  return sum;
}

struct ranked {
  float key;
  int id;
  double weight;
  const double *source;
};

static int by_key(const void *a, const void *b) {
  const float left = ((const struct ranked *)a)->key, right = ((const struct ranked *)b)->key;
  return (left > right) - (left < right);
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int by_entry(const void *a, const void *b, void *entries) {
  return by_value((double *)entries + *(const int *)a, (double *)entries + *(const int *)b);
}

static double sorted_with_context(const double *x) {
  int order[SIZE];
  double v[SIZE];
  for (int i = 0; i < length; i++)
    order[i] = i;
  qsort_r(order, length, sizeof *order, by_entry, (void *)x);
  for (int i = 0; i < length; i++)
    v[i] = x[order[i]];
  return weighed(v, length);
}

static double sorted(const double *x) {
  struct ranked records[SIZE];
  double v[SIZE], sum = 0;
  for (int i = 0; i < length; i++)
    records[i] = (struct ranked){i * 5 % 7, i, v[i] = x[i] * x[0], x + i};
  qsort(records, length, sizeof *records, by_key);
  qsort(v, length, sizeof *v, by_value);
  for (int i = 1; i < length; i++)
    sum += records[i].weight * *records[i - 1].source * records[i].id;
  const struct ranked wanted = {4, 0, 0, NULL},
                      *found = bsearch(&wanted, records, length, sizeof *records, by_key);
  return sum + weighed(v, length) + found->weight;
}

/* What is read replaces active values, and their derivatives with them. */
static double input_and_output(const double *x) {
  static const double stored[2] = {0.25, -0.5};
  double v[SIZE];
  char text[64];
  memcpy(v, x, sizeof v);
  snprintf(text, sizeof text, "%s %d 0.75 x", x[0] > 9 ? "high" : "low", length);
  const double before = weighed(v, length);
  int count;
  sscanf(text, "%*s %d %lf %lf", &count, &v[1], &v[2]);
  FILE *file = fmemopen((void *)stored, sizeof stored, "r");
  if (fread(v + 4, sizeof *v, 3, file) != 2)
    return NAN;
  fclose(file);
  return before * weighed(v, count) + strlen(text) * strtod(strchr(text, '0'), NULL) * x[3];
}

struct tagged {
  int is_reference;
  union {
    double value;
    const double *reference;
  } as;
};

static double unions(const double *x) {
  struct tagged items[SIZE];
  for (int i = 0; i < length; i++)
    if ((items[i].is_reference = i % 2))
      items[i].as.reference = x + i;
    else
      items[i].as.value = x[i] * x[1];
  for (int i = 1; i < length; i += 3) {
    const struct tagged held = items[i];
    items[i].is_reference = items[i - 1].is_reference, items[i].as = items[i - 1].as;
    items[i - 1] = held;
  }
  double sum = 0;
  for (int i = 0; i < length; i++)
    sum = cos(sum) + (items[i].is_reference ? *items[i].as.reference : items[i].as.value);
  return sum;
}

/* These travel in an integer register, in a vector register, in both kinds, and in memory. */
struct packed {
  int count;
  float value;
};
struct floats {
  float a, b, c;
};
struct mixed {
  const double *source;
  double value;
};
struct large {
  double v[3];
  long double total;
};

#define APART __attribute__((noinline))
APART struct packed pack(float value) { return (struct packed){length, value * value}; }
APART struct floats spread(struct packed p) {
  return (struct floats){p.value, p.value * p.count / 8, sinf(p.value)};
}
APART struct mixed mix(struct floats f, const double *source) {
  return (struct mixed){source + 1, f.a * f.b + f.c};
}
APART struct large enlarge(struct mixed m) {
  return (struct large){{m.value, *m.source, 1}, m.value * *m.source};
}
APART double finish(struct large l) { return l.v[2] = l.v[0] * l.total, weighed(l.v, 3); }

static double by_value_structs(const double *x) {
  const struct large l = enlarge(mix(spread(pack((float)x[0])), x));
  return finish(l) + l.v[2] * x[2];
}

static double statics(const double *x) {
  static double history[SIZE];
  static double *scratch;
  if (!scratch)
    scratch = malloc(SIZE * sizeof *scratch);
  for (int i = 0; i < length; i++)
    history[i] = x[i] * x[(i + 3) % SIZE];
  for (int i = 0; i < length; i++)
    scratch[i] = history[(i + 1) % SIZE] * x[i];
  return weighed(scratch, length);
}

DERIVE(growing)
DERIVE(sorted)
DERIVE(sorted_with_context)
DERIVE(input_and_output)
DERIVE(unions)
DERIVE(by_value_structs)
DERIVE(statics)

int main(void) {
  const double x[SIZE] = {0.7, -0.2, 0.5, 0.9, 0.35, -0.8, -0.6, 0.1};
  double first[SIZE] = {0}, second[SIZE] = {0};
  statics_gradient(x, first), statics_gradient(x, second);
  int failures =
      check_within("the call that allocates", check_distance(SIZE, first, second), 1e-14);
  failures += CHECK(sorted_with_context, SIZE, x);
  failures += CHECK(growing, SIZE, x) + CHECK(sorted, SIZE, x) + CHECK(input_and_output, SIZE, x);
  failures +=
      CHECK(unions, SIZE, x) + CHECK_SINGLE(by_value_structs, SIZE, x) + CHECK(statics, SIZE, x);
  return failures != 0;
}
