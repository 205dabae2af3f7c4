// A spectral solver: one plan on new arrays, in lanes, under checkpoints and beside inactive uses.
// flags: -lfftw3
#include "derive.h"
#include <complex>
#include <fftw3.h>
#include <ligase/ligase.hpp>
#include <vector>

constexpr int size = 10, modes = size / 2 + 1;
using Spectrum = std::vector<std::complex<double>>;

static fftw_complex *entries(Spectrum &of) { return reinterpret_cast<fftw_complex *>(of.data()); }

static fftw_plan there, back;

static void step(double *u) {
  Spectrum spectrum(modes);
  fftw_execute_dft_r2c(there, u, entries(spectrum));
  for (int k = 0; k < modes; k++)
    spectrum[k] *= std::exp(-0.01 * k * k) / size;
  fftw_execute_dft_c2r(back, entries(spectrum), u);
  for (int i = 0; i < size; i++)
    u[i] += 0.1 * u[i] * (1 - u[i] * u[i]);
}

template <bool Checkpoints> static double heat(const double *x) {
  double u[size], weights[size];
  for (int i = 0; i < size; i++)
    u[i] = x[i], weights[i] = i % 3;
  step(weights);
  if constexpr (Checkpoints)
    ligase::checkpointed(20, 3, [&](long) { step(u); });
  else
    for (int turn = 0; turn < 20; turn++)
      step(u);
  double sum = 0;
  for (int i = 0; i < size; i++)
    sum += weights[i] * u[i];
  return sum;
}

static double taped(const double *x) { return heat<false>(x); }
static double replayed(const double *x) { return heat<true>(x); }
DERIVE(taped)
DERIVE(replayed)

static void evolve(const double *x, double *u) {
  std::copy_n(x, size, u);
  step(u);
}

/// Two tangents and two adjoints satisfy w' (J v) = (J' w)' v.
static int check_lanes(const double *x) {
  double v[2][size], w[2][size], kept[2][size], Jv[2][size], Jw[2][size] = {}, u[size];
  check_fill(2 * size, v[0]), check_fill(2 * size, w[0]);
  memcpy(kept, w, sizeof w);
  __enzyme_fwddiff((void *)evolve, enzyme_width, 2, enzyme_dup, x, v[0], v[1], enzyme_dup, u, Jv[0],
                   Jv[1]);
  __enzyme_autodiff((void *)evolve, enzyme_width, 2, enzyme_dup, x, Jw[0], Jw[1], enzyme_dup, u,
                    w[0], w[1]);
  int failures = 0;
  for (int a = 0; a < 2; a++)
    for (int b = 0; b < 2; b++) {
      double forward = 0, reverse = 0;
      for (int i = 0; i < size; i++)
        forward += kept[a][i] * Jv[b][i], reverse += Jw[a][i] * v[b][i];
      failures += check_within("lanes", std::fabs(forward / reverse - 1), 1e-12);
    }
  return failures;
}

int main() {
  double x[size];
  Spectrum spectrum(modes);
  there = fftw_plan_dft_r2c_1d(size, x, entries(spectrum), FFTW_MEASURE | FFTW_UNALIGNED);
  back = fftw_plan_dft_c2r_1d(size, entries(spectrum), x, FFTW_MEASURE | FFTW_UNALIGNED);
  check_fill(size, x);
  return CHECK(taped, size, x) + CHECK(replayed, size, x) + check_lanes(x) != 0;
}
