// Implicit solutions in C keep their derivatives until the linker, in a file without a request.
// flags: -Werror
#include "derive.h"

double model(const double *p);
DERIVE(model)

int main(void) {
  const double p[] = {0.9, 0.3, 1.2};
  return CHECK(model, 3, p);
}
