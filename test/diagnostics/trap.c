// What may never run is a warning, and a trap with the same message if it does.
// RUN: %clang -O2 -g %s -o %t -lm 2>&1 | FileCheck %s --check-prefixes=BUILD,CHECK
// RUN: %t | FileCheck %s --check-prefix=UNTAKEN
// RUN: not --crash %t taken 2>&1 | FileCheck %s --check-prefixes=STOP,CHECK
// RUN: not %clang -O2 -fplugin=%plugin -mllvm -ligase-strict -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: env LIGASE_STRICT=1 not %clang -O0 -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=STRICT

#include <stdarg.h>
#include <stdio.h>

double __enzyme_autodiff(void *, ...);
double significand(double);

static void say(const char *format, ...) {
  va_list values;
  va_start(values, format);
  vprintf(format, values);
  va_end(values);
}

static double f(double x, int is_taken) {
  say("at %g\n", x);
  // BUILD: warning: cannot differentiate 'f' in reverse mode if the code below runs on active data
  // STOP: ligase: {{.*}}trap.c:{{.*}} cannot differentiate 'f' in reverse mode
  // CHECK-NEXT: trap.c:[[#@LINE+2]]:{{.*}} note: 'significand' has neither a body nor a rule
  // STRICT: error: cannot differentiate 'f'
  return is_taken ? significand(x) : x * x;
}

int main(int argc, char **argv) {
  (void)argv;
  // UNTAKEN: at 3
  // UNTAKEN-NEXT: slope 6
  printf("slope %g\n", __enzyme_autodiff((void *)f, 3.0, argc > 1));
  return 0;
}
