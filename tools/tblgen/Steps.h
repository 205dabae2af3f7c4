// A formula as a list of in-place linear steps, and its transpose.
//
// Forward mode runs the steps. Reverse mode runs their transposes backwards, and
// that alone fixes its order: a solve that comes last in the tangent comes first
// in the adjoint. A step runs only if a tangent that feeds it is active.
#ifndef LIGASE_TBLGEN_STEPS_H
#define LIGASE_TBLGEN_STEPS_H

#include "Formula.h"

namespace ligase::tblgen {

struct Program;

struct Step {
  enum class Op : uint8_t {
    Clear,       ///< Target := 0
    Scale,       ///< Target := Factor Target
    Multiply,    ///< Target := Matrix Target
    Solve,       ///< Target := inv(Matrix) Target
    Add,         ///< Target += Factor Source
    AddProduct,  ///< Target += Factor Matrix Source
    AddMultiple, ///< Target += Factor Matrix Source, for a scalar source
    AddInner,    ///< Target += Factor <Matrix, Source>, for a scalar target
    Run,         ///< Call, which changes its tangents in place and transposes itself.
    Branch,      ///< The first of Branches if Call holds, and otherwise the second.
  };

  Op Kind = Op::Clear;
  /// The step runs if one of these operands is active, and always if there is none.
  ArgumentSet Guard = 0;
  ExprRef Target, Factor, Matrix, Source, Call;
  std::vector<Program> Branches;
};

struct Program {
  std::vector<ExprRef> Values;
  /// They start as zeros, in both modes.
  std::vector<ExprRef> Temporaries;
  std::vector<Step> Steps;

  static Program lower(const Formula &Whole);
  Program transposed() const;
};

} // namespace ligase::tblgen

#endif
