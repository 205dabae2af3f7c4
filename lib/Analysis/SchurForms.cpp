#include "Analysis/SchurForms.h"
#include "Support/Names.h"

#include "linalg/Hints.h"

#include "llvm/Analysis/ConstantFolding.h"

using namespace ligase;

static bool isDecomposed(const Parameter &Formal) {
  return Formal.Shape.starts_with("IntoSchurForm(");
}

static bool takesForm(const Parameter &Formal) {
  return matchesAny("QuasiTriangular* SchurTriangle*", Formal.Shape);
}

/// Whether a call that copies one half of a matrix or both is known to copy both.
static bool takesBothHalves(const CallBase &Call, const RoutineCall &Decoded) {
  auto *Flag = dyn_cast<Constant>(Decoded.Slots.front().in(Call).front());
  if (Flag && Flag->getType()->isPointerTy())
    Flag = ConstantFoldLoadFromConstPtr(Flag, Type::getInt8Ty(Call.getContext()),
                                        Call.getDataLayout());
  const auto *Letter = dyn_cast_or_null<ConstantInt>(Flag);
  return Letter && !StringRef("UuLl").contains(char(Letter->getZExtValue()));
}

static bool readsTriangle(const CallBase &Call, const RoutineCall &Decoded,
                          const Parameter &Formal) {
  return Formal.Reads && !takesForm(Formal) &&
         (matchesAny("*Triang* Symmetric* Hermitian* Band*", Formal.Shape) ||
          (Formal.Shape.starts_with("Trapezoid(") && !takesBothHalves(Call, Decoded)));
}

/// Whether a value that `I` makes of an entry is as good as a copy, so that the shape of the form
/// may show in it. That is so if it has no other active operand, or is only scaled and stored.
static bool passesEntryOn(const ActivityInfo &Activity, const Instruction &I) {
  if (!I.getType()->isFloatingPointTy() || isa<PHINode>(I) ||
      (isa<CallBase>(I) && !isa<IntrinsicInst>(I)))
    return false;
  if (isa<SelectInst>(I) ||
      count_if(I.operand_values(), [&](const Value *V) { return Activity.isActive(V); }) == 1)
    return true;
  const bool IsScaling = is_contained({Instruction::FMul, Instruction::FDiv}, I.getOpcode()) ||
                         (isMultiplyAdd(I) && !Activity.isActive(I.getOperand(2)));
  return IsScaling && all_of(I.users(), [&](const User *By) {
           return isa<StoreInst>(By) ||
                  (!isa<SelectInst>(By) && passesEntryOn(Activity, *cast<Instruction>(By)));
         });
}

namespace {

/// Follows a form into its copies, and finds what may read a part of it.
class FormSearch {
public:
  FormSearch(const RequestInfo &Info, const Value &Form) : Info(Info) { add(&Form); }

  /// Only what may run after `Call` counts, and only while an array that holds the form exists.
  FormUse run(const CallBase &Call);

  /// What the losses amount to if the form is not watched.
  int64_t LostBits = 0;

private:
  void add(const Value *Address) {
    for (const Pointee To : Info.PointsTo.of(Address))
      Found.Holders.insert(To.Object);
  }
  bool holds(const Value *Address) const {
    return Info.PointsTo.any(Address, [this](ObjectId Id) { return Found.Holders.contains(Id); });
  }
  void watch(const Value *Address);
  void follow(const Instruction &Entry);
  void lose(const Instruction &By, const Value *Address, int64_t Bits);
  bool isUnwatched(const Value *Address) const {
    return Info.PointsTo.any(Address, [this](ObjectId Id) { return Unwatched.contains(Id); });
  }
  void addSequel(const Instruction &Of);
  bool isHeldBeyond(const SmallPtrSetImpl<const Function *> &Frames) const;
  void visit(const Instruction &I);
  void visitRoutine(const CallBase &Call, const RoutineCall &Decoded);

  const RequestInfo &Info;
  FormUse Found;
  /// The holders into which a routine has copied. Their entries are not followed.
  DenseSet<ObjectId> Unwatched;
  SetVector<const Instruction *> Later;
};

} // namespace

