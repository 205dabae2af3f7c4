// jvp, vjp and jacobian, in C++17, on the standard library's types and on a user's own.
// flags: -std=c++17 -Wall -Wextra -Wpedantic -Werror
// levels: O0 O2 O3 LTO
#include "../expect.hpp"
#include <ligase/ligase.hpp>
#include <memory>

using ligase::constant;
using std::vector;
using complex = std::complex<double>;

// Each neighbouring pair's product, and then the first entry `extra` times.
static vector<double> pairs(const vector<double> &x, int extra) {
  vector<double> y;
  for (std::size_t i = 0; i + 1 < x.size(); ++i)
    y.push_back(x[i] * x[i + 1]);
  y.insert(y.end(), extra, x[0]);
  return y;
}

static void vectors() {
  const vector<double> x = {2, 3, 5};
  const auto [value, tangent] = ligase::jvp(pairs, x, constant(1), std::array{1.0, 10.0, 100.0});
  ALL(value, {6, 15, 2}), ALL(tangent, {23, 350, 1});
  const auto back = ligase::vjp(pairs, x, constant(0), vector<double>{1, 10});
  ALL(back.value, {6, 15}), ALL(back.gradient, {3, 52, 30});

  const auto jacobian = [](const vector<double> &at, int extra) {
    return ligase::jacobian(pairs, at, constant(extra));
  };
  MATRIX(jacobian(x, 0), {{3, 2, 0}, {0, 5, 3}});
  MATRIX(jacobian(x, 2), {{3, 2, 0}, {0, 5, 3}, {1, 0, 0}, {1, 0, 0}});
  EXPECT(jacobian({7}, 0).rows() == 0 && jacobian({7}, 0).cols() == 1);

  REFUSES("ligase::jvp: a direction is real[2], but its argument is real[3]",
          ligase::jvp([](const vector<double> &v) { return v[0]; }, x, vector<double>{1, 2}));
  REFUSES("ligase::vjp: the seed is real[1], but the function's value is real[3]",
          ligase::vjp([](const vector<double> &v) { return v; }, x, vector<double>{1}));
  REFUSES(
      "ligase::jacobian: the function's value is real[2], but that of an earlier call is real[1]",
      ligase::jacobian<ligase::mode::forward>(
          [n = 0](double a) mutable { return vector<double>(++n, a); }, 1.0));
}

static void numbers() {
  const auto scaled = [](complex z, float s) { return z * z * double(s); };
  const complex z(1, 2);
  NEAR(ligase::jvp(scaled, z, 3.0F, complex(0, 1), 1.0F).tangent, 6.0 * z * complex(0, 1) + z * z);
  const auto [dz, ds] = ligase::vjp(scaled, z, 3.0F, complex(0, 1)).gradient;
  NEAR(dz, complex(0, 1) * std::conj(6.0 * z)), NEAR(ds, 4);
  MATRIX(ligase::jacobian<ligase::mode::reverse>(scaled, z, 3.0F), {{6, -12, -3}, {12, 6, 4}});
  REFUSES("a direction is real, but its argument is complex",
          ligase::jvp([](complex w) { return w; }, z, 1.0));

  const auto single = ligase::jacobian([](float t) { return std::pair(t * t, 2 * t); }, 3.0F);
  static_assert(std::is_same_v<decltype(single), const ligase::matrix<float>>);
  MATRIX(single, {{6}, {2}});
}

// The members that are not visited must stay constant, in every mode.
struct Spring {
  std::string name = "a name that is too long for the string itself";
  double step = 0.5;
  vector<double> weights = {10, 20};
  double stiffness = 2;
  float ends[2] = {1, 4};
};

template <> struct ligase::traits<Spring> {
  template <class Self, class Visit> static void for_each(Self &s, Visit visit) {
    visit(s.stiffness, "stiffness");
    visit(s.ends, "ends");
  }
};

struct Shared {
  std::shared_ptr<double> number = std::make_shared<double>(3);
};

template <> struct ligase::traits<Shared> {
  template <class Self, class Visit> static void for_each(Self &s, Visit visit) {
    visit(*s.number);
  }
};

static void own_types() {
  const auto force = [](const Spring &s) {
    return s.step * s.stiffness * (s.ends[1] - s.ends[0]) * s.weights[1];
  };
  const Spring spring, g = ligase::gradient(force, spring);
  NEAR(g.stiffness, 30), ALL(g.ends, {-20, 20});
  EXPECT(g.name == spring.name);

  const auto stiffen = [](Spring s) { return s.stiffness *= s.step * s.ends[1], s; };
  const auto [value, tangent] = ligase::jvp(stiffen, spring, spring);
  NEAR(value.stiffness, 4), NEAR(tangent.stiffness, 8), ALL(tangent.ends, {1, 4});

  MATRIX(ligase::hessian(force, spring), {{0, -10, 10}, {-10, 0, 0}, {10, 0, 0}});

  const Shared shared;
  REFUSES("copies of T share", ligase::gradient([](const Shared &s) { return *s.number; }, shared));
  NEAR(*shared.number, 3);
}

int main() {
  vectors(), numbers(), own_types();
  return failures;
}
