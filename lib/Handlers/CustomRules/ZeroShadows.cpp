#include "Handlers/CustomRules/ZeroShadows.h"
#include "Library/CustomRule.h"
#include "Library/Entries.h"
#include "Prepare/Cloner.h"
#include "Prepare/Normalize.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"

using namespace ligase;

/// Inlining ends at so many instructions, or so many calls deep.
static constexpr unsigned LargestCopy = 30000, DeepestInlining = 64;

using PointerSet = SmallSetVector<Value *, 32>;

static bool isMerge(const Value &V) { return isa<PHINode, SelectInst>(V); }

/// The pointers that `Merge` chooses from.
static auto choicesOf(User &Merge) { return drop_begin(Merge.operands(), isa<SelectInst>(Merge)); }

/// The pointers that are sure to come from `Roots`, through offsets, merges and loads.
static PointerSet pointersFrom(ArrayRef<Value *> Roots) {
  SmallPtrSet<Value *, 4> Mixed;
  while (true) {
    auto Found = collect<PointerSet>(Roots);
    for (size_t Next = 0; Next < Found.size(); ++Next)
      for (User *By : Found[Next]->users())
        if (By->getType()->isPointerTy() && !Mixed.contains(By) &&
            (isa<GetElementPtrInst, LoadInst>(By) || isMerge(*By)))
          Found.insert(By);
    const size_t Before = Mixed.size();
    for (Value *Each : Found)
      if (isMerge(*Each) && !all_of(choicesOf(*cast<User>(Each)), [&](Value *Choice) {
            return Found.contains(Choice) || isa<ConstantData>(Choice);
          }))
        Mixed.insert(Each);
    if (Mixed.size() == Before)
      return Found;
  }
}

/// An outer derivative must still find the calls of marked functions, and requests are answered
/// only where they were written.
static bool canInline(Function &Callee, const Function &Into) {
  const auto IsMark = [](Attribute A) {
    return A.isStringAttribute() && (A.getKindAsString().starts_with("enzyme_") ||
                                     (A.getKindAsString().starts_with("ligase-") &&
                                      !A.getKindAsString().starts_with("ligase-was-")));
  };
  const CustomRule Own(Callee);
  return !Callee.isDeclaration() && !Callee.isInterposable() && !Own.Tangent && !Own.First &&
         none_of(Callee.getAttributes().getFnAttrs(), IsMark) &&
         Callee.getFnAttribute("target-features") == Into.getFnAttribute("target-features") &&
         isInlineViable(Callee).isSuccess() &&
         none_of(instructionsOf<CallBase>(Callee), [](const CallBase *Call) {
           return calleeOf(*Call) && isRequestFunction(*calleeOf(*Call));
         });
}

/// Whether an integer is made into floats, or only copied, and so may be floats itself.
static bool mayCarryFloats(LoadInst &Load) {
  SmallSetVector<Value *, 8> Reached;
  Reached.insert(&Load);
  bool IsComputedWith = false;
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (User *By : Reached[Next]->users()) {
      if (isa<BitCastInst>(By) && containsFloat(By->getType()))
        return true;
      if (isa<TruncInst, ZExtInst, BitCastInst, FreezeInst, ExtractElementInst>(By) ||
          isMerge(*By) || cast<Instruction>(By)->isShift() ||
          cast<Instruction>(By)->isBitwiseLogicOp())
        Reached.insert(By);
      else
        IsComputedWith |= !isa<StoreInst>(By);
    }
  return !IsComputedWith;
}

namespace {

class ZeroShadows {
public:
  /// It starts as a call of the rule.
  ZeroShadows(DerivativeSet &Derivatives, Function &Rule)
      : Derivatives(Derivatives), Rule(Rule),
        F(*Function::Create(Rule.getFunctionType(), GlobalValue::InternalLinkage,
                            Rule.getName() + ".zeros", Rule.getParent())) {
    inheritAttributes(F, Rule);
    if (hasHiddenResult(Rule))
      F.addParamAttr(0, Rule.getParamAttribute(0, Attribute::StructRet));
    IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
    Value *Result = createPlainCall(B, Rule, to_vector_of<Value *>(make_pointer_range(F.args())));
    B.CreateRet(Result->getType()->isVoidTy() ? nullptr : Result);
    for (unsigned I = hasHiddenResult(Rule); I + 1 < F.arg_size(); I += 2)
      if (F.getArg(I)->getType()->isPointerTy())
        PrimalRoots.push_back(F.getArg(I)), ShadowRoots.push_back(F.getArg(I + 1));
  }

