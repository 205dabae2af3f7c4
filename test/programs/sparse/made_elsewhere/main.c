// Factors from before the request, which a file that Ligase cannot see replaces: between requests,
// and between the two sweeps. The seeds lie in the shadow of the solution.
// flags: -lcholmod -lumfpack -lklu
// link: without LTO
#include "../solvers.h"
#include "check.h"

enum { SIDE = 9, N = SIDE * SIDE, LANES = 2 };
void replace_solver(Solver *s, const double *x, int side);
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...);

static void solve(Solver *s, const double *b, double *y) { solve_by(s, b, y); }

// A solve is linear, so its derivatives are known from the library's own solutions.
static int check_adjoint(const char *what, Solver *s, const double *seeds, const double *got) {
  double want[N] = {0};
  for (int j = 0; j < N; j++) {
    double unit[N] = {0}, column[N];
    unit[j] = 1;
    solve_by(s, unit, column);
    for (int i = 0; i < N; i++)
      want[j] += seeds[i] * column[i];
  }
  return check_within(what, check_distance(N, got, want), 1e-13);
}

int main(void) {
  int failures = 0;
  for (Library library = 0; library < LIBRARIES; library++) {
    static Solver s;
    double b[N], y[N], seeds[LANES][N], dy[LANES][N], db[LANES][N];
    open_solver(&s, library, at_zeros, SIDE);
    check_fill(N, b), check_fill(LANES * N, seeds[0]);
    for (int round = 0; round < 2; round++) {
      memcpy(dy, seeds, sizeof dy), memset(db, 0, sizeof db);
      __enzyme_autodiff((void *)solve, enzyme_width, LANES, enzyme_const, &s, enzyme_dup, b, db[0],
                        db[1], enzyme_dup, y, dy[0], dy[1]);
      for (int lane = 0; lane < LANES; lane++)
        failures += check_adjoint("lanes", &s, seeds[lane], db[lane]);
      failures += check_within("seeds left", fabs(dy[0][0]) + fabs(dy[1][N - 1]), 0);
      replace_solver(&s, elsewhere, SIDE);
    }

    memcpy(dy, seeds, sizeof dy), memset(db, 0, sizeof db);
    void *tape = __enzyme_augmentfwd((void *)solve, enzyme_const, &s, b, db[0], y, dy[0]);
    replace_solver(&s, at_zeros, SIDE);
    __enzyme_reverse((void *)solve, enzyme_const, &s, b, db[0], y, dy[0], tape);
    replace_solver(&s, elsewhere, SIDE);
    failures += check_adjoint("split sweeps", &s, seeds[0], db[0]);
    close_solver(&s);
  }
  return failures != 0;
}
