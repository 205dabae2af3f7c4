#include "Support/Options.h"

#include "llvm/Support/CommandLine.h"

#include <deque>

using namespace llvm;

static cl::opt<bool> Strict("ligase-strict", cl::desc("Make each of Ligase's warnings an error"));

static cl::opt<bool> Enable("enzyme-enable", cl::init(true), cl::desc("Answer requests"));
static cl::opt<bool> RuntimeError("enzyme-runtime-error",
                                  cl::desc("Stop at run time where compiling would fail"));
static cl::opt<bool> InactiveGlobals("enzyme-globals-default-inactive",
                                     cl::desc("Globals carry no derivatives"));
static cl::opt<bool>
    InactiveDeclarations("enzyme-emptyfn-inactive",
                         cl::desc("Functions without a body or a rule are inactive"));
static cl::opt<bool> StrongZero("enzyme-strong-zero",
                                cl::desc("A zero derivative times an infinity or a NaN is zero"));
static cl::opt<bool> FastMath("enzyme-fast-math", cl::init(true),
                              cl::desc("Fuse and reorder the arithmetic of derivatives"));

/// Options that coax or tune Enzyme's analyses, and mean nothing to Ligase's.
template <class T> static std::deque<cl::opt<T>> ignored(std::initializer_list<StringRef> Names) {
  std::deque<cl::opt<T>> Options;
  for (const StringRef Name : Names)
    Options.emplace_back(Name, cl::Hidden, cl::desc("Accepted, and changes nothing"));
  return Options;
}

static auto IgnoredSwitches = ignored<bool>(
    {"enzyme-runtime-activity", "enzyme-loose-types", "enzyme-strict-aliasing",
     "enzyme-assume-unknown-nofree", "enzyme-global-activity", "enzyme-detect-readthrow",
     "enzyme-inline", "enzyme-preopt", "enzyme-postopt", "enzyme-noalias", "enzyme-smallbool",
     "enzyme-zero-cache", "enzyme-lapack-copy", "enzyme-blas-copy", "enzyme-memmove-warning",
     "enzyme-print", "enzyme-print-type", "enzyme-print-activity", "enzyme-print-perf"});
static auto IgnoredNumbers = ignored<int64_t>({"enzyme-max-type-offset", "enzyme-max-type-depth",
                                               "enzyme-max-int-offset", "enzyme-inline-count"});

/// lld takes no options for plugins, but its environment reaches them.
bool ligase::options::isStrict() {
  const StringRef Setting = getenv("LIGASE_STRICT");
  return Strict || (!Setting.empty() && Setting != "0");
}

bool ligase::options::isEnabled() { return Enable; }
bool ligase::options::defersRefusals() { return RuntimeError; }
bool ligase::options::areGlobalsInactive() { return InactiveGlobals; }
bool ligase::options::areDeclarationsInactive() { return InactiveDeclarations; }
bool ligase::options::isStrongZero() { return StrongZero; }
bool ligase::options::allowsFastMath() { return FastMath; }
