// The names and types of the runtime's functions, from RuntimeFunctions.def.
#ifndef LIGASE_LIBRARY_RUNTIMEFUNCTIONS_H
#define LIGASE_LIBRARY_RUNTIMEFUNCTIONS_H

#include "Support/LLVM.h"

namespace ligase {

enum class RuntimeFn : uint8_t {
#define LIGASE_RUNTIME_FUNCTION(Enumerator, ...) Enumerator,
#include "Library/RuntimeFunctions.def"
};

struct RuntimeFunction {
  /// What an outer derivative makes of a call that it finds in the code of an inner one.
  enum class Nesting : uint8_t {
    /// It differentiates the function's body. In every other case the call stays a call.
    Body,
    /// The function moves no floats.
    Inert,
    /// The same, and it returns memory in which a model may keep addresses.
    Finds,
    /// The same, and it has effects that must not be repeated.
    Acts,
    /// It initialises a context.
    Opens,
    // For these, an outer reverse sweep puts its own context in the first argument.
    Allocates,
    Defers,
    AsksOwner,
  };
  enum class TypeCode : uint8_t { Void, I1, I32, I64, F64, Ptr };

  static ArrayRef<RuntimeFunction> all();
  static const RuntimeFunction &of(RuntimeFn Id) { return all()[size_t(Id)]; }
  /// Null unless the table has just this name.
  static const RuntimeFunction *find(StringRef Name);

  std::string nameOf(StringRef Variant) const;
  FunctionType *type(LLVMContext &Ctx) const;

  StringRef Name;
  Nesting Nests;
  TypeCode Result;
  SmallVector<TypeCode, 8> Parameters;
};

/// Whether `Call` is one of a function that has no variants, and has not been linked yet.
bool callsRuntime(const CallBase &Call, RuntimeFn Id);

/// What a call of an entry point for implicit solutions becomes, if its type is the right one.
std::optional<RuntimeFn> implicitFunctionOf(const CallBase &Call);

} // namespace ligase

#endif
