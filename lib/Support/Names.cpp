#include "Support/Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/GlobPattern.h"

using namespace ligase;

/// Few patterns get past their literal start, and only those are compiled.
StringRef ligase::findMatch(StringRef Patterns, StringRef Name) {
  for (const StringRef Pattern : split(Patterns, ' ')) {
    const StringRef Start = Pattern.take_front(Pattern.find_first_of("*?["));
    if (Name.starts_with(Start) &&
        (Start == Pattern ? Name == Pattern : cantFail(GlobPattern::create(Pattern)).match(Name)))
      return Pattern;
  }
  return "";
}

bool ligase::isConstructorOrDestructor(StringRef MangledName) {
  const std::string Terminated = MangledName.str();
  ItaniumPartialDemangler Demangler;
  return !Demangler.partialDemangle(Terminated.c_str()) && Demangler.isCtorOrDtor();
}
