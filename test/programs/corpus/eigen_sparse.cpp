// Assembly, products and sums of sparse matrices.
#include "springs.h"

#include "corpus.h"

static double products(const double *x) {
  const Stiffness a = springs(x), b = a * a.transpose() + x[23] * a;
  return weigh(Eigen::VectorXd(b * loads(x))) + b.norm();
}
static double edited(const double *x) {
  Eigen::SparseMatrix<double, Eigen::RowMajor> a = springs(x);
  a.coeffRef(0, 5) += x[22], a.insert(6, 1) = x[23];
  a.makeCompressed();
  double sum = 0;
  for (int row = 0; row < a.outerSize(); row++)
    for (decltype(a)::InnerIterator entry(a, row); entry; ++entry)
      sum += sin(entry.value() + entry.col());
  return sum + weigh(Eigen::VectorXd(a.triangularView<Eigen::Lower>().solve(loads(x))));
}

DERIVE(products)
DERIVE(edited)

int main() {
  double x[24];
  check_fill(24, x);
  int failures = 0;
  failures += CHECK(products, 24, x);
  failures += CHECK(edited, 24, x);
  // The springs are alike, and only one mass has a load.
  std::fill_n(x, 24, 0), x[masses + 2] = 1;
  failures += CHECK(products, 24, x) + CHECK(edited, 24, x);
  return failures != 0;
}
