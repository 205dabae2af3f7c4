#include "Armadillo/Dense.h"
#include "Armadillo/Norms.h"
#include "Library/Marks.h"
#include "Request/Hooks.h"
#include "Request/Protect.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ligase;
using namespace ligase::armadillo;

/// Each returns its answer, except that `analyse_matrix` stores two through its first arguments.
static constexpr StringLiteral
    TestsForZeros = "Base::is_diagmat trimat_helper::is_tri[ul] band_helper::is_band*",
    TestsForSymmetry = "sym*_helper::guess_sympd sym*_helper::is_approx_sym "
                       "sym*_helper::analyse_matrix";

/// These pass an answer on, and choose nothing by it.
static constexpr StringLiteral Predicates = "Base::* Base_extra_*::* *_helper::*";

/// These test a copy of their first operand, before they change either.
static constexpr StringLiteral Copiers =
    "glue_solve_gen*::apply op_inv_*::apply_direct op_det::apply_direct op_log_det*::apply_direct "
    "op_chol::apply_direct op_pinv::apply_direct op_expmat::apply_direct";

namespace {

/// An operation whose result is given its derivative by a model. Its first parameter is that
/// result, and it returns whether it has succeeded.
struct MatrixFunction {
  StringLiteral Scopes, Model;
  /// Whether the general path runs all the same, for the operands that the model declines.
  bool TakesGeneralPath = false;
};

constexpr MatrixFunction MatrixFunctions[] = {
    {"op_expmat::* op_expmat_sym::*", "exp"},
    {"op_logmat::* op_logmat_cx::* op_logmat_sympd::*", "log"},
    {"op_sqrtmat::* op_sqrtmat_cx::* op_sqrtmat_sympd::*", "sqrt"},
    {"op_powmat_cx::*", "pow"},
    {"op_pinv::*", "pinv", true},
    {"op_det::*", "det", true}};

struct StructureTest {
  static std::optional<StructureTest> decode(CallBase &Call, const Symbols &Known);

  CallBase *Call;
  Value *Matrix;
  EntryType Entries;
  bool IsForSymmetry;
};

/// Guards the tests in one operation.
class OperationGuard {
public:
  OperationGuard(Function &F, const Symbol &Named, const MatrixLayout &Layout);

  void guard(const StructureTest &Test);

private:
  Value *originalOf(const StructureTest &Test) const;
  void copyOperand(IRBuilderBase &B, const StructureTest &Test);
  void amendResult(ReturnInst &Return);

  Function &F;
  const Symbol &Named;
  const MatrixLayout &Layout;
  const MatrixFunction *Modelled = nullptr;
  std::optional<EntryType> Result;
  /// It holds the address of the operand's copy, or null.
  AllocaInst *Copy = nullptr;
};

} // namespace

std::optional<StructureTest> StructureTest::decode(CallBase &Call, const Symbols &Known) {
  const Symbol *Callee = calledBy(Call, Known);
  const bool IsForSymmetry = Callee && Callee->is(TestsForSymmetry);
  if (!Callee || !(IsForSymmetry || Callee->is(TestsForZeros)) ||
      !(Call.getType()->isIntegerTy(1) || Callee->is("*::analyse_matrix")))
    return std::nullopt;
  // The one member function has no parameter.
  for (const auto [Position, Text] :
       enumerate(Callee->is("Base::*") ? ArrayRef(Callee->Scope) : ArrayRef(Callee->Parameters)))
    if (const auto Entries = EntryType::after("arma::Mat<", Text, Call.getContext()))
      return StructureTest{&Call, Call.getArgOperand(Position), *Entries, IsForSymmetry};
  return std::nullopt;
}

/// Calls `Test`, whose comparisons then neither are taped nor cause a note.
static Function &inactiveVersionOf(Function &Test) {
  Module &M = *Test.getParent();
  const std::string Name = ("ligase.inactive." + Test.getName()).str();
  if (Function *Earlier = M.getFunction(Name))
    return *Earlier;
  Function &Made = *Function::Create(Test.getFunctionType(), GlobalValue::InternalLinkage, Name, M);
  Made.setAttributes(Test.getAttributes().removeFnAttributes(M.getContext()));
  Made.setUWTableKind(Test.getUWTableKind());
  Made.addFnAttr(InactiveAttribute);
  Made.addFnAttr(Attribute::AlwaysInline);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &Made));
  Value *Answer = createPlainCall(B, Test, to_vector_of<Value *>(make_pointer_range(Made.args())));
  B.CreateRet(Answer->getType()->isVoidTy() ? nullptr : Answer);
  protect(Made);
  return Made;
}

OperationGuard::OperationGuard(Function &F, const Symbol &Named, const MatrixLayout &Layout)
    : F(F), Named(Named), Layout(Layout) {
  const auto *Found =
      find_if(MatrixFunctions, [&](const MatrixFunction &Each) { return Named.is(Each.Scopes); });
  if (Found != std::end(MatrixFunctions) && Named.is("*::apply_direct") &&
      F.getReturnType()->isIntegerTy(1))
    Modelled = Found;
}

void OperationGuard::amendResult(ReturnInst &Return) {
  IRBuilder<> B(&Return);
  Value *Out = Named.is("op_det::*") ? F.getArg(0) : Layout.loadEntries(B, F.getArg(0));
  Value *Last = F.getArg(F.arg_size() - 1);
  Value *Exponent = Last->getType()->isFloatingPointTy() ? B.CreateFPExt(Last, B.getDoubleTy())
                                                         : ConstantFP::get(B.getDoubleTy(), 0);
  callHook(B, Result->variantOf(Modelled->Model),
           {B.CreateLoad(B.getPtrTy(), Copy), Return.getReturnValue(), Out,
            B.getInt1(Result->IsComplex), B.getInt1(Named.is("*_sym::* *_sympd::*")), Exponent},
           MemoryEffects::unknown(), nullptr);
}

