#include "Eigen/Guards.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace ligase::eigen;

/// A vector of fixed size up to this has code for each entry, so that it can stay in registers.
static constexpr uint64_t ShortVector = 16;

namespace {

/// Amends a copy of the original. Each function starts with `B` at the copy's return, and tells
/// whether the copy is as expected.
class GuardedTwin {
public:
  GuardedTwin(TwinBuilder &T, Function &Twin, ReturnInst &Return)
      : T(T), Twin(Twin), Return(Return), B(&Return) {}

  bool amendGivens();
  bool amendJacobi();
  bool amendElimination();
  bool amendDirection();
  bool amendAxis();
  bool amendSlerp();
  bool amendHypot();
  bool amendPruning();
  bool amendSparseQr();
  bool amendSparseReflections();
  bool amendKrylov();

private:
  /// The one comparison with 0 that has this predicate and that every path makes, or null.
  FCmpInst *guard(FCmpInst::Predicate Is) const;
  bool takesAddresses(size_t Count) const {
    return Twin.arg_size() == Count &&
           all_of(Twin.args(), [](const Argument &Each) { return Each.getType()->isPointerTy(); });
  }
  /// The address of a copy of what an argument pointed to on entry.
  Value *saved(unsigned Position, const Scalar &Entry) const;
  void model(StringRef Name, ArrayRef<Value *> Operands) {
    T.callModel(B, Name, B.getVoidTy(), Operands);
  }
  void undefine(const Dense &X, const Dense &By) {
    model("undefine", {TwinBuilder::describe(B, X), TwinBuilder::describe(B, By)});
  }

  TwinBuilder &T;
  Function &Twin;
  ReturnInst &Return;
  IRBuilder<> B;
};

} // namespace

FCmpInst *GuardedTwin::guard(FCmpInst::Predicate Is) const {
  const DominatorTree Dominators(Twin);
  const auto Found = filter_to_vector(instructionsOf<FCmpInst>(Twin), [&](FCmpInst *Test) {
    return Test->getPredicate() == Is && match(Test->getOperand(1), PatternMatch::m_AnyZeroFP()) &&
           Dominators.dominates(Test, &Return);
  });
  return Found.size() == 1 ? Found.front() : nullptr;
}

Value *GuardedTwin::saved(unsigned Position, const Scalar &Entry) const {
  IRBuilder<> AtEntry(Twin.getContext());
  AtEntry.SetInsertPointPastAllocas(&Twin);
  Value *Slot = createEntrySlot(AtEntry, Entry.type());
  for (const unsigned Part : seq<unsigned>(Entry.isComplex() ? 2 : 1)) {
    const auto In = [&](Value *Number) {
      return AtEntry.CreateConstGEP1_64(Entry.Real, Number, Part);
    };
    AtEntry.CreateStore(AtEntry.CreateLoad(Entry.Real, In(Twin.getArg(Position))), In(Slot));
  }
  return Slot;
}

/// makeGivens(p, q, r), where r may be the address of p.
bool GuardedTwin::amendGivens() {
  if (!takesAddresses(4))
    return false;
  T.freezeEqualities(Twin);
  model("givens", {Twin.getArg(0), saved(1, T.Entry), saved(2, T.Entry), Twin.getArg(3)});
  return true;
}

/// makeJacobi(x, y, z) returns false if it takes y for zero.
bool GuardedTwin::amendJacobi() {
  if (!takesAddresses(4) || !Twin.getReturnType()->isIntegerTy(1))
    return false;
  createIf(B, B.CreateNot(Return.getReturnValue()), [&] { model("jacobi", argumentsOf(Twin)); });
  return true;
}

