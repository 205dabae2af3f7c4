/* Judges the case whose seed is the argument, and prints the verdict as its last line.
   This file is compiled without the plugin. The second argument "plain" leaves the requests out,
   and "special" has them judged at special points too. */
#include "judge.h"
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS_NEEDED = 2, POINTS_TRIED = 24 };

/* Errors in derivatives are relative to the largest entry of the gradient, or to `least_scale`
   times the function's value if that is more, since terms may cancel. */
struct precision {
  double epsilon, first_step, last_step, least_scale;
  double tolerance; /* Against differences. */
  double agreement; /* Between two computations of the same number. */
};
static const struct precision doubles = {DBL_EPSILON, 2e-3, 1e-7, 1e-3, 1e-7, 1e-9};
static const struct precision singles = {FLT_EPSILON, 8e-2, 1e-3, 1e-1, 2e-3, 2e-4};

static const struct fuzz_case *judged;
static const struct precision *precision;
static int point, is_special;
static double left;
double *fuzz_point, *fuzz_unjudged[3];

void fuzz_leave(const double *values, int count) {
  for (int i = 0; i < count; i++)
    left += values[i] * (1 + 0.1 * i);
}

/* Between 0.2 and 1.2 in magnitude, and the same sequence for a seed on every platform. */
static double draw(void) {
  static unsigned long long count;
  unsigned long long bits = (judged->seed * 1000003 + ++count) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
  return (bits >> 8 & 1 ? -1 : 1) * (0.2 + (double)(bits >> 11) * 0x1p-53);
}

static void expect(double got, double want, double allowed, const char *what, ...) {
  if (fabs(got - want) <= allowed)
    return;
  /* A smooth function may be made of parts that have no derivative at a special point. */
  if (is_special && !isfinite(got + want))
    return;
  va_list arguments;
  va_start(arguments, what);
  printf("wrong: ");
  vprintf(what, arguments);
  va_end(arguments);
  printf(" is %.10g, not %.10g, at point %d\n", got, want, point);
  exit(1);
}

struct estimate {
  double slope, error;
};

/* It moves the point itself, as a case may hold its address. */
static double value_beside(double *x, const double *direction, double step) {
  for (int i = 0; i < judged->inputs; i++)
    x[i] += step * direction[i];
  const double value = judged->value(x);
  memcpy(x, fuzz_point, judged->inputs * sizeof *x);
  return value;
}

/* Extrapolates central differences over shrinking steps. The error of an estimate is the most of
   its distance from the one before, the rounding error, and the jump between the slopes on the
   two sides, which is what a kink leaves after extrapolation. */
static struct estimate difference(double *x, const double *direction, double value,
                                  double least_scale) {
  const double ratio = 2.2;
  struct estimate best = {0, INFINITY};
  double central = NAN, bend = NAN, slope = NAN;
  for (double h = precision->first_step; h > precision->last_step; h /= ratio) {
    const double above = value_beside(x, direction, h), below = value_beside(x, direction, -h);
    const double new_central = (above - below) / (2 * h),
                 new_bend = (above - 2 * value + below) / h;
    const double new_slope = (ratio * ratio * new_central - central) / (ratio * ratio - 1);
    const double jump = fabs(ratio * new_bend - bend) / (ratio - 1),
                 moved = fabs(new_slope - slope);
    const double error = fmax(fmax(moved, jump / 2), precision->epsilon * fabs(value) / h);
    if (isfinite(moved) && error < best.error)
      best = (struct estimate){new_slope, error};
    if (best.error < precision->tolerance / 10 * fmax(fabs(best.slope), least_scale))
      break;
    central = new_central, bend = new_bend, slope = new_slope;
  }
  return best;
}

/* What the plain function does at a point. */
struct reference {
  double value, left, scale, *gradient;
  int is_reliable, is_flat;
};

static struct reference refer(double *x) {
  struct reference found = {.gradient = calloc(judged->inputs, sizeof(double))};
  left = 0;
  found.value = judged->value(x);
  found.left = left;
  const double least_scale = precision->least_scale * fmax(1, fabs(found.value));
  double largest = 0, error = 0, direction[judged->inputs];
  for (int i = 0; i < judged->inputs; i++) {
    memset(direction, 0, sizeof direction);
    direction[i] = 1;
    const struct estimate each = difference(x, direction, found.value, least_scale);
    found.gradient[i] = each.slope;
    largest = fmax(largest, fabs(each.slope)), error = fmax(error, each.error);
  }
  found.scale = fmax(largest, least_scale);
  found.is_reliable = isfinite(found.value) && error < precision->tolerance / 4 * found.scale;
  found.is_flat = largest < 50 * precision->tolerance * found.scale;
  return found;
}

