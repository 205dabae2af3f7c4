#include "Support/Prototype.h"

#include "llvm/Demangle/Demangle.h"

using namespace ligase;

SmallVector<StringRef> ligase::splitList(StringRef List) {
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

std::optional<Prototype> Prototype::of(StringRef Symbol) {
  const std::string Terminated = Symbol.str();
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Terminated.c_str()) || !Demangler.isFunction())
    return std::nullopt;
  const auto Take = [](char *Text) {
    const std::unique_ptr<char, decltype(&free)> Owner(Text, free);
    return std::string(Text ? Text : "");
  };
  Prototype Found = {Take(Demangler.getFunctionDeclContextName(nullptr, nullptr)),
                     Take(Demangler.getFunctionBaseName(nullptr, nullptr)),
                     {}};
  const std::string List = Take(Demangler.getFunctionParameters(nullptr, nullptr));
  for (const StringRef Each : splitList(StringRef(List).drop_front().drop_back()))
    Found.Parameters.push_back(Each.str());
  return Found;
}
