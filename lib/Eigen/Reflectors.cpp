#include "Eigen/Reflectors.h"
#include "Support/Names.h"

using namespace ligase;
using namespace ligase::eigen;

namespace {

/// On which side of a skipped reflector its change of sign stands, as the models have it.
enum Signs : uint8_t { OnTheLeft, OnTheRight, UnknownSide };

} // namespace

static bool isCalledByUser(const Function &F) {
  return any_of(F.users(), [](const User *By) {
    const auto *Call = dyn_cast<CallBase>(By);
    return !Call || !matchesAny("_ZN5Eigen* _ZNK5Eigen*", Call->getFunction()->getName());
  });
}

bool eigen::hasForeignReflectors(const Module &M) {
  return any_of(M, [](const Function &F) {
    if (F.isDeclaration())
      return F.getName().contains("geqrf") && !F.use_empty();
    // A constructor from vectors and coefficients ends in two references, and a copy in one.
    return matchesAny("_ZN5Eigen19householderSequenceI* _ZN5Eigen24rightHouseholderSequenceI* "
                      "_ZN5Eigen19HouseholderSequenceI*EC[12]E*",
                      F.getName()) &&
           Signature(F).Parameters.size() == 2 && isCalledByUser(F);
  });
}

/// Has the model do the work of `Apply` if `tau` is zero, and returns whether it did, or null.
/// X H is the transpose of H^T X^T, whose vector is conjugated.
static Value *applySkipped(const TwinBuilder &T, IRBuilderBase &B, const Function &Apply,
                           ArrayRef<Value *> Operands, Value *Order) {
  if (Apply.arg_size() != 4 || !Operands[2]->getType()->isPointerTy())
    return nullptr;
  std::optional<Dense> Matrix = T.operand(B, Apply, 0, Operands[0]),
                       Vector = T.operand(B, Apply, 1, Operands[1]);
  if (!Matrix || !Vector)
    return nullptr;
  if (Signature(Apply).Name == "applyHouseholderOnTheRight") {
    Matrix = Matrix->transposed();
    Vector->IsConjugated ^= true;
    Order = B.CreateSelect(B.CreateICmpEQ(Order, B.getInt8(UnknownSide)), Order,
                           B.CreateXor(Order, OnTheLeft ^ OnTheRight));
  }
  return T.callModel(
      B, "apply_skipped", B.getInt64Ty(),
      {TwinBuilder::describe(B, *Matrix), TwinBuilder::describe(B, *Vector), Operands[2], Order});
}

static Value *makeSkipped(const TwinBuilder &T, IRBuilderBase &B, const Function &Make,
                          ArrayRef<Value *> Operands) {
  const std::optional<Dense> Column =
      Make.arg_size() >= 3 ? T.operand(B, Make, 0, Operands[0]) : std::nullopt;
  if (Column && Make.arg_size() == 3)
    return T.callModel(B, "make_skipped", B.getInt64Ty(),
                       {TwinBuilder::describe(B, *Column), Operands[1], Operands[2]});
  const std::optional<Dense> Vector =
      Column && Make.arg_size() == 4 ? T.operand(B, Make, 1, Operands[1]) : std::nullopt;
  if (!Vector)
    return nullptr;
  return T.callModel(B, "make_skipped_apart", B.getInt64Ty(),
                     {TwinBuilder::describe(B, *Column), TwinBuilder::describe(B, *Vector),
                      Operands[2], Operands[3]});
}

/// Lets `Call` run only if the model has not done its work. Returns whether that was possible.
static bool divert(TwinBuilder &T, CallBase &Call, Value *Order, bool Makes) {
  Function &Callee = *Call.getCalledFunction();
  if (!Call.getType()->isVoidTy())
    return false;
  IRBuilder<> B(Call.getContext());
  SmallVector<Value *> Operands = T.outline(B, Call, Order);
  Value *Side = Operands.pop_back_val();
  Value *IsDone =
      Makes ? makeSkipped(T, B, Callee, Operands) : applySkipped(T, B, Callee, Operands, Side);
  if (!IsDone)
    return false;
  createChoice(B, B.CreateIsNull(IsDone), [&] { createPlainCall(B, Callee, Operands); }, [] {});
  B.CreateRetVoid();
  return true;
}

/// A sequence ends in a flag that reverses it, its length and its shift. Reversed, it is Q^H.
static Value *orderOfSequence(IRBuilderBase &B, Argument &Sequence) {
  const SmallVector<Member> Members = membersOf(Sequence, "Eigen::HouseholderSequence");
  if (Members.size() != 5 || !Members[2].Holds->isIntegerTy(8) ||
      !Members[3].Holds->isIntegerTy(64) || !Members[4].Holds->isIntegerTy(64))
    return nullptr;
  Value *IsReversed =
      B.CreateLoad(B.getInt8Ty(), B.CreatePtrAdd(&Sequence, B.getInt64(Members[2].Offset)));
  return B.CreateSelect(B.CreateIsNull(IsReversed), B.getInt8(OnTheRight), B.getInt8(OnTheLeft));
}

