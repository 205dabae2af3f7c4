#include "Analysis/Clobbers.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"

using namespace ligase;
using Kind = MemoryObject::Kind;

// An object of unknown identity may be any other that has escaped. Two regions
// stand for that: one that every escaped object writes, and one that only those
// of unknown identity write.
static constexpr unsigned AnyEscaped = 0, AnyUnidentified = 1;

static unsigned keyOf(unsigned Region, bool IsReal) { return 2 * Region + IsReal; }

/// An argument of the request has the identity of what the caller passes.
void Clobbers::assignRegions() {
  DenseMap<const Value *, unsigned> Regions;
  const unsigned Skipped = hasHiddenResult(*P.Asked.Target);
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id) {
    const Value *Variable = Pointers[Id].Site;
    if (Pointers[Id].isForeign()) {
      const auto *Parameter = dyn_cast_or_null<Argument>(Variable);
      const bool IsPassed =
          Parameter && Parameter->getParent() == &P.root() && Parameter->getArgNo() >= Skipped;
      Variable =
          IsPassed ? getUnderlyingObject(P.Asked.Arguments[Parameter->getArgNo() - Skipped].Primal)
                   : nullptr;
      if (Variable && !isIdentifiedObject(Variable))
        Variable = nullptr;
    }
    Identity.emplace_back();
    if (Variable)
      Identity.back() =
          Regions.try_emplace(Variable, AnyUnidentified + 1 + Regions.size()).first->second;
  }
}

void Clobbers::findLeftToCaller() {
  IsLeftToCaller.resize(Pointers.size());
  if (!P.Asked.isSplit())
    return;
  SmallVector<ObjectId> Unchanged, Changing;
  for (const auto &[Parameter, Given] :
       zip(drop_begin(P.root().args(), hasHiddenResult(*P.Asked.Target)), P.Asked.Arguments))
    for (const Pointee To : Pointers.of(&Parameter))
      (Given.StaysUnchanged ? Unchanged : Changing).push_back(To.Object);
  for (ObjectId Id = 0; Id < Pointers.size(); ++Id)
    IsLeftToCaller[Id] =
        Pointers[Id].Escapes || Pointers[Id].ReachesCaller || Pointers[Id].Is == Kind::Global;
  for (const ObjectId Id : Pointers.reachableFrom(Unchanged))
    IsLeftToCaller[Id] = IsLeftToCaller[Id] && !Pointers[Id].isForeign();
  for (const ObjectId Id : Pointers.reachableFrom(Changing))
    IsLeftToCaller.set(Id);
}

const Instruction *Clobbers::writeBetweenHalves(const Value &Address) const {
  return Pointers.any(&Address,
                      [this](ObjectId Id) {
                        return IsLeftToCaller[Id] && Pointers[Id].Is != Kind::ReadOnly;
                      })
             ? P.Asked.Call
             : nullptr;
}

void Clobbers::number(Function &F) {
  // Components come last first.
  unsigned Rank = std::numeric_limits<unsigned>::max() - 1;
  for (auto Component = scc_begin(&F); !Component.isAtEnd(); ++Component) {
    // Any write of one thread may follow any read of another.
    const bool Repeats = Component.hasCycle() || F.hasFnAttribute(RegionAttribute);
    for (const BasicBlock *Block : *Component)
      for (const Instruction &I : reverse(*Block))
        if (I.mayReadOrWriteMemory() || isa<CallBase>(I))
          Positions[&I] = {Repeats ? Rank : Rank--, Repeats};
    --Rank;
  }
}

void Clobbers::collectWrites(const Instruction &I, ObjectId Id, bool Reals, bool Others,
                             Writes &Found) const {
  if (Pointers[Id].Is == Kind::ReadOnly)
    return;
  for (const bool IsReal : {false, true}) {
    if (!(IsReal ? Reals : Others))
      continue;
    Found[keyOf(Identity[Id].value_or(AnyUnidentified), IsReal)] = &I;
    if (Pointers[Id].Escapes)
      Found[keyOf(AnyEscaped, IsReal)] = &I;
  }
}

