// RUN: clang++ %frontend -w -O0 %s -o %t && %t
// RUN: clang++ %frontend -w -O2 %s -o %t && %t
double __enzyme_autodiff(void *, ...);

template <class T> [[enzyme::inactive]] T frozen(T x) { return x; }

struct Gauge {
  [[enzyme::inactive]] double read(double x) const { return x; }
  [[enzyme::inactive]] static inline volatile double last;
};

__attribute__((noinline)) static void keep(double x) { Gauge::last = x; }

static double f(double x) {
  const auto lambda = [](double y) __attribute__((enzyme_inactive)) { return y; };
  keep(x);
  return x * (frozen(x) + Gauge().read(x) + lambda(x) + Gauge::last);
}

int main() { return __enzyme_autodiff((void *)f, 3.0) != 12; }
