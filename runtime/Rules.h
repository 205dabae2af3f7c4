// The rules, as the generator prints them: one class template for each record.
#ifndef LIGASE_RUNTIME_RULES_H
#define LIGASE_RUNTIME_RULES_H

#include "Conditions.h"
#include "Factorisation.h"
#include "Legality.h"

#include "procedures/Bands.h"
#include "procedures/Cholesky.h"
#include "procedures/Eigenvectors.h"
#include "procedures/Estimates.h"
#include "procedures/Indefinite.h"
#include "procedures/LeastSquares.h"
#include "procedures/Norms.h"
#include "procedures/Rotations.h"
#include "procedures/Singular.h"

#include "Rules.inc"

/// The entry points of one rule in one precision.
#define LIGASE_ENTRIES(Name, Rule, T)                                                              \
  LIGASE_INLINE_ENTRY void __ligase_keep_##Name(Context *Ctx, Argument *Given, Layout Order,       \
                                                Index Which, Index IsAfter, Index MayRepeat) {     \
    rules::Rule<T>(Given, Order).keep(*Ctx, Which, IsAfter, MayRepeat);                            \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_span_##Name(Context *, Argument *Given, Layout Order,          \
                                                Index Which, Range *Span) {                        \
    *Span = rules::Rule<T>(Given, Order).span(Which);                                              \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_tangent_##Name(Context *Ctx, Argument *Given, Layout Order) {  \
    rules::Rule<T>(Given, Order).tangent(*Ctx);                                                    \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_adjoint_##Name(Context *Ctx, Argument *Given, Layout Order) {  \
    rules::Rule<T>(Given, Order).adjoint(*Ctx);                                                    \
  }

/// Two more, for a factorisation or a solve that can be fused.
#define LIGASE_FUSION_ENTRIES(Name, Rule, T)                                                       \
  LIGASE_INLINE_ENTRY void __ligase_fuse_##Name(Context *Ctx, Argument *Given, Layout Order,       \
                                                Index Group) {                                     \
    rules::Rule<T>(Given, Order).fuse(*Ctx, Group);                                                \
  }                                                                                                \
  LIGASE_INLINE_ENTRY void __ligase_disturb_##Name(Context *Ctx, Argument *Given, Layout Order,    \
                                                   Index Group) {                                  \
    rules::Rule<T>(Given, Order).disturb(*Ctx, Group);                                             \
  }

#endif
