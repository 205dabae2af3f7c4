// Where can some bits go, or where can they have come from?
//
// The graph follows single bytes through values of any type and through memory, blind to the order
// of instructions and to calling context. A flow marks what its seeds reach along it, in either
// direction. When unsure it marks more. The analyses of addresses, of the bits of floats, of
// rounding and of text are all flows.
#ifndef LIGASE_ANALYSIS_BITFLOW_H
#define LIGASE_ANALYSIS_BITFLOW_H

#include "Analysis/Members.h"

namespace ligase {

class BitGraph {
public:
  /// One way in which an instruction passes bits on.
  struct Edge {
    enum class Kind : uint8_t {
      /// `Length` bytes go from `FromAt` in one value to `ToAt` in the other.
      Copy,
      /// The same, but other bits are mixed in, so the result need not equal the source.
      Logic,
      /// Any byte of the result may depend on any of the operand's.
      Mix,
      // For these, an end that is memory is given by its address.
      Load,
      Store,
      Move,
    };

    Kind Is;
    const Instruction *By;
    const Value *From, *To;
    int64_t Length;
    int32_t FromAt = 0, ToAt = 0;
    /// The bytes of the result that an `and` does not clear.
    ByteMask Kept = AllBytes;
  };

  BitGraph(const PreparedProgram &P, const PointsToInfo &PointsTo);

  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const Members Declared;
  /// Callers first, and within a function in the order of execution.
  std::vector<Edge> Edges;
};

class BitFlow {
public:
  enum class Direction : uint8_t { Forward, Backward };
  using Edge = BitGraph::Edge;

  enum class Cargo : uint8_t { Addresses, Floats, Bytes };

  /// What is known of marks in memory, which lets some accesses pass them by.
  enum Traits : uint8_t {
    Plain = 0,
    /// They are the entries of an array, and so are not in the members of a structure beside it.
    InArray = 1,
    /// They have the type of the cargo, so an access that the source gives another does not see
    /// them.
    Typed = 2,
    /// They were not accessed with such another type.
    Undisguised = 4,
  };

  BitFlow(const BitGraph &Graph, Direction Way, Cargo Carries);

  void mark(const Value &V, ByteMask Bytes = AllBytes);
  /// It passes constant memory by, since nothing can be stored there.
  void mark(Pointee Place, int64_t Length, unsigned Known);
  /// What an initialiser has put there, even in constant memory.
  void markInitial(Pointee Place, int64_t Length, unsigned Known);
  /// All of an object, as if it were an array of the cargo.
  void markAll(ObjectId Id) {
    mark({Id, {0, 1}}, 1, (Carries == Cargo::Floats ? InArray : Plain) | Typed | Undisguised);
  }
  /// Follows the edges that `Passes` until nothing changes. Returns whether there was any news
  /// since the last time.
  bool propagate(function_ref<bool(const Edge &)> Passes);

  ByteMask of(const Value &V) const { return OfValue.lookup(&V); }
  /// Whether any of the `Length` bytes there may be marked.
  bool isMarked(Pointee Place, int64_t Length) const;
  bool isMarked(const Value &Address, int64_t Length) const;
  /// The marked bytes among those that a load or a store accesses.
  ByteMask at(const Instruction &Access) const;

private:
  /// `Length` bytes at each of some offsets.
  struct Span {
    Offset Where;
    int64_t Length;
    unsigned Known;
  };

  struct Marks {
    SmallVector<Span, 1> Spans;
    /// When the last was added.
    unsigned Time = 0;
  };

  void follow(const Edge &E, unsigned Since);
  ByteMask read(Pointee Place, int64_t Length, bool IsArray, bool IsOtherType) const;
  void write(const Instruction &Access, ByteMask Bytes);
  void move(Pointee From, const PointeeSet &To, int64_t Length);
  bool indexesArray(const Instruction &Access) const;
  bool hasOtherType(const Instruction &Access) const;
  bool isSkipped(const Span &S, Pointee Place, int64_t Length, bool IsArray) const;
  int64_t bytesOf(const Value &V) const;

  const BitGraph &Graph;
  const bool IsForward;
  const Cargo Carries;
  DenseMap<const Value *, ByteMask> OfValue;
  std::vector<Marks> OfObject;
  /// When each edge was last followed, and what it then found in a value.
  std::vector<std::pair<unsigned, ByteMask>> Visits;
  unsigned Time = 0, Settled = 0;
};

} // namespace ligase

#endif
