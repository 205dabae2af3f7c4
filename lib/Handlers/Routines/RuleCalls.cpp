// The calls of a rule's entry points. Several lanes share one, in a loop.
#include "Handlers/Routines/RoutineBuilder.h"

#include "Interface.h"

using namespace ligase;
using Role = Parameter::Role;

static constexpr unsigned MostUnfoldedCopies = 2;

Value *RoutineBuilder::fieldAddress(IRBuilderBase &B, Value *Arguments, size_t Position,
                                    size_t Field) {
  return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Arguments,
                                      Position * sizeof(rt::Argument) + Field);
}

/// A rule is inlined so that its flags fold. Where they cannot, many calls share one copy.
bool RoutineBuilder::sharesRule(const DecodedCall &Decoded, unsigned Copies) const {
  return Counts.lookup(Abi.Callee) * Copies > MostUnfoldedCopies &&
         any_of(zip(Parameters, Decoded.Arguments), [](const auto &Pair) {
           const auto &[Formal, Given] = Pair;
           return Formal.Kind == Role::Flag && !isa<Constant>(Given.Integer);
         });
}

/// Writes the arguments out as the runtime reads them. Where the entry is inlined, the optimiser
/// takes this memory apart again.
AllocaInst *RoutineBuilder::callRule(IRBuilderBase &B, RuntimeFn Entry, const DecodedCall &Decoded,
                                     ArrayRef<Value *> More, bool IsShared) {
  AllocaInst *Arguments =
      S.createSlot(B, ArrayType::get(B.getInt64Ty(),
                                     Parameters.size() * sizeof(rt::Argument) / sizeof(int64_t)));
  for (const auto [I, A] : enumerate(Decoded.Arguments)) {
    const auto Put = [&](size_t Field, Value *Data, Value *Stride) {
      if (Data && !Data->getType()->isPointerTy())
        Data = spill(B, I, Data);
      B.CreateStore(Data ? Data : Constant::getNullValue(B.getPtrTy()),
                    fieldAddress(B, Arguments, I, Field));
      B.CreateStore(Stride ? Stride : B.getInt64(0),
                    fieldAddress(B, Arguments, I, Field + offsetof(rt::Location, Stride)));
    };
    B.CreateStore(A.Integer ? A.Integer : B.getInt64(0),
                  fieldAddress(B, Arguments, I, offsetof(rt::Argument, Integer)));
    if (Parameters[I].Kind < Role::Pivots)
      continue;
    B.CreateStore(B.getInt64(A.IsUnread),
                  fieldAddress(B, Arguments, I, offsetof(rt::Argument, IsUnread)));
    Put(offsetof(rt::Argument, Before), A.Before, A.BeforeStride);
    Put(offsetof(rt::Argument, After), A.After, A.AfterStride);
    Put(offsetof(rt::Argument, Shadow), A.Shadow, A.Stride);
  }
  SmallVector<Value *> Operands = {S.context(), Arguments, Decoded.Layout};
  append_range(Operands, More);
  CallInst *Rule = S.Derivatives.Runtime.call(B, Entry, Operands, Abi.Callee->Name, &Abi.Abi);
  if (IsShared)
    Rule->setIsNoInline();
  return Arguments;
}

/// `Turn` is null unless lanes take turns. See runtime/rules/Lanes.h.
void RoutineBuilder::runRuleInLane(IRBuilderBase &B, const DecodedCall &Decoded, Value *Turn,
                                   WaitingSumInfo::Patience Sums, unsigned Copies) {
  RuntimeFn Entry = S.isReverse() ? RuntimeFn::RoutineAdjoint : RuntimeFn::RoutineTangent;
  SmallVector<Value *, 3> More;
  if (Turn || Sums.Operands) {
    Entry = S.isReverse() ? RuntimeFn::TurnOfAdjoint : RuntimeFn::TurnOfTangent;
    More = {Turn ? Turn : Constant::getNullValue(B.getPtrTy())};
    if (S.isReverse())
      More.append({B.getInt64(Sums.Call), B.getInt64(Sums.Operands)});
  }
  S.onlyIf(B, Decoded.IsDue ? Decoded.IsDue : B.getTrue(),
           [&] { callRule(B, Entry, Decoded, More, sharesRule(Decoded, Copies)); });
}

/// The members in which the lanes of a call can differ.
static SmallVector<Value **> membersOfLane(DecodedCall &Decoded) {
  SmallVector<Value **> Members = {&Decoded.IsDue};
  for (DecodedCall::Argument &A : Decoded.Arguments)
    Members.append({&A.Integer, &A.Shadow});
  return Members;
}

void RoutineBuilder::runRule(IRBuilderBase &B, ArrayRef<DecodedCall> Lanes,
                             WaitingSumInfo::Patience Sums) {
  // In a table, an outer derivative could not tell the lanes' shadows apart.
  const LaneGangs &Gangs = S.gangs();
  if (Lanes.size() * Gangs.Count == 1 || S.isNested()) {
    for (const DecodedCall &Each : Lanes)
      runRuleInLane(B, Each, nullptr, Sums, S.width());
    return;
  }

  DecodedCall Current;
  SmallVector<SmallVector<Value *>> ValuesOfMember;
  for (const DecodedCall &Each : Lanes) {
    const SmallVector<Value **> Members = membersOfLane(Current = Each);
    ValuesOfMember.resize(Members.size());
    for (const auto &[Values, Member] : zip(ValuesOfMember, Members))
      Values.push_back(*Member);
  }
  SmallVector<std::pair<Value **, AllocaInst *>> Tables;
  for (const auto &[Values, Member] : zip(ValuesOfMember, membersOfLane(Current))) {
    // A gang of one lane does not show what differs between lanes.
    if (Values.size() > 1 ? !all_equal(Values) : Values[0] && !isa<Constant>(Values[0]))
      Tables.emplace_back(Member, Gangs.tabulate(B, Values));
  }

  Value *Width = B.getInt64(Gangs.lanes()), *Counter = createEntrySlot(B, B.getInt64Ty());
  Type *Turn = ArrayType::get(B.getPtrTy(), rt::LaneWords);
  Value *Turns =
      Abi.Callee->PutsOffSteps ? createEntrySlot(B, ArrayType::get(Turn, Gangs.lanes())) : nullptr;
  if (Turns)
    S.callRuntime(B, RuntimeFn::BeginTurns, {Turns, Width});
  B.CreateStore(B.getInt64(0), Counter);
  S.repeatUntil(B, [&] {
    Value *Lane = B.CreateLoad(B.getInt64Ty(), Counter);
    for (const auto &[Member, Table] : Tables)
      *Member = B.CreateLoad((*Member)->getType(),
                             B.CreateInBoundsGEP((*Member)->getType(), Table, Lane));
    runRuleInLane(B, Current, Turns ? B.CreateInBoundsGEP(Turn, Turns, Lane) : nullptr, Sums, 1);
    Value *Next = Turns ? S.callRuntime(B, RuntimeFn::NextTurn, {S.context(), Turns, Width, Lane})
                        : B.CreateAdd(Lane, B.getInt64(1));
    B.CreateStore(Next, Counter);
    return cast<Instruction>(B.CreateICmpEQ(Next, Width));
  });
}
