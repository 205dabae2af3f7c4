#include "Library/Effects.h"

using namespace ligase;

int64_t ligase::lengthOf(const MemIntrinsic &Move) {
  const auto *Length = dyn_cast<ConstantInt>(Move.getLength());
  return Length ? int64_t(Length->getLimitedValue(UnknownLength)) : UnknownLength;
}

CallEffects CallEffects::none() {
  CallEffects Effects;
  Effects.OnEscaped = ModRefInfo::NoModRef;
  Effects.WritesGlobals = Effects.WritesLibrary = false;
  Effects.IsUnderstood = true;
  return Effects;
}

CallEffects::Access CallEffects::Access::plain(Value *Address, int64_t Length, Data Holds,
                                               bool Reads, bool Writes) {
  return {Address, Length, Depth::Bytes, Holds, Reads, Writes, false, Stored::Nothing};
}

CallEffects::Access CallEffects::Access::reals(Value *Address, Type *Real,
                                               ArrayRef<Value *> Sources) {
  Access Array = plain(Address, UnknownLength, Data::Reals, /*Reads=*/true, !Sources.empty());
  Array.Real = Real;
  append_range(Array.Sources, Sources);
  return Array;
}
