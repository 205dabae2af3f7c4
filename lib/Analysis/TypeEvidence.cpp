// Gathers the evidence for types, and lets it travel.
#include "Analysis/Types.h"
#include "Library/CustomRule.h"
#include "Support/Unions.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/PatternMatch.h"

using namespace ligase;
using namespace llvm::PatternMatch;
using Firm = Fact::Firm;

static unsigned kindOf(Type *Scalar) {
  if (Scalar->isPointerTy())
    return AddressKind;
  if (Scalar->isFloatTy())
    return FloatKind;
  if (Scalar->isDoubleTy())
    return DoubleKind;
  return Scalar->isX86_FP80Ty() ? LongDoubleKind : 0;
}

/// The kind that a TBAA type names, in C or C++. Flang's name variables instead.
static unsigned kindOfTag(const MDNode *Tag) {
  const StringRef Name = taggedType(Tag);
  if (is_contained({"int", "long", "long long", "short", "bool", "_Bool"}, Name))
    return IntegerKind;
  if (Name.ends_with(" pointer") || (Name.size() > 2 && Name[0] == 'p' && Name[2] == ' '))
    return AddressKind;
  return Name == "float" ? FloatKind : Name == "double" ? DoubleKind : 0;
}

/// The hints that the requesting function gives about an address before `Request`, also through a
/// variable.
static SmallVector<const CallBase *> hintsAbout(Value &Address, CallBase &Request) {
  auto *Load = dyn_cast<LoadInst>(&Address);
  SmallVector<const Value *> Names = {&Address};
  if (Load && isa<AllocaInst>(Load->getPointerOperand()))
    Names = to_vector_of<const Value *>(Load->getPointerOperand()->users());
  SmallVector<const CallBase *> Hints;
  for (const Value *Name : make_filter_range(Names, std::not_fn(IsaPred<ConstantData>)))
    for (const User *By : Name->users())
      if (const auto *Call = dyn_cast<CallBase>(By);
          Call && Call->hasFnAttr(HintAttribute) && Call->getFunction() == Request.getFunction() &&
          DominatorTree(*Request.getFunction()).dominates(Call, &Request))
        Hints.push_back(Call);
  return Hints;
}

/// Gathers the facts and the moves, then lets the facts travel.
class TypeInfo::Collector : public InstVisitor<Collector> {
public:
  Collector(TypeInfo &Result, function_ref<bool(const Value *)> Matters)
      : T(Result), DL(Result.P.Layout), Matters(Matters) {}

  void run() {
    T.P.forEachInstruction([this](Instruction &I) { joinValues(I); });
    T.P.forEachInstruction([this](Instruction &I) {
      if (const Value *Address = getLoadStorePointerOperand(&I);
          Address && matters(I) && getLoadStoreType(&I)->getScalarType()->isFloatTy())
        for (const Pointee To : T.PointsTo.of(Address))
          HoldsFloats.insert(To.Object);
    });
    for (ObjectId Id = 0; Id < T.PointsTo.size(); ++Id) {
      FloatsMatter = Matters(nullptr) || HoldsFloats.contains(Id);
      seedObject(Id);
    }
    T.P.forEachInstruction([this](Instruction &I) {
      FloatsMatter = matters(I);
      visit(I);
      if (I.getType()->isIntegerTy(64) && T.PointsTo.addressBytes(I) && !movesBytes(I))
        state(*factsOf(I), AddressKind, {}, bytesOf(I));
    });
    // Programs move floats through pointers to integers, although C forbids it. The
    // tag is believed if the value is also computed with.
    for (const auto &[Data, Address] : TaggedIntegers)
      if (T.evidenceFor(*Data).All != IntegerKind || T.Bits.in(*Data))
        linkToMemory(*factsOf(*Data), *Address, bytesOf(*Data));
    for (bool Changed = true; Changed;) {
      Changed = false;
      for (const auto &[Sum, Operand] : SameAddress)
        Changed |= passAddress(*Sum, *Operand) || passAddress(*Operand, *Sum);
      for (const Link &L : concat<const Link>(Links, reverse(Links))) {
        Changed |= L.A->learn(L.InA, *L.B, L.InB, L.Length, L.LeastInB);
        Changed |= L.B->learn(L.InB, *L.A, L.InA, L.Length);
      }
    }
  }

