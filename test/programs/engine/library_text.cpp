// Libraries that handle text beside active data, or read constants over it.
// flags: -Werror
#include "derive.h"

#include <sstream>

static double read_over_active(const double *x) {
  static const double table[2] = {2.5, 3.5};
  std::istringstream in(std::string(reinterpret_cast<const char *>(table), sizeof table));
  double w[2] = {x[0] * x[1], x[2] * x[3]};
  const double product = w[0] * w[1];
  in.read(reinterpret_cast<char *>(w), sizeof w);
  return product + w[0] * x[0] + w[1];
}

static double printed_over_active(const double *x) {
  double work[4] = {x[0] * x[1], x[2] * x[3]};
  const double product = work[0] * work[1];
  char *text = reinterpret_cast<char *>(work);
  snprintf(text, sizeof work, "step %d", 7);
  return product * text[5];
}

static double message(const double *x) {
  char *text = nullptr;
  if (asprintf(&text, "%g\r", x[0]) > 0)
    fputs(text, stderr), free(text);
  return x[0] * x[1] + x[2] * x[3];
}

static double token_overwritten(const double *x) {
  char line[] = "ab,cd,ef";
  const char *token = strtok(line, ",");
  double sum = x[2] * x[3];
  for (int i = 0; i < 2; i++)
    sum += x[i] * x[i] * token[i];
  memset(line, 0, sizeof line);
  return sum + static_cast<double>(strlen(token));
}

DERIVE(read_over_active)
DERIVE(printed_over_active)
DERIVE(message)
DERIVE(token_overwritten)

int main() {
  const double x[4] = {0.9, 0.6, 0.4, 1.1};
  return CHECK(read_over_active, 4, x) + CHECK(printed_over_active, 4, x) + CHECK(message, 4, x) +
             CHECK(token_overwritten, 4, x) !=
         0;
}
