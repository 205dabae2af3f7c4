#include "Emit/ShadowBuilder.h"
#include "Emit/Moves.h"
#include "Emit/Words.h"

#include "Interface.h"

#include "llvm/IR/InstVisitor.h"

using namespace ligase;

namespace {

class ShadowBuilder : public InstVisitor<ShadowBuilder> {
public:
  ShadowBuilder(ForwardSweep &S, IRBuilderBase &B)
      : S(S), B(B), Info(S.Info), Activity(Info.Activity) {}

  /// Address arithmetic, and whatever moves addresses about, is repeated on the shadows.
  void visitInstruction(Instruction &I) {
    if (!Activity.hasShadow(&I))
      return;
    if (Info.Addresses.isScrambled(I))
      return resolve(I, Constant::getNullValue(I.getType()));
    Instruction *Twin = cast<Instruction>(S.primal(&I))->clone();
    // An index is the same in both, even if it was computed from addresses.
    for (Use &Operand : I.operands())
      if (!isa<GetElementPtrInst>(I) || Operand.getOperandNo() == 0)
        Twin->setOperand(Operand.getOperandNo(), S.shadow(Operand));
    if (isa<BinaryOperator>(I))
      Twin->dropPoisonGeneratingFlags();
    S.setShadow(I, B.Insert(Twin));
  }

  void visitBinaryOperator(BinaryOperator &I) {
    if (!I.isBitwiseLogicOp() || (movesBytes(I) && !isAlignment(I)))
      return visitInstruction(I);
    if (!Activity.hasShadow(&I))
      return;
    const bool IsFirst = Activity.hasShadow(I.getOperand(0));
    if (I.getOpcode() == Instruction::Xor && IsFirst && Activity.hasShadow(I.getOperand(1)) &&
        !Info.Types.isWord(I))
      S.refuse(I, "the bits of two addresses are mixed, so their shadows cannot be found; keep "
                  "addresses in pointers");
    followAddress(I, *I.getOperand(!IsFirst));
  }

  void visitLandingPadInst(LandingPadInst &) {}
  void visitVAArgInst(VAArgInst &) {}

  void visitIntToPtrInst(IntToPtrInst &I) {
    if (!Activity.hasShadow(I.getOperand(0)))
      return resolve(I, Constant::getNullValue(I.getType()));
    visitInstruction(I);
    // Pieces of an address come from memory as they are, and may add up to "none yet".
    if (!isa<PtrToIntInst>(I.getOperand(0)) && !Activity.isShadowCertain(&I) &&
        Activity.hasShadow(&I))
      resolve(I, S.shadow(&I));
  }

  void visitLoadInst(LoadInst &I) {
    if (isRacing(I) && Activity.isActive(&I))
      refuseAtomic(I);
    if (!Activity.hasShadow(&I))
      return;
    Value *Address = I.getPointerOperand(), *Found = Constant::getNullValue(I.getType());
    if (Activity.hasShadow(Address))
      Found = B.CreateSelect(S.hasShadowNow(B, Address),
                             S.loadShadow(B, I.getType(), S.shadow(Address)), Found);
    tellOfAccess(I, [&]() -> Value * {
      if (!Info.Types.isWord(I))
        return B.getTrue();
      Value *Words = toWords(B, Found);
      Value *IsAddress = isAddress(B, Words);
      return IsAddress->getType()->isVectorTy() ? B.CreateAndReduce(IsAddress) : IsAddress;
    });
    resolve(I, Found);
  }

