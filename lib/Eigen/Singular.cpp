#include "Eigen/Singular.h"
#include "Library/MisleadingBodies.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;
using namespace ligase::eigen;

/// Eigen's `DecompositionOptions`.
static constexpr uint64_t FullU = 0x04, ThinU = 0x08, FullV = 0x10, ThinV = 0x20;

namespace {

/// The layout of a `JacobiSVD` or a `BDCSVD`.
class SvdClass {
public:
  /// The members of the base class that are used here, and their number.
  enum Position : uint8_t { U, V, Values, Options = 11, Rows = 13, Cols, MemberCount = 17 };

  /// `Compute` is a copy of the member function.
  static std::optional<SvdClass> of(Function &Compute, const Scalar &Entry);

  Value *address(IRBuilderBase &B, Value *Object, Position Which) const {
    return B.CreatePtrAdd(Object, B.getInt64(Base[Which].Offset));
  }
  Value *load(IRBuilderBase &B, Value *Object, Position Which) const {
    return B.CreateLoad(Base[Which].Holds, address(B, Object, Which));
  }
  Value *order(IRBuilderBase &B, Value *Object) const {
    return B.CreateBinaryIntrinsic(Intrinsic::smin, load(B, Object, Rows), load(B, Object, Cols));
  }
  Value *values(IRBuilderBase &B, Value *Object) const {
    return entriesOf(B, Object, Base[Values], Entry);
  }
  Dense vectors(IRBuilderBase &B, Value *Object, Position Side) const;

  /// The number of entries of the input.
  Value *size(IRBuilderBase &B, Value *Object) const {
    return B.CreateMul(load(B, Object, Rows), load(B, Object, Cols));
  }
  /// Where the input is kept. `BDCSVD` has room there only after `remember`.
  Value *scratch(IRBuilderBase &B, Value *Object) const;
  Value *hasRoom(IRBuilderBase &B, Value *Object) const;
  void remember(const TwinBuilder &T, IRBuilderBase &B, Value *Object, Value *Input) const;

  SmallVector<Member> Base, Scratch;
  Scalar Entry;
  bool IsRowMajor;
  /// What makes the work space of `BDCSVD` longer.
  Function *Resize = nullptr;

private:
  Value *reals(IRBuilderBase &B, Value *Object) const {
    return B.CreateShl(size(B, Object), Entry.isComplex());
  }
};

} // namespace

std::optional<SvdClass> SvdClass::of(Function &Compute, const Scalar &Entry) {
  const Signature Its(Compute);
  const std::optional<int64_t> Storage = Its.Owner.argument(0).number(3);
  if (!takesMatrixAndOptions(Compute) || !Compute.getReturnType()->isPointerTy() ||
      Its.Name != "compute" || !Storage)
    return std::nullopt;
  SvdClass Class = {
      membersOf(*Compute.getArg(0), "Eigen::SVDBase"), {}, Entry, (*Storage & 1) != 0};
  // In a packed struct the one byte of padding after the flags looks like another.
  if (Class.Base.size() == MemberCount + 1 && Class.Base[Options].Holds->isIntegerTy(8))
    Class.Base.erase(Class.Base.begin() + Options);
  const SmallVector<Member> Own = membersOf(*Compute.getArg(0), Its.Owner.head());
  const bool IsJacobi = Its.Owner.head() == "Eigen::JacobiSVD";
  if (Class.Base.size() != MemberCount || Own.size() < (IsJacobi ? 3 : 6) ||
      !Class.Base[Options].Holds->isIntegerTy(32) || !Class.Base[Rows].Holds->isIntegerTy(64) ||
      !Class.Base[Cols].Holds->isIntegerTy(64))
    return std::nullopt;
  if (IsJacobi) {
    // The square on which it works, and the scaled copy of a matrix that is not square.
    Class.Scratch = {Own[1], Own.back()};
  } else {
    Class.Scratch = {Own[5]};
    Class.Resize = Compute.getParent()->getFunction(("_ZN5Eigen15PlainObjectBaseINS_5ArrayI" +
                                                     Twine(Entry.Real->isFloatTy() ? "f" : "d") +
                                                     "Lin1ELi1ELi0ELin1ELi1EEEE6resizeEl")
                                                        .str());
    if (!Class.Resize || !Own[5].firstScalar()->isPointerTy())
      return std::nullopt;
  }
  const auto IsMatrix = [&](const Member &Each) { return Each.isMatrixOf(Entry); };
  if (!all_of(ArrayRef(Class.Base).take_front(Values + 1), IsMatrix) ||
      !all_of(Class.Scratch, IsMatrix))
    return std::nullopt;
  return Class;
}

static Value *countOfVectors(IRBuilderBase &B, Value *Options, bool OfU, Value *Rows, Value *Cols) {
  Value *Few = B.CreateSelect(hasOption(B, Options, OfU ? ThinU : ThinV),
                              B.CreateBinaryIntrinsic(Intrinsic::smin, Rows, Cols), B.getInt64(0));
  return B.CreateSelect(hasOption(B, Options, OfU ? FullU : FullV), OfU ? Rows : Cols, Few);
}