/// Eigen's product in blocks gives the values. If a reflector was skipped, the derivatives are
/// those of a copy to which the model has applied them one by one.
static Function *buildBlock(TwinBuilder &T, bool MayBeForeign) {
  Function &Twin = T.create(*T.Original.getFunctionType());
  if (Twin.arg_size() != 4 || !Twin.getArg(3)->getType()->isIntegerTy(1) ||
      !Twin.getReturnType()->isVoidTy())
    return nullptr;
  IRBuilder<> B(&Twin.getEntryBlock());
  SmallVector<Value *> Operands;
  for (const unsigned Position : seq(3U)) {
    const std::optional<Dense> Matrix = T.operand(B, T.Original, Position, Twin.getArg(Position));
    if (!Matrix)
      return nullptr;
    Operands.push_back(TwinBuilder::describe(B, *Matrix));
  }
  Operands.append({Twin.getArg(3), B.getInt1(!MayBeForeign)});
  Value *Copy = T.callModel(B, "reflect_copy", B.getPtrTy(), Operands);
  createPlainCall(B, T.clone(T.Original), argumentsOf(Twin));
  T.callModel(B, "adopt_copy", B.getVoidTy(), {Operands[0], Copy});
  B.CreateRetVoid();
  return &Twin;
}

/// A user who applies a decomposition's reflectors one by one does not say in which order they
/// stand, so the result has no derivative by one that was skipped.
static Function *buildSingle(TwinBuilder &T, bool Makes) {
  if (!isCalledByUser(T.Original) || !T.Original.getReturnType()->isVoidTy())
    return &T.Original;
  Function &Twin = T.create(*T.Original.getFunctionType());
  IRBuilder<> B(&Twin.getEntryBlock());
  const SmallVector<Value *> Operands = argumentsOf(Twin);
  Value *IsDone = Makes ? makeSkipped(T, B, T.Original, Operands)
                        : applySkipped(T, B, T.Original, Operands, B.getInt8(UnknownSide));
  if (!IsDone)
    return nullptr;
  Function &Code = T.clone(T.Original);
  T.freezeEqualities(Code);
  createChoice(B, B.CreateIsNull(IsDone), [&] { createPlainCall(B, Code, Operands); }, [] {});
  B.CreateRetVoid();
  return &Twin;
}

Function *eigen::buildReflections(TwinBuilder &T, EigenJob Job, bool MayBeForeign) {
  if (Job == EigenJob::ReflectsInBlock)
    return buildBlock(T, MayBeForeign);
  if (isStep(Job))
    return buildSingle(T, Job == EigenJob::MakesReflector);
  Function &Twin = T.clone(T.Original);
  const SmallVector<CallBase *> Making = callsOf(Twin, "makeHouseholderInPlace");
  SmallVector<CallBase *> Applying = callsOf(Twin, "applyHouseholderOnTheLeft");
  Applying.append(callsOf(Twin, "applyHouseholderOnTheRight"));
  if (Making.empty() && Applying.empty())
    return &T.Original;
  IRBuilder<> B(&Twin.getEntryBlock(), Twin.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Order = B.getInt8(Job == EigenJob::ReflectsAdjoint ? OnTheLeft : OnTheRight);
  if (Job == EigenJob::ReflectsInSequence)
    Order = MayBeForeign ? B.getInt8(UnknownSide) : orderOfSequence(B, *Twin.getArg(0));
  if (!Order || !all_of(Making, [&](CallBase *Call) { return divert(T, *Call, Order, true); }) ||
      !all_of(Applying, [&](CallBase *Call) { return divert(T, *Call, Order, false); }))
    return nullptr;
  // The other tests only choose pivots.
  if (!Making.empty())
    T.freezeEqualities(Twin);
  return &Twin;
}

bool eigen::createReduction(TwinBuilder &T, IRBuilderBase &B, Function &Reduce,
                            ArrayRef<Value *> Operands, bool AreHeld) {
  const auto Operand = [&](unsigned Position) {
    return Reduce.arg_size() >= 2 ? T.operand(B, Reduce, Position, Operands[Position])
                                  : std::nullopt;
  };
  const std::optional<Dense> Matrix = Operand(0), Taus = Operand(1);
  if (!Matrix || !Taus || !Reduce.getReturnType()->isVoidTy())
    return false;
  Value *Input = T.copy(B, *Matrix);
  T.makeInactive(*createPlainCall(B, Reduce, Operands));
  T.callModel(B, "reduction", B.getVoidTy(),
              {Input, TwinBuilder::describe(B, *Matrix), TwinBuilder::describe(B, *Taus),
               B.getInt1(eigenJobOf(Reduce) == EigenJob::Tridiagonal), B.getInt1(AreHeld)});
  return true;
}

Function *eigen::buildReduction(TwinBuilder &T) {
  Function &Twin = T.create(*T.Original.getFunctionType());
  IRBuilder<> B(&Twin.getEntryBlock());
  if (!createReduction(T, B, T.Original, argumentsOf(Twin), /*AreHeld=*/false))
    return nullptr;
  B.CreateRetVoid();
  return &Twin;
}
