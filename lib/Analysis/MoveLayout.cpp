// From the facts about an untyped move to the pattern that the runtime follows.
#include "Analysis/Types.h"

#include "Interface.h"

using namespace ligase;
using rt::Granule;

/// Moves up to this length, and patterns up to this period, are described in full.
static constexpr int64_t LongestPattern = 4096;

/// The evidence for numbers that start at each byte of one period.
static SmallVector<Evidence> foldFacts(ArrayRef<Fact> Known, int64_t Length) {
  const bool IsWhole = Length <= LongestPattern;
  int64_t Period = IsWhole ? Length : 8;
  for (const Fact &F : Known)
    if (const int64_t Wanted = std::max(F.Where.Stride, bytesOfKind(F.Kind)); !IsWhole)
      if (Wanted <= LongestPattern && std::lcm(Period, Wanted) <= LongestPattern)
        Period = std::lcm(Period, Wanted);
  SmallVector<Evidence> Starts(Period);
  for (const Fact &F : Known) {
    const int64_t Step = IsWhole ? F.Where.Stride : std::gcd(F.Where.Stride, Period);
    const int64_t Start = modulo(F.Where.At, Period);
    // Numbers cannot overlap, whatever stride an index seemed to have.
    const int64_t Width = std::min<int64_t>(bytesOfKind(F.Kind), 8);
    const int64_t Alignment = Step == 0 || Step >= Width ? 1 : Width;
    for (int64_t At = Step ? Start % Step : Start; At < Period; At += Step ? Step : Period)
      if ((At - Start) % Alignment == 0 && (!IsWhole || (At >= F.Begin && At < F.End)))
        Starts[At].add(F.Kind, F.IsFirm == Fact::Firm::Everywhere ||
                                   (F.IsFirm == Fact::Firm::AtStart && At == Start));
  }
  return Starts;
}

/// Cuts a pattern down to its shortest period.
static std::string shortest(std::string Pattern) {
  Pattern.resize((Pattern + Pattern).find(Pattern, 1));
  return Pattern;
}

