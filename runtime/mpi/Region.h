// The shadows of a buffer, and their moves to and from a message.
#ifndef LIGASE_RUNTIME_MPI_REGION_H
#define LIGASE_RUNTIME_MPI_REGION_H

#include "mpi/Binding.h"
#include "tape/Context.h"

#include <limits.h>
#include <string.h>

namespace ligase::rt::mpi::LIGASE_MPI_ABI {

[[noreturn]] inline void refuse(const char *Where, const char *Cause) {
  stop("%s %s", Where, Cause);
}

/// For the calls that a rule makes of its own, whose failure the program could not handle.
inline void require(const char *Where, int Code) {
  if (Code != Success)
    stop("%s cannot move its derivatives: MPI returns the error %d", Where, Code);
}

inline int asCount(const char *Where, Index Count) {
  if (Count > INT_MAX)
    refuse(Where, "has more derivatives than MPI can count; send fewer at a time");
  return int(Count);
}

inline void refuseIntercommunicator(const char *Where, Comm Among) {
  if (ask(MPI_Comm_test_inter, Among))
    refuse(Where, "moves floats over an intercommunicator, which is not supported; join its "
                  "groups with MPI_Intercomm_merge");
}

/// Calls `Visit` with a zero of the type.
template <class Visitor> void withReal(Element Kind, Visitor Visit) {
  Kind == Element::Float ? Visit(0.0F) : Kind == Element::Double ? Visit(0.0) : Visit(0.0L);
}

inline Element elementOf(const char *Where, Datatype Type) {
#define LIGASE_MATCH(Kind, Symbol, Number)                                                         \
  if (Type == LIGASE_MPI_DATATYPE(Symbol, Number))                                                 \
    return Element::Kind;
  LIGASE_MPI_DATATYPES(LIGASE_MATCH)
  int Unused[3], Combiner = NamedCombiner;
  if (Type != NoDatatype)
    MPI_Type_get_envelope(Type, &Unused[0], &Unused[1], &Unused[2], &Combiner);
  if (Combiner != NamedCombiner)
    refuse(Where, "uses a derived datatype, which is not supported; copy the values to an array, "
                  "and send that as MPI_DOUBLE or its like");
  return Element::Integer;
}

/// Consecutive elements of a buffer, in every lane. In a message the lanes follow each other.
struct Region {
  Datatype Type = NoDatatype;
  Element Kind = Element::Integer;
  /// In an inactive call: it has zeros to give, and takes only zeros.
  bool IsMuted = false;
  int ElementBytes = 0;
  /// Null if there are none. They are the site's, until `keep`.
  char *const *Shadows = nullptr;
  Index Width = 0, First = 0, Count = 0;

  Region() = default;
  /// Without elements it holds no floats, since then any datatype will do.
  Region(const Site &At, const Site::Buffer &Of, Datatype Type, Index Count)
      : Type(Type), Kind(Count != 0 ? elementOf(At.Where, Type) : Element::Integer),
        IsMuted(At.IsInactive), Shadows(Of.Shadows[0] ? Of.Shadows : nullptr), Width(At.Width),
        Count(Count) {
    if (isReal(Kind))
      ElementBytes = ask(MPI_Type_size, Type);
    else if (Shadows && Count != 0 && hides(Kind, Of.Held))
      refuse(At.Where, HiddenFloats);
  }

  Region part(Index Start, Index Length) const {
    Region Part = *this;
    Part.First = Start;
    Part.Count = Length;
    return Part;
  }

  size_t laneBytes() const { return size_t(Count) * ElementBytes; }
  size_t bytes() const { return laneBytes() * Width; }

  /// Lets it outlive the call. `Room` has a place for each lane.
  void keepAt(char **Room) {
    for (Index Lane = 0; Shadows && Lane < Width; ++Lane)
      Room[Lane] = Shadows[Lane];
    Shadows = Shadows ? Room : nullptr;
  }
  void keep(Context &Tape) { keepAt(Tape.allocateArray<char *>(Width)); }

  void read(char *Message) const {
    if (!Shadows || IsMuted)
      memset(Message, 0, bytes());
    else
      forEachLane([&](char *Shadow, size_t At) { memcpy(Message + At, Shadow, laneBytes()); });
  }

  void clear() const {
    forEachLane([&](char *Shadow, size_t) { memset(Shadow, 0, laneBytes()); });
  }

  void write(const char *Message) const {
    if (IsMuted)
      clear();
    else
      forEachLane([&](char *Shadow, size_t At) { memcpy(Shadow, Message + At, laneBytes()); });
  }

  void add(const char *Message) const {
    if (IsMuted)
      return;
    withReal(Kind, [&]<class T>(T) {
      forEachLane([&](char *Shadow, size_t At) {
        for (size_t I = 0, End = laneBytes() / sizeof(T); I < End; ++I)
          reinterpret_cast<T *>(Shadow)[I] += reinterpret_cast<const T *>(Message + At)[I];
      });
    });
  }

private:
  template <class Visitor> void forEachLane(Visitor Visit) const {
    for (Index Lane = 0; Shadows && Count > 0 && Lane < Width; ++Lane)
      Visit(Shadows[Lane] + First * ElementBytes, Lane * laneBytes());
  }
};

/// Memory for the length of a rule, from the thread's pool.
struct Scratch : Context {
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { close(); }

  /// Never null, and never the same address twice: MPI objects to both, even in empty buffers.
  char *bytes(size_t Count) { return static_cast<char *>(allocate(Count + 1)); }
};

} // namespace ligase::rt::mpi::LIGASE_MPI_ABI

#endif
