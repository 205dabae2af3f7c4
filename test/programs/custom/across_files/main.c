// A rule for a function that this file only declares holds after the link.
#include "check.h"

double stairs(double x), twice_stairs(double x);

typedef struct {
  double value, slope;
} Dual;
static Dual stairs_tangent(double x, double dx) { return (Dual){stairs(x), 2 * x * dx}; }
void *__enzyme_register_derivative[] = {(void *)stairs, (void *)stairs_tangent};

int main(void) {
  return check_within("here", fabs(__enzyme_fwddiff((void *)stairs, 3.0, 1.0) - 6), 0) +
         check_within("there", fabs(__enzyme_fwddiff((void *)twice_stairs, 3.0, 1.0) - 12), 0);
}
