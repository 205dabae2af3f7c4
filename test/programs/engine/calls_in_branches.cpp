// Records that are linked only where a branch runs, frames inside their caller's record,
// and shadows that one temporary hands to the next.
#include "derive.h"

#include <stdexcept>
#include <vector>

// The engine inlines what is small, but never what may call itself.
#define RECURSIVE __attribute__((noinline)) static

static volatile int order = 4;

RECURSIVE double minorOf(const double *a, int n, int row, unsigned columns) {
  if (row == n - 1)
    return a[row * n + __builtin_ctz(columns)];
  double sum = 0, sign = 1;
  for (int j = 0; j < n; j++)
    if (columns >> j & 1) {
      sum += sign * a[row * n + j] * minorOf(a, n, row + 1, columns & ~(1U << j));
      sign = -sign;
    }
  return sum;
}
static double minors(const double *x) { return minorOf(x, order, 0, (1U << order) - 1); }

RECURSIVE double copiedMinor(const double *a, int n) {
  if (n == 1)
    return a[0];
  double rest[16], sum = 0;
  for (int j = 0; j < n; j++) {
    for (int r = 1, k = 0; r < n; r++)
      for (int c = 0; c < n; c++)
        if (c != j)
          rest[k++] = a[r * n + c];
    sum += (j % 2 ? -a[j] : a[j]) * copiedMinor(rest, n - 1);
  }
  return sum;
}
static double copies(const double *x) { return copiedMinor(x, order); }

RECURSIVE double even(const double *x, double y, int depth);
RECURSIVE double odd(const double *x, double y, int depth) {
  return depth <= 0 ? y * x[1] : sin(even(x + 1, y, depth - 1)) * even(x, y * y, depth - 2);
}
RECURSIVE double even(const double *x, double y, int depth) {
  for (int i = 0; i < depth; i++)
    if (i != 1)
      y = cos(y + odd(x, y, i)) * x[i];
  return y;
}
static double mutual(const double *x) { return odd(x, x[2], order + 1); }

// Branches with loops and branches inside, and every way out of them.
static double ways(const double *x) {
  double sum = x[0];
  for (int round = 0; round < order; round++) {
    for (int i = round; i * i < 10 * order; i++) {
      const double before = sin(sum) * x[i];
      if (i % 3 == 0) {
        if (i == 6 && round == 1)
          continue;
        for (int j = 0; j < i; j++)
          if (j % 2)
            sum += before * even(x, sum, j % 3) / 4;
        sum = odd(x, before, 1) * sum;
        if (i + round == 5)
          break;
      } else if (i % 3 == round) {
        sum += odd(x + i, before, 2) * before;
      } else if (i == 4 && round == 3) {
        return sum * even(x, before, 2);
      }
      sum += before;
    }
  }
  return sum;
}

// The call in the branch is idle in all but one iteration.
static double rarely(const double *x) {
  double product = 1;
  for (int i = 0; i < 3 * order; i++)
    if (i % 2) {
      if (i == 5)
        product *= odd(x, product + x[i], 2);
      else if (i == 9)
        product *= even(x, product, 3);
    }
  return product;
}

// Entries that are never written gain adjoints which the next temporary must not see.
RECURSIVE double partlyWritten(const double *x, int depth) {
  double *heap = static_cast<double *>(calloc(order + 2, sizeof(double))), stack[6] = {1, 2, 3, 4};
  heap[depth] = x[depth], stack[order - depth] = x[depth + 1];
  double sum = 0;
  for (int i = 0; i < order; i++)
    sum += sin(heap[i] + stack[i] * x[i]);
  if (depth % 2)
    free(heap), heap = nullptr;
  for (int i = 0; i < depth; i++)
    sum += stack[order - depth] * partlyWritten(x + 1, i) * (heap ? heap[depth] : 1);
  free(heap);
  return sum;
}
static double temporaries(const double *x) { return partlyWritten(x, order - 1); }

RECURSIVE std::vector<double> grown(const std::vector<double> &y, const double *x, int depth) {
  std::vector<double> z = depth ? grown(y, x + 1, depth - 1) : y;
  for (size_t i = 0; i < y.size(); i++)
    z[i] = sin(z[i] * x[i] + y[y.size() - 1 - i]);
  if (depth == 2 && y.size() % 3 == 0)
    throw std::runtime_error("rejected");
  return z;
}
static double steps(const double *x) {
  std::vector<double> y(x, x + 2);
  for (int step = 0; step < 3 * order; step++) {
    try {
      if (step != 2)
        y = grown(y, x, step % 4);
    } catch (const std::exception &) {
      y[0] *= x[step];
    }
    if (step % 3 == 1)
      y.push_back(y[0] * y[1]);
  }
  return y[0] + y[1] * y.back();
}

DERIVE(minors)
DERIVE(copies)
DERIVE(mutual)
DERIVE(ways)
DERIVE(rarely)
DERIVE(temporaries)
DERIVE(steps)

int main() {
  constexpr int N = 16;
  double x[N];
  check_fill(N, x);
  return CHECK(minors, N, x) + CHECK(copies, N, x) + CHECK(mutual, N, x) + CHECK(ways, N, x) +
         CHECK(rarely, N, x) + CHECK(temporaries, N, x) + CHECK(steps, N, x);
}