/// The factors are the first operand, or the first member of a `FullPivLU`.
bool GuardedTwin::amendElimination() {
  const Signature Its(Twin);
  std::optional<Dense> Factors;
  if (!Its.Parameters.empty()) {
    Factors = T.operand(B, T.Original, 0, Twin.getArg(0));
  } else {
    const SmallVector<Member> Members = membersOf(*Twin.getArg(0), Its.Owner.head());
    const auto First =
        find_if(Members, [&](const Member &Each) { return Each.isMatrixOf(T.Entry); });
    if (First != Members.end() && First->Offset == 0)
      Factors = T.object(B, Its.Owner.argument(0), Twin.getArg(0));
  }
  if (!Factors)
    return false;
  T.freezeEqualities(Twin);
  model("pivots", {TwinBuilder::describe(B, *Factors), B.getInt1(Its.Name == "unblocked")});
  return true;
}

/// A vector of zeros is left as it is, or copied by a constructor of the result.
bool GuardedTwin::amendDirection() {
  FCmpInst *IsPositive = guard(FCmpInst::FCMP_OGT);
  Spelling Type = Signature(Twin).Owner.argument(0);
  if (Twin.hasStructRetAttr()) {
    const auto Constructor = find_if(Twin.getArg(0)->users(), [](const User *By) {
      const Function *Callee =
          isa<CallBase>(By) ? cast<CallBase>(By)->getCalledFunction() : nullptr;
      return Callee && Signature(*Callee).Owner.head() == "Eigen::Matrix";
    });
    if (Constructor == Twin.getArg(0)->user_end())
      return false;
    Type = Signature(*cast<CallBase>(*Constructor)->getCalledFunction()).Owner;
  }
  if (!IsPositive || !Twin.getReturnType()->isVoidTy())
    return false;
  std::optional<Dense> X;
  createIf(B, B.CreateNot(IsPositive), [&] {
    X = T.object(B, Type, Twin.getArg(0));
    if (!X)
      return;
    const auto *Count = dyn_cast<ConstantInt>(B.CreateMul(X->Rows, X->Cols));
    if (!Count || Count->getZExtValue() > ShortVector || Type.head() != "Eigen::Matrix")
      return model("lose_direction", TwinBuilder::describe(B, *X));
    for (const uint64_t I : seq(Count->getZExtValue()))
      model("lose_component", B.CreateConstGEP1_64(T.Entry.type(), X->Data, I));
  });
  return X.has_value();
}

/// The axis and the angle, which are the object's four numbers, have no derivative where the
/// quaternion's vector is zero. A slope of 0 for the angle would give their product a wrong one.
bool GuardedTwin::amendAxis() {
  FCmpInst *HasAxis = guard(FCmpInst::FCMP_UNE);
  CallInst *Norm = onlyCallOf(Twin, "norm");
  const uint64_t Bytes = 4 * Twin.getDataLayout().getTypeAllocSize(T.Entry.Real);
  if (!HasAxis || !Norm || Twin.getParamDereferenceableBytes(0) != Bytes)
    return false;
  B.SetInsertPoint(Norm);
  const std::optional<Dense> Vector =
      T.operand(B, *Norm->getCalledFunction(), 0, Norm->getArgOperand(0));
  if (!Vector)
    return false;
  T.freezeOwnEqualities(Twin);
  B.SetInsertPoint(&Return);
  createIf(B, B.CreateNot(HasAxis), [&] {
    undefine(Dense::packed(B, Twin.getArg(0), B.getInt64(4), B.getInt64(1), false), *Vector);
  });
  return true;
}

/// Eigen's value gets the derivative of the C library's function, whose kink Ligase knows.
bool GuardedTwin::amendHypot() {
  if (!takesAddresses(2) || Twin.getReturnType() != T.Entry.Real)
    return false;
  Value *Result = createPlainCall(B, T.Original, argumentsOf(Twin));
  T.makeInactive(*cast<CallInst>(Result));
  T.freezeOwnEqualities(Twin);
  const auto Operand = [&](unsigned Position) {
    return B.CreateLoad(T.Entry.Real, Twin.getArg(Position));
  };
  Return.setOperand(0, T.callModel(B, "hypot", T.Entry.Real, {Operand(0), Operand(1), Result}));
  return true;
}

