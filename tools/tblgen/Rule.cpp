#include "Rule.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

using namespace ligase::tblgen;
using Op = Expr::Op;

static constexpr ArgumentSet Always = ~ArgumentSet(0);

static cl::opt<std::string> Family("family", cl::desc("Print only the routines of NAME.td"),
                                   cl::value_desc("NAME"));

/// A condition that only the call's outcome settles cannot spare a copy made before it.
Need::Path Rule::extended(Need::Path Taken, const ExprRef &Condition, bool Holds) const {
  if (!Condition->any([this](const Expr &X) {
        return X.Kind == Op::Integer ? !Sig[X.Index].isSetting() : !X.IsInteger;
      }))
    Taken.emplace_back(Condition, Holds);
  return Taken;
}

void Rule::need(const ExprRef &E, ArgumentSet Guard, const Need::Path &Taken) {
  if (!E)
    return;
  if (E->Kind == Op::Wanted)
    Optional |= 1U << E->Index;
  if (E->Kind == Op::Before || E->Kind == Op::After) {
    Need &Known = (E->Kind == Op::Before ? NeedsBefore : NeedsAfter)[E->Index];
    // An output that is not active is lent a shadow, so its steps run all the same.
    Known.Guard |= Guard & Sig.outputs() ? Always : Guard;
    if (!is_contained(Known.Paths, Taken))
      Known.Paths.push_back(Taken);
  }
  for (const auto [I, Operand] : enumerate(E->Operands))
    need(Operand, Guard,
         E->Kind == Op::Pick && I > 0 ? extended(Taken, E->Operands[0], I == 1) : Taken);
}

void Rule::need(const Program &Steps, const Need::Path &Taken) {
  for (const Step &S : Steps.Steps) {
    if (S.Kind == Step::Op::Solve && S.Matrix->viewed().Kind == Op::Before)
      Divisors |= 1U << S.Matrix->viewed().Index;
    for (const ExprRef &E : {S.Target, S.Factor, S.Matrix, S.Source, S.Call})
      need(E, S.Guard ? S.Guard : Always, Taken);
    for (const auto [I, Branch] : enumerate(S.Branches))
      need(Branch, extended(Taken, S.Call, I == 0));
  }
}

/// A step may set only part of its target, so nothing is ever forgotten.
void Rule::findSources(const Program &Steps, DenseMap<int64_t, ArgumentSet> &OfTemporary) {
  const auto Of = [&](const ExprRef &E) -> ArgumentSet & {
    const Expr &Memory = E->viewed();
    return Memory.Kind == Op::Temporary ? OfTemporary[Memory.Index] : Sources[Memory.Index];
  };
  for (const Step &S : Steps.Steps) {
    for (const Program &Branch : S.Branches)
      findSources(Branch, OfTemporary);
    if (S.Source) {
      const ArgumentSet Flowing = Of(S.Source);
      Of(S.Target) |= Flowing;
    }
    if (S.Kind != Step::Op::Run)
      continue;
    const SmallVector<ExprRef> Changed = to_vector(
        make_filter_range(S.Call->Operands, [](const ExprRef &X) { return X->isLinear(); }));
    ArgumentSet Flowing = 0;
    for (const ExprRef &X : Changed)
      Flowing |= Of(X);
    for (const ExprRef &X : Changed)
      Of(X) |= Flowing;
  }
}

static Program lowerWhole(const Signature &Sig, StringRef Field) {
  const Formula Whole = parseFormula(Sig, Field);
  for (const auto [I, A] : enumerate(Sig.Arguments))
    Place(*Sig.Def, Field)
        .require(!A.isOutput() || Whole.Assigned >> I & 1,
                 "the output '$" + A.Name + "' is given no tangent");
  return Program::lower(Whole);
}

void Rule::readFusion(const Record &Def) {
  const Place At(Def, "factors");
  const DagInit &Dag = *Def.getValueAsDag("factors");
  const bool HasTaus = Dag.getNumArgs() > 2;
  At.requireOperands(Dag, 2 + HasTaus);
  const auto *Turned = dyn_cast<DagInit>(Dag.getArg(0));
  At.require(!Turned || (At.operatorOf(*Turned).getName() == "H" && Turned->getNumArgs() == 1),
             "the factors are an operand, or 'H' of one");
  const unsigned Matrix = Sig.named(Turned ? *Turned : Dag, 0, At);
  const bool Makes = Sig[Matrix].Writes;
  At.require(Sig.info() && At.operatorOf(Dag).getName() == (Makes ? "Makes" : "Takes"),
             "a routine with Info 'Makes' factors that it writes, and 'Takes' those that it reads");
  Factors = {Matrix, HasTaus ? std::optional(Sig.named(Dag, 2, At)) : std::nullopt, Makes,
             Turned != nullptr, parseOperand(Sig, Dag, 1, At)};
  if (!Makes || !Def.getValueAsListInit("fused")->empty())
    need(Fused.emplace(lowerWhole(Sig, "fused")), {});
}

