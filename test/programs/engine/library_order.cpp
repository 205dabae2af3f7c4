// The models of qsort, bsearch and libstdc++'s nodes take the very steps that the libraries do.
#include "check.h"
#include <cstdint>
#include <list>
#include <set>

enum { SIZE = 37 };
static std::uint64_t digest;

static void note(std::uint64_t word) { digest = (digest ^ word) * 0x9E3779B97F4A7C15U + 1; }

// It is no ordering: numbers that differ by less than 1 count as equal.
static int roughly(const void *a, const void *b) {
  const int order = int(*static_cast<const double *>(a) - *static_cast<const double *>(b));
  return note(order), order;
}

static void note_tree(const std::_Rb_tree_node_base *node) {
  note(node ? node->_M_color : 2);
  if (node)
    note_tree(node->_M_left), note_tree(node->_M_right);
}

static double sorting(const double *x) {
  double v[SIZE], sum = 0;
  memcpy(v, x, sizeof v);
  qsort(v, SIZE, sizeof *v, roughly);
  for (int i = 0; i < SIZE; i++) {
    const auto *found = static_cast<double *>(bsearch(x + i, v, SIZE, sizeof *v, roughly));
    sum += i * v[i] + (found ? *found : 0);
  }
  return sum;
}

static double linking(const double *x) {
  std::multiset<double> tree;
  std::list<double> one, two;
  unsigned state = 1;
  for (int step = 0; step < 600; step++) {
    state = state * 1103515245 + 12345;
    const unsigned pick = state >> 16;
    if (tree.empty() || pick % 5 < (step < 300 ? 3 : 1))
      tree.insert(x[pick % SIZE]);
    else
      tree.erase(std::prev(tree.end(), 1 + pick / 5 % tree.size()));
    note_tree(tree.end()._M_node->_M_parent);
    one.insert(std::next(one.begin(), pick % (one.size() + 1)), tree.empty() ? 0 : *tree.begin());
    two.splice(two.begin(), one, std::next(one.begin(), pick / 3 % (one.size() + 1)), one.end());
    pick % 2 ? one.swap(two) : two.reverse();
  }
  double sum = 0;
  for (const auto *list : {&one, &two})
    for (const double entry : *list)
      sum = 0.999 * sum + entry;
  return sum;
}

// While the order stays, each is linear: its derivative along x is its value.
template <double F(const double *)> static int check_steps(const char *name, const double *x) {
  digest = 0;
  const double value = F(x);
  const std::uint64_t plain = digest;
  digest = 0;
  int failures = check_within(name, fabs(__enzyme_fwddiff((void *)F, x, x + SIZE) - value), 1e-10);
  failures += check_within(name, digest != plain, 0);
  double g[SIZE] = {}, along = 0;
  digest = 0;
  __enzyme_autodiff((void *)F, x, g);
  for (int i = 0; i < SIZE; i++)
    along += g[i] * x[i];
  return failures + check_within(name, fabs(along - value) + (digest != plain), 1e-10);
}

int main() {
  double x[2 * SIZE];
  for (int i = 0; i < SIZE; i++)
    x[i] = x[SIZE + i] = 4 * check_random();
  return check_steps<sorting>("sorting", x) + check_steps<linking>("linking", x) != 0;
}
