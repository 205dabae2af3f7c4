#include "Emit/OpaqueCalls.h"
#include "Library/Flang.h"
#include "Library/MisleadingBodies.h"
#include "Support/Names.h"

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
  if (const StringRef Cause = whyBodyMisleads(*Callee); !Cause.empty())
    return Name + " " + Cause.str();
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
      {"__kmpc_fork_call*",
       "an OpenMP region can neither be checkpointed or recomputed, nor ask for its thread's "
       "number in a gradient of a gradient; leave this one serial"},
      {"__kmpc_omp_task* __kmpc_task* __kmpc_omp_wait_deps*",
       "OpenMP tasks are not supported; share the work with 'for' or 'sections'"},
      {"__tgt_* __kmpc_fork_teams* __kmpc_push_num_teams* __kmpc_omp_target*",
       "OpenMP offloading and teams are not supported; use 'parallel' on the host"},
      {"pthread_create* thrd_create* _ZNSt6thread15_M_start_thread*",
       "threads that the program starts itself are not supported; use OpenMP, or make a request "
       "in each thread"}};
  for (const auto &[Patterns, Text] : Advice)
    if (matchesAny(Patterns, Symbol))
      return Text;
  return "";
}

void ligase::checkOpaqueCall(ForwardSweep &S, CallBase &Call) {
  const RequestInfo &Info = S.Info;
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
  if (!Call.doesNotAccessMemory() || Info.Activity.isActive(&Call))
    for (const Use &Operand : Call.args())
      if (Info.Activity.isActive(Operand) &&
          (containsFloat(Operand->getType()) || Info.Types.contentOf(*Operand) == Content::Real))
        return Refuse(Position(Operand) + " is active", nullptr);
  if (Call.doesNotAccessMemory())
    return;

  for (const CallEffects::Access &Each : Info.Program.accesses(Call)) {
    bool MeetsActive = false;
    Info.PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t) {
      MeetsActive |= Info.Activity.isActiveObject(Place.Object);
    });
    if (!MeetsActive || (!Each.Reads && !Each.Writes && !Each.Keeps))
      continue;
    // An argument that may also be constant is tested.
    IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
    const bool IsTested =
        Each.Address->getType()->isPointerTy() && Info.Activity.hasShadow(Each.Address) &&
        Info.PointsTo.any(Each.Address,
                          [&](ObjectId Id) { return !Info.Activity.isShadowedObject(Id); }) &&
        !Info.PointsTo.any(Each.Address, [&](ObjectId Id) {
          return !Info.Activity.isShadowedObject(Id) &&
                 any_of(Info.PointsTo.reachableFrom(Id),
                        [&](ObjectId Held) { return Info.Activity.isActiveObject(Held); });
        });
    Refuse(Position(*find(Call.args(), Each.Address)) + " leads to active memory",
           IsTested ? S.hasShadowNow(B, Each.Address) : nullptr);
    if (!IsTested)
      return;
  }
  const std::string Reached = Info.Exposure.reachedBy(Call);
  if (Reached.empty())
    return;
  // The virtual functions of the standard libraries keep no address of the program's.
  IRBuilder<> B(cast<Instruction>(S.primal(&Call)));
  Refuse("it may use " + Reached,
         Call.isIndirectCall() ? B.CreateNot(S.callRuntime(B, RuntimeFn::IsStandard,
                                                           {S.primal(Call.getCalledOperand())}))
                               : nullptr,
         "mark it inactive if it has no part in the derivative");
}
