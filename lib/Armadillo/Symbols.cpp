#include "Armadillo/Symbols.h"
#include "Support/Names.h"

#include "llvm/Demangle/Demangle.h"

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
  return (Model + (Real->isFloatTy() ? "_float" : "_double")).str();
}

bool Symbol::is(StringRef Patterns) const { return matchesAny(Patterns, Path); }

/// Calls `Visit` on each character, and tells it whether that is outside all brackets.
static void forEachLetter(StringRef Text, function_ref<void(char, bool)> Visit) {
  int Depth = 0;
  for (const char Letter : Text) {
    Depth += int(Letter == '<' || Letter == '(');
    Visit(Letter, Depth == 0);
    Depth -= int(Letter == '>' || Letter == ')');
  }
}

static Symbol symbolOf(const Function &F) {
  const std::string Mangled = F.getName().str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Mangled.c_str()) || !Demangler.isFunction())
    return {};
  const auto Take = [](char *Text) {
    const std::unique_ptr<char, decltype(&free)> Owner(Text, free);
    return std::string(Text ? Text : "");
  };
  Symbol Found = {"", Take(Demangler.getFunctionDeclContextName(nullptr, nullptr)), {""}};
  forEachLetter(Found.Scope, [&](char Letter, bool IsOutside) {
    if (IsOutside)
      Found.Path += Letter;
  });
  Found.Path += "::" + Take(Demangler.getFunctionBaseName(nullptr, nullptr));
  Found.Path = StringRef(Found.Path).split("::").second.str();
  const std::string List = Take(Demangler.getFunctionParameters(nullptr, nullptr));
  forEachLetter(StringRef(List).substr(1, List.size() - 2), [&](char Letter, bool IsOutside) {
    if (IsOutside && Letter == ',')
      Found.Parameters.emplace_back();
    else if (Letter != ' ' || !Found.Parameters.back().empty())
      Found.Parameters.back() += Letter;
  });
  return Found;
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
