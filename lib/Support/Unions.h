// Which types of structures are unions?
//
// Only their names tell. The linker merges all types of one shape under one name, so each file that
// is compiled for it lists its unions, and a type that may be one gets such a name again.
#ifndef LIGASE_SUPPORT_UNIONS_H
#define LIGASE_SUPPORT_UNIONS_H

#include "Support/LLVM.h"

namespace ligase {

bool isUnion(const StructType &Ty);

void listUnionsForLinker(Module &M);
/// Returns whether there was a list.
bool renameListedUnions(Module &M);

} // namespace ligase

#endif
