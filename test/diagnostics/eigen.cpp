// A decomposition of Eigen's that has no twin is refused. Where all have one, none is left over.
// DEFINE: %{build} = %clangxx -O0 -isystem /usr/include/eigen3 -S -emit-llvm %s
// RUN: not %{build} -DREAL='long double' -o /dev/null 2>&1 | FileCheck %s
// RUN: %{build} -DREAL=double -o - | FileCheck %s --check-prefix=GONE --implicit-check-not=ligase-twin

#include <Eigen/Eigenvalues>

double __enzyme_fwddiff(double (*)(double), double, double);

static double least(double x) {
  const Eigen::Matrix<REAL, 2, 2> m{{1, x}, {x, 2}};
  return Eigen::SelfAdjointEigenSolver<Eigen::Matrix<REAL, 2, 2>>()
      .computeDirect(m)
      .eigenvalues()[0];
}

// CHECK: cannot differentiate 'least(double)' in forward mode
// CHECK: direct_selfadjoint_eigenvalues{{.*}}' skips steps at special values, and its rule needs Eigen 3.4
// GONE: define {{.*}}slope
double slope(double x) { return __enzyme_fwddiff(least, x, 1); }
