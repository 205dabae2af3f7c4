#include "Emit/DerivativeSet.h"
#include "Prepare/Cloner.h"

using namespace ligase;

void ReturnedParts::leave(IRBuilderBase &B) const {
  SmallVector<Value *> All = {Primal};
  All.append(Shadows);
  All.append(Tangents);
  B.CreateRet(All.size() > 1                             ? createStruct(B, All)
              : Primal && !Primal->getType()->isVoidTy() ? Primal
                                                         : nullptr);
}

ReturnedParts DerivativeSet::unpack(IRBuilderBase &B, Value *Returned,
                                    const DerivedFunction &Callee) const {
  const unsigned Shadows = Callee.ReturnsShadow * width(),
                 Tangents = (!isReverse() && Callee.IsResultActive) * width();
  ReturnedParts Parts = {
      Shadows + Tangents > 0 ? Gangs.any(B, B.CreateExtractValue(Returned, 0)) : Returned, {}, {}};
  for (unsigned I = 0; I < Shadows + Tangents; ++I)
    (I < Shadows ? Parts.Shadows : Parts.Tangents).push_back(B.CreateExtractValue(Returned, 1 + I));
  return Parts;
}

DerivedParameters DerivativeSet::parametersOf(const DerivedFunction &Derived, Function &F) const {
  const bool HasSeeds = &F == Derived.Reverse && Derived.IsResultActive;
  const size_t Extras =
      width() * (Derived.Shadowed.size() + (isReverse() ? HasSeeds : Derived.Active.size()));
  Argument *Next = F.arg_begin();
  DerivedParameters Found;
  Found.Context = Next++;
  Found.Frame = isReverse() ? Next++ : nullptr;
  while (Next != F.arg_end() - Extras)
    Found.Primals.push_back(Next++);
  Found.Shadows.assign(width(), SmallVector<Value *>(Found.Primals.size()));
  Found.Tangents = Found.Shadows;
  for (unsigned Lane = 0; Lane < width(); ++Lane) {
    for (const unsigned Position : Derived.Shadowed)
      Found.Shadows[Lane][Position] = Next++;
    for (const unsigned Position : isReverse() ? ArrayRef<unsigned>() : Derived.Active)
      Found.Tangents[Lane][Position] = Next++;
  }
  while (Next != F.arg_end())
    Found.Seeds.push_back(Next++);
  return Found;
}

SmallVector<Value *> DerivativeSet::operandsFor(const DerivedFunction &Callee,
                                                const DerivedParameters &Given) const {
  SmallVector<Value *> Operands = {Given.Context};
  if (isReverse())
    Operands.push_back(Given.Frame);
  Operands.append(Given.Primals);
  for (unsigned Lane = 0; Lane < width(); ++Lane) {
    for (const unsigned Position : Callee.Shadowed)
      Operands.push_back(Given.Shadows[Lane][Position] ? Given.Shadows[Lane][Position]
                                                       : Given.Primals[Position]);
    for (const unsigned Position : isReverse() ? ArrayRef<unsigned>() : Callee.Active)
      Operands.push_back(Given.Tangents[Lane][Position]
                             ? Given.Tangents[Lane][Position]
                             : Constant::getNullValue(Given.Primals[Position]->getType()));
  }
  return Operands;
}

Value *DerivativeSet::callGuarded(IRBuilderBase &B, Function &Callee, ArrayRef<Value *> Operands,
                                  function_ref<void()> CleanUp) const {
  Function &Caller = *B.GetInsertBlock()->getParent();
  Function *Personality = Caller.getParent()->getFunction("__gxx_personality_v0");
  if (Callee.doesNotThrow() || !Personality)
    return B.CreateCall(&Callee, Operands);
  Caller.setPersonalityFn(Personality);
  BasicBlock *Normal = BasicBlock::Create(B.getContext(), "", &Caller),
             *Unwind = BasicBlock::Create(B.getContext(), "", &Caller);
  Value *Returned = B.CreateInvoke(&Callee, Normal, Unwind, Operands);
  B.SetInsertPoint(Unwind);
  LandingPadInst *Pad = B.CreateLandingPad(StructType::get(B.getPtrTy(), B.getInt32Ty()), 0);
  Pad->setCleanup(true);
  CleanUp();
  B.CreateResume(Pad);
  B.SetInsertPoint(Normal);
  return Returned;
}

DerivedFunction &DerivativeSet::derived(const Function &Prepared) {
  assert(isDeclared(Prepared) && "only a function that takes part has a derivative");
  return Functions.find(&Prepared)->second;
}

DerivedFunction *DerivativeSet::derivedCallee(const Instruction &I) {
  const Function *Callee = Info.Program.preparedCallee(I);
  return Callee && isDeclared(*Callee) ? &derived(*Callee) : nullptr;
}

static SmallVector<std::unique_ptr<Handler>, 8> createHandlers(DerivativeSet &Derivatives) {
  return map_to_vector<8>(HandlerFactory::all(),
                          [&](const HandlerFactory &Each) { return Each.Create(Derivatives); });
}

/// An inner request has one gang, since in an array an outer derivative could not tell the lanes'
/// shadows apart.
DerivativeSet::DerivativeSet(const RequestInfo &Info, RuntimeLinker &Runtime,
                             FunctionAnalysisManager &Analyses)
    : Info(Info), Runtime(Runtime), Analyses(Analyses), Diagnostics(Info), Groups(Info),
      ReadInReverse(Info.PointsTo.size()), Handlers(createHandlers(*this)),
      Gangs(Info.Program.Req.Width,
            !isNested() && all_of(handlers(), std::mem_fn(&Handler::allowsGangs))) {}

