// Spells expressions in C++, as the members of a rule's class see them.
#ifndef LIGASE_TBLGEN_SPELLING_H
#define LIGASE_TBLGEN_SPELLING_H

#include "Signature.h"

namespace ligase::tblgen {

class Spelling {
public:
  explicit Spelling(const Signature &Sig) : Sig(Sig) {}

  /// Whether a flag is one of the letters in a field of its record.
  std::string flagTest(unsigned Flag, StringRef Field) const;
  /// An integer, a shape, or a view.
  std::string term(const Expr &E) const;
  /// A view even of a number.
  std::string view(const Expr &E) const;
  std::string scalar(const Expr &E) const;
  /// The number of rows or columns of `E`, if possible without computing it.
  std::string extent(const Expr &E, bool OfRows) const;

private:
  std::string transposes(const Turn &How) const;
  std::string conjugates(const Turn &How) const;
  std::string applied(const Expr &E, StringRef Scope, StringRef First = "") const;

  const Signature &Sig;
};

} // namespace ligase::tblgen

#endif