/// Between equal rotations the two weights are stored as those of a straight line.
bool GuardedTwin::amendSlerp() {
  for (BranchInst *Choice : instructionsOf<BranchInst>(Twin)) {
    auto *IsNear = Choice->isConditional() ? dyn_cast<FCmpInst>(Choice->getCondition()) : nullptr;
    if (!IsNear || IsNear->getPredicate() != FCmpInst::FCMP_OGE)
      continue;
    SmallVector<StoreInst *> Weights;
    for (Instruction &I : *Choice->getSuccessor(0))
      if (auto *Store = dyn_cast<StoreInst>(&I);
          Store && Store->getValueOperand()->getType() == T.Entry.Real)
        Weights.push_back(Store);
    for (StoreInst *Store : Weights) {
      B.SetInsertPoint(Store);
      Store->setOperand(0, T.callModel(B, "weight_of_arc", T.Entry.Real,
                                       {Store->getValueOperand(), IsNear->getOperand(0)}));
    }
    return Weights.size() == 2;
  }
  return false;
}

/// These ask whether an entry is small against a reference and a precision, and then drop it.
bool GuardedTwin::amendPruning() {
  const SmallVector<CallBase *> Tests = callsOf(Twin, "isMuchSmallerThan");
  if (Tests.size() != 1 || Tests.front()->arg_size() != 3)
    return false;
  B.SetInsertPoint(Tests.front());
  model("lose_entry", to_vector_of<Value *>(Tests.front()->args()));
  // The entry may come from the user's code, whose tests stay as they are.
  Function &Test = T.clone(*Tests.front()->getCalledFunction());
  T.freezeEqualities(Test);
  Tests.front()->setCalledFunction(&Test);
  return true;
}

/// The members are the input, R, the reflectors and their coefficients, one after the other.
/// `factorize` looks at an imaginary part only before it skips a reflector.
bool GuardedTwin::amendSparseQr() {
  static constexpr uint64_t SparseBytes = 72;
  const Spelling Class = Signature(Twin).Owner, Matrix = Class.argument(0);
  const SmallVector<Member> Members = membersOf(*Twin.getArg(0), Class.head());
  const auto Taus = find_if(Members, [&](const Member &Each) { return Each.isMatrixOf(T.Entry); });
  const SmallVector<CallBase *> Looks = callsOf(Twin, "imag");
  const std::string Place = Matrix.argument(2).Text;
  const auto IsSparse = [&](const Member &Each) {
    return Each.Holds->isStructTy() &&
           Each.Holds->getStructName().starts_with("class.Eigen::SparseMatrix") &&
           Twin.getDataLayout().getTypeAllocSize(Each.Holds) == SparseBytes;
  };
  if (Taus == Members.end() || Taus - Members.begin() < 3 ||
      !std::all_of(Taus - 3, Taus, IsSparse) || Looks.size() != 1 ||
      (Place != "int" && Place != "long"))
    return false;
  T.freezeEqualities(Twin);
  B.SetInsertPointPastAllocas(&Twin);
  Value *Dropped = createEntrySlot(B, T.Entry.type()), *Object = Twin.getArg(0);
  B.CreateStore(Constant::getNullValue(T.Entry.type()), Dropped);
  B.SetInsertPoint(Looks.front());
  model("drop_imaginary", {Dropped, Looks.front()->getArgOperand(0)});
  B.SetInsertPoint(&Return);
  const std::optional<Dense> Coefficients =
      T.object(B, Spelling("Eigen::Matrix<" + Matrix.argument(0).Text + ", -1, 1, 0, -1, 1>"),
               Taus->address(B, Object));
  if (Coefficients)
    model(Place == "int" ? "sparse_qr_32" : "sparse_qr_64",
          {Taus[-2].address(B, Object), Taus[-1].address(B, Object),
           TwinBuilder::describe(B, *Coefficients), Dropped});
  return Coefficients.has_value();
}

