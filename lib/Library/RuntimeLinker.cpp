#include "Library/RuntimeLinker.h"
#include "Library/Calls.h"
#include "Library/Flang.h"
#include "Library/Modelled.h"
#include "Library/OwnRoutines.h"
#include "Support/Names.h"

#include "Interface.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"

using namespace ligase;

// Defined in Bitcode.cpp.
extern "C" const char LigaseBitcodeBegin[], LigaseBitcodeEnd[];

static constexpr StringLiteral EntryPrefix = "__ligase_", ModelPrefix = "__ligase_model_",
                               LibraryPrefix = "__ligase_library_", LikePrefix = "__ligase_like_",
                               OutsidePrefix = "__ligase_outside_";

Function &RuntimeLinker::declare(const Family *Abi, StringRef Name, FunctionType &Signature) {
  if (Final && KnownFunction::ofRuntime(Name))
    return Final->declare(Abi, Name, Signature);
  const std::string Tag = Abi ? Abi->tag() : "";
  const std::string Symbol =
      ((Final ? "ligase.nested." : "ligase.") + Name + (Abi ? "." : "") + Tag).str();
  // What was linked before LTO has been optimised since, perhaps to another signature.
  if (Function *Earlier = M.getFunction(Symbol); Earlier && !Earlier->isDeclaration())
    Earlier->setName(Symbol + ".earlier");
  auto *Entry = cast<Function>(M.getOrInsertFunction(Symbol, &Signature).getCallee());
  Entry->setDoesNotThrow();
  Wanted &Group = Groups[Tag];
  Group.Abi = Abi ? *Abi : Family();
  Group.Entries.try_emplace(Entry, (EntryPrefix + Name).str());
  return *Entry;
}

CallInst *RuntimeLinker::call(IRBuilderBase &B, RuntimeFn Id, ArrayRef<Value *> Operands,
                              StringRef Variant, const Family *Abi) {
  const RuntimeFunction &Callee = RuntimeFunction::of(Id);
  assert(Operands.size() == Callee.Parameters.size() &&
         "a call of the runtime has the operands that its table lists");
  return B.CreateCall(&declare(Abi, Callee.nameOf(Variant), *Callee.type(M.getContext())),
                      Operands);
}

Error RuntimeLinker::verify() const {
  const std::unique_ptr<Module> Loaded = load();
  Error Faults = Error::success();
  const auto Add = [&](const Twine &Text) {
    Faults = joinErrors(std::move(Faults), createStringError(Text));
  };
  for (const RuntimeFunction &Each : RuntimeFunction::all()) {
    const std::string Pattern = (EntryPrefix + Each.Name).str();
    const auto Defined = filter_to_vector(make_pointer_range(*Loaded), [&](const Function *F) {
      return !F->isDeclaration() && matchesAny(Pattern, F->getName());
    });
    if (Defined.empty())
      Add("the runtime does not define '" + Pattern + "'");
    for (const Function *F : Defined)
      if (F->getFunctionType() != Each.type(M.getContext()))
        Add("RuntimeFunctions.def gives another type to '" + F->getName() + "'");
  }
  return Faults;
}

/// Bodies are read only when the linker asks for them. The module takes on the
/// user's target, since the linker's complaint about a mismatch crashes clang.
std::unique_ptr<Module> RuntimeLinker::load() const {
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
  // A race between a sweep and the runtime is seen only if both are watched.
  const bool IsWatched =
      any_of(M, [](const Function &F) { return F.hasFnAttribute(Attribute::SanitizeThread); });
  SmallVector<std::string> WatchedOutside;
  for (const Function &F : *Source)
    if (StringRef Name = F.getName(); Name.consume_front(OutsidePrefix))
      WatchedOutside.emplace_back(Name);
  const auto MakePrivate = [&](Module &Linked, const StringSet<> &Names) {
    for (const std::string &Name : WatchedOutside)
      if (Function *Watched = Linked.getFunction(Name))
        for (User *By : Watched->users())
          if (auto *Call = dyn_cast<CallBase>(By);
              Call && Names.contains(Call->getFunction()->getName()))
            Call->addFnAttr(Attribute::get(Linked.getContext(), UnwatchedAttribute));
    for (const StringRef Name : Names.keys())
      if (Function *F = Linked.getFunction(Name); F && !F->isDeclaration()) {
        F->setLinkage(GlobalValue::InternalLinkage);
        F->setComdat(nullptr);
        if (IsWatched)
          F->addFnAttr(Attribute::SanitizeThread);
        // The runtime is compiled for the processor that the user's code is.
        for (const char *Tuning : {"target-cpu", "target-features", "tune-cpu"})
          F->removeFnAttr(Tuning);
      }
  };
  // A linker may have made private what the modules shared, but it must serve the new code too.
  const auto Shared =
      filter_to_vector(make_pointer_range(M.globals()), [](const GlobalVariable *G) {
        return G->hasLocalLinkage() && G->getName().starts_with(EntryPrefix);
      });
  for (GlobalVariable *G : Shared)
    G->setLinkage(GlobalValue::ExternalLinkage);
  [[maybe_unused]] const bool Failed =
      Linker::linkModules(M, std::move(Source), Linker::LinkOnlyNeeded, MakePrivate);
  assert(!Failed && "the runtime links into any module");
  for (GlobalVariable *G : Shared)
    G->setLinkage(GlobalValue::InternalLinkage);
}

