// Fourier transforms by the built-in KISS FFT, whose plans are cached in a map.
#include <unsupported/Eigen/FFT>

#include "corpus.h"

using Spectrum = std::vector<std::complex<double>>;

static double filtered(const double *x) {
  Eigen::FFT<double> fft;
  std::vector<double> signal(x, x + 24);
  Spectrum spectrum;
  fft.fwd(spectrum, signal);
  for (auto &each : spectrum)
    each /= 1 + std::norm(each * x[24]);
  fft.inv(signal, spectrum);
  return weigh(signal.data(), signal.size());
}
static double odd_radices(const double *x) {
  Spectrum signal, spectrum;
  for (int i = 0; i < 35; i++)
    signal.emplace_back(x[i % 30], x[i * 7 % 29]);
  Eigen::FFT<double>().fwd(spectrum, signal);
  return weigh(spectrum.data(), spectrum.size());
}

DERIVE(filtered)
DERIVE(odd_radices)

int main() {
  double x[30];
  check_fill(30, x);
  int failures = 0;
  failures += CHECK(filtered, 30, x);
  failures += CHECK(odd_radices, 30, x);
  return failures != 0;
}
