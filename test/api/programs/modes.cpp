// reverse and forward with typed activities, and the same through Enzyme's header.
// flags: -std=c++20 -Wall -Wextra -Wpedantic -Werror
// levels: O0 O2 O3 LTO
#include "../expect.hpp"
#include <enzyme/enzyme>
#include <ligase/ligase.hpp>

using ligase::active;
using ligase::constant;
using ligase::duplicated;
using std::vector;

static int scale(int n, double a, const double *x, double *y) {
  for (int i = 0; i < n; ++i)
    y[i] = a * x[i] * x[i];
  return n + 1;
}

struct Body {
  int id;
  double mass, speed;
};
static float energy(const Body &b, float half) { return half * float(b.mass * b.speed * b.speed); }

static void reverse_mode() {
  double x[2] = {2, 3}, dx[2] = {100, 100}, y[2], dy[2] = {1, 10};
  const auto [status, da] =
      ligase::reverse(scale, constant(2), active(5.0), duplicated(x, dx), duplicated(y, &dy[0]));
  EXPECT(status == 3), NEAR(da, 94), ALL(y, {20, 45}), ALL(dx, {120, 400}), ALL(dy, {0, 0});

  const Body body = {7, 2, 3};
  Body dbody = {};
  const auto [value, dhalf] = ligase::reverse(energy, duplicated(body, dbody), active(0.5F));
  NEAR(value, 9), NEAR(dhalf, 18), NEAR(dbody.mass, 4.5), NEAR(dbody.speed, 6);

  vector<double> v = {2, 3}, dv = {1, 0};
  const auto [dw] =
      ligase::reverse([](std::span<double> s, const vector<double> &w) { s[0] *= s[1] * w[0]; },
                      duplicated(std::span(v), dv), active(vector<double>{10}));
  ALL(v, {60, 3}), ALL(dv, {30, 20}), ALL(dw, {6});

  vector<double> few(1);
  REFUSES("ligase::duplicated: the shadow is real[1], but the value is real[2]",
          duplicated(v, few));
  REFUSES("the shadow has 1 elements, but the span has 2", duplicated(std::span(v), few));
}

static void forward_mode() {
  const double x[2] = {2, 3}, dx[2] = {1, 0};
  double y[2], dy[2] = {7, 7};
  EXPECT(ligase::forward(scale, constant(2), duplicated(5.0, 1.0), duplicated(x, dx),
                         duplicated(y, dy)) == 3);
  ALL(dy, {24, 9});
  const auto [value, tangent] =
      ligase::forward(energy, duplicated(Body{7, 2, 3}, Body{0, 0, 1}), constant(0.5F));
  NEAR(value, 9), NEAR(tangent, 6);

  const vector<double> v = {2, 3};
  vector<double> dv = ligase::zero_like(v);
  dv[1] = 1;
  ALL(ligase::forward([](const vector<double> &u) { return vector{u[0] * u[1], u[0], u[1]}; },
                      duplicated(v, dv))
          .tangent,
      {2, 0, 1});
}

static double mixed(const double *p, double a, int n, double &out, float b) {
  out = *p * a;
  return *p * a * a * b * n;
}
static double plain(double x, double y) { return x * x * y; }

struct Defaults {
  double x = 1, y = 1;
};

static void enzyme_header() {
  using namespace enzyme;
  NEAR(get<1>(get<0>(autodiff<Reverse>(plain, Const{3.0}, Active{5.0}))), 9);

  // Each derivative is in its argument's slot, whatever stands before it.
  double p = 2, dp = 0, out = 0, dout = 10;
  const auto [slots, value] = autodiff<ReverseWithPrimal, Active<double>>(
      mixed, Duplicated<const double *>{&p, &dp}, Active<double>{3}, Const<int>{2},
      DuplicatedNoNeed<double &>{out, dout}, Active<float>{5});
  NEAR(value, 180), NEAR(get<1>(slots), 140), NEAR(get<4>(slots), 36), NEAR(dp, 120), NEAR(dout, 0);

  const auto constant_result =
      autodiff<ReverseWithPrimal, Const<double>>(plain, Active{3.0}, Active{5.0});
  NEAR(get<1>(constant_result), 45), NEAR(get<0>(get<0>(constant_result)), 0);

  const Defaults d =
      get<0>(get<0>(autodiff<Reverse>([p](Defaults s) { return p * s.x; }, Active{Defaults()})));
  NEAR(d.x, 2), NEAR(d.y, 0);
  const auto twice = [](double x) { return std::complex(2 * x, x * x); };
  NEAR(get<0>(get<0>(autodiff<Reverse, Active<std::complex<double>>>(twice, Active{3.0}))), 8);

  NEAR(get<0>(autodiff<Forward>(plain, Duplicated{3.0, 1.0}, Const{5.0})), 30);
  const auto [result, tangent] =
      autodiff<Forward, Duplicated<double>>(plain, Const{3.0}, Duplicated{5.0, 2.0});
  NEAR(result, 45), NEAR(tangent, 18);
  NEAR(get<0>(autodiff<Forward, Const<double>>(plain, Const{3.0}, Duplicated{5.0, 2.0})), 45);
  autodiff<Forward>([](double x, double *y) { *y = x * x; }, Duplicated{3.0, 1.0},
                    Duplicated{&out, &dout});
  NEAR(dout, 6);

  const auto [by_x, by_y] =
      __enzyme_autodiff<tuple<double, double>>((void *)plain, enzyme_out, 3.0, enzyme_out, 5.0);
  NEAR(by_x, 30), NEAR(by_y, 9);
  NEAR(__enzyme_fwddiff<double>((void *)plain, enzyme_const, 3.0, enzyme_dup, 5.0, 1.0), 9);
}

int main() {
  reverse_mode(), forward_mode(), enzyme_header();
  return failures;
}
