#include "Eigen/Spelling.h"

#include "llvm/Demangle/Demangle.h"

using namespace ligase;
using namespace ligase::eigen;

Spelling::Spelling(StringRef Written) {
  Written = Written.trim().rtrim('&');
  Written.consume_back(" const");
  Text = Written.str();
}

/// Splits at the commas that are inside no brackets.
static SmallVector<StringRef> splitList(StringRef List) {
  SmallVector<StringRef> Items;
  size_t Start = 0;
  int Depth = 0;
  for (size_t I = 0; I <= List.size() && !List.empty(); ++I) {
    const char Next = I < List.size() ? List[I] : ',';
    Depth += int(Next == '<' || Next == '(') - int(Next == '>' || Next == ')');
    if (Next == ',' && Depth == 0)
      Items.push_back(List.slice(std::exchange(Start, I + 1), I).trim());
  }
  return Items;
}

SmallVector<StringRef> Spelling::arguments() const {
  StringRef List = StringRef(Text).split('<').second;
  return splitList(List.consume_back(">") ? List : "");
}

Spelling Spelling::argument(unsigned Position) const {
  const SmallVector<StringRef> All = arguments();
  return Position < All.size() ? All[Position] : "";
}

std::optional<int64_t> Spelling::number(unsigned Position) const {
  const std::string Written = argument(Position).Text;
  if (Written == "true" || Written == "false")
    return Written == "true";
  int64_t Value = 0;
  return StringRef(Written).getAsInteger(10, Value) ? std::nullopt : std::optional(Value);
}

Signature::Signature(const Function &F) {
  const std::string Symbol = F.getName().split('.').first.str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Symbol.c_str()) || !Demangler.isFunction())
    return;
  const auto Take = [](char *Allocated) {
    std::string Text = Allocated ? Allocated : "";
    std::free(Allocated);
    return Text;
  };
  Owner = Spelling(Take(Demangler.getFunctionDeclContextName(nullptr, nullptr)));
  Name = Take(Demangler.getFunctionBaseName(nullptr, nullptr));
  const std::string List = Take(Demangler.getFunctionParameters(nullptr, nullptr));
  for (const StringRef Each : splitList(StringRef(List).slice(1, List.size() - 1)))
    Parameters.emplace_back(Each);
}

std::optional<Scalar> Scalar::of(Spelling Type, LLVMContext &Ctx) {
  while (Type.head().starts_with("Eigen::") && Type.head() != "Eigen::AutoDiffScalar")
    Type = Type.argument(0);
  const bool IsComplex = Type.head() == "std::complex" || Type.head() == "std::__1::complex";
  const std::string Real = IsComplex ? Type.argument(0).Text : Type.Text;
  if (Real == "float")
    return Scalar{IsComplex ? 'c' : 's', llvm::Type::getFloatTy(Ctx)};
  if (Real == "double")
    return Scalar{IsComplex ? 'z' : 'd', llvm::Type::getDoubleTy(Ctx)};
  if (Real == "long double" && !IsComplex)
    return Scalar{'e', llvm::Type::getX86_FP80Ty(Ctx)};
  return std::nullopt;
}
