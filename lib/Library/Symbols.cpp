#include "Library/Symbols.h"
#include "Library/OwnRoutines.h"

#include "llvm/Support/CommandLine.h"

using namespace ligase;

static cl::list<std::string> GivenPrefixes("ligase-symbol-prefix", cl::CommaSeparated,
                                           cl::desc("What a renamed BLAS puts before its symbols"));
static cl::list<std::string> GivenSuffixes("ligase-symbol-suffix", cl::CommaSeparated,
                                           cl::desc("What a renamed BLAS puts after its symbols"));
static cl::opt<bool> TrustsBareNames("ligase-bare-symbols",
                                     cl::desc("A function with a routine's bare name is BLAS's"));

static constexpr StringLiteral CblasPrefix = "cblas_", LapackePrefix = "LAPACKE_";
static constexpr StringLiteral WideSuffixes[] = {"_64_", "64_", "_64"};

/// Prefixes under which a library has only some routines. The rest have Fortran's names.
static constexpr struct {
  StringLiteral Prefix, Ending;
  Interface Passing;
  bool IsWrapper;
} PartialPrefixes[] = {{"wrapper2_", "_", Interface::Fortran, true},
                       {"wrapper_", "_", Interface::Fortran, true},
                       {"mkl_", "matcopy", Interface::Fortran, false},
                       {"mkl_", "matcopy_", Interface::Fortran, false},
                       {"MKL_", "matcopy", Interface::LapackeWork, false},
                       {"MKL_", "MATCOPY", Interface::Fortran, false}};

std::string Family::tag() const {
  return Prefix + (IsFortran ? "f" : "c" + std::to_string(IntegerBits)) + (IsUpperCase ? "u" : "") +
         (IsUnproven ? "b" : "") + (IsBehindWrapper ? "w." : ".") + Suffix;
}

Interface Family::interfaceOf(const Routine &R) const {
  return IsFortran ? Interface::Fortran : R.IsLapack ? Interface::LapackeWork : Interface::Cblas;
}

std::string Family::symbol(const Routine &R) const {
  if (IsFortran)
    return Prefix + (IsUpperCase ? R.Name.upper() : R.Name.str()) + Suffix;
  return (Prefix + (R.IsLapack ? LapackePrefix + R.Name + "_work" : CblasPrefix + R.Name) + Suffix)
      .str();
}

/// An option's values, and those in the environment, which is all that reaches a plugin in lld.
static SmallVector<StringRef> settings(const cl::list<std::string> &Option, const char *Variable) {
  SmallVector<StringRef> Found(Option.begin(), Option.end());
  StringRef(getenv(Variable)).split(Found, ',', -1, /*KeepEmpty=*/false);
  return Found;
}

static bool trustsBareNames() {
  const StringRef Setting = getenv("LIGASE_BARE_SYMBOLS");
  return TrustsBareNames || (!Setting.empty() && Setting != "0");
}

static Interface takeInterface(StringRef &Name) {
  return Name.consume_front(CblasPrefix)     ? Interface::Cblas
         : Name.consume_front(LapackePrefix) ? Interface::Lapacke
                                             : Interface::Fortran;
}

/// Adds the readings of what follows a family's prefix.
static void read(StringRef Rest, StringRef Prefix, SmallVectorImpl<Reading> &Found) {
  const Interface Passing = takeInterface(Rest);
  SmallVector<std::string> Suffixes(std::begin(WideSuffixes), std::end(WideSuffixes));
  for (const StringRef Given : settings(GivenSuffixes, "LIGASE_SYMBOL_SUFFIX"))
    Suffixes.append({("_" + Given).str(), Given.str()});
  Suffixes.append({"_", ""});
  for (const std::string &Suffix : Suffixes) {
    StringRef Name = Rest;
    if (!Name.consume_back(Suffix))
      continue;
    const bool IsFortran = Passing == Interface::Fortran;
    const bool IsSubroutine = Passing == Interface::Cblas && Name.consume_back("_sub");
    const bool IsGivenWork = Passing == Interface::Lapacke && Name.consume_back("_work");
    const bool IsUpperCase = IsFortran && Name == Name.upper();
    const unsigned Bits = is_contained(WideSuffixes, Suffix) ? 64 : IsFortran ? 0 : 32;
    const bool IsUnproven = IsFortran && Prefix.empty() && Suffix.empty() && !trustsBareNames();
    Found.push_back(
        {IsUpperCase ? Name.lower() : Name.str(), IsGivenWork ? Interface::LapackeWork : Passing,
         IsSubroutine,
         Family{IsFortran, Prefix.str(), Suffix, IsUpperCase, false, Bits, IsUnproven}});
  }
}

SmallVector<Reading, 0> Reading::of(StringRef Symbol) {
  if (StringRef Name = Symbol; Name.consume_front(OwnPrefix)) {
    const Interface Passing = takeInterface(Name);
    return {{Name.str(), Passing, false, Family{true, OwnPrefix.str(), "", false, false, 64}}};
  }
  SmallVector<Reading, 0> Found;
  for (const auto &[Prefix, Ending, Passing, IsWrapper] : PartialPrefixes)
    if (StringRef Name = Symbol; Name.consume_front(Prefix) && Name.ends_with(Ending))
      Found.push_back({Name.drop_back(Name.ends_with("_")).lower(), Passing, false,
                       Family{true, "", "_", false, IsWrapper, 0}});
  SmallVector<StringRef> Prefixes = settings(GivenPrefixes, "LIGASE_SYMBOL_PREFIX");
  Prefixes.append({"scipy_", ""});
  for (const StringRef Prefix : Prefixes)
    if (Symbol.starts_with(Prefix))
      read(Symbol.drop_front(Prefix.size()), Prefix, Found);
  return Found;
}

std::optional<std::string> ligase::explainMissingRule(StringRef Symbol) {
  const SmallVector<Reading, 0> Readings = Reading::of(Symbol);
  for (const Reading &Each : Readings)
    if (Routine::find(Each.Name))
      return "its arguments are not those of the routine '" + Each.Name +
             "', so check its declaration";
  for (const Reading &Each : Readings)
    // A bare name in lower case is more likely the user's own.
    if (const Routine *Nearest = Each.Name == Symbol ? nullptr : Routine::nearestTo(Each.Name))
      return ("the nearest routine that has one is '" + Nearest->Name + "'").str();
  const Routine *Inside = nullptr;
  for (const Routine &R : Routine::all())
    if (Symbol.contains(R.Name) && (!Inside || R.Name.size() > Inside->Name.size()))
      Inside = &R;
  if (!Inside || Symbol.starts_with("_Z"))
    return std::nullopt;
  auto [Prefix, Suffix] = Symbol.split(Inside->Name);
  std::ignore = Prefix.consume_back(CblasPrefix) || Prefix.consume_back(LapackePrefix);
  std::ignore = Suffix.consume_front("_sub") || Suffix.consume_front("_work");
  std::string Settings;
  if (!Prefix.empty())
    Settings += (" LIGASE_SYMBOL_PREFIX=" + Prefix).str();
  if (!Suffix.empty() && Suffix != "_" && !is_contained(WideSuffixes, Suffix))
    Settings += (" LIGASE_SYMBOL_SUFFIX=" + Suffix).str();
  return ("if it is the routine '" + Inside->Name + "' of a renamed library, build with" +
          Settings + " in the environment")
      .str();
}
