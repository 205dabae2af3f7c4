#include "Library/Streams.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

/// How the names of the members of `std::streambuf` begin.
static constexpr StringLiteral BufferMember = "_ZNSt15basic_streambufIc";

std::optional<StreamOperand> StreamOperand::of(const CallBase &Call, const CallMeaning &Meaning) {
  if (Meaning.Is != CallMeaning::Kind::Inert || !calleeOf(Call) || Call.arg_empty())
    return std::nullopt;
  const StringRef Name = calleeOf(Call)->getName();
  if (Name.starts_with(BufferMember) &&
      (Name.contains("6xsputn") || Name.contains("6xsgetn") || Name.contains("5uflow")))
    return StreamOperand{Kind::Buffer, Call.getArgOperand(0)};
  if (is_contained({"fflush", "fclose", "fseek", "fseeko", "rewind"}, Name))
    return StreamOperand{Kind::File, Call.getArgOperand(0)};
  const bool IsOfC = !Name.starts_with("_Z") && !Name.starts_with("_Fortran");
  const bool IsIostream = Name.starts_with("_ZNSo") || Name.starts_with("_ZNSi") ||
                          (Name.starts_with("_ZSt") && Name.contains("St11char_traitsIcE"));
  // A stream that is being made or destroyed may have no buffer yet.
  const bool IsWhole = !IsIostream || Name.starts_with("_ZSt") || !is_contained("CD", Name[5]);
  for (const Use &Operand : Call.args())
    if (const OperandRole Role = Meaning.Known.roleOf(Call, Operand.getOperandNo());
        (IsOfC || IsIostream) && IsWhole &&
        (Role == OperandRole::Input || Role == OperandRole::Output))
      return StreamOperand{IsIostream                          ? Kind::Iostream
                           : Operand->getType()->isPointerTy() ? Kind::File
                                                               : Kind::Descriptor,
                           Operand};
  return std::nullopt;
}

static void addFunctionsIn(Constant &Part, SmallSetVector<Function *, 8> &Found) {
  if (auto *F = dyn_cast<Function>(&Part))
    Found.insert(F);
  else if (isa<ConstantAggregate>(Part))
    for (Value *Member : Part.operand_values())
      addFunctionsIn(*cast<Constant>(Member), Found);
}

static void addPossibleTargets(Module &M, const FunctionType *Signature,
                               SmallSetVector<Function *, 8> &Found) {
  for (Function &F : M)
    if (F.getFunctionType() == Signature && F.hasAddressTaken())
      Found.insert(&F);
}

static bool mayStoreFloats(Module &M, SmallSetVector<Function *, 8> Reached) {
  SmallPtrSet<const FunctionType *, 8> CalledIndirectly;
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (Instruction &I : instructions(*Reached[Next])) {
      if (isa<StoreInst, AtomicRMWInst>(I)) {
        const bool IsStore = isa<StoreInst>(I);
        if (containsFloat(I.getOperand(!IsStore)->getType()) &&
            !isa<AllocaInst>(getUnderlyingObject(I.getOperand(IsStore))))
          return true;
      } else if (const auto *Call = dyn_cast<CallBase>(&I)) {
        if (Function *Callee = calleeOf(*Call))
          Reached.insert(Callee);
        else if (CalledIndirectly.insert(Call->getFunctionType()).second)
          addPossibleTargets(M, Call->getFunctionType(), Reached);
      }
    }
  return false;
}

CustomStreams::CustomStreams(Module &M) {
  SmallSetVector<Function *, 8> Methods;
  for (GlobalVariable &Table : M.globals()) {
    if (!Table.getName().starts_with("_ZTV") || Table.isDeclarationForLinker())
      continue;
    SmallSetVector<Function *, 8> Entries;
    addFunctionsIn(*Table.getInitializer(), Entries);
    // A class is told by the methods that it inherits, since it need have no type information.
    if (none_of(Entries, [](const Function *F) {
          return F->getName().starts_with(BufferMember) ||
                 F->getName().starts_with("_ZNSt13basic_filebufIc");
        }))
      continue;
    Tables.push_back(&Table);
    // No stream calls its buffer's destructors, which alone take nothing and return nothing.
    for (Function *Each : Entries)
      if (Each->arg_size() > 1 || !Each->getReturnType()->isVoidTy())
        Methods.insert(Each);
  }
  BuffersStoreFloats = mayStoreFloats(M, Methods);

  if (!M.getFunction("fopencookie"))
    return;
  Type *Pointer = PointerType::getUnqual(M.getContext()), *Size = Type::getInt64Ty(M.getContext()),
       *Status = Type::getInt32Ty(M.getContext());
  SmallSetVector<Function *, 8> OfCookies;
  for (const FunctionType *Signature :
       {FunctionType::get(Size, {Pointer, Pointer, Size}, false),
        FunctionType::get(Status, {Pointer, Pointer, Status}, false),
        FunctionType::get(Status, {Pointer}, false)})
    addPossibleTargets(M, Signature, OfCookies);
  CookiesStoreFloats = mayStoreFloats(M, OfCookies);
}
