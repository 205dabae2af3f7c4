// Finds out whether a request has reached the same floats with two shadows, or the same shadow in
// two lanes. The forward sweep notes ranges, and they are compared when it ends.
#include "shadows/ShadowWindows.h"

#include <algorithm>
#include <string.h>

namespace ligase::rt {

/// The hull of some accesses to one block.
struct Route {
  uintptr_t Base, Displacement, Begin, End;
  /// The flags of Interface.h, and the lane above them.
  uint32_t Tag;
  uint32_t Site;

  uint32_t lane() const { return Tag >> RouteLaneShift; }
  bool isLike(uintptr_t OtherDisplacement, uint32_t OtherTag) const {
    return Displacement == OtherDisplacement && Tag == OtherTag;
  }
  void cover(uintptr_t OtherBegin, uintptr_t OtherEnd) {
    Begin = std::min(Begin, OtherBegin), End = std::max(End, OtherEnd);
  }
};

struct RouteLog {
  static constexpr uint32_t Sites = 32, Few = 16;

  Route *Routes;
  uint32_t Count, Capacity;
  /// The route that each place in the code has noted last.
  uint32_t Latest[Sites];
  /// The first arguments, each with the hull of what has been reached from it.
  uint32_t GivenCount;
  Route Given[Few];

  /// Joins the routes that overlap and are alike.
  void compact() {
    std::sort(Routes, Routes + Count, [](const Route &A, const Route &B) {
      return A.Displacement != B.Displacement ? A.Displacement < B.Displacement
             : A.Tag != B.Tag                 ? A.Tag < B.Tag
                                              : A.Begin < B.Begin;
    });
    Route *Last = Routes;
    for (const Route *Each = Routes; Each != Routes + Count; ++Each)
      if (Each->isLike(Last->Displacement, Last->Tag) && Each->Begin <= Last->End)
        Last->cover(Each->Begin, Each->End);
      else
        *++Last = *Each;
    Count = uint32_t(Last + 1 - Routes);
  }

  uint32_t add(Context &Tape, const Route &New) {
    if (Count == Capacity) {
      if (Count > 0)
        compact();
      if (2 * Count >= Capacity)
        grow(Tape);
    }
    Routes[Count] = New;
    return Count++;
  }

