#include "Eigen/TwinBuilder.h"
#include "Library/Abi.h"
#include "Library/Marks.h"
#include "Library/MisleadingBodies.h"
#include "Request/Protect.h"
#include "Support/Names.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace ligase;
using namespace ligase::eigen;

Type *Member::firstScalar() const {
  Type *First = Holds;
  while (First->isAggregateType() && memberCount(First) > 0)
    First = First->getContainedType(0);
  return First;
}

bool Member::isMatrixOf(const Scalar &Entry) const {
  const auto *Class = dyn_cast<StructType>(Holds);
  return Class && Class->hasName() &&
         matchesAny("class.Eigen::Matrix* class.Eigen::Array*", Class->getName()) &&
         (firstScalar()->isPointerTy() || firstScalar() == Entry.Real);
}

Function &TwinBuilder::adopt(Function &F) {
  F.setLinkage(GlobalValue::InternalLinkage);
  F.setComdat(nullptr);
  F.addFnAttr(TwinAttribute);
  Made.push_back(&F);
  return F;
}

Function &TwinBuilder::clone(Function &F) {
  ValueToValueMapTy Map;
  Function &Copy = adopt(*CloneFunction(&F, Map));
  Copy.setMetadata(TwinMetadata, nullptr);
  DominatorTree Dominators(Copy);
  PromoteMemToReg(filter_to_vector(instructionsOf<AllocaInst>(Copy), isAllocaPromotable),
                  Dominators);
  return Copy;
}

Function &TwinBuilder::create(FunctionType &Signature) {
  Function &F = adopt(*Function::Create(&Signature, GlobalValue::InternalLinkage,
                                        Original.getName() + ".twin", Original.getParent()));
  for (const char *Name : {"target-cpu", "target-features", "tune-cpu"})
    if (Original.hasFnAttribute(Name))
      F.addFnAttr(Original.getFnAttribute(Name));
  F.setUWTableKind(Original.getUWTableKind());
  BasicBlock::Create(F.getContext(), "", &F);
  return F;
}

void TwinBuilder::discard() {
  if (any_of(Made, [](const Function *F) { return F->hasFnAttribute(Attribute::NoBuiltin); }))
    removeFromUsedLists(*Original.getParent(),
                        [&](const Constant *C) { return is_contained(Made, C); });
  for (Function *F : Made)
    F->dropAllReferences();
  for (Function *F : std::exchange(Made, {})) {
    F->removeDeadConstantUsers();
    F->eraseFromParent();
  }
}

/// `F` itself if it reaches nothing that is to be changed.
Function &TwinBuilder::rewritten(Function &F, Rewrite &How) {
  const auto [Known, IsNew] = How.Results.try_emplace(&F, &F);
  if (!IsNew)
    return *Known->second;
  const auto IsAffected = [&](Instruction &I) {
    Function *Callee = isa<CallBase>(I) ? cast<CallBase>(I).getCalledFunction() : nullptr;
    return How.Applies(I) || (Callee && &rewritten(*Callee, How) != Callee);
  };
  // What the user has said of a function, which protects it, must not be lost in a copy.
  const EigenJob Job = eigenJobOf(F);
  const bool IsLeftAlone =
      Job == EigenJob::None ? F.hasFnAttribute(Attribute::NoBuiltin) : !How.EntersTwinned;
  const bool LosesTwin = isStep(Job) && !How.EntersTwinned;
  if (!LosesTwin &&
      (IsLeftAlone || F.hasFnAttribute(TwinAttribute) || none_of(instructions(F), IsAffected)))
    return F;
  Function &Copy = clone(F);
  How.Results[&F] = &Copy;
  rewrite(Copy, How);
  return Copy;
}

void TwinBuilder::rewrite(Function &Copy, Rewrite &How) {
  for (Instruction *I : instructionsOf<Instruction>(Copy))
    if (auto *Call = dyn_cast<CallBase>(I); How.Applies(*I))
      How.Change(*I);
    else if (Call && Call->getCalledFunction())
      Call->setCalledFunction(&rewritten(*Call->getCalledFunction(), How));
}

bool TwinBuilder::isEquality(const Instruction &I) const {
  using namespace PatternMatch;
  const auto *Test = dyn_cast<FCmpInst>(&I);
  if (!Test || Test->getOperand(0)->getType() != Entry.Real)
    return false;
  // The optimiser may find that the other operand is a magnitude.
  return Test->isEquality() || match(Test->getOperand(1), m_AnyZeroFP());
}