Handler *DerivativeSet::handlerOf(const Instruction &I) const {
  if (!isa<CallBase, AllocaInst>(I))
    return nullptr;
  const CallDescriber *Describer =
      isa<CallBase>(I) ? Info.Program.meaning(cast<CallBase>(I)).Describer : nullptr;
  Handler *Found = nullptr;
  for (const auto &[Factory, Each] : zip(HandlerFactory::all(), Handlers))
    if (Describer ? Describer->Name == Factory.Name : Each->handles(I)) {
      assert(!Found && "no two handlers take the same instruction");
      Found = Each.get();
    }
  return Found;
}

void DerivativeSet::declare(Function &Prepared, bool GoesByTypes) {
  const auto HasShadow = [&](const Value *V, Type *Ty) {
    return GoesByTypes ? containsPointer(Ty) : V && Info.Activity.hasShadow(V);
  };
  const auto IsActive = [&](const Value *V, Type *Ty) {
    return GoesByTypes ? containsFloat(Ty) : V && Info.Activity.isActive(V);
  };
  DerivedFunction &Derived = Functions[&Prepared];
  SmallVector<Type *> OfShadowed, OfActive;
  for (const Argument &A : Prepared.args()) {
    if (HasShadow(&A, A.getType())) {
      Derived.Shadowed.push_back(A.getArgNo());
      OfShadowed.push_back(A.getType());
    }
    if (IsActive(&A, A.getType())) {
      Derived.Active.push_back(A.getArgNo());
      OfActive.push_back(A.getType());
    }
  }
  Type *Result = Prepared.getReturnType();
  Derived.ReturnsShadow = HasShadow(Info.Program.returnedValue(Prepared), Result);
  Derived.IsResultActive = IsActive(Info.Program.returnedValue(Prepared), Result);

  LLVMContext &Ctx = Prepared.getContext();
  SmallVector<Type *> Parameters(isReverse() ? 2 : 1, PointerType::getUnqual(Ctx)), Adjoints;
  append_range(Parameters, Prepared.getFunctionType()->params());
  const unsigned Uniform = Parameters.size();
  for (unsigned Lane = 0; Lane < width(); ++Lane) {
    Parameters.append(OfShadowed);
    (isReverse() ? Adjoints : Parameters).append(OfActive);
  }
  const auto Create = [&](Type *Returned, bool HasLanes, const char *Suffix) {
    Function *F = Function::Create(
        FunctionType::get(Returned, Parameters, false), GlobalValue::InternalLinkage,
        Prepared.getName().split('.').first + Suffix, Prepared.getParent());
    inheritAttributes(*F, Prepared);
    Gangs.Signatures[F] = {Uniform, HasLanes};
    return F;
  };
  const SmallVector<Type *> Parts(
      1 + width() * (Derived.ReturnsShadow + (Derived.IsResultActive && !isReverse())), Result);
  Derived.Forward = Create(Parts.size() > 1 ? StructType::get(Ctx, Parts) : Result,
                           Parts.size() > 1, isReverse() ? ".forward" : ".tangent");
  if (!isReverse())
    return;
  Parameters.append(Derived.IsResultActive * width(), Result);
  Derived.Reverse = Create(StructType::get(Ctx, Adjoints), !Adjoints.empty(), ".reverse");
  Derived.Reverse->setDoesNotThrow();
}

void DerivativeSet::readInReverse(ObjectId Id) {
  ReadInReverse.set(Id);
  IsEscapedRead |= Info.PointsTo[Id].Escapes;
}

void DerivativeSet::readInReverse(const Value &Address) {
  for (const Pointee From : Info.PointsTo.of(&Address))
    readInReverse(From.Object);
}

bool DerivativeSet::isReadInReverse(const Value &Address) const {
  return Info.PointsTo.any(&Address, [this](ObjectId Id) {
    return ReadInReverse[Id] || (IsEscapedRead && Info.PointsTo[Id].Escapes);
  });
}

/// The call's other arguments wait on the tape.
void DerivativeSet::defer(IRBuilderBase &B, Value *Context, const CallBase &Free, unsigned Position,
                          Value *Block) {
  SmallVector<Value *> Others(Free.args());
  Others.erase(Others.begin() + Position);
  auto *Record = StructType::get(B.getContext(), typesOf(Others));
  Function *&Releaser = Releasers[Free.getCalledOperand()];
  if (!Releaser) {
    Releaser = Function::Create(
        FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy()}, false),
        GlobalValue::InternalLinkage, "ligase.release", B.GetInsertBlock()->getModule());
    IRBuilder<> Inside(BasicBlock::Create(B.getContext(), "", Releaser));
    SmallVector<Value *> Operands;
    for (const auto [I, Ty] : enumerate(Record->elements()))
      Operands.push_back(
          Inside.CreateLoad(Ty, Inside.CreateStructGEP(Record, Releaser->getArg(1), I)));
    Operands.insert(Operands.begin() + Position, Releaser->getArg(0));
    Inside.CreateCall(Free.getFunctionType(), Free.getCalledOperand(), Operands)
        ->setCallingConv(Free.getCallingConv());
    Inside.CreateRetVoid();
  }
  Value *More = Constant::getNullValue(B.getPtrTy());
  if (!Others.empty()) {
    More = Runtime.call(B, RuntimeFn::Allocate,
                        {Context, B.getInt64(Info.Program.Layout.getTypeAllocSize(Record))});
    B.CreateStore(createStruct(B, Others), More);
  }
  Runtime.call(B, RuntimeFn::Defer, {Context, Releaser, Block, More});
}

void DerivativeSet::print(raw_ostream &OS) const {
  for (const DerivedFunction &Each : reverse(make_second_range(Functions)))
    for (const Function *F : {Each.Forward, Each.Reverse})
      if (F)
        OS << '\n' << *F;
}