  void visitStoreInst(StoreInst &I) {
    Value *Address = I.getPointerOperand(), *Stored = I.getValueOperand();
    if (!Activity.hasShadow(Address))
      return;
    if (isRacing(I) && storesActiveReals(S, I))
      refuseAtomic(I);
    // A float beside a zero looks like an address, so there the shadow must tell.
    const auto [Addresses, Reals] = Info.Types.addressesAndRealsIn(*Stored);
    const bool IsPair = Info.Types.isWord(*Stored) && Info.Types.realsIn(*Stored)->isFloatTy();
    if ((Info.Types.isAmbiguous(*Stored) && Activity.hasShadow(Stored) &&
         Info.Program.Layout.getTypeStoreSize(Stored->getType()) >= 8) ||
        (IsPair && Addresses & Reals && Activity.hasShadow(Stored) &&
         Activity.reachesCaller(Address)))
      return S.refuse(I, "this integer holds floats at some times and an address at others; move "
                         "each through a variable of its own type");
    if (Info.Types.isWord(*Stored))
      return storeWord(I, IsPair);
    const Content Held = Info.Types.contentOf(I);
    const bool IsSeen = Activity.reachesCaller(Address);
    const Evidence There =
        Info.Types.at(*Address, int64_t(Info.Program.Layout.getTypeStoreSize(Stored->getType())));
    // Half of an address that was here would pass for the adjoint of a `float`, or of a piece.
    if (S.isReverse() && Held == Content::Real && !IsSeen && There.All & AddressKind &&
        (There.All & FloatKind || Info.Program.Layout.getTypeStoreSize(Stored->getType()) < 8)) {
      tellOfOverwrite(I, *Address);
      S.onlyIf(B, S.hasShadowNow(B, Address), [&] {
        S.storeShadow(B, Constant::getNullValue(Stored->getType()), S.shadow(Address));
      });
    }
    const bool IsPiece = S.isReverse() && !IsSeen && Info.PointsTo.addressBytes(*Stored);
    if (Held != Content::Address && !IsPiece &&
        (Held != Content::Integer || !IsSeen || There.All & RealKinds))
      return;
    Value *Mirrored = S.shadow(Stored), *Shadow = S.shadow(Address);
    if (S.isReverse() && (IsSeen ? There.Firm : There.All) & RealKinds) {
      tellOfOverwrite(I, *Address);
      S.lane().Displaced[&I] = S.loadShadow(B, Stored->getType(), Shadow);
    }
    tellOfAccess(I);
    S.onlyIf(B, S.hasShadowNow(B, Address), [&] { S.storeShadow(B, Mirrored, Shadow); });
  }

  void visitAtomicRMWInst(AtomicRMWInst &I) {
    if (!isAtomicSum(I))
      checkAtomic(I, *I.getValOperand());
  }
  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) {
    if (!I.hasMetadata(ExchangeMetadata))
      checkAtomic(I, *I.getNewValOperand());
  }

  void visitCallBase(CallBase &Call) {
    const CallMeaning &Meaning = Info.Program.meaning(Call);
    if (auto *Move = dyn_cast<MemIntrinsic>(&Call))
      return mirrorMove(*Move);
    // The library has put an address of its own there, which has no shadow yet.
    for (const CallEffects::Access &Each : Info.Program.accesses(Call))
      if (forgetsShadow(Each))
        S.onlyIf(B, S.hasShadowNow(B, Each.Address), [&] {
          S.storeShadow(B, Constant::getNullValue(B.getPtrTy()), S.shadow(Each.Address));
        });
    if (!Activity.hasShadow(&Call))
      return;
    if (Call.getIntrinsicID() == Intrinsic::threadlocal_address)
      S.setShadow(Call, S.shadow(Call.getArgOperand(0)));
    else if (!Info.Addresses.isScrambled(Call) &&
             (Meaning.Is == CallMeaning::Kind::Operation || Meaning.Known.returnedOperand(Call)))
      followAddress(Call, *Call.getArgOperand(0));
    else if (!Call.getType()->isAggregateType())
      resolve(Call, Constant::getNullValue(Call.getType()));
  }

private:
  void tellOfAccess(Instruction &Access, function_ref<Value *()> IsAddress = nullptr) {
    for (Handler &Each : S.Derivatives.handlers())
      Each.onShadowAccess(S, B, Access, IsAddress);
  }

  void tellOfOverwrite(Instruction &I, const Value &Address) {
    for (Handler &Each : S.Derivatives.handlers())
      Each.onShadowOverwrite(S, I, Address);
  }

