// RUN: not %clang -O1 -fopenmp -gline-tables-only -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %clang -O0 -fopenmp -gline-tables-only -c %s -o %t.o 2>&1 | FileCheck %s
#include <ligase/ligase.h>
#include <omp.h>
#include <pthread.h>

void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
double elsewhere(double);

static void in_task(double *x) {
#pragma omp parallel
#pragma omp single
#pragma omp task
  *x *= *x;
}

static void in_task_by_value(double *x) {
  const double kept = *x;
  static double result;
#pragma omp taskloop firstprivate(kept)
  for (int i = 0; i < 1; i++)
    result = kept * kept;
  *x = result;
}

static void in_teams(double *x) {
#pragma omp teams num_teams(1)
  *x *= *x;
}

static void *square(void *x) { return *(double *)x *= *(double *)x, NULL; }

static void in_thread(double *x) {
  pthread_t thread;
  pthread_create(&thread, NULL, square, x);
  pthread_join(thread, NULL);
}

static void region(double *x) {
#pragma omp parallel for
  for (int i = 0; i < 4; i++)
    x[i] *= x[i];
}

static void by_number(double *x) {
#pragma omp parallel num_threads(4)
  x[omp_get_thread_num()] *= 2;
}

static void gradient(double *x) { __enzyme_autodiff((void *)by_number, x, x + 4); }
static void step(int64_t i, void *x) { region((double *)x + i); }
static void steps(double *x) { __ligase_checkpoint(10, 2, step, x); }

static void opaque(double *x) {
#pragma omp parallel
  x[1] = elsewhere(x[0]);
}

void requests(double *x, double *dx) {
  // CHECK: cannot differentiate 'in_task' in reverse mode
  // CHECK: note: '__kmpc_omp_task{{.*}}' meets active data, and OpenMP tasks are not supported
  __enzyme_autodiff((void *)in_task, x, dx);
  // CHECK: cannot differentiate 'in_task_by_value' in forward mode
  // CHECK: note: '__kmpc_taskloop' meets active data, and OpenMP tasks are not supported
  __enzyme_fwddiff((void *)in_task_by_value, x, dx);
  // CHECK: error: cannot differentiate 'in_teams'
  // CHECK-NEXT: note: '__kmpc_{{.*}}_teams' meets active data, and OpenMP offloading and teams are not
  __enzyme_autodiff((void *)in_teams, x, dx);
  // CHECK: error: cannot differentiate 'in_thread'
  // CHECK-NEXT: note: 'pthread_create' meets active data, and threads that the program starts itself
  __enzyme_autodiff((void *)in_thread, x, dx);
  // CHECK: error: cannot differentiate 'by_number' in reverse mode
  // CHECK: nor ask for its thread's number in a gradient of a gradient
  __enzyme_autodiff((void *)gradient, x, dx);
  // CHECK: cannot differentiate 'steps'
  // CHECK: an OpenMP region can neither be checkpointed or recomputed
  __enzyme_autodiff((void *)steps, x, dx);
  // CHECK: error: cannot differentiate 'opaque'
  // CHECK: refusals.c:{{[0-9]+}}:{{.*}} note: 'elsewhere' has neither a body nor a rule
  __enzyme_autodiff((void *)opaque, x, dx);
}
