// Which memory may other modules know?
//
// This looks at the whole module, so it runs only when it is first asked, and all requests share
// it. It knows the values that the module had then. Memory of unknown origin may be known.
#ifndef LIGASE_ANALYSIS_MODULEESCAPES_H
#define LIGASE_ANALYSIS_MODULEESCAPES_H

#include "Support/LLVM.h"

namespace ligase {

class ModuleEscapes {
public:
  explicit ModuleEscapes(Module &M);
  ~ModuleEscapes();

  /// Whether other modules may know any memory that `V` leads to.
  bool mayBeKnown(Value &V);

private:
  class Solver;

  Module &M;
  std::unique_ptr<Solver> Solution;
};

} // namespace ligase

#endif
