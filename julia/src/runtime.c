// The calls of Julia's runtime behind `prelude.ll`, which the plugin must not see into.
#include <stddef.h>
#include <stdint.h>

typedef struct {
  size_t length;
  void *data;
} Memory;
void *ijl_get_pgcstack(void), *ijl_get_ptls_states(void);
void *ijl_gc_alloc_typed(void *thread, size_t bytes, void *type);
void *ijl_gc_allocobj(size_t bytes);
Memory *jl_alloc_genericmemory(void *type, size_t length);
void ijl_gc_queue_root(const void *object);
void *ijl_apply_generic(void *function, void **arguments, uint32_t count);
void *jl_get_binding_value_seqcst(void *binding);
void *ligase_note_allocation(void *object);

void *ligase_task(void) { return ijl_get_pgcstack(); }
uintptr_t ligase_type_tag(const uintptr_t *object) { return object[-1] & ~(uintptr_t)15; }
void *ligase_observe(void *function, void *argument) {
  return ijl_apply_generic(function, &argument, 1);
}
void ligase_reach(void *object) { (void)object; }
void *ligase_look_up(void *binding) { return jl_get_binding_value_seqcst(binding); }

// A shadow comes from here too. No object ever refers to one, so the collector just frees it.
void *ligase_new_object(size_t bytes, void *type) {
  return ligase_note_allocation(ijl_gc_alloc_typed(ijl_get_ptls_states(), bytes, type));
}

// The write barrier. Its timing does not matter while the collector is paused.
void ligase_remember(const uintptr_t *parent) {
  enum { OldAndMarked = 3 };
  if ((parent[-1] & 3) == OldAndMarked)
    ijl_gc_queue_root(parent);
}

// The plugin must see a Memory's header and its data as two allocations, so they are made
// together and taken in turn. The call that follows each, if any, is for its shadow.
static _Thread_local struct {
  void *header, *data;
} reserved;
void ligase_reserve(void *type, size_t length) {
  Memory *memory = ligase_note_allocation(jl_alloc_genericmemory(type, length));
  reserved.header = memory;
  reserved.data = memory->data;
}
static void *take(void **part, size_t bytes) {
  void *taken = *part ? *part : ijl_gc_allocobj(bytes);
  *part = NULL;
  return taken;
}
void *ligase_take_header(size_t bytes) { return take(&reserved.header, bytes); }
void *ligase_take_data(size_t bytes) { return take(&reserved.data, bytes); }
