// A derivative that another file has asked for is differentiated again.
#include "check.h"

double slope(double x);

int main(void) {
  return check_within("first", fabs(slope(2) - 32), 0) +
         check_within("second", fabs(__enzyme_fwddiff((void *)slope, 2.0, 1.0) - 48), 0);
}
