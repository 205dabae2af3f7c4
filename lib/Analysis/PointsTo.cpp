#include "Analysis/PointsTo.h"
#include "Analysis/Dispatch.h"
#include "Analysis/Strides.h"
#include "Prepare/Strings.h"
#include "Support/Options.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/Debug.h"
#include "llvm/Support/KnownBits.h"

#define DEBUG_TYPE "ligase"

using namespace ligase;
using namespace llvm::PatternMatch;
using Kind = MemoryObject::Kind;

static constexpr int64_t AddressBytes = 8;
static constexpr Offset EveryWord = {0, AddressBytes}, Anywhere = {0, 1};
/// Foreign memory of one kind is named after this many loads and calls. The rest is one
/// object, which keeps the sets small.
static constexpr size_t MostForeignSites = 24;

bool PointsToInfo::followsAnyway(const Value &V) {
  const auto *I = dyn_cast<Instruction>(&V);
  const bool IsPiece = I && movesBytes(*I) && I->getOpcode() != Instruction::Or;
  return !IsPiece && !(I && I->getOpcode() == Instruction::Sub) &&
         containsType(V.getType(), [](Type *T) { return T->isPointerTy() || T->isIntegerTy(64); });
}

/// Visits every instruction until nothing changes.
class PointsToInfo::Solver : public InstVisitor<Solver> {
public:
  Solver(PointsToInfo &Result, const PreparedProgram &P)
      : Objects(Result.Objects), Result(Result), P(P) {
    for (const unsigned Foreign : seq_inclusive(0U, unsigned(Kind::Distance)))
      objectAt(nullptr, Kind(Foreign));
    seedArguments();
    P.forEachInstruction([this](Instruction &I) {
      const auto *Call = dyn_cast<CallBase>(&I);
      for (Value *Operand : I.operand_values())
        if (auto *Fixed = dyn_cast<Constant>(Operand);
            Fixed && (!Call || Operand != Call->getCalledOperand()))
          seedConstant(*Fixed);
    });
  }

  void solve() {
    std::vector<std::pair<Instruction *, unsigned>> Visits;
    P.forEachInstruction([&](Instruction &I) { Visits.emplace_back(&I, 0); });
    for (unsigned Settled = 0; Settled != Time;) {
      LLVM_DEBUG(dbgs() << "ligase: points-to round on " << Visits.size() << " instructions, "
                        << Objects.size() << " objects, " << Time << " changes\n");
      Settled = Time;
      for (auto &[I, Since] : Visits)
        if (Since == 0 || hasNews(*I, Since)) {
          Since = Time;
          visit(*I);
          if (Result.Carriers.Scrambled.contains(I))
            add(*I, placeholder(Kind::Outside));
        }
      if (Settled == Time)
        exposePublished();
    }
    Result.identify(P);
  }

