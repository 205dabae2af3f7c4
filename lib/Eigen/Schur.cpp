#include "Eigen/Schur.h"
#include "Eigen/Reflectors.h"
#include "Support/Names.h"

#include "llvm/ADT/StringExtras.h"

using namespace ligase;
using namespace ligase::eigen;

namespace {

/// The layout of a decomposition or a solver, whose matrices are square and have one order.
struct SquareClass {
  /// `Copy` is a copy of a member function. `Kinds` has a letter for each of the first members: `m`
  /// for a matrix, `i` for a status, and a dot for any other.
  static std::optional<SquareClass> of(Function &Copy, const Scalar &Entry, StringRef Kinds);

  /// It has no columns unless it `IsThere`.
  Dense matrix(IRBuilderBase &B, Value *Object, const Member &Which, Value *Order,
               Value *IsThere = nullptr) const {
    Value *Cols = IsThere ? B.CreateSelect(IsThere, Order, B.getInt64(0)) : Order;
    return Dense::packed(B, entriesOf(B, Object, Which, Entry), Order, Cols, IsRowMajor);
  }
  Value *describe(IRBuilderBase &B, Value *Object, unsigned Position, Value *Order,
                  Value *IsThere = nullptr) const {
    return TwinBuilder::describe(B, matrix(B, Object, Members[Position], Order, IsThere));
  }
  Value *entries(IRBuilderBase &B, Value *Object, unsigned Position) const {
    return entriesOf(B, Object, Members[Position], Entry);
  }
  Value *hasSucceeded(IRBuilderBase &B, Value *Object) const {
    return B.CreateIsNull(B.CreateLoad(B.getInt32Ty(), Members[Status].address(B, Object)));
  }

  SmallVector<Member> Members;
  Scalar Entry;
  bool IsRowMajor;
  size_t Status;
};

/// The positions of members. The first two of a solver are its vectors and its values.
enum : uint8_t { SchurForm, SchurVectors, RealHessenberg = 3 };
enum : uint8_t { SolverVectors, SolverValues, SolverBetas };

/// Turns a copy of `compute` into the twin. The copy holds the bodies of the functions on the way
/// to the reduction, which is the first to have the input as a matrix. A matrix of order 1 is not
/// reduced, and keeps the derivative of Eigen's code.
class SchurTwin {
public:
  SchurTwin(TwinBuilder &T, bool IsSolver)
      : T(T), Twin(T.clone(T.Original)), B(Twin.getContext()), IsSolver(IsSolver) {}

  Function *build();

private:
  bool expandCalls();
  bool holdScale();
  bool replaceReduction(CallBase &Reduce);
  void replaceIteration(CallBase &Iterate, Function &Code);
  bool deriveSolver();

  TwinBuilder &T;
  Function &Twin;
  IRBuilder<> B;
  const bool IsSolver;
  std::optional<SquareClass> Schur;
  /// Whether the gauge is needed, and the slots of the input's copy, its order and its scale.
  Value *HasVectors = nullptr, *Input = nullptr, *Order = nullptr, *Scale = nullptr;
};

} // namespace

std::optional<SquareClass> SquareClass::of(Function &Copy, const Scalar &Entry, StringRef Kinds) {
  const Spelling Class = Signature(Copy).Owner;
  const std::optional<int64_t> Storage = Class.argument(0).number(3);
  SmallVector<Member> Members = membersOf(*Copy.getArg(Copy.hasStructRetAttr()), Class.head());
  if (!Storage || Members.size() < Kinds.size())
    return std::nullopt;
  for (const auto [Kind, Each] : zip(Kinds, Members))
    if ((Kind == 'm' && !Each.isMatrixOf(Entry)) || (Kind == 'i' && !Each.Holds->isIntegerTy(32)))
      return std::nullopt;
  return SquareClass{std::move(Members), Entry, (*Storage & 1) != 0, Kinds.find('i')};
}

