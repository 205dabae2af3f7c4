// What the user can set on the command line, Enzyme's options included.
#ifndef LIGASE_SUPPORT_OPTIONS_H
#define LIGASE_SUPPORT_OPTIONS_H

namespace ligase::options {

bool isEnabled();
/// Each warning is an error.
bool isStrict();
/// A refusal that is sure to happen is a warning and a trap, like one that may not.
bool defersRefusals();

bool areGlobalsInactive();
bool areDeclarationsInactive();
bool isStrongZero();
/// The arithmetic of derivatives may be fused and reordered.
bool allowsFastMath();

} // namespace ligase::options

#endif
