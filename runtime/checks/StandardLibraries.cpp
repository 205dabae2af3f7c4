// Tells the code of the C++ library and of libm from that of others.
#include "tape/Context.h"

#include <dlfcn.h>
#include <string.h>

namespace ligase::rt {

LIGASE_ENTRY bool __ligase_is_standard(const void *Code) {
  static constexpr const char *Names[] = {"/libstdc++.so", "/libc++.so", "/libc++abi.so",
                                          "/libm.so"};
  Dl_info Found = {};
  if (dladdr(Code, &Found) != 0 && Found.dli_fname)
    for (const char *Name : Names)
      if (strstr(Found.dli_fname, Name))
        return true;
  return false;
}

} // namespace ligase::rt
