// What each printer says of the loop in docs/design.md.
// RUN: clang -O1 -gline-tables-only -fno-math-errno -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// DEFINE: %{name} =
// DEFINE: %{check} = %opt -passes='print<ligase-%{name}>' -disable-output %t.ll 2>&1 | \
// DEFINE:            FileCheck %s --check-prefixes=CHECK,%{name}
// CHECK: The request for 'weigh' in reverse mode:

void __enzyme_autodiff(void *, ...);
extern int enzyme_const;

// REDEFINE: %{name} = prepared
// RUN: %{check}
// prepared: define internal double @weigh.request(
// prepared: call double @llvm.sin

// REDEFINE: %{name} = effects
// RUN: %{check}
// effects: @llvm.sin.f64(double [[X:%[0-9]+]]) {{ *}}; mathematical function, result from [[X]]

// REDEFINE: %{name} = points-to
// RUN: %{check}
// points-to: [[X:#[0-9]+]]: duplicated at %0 in @weigh.request ; escapes, reaches the caller
// points-to: [[W:#[0-9]+]]: constant at %1
// points-to: getelementptr {{.*}} ptr %0, {{.*}} ; points to {[[X]][0+8k]}
// points-to: getelementptr {{.*}} ptr %1, {{.*}} ; points to {[[W]][0+8k]}

// REDEFINE: %{name} = types
// RUN: %{check}
// types: duplicated at %0 in @weigh.request ; double{{$}}
// types: phi i64 {{.*}} ; integer

// REDEFINE: %{name} = activity
// RUN: %{check}
// activity: duplicated at %0 in @weigh.request ; active, has a shadow
// activity: constant at %1 in @weigh.request{{$}}
// activity: load double, {{.*}} ; active
// activity: @llvm.sin{{.*}} ; active
// activity: load double, ptr %{{[^ ]*}}, align 8{{$}}

// REDEFINE: %{name} = overwrites
// RUN: %{check}
// REDEFINE: %{name} = tape
// RUN: %{check}
// tape: For each call:
// tape: store {{.*}} @ligase.allocate
// tape-NEXT: 8 bytes, because it leads to data that the derivative keeps for itself
// tape: For each iteration of the counted loop
// tape-NEXT: induction {{.*}} = phi i64
double weigh(double *x, const double *w, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++) {
    // overwrites: load double, {{.*}} the store at {{.*}}loop.c:[[#@LINE+3]]:10 may overwrite it
    // tape: store {{.*}} = load double
    // tape-NEXT: 8 bytes, because the store at {{.*}}loop.c:[[#@LINE+1]]:10 may overwrite it
    x[i] = __builtin_sin(x[i]);
    // overwrites: load double, {{.*}} stays as it is
    // tape-NOT: store
    // tape: reload {{.*}} = load double, {{.*}}loop.c:[[#@LINE+1]]
    sum += w[i] * x[i];
  }
  return sum * sum;
}

// REDEFINE: %{name} = derived
// RUN: %{check}
// derived: define {{.*}} @weigh.derivative(
// derived: define {{.*}} @weigh.forward(
// derived: define {{.*}} @weigh.reverse(
// derived: @llvm.cos

// A printer leaves the module as it is.
// RUN: %opt -passes='print<ligase-tape>' -S %t.ll 2>/dev/null | FileCheck %s --check-prefix=SAME
// SAME: call {{.*}} @__enzyme_autodiff
// SAME-NOT: weigh.forward
// RUN: not %opt -passes='print<ligase-nothing>' -disable-output %t.ll 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown pass name

void gradient(double *dx, long n) {
  double x[8] = {1, 2}, w[8] = {3, 4};
  __enzyme_autodiff((void *)weigh, x, dx, enzyme_const, w, n);
}
