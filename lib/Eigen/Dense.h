// Where does one of Eigen's dense objects keep its entries?
//
// A plain matrix is read by its layout, which is checked against the size that the module gives
// it. A block, a map or the like is asked through its own accessors, if the module has them. Any
// other object has no answer.
#ifndef LIGASE_EIGEN_DENSE_H
#define LIGASE_EIGEN_DENSE_H

#include "Eigen/Spelling.h"

namespace ligase::eigen {

/// Entry (i, j) is at `Data[i * RowStep + j * ColStep]`.
struct Dense {
  /// A matrix without gaps.
  static Dense packed(IRBuilderBase &B, Value *Data, Value *Rows, Value *Cols, bool IsRowMajor);

  Dense transposed() const { return {Data, Cols, Rows, ColStep, RowStep, IsConjugated}; }

  Value *Data, *Rows, *Cols, *RowStep, *ColStep;
  bool IsConjugated = false;
};

class DenseReader {
public:
  explicit DenseReader(Module &M) : M(M) {}

  /// `Bytes` is the size of the object at `Address`, or 0 if the module does not tell.
  std::optional<Dense> read(IRBuilderBase &B, const Spelling &Type, const Scalar &Entry,
                            Value *Address, uint64_t Bytes);

private:
  std::optional<Dense> readPlain(IRBuilderBase &B, const Spelling &Type, const Scalar &Entry,
                                 Value *Address, uint64_t Bytes) const;
  std::optional<Dense> readNested(IRBuilderBase &B, const Spelling &Type, unsigned Position,
                                  const Scalar &Entry, Value *Address);
  /// Null if the module lacks that accessor.
  CallInst *ask(IRBuilderBase &B, const Spelling &Type, StringRef Accessor, Value *Address);

  Module &M;
  /// By the accessor's name and its object's type.
  std::optional<StringMap<Function *>> Accessors;
};

} // namespace ligase::eigen

#endif
