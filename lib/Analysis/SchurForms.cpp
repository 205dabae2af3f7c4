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
  return Formal.Reads &&
         (matchesAny("Triang* RealDiagonalTriangle*", Formal.Shape) ||
          (Formal.Shape.starts_with("Trapezoid(") && !takesBothHalves(Call, Decoded)));
}

/// Whether floats are computed from the entries at `Form` or at a copy, and no routine takes either
/// as a Schur form.
static bool isReadByEntry(const RequestInfo &Info, const Value &Form) {
  const PreparedProgram &P = Info.Program;
  DenseSet<ObjectId> Holders;
  const auto Add = [&](const Value *Address) {
    for (const Pointee To : Info.PointsTo.of(Address))
      Holders.insert(To.Object);
  };
  const auto Holds = [&](const Value *Address) {
    return Info.PointsTo.any(Address, [&](ObjectId Id) { return Holders.contains(Id); });
  };
  bool IsRead = false, IsTaken = false;
  Add(&Form);
  for (size_t Known = 0; std::exchange(Known, Holders.size()) != Holders.size();)
    P.forEachInstruction([&](const Instruction &I) {
      if (const auto *Move = dyn_cast<MemTransferInst>(&I); Move && Holds(Move->getRawSource()))
        Add(Move->getRawDest());
      if (const auto *Load = dyn_cast<LoadInst>(&I); Load && Holds(Load->getPointerOperand()))
        for (const User *Each : Load->users()) {
          if (const auto *Store = dyn_cast<StoreInst>(Each);
              Store && !containsPointer(Load->getType()))
            Add(Store->getPointerOperand());
          else
            IsRead |= containsFloat(Load->getType());
        }
      const auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || !P.meaning(*Call).Routine)
        return;
      const RoutineCall &Decoded = *P.meaning(*Call).Routine;
      for (const auto &[Formal, Where] : zip(Decoded.Callee->Parameters, Decoded.Slots))
        IsTaken |= takesForm(Formal) && Holds(Where.in(*Call).front());
    });
  return IsRead && !IsTaken;
}

std::optional<int64_t> ligase::findSchurUse(const RequestInfo &Info, const CallBase &Call,
                                            unsigned Position) {
  const PreparedProgram &P = Info.Program;
  const RoutineCall &Own = *P.meaning(Call).Routine;
  if (const Parameter &Formal = Own.Callee->Parameters[Position];
      !isDecomposed(Formal) && !takesForm(Formal))
    return std::nullopt;
  const Value &Form = *Own.Slots[Position].in(Call).front();
  int64_t Use = isReadByEntry(Info, Form) ? int64_t(rt::MayBeReadByEntry) : 0;
  P.forEachInstruction([&](const Instruction &I) {
    const auto *Other = dyn_cast<CallBase>(&I);
    if (!Other || !P.meaning(*Other).Routine)
      return;
    const RoutineCall &Decoded = *P.meaning(*Other).Routine;
    for (const auto &[Formal, Where] : zip(Decoded.Callee->Parameters, Decoded.Slots))
      if (isDecomposed(Formal))
        Use |= rt::MayBeDecomposed;
      else if (readsTriangle(*Other, Decoded, Formal) &&
               Info.PointsTo.mayAlias(*Where.in(*Other).front(), Form))
        Use |= Formal.IsDivisor ? rt::MayBeSolvedBy : rt::MayBeCutToTriangle;
  });
  return Use;
}
