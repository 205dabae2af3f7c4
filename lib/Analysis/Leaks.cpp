#include "Analysis/Leaks.h"
#include "Analysis/Digits.h"
#include "Library/Formats.h"

using namespace ligase;
using Access = CallEffects::Access;
using Kind = MemoryObject::Kind;

class LeakInfo::Finder {
public:
  Finder(LeakInfo &Result, const BitGraph &Graph, const FloatBits &Bits, const TypeInfo &Types,
         const ActivityInfo &Activity, const CustomStreams &Streams)
      : Result(Result), Graph(Graph), P(Graph.P), PointsTo(Graph.PointsTo), Bits(Bits),
        Active(Graph, Types, Activity),
        InCustomBuffers(PointsTo.behindHoldersOf(Streams.BufferTables)),
        Text(Graph, BitFlow::Direction::Forward, BitFlow::Cargo::Bytes),
        Bytes(Graph, BitFlow::Direction::Forward, BitFlow::Cargo::Bytes) {}

  void run() {
    SmallVector<CallBase *> Calls;
    P.forEachInstruction([&](Instruction &I) {
      if (Active.encodesByTable(I)) {
        Bytes.mark(I);
        Result.Crossings[&I] = {{Crossing::Kind::ToMemory}};
      }
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || isInInactive(I) ||
          (P.meaning(*Call).Is == CallMeaning::Kind::Inert ? P.meaning(*Call).Known.IsRuntime
                                                           : P.effects(*Call).IsUnderstood))
        return;
      Calls.push_back(Call);
      IsAddressPrinted |= Active.printsAddress(*Call);
      if (Active.overwritesFloats(*Call))
        Result.Overwrites.insert(Call);
      if (calleeName(*Call) == "fmemopen")
        for (const Pointee To : PointsTo.of(Call->getArgOperand(0)))
          Buffers.insert(To.Object);
      if (const Value *Stream = P.meaning(*Call).operandIn(*Call, OperandRole::Opened))
        for (const Pointee To : PointsTo.of(Stream))
          FileStreams.insert(To.Object);
    });
    follow(filter_to_vector(Calls, [](const CallBase *Call) { return !Call->isIndirectCall(); }));
    followDigits();
    Result.ReturnsInSight = Result.Returns;
    if (any_of(Calls, std::mem_fn(&CallBase::isIndirectCall)))
      follow(Calls);
    if (Result.Returns.empty())
      Result.Crossings.clear();
  }

