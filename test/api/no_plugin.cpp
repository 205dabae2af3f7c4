// A build that forgot the plugin is told so.
// DEFINE: %{build} = -std=c++17 -Wall -Wextra -Werror -I%root/include %s -o %t
// RUN: not clang++ -O0 %{build} 2>&1 | FileCheck %s
// RUN: not clang++ -O2 -flto -fuse-ld=lld %{build} 2>&1 | FileCheck %s
// RUN: not g++ %{build} 2>&1 | FileCheck %s --check-prefix=GCC
// RUN: not clang -O2 -xc -I%root/include %s -o %t 2>&1 | FileCheck %s --check-prefix=LINK
// CHECK: error: {{.*}} the Ligase plugin did not run: compile with -fpass-plugin=Ligase.so
// GCC: error: {{.*}} the Ligase plugin needs clang
// LINK: undefined {{.*}}_needs_the_Ligase_plugin

// So is one that left it out of a link for which a request waits.
// RUN: %clangxx -O2 -flto -DWAITS -c %s -o %t.o
// RUN: not clang++ -flto -fuse-ld=lld %t.o -o %t 2>&1 | FileCheck %s

#ifdef WAITS
double square(double);
#else
static double square(double x) { return x * x; }
#endif

#ifdef __cplusplus
#include <ligase/ligase.hpp>
int main() { return ligase::gradient(square, 3.0) != 6; }
#else
#include <ligase/ligase.h>
int main(void) { return LIGASE_REVERSE(double, square, LIGASE_ACTIVE(3.0)) != 6; }
#endif
