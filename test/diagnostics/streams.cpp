// A stream may lead to the program's own code. That is harmless unless the code computes on floats,
// or keeps text that is read again.
// RUN: %clangxx -w -O0 %s -o %t.0 && %clangxx -w -O2 %s -o %t.2
// DEFINE: %{case} =
// DEFINE: %{stops} = not --crash %t.0 %{case} 2>&1 | FileCheck %s --check-prefix=%{case} && \
// DEFINE:            not --crash %t.2 %{case} 2>&1 | FileCheck %s --check-prefix=%{case}
// RUN: %t.0 NONE | FileCheck %s && %t.2 NONE | FileCheck %s

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>

double __enzyme_autodiff(double (*)(double), double);

static std::string chosen;
static double state;

struct Capitals : std::streambuf {
  int overflow(int letter) override { return putchar(toupper(letter)); }
};

static double logs(double x) {
  Capitals buffer;
  std::ostream log(&buffer);
  log << "at " << x << '\n';
  return x * x;
}

// REDEFINE: %{case} = GLOBAL
// RUN: %{stops}
// GLOBAL: this stream calls the program's own code, which stores floats or is in another file, and may use the active global 'state'
struct Squares : std::streambuf {
  int overflow(int letter) override { return state *= state, letter; }
};
static Squares squares;
static std::ostream squaring(&squares);

static double changes_global(double x) {
  state = x;
  (chosen == "GLOBAL" ? squaring : std::cout) << '\n';
  return 2 * state;
}

// REDEFINE: %{case} = LOCAL
// RUN: %{stops}
// LOCAL: this stream calls the program's own code, which stores floats or is in another file, and may use the active memory that its buffer
struct Doubles : std::streambuf {
  double *target = nullptr;
  int overflow(int letter) override { return *target *= 2, letter; }
};

static double changes_local(double x) {
  Doubles buffer;
  buffer.target = &x;
  std::ostream doubling(&buffer);
  if (chosen == "LOCAL")
    doubling << '\n';
  return 3 * x;
}

// REDEFINE: %{case} = COOKIE
// RUN: %{stops}
// COOKIE: this stream calls the program's own code, which stores floats or is in another file, and may use the active global 'state'
static ssize_t square_state(void *, const char *, size_t length) { return state *= state, length; }
static FILE *with_cookie;

static double flushes(double x) {
  state = x;
  FILE *file = chosen == "COOKIE" ? with_cookie : stdout;
  fputs("\n", file), fflush(file);
  return 4 * state;
}

// REDEFINE: %{case} = KEPT
// RUN: %{stops}
// KEPT: an active value has left as text or as bytes
struct InArray : std::streambuf {
  char text[32] = "5";
  InArray() { setp(text, text + sizeof text - 1); }
};

static double reads_back(double x) {
  InArray buffer;
  std::ostream kept(&buffer);
  if (chosen == "KEPT")
    kept << x;
  return x * strtod(buffer.text, nullptr);
}

// REDEFINE: %{case} = ADDRESS
// RUN: %{stops}
// ADDRESS: the address of active memory has left as text
static double prints_address(double x) {
  std::stringstream text;
  void *address = nullptr;
  if (chosen == "ADDRESS")
    text << &x;
  text >> address;
  return 6 * (address ? *static_cast<double *>(address) : x);
}

int main(int, char **argv) {
  chosen = argv[1];
  with_cookie = fopencookie(nullptr, "w", {nullptr, square_state, nullptr, nullptr});
  const double slopes[] = {
      __enzyme_autodiff(logs, 0.5),          __enzyme_autodiff(changes_global, 0.5),
      __enzyme_autodiff(changes_local, 0.5), __enzyme_autodiff(flushes, 0.5),
      __enzyme_autodiff(reads_back, 0.5),    __enzyme_autodiff(prints_address, 0.5)};
  // CHECK: AT 0.5
  // CHECK: 1 2 3 4 5 6
  for (const double slope : slopes)
    std::cout << slope << ' ';
}
