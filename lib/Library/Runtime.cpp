#include "Library/Runtime.h"
#include "Library/Calls.h"
#include "Library/Flang.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"

using namespace ligase;

// Defined in Bitcode.cpp.
extern "C" const char LigaseBitcodeBegin[], LigaseBitcodeEnd[];

static constexpr StringLiteral EntryPrefix = "__ligase_", ModelPrefix = "__ligase_model_",
                               LibraryPrefix = "__ligase_library_";

static CallInst *callDeclared(IRBuilderBase &B, const Twine &Symbol, Type *Result,
                              ArrayRef<Value *> Operands) {
  Module &M = *B.GetInsertBlock()->getModule();
  FunctionCallee Callee =
      M.getOrInsertFunction(Symbol.str(), FunctionType::get(Result, typesOf(Operands), false));
  cast<Function>(Callee.getCallee())->setDoesNotThrow();
  return B.CreateCall(Callee, Operands);
}

CallInst *Runtime::call(IRBuilderBase &B, const Twine &Name, Type *Result,
                        ArrayRef<Value *> Operands) {
  CallInst *Call = callDeclared(B, "ligase." + Name, Result, Operands);
  Groups[""].Entries.try_emplace(Call->getCalledFunction(), (EntryPrefix + Name).str());
  return Call;
}

CallInst *Runtime::call(IRBuilderBase &B, const Family &Abi, const Twine &Name, Type *Result,
                        ArrayRef<Value *> Operands) {
  CallInst *Call = callDeclared(B, "ligase." + Name + "." + Abi.tag(), Result, Operands);
  Wanted &Group = Groups[Abi.tag()];
  Group.Abi = Abi;
  Group.Entries.try_emplace(Call->getCalledFunction(), (EntryPrefix + Name).str());
  return Call;
}

/// Bodies are read only when the linker asks for them. The module takes on the
/// user's target, since the linker's complaint about a mismatch crashes clang.
std::unique_ptr<Module> Runtime::load() const {
  const MemoryBufferRef Bitcode(
      StringRef(LigaseBitcodeBegin, LigaseBitcodeEnd - LigaseBitcodeBegin), "ligase-runtime");
  std::unique_ptr<Module> Loaded = cantFail(getLazyBitcodeModule(Bitcode, M.getContext()));
  cantFail(Loaded->materializeMetadata());
  Loaded->setTargetTriple(M.getTargetTriple());
  Loaded->setDataLayout(M.getDataLayout());
  for (const char *Name : {"llvm.module.flags", "llvm.ident"})
    if (NamedMDNode *Node = Loaded->getNamedMetadata(Name))
      Loaded->eraseNamedMetadata(Node);
  return Loaded;
}

/// Links what `M` declares of `Source`, and makes it private. The thread's pool
/// stays shared between modules. A namesake of the user's is never replaced: the
/// runtime's own symbols are all reserved or in its namespace.
static void linkNeeded(Module &M, std::unique_ptr<Module> Source) {
  const auto MakePrivate = [](Module &Linked, const StringSet<> &Names) {
    for (const StringRef Name : Names.keys())
      if (Function *F = Linked.getFunction(Name); F && !F->isDeclaration()) {
        F->setLinkage(GlobalValue::InternalLinkage);
        F->setComdat(nullptr);
      }
  };
  [[maybe_unused]] const bool Failed =
      Linker::linkModules(M, std::move(Source), Linker::LinkOnlyNeeded, MakePrivate);
  assert(!Failed && "the runtime links into any module");
}

/// What a model leaves to the library that it stands for moves no active floats.
void Runtime::markLibraryCalls(Function &Model) const {
  Model.addFnAttr(ModelAttribute);
  for (CallBase *Call : instructionsOf<CallBase>(Model))
    if (Function *Callee = calleeOf(*Call);
        Callee && !Callee->isDeclaration() && !Callee->hasFnAttribute(ModelAttribute))
      markLibraryCalls(*Callee);
    else if (Callee && Callee->isDeclaration() &&
             (isFlangRuntime(*Callee) || ModelNames->contains(Callee->getName())))
      Call->addFnAttr(Attribute::get(M.getContext(), InertAttribute));
}

Function *Runtime::modelFor(CallBase &Call) {
  const Function &Declaration = *calleeOf(Call);
  if (Call.hasFnAttr(InertAttribute))
    return nullptr;
  if (!ModelNames) {
    ModelNames.emplace();
    for (const std::unique_ptr<Module> Loaded = load(); const Function &F : *Loaded)
      if (StringRef Name = F.getName(); Name.consume_front(ModelPrefix))
        ModelNames->insert(Name);
  }
  SmallVector<std::string, 2> Suffixes;
  if (isFlangRuntime(Declaration))
    Suffixes = flangModelSuffixes(Call);
  Suffixes.emplace_back();
  for (const std::string &Suffix : Suffixes) {
    const std::string Name = Declaration.getName().str() + Suffix,
                      Symbol = ModelPrefix.str() + Name;
    if (!ModelNames->contains(Name))
      continue;
    if (!M.getFunction(Symbol)) {
      M.getOrInsertFunction(Symbol, Declaration.getFunctionType());
      linkNeeded(M, load());
      markLibraryCalls(*M.getFunction(Symbol));
    }
    return M.getFunction(Symbol);
  }
  return nullptr;
}

/// Makes `Thunk` call the library, and not some function of the user's with the routine's name.
void Runtime::bind(Function &Thunk, const Routine &R, const Family &Abi) {
  const std::string Symbol = Abi.symbol(R);
  if (GlobalValue *Own = M.getNamedValue(Symbol); Own && Own->hasLocalLinkage())
    Own->setName(Symbol + ".private");
  const GlobalValue *Named = M.getNamedValue(Symbol);
  const auto *Declared = dyn_cast_or_null<Function>(Named);
  const bool IsTaken = Named && !(Declared && Declared->isDeclaration() &&
                                  RoutineCall::canBe(*Declared->getFunctionType(), R, Abi));
  RoutineCall::encode(Thunk, R, Abi, [&](IRBuilderBase &B, FunctionType *Signature) -> Value * {
    if (!IsTaken && !Abi.IsBehindWrapper)
      return M.getOrInsertFunction(Symbol, Signature).getCallee();
    auto *Known = new GlobalVariable(M, B.getPtrTy(), false, GlobalValue::PrivateLinkage,
                                     Constant::getNullValue(B.getPtrTy()), "ligase." + Symbol);
    return call(B, "find_routine", B.getPtrTy(), {Known, B.CreateGlobalString(Symbol)});
  });
  Thunk.setLinkage(GlobalValue::InternalLinkage);
  Thunk.addFnAttr(Attribute::AlwaysInline);
}

void Runtime::link(const Wanted &Group) {
  for (const auto &[Declaration, Symbol] : Group.Entries)
    Declaration->setName(Symbol);
  linkNeeded(M, load());
  // Free the names for the next family's clones.
  for (Function &F : M) {
    StringRef Name = F.getName();
    if (F.isDeclaration() && Name.consume_front(LibraryPrefix))
      bind(F, *Routine::find(Name), Group.Abi);
    if (F.hasLocalLinkage() && F.getName().starts_with(EntryPrefix))
      F.setName("ligase." + F.getName().drop_front(EntryPrefix.size()));
  }
}

void Runtime::link() {
  // Binding a family's routines may add to the group with the empty tag, which comes last.
  while (!Groups.empty())
    link(Groups.extract(std::prev(Groups.end())).mapped());
}
