#include "Request/Protect.h"
#include "Library/Marks.h"
#include "Request/RegistrationNames.h"

#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ligase;

/// What was done to a function or a global, so that only that is undone.
static constexpr StringLiteral KeptMetadata = "ligase.kept", WasInlinable = "ligase-was-inlinable",
                               WasAlwaysInline = "ligase-was-always-inline",
                               WasExact = "ligase-was-exact", WasUnpinned = "ligase-was-unpinned";

/// In instructions. No inliner runs after the pass, so it does for these what one would have.
static constexpr unsigned SmallFunction = 40;

bool ligase::isOnlyListing(const User &U) {
  if (const auto *List = dyn_cast<GlobalVariable>(&U))
    return List->getName().starts_with("llvm.") || isRegistration(*List);
  return isa<ConstantAggregate>(U) &&
         all_of(U.users(), [](const User *By) { return isOnlyListing(*By); });
}

void ligase::keep(GlobalObject &G) {
  SmallVector<GlobalValue *> Used;
  for (const bool CompilerOnly : {false, true})
    collectUsedGlobalVariables(*G.getParent(), Used, CompilerOnly);
  if (G.isDeclaration() || is_contained(Used, &G))
    return;
  G.setMetadata(KeptMetadata, MDNode::get(G.getContext(), {}));
  appendToCompilerUsed(*G.getParent(), &G);
}

/// A copy of a function that is specialised for some arguments would keep its marks, and lose
/// those parameters. LLVM makes none of a body that holds a `noduplicate` call. That attribute on
/// the function itself would also keep its callers from being inlined, and their loops rotated.
static bool isPin(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->getIntrinsicID() == Intrinsic::sideeffect && Call->cannotDuplicate();
}

static void pin(Function &F) {
  if (F.isDeclaration() || F.hasFnAttribute(Attribute::Naked) || F.hasFnAttribute(WasUnpinned))
    return;
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  B.CreateIntrinsic(B.getVoidTy(), Intrinsic::sideeffect, {})->setCannotDuplicate();
  F.addFnAttr(WasUnpinned);
}

/// LLVM draws no conclusions from the body of a `nobuiltin` function.
void ligase::protect(Function &F) {
  keep(F);
  pin(F);
  if (F.hasFnAttribute(Attribute::AlwaysInline)) {
    F.removeFnAttr(Attribute::AlwaysInline);
    F.addFnAttr(WasAlwaysInline);
  }
  for (const auto &[Guard, Note] :
       {std::pair(Attribute::NoInline, WasInlinable), {Attribute::NoBuiltin, WasExact}})
    if (!F.hasFnAttribute(Guard)) {
      F.addFnAttr(Guard);
      F.addFnAttr(Note);
    }
}

static bool unprotect(Function &F) {
  const auto Take = [&F](StringRef Note) {
    const bool IsThere = F.hasFnAttribute(Note);
    F.removeFnAttr(Note);
    return IsThere;
  };
  const bool IsExact = Take(WasExact), MustInline = Take(WasAlwaysInline),
             IsPinned = Take(WasUnpinned);
  if (IsPinned)
    for (IntrinsicInst *Call : instructionsOf<IntrinsicInst>(F))
      if (isPin(*Call))
        Call->eraseFromParent();
  if (IsExact)
    F.removeFnAttr(Attribute::NoBuiltin);
  if (!Take(WasInlinable))
    return IsExact || IsPinned;
  F.removeFnAttr(Attribute::NoInline);
  if (F.isDeclaration() || F.isInterposable() ||
      (!MustInline && F.getInstructionCount() > SmallFunction))
    return true;
  for (User *By : to_vector(F.users()))
    if (auto *Call = dyn_cast<CallBase>(By);
        Call && Call->getCalledFunction() == &F && Call->getFunction() != &F &&
        (MustInline || F.getFnAttribute("target-features") ==
                           Call->getFunction()->getFnAttribute("target-features"))) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info, /*MergeAttributes=*/true);
    }
  return true;
}

bool ligase::releaseProtected(Module &M) {
  const auto IsOurs = [](Constant *Listed) {
    const auto *G = dyn_cast<GlobalObject>(Listed);
    return G && (G->hasMetadata(KeptMetadata) ||
                 (isa<GlobalVariable>(G) && isRegistration(*cast<GlobalVariable>(G))));
  };
  bool Changed = any_of(M.global_objects(), [&](GlobalObject &G) { return IsOurs(&G); });
  if (Changed)
    removeFromUsedLists(M, IsOurs);
  for (GlobalVariable &G : make_early_inc_range(M.globals()))
    if (G.removeDeadConstantUsers(); isRegistration(G) && G.use_empty())
      G.eraseFromParent();
  for (Function &F : make_early_inc_range(M)) {
    Changed |= unprotect(F);
    for (const StringRef Kind :
         {KeptMetadata, TangentMetadata, FirstMetadata, SecondMetadata, ReleaseMetadata})
      if (F.hasMetadata())
        F.setMetadata(Kind, nullptr);
  }
  return Changed;
}
