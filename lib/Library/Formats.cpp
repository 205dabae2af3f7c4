#include "Library/Formats.h"
#include "Support/Names.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

std::optional<SmallVector<FormatConversion>>
ligase::conversionsIn(const Value &Format, FormatConversion::Dialect Dialect) {
  StringRef Rest;
  if (!Format.getType()->isPointerTy() || !getConstantStringInfo(&Format, Rest))
    return std::nullopt;
  const bool Scans = Dialect == FormatConversion::Dialect::Scanning;
  const StringRef AllModifiers = Scans ? "'*$0123456789hlLqjztm" : "-+ #'I.*$0123456789hlLqjzZt";
  SmallVector<FormatConversion> Found;
  while (Rest = Rest.substr(Rest.find('%')), Rest.consume_front("%")) {
    const StringRef Modifiers = Rest.substr(0, Rest.find_first_not_of(AllModifiers));
    Rest = Rest.substr(Modifiers.size());
    if (Rest.empty())
      break;
    const char Letter = Rest.front();
    // The first member of a set may be a closing bracket.
    Rest = Rest.substr(Scans && Letter == '[' ? Rest.find(']', Rest.starts_with("[^") ? 3 : 2) : 1);
    if (Letter != '%')
      Found.push_back({Modifiers, Letter});
  }
  return Found;
}

std::optional<bool> ligase::printsBy(const Value &Format, StringRef Letters) {
  const auto Conversions = conversionsIn(Format, FormatConversion::Dialect::Printing);
  if (!Conversions)
    return std::nullopt;
  return any_of(*Conversions,
                [&](const FormatConversion &Each) { return Letters.contains(Each.Letter); });
}

/// The format comes just before the variable arguments, or before the list of them.
const Value *ligase::printedFormatOf(const CallBase &Call) {
  const FunctionType *Signature = Call.getFunctionType();
  const unsigned FromEnd = Signature->isVarArg() ? 1 : 2;
  return calleeName(Call).contains("printf") && Signature->getNumParams() >= FromEnd
             ? Call.getArgOperand(Signature->getNumParams() - FromEnd)
             : nullptr;
}

bool ligase::parsesInteger(const CallBase &Call) {
  return Call.getType()->isIntegerTy() && matchesAny("ato* *strto*", calleeName(Call));
}
