#include "Analysis/BitFlow.h"

using namespace ligase;

/// An object with more spans than this is marked all over.
static constexpr size_t MostSpans = 96;
/// A span with a stride is copied entry by entry if a move takes no more than this many.
static constexpr int64_t MostCopiedEntries = 8;
static constexpr int64_t MaskBytes = 64;

static ByteMask bytesBetween(int64_t Begin, int64_t End) {
  const auto Below = [](int64_t Byte) {
    return maskTrailingOnes<ByteMask>(std::clamp<int64_t>(Byte, 0, MaskBytes));
  };
  return Below(End) & ~Below(Begin);
}

BitFlow::BitFlow(const BitGraph &Graph, Direction Way, Cargo Carries)
    : Graph(Graph), IsForward(Way == Direction::Forward), Carries(Carries),
      OfObject(Graph.PointsTo.size()), Visits(Graph.Edges.size()) {}

int64_t BitFlow::bytesOf(const Value &V) const {
  return V.getType()->isSized() ? int64_t(Graph.P.Layout.getTypeStoreSize(V.getType())) : 0;
}

/// A value that is too large for a mask is marked as a whole.
void BitFlow::mark(const Value &V, ByteMask Bytes) {
  if (Bytes == 0 || isa<ConstantData>(V))
    return;
  const int64_t Size = bytesOf(V);
  Bytes = Size > MaskBytes ? AllBytes : Bytes & bytesBetween(0, Size);
  if (ByteMask &Known = OfValue[&V]; Bytes & ~Known) {
    Known |= Bytes;
    ++Time;
  }
}

void BitFlow::mark(Pointee Place, int64_t Length, unsigned Given) {
  if (Graph.PointsTo[Place.Object].Is != MemoryObject::Kind::ReadOnly && Length > 0)
    markInitial(Place, Length, Given);
}

void BitFlow::markInitial(Pointee Place, int64_t Length, unsigned Given) {
  Span New = {Place.Where, Length, Given};
  if (New.Where.Stride != 0)
    New.Length = std::min(Length, New.Where.Stride);
  const auto Covers = [&New](const Span &Old) {
    if (Old.Known & ~New.Known)
      return false;
    if (Old.Where.Stride == 0)
      return New.Where.Stride == 0 && New.Where.At >= Old.Where.At &&
             (Old.Length >= UnknownLength / 2 ||
              New.Where.At + New.Length <= Old.Where.At + Old.Length);
    return Old.Length == Old.Where.Stride ||
           (New.Where.Stride % Old.Where.Stride == 0 &&
            modulo(New.Where.At - Old.Where.At, Old.Where.Stride) + New.Length <= Old.Length);
  };
  Marks &Known = OfObject[Place.Object];
  if (any_of(Known.Spans, Covers))
    return;
  if (Known.Spans.size() >= MostSpans) {
    for (const Span &Old : Known.Spans)
      Given &= Old.Known;
    New = {{0, 1}, 1, Given};
    Known.Spans.clear();
  }
  Known.Spans.push_back(New);
  Known.Time = ++Time;
}

/// Whether one side is an array, and the other a member that lies beside it.
bool BitFlow::isSkipped(const Span &S, Pointee Place, int64_t Length, bool IsArray) const {
  return (S.Where.Stride == 0 && Place.staysAbove(S.Where.At + S.Length)) ||
         (S.Known & InArray && Graph.Declared.isBesideArray(Place, Length, S.Where.Stride)) ||
         (IsArray &&
          Graph.Declared.isBesideArray({Place.Object, S.Where}, S.Length, Place.Where.Stride));
}