  static bool isRacing(const Instruction &I) {
    return I.isAtomic() && I.getFunction()->hasFnAttribute(ParallelAttribute);
  }

  /// Stores the shadow of a word that is an address. In forward mode the other words
  /// get their tangents; in reverse mode they keep their seeds.
  void storeWord(StoreInst &I, bool IsPair) {
    Value *Address = I.getPointerOperand(), *Stored = I.getValueOperand();
    Value *Shadow = S.shadow(Address);
    Value *Primal = toWords(B, S.primal(Stored)), *Twin = toWords(B, S.shadow(Stored));
    Value *IsAddress = B.CreateAnd(isAddress(B, Primal), isAddressOrZero(B, Twin));
    if (IsPair)
      IsAddress = B.CreateAnd(IsAddress, B.CreateICmpNE(Twin, Primal));
    Value *Otherwise = toWords(B, S.tangent(Stored));
    if (!S.isReverse())
      IsAddress = B.CreateAnd(IsAddress,
                              IsPair ? B.CreateIsNull(Otherwise) : isAddressOrZero(B, Otherwise));
    else if (!IsPair || Activity.reachesCaller(Address))
      Otherwise = S.loadShadow(B, Primal->getType(), Shadow);
    IsAddress = holdsAddress(Info.Types, B, *Stored, IsAddress);
    Value *Word = fromWords(B, B.CreateSelect(IsAddress, Twin, Otherwise), Stored->getType());
    if (IsPair || Stored->getType()->isVectorTy())
      tellOfOverwrite(I, *Address);
    else
      tellOfAccess(I, [&] { return IsAddress; });
    S.onlyIf(B, S.hasShadowNow(B, Address), [&] { S.storeShadow(B, Word, Shadow); });
  }

  /// `I` points into the same block as `Source`, so its shadow is as far away.
  void followAddress(Instruction &I, Value &Source) {
    if (isa<WithOverflowInst>(I)) {
      Value *Moved = B.CreateSub(B.CreateExtractValue(S.primal(&I), 0), S.primal(&Source));
      return S.setShadow(
          I, B.CreateInsertValue(S.primal(&I), B.CreateAdd(S.shadow(&Source), Moved), 0));
    }
    Type *Ty = I.getType();
    Type *Integer =
        Ty->getWithNewType(B.getIntNTy(Info.Program.Layout.getTypeSizeInBits(Ty->getScalarType())));
    const auto AsInteger = [&](Value *V) { return B.CreateBitOrPointerCast(V, Integer); };
    Value *Moved = B.CreateSub(AsInteger(S.primal(&I)), AsInteger(S.primal(&Source)));
    Value *Shadow = S.shadow(&Source);
    S.setShadow(I, Ty->isPtrOrPtrVectorTy()
                       ? B.CreatePtrAdd(Shadow, Moved)
                       : B.CreateBitCast(B.CreateAdd(AsInteger(Shadow), Moved), Ty));
  }

  /// Settles the shadow of `I` where `Found` is null.
  void resolve(Instruction &I, Value *Found) {
    if (!Activity.hasShadow(&I))
      return;
    Value *Primal = S.primal(&I);
    if (Activity.isShadowCertain(&I) && !Activity.mayNeedMadeShadow(&I) &&
        I.getType()->isPointerTy())
      return S.setShadow(I, Found);
    if (Info.Program.Layout.getTypeStoreSize(I.getType()) % 8 != 0 ||
        (isa<LoadInst>(I) && !Info.Addresses.isWhole(I) && !Info.Types.isWord(I)))
      return S.setShadow(I, isa<LoadInst>(I) ? Found : Primal);
    if (!I.getType()->isPtrOrPtrVectorTy())
      Found = toWords(B, Found), Primal = toWords(B, Primal);
    if (!Activity.mayNeedMadeShadow(&I))
      return S.setShadow(
          I, fromWords(B, B.CreateSelect(B.CreateIsNull(Found), Primal, Found), I.getType()));
    const auto Made = [&](Value *Shadow, Value *Of) {
      Value *Result = S.callRuntime(B, RuntimeFn::ShadowOrMade,
                                    {S.context(), S.laneNumber(B),
                                     B.CreateBitOrPointerCast(Shadow, B.getPtrTy()),
                                     B.CreateBitOrPointerCast(Of, B.getPtrTy())});
      return B.CreateBitOrPointerCast(Result, Of->getType());
    };
    auto *Vector = dyn_cast<FixedVectorType>(Found->getType());
    const ByteMask Addresses = Info.Types.addressesAndRealsIn(I).first;
    for (unsigned Lane = 0; Vector && Lane < Vector->getNumElements(); ++Lane)
      if (Addresses >> 8 * Lane % 64 & 1)
        Found = B.CreateInsertElement(
            Found, Made(B.CreateExtractElement(Found, Lane), B.CreateExtractElement(Primal, Lane)),
            Lane);
    S.setShadow(I, fromWords(B, Vector ? Found : Made(Found, Primal), I.getType()));
  }

