#include "Emit/AdjointBuilder.h"
#include "Emit/IdleInfinities.h"
#include "Emit/Jitter.h"
#include "Emit/Linear.h"
#include "Emit/Moves.h"
#include "Emit/Words.h"

using namespace ligase;

using Reversal = Handler::Reversal;

namespace {

/// The adjoints of the core's instructions, in one lane.
class AdjointBuilder {
public:
  AdjointBuilder(ReverseSweep &R, Gathers &Gathered)
      : R(R), Gathered(Gathered), S(R.S), B(R.B), Activity(S.Info.Activity) {}

  void build(Instruction &I) {
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return buildStore(*Store);
    if (auto *Move = dyn_cast<MemIntrinsic>(&I))
      return R.Sums->aroundMove(*Move,
                                [&](Value *Source) { buildMoveAdjoint(S, B, *Move, Source); });
    if (isAtomicSum(I))
      return buildAtomicSum(cast<AtomicRMWInst>(I));
    if (isa<ReturnInst>(I) && S.Derived.IsResultActive)
      return R.give(I.getOperand(0), S.Derived.Reverse->arg_end() - S.width() + S.Lane);
    if (!R.hasAdjoint(I))
      return;
    if (auto *Load = dyn_cast<LoadInst>(&I))
      return buildLoad(*Load);
    Value *Seed = R.take(I);
    const auto Give = [&](Value *V, Value *Share) { R.give(V, jitterShare(R, I, V, Seed, Share)); };
    if (Linearization Rule(S, B, I); !Rule.transpose(Seed, Give))
      Rule.refuse(Seed);
  }

private:
  /// x = *p;  *dp += dx
  void buildLoad(LoadInst &Load) {
    if (Value *Share = R.take(Load); !R.Sums->refuses(Load, Share) && !Gathered.take(Load, Share))
      R.addToShadow(Load, Share);
  }

  /// Adds to `Seed` what the thread has in its accumulator `Accumulator`, if it has one.
  Value *withAccumulator(const Value &Of, Value *Seed, Value *Accumulator, Value *HasShadow) {
    if (!Accumulator)
      return Seed;
    // Constant memory has none, but can be read itself.
    Value *Safe = B.CreateSelect(HasShadow, Accumulator,
                                 S.shadow(R.Current->getOperand(isa<StoreInst>(R.Current))));
    return R.add(Of, Seed, S.loadShadow(B, Of.getType(), Safe));
  }

  /// *p += x;  dx += *dp
  void buildAtomicSum(AtomicRMWInst &Sum) {
    Value *Address = Sum.getPointerOperand(), *Term = Sum.getValOperand();
    if (!R.hasAdjoint(*Term) || !Activity.isActiveMemory(Address))
      return;
    Value *Accumulator = R.Sums->accumulatorOf(Sum), *HasShadow = S.hasShadowNow(B, Address);
    Value *Seed = withAccumulator(*Term, S.loadShadow(B, Term->getType(), S.shadow(Address)),
                                  Accumulator, HasShadow);
    Seed = B.CreateSelect(HasShadow, Seed, Constant::getNullValue(Term->getType()));
    R.give(Term, Sum.getOperation() == AtomicRMWInst::FSub ? B.CreateFNeg(Seed) : Seed);
  }

