// The rules for Open MPI, whose handles are addresses.
#include "mpi/Site.h"

#include <stddef.h>

#define LIGASE_MPI_ABI openmpi
#define LIGASE_MPI_ENTRY(Name) __ligase_openmpi_##Name
#define LIGASE_MPI_DATATYPE(Symbol, Number) (&ompi_mpi_##Symbol)
#define LIGASE_MPI_OPERATION(Symbol, Number) (&ompi_mpi_op_##Symbol)

namespace ligase::rt::mpi::openmpi {

struct Object;
using Handle = Object *;

// NOLINTBEGIN(readability-identifier-naming): the names are the library's.
extern "C" {
#define LIGASE_DECLARE(Meaning, Symbol, Number) extern Object ompi_mpi_##Symbol;
LIGASE_MPI_DATATYPES(LIGASE_DECLARE)
extern Object ompi_mpi_op_max, ompi_mpi_op_min, ompi_mpi_op_sum;
extern Object ompi_mpi_int, ompi_mpi_datatype_null, ompi_mpi_comm_world, ompi_mpi_comm_null;
int MPI_Comm_create_group(Handle, Handle, int, Handle *);
__attribute__((weak)) int ompi_comm_create_group(Handle, Handle, int, Handle *);
}
// NOLINTEND(readability-identifier-naming)

struct Status {
  int Source, Tag, Error, IsCancelled;
  size_t Bytes;
};

constexpr Handle Byte = &ompi_mpi_byte, Int = &ompi_mpi_int, NoDatatype = &ompi_mpi_datatype_null;
constexpr Handle World = &ompi_mpi_comm_world, NoComm = &ompi_mpi_comm_null;
constexpr int AnySource = -1, AnyTag = -1, NoRank = -2, NamedCombiner = 0, TagBoundKey = 0;
constexpr intptr_t InPlace = 1, NoStatus = 0;

/// Open MPI 4 implements `MPI_Comm_create_group` by plain messages with the given tag, which a
/// wildcard of the program's would take. The function behind it accepts a negative tag, which no
/// wildcard matches. The library's own start at -7.
inline int createCommunicator(Handle Among, Handle Members, int Tag, Handle *Made) {
  return ompi_comm_create_group ? ompi_comm_create_group(Among, Members, -5, Made)
                                : MPI_Comm_create_group(Among, Members, Tag, Made);
}

} // namespace ligase::rt::mpi::openmpi

#include "mpi/Entries.h"
