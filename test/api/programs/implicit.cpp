// `root` and `fixed_point` give the derivatives of the solution, to any order, whatever the solver.
// flags: -Werror
#include "../expect.hpp"

#include <ligase/ligase.hpp>

using Reals = std::vector<double>;

static double bisect_cube(double p) {
  double low = 0, high = 10;
  for (int step = 0; step < 60; ++step)
    (std::pow((low + high) / 2, 3) < p ? low : high) = (low + high) / 2;
  return low;
}

static double cube_root(double p) {
  return ligase::root([](double x, double q) { return x * x * x - q; }, bisect_cube, p);
}

static void orders() {
  const auto tangent = [](double p) { return ligase::jvp(cube_root, p, 1.0).tangent; };
  const auto gradient = [](double p) { return ligase::gradient(cube_root, p); };
  EXPECT(cube_root(8) == bisect_cube(8));
  EXPECT(ligase::value_and_gradient(cube_root, 8.0).value == bisect_cube(8));
  NEAR(tangent(8), 1.0 / 12);
  NEAR(gradient(8), 1.0 / 12);
  NEAR(ligase::jvp(tangent, 8.0, 1.0).tangent, -1.0 / 144);
  NEAR(ligase::jvp(gradient, 8.0, 1.0).tangent, -1.0 / 144);
  NEAR(ligase::gradient(tangent, 8.0), -1.0 / 144);
  NEAR(ligase::gradient(gradient, 8.0), -1.0 / 144);
  const auto second = [&](double p) { return ligase::jvp(gradient, p, 1.0).tangent; };
  NEAR(ligase::jvp(second, 8.0, 1.0).tangent, 10.0 / 27 / 256);
}

// x = a x + b, where b is only captured, and the start is the solution already.
static void captures() {
  const auto limit = [](double a, double b) {
    return ligase::fixed_point([&](double x, double p) { return p * x + b; }, b / (1 - a), a);
  };
  MATRIX(ligase::jacobian<ligase::mode::forward>(limit, 0.5, 3.0), {{12, 2}});
  MATRIX(ligase::jacobian<ligase::mode::reverse>(limit, 0.5, 3.0), {{12, 2}});
  MATRIX(ligase::hessian(limit, 0.5, 3.0), {{48, 4}, {4, 0}});

  const auto single = [](float p) {
    return ligase::fixed_point([](float x, float q) { return (x + q / x) / 2; }, 1.0F, p);
  };
  WITHIN(1e-6, ligase::gradient(single, 4.0F), 0.25);
  EXPECT(std::abs(ligase::fixed_point([](double x, double p) { return p * x; }, 1.0, 0.9)) < 1e-29);
}

// Two lines that meet, by Newton's method. The first equation lacks the first unknown.
static void pivots() {
  using Pair = std::array<double, 2>;
  const auto residual = [](const Pair &x, const Pair &p) {
    return Pair{x[1] - p[0] * p[1], 2 * x[0] + x[1] * x[1] - p[1]};
  };
  const auto newton = [&](const Pair &p) {
    Pair x = {};
    for (int step = 0; step < 3; ++step) {
      const auto a = ligase::jacobian(residual, x, ligase::constant(p));
      const Pair r = residual(x, p);
      x[1] -= r[0] / a(0, 1), x[0] -= (r[1] - a(1, 1) * r[0] / a(0, 1)) / a(1, 0);
    }
    return x;
  };
  const auto solution = [&](const Pair &p) { return ligase::root(residual, newton, p); };
  MATRIX(ligase::jacobian<ligase::mode::forward>(solution, Pair{2, 3}), {{-18, -11.5}, {3, 2}});
  MATRIX(ligase::jacobian<ligase::mode::reverse>(solution, Pair{2, 3}), {{-18, -11.5}, {3, 2}});
}

// A contraction on a ring. Its weights are overwritten and freed before any reverse sweep.
static std::size_t ring = 150;
template <bool IsImplicit> static double on_ring(const Reals &p) {
  Reals weights(ring), x(ring);
  for (std::size_t i = 0; i < ring; ++i)
    weights[i] = 0.3 + 0.2 * std::sin(p[1] * double(i));
  const auto step = [&](const Reals &v, const Reals &q) {
    Reals next(v.size());
    for (std::size_t i = 0; i < v.size(); ++i)
      next[i] = q[0] * weights[i] * std::cos(v[(i + 1) % v.size()]) + 0.1 * v[i / 2];
    return next;
  };
  if constexpr (IsImplicit)
    x = ligase::fixed_point(step, x, p);
  for (int count = 0; !IsImplicit && count < 80; ++count)
    x = step(x, p);
  weights.assign(ring, 0);
  return x[0] * x[7] + x[ring - 1];
}

static void large() {
  const Reals p = {1.1, 0.4};
  const auto gradient = [](const Reals &q) { return ligase::gradient(on_ring<true>, q); };
  const Reals got = gradient(p), want = ligase::gradient(on_ring<false>, p);
  const auto curved = ligase::hessian(on_ring<true>, p),
             wanted = ligase::hessian(on_ring<false>, p);
  const Reals first_row = ligase::vjp(gradient, p, Reals{1, 0}).gradient;
  for (const std::size_t i : {0, 1}) {
    WITHIN(1e-11, got[i], want[i]);
    WITHIN(1e-11, curved(1, i), wanted(1, i));
    WITHIN(1e-11, first_row[i], wanted(0, i));
  }
  WITHIN(1e-11, ligase::jvp(on_ring<true>, p, Reals{0, 1}).tangent, want[1]);
}

// One equation inside another, and one in each step of a checkpointed loop.
static void inside() {
  const auto excess = [](double x, double p) { return cube_root(x) - p; };
  const auto bisect = [&](double p) {
    double low = 0, high = 100;
    for (int step = 0; step < 60; ++step)
      (excess((low + high) / 2, p) < 0 ? low : high) = (low + high) / 2;
    return low;
  };
  const auto cube = [&](double p) { return ligase::root(excess, bisect, p); };
  WITHIN(1e-11, ligase::gradient(cube, 2.0), 12);
  WITHIN(1e-11, ligase::hessian(cube, 2.0)(0, 0), 12);

  const auto decay = [](double rate) {
    double y = 1;
    ligase::checkpointed(20, 3, [&](long) {
      y = ligase::fixed_point([&](double x, double p) { return y - p * x; }, y, rate);
    });
    return y;
  };
  NEAR(ligase::gradient(decay, 0.1), -20 * std::pow(1.1, -21));
}

static void mistakes() {
  REFUSES("returns 3 reals for 2 unknowns",
          ligase::fixed_point([](const Reals &, double) { return Reals(3); }, Reals(2), 1.0));
  for (const double factor : {-1.0, 2.0})
    try {
      static_cast<void>(ligase::gradient(
          [](double p) {
            return ligase::fixed_point([](double x, double q) { return q * x + 1; }, 0.0, p);
          },
          factor));
      EXPECT(false);
    } catch (const std::runtime_error &error) {
      EXPECT(std::strstr(error.what(), "has not converged"));
    }
}

int main() {
  orders(), captures(), pivots(), large(), inside(), mistakes();
  return failures != 0;
}
