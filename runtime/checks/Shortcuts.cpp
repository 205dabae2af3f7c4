// Tells the user of each place where a derivative has followed a shortcut for one exact value.
#include "tape/Context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace ligase::rt {

/// A note that has been printed. It lasts as long as the process.
struct Shortcut {
  const Shortcut *Earlier;
  /// A copy, since the library that holds the original may be unloaded.
  const char *Text;
};

// All modules share these, so that a place in a header is told of once.
inline const Shortcut *PrintedShortcuts __asm__("__ligase_printed_shortcuts");
inline const Shortcut *LastShortcut __asm__("__ligase_latest_shortcut");

static const Shortcut *findOrPrint(const char *Text) {
  Shortcut *New = nullptr;
  const Shortcut *First = __atomic_load_n(&PrintedShortcuts, __ATOMIC_ACQUIRE);
  do {
    for (const Shortcut *Each = First; Each; Each = Each->Earlier)
      if (strcmp(Each->Text, Text) == 0)
        return free(New), Each;
    const size_t Bytes = strlen(Text) + 1;
    if (!New && !(New = static_cast<Shortcut *>(malloc(sizeof(Shortcut) + Bytes))))
      stop("out of memory for a note");
    *New = {First, static_cast<char *>(memcpy(New + 1, Text, Bytes))};
  } while (!__atomic_compare_exchange_n(&PrintedShortcuts, &First, New, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE));
  fprintf(stderr,
          "ligase: note: %s, so the derivative is that of the branch which ran, and may not be "
          "the function's. If that is intended, pass the value through ignore_derivatives first\n",
          Text);
  return New;
}

LIGASE_ENTRY LIGASE_OUTLINE void __ligase_note_shortcut(const char *Text) {
  const Shortcut *Last = __atomic_load_n(&LastShortcut, __ATOMIC_ACQUIRE);
  if (!Last || strcmp(Last->Text, Text) != 0)
    __atomic_store_n(&LastShortcut, findOrPrint(Text), __ATOMIC_RELEASE);
}

LIGASE_ENTRY const char *__ligase_take_shortcut() {
  const Shortcut *Last = __atomic_exchange_n(&LastShortcut, nullptr, __ATOMIC_ACQ_REL);
  return Last ? Last->Text : nullptr;
}

} // namespace ligase::rt
