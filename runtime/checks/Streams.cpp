// Looks behind a stream. The offsets belong to libstdc++'s ABI.
#include "tape/Context.h"

#include <stdio.h>
#include <string.h>

namespace ligase::rt {

template <class T = const char *> static T memberAt(const char *Object, Index Offset) {
  return *reinterpret_cast<const T *>(Object + Offset);
}

LIGASE_ENTRY const char *__ligase_stream_buffer(const char *Stream) {
  constexpr Index BaseInTable = -24, BufferInBase = 232;
  return memberAt(Stream + memberAt<Index>(memberAt(Stream, 0), BaseInTable), BufferInBase);
}

/// Null unless the buffer is a `std::filebuf`.
LIGASE_ENTRY FILE *__ligase_stream_file(const char *Buffer) {
  constexpr Index TypeInTable = -8, NameInType = 8, FileInBuffer = 104;
  const char *Type = Buffer ? memberAt(memberAt(Buffer, 0), TypeInTable) : nullptr;
  return Type && strcmp(memberAt(Type, NameInType), "St13basic_filebufIcSt11char_traitsIcEE") == 0
             ? memberAt<FILE *>(Buffer, FileInBuffer)
             : nullptr;
}

LIGASE_ENTRY bool __ligase_stream_has_table(const char *Buffer, const char *Table, size_t Bytes) {
  return Buffer && uintptr_t(memberAt(Buffer, 0)) - uintptr_t(Table) < Bytes;
}

/// `fflush` takes a null pointer for all streams.
LIGASE_ENTRY bool __ligase_stream_has_cookie(FILE *Stream) { return !Stream || fileno(Stream) < 0; }

} // namespace ligase::rt
