#include "Handlers/Routines/Hints.h"
#include "Analysis/Reflectors.h"
#include "Prepare/Norms.h"

using namespace ligase;

std::optional<OperandHint> ligase::findHint(ForwardSweep &S, CallBase &Call) {
  if (const std::optional<TausRead> Taus = findTausRead(S.Info, Call)) {
    if (Taus->From == rt::Provenance::Factorisation && S.isNested())
      cast<CallBase>(S.primal(&Call))
          ->addFnAttr(Attribute::get(Call.getContext(), FactorisedAttribute));
    return OperandHint{Taus->Position, int64_t(Taus->From)};
  }
  if (const rt::NormAspect Aspect = aspectOf(Call); Aspect != rt::NormAspect::Itself)
    for (const auto [I, Formal] :
         enumerate(S.Info.Program.meaning(Call).Routine->Callee->Parameters))
      if (Formal.Kind == Parameter::Role::Array)
        return OperandHint{unsigned(I), int64_t(Aspect)};
  return std::nullopt;
}
