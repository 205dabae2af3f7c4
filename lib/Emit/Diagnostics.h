// What the user is told about one request: refusals, warnings and remarks.
#ifndef LIGASE_EMIT_DIAGNOSTICS_H
#define LIGASE_EMIT_DIAGNOSTICS_H

#include "Analysis/RequestInfo.h"

namespace ligase {

struct Message {
  enum class Severity : uint8_t { Error, Warning, Remark };

  Severity Is;
  std::string Text;
  /// Where a remark belongs. Errors and warnings are at the request.
  DebugLoc At;
  /// What a remark is about, if that is known.
  uint64_t Bytes = 0;
};

/// A function that is differentiated, in the user's terms.
std::string describeTarget(const Function &Target);
/// The line of a request and a colon, if it has one.
std::string prefixOf(const Request &R);
/// The first line of every refusal of `Target`.
std::string cannotDifferentiate(const Function &Target, Mode Direction);

class DiagnosticList {
public:
  explicit DiagnosticList(const RequestInfo &Info) : Info(Info) {}

  /// Records that `I` cannot be differentiated: as an error if it is sure to run on
  /// active data, and otherwise as a warning. Each cause is told once, and so are all that have
  /// the same `Subject`. Returns the text for the trap.
  std::string refuse(const Instruction &I, const Twine &Cause, bool IsSurelyActive,
                     StringRef Subject = "");
  /// The text of a refusal that is told only if the program gets there.
  std::string trapText(const Instruction &I, const Twine &Cause) const;

  void warn(const Instruction &I, const Twine &Cause);
  bool wantsRemarks() const;
  void remark(const Instruction &I, const Twine &Text, uint64_t Bytes = 0);

  SmallVector<Message, 0> Messages;

private:
  std::string notes(const Instruction &I, const Twine &Cause) const;

  const RequestInfo &Info;
  StringSet<> ToldCauses;
};

} // namespace ligase

#endif
