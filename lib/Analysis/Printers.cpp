#include "Analysis/Printers.h"
#include "Prepare/Places.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/ModuleSlotTracker.h"

using namespace ligase;

namespace {

/// The remarks on one thing, with commas between them.
class RemarkList {
public:
  explicit RemarkList(ModuleSlotTracker &Slots) : Slots(Slots), OS(Text) {}

  raw_ostream &next() { return OS << (Text.empty() ? "" : ", "); }
  void addIf(bool Holds, StringRef Remark) {
    if (Holds)
      next() << Remark;
  }
  /// `V` is a constant, or a value of the function that is being printed.
  std::string nameOf(const Value &V) const {
    std::string Name;
    raw_string_ostream To(Name);
    V.printAsOperand(To, false, Slots);
    return Name;
  }
  const std::string &text() const { return Text; }

private:
  ModuleSlotTracker &Slots;
  std::string Text;
  raw_string_ostream OS;
};

} // namespace

/// `Remark` is given each argument and each instruction of the live blocks. Callers come first.
static void printRemarks(raw_ostream &OS, const PreparedProgram &Program,
                         function_ref<void(const Value &, RemarkList &)> Remark) {
  ModuleSlotTracker Slots(Program.root().getParent(), /*ShouldInitializeAllMetadata=*/false);
  const auto PrintLine = [&](const Value &V) {
    RemarkList Remarks(Slots);
    Remark(V, Remarks);
    OS << "  " << left_justify(ligase::textOf(V, Slots), Remarks.text().empty() ? 0 : 60)
       << (Remarks.text().empty() ? "" : " ; ") << Remarks.text() << '\n';
  };
  for (const Function *F : reverse(Program.functions())) {
    Slots.incorporateFunction(*F);
    OS << "Function @" << F->getName() << ":\n";
    for_each(F->args(), PrintLine);
    for (const BasicBlock *Block : Program.blocks(*F)) {
      Block->printAsOperand(OS, false, Slots);
      OS << ":\n";
      for_each(*Block, PrintLine);
    }
  }
}

/// `Remark` is given each object.
static void printObjects(raw_ostream &OS, const RequestInfo &Info,
                         function_ref<void(ObjectId, RemarkList &)> Remark) {
  static constexpr StringLiteral Kinds[] = {"duplicated", "constant", "unmarked", "outside",
                                            "library",    "inactive", "distance", "global",
                                            "read-only",  "stack",    "heap",     "characters"};
  static_assert(std::size(Kinds) == size_t(MemoryObject::Kind::Characters) + 1);
  ModuleSlotTracker Slots(Info.Program.root().getParent(), /*ShouldInitializeAllMetadata=*/false);
  OS << "Objects:\n";
  for (ObjectId Id = 0; Id < Info.PointsTo.size(); ++Id) {
    const MemoryObject &Object = Info.PointsTo[Id];
    RemarkList Remarks(Slots);
    OS << "  #" << Id << ": " << Kinds[size_t(Object.Is)];
    if (PointsToInfo::isPlaceholder(Id) || !Object.Site) {
      OS << " placeholder";
    } else if (isa<Constant>(Object.Site)) {
      OS << " at " << Remarks.nameOf(*Object.Site);
    } else {
      const Function &In = Object.isArgument() ? *cast<Argument>(Object.Site)->getParent()
                                               : *cast<Instruction>(Object.Site)->getFunction();
      Slots.incorporateFunction(In);
      OS << " at " << Remarks.nameOf(*Object.Site) << " in @" << In.getName();
    }
    Remark(Id, Remarks);
    OS << (Remarks.text().empty() ? "" : " ; ") << Remarks.text() << '\n';
  }
}

/// As `8`, or `8+16k` for every whole k.
static std::string placesText(Offset Where) {
  return itostr(Where.At) + (Where.Stride ? "+" + itostr(Where.Stride) + "k" : "");
}

static std::string placesText(const PointeeSet &Places) {
  return "{" +
         join(map_to_vector(Places,
                            [](Pointee To) {
                              return "#" + utostr(To.Object) +
                                     (PointsToInfo::isPlaceholder(To.Object)
                                          ? ""
                                          : "[" + placesText(To.Where) + "]");
                            }),
              " ") +
         "}";
}

void ligase::printPrepared(raw_ostream &OS, const PreparedProgram &Program) {
  for (const Function *F : reverse(Program.functions()))
    OS << *F;
}

static void remarkOnEffects(const CallEffects &Effects, RemarkList &Remarks) {
  const auto From = [&](ArrayRef<Value *> Sources) {
    return join(map_to_vector(Sources, [&](const Value *V) { return Remarks.nameOf(*V); }),
                " and ");
  };
  Remarks.addIf(!Effects.IsUnderstood, "not understood");
  for (const CallEffects::Access &Each : Effects.Accesses) {
    raw_ostream &OS = Remarks.next();
    OS << (Each.Reads && Each.Writes ? "reads and writes "
           : Each.Writes             ? "writes "
           : Each.Reads              ? "reads "
                                     : "is given ");
    if (Each.Reaches != CallEffects::Access::Depth::Bytes)
      OS << "all behind ";
    else if (Each.Length < UnknownLength)
      OS << Each.Length << " bytes at ";
    OS << Remarks.nameOf(*Each.Address) << (Each.Sources.empty() ? "" : " from ")
       << From(Each.Sources) << (Each.Keeps ? " and keeps it" : "");
  }
  if (!Effects.ResultSources.empty())
    Remarks.next() << "result from " << From(Effects.ResultSources);
  Remarks.addIf(isRefSet(Effects.OnEscaped), "reads escaped memory");
  Remarks.addIf(isModSet(Effects.OnEscaped), "writes escaped memory");
  Remarks.addIf(Effects.WritesGlobals, "writes globals");
  Remarks.addIf(Effects.WritesLibrary, "writes the libraries' state");
}

