// Each kind and layout of transform, by plans that were made before the request.
// flags: -lfftw3 -lfftw3f
#include "nested.h"
#include <fftw3.h>

enum { N = MOST_INPUTS };

static double *in, *out, point[N];
static fftw_plan plan;
/* A transform to reals in place leaves rubbish in the padding of its rows. */
static int row = N, padded_row = N;

/* What the transform does not write to keeps an active value. */
static double value(const double *x) {
  for (int i = 0; i < N; i++)
    out[i] = 0.5 * x[N - 1 - i];
  for (int i = 0; i < N; i++)
    in[i] = 0.1 * sin(x[i] + i);
  fftw_execute(plan);
  double sum = 0;
  for (int i = 0; i < N; i++)
    if (i % padded_row < row)
      sum += sin(out[i] + i);
  return sum;
}
DERIVE_TWICE(value)

static int check_plan(const char *name, fftw_plan made) {
  plan = made;
  const int failures = made ? CHECK_TWICE(value, N, point) : 1;
  fftw_destroy_plan(made);
  return named_failures(name, failures);
}
#define CHECK_PLAN(kind, ...) check_plan(#kind ": " #__VA_ARGS__, fftw_plan_##kind(__VA_ARGS__))

static int check_layouts(unsigned flags) {
  fftw_complex *from = (fftw_complex *)in, *to = (fftw_complex *)out;
  const int sizes[] = {2, 3}, whole[] = {2, 4}, five = 5;
  const fftw_r2r_kind kinds[] = {FFTW_REDFT01, FFTW_HC2R};
  const fftw_iodim axes[] = {{3, 1, 1}, {2, 3, 3}}, loop = {2, 6, 6};
  const fftw_iodim64 backwards = {5, -2, -2};
  int failures = 0;
  for (int n = 1; n <= 6; n++) {
    failures += CHECK_PLAN(dft_1d, n, from, to, n % 2 ? FFTW_FORWARD : FFTW_BACKWARD, flags);
    failures += CHECK_PLAN(dft_r2c_1d, n, in, to, flags);
    failures += CHECK_PLAN(dft_r2c_2d, 3, n, in, to, flags);
    failures += CHECK_PLAN(dft_r2c_3d, 2, 3, n, in, to, flags);
    for (fftw_r2r_kind kind = FFTW_R2HC; kind <= FFTW_RODFT11; kind++)
      if (n > 1 || kind != FFTW_REDFT00)
        failures += CHECK_PLAN(r2r_1d, n, in, out, kind, flags) +
                    CHECK_PLAN(r2r_2d, n, 4, in, out, kind, FFTW_RODFT11 - kind, flags);
    if (in == out)
      row = n, padded_row = 2 * (n / 2 + 1);
    failures += CHECK_PLAN(dft_c2r_1d, n, from, out, flags);
    failures += CHECK_PLAN(dft_c2r_2d, 4, n, from, out, flags);
    failures += CHECK_PLAN(dft_c2r_3d, 2, 3, n, from, out, flags);
    row = padded_row = N;
  }
  failures += CHECK_PLAN(dft, 0, sizes, from, to, FFTW_FORWARD, flags);
  failures += CHECK_PLAN(dft_2d, 3, 4, from, to, FFTW_FORWARD, flags);
  failures += CHECK_PLAN(dft_3d, 2, 3, 5, from, to, FFTW_BACKWARD, flags);
  failures += CHECK_PLAN(r2r_3d, 2, 3, 4, in, out, FFTW_DHT, FFTW_REDFT00, FFTW_RODFT01, flags);
  failures += CHECK_PLAN(many_dft, 2, sizes, 2, from, whole, 2, 1, to, whole, 2, 1, 1, flags);
  failures += CHECK_PLAN(many_r2r, 2, sizes, 3, in, NULL, 1, 7, out, NULL, 1, 7, kinds, flags);
  failures += CHECK_PLAN(guru_dft, 2, axes, 1, &loop, from, to, FFTW_FORWARD, flags);
  failures += CHECK_PLAN(guru64_r2r, 1, &backwards, 0, NULL, in + 9, out + 9, kinds, flags);
  if (in == out)
    return failures;
  failures += CHECK_PLAN(many_dft_r2c, 1, &five, 3, in, NULL, 3, 1, to, NULL, 1, 4, flags);
  failures += CHECK_PLAN(many_dft_r2c, 2, sizes, 2, in, NULL, 1, 6, to, NULL, 2, 1, flags);
  failures += CHECK_PLAN(many_dft_c2r, 2, sizes, 2, from, NULL, 1, 4, out, whole, 2, 1, flags);
  failures += CHECK_PLAN(guru_dft_r2c, 2, axes, 1, &loop, in, to, flags);
  return failures + CHECK_PLAN(guru_dft_c2r, 2, axes, 1, &loop, from, out, flags);
}

static double single(const double *x) {
  float *signal = fftwf_alloc_real(8);
  fftwf_complex *spectrum = fftwf_alloc_complex(5);
  const fftwf_plan own = fftwf_plan_dft_r2c_1d(8, signal, spectrum, FFTW_MEASURE);
  for (int i = 0; i < 8; i++)
    signal[i] = (float)x[i];
  fftwf_execute(own);
  const double sum = spectrum[1][0] * spectrum[2][1] + spectrum[4][0] * signal[3];
  fftwf_destroy_plan(own), fftwf_free(signal), fftwf_free(spectrum);
  return sum;
}
DERIVE(single)

int main(void) {
  check_fill(N, point);
  in = fftw_alloc_real(N), out = fftw_alloc_real(N);
  int failures = check_layouts(FFTW_ESTIMATE);
  fftw_free(out), out = in;
  failures += check_layouts(FFTW_ESTIMATE);
  failures += CHECK_PLAN(r2r_1d, 16, in, out, FFTW_REDFT10, FFTW_MEASURE);
  return failures + CHECK_SINGLE(single, 8, point) != 0;
}
