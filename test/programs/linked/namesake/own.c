double cblas_dasum(int n, const double *x, int step) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i * step] * x[i * step] * x[i * step];
  return sum;
}
