// Does a Fortran procedure take an argument by address or by descriptor?
//
// Its type says `ptr` for both, but its body tells, until the optimiser has erased the types of its
// addresses. So the answers are noted as attributes, which also carry them to the linker. Where the
// body does not tell, neither does the answer.
#ifndef LIGASE_REQUEST_FORTRANDUMMIES_H
#define LIGASE_REQUEST_FORTRANDUMMIES_H

#include "Request/FortranDescriptors.h"

namespace ligase::fortran {

struct Dummy {
  /// Evidence for a later one overrules that for an earlier one.
  enum class Passing : uint8_t {
    Unused,
    /// It is only handed on, to code that is out of sight.
    Unknown,
    Address,
    Descriptor,
    /// Or a pointer: a descriptor whose bounds matter, and which may be redefined.
    Allocatable,
  };

  Passing By = Passing::Unused;
  /// The rank is known of a descriptor alone.
  Form Known;

  bool takesDescriptor() const { return By >= Passing::Descriptor; }
};

/// Notes the dummies of all procedures in `M`, which must be just as flang emitted it.
void noteDummies(Module &M);

/// Nothing if `Parameter` was not noted.
std::optional<Dummy> dummyOf(const Argument &Parameter);

/// The same notes serve for the arguments of a call.
Attribute noteOf(LLVMContext &Context, Dummy Noted);
std::optional<Dummy> notedIn(AttributeSet Attributes);

} // namespace ligase::fortran

#endif
