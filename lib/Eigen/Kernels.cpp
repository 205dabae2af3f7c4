#include "Eigen/Kernels.h"
#include "Library/Marks.h"
#include "Library/OwnRoutines.h"
#include "Request/Protect.h"

using namespace ligase;
using namespace ligase::eigen;

namespace {

/// The codes of CBLAS. The other values of a flag follow its first.
enum CblasCode : uint8_t {
  CblasColMajor = 102,
  CblasNoTrans = 111,
  CblasUpper = 121,
  CblasNonUnit = 131,
  CblasLeft = 141,
};

/// Eigen's `UpLoType` and `SideType`.
constexpr int64_t LowerMode = 1, UpperMode = 2, UnitMode = 4, LeftSide = 1;

/// Up to this order, Eigen's code for a Cholesky factor of fixed size beats the rule.
constexpr uint64_t SmallCholesky = 12;

/// A matrix that a kernel reads. Its address is the argument at `Position`, and its stride the
/// next.
struct Input {
  unsigned Position;
  Value *Rows, *Cols;
  bool IsRowMajor;
};

/// The routine's operands, from the kernel's.
using Translation = function_ref<SmallVector<Value *>(IRBuilderBase &, ArrayRef<Value *>)>;

} // namespace

/// Whether `F` has these parameters: `i` for an index, `p` for an address.
static bool startsWith(const Function &F, StringRef Letters) {
  return F.arg_size() >= Letters.size() && all_of(zip(Letters, F.args()), [](const auto &Pair) {
           const Type *Ty = std::get<1>(Pair).getType();
           return std::get<0>(Pair) == 'p' ? Ty->isPointerTy() : Ty->isIntegerTy(64);
         });
}

/// A function that is like the routine `Name`. It takes the routine's operands, and then the
/// kernel's. It returns `info` if the kernel returns the place of a failure.
static Function &createStandIn(TwinBuilder &T, const Twine &Name, ArrayRef<Value *> Operands) {
  IRBuilder<> B(T.Original.getContext());
  Function &StandIn =
      T.create(*FunctionType::get(T.Original.getReturnType(), typesOf(Operands), false));
  B.SetInsertPoint(&StandIn.getEntryBlock());
  Value *Result = createPlainCall(
      B, T.Original, ArrayRef<Value *>(argumentsOf(StandIn)).take_back(T.Original.arg_size()));
  B.CreateRet(Result->getType()->isVoidTy() ? nullptr : B.CreateAdd(Result, B.getInt64(1)));
  StandIn.addFnAttr(LikeAttribute, (OwnPrefix + Name).str());
  protect(StandIn);
  return StandIn;
}

/// Fills `Twin` with a call of the BLAS routine `Record`. A map may give an input a stride that
/// BLAS forbids, so that its lines overlap. Then the routine gets copies.
static Function *callBlas(TwinBuilder &T, Function &Twin, StringRef Record, ArrayRef<Input> Inputs,
                          Translation Translate) {
  IRBuilder<> B(&Twin.getEntryBlock());
  SmallVector<Value *> Arguments = argumentsOf(Twin);
  Function *StandIn = nullptr;
  const auto Call = [&] {
    SmallVector<Value *> Operands = Translate(B, Arguments);
    Operands.append(Arguments);
    if (!StandIn)
      StandIn = &createStandIn(T, "cblas_" + Twine(T.Entry.Letter) + Record, Operands);
    B.CreateCall(StandIn, Operands);
  };
  const auto LeastStride = [&](const Input &In) {
    return B.CreateBinaryIntrinsic(Intrinsic::smax, In.IsRowMajor ? In.Cols : In.Rows,
                                   B.getInt64(1));
  };
  const auto CallOnCopies = [&] {
    for (const Input &In : Inputs) {
      Value *&Address = Arguments[In.Position], *&Stride = Arguments[In.Position + 1];
      const Dense Stored = {Address, In.IsRowMajor ? In.Cols : In.Rows,
                            In.IsRowMajor ? In.Rows : In.Cols, B.getInt64(1), Stride};
      Address = T.copy(B, Stored);
      Stride = LeastStride(In);
    }
    Call();
    for (const Input &In : Inputs)
      T.callModel(B, "release", B.getVoidTy(), Arguments[In.Position]);
  };
  const auto AreLegal = map_to_vector(Inputs, [&](const Input &In) {
    return B.CreateICmpSGE(Arguments[In.Position + 1], LeastStride(In));
  });
  createChoice(B, B.CreateAnd(AreLegal), Call, CallOnCopies);
  B.CreateRetVoid();
  return &Twin;
}

