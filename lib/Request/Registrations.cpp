#include "Request/Registrations.h"
#include "Library/Calls.h"
#include "Library/CustomRule.h"
#include "Request/Protect.h"
#include "Request/RegistrationNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;

namespace {

/// The members of a registration, in order.
class Members {
public:
  explicit Members(GlobalVariable &Table) : Name(Table.getName()) {
    flatten(*Table.getInitializer());
  }

  template <class T> T *at(size_t I) const {
    return I < All.size() ? dyn_cast<T>(All[I]) : nullptr;
  }

  /// Whether the first `Count` are functions.
  bool areFunctions(size_t Count) const {
    return all_of(seq(Count), [this](size_t I) { return at<Function>(I); });
  }

  StringRef text(size_t I) const {
    StringRef Text;
    return I < All.size() && getConstantStringInfo(All[I], Text) ? Text : "";
  }

  /// An integer, also one that was cast to a pointer.
  std::optional<uint64_t> number(size_t I) const {
    const auto *Cast = at<ConstantExpr>(I);
    const auto *Given = Cast ? dyn_cast<ConstantInt>(Cast->getOperand(0)) : at<ConstantInt>(I);
    return Given                        ? Given->getZExtValue()
           : at<ConstantPointerNull>(I) ? std::optional<uint64_t>(0)
                                        : std::nullopt;
  }

  size_t size() const { return All.size(); }

  const StringRef Name;

private:
  void flatten(Constant &Part) {
    if (!isa<ConstantAggregate>(Part))
      return All.push_back(cast<Constant>(Part.stripPointerCastsAndAliases()));
    for (Value *Member : Part.operand_values())
      flatten(*cast<Constant>(Member));
  }

  SmallVector<Constant *> All;
};

struct Key {
  StringLiteral Name, Shape;
  /// The number of functions that it starts with.
  unsigned Functions;
  Error (*Apply)(const Members &);
};

} // namespace

static void name(Function &Of, StringRef Kind, Function &Named) {
  Of.setMetadata(Kind, MDNode::get(Of.getContext(), ValueAsMetadata::get(&Named)));
}

static Error applyWords(const Members &Given, size_t First) {
  for (size_t I = First; I < Given.size(); ++I)
    if (Given.text(I) == "repeatable")
      Given.at<Function>(0)->addFnAttr(RepeatableAttribute);
    else if (Given.text(I).starts_with("byref_"))
      return createStringError(
          "'" + Given.text(I) +
          "' is not supported; let the rule take that argument as the function does");
    else if (!Given.at<ConstantPointerNull>(I))
      return createStringError("its member " + Twine(I + 1) + " means nothing");
  return Error::success();
}

static Error applyGradient(const Members &Given) {
  Function &Of = *Given.at<Function>(0);
  name(Of, FirstMetadata, *Given.at<Function>(1));
  name(Of, SecondMetadata, *Given.at<Function>(2));
  if (Given.areFunctions(4))
    name(Of, ReleaseMetadata, *Given.at<Function>(3));
  return applyWords(Given, 3 + Given.areFunctions(4));
}

static Error applyDerivative(const Members &Given) {
  name(*Given.at<Function>(0), TangentMetadata, *Given.at<Function>(1));
  return applyWords(Given, 2);
}

template <const StringLiteral &Mark> static Error applyMark(const Members &Given) {
  Given.at<Function>(0)->addFnAttr(Mark);
  return Error::success();
}

static void markInactive(GlobalVariable &G) {
  G.setMetadata(InactiveAttribute, MDNode::get(G.getContext(), {}));
}

static Error applyInactiveGlobal(const Members &Given) {
  auto *Variable = Given.at<Constant>(0)
                       ? dyn_cast<GlobalVariable>(getUnderlyingObject(Given.at<Constant>(0)))
                       : nullptr;
  if (!Variable)
    return createStringError("it does not hold the address of a global variable");
  markInactive(*Variable);
  return Error::success();
}

/// Fortran has the name at the end of the registration's own.
static Error applyFunctionLike(const Members &Given) {
  const StringRef Name = Given.size() > 1
                             ? Given.text(1)
                             : Given.Name.split("_function_like__").second.split('.').first;
  if (Name.empty())
    return createStringError("it does not name the function whose rule applies");
  Given.at<Function>(0)->addFnAttr(LikeAttribute, Name);
  return Error::success();
}

/// The program's own call of `release` is repeated on the shadow, so only the block's place
/// matters.
static Error applyAllocationLike(const Members &Given) {
  Function &Allocate = *Given.at<Function>(0), *Release = Given.at<Function>(3);
  const std::optional<uint64_t> Size = Given.number(1);
  if (!Size || *Size >= Allocate.arg_size() || !Allocate.getArg(*Size)->getType()->isIntegerTy() ||
      !Allocate.getReturnType()->isPointerTy())
    return createStringError(
        "'" + sourceName(Allocate) +
        "' must return a pointer, and the second member must be the position of its size, from 0");
  const auto Arguments =
      to_vector(map_range(split(Given.text(2), ','), [](StringRef Each) { return Each.trim(); }));
  const size_t Block = find(Arguments, "-1") - Arguments.begin();
  if (!Release || Block >= std::min(Arguments.size(), Release->arg_size()) ||
      !Release->getArg(Block)->getType()->isPointerTy())
    return createStringError("the third member must list the arguments of the fourth, a function, "
                             "with -1 for the block");
  Allocate.addFnAttr(AllocatorAttribute, std::to_string(*Size));
  Release->addFnAttr(DeallocatorAttribute, std::to_string(Block));
  return Error::success();
}

