#include "Request/FortranRequest.h"
#include "Request/FortranBinding.h"
#include "Request/Operands.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace ligase;
using namespace ligase::fortran;

static constexpr StringLiteral ConstMarker = "_QMligaseEligase_const",
                               DupMarker = "_QMligaseEligase_dup";

bool fortran::isModuleRequest(const Function &F) {
  return F.isDeclaration() && F.getName().contains("__ligase_fortran_");
}

void fortran::defineModuleMarkers(Module &M) {
  for (const StringRef Name : {ConstMarker, DupMarker})
    if (GlobalVariable *Marker = M.getNamedGlobal(Name); Marker && Marker->isDeclaration()) {
      Marker->setInitializer(Constant::getNullValue(Marker->getValueType()));
      Marker->setLinkage(GlobalValue::PrivateLinkage);
    }
}

static StringRef markerAt(Value *Descriptor) {
  const Constant *Address = knownField(Descriptor, Base);
  const StringRef Name = Address ? Address->getName() : "";
  return Name == ConstMarker || Name == DupMarker || Name.starts_with("enzyme_") ? Name : "";
}

/// An internal procedure that uses its host's variables is passed as a trampoline. This is the
/// call that set it up.
static IntrinsicInst *trampolineOf(Value *Passed) {
  auto *Adjust = dyn_cast<IntrinsicInst>(Passed);
  if (Adjust && Adjust->getIntrinsicID() == Intrinsic::adjust_trampoline)
    for (User *U : Adjust->getArgOperand(0)->users())
      if (auto *Init = dyn_cast<IntrinsicInst>(U))
        if (Init->getIntrinsicID() == Intrinsic::init_trampoline)
          return Init;
  return nullptr;
}

namespace {

class Lowering {
public:
  Lowering(CallBase &Call, RuntimeLinker &Runtime)
      : Call(Call), M(*Call.getModule()), Runtime(Runtime), B(&Call),
        IsReverse(calleeOf(Call)->getName().contains("_reverse")) {}

  Error decode();
  void emit();

private:
  struct Given : Actual {
    /// Null for a constant.
    Value *Shadow = nullptr;
  };

  void takeProcedure();
  Error takeArgument(ArrayRef<Value *> &Left);
  void check(const Actual &Primal, Value *Shadow, const Twine &Name);
  void pass(StringRef Marker, Value *Primal, Value *Shadow = nullptr);
  Value *marker(StringRef Name) { return M.getOrInsertGlobal(Name, B.getInt32Ty()); }
  Function *createAdapter() const;

  CallBase &Call;
  Module &M;
  RuntimeLinker &Runtime;
  IRBuilder<> B;
  const bool IsReverse;

  Function *Procedure = nullptr;
  Value *Host = nullptr;
  SmallVector<Given> Arguments;
  /// Where the value goes, and in forward mode the tangent. Either may be absent.
  SmallVector<Actual, 2> Results;

  /// Those of the plain request after its function, and the types of the primals among them.
  SmallVector<Value *> Operands;
  SmallVector<Type *> Parameters;
};

} // namespace

void Lowering::takeProcedure() {
  Value *Passed = originOf(Call.getArgOperand(0));
  IntrinsicInst *Trampoline = trampolineOf(Passed);
  Procedure = dyn_cast<Function>(Trampoline ? Trampoline->getArgOperand(1) : Passed);
  if (!Trampoline)
    return;
  Host = Trampoline->getArgOperand(2);
  Call.setArgOperand(0, Procedure);
  // It would need an executable stack.
  if (Passed->use_empty() && Trampoline->getArgOperand(0)->hasNUses(2)) {
    cast<Instruction>(Passed)->eraseFromParent();
    Trampoline->eraseFromParent();
  }
}

Error Lowering::takeArgument(ArrayRef<Value *> &Left) {
  const std::string Name = "its argument " + std::to_string(Arguments.size() + 1);
  const auto Next = [&]() -> Value * {
    return Left.empty() || isa<ConstantPointerNull>(Left.front()) || !markerAt(Left.front()).empty()
               ? nullptr
               : std::exchange(Left, Left.drop_front()).front();
  };
  const StringRef Marker = markerAt(Left.front());
  if (Marker.starts_with("enzyme_"))
    return createStringError("'" + Marker + "' belongs to the module enzyme; write ligase_const " +
                             "or ligase_dup");
  Left = Left.drop_front(!Marker.empty());
  Given &A = Arguments.emplace_back();
  if (!(A.Descriptor = Next()))
    return createStringError(Name + " is missing");
  A.Known = formAt(A.Descriptor);
  if (Marker == ConstMarker || (Marker.empty() && A.Known.isDiscrete()))
    return Error::success();

  const std::string Remedy = "; pass one like it after it, or ligase_const before it";
  if (!(A.Shadow = Next()))
    return createStringError(Name + " has no shadow" + Remedy);
  const Form Shadow = formAt(A.Shadow);
  if (Shadow.Of != A.Known.Of && !is_contained({Shadow.Of, A.Known.Of}, Element::Unknown))
    return createStringError(Name + " is " + describe(A.Known.Of) + ", but its shadow is " +
                             describe(Shadow.Of) + Remedy);
  if (Shadow.Rank != A.Known.Rank)
    return createStringError(Name + " has rank " + Twine(A.Known.Rank) +
                             ", but its shadow has rank " + Twine(Shadow.Rank) + Remedy);
  return Error::success();
}

