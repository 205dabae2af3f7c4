#include "Armadillo/Symbols.h"
#include "Support/Names.h"
#include "Support/Prototype.h"

using namespace ligase;
using namespace ligase::armadillo;

std::optional<EntryType> EntryType::after(StringRef Template, StringRef Text, LLVMContext &Ctx) {
  StringRef Argument = Text.split(Template).second.take_until([](char C) { return C == '>'; });
  const bool IsComplex = matchesAny("std::*complex<*", Argument);
  if (IsComplex)
    Argument = Argument.split('<').second;
  if (Argument != "float" && Argument != "double")
    return std::nullopt;
  return EntryType{Argument == "float" ? Type::getFloatTy(Ctx) : Type::getDoubleTy(Ctx), IsComplex};
}

std::string EntryType::spelling() const {
  const std::string Part = Real->isFloatTy() ? "float" : "double";
  return IsComplex ? "std::complex<" + Part + ">" : Part;
}

std::string EntryType::variantOf(StringRef Model) const {
  return ("armadillo_" + Model + (Real->isFloatTy() ? "_float" : "_double")).str();
}

bool Symbol::is(StringRef Patterns) const { return matchesAny(Patterns, Path); }

static Symbol symbolOf(const Function &F) {
  const std::optional<Prototype> Given = Prototype::of(F.getName());
  if (!Given)
    return {};
  std::string Path;
  int Depth = 0;
  for (const char Letter : Given->Scope) {
    Depth += int(Letter == '<' || Letter == '(');
    if (Depth == 0)
      Path += Letter;
    Depth -= int(Letter == '>' || Letter == ')');
  }
  Path += "::" + Given->Name;
  return {StringRef(Path).split("::").second.str(), Given->Scope, Given->Parameters};
}

Symbols armadillo::findSymbols(Module &M) {
  Symbols Found;
  for (Function &F : M)
    if (!F.isDeclaration() &&
        matchesAny("_ZN4arma* _ZNK4arma* _ZZN4arma* _ZZNK4arma*", F.getName()))
      Found[&F] = symbolOf(F);
  return Found;
}

const Symbol *armadillo::calledBy(const CallBase &Call, const Symbols &Known) {
  const auto *Found = Known.find(Call.getCalledFunction());
  return Found == Known.end() ? nullptr : &Found->second;
}

std::optional<MatrixLayout> MatrixLayout::of(Type &Ty, StringRef Class) {
  auto *Whole = dyn_cast<StructType>(&Ty);
  if (!Whole || !Whole->hasName() ||
      Whole->getName().split("class.arma::").second.split('.').first != Class)
    return std::nullopt;
  const ArrayRef<Type *> Members = Whole->elements();
  const auto *Entries = find_if(Members, [](Type *Each) { return Each->isPointerTy(); });
  if (Entries == Members.end() || Entries <= Members.begin() + Stored ||
      !Members.front()->isIntegerTy() || !all_equal(Members.take_front(Stored + 1)))
    return std::nullopt;
  return MatrixLayout{Whole, unsigned(Entries - Members.begin())};
}

Value *MatrixLayout::loadSize(IRBuilderBase &B, Value *Matrix, Size Which) const {
  return B.CreateZExt(
      B.CreateLoad(Whole->getElementType(Which), B.CreateStructGEP(Whole, Matrix, Which)),
      B.getInt64Ty());
}

Value *MatrixLayout::loadEntries(IRBuilderBase &B, Value *Matrix) const {
  return B.CreateLoad(B.getPtrTy(), B.CreateStructGEP(Whole, Matrix, EntriesMember));
}
