// Has a forward sweep tell the user where its path has hung on a test for equality that is open.
#include "Emit/ForwardSweep.h"
#include "Shortcuts/Settle.h"

using namespace ligase;

namespace {

class ShortcutHandler : public Handler {
public:
  using Handler::Handler;

  /// Each place sets a flag that is read on return, which lets its loop be vectorised.
  void endForwardSweep(ForwardSweep &S) override {
    MapVector<std::string, AllocaInst *, StringMap<unsigned>> Flags;
    const auto IsVaried = [&](const Value *V) { return S.Info.Activity.isVaried(V); };
    for (const Decision &Each : Decision::findAll(S.Info.Program.blocks(S.Prepared), IsVaried)) {
      IRBuilder<> B(S.Prepared.getContext());
      if (isa<BranchInst, SelectInst>(Each.user()))
        B.SetInsertPoint(cast<Instruction>(S.primal(&Each.user())));
      else
        S.moveAfter(B, cast<Instruction>(Each.condition()));
      AllocaInst *&Flag = Flags[Each.tests().front().place()];
      if (!Flag) {
        Flag = createEntrySlot(B, B.getInt1Ty());
        IRBuilder<>(Flag->getNextNode()).CreateStore(B.getFalse(), Flag);
      }
      Value *Hangs = Each.createHangsOnTests(B, [&](Value *V) { return S.primal(V); });
      B.CreateStore(B.CreateOr(B.CreateLoad(B.getInt1Ty(), Flag), Hangs), Flag);
      // An outer derivative need only look at the tests that are constant in this one.
      for (const EqualityTest &Test : Each.tests())
        if (const std::optional<EqualityTest> Own = EqualityTest::decode(*S.primal(Test.Compare)))
          Own->close();
    }
    for (BasicBlock &Block : *S.Derived.Forward)
      if (isa<ReturnInst, ResumeInst>(Block.getTerminator()))
        for (IRBuilder<> B(Block.getTerminator()); const auto &Each : Flags)
          S.onlyIf(B, B.CreateLoad(B.getInt1Ty(), Each.second),
                   [&] { createNote(B, Derivatives.Runtime, Each.first); });
  }
};

const RegisterHandler<ShortcutHandler> Shortcuts("shortcuts");

} // namespace
