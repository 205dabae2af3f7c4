#include "Emit/Diagnostics.h"
#include "Prepare/Places.h"
#include "Support/Options.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticHandler.h"

using namespace ligase;

std::string ligase::describeTarget(const Function &Target) {
  return isGlue(Target.getName()) ? "the function" : "'" + sourceName(Target) + "'";
}

std::string ligase::cannotDifferentiate(const Function &Target, Mode Direction) {
  return "cannot differentiate " + describeTarget(Target) + " in " +
         (Direction == Mode::Forward ? "forward" : "reverse") + " mode";
}

std::string ligase::prefixOf(const Request &R) {
  const DILocation *Where = R.Call->getDebugLoc();
  return Where ? lineOf(*Where) + ": " : "";
}

/// A note for each call on the way down, inlined or not, and then the cause.
std::string DiagnosticList::notes(const Instruction &I, const Twine &Cause) const {
  std::string Text = "\n" + placeOf(I) + ": note: " + Cause.str();
  const auto Through = [&](const std::string &Place, const std::string &Callee, StringRef Symbol) {
    if (!isGlue(Symbol))
      Text.insert(0, "\n" + Place + ": note: through this call to '" + Callee + "'");
  };
  SmallPtrSet<const Function *, 8> Seen;
  for (const Instruction *At = &I; At && Seen.insert(At->getFunction()).second;) {
    for (const DILocation *Inner = At->getDebugLoc(); Inner && Inner->getInlinedAt();
         Inner = Inner->getInlinedAt())
      Through(lineOf(*Inner->getInlinedAt()), Inner->getScope()->getSubprogram()->getName().str(),
              Inner->getSubprogramLinkageName());
    const Function &Callee = *At->getFunction();
    At = Info.Certainty.callOf(Callee);
    if (At && (At->getDebugLoc() || At->getMetadata(OriginMetadata)))
      Through(placeOf(*At), sourceName(Callee), Callee.getName());
  }
  return Text;
}

std::string DiagnosticList::trapText(const Instruction &I, const Twine &Cause) const {
  const Request &R = Info.Program.Req;
  return prefixOf(R) + cannotDifferentiate(*R.Target, R.Direction) + notes(I, Cause);
}

std::string DiagnosticList::refuse(const Instruction &I, const Twine &Cause, bool IsSurelyActive,
                                   StringRef Subject) {
  const Request &R = Info.Program.Req;
  const bool IsSure = IsSurelyActive && Info.Certainty.isSureToRun(I) && !options::defersRefusals();
  if (ToldCauses.insert((IsSure ? "!" : "?") + (Subject.empty() ? Cause.str() : Subject.str()))
          .second)
    Messages.push_back(
        {IsSure ? Message::Severity::Error : Message::Severity::Warning,
         cannotDifferentiate(*R.Target, R.Direction) +
             (IsSure ? "" : " if the code below runs on active data; the program then stops") +
             notes(I, Cause),
         {}});
  return trapText(I, Cause);
}

void DiagnosticList::warn(const Instruction &I, const Twine &Cause) {
  if (ToldCauses.insert(Cause.str()).second)
    Messages.push_back({Message::Severity::Warning,
                        "the derivative of " + describeTarget(*Info.Program.Req.Target) +
                            " may be incomplete" + notes(I, Cause),
                        {}});
}

bool DiagnosticList::wantsRemarks() const {
  LLVMContext &Ctx = Info.Program.root().getContext();
  return Ctx.getLLVMRemarkStreamer() || Ctx.getDiagHandlerPtr()->isPassedOptRemarkEnabled("ligase");
}

void DiagnosticList::remark(const Instruction &I, const Twine &Text, uint64_t Bytes) {
  Messages.push_back({Message::Severity::Remark, Text.str(), I.getDebugLoc(), Bytes});
}
