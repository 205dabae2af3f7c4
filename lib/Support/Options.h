// What the user can set on the command line, Enzyme's options included.
#ifndef LIGASE_SUPPORT_OPTIONS_H
#define LIGASE_SUPPORT_OPTIONS_H

#include <optional>
#include <string_view>

namespace ligase {

/// What can be printed of a request, in the order in which it is found.
enum class Stage : unsigned char {
  Prepared,
  Effects,
  PointsTo,
  Types,
  Activity,
  Overwrites,
  Tape,
  Derived
};

/// By its name in `-ligase-print=NAME` and `print<ligase-NAME>`.
std::optional<Stage> stageNamed(std::string_view Name);

} // namespace ligase

namespace ligase::options {

bool prints(Stage Wanted);

bool isEnabled();
/// Each warning is an error.
bool isStrict();
/// A refusal that is sure to happen is a warning and a trap, like one that may not.
bool defersRefusals();

/// For tests: every loop that can be is cut into strips of a few iterations, however short it is.
/// What is done for huge blocks and functions is done for small ones too, few lanes are divided
/// into gangs, and lanes are packed whatever that costs.
bool cutsFinely();

bool areGlobalsInactive();
bool areDeclarationsInactive();
bool isStrongZero();
/// The arithmetic of derivatives may be fused and reordered.
bool allowsFastMath();

} // namespace ligase::options

#endif
