// Which memory may a value point into, and where in it?
//
// This is Andersen's inclusion-based analysis of the whole request, blind to the order of
// instructions and to calling context. Integers are followed too, since they may carry addresses,
// and so is any other value that `AddressInfo` finds to carry one. When unsure it names more
// objects, or a finer stride. A pointer with no object at all is null or of unknown origin, and a
// float that is accessed through it stops the program. Any change to the prepared functions
// invalidates it.
#ifndef LIGASE_ANALYSIS_POINTSTO_H
#define LIGASE_ANALYSIS_POINTSTO_H

#include "Analysis/Pointees.h"
#include "Prepare/Program.h"

#include <deque>
#include <unordered_map>

namespace ligase {

/// All the memory that comes from one place in the program.
struct MemoryObject {
  enum class Kind : uint8_t {
    // Memory that the request did not allocate, by how it was reached:
    Duplicated, ///< through an argument with a shadow,
    Constant,   ///< through one that is marked constant,
    Unmarked,   ///< through one that is neither,
    Outside,    ///< through a global, or a function without a body,
    Library,    ///< or as a library's own, such as the buffer of a stream.
    /// Memory that the user has marked to carry no derivative.
    Inactive,
    /// No memory: it marks an integer as the difference of two addresses.
    Distance,
    Global,
    ReadOnly, ///< A constant global, or a function.
    Stack,
    Heap,
    /// The short strings in one object of the stack or the heap, whose site it shares.
    Characters,
  };

  Kind Is;
  /// The instruction, argument or global that it is known by.
  Value *Site;
  /// Code or memory outside the request may hold its address.
  bool Escapes = false;
  /// The caller can find its shadow afterwards, or a custom rule while it runs.
  bool ReachesCaller = false;
  /// It can be found from memory that came without a shadow, or by code that is out of sight.
  bool IsPublished = false;
  /// It is what a `noalias` parameter of the target points to, and its address is kept nowhere
  /// else. So a byte of it that is written is accessed by no other route.
  bool IsExclusive = false;
  FieldList Fields;
  /// When the solver last added to those.
  unsigned Time = 0;

  /// For characters, the object that they lie in.
  ObjectId Whole = 0;

  bool isForeign() const { return Is <= Kind::Distance; }
  /// Whether it is what an argument of the request points to, rather than leads to.
  bool isArgument() const { return isa_and_nonnull<Argument>(Site); }
  /// Whether a custom rule has given it, with its shadow.
  bool isMadeByRule() const {
    return Is == Kind::Duplicated && isa_and_nonnull<CallBase>(Site) &&
           cast<CallBase>(Site)->hasFnAttr(CustomAttribute);
  }
  bool isOwn() const { return Is >= Kind::Stack; }
};

/// The values that carry an address in a type that is not followed anyway, or in pieces.
struct AddressCarriers {
  DenseMap<const Value *, ByteMask> Bytes;
  /// Those whose address is encoded, so that it may lead to any memory from outside.
  DenseSet<const Value *> Scrambled;
};

class PointsToInfo {
public:
  PointsToInfo(const PreparedProgram &P, const AddressCarriers &Carriers);
  ~PointsToInfo();
  /// Takes in the carriers that have been added.
  void update();

  /// Whether the analysis follows addresses through `V` even if it is no carrier.
  static bool followsAnyway(const Value &V);
  /// The bytes of `V` that carry an address, if its type holds no pointer.
  ByteMask addressBytes(const Value &V) const { return Carriers.Bytes.lookup(&V); }

  /// Bytes that come from foreign memory may or may not be an address. Until they
  /// are used as one, they point to a placeholder for their kind of memory.
  static ObjectId placeholder(MemoryObject::Kind Foreign) { return static_cast<ObjectId>(Foreign); }
  static bool isPlaceholder(ObjectId Id) { return Id < PlaceholderCount; }
  static_assert(unsigned(MemoryObject::Kind::Distance) + 1 == PlaceholderCount);

  /// Whether the request calls parts, as Library/Parts.h has it. All memory from outside is then
  /// taken for the caller's duplicated memory, and so is all that the request lets others find.
  bool isOpen() const { return IsOpen; }

  const PointeeSet &of(const Value *V) const;
  const MemoryObject &operator[](ObjectId Id) const { return Objects[Id]; }
  ObjectId size() const { return Objects.size(); }

  /// Whether `V` may point into an object that satisfies `Test`.
  bool any(const Value *V, function_ref<bool(ObjectId)> Test) const {
    return any_of(of(V), [&](const Pointee &To) { return Test(To.Object); });
  }

  /// The objects in `Roots`, and all that they point to.
  SmallVector<ObjectId> reachableFrom(ArrayRef<ObjectId> Roots) const;
  /// The objects that hold the address of one of `Tables`, and all that they point to.
  SmallVector<ObjectId> behindHoldersOf(ArrayRef<GlobalVariable *> Tables) const;
  /// Calls `Visit` with each place that a call may access through one operand, and its length.
  void forEachPlace(const CallEffects::Access &Of,
                    function_ref<void(Pointee, int64_t)> Visit) const;
  /// Whether two objects may be the same memory.
  bool mayAlias(ObjectId First, ObjectId Second) const;
  bool mayAlias(const Value &First, const Value &Second) const;
  /// Whether a write to one may change what is found in the other.
  bool mayConflict(ObjectId First, ObjectId Second) const;
  /// The variable or allocation that an object is known to be, if there is one. An argument of the
  /// request is what the caller passes.
  const Value *identityOf(ObjectId Id) const { return Identities[Id]; }

private:
  class Solver;

  void markEscapes(const PreparedProgram &P);
  void identify(const PreparedProgram &P);
  void markExclusive(const PreparedProgram &P);

  const AddressCarriers &Carriers;
  bool IsOpen = false;
  std::unique_ptr<Solver> State;
  SmallVector<const Value *, 0> Identities;

  std::deque<MemoryObject> Objects;
  /// Node-based, so that references outlive insertions.
  std::unordered_map<const Value *, PointeeSet> Sets;
};

} // namespace ligase

#endif
