// This request can be answered before the link.
double __enzyme_autodiff(void *, ...);

static double fourth(double x) { return x * x * x * x; }
double slope(double x) { return __enzyme_autodiff((void *)fourth, x); }
