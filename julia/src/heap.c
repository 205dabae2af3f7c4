// Allocates Julia's objects for differentiated code, and hands out again those that have died.
//
// The collector is paused, so nothing is ever freed here. An object is known to be dead in two
// ways: `internals/temporaries.jl` finds the arrays that an iteration of a loop leaves behind, and
// all that a step of a checkpointed loop allocates ends with it. What is in doubt is forgotten,
// and so stays until the derivative returns.
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct {
  size_t length;
  void *data;
} Memory;
void *ijl_get_ptls_states(void);
void *ijl_gc_alloc_typed(void *thread, size_t bytes, void *type);
void *ijl_gc_allocobj(size_t bytes);
Memory *jl_alloc_genericmemory(void *type, size_t length);

// From `host.c`.
void *ligase_note_allocation(void *object);
void **ligase_heap(void);
_Noreturn void ligase_fail(const char *message);
void __ligase_host_hold(void (*release)(void *, void *), void *block, void *more);

enum {
  /// A smaller temporary is not worth following, and a smaller block not worth a system call.
  SmallBytes = 256,
  LargeBytes = 1 << 16,
  PageBytes = 1 << 12,
  MostTemporaries = 128,
  MostLevels = 16,
  BucketBits = 10,
  BatchSize = 64,
};

/// An object, the storage of a `Memory` with that object, or with no type the bytes of a shadow.
typedef struct Block {
  struct Block *next, *next_by_address;
  void *object, *type;
  char *data;
  size_t bytes;
  /// One more than the depth of the step that has allocated it.
  size_t level;
  bool is_resident;
} Block;

typedef struct Batch {
  struct Batch *earlier;
  Block blocks[BatchSize];
} Batch;

/// A `Memory` of plain elements to which no object refers but its arrays.
typedef struct {
  Memory *memory;
  void *type;
  size_t bytes, serial;
  /// What can be used again once it has died, and its shadows that lie on the tape.
  Block *offered, *spares;
  bool is_live;
} Temporary;

/// How a step runs, as lib/Handlers/Allocators/Collected.h has it.
typedef enum { Taped, Plain, Replayed } StepKind;

/// The latest step at one depth of checkpointed loops.
typedef struct {
  const void *loop;
  StepKind kind;
  /// The level that owns what the step allocates, or 0.
  size_t owner;
  Block *blocks;
  /// Something that outlives the step may refer to those.
  bool is_exposed;
} Step;

typedef struct {
  Batch *batches;
  Block *unused;
  /// The dead blocks by their type and size, and those of steps by their address.
  Block *dead[1 << BucketBits], *by_address[1 << BucketBits];
  Block *dead_spares;
  size_t resident_large_blocks;
  /// From the oldest. `latest` is the one that is being allocated, if that is a temporary.
  Temporary temporaries[MostTemporaries], *latest;
  size_t count, serial;
  Step steps[MostLevels];
  size_t depth;
} Heap;

static void *allocate_zeroed(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory)
    ligase_fail("out of memory");
  return memory;
}

static void release_heap(void *block, void *more) {
  (void)more;
  Heap *heap = block;
  while (heap->batches) {
    Batch *batch = heap->batches;
    heap->batches = batch->earlier;
    free(batch);
  }
  free(heap);
}

/// The running call's heap, which is null until it has met a loop that allocates.
static Heap *current_heap(void) { return *ligase_heap(); }

static Heap *need_heap(void) {
  if (!current_heap()) {
    *ligase_heap() = allocate_zeroed(sizeof(Heap));
    __ligase_host_hold(release_heap, current_heap(), NULL);
  }
  return current_heap();
}

// Lists of blocks.

static void push(Block **list, Block *block) {
  block->next = *list;
  *list = block;
}

static Block *pop(Block **list) {
  Block *block = *list;
  if (block)
    *list = block->next;
  return block;
}

static void move_all(Block **from, Block **to) {
  while (*from)
    push(to, pop(from));
}

static Block *new_block(Heap *heap, void *object, void *type, void *data, size_t bytes) {
  Block *block = pop(&heap->unused);
  if (!block) {
    Batch *batch = allocate_zeroed(sizeof *batch);
    batch->earlier = heap->batches;
    heap->batches = batch;
    block = batch->blocks;
    for (size_t i = 1; i < BatchSize; ++i)
      push(&heap->unused, &batch->blocks[i]);
  }
  *block = (Block){.object = object, .type = type, .data = data, .bytes = bytes};
  return block;
}

static size_t bucket_of(const void *address, size_t bytes) {
  return ((uintptr_t)address + bytes) * 0x9E3779B97F4A7C15U >> (64 - BucketBits);
}

// The dead.

static void bury(Heap *heap, Block *block) {
  block->is_resident = block->bytes >= LargeBytes;
  heap->resident_large_blocks += block->is_resident;
  push(&heap->dead[bucket_of(block->type, block->bytes)], block);
}