  void visitLoadInst(LoadInst &I) { access(I, I, *I.getPointerOperand()); }
  void visitStoreInst(StoreInst &I) { access(I, *I.getValueOperand(), *I.getPointerOperand()); }
  void visitAtomicRMWInst(AtomicRMWInst &I) { note(*I.getPointerOperand(), I.getType(), true); }
  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &) {}
  void visitPHINode(PHINode &) {}
  void visitSelectInst(SelectInst &) {}
  void visitFreezeInst(FreezeInst &) {}
  void visitReturnInst(ReturnInst &) {}
  void visitShuffleVectorInst(ShuffleVectorInst &I) { shareLanes(I); }
  void visitInsertElementInst(InsertElementInst &I) { shareLanes(I); }
  void visitExtractElementInst(ExtractElementInst &I) { shareLanes(I); }

  void visitGetElementPtrInst(GetElementPtrInst &I) {
    Type *Element = I.getSourceElementType();
    for (const Pointee To : T.PointsTo.of(I.getPointerOperand())) {
      const int64_t Step =
          match(I.getOperand(1), m_Zero()) ? 0 : int64_t(DL.getTypeAllocSize(Element));
      if (Element->isStructTy())
        declare(T.OfObject[To.Object], To.Where + Offset{0, Step}, Element);
    }
    if (kindOf(Element) & (FloatsMatter ? RealKinds : RealKinds & ~FloatKind))
      for (const Pointee To : T.PointsTo.of(&I))
        T.OfObject[To.Object].add({uint8_t(kindOf(Element)), Firm::Nowhere, To.Where});
    for (Value *Index : I.indices())
      isInteger(*Index);
  }

  void visitCastInst(CastInst &I) {
    Value &From = *I.getOperand(0);
    const int64_t Bits = I.getType()->getScalarSizeInBits(),
                  FromBits = From.getType()->getScalarSizeInBits();
    if (isa<TruncInst, ZExtInst>(I) && Bits % 32 == 0 && FromBits % 32 == 0) {
      for (const int64_t Lane : seq(8 * bytesOf(I) / Bits))
        link(I, Lane * Bits / 8, From, Lane * FromBits / 8, std::min(Bits, FromBits) / 8);
      return;
    }
    if (!isa<BitCastInst, PtrToIntInst, IntToPtrInst>(I))
      return visitInstruction(I);
    if (isUntyped(From.getType()) != isUntyped(I.getType()))
      if (Facts *Bits = factsOf(isUntyped(I.getType()) ? I : From))
        stateTyped(*Bits, {}, isUntyped(I.getType()) ? From : I);
  }

  void visitBinaryOperator(BinaryOperator &I) {
    noteAddressArithmetic(I);
    const APInt *Amount = nullptr;
    Value &From = *I.getOperand(0);
    if (I.isLogicalShift() && I.getType()->isIntegerTy() &&
        match(I.getOperand(1), m_APInt(Amount)) && Amount->urem(32) == 0) {
      const auto By = int64_t(Amount->getZExtValue() / 8);
      const bool IsLeft = I.getOpcode() == Instruction::Shl;
      link(I, IsLeft ? By : 0, From, IsLeft ? 0 : By, bytesOf(I) - By);
    } else if (!I.isBitwiseLogicOp() && !I.isShift()) {
      visitInstruction(I);
    }
  }

  /// Tests of a float's bits compare with constants.
  void visitICmpInst(ICmpInst &I) {
    if (!isa<Constant>(I.getOperand(1)) || I.getOperand(0)->getType()->getScalarSizeInBits() < 32)
      visitInstruction(I);
  }

  void visitExtractValueInst(ExtractValueInst &I) {
    link(I, 0, *I.getAggregateOperand(), offsetIn(*I.getAggregateOperand(), I.getIndices()),
         bytesOf(I));
  }

  void visitInsertValueInst(InsertValueInst &I) {
    Value &Member = *I.getInsertedValueOperand();
    link(Member, 0, I, offsetIn(I, I.getIndices()), bytesOf(Member));
  }

  void visitCallBase(CallBase &Call) {
    const CallMeaning &Meaning = T.P.meaning(Call);
    if (auto *Move = dyn_cast<MemIntrinsic>(&Call))
      return visitMove(*Move);
    if (Meaning.Routine)
      visitRoutine(Call, *Meaning.Routine);
    for (const CallEffects::Access &Each : T.P.accesses(Call))
      if (Each.Real)
        Each.IsScalar ? note(*Each.Address, Each.Real, false) : noteArray(*Each.Address, Each.Real);
    if (Call.hasFnAttr(HintAttribute))
      for (const Pointee To : T.PointsTo.of(Call.getArgOperand(0)))
        takeHint(T.OfObject[To.Object], To.Where, Call);
    if (Meaning.Is == CallMeaning::Kind::Custom)
      for (const Argument &Parameter : calleeOf(Call)->args())
        if (Type *Real =
                Parameter.getType()->isPointerTy() ? ParameterUse(Parameter).Reals : nullptr)
          noteArray(*Call.getArgOperand(Parameter.getArgNo()), Real);
    if (Meaning.Is != CallMeaning::Kind::Defined)
      visitInstruction(Call);
  }

  /// Any other instruction takes and gives integers for what they are.
  void visitInstruction(Instruction &I) {
    isInteger(I);
    for (Value *Operand : I.operand_values())
      isInteger(*Operand);
  }