  void grow(Context &Tape) {
    Capacity = std::max(2 * Capacity, Few);
    Route *Larger = Tape.allocateArray<Route>(Capacity);
    Routes = std::copy_backward(Routes, Routes + Count, Larger + Count);
  }
};

namespace {

/// Stands for the log of a request whose routes are known to be apart.
LIGASE_INLINE RouteLog *noLog(Context &Root) { return reinterpret_cast<RouteLog *>(&Root); }

/// A step's own tape does not last.
Context &keeperOf(Context &Ctx) {
  return Ctx.Parent && !Ctx.isWorker() ? keeperOf(*Ctx.Parent) : Ctx;
}

RouteLog &logOf(Context &Keeper) {
  if (!Keeper.Routes)
    memset(static_cast<void *>(Keeper.Routes = Keeper.allocateArray<RouteLog>(1)), 0,
           offsetof(RouteLog, Given));
  return *Keeper.Routes;
}

void gatherWorkers(Context &Root, const Context &Of) {
  for (const Context *Each = Of.FirstWorker; Each; Each = Each->NextWorker) {
    for (uint32_t I = 0; Each->Routes && I < Each->Routes->Count; ++I)
      logOf(Root).add(Root, Each->Routes->Routes[I]);
    gatherWorkers(Root, *Each);
  }
}

/// Calls `Visit` on each two routes that overlap. If `IsByLane`, they must also be of one lane.
template <class Visitor> void forEachOverlap(RouteLog &Log, bool IsByLane, Visitor Visit) {
  const auto LaneOf = [=](const Route &Of) { return IsByLane ? Of.lane() : 0; };
  const bool IsSorted = Log.Count > RouteLog::Few;
  Route *const End = Log.Routes + Log.Count;
  if (IsSorted)
    std::sort(Log.Routes, End, [&](const Route &A, const Route &B) {
      return std::pair(LaneOf(A), A.Begin) < std::pair(LaneOf(B), B.Begin);
    });
  for (const Route *A = Log.Routes; A != End; ++A)
    for (const Route *B = A + 1; B != End; ++B) {
      if (LaneOf(*A) == LaneOf(*B) && A->Begin < B->End && B->Begin < A->End)
        Visit(*A, *B);
      else if (IsSorted && (LaneOf(*A) != LaneOf(*B) || B->Begin >= A->End))
        break;
    }
}

/// Whether two routes that overlap reach the same memory, and not one address at different times.
bool areContemporary(const RouteLog &Log, const Route &A, const Route &B) {
  return !(A.Tag & B.Tag & RouteMayBeOwn) &&
         std::none_of(Log.Routes, Log.Routes + Log.Count, [&](const Route &Each) {
           const auto Ends = [&](const Route &Of) {
             return Each.Begin >= std::min(Of.Base, Of.Begin) && Each.Begin < Of.End;
           };
           return Each.Tag & RouteIsFreed && (Ends(A) || Ends(B));
         });
}

/// Whether the function has found by itself what the caller passed with a shadow.
bool bypasses(const Route &Found, const Route &Passed) {
  return Found.Tag & RouteIsImplicit && Passed.Tag & RouteIsDuplicated && Passed.Displacement != 0;
}

LIGASE_OUTLINE void noteRoute(Context *Ctx, char *Base, char *Shadow, char *First, char *Last,
                              uint32_t Tag, uint32_t Site) {
  const auto Number = [](const char *Address) { return reinterpret_cast<uintptr_t>(Address); };
  Route New = {Number(Base), Number(Shadow) - Number(Base), Number(First), Number(Last), Tag, Site};
  if (Tag & RouteIsBlind)
    New.Displacement = 0;
  if (intptr_t(New.End - New.Begin) <= 0 || Ctx->root().Routes == noLog(Ctx->root()))
    return;
  Context &Keeper = keeperOf(*Ctx);
  RouteLog &Log = logOf(Keeper);
  if (Tag & RouteIsArgument && Log.GivenCount < RouteLog::Few) {
    Log.Given[Log.GivenCount++] = New;
    return;
  }
  RouteLog *Root = Ctx->root().Routes;
  for (uint32_t I = 0; Root && I < Root->GivenCount; ++I) {
    Route &Given = Root->Given[I];
    // An argument's displacement shows that the memory is not the request's.
    if (Given.Displacement == New.Displacement && New.Displacement != 0)
      New.Tag &= ~RouteMayBeOwn;
    // What is reached from an argument's very address is that argument's, by whichever route.
    if (Given.Base == New.Base && Given.Displacement == New.Displacement && Root == &Log)
      Given.cover(New.Begin, New.End);
    else if (Given.Base == New.Base && Tag & RouteIsImplicit && New.Begin > New.Base)
      New.Begin = New.Base;
  }
  if (New.Tag & RouteMayBeOwn && New.Displacement != 0 && !isInWindow(*Ctx, Shadow))
    return;
  // Two places that use one base may leave what lies between them to others.
  uint32_t &Latest = Log.Latest[Site % RouteLog::Sites];
  Route *Known = Latest < Log.Count ? Log.Routes + Latest : nullptr;
  if (Known && Known->isLike(New.Displacement, New.Tag) &&
      ((Known->Base == New.Base && Known->Site == Site) ||
       (New.Begin <= Known->End && Known->Begin <= New.End)))
    return Known->cover(New.Begin, New.End);
  Latest = Log.add(Keeper, New);
}

LIGASE_OUTLINE void checkRoutes(Context *Ctx, const char *Request) {
  gatherWorkers(*Ctx, *Ctx);
  if (!Ctx->Routes)
    return;
  RouteLog &Log = *Ctx->Routes;
  for (uint32_t I = 0; I < Log.GivenCount; ++I)
    Log.add(*Ctx, Log.Given[I]);
  if (Log.Count > RouteLog::Few)
    Log.compact();
  forEachOverlap(Log, /*IsByLane=*/true, [&](const Route &A, const Route &B) {
    // An argument's own route covers its whole variable, which it need not access.
    const bool IsWritten = (A.Tag | B.Tag) & RouteWrites && !((A.Tag | B.Tag) & RouteIsArgument);
    if (A.Displacement == B.Displacement || !(IsWritten || bypasses(A, B) || bypasses(B, A)) ||
        !areContemporary(Log, A, B))
      return;
    const size_t At = std::max(A.Begin, B.Begin);
    if (bypasses(A, B) || bypasses(B, A))
      stop("%s: the memory at %#zx is passed with a shadow, and the function also reaches it "
           "through "
           "a global, where that shadow does not apply; reach it through the argument alone, or "
           "pass "
           "the whole global with a shadow",
           Request, At);
    stop("%s: the memory at %#zx is written, and is reached by two pointers that have different "
         "shadows; give both the same shadow, or pass a copy",
         Request, At);
  });

  Route *const End = Log.Routes + Log.Count;
  if (std::none_of(Log.Routes, End, [](const Route &Each) { return Each.lane() != 0; }))
    return;
  for (Route *Each = Log.Routes; Each != End; ++Each)
    Each->Begin += Each->Displacement, Each->End += Each->Displacement;
  forEachOverlap(Log, /*IsByLane=*/false, [=](const Route &A, const Route &B) {
    // Only accesses count, since the variable of an argument may also hold the shadows of all
    // lanes.
    if (A.lane() != B.lane() && A.Displacement != 0 && B.Displacement != 0 &&
        (A.Tag | B.Tag) & RouteWritesShadow && !((A.Tag | B.Tag) & RouteIsArgument))
      stop("%s: lanes %u and %u both use the shadow at %#zx, and it is written; give each lane a "
           "shadow of its own",
           Request, std::min(A.lane(), B.lane()), std::max(A.lane(), B.lane()),
           size_t(std::max(A.Begin, B.Begin)));
  });
}

} // namespace

LIGASE_INLINE_ENTRY void __ligase_skip_routes(Context *Ctx, bool AreApart) {
  Ctx->Routes = AreApart ? noLog(*Ctx) : nullptr;
}

LIGASE_ENTRY LIGASE_OUTLINE __attribute__((pure)) bool __ligase_notes_routes(Context *Ctx) {
  return Ctx->root().Routes != noLog(Ctx->root());
}

/// `Base` is a pointer into the block, and `Shadow` its shadow.
LIGASE_INLINE_ENTRY void __ligase_note_route(Context *Ctx, char *Base, char *Shadow, char *First,
                                             char *Last, uint32_t Tag, uint32_t Site) {
  if (Ctx->Routes != noLog(*Ctx))
    noteRoute(Ctx, Base, Shadow, First, Last, Tag, Site);
}

LIGASE_INLINE_ENTRY void __ligase_check_routes(Context *Ctx, const char *Request) {
  if (Ctx->Routes != noLog(*Ctx))
    checkRoutes(Ctx, Request);
}

} // namespace ligase::rt
