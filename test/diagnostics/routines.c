// What is said of calls that look like BLAS or LAPACK but get no rule, and of estimates.
// RUN: not %clang -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=ilaenv
// RUN: env LIGASE_SYMBOL_PREFIX=acme_ LIGASE_SYMBOL_SUFFIX=_v3 not %clang -O2 -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RENAMED --implicit-check-not=acme
// RENAMED: dgerqf_

void __enzyme_autodiff(void *, ...);
void dgerqf_(double *);
int LAPACKE_zhpsv_work(double *);
void dswap_(int, double *);
void dcopy_(long, const double *, long, double *, long);
void cblas_dscal_sub(int, double, double *, int);
void mkl_dscal(const int *, const double *, double *, const int *);
struct triple {
  double a, b, c;
};
struct triple dscal_(const double *, double *, const double *);
double acme_cblas_dnrm2_v3(int, const double *, int);
int ilaenv_(const int *, const char *, const char *, const int *);
void dtrcon_(const char *, const char *, const char *, const int *, const double *, const int *,
             double *, double *, int *, int *);

// CHECK: 'dgerqf_' has neither a body nor a rule{{.*}}the nearest routine that has one is 'dgeqrf'
static void reversed(double *a) { dgerqf_(a); }
// CHECK: 'LAPACKE_zhpsv_work' has neither{{.*}}the nearest routine that has one is 'zsysv'
static void hermitian(double *a) { LAPACKE_zhpsv_work(a); }
// CHECK: 'dswap_' has neither{{.*}}its arguments are not those of the routine 'dswap'
static void misdeclared(double *a) { dswap_(2, a); }
// CHECK: 'dcopy_' has neither{{.*}}its arguments are not those of the routine 'dcopy'
static void sizes_by_value(double *a) { dcopy_(2, a, 1, a + 2, 1); }
// CHECK: 'dscal_' has neither{{.*}}its arguments are not those of the routine 'dscal'
static void returns_struct(double *a) { a[0] = dscal_(a, a + 1, a + 2).b; }
// CHECK: 'cblas_dscal_sub' has neither a body nor a rule
static void not_a_function(double *a) { cblas_dscal_sub(2, 3, a, 1); }
// CHECK: 'mkl_dscal' has neither a body nor a rule
static void not_an_extension(double *a) { mkl_dscal(&(int){2}, a, a + 1, &(int){1}); }
// CHECK: 'dnrm2' of a renamed library, build with LIGASE_SYMBOL_PREFIX=acme_ LIGASE_SYMBOL_SUFFIX=_v3
static void renamed(double *a) { a[0] = acme_cblas_dnrm2_v3(2, a, 1); }

struct problem {
  int n;
  double a[4];
};

static double estimate(const struct problem *p) {
  double rcond, work[6];
  int more[2], info;
  dtrcon_("1", "L", "N", &p->n, p->a, &p->n, &rcond, work, more, &info);
  return rcond;
}

static double steered(const struct problem *p) {
  return estimate(p) > 0.1 && ilaenv_(&p->n, "DGETRI", " ", &p->n) > 1 ? p->a[0] : p->a[1];
}

// CHECK-NOT: 'steered'
// CHECK: warning: the derivative of 'penalised' may be incomplete
// CHECK: 'rcond' of 'dtrcon_' is an estimate with no derivative
static double penalised(const struct problem *p) { return p->a[0] / estimate(p); }

void requests(double *a, double *da, struct problem *p, struct problem *dp) {
  __enzyme_autodiff((void *)reversed, a, da);
  __enzyme_autodiff((void *)hermitian, a, da);
  __enzyme_autodiff((void *)misdeclared, a, da);
  __enzyme_autodiff((void *)sizes_by_value, a, da);
  __enzyme_autodiff((void *)returns_struct, a, da);
  __enzyme_autodiff((void *)not_a_function, a, da);
  __enzyme_autodiff((void *)not_an_extension, a, da);
  __enzyme_autodiff((void *)renamed, a, da);
  __enzyme_autodiff((void *)steered, p, dp);
  __enzyme_autodiff((void *)penalised, p, dp);
}
