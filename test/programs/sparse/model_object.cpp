// A model that owns CHOLMOD's objects across requests, as a constant argument and as a global. It
// makes some of them in its first request, and throws where the matrix is not positive definite.
// flags: -lcholmod
#include "check.h"
#include <cholmod.h>
#include <memory>
#include <stdexcept>
#include <vector>

constexpr int N = 40;

class Field {
public:
  Field() {
    cholmod_l_start(&common);
    common.print = 0, common.supernodal = CHOLMOD_SUPERNODAL;
    precision = cholmod_l_allocate_sparse(N, N, 2 * N, 1, 1, -1, CHOLMOD_REAL, &common);
    auto *starts = static_cast<long *>(precision->p), *rows = static_cast<long *>(precision->i);
    for (long j = 0, count = 0; j < N; starts[++j] = count)
      for (long i = j; i < N && i <= j + 1; i++)
        rows[count++] = i;
    data = cholmod_l_zeros(N, 1, CHOLMOD_REAL, &common);
  }
  Field(const Field &) = delete;
  Field &operator=(const Field &) = delete;
  ~Field() {
    for (cholmod_dense **each : {&data, &solution, &work, &more})
      cholmod_l_free_dense(each, &common);
    cholmod_l_free_factor(&factor, &common), cholmod_l_free_sparse(&precision, &common);
    cholmod_l_finish(&common);
  }

  double likelihood(const double *x) {
    double nugget = -3;
    for (;; nugget += 2)
      try {
        refactor(x, nugget);
        break;
      } catch (const std::domain_error &) {
        failed++;
      }
    auto *y = static_cast<double *>(data->x);
    for (int i = 0; i < N; i++)
      y[i] = std::sin(i) - x[2];
    cholmod_l_solve2(CHOLMOD_A, factor, data, nullptr, &solution, nullptr, &work, &more, &common);
    const auto release = [this](cholmod_dense *each) { cholmod_l_free_dense(&each, &common); };
    const std::unique_ptr<cholmod_dense, decltype(release)> sample(
        cholmod_l_solve(CHOLMOD_Lt, factor, solution, &common), release);
    const std::vector<double> kept(static_cast<double *>(sample->x),
                                   static_cast<double *>(sample->x) + N);
    double sum = 0;
    for (int i = 0; i < N; i++)
      sum += y[i] * static_cast<double *>(solution->x)[i] + kept[i] * kept[i];
    return sum + std::log(*static_cast<double *>(factor->x));
  }

  void forget() {
    cholmod_l_free_factor(&factor, &common), cholmod_l_free_dense(&solution, &common);
  }
  int failed = 0;

private:
  void refactor(const double *x, double nugget) {
    for (int at = 0; at < 2 * N - 1; at++)
      static_cast<double *>(precision->x)[at] = at % 2 ? -x[1] : 2 * x[1] + x[0] * x[0] + nugget;
    if (!factor)
      factor = cholmod_l_analyze(precision, &common);
    if (!cholmod_l_factorize(precision, factor, &common) || common.status != CHOLMOD_OK)
      throw std::domain_error("not positive definite");
  }

  cholmod_common common;
  cholmod_sparse *precision;
  cholmod_factor *factor = nullptr;
  cholmod_dense *data, *solution = nullptr, *work = nullptr, *more = nullptr;
};

static std::unique_ptr<Field> field;
static bool forgets;

static double value(const double *x) { return field->likelihood(x); }
static double of_field(Field *own, const double *x) { return own->likelihood(x); }

static void gradient(const double *x, double *g) {
  if (forgets)
    field->forget();
  __enzyme_autodiff((void *)of_field, enzyme_const, field.get(), enzyme_dup, x, g);
}
static void gradient_by_global(const double *x, double *g) {
  if (forgets)
    field->forget();
  __enzyme_autodiff((void *)value, enzyme_dup, x, g);
}
static double tangent(const double *x, const double *v) {
  if (forgets)
    field->forget();
  return __enzyme_fwddiff((void *)of_field, enzyme_const, field.get(), enzyme_dup, x, v);
}

int main() {
  const double x[] = {1.2, 0.8, 0.3};
  field = std::make_unique<Field>();
  int failures = 0;
  for (const bool each : {false, true}) {
    forgets = each;
    failures +=
        check(3, x, value, gradient, tangent) + check(3, x, value, gradient_by_global, nullptr);
  }
  return failures != 0 || field->failed == 0;
}
