#include "Request/BoundFunctions.h"
#include "Library/Bindings.h"
#include "Library/Marks.h"
#include "Library/WithValue.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;

/// Leaves `F` without a body, and with all its marks.
static Function &moveBody(Function &F) {
  Function &Moved = *Function::Create(F.getFunctionType(), GlobalValue::InternalLinkage,
                                      F.getName() + ".value", F.getParent());
  Moved.setCallingConv(F.getCallingConv());
  Moved.setAttributes(F.getAttributes());
  Moved.addFnAttr(InactiveAttribute);
  if (F.hasPersonalityFn())
    Moved.setPersonalityFn(F.getPersonalityFn());
  Moved.setSubprogram(F.getSubprogram());
  F.setSubprogram(nullptr);
  Moved.splice(Moved.end(), &F);
  for (auto [Old, New] : zip(F.args(), Moved.args()))
    Old.replaceAllUsesWith(&New);
  return Moved;
}

static Value *read(IRBuilderBase &B, Function &F, const Binding::Source &From) {
  Value *V = F.getArg(From.Argument);
  for (const auto [I, Offset] : enumerate(From.Path))
    V = B.CreateLoad(I + 1 < From.Path.size() ? B.getPtrTy() : From.Number,
                     B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), V, Offset));
  Type *Real = F.getReturnType();
  return From.Number->isFPOrFPVectorTy() ? V
         : From.IsUnsigned               ? B.CreateUIToFP(V, Real)
                                         : B.CreateSIToFP(V, Real);
}

/// The parameters are read first, since the second result may overwrite one.
static void split(Function &F, const Binding &Bound, bool MayCallProgram) {
  Function &Moved = moveBody(F);
  // Otherwise each request clones and analyses all that it calls, which takes seconds.
  if (!Bound.Writes && !MayCallProgram) {
    Moved.addFnAttr(SelfContainedAttribute);
    Moved.addFnAttr(OpaqueAttribute);
  }
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  SmallVector<Value *> Parameters;
  if (Bound.Order)
    Parameters.push_back(ConstantFP::get(F.getReturnType(), *Bound.Order));
  for (const Binding::Source &From : Bound.Parameters)
    Parameters.push_back(read(B, F, From));
  Value *Result = createPlainCall(B, Moved, to_vector_of<Value *>(make_pointer_range(F.args())));
  ReturnInst *Return =
      B.CreateRet(Bound.Record ? createLike(B, *Bound.Record, Parameters, Result) : Result);
  if (!Bound.OutputRecord)
    return;
  Value *Output = F.getArg(Bound.Output.Argument);
  B.SetInsertPoint(Return);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Output), Return, false));
  B.CreateStore(createLike(B, *Bound.OutputRecord, Parameters, read(B, F, Bound.Output)), Output);
}

void ligase::splitBoundFunctions(Module &M) {
  SmallVector<std::pair<Function *, Binding>, 0> Found;
  for (Function &F : M)
    if (const std::optional<Binding> Bound = Binding::of(F))
      Found.emplace_back(&F, *Bound);
  const bool MayCallProgram = hasErrorHandlers(M);
  for (const auto &[F, Bound] : Found)
    split(*F, Bound, MayCallProgram);
}
