// Each mistake gives one static_assert in the user's terms, and no other error.
// RUN: not %clangxx -std=c++20 -fsyntax-only -ferror-limit=0 -fno-caret-diagnostics -isystem /usr/include/eigen3 %s 2>&1 | FileCheck %s --implicit-check-not=error:

#include <Eigen/SparseCore>
#include <enzyme/enzyme>
#include <ligase/ligase.hpp>

using namespace ligase;
using std::vector;

struct Unknown {
  double x;
};
double real(double), unknown(Unknown), pointer(const double *), changes(vector<double> &);
vector<double> many(double);
Unknown opaque(double);

void arguments(double x, vector<double> v, Eigen::MatrixXd m, Eigen::SparseMatrix<double> sparse) {
  // CHECK: error: {{.*}} an integer has no derivative: write 2.0 for 2
  (void)gradient(real, 2);
  // CHECK: error: {{.*}} a pointer does not tell how many numbers
  (void)gradient(pointer, &x);
  // CHECK: error: {{.*}} an argument has no derivative that Ligase knows
  (void)gradient(unknown, Unknown());
  // CHECK: error: {{.*}} an argument has no derivative that Ligase knows
  (void)gradient([](const auto &a) { return a.sum(); }, sparse);
  // CHECK: error: {{.*}} there is no argument to differentiate by
  (void)gradient(real, constant(x));
  // CHECK: error: {{.*}} here, pass the value itself
  (void)gradient(real, active(x));
  // CHECK: error: {{.*}} it must take them by value or by const reference
  (void)gradient(changes, v);
  // CHECK: error: {{.*}} gets a strided view or an expression as a plain matrix
  using Strided = Eigen::Map<Eigen::VectorXd, 0, Eigen::InnerStride<2>>;
  (void)gradient([](Strided s) { return s[0]; }, Strided(m.data(), 2));
  // CHECK: error: {{.*}} must return one real number
  (void)gradient(many, x);
  // CHECK: error: {{.*}} the function's result has no derivative that Ligase knows
  (void)jacobian(opaque, x);
  // CHECK: error: {{.*}} and then a direction for each
  (void)jvp(real, x);
  // CHECK: error: {{.*}} write 1.0 for 1
  (void)jvp(real, x, 1);
  // CHECK: error: {{.*}} and a seed of the shape of its result
  (void)vjp(real, x);

  // CHECK: error: {{.*}} a width is from 1 to 1024
  (void)hessian<0>(real, x);
  // CHECK: error: {{.*}} the function's result has no derivative that Ligase knows
  pullback wrong([](double) { return "text"; }, x);

  // CHECK: error: {{.*}} cannot return what owns memory
  recomputed([&] { return many(x); });

  // CHECK: error: {{.*}} needs an activity
  reverse(real, x);
  // CHECK: error: {{.*}} ligase::active is for reverse mode
  forward(real, active(x));
  // CHECK: error: {{.*}} cannot be const or a temporary
  reverse(real, duplicated(x, 0.0));
  // CHECK: error: {{.*}} can seed only a real result
  reverse(many, active(x));
  // CHECK: error: {{.*}} a value whose shadow is const is passed as const
  forward(changes, duplicated(v, std::as_const(v)));
  // CHECK: error: {{.*}} must have the same type
  (void)duplicated(x, 1.0F);
  // CHECK: error: {{.*}} cannot be matched with a view or an expression
  (void)duplicated(m.row(0), m.row(1));
  // CHECK: error: {{.*}} ligase::active takes a floating-point number
  (void)active(&x);
  // CHECK: error: {{.*}} in reverse mode enzyme::Duplicated takes a pointer or a reference
  enzyme::autodiff<enzyme::Reverse>(real, enzyme::Duplicated{x, x});
}

struct Counted {
  double x;
  int n;
};
template <> struct ligase::traits<Counted> {
  template <class Self, class Visit> static void for_each(Self &c, Visit visit) { visit(c.n); }
};

struct NoRule {
  static double value(double);
};
struct WrongRule : NoRule {
  static double vjp(double x, double dy);
};

// These come when the end of the file is reached, in no promised order.
void deferred(double x) {
  // CHECK-DAG: error: {{.*}} the function must outlive the pullback
  pullback dangling(not_overwritten, [x](double y) { return x * y; }, x);
  // CHECK-DAG: error: {{.*}} would ignore what the step returns
  checkpointed(10, 2, [&](long) { return x * x; });
  // CHECK-DAG: error: {{.*}} cannot clear the members that ligase::traits leaves out
  // CHECK-DAG: error: {{.*}} visits a part that has no derivative
  (void)zero_like(Counted());
  // CHECK-DAG: error: {{.*}} a rule needs a static function jvp, or vjp, or both
  custom<NoRule>()(1.0);
  // CHECK-DAG: error: {{.*}} a rule's vjp takes the arguments, then the value, then the value's adjoint
  custom<WrongRule>()(1.0);
}
