// Which memory may a value point into, and where in it?
//
// An inclusion-based analysis of the whole request, blind to the order of
// instructions and to calling context. Integers are followed too, since they may
// carry addresses. When unsure it names more objects, or a finer stride. Any
// change to the prepared functions invalidates it.
#ifndef LIGASE_ANALYSIS_POINTSTO_H
#define LIGASE_ANALYSIS_POINTSTO_H

#include "Prepare/Program.h"

#include <deque>
#include <numeric>
#include <unordered_map>

namespace ligase {

/// The byte offsets `At + k * Stride`, for every whole k.
struct Offset {
  int64_t At = 0, Stride = 0;

  Offset operator+(Offset Other) const { return {At + Other.At, std::gcd(Stride, Other.Stride)}; }
  /// Whether `Position` is one of them.
  bool contains(int64_t Position) const {
    return Stride == 0 ? Position == At : (Position - At) % Stride == 0;
  }
  bool meets(Offset Other) const {
    return Offset{At, std::gcd(Stride, Other.Stride)}.contains(Other.At);
  }
  /// Grows to contain `Other`, and returns whether it had to.
  bool absorb(Offset Other) {
    const int64_t Old = Stride;
    Stride = std::gcd(std::gcd(Stride, Other.Stride), At - Other.At);
    return Stride != Old;
  }
};

/// The length of a move that is not known at compile time.
constexpr int64_t UnknownLength = int64_t(1) << 60;

int64_t lengthOf(const MemIntrinsic &Move);

using ObjectId = unsigned;

struct Pointee {
  ObjectId Object;
  Offset Where;
};

/// Sorted by object, each of which appears once.
class PointeeSet {
public:
  bool add(Pointee New);
  bool add(const PointeeSet &Others, Offset Shift = {});

  const Pointee *begin() const { return Entries.begin(); }
  const Pointee *end() const { return Entries.end(); }
  bool empty() const { return Entries.empty(); }

private:
  SmallVector<Pointee, 1> Entries;
};

/// All the memory that comes from one place in the program.
struct MemoryObject {
  enum class Kind : uint8_t {
    // Memory that the request did not allocate, by how it was reached:
    Duplicated, ///< through an argument with a shadow,
    Constant,   ///< through one that is marked constant,
    Outside,    ///< or through a global, or a function without a body.
    Global,
    ReadOnly, ///< A constant global, or a function.
    Stack,
    Heap,
  };

  /// The addresses that it may hold at some offsets.
  struct Field {
    Offset Where;
    PointeeSet Held;
  };

  Kind Is;
  /// The instruction, argument or global that it is known by.
  Value *Site;
  /// Code or memory outside the request may hold its address.
  bool Escapes = false;
  /// The caller can find its shadow afterwards, or a custom rule while it runs.
  bool ReachesCaller = false;
  SmallVector<Field, 0> Fields;

  bool isForeign() const { return Is <= Kind::Outside; }
  bool isOwn() const { return Is >= Kind::Stack; }
};

class PointsTo {
public:
  explicit PointsTo(const Program &P);

  /// Bytes that come from foreign memory may or may not be an address. Until they
  /// are used as one, they point to a placeholder for their kind of memory.
  static ObjectId placeholder(MemoryObject::Kind Foreign) { return static_cast<ObjectId>(Foreign); }
  static bool isPlaceholder(ObjectId Id) { return Id <= placeholder(MemoryObject::Kind::Outside); }

  const PointeeSet &of(const Value *V) const;
  const MemoryObject &operator[](ObjectId Id) const { return Objects[Id]; }
  ObjectId size() const { return Objects.size(); }

  /// Whether `V` may point into an object that satisfies `Test`.
  bool any(const Value *V, function_ref<bool(ObjectId)> Test) const {
    return any_of(of(V), [&](const Pointee &To) { return Test(To.Object); });
  }

  /// The objects in `Roots`, and all that they point to.
  SmallVector<ObjectId> reachableFrom(ArrayRef<ObjectId> Roots) const;
  /// The objects that the arguments of `Call` lead to.
  SmallVector<ObjectId> reachableFrom(const CallBase &Call) const;

private:
  class Solver;

  std::deque<MemoryObject> Objects;
  /// Node-based, so that references outlive insertions.
  std::unordered_map<const Value *, PointeeSet> Sets;
};

} // namespace ligase

#endif
