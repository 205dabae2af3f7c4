// `like_RECORD(parameters..., Value)` returns `Value`, and has the derivatives that a record of
// rules/ has at those parameters. With these a model binds a prebuilt special function.
#ifndef LIGASE_RUNTIME_MODELS_RECORDS_H
#define LIGASE_RUNTIME_MODELS_RECORDS_H

#include "Model.h"

// Model.cpp defines them.
#ifndef LIGASE_RECORD_BODY
#define LIGASE_RECORD_BODY(...)
#endif

#define LIGASE_RECORD(T, Record, ...)                                                              \
  __attribute__((const)) T like_##Record(__VA_ARGS__,                                              \
                                         T Value) __asm__("__ligase_like_" #Record "." #T);        \
  LIGASE_RECORD_BODY(T like_##Record(__VA_ARGS__, T Value))

#define LIGASE_RECORD_1(Record) LIGASE_RECORD(double, Record, double)
#define LIGASE_RECORD_2(Record) LIGASE_RECORD(double, Record, double, double)
#define LIGASE_RECORD_3(Record) LIGASE_RECORD(double, Record, double, double, double)
#define LIGASE_DENSITY(Arity, Law)                                                                 \
  LIGASE_RECORD_##Arity(Law##_pdf) LIGASE_RECORD_##Arity(Law##_cdf)                                \
      LIGASE_RECORD_##Arity(Law##_upper_cdf)
#define LIGASE_DISTRIBUTION(Arity, Law)                                                            \
  LIGASE_DENSITY(Arity, Law)                                                                       \
  LIGASE_RECORD_##Arity(Law##_quantile) LIGASE_RECORD_##Arity(Law##_upper_quantile)

namespace ligase::rt {

LIGASE_RECORD_1(sin_pi)
LIGASE_RECORD_1(erfc_inv)
LIGASE_RECORD_1(tgamma)
LIGASE_RECORD_1(digamma)
LIGASE_RECORD_2(polygamma)
LIGASE_RECORD_2(gamma_delta_ratio)
LIGASE_RECORD_2(gamma_p)
LIGASE_RECORD_2(gamma_q)
LIGASE_RECORD_2(gamma_upper)
LIGASE_RECORD_2(beta)
LIGASE_RECORD_2(bessel_j)
LIGASE_RECORD_2(bessel_y)
LIGASE_RECORD(Extended, bessel_i, Extended, Extended)
LIGASE_RECORD(Extended, bessel_k, Extended, Extended)
LIGASE_RECORD_2(spherical_j)
LIGASE_RECORD_2(spherical_y)

LIGASE_DISTRIBUTION(2, chi_squared)
LIGASE_DISTRIBUTION(2, students_t)
LIGASE_DISTRIBUTION(3, gamma)
LIGASE_DISTRIBUTION(3, beta)
LIGASE_DISTRIBUTION(3, fisher_f)
LIGASE_DISTRIBUTION(3, lognormal)
LIGASE_DISTRIBUTION(3, weibull)
LIGASE_DENSITY(2, poisson)
LIGASE_DENSITY(2, geometric)
LIGASE_DENSITY(3, binomial)
LIGASE_DENSITY(3, negative_binomial)
LIGASE_RECORD_3(cauchy_cdf)
LIGASE_RECORD_3(cauchy_upper_cdf)
LIGASE_RECORD_3(cauchy_quantile)
LIGASE_RECORD_3(cauchy_upper_quantile)

} // namespace ligase::rt

#endif
