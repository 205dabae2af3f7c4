// The edges along which each instruction passes bits on.
#include "Analysis/BitFlow.h"

#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

namespace {

class EdgeCollector : public InstVisitor<EdgeCollector> {
  using Kind = BitGraph::Edge::Kind;

public:
  explicit EdgeCollector(BitGraph &Graph) : P(Graph.P), Edges(Graph.Edges) {}

  void visitLoadInst(LoadInst &I) {
    Edges.push_back({Kind::Load, &I, I.getPointerOperand(), &I, bytesOf(I)});
  }
  void visitStoreInst(StoreInst &I) {
    Value &Stored = *I.getValueOperand();
    Edges.push_back({Kind::Store, &I, &Stored, I.getPointerOperand(), bytesOf(Stored)});
  }
  void visitMemTransferInst(MemTransferInst &I) {
    Edges.push_back({Kind::Move, &I, I.getRawSource(), I.getRawDest(), lengthOf(I)});
  }

  void visitPHINode(PHINode &I) { copyAll(I, I.incoming_values()); }
  void visitSelectInst(SelectInst &I) { copyAll(I, drop_begin(I.operands())); }
  void visitFreezeInst(FreezeInst &I) { copyAll(I, I.operands()); }

  void visitCastInst(CastInst &I) {
    Value &From = *I.getOperand(0);
    if (isa<FPToSIInst, FPToUIInst, SIToFPInst, UIToFPInst, FPExtInst, FPTruncInst>(I))
      return;
    const bool KeepsPlaces =
        !isa<SExtInst>(I) && (bytesOf(I) == bytesOf(From) || !I.getType()->isVectorTy());
    KeepsPlaces ? copy(I, From, 0, 0, std::min(bytesOf(I), bytesOf(From))) : mix(I, From);
  }

  void visitBinaryOperator(BinaryOperator &I) {
    const APInt *Fixed = nullptr;
    const bool HasConstant = match(I.getOperand(1), m_APInt(Fixed));
    if (I.isBitwiseLogicOp()) {
      ByteMask Kept = AllBytes;
      if (HasConstant && I.getOpcode() == Instruction::And && I.getType()->isIntegerTy())
        for (unsigned Byte = 0; Byte < std::min(Fixed->getBitWidth() / 8, 64U); ++Byte)
          Kept &= ~(ByteMask(Fixed->extractBits(8, 8 * Byte).isZero()) << Byte);
      for (Value *Operand : I.operand_values())
        if (isFollowed(I, *Operand))
          Edges.push_back(
              {movesBytes(I) ? Kind::Copy : Kind::Logic, &I, Operand, &I, bytesOf(I), 0, 0, Kept});
    } else if (movesBytes(I)) {
      const auto By = int64_t(Fixed->getZExtValue() / 8);
      const bool IsLeft = I.getOpcode() == Instruction::Shl;
      copy(I, *I.getOperand(0), IsLeft ? 0 : By, IsLeft ? By : 0, bytesOf(I) - By);
    } else {
      mixOperands(I);
    }
  }

  void visitExtractElementInst(ExtractElementInst &I) {
    if (const auto *Lane = dyn_cast<ConstantInt>(I.getIndexOperand()))
      return copy(I, *I.getVectorOperand(), Lane->getSExtValue() * bytesOf(I), 0, bytesOf(I));
    for (int64_t At = 0; At < bytesOf(*I.getVectorOperand()); At += bytesOf(I))
      copy(I, *I.getVectorOperand(), At, 0, bytesOf(I));
  }

  void visitInsertElementInst(InsertElementInst &I) {
    Value &Entry = *I.getOperand(1);
    if (const auto *Lane = dyn_cast<ConstantInt>(I.getOperand(2)))
      return insert(I, Entry, Lane->getSExtValue() * bytesOf(Entry));
    copy(I, *I.getOperand(0), 0, 0, bytesOf(I));
    for (int64_t At = 0; At < bytesOf(I); At += bytesOf(Entry))
      copy(I, Entry, 0, At, bytesOf(Entry));
  }

