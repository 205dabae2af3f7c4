// RUN: clang++ %frontend -fsyntax-only -Xclang -verify %s
// RUN: clang++ %frontend -fsyntax-only -Xclang -verify=declared -DDECLARED %s
#ifndef DECLARED
// expected-error@+1 {{'enzyme_sparse_accumulate' is not supported}}
[[enzyme::sparse_accumulate]] void accumulate(double *);

struct Point {
  // expected-error@+1 {{'enzyme_inactive' applies only to functions and to global or static}}
  __attribute__((enzyme_inactive)) double x;
};

void local() {
  // expected-error@+1 {{'enzyme_inactive' applies only to}}
  [[enzyme::inactive]] double x;
}

// expected-error@+1 {{'enzyme_function_like' applies only to functions}}
[[enzyme::function_like("log")]] double variable;
// expected-error@+1 {{takes one argument}}
__attribute__((enzyme_function_like)) double unnamed(double);
// expected-error@+1 {{string}}
__attribute__((enzyme_function_like(3))) double numbered(double);
// expected-error@+1 {{takes no arguments}}
__attribute__((enzyme_inactive(1))) double counted(double);
#else
// declared-error@+1 {{'enzyme_inactive' cannot reach 'per_thread'}}
[[enzyme::inactive]] extern thread_local double per_thread;
double read() { return per_thread; }
#endif