/// The operand is copied at once, since the operation may overwrite it.
void OperationGuard::copyOperand(IRBuilderBase &B, const StructureTest &Test) {
  Constant *Null = Constant::getNullValue(B.getPtrTy());
  if (!Copy) {
    Copy = createEntrySlot(B, B.getPtrTy());
    IRBuilder<>(Copy->getNextNode()).CreateStore(Null, Copy);
    // These three give a complex result for a real operand.
    Result = {Test.Entries.Real,
              Test.Entries.IsComplex || Named.is("op_logmat::* op_sqrtmat::* op_powmat_cx::*")};
    for (ReturnInst *Return : instructionsOf<ReturnInst>(F))
      amendResult(*Return);
  }
  B.CreateStore(callHook(B, Test.Entries.variantOf("copy"),
                         {B.CreateLoad(B.getPtrTy(), Copy), Layout.loadEntries(B, Test.Matrix),
                          Layout.loadSize(B, Test.Matrix, MatrixLayout::Rows),
                          Layout.loadSize(B, Test.Matrix, MatrixLayout::Columns),
                          B.getInt1(Test.Entries.IsComplex)},
                         MemoryEffects::unknown(), Null),
                Copy);
}

/// The position of the operation's first operand, if its type's name ends in `Suffix`.
static std::optional<unsigned> firstOperandIf(const Symbol &Operation, const Twine &Suffix) {
  const auto *First =
      find_if(Operation.Parameters, [](StringRef Each) { return Each.starts_with("arma::Base<"); });
  if (First == Operation.Parameters.end() ||
      !StringRef(*First).ends_with((Suffix + "> const&").str()))
    return std::nullopt;
  return First - Operation.Parameters.begin();
}

/// Whether the type of the operand shows that the test can hide nothing.
static bool followsFromType(const StructureTest &Test, const Symbol &Operation) {
  const auto Is = [&](StringRef Kind) { return firstOperandIf(Operation, " arma::" + Kind + ">"); };
  return Is("op_diagmat") ||
         (Test.IsForSymmetry && !Test.Entries.IsComplex && (Is("op_symmatu") || Is("op_symmatl")));
}

/// The matrix of which the tested one is a copy, or else that itself. A copy serves as scratch
/// space, so the analyses may take it for active where they know the original to be constant.
Value *OperationGuard::originalOf(const StructureTest &Test) const {
  const std::optional<unsigned> Position =
      firstOperandIf(Named, ", arma::Mat<" + Test.Entries.spelling() + ">");
  return Position && Named.is(Copiers) && F.arg_size() == Named.Parameters.size()
             ? F.getArg(*Position)
             : Test.Matrix;
}

void OperationGuard::guard(const StructureTest &Test) {
  CallBase &Call = *Test.Call;
  Call.setCalledFunction(&inactiveVersionOf(*Call.getCalledFunction()));
  // A rank has no derivative to lose.
  if (Named.is("op_rank::*") || (!Modelled && followsFromType(Test, Named)))
    return;
  Instruction *Next = Call.getNextNode();
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call)) {
    BasicBlock *After = SplitEdge(Invoke->getParent(), Invoke->getNormalDest());
    FoldSingleEntryPHINodes(After);
    Next = &After->front();
  }
  const auto Uses = to_vector(make_pointer_range(Call.uses()));
  IRBuilder<> B(Next);
  B.SetCurrentDebugLocation(Call.getDebugLoc());
  const bool IsStored = Call.getType()->isVoidTy();
  Value *Holds =
      IsStored ? B.CreateIsNotNull(B.CreateLoad(B.getInt8Ty(), Call.getArgOperand(0))) : &Call;
  AllocaInst *Answer = createEntrySlot(B, B.getInt1Ty());
  B.CreateStore(Holds, Answer);

  B.SetInsertPoint(SplitBlockAndInsertIfThen(Holds, Next, false));
  Value *Original = originalOf(Test);
  Value *Hides = callHook(B, Test.Entries.variantOf(Test.IsForSymmetry ? "varies" : "zero_varies"),
                          {Layout.loadEntries(B, Original),
                           Layout.loadSize(B, Original, MatrixLayout::Elements),
                           B.getInt1(Test.Entries.IsComplex)},
                          MemoryEffects::argMemOnly(ModRefInfo::Ref), B.getFalse());
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Hides, B.GetInsertPoint(), false));
  if (Modelled)
    copyOperand(B, Test);
  if (Modelled && !Modelled->TakesGeneralPath)
    return;
  B.CreateStore(B.getFalse(), Answer);
  for (unsigned I = 0; IsStored && I < 2; ++I)
    B.CreateStore(B.getInt8(0), Call.getArgOperand(I));

  B.SetInsertPoint(Next);
  Value *Final = B.CreateLoad(B.getInt1Ty(), Answer);
  for (Use *Each : Uses)
    Each->set(Final);
}

void armadillo::guardDenseMatrices(Module &M, const Symbols &Known) {
  // The members that matter lie alike for all types of entries.
  std::optional<MatrixLayout> Layout;
  for (StructType *Each : M.getIdentifiedStructTypes())
    Layout = Layout ? Layout : MatrixLayout::of(*Each, "Mat");
  for (const auto &[F, Named] : Known) {
    guardNorms(*F, Known, Layout);
    if (!Layout || Named.is(Predicates))
      continue;
    OperationGuard Operation(*F, Named, *Layout);
    for (CallBase *Call : instructionsOf<CallBase>(*F))
      if (const std::optional<StructureTest> Test = StructureTest::decode(*Call, Known))
        Operation.guard(*Test);
  }
}
