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

namespace {

struct MathSymbol {
  const MathFunction *Of = nullptr;
  Type::TypeID Precision = Type::VoidTyID;

  static MathSymbol find(StringRef Name) {
    static const StringMap<MathSymbol> ByName = [] {
      constexpr Type::TypeID Precisions[] = {Type::FloatTyID, Type::DoubleTyID, Type::X86_FP80TyID};
      StringMap<MathSymbol> Table;
      for (const MathFunction &F : MathFunctions)
        for (const auto [Symbol, Precision] : zip(F.Symbols, Precisions))
          if (!Symbol.empty())
            Table[Symbol] = {&F, Precision};
      return Table;
    }();
    return ByName.lookup(Name);
  }
};

} // namespace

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

/// Whether the partials can be evaluated for `Call`.
static bool fits(const MathFunction &F, const CallBase &Call) {
  if (F.IsComplex) {
    unsigned Reals = 0;
    for (const Value *Operand : Call.args()) {
      if (realsIn(Operand->getType()) == 0)
        return false;
      Reals += realsIn(Operand->getType());
    }
    return Reals == 2 * F.Arity && realsIn(Call.getType()) == (F.Signature[0] == 'c' ? 2 : 1);
  }
  if (Call.arg_size() != F.Arity + unsigned(Call.hasFnAttr(GivenValueAttribute)))
    return false;
  if (F.Partials.empty())
    return Call.getArgOperand(0)->getType()->isFPOrFPVectorTy();
  return Call.getType()->isFPOrFPVectorTy() &&
         all_of(zip(Call.args(), F.Signature.drop_front()), [&](const auto &Pair) {
           Type *Ty = std::get<0>(Pair)->getType();
           return Ty->isIntOrIntVectorTy() || (Ty == Call.getType() && std::get<1>(Pair) == 'r');
         });
}

/// Whether `Call` has the type that clang gives the library's function.
static bool hasTypeOf(const MathSymbol &Symbol, const CallBase &Call) {
  Type *Real = Type::getPrimitiveType(Call.getContext(), Symbol.Precision);
  const auto TypeOf = [&](char Letter) -> Type * {
    if (Letter != 'c')
      return Letter == 'r' ? Real : Type::getIntNTy(Call.getContext(), Letter == 'i' ? 32 : 64);
    return Real->isFloatTy() ? cast<Type>(FixedVectorType::get(Real, 2))
                             : StructType::get(Real, Real);
  };
  // The compiler's helpers take the parts of their operands apart in every precision.
  const bool IsSplit = !Real->isFloatTy() || Symbol.Of->Name.starts_with("__");
  SmallVector<Type *> Parameters;
  for (const char Letter : Symbol.Of->Signature.drop_front())
    if (Letter == 'c' && IsSplit)
      Parameters.append(2, Real);
    else
      Parameters.push_back(TypeOf(Letter));
  return Call.getType() == TypeOf(Symbol.Of->Signature[0]) &&
         Parameters == typesOf(to_vector_of<Value *>(Call.args()));
}

/// What follows the operands of an x86 instruction must be options, and no real mask.
static const MathFunction *findPacked(const CallBase &Call) {
  const MathFunction *Packed = MathFunction::find("x86_" + x86Operation(Call));
  const auto IsOption = [&](const Value *V) {
    const auto *Fixed = dyn_cast<ConstantInt>(V);
    return V->getType()->isVectorTy() ||
           (Fixed && (Fixed->isMinusOne() || Fixed->getBitWidth() == 32));
  };
  return Packed && all_of(drop_begin(Call.args(), Packed->Arity), IsOption) ? Packed : nullptr;
}

const MathFunction *MathFunction::find(const CallBase &Call) {
  const Function *Callee = calleeOf(Call);
  const StringRef Name = Callee ? libraryName(*Callee) : "";
  if (Name.empty())
    return nullptr;
  if (Name.starts_with("llvm.x86."))
    return findPacked(Call);
  const MathSymbol Symbol = MathSymbol::find(Name);
  const MathFunction *Found = nullptr;
  if (Callee->getIntrinsicID() != Intrinsic::not_intrinsic)
    Found = find(Intrinsic::getBaseName(Callee->getIntrinsicID()).drop_front(strlen("llvm.")));
  else if (Callee->hasFnAttribute(LikeAttribute))
    Found = Symbol.Of ? Symbol.Of : find(Name);
  else
    return Symbol.Of && hasTypeOf(Symbol, Call) ? Symbol.Of : nullptr;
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