static std::optional<SquareClass> schurClassOf(Function &Copy, const Scalar &Entry) {
  return Signature(Copy).Owner.head() == "Eigen::RealSchur"
             ? SquareClass::of(Copy, Entry, "mmm.i")
             : SquareClass::of(Copy, Entry.complex(), "mm.i");
}

/// The last parameter of these functions says whether to compute vectors.
static bool takesFlag(const Function &F, size_t Count) {
  return F.arg_size() == Count && F.getArg(Count - 1)->getType()->isIntegerTy(1);
}

static CallBase *soleCallOf(Function &F, StringRef Name) {
  const SmallVector<CallBase *> Calls = callsOf(F, Name);
  return Calls.size() == 1 ? Calls.front() : nullptr;
}

bool SchurTwin::expandCalls() {
  const auto LeadsOn = [](const CallBase *Call) {
    return matchesAny("Eigen::RealSchur Eigen::ComplexSchur Eigen::HessenbergDecomposition "
                      "Eigen::internal::complex_schur_reduce_to_hessenberg",
                      Signature(*Call->getCalledFunction()).Owner.head());
  };
  for (const StringRef Name : {"compute", "run", "compute", "compute"})
    if (!all_of(filter_to_vector(callsOf(Twin, Name), LeadsOn),
                [&](CallBase *Call) { return T.expand(*Call); }))
      return false;
  return true;
}

/// A real decomposition divides by the largest entry, and returns at once if there is none. The
/// twin takes that for a constant, and goes on with zeros, which stay as they are.
bool SchurTwin::holdScale() {
  CallInst *Largest = onlyCallOf(Twin, "maxCoeff");
  if (Schur->Entry.isComplex())
    return true;
  if (!Largest || Largest->getType() != T.Entry.Real)
    return false;
  const SmallVector<Use *> Uses = to_vector(make_pointer_range(Largest->uses()));
  B.SetInsertPoint(Largest->getNextNode());
  Value *IsTiny = B.CreateFCmpOLT(
      Largest, ConstantFP::get(T.Entry.Real,
                               APFloat::getSmallestNormalized(T.Entry.Real->getFltSemantics())));
  Value *Held = B.CreateSelect(IsTiny, ConstantFP::get(T.Entry.Real, 1), Largest);
  for (Use *Each : Uses)
    Each->set(Held);
  B.CreateStore(Held, Scale);
  T.makeInactive(*Largest);
  return true;
}

bool SchurTwin::replaceReduction(CallBase &Reduce) {
  Function &Callee = *Reduce.getCalledFunction();
  SmallVector<Value *> Operands = T.outline(B, Reduce, {HasVectors, Input, Order});
  Value *OrderSlot = Operands.pop_back_val(), *InputSlot = Operands.pop_back_val(),
        *NeedsGauge = Operands.pop_back_val();
  const std::optional<Dense> Matrix = T.operand(B, Callee, 0, Operands[0]);
  if (!Matrix)
    return false;
  B.CreateStore(
      Schur->Entry.Letter == T.Entry.Letter
          ? T.copy(B, *Matrix)
          : T.callModel(B, "complex_copy", B.getPtrTy(), TwinBuilder::describe(B, *Matrix)),
      InputSlot);
  B.CreateStore(Matrix->Rows, OrderSlot);
  bool Fits = false;
  createChoice(
      B, NeedsGauge, [&] { Fits = createReduction(T, B, Callee, Operands, /*AreHeld=*/true); },
      [&] { T.makeInactive(*createPlainCall(B, Callee, Operands)); });
  B.CreateRetVoid();
  return Fits;
}

