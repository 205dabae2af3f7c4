// What do the bytes of an untyped move, or of an integer, really hold?
//
// Evidence comes from typed accesses, declared types and integer arithmetic, and
// travels both ways along every move, across calls. With none, or with evidence
// for floats of two widths, the answer says so and the move is refused.
#ifndef LIGASE_ANALYSIS_TYPES_H
#define LIGASE_ANALYSIS_TYPES_H

#include "Analysis/Facts.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace ligase {

enum class Content : uint8_t { Unknown, Real, Address, Integer };

/// What a memcpy, memmove or memset carries.
struct MoveLayout {
  enum class Status : uint8_t { Known, NoEvidence, Conflict };

  Status Is = Status::Known;
  /// One `rt::Granule` for every four bytes, repeated over the move.
  std::string Granules;

  bool hasReals() const { return Granules.find_first_of("fdxwh") != std::string::npos; }
  bool hasOthers() const { return Granules.find_first_of("mwh") != std::string::npos; }
};

class Types {
public:
  /// `Matters` says which values of type `float` count as evidence of one. It is given
  /// null for a declaration.
  Types(const Program &P, const PointsTo &Pointers, function_ref<bool(const Value *)> Matters);

  /// What a value of any type but an aggregate holds.
  Content contentOf(const Value &V) const;
  /// What a store leaves in memory.
  Content contentOf(const StoreInst &Store) const;

  /// The type of the floats that an integer, or the integers of an aggregate,
  /// carry; null if it is not known.
  Type *realsIn(const Value &V) const;

  /// Whether the derivative of the stored value goes to memory with it.
  bool takesDerivative(const StoreInst &Store) const;

  /// Whether an integer holds a double, or two floats, at some times and an address at
  /// others. It then has both a derivative and a shadow, and its bits tell which counts.
  bool isWord(const Value &V) const;
  /// The same with floats of several widths, or in an integer that is not 64 bits wide.
  bool isAmbiguous(const Value &V) const;

  /// Whether a store may put back a piece of a float that the program took apart.
  bool mayStoreFragment(const StoreInst &Store) const;

  MoveLayout layoutOf(const MemIntrinsic &Move) const;

  /// What the program keeps in the `Length` bytes at `Address`, at any time.
  Evidence at(const Value &Address, int64_t Length) const;
  /// The kinds that are anywhere in an object.
  unsigned kindsIn(ObjectId Id) const;

private:
  class Collector;

  /// Values that hold the same bits share their facts.
  const Facts *factsOf(const Value &V) const;
  Evidence evidenceFor(const Value &V) const;

  const Program &P;
  const PointsTo &Pointers;
  EquivalenceClasses<const Value *> SameBits;
  std::vector<Facts> OfObject;
  /// By the leader of each class of values, and by each move.
  std::unordered_map<const Value *, Facts> OfValue;
  /// Integers too narrow for a float that were loaded from where floats are.
  DenseSet<const Value *> Fragments;
};

} // namespace ligase

#endif
