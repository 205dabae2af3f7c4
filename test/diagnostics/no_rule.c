// What is sure to run on active data and has no derivative is an error, with the
// chain of calls, the cause and a remedy.
// RUN: not %clang -O0 -g -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O0 -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=NO-LINES

#include <string.h>

void __enzyme_autodiff(void *, ...);
double __enzyme_fwddiff(void *, ...);
double elsewhere(double), reads_globals(void);
void dgerqf_(double *);
double dnrm2_(double *);
double shared_state;

static double inner(double x) { return elsewhere(x); }
static double outer(double x) { return 2 * inner(x); }
static void factor(double *a) { dgerqf_(a); }
static double misdeclared(double *x) { return dnrm2_(x); }
static double through_global(double x) { return shared_state = x, reads_globals(); }
static void move(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }

static double halve_exponent(double x) {
  long bits;
  memcpy(&bits, &x, sizeof bits);
  bits = bits / 2 + 0x1FF8000000000000;
  memcpy(&x, &bits, sizeof x);
  return x;
}

static double wide(double x, size_t bytes) {
  __float128 from[2] = {x, x}, to[2];
  memcpy(to, from, bytes);
  return to[1];
}

static double assembly(double x) {
  __asm__("sqrtsd %0, %0" : "+x"(x));
  return x;
}

void requests(double *x, double *dx, double *y, double *dy, size_t bytes) {
  // CHECK: no_rule.c:[[#@LINE+5]]:3: error: cannot differentiate 'outer' in reverse mode
  // CHECK-NEXT: no_rule.c:{{.*}} note: through this call to 'inner'
  // CHECK-NEXT: no_rule.c:{{.*}} note: 'elsewhere' has neither a body nor a rule, and its argument 1 is active; {{.*}} -flto {{.*}} enzyme_const
  // NO-LINES: error: cannot differentiate 'outer' in reverse mode
  // NO-LINES-NEXT: in 'inner': note: 'elsewhere' has neither a body nor a rule
  __enzyme_autodiff((void *)outer, 1.0);
  // CHECK: error: cannot differentiate 'factor' in forward mode
  // CHECK-NEXT: note: 'dgerqf_' has neither a body nor a rule, and its argument 1 leads to active memory
  __enzyme_fwddiff((void *)factor, x, dx);
  // CHECK: error: cannot differentiate 'misdeclared'
  // CHECK-NEXT: note: 'dnrm2_' has neither a body nor a rule
  __enzyme_autodiff((void *)misdeclared, x, dx);
  // CHECK: cannot differentiate 'through_global'
  // CHECK-NEXT: note: {{.*}} it may use the active global 'shared_state'
  __enzyme_autodiff((void *)through_global, 1.0);
  // CHECK: error: cannot differentiate 'move'
  // CHECK-NEXT: note: nothing tells whether these bytes are floats, doubles or something else
  __enzyme_autodiff((void *)move, y, dy, x, dx, bytes);
  // CHECK: error: cannot differentiate 'halve_exponent'
  // CHECK-NEXT: note: the instruction '{{.*}}' has no derivative on the bits of an active float
  __enzyme_fwddiff((void *)halve_exponent, 1.0, 1.0);
  // CHECK: error: cannot differentiate 'wide'
  // CHECK-NEXT: note: these bytes hold numbers of different widths
  __enzyme_autodiff((void *)wide, 1.0, bytes);
  // CHECK: error: cannot differentiate 'assembly'
  // CHECK-NEXT: note: the inline assembly 'sqrtsd $0, $0' hides what it does
  __enzyme_autodiff((void *)assembly, 1.0);
}
