// Fits a Gaussian process with NLopt's L-BFGS. The data depend quickly on their first input, slowly
// on the second and not at all on the third, and the fitted length scales should say so.
//
//   clang++ -O2 -fpass-plugin=Ligase.so gaussian_process.cpp -lnlopt -llapacke -lopenblas
#include <ligase/ligase.hpp>

#include <cblas.h>
#include <lapacke.h>
#include <nlopt.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int inputs = 3, points = 120;
constexpr double true_noise = 0.1;
// The parameters are logarithms: a length scale for each input, and then these.
enum { amplitude = inputs, noise, parameters };

struct Data {
  double x[points][inputs], y[points];
};

// The negative log marginal likelihood, y' inv(K) y / 2 + log det(K) / 2, less a constant.
static double loss(const std::vector<double> &theta, const Data &data) {
  double rate[inputs];
  for (int d = 0; d < inputs; ++d)
    rate[d] = std::exp(-2 * theta[d]) / 2;
  std::vector<double> k(points * points), z(data.y, data.y + points);
  for (int j = 0; j < points; ++j) {
    for (int i = j; i < points; ++i) {
      double distance = 0;
      for (int d = 0; d < inputs; ++d)
        distance += rate[d] * std::pow(data.x[i][d] - data.x[j][d], 2);
      k[i + j * points] = std::exp(2 * theta[amplitude] - distance);
    }
    k[j + j * points] += std::exp(2 * theta[noise]);
  }
  if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', points, k.data(), points) != 0)
    return HUGE_VAL;
  cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, points, k.data(), points,
              z.data(), 1);
  double sum = cblas_ddot(points, z.data(), 1, z.data(), 1) / 2;
  for (int i = 0; i < points; ++i)
    sum += std::log(k[i + i * points]);
  return sum;
}

static double objective(const std::vector<double> &theta, std::vector<double> &gradient,
                        void *data) {
  const auto found =
      ligase::value_and_gradient(loss, theta, ligase::constant(*static_cast<const Data *>(data)));
  if (!gradient.empty())
    gradient = found.gradient;
  return found.value;
}

static Data simulate() {
  Data data;
  srand48(1);
  for (int i = 0; i < points; ++i) {
    for (double &input : data.x[i])
      input = 4 * drand48() - 2;
    const double radius = std::sqrt(-2 * std::log(1 - drand48()));
    data.y[i] = std::sin(3 * data.x[i][0]) + std::cos(data.x[i][1]) +
                true_noise * radius * std::cos(2 * M_PI * drand48());
  }
  return data;
}

int main() {
  Data data = simulate();
  std::vector<double> theta(parameters, 0.0);
  const ligase::gradient_check check = ligase::check_gradient(loss, theta, ligase::constant(data));
  std::printf("At the start, %s\n", check.message().c_str());

  nlopt::opt optimiser(nlopt::LD_LBFGS, parameters);
  optimiser.set_min_objective(objective, &data);
  optimiser.set_lower_bounds(-5);
  optimiser.set_upper_bounds(5);
  optimiser.set_ftol_abs(1e-8);
  double least = 0;
  optimiser.optimize(theta, least);

  std::printf("Loss %.3f after %d gradients, with a tape of %zu kB\n", least,
              optimiser.get_numevals(), ligase::tape_peak() / 1000);
  std::printf("Length scales %.2f, %.2f and %.0f\n", std::exp(theta[0]), std::exp(theta[1]),
              std::exp(theta[2]));
  std::printf("Noise %.3f, truly %.3f\n", std::exp(theta[noise]), true_noise);
  const bool is_ranked = theta[0] < theta[1] && theta[1] + 2 < theta[2];
  return !(check && is_ranked && std::abs(std::exp(theta[noise]) / true_noise - 1) < 0.2);
}
