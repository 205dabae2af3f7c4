// What a program decides by its tests for equality.
//
// A test matters only through the whole condition that it is part of. `re == 0 && im == 0` does not
// hang on the second test where the first fails, nor `n == 0 || alpha == 0` where `n` is 0.
#ifndef LIGASE_SHORTCUTS_DECISIONS_H
#define LIGASE_SHORTCUTS_DECISIONS_H

#include "Prepare/EqualityTests.h"

namespace ligase {

/// Says whether a value may have a derivative.
using VariedTest = function_ref<bool(const Value *)>;

bool isVaried(const EqualityTest &Test, VariedTest IsVaried);

/// A condition with its negations moved to the leaves.
struct Formula {
  enum class Kind : uint8_t { All, Any, Equal, Unequal, Other };

  Kind Is;
  /// The formula holds where `Condition` is `Wanted`.
  Value *Condition;
  bool Wanted;
  std::vector<Formula> Parts;
  /// For `Equal` and `Unequal`.
  EqualityTest Test = {};
};

/// A use of a condition that has an open test of a varied value in it.
class Decision {
public:
  /// Those in `Blocks`, which are all that can reach a return, in reverse post-order.
  static SmallVector<Decision, 0> findAll(ArrayRef<BasicBlock *> Blocks, VariedTest IsVaried);

  /// The branch, the select or the other instruction that uses the condition.
  Instruction &user() const { return *cast<Instruction>(Conditions.back()->getUser()); }
  Value &condition() const { return *Conditions.back()->get(); }
  SmallVector<EqualityTest, 2> tests() const;

  /// The value of `condition` that equal operands lead to, if all the tests agree on that.
  std::optional<bool> specialOutcome() const;
  /// Sets of tests. Where the special outcome hangs on tests, all of one set hold. It is empty if
  /// there are too many.
  SmallVector<SmallVector<EqualityTest, 2>, 1> cases() const;

  /// Emits whether the outcome could be another if the tests that hold did not. `Map` gives the
  /// values that `B` can use.
  Value *createHangsOnTests(IRBuilderBase &B, function_ref<Value *(Value *)> Map) const;

  /// Emits, for each lane, whether the special outcome holds for all nearby inputs too, since the
  /// tests that it needs are of values that `Rests` finds equal and without a derivative.
  Value *createStaysSpecial(IRBuilderBase &B,
                            function_ref<Value *(const EqualityTest &)> Rests) const;

  /// Gives the user a condition whose tests are closed. That ends the use of this object.
  void close() const;

private:
  void absorbFollowers(VariedTest IsVaried, SmallPtrSetImpl<const Instruction *> &Absorbed);

  /// There are several for a chain of branches that spells one conjunction.
  SmallVector<Use *, 1> Conditions;
  /// The conjunction, with one part for each of those.
  Formula Whole = {Formula::Kind::All, nullptr, true, {}};
};

} // namespace ligase

#endif
