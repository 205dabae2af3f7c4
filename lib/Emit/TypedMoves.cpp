#include "Emit/TypedMoves.h"

#include "Interface.h"

using namespace ligase;
using rt::Granule;

namespace {

class TypedMove {
public:
  TypedMove(RuntimeLinker &Runtime, Function &F, ShadowMove Kind)
      : Runtime(Runtime), B(BasicBlock::Create(F.getContext(), "", &F)), Kind(Kind),
        To(F.getArg(0)), From(F.getArg(1)), Primal(F.getArg(2)), Bytes(F.getArg(3)) {}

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

  /// The runtime's rule for an entry that may be a float. It is empty if nothing is to be done.
  StringRef ruleFor(Granule Is, uint64_t Width) const {
    if (Kind == ShadowMove::Mirrored)
      return Is == Granule::Word          ? "word_mirrored"
             : Is == Granule::FloatOrHalf ? "half_mirrored"
                                          : "";
    return Is == Granule::Word ? "word_adjoint"
           : Width == 4        ? "float_adjoint"
           : Width == 8        ? "double_adjoint"
                               : "long_double_adjoint";
  }

  void buildEntry(Granule Is, uint64_t At, uint64_t Width) {
    const bool IsMirrored = Is == Granule::Mirrored;
    if (IsMirrored ? Kind == ShadowMove::Adjoint : ruleFor(Is, Width).empty())
      return;
    when(B.CreateICmpUGE(Left, B.getInt64(At + Width)), [&] {
      if (IsMirrored)
        B.CreateMemMove(place(To, At), Align(1), place(B.CreateSelect(HasSource, From, Primal), At),
                        Align(1), Width);
      else if (Kind == ShadowMove::Constant)
        B.CreateMemSet(place(To, At), B.getInt8(0), Width, Align(1));
      else
        Runtime.call(B, RuntimeFn::MoveEntry,
                     {place(To, At), B.CreateSelect(HasSource, place(From, At),
                                                    Constant::getNullValue(B.getPtrTy()))},
                     ruleFor(Is, Width));
    });
  }

  RuntimeLinker &Runtime;
  IRBuilder<> B;
  ShadowMove Kind;
  Value *To, *From, *Primal, *Bytes, *HasSource = nullptr;
  /// The period at hand, its type, and the bytes from its start to the end of the move.
  Value *Index = nullptr, *Left = nullptr;
  Type *Record = nullptr;
};

} // namespace

Function &ligase::createTypedMove(RuntimeLinker &Runtime, Module &M, ShadowMove Kind,
                                  StringRef Granules) {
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
  TypedMove(Runtime, F, Kind).build(Granules);
  return F;
}