ByteMask BitFlow::read(Pointee Place, int64_t Length, bool IsArray, bool IsOtherType) const {
  ByteMask Found = 0;
  for (const Span &S : OfObject[Place.Object].Spans) {
    // A stride that is finer than the access shows that the points-to sets have merged the members
    // of an object. Then only their types tell them apart.
    const auto IsBlurred = [&](Offset Where) {
      return Where.Stride != 0 && Where.Stride < Length &&
             (Carries != Cargo::Bytes || Graph.Declared.isAnyWithin({Place.Object, {0, 1}}, 1));
    };
    const bool IsHidden = S.Known & Typed ||
                          (S.Known & Undisguised && (IsBlurred(S.Where) || IsBlurred(Place.Where)));
    if ((IsOtherType && IsHidden) || !Place.Where.overlaps(Length, S.Where, S.Length) ||
        isSkipped(S, Place, Length, IsArray))
      continue;
    const int64_t Period = std::gcd(S.Where.Stride, Place.Where.Stride);
    const int64_t Start = modulo(S.Where.At - Place.Where.At, Period);
    if (Length > MaskBytes || (Period != 0 && S.Length >= Period))
      return AllBytes;
    Found |= bytesBetween(Start, Start + S.Length);
    for (int64_t At = Start - Period; Period != 0 && At < Length; At += Period)
      Found |= bytesBetween(At, At + S.Length);
  }
  return Found & bytesBetween(0, Length);
}

bool BitFlow::isMarked(Pointee Place, int64_t Length) const {
  return read(Place, Length, false, false) != 0;
}

bool BitFlow::isMarked(const Value &Address, int64_t Length) const {
  return any_of(Graph.PointsTo.of(&Address), [&](Pointee To) { return isMarked(To, Length); });
}

/// The optimiser makes vectors of floats out of whatever lies side by side, so only in a flow of
/// floats can a vector without a tag be taken for a part of an array.
bool BitFlow::indexesArray(const Instruction &Access) const {
  Type *Ty = getLoadStoreType(&Access);
  return Ty->isFloatingPointTy() || sourceTypeOf(Access) == SourceType::Float ||
         (Ty->isFPOrFPVectorTy() && Carries != Cargo::Addresses);
}

/// Programs read floats through pointers to integers, although the languages forbid it.
bool BitFlow::hasOtherType(const Instruction &Access) const {
  const SourceType Is = sourceTypeOf(Access);
  return Carries == Cargo::Floats ? Is == SourceType::Pointer || Is == SourceType::IntegerMember
                                  : Is != SourceType::Unknown && Is != SourceType::Pointer;
}

ByteMask BitFlow::at(const Instruction &Access) const {
  const auto Length = int64_t(Graph.P.Layout.getTypeStoreSize(getLoadStoreType(&Access)));
  const bool IsArray = indexesArray(Access), IsOtherType = hasOtherType(Access);
  ByteMask Found = 0;
  for (const Pointee Place : Graph.PointsTo.of(getLoadStorePointerOperand(&Access)))
    Found |= read(Place, Length, IsArray && Place.Where.Stride != 0, IsOtherType);
  return Found;
}

void BitFlow::write(const Instruction &Access, ByteMask Bytes) {
  const auto Size = int64_t(Graph.P.Layout.getTypeStoreSize(getLoadStoreType(&Access)));
  const bool IsArray = indexesArray(Access);
  Type *Ty = getLoadStoreType(&Access);
  // Whatever else an access carries, it has the cargo's type where it carries the cargo.
  const bool IsTyped = Carries == Cargo::Floats ? Ty->isFPOrFPVectorTy()
                                                : Carries == Cargo::Addresses &&
                                                      sourceTypeOf(Access) == SourceType::Pointer;
  while (Bytes != 0) {
    const int64_t Begin = countr_zero(Bytes);
    const int64_t End = Size > MaskBytes ? Size : Begin + countr_one(Bytes >> Begin);
    for (const Pointee To : Graph.PointsTo.of(getLoadStorePointerOperand(&Access)))
      mark({To.Object, To.Where + Offset{Begin, 0}}, End - Begin,
           (IsArray && To.Where.Stride != 0 ? InArray : Plain) | (IsTyped ? Typed : Plain) |
               (hasOtherType(Access) ? Plain : Undisguised));
    Bytes &= ~bytesBetween(0, End);
  }
}

