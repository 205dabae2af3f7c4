#include "Shortcuts/Algebra.h"
#include "Library/Calls.h"
#include "Support/Names.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;

namespace {

/// The functions that have a whole number as their value at another, or else an infinite slope.
struct SpecialPoint {
  StringLiteral Functions;
  double At;
  std::optional<double> Gives;
};

constexpr SpecialPoint SpecialPoints[] = {
    {"sin tan asin atan sinh tanh asinh atanh erf expm1 log1p j1 sqrt fabs", 0, 0},
    {"cos cosh exp exp2 exp10 erfc j0", 0, 1},
    {"log log2 log10 lgamma", 1, 0},
    {"sqrt cbrt tgamma", 1, 1},
    {"asin acos acosh atanh", 1, std::nullopt},
    {"asin acos atanh log1p", -1, std::nullopt},
};

} // namespace

static Function &createScratch(Module &M) {
  LLVMContext &Ctx = M.getContext();
  Function &Scratch =
      *Function::Create(FunctionType::get(Type::getVoidTy(Ctx), PointerType::getUnqual(Ctx), false),
                        GlobalValue::InternalLinkage, "ligase.symbols", M);
  IRBuilder<>(BasicBlock::Create(Ctx, "", &Scratch)).CreateUnreachable();
  return Scratch;
}

Algebra::Algebra(Module &M, const TargetLibraryInfo &Library)
    : Scratch(createScratch(M)), Query(M.getDataLayout(), &Library) {}

bool Algebra::isPure(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return is_contained({CallMeaning::Kind::Math, CallMeaning::Kind::Operation},
                        CallMeaning::of(*Call).Is);
  return !isa<LoadInst, PHINode>(I) && !I.isTerminator() && isSafeToSpeculativelyExecute(&I);
}

static bool isAnyZero(Value *V) { return isa<Constant>(V) && cast<Constant>(V)->isZeroValue(); }

bool Algebra::areEqual(Value *X, Value *Y) {
  if (!X || !Y || X == Y)
    return X && Y;
  if (const auto *Vector = dyn_cast<FixedVectorType>(X->getType()))
    return all_of(seq(Vector->getNumElements()),
                  [&](unsigned Lane) { return areEqual(extract(X, Lane), extract(Y, Lane)); });
  return isAnyZero(X) && isAnyZero(Y);
}

Value *Algebra::representative(Value *Symbol) const {
  while (Value *Other = Equated.lookup(Symbol))
    Symbol = Other;
  return Symbol;
}

Value *Algebra::atom(const Key &Name, Type *Ty) {
  Value *&Known = Atoms[Name];
  if (!Known)
    Known = IRBuilder<>(Scratch.front().getTerminator()).CreateLoad(Ty, Scratch.getArg(0));
  return representative(Known);
}

static Value *unlessUndefined(Value *Symbol) {
  return isa<UndefValue>(Symbol) || match(Symbol, m_NaN()) || match(Symbol, m_Inf()) ? nullptr
                                                                                     : Symbol;
}

Value *Algebra::intern(Instruction *New) {
  New->insertBefore(Scratch.front().getTerminator()->getIterator());
  New->dropPoisonGeneratingAnnotations();
  if (isa<FPMathOperator>(New)) {
    New->setFast(false);
    New->setHasNoNaNs(true);
    New->setHasNoSignedZeros(true);
  }
  if (Value *Simpler = simplifyInstruction(New, Query)) {
    New->eraseFromParent();
    return unlessUndefined(representative(Simpler));
  }
  if (isa<BinaryOperator>(New) && New->isCommutative() && New->getOperand(0) > New->getOperand(1))
    New->getOperandUse(0).swap(New->getOperandUse(1));
  auto &Alike = ByOperands[collect<Key>(New->operand_values())];
  const auto *Known =
      find_if(Alike, [&](const Instruction *Old) { return Old->isIdenticalToWhenDefined(New); });
  if (Known == Alike.end())
    return Alike.emplace_back(New);
  New->eraseFromParent();
  return representative(*Known);
}

Value *Algebra::negate(Value *X) { return X ? intern(UnaryOperator::CreateFNeg(X)) : nullptr; }

Value *Algebra::arithmetic(Instruction::BinaryOps Operation, Value *X, Value *Y) {
  if (!X || !Y || (Operation == Instruction::FDiv && isAnyZero(Y)))
    return nullptr;
  if (Operation == Instruction::FSub)
    return arithmetic(Instruction::FAdd, X, negate(Y));
  if (Operation == Instruction::FMul && isa<Constant>(X))
    std::swap(X, Y);
  if (Operation != Instruction::FAdd && match(Y, m_SpecificFP(-1)))
    return negate(X);
  return intern(BinaryOperator::Create(Operation, X, Y));
}

/// A function of libm about which nothing is known but its operands.
Value *Algebra::call(StringRef Name, ArrayRef<Value *> Operands, Type *Result) {
  Key Parts = {MathFunction::find(Name), Result};
  append_range(Parts, Operands);
  return atom(Parts, Result);
}

