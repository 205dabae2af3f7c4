/* Arrays of doubles on the heap, for the C API. Nothing here is for users. */
#ifndef LIGASE_BLOCKS_H
#define LIGASE_BLOCKS_H

#include <stdio.h>
#include <stdlib.h>

/* `count` doubles, copied from `from`, or zero if that is null. Working on copies lets the
   caller's arrays be the same, or be reached through `data` too. */
static inline double *ligase_detail_copy(size_t count, const double *from) {
  double *block = (double *)calloc(count ? count : 1, sizeof(double));
  if (!block) {
    fprintf(stderr, "ligase: out of memory for %zu doubles\n", count);
    abort();
  }
  for (size_t i = 0; from && i < count; i++)
    block[i] = from[i];
  return block;
}

/* Moves a block to `to`, unless that is null, and frees it. */
static inline void ligase_detail_hand_over(size_t count, double *block, double *to) {
  for (size_t i = 0; to && i < count; i++)
    to[i] = block[i];
  free(block);
}

#endif