private:
  /// Follows what passes through `Calls` to where it returns.
  void follow(ArrayRef<CallBase *> Calls) {
    // A wide load of characters only moves them, unless it is of the lengths beside them.
    const auto MovesText = [](const BitGraph::Edge &E) {
      return E.Is != BitGraph::Edge::Kind::Load || E.To->getType()->isIntOrIntVectorTy(8) ||
             all_of(E.To->users(), IsaPred<StoreInst>);
    };
    for (bool Changed = true; Changed;) {
      const auto Before = progress();
      for (CallBase *Call : Calls)
        passThrough(*Call);
      Changed = Text.propagate(MovesText);
      Changed |=
          Bytes.propagate([](const BitGraph::Edge &) { return true; }) || Before != progress();
    }
    if (!Result.Crossings.empty())
      P.forEachInstruction([this](Instruction &I) {
        if (!isInInactive(I) && (makesFloat(I) || makesAddress(I)))
          Result.Returns.insert(&I);
      });
  }

  void followDigits() {
    const DigitRoutes Routes = findDigitRoutes(
        Graph, Bits, Active, [this](const Value &V) { return Text.of(V) || Bytes.of(V); });
    for (const Instruction *Test : Routes.Tests)
      Result.Crossings[Test] = {{Crossing::Kind::ToMemory}};
    Result.Returns.insert(Routes.Packers.begin(), Routes.Packers.end());
  }

  /// All that is learnt beside the two flows.
  std::tuple<Encoding, Encoding, size_t> progress() const {
    return {InFiles, InEnvironment, WrittenByLibrary.size()};
  }

  /// The standard streams, by their names in C and C++ or their units in Fortran.
  bool isStandard(ObjectId Id) const {
    const Value *Site = PointsTo[Id].Site;
    if (PointsTo[Id].Is != Kind::Library || !Site)
      return false;
    if (const auto *Load = dyn_cast<LoadInst>(Site))
      Site = Load->getPointerOperand();
    const auto *Begin = dyn_cast<CallBase>(Site);
    if (!Begin || !calleeName(*Begin).starts_with("_FortranAioBeginExternal"))
      return isa<GlobalVariable>(Site);
    const unsigned Position = calleeName(*Begin).contains("Formatted") ? 3 : 0;
    const auto *Unit = dyn_cast<ConstantInt>(Begin->getArgOperand(Position));
    return Unit && is_contained({0, 5, 6}, Unit->getSExtValue());
  }

  bool mayBeFile(const Value &Stream) const {
    if (!Stream.getType()->isPointerTy())
      return !isa<ConstantInt>(Stream) || cast<ConstantInt>(Stream).getZExtValue() > 2;
    return PointsTo.any(&Stream, [this](ObjectId Id) {
      return PointsTo[Id].isOwn() ? FileStreams.contains(Id) || !InCustomBuffers.empty()
                                  : !isStandard(Id);
    });
  }

  bool isOfProgram(ObjectId Id) const {
    return !PointsToInfo::isPlaceholder(Id) && PointsTo[Id].Is != Kind::Library &&
           PointsTo[Id].Is != Kind::ReadOnly;
  }

  /// The text and the bytes that a call is given, which have left before.
  Encoding encodedIn(const CallBase &Call) const {
    Encoding Found;
    for (const Value *Operand : Call.args())
      if (!Operand->getType()->isPointerTy())
        Found |= {Text.of(*Operand) != 0, Bytes.of(*Operand) != 0};
    for (const Access &Each : P.accesses(Call))
      if (Each.Reads)
        PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t Length) {
          Found |= {Text.isMarked(Place, Length), Bytes.isMarked(Place, Length)};
          // The memory may have been written under another name.
          for (const ObjectId Other : WrittenByLibrary)
            Found.IsText |= Other != Place.Object && Each.Holds == Access::Data::Integers &&
                            isOfProgram(Place.Object) && PointsTo.mayAlias(Place.Object, Other);
        });
    if (calleeName(Call) == "getenv")
      Found |= InEnvironment;
    return Found;
  }

  void passThrough(CallBase &Call) {
    using Crossed = Crossing::Kind;
    const CallMeaning &Meaning = P.meaning(Call);
    const bool IsKnown = Meaning.Is == CallMeaning::Kind::Inert;
    const std::optional<StreamOperand> Stream = StreamOperand::of(Call, Meaning);
    const bool IsOfC = Stream && Stream->Is <= StreamOperand::Kind::File;
    // A call that is not known is refused if it is given anything active.
    const Encoding Fresh = IsKnown ? Active.givenTo(Call) : Encoding();
    Encoding Carried = encodedIn(Call);
    Carried |= Fresh;
    SmallVector<Crossing, 1> Crossings;
    Value *Input = Meaning.operandIn(Call, OperandRole::Input),
          *Output = Meaning.operandIn(Call, OperandRole::Output);
    // Code that is out of sight may use any file, and all text that has escaped.
    const bool ReadsEscaped =
        !IsKnown && isRefSet(P.effects(Call).OnEscaped) && !Call.isIndirectCall();
    if (InFiles && (Input ? mayBeFile(*Input) : ReadsEscaped)) {
      Carried |= InFiles;
      Crossings.push_back({Crossed::FromFile, Stream});
    }
    for (ObjectId Id = 0; ReadsEscaped && Id < PointsTo.size(); ++Id)
      if (PointsTo[Id].IsPublished)
        Carried |= {Text.isMarked({Id, {0, 1}}, 1), Bytes.isMarked({Id, {0, 1}}, 1)};
    if (!Carried)
      return;
    if (ReadsEscaped)
      InEnvironment |= Carried;
    const bool WritesFile = Output ? mayBeFile(*Output) : ReadsEscaped;
    if (WritesFile) {
      InFiles |= Carried;
      Crossings.push_back({Crossed::ToFile, Stream});
    }

    Carried.IsBytes |= Carried.IsText && (Meaning.Known.Parses || !IsKnown);
    bool ReachesMemory = false;
    const auto Reach = [&](Pointee Place, int64_t Length) {
      ReachesMemory = true;
      if (Carried.IsText)
        Text.mark(Place, Length, BitFlow::InArray | BitFlow::Undisguised);
      if (Carried.IsText && isOfProgram(Place.Object) && PointsTo[Place.Object].Escapes)
        WrittenByLibrary.insert(Place.Object);
      if (Carried.IsBytes)
        Bytes.mark(Place, Length, BitFlow::Plain);
    };
    for (const Access &Each : P.accesses(Call))
      if (Each.Writes && Each.Address != Input)
        PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t Length) {
          if (Each.Address == Output && !PointsTo[Place.Object].isOwn() &&
              !PointsTo.any(Output, [this](ObjectId Id) { return PointsTo[Id].isOwn(); }) &&
              (IsOfC || !mayBeFile(*Output)))
            return;
          Reach(Place, Length);
        });
    if (Call.getType()->isPointerTy() && !Meaning.Known.returnedOperand(Call))
      for (const Pointee Place : PointsTo.of(&Call))
        if (!PointsTo[Place.Object].isOwn())
          Reach(Place, UnknownLength);
    if (Stream && !IsOfC && Output)
      for (const ObjectId Id : InCustomBuffers)
        Reach({Id, {0, 1}}, 1);
    // A `FILE` may stand for a buffer of the program's.
    const Module &M = *Call.getModule();
    if (IsOfC && WritesFile && (M.getFunction("fmemopen") || M.getFunction("open_memstream")))
      for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
        if (PointsTo[Id].IsPublished || Buffers.contains(Id))
          Reach({Id, {0, 1}}, 1);
    for (ObjectId Id = 0; isModSet(P.effects(Call).OnEscaped) && Id < PointsTo.size(); ++Id)
      if (PointsTo[Id].IsPublished)
        Bytes.markAll(Id);
    if (Carried.IsBytes && !Call.getType()->isPointerTy() && !Call.getType()->isVoidTy())
      Bytes.mark(Call);
    if (Carried.IsText && Call.getType()->isIntegerTy() &&
        (Input ? Call.arg_size() == 1 : IsKnown && parsesInteger(Call)))
      Text.mark(Call);
    if (Fresh && ReachesMemory)
      Crossings.push_back({Crossed::ToMemory, Output && !IsOfC ? Stream : std::nullopt});
    if (Call.isIndirectCall())
      Crossings.push_back({Crossed::OutOfSight});
    if (!Crossings.empty())
      Result.Crossings[&Call] = Crossings;
  }

  /// The caller's floats count too, since the caller will read them.
  bool makesFloat(const Instruction &I) const {
    if (isa<SIToFPInst, UIToFPInst>(I))
      return Text.of(*I.getOperand(0));
    if (containsFloat(I.getType()) && isa<LoadInst, BitCastInst, CallBase>(I) &&
        !P.preparedCallee(I))
      if (Bytes.of(I))
        return true;
    const auto IsCallers = [this](Pointee Place, int64_t Length) {
      return PointsTo[Place.Object].Is == Kind::Duplicated && Bytes.isMarked(Place, Length) &&
             Active.holdsActiveFloats(Place, Length);
    };
    if (const auto *Store = dyn_cast<StoreInst>(&I))
      return Bytes.of(*Store->getValueOperand()) &&
             any_of(PointsTo.of(Store->getPointerOperand()),
                    [&](Pointee To) { return IsCallers(To, 1); });
    return any_of(P.accesses(I), [&](const Access &Each) {
      return any_of(PointsTo.of(Each.Address), [&](Pointee Place) {
        return (Each.Writes && IsCallers(Place, Each.Length)) ||
               (Each.Reads && Bytes.isMarked(Place, Each.Length) &&
                (Each.Holds == Access::Data::Reals ||
                 P.meaning(cast<CallBase>(I)).Is == CallMeaning::Kind::Custom));
      });
    });
  }

  bool makesAddress(const Instruction &I) const {
    return IsAddressPrinted &&
           (isa<IntToPtrInst>(I) ? Text.of(*I.getOperand(0)) || Bytes.of(*I.getOperand(0))
                                 : isa<LoadInst>(I) && I.getType()->isPointerTy() && Bytes.of(I));
  }

  LeakInfo &Result;
  const BitGraph &Graph;
  const PreparedProgram &P;
  const PointsToInfo &PointsTo;
  const FloatBits &Bits;
  const ActiveBytes Active;
  /// Where the program's own classes of buffer may keep what a stream gives them.
  const SmallVector<ObjectId> InCustomBuffers;
  BitFlow Text, Bytes;
  Encoding InFiles, InEnvironment;
  bool IsAddressPrinted = false;
  /// The escaped objects in which a library has put text.
  SmallSetVector<ObjectId, 4> WrittenByLibrary;
  /// The request's own streams that are tied to files.
  DenseSet<ObjectId> FileStreams;
  /// The memory that a `FILE` is seen to be tied to.
  DenseSet<ObjectId> Buffers;
};

LeakInfo::LeakInfo(const BitGraph &Graph, const FloatBits &Bits, const TypeInfo &Types,
                   const ActivityInfo &Activity, const CustomStreams &Streams) {
  Finder(*this, Graph, Bits, Types, Activity, Streams).run();
}

ArrayRef<LeakInfo::Crossing> LeakInfo::crossingsAt(const Instruction &I) const {
  const auto Found = Crossings.find(&I);
  return Found == Crossings.end() ? ArrayRef<Crossing>() : Found->second;
}
