// Where no exception can be thrown, a mismatch stops the program with the same words.
// RUN: %clangxx -O1 -fno-exceptions %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=SEED
// RUN: not --crash %t rule 2>&1 | FileCheck %s --check-prefix=RULE
// SEED: ligase::vjp: the seed is real[1], but the function's value is real
// RULE: ligase::custom: the result of the rule's vjp is real[3], but the argument is real[2]

#include <ligase/ligase.hpp>

using std::vector;

struct TooLong {
  static double value(const vector<double> &x) { return x[0]; }
  static vector<double> vjp(const vector<double> &, double, double dy) { return {dy, 0, 0}; }
};

int main(int count, char **) {
  const vector<double> x = {1, 2};
  if (count > 1)
    return ligase::gradient(ligase::custom<TooLong>(), x).empty();
  return ligase::vjp([](double a) { return a; }, 1.0, vector<double>{1}).value > 0;
}
