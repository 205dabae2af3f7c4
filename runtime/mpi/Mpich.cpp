// The rules for MPICH, whose handles are integers.
#include "mpi/Site.h"

#define LIGASE_MPI_ABI mpich
#define LIGASE_MPI_ENTRY(Name) __ligase_mpich_##Name
#define LIGASE_MPI_DATATYPE(Symbol, Number) Number
#define LIGASE_MPI_OPERATION(Symbol, Number) Number

namespace ligase::rt::mpi::mpich {

using Handle = int;

struct Status {
  int CountAndCancelled[2], Source, Tag, Error;
};

constexpr Handle Byte = 0x4c00010d, Int = 0x4c000405, NoDatatype = 0x0c000000;
constexpr Handle World = 0x44000000, NoComm = 0x04000000;
constexpr int AnySource = -2, AnyTag = -1, NoRank = -1, NamedCombiner = 1, TagBoundKey = 0x64400001;
constexpr intptr_t InPlace = -1, NoStatus = 1;

// NOLINTNEXTLINE(readability-identifier-naming): the name is the library's.
extern "C" int MPI_Comm_create_group(Handle, Handle, int, Handle *);

inline int createCommunicator(Handle Among, Handle Members, int Tag, Handle *Made) {
  return MPI_Comm_create_group(Among, Members, Tag, Made);
}

} // namespace ligase::rt::mpi::mpich

#include "mpi/Entries.h"
