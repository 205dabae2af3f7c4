// A long string beside active floats keeps its characters in a block that has no shadow of theirs.
#include "derive.h"
#include <string>

struct Labelled {
  std::string name;
  double value;
};

static const Labelled first = {"a name that is too long for the string itself", 2};

__attribute__((noinline)) static double weighed(const Labelled &l) {
  return l.value * l.value * (l.name[20] - 'a') / l.name.size();
}

static double copied(const double *x) {
  Labelled copy = first;
  copy.value *= x[0];
  copy.name[20] = 'z';
  copy.name.append("!").back() = '?';
  return weighed(copy) * x[1];
}
DERIVE(copied)

int main() {
  const double x[] = {0.5, 3};
  return CHECK(copied, 2, x);
}
