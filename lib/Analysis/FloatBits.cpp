#include "Analysis/FloatBits.h"

#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;
using EdgeKind = BitGraph::Edge::Kind;

/// What is left of a float without its fraction is constant between jumps.
static bool dropsFraction(const Instruction &I) {
  if (const APInt *Mask = nullptr; match(&I, m_And(m_Value(), m_APInt(Mask))))
    return Mask->isSignMask() && Mask->getBitWidth() >= 32;
  const APInt *Shift = nullptr;
  if (!match(&I, m_Shr(m_Value(), m_APInt(Shift))) || Shift->getBitWidth() > 64)
    return false;
  const bool IsHighWord = match(I.getOperand(0), m_Trunc(m_LShr(m_Value(), m_SpecificInt(32))));
  return Shift->uge(Shift->getBitWidth() != 32 ? 52 : IsHighWord ? 20 : 23);
}

bool ligase::passesDerivatives(const Instruction &I) {
  return !dropsFraction(I) && !I.getType()->isVoidTy() && !I.getType()->isIntOrIntVectorTy(1) &&
         !isa<FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst, GetElementPtrInst>(I);
}

/// `Wanted` are the bits of `V` that count.
static const Value *floatBehind(const Value &V, APInt Wanted, unsigned Depth) {
  constexpr unsigned Deepest = 8;
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I || Depth == Deepest || !passesDerivatives(*I) || I->getNumOperands() == 0)
    return nullptr;
  const auto HasFraction = [&](bool IsSingle) {
    return Wanted.intersects(APInt::getLowBitsSet(
        Wanted.getBitWidth(), std::min(Wanted.getBitWidth(), IsSingle ? 23U : 52U)));
  };
  if (isa<LoadInst>(I))
    return is_contained({"float", "double"}, taggedType(*I)) &&
                   HasFraction(taggedType(*I) == "float")
               ? I
               : nullptr;
  // A choice, or a number that comes from a union, may be an integer.
  if (const Value *From = I->getOperand(0); isa<BitCastInst>(I) && containsFloat(From->getType()))
    return isa<PHINode, SelectInst>(From) ||
                   !HasFraction(From->getType()->getScalarType()->isFloatTy()) ||
                   (isa<LoadInst>(From) && taggedType(*cast<LoadInst>(From)) == "omnipotent char")
               ? nullptr
               : From;
  const APInt *Fixed = nullptr;
  if (match(I, m_And(m_Value(), m_APInt(Fixed))))
    Wanted &= *Fixed;
  else if (match(I, m_Shl(m_Value(), m_APInt(Fixed))))
    Wanted.lshrInPlace(*Fixed);
  else if (match(I, m_Shr(m_Value(), m_APInt(Fixed))))
    Wanted <<= *Fixed;
  else if (!I->isBitwiseLogicOp() && !isa<TruncInst, ZExtInst, SExtInst>(I))
    Wanted.setAllBits();
  if (isa<BinaryOperator, CastInst, IntrinsicInst>(I))
    for (const Value *Operand : I->operand_values())
      if (Type *Ty = Operand->getType(); Ty->isIntOrIntVectorTy())
        if (const Value *Found =
                floatBehind(*Operand, Wanted.zextOrTrunc(Ty->getScalarSizeInBits()), Depth + 1))
          return Found;
  return nullptr;
}

const Value *ligase::floatBehind(const Value &V) {
  return V.getType()->isIntOrIntVectorTy()
             ? ::floatBehind(V, APInt::getAllOnes(V.getType()->getScalarSizeInBits()), 0)
             : nullptr;
}

bool ligase::passesFloatBits(const BitGraph::Edge &E) {
  return E.Is == EdgeKind::Store || E.Is == EdgeKind::Move || isa<Argument>(E.To) ||
         passesDerivatives(*E.By);
}

