#include "Handlers/Routines/Selection.h"

using namespace ligase;

CallbackEffect ligase::effectOfSelection(const RequestInfo &Info, const Value &Pointer) {
  if (isa<Constant>(Pointer) || Info.PointsTo.of(&Pointer).empty())
    return effectOfCallback(Pointer);
  CallbackEffect Worst = CallbackEffect::None;
  for (const Pointee Each : Info.PointsTo.of(&Pointer)) {
    const Value *Site = Info.PointsTo[Each.Object].Site;
    Worst = std::max(Worst, isa_and_nonnull<Function>(Site) ? effectOfCallback(*Site)
                                                            : CallbackEffect::Unseen);
  }
  return Worst;
}

/// A variable of floats that the request uses, and that a function of another file can name.
static const Value *findSharedFloats(const PointsToInfo &PointsTo) {
  for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
    if (const auto *Global = dyn_cast_or_null<GlobalVariable>(PointsTo[Id].Site);
        Global && PointsTo[Id].Is == MemoryObject::Kind::Global && !Global->hasLocalLinkage() &&
        containsFloat(Global->getValueType()))
      return Global;
  return nullptr;
}

void ligase::checkSelection(ForwardSweep &S, CallBase &Call, const Value &Pointer) {
  const CallbackEffect Effect = effectOfSelection(S.Info, Pointer);
  const std::string Subject =
      "the function that selects eigenvalues for '" + sourceName(*calleeOf(Call)) + "' ";
  if (Effect == CallbackEffect::StoresFloats)
    S.refuse(Call, Subject + "may store them, and they would lose their derivatives; use those "
                             "that the routine returns, or mark the function inactive");
  else if (const Value *Shared =
               Effect == CallbackEffect::Unseen ? findSharedFloats(S.Info.PointsTo) : nullptr)
    S.refuse(Call, Subject + "has code that is out of sight, and may write to '" +
                       sourceName(*Shared) +
                       "'; define it in this file, build with -flto, or mark it inactive");
}
