#include "Analysis/PointsTo.h"
#include "Library/CustomRule.h"
#include "Support/Options.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace ligase;
using namespace llvm::PatternMatch;
using Kind = MemoryObject::Kind;

static constexpr int64_t AddressBytes = 8;
static constexpr Offset EveryWord = {0, AddressBytes}, Anywhere = {0, 1};
/// An object with more fields than this has them merged.
static constexpr size_t MostFields = 128;
/// Foreign memory of one kind is named after this many loads and calls. The rest is one
/// object, which keeps the sets small.
static constexpr size_t MostForeignSites = 24;

int64_t ligase::lengthOf(const MemIntrinsic &Move) {
  const auto *Length = dyn_cast<ConstantInt>(Move.getLength());
  return Length ? int64_t(Length->getLimitedValue(UnknownLength)) : UnknownLength;
}

bool PointeeSet::add(Pointee New) {
  auto *Place = partition_point(Entries, [&](const Pointee &E) { return E.Object < New.Object; });
  if (PointsTo::isPlaceholder(New.Object))
    New.Where = {};
  if (Place != Entries.end() && Place->Object == New.Object)
    return Place->Where.absorb(New.Where);
  Entries.insert(Place, New);
  return true;
}

bool PointeeSet::add(const PointeeSet &Others, Offset Shift) {
  bool Changed = false;
  // By index: `Others` may be this set, which then gains no entry.
  for (size_t I = 0; I < Others.Entries.size(); ++I)
    Changed |= add(Pointee{Others.Entries[I].Object, Others.Entries[I].Where + Shift});
  return Changed;
}

/// Narrower integers cannot hold an address, but may hold a float from foreign memory.
static bool isFollowed(Type *Ty) {
  return containsType(Ty, [](Type *T) {
    return T->isPointerTy() || (T->isIntegerTy() && T->getIntegerBitWidth() >= 32);
  });
}

/// Visits every instruction until nothing changes.
class PointsTo::Solver : public InstVisitor<Solver> {
public:
  Solver(PointsTo &Result, const Program &P) : Objects(Result.Objects), Result(Result), P(P) {}

  void solve() {
    for (const Kind Foreign : {Kind::Duplicated, Kind::Constant, Kind::Outside})
      objectAt(nullptr, Foreign);
    seedArguments();
    do {
      Changed = false;
      P.forEachInstruction([this](Instruction &I) {
        for (Value *Operand : I.operand_values())
          if (const auto *Call = dyn_cast<CallBase>(&I);
              !Call || Operand != Call->getCalledOperand())
            if (auto *Fixed = dyn_cast<Constant>(Operand))
              seedConstant(*Fixed);
        visit(I);
      });
    } while (Changed);
    markEscapes();
  }

