#include "Analysis/Pointees.h"

using namespace ligase;

static constexpr size_t MostPlacesInObject = 3;

/// Makes `Own` contain `Other`, and returns whether it had to grow.
static bool absorb(Pointee &Own, const Pointee &Other) {
  const bool WasLeast = Own.staysAbove(Own.Where.At);
  Own.IsLeast = WasLeast && Other.staysAbove(Own.Where.At);
  return Own.Where.absorb(Other.Where) || Own.IsLeast != WasLeast;
}

/// `First` is where the entries of the object begin, or would.
bool PointeeSet::addAt(size_t First, Pointee New) {
  if (New.Object < PlaceholderCount)
    New = {New.Object, {}};
  size_t End = First;
  bool AreExact = New.Where.Stride == 0;
  for (; End < Entries.size() && Entries[End].Object == New.Object; ++End) {
    if (Pointee Grown = Entries[End]; !absorb(Grown, New))
      return false;
    AreExact &= Entries[End].Where.Stride == 0;
  }
  if (End == First || (AreExact && End - First < MostPlacesInObject)) {
    Entries.insert(Entries.begin() + End, New);
    return true;
  }
  absorb(Entries[First], New);
  for (const size_t Other : seq(First + 1, End))
    absorb(Entries[First], Entries[Other]);
  Entries.erase(Entries.begin() + First + 1, Entries.begin() + End);
  return true;
}

bool PointeeSet::add(Pointee New) {
  const auto IsBefore = [&](const Pointee &Each) { return Each.Object < New.Object; };
  return addAt(partition_point(Entries, IsBefore) - Entries.begin(), New);
}

bool PointeeSet::add(const PointeeSet &Others, Offset Shift, bool Rises) {
  if (&Others == this)
    return add(PointeeSet(Others), Shift, Rises);
  bool Changed = false;
  size_t Own = 0;
  for (const Pointee Each : Others) {
    while (Own < Entries.size() && Entries[Own].Object < Each.Object)
      ++Own;
    Changed |= addAt(Own, Each.shifted(Shift, Rises));
  }
  return Changed;
}

Field *FieldList::add(Words Where, const PointeeSet &Held) {
  constexpr size_t MostFields = 128, MostRangesOfStride = 3;
  Field *Found = nullptr;
  size_t Alike = 0;
  bool IsSame = false;
  for (Field &Each : Fields)
    if (!IsSame && Each.Where.Starts.Stride == Where.Starts.Stride &&
        Each.Where.Starts.contains(Where.Starts.At)) {
      IsSame = Where.Starts.Stride == 0 ||
               (Each.Where.Begin == Where.Begin && Each.Where.End == Where.End);
      Found = &Each, ++Alike;
    }
  if (!IsSame && Alike < MostRangesOfStride)
    Found = Fields.size() < MostFields ? &Fields.emplace_back(Field{Where, {}}) : &Fields.back();
  const bool IsWidened = !IsSame && Found->Where.absorb(Where);
  return Found->Held.add(Held) || IsWidened ? Found : nullptr;
}
