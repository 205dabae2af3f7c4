// The x86 instructions that vector libraries ask for by name, as plain IR. Those
// that are functions of one lane have records in rules/Math.td instead.
#include "Library/Extrema.h"
#include "Prepare/Normalize.h"

#include "llvm/IR/InlineAsm.h"

using namespace ligase;

static Value *createFma(IRBuilderBase &B, ArrayRef<Value *> Operands) {
  return B.CreateIntrinsic(Operands[0]->getType(), Intrinsic::fma, Operands);
}

static Value *expandExtremum(IRBuilderBase &B, StringRef Operation, Value *X, Value *Y) {
  if (Operation != "min" && Operation != "max")
    return nullptr;
  return createExtremum(B, Operation == "min" ? Extremum::Least : Extremum::Greatest, X, Y);
}

/// One instruction, or an empty statement that hides a value from the optimiser.
static Value *expandAssembly(IRBuilderBase &B, CallInst &Call, StringRef Text) {
  const SmallVector<Value *> In(Call.args());
  if (In.empty() || !all_equal(typesOf(In)) || In[0]->getType() != Call.getType())
    return nullptr;
  if (Text.empty() && In.size() == 1)
    return Call.getType()->isFPOrFPVectorTy() ? B.CreateArithmeticFence(In[0], Call.getType())
                                              : In[0];
  auto [Mnemonic, Operands] = Text.split(' ');
  const bool HasThreeOperands = Mnemonic.consume_front("v");
  if (Operands != (HasThreeOperands ? "$1, $2, $0" : "$1, $0") ||
      !Call.getType()->isFPOrFPVectorTy() ||
      !Mnemonic.consume_back(Call.getType()->getScalarType()->isFloatTy() ? "ps" : "pd"))
    return nullptr;
  if (Mnemonic == "fmadd231" && In.size() == 3)
    return createFma(B, In);
  return In.size() == 2 ? expandExtremum(B, Mnemonic, In[1], In[0]) : nullptr;
}

static unsigned lanesOf(const Value &V) {
  return cast<FixedVectorType>(V.getType())->getNumElements();
}

/// The even lanes of `Even` and the odd lanes of `Odd`.
static Value *alternate(IRBuilderBase &B, Value *Even, Value *Odd) {
  SmallVector<int> Mask;
  for (unsigned Lane = 0; Lane < lanesOf(*Even); ++Lane)
    Mask.push_back(int(Lane + Lane % 2 * lanesOf(*Even)));
  return B.CreateShuffleVector(Even, Odd, Mask);
}

/// One member of each pair of neighbours: in each 128 bits those of X, then those of Y.
static Value *neighbours(IRBuilderBase &B, Value *X, Value *Y, unsigned Member) {
  const unsigned Lanes = lanesOf(*X), Group = 128 / X->getType()->getScalarSizeInBits();
  SmallVector<int> Mask;
  for (unsigned Lane = 0; Lane < Lanes; ++Lane) {
    const unsigned Within = 2 * (Lane % Group);
    Mask.push_back(int(Lane / Group * Group + Within % Group + Within / Group * Lanes + Member));
  }
  return B.CreateShuffleVector(X, Y, Mask);
}

Value *ligase::expandX86(IRBuilderBase &B, CallInst &Call) {
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return expandAssembly(B, Call, StringRef(Assembly->getAsmString()).trim());
  const std::string Name = x86Operation(Call);
  if (Name.empty() || Call.arg_size() < 2 || !Call.getType()->isVectorTy())
    return nullptr;
  Value *X = Call.getArgOperand(0), *Y = Call.getArgOperand(1);
  const auto *Amount = dyn_cast<ConstantInt>(Y);
  if ((Name == "psrli" || Name == "pslli") && Amount &&
      Amount->getZExtValue() < X->getType()->getScalarSizeInBits())
    return Name == "psrli" ? B.CreateLShr(X, Amount->getZExtValue())
                           : B.CreateShl(X, Amount->getZExtValue());
  if (!Call.getType()->isFPOrFPVectorTy())
    return nullptr;
  if (Name == "hadd" || Name == "hsub")
    return B.CreateBinOp(Name == "hadd" ? Instruction::FAdd : Instruction::FSub,
                         neighbours(B, X, Y, 0), neighbours(B, X, Y, 1));
  if (Name == "addsub")
    return B.CreateFAdd(X, alternate(B, B.CreateFNeg(Y), Y));
  if (Name == "vfmaddsub")
    return createFma(
        B, {X, Y, alternate(B, B.CreateFNeg(Call.getArgOperand(2)), Call.getArgOperand(2))});
  if (Name.starts_with("blendv"))
    return B.CreateSelect(
        B.CreateIsNeg(B.CreateBitCast(Call.getArgOperand(2),
                                      VectorType::getInteger(cast<VectorType>(X->getType())))),
        Y, X);
  // AVX-512 adds an option for exceptions.
  return Call.arg_size() <= 3 ? expandExtremum(B, Name, X, Y) : nullptr;
}