Error Lowering::decode() {
  takeProcedure();
  if (!Procedure)
    return createStringError("the procedure is not known at compile time; name it in the request, "
                             "or pass an internal procedure that calls it");
  const SmallVector<Value *> All(drop_begin(Call.args()));
  const unsigned ResultCount = IsReverse ? 1 : 2;
  for (Value *Place : ArrayRef(All).take_back(ResultCount)) {
    const Actual &Result = Results.emplace_back(
        isa<ConstantPointerNull>(Place) ? Actual() : Actual{Place, formAt(Place)});
    if (Result.Descriptor && !is_contained({Element::Real4, Element::Real8}, Result.Known.Of))
      return createStringError("'value' and 'tangent' must be real(4) or real(8)");
  }
  ArrayRef<Value *> Left = ArrayRef(All).drop_back(ResultCount);
  while (!Left.empty() && isa<ConstantPointerNull>(Left.back()))
    Left = Left.drop_back();
  while (!Left.empty())
    if (Error E = takeArgument(Left))
      return E;
  return Error::success();
}

/// Shapes, and whether an argument is present and allocated, are known only at run time.
void Lowering::check(const Actual &Primal, Value *Shadow, const Twine &Name) {
  const DILocation *At = Call.getDebugLoc();
  const std::string Place = At ? (At->getFilename() + ":" + Twine(At->getLine())).str()
                               : "in '" + sourceName(*Call.getFunction()) + "'";
  Runtime.call(
      B, RuntimeFn::CheckFortranArgument,
      {Primal.Descriptor, Shadow ? Shadow : Primal.Descriptor, B.getInt32(!!Shadow),
       B.getInt32(Primal.Known.Rank),
       B.CreateGlobalString(
           (Place + ": cannot differentiate '" + sourceName(*Procedure) + "': " + Name).str())});
}

void Lowering::pass(StringRef Marker, Value *Primal, Value *Shadow) {
  Parameters.push_back(Primal->getType());
  Operands.append({marker(Marker), Primal});
  if (Shadow)
    Operands.push_back(Shadow);
}

Function *Lowering::createAdapter() const {
  Function *Adapter =
      Function::Create(FunctionType::get(Type::getDoubleTy(M.getContext()), Parameters, false),
                       GlobalValue::InternalLinkage, Procedure->getName() + ".adapter", M);
  for (const Attribute &Each : Call.getFunction()->getAttributes().getFnAttrs())
    if (Each.isStringAttribute())
      Adapter->addFnAttr(Each);
  IRBuilder<> Inside(BasicBlock::Create(M.getContext(), "", Adapter));
  const SmallVector<Value *> Received(make_pointer_range(Adapter->args()));
  ArrayRef<Value *> Parts = Received;
  SmallVector<Actual> Actuals;
  for (const Given &A : Arguments)
    Actuals.push_back({putTogether(Inside, Parts, A.Known), A.Known});
  const bool NeedsResult = any_of(Results, [](const Actual &R) { return R.Descriptor; });
  Inside.CreateRet(
      createUnboundCall(Inside, *Procedure, Host ? Parts.front() : nullptr, Actuals, NeedsResult));
  return Adapter;
}

void Lowering::emit() {
  for (const auto [I, A] : enumerate(Arguments)) {
    check(A, A.Shadow, "its argument " + Twine(I + 1));
    const SmallVector<Value *> Parts = takeApart(B, A.Descriptor, A.Known);
    if (A.Shadow)
      pass("enzyme_dup", Parts.front(), loadField(B, A.Shadow, Base));
    for (Value *Part : drop_begin(Parts, A.Shadow ? 1 : 0))
      pass("enzyme_const", Part);
  }
  // The host's variables are like globals: the procedure may use them for scratch.
  if (Host)
    pass("enzyme_unmarked", Host);
  for (const auto [I, Result] : enumerate(Results))
    if (Result.Descriptor)
      check(Result, nullptr, I == 0 ? "'value'" : "'tangent'");

  Operands.insert(Operands.begin(), {createAdapter(), marker("enzyme_primal_return")});
  const SmallVector<Type *> Returned(Results.size(), B.getDoubleTy());
  const FunctionCallee Request = M.getOrInsertFunction(
      IsReverse ? "__enzyme_autodiff.ligase" : "__enzyme_fwddiff.ligase",
      FunctionType::get(StructType::get(M.getContext(), Returned), B.getPtrTy(), true));
  Value *Answer = B.CreateCall(Request, Operands);
  for (const auto [I, Result] : enumerate(Results))
    if (Result.Descriptor)
      B.CreateStore(
          B.CreateFPTrunc(B.CreateExtractValue(Answer, I),
                          Result.Known.Of == Element::Real4 ? B.getFloatTy() : B.getDoubleTy()),
          loadField(B, Result.Descriptor, Base));
  Call.eraseFromParent();
}

Error fortran::lowerRequest(CallBase &Call, RuntimeLinker &Runtime) {
  Lowering Request(Call, Runtime);
  if (Error E = Request.decode())
    return E;
  Request.emit();
  return Error::success();
}