/// Gives the system the pages of large dead blocks, so that sizes that do not recur cost nothing.
static void make_room(Heap *heap) {
  for (size_t i = 0; heap->resident_large_blocks > 0; ++i)
    for (Block *block = heap->dead[i]; block; block = block->next)
      if (block->is_resident) {
        const size_t skipped = -(uintptr_t)block->data % PageBytes;
        madvise(block->data + skipped, (block->bytes - skipped) & -PageBytes, MADV_DONTNEED);
        block->is_resident = false;
        --heap->resident_large_blocks;
      }
}

/// A dead object of this type and size, or null.
static void *revive(Heap *heap, const void *type, size_t bytes) {
  for (Block **link = &heap->dead[bucket_of(type, bytes)]; *link; link = &(*link)->next)
    if ((*link)->type == type && (*link)->bytes == bytes) {
      Block *block = pop(link);
      heap->resident_large_blocks -= block->is_resident;
      push(&heap->unused, block);
      return block->object;
    }
  if (bytes >= LargeBytes)
    make_room(heap);
  return NULL;
}

// The steps of checkpointed loops.

/// The level that owns what is allocated now, or 0.
static size_t owner_in(const Heap *heap) {
  return heap && heap->depth > 0
             ? heap->steps[(heap->depth < MostLevels ? heap->depth : MostLevels) - 1].owner
             : 0;
}

static void *adopt(Heap *heap, void *object, void *type, void *data, size_t bytes) {
  Block *block = new_block(heap, object, type, data, bytes);
  Block **bucket = &heap->by_address[bucket_of(object, 0)];
  block->level = owner_in(heap);
  block->next_by_address = *bucket;
  *bucket = block;
  push(&heap->steps[block->level - 1].blocks, block);
  return object;
}

/// The link to an object's block, which is null unless a step owns it.
static Block **find_owned(Heap *heap, const void *object) {
  Block **link = &heap->by_address[bucket_of(object, 0)];
  while (*link && (*link)->object != object)
    link = &(*link)->next_by_address;
  return link;
}

size_t ligase_step_depth(void) { return need_heap()->depth; }

/// The step before it at this depth has been reversed by now, or will be run again for that. A loop
/// inside one of its own steps is not replayed, and so its steps are part of that one.
void ligase_begin_step(size_t depth, const void *loop, StepKind kind) {
  Heap *heap = need_heap();
  heap->depth = depth;
  const size_t outer = owner_in(heap);
  heap->depth = depth + 1;
  if (depth >= MostLevels)
    return;
  for (size_t i = 0; i < depth; ++i)
    kind = heap->steps[i].loop == loop ? Taped : kind;
  Step *step = &heap->steps[depth];
  for (Block *block; (block = pop(&step->blocks));) {
    *find_owned(heap, block->object) = block->next_by_address;
    step->is_exposed ? push(&heap->unused, block) : bury(heap, block);
  }
  *step = (Step){.loop = loop, .kind = kind, .owner = kind == Taped ? outer : depth + 1};
}

/// Julia's runtime is about to see objects of the running steps, and may keep them.
void ligase_expose_steps(void) {
  Heap *heap = current_heap();
  for (size_t i = 0; heap && i < heap->depth && i < MostLevels; ++i)
    heap->steps[i].is_exposed = true;
}

void ligase_end_step(int has_thrown) {
  Heap *heap = need_heap();
  if (has_thrown && owner_in(heap) && heap->steps[owner_in(heap) - 1].kind == Replayed)
    ligase_fail("an exception leaves a step of a checkpointed loop and is caught; catch it inside "
                "the step");
  if (has_thrown)
    ligase_expose_steps();
  --heap->depth;
}

/// `parent` has been given a reference to `child`.
void ligase_note_reference(const void *parent, const void *child) {
  Heap *heap = current_heap();
  const Block *inner = owner_in(heap) ? *find_owned(heap, child) : NULL,
              *outer = inner ? *find_owned(heap, parent) : NULL;
  if (!inner || (outer && outer->level >= inner->level))
    return;
  if (heap->steps[inner->level - 1].kind == Replayed)
    ligase_fail("a step of a checkpointed loop leaves a new array or object in an older one, as "
                "push! may; allocate it before the loop and copy into it, or make it part of the "
                "state");
  ligase_expose_steps();
}

// Temporaries.

static void forget(Heap *heap, Temporary *temporary) {
  move_all(&temporary->offered, &heap->unused);
  move_all(&temporary->spares, &heap->unused);
  memmove(temporary, temporary + 1,
          (heap->temporaries + --heap->count - temporary) * sizeof *temporary);
  heap->latest = NULL;
}

static Temporary *find_temporary(Heap *heap, const Memory *memory) {
  for (size_t i = heap ? heap->count : 0; i-- > 0;)
    if (heap->temporaries[i].memory == memory)
      return &heap->temporaries[i];
  return NULL;
}

/// Stands for all the temporaries that are allocated from now on.
size_t ligase_mark(void) { return need_heap()->serial; }

/// It is going where it cannot be followed.
void ligase_pin(const Memory *memory) {
  Heap *heap = current_heap();
  Temporary *temporary = find_temporary(heap, memory);
  if (temporary)
    forget(heap, temporary);
}

