// A derivative of thousands of statements is cut into pieces, also inside a loop.
#include "derive.h"

#define TIMES_4(statement, i)                                                                      \
  statement(4 * (i)) statement(4 * (i) + 1) statement(4 * (i) + 2) statement(4 * (i) + 3)
#define TIMES_16(s, i)                                                                             \
  TIMES_4(s, 4 * (i)) TIMES_4(s, 4 * (i) + 1) TIMES_4(s, 4 * (i) + 2) TIMES_4(s, 4 * (i) + 3)
#define TIMES_64(s, i)                                                                             \
  TIMES_16(s, 4 * (i)) TIMES_16(s, 4 * (i) + 1) TIMES_16(s, 4 * (i) + 2) TIMES_16(s, 4 * (i) + 3)
#define TIMES_256(s) TIMES_64(s, 0) TIMES_64(s, 1) TIMES_64(s, 2) TIMES_64(s, 3)

#define STEP(i)                                                                                    \
  a = 0.5 * sin(a) * x[(i) % 5] + x[(i) % 7], b = 0.9 * b + 0.1 * a * x[(i) % 3], sum += b;
#define BRANCH(i)                                                                                  \
  if (a > (i) % 3 - 0.5) {                                                                         \
    STEP(i)                                                                                        \
  } else {                                                                                         \
    a = 0.3 * cos(b) - x[(i) % 4];                                                                 \
  }

int rounds = 3;

static double straight(const double *x) {
  double a = x[0], b = x[1], sum = 0;
  for (int round = 0; round < rounds; round++) {
    TIMES_256(STEP)
    a += round * x[round];
    TIMES_256(STEP)
  }
  return sum * a;
}
DERIVE(straight)

static double branching(const double *x) {
  double a = x[0], b = x[1], sum = 0;
  TIMES_256(BRANCH)
  return sum * a;
}
DERIVE(branching)

int main(void) {
  double x[7];
  check_fill(7, x);
  return CHECK(straight, 7, x) + CHECK(branching, 7, x) != 0;
}