/// How a routine gets a matrix from column-major storage: N, T, C, or R to conjugate alone.
static Value *transFlag(IRBuilderBase &B, const Scalar &Entry, bool IsRowMajor, bool Conjugates) {
  Conjugates &= Entry.isComplex();
  return B.getInt32(CblasNoTrans + (IsRowMajor ? 1 + Conjugates : 3 * Conjugates));
}

/// A scalar as CBLAS takes it, from its parts as the kernel does.
static Value *scalarOperand(IRBuilderBase &B, const Scalar &Entry, ArrayRef<Value *> Parts) {
  if (!Entry.isComplex())
    return Parts.front();
  auto *Layout = StructType::get(B.getContext(), typesOf(Parts));
  Value *Slot = createEntrySlot(B, Layout);
  for (const auto [I, Part] : enumerate(Parts))
    B.CreateStore(Part, B.CreateStructGEP(Layout, Slot, I));
  return Slot;
}

static Value *unitOperand(IRBuilderBase &B, const Scalar &Entry) {
  return scalarOperand(B, Entry, {ConstantFP::get(Entry.Real, 1), ConstantFP::get(Entry.Real, 0)});
}

namespace {

/// The template arguments Mode, Conjugate and Order of a triangular solve.
struct Triangle {
  static std::optional<Triangle> of(const Spelling &Kernel, unsigned First) {
    const std::optional<int64_t> Mode = Kernel.number(First), Conjugates = Kernel.number(First + 1),
                                 Order = Kernel.number(First + 2);
    if (!Mode || !is_contained({LowerMode, UpperMode}, *Mode & ~UnitMode) || !Conjugates || !Order)
      return std::nullopt;
    return Triangle{(*Mode & LowerMode) != 0, (*Mode & UnitMode) != 0, *Conjugates != 0,
                    *Order != 0};
  }

  /// `uplo`, `trans` and `diag`.
  SmallVector<Value *> flags(IRBuilderBase &B, const Scalar &Entry) const {
    return {B.getInt32(CblasUpper + (IsLower != IsRowMajor)),
            transFlag(B, Entry, IsRowMajor, Conjugates), B.getInt32(CblasNonUnit + IsUnit)};
  }

  bool IsLower, IsUnit, Conjugates, IsRowMajor;
};

} // namespace

/// triangular_solve_vector<Left, Right, Index, Side, Mode, Conjugate, Order>::run(n, A, stride, x)
Function *eigen::buildVectorSolve(TwinBuilder &T) {
  const Spelling Kernel = Signature(T.Original).Owner;
  const std::optional<Triangle> A = Triangle::of(Kernel, 4);
  if (!A || Kernel.argument(0).Text != Kernel.argument(1).Text || Kernel.number(3) != LeftSide ||
      !startsWith(T.Original, "ipip") || T.Original.arg_size() != 4)
    return nullptr;
  Function &Twin = T.create(*T.Original.getFunctionType());
  const Input Matrix = {1, Twin.getArg(0), Twin.getArg(0), A->IsRowMajor};
  return callBlas(T, Twin, "trsv", Matrix, [&](IRBuilderBase &B, ArrayRef<Value *> Given) {
    SmallVector<Value *> Operands = {B.getInt32(CblasColMajor)};
    Operands.append(A->flags(B, T.Entry));
    append_range(Operands, Given);
    Operands.push_back(B.getInt64(1));
    return Operands;
  });
}