  Function &build() {
    expose();
    Primals = pointersFrom(PrimalRoots);
    SmallVector<Use *> Uses;
    for (Value *Each : Shadows)
      for (Use &U : Each->uses())
        note(U, Uses);
    if (Uses.empty()) {
      Derivatives.Analyses.clear(F, F.getName());
      F.eraseFromParent();
      return Rule;
    }
    for (const Use *U : Uses)
      noteWrite(*U);
    Loops.analyze(DominatorTree(F));
    for (Use *U : Uses)
      rewrite(*U);
    finish();
    return F;
  }

private:
  /// Inlines all that is given a shadow, or a stack slot that may hold one.
  void expose() {
    bool Changed = true;
    Shadows = pointersFrom(ShadowRoots);
    for (unsigned Depth = 0; Changed && Depth < DeepestInlining; ++Depth) {
      const bool IsStored = any_of(instructionsOf<StoreInst>(F), [&](StoreInst *Store) {
        return Shadows.contains(Store->getValueOperand());
      });
      const auto Wanted = filter_to_vector(instructionsOf<CallBase>(F), [&](CallBase *Call) {
        return Call->getCalledFunction() && any_of(Call->args(), [&](Value *Operand) {
                 return Shadows.contains(Operand) ||
                        (IsStored && isa<AllocaInst>(getUnderlyingObject(Operand)));
               });
      });
      Changed = false;
      size_t Size = F.getInstructionCount();
      for (CallBase *Call : Wanted) {
        Function &Callee = *Call->getCalledFunction();
        if (InlineFunctionInfo Info; Size < LargestCopy && canInline(Callee, F)) {
          Size += Callee.getInstructionCount();
          Changed |= InlineFunction(*Call, Info, /*MergeAttributes=*/true).isSuccess();
        }
      }
      stripDebugInfo(F);
      simplifyValues(F, Derivatives.Analyses);
      Shadows = pointersFrom(ShadowRoots);
    }
  }

  /// Whether the integer only serves to measure a distance or an alignment.
  static bool onlyMeasures(const PtrToIntInst &Address) {
    return all_of(Address.users(), [](const User *By) {
      const auto *Operation = dyn_cast<BinaryOperator>(By);
      const auto *Mask = Operation ? dyn_cast<ConstantInt>(Operation->getOperand(1)) : nullptr;
      return isa<ICmpInst>(By) ||
             (Operation && Operation->getOpcode() == Instruction::Sub &&
              all_of(Operation->operand_values(), IsaPred<PtrToIntInst>)) ||
             (Mask && Operation->getOpcode() == Instruction::And && Mask->getValue().ult(4096));
    });
  }

  /// Whether a constant shadow should go on as its primal there. One that leaves the rule does,
  /// since that is how the derivative knows it.
  bool takesPrimal(const Use &U) const {
    User *By = U.getUser();
    if (auto *Load = dyn_cast<LoadInst>(By))
      return Load->getType()->isIntOrIntVectorTy() && !mayCarryFloats(*Load);
    if (auto *Store = dyn_cast<StoreInst>(By); Store && U.getOperandNo() == 0)
      return Shadows.contains(Store->getPointerOperand()) ||
             isa<Argument>(getUnderlyingObject(Store->getPointerOperand()));
    if (isa<ICmpInst>(By)) {
      Value *Other = By->getOperand(1 - U.getOperandNo());
      return Shadows.contains(Other) || Primals.contains(Other) || isa<Constant>(Other);
    }
    // Distances must be taken between addresses of one kind.
    if (isa<PtrToIntInst>(By))
      return all_of(instructionsOf<PtrToIntInst>(F), [&](PtrToIntInst *Each) {
        return !Shadows.contains(Each->getOperand(0)) || onlyMeasures(*Each);
      });
    while (isa<InsertValueInst>(By) && By->hasOneUser())
      By = By->user_back();
    return isa<ReturnInst>(By) || (isa<CallBase>(By) && cast<CallBase>(By)->isCallee(&U));
  }