/// Adds the rest of the function, with all that it calls.
void FormSearch::addSequel(const Instruction &Of) {
  const PreparedProgram &P = Info.Program;
  size_t Next = Later.size();
  const auto AddSuccessors = [&](const Instruction &I) {
    if (!I.isTerminator())
      Later.insert(I.getNextNode());
    else
      for (const BasicBlock *To : successors(&I))
        if (P.isLive(*To))
          Later.insert(&To->front());
  };
  for (AddSuccessors(Of); Next < Later.size(); ++Next) {
    AddSuccessors(*Later[Next]);
    if (const Function *Callee = P.preparedCallee(*Later[Next]))
      Later.insert(&Callee->front().front());
  }
}

bool FormSearch::isHeldBeyond(const SmallPtrSetImpl<const Function *> &Frames) const {
  return any_of(Found.Holders, [&](ObjectId Id) {
    const auto *Variable = dyn_cast_or_null<AllocaInst>(Info.PointsTo[Id].Site);
    return !Variable || !Frames.contains(Variable->getFunction());
  });
}

FormUse FormSearch::run(const CallBase &Call) {
  const PreparedProgram &P = Info.Program;
  const bool Recurses = any_of(P.functions(), [&](const Function *F) { return P.mayRecurse(*F); });
  SmallPtrSet<const Function *, 8> Frames;
  for (SmallVector<const Instruction *> Sites = {&Call}; !Sites.empty();) {
    SmallPtrSet<const Function *, 4> Left;
    for (const Instruction *Site : std::exchange(Sites, {})) {
      addSequel(*Site);
      if (Frames.insert(Site->getFunction()).second)
        Left.insert(Site->getFunction());
    }
    const auto Size = [this] { return Found.Holders.size() + Unwatched.size(); };
    for (size_t Known = 0; std::exchange(Known, Size()) != Size();)
      for (const Instruction *I : Later)
        visit(*I);
    if (Recurses || isHeldBeyond(Frames))
      P.forEachInstruction([&](const Instruction &I) {
        if (Left.contains(P.preparedCallee(I)))
          Sites.push_back(&I);
      });
  }
  return std::move(Found);
}

void FormSearch::watch(const Value *Address) {
  Found.IsWatched = true;
  if (isUnwatched(Address))
    Found.Bits |= rt::MayBeCutToTriangle;
}

void FormSearch::lose(const Instruction &By, const Value *Address, int64_t Bits) {
  Found.Losses.insert({&By, Address});
  (Address && isUnwatched(Address) ? Found.Bits : LostBits) |= Bits;
}

/// Several floats in one value are followed only if they are stored at once, as they are.
void FormSearch::follow(const Instruction &Entry) {
  if (!Found.Entries.insert(&Entry).second)
    return;
  for (const Use &Each : Entry.uses()) {
    const auto &By = *cast<Instruction>(Each.getUser());
    const auto *Store = dyn_cast<StoreInst>(&By);
    if (!Info.Program.isLive(*By.getParent()) ||
        (!Store && !Info.Activity.isActive(&By) && !isa<CallBase, ReturnInst>(By)))
      continue;
    if (Store)
      add(Store->getPointerOperand());
    else if (passesEntryOn(Info.Activity, By))
      follow(By);
    const auto Disturbs = [&](const Instruction &I) {
      return I.mayWriteToMemory() && any_of(I.operand_values(), [&](const Value *V) {
               return V->getType()->isPointerTy() &&
                      Info.PointsTo.mayAlias(*V, *Entry.getOperand(0));
             });
    };
    const bool IsFollowed =
        Entry.getType()->isFloatingPointTy()
            ? !isa<PHINode>(By) || cast<PHINode>(By).getIncomingBlock(Each)->getSingleSuccessor()
            : Store && Store->getParent() == Entry.getParent() &&
                  std::none_of(Entry.getIterator(), Store->getIterator(), Disturbs);
    if (!IsFollowed)
      lose(Entry, nullptr, rt::MayBeCutToTriangle);
  }
}

