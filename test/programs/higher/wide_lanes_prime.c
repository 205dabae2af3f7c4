// flags: -lopenblas -fopenmp -DWIDTH=17
// A width that has no divisor gives gangs of one lane.
#include "higher/wide_lanes.c" // NOLINT(bugprone-suspicious-include)
