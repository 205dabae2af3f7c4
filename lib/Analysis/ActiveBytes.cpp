#include "Analysis/ActiveBytes.h"
#include "Library/Flang.h"
#include "Library/Formats.h"
#include "Support/Names.h"

using namespace ligase;
using Access = CallEffects::Access;
using Kind = MemoryObject::Kind;

/// A constructor or a destructor passes on nothing that its object held. Exceptions would seem to,
/// since they all share their storage.
static bool isMadeOrDestroyed(const Value &Object, const CallBase &Call) {
  return calleeName(Call).starts_with("_ZNSt") && &Object == Call.getArgOperand(0) &&
         count(Call.args(), &Object) == 1 && isConstructorOrDestructor(calleeName(Call));
}

ActiveBytes::ActiveBytes(const BitGraph &Graph, const TypeInfo &Types, const ActivityInfo &Activity)
    : Activity(Activity), P(Graph.P), PointsTo(Graph.PointsTo), Types(Types) {
  P.forEachInstruction([this](Instruction &I) {
    HasPointerFormat |= isa<CallBase>(I) && any_of(I.operand_values(), [](const Value *Operand) {
                          return isa<Constant>(Operand) && printsBy(*Operand, "p").value_or(false);
                        });
  });
  for (const ObjectId Id : seq(PointsTo.size()))
    if (Activity.isFoundByAddress(Id) && Activity.isActiveObject(Id) && Activity.isWritten(Id) &&
        Types.kindsIn(Id) & RealKinds)
      Scratch.push_back(Id);
}

bool ActiveBytes::holdsActiveFloats(Pointee Place, int64_t Length) const {
  if (!Activity.isActiveObject(Place.Object))
    return false;
  const unsigned Kinds = Types.kindsIn(Place.Object);
  return Types.at(Place, Length).Firm & RealKinds || (Kinds && !(Kinds & ~RealKinds)) ||
         (!Kinds && PointsTo[Place.Object].Is == Kind::Duplicated);
}

/// Memory of no known type may be scratch space that was filled under another name. What goes to a
/// function for text is taken for text all the same.
bool ActiveBytes::writesOutFloats(Pointee Place, int64_t Length) const {
  const ObjectId Id = Place.Object;
  return holdsActiveFloats(Place, Length) ||
         (Activity.isActiveObject(Id) && !Types.kindsIn(Id) &&
          is_contained({Kind::Constant, Kind::Unmarked, Kind::Outside}, PointsTo[Id].Is) &&
          any_of(Scratch, [&](ObjectId Other) { return PointsTo.mayAlias(Id, Other); }));
}

/// Whether a function that is meant for text would copy active floats from there. Where the
/// points-to sets have merged a string with its neighbours, so that floats and addresses seem to
/// share a place, it holds characters.
bool ActiveBytes::copiesFloats(Pointee Place, int64_t Length) const {
  constexpr int64_t Farthest = 256;
  for (int64_t At = 0; At < (Length <= Farthest ? Length : 1); At += 4)
    if (const Pointee Word = {Place.Object, Place.Where + Offset{At, 0}};
        holdsActiveFloats(Word, 1) && !(Types.at(Word, 1).All & AddressKind))
      return true;
  return false;
}

bool ActiveBytes::overwritesFloats(const CallBase &Call) const {
  const CallMeaning &Meaning = P.meaning(Call);
  return Meaning.Is == CallMeaning::Kind::Inert && Meaning.Known.Parses &&
         any_of(P.accesses(Call), [&](const Access &Each) {
           return Each.Writes && Each.Holds == Access::Data::Integers &&
                  any_of(PointsTo.of(Each.Address), [&](Pointee Place) {
                    const unsigned Kinds = Types.at(Place, 1).All;
                    return Activity.isActiveObject(Place.Object) && Place.Where.Stride % 4 == 0 &&
                           Kinds & RealKinds && !(Kinds & ~RealKinds);
                  });
         });
}

bool ActiveBytes::isPieceOfFloat(const Value &V, unsigned Depth) const {
  constexpr unsigned Deepest = 6;
  if (const auto *Load = dyn_cast<LoadInst>(&V))
    return V.getType()->isIntegerTy(8) && sourceTypeOf(*Load) != SourceType::IntegerMember &&
           any_of(PointsTo.of(Load->getPointerOperand()),
                  [this](Pointee From) { return copiesFloats(From, 1); });
  if (isa<BitCastInst>(V))
    return Activity.isVaried(&V);
  return Depth < Deepest && isa<BinaryOperator, ZExtInst, SExtInst, TruncInst>(V) &&
         any_of(
             cast<User>(V).operand_values(),
             [&](const Value *Operand) { return isPieceOfFloat(*Operand, Depth + 1); });
}

