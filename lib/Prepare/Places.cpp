#include "Prepare/Places.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace ligase;

std::string ligase::lineOf(const DILocation &Where) {
  return (Where.getFilename() + ":" + Twine(Where.getLine()) + ":" + Twine(Where.getColumn()))
      .str();
}

std::string ligase::placeOf(const Instruction &I) {
  if (const DILocation *Where = I.getDebugLoc())
    return lineOf(*Where);
  const MDNode *Origin = I.getMetadata(OriginMetadata);
  return "in '" +
         (Origin ? cast<MDString>(Origin->getOperand(0))->getString().str()
                 : sourceName(*I.getFunction())) +
         "'";
}

std::string ligase::describeWrite(const PreparedProgram &Program, const Instruction &I) {
  if (&I == Program.Req.Call)
    return "the caller may overwrite it between the two halves";
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? calleeOf(*Call) : nullptr;
  const std::string What = isa<MemIntrinsic>(I) ? "a move of memory"
                           : Callee             ? "the call of '" + sourceName(*Callee) + "'"
                                                : std::string("the ") + I.getOpcodeName();
  return What + (I.getDebugLoc() ? " at " : " ") + placeOf(I) + " may overwrite it";
}