  void visitAllocaInst(AllocaInst &I) { add(I, objectAt(&I, Kind::Stack)); }
  void visitLoadInst(LoadInst &I) { load(I, I.getPointerOperand()); }
  void visitStoreInst(StoreInst &I) { store(I, I.getValueOperand(), I.getPointerOperand()); }
  void visitAtomicRMWInst(AtomicRMWInst &I) {
    exchange(I, I.getValOperand(), I.getPointerOperand());
  }
  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) {
    exchange(I, I.getNewValOperand(), I.getPointerOperand());
  }
  void visitCmpInst(CmpInst &) {}
  void visitLandingPadInst(LandingPadInst &I) { add(I, placeholder(Kind::Outside)); }
  void visitVAArgInst(VAArgInst &I) { add(I, placeholder(Kind::Outside)); }
  void visitUnaryOperator(UnaryOperator &) {}
  void visitExtractElementInst(ExtractElementInst &I) { flow(I, I.getVectorOperand()); }

  void visitGetElementPtrInst(GetElementPtrInst &I) {
    const auto IsNonNegative = [&](const Value *Index) {
      return isa<ConstantInt>(Index) || isKnownNonNegative(Index, P.Layout);
    };
    flow(I, I.getPointerOperand(), offsetOf(cast<GEPOperator>(I)),
         I.isInBounds() && (I.hasNoUnsignedWrap() || all_of(I.indices(), IsNonNegative)));
    if (isa<ConstantPointerNull>(I.getPointerOperand()) && I.getNumIndices() == 1)
      flow(I, I.getOperand(1), Anywhere);
  }

  void visitIntToPtrInst(IntToPtrInst &I) {
    flow(I, I.getOperand(0));
    if (!isa<Instruction, Argument>(I.getOperand(0)))
      add(I, placeholder(Kind::Outside));
  }

  void visitBinaryOperator(BinaryOperator &I) {
    if (Result.addressBytes(I) && movesBytes(I) && !isAlignment(I))
      return for_each(I.operand_values(), [&](const Value *Piece) { flow(I, Piece); }), void();
    if (Result.addressBytes(I) && I.getType()->isIntegerTy() &&
        I.getType()->getIntegerBitWidth() < 64 &&
        is_contained({Instruction::Add, Instruction::Sub}, I.getOpcode()))
      return addToPiece(I);
    if (!I.getType()->isIntOrIntVectorTy(64) && !(Result.addressBytes(I) && I.isBitwiseLogicOp()))
      return;
    Value *Left = I.getOperand(0), *Right = I.getOperand(1);
    const auto *Literal = dyn_cast<ConstantInt>(Right);
    if (I.getOpcode() == Instruction::Add) {
      flow(I, Left, Literal ? Offset{Literal->getSExtValue(), 0} : multiplesOf(*Right, 1));
      flow(I, Right, multiplesOf(*Left, 1));
    } else if (I.getOpcode() == Instruction::Sub && !isa<PtrToIntOperator>(Right)) {
      flow(I, Left, multiplesOf(*Right, 1));
    } else if (I.getOpcode() == Instruction::Sub) {
      // A distance is most often a size, but added to the second address it gives the first.
      if (!Result.of(Left).empty())
        add(I, placeholder(Kind::Distance));
      if (Result.addressBytes(I))
        flow(I, Left, Anywhere);
    } else if (I.getOpcode() == Instruction::And && Literal) {
      // The low bits of an address alone lead nowhere.
      if (!Literal->getValue().isIntN(32))
        align(I, Left, Literal->getSExtValue() | INT32_MIN);
    } else if (I.isBitwiseLogicOp() && !match(&I, m_Not(m_Value()))) {
      flow(I, Left, EveryWord);
      flow(I, Right, EveryWord);
    }
  }

  void visitCallBase(CallBase &Call) {
    const CallMeaning &Meaning = P.meaning(Call);
    switch (Meaning.Is) {
    case CallMeaning::Kind::Defined:
      passArguments(Call);
      if (Value *Returned = P.returnedValue(*calleeOf(Call)))
        flow(Call, Returned);
      return;
    case CallMeaning::Kind::Allocate:
      return add(Call, objectAt(&Call, Kind::Heap));
    case CallMeaning::Kind::Move:
      return move(cast<MemTransferInst>(Call));
    case CallMeaning::Kind::Operation:
      if (isShortString(Call))
        for (const Pointee Buffer : PointeeSet(Result.of(Call.getArgOperand(0))))
          add(Call, charactersAt(Buffer));
      else if (const APInt *Mask = nullptr;
               match(&Call, m_Intrinsic<Intrinsic::ptrmask>(m_Value(), m_APInt(Mask))))
        align(Call, Call.getArgOperand(0), Mask->getSExtValue());
      else if ((Call.getType()->isPtrOrPtrVectorTy() || Result.addressBytes(Call)) &&
               Call.arg_size() > 0)
        flow(Call, Call.getArgOperand(0), Call.arg_size() > 1 ? EveryWord : Offset());
      return;
    default:
      break;
    }
    for (const CallEffects::Access &Each : P.accesses(Call))
      storeAddresses(Call, Each);
    if (const std::optional<Pointee> Returned = resultOf(Call, Meaning))
      add(Call, *Returned);
    if (const Value *Operand = Meaning.Known.returnedOperand(Call))
      flow(Call, Operand, Call.getRetDereferenceableBytes() ? Offset() : Anywhere);
  }

  /// Whatever else computes a value may pass its operands on.
  void visitInstruction(Instruction &I) {
    if (!I.isBinaryOp() && !I.isTerminator())
      for (Value *Operand : I.operand_values())
        flow(I, Operand);
  }