void SchurTwin::replaceIteration(CallBase &Iterate, Function &Code) {
  Function &Callee = *Iterate.getCalledFunction();
  B.SetInsertPoint(&Iterate);
  SmallVector<Value *> Operands = T.outline(
      B, Iterate,
      {HasVectors, B.CreateLoad(B.getPtrTy(), Input), B.CreateLoad(B.getInt64Ty(), Order)});
  Value *N = Operands.pop_back_val(), *Copy = Operands.pop_back_val(),
        *NeedsGauge = Operands.pop_back_val(), *Object = Operands[0];
  const auto Model = [&](StringRef Name, ArrayRef<Value *> Given, Type *Result = nullptr) {
    return T.callModel(B, Name, Result ? Result : B.getVoidTy(), Given, Schur->Entry);
  };
  const auto Part = [&](unsigned Position) { return Schur->describe(B, Object, Position, N); };
  const auto RunInactive = [&] { T.makeInactive(*createPlainCall(B, Callee, Operands)); };
  const auto RunCode = [&] { createPlainCall(B, Code, Operands); };
  const auto RunForGauge = [&] {
    // A real iteration takes its matrix from the reduction's first member.
    Value *H =
        Schur->Entry.isComplex()
            ? Part(SchurForm)
            : Schur->describe(B, Schur->Members[RealHessenberg].address(B, Object), SchurForm, N);
    Value *Saved = Model("disturb", {H, Part(SchurVectors)}, B.getPtrTy());
    RunInactive();
    Model("restore", {Saved, H, Part(SchurVectors)});
    RunCode();
    Model("hold_jumps", {Saved, Part(SchurVectors), Part(SchurForm)});
    if (!IsSolver)
      Model("schur", {Copy, Part(SchurVectors), Part(SchurForm), Schur->hasSucceeded(B, Object)});
  };
  createChoice(B, B.CreateIsNull(Copy), RunCode,
               [&] { createChoice(B, NeedsGauge, RunForGauge, RunInactive); });
  B.CreateRetVoid();
}

/// What the solver computes from the decomposition keeps its values, and gets other derivatives.
bool SchurTwin::deriveSolver() {
  const bool IsComplex = Schur->Entry.isComplex();
  const std::optional<SquareClass> Solver =
      SquareClass::of(Twin, Schur->Entry, IsComplex ? "mm." : "mm..i.");
  ReturnInst *Return = onlyReturnOf(Twin);
  const unsigned Position = IsComplex ? 2 : 5;
  if (!Solver || !Return || Solver->Members[Position].Holds != Schur->Members.front().Whole)
    return false;
  for (const StringRef Name : {"doComputeEigenvectors", "sortEigenvalues"})
    for (CallBase *Call : callsOf(Twin, Name))
      T.makeInactive(*Call);
  B.SetInsertPoint(Return);
  Value *Object = Twin.getArg(0), *Inner = Solver->Members[Position].address(B, Object);
  Value *Copy = B.CreateLoad(B.getPtrTy(), Input), *N = B.CreateLoad(B.getInt64Ty(), Order);
  Value *Succeeded = Schur->hasSucceeded(B, Inner);
  createIf(B, B.CreateAnd(B.CreateIsNotNull(Copy), Succeeded), [&] {
    T.callModel(B, "general", B.getVoidTy(),
                {Copy, B.CreateLoad(T.Entry.Real, Scale), Solver->entries(B, Object, SolverValues),
                 Solver->describe(B, Object, SolverVectors, N, HasVectors),
                 Schur->describe(B, Inner, SchurVectors, N, HasVectors),
                 Schur->describe(B, Inner, SchurForm, N)},
                Schur->Entry);
  });
  createIf(B, B.CreateNot(Succeeded),
           [&] { T.callModel(B, "release", B.getVoidTy(), Copy, Schur->Entry); });
  return true;
}