void BitFlow::move(Pointee From, const PointeeSet &To, int64_t Length) {
  // By value, since the source may be one of the destinations.
  for (const Span &S : SmallVector<Span>(OfObject[From.Object].Spans)) {
    if (!From.Where.overlaps(Length, S.Where, S.Length) || isSkipped(S, From, Length, false))
      continue;
    // A structure goes to one like it, but other bytes may go to any type.
    const unsigned Kept =
        S.Known & (Graph.Declared.isAnyWithin(From, Length) ? ~0U : unsigned(Undisguised));
    const auto Put = [&](int64_t Begin, int64_t End, int64_t Period) {
      if (Period == 0)
        Begin = std::max<int64_t>(Begin, 0), End = std::min(End, Length);
      for (const Pointee Each : To)
        mark({Each.Object, Each.Where + Offset{Begin, Period}}, End - Begin,
             Kept | (Carries != Cargo::Addresses && Each.Where.Stride >= 4 && Period == 0 &&
                             End - Begin >= Each.Where.Stride
                         ? InArray
                         : Plain));
    };
    const int64_t Period = std::gcd(S.Where.Stride, From.Where.Stride);
    const int64_t Start = modulo(S.Where.At - From.Where.At, Period);
    if (Period == 0)
      Put(Start, Start + S.Length, 0);
    else if (S.Length >= Period)
      Put(0, Length, 0);
    else if (Length > MostCopiedEntries * Period)
      Put(Start, Start + S.Length, Period);
    else
      for (int64_t At = Start - Period; At < Length; At += Period)
        Put(At, At + S.Length, 0);
  }
}

void BitFlow::follow(const Edge &E, unsigned Since) {
  const Value &Source = IsForward ? *E.From : *E.To, &Target = IsForward ? *E.To : *E.From;
  const auto IsNews = [&](ObjectId Id) { return OfObject[Id].Time > Since; };
  switch (E.Is) {
  case Edge::Kind::Copy:
  case Edge::Kind::Logic: {
    if (bytesOf(Source) > MaskBytes || bytesOf(Target) > MaskBytes)
      return mark(Target);
    const int32_t SourceAt = IsForward ? E.FromAt : E.ToAt,
                  TargetAt = IsForward ? E.ToAt : E.FromAt;
    return mark(Target, (of(Source) >> SourceAt & bytesBetween(0, E.Length) & E.Kept) << TargetAt);
  }
  case Edge::Kind::Mix:
    return mark(Target);
  case Edge::Kind::Load:
  case Edge::Kind::Store:
    if (IsForward == (E.Is == Edge::Kind::Store))
      write(*E.By, of(Source));
    else if (Graph.PointsTo.any(&Source, IsNews))
      mark(Target, at(*E.By));
    return;
  case Edge::Kind::Move:
    for (const Pointee From : Graph.PointsTo.of(&Source))
      if (IsNews(From.Object))
        move(From, Graph.PointsTo.of(&Target), E.Length);
    return;
  }
}

bool BitFlow::propagate(function_ref<bool(const Edge &)> Passes) {
  const bool HasNews = Time != Settled;
  const Edge::Kind Reading = IsForward ? Edge::Kind::Load : Edge::Kind::Store;
  const size_t Count = Graph.Edges.size();
  while (Time != Settled) {
    Settled = Time;
    for (size_t Step = 0; Step < Count; ++Step) {
      const size_t I = IsForward ? Step : Count - 1 - Step;
      const Edge &E = Graph.Edges[I];
      auto &[Since, Seen] = Visits[I];
      if (E.Is != Reading && E.Is != Edge::Kind::Move) {
        const ByteMask Now = of(IsForward ? *E.From : *E.To);
        if (std::exchange(Seen, Now) == Now)
          continue;
      }
      if (Passes(E))
        follow(E, std::exchange(Since, Time));
    }
  }
  return HasNews;
}
