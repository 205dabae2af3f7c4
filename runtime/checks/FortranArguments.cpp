// What only the running program can tell of the arguments of ligase_reverse and ligase_forward.
#include "models/Descriptor.h"

#include <stdio.h>

namespace ligase::rt::flang {

namespace {

/// Names an argument, or one of its components, in a message.
struct Subject {
  const char *Argument;
  const Component *Part = nullptr;

  [[noreturn]] void refuse(const char *Fault) const {
    if (!Part)
      stop("%s %s", Argument, Fault);
    struct {
      const char *Text;
      Index Length;
    } Name;
    memcpy(&Name, Part->Name, sizeof Name);
    stop("%s, in its component '%.*s', %s", Argument, int(Name.Length), Name.Text, Fault);
  }
};

void checkShadow(const Descriptor &Primal, const Descriptor &Shadow, Subject Checked);

/// The codes of the real and complex types lie together.
bool mayHoldFloats(const Descriptor &Array) {
  return Array.derived() || (Array.Type >= 25 && Array.Type <= 38);
}

void checkComponents(const DerivedType *Type, const char *Primal, const char *Shadow, Index Count,
                     const char *Argument) {
  if (!Type || Type->NeedsNoDestruction)
    return;
  for (Index Element = 0; Element < Count; ++Element)
    for (Index I = 0; I < Type->ComponentCount; ++I) {
      const Component &Part = Type->Components[I];
      const Index At = Element * Type->Bytes + Part.Offset;
      if (Part.Genre == Component::Data && Part.Derived)
        checkComponents(Part.Derived, Primal + At, Shadow + At, Part.elements(), Argument);
      if (Part.Genre != Component::Allocatable)
        continue;
      const auto &Own = *reinterpret_cast<const Descriptor *>(Primal + At),
                 &Mirror = *reinterpret_cast<const Descriptor *>(Shadow + At);
      if (Own.Base && (Mirror.Base || mayHoldFloats(Own)))
        checkShadow(Own, Mirror, {Argument, &Part});
    }
}

void checkShadow(const Descriptor &Primal, const Descriptor &Shadow, Subject Checked) {
  if (!Shadow.Base && Primal.Base)
    Checked.refuse("has a shadow that is not allocated");
  if (Primal.Type != Shadow.Type || Primal.ElementBytes != Shadow.ElementBytes ||
      Primal.derived() != Shadow.derived() || Primal.Rank != Shadow.Rank)
    Checked.refuse("has a shadow of another type");
  for (int Along = 0; Along < Primal.Rank; ++Along)
    if (Primal.extent(Along) != Shadow.extent(Along)) {
      char Fault[128];
      snprintf(Fault, sizeof Fault, "has extent %ld in dimension %d, but its shadow has %ld",
               Primal.extent(Along), Along + 1, Shadow.extent(Along));
      Checked.refuse(Fault);
    }
  // To the engine, a shadow that is its primal would mean a constant.
  const Index Bytes = Primal.elements() * Primal.ElementBytes;
  if (Primal.Base < Shadow.Base + Bytes && Shadow.Base < Primal.Base + Bytes)
    Checked.refuse("overlaps its shadow");
  checkComponents(Primal.derived(), Primal.Base, Shadow.Base, Primal.elements(), Checked.Argument);
}

} // namespace

LIGASE_ENTRY void __ligase_require(int Holds, const char *Otherwise) {
  if (!Holds)
    stop("%s", Otherwise);
}

/// Both arrays are contiguous. `Rank` is what the pass has taken it for.
LIGASE_ENTRY void __ligase_check_fortran_argument(const Descriptor *Primal,
                                                  const Descriptor *Shadow, int HasShadow, int Rank,
                                                  const char *Argument) {
  const Subject Checked = {Argument};
  if (!Primal || !Shadow)
    Checked.refuse(Primal ? "has a shadow that is absent or not allocated"
                          : "is absent or not allocated");
  if (Primal->Rank != Rank)
    Checked.refuse("is of assumed rank; pass it from inside SELECT RANK");
  if (HasShadow)
    checkShadow(*Primal, *Shadow, Checked);
}

} // namespace ligase::rt::flang
