#include "Armadillo/Sparse.h"
#include "Request/Hooks.h"
#include "Support/Names.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace ligase;
using namespace ligase::armadillo;

/// The functions whose tests for equality only spare them from storing a number, or from work on
/// it. The last fills a dense array.
static constexpr StringLiteral Droppers =
    "SpMat* SpCol::* SpRow::* SpSubview* SpValProxy::* MapMat* spdiagview::* spglue_* spop_* "
    "operator/ arrayops::inplace_set";
/// Those among them whose tests answer a question of the user's.
static constexpr StringLiteral Askers = "*::is_* *::replace spop_max::* spop_min::*";
/// These must still find out that their parameter is 0.
static constexpr StringLiteral Divisions = "*::operator/= *::div *::try_div_value_csc";

/// The functions whose results depend on which entries are stored, as the user's own may.
static constexpr StringLiteral Observers =
    "SpBase::is_diagmat SpBase::is_trimat[ul] Sp*::for_each Sp*::transform Sp*::clamp find "
    "find_finite "
    "op_nonzeros_spmat::* spglue_rel_and::* spglue_rel_or::*";
/// These depend only on how many are.
static constexpr StringLiteral Counters = "SpMat::is_symmetric SpMat::is_hermitian";

namespace {

/// An instance of `SpMat` for floats.
struct SparseClass {
  EntryType Entries;
  MatrixLayout Layout;
  /// `sync_csc`, which brings the stored entries up to date. It may be missing.
  Function *Update = nullptr;
};

/// A place where the program may learn which entries a matrix stores.
struct Observation {
  Instruction *At;
  const SparseClass *Class;
  Value *Object;
  /// Whether that is a view, which starts with the matrix's address.
  bool IsView = false;
  /// Whether `At` loads their number, which can be corrected.
  bool IsCount = false;
};

class ObservationFinder {
public:
  explicit ObservationFinder(const Symbols &Known);

  void addThoseOf(Function &F);

  SmallVector<Observation> Found;

private:
  const SparseClass *classNamed(StringRef Template, StringRef Text, LLVMContext &Ctx) const;
  void addCall(CallBase &Call);
  void addMember(GetElementPtrInst &Member, bool MayCount);

  const Symbols &Known;
  SmallVector<SparseClass, 4> Classes;
  /// The entries of each instance of `SpSubview`.
  DenseMap<Type *, const SparseClass *> Views;
};

} // namespace

/// A class's type is known by the members that its destructor accesses.
ObservationFinder::ObservationFinder(const Symbols &Known) : Known(Known) {
  for (const auto &[F, Named] : Known)
    if (Named.is("SpMat::~SpMat") && !classNamed("SpMat<", Named.Scope, F->getContext()))
      if (const auto Entries = EntryType::after("SpMat<", Named.Scope, F->getContext()))
        for (const GetElementPtrInst *Member : instructionsOf<GetElementPtrInst>(*F))
          if (const auto Layout = MatrixLayout::of(*Member->getSourceElementType(), "SpMat")) {
            Classes.push_back({*Entries, *Layout});
            break;
          }
  for (const auto &[F, Named] : Known) {
    for (SparseClass &Each : Classes)
      if (Named.is("SpMat::sync_csc") &&
          EntryType::after("SpMat<", Named.Scope, F->getContext()) == Each.Entries)
        Each.Update = F;
    if (Named.is("SpSubview::SpSubview"))
      for (const GetElementPtrInst *Member : instructionsOf<GetElementPtrInst>(*F))
        if (auto *Whole = dyn_cast<StructType>(Member->getSourceElementType());
            Whole && Whole->hasName() && Whole->getName().starts_with("class.arma::SpSubview"))
          Views[Whole] = classNamed("SpSubview<", Named.Scope, F->getContext());
  }
}

const SparseClass *ObservationFinder::classNamed(StringRef Template, StringRef Text,
                                                 LLVMContext &Ctx) const {
  const std::optional<EntryType> Entries = EntryType::after(Template, Text, Ctx);
  const auto *Class =
      find_if(Classes, [&](const SparseClass &Each) { return Each.Entries == Entries; });
  return Class == Classes.end() ? nullptr : Class;
}

