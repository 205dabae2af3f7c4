// The function is defined here, and its rule registered in the other file.
#include <math.h>

__attribute__((noinline)) double stairs(double x) { return floor(1e12 * x * x) / 1e12; }
double twice_stairs(double x) { return 2 * stairs(x); }
