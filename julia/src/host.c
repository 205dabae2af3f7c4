// What the plugin's runtime asks of a host whose exceptions are long jumps. It is compiled into
// each derivative's library. A task stays on its thread while it is in a derivative, but other
// tasks may run there in between.
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// Tells the tasks apart.
void *ligase_task(void);
/// From `heap.c`.
void ligase_expose_steps(void);

/// The objects that differentiated code has allocated on a thread, since no call ran there.
typedef struct {
  void **objects;
  size_t count, room, calls;
} Allocations;

/// Ranges of addresses, in order and apart.
typedef struct {
  const struct {
    uintptr_t first, last;
  } *spans;
  size_t count;
} SpanList;

/// The texts of lib/Julia/CallPlaces.h for the calls that are under way, as far as they fit.
enum { MostPlaces = 64 };
typedef struct {
  size_t depth;
  const char *texts[MostPlaces];
} Places;

/// The start of Julia's object of this name, which each call has.
typedef struct {
  Places *places;
  SpanList unwritable, unreadable;
  uint64_t fingerprint;
  Allocations *allocations;
  size_t cursor, kept_zeros, open_tries;
  void *heap;
} Monitor;

typedef struct Thread Thread;

/// Julia sets these.
struct {
  /// Throws a `DifferentiationError`.
  void (*fail)(const char *message);
  uint64_t (*inspect)(Monitor *monitor, int32_t sight, void **objects, int32_t count);
  void (*review)(Monitor *monitor, void *result);
  void (*serve_rule)(Monitor *monitor, int64_t call, int64_t job, double **vectors);
  void (*dispatch)(Monitor *monitor, void *operand);
  /// The `ligase_own_thread` of this library, or of one with which it shares its calls.
  Thread *(*thread)(void);
} ligase_julia;

/// Something that a task's derivative must give back. Without a `release` it only marks the
/// start of a call.
typedef struct Held {
  struct Held *earlier;
  void *task, *block, *more;
  void (*release)(void *block, void *more);
} Held;

/// The calls that are running on a thread. Its address marks the start of each.
struct Thread {
  Held *latest;
  Allocations allocations;
  /// The answer of `ligase_monitor` for the task that asked last.
  void *task;
  Monitor *monitor;
};

Thread *ligase_own_thread(void) {
  static _Thread_local Thread own;
  return &own;
}

static Thread *thread(void) {
  static _Thread_local Thread *known;
  if (!known)
    known = ligase_julia.thread();
  return known;
}

void __ligase_host_stop(const char *format, va_list values) {
  static _Thread_local char message[1 << 14];
  vsnprintf(message, sizeof message, format, values);
  ligase_julia.fail(message);
}

void __ligase_host_hold(void (*release)(void *, void *), void *block, void *more) {
  Held *held = malloc(sizeof *held);
  if (!held) {
    ligase_julia.fail("out of memory");
    return;
  }
  *held = (Held){thread()->latest, ligase_task(), block, more, release};
  thread()->latest = held;
}

/// Removes this task's latest entry for `block`, or with null its latest of all.
static Held take(const void *block) {
  const void *task = ligase_task();
  for (Held **link = &thread()->latest; *link; link = &(*link)->earlier) {
    Held *held = *link;
    if (held->task == task && (!block || held->block == block)) {
      const Held taken = *held;
      *link = held->earlier;
      free(held);
      return taken;
    }
  }
  return (Held){.block = thread()};
}

void __ligase_host_drop(void *block) { take(block); }

/// The start of the runtime's record of a note that it has printed.
typedef struct Note {
  const struct Note *earlier;
} Note;

/// The runtime's list of them, of which each library has its own, and the one that Julia keeps for
/// all.
const Note *printed_notes __asm__("__ligase_printed_shortcuts");
const Note **ligase_all_notes;

static size_t count_notes(const Note *note) {
  size_t count = 0;
  for (; note; note = note->earlier)
    ++count;
  return count;
}

/// Makes both lists the longer one, so that a place is told of once. Derivatives that run at the
/// same time may repeat a note.
static void share_notes(void) {
  const Note *own = __atomic_load_n(&printed_notes, __ATOMIC_ACQUIRE),
             *all = __atomic_load_n(ligase_all_notes, __ATOMIC_ACQUIRE);
  if (own == all)
    return;
  if (count_notes(own) > count_notes(all))
    __atomic_store_n(ligase_all_notes, own, __ATOMIC_RELEASE);
  else
    __atomic_store_n(&printed_notes, all, __ATOMIC_RELEASE);
}

void ligase_request(void **arguments);

void ligase_call(void **arguments, Monitor *monitor) {
  __ligase_host_hold(NULL, thread(), monitor);
  thread()->task = NULL;
  monitor->allocations = &thread()->allocations;
  ++monitor->allocations->calls;
  monitor->cursor = monitor->allocations->count;
  share_notes();
  ligase_request(arguments);
}

static void end_call(void) {
  share_notes();
  thread()->task = NULL;
  Allocations *list = &thread()->allocations;
  if (--list->calls > 0)
    return;
  free((void *)list->objects);
  *list = (Allocations){0};
}

Monitor *ligase_monitor(void) {
  void *task = ligase_task();
  Thread *running = thread();
  for (const Held *held = running->latest; held && running->task != task; held = held->earlier)
    if (held->task == task && held->block == running) {
      running->task = task;
      running->monitor = held->more;
    }
  return running->monitor;
}

void **ligase_heap(void) { return &ligase_monitor()->heap; }

void ligase_fail(const char *message) { ligase_julia.fail(message); }

