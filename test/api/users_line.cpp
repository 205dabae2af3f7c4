// A request is made inside the headers, but is reported where the user wrote it.
// RUN: not %clangxx -O0 -g -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clangxx -O2 -gline-tables-only -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clangxx -O2 -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=NO-LINES

#include <enzyme/enzyme>
#include <ligase/ligase.hpp>

double elsewhere(double);
static double loss(double x) { return 2 * elsewhere(x); }

// NO-LINES: users_line.cpp:[[#@LINE+1]]:{{.*}} error: cannot differentiate
double requests(double x) {
  // CHECK: users_line.cpp:[[#@LINE+2]]:{{.*}} error: cannot differentiate {{.*}} in reverse mode
  // CHECK: users_line.cpp:10:{{.*}} note: 'elsewhere(double)' has neither a body nor a rule
  x += ligase::gradient(loss, x);
  // CHECK: users_line.cpp:[[#@LINE+1]]:{{.*}} error: cannot differentiate {{.*}} in forward mode
  x += ligase::jvp([](double y) { return loss(y); }, x, 1.0).tangent;
  // CHECK: users_line.cpp:[[#@LINE+1]]:{{.*}} error: cannot differentiate
  x += std::get<1>(ligase::reverse(loss, ligase::active(x)));
  // CHECK: users_line.cpp:[[#@LINE+1]]:{{.*}} error: cannot differentiate
  x += ligase::hessian(loss, x)(0, 0);
  // CHECK: users_line.cpp:[[#@LINE+1]]:{{.*}} error: cannot differentiate
  x += ligase::pullback(loss, x)(1.0);
  // CHECK: users_line.cpp:[[#@LINE+1]]:{{.*}} error: cannot differentiate
  return enzyme::get<0>(enzyme::autodiff<enzyme::Forward>(loss, enzyme::Duplicated{x, 1.0}));
}

// The requests of a sparse derivative stand in a callback, and say each thing once.
double sparse(double x) {
  // CHECK: users_line.cpp:[[#@LINE+2]]:{{.*}} error: cannot differentiate {{.*}} in forward mode
  // CHECK-NOT: error:
  return ligase::sparse_jacobian<ligase::mode::forward>(loss, x)(0, 0);
}
