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

namespace {

/// Follows a form into its copies, and finds what may read a part of it.
class FormSearch {
public:
  FormSearch(const RequestInfo &Info, const Value &Form) : Info(Info) { add(&Form); }

  /// Only what may run after `Call` counts, and only while an array that holds the form exists.
  int64_t run(const CallBase &Call);

private:
  void add(const Value *Address) {
    for (const Pointee To : Info.PointsTo.of(Address))
      Holders.insert(To.Object);
  }
  bool holds(const Value *Address) const {
    return Info.PointsTo.any(Address, [this](ObjectId Id) { return Holders.contains(Id); });
  }
  void addSequel(const Instruction &Of);
  bool isHeldBeyond(const SmallPtrSetImpl<const Function *> &Frames) const;
  void visit(const Instruction &I);
  void visitRoutine(const CallBase &Call, const RoutineCall &Decoded);

  const RequestInfo &Info;
  DenseSet<ObjectId> Holders;
  SetVector<const Instruction *> Later;
  int64_t Use = 0;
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
  return any_of(Holders, [&](ObjectId Id) {
    const auto *Variable = dyn_cast_or_null<AllocaInst>(Info.PointsTo[Id].Site);
    return !Variable || !Frames.contains(Variable->getFunction());
  });
}

int64_t FormSearch::run(const CallBase &Call) {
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
    for (size_t Known = 0; std::exchange(Known, Holders.size()) != Holders.size();)
      for (const Instruction *I : Later)
        visit(*I);
    if (Recurses || isHeldBeyond(Frames))
      P.forEachInstruction([&](const Instruction &I) {
        if (Left.contains(P.preparedCallee(I)))
          Sites.push_back(&I);
      });
  }
  return Use;
}

/// Nothing shows which entries the program's own code leaves out, so it may leave out the zeros. A
/// move from the start of the array takes them along.
void FormSearch::visit(const Instruction &I) {
  const auto IsStart = [](Pointee At) { return At.Where.At == 0 && At.Where.Stride == 0; };
  if (const auto *Move = dyn_cast<MemTransferInst>(&I); Move && holds(Move->getRawSource())) {
    add(Move->getRawDest());
    if (!all_of(Info.PointsTo.of(Move->getRawSource()), IsStart))
      Use |= rt::MayBeCutToTriangle;
  } else if (isa<LoadInst>(I) && Info.Activity.isActive(&I) && holds(I.getOperand(0))) {
    Use |= rt::MayBeCutToTriangle;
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
      Use |= Formal.IsDivisor ? rt::MayBeSolvedBy : rt::MayBeCutToTriangle;
    // A vector may be a column down to its diagonal.
    else if (Formal.Shape.contains("Vector("))
      Use |= rt::MayBeCutToTriangle;
    // A routine with one other array, which it only writes, may be a copy.
    for (const auto &[Other, There] : zip(Formals, Decoded.Slots))
      if (Other.Kind == Parameter::Role::Array && !Other.Reads &&
          count_if(Formals,
                   [](const Parameter &Each) { return Each.Kind == Parameter::Role::Array; }) == 2)
        add(There.in(Call).front());
  }
}

std::optional<int64_t> ligase::findSchurUse(const RequestInfo &Info, const CallBase &Call,
                                            unsigned Position) {
  const RoutineCall &Own = *Info.Program.meaning(Call).Routine;
  if (const Parameter &Formal = Own.Callee->Parameters[Position];
      !isDecomposed(Formal) && !takesForm(Formal))
    return std::nullopt;
  int64_t Use = FormSearch(Info, *Own.Slots[Position].in(Call).front()).run(Call);
  Info.Program.forEachInstruction([&](const Instruction &I) {
    if (const auto *Other = dyn_cast<CallBase>(&I);
        Other && Info.Program.meaning(*Other).Routine &&
        any_of(Info.Program.meaning(*Other).Routine->Callee->Parameters, isDecomposed))
      Use |= rt::MayBeDecomposed;
  });
  return Use;
}
