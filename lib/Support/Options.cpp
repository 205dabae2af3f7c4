#include "Support/Options.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Debug.h"

#include <deque>

using namespace llvm;

static cl::opt<bool> Strict("ligase-strict", cl::desc("Make each of Ligase's warnings an error"));

using ligase::Stage;

static cl::bits<Stage> Print(
    "ligase-print", cl::CommaSeparated, cl::desc("Print these of each request to standard error"),
    cl::values(clEnumValN(Stage::Prepared, "prepared", "The functions as the analyses see them"),
               clEnumValN(Stage::Effects, "effects", "What each call reads and writes"),
               clEnumValN(Stage::PointsTo, "points-to", "Where each value may point"),
               clEnumValN(Stage::Types, "types", "What integers and untyped moves hold"),
               clEnumValN(Stage::Activity, "activity", "What has a derivative or a shadow"),
               clEnumValN(Stage::Overwrites, "overwrites", "Which write may change what is read"),
               clEnumValN(Stage::Tape, "tape", "What is stored, recomputed and reloaded, and why"),
               clEnumValN(Stage::Derived, "derived", "The sweeps, before they are optimised")));

/// A packaged LLVM has no `-debug-only`, but has the switches behind it.
static cl::opt<bool> Trace("ligase-debug",
                           cl::desc("Trace Ligase's work, if it was built with assertions"),
                           cl::callback([]([[maybe_unused]] const bool &IsOn) {
#ifndef NDEBUG
                             DebugFlag = IsOn;
                             setCurrentDebugType("ligase");
#endif
                           }));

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
static bool isSet(const char *Variable) {
  const StringRef Setting = getenv(Variable);
  return !Setting.empty() && Setting != "0";
}

bool ligase::options::isStrict() { return Strict || isSet("LIGASE_STRICT"); }
bool ligase::options::cutsFinely() {
  static const bool IsSet = isSet("LIGASE_FINE_STRIPS");
  return IsSet;
}

std::optional<Stage> ligase::stageNamed(std::string_view Name) {
  cl::parser<Stage> &Names = Print.getParser();
  Stage Found = {};
  return Names.findOption(Name) == Names.getNumOptions() || Names.parse(Print, "", Name, Found)
             ? std::nullopt
             : std::optional(Found);
}

bool ligase::options::prints(Stage Wanted) { return Print.isSet(Wanted); }
bool ligase::options::isEnabled() { return Enable; }
bool ligase::options::defersRefusals() { return RuntimeError; }
bool ligase::options::areGlobalsInactive() { return InactiveGlobals; }
bool ligase::options::areDeclarationsInactive() { return InactiveDeclarations; }
bool ligase::options::isStrongZero() { return StrongZero; }
bool ligase::options::allowsFastMath() { return FastMath; }
