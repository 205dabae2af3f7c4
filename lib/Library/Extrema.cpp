#include "Library/Extrema.h"
#include "Library/Calls.h"
#include "Library/WithValue.h"

using namespace ligase;

Value *ligase::createSharedChoice(IRBuilderBase &B, Extremum Kind, Value *X, Value *Y,
                                  Value *Chosen) {
  return createLike(B, *MathFunction::find(Kind == Extremum::Least ? "fmin" : "fmax"), {X, Y},
                    Chosen);
}

Value *ligase::createExtremum(IRBuilderBase &B, Extremum Kind, Value *X, Value *Y) {
  Value *IsBeyond = Kind == Extremum::Least ? B.CreateFCmpOLT(X, Y) : B.CreateFCmpOGT(X, Y);
  return createSharedChoice(B, Kind, X, Y, B.CreateSelect(IsBeyond, X, Y));
}

std::optional<Extremum> ligase::extremumOf(const CallBase &Call) {
  const MathFunction *Math = CallMeaning::of(Call).Math;
  if (Math && Math->chooses() && Math->Name.contains("min"))
    return Extremum::Least;
  if (Math && Math->chooses() && Math->Name.contains("max"))
    return Extremum::Greatest;
  return std::nullopt;
}

Value *ligase::plainChoiceOf(const CallBase &Extreme) {
  return Extreme.hasFnAttr(GivenValueAttribute) ? Extreme.getArgOperand(2) : nullptr;
}
