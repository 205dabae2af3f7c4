int count = 4;

union word {
  const double *address;
  double real;
};
union block {
  long align;
  float reals[8];
};

__attribute__((noinline)) static void copy(union word *to, const union word *from) {
  to->real = from->real;
}

double through_word(const double *x) {
  union word first = {x}, second;
  copy(&second, &first);
  return second.address[0] * second.address[1];
}

double through_block(const double *x) {
  union block first, second;
  for (int i = 0; i < count; i++)
    first.reals[i] = (float)x[i];
  second = first;
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += second.reals[i] * x[i];
  return sum;
}
