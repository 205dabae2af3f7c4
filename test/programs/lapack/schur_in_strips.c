// The uses of a Schur form are counted also in a loop that is long enough to be cut into strips.
// compiler environment: LIGASE_FINE_STRIPS=1
// levels: O0
// flags: -llapacke -lopenblas
#include "lapack/schur_undefined.c" // NOLINT(bugprone-suspicious-include)
