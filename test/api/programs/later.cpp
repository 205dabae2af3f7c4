// Pullbacks, checkpointed loops and recomputed functions.
// flags: -std=c++17 -Wall -Wextra -Werror -lopenblas
// levels: O0 O3 LTO
// Glibc counts the freed blocks in a thread's cache as in use, which would hide or mimic a leak.
// environment: GLIBC_TUNABLES=glibc.malloc.tcache_count=0
#include "../expect.hpp"
#include <cblas.h>
#include <ligase/ligase.hpp>
#include <malloc.h>
#include <thread>

using ligase::constant;
using Vector = std::vector<double>;
using Pullback = ligase::pullback<Vector, Vector>;

// x -> x^2, entry by entry, with a rule whose tape is on the heap.
struct Square {
  static Vector value(Vector x) {
    for (double &each : x)
      each *= each;
    return x;
  }
  static Vector vjp(const Vector &x, const Vector &, Vector dy) {
    for (std::size_t i = 0; i < x.size(); ++i)
      dy[i] *= 2 * x[i];
    return dy;
  }
};

// (A x)^2. The function, its matrix and its argument are all gone before the reverse sweep.
static Pullback layer(double scale, Vector x) {
  Vector a = {scale, 0, 1, 2, 3, 0};
  Pullback made(
      [&](const Vector &u) {
        if (u[0] < 0)
          throw std::domain_error("negative");
        Vector y(3);
        cblas_dgemv(CblasColMajor, CblasNoTrans, 3, 2, 1, a.data(), 3, u.data(), 1, 0, y.data(), 1);
        return ligase::custom<Square>()(y);
      },
      x);
  a.assign(6, NAN), x.assign(2, NAN);
  return made;
}

static void pullbacks() {
  std::vector<Pullback> all;
  for (int scale = 1; scale <= 3; ++scale)
    all.push_back(layer(scale, {1, 2}));
  const Vector seed = {1, 10, 100};
  ALL(all[1].value(), {36, 36, 1});
  REFUSES("the seed is real[2], but the function's value is real[3]", all[0](Vector{1, 2}));
  ALL(all[0](seed), {210, 380});
  Pullback moved = std::move(all[2]);
  std::thread([&] { ALL(moved(seed), {242, 388}); }).join();
  ALL(all[1](seed), {224, 384});
  EXPECT(!all[1]), ALL(all[1].value(), {36, 36, 1});
  REFUSES("it has been reversed before or moved from", all[1](seed));
  REFUSES("it has been moved from", all[2].value());

  // A tape outlives the thread that made it.
  std::thread([&] { moved = layer(1, {1, 2}); }).join();
  ALL(moved(seed), {210, 380});

  auto scalar = ligase::pullback([](double x, int k, float y) { return k * x * x * y; }, 3.0,
                                 constant(2), 5.0F);
  const auto [dx, dy] = scalar(0.5);
  NEAR(scalar.value(), 90), NEAR(dx, 30), NEAR(dy, 9);
}

static void nothing_leaks() {
  const auto use = [](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      Pullback replaced = layer(1, {1, 2});
      replaced = layer(2, {1, 2});
      EXPECT(layer(3, {1, 2})(Vector(3)).size() == 2);
      REFUSES("negative", layer(1, {-1, 2}));
      EXPECT(ligase::jvp(ligase::custom<Square>(), Vector(3), Vector(3)).tangent.size() == 3);
    }
    ligase::release_tape();
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const std::size_t before = use(100);
  EXPECT(use(1000) < before + 1000);
}

constexpr int size = 20;

// A ring of coupled phases, with BLAS and a temporary in each step.
static void advance(Vector &state, double rate, long step) {
  Vector force(size);
  for (int i = 0; i < size; ++i)
    force[i] = std::sin(state[(i + 1) % size] - state[i] + step % 3);
  cblas_daxpy(size, rate, force.data(), 1, state.data(), 1);
}

enum class Way { taped, checkpointed, recomputed };