static void expect_effects(const char *mode, const double *x, double primal,
                           const struct reference *want) {
  const double allowed = precision->agreement * fmax(want->scale, fmax(1, fabs(want->value)));
  expect(primal, want->value, allowed, "the primal of %s mode", mode);
  expect(left, want->left, allowed + precision->agreement * fabs(want->left),
         "the memory left by %s mode", mode);
  for (int i = 0; i < judged->inputs; i++)
    expect(x[i], fuzz_point[i], 0, "after %s mode, input %d", mode, i);
}

static void hold_against(const double *x, const struct reference *want) {
  const int n = judged->inputs;
  const double allowed = precision->tolerance * want->scale;
  const double close = precision->agreement * want->scale;
  double reverse[n], again[n], start[n], direction[n], primal = want->value;
  memset(reverse, 0, sizeof reverse);
  left = 0;
  judged->gradient(x, reverse, &primal);
  expect_effects("reverse", x, primal, want);
  for (int i = 0; i < n; i++)
    expect(reverse[i], want->gradient[i], allowed, "in reverse mode, derivative %d", i);

  for (int i = 0; i < n; i++) {
    memset(direction, 0, sizeof direction);
    direction[i] = 1, left = 0;
    const double forward = judged->tangent(x, direction, &primal);
    expect_effects("forward", x, primal, want);
    expect(forward, want->gradient[i], allowed, "in forward mode, derivative %d", i);
    expect(forward, reverse[i], close, "against reverse mode, forward derivative %d", i);
  }

  /* The second calls start from shadows that are nowhere zero. */
  double along = 0;
  for (int i = 0; i < n; i++)
    direction[i] = draw(), again[i] = start[i] = want->scale * draw();
  for (int i = 0; i < n; i++)
    along += reverse[i] * direction[i];
  judged->gradient(x, again, &primal);
  for (int i = 0; i < n; i++)
    expect(again[i] - start[i], reverse[i], close, "in a second call, derivative %d", i);
  expect(judged->tangent(x, direction, &primal), along, close * n, "a directional derivative");
}

enum special { ZEROS, ONES, IDENTITIES, DIAGONAL, TRIANGULAR, SYMMETRIC, WHOLE, SPARSE, SPECIALS };

static double special_entry(enum special kind, int row, int column, double own, double mirrored) {
  switch (kind) {
  case IDENTITIES:
    return row == column;
  case DIAGONAL:
    return row == column ? own : 0;
  case TRIANGULAR:
    return row >= column ? own : 0;
  case SYMMETRIC:
    return row >= column ? own : mirrored;
  default:
    return own;
  }
}

static void draw_special(enum special kind, double *x) {
  for (int i = 0; i < judged->inputs; i++) {
    const double any = draw();
    x[i] = kind == ZEROS || (kind == SPARSE && draw() < 0) ? 0
           : kind == ONES                                  ? 1
           : kind == WHOLE                                 ? trunc(2 * any)
                                                           : any;
  }
  int first, order, read;
  for (const char *rest = judged->squares; sscanf(rest, "%d %d%n", &first, &order, &read) == 2;
       rest += read)
    for (int j = 0; j < order; j++)
      for (int i = 0; i < order; i++) {
        double *entry = &x[first + i + order * j];
        *entry = special_entry(kind, i, j, *entry, x[first + j + order * i]);
      }
}

/* Where several kinks meet, a function may have a slope along each axis and yet no gradient. It may
   also take another course only while inputs are equal, so in the last round those move together. */
static int has_gradient(double *x, const struct reference *want) {
  double direction[judged->inputs];
  for (int round = 0; round < 4; round++) {
    double along = 0;
    for (int i = 0; i < judged->inputs; i++) {
      int first = 0;
      while (x[first] != x[i])
        first++;
      if (round < 3)
        direction[i] = draw();
      else
        direction[i] = direction[first];
      along += want->gradient[i] * direction[i];
    }
    const struct estimate found = difference(x, direction, want->value, want->scale);
    if (!(fabs(found.slope - along) + found.error <
          precision->tolerance * want->scale * judged->inputs))
      return 0;
  }
  return 1;
}

