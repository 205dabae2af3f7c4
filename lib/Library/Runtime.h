// The runtime, which the plugin carries as bitcode and links into the user's
// module piece by piece.
#ifndef LIGASE_LIBRARY_RUNTIME_H
#define LIGASE_LIBRARY_RUNTIME_H

#include "Library/Abi.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace ligase {

class Runtime {
public:
  explicit Runtime(Module &M) : M(M) {}
  /// For code that is to be differentiated again. It gets copies of its own, in which the entries
  /// that `KnownFunction::ofRuntime` lists stay calls. `Outer` links those in the end.
  Runtime(Module &M, Runtime &Outer) : M(M), Final(Outer.Final ? Outer.Final : &Outer) {}

  /// Calls `__ligase_<Name>`, declaring it by the types of the operands.
  CallInst *call(IRBuilderBase &B, const Twine &Name, Type *Result, ArrayRef<Value *> Operands);
  /// The same for an entry that calls the BLAS of `Abi`.
  CallInst *call(IRBuilderBase &B, const Family &Abi, const Twine &Name, Type *Result,
                 ArrayRef<Value *> Operands);

  /// A function with a body that does what the callee of `Call` does, if the runtime has one.
  Function *modelFor(CallBase &Call);

  /// Brings in all that was called, as private functions.
  void link();

private:
  struct Wanted {
    Family Abi;
    /// The declarations, and their names in the runtime.
    MapVector<Function *, std::string> Entries;
  };

  Function &declare(const Family *Abi, StringRef Name, FunctionType &Signature);
  std::unique_ptr<Module> load() const;
  void link(const Wanted &Group);
  void bind(Function &Thunk, const Routine &R, const Family &Abi);
  Function &finderOf(const std::string &Symbol, FunctionType &Signature, const Family &Abi);
  void markLibraryCalls(Function &Model) const;

  Module &M;
  Runtime *Final = nullptr;
  /// By the tag of the family; the empty tag is for entries that call no BLAS.
  std::map<std::string, Wanted> Groups;
  std::optional<StringSet<>> ModelNames;
};

} // namespace ligase

#endif
