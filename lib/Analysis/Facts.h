// What is known of the types of the bytes in one object or one integer.
#ifndef LIGASE_ANALYSIS_FACTS_H
#define LIGASE_ANALYSIS_FACTS_H

#include "Analysis/PointsTo.h"

namespace ligase {

/// Kinds of number, as bits.
enum Kinds : uint8_t {
  FloatKind = 1,
  DoubleKind = 2,
  LongDoubleKind = 4,
  AddressKind = 8,
  IntegerKind = 16,
  /// A float of another width, which is also taken for a float, a double and an address.
  OddKind = 32,
  RealKinds = FloatKind | DoubleKind | LongDoubleKind,
};

int64_t bytesOfKind(unsigned Kind);

/// Numbers of one kind start at the offsets of `Where` from `Begin` up to `End`.
///
/// An index has no bounds that the analysis can see, so an array in a structure
/// seems to cover the whole structure. Such a fact is firm only where the array
/// starts, and yields elsewhere to facts that are.
struct Fact {
  enum class Firm : uint8_t { Nowhere, AtStart, Everywhere };

  uint8_t Kind;
  Firm IsFirm;
  Offset Where;
  int64_t Begin = -UnknownLength, End = UnknownLength;

  /// Numbers with gaps between them are members of an array's elements, and firm in each.
  static Fact repeating(unsigned Kind, Offset Where) {
    return {uint8_t(Kind), Where.Stride > bytesOfKind(Kind) ? Firm::Everywhere : Firm::AtStart,
            Where};
  }
};

/// The kinds that are seen at some place, by how firm the evidence is.
struct Evidence {
  unsigned Firm = 0, All = 0;

  void add(unsigned Kind, bool IsFirm) { All |= Kind, Firm |= IsFirm ? Kind : 0; }
  void operator|=(Evidence Other) { Firm |= Other.Firm, All |= Other.All; }
  /// The kinds among `Mask` that count.
  unsigned best(unsigned Mask = ~0U) const { return (Firm & Mask ? Firm : All) & Mask; }
};

class Facts {
public:
  /// Returns whether it was news.
  bool add(Fact New);

  /// Learns that its `Length` bytes at `To` are those of `Source` at `From`. Numbers that end at
  /// `Least` or before are not among them.
  bool learn(Offset To, const Facts &Source, Offset From, int64_t Length,
             int64_t Least = -UnknownLength);

  /// The numbers that overlap the `Length` bytes at `Where`.
  Evidence overlapping(Offset Where, int64_t Length) const;

  ArrayRef<Fact> all() const { return List; }

private:
  SmallVector<Fact, 2> List;
  /// The kinds that had too many facts, and now have one.
  unsigned Merged = 0;
};

} // namespace ligase

#endif
