// Custom rules, inactive functions and globals, and check_gradient, which finds their mistakes.
// flags: -std=c++17 -Wall -Wextra -Wpedantic -Werror
// levels: O0 O2 O3 LTO
#include "../expect.hpp"
#include <ligase/ligase.hpp>

using ligase::constant;
using std::vector;

namespace {

// The nth root of a x, by bisection, whose own derivative is zero.
struct Bisection {
  static inline int calls = 0;
  static double value(double x, int n, float a) {
    double low = 0, high = 100;
    for (int step = 0; step < 70; ++step)
      (std::pow((low + high) / 2, n) < a * x ? low : high) = (low + high) / 2;
    return ++calls, low;
  }
};
struct ByJvp : Bisection {
  static double jvp(double x, int n, float a, double y, double dx, float da) {
    return y / n * (dx / x + double(da) / a);
  }
};
struct ByVjp : Bisection {
  static auto vjp(double x, int n, float a, double y, double dy) {
    return std::tuple(dy * y / n / x, dy * y / n / a);
  }
};
struct ByBoth : ByJvp {
  static auto vjp(double x, int n, float a, double y, double dy) {
    return ByVjp::vjp(x, n, a, y, dy);
  }
};

// sqrt(a x) + cbrt(a x): each call has its own tape.
template <class Rule> void roots() {
  const auto f = [](double x, float a) {
    double sum = 0;
    for (int n = 2; n <= 3; ++n)
      sum += ligase::custom<Rule>()(x, n, a);
    return sum;
  };
  NEAR(f(16, 4), 12);
  Bisection::calls = 0;
  const auto [dx, da] = ligase::gradient(f, 16.0, 4.0F);
  NEAR(dx, 1.0 / 3), WITHIN(1e-7, da, 4.0 / 3), EXPECT(Bisection::calls == 2);
  NEAR(ligase::jvp(f, 16.0, 4.0F, 3.0, 3.0F).tangent, 5);
  // The lanes share the value: one plain call of f, and one sweep.
  Bisection::calls = 0;
  MATRIX(ligase::jacobian<ligase::mode::forward>(f, 16.0, 4.0F), {{1.0 / 3, 4.0 / 3}});
  EXPECT(Bisection::calls == 4);
}

// Running sums of x, times a constant, through a function that the plugin cannot see into.
extern "C" double scalb(double, double) noexcept;
template <int Mistake> struct Sums {
  static vector<double> value(vector<double> x, const vector<double> &scale) {
    for (std::size_t i = 1; i < x.size(); ++i)
      x[i] = scalb(x[i] + x[i - 1], 0);
    for (double &each : x)
      each *= scale[0];
    return x;
  }
  static vector<double> vjp(const vector<double> &, const vector<double> &scale,
                            const vector<double> &, const vector<double> &dy) {
    vector<double> dx = value({dy.rbegin(), dy.rend()}, scale);
    dx[1] *= 1 + Mistake * 1e-4;
    return {dx.rbegin(), dx.rend()};
  }
};

template <int Mistake> double weighted(const vector<double> &x) {
  constexpr ligase::custom<Sums<Mistake>> sums;
  // The constant is gone before the reverse sweep, and the second call has nothing active.
  const vector<double> y = sums(x, constant(vector<double>{2}));
  return y[0] * y[3] * sums(vector<double>{1, 2}, constant(vector<double>{1}))[1];
}

void containers() {
  const vector<double> x = {1, 2, 3, 4};
  ALL(ligase::gradient(weighted<0>, x), {132, 12, 12, 12});
  NEAR(ligase::jvp(weighted<0>, x, x).tangent, 240);
}

struct Signal {
  std::array<std::complex<double>, 2> modes;
};

} // namespace

template <> struct ligase::traits<Signal> {
  template <class Self, class Visit> static void for_each(Self &s, Visit visit) {
    visit(s.modes, "modes");
  }
};

static double level;
static double frozen(double x) { return x; }
static float frozen(float x) { return x; }
LIGASE_INACTIVE_FUNCTION(static_cast<double (*)(double)>(frozen));
LIGASE_INACTIVE_GLOBAL(level);
[[gnu::noinline]] void set_level(double x) { level = x; }

static void inactive() {
  const auto f = [](double x) { return set_level(x), level * frozen(x) * frozen(float(x)); };
  NEAR(ligase::gradient(f, 3.0), 9), NEAR(ligase::jvp(f, 3.0, 1.0).tangent, 9);
}

static void checks() {
  const auto wrong = ligase::check_gradient(weighted<1>, vector<double>{1, 2, 3, 4});
  EXPECT(!wrong && wrong.entry == "[2]"), NEAR(wrong.derivative, 12.0012),
      WITHIN(1e-9, wrong.difference, 12);
  EXPECT(wrong.message().find(
             "the gradient is wrong at argument 1[2]: it is 12.0012, and differences give 12 ") ==
         0);

  const auto dropped = ligase::check_gradient(
      [](int n, double a, const Signal &s) {
        return n * a * std::norm(s.modes[0]) + frozen(s.modes[1].imag());
      },
      constant(2), 3.0, Signal{{{{1, 2}, {3, 4}}}});
  EXPECT(!dropped && dropped.argument == 2 && dropped.entry == ".modes[1].imag");

  // Where one fixed step would fail: a tiny argument, a fast wave, a huge argument, a minimum, and
  // a small slope on a large value. In the last two cases there is no derivative.
  const auto hard = [](double x, int which) {
    const double residual = 0.1 * x + 0.2 - 0.3;
    return which == 0   ? std::log(x)
           : which == 1 ? std::sin(1e5 * x)
           : which == 2 ? residual * residual
           : which == 3 ? 1e9 + std::sin(x)
                        : x + std::floor(x);
  };
  const auto passes = [&](double x, int which) {
    return bool(ligase::check_gradient(hard, x, constant(which)));
  };
  EXPECT(passes(1e-9, 0)), EXPECT(passes(0.3, 1)), EXPECT(passes(1e12, 0)), EXPECT(passes(1, 2)),
      EXPECT(passes(1, 3));
  EXPECT(!passes(-1, 0)), EXPECT(!passes(1, 4));
  EXPECT(ligase::check_gradient([](float x) { return std::exp(x) / x; }, 2.0F));
}

static void tape() {
  const auto iterate = [](double x, int steps) {
    for (int i = 0; i < steps; ++i)
      x = std::sin(x) + 0.1;
    return x;
  };
  ligase::release_tape();
  EXPECT(ligase::tape_peak() == 0);
  EXPECT(ligase::gradient(iterate, 1.0, constant(100000)) < 1);
  EXPECT(ligase::tape_peak() >= 800000);
}

int main() {
  roots<ByJvp>(), roots<ByVjp>(), roots<ByBoth>(), containers(), inactive(), checks(), tape();
  return failures;
}
