// This request can be answered before the link.
double __enzyme_autodiff(void *, ...);

double cube(double x) { return x * x * x; }
static double fourth(double x) { return x * cube(x); }
double slope(double x) { return __enzyme_autodiff((void *)fourth, x); }
