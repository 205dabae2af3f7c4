// Branches and loops of every shape, with trip counts that depend on the data.
#include "derive.h"

enum { SIZE = 6 };
int rounds = 7;

static double newton(const double *x) {
  double root = 1, target = 3 + x[0] * x[1];
  while (fabs(root * root - target) > 1e-13)
    root -= (root * root - target) / (2 * root);
  return root * x[2];
}

static double leaves_two_loops(const double *x) {
  double sum = x[0];
  for (int i = 0; i < rounds; i++) {
    if (i == 2)
      continue;
    for (int j = 0; j <= i; j++) {
      sum = sum * 0.5 + sin(sum + x[j % SIZE]);
      if (i + j == 9)
        goto done;
      if (j == 3 && i < 6)
        break;
    }
    sum *= cos(x[i % SIZE]);
  }
  sum = 0;
done:
  return sum * sum;
}

static double switches(const double *x) {
  double a = x[0], b = x[1];
  for (int i = 0; i < 2 * rounds; i++)
    switch (i * i % 7) {
    case 0:
      a *= x[2]; // Falls through.
    case 1:
      b += sin(a);
      break;
    case 2:
    case 5: {
      const double swap = a;
      a = b, b = swap * x[3];
      break;
    }
    case 4:
      continue;
    default:
      return NAN;
    }
  return a * b;
}

/* The loop has two entries. */
static double irreducible(const double *x) {
  double sum = x[0];
  int left = rounds;
  if (x[1] > x[2])
    goto odd;
even:
  sum = sin(sum) + x[3];
odd:
  sum *= x[4] + 0.1 * left;
  if (--left > 0)
    goto even;
  return sum;
}

static double returns_early(const double *x) {
  double product = 1;
  for (const double *p = x + SIZE; p-- != x;) {
    product *= 1 + *p * *p;
    if (product > 1.9)
      return log(product) * *p;
  }
  return product;
}

/* The inner loop has no derivative, but its count is used. */
static double idle_loop(const double *x) {
  double sum = 0;
  for (int i = 1; i < rounds; i++) {
    int steps = 0;
    for (int n = i; n != 1; steps++)
      n = n % 2 ? 3 * n + 1 : n / 2;
    sum += x[steps % SIZE] * x[i % SIZE] * steps;
  }
  return sum;
}

/* The inner loop is left in mid-iteration, between the load of a value and its use. */
static double insertion_sort(const double *x) {
  double v[SIZE], sum = 0;
  memcpy(v, x, sizeof v);
  for (int i = 1; i < rounds - 1; i++) {
    const double held = v[i];
    int j = i;
    for (; j > 0; j--) {
      const double before = v[j - 1];
      if (before < held + 0.03)
        break;
      v[j] = before + 0.01 * held;
    }
    v[j] = held;
  }
  for (int i = 0; i < SIZE; i++)
    sum += sin(v[i] + i);
  return sum;
}

static double power(double base, int n) {
  if (n == 0)
    return 1;
  const double half = power(base, n / 2);
  return n % 2 ? half * half * base : half * half;
}
static double ping(const double *x, int n);
static double pong(const double *x, int n) { return n ? sin(ping(x, n - 1)) * x[n % SIZE] : x[0]; }
static double ping(const double *x, int n) { return n ? pong(x, n - 1) + pong(x, n / 2) : x[1]; }
static double recursion(const double *x) { return power(1 + x[2], rounds) + ping(x, rounds); }

DERIVE(newton)
DERIVE(leaves_two_loops)
DERIVE(switches)
DERIVE(irreducible)
DERIVE(returns_early)
DERIVE(idle_loop)
DERIVE(insertion_sort)
DERIVE(recursion)

int main(void) {
  const double points[2][SIZE] = {{0.3, -0.5, 0.8, 0.2, -0.7, 0.6},
                                  {-0.2, 0.4, 0.1, -0.3, 0.2, 0.1}};
  int failures = 0;
  for (int k = 0; k < 2; k++) {
    const double *x = points[k];
    failures +=
        CHECK(newton, SIZE, x) + CHECK(leaves_two_loops, SIZE, x) + CHECK(switches, SIZE, x);
    failures += CHECK(irreducible, SIZE, x) + CHECK(returns_early, SIZE, x);
    failures +=
        CHECK(idle_loop, SIZE, x) + CHECK(insertion_sort, SIZE, x) + CHECK(recursion, SIZE, x);
  }
  return failures != 0;
}
