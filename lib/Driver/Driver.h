// Answers one request: prepares, analyses and differentiates what it reaches.
#ifndef LIGASE_DRIVER_DRIVER_H
#define LIGASE_DRIVER_DRIVER_H

#include "Analysis/ModuleEscapes.h"
#include "Emit/Diagnostics.h"
#include "Support/Options.h"

namespace ligase {

struct Driver {
  /// The function that the request is to call, with its `operands`. Null if the request may need
  /// code from other modules, and is left for the linker.
  Function *answer(const Request &R, RuntimeLinker &Runtime);

  FunctionAnalysisManager &Analyses;
  ModuleEscapes &Escapes;
  bool MayWait;
  /// Is given the request that a message is about, which may be an inner one.
  function_ref<void(const Request &, const Message &)> Tell;
  /// What is printed beside what the options ask for.
  std::optional<Stage> Printed;
  /// The requests that are being answered, the outermost first.
  SmallVector<const Request *> Open = {};

private:
  /// Standard error after a heading, or null if `Wanted` is not printed.
  raw_ostream *streamFor(Stage Wanted, const Request &R) const;
  void printAnalyses(const RequestInfo &Info) const;
  bool answerInner(CallBase &Call, RuntimeLinker &Outer);
};

} // namespace ligase

#endif
