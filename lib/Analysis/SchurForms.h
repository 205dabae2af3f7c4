// What may a request do with the Schur forms that one call reads or writes?
//
// When unsure, a form may be cut to its triangle. Any change to the prepared functions invalidates
// the answers.
#ifndef LIGASE_ANALYSIS_SCHURFORMS_H
#define LIGASE_ANALYSIS_SCHURFORMS_H

#include "Analysis/RequestInfo.h"

namespace ligase {

struct FormUse {
  /// Those of `rt::SchurUse`.
  int64_t Bits = 0;
  /// The program's own code accesses the form, so only the running program can tell whether it is
  /// cut.
  bool IsWatched = false;
  /// The objects that may hold the form or a copy of some of it.
  DenseSet<ObjectId> Holders;
  /// The values that may be one of its entries, or be made of one alone.
  DenseSet<const Value *> Entries;
  /// If it is watched: the entries that go where they cannot be followed, with no address; and the
  /// calls that may read a part of the form at an address. Otherwise these are in `Bits`.
  DenseSet<std::pair<const Instruction *, const Value *>> Losses;
};

/// Nothing unless the parameter at `Position` of the routine that `Call` calls holds a Schur form.
std::optional<FormUse> findSchurUse(const RequestInfo &Info, const CallBase &Call,
                                    unsigned Position);

} // namespace ligase

#endif
