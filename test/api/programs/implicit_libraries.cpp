// The solver of an equation may be prebuilt, and so may that of its linear systems.
// flags: -Werror -lgsl -llapacke -lopenblas -fopenmp
#include "../expect.hpp"

#include <Eigen/SparseLU>
#include <gsl/gsl_roots.h>
#include <lapacke.h>
#include <ligase/ligase.hpp>
#include <memory>

using Eigen::VectorXd;

static double kepler(double anomaly, double eccentricity) {
  return anomaly - eccentricity * std::sin(anomaly) - 1;
}

static double by_brent(double eccentricity) {
  gsl_function f = {[](double x, void *e) { return kepler(x, *static_cast<double *>(e)); },
                    &eccentricity};
  gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
  gsl_root_fsolver_set(solver, &f, 0, 3);
  for (int step = 0; step < 30; ++step)
    gsl_root_fsolver_iterate(solver);
  const double found = gsl_root_fsolver_root(solver);
  gsl_root_fsolver_free(solver);
  return found;
}

static double slope_of_anomaly(double e) {
  return std::sin(by_brent(e)) / (1 - e * std::cos(by_brent(e)));
}

static double anomalies(double e) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
  for (int i = 1; i <= 4; ++i)
    sum += ligase::root(kepler, by_brent, e / i);
  return sum;
}

// (2 + p) x[i] - 1.5 x[i - 1] - 0.5 x[i + 1] = 1, which is not symmetric.
static int order = 3000;
static VectorXd drift(const VectorXd &x, double p) {
  VectorXd r = (2 + p) * x.array() - 1;
  r.tail(order - 1) -= 1.5 * x.head(order - 1);
  r.head(order - 1) -= 0.5 * x.tail(order - 1);
  return r;
}

static VectorXd solve_drift(double p, VectorXd b) {
  VectorXd lower = VectorXd::Constant(order, -1.5), diagonal = VectorXd::Constant(order, 2 + p),
           upper = VectorXd::Constant(order, -0.5);
  LAPACKE_dgtsv(LAPACK_COL_MAJOR, order, 1, lower.data(), diagonal.data(), upper.data(), b.data(),
                order);
  return b;
}

struct Factors {
  VectorXd solve(const VectorXd &b) const { return lu->solve(b); }
  VectorXd solve_transposed(const VectorXd &b) const { return lu->transpose().solve(b); }

  std::unique_ptr<Eigen::SparseLU<Eigen::SparseMatrix<double>>> lu;
};

static Factors factor_drift(const VectorXd &, double p) {
  Eigen::SparseMatrix<double> a(order, order);
  for (int i = 0; i < order; ++i)
    for (int j = std::max(i - 1, 0); j <= std::min(i + 1, order - 1); ++j)
      a.insert(i, j) = j == i ? 2 + p : j < i ? -1.5 : -0.5;
  a.makeCompressed();
  return {std::make_unique<Eigen::SparseLU<Eigen::SparseMatrix<double>>>(a)};
}

template <bool HasSolver> static double near_inlet(double p) {
  const auto solve = [](double q) { return solve_drift(q, VectorXd::Ones(order)); };
  if constexpr (HasSolver)
    return ligase::root(drift, solve, p, {}, factor_drift)[2];
  else
    return ligase::root(drift, solve, p)[2];
}

int main() {
  double want = 0;
  for (int i = 1; i <= 4; ++i)
    want += slope_of_anomaly(0.6 / i) / i;
  NEAR(ligase::gradient(anomalies, 0.6), want);
  NEAR(ligase::jvp(anomalies, 0.6, 1.0).tangent, want);

  const VectorXd slope = -solve_drift(0.3, solve_drift(0.3, VectorXd::Ones(order)));
  WITHIN(1e-11, ligase::gradient(near_inlet<false>, 0.3), slope[2]);
  WITHIN(1e-11, ligase::jvp(near_inlet<false>, 0.3, 1.0).tangent, slope[2]);
  WITHIN(1e-11, ligase::gradient(near_inlet<true>, 0.3), slope[2]);
  WITHIN(1e-11, ligase::hessian(near_inlet<true>, 0.3)(0, 0), -2 * solve_drift(0.3, slope)[2]);
  return failures != 0;
}
