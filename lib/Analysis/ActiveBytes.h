// Which bytes are those of an active float, to code that does not take them for one?
//
// Such code is a library's function for text or files, or the program's own integer arithmetic.
// Activity alone would name every character that shares an object with active floats, so the types
// of the bytes count too. `LeakInfo` starts from these answers.
#ifndef LIGASE_ANALYSIS_ACTIVEBYTES_H
#define LIGASE_ANALYSIS_ACTIVEBYTES_H

#include "Analysis/Activity.h"
#include "Library/Streams.h"

namespace ligase {

/// The forms in which an active value may travel without its derivative.
struct Encoding {
  bool IsText = false, IsBytes = false;

  explicit operator bool() const { return IsText || IsBytes; }
  void operator|=(Encoding Other) { IsText |= Other.IsText, IsBytes |= Other.IsBytes; }
  bool operator==(const Encoding &) const = default;
};

class ActiveBytes {
public:
  ActiveBytes(const BitGraph &Graph, const TypeInfo &Types, const ActivityInfo &Activity);

  /// Characters beside an array of floats are not taken for floats.
  bool holdsActiveFloats(Pointee Place, int64_t Length) const;
  /// Whether `I` is a load or a cast that gives bits of an active float as an integer.
  bool readsFloatAsInteger(const Instruction &I) const;
  /// Whether `I` looks up a character for some bits of an active float, as a hexadecimal code does.
  bool encodesByTable(const Instruction &I) const;

  /// The forms into which a known function of a library puts the active values that it is given.
  Encoding givenTo(const CallBase &Call) const;
  /// Whether a call prints an address that has a shadow, rather than the text there.
  bool printsAddress(const CallBase &Call) const;
  /// Whether a call puts text or bytes in the place of active floats.
  bool overwritesFloats(const CallBase &Call) const;

  const ActivityInfo &Activity;

private:
  bool writesOutFloats(Pointee Place, int64_t Length) const;
  bool copiesFloats(Pointee Place, int64_t Length) const;
  bool isPieceOfFloat(const Value &V, unsigned Depth) const;
  bool prints(const CallBase &Call) const;

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const TypeInfo &Types;
  /// Whether any call of the request is given a literal format with `%p`.
  bool HasPointerFormat = false;
  /// The objects that came without a shadow, and in which the request stores active floats.
  SmallVector<ObjectId> Scratch;
};

} // namespace ligase

#endif
