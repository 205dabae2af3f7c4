// A union is still one after the linker has merged its type with that of a structure.
#include "derive.h"

double through_word(const double *x), through_block(const double *x);
long length(void);
DERIVE(through_word)
DERIVE(through_block)

int main(void) {
  const double x[4] = {0.75, 1.25, -0.5, 2};
  return CHECK(through_word, 4, x) + CHECK_SINGLE(through_block, 4, x) != 0 || length() != 2;
}
