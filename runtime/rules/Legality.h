// Did the library carry out a call whose arguments the standard does not allow?
//
// A rule may leave the shadows alone only if it did not. LAPACK's drivers say so in `info`, and its
// auxiliary routines check nothing. BLAS returns no verdict. There, arguments that no library
// accepts mean that nothing was done, and for those that some accept, a small call finds out.
#ifndef LIGASE_RUNTIME_RULES_LEGALITY_H
#define LIGASE_RUNTIME_RULES_LEGALITY_H

#include "linalg/Number.h"

namespace ligase::rt {

/// Operands of order 2, on which a routine changes its output if it accepts the user's flags. It
/// may not with a unit diagonal and nothing beside it, and then has no derivative to lose.
template <class T> class Probe {
public:
  Probe() {
    for (Index I = 0; I < Length; ++I)
      Input[I] = Output[I] = Filling;
  }

  // Zeros stay, since libraries disagree on a leading dimension of 0.
  static Index size(Index Given) { return Given == 0 ? 0 : 2; }
  static Index stride(Index Given) { return Given == 0 ? 0 : Length / 2; }

  template <class S> const S *input() const { return reinterpret_cast<const S *>(Input); }
  T *output() { return Output; }

  bool hasChanged() const {
    bool Changed = false;
    for (const T &Entry : Output)
      Changed |= !(Entry == Filling);
    return Changed;
  }

private:
  static constexpr Index Length = 10;
  static constexpr T Filling = 3;

  T Input[Length], Output[Length];
};

/// Whether OpenBLAS may hand a call to a direct kernel before it checks the leading dimensions.
template <class T> LIGASE_INLINE bool mayRunDirectly(Layout Order) {
  return sizeof(T) == sizeof(float) && Order == Layout::RowMajor;
}

[[noreturn]] LIGASE_INLINE void stopAtIllegalCall(const char *Record) {
  stop("cannot differentiate a call of '%s' that the library may have carried out although its "
       "manual forbids the arguments; check the flags, the sizes and the leading dimensions",
       Record);
}

} // namespace ligase::rt

#endif
