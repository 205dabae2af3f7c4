// An active value may be printed. It stops the program only if it may have come back as a float.
// RUN: %clangxx -O0 %s -o %t.0 2>/dev/null && %clangxx -O2 %s -o %t.2 2>/dev/null
// RUN: %t.0 | FileCheck %s --check-prefix=FINE
// RUN: %t.2 | FileCheck %s --check-prefix=FINE
// RUN: not --crash %t.0 printf 2>&1 | FileCheck %s
// RUN: not --crash %t.2 printf 2>&1 | FileCheck %s
// RUN: not --crash %t.0 stream 2>&1 | FileCheck %s
// RUN: not --crash %t.2 stream 2>&1 | FileCheck %s
// RUN: not --crash %t.2 file 2>&1 | FileCheck %s
// RUN: not --crash %t.0 environment 2>&1 | FileCheck %s
// RUN: not --crash %t.2 environment 2>&1 | FileCheck %s
// RUN: not --crash %t.0 message 2>&1 | FileCheck %s
// RUN: not --crash %t.2 message 2>&1 | FileCheck %s
// CHECK: note: an active value has left as text or as bytes

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <stdexcept>

double __enzyme_autodiff(double (*)(double), double);

static int fault;
static FILE *journal, *settings;

static double through_printf(double x) {
  char text[32] = "2";
  if (fault == 'p')
    snprintf(text, sizeof text, "%.17g", x);
  return x * strtod(text, nullptr);
}

static double through_stream(double x) {
  std::stringstream text;
  double back = 0;
  fault == 's' ? text << x : text << "3";
  text >> back;
  return x * back;
}

// Another file than the one that was written holds constants.
static double through_file(double x) {
  FILE *source = fault == 'f' ? journal : settings;
  double back = 0;
  fprintf(journal, "%g\n", x);
  std::cout << "at " << x << '\n';
  rewind(source);
  return fscanf(source, "%lf", &back) == 1 ? x * back : 0;
}

static double through_environment(double x) {
  char text[32] = "5";
  if (fault == 'e')
    snprintf(text, sizeof text, "%.17g", x);
  setenv("FACTOR", text, 1);
  return x * strtod(getenv("FACTOR"), nullptr);
}

static double through_message(double x) {
  try {
    throw std::runtime_error(fault == 'm' ? std::to_string(x) : "6");
  } catch (const std::exception &caught) {
    return x * strtod(caught.what(), nullptr);
  }
}

int main(int argc, char **argv) {
  fault = argc > 1 ? *argv[1] : 0;
  journal = tmpfile(), settings = tmpfile();
  fputs("4\n", settings);
  const double slopes[] = {
      __enzyme_autodiff(through_printf, 0.5), __enzyme_autodiff(through_stream, 0.5),
      __enzyme_autodiff(through_file, 0.5), __enzyme_autodiff(through_environment, 0.5),
      __enzyme_autodiff(through_message, 0.5)};
  // FINE: at 0.5
  // FINE: 2 3 4 5 6
  for (const double slope : slopes)
    std::cout << slope << ' ';
}