/// It survives the sweep that follows.
void ligase_spare(const Memory *memory, size_t mark) {
  Temporary *temporary = find_temporary(current_heap(), memory);
  if (temporary && temporary->serial >= mark)
    temporary->is_live = true;
}

/// The other temporaries since `mark` have died.
void ligase_sweep(size_t mark) {
  Heap *heap = need_heap();
  for (size_t i = heap->count; i > 0 && heap->temporaries[i - 1].serial >= mark; --i) {
    Temporary *temporary = &heap->temporaries[i - 1];
    if (temporary->is_live) {
      temporary->is_live = false;
      continue;
    }
    while (temporary->offered)
      bury(heap, pop(&temporary->offered));
    move_all(&temporary->spares, &heap->dead_spares);
    forget(heap, temporary);
  }
}

// What the plugin says right after an allocation. lib/Handlers/Allocators/Collected.h describes it.

void __ligase_host_offer(void *data) {
  Heap *heap = current_heap();
  Temporary *of = heap ? heap->latest : NULL;
  if (of && data == of->memory->data)
    push(&of->offered, new_block(heap, of->memory, of->type, data, of->bytes));
  else if (of)
    push(&of->offered, new_block(heap, data, NULL, data, of->bytes));
}

void __ligase_host_offer_spare(void *shadow) {
  Heap *heap = current_heap();
  if (heap && heap->latest)
    push(&heap->latest->spares, new_block(heap, shadow, NULL, NULL, 0));
}

void *__ligase_host_dead_spare(void) {
  Heap *heap = current_heap();
  Block *block = heap && heap->latest ? pop(&heap->dead_spares) : NULL;
  if (!block)
    return NULL;
  push(&heap->unused, block);
  return block->object;
}

void __ligase_host_keep(void) {
  Heap *heap = current_heap();
  if (heap && heap->latest)
    forget(heap, heap->latest);
}

// The allocators of `prelude.ll`.

// A shadow comes from here too. No object ever refers to one, so the collector just frees it.
void *ligase_new_object(size_t bytes, void *type) {
  Heap *heap = current_heap();
  void *object = owner_in(heap) ? revive(heap, type, bytes) : NULL;
  if (!object)
    object = ligase_note_allocation(ijl_gc_alloc_typed(ijl_get_ptls_states(), bytes, type));
  return owner_in(heap) ? adopt(heap, object, type, object, bytes) : object;
}

// The plugin must see a Memory's header and its data as two allocations, so they are made
// together and taken in turn. The call that follows each, if any, is for its shadow.
static _Thread_local struct {
  void *header, *data;
} reserved;

void ligase_reserve(void *type, size_t length, size_t bytes, bool may_be_temporary) {
  Heap *heap = current_heap();
  const bool is_owned = owner_in(heap) && bytes > 0,
             is_temporary = heap && may_be_temporary && !is_owned && bytes >= SmallBytes;
  Memory *memory = is_owned || is_temporary ? revive(heap, type, bytes) : NULL;
  // A length whose size has overflowed is left to Julia to refuse.
  if (!memory || memory->length != length)
    memory = ligase_note_allocation(jl_alloc_genericmemory(type, length));
  else if (!may_be_temporary)
    memset(memory->data, 0, bytes);
  reserved.header = memory;
  reserved.data = memory->data;
  if (is_owned)
    adopt(heap, memory, type, memory->data, bytes);
  if (is_temporary && heap->count == MostTemporaries)
    forget(heap, heap->temporaries);
  if (heap)
    heap->latest = is_temporary ? &heap->temporaries[heap->count++] : NULL;
  if (is_temporary)
    *heap->latest =
        (Temporary){.memory = memory, .type = type, .bytes = bytes, .serial = heap->serial++};
}

/// The header of a `Memory` that has no owner, for elements that lie elsewhere. It is buried with a
/// size of 0, so that it is never taken for one with elements of its own.
void ligase_reserve_wrapper(void *type) {
  typedef struct {
    Memory memory;
    void *owner;
  } Wrapper;
  Heap *heap = current_heap();
  Wrapper *wrapper = owner_in(heap) ? revive(heap, type, 0) : NULL;
  if (!wrapper)
    wrapper =
        ligase_note_allocation(ijl_gc_alloc_typed(ijl_get_ptls_states(), sizeof *wrapper, type));
  *wrapper = (Wrapper){0};
  reserved.header = owner_in(heap) ? adopt(heap, wrapper, type, wrapper, 0) : wrapper;
  if (heap)
    heap->latest = NULL;
}

static void *take(void **part, size_t bytes) {
  void *taken = *part;
  *part = NULL;
  if (taken)
    return taken;
  Heap *heap = current_heap();
  taken = heap ? revive(heap, NULL, bytes) : NULL;
  if (!taken)
    taken = ijl_gc_allocobj(bytes);
  return owner_in(heap) ? adopt(heap, taken, NULL, taken, bytes) : taken;
}
void *ligase_take_header(size_t bytes) { return take(&reserved.header, bytes); }
void *ligase_take_data(size_t bytes) { return take(&reserved.data, bytes); }