/// A move from the start of the array takes the zeros along.
void FormSearch::visit(const Instruction &I) {
  const auto IsStart = [](Pointee At) { return At.Where.At == 0 && At.Where.Stride == 0; };
  if (const auto *Move = dyn_cast<MemTransferInst>(&I); Move && holds(Move->getRawSource())) {
    add(Move->getRawDest());
    if (!all_of(Info.PointsTo.of(Move->getRawSource()), IsStart))
      watch(Move->getRawSource());
    if (isUnwatched(Move->getRawSource()))
      for (const Pointee To : Info.PointsTo.of(Move->getRawDest()))
        Unwatched.insert(To.Object);
  } else if (isa<LoadInst>(I) && Info.Activity.isActive(&I) && holds(I.getOperand(0))) {
    watch(I.getOperand(0)), follow(I);
  } else if (isa<MemSetInst>(I) ||
             (isa<StoreInst>(I) && I.getOperand(0)->getType()->isFPOrFPVectorTy())) {
    // It may clear the triangle of a copy.
    Found.IsWatched |= holds(I.getOperand(isa<StoreInst>(I)));
  } else if (const auto *Call = dyn_cast<CallBase>(&I)) {
    if (const std::optional<RoutineCall> &Decoded = Info.Program.meaning(*Call).Routine)
      visitRoutine(*Call, *Decoded);
  }
}

void FormSearch::visitRoutine(const CallBase &Call, const RoutineCall &Decoded) {
  const ArrayRef<Parameter> Formals = Decoded.Callee->Parameters;
  for (const auto &[Formal, Where] : zip(Formals, Decoded.Slots)) {
    if (Formal.Kind != Parameter::Role::Array || !Formal.Reads || !holds(Where.in(Call).front()))
      continue;
    if (readsTriangle(Call, Decoded, Formal))
      lose(Call, Where.in(Call).front(),
           Formal.IsDivisor ? rt::MayBeSolvedBy : rt::MayBeCutToTriangle);
    // A vector may be a column down to its diagonal.
    else if (Formal.Shape.contains("Vector("))
      lose(Call, Where.in(Call).front(), rt::MayBeCutToTriangle);
    // A routine with one other array, which it only writes, may be a copy.
    for (const auto &[Other, There] : zip(Formals, Decoded.Slots))
      if (Other.Kind == Parameter::Role::Array && !Other.Reads &&
          count_if(Formals,
                   [](const Parameter &Each) { return Each.Kind == Parameter::Role::Array; }) == 2)
        for (const Pointee To : Info.PointsTo.of(There.in(Call).front()))
          Found.Holders.insert(To.Object), Unwatched.insert(To.Object);
  }
}

std::optional<FormUse> ligase::findSchurUse(const RequestInfo &Info, const CallBase &Call,
                                            unsigned Position) {
  const RoutineCall &Own = *Info.Program.meaning(Call).Routine;
  if (const Parameter &Formal = Own.Callee->Parameters[Position];
      !isDecomposed(Formal) && !takesForm(Formal))
    return std::nullopt;
  FormSearch Search(Info, *Own.Slots[Position].in(Call).front());
  FormUse Use = Search.run(Call);
  Info.Program.forEachInstruction([&](const Instruction &I) {
    if (const auto *Other = dyn_cast<CallBase>(&I);
        Other && Info.Program.meaning(*Other).Routine &&
        any_of(Info.Program.meaning(*Other).Routine->Callee->Parameters, isDecomposed))
      Use.Bits |= rt::MayBeDecomposed;
  });
  // Steps are run again out of order, and threads at once.
  if (Use.IsWatched && any_of(Info.Program.functions(), [](const Function *F) {
        return F->hasFnAttribute(StepAttribute) || F->hasFnAttribute(RegionAttribute);
      }))
    Use.Bits |= rt::MayBeCutToTriangle;
  Use.IsWatched &= Own.Callee->Parameters[Position].Writes && !(Use.Bits & rt::MayBeCutToTriangle);
  if (!Use.IsWatched)
    Use.Bits |= Search.LostBits;
  return Use;
}
