// Advice to the system about large blocks.
#ifndef LIGASE_RUNTIME_TAPE_PAGES_H
#define LIGASE_RUNTIME_TAPE_PAGES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

namespace ligase::rt {

/// For a long block that is walked only a few times, where small pages would fault and miss the TLB
/// all along it.
inline void preferHugePages(void *Memory, size_t Bytes) {
  constexpr size_t HugePage = size_t(1) << 21;
  const size_t Skipped = -reinterpret_cast<uintptr_t>(Memory) % HugePage;
  if (Bytes >= Skipped + HugePage)
    madvise(static_cast<char *>(Memory) + Skipped, (Bytes - Skipped) & -HugePage, MADV_HUGEPAGE);
}

} // namespace ligase::rt

#endif