void ligase::printEffects(raw_ostream &OS, const PreparedProgram &Program) {
  static constexpr StringLiteral Kinds[] = {"has a body",
                                            "custom rule",
                                            "routine",
                                            "described by the handler ",
                                            "mathematical function",
                                            "allocates",
                                            "frees",
                                            "move",
                                            "fill",
                                            "operation",
                                            "inert",
                                            "unknown"};
  static_assert(std::size(Kinds) == size_t(CallMeaning::Kind::Unknown) + 1);
  printRemarks(OS, Program, [&](const Value &V, RemarkList &Remarks) {
    if (const auto *Call = dyn_cast<CallBase>(&V)) {
      const CallMeaning &Meaning = Program.meaning(*Call);
      Remarks.next() << Kinds[size_t(Meaning.Is)]
                     << (Meaning.Describer ? Meaning.Describer->Name : "");
      remarkOnEffects(Program.effects(*Call), Remarks);
    }
  });
}

void ligase::printPointsTo(raw_ostream &OS, const RequestInfo &Info) {
  printObjects(OS, Info, [&](ObjectId Id, RemarkList &Remarks) {
    const MemoryObject &Object = Info.PointsTo[Id];
    Remarks.addIf(Object.Escapes, "escapes");
    Remarks.addIf(Object.ReachesCaller, "reaches the caller");
    Remarks.addIf(Object.Escapes && !Info.PointsTo.identityOf(Id), "may be any other");
    for (const Field &Each : Object.Fields)
      Remarks.next() << "[" << placesText(Each.Where.Starts) << "] holds " << placesText(Each.Held);
  });
  printRemarks(OS, Info.Program, [&](const Value &V, RemarkList &Remarks) {
    if (const PointeeSet &Places = Info.PointsTo.of(&V); !Places.empty())
      Remarks.next() << "points to " << placesText(Places);
  });
}

void ligase::printTypes(raw_ostream &OS, const RequestInfo &Info) {
  printObjects(OS, Info, [&](ObjectId Id, RemarkList &Remarks) {
    static constexpr std::pair<Kinds, StringLiteral> Names[] = {
        {FloatKind, "float"},     {DoubleKind, "double"},   {LongDoubleKind, "long double"},
        {OddKind, "other float"}, {AddressKind, "address"}, {IntegerKind, "integer"}};
    for (const auto &[Kind, Name] : Names)
      Remarks.addIf(Info.Types.kindsIn(Id) & Kind, Name);
  });
  printRemarks(OS, Info.Program, [&](const Value &V, RemarkList &Remarks) {
    static constexpr StringLiteral Contents[] = {"unknown", "floats", "address", "integer"};
    if (const auto *Move = dyn_cast<MemIntrinsic>(&V))
      Remarks.next() << "moves '" << Info.Types.layoutOf(*Move).Granules << "'";
    if (!V.getType()->isSingleValueType() || V.getType()->isIntOrIntVectorTy(1))
      return;
    if (Info.Types.isWord(V))
      Remarks.next() << "floats or address";
    else if (isUntyped(V.getType()))
      Remarks.next() << Contents[size_t(Info.Types.contentOf(V))];
    if (Type *Real = isUntyped(V.getType()) ? Info.Types.realsIn(V) : nullptr)
      Remarks.next() << *Real;
  });
}

void ligase::printActivity(raw_ostream &OS, const RequestInfo &Info) {
  const ActivityInfo &Activity = Info.Activity;
  printObjects(OS, Info, [&](ObjectId Id, RemarkList &Remarks) {
    Remarks.addIf(Activity.isActiveObject(Id), "active");
    Remarks.addIf(Activity.isShadowedObject(Id), "has a shadow");
  });
  printRemarks(OS, Info.Program, [&](const Value &V, RemarkList &Remarks) {
    Remarks.addIf(Activity.isVaried(&V),
                  Activity.isActive(&V) ? "active" : "varied but not useful");
    Remarks.addIf(Activity.hasShadow(&V),
                  Activity.isShadowCertain(&V) ? "has a shadow" : "may have a shadow");
  });
}

void ligase::printOverwrites(raw_ostream &OS, const RequestInfo &Info) {
  if (!Info.Overwrites) {
    OS << "Forward mode does not ask what is overwritten.\n";
    return;
  }
  printRemarks(OS, Info.Program, [&](const Value &V, RemarkList &Remarks) {
    const auto Remark = [&](const Value &Address, const Instruction *Write) {
      Remarks.next() << Remarks.nameOf(Address)
                     << (Write ? ": " + describeWrite(Info.Program, *Write) : " stays as it is");
    };
    if (const auto *Load = dyn_cast<LoadInst>(&V))
      Remark(*Load->getPointerOperand(), Info.Overwrites->laterWrite(*Load));
    if (const auto *Call = dyn_cast<CallBase>(&V))
      for (const CallEffects::Access &Each : Info.Program.accesses(*Call))
        if (Each.Reads && Each.Holds == CallEffects::Access::Data::Reals)
          Remark(*Each.Address, Info.Overwrites->laterWrite(*Call, *Each.Address, /*IsReal=*/true));
  });
}