Value *Algebra::power(Value *Base, Value *Exponent) {
  Type *Ty = Base->getType();
  const APFloat *Real = nullptr;
  const APInt *Whole = nullptr;
  if (match(Base, m_FPOne()))
    return Base;
  if (match(Exponent, m_APInt(Whole)))
    Exponent = ConstantFP::get(Ty, double(Whole->getSExtValue()));
  if (isAnyZero(Base))
    return match(Exponent, m_APFloat(Real)) && *Real >= APFloat(Real->getSemantics(), 1) ? Base
                                                                                         : nullptr;
  Value *One = ConstantFP::get(Ty, 1);
  if (isAnyZero(Exponent))
    return One;
  if (Exponent == One)
    return Base;
  if (match(Exponent, m_SpecificFP(2)))
    return arithmetic(Instruction::FMul, Base, Base);
  if (match(Exponent, m_SpecificFP(-1)))
    return arithmetic(Instruction::FDiv, One, Base);
  return match(Exponent, m_SpecificFP(0.5)) ? call("sqrt", Base, Ty)
                                            : call("pow", {Base, Exponent}, Ty);
}

Value *Algebra::callMath(const CallBase &Call, const MathFunction &Rule, ArrayRef<Value *> Operands,
                         Type *Result) {
  const StringRef Name = Rule.Name;
  if (Name == "arithmetic.fence" || Name == "canonicalize")
    return Operands[0];
  if (Name == "fma" || Name == "fmuladd")
    return arithmetic(Instruction::FAdd, arithmetic(Instruction::FMul, Operands[0], Operands[1]),
                      Operands[2]);
  if (Name == "pow" || Name == "powi")
    return power(Operands[0], Operands[1]);
  if (Name == "hypot" && any_of(Operands, isAnyZero))
    return all_of(Operands, isAnyZero) ? Operands[0]
                                       : call("fabs", Operands[isAnyZero(Operands[0])], Result);
  if ((Name == "__muldc3" || Name == "__divdc3") && Operands.size() == 4) {
    const bool IsFirstZero = all_of(Operands.take_front(2), isAnyZero);
    const bool IsSecondZero = all_of(Operands.take_back(2), isAnyZero);
    if (IsSecondZero && Name == "__divdc3")
      return nullptr;
    if (IsFirstZero || IsSecondZero)
      return Constant::getNullValue(Result);
  }
  for (const SpecialPoint &Each : SpecialPoints)
    if (matchesAny(Each.Functions, Name) &&
        (Each.At == 0 ? isAnyZero(Operands[0]) : match(Operands[0], m_SpecificFP(Each.At))))
      return Each.Gives ? ConstantFP::get(Result, *Each.Gives) : nullptr;
  if (Rule.Grows > Growth::Product && !Rule.Partials.empty() && all_of(Operands, isAnyZero))
    return nullptr;
  if (Result == Call.getType() && all_of(Operands, IsaPred<Constant>) &&
      canConstantFoldCallTo(&Call, calleeOf(Call)))
    if (Constant *Folded = ConstantFoldCall(
            &Call, calleeOf(Call),
            map_to_vector(Operands, [](Value *V) { return cast<Constant>(V); }), Query.TLI))
      return unlessUndefined(Folded);
  return call(Name, Operands, Result);
}

Constant *Algebra::createIndex(int64_t Index) const {
  return ConstantInt::getSigned(Type::getInt64Ty(Scratch.getContext()), Index);
}

Value *Algebra::extract(Value *Vector, unsigned Lane) {
  return Vector && Vector->getType()->isVectorTy()
             ? intern(ExtractElementInst::Create(Vector, createIndex(Lane)))
             : Vector;
}

/// A lane that is undefined stays poison.
Value *Algebra::pack(Type *Vector, function_ref<Value *(unsigned)> LaneAt) {
  Value *Whole = PoisonValue::get(Vector);
  for (const unsigned Lane : seq(cast<FixedVectorType>(Vector)->getNumElements()))
    if (Value *Part = LaneAt(Lane); Part && Whole)
      Whole = intern(InsertElementInst::Create(Whole, Part, createIndex(Lane)));
  return Whole;
}

Value *Algebra::compute(const Instruction &I, ArrayRef<Value *> Operands) {
  if (const auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
    const int Width = int(cast<FixedVectorType>(I.getOperand(0)->getType())->getNumElements());
    return pack(I.getType(), [&](unsigned Lane) {
      const int From = Shuffle->getMaskValue(Lane);
      return From < 0 ? nullptr : extract(Operands[From / Width], From % Width);
    });
  }
  const MathFunction *Rule = isa<CallBase>(I) ? MathFunction::find(cast<CallBase>(I)) : nullptr;
  const bool WorksByLanes =
      Rule ? !Rule->IsComplex
           : isa<BinaryOperator, UnaryOperator, SelectInst, CmpInst, FPExtInst, FPTruncInst>(I);
  if (!I.getType()->isVectorTy() || !WorksByLanes)
    return computeWhole(I, Operands, I.getType());
  return pack(I.getType(), [&](unsigned Lane) {
    return computeWhole(I, map_to_vector(Operands, [&](Value *V) { return extract(V, Lane); }),
                        I.getType()->getScalarType());
  });
}