Dense SvdClass::vectors(IRBuilderBase &B, Value *Object, Position Side) const {
  Value *M = load(B, Object, Rows), *N = load(B, Object, Cols);
  Value *Count = countOfVectors(B, load(B, Object, Options), Side == U, M, N);
  return Dense::packed(B, entriesOf(B, Object, Base[Side], Entry), Side == U ? M : N, Count,
                       IsRowMajor);
}

Value *SvdClass::scratch(IRBuilderBase &B, Value *Object) const {
  Value *First = entriesOf(B, Object, Scratch.front(), Entry);
  if (Scratch.size() == 1)
    return First;
  Value *Second = entriesOf(B, Object, Scratch.back(), Entry);
  return B.CreateSelect(B.CreateICmpEQ(load(B, Object, Rows), load(B, Object, Cols)), First,
                        Second);
}

Value *SvdClass::hasRoom(IRBuilderBase &B, Value *Object) const {
  if (!Resize)
    return B.getTrue();
  Value *Length = B.CreateLoad(
      B.getInt64Ty(), B.CreatePtrAdd(Object, B.getInt64(Scratch.front().Offset + sizeof(void *))));
  return B.CreateICmpSGE(Length, reals(B, Object));
}

void SvdClass::remember(const TwinBuilder &T, IRBuilderBase &B, Value *Object, Value *Input) const {
  if (Resize)
    createChoice(
        B, hasRoom(B, Object), [] {},
        [&] {
          createPlainCall(
              B, *Resize,
              {B.CreatePtrAdd(Object, B.getInt64(Scratch.front().Offset)), reals(B, Object)});
        });
  T.callModel(B, "remember", B.getVoidTy(), {scratch(B, Object), Input, size(B, Object)});
}

/// A function like `compute`, which does `Work` on a copy of the matrix. `Work` frees that.
static Function *buildCompute(TwinBuilder &T,
                              function_ref<void(IRBuilderBase &, const Dense &, Value *)> Work) {
  Function &Twin = T.create(*T.Original.getFunctionType());
  IRBuilder<> B(&Twin.getEntryBlock());
  const std::optional<Dense> Matrix = T.operand(B, T.Original, 1, Twin.getArg(1));
  if (!Matrix)
    return nullptr;
  Work(B, *Matrix, T.copy(B, *Matrix));
  B.CreateRet(Twin.getArg(0));
  return &Twin;
}

/// Some of the outputs are whatever the algorithm makes them: the phases of complex vectors, and
/// the vectors that only fill up a square. Where there are such and `Code` is given, that is
/// differentiated for their sake.
static Function *buildByRule(TwinBuilder &T, const SvdClass &Class, Function *Code) {
  return buildCompute(T, [&](IRBuilderBase &B, const Dense &Matrix, Value *Input) {
    const SmallVector<Value *> Arguments = argumentsOf(*B.GetInsertBlock()->getParent());
    Value *Object = Arguments[0], *NeedsCode = B.getFalse();
    const auto RunInactive = [&] { T.makeInactive(*createPlainCall(B, T.Original, Arguments)); };
    const bool IsSquare = isa<Constant>(Matrix.Rows) && Matrix.Rows == Matrix.Cols;
    if (Code && (T.Entry.isComplex() || !IsSquare)) {
      Value *OfU = countOfVectors(B, Arguments[2], true, Matrix.Rows, Matrix.Cols),
            *OfV = countOfVectors(B, Arguments[2], false, Matrix.Rows, Matrix.Cols);
      Value *Determined = T.Entry.isComplex()
                              ? B.getInt64(0)
                              : B.CreateBinaryIntrinsic(Intrinsic::smin, Matrix.Rows, Matrix.Cols);
      NeedsCode = B.CreateICmpSGT(B.CreateBinaryIntrinsic(Intrinsic::smax, OfU, OfV), Determined);
      createChoice(B, NeedsCode, [&] { createPlainCall(B, *Code, Arguments); }, RunInactive);
    } else {
      RunInactive();
    }
    Class.remember(T, B, Object, Input);
    T.callModel(B, "singular", B.getVoidTy(),
                {Input, TwinBuilder::describe(B, Class.vectors(B, Object, SvdClass::U)),
                 Class.values(B, Object),
                 TwinBuilder::describe(B, Class.vectors(B, Object, SvdClass::V)), NeedsCode});
  });
}

Function *eigen::buildJacobiSvd(TwinBuilder &T) {
  Function &Copy = T.clone(T.Original);
  const std::optional<SvdClass> Class = SvdClass::of(Copy, T.Entry);
  if (!Class)
    return nullptr;
  T.freezeEqualities(Copy);
  return buildByRule(T, *Class, &Copy);
}

