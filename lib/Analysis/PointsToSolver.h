// The solver behind `PointsToInfo`. Only the sources that implement it include this.
#ifndef LIGASE_ANALYSIS_POINTSTOSOLVER_H
#define LIGASE_ANALYSIS_POINTSTOSOLVER_H

#include "Analysis/PointsTo.h"

#include "llvm/IR/InstVisitor.h"

namespace ligase {

/// Visits every instruction until nothing changes.
class PointsToInfo::Solver : public InstVisitor<Solver> {
public:
  Solver(PointsToInfo &Result, const PreparedProgram &P);
  void solve();

  void visitAllocaInst(AllocaInst &I) { add(I, objectAt(&I, Kind::Stack)); }
  void visitLoadInst(LoadInst &I) { load(I, I.getPointerOperand()); }
  void visitStoreInst(StoreInst &I) { store(I, I.getValueOperand(), I.getPointerOperand()); }
  void visitAtomicRMWInst(AtomicRMWInst &I);
  void visitAtomicCmpXchgInst(AtomicCmpXchgInst &I);
  void visitCmpInst(CmpInst &) {}
  void visitLandingPadInst(LandingPadInst &I) { add(I, placeholder(Kind::Outside)); }
  void visitVAArgInst(VAArgInst &I) { add(I, placeholder(Kind::Outside)); }
  void visitUnaryOperator(UnaryOperator &) {}
  void visitExtractElementInst(ExtractElementInst &I) { flow(I, I.getVectorOperand()); }
  void visitGetElementPtrInst(GetElementPtrInst &I);
  void visitIntToPtrInst(IntToPtrInst &I);
  void visitBinaryOperator(BinaryOperator &I);
  void visitCallBase(CallBase &Call);

  /// Whatever else computes a value may pass its operands on.
  void visitInstruction(Instruction &I);

private:
  using Kind = MemoryObject::Kind;

  static constexpr int64_t AddressBytes = 8;
  static constexpr Offset EveryWord = {0, AddressBytes}, Anywhere = {0, 1};

  bool hasNews(const Instruction &I, unsigned Since) const;

  /// Narrower integers cannot hold an address, but may hold a float from foreign memory. A constant
  /// of any type may be made of an address.
  bool isFollowed(const Value &V) const;

  /// What others can find, they can store addresses in.
  void exposePublished();
  /// An open request has one kind for all memory from outside.
  Kind takenFor(Kind Is) const;
  ObjectId objectAt(Value *Site, Kind Is);

  /// A pointer resolves a placeholder into an object of its own.
  void add(Value &To, Pointee New);
  void add(Value &To, ObjectId Object) { add(To, Pointee{Object, {}}); }
  void flow(Value &To, const Value *From, Offset Shift = {}, bool Rises = false);
  void addAll(Value &To, const PointeeSet &Sources, Offset Shift, bool Rises = false);

  /// A sum with a piece of an address. One that only counts, as of references that seem to share a
  /// place with addresses, must not blur their offsets.
  void addToPiece(BinaryOperator &Sum);

  /// Rounds an address down. Offsets are reckoned as if every object were aligned: a
  /// program that aligns a block itself reaches all of it through the aligned address.
  void align(Value &To, const Value *From, int64_t Mask);

  /// What the request itself, or an initialiser, has put at one place. Where offsets are blurred,
  /// many loads read the union of many fields. So it is kept, and only changed fields are added.
  PointeeSet heldAt(Pointee Place, int64_t Length = AddressBytes) const;
  Offset multiplesOf(const Value &Index, int64_t Scale) const;

  /// Two names for foreign memory may be any distance apart.
  Offset positionOf(const Value &Pointer) const;

  /// The offsets that one index of `Step` adds.
  Offset stepsOf(const GEPOperator &Step, const Value &Index, int64_t Scale);
  Offset offsetOf(const GEPOperator &Step);

  /// The placeholder for what `Object` held before the request, if it held anything.
  std::optional<ObjectId> earlierContents(const MemoryObject &Object) const;
  void hold(ObjectId Id, Words Where, const PointeeSet &Held);
  int64_t bytesOf(const Value &V) const { return int64_t(P.Layout.getTypeStoreSize(V.getType())); }

  /// The optimiser makes one access out of those to two members, such as the children of a node.
  /// The set of its address has a stride, which takes in the other members too, so this looks
  /// behind it.
  SmallVector<Pointee> placesOf(const Instruction &Access, const Value *Address);
  void load(Instruction &I, const Value *Address);
  void store(const Instruction &I, const Value *Stored, const Value *Address);
  void exchange(Instruction &I, const Value *Stored, const Value *Address);
  void move(MemTransferInst &Move);

  // Calls, in PointsToCalls.cpp.
  Pointee charactersAt(Pointee Buffer);

  /// The runtime's windows are one object, since any two calls may return the same address.
  ObjectId libraryObject(CallBase &Call);
  std::optional<Pointee> resultOf(CallBase &Call, const CallMeaning &Meaning);
  void storeAddresses(CallBase &Call, const CallEffects::Access &Of);

  /// The size of a library's object, as far as the call tells it.
  static int64_t extentOf(const CallBase &Call, const CallEffects::Access &Of);

  /// Whether the entry at `Slot` in the virtual table of `Self` may be `Method`.
  bool mayDispatchTo(Pointee Self, int64_t Slot, const Value &Method) const;

  /// The target of an indirect call is given nothing if the pointer cannot lead to it, and a method
  /// only those objects whose table has it.
  void passArguments(CallBase &Call);

  // What the request starts from, in PointsToSeeds.cpp.
  void seedArguments();
  Kind kindOf(const GlobalVariable &G) const;
  void seedConstant(Constant &C);
  void seedInitializer(ObjectId Id, Constant &Part, int64_t At);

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

} // namespace ligase

#endif
