// Keeps track of whether an active value that left as text or bytes can have come back.
#include "tape/Context.h"

#include <stdio.h>
#include <sys/stat.h>

namespace ligase::rt {

/// A file that an active value has gone to. An inode of 0 may be any.
struct LeakedFile {
  LeakedFile *Next;
  dev_t Device;
  ino_t Inode;

  bool mayBe(const LeakedFile &Other) const {
    return Inode == 0 || Other.Inode == 0 || (Device == Other.Device && Inode == Other.Inode);
  }
};

/// The two ends of a socket have different inodes, so a socket may be any file.
static LeakedFile identify(FILE *Stream, int Descriptor) {
  struct stat Status = {};
  const bool IsKnown =
      fstat(Stream ? fileno(Stream) : Descriptor, &Status) == 0 && !S_ISSOCK(Status.st_mode);
  return {nullptr, Status.st_dev, IsKnown ? Status.st_ino : 0};
}

LIGASE_ENTRY void __ligase_leak_to_memory(Context *Ctx) {
  __atomic_store_n(&Ctx->root().HasLooseValues, true, __ATOMIC_RELAXED);
}

LIGASE_ENTRY bool __ligase_leak_is_loose(Context *Ctx) {
  return __atomic_load_n(&Ctx->root().HasLooseValues, __ATOMIC_RELAXED);
}

LIGASE_ENTRY void __ligase_leak_out_of_sight(Context *Ctx) {
  if (__ligase_leak_is_loose(Ctx))
    __atomic_store_n(&Ctx->root().HasLooseValuesOutOfSight, true, __ATOMIC_RELAXED);
}

LIGASE_ENTRY bool __ligase_leak_is_out_of_sight(Context *Ctx) {
  return __atomic_load_n(&Ctx->root().HasLooseValuesOutOfSight, __ATOMIC_RELAXED);
}

LIGASE_ENTRY void __ligase_leak_to_file(Context *Ctx, FILE *Stream, int Descriptor) {
  if (Stream == stdout || Stream == stderr)
    return;
  const LeakedFile File = identify(Stream, Descriptor);
  LeakedFile *New = nullptr, *&First = Ctx->root().Leaked;
  for (LeakedFile *Each = __atomic_load_n(&First, __ATOMIC_ACQUIRE); Each; Each = Each->Next)
    if (Each->Device == File.Device && Each->Inode == File.Inode)
      return;
  *(New = Ctx->allocateArray<LeakedFile>(1)) = File;
  while (!__atomic_compare_exchange_n(&First, &New->Next, New, true, __ATOMIC_RELEASE,
                                      __ATOMIC_ACQUIRE))
    ;
}

LIGASE_ENTRY void __ligase_leak_from_file(Context *Ctx, FILE *Stream, int Descriptor) {
  const LeakedFile File = identify(Stream, Descriptor);
  for (LeakedFile *Each = __atomic_load_n(&Ctx->root().Leaked, __ATOMIC_ACQUIRE); Each;
       Each = Each->Next)
    if (Each->mayBe(File))
      __ligase_leak_to_memory(Ctx);
}

} // namespace ligase::rt