private:
  bool hasNews(const Instruction &I, unsigned Since) const {
    if (isa<CallBase>(I) ? !isa<MemIntrinsic>(I) : Choosers.contains(&I))
      return true;
    const Value *Read = isa<MemTransferInst>(I)                       ? I.getOperand(1)
                        : I.mayReadFromMemory() && I.getNumOperands() ? I.getOperand(0)
                                                                      : nullptr;
    return any_of(I.operand_values(), [&](const Value *V) { return Result.of(V).Time > Since; }) ||
           (Read && Result.any(Read, [&](ObjectId Id) { return Objects[Id].Time > Since; }));
  }

  /// Narrower integers cannot hold an address, but may hold a float from foreign memory. A constant
  /// of any type may be made of an address.
  bool isFollowed(const Value &V) const {
    return Result.addressBytes(V) || isa<ConstantExpr, ConstantAggregate>(V) ||
           containsType(V.getType(), [](Type *T) {
             return T->isPointerTy() || (T->isIntegerTy() && T->getIntegerBitWidth() >= 32);
           });
  }

  Pointee charactersAt(Pointee Buffer) {
    const MemoryObject &Whole = Objects[Buffer.Object];
    if (!is_contained({Kind::Stack, Kind::Heap}, Whole.Is))
      return Buffer;
    const ObjectId Id = objectAt(Whole.Site, Kind::Characters);
    Objects[Id].Whole = Buffer.Object;
    return {Id, Anywhere};
  }

  /// The runtime's windows are one object, since any two calls may return the same address.
  ObjectId libraryObject(CallBase &Call) {
    return objectAt(P.meaning(Call).Known.IsRuntime ? static_cast<Value *>(P.Req.Target) : &Call,
                    Kind::Library);
  }

  std::optional<Pointee> resultOf(CallBase &Call, const CallMeaning &Meaning) {
    using Result = KnownFunction::Result;
    // A rule gives shadows to the addresses that it makes, as the caller does.
    if (Meaning.Is == CallMeaning::Kind::Custom)
      return Pointee{placeholder(Kind::Duplicated), {}};
    if (Meaning.Is == CallMeaning::Kind::Unknown || Meaning.Known.Returns == Result::Storage)
      return Pointee{placeholder(Call.hasFnAttr(OpaqueAttribute)                ? Kind::Inactive
                                 : Call.isIndirectCall() && !Meaning.IsInactive ? Kind::Library
                                                                                : Kind::Outside),
                     {}};
    if (Meaning.Is == CallMeaning::Kind::Inert && Call.getType()->isIntegerTy(64) &&
        Call.arg_size() > 1 && Meaning.Known.roleOf(Call, 1) == OperandRole::End)
      return Pointee{placeholder(Kind::Outside), {}};
    if (Meaning.Is != CallMeaning::Kind::Inert || !containsPointer(Call.getType()) ||
        Meaning.Known.returnedOperand(Call))
      return std::nullopt;
    if (Meaning.Known.Returns == Result::AnyFirst) {
      const ObjectId State = objectAt(calleeOf(Call), Kind::Library);
      hold(State, {}, this->Result.of(Call.getArgOperand(0)));
      for (const Pointee Held : heldAt({State, {}}))
        add(Call, Pointee{Held.Object, Anywhere});
    }
    // The characters of a string are wherever its first word may lead.
    if (Meaning.Known.Returns == Result::First && !Call.arg_empty())
      for (const Pointee String : PointeeSet(this->Result.of(Call.getArgOperand(0))))
        for (const Pointee Held : heldAt(String))
          if (Objects[Held.Object].Is == Kind::Library)
            add(Call, Pointee{Held.Object, Anywhere});
    return Pointee{libraryObject(Call), Anywhere};
  }

  void storeAddresses(CallBase &Call, const CallEffects::Access &Of) {
    using Stored = CallEffects::Access::Stored;
    if (Of.Addresses == Stored::Nothing)
      return;
    PointeeSet Held;
    if (Of.Addresses == Stored::FirstOperand)
      Held.add(Result.of(Call.getArgOperand(0)), Anywhere);
    else if (Of.Addresses == Stored::Library)
      Held.add(Pointee{libraryObject(Call), Anywhere});
    else if (Of.Addresses == Stored::Shadowed)
      Held.add(Pointee{objectAt(&Call, Kind::Duplicated), {}});
    else
      Held.add(Pointee{
          placeholder(Of.Addresses == Stored::Unrelated ? Kind::Library : Kind::Outside), {}});
    SmallVector<Pointee> Places(Result.of(Of.Address).begin(), Result.of(Of.Address).end());
    if (Of.Addresses == Stored::Anything)
      Result.forEachPlace(Of, [&](Pointee Place, int64_t) { Places.push_back(Place); });
    // A stream has pointers all over, and a string or a descriptor in its first word.
    const int64_t Extent = Of.Length < UnknownLength ? AddressBytes : extentOf(Call, Of);
    // A library may leave a string pointing to its own buffer.
    for (const Pointee To : Places)
      if (const auto Inner = Known.find({Objects[To.Object].Site, unsigned(Kind::Characters)});
          Of.Addresses == Stored::Library && Inner != Known.end())
        Held.add(Pointee{Inner->second, Anywhere});
    for (const Pointee To : Places)
      if (isPlaceholder(To.Object) || Objects[To.Object].Is == Kind::ReadOnly)
        continue;
      else if (Of.Addresses >= Stored::Shadowed && Objects[To.Object].isOwn())
        hold(To.Object, {To.Where + EveryWord}, Held);
      else if (Of.Addresses < Stored::Shadowed)
        for (int64_t At = 0; At < Extent; At += AddressBytes)
          hold(To.Object, To.shifted({At, 0}).words(AddressBytes), Held);
  }

  /// The size of a library's object, as far as the call tells it.
  static int64_t extentOf(const CallBase &Call, const CallEffects::Access &Of) {
    const auto Position = unsigned(find(Call.args(), Of.Address) - Call.arg_begin());
    return std::max(referencedBytes(Call, Position), AddressBytes);
  }

  /// What others can find, they can store addresses in.
  void exposePublished() {
    Result.markEscapes(P);
    PointeeSet Held;
    Held.add(Pointee{placeholder(Kind::Outside), {}});
    for (ObjectId Id = 0; Id < Objects.size(); ++Id)
      if (Objects[Id].isOwn() && Objects[Id].IsPublished)
        hold(Id, {EveryWord}, Held);
  }

  ObjectId objectAt(Value *Site, Kind Is) {
    if (Is <= Kind::Distance && isa_and_nonnull<Instruction>(Site) &&
        !Known.contains({Site, unsigned(Is)}) && ++ForeignSites[unsigned(Is)] > MostForeignSites)
      Site = &P.root();
    const auto [Entry, IsNew] = Known.try_emplace({Site, unsigned(Is)}, Objects.size());
    if (IsNew)
      Objects.push_back({Is, Site, false, false, false, {}});
    return Entry->second;
  }

  /// A pointer resolves a placeholder into an object of its own.
  void add(Value &To, Pointee New) {
    if (!isFollowed(To) ||
        (New.Object == placeholder(Kind::Distance) && To.getType()->isPtrOrPtrVectorTy()))
      return;
    if (isPlaceholder(New.Object) && To.getType()->isPtrOrPtrVectorTy())
      New = {objectAt(&To, Objects[New.Object].Is), {}};
    // Half of an address leads nowhere.
    if (isPlaceholder(New.Object) || !To.getType()->isIntegerTy(32) || Result.addressBytes(To))
      if (PointeeSet &Set = Result.Sets[&To]; Set.add(New))
        Set.Time = ++Time;
  }
  void add(Value &To, ObjectId Object) { add(To, Pointee{Object, {}}); }

  void flow(Value &To, const Value *From, Offset Shift = {}, bool Rises = false) {
    const PointeeSet &Sources = Result.of(From);
    if (Sources.empty() || (&To == From && Shift.At == 0 && Shift.Stride == 0))
      return;
    addAll(To, Sources, Shift, Rises);
  }

  void addAll(Value &To, const PointeeSet &Sources, Offset Shift, bool Rises = false) {
    if (!To.getType()->isPointerTy() || isPlaceholder(Sources.begin()->Object)) {
      for (const Pointee Source : PointeeSet(Sources))
        add(To, Source.shifted(Shift, Rises));
    } else if (PointeeSet &Set = Result.Sets[&To]; Set.add(Sources, Shift, Rises)) {
      Set.Time = ++Time;
    }
  }

  /// A sum with a piece of an address. One that only counts, as of references that seem to share a
  /// place with addresses, must not blur their offsets.
  void addToPiece(BinaryOperator &Sum) {
    const auto *Literal = dyn_cast<ConstantInt>(Sum.getOperand(1));
    flow(Sum, Sum.getOperand(0),
         Literal && Literal->getValue().abs().ule(1) ? Offset() : EveryWord);
    if (Sum.getOpcode() == Instruction::Add)
      flow(Sum, Sum.getOperand(1), EveryWord);
  }

  /// Rounds an address down. Offsets are reckoned as if every object were aligned: a
  /// program that aligns a block itself reaches all of it through the aligned address.
  void align(Value &To, const Value *From, int64_t Mask) {
    for (const Pointee Source : PointeeSet(Result.of(From)))
      add(To, Pointee{Source.Object, {Source.Where.At & Mask, Source.Where.Stride}});
  }

  /// What the request itself, or an initialiser, has put at one place. Where offsets are blurred,
  /// many loads read the union of many fields. So it is kept, and only changed fields are added.
  PointeeSet heldAt(Pointee Place, int64_t Length = AddressBytes) const {
    const MemoryObject &Object = Objects[Place.Object];
    const Words Read = Place.words(Length);
    PointeeSet &Held =
        Unions[{Place.Object, Read.Starts.At, Read.Starts.Stride, Read.Begin, Read.End}];
    if (Held.Time < Object.Time)
      for (const Field &F : Object.Fields)
        if (F.Held.Time > Held.Time && F.Where.meets(Read))
          Held.add(F.Held);
    Held.Time = Object.Time;
    return Held;
  }

  /// Whether the entry at `Slot` in the virtual table of `Self` may be `Method`.
  bool mayDispatchTo(Pointee Self, int64_t Slot, const Value &Method) const {
    return earlierContents(Objects[Self.Object]) || any_of(heldAt(Self), [&](Pointee Table) {
             return earlierContents(Objects[Table.Object]) ||
                    any_of(heldAt({Table.Object, Table.Where + Offset{Slot, 0}}),
                           [&](Pointee Entry) { return Objects[Entry.Object].Site == &Method; });
           });
  }

  /// The target of an indirect call is given nothing if the pointer cannot lead to it, and a method
  /// only those objects whose table has it.
  void passArguments(CallBase &Call) {
    const std::optional<Dispatch> Guard = Dispatch::of(Call);
    if (Guard && !Result.any(Guard->Called, [&](ObjectId Id) {
          return (Objects[Id].isForeign() && Objects[Id].Is != Kind::Library) ||
                 Objects[Id].Site == Guard->Target;
        }))
      return;
    for (const auto &[Parameter, Passed] : zip(calleeOf(Call)->args(), Call.args()))
      for (const Pointee Self : PointeeSet(Result.of(Passed)))
        if (!Guard || Guard->Object != Passed || mayDispatchTo(Self, Guard->Slot, *Guard->Target))
          add(Parameter, Self);
  }

  Offset multiplesOf(const Value &Index, int64_t Scale) const {
    const unsigned Zeros = computeKnownBits(&Index, P.Layout).countMinTrailingZeros();
    return {0, std::abs(Scale) << std::min(Zeros, 12U)};
  }

  /// Two names for foreign memory may be any distance apart.
  Offset positionOf(const Value &Pointer) const {
    std::optional<Offset> All;
    for (const Pointee To : Result.of(&Pointer))
      if (Objects[To.Object].isForeign())
        return Anywhere;
      else
        All ? void(All->absorb(To.Where)) : void(All = To.Where);
    return All.value_or(Offset());
  }

  /// The offsets that one index of `Step` adds.
  Offset stepsOf(const GEPOperator &Step, const Value &Index, int64_t Scale) {
    if (Scale != 1)
      return multiplesOf(Index, Scale);
    return valuesOf(Index, P.Layout, [&](const Value &Pointer) {
      Choosers.insert(dyn_cast<Instruction>(&Step));
      return positionOf(Pointer);
    });
  }

  Offset offsetOf(const GEPOperator &Step) {
    const unsigned Bits = P.Layout.getIndexSizeInBits(Step.getPointerAddressSpace());
    VariableOffsets Variables;
    APInt Fixed(Bits, 0);
    if (!Step.collectOffset(P.Layout, Bits, Variables, Fixed) || !Fixed.isSignedIntN(48))
      return Anywhere;
    Offset Total = {Fixed.getSExtValue(), 0};
    for (const auto &[Index, Scale] : Variables)
      Total =
          Total + (Scale.isSignedIntN(48) ? stepsOf(Step, *Index, Scale.getSExtValue()) : Anywhere);
    return Total;
  }

  void seedArguments() {
    MutableArrayRef<Argument> Parameters(P.root().arg_begin(), P.root().arg_end());
    if (hasHiddenResult(*P.Req.Target))
      add(takeFirst(Parameters),
          placeholder(P.Req.IsResultActive ? Kind::Duplicated : Kind::Constant));
    for (const auto &[Parameter, Given] : zip(Parameters, P.Req.Arguments))
      add(Parameter,
          placeholder(!Given.Shadows.empty()                            ? Kind::Duplicated
                      : Given.Is == RequestArgument::Activity::Unmarked ? Kind::Unmarked
                                                                        : Kind::Constant));
  }

  Kind kindOf(const GlobalVariable &G) const {
    if (G.isConstant())
      return Kind::ReadOnly;
    if (G.isDeclaration() &&
        is_contained({"signgam", "timezone", "daylight", "tzname", "stdin", "stdout", "stderr",
                      "_ZSt3cin", "_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"},
                     G.getName()))
      return Kind::Library;
    const bool HasShadow = G.hasMetadata(ShadowMetadata) || P.Req.argumentIn(&G);
    return G.hasMetadata(InactiveAttribute) || (options::areGlobalsInactive() && !HasShadow)
               ? Kind::Inactive
               : Kind::Global;
  }

  void seedConstant(Constant &C) {
    if (isa<ConstantData>(C) || !Seeded.insert(&C).second)
      return;
    if (auto *Alias = dyn_cast<GlobalAlias>(&C)) {
      seedConstant(*Alias->getAliasee());
      return flow(C, Alias->getAliasee());
    }
    if (isa<GlobalValue>(C)) {
      auto *Variable = dyn_cast<GlobalVariable>(&C);
      const ObjectId Id = objectAt(&C, Variable ? kindOf(*Variable) : Kind::ReadOnly);
      add(C, Id);
      if (Variable && Variable->hasInitializer())
        seedInitializer(Id, *Variable->getInitializer(), 0);
      return;
    }
    const auto *Step = dyn_cast<GEPOperator>(&C);
    for (Value *Operand : C.operand_values())
      if (auto *Inner = dyn_cast<Constant>(Operand)) {
        seedConstant(*Inner);
        flow(C, Inner, Step ? offsetOf(*Step) : C.getNumOperands() == 2 ? EveryWord : Offset());
      }
  }

  void seedInitializer(ObjectId Id, Constant &Part, int64_t At) {
    if (!isa<ConstantAggregate>(Part)) {
      seedConstant(Part);
      return hold(Id, Pointee{Id, {At, 0}}.words(bytesOf(Part)), Result.of(&Part));
    }
    auto *Struct = dyn_cast<StructType>(Part.getType());
    for (const auto [I, Member] : enumerate(Part.operand_values()))
      seedInitializer(Id, *cast<Constant>(Member),
                      At + int64_t(Struct ? P.Layout.getStructLayout(Struct)->getElementOffset(I)
                                          : I * P.Layout.getTypeAllocSize(Member->getType())));
  }

  /// The placeholder for what `Object` held before the request, if it held anything.
  std::optional<ObjectId> earlierContents(const MemoryObject &Object) const {
    const auto *Variable = dyn_cast_or_null<GlobalVariable>(Object.Site);
    if (Object.isForeign())
      return placeholder(Object.Is);
    if (Object.Is == Kind::Global || (Variable && !Variable->hasDefinitiveInitializer()))
      return placeholder(Kind::Outside);
    return std::nullopt;
  }

  void hold(ObjectId Id, Words Where, const PointeeSet &Held) {
    if (Held.empty())
      return;
    if (Field *Changed = Objects[Id].Fields.add(Where, Held))
      Objects[Id].Time = Changed->Held.Time = ++Time;
  }

  int64_t bytesOf(const Value &V) const { return int64_t(P.Layout.getTypeStoreSize(V.getType())); }

  /// The optimiser makes one access out of those to two members, such as the children of a node.
  /// The set of its address has a stride, which takes in the other members too, so this looks
  /// behind it.
  SmallVector<Pointee> placesOf(const Instruction &Access, const Value *Address) {
    const auto *Step = dyn_cast<GetElementPtrInst>(Address);
    const Value *Choice = Step && Step->getNumIndices() == 1 ? Step->getOperand(1) : Address;
    SmallVector<const Value *> Options;
    if (const auto *Select = dyn_cast<SelectInst>(Choice))
      Options = {Select->getTrueValue(), Select->getFalseValue()};
    else if (const auto *Phi = dyn_cast<PHINode>(Choice))
      append_range(Options, Phi->incoming_values());
    const bool IsIndex = Choice != Address;
    if (Options.empty() || Result.Carriers.Scrambled.contains(Address) ||
        (IsIndex && !all_of(Options, IsaPred<ConstantInt>)))
      return to_vector(Result.of(Address));
    Choosers.insert(&Access);
    SmallVector<Pointee> Places;
    for (const Value *Each : Options)
      for (Pointee To : Result.of(IsIndex ? Step->getPointerOperand() : Each)) {
        if (IsIndex)
          To.Where.At += cast<ConstantInt>(Each)->getSExtValue() *
                         int64_t(P.Layout.getTypeAllocSize(Step->getSourceElementType()));
        Places.push_back(To);
      }
    return Places;
  }

  void load(Instruction &I, const Value *Address) {
    if (!isFollowed(I))
      return;
    PointeeSet All;
    for (const Pointee From : placesOf(I, Address)) {
      const MemoryObject &Object = Objects[From.Object];
      PointeeSet Loaded = heldAt(From, bytesOf(I));
      // The first pointer to be loaded from a foreign field names what it leads to.
      const std::optional<ObjectId> Earlier = earlierContents(Object);
      if (Earlier && !I.getType()->isPtrOrPtrVectorTy()) {
        Loaded.add(Pointee{*Earlier, {}});
      } else if (Earlier && none_of(Loaded, [&](const Pointee &To) {
                   return Objects[To.Object].Is == Objects[*Earlier].Is;
                 })) {
        PointeeSet Named;
        Named.add(
            Pointee{objectAt(Object.isMadeByRule() ? Object.Site : &I, Objects[*Earlier].Is), {}});
        hold(From.Object, From.words(bytesOf(I)), Named);
        Loaded.add(Named);
      }
      All.add(Loaded);
    }
    if (!All.empty())
      addAll(I, All, {});
  }

  void store(const Instruction &I, const Value *Stored, const Value *Address) {
    for (const Pointee To : placesOf(I, Address))
      if (Objects[To.Object].Is != Kind::ReadOnly)
        hold(To.Object, To.words(bytesOf(*Stored)), Result.of(Stored));
  }

  void exchange(Instruction &I, const Value *Stored, const Value *Address) {
    load(I, Address);
    store(I, Stored, Address);
  }

  void move(MemTransferInst &Move) {
    const int64_t Length = lengthOf(Move);
    // The fields of the bytes in transit, at offsets from the first of them.
    FieldList Carried;
    for (const Pointee From : Result.of(Move.getRawSource())) {
      const MemoryObject &Object = Objects[From.Object];
      for (const Field &F : Object.Fields)
        if (const auto Where =
                F.Where.shifted({-From.Where.At, From.Where.Stride}).within(0, Length);
            Where && !From.staysAbove(F.Where.End))
          Carried.add(*Where, F.Held);
      if (const std::optional<ObjectId> Earlier = earlierContents(Object))
        Carried.add(Words::in(Length), PointeeSet({*Earlier, {}}));
    }
    for (const Pointee To : Result.of(Move.getRawDest()))
      for (const Field &F : Carried)
        hold(To.Object, To.place(F.Where), F.Held);
  }

  std::deque<MemoryObject> &Objects;
  PointsToInfo &Result;
  const PreparedProgram &P;
  DenseMap<std::pair<Value *, unsigned>, ObjectId> Known;
  /// The answers of `heldAt`, by the object and the words.
  mutable DenseMap<std::tuple<ObjectId, int64_t, int64_t, int64_t, int64_t>, PointeeSet> Unions;
  DenseSet<const Constant *> Seeded;
  /// The instructions that depend on more sets than their operands'.
  DenseSet<const Instruction *> Choosers;
  std::array<size_t, unsigned(Kind::Distance) + 1> ForeignSites = {};
  /// It counts the changes.
  unsigned Time = 1;
};

PointsToInfo::PointsToInfo(const PreparedProgram &P, const AddressCarriers &Carriers)
    : Carriers(Carriers) {
  State = std::make_unique<Solver>(*this, P);
  update();
}

PointsToInfo::~PointsToInfo() = default;

void PointsToInfo::update() { State->solve(); }
