// flags: -lopenblas -pthread
// A tangent rule finds zeros in the shadow of a constant pointer, whatever it does with that.
#include "check.h"
#include <Eigen/Core>
#include <cblas.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

struct Dual {
  double value, tangent;
};

// Each function is a sum of w x, and its rule gives twice the derivative, to show that it ran.
#define REGISTER(f) void *__enzyme_register_derivative_##f[] = {(void *)f, (void *)f##_tangent}

static double looped(const double *w, double x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += w[i] * x;
  return sum;
}
static Dual looped_tangent(const double *w, const double *dw, double x, double dx, int n, int) {
  return {looped(w, x, n), 2 * (looped(w, dx, n) + looped(dw, x, n))};
}
REGISTER(looped);

// It is given the end of the array, and hands the shadow to a library.
static double backwards(const double *end, double x, int n) { return looped(end - n, x, n); }
static Dual backwards_tangent(const double *end, const double *dend, double x, double dx, int n,
                              int) {
  return {backwards(end, x, n),
          2 * (cblas_ddot(n, end - n, 1, &dx, 0) + cblas_ddot(n, dend - n, 1, &x, 0))};
}
REGISTER(backwards);

// It accumulates in the shadow of its scratch space, which must start as zeros each time.
static double scratched(const double *w, double *work, double x, int n) { return looped(w, x, n); }
static Dual scratched_tangent(const double *w, const double *dw, double *work, double *dwork,
                              double x, double dx, int n, int) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    dwork[i] += dw[i] * x + w[i] * dx;
  for (const double *each = dwork + n; each != dwork;)
    sum += *--each;
  return {scratched(w, work, x, n), 2 * sum};
}
REGISTER(scratched);

struct Node {
  const Node *next;
  std::vector<double> weights;
  Eigen::VectorXd more;
};

// It takes the shape of the structure from the shadow.
static double linked(const Node *node, double x) {
  double sum = 0;
  for (; node; node = node->next) {
    for (const double weight : node->weights)
      sum += weight * x;
    sum += (x * node->more).sum();
  }
  return sum;
}
static Dual linked_tangent(const Node *node, const Node *dnode, double x, double dx) {
  double sum = linked(node, dx);
  for (const Node *at = dnode; at; at = at->next) {
    for (size_t i = 0; i < at->weights.size(); i++)
      sum += at->weights[i] * x;
    sum += (x * at->more).sum();
  }
  return {linked(node, x), 2 * sum};
}
REGISTER(linked);

struct Terms {
  const double *w;
  double x;
  int n;
};

// The structure has a shadow, and its member has none.
static double member(Terms terms) { return looped(terms.w, terms.x, terms.n); }
static Dual member_tangent(Terms terms, Terms dterms) {
  double sum = 0;
  for (int i = 0; i < terms.n; i++)
    sum += dterms.w[i] * terms.x + terms.w[i] * dterms.x;
  return {member(terms), 2 * sum};
}
REGISTER(member);

// It tests for a constant, and else would have opaque code follow pointers.
static double (*volatile opaque_linked)(const Node *, double) = linked;
static double testing(const Node *node, double x) { return linked(node, x); }
static Dual testing_tangent(const Node *node, const Node *dnode, double x, double dx) {
  return {testing(node, x), 2 * (linked(node, dx) + (dnode != node ? opaque_linked(dnode, x) : 0))};
}
REGISTER(testing);

static double all(const double *w, double *work, const Node *list, int n, double x) {
  return looped(w, x, n) + backwards(w + n, x, n) + scratched(w, work, x, n) +
         scratched(w, work, x, n) + member({w, x, n}) + linked(list, x) + testing(list, x);
}

static int check_size(int n) {
  std::vector<double> w(n, 0.5), dw(n, 0.25), work(n, 7);
  const Node last = {nullptr, {1, 2}, Eigen::VectorXd::Ones(9)},
             first = {&last, {3}, Eigen::VectorXd::Ones(5)};
  const double constant = __enzyme_fwddiff((void *)all, enzyme_const, w.data(), enzyme_const,
                                           work.data(), enzyme_const, &first, n, 3.0, 1.0);
  const double active = __enzyme_fwddiff((void *)all, w.data(), dw.data(), enzyme_const,
                                         work.data(), enzyme_const, &first, n, 3.0, 1.0);
  return check_within("constant", fabs(constant - 2 * (2.5 * n + 40)), 0) +
         check_within("active", fabs(active - 2 * (6.25 * n + 40)), 0) +
         check_within("scratch", fabs(work[n - 1] - 7), 0);
}

static int check_all() {
  int failures = 0;
  std::thread other([&] { failures = check_size(1000); });
  const int own = check_size(3) + check_size(3000000);
  other.join();
  return own + failures;
}

static double square(const double *w, double x) { return x * member({w, x, 2}); }
static double slope(const double *w, double x) {
  return __enzyme_fwddiff((void *)square, enzyme_const, w, x, 1.0);
}

int main() {
  if (fork() == 0) {
    const rlimit limit = {1UL << 30, 1UL << 30};
    _exit(setrlimit(RLIMIT_AS, &limit) != 0 || check_all() != 0);
  }
  int status = 1;
  wait(&status);
  // The slope is 3 x s, and the outer derivative of the value's part meets the rule again.
  const double w[] = {1, 4};
  const double bend = __enzyme_fwddiff((void *)slope, enzyme_const, w, 3.0, 1.0);
  return check_within("under a limit", status, 0) + check_all() +
             check_within("second derivative", fabs(bend - 4 * 5), 0) !=
         0;
}