/// An iterator is made, or a matrix with the pattern of another.
void ObservationFinder::addCall(CallBase &Call) {
  const Symbol *Callee = calledBy(Call, Known);
  const SparseClass *Class = Callee ? classNamed("<", Callee->Scope, Call.getContext()) : nullptr;
  if (Class && Callee->is("Sp*::begin* Sp*::cbegin"))
    Found.push_back(
        {&Call, Class, Call.getArgOperand(Call.hasStructRetAttr()), Callee->is("SpSubview*")});
  else if (Class && Callee->is("SpMat::SpMat") && !Callee->Parameters.empty() &&
           Callee->Parameters.front() == "arma::arma_layout_indicator const&")
    Found.push_back({&Call, Class, Call.getArgOperand(Call.arg_size() - 1)});
}

/// The number of stored entries is accessed, or one of the three arrays that hold them.
void ObservationFinder::addMember(GetElementPtrInst &Member, bool MayCount) {
  Type *Whole = Member.getSourceElementType();
  if (Member.getNumIndices() != 2 || !Whole->isStructTy())
    return;
  const unsigned Index = cast<ConstantInt>(Member.getOperand(2))->getZExtValue();
  Value *Object = Member.getPointerOperand();
  // A view has the matrix, its own first row and column, and three sizes before that number.
  if (const SparseClass *Class = Views.lookup(Whole); Class && Index == 6)
    Found.push_back({&Member, Class, Object, true});
  const auto *Class =
      find_if(Classes, [&](const SparseClass &Each) { return Each.Layout.Whole == Whole; });
  if (Class == Classes.end())
    return;
  const bool IsNumber = Index == MatrixLayout::Stored;
  if (IsNumber && MayCount && all_of(Member.users(), IsaPred<LoadInst>))
    for (User *Load : Member.users())
      Found.push_back({cast<Instruction>(Load), Class, Object, false, true});
  else if (IsNumber || Whole->getStructElementType(Index)->isPointerTy())
    Found.push_back({&Member, Class, Object});
}

void ObservationFinder::addThoseOf(Function &F) {
  const auto *Own = Known.find(&F);
  const bool MayCount = Own == Known.end() || Own->second.is(Counters);
  // An expression reads the result of `nonzeros` in place.
  const bool SeesMembers = MayCount || Own->second.is(Observers) ||
                           (Own->second.is("Proxy::Proxy *unwrap::*unwrap") &&
                            StringRef(Own->second.Scope).ends_with("op_nonzeros_spmat>>"));
  // `spones` copies a pattern, and then writes to members that hold no values yet.
  if (Classes.empty() || !(SeesMembers || Own->second.is("spones")))
    return;
  // That shows the matrix or the view that a proxy stands for.
  for (CallBase *Call : instructionsOf<CallBase>(F))
    if (const Symbol *Callee = calledBy(*Call, Known);
        Callee && Callee->is("SpProxy::begin* SpProxy::get_n_nonzero")) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      addCall(*Call);
    else if (auto *Member = dyn_cast<GetElementPtrInst>(&I); Member && SeesMembers)
      addMember(*Member, MayCount);
}

/// The entries are looked through only if some request has stored a zero.
static void guardObservation(const Observation &Seen) {
  const auto &[Entries, Layout, Update] = *Seen.Class;
  Instruction *Next = Seen.IsCount ? Seen.At->getNextNode() : Seen.At;
  IRBuilder<> B(Next);
  BasicBlock *Before = Next->getParent();
  Value *MayHoldZeros =
      callHook(B, "armadillo_has_kept_zero", {}, MemoryEffects::unknown(), B.getFalse());
  B.SetInsertPoint(SplitBlockAndInsertIfThen(MayHoldZeros, Next, false));
  if (DISubprogram *Scope = Before->getParent()->getSubprogram();
      Scope && !B.getCurrentDebugLocation())
    B.SetCurrentDebugLocation(DILocation::get(B.getContext(), 0, 0, Scope));
  Value *Matrix = Seen.IsView ? B.CreateLoad(B.getPtrTy(), Seen.Object) : Seen.Object;
  createPlainCall(B, *Update, Matrix);
  Value *Zeros =
      callHook(B, Entries.variantOf("count_zeros"),
               {Layout.loadEntries(B, Matrix), Layout.loadSize(B, Matrix, MatrixLayout::Stored),
                B.getInt1(Entries.IsComplex), B.getInt1(Seen.IsCount)},
               MemoryEffects::unknown(), B.getInt64(0));
  if (!Seen.IsCount)
    return;
  const auto Uses = to_vector(make_pointer_range(Seen.At->uses()));
  Value *Corrected = B.CreateSub(Seen.At, B.CreateTrunc(Zeros, Seen.At->getType()));
  PHINode *Count = IRBuilder<>(Next).CreatePHI(Seen.At->getType(), 2);
  Count->addIncoming(Seen.At, Before);
  Count->addIncoming(Corrected, B.GetInsertBlock());
  for (Use *Each : Uses)
    Each->set(Count);
}

