// The check of a sparse matrix against a dense one.
#ifndef EXPECT_SPARSE_HPP
#define EXPECT_SPARSE_HPP

#include "expect.hpp"

template <class Sparse, class Dense>
void expect_sparse(const Sparse &got, const Dense &want, std::size_t stored, int line) {
  const bool fits =
      got.rows() == std::size_t(want.rows()) && got.cols() == std::size_t(want.cols());
  expect(fits, "the shapes differ", line);
  if (got.nonzeros() != stored)
    std::printf("line %d: %zu entries are stored, not %zu\n", line, got.nonzeros(), stored),
        ++failures;
  for (std::size_t i = 0; fits && i < got.rows(); ++i)
    for (std::size_t j = 0; j < got.cols(); ++j)
      expect_near(double(got(i, j)), double(want(i, j)), 1e-13, line);
}

#define SPARSE(...) expect_sparse(__VA_ARGS__, __LINE__)

#endif