void TwinBuilder::freeze(Instruction &Test) {
  if (!Freezer) {
    Freezer = &create(*FunctionType::get(Entry.Real, Entry.Real, false));
    ReturnInst::Create(Test.getContext(), Freezer->getArg(0), &Freezer->getEntryBlock());
    Freezer->addFnAttr(InactiveAttribute);
    Freezer->setDoesNotThrow();
    protect(*Freezer);
  }
  for (Use &Operand : Test.operands())
    if (!isa<ConstantFP>(Operand))
      Operand = IRBuilder<>(&Test).CreateCall(Freezer, Operand.get());
}

void TwinBuilder::freezeEqualities(Function &Copy) {
  const auto IsEquality = [this](const Instruction &I) { return isEquality(I); };
  const auto Freeze = [this](Instruction &Test) { freeze(Test); };
  Rewrite How = {IsEquality, Freeze, /*EntersTwinned=*/false, DenseMap<Function *, Function *>()};
  rewrite(Copy, How);
}

void TwinBuilder::freezeOwnEqualities(Function &Copy) {
  for (FCmpInst *Test : instructionsOf<FCmpInst>(Copy))
    if (isEquality(*Test))
      freeze(*Test);
}

bool TwinBuilder::expand(CallBase &Call) {
  Function &Callee = *Call.getCalledFunction();
  if (Callee.isDeclaration())
    return false;
  Call.setCalledFunction(&clone(Callee));
  InlineFunctionInfo Info;
  return InlineFunction(Call, Info).isSuccess();
}

SmallVector<Value *> TwinBuilder::outline(IRBuilderBase &B, CallBase &Call,
                                          ArrayRef<Value *> More) {
  assert(Call.use_empty() && "the result of an outlined call is not used");
  auto Passed = to_vector_of<Value *>(Call.args());
  append_range(Passed, More);
  Function &Outlined = create(*FunctionType::get(B.getVoidTy(), typesOf(Passed), false));
  createCallLike(Call, &Outlined, Passed);
  Call.eraseFromParent();
  B.SetInsertPoint(&Outlined.getEntryBlock());
  B.SetCurrentDebugLocation(DebugLoc());
  return argumentsOf(Outlined);
}

bool eigen::isRoutineCall(const Instruction &I) {
  return isa<CallBase>(I) && RoutineCall::decode(cast<CallBase>(I));
}

/// With `EIGEN_USE_BLAS` the callee reaches routines, and an inactive function may not have those
/// write where there are shadows. Here it may, since what it writes is scratch or gets its
/// derivatives afterwards. So they are marked too.
void TwinBuilder::makeInactive(CallBase &Call) {
  const auto Mark = [](Instruction &I) {
    cast<CallBase>(I).addFnAttr(Attribute::get(I.getContext(), InactiveAttribute));
  };
  Rewrite How = {isRoutineCall, Mark, /*EntersTwinned=*/true, DenseMap<Function *, Function *>()};
  Call.setCalledFunction(&rewritten(*Call.getCalledFunction(), How));
  Mark(Call);
  Call.setIsNoInline();
}

CallInst *TwinBuilder::callModel(IRBuilderBase &B, StringRef Name, Type *Result,
                                 ArrayRef<Value *> Operands, std::optional<Scalar> Of) const {
  const SmallVector<Value *> Passed = map_to_vector(Operands, [&](Value *V) {
    return V->getType()->isIntegerTy() ? B.CreateZExt(V, B.getInt64Ty()) : V;
  });
  FunctionCallee Model = Original.getParent()->getOrInsertFunction(
      ("ligase_eigen_" + Name + "_" + Twine(Of.value_or(Entry).Letter)).str(),
      FunctionType::get(Result, typesOf(Passed), false));
  // Under LTO, a link without the plugin keeps the twins, which nothing calls.
  auto *Declaration = cast<Function>(Model.getCallee());
  Declaration->setLinkage(GlobalValue::ExternalWeakLinkage);
  Declaration->setDoesNotThrow();
  Declaration->addFnAttr(TwinAttribute);
  return B.CreateCall(Model, Passed);
}

Value *TwinBuilder::copy(IRBuilderBase &B, const Dense &Of) const {
  return callModel(B, "copy", B.getPtrTy(), describe(B, Of));
}

Value *TwinBuilder::describe(IRBuilderBase &B, const Dense &Of) {
  Value *Fields[] = {Of.Data,    Of.Rows,    Of.Cols,
                     Of.RowStep, Of.ColStep, B.getInt64(Of.IsConjugated)};
  auto *Layout = StructType::get(B.getContext(), typesOf(Fields));
  Value *Slot = createEntrySlot(B, Layout);
  for (const auto [I, Field] : enumerate(Fields))
    B.CreateStore(Field, B.CreateStructGEP(Layout, Slot, I));
  return Slot;
}