void *ligase_note_allocation(void *object) {
  Allocations *list = &thread()->allocations;
  if (list->count == list->room) {
    const size_t room = 2 * list->room + 64;
    void **grown = (void **)realloc((void *)list->objects, room * sizeof *grown);
    if (!grown) {
      ligase_julia.fail("out of memory");
      return object;
    }
    list->objects = grown;
    list->room = room;
  }
  return list->objects[list->count++] = object;
}

/// Ends the call that has just returned.
void ligase_finish(void) {
  if (*ligase_heap()) {
    const Held held = take(*ligase_heap());
    held.release(held.block, held.more);
  }
  take(thread());
  end_call();
}

/// Releases what the call that an exception has just left still held.
void ligase_unwind(void) {
  for (Held held = take(NULL); held.block != thread(); held = take(NULL))
    held.release(held.block, held.more);
  end_call();
}

enum { Record, Tangent, Forward, Reverse };

/// The start of a ticket of lib/Library/Parts.h. A call's record starts with a job of 0.
typedef struct Ticket {
  size_t job;
  struct Ticket *operand;
  size_t width;
  void *context, *frame;
  void (*code)(struct Ticket *ticket);
} Ticket;

/// Runs a sweep of this library, which is a part.
void ligase_enter(Ticket *ticket) {
  share_notes();
  ligase_request((void **)ticket);
  share_notes();
}

/// Julia finds the code for a call. A reverse sweep at any order has it from the forward one.
void __ligase_host_dispatch(Ticket *outermost, void *world) {
  (void)world;
  if (!outermost)
    return;
  const Ticket *inner = outermost;
  while (inner->job == Tangent || inner->job == Forward)
    inner = inner->operand;
  share_notes();
  if (inner->job == Record) {
    ligase_expose_steps();
    ligase_julia.dispatch(ligase_monitor(), outermost);
  } else if (inner->code) {
    outermost->code = inner->code;
    outermost->code(outermost);
  }
  share_notes();
}

uint64_t ligase_inspect(int32_t sight, void **objects, int32_t count) {
  ligase_expose_steps();
  return ligase_julia.inspect(ligase_monitor(), sight, objects, count);
}

void ligase_review(void *result) { ligase_julia.review(ligase_monitor(), result); }

void ligase_serve_rule(int64_t call, int64_t job, double *first, double *second, double *third,
                       double *fourth) {
  ligase_julia.serve_rule(ligase_monitor(), call, job, (double *[]){first, second, third, fourth});
}

void ligase_admit(bool reaches_argument) {
  if (reaches_argument)
    ligase_julia.fail("dynamic dispatch, or another call into Julia's runtime, can reach an active "
                      "argument through a global or a constant; make the call type-stable, or "
                      "differentiate at a copy of the argument");
}

void ligase_refuse_opaque_closure(void) {
  ligase_julia.fail("an opaque closure is called, whose code is hidden; use a plain closure");
}

void ligase_refuse_rethrow(void) {
  ligase_julia.fail(
      "rethrow() is called outside of the catch block's own function; use rethrow(e)");
}

void ligase_note_result(double result) {
  uint64_t bits = 0;
  memcpy(&bits, &result, sizeof bits);
  Monitor *monitor = ligase_monitor();
  const uint64_t mixed = (monitor->fingerprint ^ bits) * 0x9E3779B97F4A7C15U;
  monitor->fingerprint = mixed ^ mixed >> 32;
}

void ligase_enter_place(const char *text) {
  Places *places = ligase_monitor()->places;
  if (places->depth < MostPlaces)
    places->texts[places->depth] = text;
  ++places->depth;
}
void ligase_leave_place(void) { --ligase_monitor()->places->depth; }

void ligase_enter_try(void) { ++ligase_monitor()->open_tries; }
void ligase_leave_try(int count) { ligase_monitor()->open_tries -= count; }

void ligase_keep_zero(void) { ++ligase_monitor()->kept_zeros; }
size_t ligase_kept_zeros(void) { return ligase_monitor()->kept_zeros; }

static bool contains(const SpanList *list, const void *address) {
  size_t low = 0, high = list->count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (list->spans[middle].last < (uintptr_t)address)
      low = middle + 1;
    else
      high = middle;
  }
  return low < list->count && list->spans[low].first <= (uintptr_t)address;
}

void ligase_check_read(const void *address) {
  if (contains(&ligase_monitor()->unreadable, address))
    ligase_julia.fail("the function reaches an active argument through a global, or a shadow "
                      "through its constants; pass a copy of that argument, or a new shadow");
}

void ligase_check_write(const void *address) {
  ligase_check_read(address);
  if (contains(&ligase_monitor()->unwritable, address))
    ligase_julia.fail("the function writes to memory that it can reach twice, through its "
                      "arguments, what it captures or a global, and not with one shadow; pass a "
                      "copy, or give both arguments the same shadow");
}

// What the plugin must not see through.
static double some_float;
double *ligase_some_memory = &some_float;
void *ligase_outside(void *address) { return address; }
double ligase_detach(double x) { return x; }
void ligase_deliver_double(double *to, double x) { *to = x; }
void ligase_deliver_float(float *to, float x) { *to = x; }

// The plugin has no rules for these, and so refuses their active arguments.
void ligase_assume_constant_dynamic(const void *object, double x) { (void)object, (void)x; }
void ligase_assume_constant_rule(const void *object, double x) { (void)object, (void)x; }
void ligase_assume_constant_task(const void *object, double x) { (void)object, (void)x; }
void ligase_assume_constant_table(const void *object, double x) { (void)object, (void)x; }
void ligase_assume_constant_runtime(const void *object, double x) { (void)object, (void)x; }
void ligase_assume_symmetric(const void *matrix) { (void)matrix; }
void ligase_assume_narrow(double x) { (void)x; }
void ligase_assume_half(double x) { (void)x; }
void ligase_assume_whole(double exponent) { (void)exponent; }
