#include "Library/Streams.h"
#include "Library/Marks.h"
#include "Support/Names.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

std::optional<StreamOperand> StreamOperand::of(const CallBase &Call, const CallMeaning &Meaning) {
  const StringRef Name = calleeName(Call);
  if (Meaning.Is != CallMeaning::Kind::Inert || Name.empty() || Call.arg_empty())
    return std::nullopt;
  if (matchesAny("fflush fclose fseek fseeko rewind", Name))
    return StreamOperand{Kind::File, Call.getArgOperand(0)};
  if (Name.starts_with("_ZNSo6sentryC"))
    return StreamOperand{Kind::Iostream, Call.getArgOperand(1)};
  const bool IsOfC = !matchesAny("_Z* _Fortran*", Name);
  const bool IsOfBuffer = Name.starts_with("_ZNSt15basic_streambufI");
  // An object that is being made or destroyed may have no buffer, and not its final class.
  if (!IsOfC && ((!IsOfBuffer && !matchesAny("_ZNSo* _ZNSi* _ZSt*St11char_traitsI*", Name)) ||
                 isConstructorOrDestructor(Name)))
    return std::nullopt;
  if (IsOfBuffer)
    return StreamOperand{Kind::Buffer, Call.getArgOperand(Call.hasStructRetAttr())};
  Value *Stream = Meaning.operandIn(Call, OperandRole::Input);
  if (!Stream)
    Stream = Meaning.operandIn(Call, OperandRole::Output);
  if (!Stream)
    return std::nullopt;
  return StreamOperand{!IsOfC                             ? Kind::Iostream
                       : Stream->getType()->isPointerTy() ? Kind::File
                                                          : Kind::Descriptor,
                       Stream};
}

/// The functions that a constant refers to, as a virtual table does.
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

/// Whether `Call`, whose callee has no body, may do more than a library does to characters.
static bool mayComputeOutOfSight(const CallBase &Call) {
  const CallMeaning Meaning = CallMeaning::of(Call);
  return !Call.onlyReadsMemory() && !Call.doesNotReturn() && !Meaning.IsInactive &&
         !isa<IntrinsicInst>(Call) &&
         (Meaning.isOpaque() || Meaning.Routine || Meaning.Describer) &&
         Meaning.Known.Kind != KnownFunction::Effect::Confined;
}

static bool mayStoreFloats(Module &M, SmallSetVector<Function *, 8> Reached) {
  // A method of the program's own class may be defined in another file.
  if (any_of(Reached, [](const Function *F) {
        return F->isDeclaration() && !matchesAny("_ZNSt* _ZNKSt* __cxa_*", F->getName());
      }))
    return true;
  SmallPtrSet<const FunctionType *, 8> CalledIndirectly;
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (Instruction &I : instructions(*Reached[Next])) {
      if (isa<StoreInst, AtomicRMWInst>(I)) {
        const bool IsStore = isa<StoreInst>(I);
        const bool IsFloat = containsFloat(I.getOperand(!IsStore)->getType()) ||
                             is_contained({"float", "double"}, taggedType(I));
        if (IsFloat && !isa<AllocaInst>(getUnderlyingObject(I.getOperand(IsStore))))
          return true;
      } else if (const auto *Call = dyn_cast<CallBase>(&I)) {
        Function *Callee = calleeOf(*Call);
        if (Callee && Callee->isDeclaration() && mayComputeOutOfSight(*Call))
          return true;
        if (Callee && !Callee->hasFnAttribute(InactiveAttribute))
          Reached.insert(Callee);
        else if (!Callee && CalledIndirectly.insert(Call->getFunctionType()).second)
          addPossibleTargets(M, Call->getFunctionType(), Reached);
      }
    }
  return false;
}

CustomStreams::CustomStreams(Module &M) {
  for (GlobalVariable &Table : M.globals()) {
    if (!Table.getName().starts_with("_ZTV") || Table.isDeclarationForLinker())
      continue;
    SmallSetVector<Function *, 8> Methods;
    addFunctionsIn(*Table.getInitializer(), Methods);
    // A class is told by the names of its methods, since it need have no type information.
    const auto HasMethod = [&](StringRef Patterns) {
      return any_of(Methods, [&](const Function *F) { return matchesAny(Patterns, F->getName()); });
    };
    const bool IsBuffer = HasMethod("_ZNSt15basic_streambufI* _ZNSt13basic_filebufI*");
    if (!IsBuffer && !HasMethod("_ZNK*[0-9]do_*"))
      continue;
    if (IsBuffer)
      BufferTables.push_back(&Table);
    // No stream calls a destructor, which alone takes nothing and returns nothing.
    Methods.remove_if(
        [](const Function *F) { return F->arg_size() <= 1 && F->getReturnType()->isVoidTy(); });
    if (mayStoreFloats(M, Methods))
      ComputingTables.push_back(&Table);
    else
      HarmlessTables.push_back(&Table);
  }

  if (!M.getFunction("fopencookie"))
    return;
  Type *Pointer = PointerType::getUnqual(M.getContext()), *Size = Type::getInt64Ty(M.getContext()),
       *Status = Type::getInt32Ty(M.getContext());
  SmallSetVector<Function *, 8> Candidates;
  for (const FunctionType *Signature :
       {FunctionType::get(Size, {Pointer, Pointer, Size}, false),
        FunctionType::get(Status, {Pointer, Pointer, Status}, false),
        FunctionType::get(Status, {Pointer}, false)})
    addPossibleTargets(M, Signature, Candidates);
  for (Function *Each : Candidates)
    if (mayStoreFloats(M, collect<SmallSetVector<Function *, 8>>(ArrayRef(Each))))
      HasComputingCookie = true;
    else
      HarmlessCookieFunctions.push_back(Each);
}
