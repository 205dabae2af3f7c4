// A tangent rule in another file gets zeros for a constant pointer too. One that writes to such a
// shadow cannot be differentiated again.
// RUN: %clang -O2 -DRULE -c %s -o %t.o && %clang -O2 %s %t.o -o %t
// RUN: %t && not --crash %t twice 2>&1 | FileCheck %s

double __enzyme_fwddiff(void *, ...);
extern int enzyme_const;

typedef struct {
  double value, tangent;
} Dual;

Dual scale_tangent(const double *w, const double *dw, double x, double dx);

#ifdef RULE
Dual scale_tangent(const double *w, const double *dw, double x, double dx) {
  return (Dual){w[1] * x, dw[1] * x + w[1] * dx};
}
#else
static double scale(const double *w, double x) { return w[1] * x; }
void *__enzyme_register_derivative_scale[] = {scale, scale_tangent};

static double square(double *unused, double x) { return x * x; }
// CHECK: ligase: the tangent rule 'square_tangent' writes to the shadow of a constant pointer
static Dual square_tangent(double *unused, double *room, double x, double dx) {
  return *room = x * dx, (Dual){x * x, 2 * *room};
}
void *__enzyme_register_derivative_square[] = {square, square_tangent};

static double slope(double *w, double x) {
  return __enzyme_fwddiff((void *)square, enzyme_const, w, x, 1.0);
}

int main(int argc, char **argv) {
  double w[] = {2, 3};
  if (argc > 1)
    __enzyme_fwddiff((void *)slope, enzyme_const, w, 5.0, 1.0);
  return __enzyme_fwddiff((void *)scale, enzyme_const, w, 5.0, 1.0) != 3 || slope(w, 5) != 10 ||
         w[0] != 2;
}
#endif
