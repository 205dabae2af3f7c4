#ifndef COUNTERS_H
#define COUNTERS_H

struct costs {
  double calls, flops, allocations, tape_bytes;
};

extern struct costs counted;

#endif
