// Where may an active value come back as a float, by a route that has no derivative?
//
// Libraries turn floats into text, and copy their bytes into strings, streams and files. That is
// harmless until the program reads a float from there again. The analysis follows text and bytes
// from where they leave to where they return. It is blind to order, and takes all files for one, so
// the program also notes at run time what has left, and stops only if that comes back.
#ifndef LIGASE_ANALYSIS_LEAKS_H
#define LIGASE_ANALYSIS_LEAKS_H

#include "Analysis/Activity.h"
#include "Library/Streams.h"

namespace ligase {

class LeakInfo {
public:
  /// How an instruction passes text or bytes on.
  struct Crossing {
    enum class Kind : uint8_t {
      ToMemory,
      ToFile,
      FromFile,
      /// To the last resort of an indirect call.
      OutOfSight
    };

    Kind Is;
    /// The stream, if the run time can tell which file that is.
    std::optional<StreamOperand> Through = {};
  };

  LeakInfo(const BitGraph &Graph, const FloatBits &Bits, const TypeInfo &Types,
           const ActivityInfo &Activity, const CustomStreams &Streams);

  /// There are none unless something returns.
  ArrayRef<Crossing> crossingsAt(const Instruction &I) const;
  /// Whether `I` may make a float of what has left, or a pointer of an address that was printed.
  bool returnsAt(const Instruction &I) const { return Returns.contains(&I); }
  /// Whether it can do so only after the last resort of an indirect call has run, which is seldom.
  bool returnsOnlyFromOutOfSight(const Instruction &I) const {
    return !ReturnsInSight.contains(&I);
  }

  /// Whether `I` is a call that puts text or bytes in the place of active floats, whose shadows
  /// stay.
  bool overwritesFloatsAt(const Instruction &I) const { return Overwrites.contains(&I); }

private:
  class Finder;

  DenseMap<const Instruction *, SmallVector<Crossing, 1>> Crossings;
  DenseSet<const Instruction *> Returns, ReturnsInSight, Overwrites;
};

} // namespace ligase

#endif