  /// *p = x;  dx += *dp, *dp = 0
  void buildStore(StoreInst &Store) {
    Value *Address = Store.getPointerOperand(), *Stored = Store.getValueOperand();
    Value *Displaced = S.lane().Displaced.lookup(&Store);
    if (!Displaced && !storesActiveReals(S, Store))
      return;
    if (Activity.isActive(Stored) && !R.hasAdjoint(*Stored) && Activity.reachesCaller(Address) &&
        Activity.isFromCaller(Stored))
      return refuseUntyped(S, Store);
    Value *Accumulator = R.Sums->accumulatorOf(Store);
    Value *HasShadow = S.hasShadowNow(B, Address), *Shadow = S.shadow(Address);
    Value *Zero = Constant::getNullValue(Stored->getType()), *Left = Displaced ? Displaced : Zero;
    // A later move may have left the shadow of an address here, half of which is no adjoint.
    if (Stored->getType()->isIntegerTy(32) && !S.isNested() && !Activity.reachesCaller(Address) &&
        S.Info.Types.at(*Address, 4).All & AddressKind)
      S.onlyIf(B, HasShadow, [&] { S.callRuntime(B, RuntimeFn::ForgetAddress, {Shadow}); });
    Value *Seed = S.Derivatives.Groups.tag(S.loadShadow(B, Stored->getType(), Shadow), Store);
    Seed = withAccumulator(*Stored, Seed, Accumulator, HasShadow);
    // The shadow of an address stays, for the caller's sake.
    if (S.Info.Types.isWord(*Stored)) {
      Value *Words = toWords(B, Seed), *None = toWords(B, Zero);
      // A pair of floats may look like an address, but then its memory is the request's own.
      // A zero counts as an adjoint, since in an outer derivative it may have a tangent.
      Value *IsAddress =
          holdsAddress(S.Info.Types, B, *Stored,
                       S.Info.Types.realsIn(*Stored)->isDoubleTy() ? isAddress(B, Words)
                                                                   : B.CreateIsNotNull(None));
      Left = fromWords(B, B.CreateSelect(IsAddress, Words, None), Stored->getType());
      Seed = fromWords(B, B.CreateSelect(IsAddress, None, Words), Stored->getType());
    }
    if (S.Info.Types.mayStoreFragment(Store))
      checkFragment(S, B, Store, B.CreateSelect(HasShadow, Seed, Zero));
    else if (R.hasAdjoint(*Stored) && S.Info.Types.takesDerivative(Store))
      R.give(Stored, B.CreateSelect(HasShadow, Seed, Zero));
    S.onlyIf(B, HasShadow, [&] {
      S.Derivatives.Groups.tag(S.storeShadow(B, Left, Shadow), Store);
      if (Accumulator)
        S.storeShadow(B, Zero, Accumulator);
    });
  }

  ReverseSweep &R;
  Gathers &Gathered;
  ForwardSweep &S;
  IRBuilderBase &B;
  const ActivityInfo &Activity;
};

} // namespace

static void buildAdjointByHandler(ReverseSweep &R, Handler &Owner, Instruction &I) {
  const auto Emit = [&] {
    if (auto *Call = dyn_cast<CallBase>(&I))
      return R.Sums->aroundCall(Owner, *Call, [&] { Owner.buildAdjoint(R, I); });
    Owner.buildAdjoint(R, I);
  };
  Owner.reversalOf(I) == Reversal::Once ? Emit() : R.S.forEachLane(Emit);
}

void ligase::buildAdjoint(ReverseSweep &R, Gathers &Gathered, Instruction &I) {
  ForwardSweep &S = R.S;
  spoilUndonePoles(R, I);
  if (Handler *Owner = S.Derivatives.handlerOf(I)) {
    const Reversal When = Owner->reversalOf(I);
    if (When != Reversal::Never && (When != Reversal::EachLaneIfReturned || !isa<InvokeInst>(I)))
      buildAdjointByHandler(R, *Owner, I);
  } else if (const DerivedFunction *Callee = S.Derivatives.derivedCallee(I)) {
    R.buildCall(cast<CallBase>(I), *Callee);
  } else if (!S.Info.Program.preparedCallee(I)) {
    S.forEachLane([&] { AdjointBuilder(R, Gathered).build(I); });
  }
  for (Handler &Each : S.Derivatives.handlers())
    Each.afterAdjoint(R, I);
}

void ligase::buildAdjointOfReturn(ReverseSweep &R, InvokeInst &Invoke) {
  if (Handler *Owner = R.S.Derivatives.handlerOf(Invoke);
      Owner && Owner->reversalOf(Invoke) == Reversal::EachLaneIfReturned)
    buildAdjointByHandler(R, *Owner, Invoke);
}
