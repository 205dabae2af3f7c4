// What a request does for its primal once the reverse sweep has ended: it redoes the writes that
// were undone, and computes the results that had to wait for a postponed loop.
#include "tape/Context.h"

#include <algorithm>

namespace ligase::rt {

namespace {

/// It is followed by the bytes that are not in memory at the moment: the old ones, or the new.
struct SavedWrite {
  SavedWrite *Next;
  char *Address;
  size_t Bytes;

  char *other() { return reinterpret_cast<char *>(this + 1); }
  void exchange() { std::swap_ranges(Address, Address + Bytes, other()); }
};

} // namespace

struct Epilogue {
  /// The first is in the order of undoing, and the second in that of redoing.
  SavedWrite *Done, *Undone;
  void (*Tail)(void *Operands, void *Result);
  void *Operands;
};

static Epilogue &epilogueOf(Context &Ctx) {
  if (!Ctx.Left)
    *(Ctx.Left = Ctx.allocateArray<Epilogue>(1)) = {};
  return *Ctx.Left;
}

LIGASE_ENTRY LIGASE_OUTLINE void __ligase_save(Context *Ctx, char *Address, size_t Bytes) {
  Epilogue &Left = epilogueOf(*Ctx);
  auto *Write = static_cast<SavedWrite *>(Ctx->allocate(sizeof(SavedWrite) + Bytes));
  *Write = {Left.Done, Address, Bytes};
  std::copy_n(Address, Bytes, Write->other());
  Left.Done = Write;
}

/// Undoes the latest write that is saved and not yet undone.
LIGASE_ENTRY LIGASE_OUTLINE void __ligase_undo(Context *Ctx) {
  Epilogue &Left = *Ctx->Left;
  SavedWrite *Write = Left.Done;
  Left.Done = Write->Next;
  Write->exchange();
  Write->Next = Left.Undone;
  Left.Undone = Write;
}

LIGASE_ENTRY void __ligase_leave_tail(Context *Ctx, void (*Tail)(void *, void *), void *Operands) {
  Epilogue &Left = epilogueOf(*Ctx);
  Left.Tail = Tail, Left.Operands = Operands;
}

/// `Result` holds what the forward sweep returned, which the tail may correct.
LIGASE_ENTRY void __ligase_run_epilogue(Context *Ctx, void *Result) {
  if (!Ctx->Left)
    return;
  for (SavedWrite *Write = Ctx->Left->Undone; Write; Write = Write->Next)
    Write->exchange();
  if (Ctx->Left->Tail)
    Ctx->Left->Tail(Ctx->Left->Operands, Result);
}

} // namespace ligase::rt
