// The tools with which the twin of one function is built.
#ifndef LIGASE_EIGEN_TWINBUILDER_H
#define LIGASE_EIGEN_TWINBUILDER_H

#include "Eigen/Dense.h"

namespace ligase::eigen {

/// On a twin and on each function that serves it, the declarations of models included.
constexpr StringLiteral TwinAttribute = "ligase-twin";

/// A data member of a class.
struct Member {
  /// Of a matrix, the type of its entries, or a pointer if they are on the heap.
  Type *firstScalar() const;
  /// Whether it is a plain matrix or array.
  bool isMatrixOf(const Scalar &Entry) const;
  Value *address(IRBuilderBase &B, Value *Object) const {
    return B.CreatePtrAdd(Object, B.getInt64(Offset));
  }

  StructType *Whole;
  Type *Holds;
  uint64_t Offset;
};

class TwinBuilder {
public:
  TwinBuilder(Function &Original, const Scalar &Entry, DenseReader &Reader)
      : Original(Original), Entry(Entry), Reader(Reader) {}

  /// A copy of `F` with its variables in registers.
  Function &clone(Function &F);
  /// A function with one empty block.
  Function &create(FunctionType &Signature);
  /// Erases all that was made.
  void discard();

  /// Makes the tests for equality in `Copy`, and in what it calls, tests of values that have no
  /// derivative. It is for code whose shortcuts do not matter to the derivative.
  /// Its single reflectors and rotations are then Eigen's, and not their twins.
  void freezeEqualities(Function &Copy);
  /// The same for `Copy` alone, which may call the user's code.
  void freezeOwnEqualities(Function &Copy);
  /// Lets `Call` run without derivatives.
  void makeInactive(CallBase &Call);

  /// Puts the body of the callee in the place of `Call`, and returns whether that was possible.
  bool expand(CallBase &Call);
  /// Replaces `Call` by one of a new function without a result, which takes `More` after its
  /// operands. Leaves `B` in that function, which the caller has to end.
  SmallVector<Value *> outline(IRBuilderBase &B, CallBase &Call, ArrayRef<Value *> More);

  /// Calls a model of runtime/models/Eigen*.cpp. An integer operand is widened to 64 bits.
  /// It is the model for `Entry`, unless another is given.
  CallInst *callModel(IRBuilderBase &B, StringRef Name, Type *Result, ArrayRef<Value *> Operands,
                      std::optional<Scalar> Of = std::nullopt) const;
  /// The entries of `Of`, packed in memory that a model frees.
  Value *copy(IRBuilderBase &B, const Dense &Of) const;
  /// The address of a description of `Of`, as the models take it.
  static Value *describe(IRBuilderBase &B, const Dense &Of);
  /// The matrix that `Callee` takes at `Position`, where `Address` is passed. Its entries have
  /// the type `Entry`, or are real.
  std::optional<Dense> operand(IRBuilderBase &B, const Function &Callee, unsigned Position,
                               Value *Address, bool IsReal = false) const;
  /// The object of this type at `Address`.
  std::optional<Dense> object(IRBuilderBase &B, const Spelling &Type, Value *Address,
                              std::optional<Scalar> Of = std::nullopt) const {
    return Reader.read(B, Type, Of.value_or(Entry), Address, 0);
  }

  Function &Original;
  const Scalar Entry;

private:
  /// A change of some instructions in all that a function reaches, which is made in copies.
  struct Rewrite {
    function_ref<bool(const Instruction &)> Applies;
    function_ref<void(Instruction &)> Change;
    /// Whether it goes on into the functions that may have twins of their own. If not, it puts
    /// copies in the place of those that are steps.
    bool EntersTwinned;
    DenseMap<Function *, Function *> Results;
  };

  Function &adopt(Function &F);
  bool isEquality(const Instruction &I) const;
  void freeze(Instruction &Test);
  Function &rewritten(Function &F, Rewrite &How);
  void rewrite(Function &Copy, Rewrite &How);

  DenseReader &Reader;
  SmallVector<Function *> Made;
  /// An inactive function that returns its argument.
  Function *Freezer = nullptr;
};

/// The calls in `F` of Eigen's functions that have this name.
SmallVector<CallBase *> callsOf(Function &F, StringRef Name);
/// The only one, if it cannot unwind into `F`. Otherwise null.
CallInst *onlyCallOf(Function &F, StringRef Name);

bool isRoutineCall(const Instruction &I);

/// The members of the class of `Object`, if its function addresses one and the class has this name.
SmallVector<Member> membersOf(Argument &Object, StringRef Class);

/// The members of a class, or none if `Class` is another type.
SmallVector<Member> membersOf(Type &Class, const DataLayout &DL);

/// The address of the entries of a member that is a plain matrix or array, or null if it is none.
Value *entriesOf(IRBuilderBase &B, Value *Object, const Member &Matrix, const Scalar &Entry);

/// Whether `F` takes an object, a matrix and options.
bool takesMatrixAndOptions(const Function &F);
Value *hasOption(IRBuilderBase &B, Value *Options, uint64_t Bits);

/// Emits `Then` and `Else` as the sides of a branch at the end of a block, and leaves `B` after
/// them.
void createChoice(IRBuilderBase &B, Value *Condition, function_ref<void()> Then,
                  function_ref<void()> Else);

/// The same before an instruction, which `B` stays at.
void createIf(IRBuilderBase &B, Value *Condition, function_ref<void()> Then);

/// Null unless there is just one.
ReturnInst *onlyReturnOf(Function &F);

SmallVector<Value *> argumentsOf(Function &F);

} // namespace ligase::eigen

#endif
