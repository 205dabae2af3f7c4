// Plans that objects own: Eigen's FFT and a smart pointer, each made in a request and before it.
// flags: -lfftw3
#define EIGEN_FFTW_DEFAULT
#include "derive.h"
#include <memory>
#include <unsupported/Eigen/FFT>

constexpr int size = 8;

static double convolve(Eigen::FFT<double> &fft, const double *x) {
  std::vector<double> signal(x, x + size);
  std::vector<std::complex<double>> spectrum;
  fft.fwd(spectrum, signal);
  for (std::complex<double> &mode : spectrum)
    mode *= mode;
  fft.inv(signal, spectrum);
  return signal[1] * signal[3];
}

struct Cosines {
  std::vector<double> in = std::vector<double>(size), out = in;
  std::unique_ptr<fftw_plan_s, decltype(&fftw_destroy_plan)> plan{
      fftw_plan_r2r_1d(size, in.data(), out.data(), FFTW_REDFT10, FFTW_MEASURE), fftw_destroy_plan};

  double operator()(const double *x) {
    std::copy_n(x, size, in.begin());
    fftw_execute(plan.get());
    return out[1] * out[2];
  }
};

static Eigen::FFT<double> kept_fft;
static Cosines kept_cosines;

static double fresh(const double *x) {
  Eigen::FFT<double> fft;
  return convolve(fft, x) + Cosines()(x);
}
static double kept(const double *x) { return convolve(kept_fft, x) + kept_cosines(x); }
DERIVE(fresh)
DERIVE(kept)

int main() {
  double x[size];
  check_fill(size, x);
  return CHECK(fresh, size, x) + CHECK(kept, size, x) != 0;
}
