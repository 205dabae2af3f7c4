#include "Eigen/Spelling.h"
#include "Support/Prototype.h"

using namespace ligase;
using namespace ligase::eigen;

Spelling::Spelling(StringRef Written) {
  Written = Written.trim().rtrim('&');
  Written.consume_back(" const");
  Text = Written.str();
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
  const std::optional<Prototype> Given = Prototype::of(F.getName().split('.').first);
  if (!Given)
    return;
  Owner = Spelling(Given->Scope);
  Name = Given->Name;
  for (const StringRef Each : Given->Parameters)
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
