// gradient and value_and_gradient, on every kind of function and of argument.
// flags: -std=c++20 -Wall -Wextra -Wpedantic -Werror
// levels: O0 O2 O3 LTO
#include "../expect.hpp"
#include <functional>
#include <ligase/ligase.hpp>
#include <memory>

using ligase::constant;
using ligase::gradient;
using std::vector;
using complex = std::complex<double>;

static double product(double x, float y, int power) { return std::pow(x, power) * y; }

// It has the type of `square`, and no derivative. It must not be taken for a possible target.
double square(double x) { return x * x; }
extern "C" double significand(double) noexcept;
static double opaque(double x) { return significand(x); }
double (*volatile some_function)(double) = opaque;

static double sum_of_cubes(std::span<const double> x) {
  double sum = 0;
  for (const double each : x)
    sum += each * each * each;
  return sum;
}

static void functions() {
  NEAR(gradient(square, 3.0), 6);
  NEAR(gradient(&square, 4.0), 8);
  const auto [value, both] = ligase::value_and_gradient(product, 2.0, 5.0F, constant(3));
  static_assert(std::is_same_v<decltype(both), const std::tuple<double, float>>);
  NEAR(value, 40), NEAR(std::get<0>(both), 60), NEAR(std::get<1>(both), 8);
  NEAR(gradient(product, constant(2.0), 5.0F, constant(3)), 8);
  NEAR(gradient([](auto x) { return x * x * x; }, 2.0F), 12);
  NEAR(double(gradient([](long double x) { return 1 / x; }, 2.0L)), -0.25);
}

// It cannot be copied, counts its calls, and keeps active values in its own memory.
struct Model {
  std::unique_ptr<double> scale = std::make_unique<double>(3);
  vector<double> work = vector<double>(2);
  int calls = 0;

  double operator()(const vector<double> &x) {
    ++calls;
    for (std::size_t i = 0; i < x.size(); ++i)
      work[i] = *scale * x[i];
    return total();
  }
  [[gnu::noinline]] double total() const { return work[0] * work[1]; }
};

vector<double> global = {2, 3};

static void captures() {
  Model model;
  for (int round = 1; round <= 2; ++round) {
    ALL(gradient(model, vector<double>{2, 5}), {45, 18});
    EXPECT(model.calls == round);
  }
  NEAR(gradient(std::function<double(double)>([k = 2.0](double t) { return k * t * t; }), 3.0), 12);
  // What is captured, or named, is constant, even if it is also the argument.
  const vector<double> x = {2, 3};
  ALL(gradient([&x, k = 2.0](const vector<double> &v) { return k * v[0] * x[0] + v[1]; }, x),
      {4, 1});
  ALL(gradient([](const vector<double> &v) { return v[0] * global[0]; }, global), {2, 0});
}

static void containers() {
  vector<double> x = {1, 2, 3};
  ALL(gradient(sum_of_cubes, x), {3, 12, 27});
  ALL(gradient(sum_of_cubes, std::span(x).subspan(1)), {12, 27});
  EXPECT(gradient(sum_of_cubes, vector<double>()).empty());
  ALL(gradient([](std::span<double> v) { return v[0] *= v[1]; }, std::span(x)), {2, 1, 0});
  ALL(x, {1, 2, 3});

  const double plain[2][2] = {{1, 2}, {3, 4}};
  const auto cofactors =
      gradient([](const double (*a)[2]) { return a[0][0] * a[1][1] - a[0][1] * a[1][0]; }, plain);
  ALL(cofactors[0], {4, -3}), ALL(cofactors[1], {-2, 1});

  const std::pair<vector<vector<float>>, std::array<complex, 1>> nested = {{{1}, {2, 3}},
                                                                           {complex(3, 4)}};
  const auto g = gradient(
      [](auto p) { return p.first[0][0] * p.first[1][1] * std::abs(p.second[0]); }, nested);
  ALL(g.first[0], {15}), ALL(g.first[1], {0, 5}), NEAR(g.second[0], complex(1.8, 2.4));
  NEAR(gradient([](std::complex<float> z) { return (z * z).imag(); }, std::complex<float>(1, 2)),
       complex(4, 2));
}

static void exceptions() {
  const auto guarded = [](double x) {
    return x > 0 ? std::log(x) : throw std::domain_error("negative");
  };
  for (const double x : {-1.0, 4.0})
    try {
      NEAR(gradient(guarded, x), 0.25);
    } catch (const std::domain_error &) {
      EXPECT(x < 0);
    }
}

int main() {
  functions(), captures(), containers(), exceptions();
  return failures;
}