  void note(Use &U, SmallVectorImpl<Use *> &ToRewrite) {
    Families.insert(U.get());
    if (Shadows.contains(U.getUser()))
      Families.unionSets(U.get(), U.getUser());
    else if (!takesPrimal(U))
      ToRewrite.push_back(&U);
  }

  void noteWrite(const Use &U) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    if (isa<LoadInst, ICmpInst>(U.getUser()) ||
        (Call && Call->isArgOperand(&U) && Call->doesNotCapture(U.getOperandNo()) &&
         Call->onlyReadsMemory(U.getOperandNo())))
      return;
    const auto *Store = dyn_cast<StoreInst>(U.getUser());
    Written.insert(familyOf(U));
    if (!Store || !Store->getValueOperand()->getType()->isFPOrFPVectorTy())
      Relinked.insert(familyOf(U));
  }

  Value *familyOf(Value *Shadow) { return Families.getOrInsertLeaderValue(Shadow); }

  /// Repeats a merge of shadows on what `Of` makes of each. `Known` gets it first, for loops.
  Value *repeatMerge(Instruction &Merge, Type *Ty, DenseMap<Value *, Value *> &Known,
                     function_ref<Value *(Value *)> Of) {
    Instruction *Twin = Merge.clone();
    Twin->mutateType(Ty);
    Twin->insertAfter(&Merge);
    Known[&Merge] = Twin;
    for (Use &Choice : choicesOf(*Twin))
      Choice.set(isa<ConstantData>(Choice) ? Constant::getNullValue(Ty) : Of(Choice));
    return Twin;
  }

  /// The pointer that `Shadow` is the shadow of.
  Value *primalOf(Value *Shadow) {
    if (auto *Root = dyn_cast<Argument>(Shadow))
      return F.getArg(Root->getArgNo() - 1);
    if (Value *Known = PrimalOf.lookup(Shadow))
      return Known;
    auto &I = *cast<Instruction>(Shadow);
    if (isMerge(I))
      return repeatMerge(I, I.getType(), PrimalOf, [this](Value *V) { return primalOf(V); });
    Instruction *Twin = I.clone();
    Twin->dropUBImplyingAttrsAndMetadata();
    Twin->dropPoisonGeneratingAnnotations();
    Twin->insertAfter(&I);
    PrimalOf[Shadow] = Twin;
    Twin->setOperand(0, primalOf(I.getOperand(0)));
    return Twin;
  }

  /// A shadow that is not constant may lead to one that is. That is not tested deep in a structure
  /// that the rule may be building, whose primal may not be there yet.
  Value *isConstant(Value *Shadow) {
    if (auto *Offset = dyn_cast<GetElementPtrInst>(Shadow))
      return isConstant(Offset->getPointerOperand());
    if (Value *Known = IsConstant.lookup(Shadow))
      return Known;
    Type *Bit = Type::getInt1Ty(F.getContext());
    if (isMerge(*Shadow))
      return repeatMerge(*cast<Instruction>(Shadow), Bit, IsConstant,
                         [this](Value *V) { return isConstant(V); });
    auto *Load = dyn_cast<LoadInst>(Shadow);
    if (Load && Relinked.contains(familyOf(Load)) &&
        !isa<Argument>(getUnderlyingObject(Load->getPointerOperand())))
      return isConstant(Load->getPointerOperand());
    Value *Primal = primalOf(Shadow);
    IRBuilder<> B(&*positionAfter(*Primal));
    return IsConstant[Shadow] = B.CreateICmpEQ(Shadow, Primal);
  }

