// The entry points and operands of a record that `isOutlined`.
//
// An ordinary rule is inlined at each call, where its flags and sizes fold. That is not worth the
// code for a routine of cubic cost with many operands. Its rule is one function, made of calls.
#ifndef LIGASE_RUNTIME_RULES_OUTLINED_H
#define LIGASE_RUNTIME_RULES_OUTLINED_H

#include "rules/Entries.h"

namespace ligase::rt {

/// An outer derivative sees one copy of each method serve all the operands of a rule. The alignment
/// puts them at one stride, so that its analysis still tells their addresses from their sizes.
template <class Operand> class alignas(512) Outlined : public Operand {
public:
  using Operand::Operand;

  LIGASE_OUTLINE auto before() { return Operand::before(); }
  LIGASE_OUTLINE auto after() { return Operand::after(); }
  LIGASE_OUTLINE auto shadow() const { return Operand::shadow(); }
  LIGASE_OUTLINE auto shadowAfter() const { return Operand::shadowAfter(); }
  LIGASE_OUTLINE Hint hint() const { return Operand::hint(); }
  LIGASE_OUTLINE bool isUnused() const { return Operand::isUnused(); }
  LIGASE_OUTLINE bool isSpreadOut() const { return Operand::isSpreadOut(); }
  LIGASE_OUTLINE Range span() const { return Operand::span(); }

  LIGASE_OUTLINE void lendShadow(Scratch &Room) { Operand::lendShadow(Room); }
  LIGASE_OUTLINE void stage(Scratch &Room, bool Loads) { Operand::stage(Room, Loads); }
  LIGASE_OUTLINE void storeShadow() { Operand::storeShadow(); }
  LIGASE_OUTLINE void addToShadow() { Operand::addToShadow(); }
  LIGASE_OUTLINE void keep(Context &Ctx, bool IsAfter, bool MayRepeat) {
    Operand::keep(Ctx, IsAfter, MayRepeat);
  }
};

} // namespace ligase::rt

#define LIGASE_OUTLINED_ENTRY LIGASE_ENTRY LIGASE_OUTLINE

#endif
