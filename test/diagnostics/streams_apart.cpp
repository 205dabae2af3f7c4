// A buffer, a facet or a cookie from another file may do anything to the active memory that it can
// find. The standard ones, and those that this file shows to be harmless, do not stop the program.
// RUN: %clangxx -w -O1 -DOTHER -c %s -o %t.o
// RUN: %clangxx -std=c++20 -w -O0 %s %t.o -o %t.0 && %clangxx -w -O2 %s %t.o -o %t.2
// DEFINE: %{case} =
// DEFINE: %{stops} = not --crash %t.0 %{case} 2>&1 | FileCheck %s && \
// DEFINE:            not --crash %t.2 %{case} 2>&1 | FileCheck %s
// REDEFINE: %{case} = buffer
// RUN: %{stops}
// REDEFINE: %{case} = tied
// RUN: %{stops}
// REDEFINE: %{case} = facet
// RUN: %{stops}
// REDEFINE: %{case} = cookie
// RUN: %{stops}
// REDEFINE: %{case} = helper
// RUN: %{stops}
// CHECK: this stream calls the program's own code, {{.*}} may use the active global 'state'
// RUN: %t.0 none | FileCheck %s --check-prefix=FINE && %t.2 none | FileCheck %s --check-prefix=FINE

#include <cstdio>
#include <iostream>
#include <locale>
#include <sstream>
#include <string>

extern double state;
void square_state();
std::streambuf *squaring_buffer();
std::locale squaring_locale();
FILE *squaring_file();

#ifdef OTHER

double state;
void square_state() { state *= state; }

std::streambuf *squaring_buffer() {
  static struct : std::streambuf {
    int overflow(int letter) override { return square_state(), letter; }
    int sync() override { return square_state(), 0; }
  } buffer;
  return &buffer;
}

std::locale squaring_locale() {
  struct Squares : std::num_put<char> {
    iter_type do_put(iter_type to, std::ios_base &, char, double) const override {
      return square_state(), to;
    }
  };
  return {std::locale(), new Squares};
}

FILE *squaring_file() {
  const auto write = [](void *, const char *, size_t length) {
    return square_state(), ssize_t(length);
  };
  return fopencookie(nullptr, "w", {nullptr, write, nullptr, nullptr});
}

#else

double __enzyme_autodiff(double (*)(double), double);

struct Commas : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
};

struct Lines : std::stringbuf {
  int sync() override { return fputs(str().c_str(), stdout), str(""), 0; }
};

struct CallsHelper : std::streambuf {
  int overflow(int letter) override { return square_state(), letter; }
};

static ssize_t echo(void *, const char *text, size_t length) {
  return fwrite(text, 1, length, stdout);
}

static std::ostream *stream;
static FILE *file;

static double logs(double x) {
  state = x;
  *stream << x << '\n';
  fputs("logged\n", file), fflush(file);
  return 3 * state;
}

static void report(std::ostream &to, FILE *also) {
  stream = &to, file = also;
  std::printf("slope %g\n", __enzyme_autodiff(logs, 0.5));
}

int main(int, char **argv) {
  const std::string chosen = argv[1];
  CallsHelper helped;
  std::ostream squaring(squaring_buffer()), helping(&helped);
  std::ostringstream text;
  if (chosen == "tied")
    text.tie(&squaring);
  if (chosen == "facet")
    text.imbue(squaring_locale());
  // FINE: logged
  // FINE: slope 3
  // FINE: 0,5
  // FINE: logged
  // FINE: slope 3
  // FINE: slope 3
  report(chosen == "buffer"   ? squaring
         : chosen == "helper" ? helping
                              : text,
         chosen == "cookie" ? squaring_file() : stdout);
  std::cout.imbue({std::locale(), new Commas});
  report(std::cout, fopencookie(nullptr, "w", {nullptr, echo, nullptr, nullptr}));
  char memory[16];
  Lines lines;
  std::ostream buffered(&lines);
  report(buffered, fmemopen(memory, sizeof memory, "w"));
}

#endif
