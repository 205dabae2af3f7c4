// A ring of springs, as a sparse system.
#ifndef SPRINGS_H
#define SPRINGS_H

#include <Eigen/Sparse>
#include <vector>

using Stiffness = Eigen::SparseMatrix<double>;
constexpr int masses = 8;

// Symmetric and positive definite. It reads the first 8 inputs.
inline Stiffness springs(const double *x) {
  std::vector<Eigen::Triplet<double>> entries;
  for (int i = 0; i < masses; i++) {
    const int j = (i + 1) % masses;
    const double stiffness = 1.5 + x[i];
    entries.insert(
        entries.end(),
        {{i, i, stiffness + 0.5}, {j, j, stiffness}, {i, j, -stiffness}, {j, i, -stiffness}});
  }
  Stiffness a(masses, masses);
  a.setFromTriplets(entries.begin(), entries.end());
  return a;
}

inline Eigen::VectorXd loads(const double *x) { return Eigen::VectorXd::Map(x + masses, masses); }

#endif