  /// The address to be used at `At` in the place of `Shadow`. It is found outside as many loops as
  /// it can be, but no earlier, since the rule's own test may skip it.
  Value *redirected(Value *Shadow, Instruction *At) {
    if (Derivatives.isNested())
      return Traps.emplace_back(isConstant(Shadow), At), Shadow;
    SmallVector<const Value *> Bases;
    getUnderlyingObjects(Shadow, Bases, nullptr, 0);
    Value *Base = Bases.size() == 1 ? const_cast<Value *>(Bases.front()) : Shadow;
    Value *Needs = isConstant(Base);
    IRBuilder<> B(At);
    for (const Loop *Around = Loops.getLoopFor(At->getParent());
         Around && Around->isLoopInvariant(Base) && Around->getLoopPredecessor() &&
         Around->getLoopPredecessor()->getTerminator() != Base;
         Around = Around->getParentLoop())
      B.SetInsertPoint(Around->getLoopPredecessor()->getTerminator());
    if (!List)
      List = createEntrySlot(B, B.getPtrTy());
    Value *Distance = Derivatives.Runtime.call(
        B, RuntimeFn::FindZeros,
        {List, Base, Needs, B.getInt1(Written.contains(familyOf(Shadow)))});
    // Through an integer, since the result may point into another object.
    B.SetInsertPoint(At);
    return B.CreateIntToPtr(B.CreateAdd(B.CreatePtrToInt(Shadow, B.getInt64Ty()), Distance),
                            Shadow->getType());
  }

  void rewrite(Use &U) {
    auto *By = cast<Instruction>(U.getUser());
    if (isa<LoadInst>(By) && !Written.contains(familyOf(U))) {
      Value *IsZero = isConstant(U);
      Value *Chosen = SelectInst::Create(IsZero, Constant::getNullValue(By->getType()), By, "",
                                         std::next(By->getIterator()));
      return By->replaceUsesWithIf(Chosen, [&](Use &Each) { return Each.getUser() != Chosen; });
    }
    auto *Phi = dyn_cast<PHINode>(By);
    if (!Phi)
      return U.set(redirected(U, By));
    // A block that comes twice must bring one value.
    BasicBlock *From = Phi->getIncomingBlock(U);
    if (Shadows.contains(U))
      Phi->setIncomingValueForBlock(From, redirected(U, From->getTerminator()));
  }

  /// The zeros have no shadow of their own for an outer derivative.
  void finish() {
    for (const auto &[Condition, At] : Traps) {
      IRBuilder<> B(SplitBlockAndInsertIfThen(Condition, At, /*Unreachable=*/true));
      const std::string Text =
          "the tangent rule '" + sourceName(Rule) +
          "' writes to the shadow of a constant pointer or hands it on, and is itself "
          "differentiated; have it skip a shadow that equals its primal";
      Derivatives.Runtime.call(B, RuntimeFn::Trap, {B.CreateGlobalString(Text, "ligase.refusal")});
    }
    if (List) {
      IRBuilder<>(List->getNextNode()).CreateStore(Constant::getNullValue(List->getType()), List);
      Function *Personality = F.getParent()->getFunction("__gxx_personality_v0");
      if (Personality && !F.hasPersonalityFn())
        F.setPersonalityFn(Personality);
      EscapeEnumerator Exits(F, "", /*HandleExceptions=*/Personality);
      while (IRBuilder<> *B = Exits.Next())
        Derivatives.Runtime.call(*B, RuntimeFn::ReleaseZeros, {List});
    }
    Derivatives.Analyses.invalidate(F, PreservedAnalyses::none());
  }

  DerivativeSet &Derivatives;
  Function &Rule, &F;
  SmallVector<Value *> PrimalRoots, ShadowRoots;
  PointerSet Primals, Shadows;
  /// Shadows that come from one parameter, or that meet.
  EquivalenceClasses<Value *> Families;
  /// The families that the rule may write to, and those whose pointers it may change.
  SmallPtrSet<Value *, 4> Written, Relinked;
  DenseMap<Value *, Value *> PrimalOf, IsConstant;
  LoopInfo Loops;
  /// The runtime's list of the zeros that this call has been given.
  AllocaInst *List = nullptr;
  SmallVector<std::pair<Value *, Instruction *>> Traps;
};

} // namespace

/// The rules of Ligase's own headers test each shadow, and need no copy.
Function &ligase::withZeroShadows(DerivativeSet &Derivatives, Function &Rule) {
  const bool HasPointers =
      any_of(Rule.getFunctionType()->params(), std::mem_fn(&Type::isPointerTy));
  return HasPointers && !isGlue(Rule.getName()) ? ZeroShadows(Derivatives, Rule).build() : Rule;
}
