// The runtime, which the plugin carries as bitcode and links into the user's
// module piece by piece.
#ifndef LIGASE_LIBRARY_RUNTIMELINKER_H
#define LIGASE_LIBRARY_RUNTIMELINKER_H

#include "Library/Abi.h"
#include "Library/RuntimeFunctions.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

#include <map>

namespace ligase {

class RuntimeLinker {
public:
  explicit RuntimeLinker(Module &M) : M(M) {}
  /// For code that is to be differentiated again. It gets copies of its own, in which the entries
  /// that `KnownFunction::ofRuntime` lists stay calls. `Outer` links those in the end.
  RuntimeLinker(Module &M, RuntimeLinker &Outer)
      : M(M), Final(Outer.Final ? Outer.Final : &Outer) {}

  /// A function that calls BLAS needs the `Abi` of the user's library.
  CallInst *call(IRBuilderBase &B, RuntimeFn Id, ArrayRef<Value *> Operands, StringRef Variant = "",
                 const Family *Abi = nullptr);
  /// Declares `__ligase_<Name>` where it stands for a function of another library, and has the
  /// types of the user's call.
  Function &declareRule(StringRef Name, FunctionType &Signature) {
    return declare(nullptr, Name, Signature);
  }

  /// The linker for what is to stay a call through every level of differentiation.
  RuntimeLinker &outermost() { return Final ? *Final : *this; }

  /// Says which of the table's functions the bitcode lacks, or gives another type.
  Error verify() const;

  /// A function with a body that does what the callee of `Call` does, if the runtime has one.
  Function *modelFor(CallBase &Call);

  /// If the module's derivatives use handles, has the runtime see the calls that make and destroy
  /// those. Returns whether there were any.
  bool watchHandles();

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
  void linkAllButKnownCalls();
  void bind(Function &Thunk, const Routine &R, const Family &Abi);
  Function &finderOf(const std::string &Symbol, FunctionType &Signature, const Family &Abi);
  Function &ownRoutine(const Routine &R, FunctionType &Signature);
  void markLibraryCalls(Function &Model) const;

  Module &M;
  RuntimeLinker *Final = nullptr;
  /// By the tag of the family; the empty tag is for entries that call no BLAS.
  std::map<std::string, Wanted> Groups;
  std::optional<StringSet<>> ModelNames;
};

} // namespace ligase

#endif