/// triangular_solve_matrix<Scalar, Index, Side, Mode, Conjugate, Order, OrderOfX, StepOfX>
///     ::run(order, count, A, stride, X, step, stride, blocking)
Function *eigen::buildMatrixSolve(TwinBuilder &T) {
  const Spelling Kernel = Signature(T.Original).Owner;
  const std::optional<Triangle> A = Triangle::of(Kernel, 3);
  if (!A || Kernel.number(6) != 0 || Kernel.number(7) != 1 || !startsWith(T.Original, "iipipiip") ||
      T.Original.arg_size() != 8)
    return nullptr;
  const bool IsRight = Kernel.number(2) != LeftSide;
  Function &Twin = T.create(*T.Original.getFunctionType());
  const Input Matrix = {2, Twin.getArg(0), Twin.getArg(0), A->IsRowMajor};
  return callBlas(T, Twin, "trsm", Matrix, [&](IRBuilderBase &B, ArrayRef<Value *> Given) {
    SmallVector<Value *> Operands = {B.getInt32(CblasColMajor), B.getInt32(CblasLeft + IsRight)};
    Operands.append(A->flags(B, T.Entry));
    Operands.append({Given[IsRight], Given[!IsRight], unitOperand(B, T.Entry), Given[2], Given[3],
                     Given[4], Given[6]});
    return Operands;
  });
}

/// general_matrix_matrix_product<Index, Left, Order, Conjugate, Right, Order, Conjugate, Order,
/// Step>
///     ::run(m, n, k, A, stride, B, stride, C, step, stride, alpha, blocking, threads)
Function *eigen::buildProduct(TwinBuilder &T) {
  const Spelling Kernel = Signature(T.Original).Owner;
  const ArrayRef<Type *> Types = T.Original.getFunctionType()->params();
  if (Kernel.argument(1).Text != Kernel.argument(4).Text || Kernel.number(7) != 0 ||
      Kernel.number(8) != 1 || !startsWith(T.Original, "iiipipipii") || Types.size() < 13 ||
      !all_of(Types.drop_front(10).drop_back(2), containsFloat))
    return nullptr;
  Function &Twin = T.create(*T.Original.getFunctionType());
  const Input Factors[] = {{3, Twin.getArg(0), Twin.getArg(2), Kernel.number(2) != 0},
                           {5, Twin.getArg(2), Twin.getArg(1), Kernel.number(5) != 0}};
  return callBlas(T, Twin, "gemm", Factors, [&](IRBuilderBase &B, ArrayRef<Value *> Given) {
    SmallVector<Value *> Operands = {
        B.getInt32(CblasColMajor),
        transFlag(B, T.Entry, Factors[0].IsRowMajor, Kernel.number(3) != 0),
        transFlag(B, T.Entry, Factors[1].IsRowMajor, Kernel.number(6) != 0)};
    append_range(Operands, Given.take_front(3));
    Operands.push_back(scalarOperand(B, T.Entry, Given.drop_front(10).drop_back(2)));
    append_range(Operands, Given.slice(3, 4));
    Operands.append({unitOperand(B, T.Entry), Given[7], Given[9]});
    return Operands;
  });
}

/// llt_inplace<Scalar, Lower>::blocked(A), which returns -1 or the column at which it failed. The
/// lower triangle of a row-major matrix is the upper one of its storage.
Function *eigen::buildCholesky(TwinBuilder &T) {
  if (T.Original.arg_size() != 1 || !T.Original.getReturnType()->isIntegerTy(64))
    return nullptr;
  Function &Twin = T.create(*T.Original.getFunctionType());
  IRBuilder<> B(&Twin.getEntryBlock());
  const std::optional<Dense> A = T.operand(B, T.Original, 0, Twin.getArg(0));
  const auto *Fixed = A ? dyn_cast<ConstantInt>(A->Rows) : nullptr;
  Value *One = B.getInt64(1);
  if (!A || (A->RowStep != One && A->ColStep != One) ||
      (Fixed && Fixed->getZExtValue() <= SmallCholesky))
    return nullptr;
  const bool IsLower = A->RowStep == One;
  Value *Stride = B.CreateBinaryIntrinsic(Intrinsic::smax, IsLower ? A->ColStep : A->RowStep, One);
  Value *Operands[] = {B.getInt32(CblasColMajor),
                       B.getInt8(IsLower ? 'L' : 'U'),
                       A->Rows,
                       A->Data,
                       Stride,
                       Twin.getArg(0)};
  Function &StandIn = createStandIn(T, "LAPACKE_" + Twine(T.Entry.Letter) + "potrf", Operands);
  B.CreateRet(B.CreateSub(B.CreateCall(&StandIn, Operands), One));
  return &Twin;
}
