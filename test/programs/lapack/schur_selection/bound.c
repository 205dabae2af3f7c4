double bound = 0;

int is_below_bound(const double *real, const double *imaginary) {
  (void)imaginary;
  return *real < bound;
}