  void checkAtomic(Instruction &I, Value &Operand) {
    Value *Address = I.getOperand(0);
    // A count goes up and down by constants, and may only seem to share its place with floats.
    const auto *Update = dyn_cast<AtomicRMWInst>(&I);
    const bool Counts =
        Update && isa<ConstantInt>(Operand) &&
        is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub}, Update->getOperation());
    const bool IsReal = any_of(Info.PointsTo.of(Address), [&](Pointee To) {
      return Info.Types.at(To, 1).best() & RealKinds &&
             !(Counts && Info.Types.at(To, 1).All & AddressKind);
    });
    const bool IsWide = Info.Program.Layout.getTypeStoreSize(Operand.getType()) >= 8;
    // The old value need have no use that shows it to be an address.
    const bool IsAddress =
        Activity.hasShadow(Address) && Info.Types.at(*Address, 8).Firm & AddressKind &&
        Info.PointsTo.any(&I, [&](ObjectId Id) {
          return !PointsToInfo::isPlaceholder(Id) && Activity.isShadowedObject(Id);
        });
    if ((IsWide && (IsAddress || Activity.hasShadow(&Operand) || Activity.hasShadow(&I))) ||
        (Activity.isActive(&Operand) && floatBehind(Operand)) ||
        (IsReal && Activity.isActiveMemory(Address)))
      refuseAtomic(I);
  }

  void refuseAtomic(Instruction &I) {
    S.refuse(I,
             "this atomic operation computes on the bits of active data, or is shared by threads "
             "and is neither a sum nor one of OpenMP's; use a plain load and store, in a "
             "critical section if threads share them");
  }

  /// In forward mode the tangents' move takes the addresses along.
  void mirrorMove(MemIntrinsic &Move) {
    Value *To = Move.getRawDest();
    if (!S.isReverse() || !Activity.hasShadow(To))
      return;
    const MoveLayout Layout = Info.Types.layoutOf(Move);
    const bool HasAddresses = Info.Types.at(*To, lengthOf(Move)).All & AddressKind;
    if (!Layout.hasOthers() || (!HasAddresses && !Activity.reachesCaller(To)))
      return;
    Value *From = Constant::getNullValue(B.getPtrTy());
    if (auto *Transfer = dyn_cast<MemTransferInst>(&Move))
      From = B.CreateSelect(S.hasShadowNow(B, Transfer->getRawSource()),
                            S.shadow(Transfer->getRawSource()), From);
    if (StringRef(Layout.Granules).contains(char(rt::Granule::FloatOrHalf)))
      tellOfOverwrite(Move, *To);
    S.onlyIf(B, S.hasShadowNow(B, To),
             [&] { moveShadows(S, B, ShadowMove::Mirrored, Move, From); });
  }

  ForwardSweep &S;
  IRBuilderBase &B;
  const RequestInfo &Info;
  const ActivityInfo &Activity;
};

} // namespace

void ligase::buildShadow(ForwardSweep &S, IRBuilderBase &B, Instruction &I) {
  ShadowBuilder(S, B).visit(I);
}
