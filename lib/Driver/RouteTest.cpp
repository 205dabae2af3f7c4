#include "Driver/RouteTest.h"
#include "Prepare/Cloner.h"
#include "Support/Ranges.h"

#include "llvm/Analysis/LoopInfo.h"

using namespace ligase;

/// The test grows with the square of the first.
static constexpr size_t MostArguments = 16, MostRanges = 256;

namespace {

/// What is accessed through one argument, as offsets from it.
struct Reach {
  SmallSetVector<const SCEV *, 4> Begins, Ends;
  bool IsWritten = false;
};

class RouteTestBuilder {
public:
  RouteTestBuilder(const RequestInfo &Info, FunctionAnalysisManager &Analyses)
      : Info(Info), Root(Info.Program.root()), Loops(Analyses.getResult<LoopAnalysis>(Root)),
        Evolution(Analyses.getResult<ScalarEvolutionAnalysis>(Root)),
        Expander(LIGASE_EXPANDER_OF(Evolution), "reach", /*PreserveLCSSA=*/false),
        Start(&Root.getEntryBlock().front()), B(Root.getContext()) {}

  bool plan() {
    DenseSet<ObjectId> NeedRanges;
    for (const auto &[One, Other] : Info.Routes.pairs())
      if (!addOutside(One, Other) && !addOutside(Other, One))
        NeedRanges.insert(One), NeedRanges.insert(Other);
    bool IsKnown = true;
    Info.Program.forEachInstruction([&](Instruction &I) {
      for (const RouteInfo::Use Each : Info.Routes.watchedIn(I))
        if (Info.PointsTo.any(Each.Address, [&](ObjectId Id) { return NeedRanges.contains(Id); }))
          IsKnown = IsKnown && add(I, Each);
    });
    return IsKnown && Reaches.size() <= MostArguments && Outside.size() <= MostRanges;
  }

  Function &build() {
    Test =
        Function::Create(FunctionType::get(B.getInt1Ty(), Root.getFunctionType()->params(), false),
                         GlobalValue::InternalLinkage, "ligase.routes.apart", Root.getParent());
    inheritAttributes(*Test, Root);
    B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Test));
    SmallVector<std::tuple<Value *, Value *, bool>> Hulls;
    for (const auto &[Base, Each] : Reaches) {
      Value *Begin = emitBound(*Base, Each.Begins.getArrayRef(), Intrinsic::smin);
      Hulls.emplace_back(Begin, emitBound(*Base, Each.Ends.getArrayRef(), Intrinsic::smax),
                         Each.IsWritten);
    }
    Value *AreApart = B.getTrue();
    for (const auto &[Position, One] : enumerate(Hulls))
      for (const auto &[Begin, End, IsWritten] : ArrayRef(Hulls).take_front(Position))
        if (IsWritten || std::get<bool>(One)) {
          Value *IsAbove = B.CreateICmpSLE(End, std::get<0>(One));
          AreApart =
              B.CreateAnd(B.CreateOr(IsAbove, B.CreateICmpSLE(std::get<1>(One), Begin)), AreApart);
        }
    for (const auto &[Parameter, Global] : Outside) {
      Value *Bytes = B.getInt64(Info.Program.Layout.getTypeAllocSize(Global->getValueType()));
      Value *Offset = B.CreatePtrDiff(B.getInt8Ty(), copyOf(Parameter), Global);
      AreApart = B.CreateAnd(B.CreateICmpUGT(Offset, Bytes), AreApart);
    }
    B.CreateRet(AreApart);
    const SCEVExpanderCleaner RemovesTheOriginals(Expander);
    return *Test;
  }

