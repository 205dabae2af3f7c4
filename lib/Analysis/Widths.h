// Which floats does a value of floating-point type really hold?
//
// Vector code moves a pair of `float`s as one `double`, and sometimes a `double` as two `float`s.
// Adjoints must be added in the width that the program computes with. Values that are copies of
// each other form a web, and arithmetic on any of them decides for all. A web that only passes from
// memory to memory has the width of the arithmetic that it comes from or goes to. With evidence for
// both widths, or for none, a value is what its type says.
#ifndef LIGASE_ANALYSIS_WIDTHS_H
#define LIGASE_ANALYSIS_WIDTHS_H

#include "Analysis/BitFlow.h"

namespace ligase {

class Widths {
public:
  explicit Widths(const BitGraph &Graph);

  /// The scalar type of the floats in `V`, which is a float or a vector of them.
  Type *of(const Value &V) const {
    Type *Held = Disguised.lookup(&V);
    return Held ? Held : V.getType()->getScalarType();
  }

private:
  DenseMap<const Value *, Type *> Disguised;
};

} // namespace ligase

#endif
