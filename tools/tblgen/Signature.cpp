#include "Signature.h"
#include "Formula.h"

using namespace ligase::tblgen;

std::string Argument::entryType(StringRef Number) const {
  return holds() == "Real"     ? ("RealOf<" + Number + ">").str()
         : holds() == "Double" ? "double"
                               : Number.str();
}

unsigned Signature::named(const DagInit &Dag, unsigned Position, const Place &At) const {
  const StringRef Name = Dag.getArgNameStr(Position);
  At.require(!Name.empty(), "expected an argument's name in " + Dag.getAsString());
  const auto Found = find_if(Arguments, [&](const Argument &A) { return A.Name == Name; });
  At.require(Found != Arguments.end(), "unknown operand '$" + Name + "'");
  return Found - Arguments.begin();
}

unsigned Signature::namedFlag(const DagInit &Dag, unsigned Position, const Place &At) const {
  const unsigned Found = named(Dag, Position, At);
  At.require(Arguments[Found].isFlag(), "'$" + Arguments[Found].Name + "' is not a flag");
  return Found;
}

const Argument *Signature::info() const {
  return Arguments.back().Role == "Info" ? &Arguments.back() : nullptr;
}

bool Signature::hasMatrix() const { return any_of(Arguments, std::mem_fn(&Argument::isMatrix)); }

bool Signature::hasLayout() const {
  return hasMatrix() && none_of(Arguments, [](const Argument &A) {
           return A.isFlag() && A.Def->getValueAsBit("isLayout");
         });
}

ArgumentSet Signature::outputs() const {
  ArgumentSet Found = 0;
  for (const auto [I, A] : enumerate(Arguments))
    Found |= ArgumentSet(A.isOutput()) << I;
  return Found;
}

/// The `Shape` that decides how `Given` is passed.
static const Record &outermostShape(const Init &Given, const Place &At) {
  const auto *Dag = dyn_cast<DagInit>(&Given);
  const auto *Bare = dyn_cast<DefInit>(Dag ? Dag->getOperator() : &Given);
  if (Bare && Bare->getDef()->isSubClassOf("Shape"))
    return *Bare->getDef();
  At.require(Dag && !Dag->arg_empty(), "not a shape: " + Given.getAsString());
  return outermostShape(*Dag->getArgs().back(), At);
}

static void parseAccess(const DagInit &Dag, Argument &Operand, const Place &At) {
  const Record &Access = At.operatorOf(Dag);
  At.require(Access.isSubClassOf("Access") && !Dag.arg_empty() && Dag.getNumArgs() <= 2,
             "'$" + Operand.Name + "' must be In, Out, InOut, Over or Result, with a shape");
  Operand.Reads = Access.getValueAsBit("reads");
  Operand.Writes = Access.getValueAsBit("writes");
  Operand.IsResult = Access.getName() == "Result";
  Operand.SharesAddress = Access.getName() == "Over";
  Operand.Def = &outermostShape(*Dag.getArg(0), At);
  Operand.Role = Operand.Def->getValueAsInt("arity") == 0              ? "Scalar"
                 : Operand.Def->getValueAsString("holds") == "Integer" ? "Pivots"
                                                                       : "Array";
  At.require(!Operand.IsResult || Operand.Role == "Scalar", "a Result must be a scalar");
}

static std::vector<Signature::Precision> parsePrecisions(const Record &Def) {
  const StringRef Letters = Def.getValueAsString("precisions");
  const StringRef RealName = Def.getValueAsString("realName");
  const std::vector<StringRef> Names = Def.getValueAsListOfStrings("names");
  Place(Def, "names")
      .require(Names.empty() || Names.size() == Letters.size(), "give one name for each precision");
  static constexpr const char *Types[] = {"float", "double", "Complex<float>", "Complex<double>"};
  std::vector<Signature::Precision> Result;
  for (const auto [I, Letter] : enumerate(Letters)) {
    const size_t Rank = StringRef("sdcz").find(Letter);
    Place(Def).require(Rank != StringRef::npos, "precisions are letters of \"sdcz\"");
    const StringRef Stem = Rank < 2 && !RealName.empty() ? RealName : Def.getName();
    Result.push_back({Letter, Names.empty() ? Letter + Stem.str() : Names[I].str(), Types[Rank]});
  }
  return Result;
}

Signature::Signature(const Record &Def) : Def(&Def), Precisions(parsePrecisions(Def)) {
  const Place At(Def);
  const DagInit &Dag = *Def.getValueAsDag("signature");
  At.require(!Dag.arg_empty() && Dag.getNumArgs() <= 8 * sizeof(ArgumentSet),
             "a signature has from 1 to 32 arguments");
  std::optional<unsigned> Weight;
  for (unsigned I = 0; I < Dag.getNumArgs(); ++I) {
    Argument Next;
    Next.Name = Dag.getArgNameStr(I);
    At.require(!Next.Name.empty(), "argument " + Twine(I + 1) + " has no name");
    At.require(none_of(Arguments, [&](const Argument &A) { return A.Name == Next.Name; }),
               "two arguments are named '$" + Next.Name + "'");
    if (const auto *Bare = dyn_cast<DefInit>(Dag.getArg(I))) {
      At.require(Bare->getDef()->isSubClassOf("Plain"),
                 "'$" + Next.Name + "' is neither a flag, an integer, work space nor an operand");
      Next.Def = Bare->getDef();
      Next.Role = Next.Def->getValueAsString("role");
      Next.IsResult = Next.Role == "Position";
      Next.Writes = Next.Def->getValueAsBit("isUpdated");
    } else {
      parseAccess(At.dagAt(Dag, I), Next, At);
    }
    At.require(I + 1 == Dag.getNumArgs() || (!Next.IsResult && Next.Role != "Info"),
               "'$" + Next.Name + "' must come last");
    At.require(!Next.SharesAddress || (I > 0 && Arguments.back().Role == "Array"),
               "'$" + Next.Name + "' has no array before it");
    if (Next.Role == "Scalar")
      Weight = Next.Def->getValueAsBit("isWeight") ? std::optional(I) : std::nullopt;
    else if (Next.Role == "Array")
      Next.Weight = Weight;
    Arguments.push_back(Next);
  }
  // Shapes may name arguments that come later, so they wait for a second round.
  for (const auto [I, A] : enumerate(Arguments))
    if (A.hasShape()) {
      const DagInit &Access = At.dagAt(Dag, I);
      A.OnEntry = parseOperand(*this, Access, 0, At);
      A.OnExit = parseOperand(*this, Access, Access.getNumArgs() - 1, At);
    }
}
