#include "Emit/Report.h"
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

static std::string lineOf(const DILocation &Where) {
  return (Where.getFilename() + ":" + Twine(Where.getLine()) + ":" + Twine(Where.getColumn()))
      .str();
}

std::string ligase::prefixOf(const Request &R) {
  const DILocation *Where = R.Call->getDebugLoc();
  return Where ? lineOf(*Where) + ": " : "";
}

/// A line if there is one, and otherwise the function that `I` was written in.
static std::string placeOf(const Instruction &I) {
  if (const DILocation *Where = I.getDebugLoc())
    return lineOf(*Where);
  const MDNode *Origin = I.getMetadata(OriginMetadata);
  return "in '" +
         (Origin ? cast<MDString>(Origin->getOperand(0))->getString().str()
                 : sourceName(*I.getFunction())) +
         "'";
}

std::string Report::describeWrite(const Instruction &I) const {
  if (&I == Info.Program.Req.Call)
    return "the caller may overwrite it between the two halves";
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? calleeOf(*Call) : nullptr;
  const std::string What = isa<MemIntrinsic>(I) ? "a move of memory"
                           : Callee             ? "the call of '" + sourceName(*Callee) + "'"
                                                : std::string("the ") + I.getOpcodeName();
  return What + (I.getDebugLoc() ? " at " : " ") + placeOf(I) + " may overwrite it";
}

/// A note for each call on the way down, inlined or not, and then the cause.
std::string Report::notes(const Instruction &I, const Twine &Cause) const {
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

std::string Report::trapText(const Instruction &I, const Twine &Cause) const {
  const Request &R = Info.Program.Req;
  return prefixOf(R) + cannotDifferentiate(*R.Target, R.Direction) + notes(I, Cause);
}

std::string Report::refuse(const Instruction &I, const Twine &Cause, bool IsSurelyActive,
                           StringRef Subject) {
  const Request &R = Info.Program.Req;
  const bool IsSure = IsSurelyActive && Info.Certainty.isSureToRun(I) && !options::defersRefusals();
  if (Told.insert((IsSure ? "!" : "?") + (Subject.empty() ? Cause.str() : Subject.str())).second)
    Messages.push_back(
        {IsSure ? Message::Severity::Error : Message::Severity::Warning,
         cannotDifferentiate(*R.Target, R.Direction) +
             (IsSure ? "" : " if the code below runs on active data; the program then stops") +
             notes(I, Cause),
         {}});
  return trapText(I, Cause);
}

void Report::warn(const Instruction &I, const Twine &Cause) {
  if (Told.insert(Cause.str()).second)
    Messages.push_back({Message::Severity::Warning,
                        "the derivative of " + describeTarget(*Info.Program.Req.Target) +
                            " may be incomplete" + notes(I, Cause),
                        {}});
}

bool Report::wantsRemarks() const {
  LLVMContext &Ctx = Info.Program.root().getContext();
  return Ctx.getLLVMRemarkStreamer() || Ctx.getDiagHandlerPtr()->isPassedOptRemarkEnabled("ligase");
}

void Report::remark(const Instruction &I, const Twine &Text, uint64_t Bytes) {
  Messages.push_back({Message::Severity::Remark, Text.str(), I.getDebugLoc(), Bytes});
}
