// What the plugin's runtime asks of a host whose exceptions are long jumps. It is compiled into
// each derivative's library. A task stays on its thread while it is in a derivative, but other
// tasks may run there in between.
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/// Tells the tasks apart.
void *ligase_task(void);

/// Throws a `DifferentiationError`. Julia sets it.
void (*ligase_fail)(const char *message);

/// Something that a task's derivative must give back. Without a `release` it is only a note, as of
/// the start of a call or of a `try` block.
typedef struct Held {
  struct Held *earlier;
  void *task, *block, *more;
  void (*release)(void *block, void *more);
} Held;

static _Thread_local Held *latest;
static char call_mark, try_mark;

void __ligase_host_stop(const char *format, va_list values) {
  static _Thread_local char message[1 << 14];
  vsnprintf(message, sizeof message, format, values);
  ligase_fail(message);
}

void __ligase_host_hold(void (*release)(void *, void *), void *block, void *more) {
  Held *held = malloc(sizeof *held);
  if (!held) {
    ligase_fail("out of memory");
    return;
  }
  *held = (Held){latest, ligase_task(), block, more, release};
  latest = held;
}

/// Removes this task's latest entry for `block`, or with null its latest of all.
static Held take(const void *block) {
  const void *task = ligase_task();
  for (Held **link = &latest; *link; link = &(*link)->earlier) {
    Held *held = *link;
    if (held->task == task && (!block || held->block == block)) {
      const Held taken = *held;
      *link = held->earlier;
      free(held);
      return taken;
    }
  }
  return (Held){.block = &call_mark};
}

void __ligase_host_drop(void *block) { take(block); }

void ligase_enter_try(void) { __ligase_host_hold(NULL, &try_mark, NULL); }

void ligase_leave_try(int count) {
  while (count-- > 0)
    take(&try_mark);
}

void ligase_request(void **arguments);

void ligase_call(void **arguments) {
  __ligase_host_hold(NULL, &call_mark, NULL);
  ligase_request(arguments);
}

int __real_munmap(void *address, size_t bytes);

/// The runtime maps a window to shadow memory that came without a shadow. A pointer into it may
/// outlive it, so its range is noted.
int __wrap_munmap(void *address, size_t bytes) {
  __ligase_host_hold(NULL, address, (char *)address + bytes - 1);
  return __real_munmap(address, bytes);
}

/// Ends the call that has just returned, unless there is another window to report.
bool ligase_finish(void *window[2]) {
  const Held held = take(NULL);
  window[0] = held.block;
  window[1] = held.more;
  return held.block != &call_mark;
}

/// Releases what the call that an exception has just left still held. Returns whether the
/// exception passed a `try` block.
bool ligase_unwind(void) {
  bool was_in_try = false;
  for (Held held = take(NULL); held.block != &call_mark; held = take(NULL)) {
    was_in_try |= held.block == &try_mark;
    if (held.release)
      held.release(held.block, held.more);
  }
  return was_in_try;
}

// What the plugin must not see through.
void *ligase_outside(void *address) { return address; }
double ligase_detach(double x) { return x; }
void ligase_deliver_double(double *to, double x) { *to = x; }
void ligase_deliver_float(float *to, float x) { *to = x; }

// The plugin has no rules for these, and so refuses their active arguments.
void ligase_assume_symmetric(const void *matrix) { (void)matrix; }
void ligase_assume_narrow(double x) { (void)x; }
void ligase_assume_whole(double exponent) { (void)exponent; }
