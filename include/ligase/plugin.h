/* The symbols that the plugin answers. They have names of their own, so that a program may also
   declare Enzyme's in any way it likes. Include <ligase/ligase.h> or <ligase/ligase.hpp>. */
#ifndef LIGASE_PLUGIN_H
#define LIGASE_PLUGIN_H

#include <stddef.h>

/* The plugin removes every call of these functions, so one that reaches code generation shows
   that it did not run. */
#ifdef __clang__
#define LIGASE_DETAIL_ANSWERED                                                                     \
  __attribute__((error("the Ligase plugin did not run: compile with -fpass-plugin=Ligase.so, and " \
                       "with -flto also link with -fuse-ld=lld -Wl,--load-pass-plugin=Ligase.so. " \
                       "In CMake, link the target Ligase::Ligase")))
#else
#define LIGASE_DETAIL_ANSWERED                                                                     \
  __attribute__((error("the Ligase plugin needs clang: compile this file with "                    \
                       "clang -fpass-plugin=Ligase.so")))
#endif

/* For each function between the user's call and a request. Inlined with no lines of its own, it
   leaves the request, and so the plugin's diagnostics, at the user's line. */
#ifdef __clang__
#define LIGASE_DETAIL_INLINE inline __attribute__((always_inline, nodebug))
#else
#define LIGASE_DETAIL_INLINE inline __attribute__((always_inline, artificial))
#endif

/* Each copy that the optimiser makes of a request would be differentiated on its own. The first of
   these stands before a loop around one. The second keeps any such loop from being unswitched. */
#ifdef __clang__
#define LIGASE_DETAIL_ROLLED _Pragma("clang loop unroll(disable)")
#define LIGASE_DETAIL_UNCOPIED __attribute__((convergent))
#else
#define LIGASE_DETAIL_ROLLED
#define LIGASE_DETAIL_UNCOPIED
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Any function, as a request takes it. */
typedef void (*ligase_detail_function)(void);

/* A call through a cast escapes the attribute, so the linker's complaint must tell the same. */
#define LIGASE_DETAIL_ENTRY(name)                                                                  \
  __asm__(name "_needs_the_Ligase_plugin") LIGASE_DETAIL_ANSWERED LIGASE_DETAIL_UNCOPIED

void ligase_detail_reverse(ligase_detail_function, ...) LIGASE_DETAIL_ENTRY("__enzyme_autodiff");
void ligase_detail_forward(ligase_detail_function, ...) LIGASE_DETAIL_ENTRY("__enzyme_fwddiff");
void ligase_detail_record(ligase_detail_function, ...) LIGASE_DETAIL_ENTRY("__enzyme_augmentfwd");
void ligase_detail_call_inactive(ligase_detail_function, ...)
    LIGASE_DETAIL_ENTRY("__enzyme_call_inactive");
double ligase_detail_ignore(double) __asm__("__enzyme_ignore_derivatives_needs_the_Ligase_plugin")
    LIGASE_DETAIL_ANSWERED;
void __ligase_reverse(void *tape) LIGASE_DETAIL_ANSWERED;
void __ligase_drop_tape(void *tape) LIGASE_DETAIL_ANSWERED;
void __ligase_checkpoint(long steps, long snapshots, void (*step)(long, void *),
                         void *data) LIGASE_DETAIL_ANSWERED;
/* A negative number of snapshots is a limit in bytes. */
static inline long ligase_detail_limit(size_t bytes) {
  return bytes == 0 ? -1 : bytes > __LONG_MAX__ ? -__LONG_MAX__ : -(long)bytes;
}
size_t __ligase_tape_peak(void) LIGASE_DETAIL_ANSWERED;
void __ligase_release_tape(void) LIGASE_DETAIL_ANSWERED;
/* The text of the latest note since the last call, printed or not, or null. */
const char *__ligase_last_shortcut(void) LIGASE_DETAIL_ANSWERED;

/* `callback`, made to know at compile time that its first argument will be `f`. */
ligase_detail_function __ligase_bind(ligase_detail_function callback, ligase_detail_function f)
    __attribute__((const, nothrow)) LIGASE_DETAIL_ANSWERED;

/* How many derivatives are being taken of the code that calls this. */
long __ligase_implicit_order(void) __attribute__((const, nothrow)) LIGASE_DETAIL_ANSWERED;
/* Prepares to solve by the Jacobian A of an equation, whose residual has just been computed. */
struct ligase_detail_equation;
void *__ligase_implicit_open(const struct ligase_detail_equation *, long flags)
    __attribute__((nothrow)) LIGASE_DETAIL_ANSWERED;
/* y -= inv(A) b */
void __ligase_implicit_solve(void *system, long flags, size_t n, const double *b, double *y)
    __attribute__((nothrow)) LIGASE_DETAIL_ANSWERED;
void __ligase_implicit_close(void *system) __attribute__((nothrow)) LIGASE_DETAIL_ANSWERED;

extern int ligase_detail_const __asm__("enzyme_const");
extern int ligase_detail_unmarked __asm__("enzyme_unmarked");
extern int ligase_detail_dup __asm__("enzyme_dup");
extern int ligase_detail_dupv __asm__("enzyme_dupv");
extern int ligase_detail_out __asm__("enzyme_out");
extern int ligase_detail_interleave __asm__("enzyme_interleave");
extern int ligase_detail_primal_return __asm__("enzyme_primal_return");
extern int ligase_detail_width __asm__("enzyme_width");
extern int ligase_detail_dependences __asm__("enzyme_dependences");
extern int ligase_detail_private __asm__("enzyme_private");
extern int ligase_detail_strong_zero __asm__("enzyme_strong_zero");
extern int ligase_detail_tape __asm__("enzyme_tape");
extern int ligase_detail_not_overwritten __asm__("enzyme_not_overwritten");
extern int ligase_detail_runtime_activity __asm__("enzyme_runtime_activity");

#ifdef __cplusplus
}
#endif

#endif