void Rule::readVectors(const Record &Def) {
  const DagInit &Dag = *Def.getValueAsDag("vectors");
  for (unsigned I = 0; I < Dag.getNumArgs(); ++I)
    Vectors |= 1U << Sig.named(Dag, I, Place(Def, "vectors"));
  const Place At(Def, "hasCloseValues");
  HasCloseValues = parseExpression(Sig, *Def.getValueAsDag("hasCloseValues"), At);
  At.require(HasCloseValues->IsInteger, "'hasCloseValues' is a condition");
}

Rule::Rule(const Record &Def)
    : Sig(Def), Tangent(lowerWhole(Sig, "tangent")), NeedsBefore(Sig.Arguments.size()),
      NeedsAfter(Sig.Arguments.size()) {
  Place(Def).require(!Def.isValueUnset("summary"), "the record has no 'summary'");
  if (!Def.getValueAsListInit("tuned")->empty())
    Tuned = lowerWhole(Sig, "tuned");
  if (!Def.getValueAsListInit("tangentOnFailure")->empty()) {
    Place(Def, "tangentOnFailure").require(Sig.info(), "a routine without Info cannot fail");
    TangentOnFailure = Program::lower(parseFormula(Sig, "tangentOnFailure"));
  }
  if (!Def.isValueUnset("factors"))
    readFusion(Def);
  readVectors(Def);
  if (!Def.isValueUnset("forms")) {
    const Place At(Def, "forms");
    const DagInit &Dag = *Def.getValueAsDag("forms");
    for (unsigned I = 1; I < Dag.getNumArgs(); ++I)
      Forms.push_back(Sig.named(Dag, I, At));
    At.require(!Forms.empty(), "'Forms' takes the clusters and at least one array");
    Clusters = parseOperand(Sig, Dag, 0, At);
  }
  if (!Def.isValueUnset("returnsEarly")) {
    const Place At(Def, "returnsEarly");
    ReturnsEarly = parseExpression(Sig, *Def.getValueAsDag("returnsEarly"), At);
    At.require(ReturnsEarly->IsInteger, "'returnsEarly' is a condition");
  }

  for (const auto [I, A] : enumerate(Sig.Arguments)) {
    Sources.push_back(ArgumentSet(A.isOperand() && A.Reads) << I);
    need(A.OnEntry, Always, {});
  }
  for (const Program *Steps :
       {Tuned ? &*Tuned : &Tangent, TangentOnFailure ? &*TangentOnFailure : nullptr})
    if (DenseMap<int64_t, ArgumentSet> OfTemporary; Steps) {
      need(*Steps, {});
      findSources(*Steps, OfTemporary);
    }
  for (const auto [I, A] : enumerate(Sig.Arguments)) {
    if (A.isOutput() && Def.getValueAsBit("isEstimate"))
      NeedsAfter[I].Guard = Always;
    Anchors |= ArgumentSet(TangentOnFailure && A.isOutput() && NeedsAfter[I].Guard == Always) << I;
  }
  // A weight decides whether its arrays are saved.
  for (const auto [I, A] : enumerate(Sig.Arguments))
    if (A.Weight)
      NeedsBefore[*A.Weight].Guard |= NeedsBefore[I].Guard | NeedsAfter[I].Guard;
}

std::vector<const Record *> ligase::tblgen::inSourceOrder(const RecordKeeper &Records,
                                                          StringRef Class) {
  const auto All = Records.getAllDerivedDefinitions(Class);
  std::vector<const Record *> Found(All.begin(), All.end());
  sort(Found, LessRecordByID());
  return Found;
}

static StringRef familyOf(const Record &Def) {
  const unsigned Buffer = SrcMgr.FindBufferContainingLoc(Def.getLoc().front());
  return sys::path::stem(SrcMgr.getMemoryBuffer(Buffer)->getBufferIdentifier());
}

std::vector<Rule> Rule::readAll(const RecordKeeper &Records) {
  std::vector<Rule> Rules;
  for (const Record *Def : inSourceOrder(Records, "Routine"))
    if (Family.empty() || familyOf(*Def) == Family)
      Rules.emplace_back(*Def);
  return Rules;
}
