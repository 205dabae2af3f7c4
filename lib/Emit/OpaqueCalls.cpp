// A call that the engine cannot see into is harmless unless it meets active data.
#include "Emit/Checks.h"
#include "Library/Flang.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"

using namespace ligase;

static std::string whyOpaque(const CallBase &Call) {
  const Function *Callee = calleeOf(Call);
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return ("the inline assembly '" + StringRef(Assembly->getAsmString()).trim().split('\n').first +
            "' hides what it does")
        .str();
  if (!Callee)
    return "the target of this indirect call has no body in this module";
  const std::string Name = "'" + sourceName(*Callee) + "'";
  if (is_contained({EntryPoint::FirstHalf, EntryPoint::SecondHalf, EntryPoint::ReverseTape},
                   entryPointOf(*Callee)))
    return "the halves of split mode cannot be differentiated again, but __enzyme_autodiff can";
  if (isRequestFunction(*Callee))
    return "this inner request cannot be answered";
  if (Callee->hasFnAttribute(DerivativeAttribute))
    return "this derivative was finished before another was asked of it";
  if (Callee->hasFnAttribute(LikeAttribute))
    return Name + " is said to be like '" + libraryName(*Callee).str() +
           "', whose rule does not fit this call";
  if (Callee->isIntrinsic())
    return "the intrinsic " + Name + " has no rule";
  if (Callee->isDeclaration())
    return Name + " has neither a body nor a rule";
  return Name + (Callee->isInterposable() ? " is weak, so the linker may give it another body"
                 : Callee->getFunctionType() != Call.getFunctionType()
                     ? " is called with other types than it is defined with"
                     : " uses setjmp or a computed goto");
}

/// Why a way of running threads is refused and what to do instead, if `Symbol` belongs to one.
static StringRef adviceOnThreads(StringRef Symbol) {
  static constexpr std::pair<StringLiteral, StringLiteral> Advice[] = {
      {"__kmpc_fork_call",
       "an OpenMP region can neither be checkpointed or recomputed, nor ask for its thread's "
       "number in a derivative that is differentiated again; leave this one serial"},
      {"__kmpc_omp_task __kmpc_task __kmpc_omp_wait_deps",
       "OpenMP tasks are not supported; share the work with 'for' or 'sections'"},
      {"__tgt_ __kmpc_fork_teams __kmpc_push_num_teams __kmpc_omp_target",
       "OpenMP offloading and teams are not supported; use 'parallel' on the host"},
      {"pthread_create thrd_create _ZNSt6thread15_M_start_thread",
       "threads that the program starts itself are not supported; use OpenMP, or make a request "
       "in each thread"}};
  for (const auto &[Prefixes, Text] : Advice)
    if (any_of(split(Prefixes, ' '), [&](StringRef Prefix) { return Symbol.starts_with(Prefix); }))
      return Text;
  return "";
}

void ligase::checkOpaqueCall(Sweep &S, CallBase &Call) {
  const Findings &Known = S.Known;
  const Function *Callee = calleeOf(Call);
  const bool MayHaveBody =
      !Call.isInlineAsm() && (!Callee || (Callee->isDeclaration() && !Callee->isIntrinsic()));
  const std::optional<std::string> Hint =
      Callee && MayHaveBody ? explainMissingRule(Callee->getName()) : std::nullopt;
  const auto Refuse =
      [&](const Twine &Contact, Value *Condition,
          StringRef Remedy =
              "write it in plain code, give it a rule, or mark the data enzyme_const") {
        if (const StringRef Advice = Callee ? adviceOnThreads(Callee->getName()) : "";
            !Advice.empty())
          return S.refuse(Call, "'" + sourceName(*Callee) + "' meets active data, and " + Advice,
                          Condition);
        const std::string Cause =
            whyOpaque(Call) + ", and " + Contact.str() + "; " + (Hint ? *Hint + "; " : "") +
            (MayHaveBody ? "if it is defined in another file, build with -flto -fuse-ld=lld "
                           "-Wl,--load-pass-plugin=Ligase.so, or else "
                         : "") +
            Remedy.str();
        // Every indirect call has this as its last resort.
        Call.isIndirectCall() ? S.trap(Call, Cause, Condition) : S.refuse(Call, Cause, Condition);
      };
  const auto Position = [](const Use &U) {
    return "its argument " + std::to_string(U.getOperandNo() + 1);
  };
  if (!Call.doesNotAccessMemory() || Known.Active.isActive(&Call))
    for (const Use &Operand : Call.args())
      if (Known.Active.isActive(Operand) &&
          (containsFloat(Operand->getType()) || Known.Typing.contentOf(*Operand) == Content::Real))
        return Refuse(Position(Operand) + " is active", nullptr);
  if (Call.doesNotAccessMemory())
    return;

  for (const CallEffects::Access &Each : Known.P.accesses(Call)) {
    bool MeetsActive = false;
    Known.Pointers.forEachPlace(Each, [&](Pointee Place, int64_t) {
      MeetsActive |= Known.Active.isActiveObject(Place.Object);
    });
    if (!MeetsActive || (!Each.Reads && !Each.Writes && !Each.Keeps))
      continue;
    // An argument that may also be constant is tested.
    IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
    const bool IsTested =
        Each.Address->getType()->isPointerTy() && Known.Active.hasShadow(Each.Address) &&
        Known.Pointers.any(Each.Address,
                           [&](ObjectId Id) { return !Known.Active.isShadowedObject(Id); }) &&
        !Known.Pointers.any(Each.Address, [&](ObjectId Id) {
          return !Known.Active.isShadowedObject(Id) &&
                 any_of(Known.Pointers.reachableFrom(Id),
                        [&](ObjectId Held) { return Known.Active.isActiveObject(Held); });
        });
    Refuse(Position(*find(Call.args(), Each.Address)) + " leads to active memory",
           IsTested ? S.hasShadowNow(B, Each.Address) : nullptr);
    if (!IsTested)
      return;
  }
  const std::string Reached = Known.Exposed.reachedBy(Call);
  if (Reached.empty())
    return;
  // The virtual functions of the standard libraries keep no address of the program's.
  IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
  Refuse("it may use " + Reached,
         Call.isIndirectCall() ? B.CreateNot(S.callRuntime(B, "is_standard", B.getInt1Ty(),
                                                           {S.primal(Call.getCalledOperand())}))
                               : nullptr,
         "mark it inactive if it has no part in the derivative");
}
