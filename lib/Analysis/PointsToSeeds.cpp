// The addresses that a request starts from: its arguments, and the constants and globals it names.
#include "Analysis/PointsToSolver.h"
#include "Support/Options.h"

using namespace ligase;

PointsToInfo::Solver::Solver(PointsToInfo &Result, const PreparedProgram &P)
    : Objects(Result.Objects), Result(Result), P(P) {
  for (const unsigned Foreign : seq_inclusive(0U, unsigned(Kind::Distance)))
    objectAt(nullptr, Kind(Foreign));
  seedArguments();
  P.forEachInstruction([this](Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    for (Value *Operand : I.operand_values())
      if (auto *Fixed = dyn_cast<Constant>(Operand);
          Fixed && (!Call || Operand != Call->getCalledOperand()))
        seedConstant(*Fixed);
  });
}

void PointsToInfo::Solver::seedArguments() {
  MutableArrayRef<Argument> Parameters(P.root().arg_begin(), P.root().arg_end());
  if (hasHiddenResult(*P.Req.Target))
    add(takeFirst(Parameters),
        placeholder(P.Req.IsResultActive ? Kind::Duplicated : Kind::Constant));
  for (const auto &[Parameter, Given] : zip(Parameters, P.Req.Arguments))
    add(Parameter, placeholder(!Given.Shadows.empty()                            ? Kind::Duplicated
                               : Given.Is == RequestArgument::Activity::Unmarked ? Kind::Unmarked
                                                                                 : Kind::Constant));
}

MemoryObject::Kind PointsToInfo::Solver::kindOf(const GlobalVariable &G) const {
  if (G.isConstant())
    return Kind::ReadOnly;
  if (G.isDeclaration() &&
      is_contained({"signgam", "timezone", "daylight", "tzname", "stdin", "stdout", "stderr",
                    "_ZSt3cin", "_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"},
                   G.getName()))
    return Kind::Library;
  const bool HasShadow = G.hasMetadata(ShadowMetadata) || P.Req.argumentIn(&G);
  return G.hasMetadata(InactiveAttribute) || (options::areGlobalsInactive() && !HasShadow)
             ? Kind::Inactive
             : Kind::Global;
}

void PointsToInfo::Solver::seedConstant(Constant &C) {
  if (isa<ConstantData>(C) || !Seeded.insert(&C).second)
    return;
  if (auto *Alias = dyn_cast<GlobalAlias>(&C)) {
    seedConstant(*Alias->getAliasee());
    return flow(C, Alias->getAliasee());
  }
  if (isa<GlobalValue>(C)) {
    auto *Variable = dyn_cast<GlobalVariable>(&C);
    const ObjectId Id = objectAt(&C, Variable ? kindOf(*Variable) : Kind::ReadOnly);
    add(C, Id);
    if (Variable && Variable->hasInitializer())
      seedInitializer(Id, *Variable->getInitializer(), 0);
    return;
  }
  const auto *Step = dyn_cast<GEPOperator>(&C);
  for (Value *Operand : C.operand_values())
    if (auto *Inner = dyn_cast<Constant>(Operand)) {
      seedConstant(*Inner);
      flow(C, Inner, Step ? offsetOf(*Step) : C.getNumOperands() == 2 ? EveryWord : Offset());
    }
}

void PointsToInfo::Solver::seedInitializer(ObjectId Id, Constant &Part, int64_t At) {
  if (!isa<ConstantAggregate>(Part)) {
    seedConstant(Part);
    return hold(Id, Pointee{Id, {At, 0}}.words(bytesOf(Part)), Result.of(&Part));
  }
  auto *Struct = dyn_cast<StructType>(Part.getType());
  for (const auto [I, Member] : enumerate(Part.operand_values()))
    seedInitializer(Id, *cast<Constant>(Member),
                    At + int64_t(Struct ? P.Layout.getStructLayout(Struct)->getElementOffset(I)
                                        : I * P.Layout.getTypeAllocSize(Member->getType())));
}
