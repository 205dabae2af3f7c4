// ligase-tblgen: turns the records in rules/ into C++.
//
//   Signature, Formula   read a record, and check names and linearity
//   Shapes               check sizes under every setting of the flags
//   Steps                lower the tangent to in-place steps, and transpose them
//   Rule                 find what each mode needs, and what depends on what
//   Spelling, Print*     write the result
#include "Rule.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/TableGen/Main.h"
#include "llvm/TableGen/TableGenBackend.h"

using namespace ligase::tblgen;

int main(int Count, char **Words) {
  const InitLLVM Setup(Count, Words);
  [[maybe_unused]] const TableGen::Emitter::Opt Backends[] = {
      {"gen-rules", printRules, "Both modes of each routine, as C++"},
      {"gen-entries", printEntries, "The list of routines in each precision"},
      {"gen-library", printLibrary, "The routines that the runtime may call"},
      {"gen-routine-table", printRoutineTable, "The signatures, for the pass"},
      {"gen-function-table", printFunctionTable, "The scalar functions, for the pass"},
      {"gen-signatures", printSignatures, "The signatures, as JSON"},
      {"gen-manual", printManual, "The page of the manual that lists the routines"},
  };
  cl::ParseCommandLineOptions(Count, Words);
  return TableGenMain(Words[0], TableGenMainFn());
}