  void visitAllocaInst(AllocaInst &I) { add(I, objectAt(&I, Kind::Stack)); }
  void visitLoadInst(LoadInst &I) { load(I, I.getPointerOperand()); }
  void visitStoreInst(StoreInst &I) { store(I.getValueOperand(), I.getPointerOperand()); }
  void visitAtomicRMWInst(AtomicRMWInst &I) {
    exchange(I, I.getValOperand(), I.getPointerOperand());
  }
  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I) {
    exchange(I, I.getNewValOperand(), I.getPointerOperand());
  }
  void visitCmpInst(CmpInst &) {}
  void visitLandingPadInst(LandingPadInst &I) { add(I, placeholder(Kind::Outside)); }
  void visitVAArgInst(VAArgInst &I) { add(I, placeholder(Kind::Outside)); }
  void visitExtractElementInst(ExtractElementInst &I) { flow(I, I.getVectorOperand()); }

  void visitGetElementPtrInst(GetElementPtrInst &I) {
    flow(I, I.getPointerOperand(), offsetOf(cast<GEPOperator>(I)));
  }

  void visitIntToPtrInst(IntToPtrInst &I) {
    flow(I, I.getOperand(0));
    if (!isa<Instruction, Argument>(I.getOperand(0)))
      add(I, placeholder(Kind::Outside));
  }

  void visitBinaryOperator(BinaryOperator &I) {
    if (!I.getType()->isIntOrIntVectorTy(64))
      return visitInstruction(I);
    Value *Left = I.getOperand(0), *Right = I.getOperand(1);
    const auto *Literal = dyn_cast<ConstantInt>(Right);
    if (I.getOpcode() == Instruction::Add) {
      flow(I, Left, Literal ? Offset{Literal->getSExtValue(), 0} : multiplesOf(*Right, 1));
      flow(I, Right, multiplesOf(*Left, 1));
    } else if (I.getOpcode() == Instruction::Sub && !isa<PtrToIntOperator>(Right)) {
      flow(I, Left, multiplesOf(*Right, 1));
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
      for (Argument &Parameter : calleeOf(Call)->args())
        pass(Call, Parameter);
      if (Value *Returned = P.returnedValue(*calleeOf(Call)))
        flow(Call, Returned);
      return;
    case CallMeaning::Kind::Allocate:
      return add(Call, objectAt(&Call, Kind::Heap));
    case CallMeaning::Kind::Move:
      return move(cast<MemTransferInst>(Call));
    case CallMeaning::Kind::Operation:
      if (const APInt *Mask = nullptr;
          match(&Call, m_Intrinsic<Intrinsic::ptrmask>(m_Value(), m_APInt(Mask))))
        align(Call, Call.getArgOperand(0), Mask->getSExtValue());
      else if (Call.getType()->isPtrOrPtrVectorTy() && Call.arg_size() > 0)
        flow(Call, Call.getArgOperand(0), Call.arg_size() > 1 ? EveryWord : Offset());
      return;
    case CallMeaning::Kind::Custom:
      // The rule gives shadows to the addresses that it makes, as the caller does.
      for (const Argument &Parameter : calleeOf(Call)->args())
        if (Parameter.getType()->isPointerTy() && ParameterUse(Parameter).MayWrite)
          holdForeign(Call.getArgOperand(Parameter.getArgNo()), EveryWord, Kind::Duplicated);
      return add(Call, placeholder(Kind::Duplicated));
    case CallMeaning::Kind::Inert:
      if (Meaning.Known.IsRuntime)
        return Meaning.Known.Mirrored ? add(Call, placeholder(Kind::Duplicated)) : void();
      if (Meaning.Known.Repoints)
        holdForeign(Call.getArgOperand(*Meaning.Known.Repoints), {}, Kind::Outside);
      if (Meaning.Known.Returns)
        return flow(Call, Call.getArgOperand(*Meaning.Known.Returns),
                    Meaning.Known.Repoints ? Offset() : Anywhere);
      break;
    case CallMeaning::Kind::Unknown:
      if (!Call.onlyReadsMemory() && !Call.onlyAccessesInaccessibleMemory())
        for (Value *Operand : Call.args())
          holdForeign(Operand, EveryWord, Kind::Outside);
      if (Call.hasFnAttr(OpaqueAttribute))
        return add(Call, placeholder(Kind::Constant));
      break;
    default:
      return;
    }
    add(Call, placeholder(Kind::Outside));
  }

  /// Whatever else computes a value may pass its operands on.
  void visitInstruction(Instruction &I) {
    if (!I.isBinaryOp() && !I.isTerminator())
      for (Value *Operand : I.operand_values())
        flow(I, Operand);
  }

