#include "Armadillo/Armadillo.h"
#include "Armadillo/Dense.h"
#include "Armadillo/Sparse.h"

using namespace ligase;

void ligase::guardArmadillo(Module &M) {
  const armadillo::Symbols Known = armadillo::findSymbols(M);
  if (Known.empty())
    return;
  armadillo::guardDenseMatrices(M, Known);
  armadillo::guardSparseMatrices(M, Known);
}

bool ligase::managesArmadillosMemory(StringRef Symbol) {
  return Symbol.consume_front("_ZN4arma") &&
         any_of(ArrayRef<StringRef>{"3MatI", "3ColI", "3RowI", "8arrayops"},
                [&](StringRef Class) { return Symbol.starts_with(Class); });
}
