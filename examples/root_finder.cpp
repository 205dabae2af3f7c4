// Differentiates a root-finder by the implicit function theorem. Bisection only compares and
// halves, so its own derivative is zero. But where g(x, p) = 0 defines x,
//
//   dx = -(dg/dp) dp / (dg/dx),
//
// and Ligase supplies both derivatives of g. Here x is the volume of a mole of carbon dioxide, and
// g is van der Waals's equation.
//
//   clang++ -O2 -fpass-plugin=Ligase.so root_finder.cpp
#include <ligase/ligase.hpp>

#include <array>
#include <cmath>
#include <cstdio>

// The root of Equation(x, p) between two bounds at which its signs differ, or else NaN.
template <auto Equation> struct Root {
  template <class P> static double value(const P &p, double low, double high) {
    const bool rises = Equation(high, p) > 0;
    if ((Equation(low, p) > 0) == rises)
      return NAN;
    for (double middle; middle = (low + high) / 2, low < middle && middle < high;)
      ((Equation(middle, p) > 0) == rises ? high : low) = middle;
    return low;
  }

  // Forward mode is derived from this, and as cheaply, since the value is one number.
  template <class P> static P vjp(const P &p, double, double, double x, double dx) {
    const auto equation = [](double at, const P &parameters) { return Equation(at, parameters); };
    const double slope = ligase::gradient(equation, x, ligase::constant(p));
    return ligase::vjp(equation, ligase::constant(x), p, -dx / slope).gradient;
  }
};

// In litres, bars and kelvins.
constexpr double gas_constant = 0.0831446, attraction = 3.640, exclusion = 0.04267;
enum { pressure, temperature };
using State = std::array<double, 2>;

static double van_der_waals(double v, const State &s) {
  return (s[pressure] + attraction / (v * v)) * (v - exclusion) - gas_constant * s[temperature];
}

static double volume(const State &s) {
  constexpr ligase::custom<Root<van_der_waals>> root;
  return root(s, ligase::constant(exclusion), ligase::constant(100.0));
}

int main() {
  const State state = {60, 320};
  const auto [v, slopes] = ligase::value_and_gradient(volume, state);
  std::printf("Volume %.5f l\n", v);
  std::printf("Compressibility %.5f per bar; an ideal gas has %.5f\n", -slopes[pressure] / v,
              1 / state[pressure]);
  std::printf("Expansion %.5f per kelvin; an ideal gas has %.5f\n",
              ligase::jvp(volume, state, State{0, 1}).tangent / v, 1 / state[temperature]);
  const ligase::gradient_check check = ligase::check_gradient(volume, state);
  std::printf("Against differences, %s\n", check.message().c_str());
  return !check;
}
