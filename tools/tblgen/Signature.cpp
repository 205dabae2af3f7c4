#include "Signature.h"

using namespace ligase::tblgen;
using Role = Argument::Role;

StringRef Argument::roleName() const {
  static constexpr const char *Names[] = {"Flag", "Size", "Info", "Scalar", "Array"};
  return Names[static_cast<unsigned>(Kind)];
}

unsigned Signature::named(const DagInit &Dag, unsigned Position, const Place &At) const {
  const StringRef Name = Dag.getArgNameStr(Position);
  At.require(!Name.empty(), "expected an argument's name in " + Dag.getAsString());
  const auto Found = find_if(Arguments, [&](const Argument &A) { return A.Name == Name; });
  At.require(Found != Arguments.end(), "unknown operand '$" + Name + "'");
  return Found - Arguments.begin();
}

unsigned Signature::named(const DagInit &Dag, unsigned Position, Role Kind, const Place &At) const {
  const unsigned Found = named(Dag, Position, At);
  At.require(Arguments[Found].Kind == Kind,
             "'$" + Arguments[Found].Name + "' is not a " + (Kind == Role::Flag ? "flag" : "size"));
  return Found;
}

const Argument *Signature::info() const {
  return Arguments.back().Kind == Role::Info ? &Arguments.back() : nullptr;
}

bool Signature::hasMatrix() const {
  return any_of(Arguments,
                [](const Argument &A) { return A.isOperand() && A.OnEntry.rank() == 2; });
}

static Extent parseExtent(const Signature &Sig, const DagInit &Dag, unsigned Position,
                          const Place &At) {
  const auto *Choice = dyn_cast<DagInit>(Dag.getArg(Position));
  if (!Choice) {
    const unsigned Size = Sig.named(Dag, Position, Role::Size, At);
    return {Size, Size, std::nullopt};
  }
  At.require(At.operatorOf(*Choice).getName() == "Either", "a size is a name or (Either ...)");
  At.requireOperands(*Choice, 3);
  return {Sig.named(*Choice, 1, Role::Size, At), Sig.named(*Choice, 2, Role::Size, At),
          Sig.named(*Choice, 0, Role::Flag, At)};
}

static OperandShape parseShape(const Signature &Sig, const Init &Given, const Place &At) {
  const auto *Dag = dyn_cast<DagInit>(&Given);
  const auto *Bare = dyn_cast<DefInit>(Dag ? Dag->getOperator() : &Given);
  At.require(Bare && Bare->getDef()->isSubClassOf("Shape"), "not a shape: " + Given.getAsString());
  OperandShape Shape{Bare->getDef(), {}, {}};
  const unsigned Extents = Shape.Def->getValueAsInt("extents");
  const std::vector<const Record *> Flags = Shape.Def->getValueAsListOfDefs("flags");
  if (!Dag) {
    At.require(Extents == 0, "the shape '" + Shape.Def->getName() + "' needs its sizes");
    return Shape;
  }
  const bool IsTurned = Extents == 2 && Dag->getNumArgs() == 3 + Flags.size();
  At.requireOperands(*Dag, Extents + Flags.size() + IsTurned);
  for (unsigned I = 0; I < Extents; ++I)
    Shape.Extents.push_back(parseExtent(Sig, *Dag, I, At));
  for (const auto [I, Kind] : enumerate(Flags)) {
    Shape.Flags.push_back(Sig.named(*Dag, Extents + I, Role::Flag, At));
    At.require(Sig[Shape.Flags.back()].Flag == Kind,
               "'$" + Sig[Shape.Flags.back()].Name + "' is not of the kind " + Kind->getName());
  }
  if (IsTurned) {
    const unsigned Flag = Sig.named(*Dag, Dag->getNumArgs() - 1, Role::Flag, At);
    const unsigned Rows = Sig.named(*Dag, 0, Role::Size, At);
    const unsigned Cols = Sig.named(*Dag, 1, Role::Size, At);
    Shape.Extents = {{Rows, Cols, Flag}, {Cols, Rows, Flag}};
  }
  return Shape;
}

static void parseOperand(const Signature &Sig, const DagInit &Dag, Argument &Operand,
                         const Place &At) {
  const Record &Access = At.operatorOf(Dag);
  At.require(Access.isSubClassOf("Access") && !Dag.arg_empty() && Dag.getNumArgs() <= 2,
             "'$" + Operand.Name + "' must be In, Out, InOut or Result, with a shape");
  Operand.Reads = Access.getValueAsBit("reads");
  Operand.Writes = Access.getValueAsBit("writes");
  Operand.IsResult = Access.getName() == "Result";
  Operand.OnEntry = parseShape(Sig, *Dag.getArg(0), At);
  Operand.OnExit = parseShape(Sig, *Dag.getArgs().back(), At);
  Operand.Kind = Operand.OnEntry.rank() == 0 ? Role::Scalar : Role::Array;
  At.require(!Operand.IsResult || Operand.Kind == Role::Scalar, "a Result must be a scalar");
}

static std::vector<Signature::Precision> parsePrecisions(const Record &Def) {
  const StringRef Letters = Def.getValueAsString("precisions");
  const std::vector<StringRef> Names = Def.getValueAsListOfStrings("names");
  Place(Def, "names")
      .require(Names.empty() || Names.size() == Letters.size(), "give one name for each precision");
  static constexpr const char *Types[] = {"float", "double", "Complex<float>", "Complex<double>"};
  std::vector<Signature::Precision> Result;
  for (const auto [I, Letter] : enumerate(Letters)) {
    const size_t Rank = StringRef("sdcz").find(Letter);
    Place(Def).require(Rank != StringRef::npos, "precisions are letters of \"sdcz\"");
    Result.push_back(
        {Letter, Names.empty() ? Letter + Def.getName().str() : Names[I].str(), Types[Rank]});
  }
  return Result;
}

Signature::Signature(const Record &Def) : Def(&Def), Precisions(parsePrecisions(Def)) {
  const Place At(Def);
  const DagInit &Dag = *Def.getValueAsDag("signature");
  At.require(!Dag.arg_empty() && Dag.getNumArgs() <= 8 * sizeof(ArgumentSet),
             "a signature has from 1 to 32 arguments");
  // Shapes may name sizes that come later, so operands wait for a second round.
  for (unsigned I = 0; I < Dag.getNumArgs(); ++I) {
    Argument Next;
    Next.Name = Dag.getArgNameStr(I);
    At.require(!Next.Name.empty(), "argument " + Twine(I + 1) + " has no name");
    At.require(none_of(Arguments, [&](const Argument &A) { return A.Name == Next.Name; }),
               "two arguments are named '$" + Next.Name + "'");
    const auto *Bare = dyn_cast<DefInit>(Dag.getArg(I));
    if (!Bare) {
      Next.Kind = Role::Array;
    } else if (Bare->getDef()->isSubClassOf("Flag")) {
      Next.Kind = Role::Flag;
      Next.Flag = Bare->getDef();
    } else if (Bare->getDef()->getName() == "Info") {
      Next.Kind = Role::Info;
    } else {
      At.require(Bare->getDef()->getName() == "Size",
                 "'$" + Next.Name + "' is neither a flag, a Size, Info nor an operand");
    }
    Arguments.push_back(Next);
  }
  for (const auto [I, A] : enumerate(Arguments)) {
    if (A.isOperand())
      parseOperand(*this, At.dagAt(Dag, I), A, At);
    At.require(I + 1 == Arguments.size() || (!A.IsResult && A.Kind != Role::Info),
               "'$" + A.Name + "' must come last");
  }
}