  void visitShuffleVectorInst(ShuffleVectorInst &I) {
    const auto Lanes = int(cast<FixedVectorType>(I.getOperand(0)->getType())->getNumElements());
    const int64_t Bytes = I.getType()->getScalarSizeInBits() / 8;
    for (const auto [To, From] : enumerate(I.getShuffleMask()))
      if (From >= 0)
        copy(I, *I.getOperand(From / Lanes), From % Lanes * Bytes, int64_t(To) * Bytes, Bytes);
  }

  void visitExtractValueInst(ExtractValueInst &I) {
    Value &Whole = *I.getAggregateOperand();
    copy(I, Whole, offsetOfMember(Whole.getType(), I.getIndices(), P.Layout), 0, bytesOf(I));
  }

  void visitInsertValueInst(InsertValueInst &I) {
    insert(I, *I.getInsertedValueOperand(), offsetOfMember(I.getType(), I.getIndices(), P.Layout));
  }

  void visitCallBase(CallBase &Call) {
    if (const Function *Callee = P.preparedCallee(Call)) {
      for (const Argument &Parameter : Callee->args())
        if (const Value &Passed = *Call.getArgOperand(Parameter.getArgNo());
            isFollowed(Parameter, Passed))
          Edges.push_back({Kind::Copy, &Call, &Passed, &Parameter, bytesOf(Parameter)});
      if (Value *Returned = P.returnedValue(*Callee))
        copy(Call, *Returned, 0, 0, bytesOf(Call));
    } else if (Call.getIntrinsicID() == Intrinsic::arithmetic_fence ||
               Call.isLaunderOrStripInvariantGroup()) {
      copyAll(Call, Call.args());
    } else if (P.meaning(Call).Is == CallMeaning::Kind::Operation) {
      mixOperands(Call);
    }
  }

private:
  int64_t bytesOf(const Value &V) const {
    return V.getType()->isSized() ? int64_t(P.Layout.getTypeStoreSize(V.getType())) : 0;
  }

  /// A truth value tells too little of any number to be followed.
  static bool isFollowed(const Value &To, const Value &From) {
    return !isa<ConstantData>(From) && From.getType()->isSized() && To.getType()->isSized() &&
           !To.getType()->isIntOrIntVectorTy(1) && !From.getType()->isIntOrIntVectorTy(1);
  }

  void copy(Instruction &I, Value &From, int64_t FromAt, int64_t ToAt, int64_t Length) {
    if (isFollowed(I, From) && Length > 0 && FromAt >= 0 && FromAt < bytesOf(From) && ToAt >= 0 &&
        ToAt < bytesOf(I))
      Edges.push_back({Kind::Copy, &I, &From, &I, Length, int32_t(FromAt), int32_t(ToAt)});
  }

  template <class Range> void copyAll(Instruction &I, Range &&Sources) {
    for (Value *From : Sources)
      copy(I, *From, 0, 0, bytesOf(I));
  }

  void insert(Instruction &I, Value &Part, int64_t At) {
    const int64_t End = At + bytesOf(Part);
    copy(I, *I.getOperand(0), 0, 0, At);
    copy(I, Part, 0, At, bytesOf(Part));
    copy(I, *I.getOperand(0), End, End, bytesOf(I) - End);
  }

  void mix(Instruction &I, Value &From) {
    if (isFollowed(I, From))
      Edges.push_back({Kind::Mix, &I, &From, &I, bytesOf(I)});
  }

  /// Floating-point arithmetic makes new numbers, and keeps no bits.
  void mixOperands(Instruction &I) {
    for (Value *Operand : I.operand_values())
      if (!containsFloat(I.getType()) && !containsFloat(Operand->getType()) &&
          !isa<Function>(Operand))
        mix(I, *Operand);
  }

  const PreparedProgram &P;
  std::vector<BitGraph::Edge> &Edges;
};

} // namespace

BitGraph::BitGraph(const PreparedProgram &P, const PointsToInfo &PointsTo)
    : P(P), PointsTo(PointsTo), Declared(P, PointsTo) {
  EdgeCollector Collector(*this);
  P.forEachInstruction([&](Instruction &I) { Collector.visit(I); });
}
