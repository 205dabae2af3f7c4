#include "Emit/TypedMoves.h"
#include "Emit/Words.h"

#include "Interface.h"

using namespace ligase;
using rt::Granule;

namespace {

class TypedMove {
public:
  TypedMove(Function &F, ShadowMove Kind)
      : B(BasicBlock::Create(F.getContext(), "", &F)), Kind(Kind), To(F.getArg(0)),
        From(F.getArg(1)), Primal(F.getArg(2)), Bytes(F.getArg(3)) {}

  /// Whole periods go in an order that is safe if the two ends overlap.
  void build(StringRef Granules) {
    HasSource = B.CreateIsNotNull(From);
    Value *Period = B.getInt64(Granules.size());
    Value *Count = B.CreateUDiv(B.CreateAdd(Bytes, B.CreateSub(Period, B.getInt64(1))), Period);
    Value *Descends =
        Kind == ShadowMove::Adjoint ? B.CreateICmpULT(To, From) : B.CreateICmpUGT(To, From);
    createStepLoop(B, Count, [&](Value *Done) {
      Index = B.CreateSelect(Descends, B.CreateAdd(Count, B.CreateNot(Done)), Done);
      Record = ArrayType::get(B.getInt8Ty(), Granules.size());
      Left = B.CreateSub(Bytes, B.CreateMul(Index, Period));
      for (size_t At = 0, End = 0; At < Granules.size(); At = End) {
        const bool IsMirrored = Granule(Granules[At]) == Granule::Mirrored;
        End =
            std::min(Granules.find_first_not_of(IsMirrored ? "m." : ".", At + 1), Granules.size());
        buildEntry(Granule(Granules[At]), At, End - At);
      }
    });
    B.CreateRetVoid();
  }

private:
  void when(Value *Condition, function_ref<void()> Emit) {
    Function *F = B.GetInsertBlock()->getParent();
    BasicBlock *Then = BasicBlock::Create(B.getContext(), "", F),
               *After = BasicBlock::Create(B.getContext(), "", F);
    B.CreateCondBr(Condition, Then, After);
    B.SetInsertPoint(Then);
    Emit();
    B.CreateBr(After);
    B.SetInsertPoint(After);
  }

  Value *place(Value *Base, uint64_t At) {
    return B.CreateGEP(Record, Base, {Index, B.getInt64(At)});
  }
  Value *load(Type *Ty, Value *Base, uint64_t At) {
    return B.CreateAlignedLoad(Ty, place(Base, At), Align(1));
  }
  void store(Value *V, Value *Base, uint64_t At) {
    B.CreateAlignedStore(V, place(Base, At), Align(1));
  }

  Value *holdsAddress(Value *Base, uint64_t At) {
    Value *Word = B.CreateBitCast(load(B.getDoubleTy(), Base, At), B.getInt64Ty());
    return B.CreateAnd(B.CreateIsNotNull(Word), isAddressOrZero(B, Word));
  }

  void copy(Value *Source, uint64_t At, Value *Length) {
    B.CreateMemMove(place(To, At), Align(1), place(Source, At), Align(1), Length);
  }

  void buildEntry(Granule Is, uint64_t At, uint64_t Width) {
    Value *Size = B.getInt64(Width), *Fits = B.CreateICmpUGE(Left, B.getInt64(At + Width));
    if (Is == Granule::Mirrored) {
      if (Kind == ShadowMove::Adjoint)
        return;
      Value *Source = B.CreateSelect(HasSource, From, Primal);
      when(Fits, [&] { copy(Source, At, Size); });
      return;
    }
    Type *Real = Width == 4   ? B.getFloatTy()
                 : Width == 8 ? B.getDoubleTy()
                              : Type::getX86_FP80Ty(B.getContext());
    Value *Zero = Constant::getNullValue(Real);
    when(Fits, [&] {
      if (Kind == ShadowMove::Constant)
        return store(Zero, To, At);
      if (Kind == ShadowMove::Adjoint)
        return when(Is == Granule::Word ? B.CreateNot(holdsAddress(To, At)) : B.getTrue(), [&] {
          Value *Seed = load(Real, To, At);
          store(Zero, To, At);
          when(HasSource, [&] { store(B.CreateFAdd(load(Real, From, At), Seed), From, At); });
        });
      if (Is != Granule::Word && Is != Granule::FloatOrHalf)
        return;
      when(Is == Granule::Word ? holdsAddress(To, At) : B.CreateNot(HasSource),
           [&] { store(Zero, To, At); });
      when(HasSource, [&] {
        when(Is == Granule::Word ? holdsAddress(From, At) : B.getTrue(),
             [&] { copy(From, At, Size); });
      });
    });
  }

  IRBuilder<> B;
  ShadowMove Kind;
  Value *To, *From, *Primal, *Bytes, *HasSource = nullptr;
  /// The period at hand, its type, and the bytes from its start to the end of the move.
  Value *Index = nullptr, *Left = nullptr;
  Type *Record = nullptr;
};

} // namespace

Function &ligase::createTypedMove(Module &M, ShadowMove Kind, StringRef Granules) {
  const std::string Name = ("ligase.move." + Twine(unsigned(Kind)) + "." + Granules).str();
  if (Function *Known = M.getFunction(Name))
    return *Known;
  Type *Pointer = PointerType::getUnqual(M.getContext());
  Function &F = *Function::Create(
      FunctionType::get(Type::getVoidTy(M.getContext()),
                        {Pointer, Pointer, Pointer, Type::getInt64Ty(M.getContext())}, false),
      GlobalValue::InternalLinkage, Name, M);
  F.setDoesNotThrow();
  F.addFnAttr(ModelAttribute);
  TypedMove(F, Kind).build(Granules);
  return F;
}
