// Functions that select eigenvalues: in another file, behind a pointer that is chosen at run time, and
// with temporaries. An input of trsyl that the program gives keeps the shadows of its junk.
// flags: -Werror -llapacke -lopenblas
// link: without LTO
#include "derive.h"
#include <complex>
#include <lapacke.h>

extern "C" lapack_logical is_below_bound(const double *real, const double *imaginary);

namespace {

struct Settings {
  double radius;
} settings = {1};
Settings *current = &settings;
bool is_elsewhere;

lapack_logical is_inside(const double *real, const double *imaginary) {
  return std::abs(std::complex<double>(*real, *imaginary)) < current->radius;
}

double projection(const double *x) {
  double t[9], z[9], real[3], imaginary[3], sum = 0;
  int count;
  memcpy(t, x, sizeof t);
  LAPACKE_dgees(LAPACK_COL_MAJOR, 'V', 'S', is_elsewhere ? is_below_bound : is_inside, 3, t, 3,
                &count, real, imaginary, z, 3);
  for (int j = 0; j < count; j++)
    sum += z[3 * j] * z[3 * j + 1];
  // The entry in the corner is not referenced.
  double scale, y[3] = {1, 2, sum};
  LAPACKE_dtrsyl(LAPACK_COL_MAJOR, 'N', 'N', 1, 3, 1, x + 9, 3, x, 1, y, 3, &scale);
  return y[0] + y[1] / scale;
}

DERIVE(projection)

} // namespace

int main() {
  double x[] = {2, 0.3, -0.2, 0.5, 0.4, 0.1, 0.7, -0.3, -0.5, 1, -1, 7, 2, 1, 0, 0.5, 0.3, 3};
  int failures = 0;
  for (const bool choice : {false, true}) {
    double g[18] = {0}, v[18] = {0};
    is_elsewhere = choice, g[11] = v[11] = 5;
    projection_gradient(x, g);
    failures += g[11] != 5 || projection_tangent(x, v) != 0;
    for (const int k : {0, 1, 4, 7, 9, 10, 12, 15}) {
      const double at = x[k], h = 1e-5;
      const double ahead = (x[k] = at + h, projection(x)), behind = (x[k] = at - h, projection(x));
      x[k] = at;
      failures += check_within("gradient", fabs(g[k] - (ahead - behind) / (2 * h)), 1e-8);
    }
  }
  return failures != 0;
}
