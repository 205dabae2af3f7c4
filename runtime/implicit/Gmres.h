// Restarted GMRES (Saad and Schultz, 1986), for a matrix that is known by its products.
#ifndef LIGASE_IMPLICIT_GMRES_H
#define LIGASE_IMPLICIT_GMRES_H

#include "implicit/Reals.h"

#include <algorithm>
#include <utility>

namespace ligase::rt::implicit {

/// `Multiply(V, To)` sets `To` to the matrix times `V`.
template <class Product> class Gmres {
public:
  Gmres(size_t Order, Product Multiply) : Order(Order), Multiply(Multiply) {}

  /// Goes on until the residual is within `Goal` of the size of `B`, or has stopped falling, and
  /// returns that ratio. `X` starts as zeros.
  double solve(Vector B, Vector X, double Goal) {
    constexpr double LeastProgress = 0.99;
    const double Size = norm(B);
    std::copy(B.begin(), B.end(), basis(0).begin());
    for (double Left = Size;;) {
      improve(X, Left, Goal * Size);
      Multiply(X, basis(0));
      std::transform(B.begin(), B.end(), basis(0).begin(), basis(0).begin(), std::minus());
      const double Before = std::exchange(Left, norm(basis(0)));
      if (Left <= Goal * Size || !(Left < LeastProgress * Before))
        return Left / Size;
    }
  }

private:
  static constexpr size_t MostSteps = 100;

  Vector basis(size_t Step) const { return Basis.subspan(Step * Order, Order); }
  double &triangle(size_t I, size_t J) { return Triangle[I + J * (MostSteps + 1)]; }

  void rotate(size_t Step, double &Upper, double &Lower) const {
    const double Old = Upper;
    Upper = Cosines[Step] * Old + Sines[Step] * Lower;
    Lower = Cosines[Step] * Lower - Sines[Step] * Old;
  }

  /// Takes from the vector after `Step` its parts along the earlier ones, and returns the length of
  /// the rest. A rest that is mostly rounding may still lie along them, as it does when all entries
  /// are alike, and so goes through this again. If little is left even of that, it counts as zero.
  double orthogonalize(size_t Step) {
    constexpr double LeastRest = 1e-3;
    const Vector Next = basis(Step + 1);
    std::fill_n(&triangle(0, Step), Step + 1, 0.0);
    double Length = norm(Next);
    for (int Pass = 0; Pass < 2; ++Pass) {
      for (size_t I = 0; I <= Step; ++I) {
        const double Part = dot(basis(I), Next);
        triangle(I, Step) += Part;
        addMultiple(Next, -Part, basis(I));
      }
      const double Before = std::exchange(Length, norm(Next));
      if (!(Length < LeastRest * Before))
        return Length;
    }
    return 0;
  }

  /// One cycle. The residual is in the first vector of the basis, and has the norm `Left`.
  void improve(Vector X, double Left, double Goal) {
    double Weights[MostSteps + 1] = {Left};
    size_t Steps = 0;
    for (double Length = Left; Steps < MostSteps && __builtin_fabs(Weights[Steps]) > Goal;
         ++Steps) {
      divide(basis(Steps), Length);
      Multiply(basis(Steps), basis(Steps + 1));
      Length = orthogonalize(Steps);
      for (size_t I = 0; I < Steps; ++I)
        rotate(I, triangle(I, Steps), triangle(I + 1, Steps));
      double &Diagonal = triangle(Steps, Steps);
      const double Radius = __builtin_sqrt(Diagonal * Diagonal + Length * Length);
      Cosines[Steps] = Diagonal / Radius, Sines[Steps] = Length / Radius;
      Diagonal = Radius;
      rotate(Steps, Weights[Steps], Weights[Steps + 1]);
    }
    for (size_t J = Steps; J-- > 0;) {
      Weights[J] /= triangle(J, J);
      for (size_t I = 0; I < J; ++I)
        Weights[I] -= Weights[J] * triangle(I, J);
      addMultiple(X, Weights[J], basis(J));
    }
  }

  const size_t Order;
  Product Multiply;
  const HeapArray<double> Basis{(MostSteps + 1) * Order}, Triangle{(MostSteps + 1) * MostSteps};
  double Cosines[MostSteps] = {}, Sines[MostSteps] = {};
};

} // namespace ligase::rt::implicit

#endif
