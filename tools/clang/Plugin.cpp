// The module for -fplugin. It gives clang the pass plugin and the headers that are installed
// with it, and the macros that programs written for Enzyme test.
#include "Attributes.h"
#include "Support/Compat.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/Path.h"
#include LIGASE_PASS_PLUGIN_HEADER

#include <dlfcn.h>

using namespace clang;
namespace sys = llvm::sys;

static constexpr llvm::StringLiteral Macros = "#define ENZYME_VERSION_MAJOR 0\n"
                                              "#define ENZYME_VERSION_MINOR 0\n"
                                              "#define ENZYME_VERSION_PATCH 180\n";

/// A path in the installation whose `lib` holds this module, behind any link to it.
static std::string installed(StringRef Relative) {
  Dl_info Own = {};
  dladdr(reinterpret_cast<void *>(&installed), &Own);
  SmallString<256> Path;
  if (sys::fs::real_path(Own.dli_fname, Path))
    Path = Own.dli_fname;
  return (sys::path::parent_path(sys::path::parent_path(Path)) + "/" + Relative).str();
}

static bool isLigase(const std::string &Path) {
  const std::optional<llvm::PassPlugin> Given = expectedToOptional(llvm::PassPlugin::Load(Path));
  return Given && Given->getPluginName() == "Ligase";
}

/// Searched last, so that a program's own copies win.
static void addHeaders(CompilerInstance &Compiler, StringRef Folder) {
  HeaderSearch &Search = Compiler.getPreprocessor().getHeaderSearchInfo();
  const OptionalDirectoryEntryRef Entry =
      Compiler.getFileManager().getOptionalDirectoryRef(installed(Folder));
  if (Entry && none_of(Search.search_dir_range(), [&](const DirectoryLookup &Known) {
        return Known.getDir() == &Entry->getDirEntry();
      }))
    Search.AddSystemSearchPath(DirectoryLookup(*Entry, SrcMgr::C_System, /*isFramework=*/false));
}

namespace {

/// The pass plugin. It is loaded with this module, since clang parses -mllvm straight after.
struct Passes {
  Passes() {
    if (llvm::Error E = llvm::PassPlugin::Load(installed("lib/Ligase.so")).moveInto(Plugin))
      Failure = toString(std::move(E));
  }

  std::optional<llvm::PassPlugin> Plugin;
  std::string Failure;
};

const Passes Loaded;

class Action : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &Compiler, const std::vector<std::string> &) override {
    DiagnosticsEngine &Diagnostics = Compiler.getDiagnostics();
    if (!Loaded.Plugin)
      Diagnostics.Report(Diagnostics.getCustomDiagID(
          DiagnosticsEngine::Error, "LigaseClang.so needs Ligase.so in the same folder: %0"))
          << Loaded.Failure;
    return Loaded.Plugin.has_value();
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    CodeGenOptions &Options = Compiler.getCodeGenOpts();
    if (llvm::none_of(Options.PassPlugins, isLigase))
      Options.PassBuilderCallbacks.emplace_back(
          [](llvm::PassBuilder &Builder) { Loaded.Plugin->registerPassBuilderCallbacks(Builder); });
    addHeaders(Compiler, LIGASE_PRIVATE_DIR);
    addHeaders(Compiler, "include");
    Preprocessor &Text = Compiler.getPreprocessor();
    Text.setPredefines(Text.getPredefines() + Macros.str());
    return ligase::createRegistrar(Compiler);
  }
};

} // namespace

static const FrontendPluginRegistry::Add<Action> AddAction("ligase", "Differentiates on request");
