#include "Analysis/Certainty.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/Dominators.h"

using namespace ligase;

namespace {

/// The shape of one function, as if the blocks that cannot return were not there.
/// LLVM's analyses run on a skeleton that has the live blocks alone.
class Shape {
public:
  Shape(const PreparedProgram &P, const Function &F)
      : Skeleton(Function::Create(FunctionType::get(Type::getVoidTy(F.getContext()), false),
                                  GlobalValue::InternalLinkage)) {
    for (const BasicBlock *Block : P.blocks(F))
      Bones[Block] = BasicBlock::Create(F.getContext(), "", Skeleton.get());
    for (const BasicBlock *Block : P.blocks(F)) {
      IRBuilder<> B(Bones[Block]);
      SwitchInst *Branch = nullptr;
      for (const BasicBlock *Next : successors(Block))
        if (BasicBlock *Bone = Bones.lookup(Next); Bone && Branch)
          Branch->addCase(B.getInt32(Branch->getNumCases()), Bone);
        else if (Bone)
          Branch = B.CreateSwitch(B.getInt32(0), Bone);
      if (!Branch)
        B.CreateRetVoid();
    }
    if (Skeleton->empty())
      return;
    Loops.analyze(DominatorTree(*Skeleton));
    After.recalculate(*Skeleton);
    After.updateDFSNumbers();
  }

  /// Whether `Later` runs whenever `Earlier` has.
  bool follows(const BasicBlock &Later, const BasicBlock &Earlier) const {
    return After.dominates(Bones.lookup(&Later), Bones.lookup(&Earlier));
  }

  /// Whether the use `U` happens whenever its value is computed in `From`.
  bool isSure(const Use &U, const BasicBlock &From) const {
    const auto *Phi = dyn_cast<PHINode>(U.getUser());
    if (!Phi)
      return follows(*cast<Instruction>(U.getUser())->getParent(), From);
    // A value that goes round a loop or out of it is used either way.
    const BasicBlock *Edge = Bones.lookup(Phi->getIncomingBlock(U)),
                     *To = Bones.lookup(Phi->getParent());
    const Loop *Around = Loops.getLoopFor(Edge);
    return follows(*Phi->getIncomingBlock(U), From) &&
           (Edge->getUniqueSuccessor() ||
            (Around && (To == Around->getHeader() || !Around->contains(To))));
  }

private:
  std::unique_ptr<Function> Skeleton;
  DenseMap<const BasicBlock *, BasicBlock *> Bones;
  LoopInfo Loops;
  PostDominatorTree After;
};

} // namespace

static bool chooses(const PreparedProgram &P, const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const MathFunction *Math = Call ? P.meaning(*Call).Math : nullptr;
  return isa<SelectInst, ExtractElementInst, ShuffleVectorInst>(I) || (Math && Math->chooses());
}

CertaintyInfo::CertaintyInfo(const PreparedProgram &P, const ActivityInfo &Activity) {
  std::map<const Function *, Shape> Shapes;
  for (Function *F : reverse(P.functions())) {
    const Shape &Own = Shapes.try_emplace(F, P, *F).first->second;
    const bool IsSure = F == &P.root() || (callOf(*F) && isSureToRun(*callOf(*F)));
    for (const BasicBlock *Block : P.blocks(*F))
      if (IsSure && Own.follows(*Block, F->getEntryBlock()))
        SureToRun.insert(Block);
    P.forEachInstruction(*F, [&](const Instruction &I) {
      const Function *Callee = P.preparedCallee(I);
      if (Callee &&
          (!callOf(*Callee) || (isSureToRun(I) && !isSureToRun(*callOf(*Callee)) && Callee != F)))
        Calls[Callee] = &I;
    });
  }

  // Start from "all is used", and withdraw that until it holds.
  DenseSet<const Function *> ResultUnused;
  const auto IsUsed = [&](const Value &V, const BasicBlock &From) {
    return any_of(V.uses(), [&](const Use &U) {
      const auto &By = *cast<Instruction>(U.getUser());
      if (!P.isLive(*By.getParent()) || chooses(P, By) ||
          !Shapes.at(From.getParent()).isSure(U, From))
        return false;
      if (const Function *Callee = P.preparedCallee(By))
        return Activity.isActive(Callee->getArg(U.getOperandNo())) &&
               !Unused.contains(Callee->getArg(U.getOperandNo()));
      if (isa<ReturnInst>(By))
        return !ResultUnused.contains(By.getFunction());
      return By.getType()->isVoidTy() || (Activity.isActive(&By) && !Unused.contains(&By));
    });
  };
  for (size_t Known = SIZE_MAX; Known != Unused.size() + ResultUnused.size();) {
    Known = Unused.size() + ResultUnused.size();
    for (const Function *F : reverse(P.functions())) {
      for (const BasicBlock *Block : reverse(P.blocks(*F)))
        for (const Instruction &I : reverse(*Block)) {
          if (Activity.isActive(&I) && !IsUsed(I, *Block))
            Unused.insert(&I);
          if (const Function *Callee = P.preparedCallee(I);
              Callee && (!Activity.isActive(&I) || Unused.contains(&I)))
            ResultUnused.insert(Callee);
        }
      for (const Argument &Parameter : F->args())
        if (Activity.isActive(&Parameter) && !IsUsed(Parameter, F->getEntryBlock()))
          Unused.insert(&Parameter);
    }
  }
}