/// A reflector that would subtract zero is applied all the same. A sparse result would store that
/// zero, so it keeps Eigen's code.
bool GuardedTwin::amendSparseReflections() {
  const Signature Its(Twin);
  if (Its.Parameters.size() != 1 || Its.Parameters.front().head() != "Eigen::Matrix")
    return false;
  for (Instruction *I : instructionsOf<Instruction>(Twin)) {
    const auto *Test = dyn_cast<FCmpInst>(I);
    const Function *Callee = isa<CallInst>(I) ? cast<CallInst>(I)->getCalledFunction() : nullptr;
    const bool ComparesComplex =
        Callee && Callee->getName().contains("complex") && Signature(*Callee).Name == "operator==";
    if (ComparesComplex || (Test && Test->getPredicate() == FCmpInst::FCMP_OEQ)) {
      I->replaceAllUsesWith(B.getFalse());
      I->eraseFromParent();
    }
  }
  return true;
}

/// solve(A, b, x, ...) makes x zero if b is, and then has no steps to differentiate.
bool GuardedTwin::amendKrylov() {
  FCmpInst *IsZero = guard(FCmpInst::FCMP_OEQ);
  std::optional<Dense> Load, Solution;
  if (!IsZero || Twin.arg_size() < 3)
    return false;
  createIf(B, IsZero, [&] {
    Load = T.operand(B, T.Original, 1, Twin.getArg(1));
    Solution = T.operand(B, T.Original, 2, Twin.getArg(2));
    if (Load && Solution)
      undefine(*Solution, *Load);
  });
  T.freezeOwnEqualities(Twin);
  return Load && Solution;
}

/// The code for a packet of complex numbers takes the magnitudes of their parts, and puts signs
/// back by bits. Its values get the derivatives of the C library's function.
static Function *buildComplexRoots(TwinBuilder &T) {
  Function &Twin = T.create(*T.Original.getFunctionType());
  const bool IsInMemory = T.Original.hasStructRetAttr();
  Type *Packet = IsInMemory ? T.Original.getParamStructRetType(0) : Twin.getReturnType();
  if (Twin.arg_size() != 1U + IsInMemory || !Packet->isSized())
    return nullptr;
  const DataLayout &DL = Twin.getDataLayout();
  IRBuilder<> B(&Twin.getEntryBlock());
  CallInst *Call = createPlainCall(B, T.Original, argumentsOf(Twin));
  T.makeInactive(*Call);
  Value *Roots = IsInMemory ? static_cast<Value *>(Twin.getArg(0)) : createEntrySlot(B, Packet);
  if (!IsInMemory)
    B.CreateStore(Call, Roots);
  T.callModel(
      B, "complex_roots", B.getVoidTy(),
      {Roots, Twin.getArg(IsInMemory),
       B.getInt64(DL.getTypeAllocSize(Packet) / DL.getTypeAllocSize(T.Entry.complex().type()))});
  B.CreateRet(IsInMemory ? nullptr : B.CreateLoad(Packet, Roots));
  return &Twin;
}

Function *eigen::buildGuarded(TwinBuilder &T, EigenJob Job) {
  if (Job == EigenJob::ComplexRoots)
    return buildComplexRoots(T);
  static constexpr std::pair<EigenJob, bool (GuardedTwin::*)()> Amendments[] = {
      {EigenJob::Givens, &GuardedTwin::amendGivens},
      {EigenJob::Jacobi, &GuardedTwin::amendJacobi},
      {EigenJob::Elimination, &GuardedTwin::amendElimination},
      {EigenJob::Direction, &GuardedTwin::amendDirection},
      {EigenJob::AxisOfRotation, &GuardedTwin::amendAxis},
      {EigenJob::Hypot, &GuardedTwin::amendHypot},
      {EigenJob::Slerp, &GuardedTwin::amendSlerp},
      {EigenJob::Pruning, &GuardedTwin::amendPruning},
      {EigenJob::SparseQr, &GuardedTwin::amendSparseQr},
      {EigenJob::SparseReflections, &GuardedTwin::amendSparseReflections},
      {EigenJob::Krylov, &GuardedTwin::amendKrylov}};
  Function &Twin = T.clone(T.Original);
  if (ReturnInst *Return = onlyReturnOf(Twin))
    for (const auto &[Each, Amend] : Amendments)
      if (Each == Job && (GuardedTwin(T, Twin, *Return).*Amend)())
        return &Twin;
  return nullptr;
}
