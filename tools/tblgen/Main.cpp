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

using namespace ligase::tblgen;

using Backend = void (*)(const RecordKeeper &, raw_ostream &);

int main(int Count, char **Words) {
  const InitLLVM Setup(Count, Words);
  cl::opt<Backend> Chosen(cl::desc("What to print:"), cl::Required);
  const auto Offer = [&](StringRef Name, Backend Print, StringRef Help) {
    Chosen.getParser().addLiteralOption(Name, Print, Help);
  };
  Offer("gen-rules", printRules, "Both modes of each routine and its entry points, as C++");
  Offer("gen-library", printLibrary, "The routines that the runtime may call");
  Offer("gen-routine-table", printRoutineTable, "The signatures, for the pass");
  Offer("gen-function-table", printFunctionTable, "The scalar functions, for the pass");
  Offer("gen-signatures", printSignatures, "The signatures, as JSON");
  Offer("gen-manual", printManual, "The page of the manual that lists the routines");
  cl::ParseCommandLineOptions(Count, Words);
  return TableGenMain(Words[0], [&](raw_ostream &OS, const RecordKeeper &Records) {
    Chosen.getValue()(Records, OS);
    return false;
  });
}
