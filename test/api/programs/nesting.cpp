// Every nesting of the two modes, through BLAS and LAPACK, against differences of the gradient and
// against exact values.
// flags: -std=c++17 -Wall -Wextra -Werror -llapacke -lopenblas
// levels: O0 O3
#include "../expect.hpp"
#include <cblas.h>
#include <lapacke.h>
#include <ligase/ligase.hpp>

using ligase::constant;
using ligase::gradient;
using ligase::jvp;
using std::vector;
using Vector = vector<double>;

constexpr int n = 3, size = n * n + n + 1;

// x holds a matrix A, a vector b and a scalar s. With K = I + s A A', this is
// log det K + |inv(A + 3 I) inv(K) b|^2 + the sum of the cubes of K's eigenvalues.
static double likelihood(const Vector &x) {
  Vector k(n * n), a(x.begin(), x.begin() + n * n), b(x.begin() + n * n, x.end() - 1);
  for (int i = 0; i < n; ++i)
    k[i * (n + 1)] = 1 + i, a[i * (n + 1)] += 3;
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, x.back(), x.data(), n, 1, k.data(), n);
  Vector vectors = k;
  double values[n], sum = 0;
  int pivots[n];
  LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', n, vectors.data(), n, values);
  LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', n, 1, k.data(), n, b.data(), n);
  LAPACKE_dgesv(LAPACK_COL_MAJOR, n, 1, a.data(), n, pivots, b.data(), n);
  for (int i = 0; i < n; ++i)
    sum += 2 * std::log(k[i * (n + 1)]) + std::pow(values[i], 3) / 100;
  return sum + cblas_ddot(n, b.data(), 1, b.data(), 1);
}

static Vector slope(const Vector &x) { return gradient(likelihood, x); }
static double along(const Vector &x, const Vector &v) { return jvp(likelihood, x, v).tangent; }

static void nestings(const Vector &x) {
  Vector v(size), w(size), want(size);
  for (int i = 0; i < size; ++i)
    v[i] = std::cos(3 * i), w[i] = std::sin(5 * i + 1);
  for (const auto &[step, weight] : {std::pair(-2, 1), {-1, -8}, {1, 8}, {2, -1}}) {
    Vector moved = x;
    cblas_daxpy(size, step * 1e-4, v.data(), 1, moved.data(), 1);
    cblas_daxpy(size, weight / 12e-4, slope(moved).data(), 1, want.data(), 1);
  }

  const Vector forward_reverse = ligase::hvp(likelihood, x, v);
  const Vector reverse_forward = gradient(along, x, constant(v));
  const Vector reverse_reverse = ligase::vjp(slope, x, v).gradient;
  const auto hessian = ligase::hessian(likelihood, x);
  for (int i = 0; i < size; ++i) {
    WITHIN(1e-9, forward_reverse[i], want[i]);
    NEAR(reverse_forward[i], forward_reverse[i]);
    NEAR(reverse_reverse[i], forward_reverse[i]);
    NEAR(cblas_ddot(size, &hessian(i, 0), size, v.data(), 1), forward_reverse[i]);
  }
  NEAR(jvp(along, x, constant(v), w).tangent,
       cblas_ddot(size, w.data(), 1, forward_reverse.data(), 1));
}

// |A x - b|^2 / 2 where the residual, and so every adjoint behind it, is exactly zero.
static void zero_residual() {
  const auto misfit = [](const std::array<double, 2> &x) {
    const double a[4] = {1, 2, 3, 4};
    double r[2] = {4, 6};
    cblas_dgemv(CblasColMajor, CblasNoTrans, 2, 2, 1, a, 2, x.data(), 1, -1, r, 1);
    return cblas_ddot(2, r, 1, r, 1) / 2;
  };
  const std::array<double, 2> x = {1, 1};
  MATRIX(ligase::hessian(misfit, x), {{5, 11}, {11, 25}});
  MATRIX(ligase::jacobian<ligase::mode::reverse>(
             [&](const auto &at) { return gradient(misfit, at); }, x),
         {{5, 11}, {11, 25}});
}

static void levels_stay_apart() {
  // d/dx (x d/dy (x + y)) is 1. Confusing the two perturbations gives 2.
  NEAR(jvp([](double x) { return x * jvp([x](double y) { return x + y; }, 1.0, 1.0).tangent; }, 1.0,
           1.0)
           .tangent,
       1);
  NEAR(gradient([](double x) { return x * gradient([&x](double y) { return x + y; }, 1.0); }, 1.0),
       1);
  // What is constant for the inner level is not for the outer.
  const auto product = [](double x, double y) { return x * x * y * y; };
  NEAR(gradient([&](double x) { return gradient(product, constant(x), 3.0); }, 2.0), 24);
  const auto fifth = [](double x) { return x * x * x * x * x; };
  NEAR(gradient([&](double x) { return ligase::hessian(fifth, x)(0, 0); }, 2.0), 240);
}

// The cube root, whose value has no derivative of its own.
struct CubeRoot {
  static double value(double x) { return std::round(std::cbrt(x) * 1e15) / 1e15; }
  static double vjp(double, double y, double dy) { return dy / (3 * y * y); }
};

static void other_types() {
  constexpr ligase::custom<CubeRoot> root;
  NEAR(ligase::hvp(root, 8.0, 1.0), -1.0 / 144);
  NEAR(gradient([&](double x) { return gradient(root, x); }, 8.0), -1.0 / 144);
  const auto f = [](std::complex<double> z, int k, float t) { return k * t * (z * z).real(); };
  const std::complex<double> z(1, 2);
  MATRIX(ligase::hessian<2>(f, z, constant(5), 3.0F), {{30, 0, 10}, {0, -30, -20}, {10, -20, 0}});
  const auto [dz, dt] = ligase::hvp(f, z, constant(5), 3.0F, z, 1.0F);
  NEAR(dz, {40, -80}), NEAR(dt, -30);
}

int main() {
  Vector x(size);
  for (int i = 0; i < size; ++i)
    x[i] = std::sin(i * i + 1);
  x.back() = 0.7;
  nestings(x);
  // The scalar, and then the right-hand side too, is exactly zero.
  x.back() = 0;
  nestings(x);
  std::fill(x.begin() + n * n, x.end(), 0);
  nestings(x);
  zero_residual(), levels_stay_apart(), other_types();
  return failures;
}