void Clobbers::collectWrites(const Instruction &I, Writes &Found) const {
  // A write counts against every kind of number that the program keeps in those bytes.
  const auto Write = [&](const Value *Address, int64_t Length, unsigned Written) {
    Written |= Typing.at(*Address, Length).All;
    for (const Pointee To : Pointers.of(Address))
      collectWrites(I, To.Object, Written & RealKinds, Written & ~RealKinds, Found);
  };
  constexpr unsigned Anything = ~0U;
  if (const auto *Store = dyn_cast<StoreInst>(&I)) {
    const Content Stored = Typing.contentOf(*Store);
    const bool IsTyped = containsFloat(Store->getValueOperand()->getType());
    return Write(Store->getPointerOperand(),
                 int64_t(P.Layout.getTypeStoreSize(Store->getValueOperand()->getType())),
                 IsTyped                   ? RealKinds
                 : Stored <= Content::Real ? Anything
                                           : IntegerKind);
  }
  if (isa<AtomicRMWInst, AtomicCmpXchgInst, VAArgInst>(I))
    return Write(I.getOperand(0), 1, Anything);
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return;
  const CallMeaning &Meaning = P.meaning(*Call);
  // A function with a body can name the module's private globals.
  const auto WriteGlobalsIfUsers = [&](bool Reals) {
    const bool IsUsers = calleeOf(*Call) && !calleeOf(*Call)->isDeclaration();
    for (ObjectId Id = 0; IsUsers && Id < Pointers.size(); ++Id)
      if (Pointers[Id].Is == Kind::Global)
        collectWrites(I, Id, Reals, true, Found);
  };
  if (isa<MemIntrinsic>(I)) {
    Write(Call->getArgOperand(0), 1, Anything);
  } else if (Meaning.Is == CallMeaning::Kind::Defined) {
    for (const auto &[Written, Last] : Summaries.find(calleeOf(*Call))->second.Last)
      Found[Written] = Last.By;
  } else if (Meaning.Routine) {
    for (const auto &[Formal, S] : zip(Meaning.Routine->Callee->Parameters, Meaning.Routine->Slots))
      if (S.Operand && Formal.isChanged())
        Write(Call->getArgOperand(*S.Operand),
              Formal.isOutcome() || Formal.Kind == Parameter::Role::Scalar ? 4 : UnknownLength,
              Formal.Kind == Parameter::Role::Work ? Anything
              : Formal.isOperand()                 ? RealKinds
                                                   : IntegerKind);
  } else if (Meaning.Mpi) {
    for (const MpiCall::Buffer &Each : Meaning.Mpi->Buffers)
      if (Each.IsReceived)
        Write(Each.Address, UnknownLength, Each.realType() ? RealKinds : Anything);
    for (const Value *Output : Meaning.Mpi->Outputs)
      Write(Output, 1, IntegerKind);
  } else if (Meaning.isOpaque() && !Call->onlyReadsMemory() &&
             !Call->onlyAccessesInaccessibleMemory()) {
    collectWrites(I, PointsTo::placeholder(Kind::Outside), true, true, Found);
    WriteGlobalsIfUsers(true);
  } else if (Meaning.Is == CallMeaning::Kind::Allocate || Meaning.Is == CallMeaning::Kind::Free) {
    WriteGlobalsIfUsers(false);
  } else if ((Meaning.Is == CallMeaning::Kind::Inert && !Meaning.Known.IsRuntime &&
              !Call->hasFnAttr(HintAttribute)) ||
             Meaning.Math) {
    // Even these change the library's own state, such as errno.
    collectWrites(I, PointsTo::placeholder(Kind::Outside), false, !Call->onlyReadsMemory(), Found);
    // A logger of the user's may keep counts.
    WriteGlobalsIfUsers(false);
    for (const Value *Operand : Call->args())
      if (Operand->getType()->isPointerTy() && Meaning.Known.Kind < KnownFunction::Effect::Observes)
        Write(Operand, 1, IntegerKind);
  }
}

