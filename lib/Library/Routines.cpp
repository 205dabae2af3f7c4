#include "Library/Routines.h"
#include "Support/Names.h"

using namespace ligase;

namespace {

struct OtherRoutines {
  StringLiteral Patterns;
  /// The record to suggest. Inquiries have none.
  StringLiteral Nearest;
};

using Role = Parameter::Role;
using Entry = Parameter::Entry;
#include "Routines.inc"

} // namespace

ArrayRef<Routine> Routine::all() { return Routines; }

const Routine *Routine::find(StringRef Name) {
  static const StringMap<const Routine *> ByName = [] {
    StringMap<const Routine *> Table;
    for (const Routine &R : Routines)
      Table[R.Name] = &R;
    return Table;
  }();
  return ByName.lookup(Name);
}

bool Routine::isInquiry(StringRef Name) {
  return any_of(Others, [&](const OtherRoutines &O) {
    return O.Nearest.empty() && matchesAny(O.Patterns, Name);
  });
}

const Routine *Routine::nearestTo(StringRef Name) {
  // No routine of LAPACK has a longer name, but for the two-stage eigensolvers.
  if (Name.empty() || Name.split("_2stage").first.size() > 12)
    return nullptr;
  for (const OtherRoutines &O : Others)
    if (!O.Nearest.empty() && matchesAny(O.Patterns, Name.drop_front()))
      for (const Routine &R : Routines)
        if (R.Record == O.Nearest && R.Precision == Name.front())
          return &R;
  return nullptr;
}

Type *Routine::realType(const Parameter &P, LLVMContext &Ctx) const {
  return (Precision == 's' || Precision == 'c') && P.Holds != Entry::Double
             ? Type::getFloatTy(Ctx)
             : Type::getDoubleTy(Ctx);
}

Type *Routine::scalarType(const Parameter &P, LLVMContext &Ctx) const {
  Type *Real = realType(P, Ctx);
  return isComplex(P) ? FixedVectorType::get(Real, 2) : Real;
}
