// Loops whose floats are kept in registers, or taped once, unless their arrays overlap.
// Each runs with its output at every distance from its input, and with few iterations or none.
#include "derive.h"

#define OPAQUE __attribute__((noinline)) static
#define KERNEL(name) OPAQUE void name(int m, int n, const double *a, const double *h, double *y)

enum { N = 64, ROOM = 96, INPUT = 40 };

KERNEL(rows) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      y[i] += a[i * n + j] * h[j];
}

KERNEL(columns) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      y[i] += a[j * m + i] * h[j];
}

KERNEL(dots) {
  for (int i = 0; i < m; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] * h[j];
    y[i] = sin(sum);
  }
}

KERNEL(backwards) {
  for (long i = m - 1; i >= 0; i--) {
    double sum = 0;
    for (long j = n - 1; j >= 0; j--)
      sum += a[i + j] * h[j];
    y[i] = sum;
  }
}

KERNEL(lower_triangle) {
  for (int i = 0; i < n; i++) {
    double sum = a[i];
    for (int j = 0; j <= i; j++)
      sum -= a[i * n + j] * h[j];
    y[i] = sum / (m + 1);
  }
}

KERNEL(strict_triangle) {
  for (int i = 0; i < n; i++) {
    double sum = a[i], last = 0;
    for (int j = 0; j < i; j++)
      sum += last = a[i * n + j] * h[j];
    y[i] = sum / (m + 1) + last;
  }
}

KERNEL(upper_triangle) {
  for (int j = 0; j < n; j++)
    for (int i = j; i < n; i++)
      y[i] += a[j * m + i] * h[j] * h[i];
}

/* These five read what they have written. The last two also write what they have read. */
KERNEL(forward) {
  for (int i = 0; i < n; i++) {
    double sum = h[i];
    for (int j = 0; j < i; j++)
      sum -= a[i * m + j] * y[j];
    y[i] = sum;
  }
}

KERNEL(back) {
  for (int i = n - 1; i >= 0; i--) {
    double sum = h[i];
    for (int j = i + 1; j < n; j++)
      sum -= a[i * m + j] * y[j];
    y[i] = sum;
  }
}

KERNEL(early) {
  for (int i = 0; i < n; i++) {
    double sum = y[i] = h[i];
    for (int j = 0; j <= i; j++)
      sum -= a[i * m + j] * y[j];
    y[i + 2] = sum;
  }
}

KERNEL(late) {
  for (int i = 0; i < n; i++) {
    double sum = h[i];
    for (int j = 0; j <= i; j++)
      sum -= a[i * m + j] * y[j];
    y[i] = sum;
  }
}

KERNEL(behind) {
  for (int i = 0; i < n; i++) {
    double sum = y[i - 1] = h[i];
    for (int j = 0; j <= i; j++)
      sum -= a[i * m + j] * y[j];
    y[i + 2] = sum;
  }
}

KERNEL(convolution) {
  for (int i = 0; i < m; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[j] * h[i + j] * h[i - j];
    y[i] = sum;
  }
}

KERNEL(strided) {
  const long step = m - 3;
  for (long i = 0; i < m; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++)
      sum += a[i + j] * h[j * step] * h[2 * j];
    y[i] = sum;
  }
}

KERNEL(product) {
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < n; k++)
        y[i * m + j] += a[i * n + k] * h[k * m + j];
}

KERNEL(some_entries) {
  for (int i = 0; i < m; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      if ((i + j) % 3)
        sum += a[i + j] * h[j - 1];
    y[i] = sum;
    if (i + n == 6)
      break;
  }
}

KERNEL(cleared) {
  for (int i = 0; i < m; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i + j] * h[j];
    memset(y + i, 0, (m - i) * sizeof *y);
    y[i] = sum;
  }
}

KERNEL(stencil) {
  for (int i = 0; i < m + n; i++)
    y[i] = a[i] * h[i - 1] * h[i + 1] - h[i] * h[i + 2];
}

KERNEL(falling_stencil) {
  for (int i = m + n; i > 0; i--)
    y[i] = h[i] * h[i - 1] + a[i] * a[i + 1];
}

KERNEL(two_totals) {
  for (int i = 0; i < n; i++) {
    y[0] += a[i] * h[i];
    y[m] = y[m] * h[0] + y[0];
    y[0] *= a[i + 1];
  }
}

static volatile int rows_now, columns_now, distance;

#define TEST(kernel)                                                                               \
  static double kernel##_twice(const double *x) {                                                  \
    double *w = malloc(ROOM * sizeof *w), sum = 0;                                                 \
    for (int i = 0; i < ROOM; i++)                                                                 \
      w[i] = x[i * 7 % N] / 2;                                                                     \
    kernel(rows_now, columns_now, x, w + INPUT, w + INPUT + distance);                             \
    kernel(rows_now, columns_now, x, w + INPUT + distance, w + INPUT);                             \
    for (int i = 0; i < ROOM; i++)                                                                 \
      sum += sin(w[i] + i);                                                                        \
    free(w);                                                                                       \
    return sum;                                                                                    \
  }                                                                                                \
  DERIVE(kernel##_twice)                                                                           \
  static int kernel##_fails(const double *x) { return CHECK(kernel##_twice, N, x); }

TEST(rows)
TEST(columns)
TEST(dots)
TEST(backwards)
TEST(lower_triangle)
TEST(strict_triangle)
TEST(upper_triangle)
TEST(forward)
TEST(back)
TEST(early)
TEST(late)
TEST(behind)
TEST(convolution)
TEST(strided)
TEST(product)
TEST(some_entries)
TEST(cleared)
TEST(stencil)
TEST(falling_stencil)
TEST(two_totals)

static int (*const tests[])(const double *) = {rows_fails,
                                               columns_fails,
                                               dots_fails,
                                               backwards_fails,
                                               lower_triangle_fails,
                                               strict_triangle_fails,
                                               upper_triangle_fails,
                                               forward_fails,
                                               back_fails,
                                               early_fails,
                                               late_fails,
                                               behind_fails,
                                               convolution_fails,
                                               strided_fails,
                                               product_fails,
                                               some_entries_fails,
                                               cleared_fails,
                                               stencil_fails,
                                               falling_stencil_fails,
                                               two_totals_fails};

int main(void) {
  const int shapes[][2] = {{4, 5}, {5, 3}, {1, 1}, {2, 4}, {0, 3}, {3, 0}, {3, -2}};
  double x[N];
  int failures = 0;
  check_fill(N, x);
  for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++)
    for (distance = -21; distance <= 21; distance += abs(distance) > 8 ? 2 : 1) {
      rows_now = shapes[shape][0], columns_now = shapes[shape][1];
      for (size_t test = 0; test < sizeof tests / sizeof *tests; test++)
        failures += tests[test](x);
      if (failures)
        return printf("%d by %d at distance %d\n", rows_now, columns_now, distance) != 0;
    }
}
