#include "Handlers/Threads/Claims.h"

#include "Interface.h"

using namespace ligase;

SmallVector<Value *> ClaimBuilder::claim(IRBuilderBase &B, Value *Worker, ArrayRef<Claim> Claims,
                                         GuardEmitter OnlyIf) {
  const unsigned FirstSite = Sites;
  Sites += Claims.size();
  Value *AreCovered = B.getTrue();
  SmallVector<SmallVector<Value *, 4>> Fields;
  for (const auto [I, Each] : enumerate(Claims)) {
    const auto &Own = Fields.emplace_back(SmallVector<Value *, 4>{
        B.getInt64(Each.Group), B.getInt64(FirstSite + I), Each.Begin, Each.End});
    Value *IsCovered =
        Runtime.call(B, RuntimeFn::IsCovered, {Worker, Own[0], Own[1], Own[2], Own[3]});
    AreCovered =
        B.CreateAnd(B.CreateOr(IsCovered, B.CreateICmpEQ(Each.Begin, Each.End)), AreCovered);
  }
  OnlyIf(B.CreateNot(AreCovered), [&] {
    constexpr size_t Words = sizeof(rt::Claim) / sizeof(int64_t);
    Value *List = createEntrySlot(B, ArrayType::get(B.getInt64Ty(), Claims.size() * Words));
    for (const size_t I : seq(Claims.size() * Words))
      B.CreateStore(Fields[I / Words][I % Words], B.CreateConstGEP1_64(B.getInt64Ty(), List, I));
    Runtime.call(B, RuntimeFn::Cover, {Worker, List, B.getInt64(Claims.size())});
  });
  return map_to_vector(Fields, [&](const SmallVector<Value *, 4> &Own) -> Value * {
    return Runtime.call(B, RuntimeFn::Accumulator, {Worker, Own[0], Own[1], Own[2]});
  });
}