Value *Algebra::computeWhole(const Instruction &I, ArrayRef<Value *> Operands, Type *Result) {
  if (isa<SelectInst>(I) && isa_and_nonnull<ConstantInt>(Operands[0]))
    return Operands[isAnyZero(Operands[0]) ? 2 : 1];
  const MathFunction *Rule = isa<CallBase>(I) ? MathFunction::find(cast<CallBase>(I)) : nullptr;
  if (Rule && Rule->Name == "with_value")
    return Operands[1];
  if (is_contained(Operands, nullptr))
    return nullptr;
  if (isa<FreezeInst>(I))
    return Operands[0];
  if (Rule)
    return callMath(cast<CallBase>(I), *Rule, Operands.drop_back(), Result);
  if (is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul, Instruction::FDiv},
                   I.getOpcode()))
    return arithmetic(cast<BinaryOperator>(I).getOpcode(), Operands[0], Operands[1]);
  Instruction *New = I.clone();
  New->mutateType(Result);
  for (const auto &[Operand, Symbol] : zip(New->operands(), Operands))
    Operand = Symbol;
  return intern(New);
}

void Algebra::replace(Value *Old, Value *New) {
  Old = representative(Old), New = representative(New);
  if (Old != New && !isa<Constant>(Old))
    Equated[Old] = New;
}

void Algebra::define(const MemoryState *In, Cell At, Value *Held) {
  for (const auto [Lane, Each] : enumerate(lanesOf(At)))
    if (Value *Part = extract(Held, Lane))
      replace(load(In, Each), Part);
}

/// The later symbol gives way to the earlier, since it may be computed from that.
void Algebra::equate(Value *X, Value *Y) {
  X = representative(X), Y = representative(Y);
  if (isa<Constant>(X) ||
      (!isa<Constant>(Y) && cast<Instruction>(X)->comesBefore(cast<Instruction>(Y))))
    std::swap(X, Y);
  replace(X, Y);
  Value *First = nullptr, *Second = nullptr;
  if (match(X, m_FNeg(m_Value(First))) && isa<Constant>(Y))
    return equate(First, negate(Y));
  if (match(X, m_FPExt(m_Value(First))) && isa<Constant>(Y))
    if (Value *Narrow = intern(new FPTruncInst(Y, First->getType())))
      return equate(First, Narrow);
  if (isAnyZero(Y) && match(X, m_FAdd(m_Value(First), m_Value(Second))))
    isa<Constant>(First) || match(First, m_FNeg(m_Value())) ? equate(Second, negate(First))
                                                            : equate(First, negate(Second));
}

Cell Algebra::cellAt(Value *Address, Type *Holds) const {
  Cell At = {nullptr, 0, Holds};
  At.Base = GetPointerBaseWithConstantOffset(Address, At.Offset, Query.DL);
  return At;
}

bool Algebra::areApart(Cell X, Cell Y) const {
  const auto EndOf = [this](Cell Of) {
    return Of.Offset + int64_t(Query.DL.getTypeStoreSize(Of.Holds));
  };
  return X.Base == Y.Base && (EndOf(X) <= Y.Offset || EndOf(Y) <= X.Offset);
}

SmallVector<Cell> Algebra::lanesOf(Cell Whole) const {
  const auto *Vector = dyn_cast<FixedVectorType>(Whole.Holds);
  Type *Entry = Whole.Holds->getScalarType();
  return map_to_vector(seq<int64_t>(Vector ? Vector->getNumElements() : 1), [&](int64_t Lane) {
    return Cell{Whole.Base, Whole.Offset + Lane * int64_t(Query.DL.getTypeAllocSize(Entry)), Entry};
  });
}

Value *Algebra::load(const MemoryState *From, Cell At) {
  if (At.Holds->isVectorTy()) {
    const SmallVector<Cell> Lanes = lanesOf(At);
    return pack(At.Holds, [&](unsigned Lane) { return load(From, Lanes[Lane]); });
  }
  while (From->Before && areApart(From->At, At))
    From = From->Before;
  if (From->At == At && From->Stored->getType() == At.Holds)
    return From->Stored;
  return atom({From, At.Base, createIndex(At.Offset), At.Holds}, At.Holds);
}

/// Stores that are known to be apart are kept in the order of their addresses.
const MemoryState *Algebra::store(const MemoryState *Into, Cell At, Value *Stored) {
  if (At.Holds->isVectorTy()) {
    for (const auto [Lane, Each] : enumerate(lanesOf(At))) {
      Value *Part = extract(Stored, Lane);
      Into = Part ? store(Into, Each, Part) : intern({Into, Each, Stored});
    }
    return Into;
  }
  if (Into->At == At)
    Into = Into->Before;
  if (areEqual(load(Into, At), Stored))
    return Into;
  if (Into->Before && areApart(Into->At, At) && At.Offset < Into->At.Offset)
    return intern({store(Into->Before, At, Stored), Into->At, Into->Stored});
  return intern({Into, At, isAnyZero(Stored) ? Constant::getNullValue(At.Holds) : Stored});
}
