// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// The direction of a zero vector has no derivative, and causes no note. The others keep theirs.
#include "check.h"
#include <armadillo>

using namespace arma;

static double column(const double *x) { return accu(normalise(mat(x, 2, 2))); }
static double row(const double *x) { return accu(normalise(mat(x, 2, 2).t().eval(), 2, 1)); }
static double vector(const double *x) {
  return accu(normalise(vec(x, 2))) + accu(normalise(real(cx_vec(vec(x + 2, 2), vec(x, 2)))));
}
static double complexes(const double *x) {
  const cx_mat z(mat(x, 2, 2).row(0), mat(x, 2, 2).row(1));
  const cx_double sum = accu(normalise(z));
  return sum.real() + sum.imag();
}

static double sparse(const double *x) { return accu(mat(normalise(sp_mat(mat(x, 2, 2))))); }

static double angles(const double *x) {
  const vec ones = {1, 1};
  const cx_vec tilted = conv_to<cx_vec>::from(vec(x + 2, 2));
  return sqrt(2) *
         (norm_dot(vec(x, 2), ones) + norm_dot(tilted, conv_to<cx_vec>::from(ones)).real());
}

// Each is the sum of the entries of two unit vectors, along (0, 0) and along (3, 4).
template <double (*F)(const double *)> static int failures(const char *name) {
  const double x[4] = {0, 0, 3, 4}, moved[4] = {1, 0, 0, 0}, other[4] = {0, 0, 1, 0};
  double g[4] = {};
  __enzyme_autodiff((void *)F, enzyme_dup, x, g);
  const double lost = __enzyme_fwddiff((void *)F, enzyme_dup, x, moved);
  const double kept = __enzyme_fwddiff((void *)F, enzyme_dup, x, other);
  const bool is_right = std::isnan(g[0]) && std::isnan(g[1]) && std::isnan(lost) &&
                        fabs(g[2] - 0.032) + fabs(g[3] + 0.024) + fabs(kept - 0.032) < 1e-15;
  if (!is_right)
    printf("%s: %g %g %g %g, %g %g\n", name, g[0], g[1], g[2], g[3], lost, kept);
  return !is_right;
}

int main() {
  return failures<column>("column") + failures<row>("row") + failures<vector>("vector") +
         failures<complexes>("complexes") + failures<sparse>("sparse") + failures<angles>("angles");
}
