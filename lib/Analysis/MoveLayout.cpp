// From the facts about an untyped move to the pattern that the runtime follows.
#include "Analysis/Types.h"

#include "Interface.h"

using namespace ligase;
using rt::Granule;
using rt::GranuleBytes;

/// Moves up to this length, and patterns up to this period, are described in full.
static constexpr int64_t LongestPattern = 4096;

/// The evidence for numbers that start in each granule of one period.
static SmallVector<Evidence> foldFacts(ArrayRef<Fact> Known, int64_t Length) {
  const bool IsWhole = Length <= LongestPattern;
  int64_t Period = IsWhole ? Length : 8;
  for (const Fact &F : Known)
    if (const int64_t Wanted = std::max(F.Where.Stride, bytesOfKind(F.Kind)); !IsWhole)
      if (Wanted <= LongestPattern && std::lcm(Period, Wanted) <= LongestPattern)
        Period = std::lcm(Period, Wanted);
  SmallVector<Evidence> Starts(divideCeil(Period, GranuleBytes));
  for (const Fact &F : Known) {
    const int64_t Step = IsWhole ? F.Where.Stride : std::gcd(F.Where.Stride, Period);
    const int64_t Start = F.Where.At % Period;
    // Numbers are aligned, whatever stride an index seemed to have.
    const int64_t Alignment = Step == 0 ? 1 : std::min<int64_t>(bytesOfKind(F.Kind), 8);
    for (int64_t At = Step ? Start % Step : Start; At < Period; At += Step ? Step : Period)
      if ((At - Start) % Alignment == 0 && (!IsWhole || (At >= F.Begin && At < F.End)))
        Starts[At / GranuleBytes].add(F.Kind, F.IsFirm == Fact::Firm::Everywhere ||
                                                  (F.IsFirm == Fact::Firm::AtStart && At == Start));
  }
  return Starts;
}

/// Cuts a pattern down to its shortest period.
static std::string shortest(std::string Pattern) {
  Pattern.resize((Pattern + Pattern).find(Pattern, 1));
  return Pattern;
}

MoveLayout Types::layoutOf(const MemIntrinsic &Move) const {
  const int64_t Length = lengthOf(Move);
  const ArrayRef<Fact> Known = OfValue.at(&Move).all();
  if (Length == 0)
    return {MoveLayout::Status::Known, {char(Granule::Mirrored)}};
  if (Known.empty())
    return {MoveLayout::Status::NoEvidence, {char(Granule::Float)}};

  const SmallVector<Evidence> Starts = foldFacts(Known, Length);
  Evidence Anywhere;
  for (const Evidence Here : Starts)
    Anywhere |= Here;
  const unsigned Reals = Anywhere.All & RealKinds;

  // The shadows of the request's own floats are zero during the forward sweep, so they
  // can be moved like addresses. What the reverse sweep adds to an address is never read.
  const bool HasSeeds = any_of(Move.args(), [this](const Value *V) {
    return Pointers.any(V, [this](ObjectId Id) {
      return Pointers[Id].ReachesCaller && !PointsTo::isPlaceholder(Id);
    });
  });
  MoveLayout Result;
  const auto Put = [&](Granule Kind, size_t Granules) {
    Result.Granules += char(Kind);
    Result.Granules.append(Granules - 1, char(Granule::Rest));
  };
  while (Result.Granules.size() < Starts.size()) {
    const size_t At = Result.Granules.size(), Left = Starts.size() - At;
    const Evidence Here = Starts[At], Next = Left > 1 ? Starts[At + 1] : Evidence();
    Evidence InWord = Here;
    InWord |= {Next.Firm & FloatKind, Next.All & FloatKind};
    const unsigned Best = InWord.best(RealKinds | AddressKind);
    const bool MayBeAddress = Left >= 2 && Best & AddressKind && Best & FloatKind;
    if (popcount(Best & RealKinds) > 1 || (MayBeAddress && HasSeeds))
      Result.Is = MoveLayout::Status::Conflict;
    // Bytes that nothing touches are taken to be like their neighbours.
    const bool IsUntouched = !Here.All && !Next.All;
    if (MayBeAddress)
      Result.Granules.append(2, char(Granule::FloatOrHalf));
    else if (Left >= 4 &&
             (Best & LongDoubleKind || (IsUntouched && Anywhere.All == LongDoubleKind)))
      Put(Granule::LongDouble, 4);
    else if (Left >= 2 && Here.All & DoubleKind && !(Best & FloatKind))
      Put(Here.All & AddressKind ? Granule::Word : Granule::Double, 2);
    else if (Left >= 2 && At % 2 == 0 && IsUntouched && Reals & DoubleKind)
      Put(Anywhere.All == DoubleKind && Starts.size() > 2 * 64 ? Granule::Double : Granule::Word,
          2);
    else if (Left >= 2 && Best == AddressKind)
      Result.Granules.append(2, char(Granule::Mirrored));
    else
      Put(Here.All & FloatKind || (!Here.All && Reals == FloatKind) ? Granule::Float
                                                                    : Granule::Mirrored,
          1);
  }
  Result.Granules = shortest(Result.Granules);
  return Result;
}