/// The entries that `KnownFunction::ofRuntime` lists stay calls, and are left to `link`.
void RuntimeLinker::linkAllButKnownCalls() {
  const auto IsKnown = [](const Function &F) {
    StringRef Name = F.getName();
    return Name.consume_front(EntryPrefix) && KnownFunction::ofRuntime(Name);
  };
  std::unique_ptr<Module> Source = load();
  for (Function &F : make_filter_range(*Source, IsKnown))
    F.deleteBody();
  linkNeeded(M, std::move(Source));
  for (Function &F : make_early_inc_range(M))
    if (F.isDeclaration() && IsKnown(F)) {
      const StringRef Name = F.getName().drop_front(EntryPrefix.size());
      F.replaceAllUsesWith(&declare(nullptr, Name, *F.getFunctionType()));
      F.eraseFromParent();
    }
}

/// What a model leaves to the library that it stands for moves no active floats.
void RuntimeLinker::markLibraryCalls(Function &Model) const {
  Model.addFnAttr(ModelAttribute);
  if (StringRef Name = Model.getName(); Name.consume_front(LikePrefix)) {
    Name = Name.split('.').first;
    Model.addFnAttr(LikeAttribute, Name);
    // The record may also be a routine's.
    if (const MathFunction *Record = MathFunction::find(Name);
        Record && Model.arg_size() > Record->Arity)
      Model.addFnAttr(GivenValueAttribute);
    // No pass may put the value in the call's place before it is differentiated.
    Model.removeParamAttr(Model.arg_size() - 1, Attribute::Returned);
  }
  for (CallBase *Call : instructionsOf<CallBase>(Model))
    if (Function *Callee = calleeOf(*Call);
        Callee && !Callee->isDeclaration() && !Callee->hasFnAttribute(ModelAttribute))
      markLibraryCalls(*Callee);
    else if (Callee && Callee->isDeclaration() &&
             (isFlangRuntime(*Callee) || ModelNames->contains(Callee->getName()) ||
              Callee->getName() == "syscall"))
      Call->addFnAttr(Attribute::get(M.getContext(), InertAttribute));
}

Function *RuntimeLinker::modelFor(CallBase &Call) {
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
    const std::string Name = modelName(Declaration).str() + Suffix,
                      Symbol = ModelPrefix.str() + Name;
    if (!ModelNames->contains(Name))
      continue;
    if (!M.getFunction(Symbol)) {
      M.getOrInsertFunction(Symbol, Declaration.getFunctionType());
      // What a model calls of the runtime stays a call, to which each level gives its meaning.
      linkAllButKnownCalls();
      markLibraryCalls(*M.getFunction(Symbol));
    }
    // A function of the user's may have a name of the C library's, and other types.
    Function *Model = M.getFunction(Symbol);
    return isFlangRuntime(Declaration) || Model->arg_size() == Call.arg_size() ? Model : nullptr;
  }
  return nullptr;
}

bool RuntimeLinker::watchHandles() {
  if (!M.getNamedValue(LIGASE_HANDLE_TABLE))
    return false;
  for (const std::unique_ptr<Module> Loaded = load(); const Function &Watch : *Loaded) {
    StringRef Name = Watch.getName();
    Function *Watched = Name.consume_front(OutsidePrefix) ? M.getFunction(Name) : nullptr;
    if (!Watched || !Watched->isDeclaration() ||
        Watched->getFunctionType() != Watch.getFunctionType())
      continue;
    // A model has seen to its own call, and the runtime's plans are its own.
    const auto IsOfProgram = [](const Use &U) {
      const auto *Call = dyn_cast<CallBase>(U.getUser());
      return !Call || !Call->hasFnAttr(UnwatchedAttribute);
    };
    if (any_of(Watched->uses(), IsOfProgram))
      Watched->replaceUsesWithIf(&declare(nullptr, Watch.getName().drop_front(EntryPrefix.size()),
                                          *Watch.getFunctionType()),
                                 IsOfProgram);
  }
  const bool Found = !Groups.empty();
  link();
  return Found;
}

