#include "Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

std::string Spelling::flagTest(unsigned Flag, StringRef Field) const {
  const StringRef Letters = Sig[Flag].Def->getValueAsString(Field);
  return Letters.empty() ? "false"
                         : formatv("isOneOf({0}, \"{1}\")", Sig[Flag].Name, Letters).str();
}

std::string Spelling::transposes(const Turn &How) const {
  return How.Flag ? flagTest(*How.Flag, "transposes") : How.Transposes ? "true" : "false";
}

std::string Spelling::conjugates(const Turn &How) const {
  return How.Flag ? flagTest(*How.Flag, "conjugates") : How.Conjugates ? "true" : "false";
}

std::string Spelling::applied(const Expr &E, StringRef Scope, StringRef First) const {
  SmallVector<std::string> Operands(!First.empty(), First.str());
  for (const ExprRef &X : E.Operands)
    Operands.push_back(term(*X));
  return formatv("{0}{1}({2})", Scope, E.Def->getValueAsString("function"), join(Operands, ", "));
}

std::string Spelling::view(const Expr &E) const {
  return E.Kind == Op::Number ? formatv("constant(Room, {0})", scalar(E)) : term(E);
}

std::string Spelling::term(const Expr &E) const {
  const auto Operand = [&](unsigned I) { return view(*E.Operands[I]); };
  const auto Member = [&](StringRef Name) { return (Sig[E.Index].Name + "." + Name + "()").str(); };
  switch (E.Kind) {
  case Op::Number:
    return formatv("Index({0})", E.Index);
  case Op::Letters:
    return formatv("\"{0}\"", E.Text);
  case Op::Integer:
    return Sig[E.Index].Name.str();
  case Op::Before:
    return Member("before");
  case Op::After:
    return Member("after");
  case Op::Tangent:
    return Member("shadow");
  case Op::TangentAfter:
    return Member("shadowAfter");
  case Op::Temporary:
    return formatv("Temporary{0}", E.Index);
  case Op::Named:
    return formatv("Value{0}()", E.Index);
  case Op::Turned:
    return formatv("{0}.turned({1}, {2})", Operand(0), transposes(E.How), conjugates(E.How));
  case Op::Sum:
    return formatv("sum(Room, {0}, {1})", Operand(0), Operand(1));
  case Op::Scaled:
    return formatv("scaled(Room, {0}, {1})", scalar(*E.Operands[0]), Operand(1));
  case Op::Product:
    return formatv("product(Room, {0}, {1})", Operand(0), Operand(1));
  case Op::Solve:
    return formatv("solved(Room, {0}, {1})", Operand(0), Operand(1));
  case Op::Pick:
    return formatv("({0} ? {1} : {2})", term(*E.Operands[0]), term(*E.Operands[1]),
                   term(*E.Operands[2]));
  case Op::Transposes:
    return flagTest(E.Index, "transposes");
  case Op::Wanted:
    return Member("isWanted");
  case Op::Hint:
    return Member("hint");
  case Op::Shape:
    return applied(E, "shapes::");
  case Op::Test:
    return applied(E, "");
  case Op::Subview:
    return applied(E, "subviews::");
  case Op::Derived:
    return applied(E, "", "Room");
  case Op::EntryMap:
    return formatv("mapped(Room, {0}, [](T Entry) {{ return {1}(Entry); })", Operand(0),
                   E.Def->getValueAsString("function"));
  case Op::LinearMap:
    return applied(E, "", "Do");
  }
  llvm_unreachable("every kind is handled");
}

std::string Spelling::scalar(const Expr &E) const {
  const auto Operand = [&](unsigned I) { return scalar(*E.Operands[I]); };
  switch (E.Kind) {
  case Op::Number:
    return formatv("T({0})", E.Index);
  case Op::Turned:
    return formatv("conjIf({0}, {1})", conjugates(E.How), Operand(0));
  case Op::Sum:
    return formatv("({0} + {1})", Operand(0), Operand(1));
  case Op::Scaled:
    return formatv("{0} * {1}", Operand(0), Operand(1));
  case Op::EntryMap:
    return formatv("{0}({1})", E.Def->getValueAsString("function"), Operand(0));
  default:
    return view(E) + ".get(0, 0)";
  }
}

std::string Spelling::extent(const Expr &E, bool OfRows) const {
  const StringRef Field = OfRows ? "Rows" : "Cols";
  if (E.IsScalar)
    return "Index(1)";
  if (E.Kind == Op::Temporary)
    return extent(*E.Definition, OfRows);
  if (E.Def) {
    const ExtentSource Source(E, OfRows);
    if (!Source.Operand)
      return Source.Is == ExtentSource::Kind::One ? "Index(1)" : view(E) + "." + Field.str();
    return Source.Is == ExtentSource::Kind::Integer
               ? term(*Source.Operand)
               : extent(*Source.Operand, Source.Is == ExtentSource::Kind::Rows);
  }
  if (E.Operands.empty())
    return formatv("{0}.{1}().{2}", Sig[E.Index].Name,
                   E.Kind == Op::After || E.Kind == Op::TangentAfter ? "shadowAfter" : "shadow",
                   Field);
  if (E.Kind == Op::Pick)
    return formatv("({0} ? {1} : {2})", term(*E.Operands[0]), extent(*E.Operands[1], OfRows),
                   extent(*E.Operands[2], OfRows));
  const Expr &Inner = *(E.Kind == Op::Product && OfRows ? E.Operands.front() : E.Operands.back());
  if (E.Kind == Op::Turned && E.How.Flag)
    return formatv("({0} ? {1} : {2})", transposes(E.How), extent(Inner, !OfRows),
                   extent(Inner, OfRows));
  return extent(Inner, OfRows != (E.Kind == Op::Turned && E.How.Transposes));
}
