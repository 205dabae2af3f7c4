// The calls of Julia's runtime behind `prelude.ll`, which the plugin must not see into.
#include <stdint.h>

void *ijl_get_pgcstack(void);
void ijl_gc_queue_root(const void *object);
void *ijl_apply_generic(void *function, void **arguments, uint32_t count);
void *jl_get_binding_value_seqcst(void *binding);
void ligase_expose_steps(void), *ligase_monitor(void);

void *ligase_task(void) { return ijl_get_pgcstack(); }
uintptr_t ligase_type_tag(const uintptr_t *object) { return object[-1] & ~(uintptr_t)15; }
void *ligase_observe(void *function, void *argument) {
  ligase_expose_steps();
  return ijl_apply_generic(function, &argument, 1);
}
void *ligase_consult(void *function, void *argument) {
  ligase_expose_steps();
  return ijl_apply_generic(function, (void *[]){ligase_monitor(), argument}, 2);
}
void ligase_reach(void *object) { (void)object; }
void *ligase_look_up(void *binding) { return jl_get_binding_value_seqcst(binding); }

// The write barrier. Its timing does not matter while the collector is paused.
void ligase_remember(const uintptr_t *parent) {
  enum { OldAndMarked = 3 };
  if ((parent[-1] & 3) == OldAndMarked)
    ijl_gc_queue_root(parent);
}