Function *SchurTwin::build() {
  if (!takesFlag(Twin, 3))
    return nullptr;
  // The derivative of a Schur form needs the vectors, which change none of its values.
  HasVectors = IsSolver ? static_cast<Value *>(Twin.getArg(2)) : B.getTrue();
  if (!IsSolver)
    Twin.getArg(2)->replaceAllUsesWith(HasVectors);
  CallBase *Reduce = expandCalls() ? soleCallOf(Twin, "_compute") : nullptr,
           *Iterate = soleCallOf(Twin, "computeFromHessenberg");
  if (!Reduce || !Iterate || !takesFlag(*Iterate->getCalledFunction(), 4) ||
      Iterate->getCalledFunction()->isDeclaration() || !Iterate->use_empty())
    return nullptr;
  Function &Code = T.clone(*Iterate->getCalledFunction());
  Schur = schurClassOf(Code, T.Entry);
  if (!Schur)
    return nullptr;
  T.freezeEqualities(Code);
  T.freezeOwnEqualities(Twin);
  B.SetInsertPointPastAllocas(&Twin);
  const auto Slot = [&](Constant *First) {
    Value *Address = createEntrySlot(B, First->getType());
    B.CreateStore(First, Address);
    return Address;
  };
  Input = Slot(ConstantPointerNull::get(B.getPtrTy())), Order = Slot(B.getInt64(0));
  Scale = Slot(ConstantFP::get(T.Entry.Real, 1));
  if (!holdScale() || !replaceReduction(*Reduce))
    return nullptr;
  replaceIteration(*Iterate, Code);
  return !IsSolver || deriveSolver() ? &Twin : nullptr;
}

Function *eigen::buildSchur(TwinBuilder &T, bool IsSolver) {
  return SchurTwin(T, IsSolver).build();
}

/// The function stores its operands in the object, and then makes its first call of these two.
Function *eigen::buildSchurOfHessenberg(TwinBuilder &T) {
  Function &Twin = T.clone(T.Original);
  const std::optional<SquareClass> Schur = schurClassOf(Twin, T.Entry);
  if (!Schur || !takesFlag(Twin, 4))
    return nullptr;
  CallBase *Start =
      soleCallOf(Twin, Schur->Entry.isComplex() ? "reduceToTriangularForm" : "computeNormOfT");
  ReturnInst *Return = onlyReturnOf(Twin);
  if (!Start || !Return)
    return nullptr;
  IRBuilder<> B(Start);
  Value *Object = Twin.getArg(0), *HasVectors = Twin.getArg(3);
  // The extents of a matrix do not depend on the type of its entries, unless those come first.
  const Spelling Type = Signature(Twin).Owner.argument(0);
  SmallVector<StringRef> Arguments = Type.arguments();
  const std::string Complex = "std::complex<" + Arguments.front().str() + ">";
  if (Schur->Entry.Letter != T.Entry.Letter)
    Arguments.front() = Complex;
  const std::optional<Dense> Form =
      T.object(B, Spelling("Eigen::Matrix<" + join(Arguments, ", ") + ">"), Object, Schur->Entry);
  if (!Form)
    return nullptr;
  const auto Vectors = [&] {
    return Schur->describe(B, Object, SchurVectors, Form->Rows, HasVectors);
  };
  Value *Input = T.callModel(B, "from_hessenberg", B.getPtrTy(),
                             {TwinBuilder::describe(B, *Form), Vectors()}, Schur->Entry);
  B.SetInsertPoint(Return);
  T.callModel(B, "schur", B.getVoidTy(),
              {Input, Vectors(), TwinBuilder::describe(B, *Form), Schur->hasSucceeded(B, Object)},
              Schur->Entry);
  T.freezeEqualities(Twin);
  return &Twin;
}

