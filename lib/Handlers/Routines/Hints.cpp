#include "Handlers/Routines/Hints.h"
#include "Analysis/Reflectors.h"
#include "Prepare/Norms.h"

using namespace ligase;

static SmallVector<OperandHint, 1> findSchurHints(ForwardSweep &S, CallBase &Call,
                                                  const FormReads &Forms) {
  SmallVector<OperandHint, 1> Found;
  for (const unsigned I : seq<unsigned>(S.Info.Program.meaning(Call).Routine->Slots.size()))
    if (const FormUse *Use = Forms.useOf(Call, I)) {
      if (S.isNested())
        handOnFormUse(*cast<CallBase>(S.primal(&Call)), I, Use->Bits);
      Found.push_back({I, Use->Bits});
    }
  return Found;
}

SmallVector<OperandHint, 1> ligase::findHints(ForwardSweep &S, CallBase &Call,
                                              const FormReads &Forms) {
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
  return findSchurHints(S, Call, Forms);
}
