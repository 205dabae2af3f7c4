// `check_gradient` names a test for equality that held, each time, unless it is marked as intended.
// notes: 'box_cox|cpp:10:
#include <ligase/ligase.hpp>

#include <complex>

// The limit at 0 is right, but has lost its derivative by lambda.
[[gnu::noinline]] static double box_cox(double x, double lambda) {
  const double logarithm = std::log(x);
  return lambda == 0 ? logarithm : std::expm1(lambda * logarithm) / lambda;
}

static double marked(double x, double y) {
  const std::complex<double> z(x, y);
  return ligase::ignore_derivatives(x) == 2 && ligase::ignore_derivatives(z) == 2.0 ? x * x
                                                                                    : x * y + x * x;
}

static bool names_test(const ligase::gradient_check &found) {
  std::puts(found.message().c_str());
  return !found && found.argument == 1 &&
         found.message().find(found.shortcut) != std::string::npos &&
         found.shortcut.find("a test for equality") != std::string::npos;
}

int main() {
  const auto at_limit = ligase::check_gradient(box_cox, 2.0, 0.0);
  const auto beside = ligase::check_gradient(box_cox, 2.0, 0.5);
  const auto again = ligase::check_gradient(box_cox, 3.0, 0.0);
  const auto intended = ligase::check_gradient(marked, 2.0, 0.0);
  return !(names_test(at_limit) && beside && beside.shortcut.empty() && names_test(again) &&
           intended.shortcut.empty());
}
