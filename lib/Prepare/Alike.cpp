#include "Prepare/Alike.h"
#include "Library/Calls.h"

using namespace ligase;

/// How many operations deep two values are compared, and how far apart two reads may be.
static constexpr unsigned DeepestComparison = 7, FarthestReads = 200;

/// Whether `I` is a function of libm, or a routine whose only output is its result.
static bool onlyComputes(const Instruction &I) {
  if (!isa<CallInst>(I))
    return false;
  const CallMeaning Meaning = CallMeaning::of(cast<CallInst>(I));
  return Meaning.Math ||
         (Meaning.Routine && none_of(Meaning.Routine->Callee->Parameters,
                                     [](const Parameter &P) { return P.Writes && !P.IsResult; }));
}

/// Whether the two find the same floats in memory.
static bool seeSameMemory(const Instruction *First, const Instruction *Second) {
  if (First->getParent() != Second->getParent())
    return false;
  if (Second->comesBefore(First))
    std::swap(First, Second);
  for (unsigned Steps = 0; First != Second; First = First->getNextNode())
    if (++Steps > FarthestReads || (First->mayWriteToMemory() && !onlyComputes(*First)))
      return false;
  return true;
}

static bool areAlikeAtDepth(Value &X, Value &Y, function_ref<bool(Value *, Value *)> MayAssumeEqual,
                            unsigned Depth) {
  auto *First = dyn_cast<Instruction>(&X), *Second = dyn_cast<Instruction>(&Y);
  if (&X == &Y || !First || !Second || !First->isSameOperationAs(Second) ||
      Depth == DeepestComparison)
    return &X == &Y;
  if (isa<LoadInst>(First))
    return seeSameMemory(First, Second) &&
           (First->getOperand(0) == Second->getOperand(0) ||
            (MayAssumeEqual && MayAssumeEqual(First->getOperand(0), Second->getOperand(0))));
  if (!isa<BinaryOperator, UnaryOperator, CastInst, ExtractElementInst, InsertElementInst>(First) &&
      !(onlyComputes(*First) && (!First->mayReadFromMemory() || seeSameMemory(First, Second))))
    return false;
  return all_of(zip(First->operand_values(), Second->operand_values()), [&](const auto &Pair) {
    return areAlikeAtDepth(*std::get<0>(Pair), *std::get<1>(Pair), MayAssumeEqual, Depth + 1);
  });
}

bool ligase::areComputedAlike(Value &X, Value &Y,
                              function_ref<bool(Value *, Value *)> MayAssumeEqual) {
  return areAlikeAtDepth(X, Y, MayAssumeEqual, 0);
}