/// A function that looks a routine up and calls it. To an outer derivative it is that routine.
Function &RuntimeLinker::finderOf(const std::string &Symbol, FunctionType &Signature,
                                  const Family &Abi) {
  Function &Finder =
      *Function::Create(&Signature, GlobalValue::InternalLinkage, "ligase.finder", M);
  Finder.addFnAttr(LikeAttribute, (Abi.IsBehindWrapper ? "wrapper_" : "") + Symbol);
  Finder.addFnAttr(Attribute::AlwaysInline);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &Finder));
  auto *Known = new GlobalVariable(M, B.getPtrTy(), false, GlobalValue::PrivateLinkage,
                                   Constant::getNullValue(B.getPtrTy()), "ligase." + Symbol);
  Value *Address = call(B, RuntimeFn::FindRoutine, {Known, B.CreateGlobalString(Symbol)});
  Value *Result =
      B.CreateCall(&Signature, Address, to_vector_of<Value *>(make_pointer_range(Finder.args())));
  B.CreateRet(Result->getType()->isVoidTy() ? nullptr : Result);
  return Finder;
}

/// A function that calls the runtime's own routine. To an outer derivative it is that routine.
Function &RuntimeLinker::ownRoutine(const Routine &R, FunctionType &Signature) {
  Function &Own = *Function::Create(&Signature, GlobalValue::InternalLinkage, "ligase.own", M);
  Own.addFnAttr(LikeAttribute, (OwnPrefix + R.Name).str());
  Own.addFnAttr(Attribute::AlwaysInline);
  Own.setDoesNotThrow();
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &Own));
  // The lengths of the flags come last, and are left out.
  const size_t Count = count(Signature.params(), B.getPtrTy());
  Value *Addresses = B.CreateAlloca(ArrayType::get(B.getPtrTy(), Count));
  for (const unsigned I : seq<unsigned>(Count))
    B.CreateStore(Own.getArg(I), B.CreateConstGEP1_64(B.getPtrTy(), Addresses, I));
  auto *Entry = FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getInt64Ty()}, false);
  B.CreateCall(&declare(nullptr, "own_" + R.Name.str(), *Entry), {Addresses, B.getInt64(Count)});
  B.CreateRetVoid();
  return Own;
}

/// Makes `Thunk` call the library, and not some function of the user's with the routine's name.
void RuntimeLinker::bind(Function &Thunk, const Routine &R, const Family &Abi) {
  const std::string Symbol = Abi.symbol(R);
  if (GlobalValue *Own = M.getNamedValue(Symbol); Own && Own->hasLocalLinkage())
    Own->setName(Symbol + ".private");
  const GlobalValue *Named = M.getNamedValue(Symbol);
  const auto *Declared = dyn_cast_or_null<Function>(Named);
  const bool IsTaken = Named && !(Declared && Declared->isDeclaration() &&
                                  RoutineCall::canBe(*Declared->getFunctionType(), R, Abi));
  RoutineCall::encode(Thunk, R, Abi, [&](FunctionType *Signature) -> Value * {
    if (Abi.Prefix == OwnPrefix)
      return &ownRoutine(R, *Signature);
    return IsTaken || Abi.IsBehindWrapper || Abi.IsUnproven
               ? &finderOf(Symbol, *Signature, Abi)
               : M.getOrInsertFunction(Symbol, Signature).getCallee();
  });
  Thunk.setLinkage(GlobalValue::InternalLinkage);
  Thunk.addFnAttr(Attribute::AlwaysInline);
}

void RuntimeLinker::link(const Wanted &Group) {
  for (const auto &[Declaration, Symbol] : Group.Entries)
    Declaration->setName(Symbol);
  Final ? Final->linkAllButKnownCalls() : linkNeeded(M, load());
  // Free the names for the next family's clones.
  for (Function &F : make_early_inc_range(M)) {
    StringRef Name = F.getName();
    if (Name.starts_with(ModelPrefix) || !Name.consume_front(EntryPrefix))
      continue;
    if (StringRef Called = F.getName(); F.isDeclaration() && Called.consume_front(LibraryPrefix))
      bind(F, *Routine::find(Called), Group.Abi);
    if (F.hasLocalLinkage()) {
      if (F.hasFnAttribute(Attribute::AlwaysInline))
        F.addFnAttr(ModelAttribute);
      F.setName((Final ? "ligase.inner." : "ligase.") + Name.str());
    }
  }
}

void RuntimeLinker::link() {
  // Binding a family's routines may add to the group with the empty tag, which comes last.
  while (!Groups.empty())
    link(Groups.extract(std::prev(Groups.end())).mapped());
}
