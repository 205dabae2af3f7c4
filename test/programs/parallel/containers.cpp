// flags: -fopenmp -std=c++20 -Werror
// levels: O0 O2 TSan
// Containers, mutexes and a reduction of the user's in a region, through the typed API.
#include "threads.h"

#include <ligase/ligase.hpp>

#include <mutex>
#include <numeric>
#include <vector>

namespace {

constexpr int N = 5;
using Vector = std::vector<double>;

struct Moments {
  double sum = 0, squares = 0;
  Moments &operator+=(const Moments &other) {
    sum += other.sum, squares += other.squares;
    return *this;
  }
};
#pragma omp declare reduction(+ : Moments : omp_out += omp_in)

double model(const double *x) {
  const Vector shared(x, x + N);
  Vector offsets = {x[0] * x[1], x[2]}, gathered;
  std::vector<Vector> rows(11);
  std::mutex mutex;
  Moments moments;
#pragma omp parallel for firstprivate(offsets) reduction(+ : moments) schedule(guided)
  for (size_t i = 0; i < rows.size(); i++) {
    Vector own = shared;
    for (double &entry : own)
      entry = sin(entry * double(i) + offsets[i % 2]);
    const double value = std::inner_product(own.begin(), own.end(), shared.begin(), 0.0);
    moments += {value, value * value};
    rows[i] = own;
    const std::lock_guard held(mutex);
    gathered.push_back(value * own[1]);
  }
  double total = moments.squares - moments.sum * moments.sum / 11;
  for (size_t i = 0; i < rows.size(); i++)
    total += cos(gathered[i]) + rows[i][i % N];
  return total;
}

DERIVE(model)

} // namespace

int main() {
  const Vector x = {0.4, -0.3, 0.7, 0.2, -0.8};
  int failures = CHECK_THREADS(model, N, x.data());
  const Vector got = ligase::gradient([](const Vector &v) { return model(v.data()); }, x);
  Vector want(N);
  model_gradient(x.data(), want.data());
  failures += check_within("typed gradient", check_distance(N, got.data(), want.data()), 1e-13);
  return failures != 0;
}