/* How far the slope by input `held` is from that at the point, once the others move a little. It is
   NaN if differences cannot tell. */
static double drift(double *x, const struct reference *want, int held, const double *away,
                    double distance) {
  const int n = judged->inputs;
  double origin[n], axis[n];
  memcpy(origin, x, sizeof origin);
  for (int i = 0; i < n; i++)
    axis[i] = i == held, fuzz_point[i] = x[i] += i == held ? 0 : distance * away[i];
  const struct estimate found = difference(x, axis, judged->value(x), want->scale);
  memcpy(x, origin, sizeof origin), memcpy(fuzz_point, origin, sizeof origin);
  const double change = fabs(found.slope - want->gradient[held]);
  return 100 * fmax(found.error, precision->tolerance * want->scale) < change ? change : NAN;
}

/* A function may have a gradient at a point and yet not be smooth there, as the least in magnitude
   of x, y and y z has at 0. It is then right to follow the branch that ran. The sign of that is a
   slope that keeps its distance from the gradient as points come nearer. */
static int has_jumping_slope(double *x, const struct reference *want) {
  double away[judged->inputs];
  for (int i = 0; i < judged->inputs; i++)
    away[i] = draw();
  for (int i = 0; i < judged->inputs; i++) {
    const double far = drift(x, want, i, away, 4e-2);
    if (!isnan(far) && fabs(drift(x, want, i, away, 8e-3) - far) < far / 10)
      return printf("the slope by input %d jumps\n", i), 1;
  }
  return 0;
}

/* Their numbers go on from those of the ordinary points. */
static void judge_special_points(double *x) {
  is_special = 1;
  for (enum special kind = 0; kind < SPECIALS; kind++) {
    point = POINTS_TRIED + kind;
    draw_special(kind, x);
    memcpy(fuzz_point, x, judged->inputs * sizeof *x);
    printf("trying point %d\n", point), fflush(stdout);
    const struct reference want = refer(x);
    if (want.is_reliable && has_gradient(x, &want) && !has_jumping_slope(x, &want))
      hold_against(x, &want);
    free(want.gradient);
  }
}

/* Where the numbers cannot be judged, a crash or a refusal still can. */
static void run_requests(const double *x) {
  double shadow[judged->inputs], primal;
  memset(shadow, 0, sizeof shadow);
  judged->tangent(x, shadow, &primal);
  judged->gradient(x, shadow, &primal);
}

int main(int count, char **arguments) {
  for (judged = fuzz_cases; count < 2 || judged->seed != atol(arguments[1]); judged++)
    if (judged->seed < 0)
      return fprintf(stderr, "usage: %s SEED [plain|special]\n", arguments[0]), 2;
  precision = judged->is_single ? &singles : &doubles;
  const int is_plain = count > 2 && strcmp(arguments[2], "plain") == 0;
  const size_t bytes = judged->inputs * sizeof(double);
  double *x = malloc(bytes);
  fuzz_point = malloc(bytes);
  for (int lane = 0; lane < 3; lane++)
    fuzz_unjudged[lane] = calloc(1, bytes);
  int good = 0, flat = 0;
  for (point = 0; point < POINTS_TRIED && good < POINTS_NEEDED; point++) {
    for (int i = 0; i < judged->inputs; i++)
      x[i] = i ? draw() : FUZZ_FIRST;
    memcpy(fuzz_point, x, bytes);
    const struct reference want = refer(x);
    if (point == 0)
      printf("the plain function gives %.12g\n", want.value), fflush(stdout);
    if (!is_plain && want.is_reliable)
      hold_against(x, &want);
    else if (!is_plain && point == 0)
      run_requests(x);
    good += want.is_reliable && !want.is_flat, flat += want.is_reliable && want.is_flat;
    free(want.gradient);
  }
  if (count > 2 && !is_plain)
    judge_special_points(x);
  free(x);
  if (good == POINTS_NEEDED)
    return puts("right"), 0;
  puts(2 * flat > POINTS_TRIED ? "unsure: the function is flat" : "unsure: differences disagree");
  return 1;
}
