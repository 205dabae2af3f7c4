// The program's own code behind a stream.
//
// Input and output pass no derivatives, but the library hands the characters to the stream's
// buffer, whose class may be the program's, or to the functions that `fopencookie` was given.
#ifndef LIGASE_LIBRARY_STREAMS_H
#define LIGASE_LIBRARY_STREAMS_H

#include "Library/Calls.h"

namespace ligase {

/// The object through which a call of a library reads or writes.
struct StreamOperand {
  enum class Kind : uint8_t { Descriptor, File, Iostream, Buffer };

  Kind Is;
  Value *Stream;

  /// Nothing for the streams of Fortran, wide streams, and the members of a stream's other classes.
  static std::optional<StreamOperand> of(const CallBase &Call, const CallMeaning &Meaning);
};

/// What one module defines behind its streams.
struct CustomStreams {
  explicit CustomStreams(Module &M);

  /// The virtual tables of its classes of buffer.
  SmallVector<GlobalVariable *> Tables;
  /// Whether their methods, or the functions of a cookie, may store floats outside the stack.
  bool BuffersStoreFloats = false, CookiesStoreFloats = false;
};

} // namespace ligase

#endif
