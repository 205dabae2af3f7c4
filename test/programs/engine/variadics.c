// Functions with variable arguments pass derivatives on, in numbers and behind pointers.
// flags: -Werror
#include "derive.h"

#include <stdarg.h>

typedef struct {
  double weight, at;
} Term;

static char last_message[64];

static double fold(const char *kinds, va_list list) {
  double result = 1;
  for (; *kinds; kinds++) {
    if (*kinds == 'i') {
      result *= va_arg(list, int);
    } else if (*kinds == 'd') {
      result = sin(result) + va_arg(list, double);
    } else if (*kinds == 'L') {
      result *= (double)va_arg(list, long double);
    } else if (*kinds == 't') {
      const Term term = va_arg(list, Term);
      result += term.weight * (result - term.at);
    } else {
      double *place = va_arg(list, double *);
      *place *= result;
    }
  }
  return result;
}

__attribute__((noinline)) static double fold_copy(const char *kinds, va_list list) {
  va_list copy;
  va_copy(copy, list);
  const double result = fold(kinds, copy);
  va_end(copy);
  return result;
}

static double twice(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  const double first = fold_copy(kinds, list) + fold(kinds, list), second = fold(kinds, copy);
  va_end(copy);
  va_end(list);
  return first * second;
}

static void report(const char *format, ...) {
  va_list list;
  va_start(list, format);
  vsnprintf(last_message, sizeof last_message, format, list);
  va_end(list);
}

typedef struct {
  _Alignas(16) double first;
  double second;
} Aligned;

static double weighed(int count, ...) {
  va_list list;
  va_start(list, count);
  const double weight = va_arg(list, double);
  const Aligned pair = va_arg(list, Aligned);
  va_end(list);
  return weight * pair.first * pair.second;
}

static double f(const double *x) {
  double place = x[3];
  report("%d %.1f %s", 7, 2.5, "fine");
  // More doubles than there are registers for them.
  const double value = twice("diLtpddddddddd", x[0], 2, (long double)x[1], (Term){x[2], x[0]},
                             &place, x[1], x[2], 0.5, x[3], x[0], x[1], x[2], x[3], x[0]);
  return value + place + weighed(2, x[0], (Aligned){x[1], x[2]});
}

DERIVE(f)

int main(void) {
  const double x[4] = {0.9, 0.6, 0.4, 1.1};
  double g[4] = {0};
  f_gradient(x, g);
  return strcmp(last_message, "7 2.5 fine") != 0 || CHECK(f, 4, x);
}
