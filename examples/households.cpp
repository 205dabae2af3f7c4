// Calibrates Huggett's economy in continuous time, by the method of Achdou, Han, Lasry, Lions and
// Moll (2022). Households with a high or a low income lend to each other, down to a limit on debt.
//
//   Their value v solves   rho v = u(c) + A v,   where the sparse generator A moves their wealth.
//   Their density g solves   A' g = 0.
//   The interest rate makes their wealth sum to zero.
//
// The value comes from policy iteration and the rate from bisection. Neither is differentiated:
// `root` takes their derivatives from their equations. The density comes from UMFPACK.
//
//   clang++ -O2 -fpass-plugin=Ligase.so -I/usr/include/eigen3 -I/usr/include/suitesparse
//           households.cpp -lumfpack
#include <Eigen/LU>
#include <Eigen/Sparse>
#include <Eigen/UmfPackSupport>
#include <ligase/ligase.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <vector>

using Vector = Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double>;

// A state is a level of wealth and one of two incomes, which follow each other.
constexpr int Levels = 300, States = 2 * Levels;
constexpr double Richest = 2, Switching = 0.5;
constexpr double Incomes[] = {0.7, 1.3};

struct Economy {
  double impatience, debtLimit, rate;

  double spacing() const { return (Richest + debtLimit) / (Levels - 1); }
  double wealth(int state) const { return state % Levels * spacing() - debtLimit; }
  double income(int state) const { return Incomes[state / Levels] + rate * wealth(state); }
};

// Utility is -1 / c, so a household consumes until 1 / c² is the marginal value of its wealth.
struct Policy {
  Vector utility{States};
  Sparse generator{States, States};

  // Differences are taken in the direction in which wealth drifts.
  Policy(const Vector &value, const Economy &economy) {
    std::vector<Eigen::Triplet<double>> flows;
    const auto flow = [&](int from, int to, double intensity) {
      flows.emplace_back(from, to, intensity), flows.emplace_back(from, from, -intensity);
    };
    for (int state = 0; state < States; ++state) {
      double consumption = economy.income(state);
      for (const int step : {1, -1}) {
        if (const int level = state % Levels + step; level < 0 || level == Levels)
          continue;
        const double distance = step * economy.spacing();
        const double wanted = 1 / std::sqrt((value[state + step] - value[state]) / distance);
        if (const double intensity = (economy.income(state) - wanted) / distance; intensity > 0) {
          consumption = wanted, flow(state, state + step, intensity);
          break;
        }
      }
      utility[state] = -1 / consumption;
      flow(state, (state + Levels) % States, Switching);
    }
    generator.setFromTriplets(flows.begin(), flows.end());
  }
};

Vector bellman(const Vector &value, const Economy &economy) {
  const Policy policy(value, economy);
  return economy.impatience * value - policy.utility - policy.generator * value;
}

// By the envelope theorem, the Jacobian of `bellman` by the value is rho - A.
class Discounting {
public:
  Discounting(const Vector &value, const Economy &economy) {
    Sparse identity(States, States);
    identity.setIdentity();
    matrix = economy.impatience * identity - Policy(value, economy).generator;
  }
  Vector solve(const Vector &b) const { return Eigen::UmfPackLU<Sparse>(matrix).solve(b); }
  Vector solve_transposed(const Vector &b) const {
    return Eigen::UmfPackLU<Sparse>(matrix.transpose()).solve(b);
  }

private:
  Sparse matrix;
};

// Damped steps keep the value concave until it is near.
Vector iteratePolicy(const Economy &economy) {
  Vector value(States);
  for (int state = 0; state < States; ++state)
    value[state] = -1 / (economy.impatience * (1 + 0.05 * economy.wealth(state)));
  Economy damped = economy;
  for (int step = 0; step < 14; ++step) {
    damped.impatience = economy.impatience + std::pow(0.2, step);
    value -= Discounting(value, damped).solve(bellman(value, economy));
  }
  return value;
}

// The equations of the density sum to zero, so the first may also say that its mass is 1.
Vector density(const Economy &economy) {
  const auto linearise = [](const Vector &value, const Economy &at) {
    return Discounting(value, at);
  };
  const Vector value = ligase::root(bellman, iteratePolicy, economy, {}, linearise);
  Sparse balance = Policy(value, economy).generator.transpose();
  balance.coeffRef(0, 0) += 1;
  const Vector mass = Eigen::UmfPackLU<Sparse>(balance).solve(Vector::Unit(States, 0).eval());
  return mass / mass.sum();
}

// The mean of a power of wealth.
double moment(const Economy &economy, int power) {
  const Vector mass = density(economy);
  double sum = 0;
  for (int state = 0; state < States; ++state)
    sum += mass[state] * std::pow(economy.wealth(state), power);
  return sum;
}

using Parameters = std::array<double, 2>;

Economy inEquilibrium(const Parameters &p) {
  const auto lending = [](double rate, const Parameters &of) {
    return moment({of[0], of[1], rate}, 1);
  };
  const auto bisect = [=](const Parameters &of) {
    double low = -0.2, high = of[0];
    for (int step = 0; step < 40; ++step)
      (lending((low + high) / 2, of) < 0 ? low : high) = (low + high) / 2;
    return low;
  };
  return {p[0], p[1], ligase::root(lending, bisect, p)};
}

// The interest rate, or the standard deviation of wealth.
double statistic(const Parameters &p, int which) {
  const Economy economy = inEquilibrium(p);
  return which == 0 ? economy.rate : std::sqrt(moment(economy, 2));
}

int main() {
  const Eigen::Vector2d targets(0.01, 0.5);
  Parameters p = {0.08, 0.6};
  for (int step = 0; step < 8; ++step) {
    Eigen::Vector2d miss;
    Eigen::Matrix2d slopes;
    for (const int which : {0, 1}) {
      const auto [value, gradient] =
          ligase::value_and_gradient(statistic, p, ligase::constant(which));
      miss[which] = value - targets[which], slopes.row(which) << gradient[0], gradient[1];
    }
    std::printf("impatience %.6f  limit %.6f  rate %.6f  deviation %.6f\n", p[0], p[1],
                targets[0] + miss[0], targets[1] + miss[1]);
    if (miss.norm() < 1e-8)
      return std::printf("calibrated in %d steps\n", step), 0;
    Eigen::Vector2d::Map(p.data()) -= slopes.inverse() * miss;
  }
  return 1;
}
