#include "PuttingOff.h"

using namespace ligase::tblgen;

static bool isShadow(const ExprRef &E) {
  return is_contained({Expr::Op::Tangent, Expr::Op::TangentAfter}, E->viewed().Kind);
}

bool ligase::tblgen::canJoinLanes(const Step &S) {
  return is_contained({Step::Op::AddProduct, Step::Op::Multiply, Step::Op::Solve}, S.Kind) &&
         is_contained({Expr::Op::Before, Expr::Op::After}, S.Matrix->viewed().Kind) &&
         isShadow(S.Target) && (!S.Source || isShadow(S.Source));
}

std::optional<unsigned> ligase::tblgen::operandSummedInto(const Step &S, const Signature &Sig) {
  if (S.Kind != Step::Op::AddProduct || !isShadow(S.Target))
    return std::nullopt;
  const auto Position = unsigned(S.Target->viewed().Index);
  return Sig[Position].Writes ? std::nullopt : std::optional(Position);
}

bool ligase::tblgen::isStaged(const Signature &Sig, const Argument &A) {
  return A.isOperand() && (A.Role == "Scalar" || A.holds() != "Number" || !A.stagedBy().empty() ||
                           Sig.Def->getValueAsBit("isExtended"));
}

static bool holdsOfAnyPart(const Program &Whole, function_ref<bool(const Program &)> Holds) {
  return Holds(Whole) || any_of(Whole.Steps, [&](const Step &S) {
           return any_of(S.Branches,
                         [&](const Program &Part) { return holdsOfAnyPart(Part, Holds); });
         });
}

bool ligase::tblgen::putsOffSteps(const Rule &R) {
  const auto HoldsOfAny = [&](function_ref<bool(const Program &)> Holds) {
    return holdsOfAnyPart(R.Tangent, Holds) ||
           any_of(ArrayRef{&R.Tuned, &R.TangentOnFailure, &R.Fused},
                  [&](const auto *Case) { return *Case && holdsOfAnyPart(**Case, Holds); });
  };
  const auto IsCopied = [&](const Argument &A) { return A.Role == "Array" && isStaged(R.Sig, A); };
  return !R.Sig.mayOverlap() && !R.Sig.Def->getValueAsBit("isOutlined") &&
         none_of(R.Sig.Arguments, IsCopied) &&
         !HoldsOfAny([](const Program &Part) { return !Part.Temporaries.empty(); }) &&
         HoldsOfAny([](const Program &Part) { return any_of(Part.Steps, canJoinLanes); });
}
