// On one thread, atomic operations and `std::call_once` have the derivatives of plain code.
// flags: -std=c++20 -Werror
#include "derive.h"

#include <atomic>
#include <memory>
#include <mutex>

static double updates(const double *x) {
  std::atomic<double> total = x[0];
  const double before = total.fetch_add(x[1] * x[2]);
  total -= before * x[1];
  return total.exchange(x[2]) * total.load();
}

static double product(const double *x) {
  std::atomic<double> total = 1;
  for (int i = 0; i < 3; i++)
    for (double old = total; !total.compare_exchange_weak(old, old * sin(x[i]));)
      continue;
  return total;
}

static double failed_exchange(const double *x) {
  std::atomic<double> held = x[0] * x[1];
  double expected = 7;
  held.compare_exchange_strong(expected, x[2]);
  return expected * held;
}

static double published(const double *x) {
  double first = x[0] * x[1], second = x[2];
  std::atomic<double *> current = &first;
  *current.exchange(&second) *= x[2];
  return first * *current.load();
}

// The library keeps a lock in the lowest bit of an address, and changes it by atomic arithmetic.
static double shared(const double *x) {
  std::atomic<std::shared_ptr<double>> current = std::make_shared<double>(x[0] * x[1]);
  const std::shared_ptr<double> before = current.exchange(std::make_shared<double>(sin(x[2])));
  return *before * *current.load();
}

static double cursor(const double *x) {
  std::atomic<const double *> next = x;
  const double first = *next.fetch_add(2);
  return first * *next.load();
}

static double once(const double *x) {
  std::once_flag flag;
  double scale = 0;
  for (int i = 0; i < 3; i++)
    std::call_once(flag, [&](double factor) { scale += exp(x[i]) * factor; }, x[2]);
  return scale * x[1];
}

DERIVE(updates)
DERIVE(product)
DERIVE(failed_exchange)
DERIVE(published)
DERIVE(shared)
DERIVE(cursor)
DERIVE(once)

int main() {
  const double x[3] = {0.9, 0.6, 0.4};
  return CHECK(updates, 3, x) + CHECK(product, 3, x) + CHECK(failed_exchange, 3, x) +
             CHECK(published, 3, x) + CHECK(shared, 3, x) + CHECK(cursor, 3, x) +
             CHECK(once, 3, x) !=
         0;
}
