// What a module shows of Armadillo: the names of its functions, and the layout of its matrices.
#ifndef LIGASE_ARMADILLO_SYMBOLS_H
#define LIGASE_ARMADILLO_SYMBOLS_H

#include "Support/LLVM.h"

namespace ligase::armadillo {

/// The type of a matrix's entries.
struct EntryType {
  /// That of the class which the first `Template` in `Text` starts, unless it holds integers.
  static std::optional<EntryType> after(StringRef Template, StringRef Text, LLVMContext &Ctx);

  bool operator==(const EntryType &) const = default;
  /// As the source has it with libstdc++.
  std::string spelling() const;
  /// The variant of a model that serves this precision.
  std::string variantOf(StringRef Model) const;

  Type *Real;
  bool IsComplex;
};

struct Symbol {
  /// Whether `Path` matches one of the globs.
  bool is(StringRef Patterns) const;

  /// The scope and the name, without the namespace and the arguments of templates: `SpMat::begin`.
  std::string Path;
  /// These are as the source has them.
  std::string Scope;
  SmallVector<std::string, 4> Parameters;
};

/// The functions of Armadillo's that have a body.
using Symbols = MapVector<Function *, Symbol>;
Symbols findSymbols(Module &M);

/// The symbol of the function that `Call` calls, or null.
const Symbol *calledBy(const CallBase &Call, const Symbols &Known);

/// `Mat` and `SpMat` both start with their sizes, and their first pointer leads to their entries.
struct MatrixLayout {
  /// The last is `SpMat`'s alone.
  enum Size : uint8_t { Rows, Columns, Elements, Stored };

  /// Nothing unless `Ty` is an instance of the template `Class` and has that form.
  static std::optional<MatrixLayout> of(Type &Ty, StringRef Class);

  /// It has 64 bits.
  Value *loadSize(IRBuilderBase &B, Value *Matrix, Size Which) const;
  Value *loadEntries(IRBuilderBase &B, Value *Matrix) const;

  StructType *Whole;
  unsigned EntriesMember;
};

} // namespace ligase::armadillo

#endif
