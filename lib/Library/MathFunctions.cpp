#include "Library/MathFunctions.h"
#include "Library/Marks.h"

using namespace ligase;

namespace {
#include "MathFunctions.inc"
} // namespace

ArrayRef<Term> ligase::takeExpression(ArrayRef<Term> &Terms) {
  size_t Length = 0;
  for (size_t Missing = 1; Missing > 0; ++Length)
    Missing = Missing - 1 + (Terms[Length].Kind == Term::Parameter ? 0 : Terms[Length].Count);
  const ArrayRef<Term> First = Terms.take_front(Length);
  Terms = Terms.drop_front(Length);
  return First;
}

const MathFunction *MathFunction::find(StringRef Name) {
  static const StringMap<const MathFunction *> ByName = [] {
    StringMap<const MathFunction *> Table;
    for (const MathFunction &F : MathFunctions)
      Table[F.Name] = &F;
    return Table;
  }();
  return ByName.lookup(Name);
}

/// The number of reals in a value that is made of reals alone, and otherwise 0.
static unsigned realsIn(Type *Ty) {
  if (Ty->isFloatingPointTy())
    return 1;
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty))
    return Vector->getNumElements() * realsIn(Vector->getElementType());
  return Ty->isAggregateType() && all_equal(Ty->subtypes()) && Ty->getNumContainedTypes() > 0
             ? memberCount(Ty) * realsIn(Ty->getContainedType(0))
             : 0;
}

static bool fits(const MathFunction &F, const CallBase &Call) {
  if (F.IsComplex) {
    unsigned Reals = 0;
    for (const Value *Operand : Call.args()) {
      if (realsIn(Operand->getType()) == 0)
        return false;
      Reals += realsIn(Operand->getType());
    }
    return Reals == 2 * F.Arity && (realsIn(Call.getType()) == 1 || realsIn(Call.getType()) == 2);
  }
  return Call.arg_size() == F.Arity &&
         (F.Partials.empty() ||
          (Call.getType()->isFPOrFPVectorTy() && all_of(Call.args(), [&](const Value *Operand) {
             return Operand->getType() == Call.getType() ||
                    Operand->getType()->isIntOrIntVectorTy();
           })));
}

const MathFunction *MathFunction::find(const CallBase &Call) {
  const Function *Callee = calleeOf(Call);
  StringRef Name = Callee ? libraryName(*Callee) : "";
  if (Name.empty())
    return nullptr;
  if (Callee->getIntrinsicID() != Intrinsic::not_intrinsic)
    Name = Intrinsic::getBaseName(Callee->getIntrinsicID()).drop_front(strlen("llvm."));
  // What follows the operands of an x86 instruction must be options, and no real mask.
  if (const MathFunction *Packed = find("x86_" + x86Operation(Call))) {
    const auto IsOption = [](const Value *V) {
      const auto *Fixed = dyn_cast<ConstantInt>(V);
      return V->getType()->isVectorTy() ||
             (Fixed && (Fixed->isMinusOne() || Fixed->getBitWidth() == 32));
    };
    return all_of(drop_begin(Call.args(), Packed->Arity), IsOption) ? Packed : nullptr;
  }
  const MathFunction *Found = find(Name);
  if (!Found && (Name.ends_with("f") || Name.ends_with("l")))
    Found = find(Name.drop_back());
  return Found && fits(*Found, Call) ? Found : nullptr;
}

bool MathFunction::chooses() const {
  return Arity > 1 && !Partials.empty() &&
         all_of(Partials,
                [](const Term &T) {
                  return T.Kind <= Term::Result || T.Kind == Term::IfEqual ||
                         T.Kind == Term::IfLess;
                }) &&
         Partials.front().Kind >= Term::IfEqual;
}
