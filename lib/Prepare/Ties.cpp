#include "Prepare/Ties.h"
#include "Library/Extrema.h"
#include "Library/WithValue.h"

#include "llvm/ADT/MapVector.h"

using namespace ligase;

/// Gives `Extreme` the derivative of its operand at `Position` where the two are equal.
static void followOnTie(CallInst &Extreme, unsigned Position) {
  IRBuilder<> B(Extreme.getNextNode());
  B.SetCurrentDebugLocation(Extreme.getDebugLoc());
  Instruction *Same = B.Insert(Extreme.clone());
  Value *IsTie = B.CreateFCmpOEQ(Extreme.getArgOperand(0), Extreme.getArgOperand(1));
  replaceAndErase(
      Extreme,
      createWithValue(B, B.CreateSelect(IsTie, Extreme.getArgOperand(Position), Same), Same));
}

void ligase::breakTies(Function &F) {
  MapVector<std::pair<Value *, Value *>, SmallVector<CallInst *, 2>> ByOperands;
  for (CallInst *Call : instructionsOf<CallInst>(F))
    if (extremumOf(*Call))
      ByOperands[std::minmax({Call->getArgOperand(0), Call->getArgOperand(1)})].push_back(Call);

  for (const auto &Calls : make_second_range(ByOperands)) {
    const bool IsPair = !all_equal(map_range(Calls, [](CallInst *C) { return extremumOf(*C); }));
    const Value *Greater = Calls.front()->getArgOperand(0);
    for (CallInst *Call : Calls)
      if (IsPair)
        followOnTie(*Call, (Call->getArgOperand(0) == Greater) !=
                               (extremumOf(*Call) == Extremum::Greatest));
      else if (Value *Plain = plainChoiceOf(*Call))
        replaceAndErase(*Call, Plain);
  }
}