MoveLayout TypeInfo::layoutOf(const MemIntrinsic &Move) const {
  const int64_t Length = lengthOf(Move);
  const ArrayRef<Fact> Known = OfValue.at(&Move).all();
  if (Length == 0)
    return {MoveLayout::Status::Known, {char(Granule::Mirrored)}};
  // A short move may write a piece of a float, whose shadow must not be given a mirrored integer.
  if (Length < 8 && !P.Req.IsNested && at(*Move.getRawDest(), Length).All & RealKinds &&
      none_of(Known, [](const Fact &F) { return F.Kind & RealKinds; }))
    return {MoveLayout::Status::Known, {char(Granule::Unknown)}};
  // Foreign memory may also be read under another name. With no type for these bytes, their
  // adjoints can be added only if all floats are of one width.
  if (Known.empty()) {
    unsigned Reals = 0;
    for (ObjectId Id = 0; Id < PointsTo.size(); ++Id)
      Reals |= kindsIn(Id) & RealKinds;
    // Other parts may have floats, and this one has had no hint of any narrow ones.
    if (PointsTo.isOpen() && Reals == 0)
      Reals = DoubleKind;
    return {MoveLayout::Status::NoEvidence, Reals == DoubleKind                ? "w......."
                                            : (Reals | FloatKind) == FloatKind ? "f..."
                                                                               : "u......."};
  }

  const SmallVector<Evidence> Starts = foldFacts(Known, Length);
  Evidence Anywhere;
  for (const Evidence Here : Starts)
    Anywhere |= Here;
  const unsigned Reals = Anywhere.All & RealKinds;

  // The shadows of the request's own floats are zero during the forward sweep, so they
  // can be moved like addresses. What the reverse sweep adds to an address is never read.
  const bool HasSeeds = any_of(Move.args(), [this](const Value *V) {
    return PointsTo.any(V, [this](ObjectId Id) {
      return PointsTo[Id].ReachesCaller && !PointsToInfo::isPlaceholder(Id);
    });
  });
  MoveLayout Result;
  const auto IsBlurred = [this](const Value *Address) {
    return all_of(PointsTo.of(Address), [](Pointee To) { return To.Where.Stride % 4 != 0; });
  };
  Result.MayCut = isa<MemTransferInst>(Move) && IsBlurred(Move.getArgOperand(0)) &&
                  IsBlurred(Move.getArgOperand(1));
  // The first or the last bytes may be a part of a float that lies across the edge.
  const auto IsCut = [&](size_t At) {
    const auto IsInFloat = [&](Pointee Place) {
      return Place.Where.Stride % 4 == 0 &&
             at(Pointee{Place.Object, Place.Where + Offset{int64_t(At), 0}}, 1).All & RealKinds;
    };
    return Length <= LongestPattern && !P.Req.IsNested && (At < 7 || Starts.size() - At < 8) &&
           !Starts[At].All && any_of(PointsTo.of(Move.getRawDest()), IsInFloat) &&
           Bits.isMoved(Move, int64_t(At), 1);
  };
  const auto Put = [&](Granule Kind, size_t Bytes) {
    Result.Granules += char(Kind);
    Result.Granules.append(Bytes - 1, char(Granule::Rest));
  };
  while (Result.Granules.size() < Starts.size()) {
    const size_t At = Result.Granules.size(), Left = Starts.size() - At;
    const Evidence Here = Starts[At], Next = Left > 4 ? Starts[At + 4] : Evidence();
    // In a packed structure a number may start at any byte.
    const auto IsFree = [&](size_t Bytes) {
      return Left >= Bytes && all_of(seq<size_t>(1, Bytes), [&](size_t Ahead) {
               const unsigned Seen =
                   Here.All & ~IntegerKind ? Starts[At + Ahead].Firm : Starts[At + Ahead].All;
               return Ahead == 4 || !(Seen & ~IntegerKind);
             });
    };
    Evidence InWord = Here;
    InWord |= {Next.Firm & FloatKind, Next.All & FloatKind};
    // An array of floats may seem to reach an address that is a member beside it. It yields to no
    // other.
    if (InWord.All & AddressKind && InWord.All & FloatKind && Bits.isMoved(Move, int64_t(At), 8))
      InWord.Firm |= AddressKind | FloatKind;
    const unsigned Best = InWord.best(RealKinds | AddressKind);
    const bool MayBeAddress = Left >= 8 && Best == (AddressKind | FloatKind);
    const bool HasWidths = popcount(Best & RealKinds) > 1;
    const bool IsOverlapped = Best & RealKinds && Here.Firm & RealKinds && Left >= 8 &&
                              !IsFree(Best & DoubleKind ? 8 : 4);
    if ((HasWidths && (Left < 8 || Here.All & OddKind)) || (MayBeAddress && HasSeeds) ||
        ((HasWidths || IsOverlapped) && P.Req.IsNested))
      Result.Is = MoveLayout::Status::Conflict;
    // Bytes that nothing touches are taken to be like their neighbours.
    const bool IsUntouched = !Here.All && !Next.All;
    if (IsCut(At) && (!IsFree(8) || Next.All & RealKinds & ~FloatKind)) {
      Put(Granule::Unknown, 1);
    } else if (Left < 8 && Here.All & RealKinds & ~FloatKind && !(Here.All & FloatKind) &&
               !P.Req.IsNested && Bits.isMoved(Move, int64_t(At), 1)) {
      Put(Granule::Unknown, Left);
    } else if (MayBeAddress) {
      Put(Granule::FloatOrHalf, 4);
      Put(Granule::FloatOrHalf, 4);
    } else if (Left >= 8 && (HasWidths || IsOverlapped)) {
      const bool IsSingle = (Best & RealKinds) == (FloatKind | DoubleKind) &&
                            !(Best & AddressKind) && !(Next.All & FloatKind);
      Put(IsSingle && !IsOverlapped ? Granule::FloatOrDouble : Granule::Unknown, 8);
    } else if (Left >= 16 &&
               (Best & LongDoubleKind || (IsUntouched && Anywhere.All == LongDoubleKind))) {
      Put(Granule::LongDouble, 16);
    } else if (IsFree(8) && Here.All & DoubleKind && !(Best & FloatKind)) {
      const bool MayBeOther = Here.All & AddressKind || (HasSeeds && Here.Firm & IntegerKind);
      Put(MayBeOther ? Granule::Word : Granule::Double, 8);
    } else if (IsFree(8) && At % 8 == 0 && IsUntouched && Reals & DoubleKind) {
      Put(Anywhere.All == DoubleKind && Starts.size() > 8 * 64 ? Granule::Double : Granule::Word,
          8);
    } else if (IsFree(8) && Best == AddressKind) {
      Put(Granule::Mirrored, 8);
    } else if (IsFree(4) && (Here.All || At % 4 == 0)) {
      Put(Here.All & FloatKind || (!Here.All && Reals == FloatKind) ? Granule::Float
                                                                    : Granule::Mirrored,
          4);
    } else {
      Put(Granule::Mirrored, 1);
    }
  }
  Result.Granules = shortest(Result.Granules);
  return Result;
}