static Error applyNothing(const Members &) { return Error::success(); }

static constexpr Key Keys[] = {
    {registration::Gradient, "a function and the two halves of its rule", 3, applyGradient},
    {registration::Derivative, "a function and its tangent rule", 2, applyDerivative},
    // Only __enzyme_fwdsplit would use it, and that is refused.
    {registration::SplitDerivative, "", 0, applyNothing},
    {registration::InactiveFunction, "a function", 1, applyMark<InactiveAttribute>},
    {registration::InactiveGlobal, "", 0, applyInactiveGlobal},
    {registration::NoFree, "", 0, applyNothing},
    {registration::FunctionLike, "a function", 1, applyFunctionLike},
    {registration::AllocationLike, "a function that allocates", 1, applyAllocationLike},
    {registration::Recompute, "a function", 1, applyMark<RecomputeAttribute>},
};

static_assert(std::size(Keys) == std::size(registration::All));

static const Key &keyOf(const GlobalVariable &G) {
  return *find_if(Keys, [&](const Key &K) { return G.getName().contains(K.Name); });
}

static Error apply(GlobalVariable &Table) {
  // Each file may have its own under one name.
  Table.setLinkage(GlobalValue::InternalLinkage);
  Table.setComdat(nullptr);
  keep(Table);
  const Key &Kind = keyOf(Table);
  const Members Given(Table);
  if (!Given.areFunctions(Kind.Functions))
    return createStringError("it must start with " + Kind.Shape + ", as constants");
  return Kind.Apply(Given);
}

static Error annotate(GlobalObject &G, StringRef Text) {
  auto *F = dyn_cast<Function>(&G);
  if (Text == InactiveAttribute && !F)
    markInactive(cast<GlobalVariable>(G));
  else if (F && (Text == InactiveAttribute || Text == "enzyme_inactivefn" ||
                 Text == "enzyme_inactivenoblockfn"))
    F->addFnAttr(InactiveAttribute);
  else if (F && Text == "ligase_recompute")
    F->addFnAttr(RecomputeAttribute);
  else if (F && Text.consume_front("enzyme_function_like="))
    F->addFnAttr(LikeAttribute, Text);
  else if (Text.starts_with("enzyme_") && Text != "enzyme_nofree" &&
           Text != "enzyme_shouldrecompute")
    return createStringError("the attribute '" + Text + "' is not supported");
  return Error::success();
}

static bool isMarked(const Function &F) {
  const CustomRule Rule(F);
  return Rule.Tangent || Rule.First ||
         any_of(ArrayRef<StringRef>{InactiveAttribute, LikeAttribute, AllocatorAttribute,
                                    DeallocatorAttribute, RecomputeAttribute},
                [&](StringRef Mark) { return F.hasFnAttribute(Mark); });
}

/// Whether a call of `F` would find the rule that it is said to share.
static Error checkLikeness(Function &F) {
  std::unique_ptr<CallInst, ValueDeleter> Call(
      CallInst::Create(&F, map_to_vector(F.args(), [](const Argument &A) -> Value * {
        return PoisonValue::get(A.getType());
      })));
  const auto Fits = [&](const Reading &Each) { return Routine::find(Each.Name); };
  if (MathFunction::find(*Call) || KnownFunction::find(*Call) ||
      any_of(Reading::of(libraryName(F)), Fits))
    return Error::success();
  return createStringError("it is said to be like '" + libraryName(F) +
                           "', but no function of that name and those types has a rule");
}

bool ligase::applyRegistrations(Module &M) {
  bool Changed = false;
  const auto Report = [&](const Twine &Subject, Error Cause) {
    if (Cause)
      M.getContext().emitError(M.getSourceFileName() + ": " + Subject +
                               " cannot be used: " + toString(std::move(Cause)));
  };
  for (GlobalVariable *G :
       filter_to_vector(make_pointer_range(M.globals()),
                        [](const GlobalVariable *Each) { return isRegistration(*Each); })) {
    Report("the registration '" + sourceName(*G) + "'", apply(*G));
    Changed = true;
  }
  if (const GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
      List && List->hasInitializer())
    for (const Value *Entry : List->getInitializer()->operand_values()) {
      auto *Annotated =
          dyn_cast<GlobalObject>(cast<User>(Entry)->getOperand(0)->stripPointerCasts());
      if (StringRef Text;
          Annotated && getConstantStringInfo(cast<User>(Entry)->getOperand(1), Text))
        Report("the annotation of '" + sourceName(*Annotated) + "'", annotate(*Annotated, Text));
    }
  Changed |=
      any_of(M.globals(), [](const GlobalVariable &G) { return G.hasMetadata(InactiveAttribute); });
  for (Function &F : make_filter_range(M, isMarked)) {
    const CustomRule Rule(F);
    Report("the rule for '" + sourceName(F) + "'", Rule.check());
    if (F.hasFnAttribute(LikeAttribute))
      Report("the rule for '" + sourceName(F) + "'", checkLikeness(F));
    for (Function *Part : {Rule.Tangent, Rule.First, Rule.Second, Rule.Release})
      if (Part)
        keep(*Part);
    protect(F);
    Changed = true;
  }
  return Changed;
}
