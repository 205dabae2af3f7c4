// flags: -DARMA_DONT_USE_WRAPPER -lopenblas
// Statistics, sorting, selections and signals in Armadillo.
#include <armadillo>

#include "corpus.h"

using namespace arma;

static double moments(const double *x) {
  const mat data(x, 10, 4);
  return weigh(cor(data)) + weigh(stddev(data)) + weigh(median(data, 1));
}
static double selections(const double *x) {
  vec v(x, 12);
  v += 3 * linspace(-6, 5, 12) % cos(regspace(0, 11));
  v.elem(find(v > 4)) *= x[12];
  return weigh(cumsum(sort(v))) + weigh(diff(v(sort_index(abs(v)))));
}
static double signals(const double *x) {
  const vec v(x, 12), kernel(x + 12, 3);
  return weigh(conv(v, kernel, "same")) + weigh(fft(v)) + weigh(polyval(kernel, v)) +
         weigh(sinc(v));
}

DERIVE(moments)
DERIVE(selections)
DERIVE(signals)

int main() {
  double x[40];
  check_fill(40, x);
  int failures = 0;
  failures += CHECK(moments, 40, x);
  failures += CHECK(selections, 40, x);
  failures += CHECK(signals, 40, x);
  for (int i = 0; i < 40; i++)
    x[i] = i % 3;
  failures += CHECK(signals, 40, x);
  return failures != 0;
}
