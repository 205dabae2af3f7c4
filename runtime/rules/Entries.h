// The functions by which the pass calls a rule. A file that includes this, and then the generated
// rules of a family, defines them for each of its routines.
#ifndef LIGASE_RUNTIME_RULES_ENTRIES_H
#define LIGASE_RUNTIME_RULES_ENTRIES_H

#include "rules/Rules.h"

/// The entry points of one rule in one precision. `Kind` says whether they are inlined.
#define LIGASE_ENTRIES(Name, Rule, T, Kind)                                                        \
  Kind void __ligase_keep_##Name(Context *Ctx, Argument *Given, Layout Order, Index Which,         \
                                 Index IsAfter, Index MayRepeat) {                                 \
    rules::Rule<T>(Given, Order).keep(*Ctx, Which, IsAfter, MayRepeat);                            \
  }                                                                                                \
  Kind void __ligase_span_##Name(Context *, Argument *Given, Layout Order, Index Which,            \
                                 Range *Span) {                                                    \
    *Span = rules::Rule<T>(Given, Order).span(Which);                                              \
  }                                                                                                \
  Kind void __ligase_tangent_##Name(Context *Ctx, Argument *Given, Layout Order) {                 \
    rules::Rule<T>(Given, Order).tangent(*Ctx);                                                    \
  }                                                                                                \
  Kind void __ligase_adjoint_##Name(Context *Ctx, Argument *Given, Layout Order) {                 \
    rules::Rule<T>(Given, Order).adjoint(*Ctx);                                                    \
  }

/// The two modes again, for a rule that can put off steps: in a turn of `Own` unless that is null,
/// and with the members of `Patience`.
#define LIGASE_PUTTING_OFF_ENTRIES(Name, Rule, T)                                                  \
  LIGASE_INLINE_ENTRY void __ligase_turn_of_tangent_##Name(Context *Ctx, Argument *Given,          \
                                                           Layout Order, Lane *Own) {              \
    rules::Rule<T>(Given, Order).tangent(*Ctx, Own);                                               \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_turn_of_adjoint_##Name(                                        \
      Context *Ctx, Argument *Given, Layout Order, Lane *Own, Index Call, Index Operands) {        \
    rules::Rule<T>(Given, Order).adjoint(*Ctx, Own, {Call, Operands});                             \
  }

/// One more, for a routine that finds eigenvectors.
#define LIGASE_SURVEY_ENTRY(Name, Rule, T)                                                         \
  LIGASE_INLINE_ENTRY void __ligase_survey_##Name(Context *Ctx, Argument *Given, Layout Order) {   \
    rules::Rule<T>(Given, Order).survey(*Ctx);                                                     \
  }

/// For one that leaves Schur forms.
#define LIGASE_WATCH_ENTRY(Name, Rule, T)                                                          \
  LIGASE_ENTRY void __ligase_watch_forms_##Name(Context *Ctx, Argument *Given, Layout Order) {     \
    rules::Rule<T>(Given, Order).watch(*Ctx);                                                      \
  }

/// And one for BLAS, which may multiply them.
#define LIGASE_JITTER_ENTRY(Name, Rule, T)                                                         \
  LIGASE_INLINE_ENTRY void __ligase_jitter_##Name(Context *Ctx, Argument *Given, Layout Order,     \
                                                  Index Which) {                                   \
    rules::Rule<T>(Given, Order).jitter(*Ctx, Which);                                              \
  }

/// Three more, for a factorisation or a solve that can be fused.
#define LIGASE_FUSION_ENTRIES(Name, Rule, T)                                                       \
  LIGASE_INLINE_ENTRY void __ligase_fuse_##Name(Context *Ctx, Argument *Given, Layout Order,       \
                                                Index Group) {                                     \
    rules::Rule<T>(Given, Order).fuse(*Ctx, Group);                                                \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_match_##Name(Context *, Argument *Given, Layout Order,         \
                                                 KnownFactors *Known) {                            \
    rules::Rule<T>(Given, Order).match(Known);                                                     \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_disturb_##Name(Context *Ctx, Argument *Given, Layout Order,    \
                                                   Index Group) {                                  \
    rules::Rule<T>(Given, Order).disturb(*Ctx, Group);                                             \
  }

#endif