/// Marks each float that the program computes or accesses, and whose type `IsWanted`.
static void markFloats(BitFlow &Flow, const BitGraph &Graph, function_ref<bool(Type *)> IsWanted) {
  const PreparedProgram &P = Graph.P;
  const auto Mark = [&](const Value &V) {
    if (!containsFloat(V.getType()) || isa<Constant>(V))
      return;
    ByteMask Bytes = 0;
    for (const auto &[At, Real] : floatsIn(V.getType(), P.Layout))
      if (IsWanted(Real))
        Bytes |= maskTrailingOnes<ByteMask>(P.Layout.getTypeStoreSize(Real)) << At % 64;
    // Bytes that may be an address count as floats only where they are computed with.
    const auto IsPrepared = [](const Function *F) {
      return F && F->hasFnAttribute(PreparedAttribute);
    };
    const bool IsComputedWith = any_of(V.users(), [&](const User *By) {
      return isa<BinaryOperator, UnaryOperator, FCmpInst, FPExtInst, FPTruncInst, ReturnInst>(By) ||
             (isa<CallBase>(By) && !IsPrepared(calleeOf(*cast<CallBase>(By))));
    });
    const ByteMask Address = IsComputedWith ? 0 : Graph.PointsTo.addressBytes(V);
    Flow.mark(V, Bytes & ~wholeWords(Address));
  };
  for (const Function *F : P.functions())
    for_each(F->args(), Mark);
  P.forEachInstruction([&](Instruction &I) {
    Mark(I);
    if (isa<LoadInst, StoreInst>(I) && !containsFloat(getLoadStoreType(&I)))
      if (const StringRef Tag = taggedType(I);
          (Tag == "float" && IsWanted(Type::getFloatTy(I.getContext()))) ||
          (Tag == "double" && IsWanted(Type::getDoubleTy(I.getContext()))))
        Flow.mark(isa<LoadInst>(I) ? I : *I.getOperand(0));
    for (const CallEffects::Access &Each : P.accesses(I))
      if (Each.Holds == CallEffects::Access::Data::Reals && IsWanted(nullptr))
        for (const Pointee To : Graph.PointsTo.of(Each.Address))
          Flow.mark(To, Each.Length, BitFlow::InArray | BitFlow::Typed | BitFlow::Undisguised);
  });
}

BitFlow FloatBits::flowTo(function_ref<bool(Type *)> IsWanted) const {
  BitFlow Flow(Graph, BitFlow::Direction::Backward, BitFlow::Cargo::Floats);
  markFloats(Flow, Graph, IsWanted);
  // The caller reads as floats what was stored as floats, or made from one's bits.
  const auto IsForeign = [this](ObjectId Id) { return !Graph.PointsTo[Id].isOwn(); };
  for (const BitGraph::Edge &E : Graph.Edges)
    if (E.Is == EdgeKind::Store && Graph.PointsTo.any(E.To, IsForeign)) {
      const Value *Real = containsFloat(E.From->getType()) ? E.From : floatBehind(*E.From);
      if (Real && IsWanted(Real->getType()->getScalarType()) && !Graph.PointsTo.addressBytes(*Real))
        for (const Pointee To : Graph.PointsTo.of(E.To))
          if (IsForeign(To.Object))
            Flow.mark(To, E.Length,
                      BitFlow::Typed | BitFlow::Undisguised |
                          (To.Where.Stride ? BitFlow::InArray : BitFlow::Plain));
    }
  Flow.propagate(passesFloatBits);
  return Flow;
}

FloatBits::FloatBits(const BitGraph &Graph)
    : Graph(Graph), Sources(Graph, BitFlow::Direction::Forward, BitFlow::Cargo::Floats),
      Uses(flowTo([](Type *) { return true; })), InFloats(Graph) {
  for (ObjectId Id = 0; Id < Graph.PointsTo.size(); ++Id)
    if (!Graph.PointsTo[Id].isOwn())
      Sources.markAll(Id);
  markFloats(Sources, Graph, [](Type *) { return true; });
  Sources.propagate(passesFloatBits);
}

bool FloatBits::isMoved(const MemIntrinsic &Move, int64_t At, int64_t Length) const {
  const auto IsMarked = [&](const BitFlow &Flow, const Value *Address) {
    return any_of(Graph.PointsTo.of(Address), [&](Pointee Place) {
      return Flow.isMarked({Place.Object, Place.Where + Offset{At, 0}}, Length);
    });
  };
  return IsMarked(Uses, Move.getRawDest()) &&
         IsMarked(Sources, Move.getArgOperand(isa<MemTransferInst>(Move)));
}

Type *FloatBits::typeIn(const Value &V) const {
  if (V.getType()->isFPOrFPVectorTy())
    return InFloats.of(V);
  if (!Narrow) {
    Narrow.emplace(flowTo([](Type *Real) { return Real && Real->isFloatTy(); }));
    Wide.emplace(flowTo([](Type *Real) { return Real && !Real->isFloatTy(); }));
  }
  return !Narrow->of(V) ? Type::getDoubleTy(V.getContext())
         : !Wide->of(V) ? Type::getFloatTy(V.getContext())
                        : nullptr;
}
