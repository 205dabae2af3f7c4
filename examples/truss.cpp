// Designs the stiffest truss of a given volume, with a finite-element model written in Eigen. Each
// pair of nodes starts with a bar, and the gradient of the compliance moves material between them.
//
//   wall 0 --- 2 --- 4
//        |  X  |  X  |
//   wall 1 --- 3 --- 5
//                    v load
//
//   clang++ -O2 -fpass-plugin=Ligase.so -I/usr/include/eigen3 truss.cpp
#include <Eigen/Cholesky>
#include <ligase/ligase.hpp>

#include <cstdio>
#include <vector>

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int nodes = 6, fixed = 2, freedoms = 2 * (nodes - fixed);

struct Truss {
  std::vector<std::pair<int, int>> bars;
  // A column for each bar: its strain for a unit of each displacement.
  MatrixXd strains;
  VectorXd load = -VectorXd::Unit(freedoms, freedoms - 1);

  Truss() {
    for (int to = fixed; to < nodes; ++to)
      for (int from = 0; from < to; ++from)
        bars.emplace_back(from, to);
    MatrixXd all = MatrixXd::Zero(2 * nodes, bars.size());
    for (int bar = 0; bar < all.cols(); ++bar) {
      const auto [from, to] = bars[bar];
      const Eigen::Vector2d span(to / 2 - from / 2, from % 2 - to % 2);
      all.col(bar).segment<2>(2 * to) = span / span.squaredNorm();
      all.col(bar).segment<2>(2 * from) = -span / span.squaredNorm();
    }
    strains = all.bottomRows(freedoms);
  }

  // The work of the load, for bars of these volumes.
  double operator()(const VectorXd &volumes) const {
    const MatrixXd stiffness = strains * volumes.asDiagonal() * strains.transpose();
    return load.dot(stiffness.llt().solve(load));
  }
};

int main() {
  const Truss compliance;
  VectorXd volumes = VectorXd::Constant(compliance.bars.size(), 1.0 / compliance.bars.size());
  const ligase::gradient_check check = ligase::check_gradient(compliance, volumes);
  std::printf("Compliance %.2f at the start, where %s\n", compliance(volumes),
              check.message().c_str());

  // The optimality criterion: a bar grows with its strain, which is the root of minus its gradient.
  for (int round = 0; round < 200; ++round) {
    const VectorXd gradient = ligase::gradient(compliance, volumes);
    volumes = (volumes.array() * gradient.array().abs().sqrt()).max(1e-9);
    volumes /= volumes.sum();
  }

  for (int bar = 0; bar < volumes.size(); ++bar)
    if (volumes[bar] > 1e-3)
      std::printf("Bar %d-%d has %.3f of the volume\n", compliance.bars[bar].first,
                  compliance.bars[bar].second, volumes[bar]);
  std::printf("Compliance %.2f at the end\n", compliance(volumes));
  return !check;
}
