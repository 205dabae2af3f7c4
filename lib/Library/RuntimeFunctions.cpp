#include "Library/RuntimeFunctions.h"
#include "Library/Entries.h"

using namespace ligase;

ArrayRef<RuntimeFunction> RuntimeFunction::all() {
  using enum TypeCode;
  static const RuntimeFunction Table[] = {
#define LIGASE_RUNTIME_FUNCTION(Enumerator, Name, Nests, Result, ...)                              \
  {Name, Nesting::Nests, Result, {__VA_ARGS__}},
#include "Library/RuntimeFunctions.def"
  };
  return Table;
}

const RuntimeFunction *RuntimeFunction::find(StringRef Name) {
  const auto *Found =
      find_if(all(), [&](const RuntimeFunction &Each) { return Each.Name == Name; });
  return Found == all().end() ? nullptr : Found;
}

std::string RuntimeFunction::nameOf(StringRef Variant) const {
  assert(Name.contains('*') != Variant.empty() &&
         "a variant is given just where the name has room for one");
  const auto [Before, After] = Name.split('*');
  return (Before + Variant + After).str();
}

FunctionType *RuntimeFunction::type(LLVMContext &Ctx) const {
  const auto TypeOf = [&](TypeCode Code) {
    Type *const ByCode[] = {Type::getVoidTy(Ctx),   Type::getInt1Ty(Ctx),
                            Type::getInt32Ty(Ctx),  Type::getInt64Ty(Ctx),
                            Type::getDoubleTy(Ctx), PointerType::getUnqual(Ctx)};
    return ByCode[size_t(Code)];
  };
  return FunctionType::get(TypeOf(Result), map_to_vector(Parameters, TypeOf), false);
}

bool ligase::callsRuntime(const CallBase &Call, RuntimeFn Id) {
  StringRef Symbol = calleeName(Call);
  return Symbol.consume_front("ligase.") && Symbol == RuntimeFunction::of(Id).Name;
}

std::optional<RuntimeFn> ligase::implicitFunctionOf(const CallBase &Call) {
  static constexpr std::pair<EntryPoint, RuntimeFn> Twins[] = {
      {EntryPoint::ImplicitOrder, RuntimeFn::Order},
      {EntryPoint::ImplicitOpen, RuntimeFn::OpenSystem},
      {EntryPoint::ImplicitSolve, RuntimeFn::SolveSystem},
      {EntryPoint::ImplicitLeave, RuntimeFn::LeaveSystem},
      {EntryPoint::ImplicitClose, RuntimeFn::CloseSystem}};
  if (calleeName(Call).starts_with("__ligase_implicit_"))
    for (const auto &[Entry, Twin] : Twins)
      if (entryPointOf(Call) == Entry &&
          Call.getFunctionType() == RuntimeFunction::of(Twin).type(Call.getContext()))
        return Twin;
  return std::nullopt;
}
