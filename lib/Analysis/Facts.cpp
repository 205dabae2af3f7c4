#include "Analysis/Facts.h"

using namespace ligase;
using Firm = Fact::Firm;

static constexpr size_t MostFactsOfAKind = 96;

int64_t ligase::bytesOfKind(unsigned Kind) {
  return Kind == LongDoubleKind ? 16 : Kind == DoubleKind || Kind == AddressKind ? 8 : 4;
}

static bool implies(const Fact &Old, const Fact &New) {
  if (Old.Kind != New.Kind || Old.IsFirm < std::min(New.IsFirm, Firm::AtStart))
    return false;
  Offset Both = Old.Where;
  const bool IsSingle = New.Where.Stride == 0;
  // Most facts are of single members, and need no arithmetic to be told apart.
  if (Old.Where.Stride == 0 && (!IsSingle || Old.Where.At != New.Where.At))
    return false;
  const bool IsCovered = Old.Begin <= (IsSingle ? New.Where.At : New.Begin) &&
                         Old.End >= (IsSingle ? New.Where.At + 1 : New.End) &&
                         !Both.absorb(New.Where);
  return IsCovered && (New.IsFirm == Firm::Nowhere || Old.IsFirm == Firm::Everywhere ||
                       (Old.Where.At == New.Where.At && (IsSingle || New.IsFirm == Firm::AtStart)));
}

bool Facts::add(Fact New) {
  // Numbers cannot overlap, so a finer stride only says that the index was in bytes.
  if (const int64_t Width = bytesOfKind(New.Kind);
      New.Where.Stride != 0 && New.Where.Stride < Width)
    New.Where = {(New.Where.At + Width - 1) & -Width, Width};
  const auto IsOfKind = [&](const Fact &F) { return F.Kind == New.Kind; };
  if (Merged & New.Kind)
    return find_if(List, IsOfKind)->Where.absorb(New.Where);
  if (any_of(List, [&](const Fact &Old) { return implies(Old, New); }))
    return false;
  if (size_t(count_if(List, IsOfKind)) >= MostFactsOfAKind) {
    New = {New.Kind, Firm::Nowhere, New.Where};
    for (const Fact &Old : make_filter_range(List, IsOfKind))
      New.Where.absorb(Old.Where);
    erase_if(List, IsOfKind);
    Merged |= New.Kind;
  }
  List.push_back(New);
  return true;
}

/// `F` as seen from the start of the `Length` bytes at `Window`, if it is in them.
static std::optional<Fact> seenThrough(Fact F, Offset Window, int64_t Length) {
  const bool IsExact = Window.Stride == 0;
  F.Begin = IsExact ? std::max<int64_t>(F.Begin - Window.At, 0) : 0;
  F.End = IsExact ? std::min(F.End - Window.At, Length) : Length;
  F.Where = {modulo(F.Where.At - Window.At, Window.Stride),
             std::gcd(F.Where.Stride, Window.Stride)};
  const int64_t First = F.Begin + modulo(F.Where.At - F.Begin, F.Where.Stride);
  if (First < F.Begin || First >= F.End)
    return std::nullopt;
  if (F.Where.At < F.Begin || F.Where.At >= F.End) {
    F.Where.At = First;
    if (F.IsFirm == Firm::AtStart)
      F.IsFirm = Firm::Nowhere;
  }
  if (First + F.Where.Stride >= F.End)
    F.Where.Stride = 0;
  return F;
}

bool Facts::learn(Offset To, const Facts &Source, Offset From, int64_t Length, int64_t Least) {
  bool Changed = false;
  for (const Fact &Known : Source.List) {
    if (Known.End <= Least)
      continue;
    std::optional<Fact> F = seenThrough(Known, From, Length);
    // A piece of a number says nothing of where the number starts.
    if (!F || (F->Where.Stride == 0 ? F->Where.At : 0) + bytesOfKind(F->Kind) > Length)
      continue;
    F->Where = F->Where + To;
    if (To.Stride != 0) {
      F = F->IsFirm == Firm::Nowhere ? Fact{F->Kind, Firm::Nowhere, F->Where}
                                     : Fact::repeating(F->Kind, F->Where);
    } else {
      F->Begin += To.At;
      F->End = F->End >= UnknownLength / 2 ? UnknownLength : F->End + To.At;
    }
    Changed |= add(*F);
  }
  return Changed;
}

Evidence Facts::overlapping(Offset Where, int64_t Length) const {
  Evidence Seen;
  for (const Fact &Known : List) {
    const int64_t Lead = bytesOfKind(Known.Kind) - 1;
    if (const std::optional<Fact> F = seenThrough(Known, Where + Offset{-Lead, 0}, Length + Lead))
      Seen.add(F->Kind, F->IsFirm != Firm::Nowhere);
  }
  return Seen;
}
