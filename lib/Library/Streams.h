// The program's own code behind a stream.
//
// Input and output pass no derivatives, but the library calls the stream's buffer and facets, whose
// classes may be the program's, or the functions that `fopencookie` was given. Such code is trusted
// only if this module shows that it stores no floats.
#ifndef LIGASE_LIBRARY_STREAMS_H
#define LIGASE_LIBRARY_STREAMS_H

#include "Library/Calls.h"

namespace ligase {

/// The object through which a call of a library reads or writes.
struct StreamOperand {
  enum class Kind : uint8_t { Descriptor, File, Iostream, Buffer };

  Kind Is;
  Value *Stream;

  /// Nothing for the streams of Fortran, and the members of a stream's other classes.
  static std::optional<StreamOperand> of(const CallBase &Call, const CallMeaning &Meaning);
};

/// What one module defines behind its streams.
struct CustomStreams {
  explicit CustomStreams(Module &M);

  /// The virtual tables of its classes of buffer.
  SmallVector<GlobalVariable *> BufferTables;
  /// Those of its buffers and facets, by whether a method may store floats outside the stack.
  SmallVector<GlobalVariable *> HarmlessTables, ComputingTables;
  /// The functions that it may give to `fopencookie`, and that store none.
  SmallVector<Function *> HarmlessCookieFunctions;
  bool HasComputingCookie = false;
};

} // namespace ligase

#endif