/// `compute` hands a small matrix to `JacobiSVD`, which has a twin of its own. For any other it
/// first finds the largest entry, and there the copy leaves Eigen's code.
Function *eigen::buildDividedSvd(TwinBuilder &T) {
  Function &Copy = T.clone(T.Original);
  const std::optional<SvdClass> Class = SvdClass::of(Copy, T.Entry);
  CallInst *Scale = onlyCallOf(Copy, "maxCoeff");
  Function *Large = Class && Scale ? buildByRule(T, *Class, nullptr) : nullptr;
  if (!Large)
    return nullptr;
  Value *Result = IRBuilder<>(Scale).CreateCall(Large, argumentsOf(Copy));
  BasicBlock *Last = Scale->getParent();
  changeToUnreachable(Scale);
  ReplaceInstWithInst(Last->getTerminator(), ReturnInst::Create(Copy.getContext(), Result));
  removeUnreachableBlocks(Copy);
  if (!callsOf(Copy, "divide").empty())
    return nullptr;
  return buildCompute(T, [&](IRBuilderBase &B, const Dense &, Value *Input) {
    const SmallVector<Value *> Arguments = argumentsOf(*B.GetInsertBlock()->getParent());
    createPlainCall(B, Copy, Arguments);
    Class->remember(T, B, Arguments[0], Input);
    T.callModel(B, "release", B.getVoidTy(), Input);
  });
}

/// A copy of the base of `Object` with U, V and values of its own. Those on the heap are added to
/// `Allocated`.
static Value *copyFactors(const TwinBuilder &T, IRBuilderBase &B, const SvdClass &Class,
                          Value *Object, SmallVectorImpl<Value *> &Allocated) {
  const Member &Last = Class.Base.back();
  const uint64_t Bytes = Last.Offset + T.Original.getDataLayout().getTypeAllocSize(Last.Holds);
  AllocaInst *Copy = createEntrySlot(B, Last.Whole);
  Copy->setAlignment(Align(64));
  B.CreateMemCpy(Copy, Align(), Object, Align(), Bytes);
  for (const SvdClass::Position Which : {SvdClass::U, SvdClass::V, SvdClass::Values}) {
    if (!Class.Base[Which].firstScalar()->isPointerTy())
      continue;
    const Dense Its = Which == SvdClass::Values
                          ? Dense::packed(B, Class.values(B, Object), Class.order(B, Object),
                                          B.getInt64(1), false)
                          : Class.vectors(B, Object, Which);
    Allocated.push_back(T.callModel(B, "aligned_copy", B.getPtrTy(),
                                    {Its.Data, B.CreateMul(Its.Rows, Its.Cols)},
                                    Which == SvdClass::Values ? T.Entry.real() : T.Entry));
    B.CreateStore(Allocated.back(), Class.address(B, Copy, Which));
  }
  return Copy;
}

/// Where the rank is full and two values are close, Eigen's code solves with a copy of the factors,
/// whose derivatives are those of the pseudo-inverse.
Function *eigen::buildSvdSolve(TwinBuilder &T) {
  const Spelling Decomposition = Signature(T.Original).Owner.argument(0);
  Module &M = *T.Original.getParent();
  const auto Compute = find_if(M, [&](const Function &F) {
    return F.hasMetadata(TwinMetadata) && !F.hasFnAttribute(TwinAttribute) &&
           Signature(F).Owner.Text == Decomposition.Text;
  });
  const std::optional<SvdClass> Class =
      Compute == M.end() ? std::nullopt : SvdClass::of(T.clone(*Compute), T.Entry);
  const SmallVector<CallBase *> Ranks = callsOf(T.Original, "rank");
  if (!Class || Ranks.size() != 1 || Ranks.front()->arg_size() != 1 ||
      !Ranks.front()->getType()->isIntegerTy(64) || !T.Original.getReturnType()->isVoidTy())
    return nullptr;
  Function &Twin = T.create(*T.Original.getFunctionType());
  IRBuilder<> B(&Twin.getEntryBlock());
  SmallVector<Value *> Arguments = argumentsOf(Twin), Allocated;
  Value *Object = Arguments[0], *Order = Class->order(B, Object);
  Value *Rank = createPlainCall(B, *Ranks.front()->getCalledFunction(), Object);
  Value *IsClose = B.CreateIsNotNull(
      T.callModel(B, "has_close_values", B.getInt64Ty(), {Class->values(B, Object), Rank}));
  Value *IsFull = B.CreateICmpEQ(Rank, Order);
  Function &Code = T.clone(T.Original);
  const auto SolveWithCopy = [&] {
    Value *Copy = copyFactors(T, B, *Class, Object, Allocated);
    T.callModel(
        B, "pseudo_inverse", B.getVoidTy(),
        {Class->scratch(B, Object), TwinBuilder::describe(B, Class->vectors(B, Copy, SvdClass::U)),
         Class->values(B, Copy), TwinBuilder::describe(B, Class->vectors(B, Copy, SvdClass::V))});
    createPlainCall(B, Code, {Copy, Arguments[1], Arguments[2]});
    for (Value *Each : Allocated)
      T.callModel(B, "release", B.getVoidTy(), Each);
  };
  createChoice(B, B.CreateAnd({IsClose, IsFull, Class->hasRoom(B, Object)}), SolveWithCopy,
               [&] { createPlainCall(B, Code, Arguments); });
  B.CreateRetVoid();
  return &Twin;
}
