#include "Library/Routines.h"

using namespace ligase;

namespace {
using Role = Parameter::Role;
#include "Routines.inc"
} // namespace

const Routine *Routine::find(StringRef Name) {
  static const StringMap<const Routine *> ByName = [] {
    StringMap<const Routine *> Table;
    for (const Routine &R : Routines)
      Table[R.Name] = &R;
    return Table;
  }();
  return ByName.lookup(Name);
}

Type *Routine::realType(LLVMContext &Ctx) const {
  return Precision == 's' || Precision == 'c' ? Type::getFloatTy(Ctx) : Type::getDoubleTy(Ctx);
}

Type *Routine::scalarType(const Parameter &P, LLVMContext &Ctx) const {
  Type *Real = realType(Ctx);
  return isComplex(P) ? FixedVectorType::get(Real, 2) : Real;
}
