// Checks for the tests of the public headers. They share no code with those headers.
#ifndef EXPECT_HPP
#define EXPECT_HPP

#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <stdexcept>

inline int failures = 0;

inline void expect(bool holds, const char *what, int line) {
  if (!holds)
    std::printf("line %d: %s\n", line, what), ++failures;
}

inline void expect_near(std::complex<double> got, std::complex<double> want, double tolerance,
                        int line) {
  if (!(std::abs(got - want) <= tolerance * std::fmax(1, std::abs(want))))
    std::printf("line %d: got (%.17g, %.17g), not (%.17g, %.17g)\n", line, got.real(), got.imag(),
                want.real(), want.imag()),
        ++failures;
}

template <class Range>
void expect_all(const Range &got, std::initializer_list<double> want, int line) {
  expect(std::size(got) == want.size(), "the sizes differ", line);
  for (std::size_t i = 0; i < std::size(got) && i < want.size(); ++i)
    expect_near(got[i], want.begin()[i], 1e-13, line);
}

/// `want` goes row by row.
template <class Matrix>
void expect_matrix(const Matrix &got, std::initializer_list<std::initializer_list<double>> want,
                   int line) {
  const bool fits = got.rows() == want.size() && got.cols() == want.begin()->size();
  expect(fits, "the shapes differ", line);
  for (std::size_t i = 0; fits && i < got.rows(); ++i)
    for (std::size_t j = 0; j < got.cols(); ++j)
      expect_near(got(i, j), want.begin()[i].begin()[j], 1e-13, line);
}

template <class Run> void expect_refusal(Run run, const char *message, int line) {
  try {
    run();
    expect(false, "nothing was thrown", line);
  } catch (const std::logic_error &error) {
    expect(std::strstr(error.what(), message), error.what(), line);
  }
}

#define EXPECT(...) expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define NEAR(...) expect_near(__VA_ARGS__, 1e-13, __LINE__)
#define WITHIN(tolerance, ...) expect_near(__VA_ARGS__, tolerance, __LINE__)
#define ALL(...) expect_all(__VA_ARGS__, __LINE__)
#define MATRIX(...) expect_matrix(__VA_ARGS__, __LINE__)
#define REFUSES(message, ...)                                                                      \
  expect_refusal([&] { static_cast<void>(__VA_ARGS__); }, message, __LINE__)

#endif
