// What the pass and the rules for MPI both know. Both sides include this file.
#ifndef LIGASE_RUNTIME_MPI_SITE_H
#define LIGASE_RUNTIME_MPI_SITE_H

#include "Interface.h"

/// The predefined datatypes that hold floats, or may hide them: what they hold, their symbol in
/// Open MPI after `ompi_mpi_`, and their handle in MPICH. All the others hold integers.
#define LIGASE_MPI_DATATYPES(X)                                                                    \
  X(Double, double, 0x4c00080b)                                                                    \
  X(Float, float, 0x4c00040a)                                                                      \
  X(LongDouble, long_double, 0x4c00100c)                                                           \
  X(Float, c_float_complex, 0x4c000840)                                                            \
  X(Double, c_double_complex, 0x4c001041)                                                          \
  X(LongDouble, c_long_double_complex, 0x4c002042)                                                 \
  X(Float, cxx_cplex, 0x4c000834)                                                                  \
  X(Double, cxx_dblcplex, 0x4c001035)                                                              \
  X(LongDouble, cxx_ldblcplex, 0x4c002036)                                                         \
  X(Float, real, 0x4c00041c)                                                                       \
  X(Float, real4, 0x4c000427)                                                                      \
  X(Double, dblprec, 0x4c00081f)                                                                   \
  X(Double, real8, 0x4c000829)                                                                     \
  X(Float, cplex, 0x4c00081e)                                                                      \
  X(Float, complex8, 0x4c000828)                                                                   \
  X(Double, dblcplex, 0x4c001022)                                                                  \
  X(Double, complex16, 0x4c00102a)                                                                 \
  X(Bytes, byte, 0x4c00010d)                                                                       \
  X(Bytes, packed, 0x4c00010f)                                                                     \
  X(Bytes, char, 0x4c000101)                                                                       \
  X(Bytes, signed_char, 0x4c000118)                                                                \
  X(Bytes, unsigned_char, 0x4c000102)                                                              \
  X(Bytes, int8_t, 0x4c000137)                                                                     \
  X(Bytes, uint8_t, 0x4c00013b)

/// The reductions that have a rule, likewise. Their symbols follow `ompi_mpi_op_`.
#define LIGASE_MPI_OPERATIONS(X)                                                                   \
  X(Maximum, max, 0x58000001)                                                                      \
  X(Minimum, min, 0x58000002)                                                                      \
  X(Sum, sum, 0x58000003)

namespace ligase::rt {

struct Context;

namespace mpi {

/// What a datatype holds. A complex number is two reals.
enum class Element : uint8_t { Integer, Bytes, Float, Double, LongDouble };

constexpr bool isReal(Element Kind) { return Kind >= Element::Float; }

/// What the rest of the program shows of the active floats in a buffer.
enum class Floats : Index { Nowhere, Somewhere, AtStart };

/// Whether floats would lose their derivatives if they were sent as `Kind`.
constexpr bool hides(Element Kind, Floats Held) {
  return !isReal(Kind) && Held >= (Kind == Element::Bytes ? Floats::Somewhere : Floats::AtStart);
}

// Causes that either side may find. Each follows the name of a call.
constexpr const char *HiddenFloats =
    "moves active floats under a datatype that has no rule; send them apart, as MPI_DOUBLE or "
    "their like, and find a location with a second reduction, not with MPI_MINLOC or MPI_MAXLOC";
constexpr const char *OtherOperation =
    "reduces floats by a product or a user-defined operation, and only MPI_SUM, MPI_MIN and "
    "MPI_MAX have rules; gather the values and combine them in plain code";

/// One call in a forward sweep. A rule takes this, and then the call's own arguments.
struct Site {
  struct Buffer {
    /// One for each lane. They are null if it is inactive.
    char *const *Shadows;
    Floats Held;
  };

  Context *Ctx;
  /// Where to leave what the reverse sweep is to undo. Null in forward mode.
  void **Frame;
  /// The start of a message, up to the name of the call.
  const char *Where;
  Index Width;
  /// The user has marked it inactive. It takes part all the same, since the others may not be.
  Index IsInactive;
  Buffer Sent, Received;
};

} // namespace mpi
} // namespace ligase::rt

#endif