/// Whether `Operand` is a parameter's variable, or is loaded from one.
static bool isParameter(const Value *Operand) {
  const Value *Slot = isa<LoadInst>(Operand) ? getLoadStorePointerOperand(Operand) : Operand;
  const auto *Variable = dyn_cast<AllocaInst>(Slot);
  return Variable && any_of(Variable->getFunction()->args(), [&](const Argument &A) {
           return any_of(A.users(), [&](const User *By) {
             return isa<StoreInst>(By) &&
                    getUnderlyingObject(getLoadStorePointerOperand(By)) == Slot;
           });
         });
}

/// The parts of the complex numbers that `Call` compares, if it is such an `==` or `!=`.
static Type *partsComparedBy(const CallBase &Call) {
  const StringRef Name = calleeName(Call);
  if (!matchesAny("_ZSteq* _ZStne* _ZNSt3__1eq* _ZNSt3__1ne*", Name) ||
      !matchesAny("*I[fd]E*complexIT_ES?_ *I[fd]E*complexIT_EES?_", Name))
    return nullptr;
  return matchesAny("*IfE*", Name) ? Type::getFloatTy(Call.getContext())
                                   : Type::getDoubleTy(Call.getContext());
}

static Value *createIsEqual(IRBuilderBase &B, Value *Left, Value *Right) {
  return callHook(B, "armadillo_is_equal",
                  {B.CreateFPExt(Left, B.getDoubleTy()), B.CreateFPExt(Right, B.getDoubleTy())},
                  B.getInt1Ty(), MemoryEffects::none(),
                  [](IRBuilderBase &Body, ArrayRef<Value *> Pair) {
                    return Body.CreateFCmpOEQ(Pair[0], Pair[1]);
                  });
}

static void keepZeros(Function &F, const Symbol &Named) {
  for (Instruction *Test : instructionsOf<Instruction>(F)) {
    auto *Compare = dyn_cast<FCmpInst>(Test);
    auto *Call = dyn_cast<CallBase>(Test);
    Type *Part = Call ? partsComparedBy(*Call) : nullptr;
    if (!Part && !(Compare && Compare->isEquality() &&
                   Compare->getOperand(0)->getType()->getScalarSizeInBits() <= 64))
      continue;
    const bool IsTrueIfEqual = Call ? matchesAny("_ZSteq* _ZNSt3__1eq*", calleeName(*Call))
                                    : Compare->getOrderedPredicate() == FCmpInst::FCMP_OEQ;
    // `normalise` asks with `!=` whether it may divide by a norm.
    if ((Named.is(Divisions) && isParameter(Test->getOperand(0))) ||
        (Named.is("spop_normalise::*") && !IsTrueIfEqual))
      continue;
    if (auto *Invoke = dyn_cast<InvokeInst>(Test))
      Test = changeToCall(Invoke);
    IRBuilder<> B(Test);
    const auto Operand = [&](unsigned Side, unsigned Index) -> Value * {
      Value *Whole = Test->getOperand(Side);
      return Part ? B.CreateLoad(Part, B.CreateConstInBoundsGEP1_32(Part, Whole, Index)) : Whole;
    };
    SmallVector<Value *, 2> AreEqual;
    for (const unsigned Index : seq(Part ? 2U : 1U)) {
      Value *Left = Operand(0, Index), *Right = Operand(1, Index);
      AreEqual.push_back(createIsEqual(B, Left, Right));
    }
    Value *IsEqual = B.CreateAnd(AreEqual);
    replaceAndErase(*Test, IsTrueIfEqual ? IsEqual : B.CreateNot(IsEqual));
  }
}

void armadillo::guardSparseMatrices(Module &M, const Symbols &Known) {
  ObservationFinder Finder(Known);
  for (Function &F : M)
    Finder.addThoseOf(F);
  // Zeros that could not be counted are better dropped, which causes a note.
  const bool CanCount =
      all_of(Finder.Found, [](const Observation &Each) { return Each.Class->Update; });
  if (CanCount)
    for_each(Finder.Found, guardObservation);
  for (const auto &[F, Named] : Known)
    if (Named.is(Droppers) && !Named.is(Askers) && (CanCount || Named.is("arrayops::*")))
      keepZeros(*F, Named);
}
