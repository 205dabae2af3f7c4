#include "Attributes.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Attr.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

using namespace clang;

static constexpr llvm::StringLiteral InactiveAnnotation = "enzyme_inactive";

static void refuse(DiagnosticsEngine &Diagnostics, SourceLocation At, const Twine &Text) {
  Diagnostics.Report(At, Diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << Text.str();
}

namespace {

/// An attribute that is spelt `__attribute__((enzyme_x))`, `[[enzyme_x]]` or `[[enzyme::x]]`.
class EnzymeAttribute : public ParsedAttrInfo {
public:
  enum class Subjects : uint8_t { Functions, FunctionsAndGlobals };

  EnzymeAttribute(StringRef Word, Subjects AppliesTo)
      : Name(("enzyme_" + Word).str()), Scoped(("enzyme::" + Word).str()), AppliesTo(AppliesTo),
        AllSpellings{{ParsedAttr::AS_GNU, Name.c_str()}} {
    addStandardSpelling(Name.c_str());
    addStandardSpelling(Scoped.c_str());
  }

  bool diagAppertainsToDecl(Sema &S, const ParsedAttr &Written, const Decl *D) const override {
    const bool TakesGlobals = AppliesTo == Subjects::FunctionsAndGlobals;
    const auto *Variable = dyn_cast<VarDecl>(D);
    if (isa<FunctionDecl>(D) || (TakesGlobals && Variable && Variable->hasGlobalStorage()))
      return true;
    refuse(S.getDiagnostics(), Written.getLoc(),
           "'" + Name + "' applies only to functions" +
               (TakesGlobals ? " and to global or static variables" : ""));
    return false;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Written) const override {
    return annotate(S, D, Written, Name);
  }

protected:
  void addStandardSpelling(const char *Text) {
    AllSpellings.append({{ParsedAttr::AS_C23, Text}, {ParsedAttr::AS_CXX11, Text}});
    Spellings = AllSpellings;
  }

  static AttrHandling annotate(Sema &S, Decl *D, const ParsedAttr &Written, StringRef Text) {
    D->addAttr(AnnotateAttr::Create(S.Context, Text, nullptr, 0, Written.getRange()));
    return AttributeApplied;
  }

  const std::string Name;

private:
  const std::string Scoped;
  const Subjects AppliesTo;
  SmallVector<Spelling, 7> AllSpellings;
};

struct Inactive : EnzymeAttribute {
  Inactive() : EnzymeAttribute("inactive", Subjects::FunctionsAndGlobals) {}
};

struct FunctionLike : EnzymeAttribute {
  FunctionLike() : EnzymeAttribute("function_like", Subjects::Functions) {
    NumArgs = 1;
    // Clang skips the arguments of a scoped attribute unless a plugin has its name without a scope.
    addStandardSpelling("function_like");
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Written) const override {
    StringRef Model;
    if (!S.checkStringLiteralArgumentAttr(Written, 0, Model))
      return AttributeNotApplied;
    return annotate(S, D, Written, Name + "=" + Model.str());
  }
};

/// Says what Ligase finds out for itself.
struct Hint : EnzymeAttribute {
  using EnzymeAttribute::EnzymeAttribute;

  AttrHandling handleDeclAttribute(Sema &, Decl *, const ParsedAttr &) const override {
    return AttributeApplied;
  }
};

struct NoFree : Hint {
  NoFree() : Hint("nofree", Subjects::FunctionsAndGlobals) {}
};

struct ShouldRecompute : Hint {
  ShouldRecompute() : Hint("shouldrecompute", Subjects::Functions) {}
};

struct SparseAccumulate : EnzymeAttribute {
  SparseAccumulate() : EnzymeAttribute("sparse_accumulate", Subjects::Functions) {}

  AttrHandling handleDeclAttribute(Sema &S, Decl *, const ParsedAttr &Written) const override {
    refuse(S.getDiagnostics(), Written.getLoc(),
           "'" + Name + "' is not supported; Ligase has dense shadows only");
    return AttributeNotApplied;
  }
};

class Registrar : public ASTConsumer, ASTMutationListener {
public:
  explicit Registrar(CompilerInstance &Compiler) : Compiler(Compiler) {}

  ASTMutationListener *GetASTMutationListener() override { return this; }

  void DeclarationMarkedUsed(const Decl *D) override {
    if (const auto *Variable = dyn_cast<VarDecl>(D); Variable && Variable->hasGlobalStorage())
      Used.insert(const_cast<VarDecl *>(Variable));
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    for (VarDecl *Variable : Used.takeVector())
      if (Variable->hasDefinition() == VarDecl::DeclarationOnly && isInactive(*Variable))
        addRegistration(Context, *Variable);
  }

private:
  static bool isInactive(const VarDecl &Variable) {
    return any_of(Variable.getMostRecentDecl()->specific_attrs<AnnotateAttr>(),
                  [](const AnnotateAttr *A) { return A->getAnnotation() == InactiveAnnotation; });
  }

  void addRegistration(ASTContext &Context, VarDecl &Variable);

  CompilerInstance &Compiler;
  llvm::SetVector<VarDecl *> Used;
  unsigned Count = 0;
};

} // namespace

/// `__attribute__((used)) static T *__enzyme_inactive_global_N = &variable;`
void Registrar::addRegistration(ASTContext &Context, VarDecl &Variable) {
  const SourceLocation At = Variable.getLocation();
  const QualType Type = Variable.getType();
  if (Variable.getTLSKind() != VarDecl::TLS_None || Type->isReferenceType()) {
    refuse(Context.getDiagnostics(), At,
           "'enzyme_inactive' cannot reach '" + Variable.getName() +
               "', which is only declared and has no fixed address; put the attribute on its "
               "definition alone, and use LTO");
    return;
  }
  const QualType Pointer = Context.getPointerType(Type);
  VarDecl *Registration =
      VarDecl::Create(Context, Context.getTranslationUnitDecl(), At, At,
                      &Context.Idents.get("__enzyme_inactive_global_" + std::to_string(Count++)),
                      Pointer, Context.getTrivialTypeSourceInfo(Pointer, At), SC_Static);
  Expr *Named = DeclRefExpr::Create(Context, {}, {}, &Variable, false, At, Type, VK_LValue);
  Registration->setInit(UnaryOperator::Create(Context, Named, UO_AddrOf, Pointer, VK_PRValue,
                                              OK_Ordinary, At, false, {}));
  Registration->addAttr(UsedAttr::CreateImplicit(Context));
  Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Registration));
}

std::unique_ptr<ASTConsumer> ligase::createRegistrar(CompilerInstance &Compiler) {
  return std::make_unique<Registrar>(Compiler);
}

static const ParsedAttrInfoRegistry::Add<Inactive> AddInactive("enzyme_inactive", "");
static const ParsedAttrInfoRegistry::Add<FunctionLike> AddFunctionLike("enzyme_function_like", "");
static const ParsedAttrInfoRegistry::Add<NoFree> AddNoFree("enzyme_nofree", "");
static const ParsedAttrInfoRegistry::Add<ShouldRecompute> AddRecompute("enzyme_shouldrecompute",
                                                                       "");
static const ParsedAttrInfoRegistry::Add<SparseAccumulate> AddSparse("enzyme_sparse_accumulate",
                                                                     "");