private:
  /// An argument that does not point into a variable, or to its end, leads to no part of it.
  bool addOutside(ObjectId Passed, ObjectId Named) {
    const PointsToInfo &PointsTo = Info.PointsTo;
    auto *Parameter = dyn_cast_or_null<Argument>(PointsTo[Passed].Site);
    auto *Global = dyn_cast_or_null<GlobalVariable>(PointsTo[Named].Site);
    if (!PointsTo[Passed].isArgument() || Parameter->getParent() != &Root ||
        !Parameter->getType()->isPointerTy() || PointsTo[Named].Is != MemoryObject::Kind::Global ||
        !Global->isStrongDefinitionForLinker() || Global->isThreadLocal())
      return false;
    Outside.insert({Parameter, Global});
    return true;
  }

  bool add(Instruction &I, RouteInfo::Use Access) {
    if (I.getFunction() != &Root || !isa<LoadInst, StoreInst, MemIntrinsic>(I) ||
        ++Ranges > MostRanges)
      return false;
    const SCEV *Address = Evolution.getSCEV(Access.Address);
    const SCEV *Offset = Evolution.removePointerBase(Address);
    std::optional<LoopRanges::Range> Bytes =
        LoopRanges::Range{Evolution.getPointerBase(Address), Offset,
                          Evolution.getAddExpr(Offset, bytesAccessedBy(I, Evolution))};
    if (const Loop *L = Loops.getLoopFor(I.getParent()))
      Bytes = LoopRanges(Evolution, *L->getOutermostLoop()).through(I, *Access.Address);
    const auto *Base = Bytes ? dyn_cast<SCEVUnknown>(Bytes->Base) : nullptr;
    if (!Base || !isa<Argument>(Base->getValue()) || !isKnownOnEntry(Bytes->Begin) ||
        !isKnownOnEntry(Bytes->End))
      return false;
    Reach &Own = Reaches[cast<Argument>(Base->getValue())];
    Own.Begins.insert(Bytes->Begin), Own.Ends.insert(Bytes->End);
    Own.IsWritten |= Access.Writes;
    return true;
  }

  bool isKnownOnEntry(const SCEV *Of) const {
    return Expander.isSafeToExpand(Of) && !SCEVExprContains(Of, [](const SCEV *Part) {
             const auto *Leaf = dyn_cast<SCEVUnknown>(Part);
             return isa<SCEVAddRecExpr>(Part) || (Leaf && isa<Instruction>(Leaf->getValue()));
           });
  }

  /// The expander works only in the root.
  Value *copyOf(Value *InRoot) {
    if (const auto *Parameter = dyn_cast<Argument>(InRoot))
      return Test->getArg(Parameter->getArgNo());
    auto *I = dyn_cast<Instruction>(InRoot);
    if (!I || Copies.contains(I))
      return I ? Copies.lookup(I) : InRoot;
    Instruction *Copy = I->clone();
    for (Use &Operand : Copy->operands())
      Operand = copyOf(Operand);
    Copy->setDebugLoc({});
    return Copies[I] = B.Insert(Copy);
  }

  /// The offsets of an access that never runs may be anything, and must not wrap an address round.
  Value *emitBound(Argument &Base, ArrayRef<const SCEV *> Offsets, Intrinsic::ID Extreme) {
    constexpr int64_t Farthest = int64_t(1) << 60;
    Value *Bound = nullptr;
    for (const SCEV *Offset : Offsets) {
      Value *Each = B.CreateFreeze(copyOf(Expander.expandCodeFor(Offset, nullptr, Start)));
      Bound = Bound ? B.CreateBinaryIntrinsic(Extreme, Bound, Each) : Each;
    }
    Bound = B.CreateBinaryIntrinsic(Intrinsic::smin, Bound, B.getInt64(Farthest));
    Bound = B.CreateBinaryIntrinsic(Intrinsic::smax, Bound, B.getInt64(-Farthest));
    return B.CreateAdd(B.CreatePtrToInt(copyOf(&Base), B.getInt64Ty()), Bound);
  }

  const RequestInfo &Info;
  Function &Root;
  const LoopInfo &Loops;
  ScalarEvolution &Evolution;
  SCEVExpander Expander;
  Instruction *Start;
  IRBuilder<> B;
  MapVector<Argument *, Reach> Reaches;
  SmallSetVector<std::pair<Argument *, GlobalVariable *>, 4> Outside;
  size_t Ranges = 0;
  Function *Test = nullptr;
  DenseMap<const Instruction *, Value *> Copies;
};

} // namespace

/// Lanes compare their shadows too, and an outer derivative would take the test for a use of
/// addresses.
Function *ligase::buildRouteTest(const RequestInfo &Info, FunctionAnalysisManager &Analyses) {
  const Request &R = Info.Program.Req;
  if (!Info.Routes.watchesAny() || R.Width > 1 || R.IsNested)
    return nullptr;
  RouteTestBuilder Builder(Info, Analyses);
  return Builder.plan() ? &Builder.build() : nullptr;
}
