// Ways of hiding an active float or an address, each of which stops the program.
// RUN: %clang -w -O0 %s -o %t.0 -lm && %clang -w -O2 %s -o %t.2 -lm
// DEFINE: %{case} =
// DEFINE: %{stops} = not --crash %t.0 %{case} 2>&1 | FileCheck %s --check-prefix=%{case} && \
// DEFINE:            not --crash %t.2 %{case} 2>&1 | FileCheck %s --check-prefix=%{case}
// RUN: %t.0 NONE && %t.2 NONE

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void __enzyme_autodiff(void *, ...);
extern int enzyme_const, enzyme_dup;

static const char *chosen;
#define IS_CHOSEN(name) (strcmp(chosen, name) == 0)

typedef union {
  int64_t bits;
  double real;
} Word;

__attribute__((noinline)) static double square_at(const double *p) { return p[0] * p[0]; }

// REDEFINE: %{case} = EXP
// RUN: %{stops}
// EXP: note: the bits of an active float are taken for a number, or the other way round
__attribute__((noinline)) static double rough_exp(double x) {
  return (Word){.bits = (int64_t)(6.4973e15 * x + 4.6069e18)}.real;
}
static double fast_exp(const double *x) { return IS_CHOSEN("EXP") ? rough_exp(x[0]) : x[0]; }

// REDEFINE: %{case} = LOG
// RUN: %{stops}
// LOG: note: the bits of an active float are taken for a number, or the other way round
__attribute__((noinline)) static double clamped_log(double x) {
  return (double)(Word){.real = x < 1e-9 ? 1e-9 : x}.bits * 0x1p-52 - 1022.94;
}
static double fast_log(const double *x) { return IS_CHOSEN("LOG") ? clamped_log(x[0]) : x[0]; }

// REDEFINE: %{case} = TABLE
// RUN: %{stops}
// TABLE: note: an active value has left as text or as bytes
static double hexadecimal(const double *x) {
  if (!IS_CHOSEN("TABLE"))
    return x[0];
  double sent = x[0] * x[1], received;
  const unsigned char *from = (unsigned char *)&sent;
  char text[16];
  for (int i = 0; i < 16; i++)
    text[i] = "ABCDEFGHIJKLMNOP"[from[i / 2] >> i % 2 * 4 & 15];
  for (int i = 0; i < 8; i++)
    ((unsigned char *)&received)[i] = (text[2 * i] - 'A') | (text[2 * i + 1] - 'A') << 4;
  return received * x[0];
}

// REDEFINE: %{case} = COPY
// RUN: %{stops}
// COPY: note: an active value has left as text or as bytes
static double duplicated_text(const double *x) {
  char line[32] = "2";
  if (IS_CHOSEN("COPY"))
    snprintf(line, sizeof line, "%.17g", x[0]);
  char *kept = strdup(line);
  const double parsed = strtod(kept, NULL);
  free(kept);
  return parsed * x[1];
}

// REDEFINE: %{case} = NUMBER
// RUN: %{stops}
// NUMBER: note: the address of active memory is encoded by arithmetic
static double address_as_number(const double *x) {
  const volatile double number = (double)(uintptr_t)x;
  return square_at(x + 1) + (IS_CHOSEN("NUMBER") ? square_at((double *)(uintptr_t)number) : 0);
}

// REDEFINE: %{case} = TEXT
// RUN: %{stops}
// TEXT: note: the address of active memory has left as text
static double address_as_text(const double *x) {
  char text[32] = "0x0";
  void *parsed = NULL;
  if (IS_CHOSEN("TEXT"))
    snprintf(text, sizeof text, "%p", (void *)x);
  return x[0] * square_at(sscanf(text, "%p", &parsed) == 1 && parsed ? parsed : x + 1);
}

// REDEFINE: %{case} = HALF
// RUN: %{stops}
// HALF: note: the address of active memory is encoded by arithmetic
static double moved_by_half(const double *x) {
  volatile uint32_t halves[] = {(uintptr_t)x, (uintptr_t)x >> 32};
  if (!IS_CHOSEN("HALF"))
    return x[0];
  const volatile uint32_t one = 1;
  const uint32_t low = halves[0] * one;
  volatile uint32_t moved[] = {low, halves[1]};
  return x[0] * square_at((const double *)((uintptr_t)moved[1] << 32 | moved[0]));
}

// REDEFINE: %{case} = PADDED
// RUN: %{stops}
// PADDED: note: the address of active memory has left as text
static double address_in_wide_field(const double *x) {
  char text[32] = "0";
  void *parsed = NULL;
  if (IS_CHOSEN("PADDED"))
    snprintf(text, sizeof text, "%-18p", (const void *)x);
  return x[0] * square_at(sscanf(text, "%p", &parsed) == 1 && parsed ? parsed : x + 1);
}

// REDEFINE: %{case} = WRAPPED
// RUN: %{stops}
// WRAPPED: note: {{the address of active memory|an active value}} has left as text
__attribute__((noinline)) static void format(char text[32], const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(text, 32, pattern, arguments);
  va_end(arguments);
}
static double address_through_wrapper(const double *x) {
  char text[32] = "0";
  if (IS_CHOSEN("WRAPPED"))
    format(text, "%p", (const void *)x);
  const uintptr_t parsed = strtoull(text, NULL, 16);
  return x[0] * square_at(parsed ? (const double *)parsed : x + 1);
}

// REDEFINE: %{case} = SLOT
// RUN: %{stops}
// SLOT: two pointers that have different shadows
struct Context {
  const double *current;
} context;
__attribute__((noinline)) static double use(const struct Context *c) {
  return square_at(c->current);
}
static double slot_by_two_routes(const double *x, const struct Context *given) {
  const double product = x[0] * x[1];
  context.current = &product;
  const double result = use(given);
  context.current = NULL;
  return result;
}

int main(int argc, char **argv) {
  chosen = argv[argc - 1];
  double x[2] = {0.9, 0.6}, dx[2] = {0};
  __enzyme_autodiff((void *)fast_exp, x, dx);
  __enzyme_autodiff((void *)fast_log, x, dx);
  __enzyme_autodiff((void *)hexadecimal, x, dx);
  __enzyme_autodiff((void *)duplicated_text, x, dx);
  __enzyme_autodiff((void *)address_as_number, x, dx);
  __enzyme_autodiff((void *)address_as_text, x, dx);
  __enzyme_autodiff((void *)moved_by_half, x, dx);
  __enzyme_autodiff((void *)address_in_wide_field, x, dx);
  __enzyme_autodiff((void *)address_through_wrapper, x, dx);
  struct Context other = {&(double){2}};
  __enzyme_autodiff((void *)slot_by_two_routes, x, dx, enzyme_const,
                    IS_CHOSEN("SLOT") ? &context : &other);
}
