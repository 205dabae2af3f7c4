// The types of Eigen's functions and of their parameters, which only their mangled names tell.
#ifndef LIGASE_EIGEN_SPELLING_H
#define LIGASE_EIGEN_SPELLING_H

#include "Support/LLVM.h"

namespace ligase::eigen {

/// A type as the demangler writes it, without an outer `const` or `&`.
class Spelling {
public:
  Spelling(StringRef Written = "");

  /// The name before the template arguments.
  StringRef head() const { return StringRef(Text).split('<').first; }
  SmallVector<StringRef> arguments() const;
  /// It is empty if there is no such argument.
  Spelling argument(unsigned Position) const;
  /// An argument that is an integer or a `bool`.
  std::optional<int64_t> number(unsigned Position) const;

  std::string Text;
};

struct Signature {
  /// All is empty unless `F` has a name of C++.
  explicit Signature(const Function &F);

  /// The class or the namespace.
  Spelling Owner;
  std::string Name;
  /// Without `this`.
  SmallVector<Spelling, 4> Parameters;
};

/// The type of a matrix's entries.
struct Scalar {
  /// Follows the first argument of each template down to a number.
  static std::optional<Scalar> of(Spelling Type, LLVMContext &Ctx);

  bool isComplex() const { return Letter == 'c' || Letter == 'z'; }
  Scalar real() const { return {Letter == 'c' ? 's' : Letter == 'z' ? 'd' : Letter, Real}; }
  Scalar complex() const { return {Letter == 's' ? 'c' : Letter == 'd' ? 'z' : Letter, Real}; }
  Type *type() const { return ArrayType::get(Real, isComplex() ? 2 : 1); }

  /// As in BLAS, and `e` for `long double`.
  char Letter;
  Type *Real;
};

} // namespace ligase::eigen

#endif