private:
  ObjectId objectAt(Value *Site, Kind Is) {
    if (Is <= Kind::Outside && isa_and_nonnull<Instruction>(Site) &&
        !Known.contains({Site, unsigned(Is)}) && ++ForeignSites[unsigned(Is)] > MostForeignSites)
      Site = &P.root();
    const auto [Entry, IsNew] = Known.try_emplace({Site, unsigned(Is)}, Objects.size());
    if (IsNew)
      Objects.push_back({Is, Site, false, false, {}});
    return Entry->second;
  }

  /// A pointer resolves a placeholder into an object of its own.
  void add(Value &To, Pointee New) {
    if (!isFollowed(To.getType()))
      return;
    if (isPlaceholder(New.Object) && To.getType()->isPtrOrPtrVectorTy())
      New = {objectAt(&To, Objects[New.Object].Is), {}};
    // Half of an address leads nowhere.
    if (isPlaceholder(New.Object) || !To.getType()->isIntegerTy(32))
      Changed |= Result.Sets[&To].add(New);
  }
  void add(Value &To, ObjectId Object) { add(To, Pointee{Object, {}}); }

  void flow(Value &To, const Value *From, Offset Shift = {}) {
    if (&To != From || Shift.At != 0 || Shift.Stride != 0)
      for (const Pointee Source : PointeeSet(Result.of(From)))
        add(To, Pointee{Source.Object, Source.Where + Shift});
  }

  /// Rounds an address down. Offsets are reckoned as if every object were aligned: a
  /// program that aligns a block itself reaches all of it through the aligned address.
  void align(Value &To, const Value *From, int64_t Mask) {
    for (const Pointee Source : PointeeSet(Result.of(From)))
      add(To, Pointee{Source.Object, {Source.Where.At & Mask, Source.Where.Stride}});
  }

  /// What the request itself, or an initialiser, has put at one place.
  PointeeSet heldAt(Pointee Place) const {
    PointeeSet Held;
    for (const MemoryObject::Field &F : Objects[Place.Object].Fields)
      if (F.Where.meets(Place.Where))
        Held.add(F.Held);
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

  /// A virtual call has become `if (table(object)[slot] == method) method(object)`.
  /// The method is given only those objects whose table has it.
  void pass(CallBase &Call, Argument &Parameter) {
    Value *Passed = Call.getArgOperand(Parameter.getArgNo()), *Entry = nullptr;
    Constant *Method = nullptr;
    const BasicBlock *Test = Call.getParent()->getSinglePredecessor();
    const auto *Branch = Test ? dyn_cast<BranchInst>(Test->getTerminator()) : nullptr;
    int64_t Slot = 0;
    const bool IsVirtual =
        Branch && Branch->isConditional() && Branch->getSuccessor(0) == Call.getParent() &&
        match(Branch->getCondition(),
              m_SpecificICmp(ICmpInst::ICMP_EQ, m_Load(m_Value(Entry)), m_Constant(Method))) &&
        isa<Function>(Method) &&
        match(GetPointerBaseWithConstantOffset(Entry, Slot, P.Layout), m_Load(m_Specific(Passed)));
    for (const Pointee Self : PointeeSet(Result.of(Passed)))
      if (!IsVirtual || mayDispatchTo(Self, Slot, *Method))
        add(Parameter, Self);
  }

  Offset multiplesOf(const Value &Index, int64_t Scale) const {
    const unsigned Zeros = computeKnownBits(&Index, P.Layout).countMinTrailingZeros();
    return {0, std::abs(Scale) << std::min(Zeros, 12U)};
  }

  Offset offsetOf(const GEPOperator &Step) const {
    const unsigned Bits = P.Layout.getIndexSizeInBits(Step.getPointerAddressSpace());
    VariableOffsets Variables;
    APInt Fixed(Bits, 0);
    if (!Step.collectOffset(P.Layout, Bits, Variables, Fixed) || !Fixed.isSignedIntN(48))
      return Anywhere;
    Offset Total = {Fixed.getSExtValue(), 0};
    for (const auto &[Index, Scale] : Variables)
      Total =
          Total + (Scale.isSignedIntN(48) ? multiplesOf(*Index, Scale.getSExtValue()) : Anywhere);
    return Total;
  }

  void seedArguments() {
    MutableArrayRef<Argument> Parameters(P.root().arg_begin(), P.root().arg_end());
    if (hasHiddenResult(*P.Asked.Target))
      add(takeFirst(Parameters),
          placeholder(P.Asked.IsResultActive ? Kind::Duplicated : Kind::Constant));
    for (const auto &[Parameter, Given] : zip(Parameters, P.Asked.Arguments))
      add(Parameter,
          placeholder(!Given.Shadows.empty()                            ? Kind::Duplicated
                      : Given.Is == RequestArgument::Activity::Unmarked ? Kind::Outside
                                                                        : Kind::Constant));
  }

  Kind kindOf(const GlobalVariable &G) const {
    if (G.isConstant())
      return Kind::ReadOnly;
    const bool HasShadow = G.hasMetadata(ShadowMetadata) || P.Asked.argumentIn(&G);
    return G.hasMetadata(InactiveAttribute) || (options::areGlobalsInactive() && !HasShadow)
               ? Kind::Constant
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
      return hold(Id, {At, 0}, Result.of(&Part));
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

  void hold(ObjectId Id, Offset Where, const PointeeSet &Held) {
    if (Held.empty())
      return;
    auto &Fields = Objects[Id].Fields;
    auto *Found = find_if(Fields, [&](const MemoryObject::Field &F) {
      return F.Where.Stride == Where.Stride && F.Where.contains(Where.At);
    });
    if (Found == Fields.end() && Fields.size() < MostFields)
      Found = &Fields.emplace_back(MemoryObject::Field{Where, {}});
    if (Found == Fields.end())
      Changed |= (--Found)->Where.absorb(Where);
    Changed |= Found->Held.add(Held);
  }

  void holdForeign(const Value *Address, Offset Where, Kind Foreign) {
    PointeeSet Held;
    Held.add(Pointee{placeholder(Foreign), {}});
    if (Address->getType()->isPointerTy())
      for (const Pointee To : Result.of(Address))
        if (Objects[To.Object].isOwn())
          hold(To.Object, To.Where + Where, Held);
  }

  Offset wordsOf(Type *Ty) const {
    return P.Layout.getTypeStoreSize(Ty) > AddressBytes ? EveryWord : Offset();
  }

  void load(Instruction &I, const Value *Address) {
    if (!isFollowed(I.getType()))
      return;
    for (const Pointee From : PointeeSet(Result.of(Address))) {
      const Offset Where = From.Where + wordsOf(I.getType());
      const MemoryObject &Object = Objects[From.Object];
      PointeeSet Loaded = heldAt({From.Object, Where});
      // The first pointer to be loaded from a foreign field names what it leads to.
      const std::optional<ObjectId> Earlier = earlierContents(Object);
      if (Earlier && !I.getType()->isPtrOrPtrVectorTy()) {
        Loaded.add(Pointee{*Earlier, {}});
      } else if (Earlier && none_of(Loaded, [&](const Pointee &To) {
                   return Objects[To.Object].Is == Objects[*Earlier].Is;
                 })) {
        PointeeSet Named;
        Named.add(Pointee{objectAt(&I, Objects[*Earlier].Is), {}});
        hold(From.Object, Where, Named);
        Loaded.add(Named);
      }
      for (const Pointee To : Loaded)
        add(I, To);
    }
  }

  void store(const Value *Stored, const Value *Address) {
    for (const Pointee To : Result.of(Address))
      if (Objects[To.Object].Is != Kind::ReadOnly)
        hold(To.Object, To.Where + wordsOf(Stored->getType()), Result.of(Stored));
  }

  void exchange(Instruction &I, const Value *Stored, const Value *Address) {
    load(I, Address);
    store(Stored, Address);
  }

  void move(MemTransferInst &Move) {
    const int64_t Length = lengthOf(Move);
    // The fields of the bytes in transit, at offsets from the first of them.
    SmallVector<MemoryObject::Field> Carried;
    for (const Pointee From : Result.of(Move.getRawSource())) {
      const MemoryObject &Object = Objects[From.Object];
      for (const MemoryObject::Field &F : Object.Fields) {
        Offset Where = F.Where + Offset{-From.Where.At, From.Where.Stride};
        if (Where.Stride != 0)
          Where.At = (Where.At % Where.Stride + Where.Stride) % Where.Stride;
        if (Where.At + Where.Stride >= Length)
          Where.Stride = 0;
        if (Where.At >= 0 && Where.At < Length)
          Carried.push_back({Where, F.Held});
      }
      if (const std::optional<ObjectId> Earlier = earlierContents(Object))
        Carried.emplace_back(MemoryObject::Field{Length > AddressBytes ? EveryWord : Offset(), {}})
            .Held.add(Pointee{*Earlier, {}});
    }
    for (const Pointee To : Result.of(Move.getRawDest()))
      for (const MemoryObject::Field &F : Carried)
        hold(To.Object, To.Where + F.Where, F.Held);
  }

  /// Whether a pointer that the request did not derive from `G` may lead to it.
  static bool isAddressTaken(const Value &G) {
    return any_of(G.uses(), [](const Use &U) {
      const User *By = U.getUser();
      const auto *Intrinsic = dyn_cast<IntrinsicInst>(By);
      if (isa<GEPOperator>(By) || (Intrinsic && !Intrinsic->getType()->isVoidTy()))
        return isAddressTaken(*By);
      return !isa<LoadInst, CmpInst, MemIntrinsic>(By) &&
             !(isa<StoreInst>(By) && U.getOperandNo() == StoreInst::getPointerOperandIndex());
    });
  }

  void markEscapes() {
    SmallVector<ObjectId> Visible, OfCaller;
    for (const auto [Id, Object] : enumerate(Objects)) {
      if (Object.Is == Kind::Global &&
          (!cast<GlobalValue>(Object.Site)->hasLocalLinkage() || isAddressTaken(*Object.Site)))
        Visible.push_back(Id);
      if (Object.isForeign())
        Visible.push_back(Id);
      if (Object.Is == Kind::Duplicated)
        OfCaller.push_back(Id);
    }
    if (const Value *Returned = P.returnedValue(P.root()); Returned && P.Asked.IsResultActive)
      for (const Pointee To : Result.of(Returned))
        OfCaller.push_back(To.Object);
    P.forEachInstruction([&](Instruction &I) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call)
        return;
      const CallMeaning &Meaning = P.meaning(*Call);
      if (Meaning.isOpaque() &&
          (!Call->onlyAccessesInaccessibleMemory() || containsPointer(Call->getType())))
        append_range(Visible, Result.reachableFrom(*Call));
      for (const Use &Operand : Call->args())
        if (Meaning.Is == CallMeaning::Kind::Custom || Meaning.Known.mirrors(Operand))
          for (const Pointee To : Result.of(Operand)) {
            OfCaller.push_back(To.Object);
            Visible.push_back(To.Object);
          }
    });
    for (const ObjectId Id : Result.reachableFrom(Visible))
      Objects[Id].Escapes = true;
    for (const ObjectId Id : Result.reachableFrom(OfCaller))
      Objects[Id].ReachesCaller = Objects[Id].isOwn() || Objects[Id].Is == Kind::Duplicated;
  }

  std::deque<MemoryObject> &Objects;
  PointsTo &Result;
  const Program &P;
  DenseMap<std::pair<Value *, unsigned>, ObjectId> Known;
  DenseSet<const Constant *> Seeded;
  std::array<size_t, unsigned(Kind::Outside) + 1> ForeignSites = {};
  bool Changed = false;
};

PointsTo::PointsTo(const Program &P) { Solver(*this, P).solve(); }

const PointeeSet &PointsTo::of(const Value *V) const {
  static const PointeeSet Nothing;
  const auto Found = Sets.find(V);
  return Found == Sets.end() ? Nothing : Found->second;
}

SmallVector<ObjectId> PointsTo::reachableFrom(ArrayRef<ObjectId> Roots) const {
  auto Reached = collect<SmallSetVector<ObjectId, 8>>(Roots);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const MemoryObject::Field &F : Objects[Reached[Next]].Fields)
      for (const Pointee To : F.Held)
        Reached.insert(To.Object);
  return SmallVector<ObjectId>(Reached.getArrayRef());
}

SmallVector<ObjectId> PointsTo::reachableFrom(const CallBase &Call) const {
  SmallVector<ObjectId> Roots;
  for (const Value *Operand : Call.args())
    for (const Pointee To : of(Operand))
      if (!isPlaceholder(To.Object))
        Roots.push_back(To.Object);
  return reachableFrom(Roots);
}