std::optional<Dense> TwinBuilder::operand(IRBuilderBase &B, const Function &Callee,
                                          unsigned Position, Value *Address, bool IsReal) const {
  const Signature Its(Callee);
  const size_t Hidden = Callee.arg_size() - Its.Parameters.size();
  if (Hidden > 1 || Position >= Callee.arg_size() || !Address->getType()->isPointerTy())
    return std::nullopt;
  const Scalar Wanted = IsReal ? Entry.real() : Entry;
  // `this` is a `MatrixBase`, which is empty.
  if (Position < Hidden)
    return Reader.read(B, Its.Owner.argument(0), Wanted, Address, 0);
  const Spelling &Type = Its.Parameters[Position - Hidden];
  return Reader.read(B, Type, Wanted, Address, Callee.getParamDereferenceableBytes(Position));
}

SmallVector<CallBase *> eigen::callsOf(Function &F, StringRef Name) {
  return filter_to_vector(instructionsOf<CallBase>(F), [&](const CallBase *Call) {
    const Function *Callee = Call->getCalledFunction();
    if (!Callee || !Callee->getName().contains(Name) || Callee->hasFnAttribute(TwinAttribute))
      return false;
    const Signature Its(*Callee);
    return Its.Name == Name && Its.Owner.head().starts_with("Eigen");
  });
}

CallInst *eigen::onlyCallOf(Function &F, StringRef Name) {
  const SmallVector<CallBase *> Calls = callsOf(F, Name);
  return Calls.size() == 1 ? dyn_cast<CallInst>(Calls.front()) : nullptr;
}

SmallVector<Member> eigen::membersOf(Type &Class, const DataLayout &DL) {
  SmallVector<Member> Members;
  if (auto *Whole = dyn_cast<StructType>(&Class))
    // An array of bytes is padding.
    for (const auto [I, Holds] : enumerate(Whole->elements()))
      if (!Holds->isArrayTy() || !Holds->getArrayElementType()->isIntegerTy(8))
        Members.push_back({Whole, Holds, DL.getStructLayout(Whole)->getElementOffset(I)});
  return Members;
}

SmallVector<Member> eigen::membersOf(Argument &Object, StringRef Class) {
  for (const User *By : Object.users()) {
    const auto *Step = dyn_cast<GetElementPtrInst>(By);
    auto *Whole = Step ? dyn_cast<StructType>(Step->getSourceElementType()) : nullptr;
    if (Whole && Whole->hasName() && Whole->getName().split('.').second.split('.').first == Class)
      return membersOf(*Whole, Step->getDataLayout());
  }
  return {};
}

ReturnInst *eigen::onlyReturnOf(Function &F) {
  const SmallVector<ReturnInst *> Returns = instructionsOf<ReturnInst>(F);
  return Returns.size() == 1 ? Returns.front() : nullptr;
}

SmallVector<Value *> eigen::argumentsOf(Function &F) {
  return to_vector_of<Value *>(make_pointer_range(F.args()));
}

Value *eigen::hasOption(IRBuilderBase &B, Value *Options, uint64_t Bits) {
  return B.CreateIsNotNull(B.CreateAnd(Options, Bits));
}

bool eigen::takesMatrixAndOptions(const Function &F) {
  return F.arg_size() == 3 && F.getArg(0)->getType()->isPointerTy() &&
         F.getArg(1)->getType()->isPointerTy() && F.getArg(2)->getType()->isIntegerTy(32);
}

Value *eigen::entriesOf(IRBuilderBase &B, Value *Object, const Member &Matrix,
                        const Scalar &Entry) {
  if (!Matrix.isMatrixOf(Entry))
    return nullptr;
  Value *Address = Matrix.address(B, Object);
  return Matrix.firstScalar()->isPointerTy() ? B.CreateLoad(B.getPtrTy(), Address) : Address;
}

void eigen::createChoice(IRBuilderBase &B, Value *Condition, function_ref<void()> Then,
                         function_ref<void()> Else) {
  const auto Create = [&] {
    return BasicBlock::Create(B.getContext(), "", B.GetInsertBlock()->getParent());
  };
  BasicBlock *First = Create(), *Second = Create(), *After = Create();
  B.CreateCondBr(Condition, First, Second);
  for (const auto &[Block, Emit] : {std::pair(First, Then), {Second, Else}}) {
    B.SetInsertPoint(Block);
    Emit();
    B.CreateBr(After);
  }
  B.SetInsertPoint(After);
}

void eigen::createIf(IRBuilderBase &B, Value *Condition, function_ref<void()> Then) {
  Instruction *Next = &*B.GetInsertPoint();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, Next, /*Unreachable=*/false));
  Then();
  B.SetInsertPoint(Next);
}