template <Way By> double simulate(Vector state, double rate, long steps, long snapshots) {
  double cost = 0;
  const auto step = [&](long i) { advance(state, rate, i), cost += rate * state[0] * state[1]; };
  if constexpr (By == Way::checkpointed)
    ligase::checkpointed(steps, snapshots, step);
  else
    for (long first = 0; first < steps; first += 50) {
      const auto stretch = [&] {
        for (long i = first; i < std::min(steps, first + 50); ++i)
          step(i);
        return cost;
      };
      if constexpr (By == Way::recomputed)
        cost = ligase::recomputed(stretch);
      else
        stretch();
    }
  return cost + state[2];
}

template <Way By> auto measure(const Vector &x, long steps, long snapshots) {
  ligase::release_tape();
  const auto [value, gradient] =
      ligase::value_and_gradient(simulate<By>, x, 1e-3, constant(steps), constant(snapshots));
  Vector all = std::get<0>(gradient);
  all.insert(all.end(), {std::get<1>(gradient), value});
  return std::pair(all, ligase::tape_peak());
}

static void checkpoints() {
  Vector x(size);
  for (int i = 0; i < size; ++i)
    x[i] = std::cos(i * i);
  EXPECT(ligase::check_gradient(simulate<Way::taped>, x, 1e-3, constant(30), constant(1)));
  for (const auto &[steps, snapshots] :
       {std::pair(0, 1), {1, 1}, {30, 1}, {30, 100}, {10000, 12}}) {
    const auto [want, whole] = measure<Way::taped>(x, steps, snapshots);
    for (const auto &[got, peak] : {measure<Way::checkpointed>(x, steps, snapshots),
                                    measure<Way::recomputed>(x, steps, snapshots)}) {
      for (std::size_t i = 0; i < want.size(); ++i)
        NEAR(got[i], want[i]);
      EXPECT(steps < 10000 || peak < whole / 10);
    }
  }
  REFUSES("at least 1 snapshot", measure<Way::checkpointed>(x, 5, 0));

  // The more memory a loop may take, the fewer steps it runs again.
  const auto limited = [](double rate, std::size_t bytes) {
    double y[100] = {1};
    ligase::checkpointed(5000, ligase::memory_limit{bytes}, [&](long) {
      for (double &each : y)
        each += 1e-4 * rate * std::cos(each);
    });
    return y[0] * y[99];
  };
  const double slope = ligase::gradient(limited, 1.0, constant(std::size_t(1) << 30));
  EXPECT(std::abs((limited(1 + 1e-6, 1) - limited(1 - 1e-6, 1)) / 2e-6 / slope - 1) < 1e-7);
  for (const std::size_t bytes : {20000, 1000000}) {
    ligase::release_tape();
    NEAR(ligase::gradient(limited, 1.0, constant(bytes)), slope);
    // The rest of the request has a tape too.
    EXPECT(bytes / 2 < ligase::tape_peak() && ligase::tape_peak() <= bytes + 2000);
  }

  const auto eighth_power = [](Vector y) {
    ligase::checkpointed(3, 2, [&](long) {
      const Vector next = ligase::custom<Square>()(y);
      y = next;
    });
    return y[1];
  };
  ALL(ligase::gradient(eighth_power, Vector{3, 2}), {0, 1024});

  const auto by_rate = [&](double rate) { return simulate<Way::checkpointed>(x, rate, 30, 3); };
  const auto taped = [&](double rate) { return simulate<Way::taped>(x, rate, 30, 3); };
  NEAR(by_rate(0.1), taped(0.1));
  NEAR(ligase::pullback(ligase::not_overwritten, by_rate, 0.1)(1.0),
       ligase::jvp(taped, 0.1, 1.0).tangent);
  NEAR(ligase::hvp(by_rate, 0.1, 1.0), ligase::hvp(taped, 0.1, 1.0));
}

int main() {
  pullbacks(), nothing_leaks(), checkpoints();
  return failures;
}
