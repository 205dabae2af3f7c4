#include "Emit/Gathers.h"

using namespace ligase;

static Value *valueIn(IRBuilderBase &B, AllocaInst *Variable) {
  return B.CreateLoad(Variable->getAllocatedType(), Variable);
}

static void clear(IRBuilderBase &B, AllocaInst *Variable) {
  B.CreateStore(Constant::getNullValue(Variable->getAllocatedType()), Variable);
}

void Gathers::add(const Loop &L, ArrayRef<Stencil> Stencils) {
  for (const Stencil &Each : Stencils) {
    Gather &Added = OfLoop[&L].emplace_back(Gather{Each, {}});
    R.S.forEachLane([&] {
      SmallVector<AllocaInst *, 4> &Variables = Added.Variables.emplace_back();
      for (const auto &[Lead, Load] : Each.Loads) {
        while (int64_t(Variables.size()) <= Lead)
          Variables.push_back(createEntrySlot(R.B, Load->getType()));
        VariableOf[{Load, R.S.Lane}] = Variables.back();
      }
    });
  }
}

bool Gathers::take(const LoadInst &Load, Value *Share) {
  AllocaInst *Variable = VariableOf.lookup({&Load, R.S.Lane});
  if (Variable)
    R.B.CreateStore(R.add(Load, valueIn(R.B, Variable), Share), Variable);
  return Variable;
}

void Gathers::forEachLane(const Loop &L,
                          function_ref<void(const Stencil &, ArrayRef<AllocaInst *>)> Visit) {
  if (const auto Found = OfLoop.find(&L); Found != OfLoop.end())
    for (const Gather &Each : Found->second)
      R.S.forEachLane([&] { Visit(Each.Of, Each.Variables[R.S.Lane]); });
}

void Gathers::enterLoop(const Loop &L) {
  forEachLane(L, [this](const Stencil &, ArrayRef<AllocaInst *> Variables) {
    for (AllocaInst *Variable : Variables)
      clear(R.B, Variable);
  });
}

void Gathers::endIteration(const Loop &L) {
  forEachLane(L, [this](const Stencil &Of, ArrayRef<AllocaInst *> Variables) {
    R.addToShadow(*Of.Loads.front().second, valueIn(R.B, Variables.front()));
    for (const auto [Earlier, Later] : zip(Variables, drop_begin(Variables)))
      R.B.CreateStore(valueIn(R.B, Later), Earlier);
    clear(R.B, Variables.back());
  });
}

/// An entry in a gap is found from the next load.
void Gathers::leaveLoop(const Loop &L) {
  forEachLane(L, [this](const Stencil &Of, ArrayRef<AllocaInst *> Variables) {
    int64_t Done = 0;
    for (const auto &[Lead, Load] : Of.Loads)
      for (; Done < Lead; ++Done)
        R.addToShadow(*Load, valueIn(R.B, Variables[Done]), (Done + 1 - Lead) * Of.Stride);
  });
}
