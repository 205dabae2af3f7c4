// Enzyme's attributes, which become annotations that the pass reads.
#ifndef LIGASE_TOOLS_CLANG_ATTRIBUTES_H
#define LIGASE_TOOLS_CLANG_ATTRIBUTES_H

#include <memory>

namespace clang {
class ASTConsumer;
class CompilerInstance;
} // namespace clang

namespace ligase {

/// Clang emits no annotation for a variable that is only declared. This consumer, which must run
/// before code generation, gives each inactive one a registration instead.
std::unique_ptr<clang::ASTConsumer> createRegistrar(clang::CompilerInstance &Compiler);

} // namespace ligase

#endif