/// Returns whether `F` was found to write more than was known.
bool Clobbers::summarize(const Function &F) {
  auto &Last = Summaries.find(&F)->second.Last;
  const size_t Before = Last.size();
  P.forEachInstruction(F, [&](const Instruction &I) {
    Writes Found;
    collectWrites(I, Found);
    for (const auto &[Written, By] : Found) {
      const LastWrite Here = {Positions.lookup(&I), By};
      if (LastWrite &Known = Last.try_emplace(Written, Here).first->second;
          Known.At.Rank < Here.At.Rank)
        Known = Here;
    }
  });
  return Last.size() != Before;
}

/// Tells the callees of `F` what is written after them, and returns whether that was news.
bool Clobbers::passDown(const Function &F) {
  bool Changed = false;
  const Summary &Caller = Summaries.find(&F)->second;
  P.forEachInstruction(F, [&](const Instruction &I) {
    const Function *Callee = P.preparedCallee(I);
    if (!Callee)
      return;
    Writes &After = Summaries.find(Callee)->second.AfterReturn;
    const size_t Before = After.size();
    if (Callee != &F)
      After.insert(Caller.AfterReturn.begin(), Caller.AfterReturn.end());
    for (const auto &[Written, Last] : Caller.Last)
      if (Positions.lookup(&I).precedes(Last.At))
        After.try_emplace(Written, Last.By);
    Changed |= After.size() != Before;
  });
  return Changed;
}

Clobbers::Clobbers(const Program &P, const PointsTo &Pointers, const Types &Typing)
    : P(P), Pointers(Pointers), Typing(Typing) {
  assignRegions();
  findLeftToCaller();
  for (Function *F : P.functions()) {
    Summaries.try_emplace(F);
    number(*F);
  }
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (const Function *F : P.functions())
      Changed |= summarize(*F);
  }
  for (bool Changed = true; Changed;) {
    Changed = false;
    for (const Function *F : reverse(P.functions()))
      Changed |= passDown(*F);
  }
}

const Instruction *Clobbers::laterWrite(const Instruction &Reader, const Value &Address,
                                        bool IsReal) const {
  if (Pointers.of(&Address).empty())
    return &Reader;
  const Summary &Here = Summaries.find(Reader.getFunction())->second;
  const auto WriteOf = [&](unsigned Region) {
    const auto Found = Here.Last.find(keyOf(Region, IsReal));
    return Found != Here.Last.end() && Positions.lookup(&Reader).precedes(Found->second.At)
               ? Found->second.By
               : Here.AfterReturn.lookup(keyOf(Region, IsReal));
  };
  const Instruction *Write = findWrite(Address, WriteOf);
  return Write ? Write : writeBetweenHalves(Address);
}

const Instruction *Clobbers::writeAfter(const Function &F, const Value &Address) const {
  const Writes &After = Summaries.find(&F)->second.AfterReturn;
  const Instruction *Write = findWrite(Address, [&](unsigned Region) {
    const Instruction *OfReals = After.lookup(keyOf(Region, true));
    // A float is not changed by a write of anything else.
    return OfReals || Typing.at(Address, 1).All == DoubleKind ? OfReals
                                                              : After.lookup(keyOf(Region, false));
  });
  return Write ? Write : writeBetweenHalves(Address);
}

bool Clobbers::mayWrite(const Instruction &I, const Value &Address) const {
  Writes Found;
  collectWrites(I, Found);
  return findWrite(Address, [&](unsigned Region) { return Found.lookup(keyOf(Region, true)); });
}

const Instruction *
Clobbers::findWrite(const Value &Address,
                    function_ref<const Instruction *(unsigned Region)> WriteOf) const {
  for (const Pointee From : Pointers.of(&Address)) {
    const MemoryObject &Object = Pointers[From.Object];
    if (Object.Is == Kind::ReadOnly)
      continue;
    if (const Instruction *Write = WriteOf(Identity[From.Object].value_or(AnyEscaped)))
      return Write;
    if (const Instruction *Write = Object.Escapes ? WriteOf(AnyUnidentified) : nullptr)
      return Write;
  }
  return nullptr;
}