bool ActiveBytes::encodesByTable(const Instruction &I) const {
  const auto *Entry = isa<LoadInst>(I) ? dyn_cast<GetElementPtrInst>(I.getOperand(0)) : nullptr;
  return Entry && I.getType()->isIntegerTy(8) && !isInInactive(I) &&
         any_of(Entry->indices(), [this](const Value *Index) { return isPieceOfFloat(*Index, 0); });
}

bool ActiveBytes::prints(const CallBase &Call) const {
  return Call.getFunctionType()->isVarArg() || P.meaning(Call).operandIn(Call, OperandRole::Output);
}

bool ActiveBytes::printsAddress(const CallBase &Call) const {
  if (P.meaning(Call).Is != CallMeaning::Kind::Inert)
    return false;
  const Value *Format = printedFormatOf(Call);
  // A function that wraps printf passes on its caller's format, and a list of the arguments.
  if (Format && !Call.getFunctionType()->isVarArg())
    return printsBy(*Format, "p").value_or(HasPointerFormat) &&
           Activity.hasShadow(Call.getArgOperand(Call.arg_size() - 1));
  const bool TakesPointers =
      Format ? printsBy(*Format, "p").value_or(true) : calleeName(Call).contains("PKv");
  const unsigned First = Format ? Call.getFunctionType()->getNumParams() : 1;
  return prints(Call) && any_of(drop_begin(Call.args(), First), [&](const Value *Operand) {
           return (TakesPointers || isa<PtrToIntInst>(Operand)) && Activity.hasShadow(Operand);
         });
}

bool ActiveBytes::readsFloatAsInteger(const Instruction &I) const {
  if (!I.getType()->isIntOrIntVectorTy() || isInInactive(I))
    return false;
  if (isa<BitCastInst>(I))
    return containsFloat(I.getOperand(0)->getType()) && Activity.isVaried(I.getOperand(0));
  return isa<LoadInst>(I) && sourceTypeOf(I) != SourceType::IntegerMember &&
         any_of(PointsTo.of(I.getOperand(0)),
                [this](Pointee From) { return copiesFloats(From, 1); });
}

Encoding ActiveBytes::givenTo(const CallBase &Call) const {
  Encoding Found = {printsAddress(Call), false};
  // A whole word is a size or a position, unless the call prints.
  const bool Prints = prints(Call);
  for (const Value *Operand : Call.args()) {
    if (!Prints && (Operand->getType()->isIntegerTy(64) || Operand->getType()->isPointerTy()))
      continue;
    Found.IsText |= Activity.isVaried(Operand);
    const auto *Wide = dyn_cast<CastInst>(Operand);
    const auto *Piece = dyn_cast<LoadInst>(Wide ? Wide->getOperand(0) : Operand);
    if (Operand->getType()->isIntegerTy())
      Found.IsBytes |= Activity.isVaried(Operand) ||
                       (Piece && Piece->getType()->isIntegerTy(8) &&
                        any_of(PointsTo.of(Piece->getPointerOperand()),
                               [this](Pointee From) { return writesOutFloats(From, 1); }));
  }
  // Flang's runtime is told the types, and makes characters of floats only when it prints them.
  if (!Prints && calleeOf(Call) && isFlangRuntime(*calleeOf(Call)))
    return Found;
  const bool IsBinary = calleeName(Call).contains("write");
  // A list of arguments is printed, but Fortran may write a descriptor's floats unformatted.
  const Value *Format = printedFormatOf(Call);
  const bool OnlyFormats =
      Call.getFunctionType()->isVarArg() || (Format && !printsBy(*Format, "csCS").value_or(true));
  for (const Access &Each : P.accesses(Call))
    if (Each.Reads && Each.Holds != Access::Data::Integers &&
        !isMadeOrDestroyed(*Each.Address, Call))
      PointsTo.forEachPlace(Each, [&](Pointee Place, int64_t Length) {
        const bool IsListed = Each.Reaches == Access::Depth::Everything;
        const bool Holds =
            IsListed
                ? Activity.isActiveObject(Place.Object) && Types.kindsIn(Place.Object) & RealKinds
                : (Each.Holds != Access::Data::State || Length < UnknownLength) &&
                      (IsBinary ? writesOutFloats(Place, Length) : copiesFloats(Place, Length));
        Found |= {Holds && IsListed, Holds && !(IsListed && OnlyFormats)};
      });
  return Found;
}
