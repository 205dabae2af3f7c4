// What do the bytes of an untyped move, or of an integer, really hold?
//
// Evidence comes from typed accesses, declared types and integer arithmetic, and travels both ways
// along every move, across calls. It chooses widths and fast code. It never outvotes `FloatBits`
// or `AddressInfo`: what they find in a value is there, whatever else the value may hold. With no
// evidence, or with evidence for floats of two widths, the answer says so and the move is refused.
#ifndef LIGASE_ANALYSIS_TYPES_H
#define LIGASE_ANALYSIS_TYPES_H

#include "Analysis/Facts.h"
#include "Analysis/FloatBits.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace ligase {

/// Whether values of this type may hold something else than it says.
inline bool isUntyped(Type *Ty) {
  return containsType(Ty, [](Type *T) { return T->isIntegerTy() && !T->isIntegerTy(1); });
}

enum class Content : uint8_t { Unknown, Real, Address, Integer };

/// What a memcpy, memmove or memset carries.
struct MoveLayout {
  enum class Status : uint8_t { Known, NoEvidence, Conflict };

  Status Is = Status::Known;
  /// One `rt::Granule` for each byte, repeated over the move.
  std::string Granules;

  /// Both ends have offsets that are counted in bytes, so the move may begin inside a float.
  bool MayCut = false;

  bool hasReals() const { return Granules.find_first_of("fdxwhvu") != std::string::npos; }
  bool hasOthers() const { return Granules.find_first_of("mwhu") != std::string::npos; }
};

class TypeInfo {
public:
  /// `Matters` says which values of type `float` count as evidence of one. It is given
  /// null for a declaration.
  TypeInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const FloatBits &Bits,
           function_ref<bool(const Value *)> Matters);

  /// What a value of any type but an aggregate holds.
  Content contentOf(const Value &V) const;
  /// What a store leaves in memory.
  Content contentOf(const StoreInst &Store) const;

  /// The type of the floats that an integer, or the integers of an aggregate,
  /// carry; null if it is not known.
  Type *realsIn(const Value &V) const;

  /// Whether a word holds a double at some times, and at others a float with nothing beside it.
  bool isFloatOrDouble(const Value &V) const;
  /// Whether the derivative of the stored value goes to memory with it.
  bool takesDerivative(const StoreInst &Store) const;

  /// Whether the words of a value hold doubles, or pairs of floats, at some times or places and
  /// addresses at others. It then has both a derivative and a shadow.
  bool isWord(const Value &V) const;
  /// For such a value, the words that may be an address, and those that may hold floats. Where both
  /// may be, the bits tell at run time.
  std::pair<ByteMask, ByteMask> addressesAndRealsIn(const Value &V) const;
  /// The same with floats of several widths, or in an integer that is not 64 bits wide.
  bool isAmbiguous(const Value &V) const;

  /// Whether a store may put back a piece of a float that the program took apart.
  bool mayStoreFragment(const StoreInst &Store) const;

  MoveLayout layoutOf(const MemIntrinsic &Move) const;

  /// What the program keeps in the `Length` bytes at `Address`, at any time.
  Evidence at(const Value &Address, int64_t Length) const;
  Evidence at(Pointee Place, int64_t Length) const {
    return OfObject[Place.Object].overlapping(Place.Where, Length);
  }
  /// The kinds that are anywhere in an object.
  unsigned kindsIn(ObjectId Id) const;

private:
  class Collector;

  /// Values that hold the same bits share their facts.
  const Facts *factsOf(const Value &V) const;
  Evidence evidenceFor(const Value &V) const;
  /// Whether a float carries an address, or a pointer a float.
  bool isDisguised(const Value &V) const;

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const FloatBits &Bits;
  EquivalenceClasses<const Value *> SameBits;
  std::vector<Facts> OfObject;
  /// By the leader of each class of values, and by each move.
  std::unordered_map<const Value *, Facts> OfValue;
};

} // namespace ligase

#endif
