#include "Handlers/Routines/Hints.h"
#include "Analysis/Reflectors.h"
#include "Analysis/SchurForms.h"
#include "Prepare/Norms.h"

using namespace ligase;

/// An outer request would mistake the inner rules' use of a form for the program's. So the inner
/// one leaves what it found on the call, under this prefix and the operand's position.
static constexpr StringLiteral SchurUsePrefix = "ligase-schur-use-";

static SmallVector<OperandHint, 1> findSchurHints(ForwardSweep &S, CallBase &Call) {
  SmallVector<OperandHint, 1> Found;
  for (const unsigned I : seq<unsigned>(S.Info.Program.meaning(Call).Routine->Slots.size())) {
    std::optional<int64_t> Use = findSchurUse(S.Info, Call, I);
    if (!Use)
      continue;
    const std::string Mark = (SchurUsePrefix + Twine(I)).str();
    if (Call.hasFnAttr(Mark))
      *Use = (*Use & rt::MayBeDecomposed) | (Call.getFnAttr(Mark).getValueAsString()[0] - '0');
    if (S.isNested())
      cast<CallBase>(S.primal(&Call))
          ->addFnAttr(Attribute::get(Call.getContext(), Mark, std::string(1, char('0' + *Use))));
    Found.push_back({I, *Use});
  }
  return Found;
}

SmallVector<OperandHint, 1> ligase::findHints(ForwardSweep &S, CallBase &Call) {
  if (const std::optional<TausRead> Taus = findTausRead(S.Info, Call)) {
    if (Taus->From == rt::Provenance::Factorisation && S.isNested())
      cast<CallBase>(S.primal(&Call))
          ->addFnAttr(Attribute::get(Call.getContext(), FactorisedAttribute));
    return {{Taus->Position, int64_t(Taus->From)}};
  }
  if (const rt::NormAspect Aspect = aspectOf(Call); Aspect != rt::NormAspect::Itself)
    for (const auto [I, Formal] :
         enumerate(S.Info.Program.meaning(Call).Routine->Callee->Parameters))
      if (Formal.Kind == Parameter::Role::Array)
        return {{unsigned(I), int64_t(Aspect)}};
  return findSchurHints(S, Call);
}
