// Counts how often a program uses each entry in the clusters of its Schur forms.
//
// Such an entry has a *tag*, which is the number of its counter. The tag is kept by address, and
// goes with the entry into its copies. lib/Handlers/Routines/FormReads.h has the rest.
#include "tape/Context.h"

#include <stdlib.h>

namespace ligase::rt {

namespace {

/// An array on the heap. The tape will not do, since forward mode gives it back after each call.
template <class T> struct List {
  T *Data;
  Index Size;

  /// Appends zeros.
  void grow(Index By) {
    Data = static_cast<T *>(realloc(Data, size_t(Size + By) * sizeof(T)));
    if (!Data)
      stop("out of memory while following the uses of a Schur form");
    for (; By > 0; --By)
      Data[Size++] = {};
  }
};

} // namespace

struct FormReads {
  struct Tagged {
    const char *Address;
    Index Tag;
  };
  struct Counter {
    Index Uses;
    /// The entry is zero, and has a tangent.
    bool IsKept;
    /// It has gone where its uses are not counted.
    bool IsLost;
  };
  struct Form {
    Index First, Order;
  };

  /// A hash table that is never more than half full.
  List<Tagged> Table;
  Index Filled;
  List<Counter> Counters;
  List<Form> Forms;
  /// The bytes of the smallest real that has a tag.
  Index Step;

  Tagged &slotOf(const char *Address) const {
    for (uint64_t At = reinterpret_cast<uintptr_t>(Address) * 0x9E3779B97F4A7C15U >> 32;; ++At)
      if (Tagged &Slot = Table.Data[At & uint64_t(Table.Size - 1)];
          !Slot.Address || Slot.Address == Address)
        return Slot;
  }

  LIGASE_OUTLINE void set(const char *Address, Index Tag) {
    Tagged &Slot = slotOf(Address);
    if (!Slot.Address && !Tag)
      return;
    Filled += !Slot.Address;
    Slot = {Address, Tag};
    if (2 * Filled < Table.Size)
      return;
    const List<Tagged> Old = Table;
    Table = {}, Filled = 0;
    Table.grow(2 * Old.Size);
    for (Index I = 0; I < Old.Size; ++I)
      if (Old.Data[I].Tag)
        set(Old.Data[I].Address, Old.Data[I].Tag);
    free(Old.Data);
  }

  /// Without a source, the range loses its tags.
  LIGASE_OUTLINE void move(const char *To, const char *From, Index Bytes) {
    for (Index Done = 0; Done + Step <= Bytes; Done += Step) {
      const Index At = From < To ? Bytes / Step * Step - Step - Done : Done;
      set(To + At, From ? slotOf(From + At).Tag : 0);
    }
  }

  LIGASE_OUTLINE void use(const char *Begin, Index Bytes, bool Loses) {
    for (Index At = 0; At + Step <= Bytes; At += Step) {
      Counter &Own = Counters.Data[slotOf(Begin + At).Tag];
      ++Own.Uses, Own.IsLost |= Loses;
    }
  }

  /// A program that uses all of a block uses a zero as often as the entry across the diagonal, and
  /// the diagonal no more than that.
  LIGASE_OUTLINE bool isCut(Form Of) const {
    const auto At = [&](Index I, Index J) { return Counters.Data[Of.First + I + J * Of.Order]; };
    for (Index J = 0; J < Of.Order; ++J)
      for (Index I = J + 1; I < Of.Order; ++I)
        if (const Index Uses = At(I, J).Uses;
            At(I, J).IsKept &&
            (At(I, J).IsLost || At(J, I).IsLost || At(I, I).IsLost || At(J, J).IsLost ||
             Uses != At(J, I).Uses || Uses < At(I, I).Uses || Uses < At(J, J).Uses))
          return true;
    return false;
  }
};

static void release(void *Block, void *) {
  auto *Reads = static_cast<FormReads *>(Block);
  free(Reads->Table.Data), free(Reads->Counters.Data), free(Reads->Forms.Data), free(Reads);
}

void releaseFormReads(Context &Ctx) {
  dropFromHost(Ctx.Forms);
  release(Ctx.Forms, nullptr);
  Ctx.Forms = nullptr;
}

/// Returns the form's number, which is not 0.
LIGASE_ENTRY Index __ligase_watch_form(Context *Ctx, Index Order, Index RealBytes) {
  if (!Ctx->Forms) {
    List<FormReads> One = {};
    One.grow(1);
    holdForHost(release, Ctx->Forms = One.Data);
    // The first counter is that of all the entries without a tag.
    One.Data->Table.grow(64), One.Data->Counters.grow(1), One.Data->Step = RealBytes;
  }
  FormReads &Reads = *Ctx->Forms;
  Reads.Step = RealBytes < Reads.Step ? RealBytes : Reads.Step;
  Reads.Forms.grow(1);
  Reads.Forms.Data[Reads.Forms.Size - 1] = {Reads.Counters.Size, Order};
  Reads.Counters.grow(Order * Order);
  return Reads.Forms.Size;
}

/// `Place` counts the entries of the form by columns.
LIGASE_ENTRY void __ligase_watch_entry(Context *Ctx, Index Form, Index Place, const void *Address,
                                       Index IsKept) {
  const Index Tag = Ctx->Forms->Forms.Data[Form - 1].First + Place;
  Ctx->Forms->Counters.Data[Tag].IsKept = IsKept;
  Ctx->Forms->set(static_cast<const char *>(Address), Tag);
}

LIGASE_INLINE_ENTRY Index __ligase_tag_at(Context *Ctx, const char *Address) {
  return Ctx->Forms ? Ctx->Forms->slotOf(Address).Tag : 0;
}

LIGASE_INLINE_ENTRY void __ligase_store_tag(Context *Ctx, const char *Address, Index Tag) {
  if (Ctx->Forms)
    Ctx->Forms->set(Address, Tag);
}

LIGASE_INLINE_ENTRY void __ligase_use_tag(Context *Ctx, Index Tag) {
  if (Tag)
    ++Ctx->Forms->Counters.Data[Tag].Uses;
}

LIGASE_INLINE_ENTRY void __ligase_lose_tag(Context *Ctx, Index Tag) {
  if (Tag)
    Ctx->Forms->Counters.Data[Tag].IsLost = true;
}

LIGASE_INLINE_ENTRY void __ligase_move_tags(Context *Ctx, const char *To, const char *From,
                                            Index Bytes) {
  if (Ctx->Forms)
    Ctx->Forms->move(To, From, Bytes);
}

LIGASE_INLINE_ENTRY void __ligase_use_tags(Context *Ctx, const char *Begin, Index Bytes,
                                           Index Loses) {
  if (Ctx->Forms)
    Ctx->Forms->use(Begin, Bytes, Loses);
}

/// Whether the program has left out a part of a cluster's block, in the forms with the numbers
/// from `First` to `Last`.
LIGASE_ENTRY bool __ligase_is_form_cut(Context *Ctx, Index First, Index Last) {
  for (Index I = First; Ctx->Forms && I > 0 && I <= Last && I <= Ctx->Forms->Forms.Size; ++I)
    if (Ctx->Forms->isCut(Ctx->Forms->Forms.Data[I - 1]))
      return true;
  return false;
}

} // namespace ligase::rt