private:
  /// `Length` bytes are the same in two places.
  struct Link {
    Facts *A, *B;
    Offset InA, InB;
    int64_t Length;
    int64_t LeastInB = -UnknownLength;
  };

  bool matters(Instruction &I) const {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (isa<GetElementPtrInst>(I) &&
        T.PointsTo.any(&I, [this](ObjectId Id) { return HoldsFloats.contains(Id); }))
      return true;
    return (Call && (T.P.meaning(*Call).Routine || T.P.meaning(*Call).Describer ||
                     Call->hasFnAttr(CustomAttribute) || Call->hasFnAttr(HintAttribute))) ||
           Matters(&I) || any_of(I.operand_values(), Matters);
  }

  int64_t bytesOf(const Value &V) const { return int64_t(DL.getTypeStoreSize(V.getType())); }

  int64_t offsetIn(const Value &Aggregate, ArrayRef<unsigned> Path) const {
    return offsetOfMember(Aggregate.getType(), Path, DL);
  }

  void join(const Value &A, const Value *B) {
    if (B && !isa<Constant>(B) && isUntyped(A.getType()) && isUntyped(B->getType()))
      T.SameBits.unionSets(&A, B);
  }

  void joinValues(Instruction &I) {
    if (const Function *Callee = T.P.preparedCallee(I)) {
      for (const Argument &Parameter : Callee->args())
        join(Parameter, I.getOperand(Parameter.getArgNo()));
      return join(I, T.P.returnedValue(*Callee));
    }
    if (isa<PHINode, SelectInst, FreezeInst, BitCastInst>(I) || I.getOpcode() == Instruction::Or ||
        (I.isBitwiseLogicOp() && I.getType()->isVectorTy()))
      for (const Value *Operand : I.operand_values())
        join(I, Operand);
    if (isa<InsertValueInst>(I) || (I.isBitwiseLogicOp() && isa<Constant>(I.getOperand(1))))
      join(I, I.getOperand(0));
  }

  Facts *factsOf(const Value &V) {
    if (isa<Constant>(V) || !isUntyped(V.getType()))
      return nullptr;
    return &T.OfValue[T.SameBits.getOrInsertLeaderValue(&V)];
  }

  void link(const Value &A, int64_t InA, const Value &B, int64_t InB, int64_t Length) {
    Facts *OfA = factsOf(A), *OfB = factsOf(B);
    if (OfA && OfB && OfA != OfB)
      Links.push_back({OfA, OfB, {InA, 0}, {InB, 0}, Length});
  }

  /// If the result is an address, so is the operand that it points through, and the
  /// other way round. Bytes of the caller's are an offset if the other operand is one for sure.
  void noteAddressArithmetic(BinaryOperator &I) {
    const auto IsSure = [this](const Value *V) {
      return T.PointsTo.any(V, std::not_fn(PointsToInfo::isPlaceholder));
    };
    for (const Value *Operand : drop_end(I.operands(), I.getOpcode() == Instruction::Sub))
      if (I.getType()->isIntOrIntVectorTy(64) && !T.PointsTo.of(&I).empty() &&
          !T.PointsTo.of(Operand).empty() && IsSure(Operand) == IsSure(&I) && factsOf(*Operand))
        SameAddress.emplace_back(&I, Operand);
  }

  /// What is computed from a word that may also be a double is no surer to be an address.
  bool passAddress(const Value &To, const Value &From) {
    const Evidence Known = T.evidenceFor(From);
    if (!(Known.Firm & AddressKind))
      return false;
    const unsigned Passed = AddressKind | (T.Bits.in(To) ? Known.best(RealKinds) & DoubleKind : 0);
    const unsigned New = Passed & ~T.evidenceFor(To).Firm;
    for (const unsigned Kind : {AddressKind, DoubleKind})
      if (New & Kind)
        state(*factsOf(To), Kind, {}, bytesOf(To));
    return New & T.evidenceFor(To).Firm;
  }

  void linkToMemory(Facts &Bytes, const Value &Address, int64_t Length) {
    for (const Pointee To : T.PointsTo.of(&Address))
      Links.push_back({&Bytes,
                       &T.OfObject[To.Object],
                       {},
                       To.Where,
                       Length,
                       To.IsLeast ? To.Where.At : -UnknownLength});
  }

  /// Lanes go anywhere, so each learns of all the others. Lanes narrower than a
  /// double may be halves of one.
  void shareLanes(Instruction &I) {
    const int64_t Lane = std::max<int64_t>(I.getType()->getScalarSizeInBits() / 8, 1);
    Facts *Result = factsOf(I);
    for (const Value *Operand : drop_end(I.operands(), isa<ShuffleVectorInst>(I) ? 0 : 1))
      if (Facts *Source = factsOf(*Operand); Source && Result && Source != Result) {
        const int64_t Step = isa<ShuffleVectorInst>(I) ? std::max<int64_t>(Lane, 8) : Lane;
        Links.push_back({Result, Source, {0, Step}, {0, Step}, Step});
      }
  }

  void state(Facts &Into, unsigned Kind, Offset Where, int64_t Length) const {
    if (Kind == FloatKind && !FloatsMatter)
      Kind = IntegerKind;
    const int64_t Width = bytesOfKind(Kind);
    if (Where.Stride == 0) {
      Into.add({uint8_t(Kind),
                Firm::Everywhere,
                {Where.At, Length > Width ? Width : 0},
                Where.At,
                Length >= UnknownLength ? Length : Where.At + Length});
    } else if (Length > 16 * Width) {
      Into.add(Fact::repeating(Kind, Where + Offset{0, Width}));
    } else {
      for (int64_t At = 0; At < Length; At += Width)
        Into.add(Fact::repeating(Kind, Where + Offset{At, 0}));
    }
  }

  /// A scalar or a vector of type `Ty` is at `Where`.
  void state(Facts &Into, Offset Where, Type *Ty, bool TrustIntegers) const {
    const unsigned Kind =
        TrustIntegers && Ty->isIntOrIntVectorTy() ? IntegerKind : kindOf(Ty->getScalarType());
    const auto Length = int64_t(DL.getTypeStoreSize(Ty));
    if (Kind)
      return state(Into, Kind, Where, Length);
    // Floats of any other width cannot be moved untyped, which a conflict ensures.
    if (Ty->isFPOrFPVectorTy())
      for (const unsigned Each : {FloatKind, DoubleKind, AddressKind, OddKind})
        state(Into, Each, Where, Length);
  }

  /// A value of floats or pointers is at `Where`, with whatever else it carries.
  void stateTyped(Facts &Into, Offset Where, const Value &V) const {
    const bool IsWord = T.isDisguised(V) && T.isWord(V);
    if (!IsWord && V.getType()->isFPOrFPVectorTy() && T.realsIn(V) != V.getType()->getScalarType())
      return state(Into, kindOf(T.realsIn(V)), Where, bytesOf(V));
    if (!IsWord)
      return state(Into, Where, V.getType(), false);
    const auto [Addresses, Reals] = T.addressesAndRealsIn(V);
    for (int64_t At = 0; At < bytesOf(V); At += 8) {
      if (Addresses >> At % 64 & 1)
        state(Into, AddressKind, Where + Offset{At, 0}, 8);
      if (Reals >> At % 64 & 1)
        state(Into, kindOf(T.realsIn(V)), Where + Offset{At, 0}, 8);
    }
  }

  void note(const Value &Address, Type *Ty, bool TrustIntegers) {
    for (const Pointee To : T.PointsTo.of(&Address))
      state(T.OfObject[To.Object], To.Where, Ty, TrustIntegers);
  }

  void noteArray(const Value &Address, Type *Real) {
    for (const Pointee To : T.PointsTo.of(&Address))
      state(T.OfObject[To.Object], To.Where + Offset{0, bytesOfKind(kindOf(Real))}, Real, false);
  }

  /// A hint names a type, and has an address and perhaps a number of bytes.
  void takeHint(Facts &Into, Offset Where, const CallBase &Hint) const {
    const unsigned Kind = StringSwitch<unsigned>(Hint.getFnAttr(HintAttribute).getValueAsString())
                              .Case("float", FloatKind)
                              .Case("double", DoubleKind)
                              .Case("pointer", AddressKind)
                              .Default(IntegerKind);
    const auto *Bytes =
        Hint.arg_size() > 1 ? dyn_cast<ConstantInt>(Hint.getArgOperand(1)) : nullptr;
    state(Into, Kind, Where,
          Bytes && Bytes->getSExtValue() > 0 ? Bytes->getSExtValue()
          : Hint.arg_size() > 1              ? UnknownLength
                                             : bytesOfKind(Kind));
  }

  void isInteger(const Value &V) {
    if (Facts *Bits = V.getType()->isIntOrIntVectorTy() ? factsOf(V) : nullptr)
      state(*Bits, {}, V.getType(), true);
  }

  /// The type that the source gave to memory. A union shows one member alone, and
  /// the integers of a literal structure may be the ABI's disguise of anything.
  void declare(Facts &Into, Offset Where, Type *Ty, bool TrustIntegers = false) const {
    if (auto *Struct = dyn_cast<StructType>(Ty)) {
      if (Struct->isOpaque() || isUnion(*Struct))
        return;
      for (const auto [I, Member] : enumerate(Struct->elements()))
        declare(Into, Where + Offset{int64_t(DL.getStructLayout(Struct)->getElementOffset(I)), 0},
                Member, Struct->hasName());
      return;
    }
    Type *Element = Ty;
    while (Element->isArrayTy())
      Element = Element->getArrayElementType();
    const auto Length = int64_t(DL.getTypeAllocSize(Ty));
    if (Element->isStructTy())
      return declare(Into, Where + Offset{0, int64_t(DL.getTypeAllocSize(Element))}, Element);
    const bool IsInteger =
        TrustIntegers && Element->isIntegerTy() && Element->getIntegerBitWidth() > 8;
    if (const unsigned Kind = IsInteger ? IntegerKind : kindOf(Element->getScalarType());
        Kind && Length)
      state(Into, Kind, Where, Length);
  }

  void declareVariable(Facts &Into, const Value *Variable, int64_t At) const {
    if (const auto *Slot = dyn_cast<AllocaInst>(Variable)) {
      Type *Ty = Slot->getAllocatedType();
      declare(Into, {At, Slot->isArrayAllocation() ? int64_t(DL.getTypeAllocSize(Ty)) : 0}, Ty);
    } else if (const auto *Global = dyn_cast<GlobalVariable>(Variable)) {
      declare(Into, {At, 0}, Global->getValueType());
    }
  }

  /// An argument of the request has the type of the variable that is passed.
  void seedObject(ObjectId Id) {
    const MemoryObject &Object = T.PointsTo[Id];
    const auto *Parameter = dyn_cast_or_null<Argument>(Object.Site);
    if (Object.Site && !Object.isForeign() && Object.Is != MemoryObject::Kind::Characters)
      declareVariable(T.OfObject[Id], Object.Site, 0);
    if (!Parameter || Parameter->getParent() != &T.P.root())
      return;
    const Request &R = T.P.Req;
    const unsigned Skipped = hasHiddenResult(*R.Target);
    if (Parameter->getArgNo() < Skipped)
      return declare(T.OfObject[Id], {}, R.Target->getParamStructRetType(0));
    const RequestArgument &Given = R.Arguments[Parameter->getArgNo() - Skipped];
    for (Value *Passed : {Given.Primal, Given.Shadows.empty() ? nullptr : Given.Shadows.front()})
      if (int64_t At = 0; Passed && Passed->getType()->isPointerTy()) {
        const Value *Base = GetPointerBaseWithConstantOffset(Passed, At, DL);
        declareVariable(T.OfObject[Id], Base, -At);
        for (const CallBase *Hint : hintsAbout(*Passed, *R.Call))
          takeHint(T.OfObject[Id], {}, *Hint);
      }
  }

  void access(Instruction &I, Value &Data, Value &Address) {
    if (!isUntyped(Data.getType())) {
      for (const Pointee To : T.PointsTo.of(&Address))
        stateTyped(T.OfObject[To.Object], To.Where, Data);
      return;
    }
    const unsigned Tagged = kindOfTag(I.getMetadata(LLVMContext::MD_tbaa));
    if (Tagged)
      for (const Pointee To : T.PointsTo.of(&Address))
        state(T.OfObject[To.Object], Tagged, To.Where, bytesOf(Data));
    Facts *Bits = factsOf(Data);
    if (!Bits || bytesOf(Data) < 4)
      return;
    if (Tagged == IntegerKind)
      TaggedIntegers.emplace_back(&Data, &Address);
    else if (Tagged)
      state(*Bits, Tagged, {}, bytesOf(Data));
    else
      linkToMemory(*Bits, Address, bytesOf(Data));
  }

  void visitMove(MemIntrinsic &Move) {
    Facts &Carried = T.OfValue[&Move];
    const int64_t Length = lengthOf(Move);
    linkToMemory(Carried, *Move.getRawDest(), Length);
    if (const auto *Transfer = dyn_cast<MemTransferInst>(&Move))
      linkToMemory(Carried, *Transfer->getRawSource(), Length);
    isInteger(*Move.getLength());
    if (const unsigned Kind = kindOfTag(Move.getMetadata(LLVMContext::MD_tbaa)))
      state(Carried, Kind, {}, Length);
    const MDNode *Members = Move.getMetadata(LLVMContext::MD_tbaa_struct);
    for (unsigned I = 0; Members && I + 2 < Members->getNumOperands(); I += 3) {
      const auto Number = [&](unsigned J) {
        return mdconst::extract<ConstantInt>(Members->getOperand(J))->getSExtValue();
      };
      if (const unsigned Kind = kindOfTag(dyn_cast_or_null<MDNode>(Members->getOperand(I + 2))))
        state(Carried, Kind, {Number(I), 0}, Number(I + 1));
    }
  }

  void visitRoutine(CallBase &Call, const RoutineCall &Decoded) {
    for (const auto &[Formal, S] : zip(Decoded.Callee->Parameters, Decoded.Slots)) {
      if (!S.Operand || !S.ByAddress || Formal.Kind == Parameter::Role::Flag ||
          Formal.Kind == Parameter::Role::Work)
        continue;
      Type *Real = Decoded.Callee->realType(Formal, Call.getContext());
      const Value &Address = *Call.getArgOperand(*S.Operand);
      if (Formal.Kind == Parameter::Role::Array)
        noteArray(Address, Real);
      else
        note(Address,
             Formal.isOperand() ? Decoded.Callee->scalarType(Formal, Call.getContext())
                                : Type::getInt32Ty(Call.getContext()),
             true);
    }
  }

  TypeInfo &T;
  const DataLayout &DL;
  function_ref<bool(const Value *)> Matters;
  /// Whether a `float` in the instruction or declaration at hand counts as one.
  bool FloatsMatter = true;
  /// The objects in which a `float` that matters is loaded or stored.
  DenseSet<ObjectId> HoldsFloats;
  std::vector<Link> Links;
  SmallVector<std::pair<const Value *, const Value *>> TaggedIntegers, SameAddress;
};

TypeInfo::TypeInfo(const PreparedProgram &P, const PointsToInfo &PointsTo, const FloatBits &Bits,
                   function_ref<bool(const Value *)> Matters)
    : P(P), PointsTo(PointsTo), Bits(Bits), OfObject(PointsTo.size()) {
  Collector(*this, Matters).run();
}