/// Eigen computes without derivatives, and always with Q and Z, which change no other value.
Function *eigen::buildQz(TwinBuilder &T, bool IsSolver) {
  Function &Code = T.clone(T.Original);
  CallBase *Inner = IsSolver ? soleCallOf(Code, "compute") : nullptr;
  if (!takesFlag(Code, 4) || (IsSolver && (!Inner || !takesFlag(*Inner->getCalledFunction(), 4) ||
                                           Inner->getCalledFunction()->isDeclaration())))
    return nullptr;
  const std::optional<SquareClass> Qz = SquareClass::of(
                                       IsSolver ? T.clone(*Inner->getCalledFunction()) : Code,
                                       T.Entry, "mmmmmi"),
                                   Solver = IsSolver ? SquareClass::of(Code, T.Entry, "mmm...")
                                                     : std::nullopt;
  Function &Twin = T.create(*T.Original.getFunctionType());
  IRBuilder<> B(&Twin.getEntryBlock());
  const std::optional<Dense> First = T.operand(B, T.Original, 1, Twin.getArg(1)),
                             Second = T.operand(B, T.Original, 2, Twin.getArg(2));
  if (!Qz || !First || !Second ||
      (IsSolver && (!Solver || Solver->Members[5].Holds != Qz->Members.front().Whole)))
    return nullptr;
  if (IsSolver) {
    Inner->setArgOperand(3, B.getTrue());
    T.makeInactive(*Inner);
  }
  SmallVector<Value *> Operands = {T.copy(B, *First), T.copy(B, *Second)};
  Value *Object = Twin.getArg(0), *HasVectors = Twin.getArg(3), *N = First->Rows;
  T.makeInactive(*createPlainCall(
      B, IsSolver ? Code : T.Original,
      {Object, Twin.getArg(1), Twin.getArg(2), IsSolver ? HasVectors : B.getTrue()}));
  Value *Own = IsSolver ? Solver->Members[5].address(B, Object) : Object;
  for (const unsigned Position : seq(4U))
    Operands.push_back(Qz->describe(B, Own, Position, N));
  Operands.push_back(Qz->hasSucceeded(B, Own));
  if (IsSolver)
    Operands.append({Solver->entries(B, Object, SolverValues),
                     Solver->entries(B, Object, SolverBetas),
                     Solver->describe(B, Object, SolverVectors, N, HasVectors)});
  T.callModel(B, IsSolver ? "generalised" : "qz", B.getVoidTy(), Operands);
  B.CreateRet(Object);
  return &Twin;
}

/// A copy of an accessor that first lets `Amend` change the object.
static Function *buildAccessor(
    TwinBuilder &T, StringRef Kinds,
    function_ref<bool(IRBuilderBase &, const SquareClass &, Value *, const Spelling &)> Amend) {
  Function &Twin = T.clone(T.Original);
  const std::optional<SquareClass> Solver = SquareClass::of(Twin, T.Entry, Kinds);
  IRBuilder<> B(Twin.getContext());
  B.SetInsertPointPastAllocas(&Twin);
  return Solver && Amend(B, *Solver, Twin.getArg(Twin.hasStructRetAttr()),
                         Signature(Twin).Owner.argument(0))
             ? &Twin
             : nullptr;
}

static Value *describeValues(IRBuilderBase &B, const SquareClass &Solver, Value *Object,
                             Value *Count) {
  return TwinBuilder::describe(
      B, Dense::packed(B, Solver.entries(B, Object, SolverValues), Count, B.getInt64(1), false));
}

Function *eigen::buildPseudoVectors(TwinBuilder &T) {
  return buildAccessor(
      T, "mm",
      [&](IRBuilderBase &B, const SquareClass &Solver, Value *Object, const Spelling &Type) {
        const std::optional<Dense> Vectors = T.object(B, Type, Object);
        return Vectors && T.callModel(B, "unscaled_vectors", B.getVoidTy(),
                                      {describeValues(B, Solver, Object, Vectors->Rows),
                                       TwinBuilder::describe(B, *Vectors)});
      });
}

Function *eigen::buildGeneralisedParts(TwinBuilder &T) {
  return buildAccessor(
      T, "mmm",
      [&](IRBuilderBase &B, const SquareClass &Solver, Value *Object, const Spelling &Type) {
        const Spelling Column("Eigen::Matrix<" + Type.argument(0).Text + ", " +
                              Type.argument(2).Text + ", 1, 0, " + Type.argument(5).Text + ", 1>");
        const std::optional<Dense> Betas =
            T.object(B, Column, Solver.Members[SolverBetas].address(B, Object));
        return Betas && T.callModel(B, "unscaled_pairs", B.getVoidTy(),
                                    {describeValues(B, Solver, Object, Betas->Rows), Betas->Data});
      });
}
