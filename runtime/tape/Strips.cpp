// Decides how many iterations each strip of a loop has, and which strips keep their tapes.
//
// A strip that does not keep its tape runs in a context of its own. Strips start short and are
// measured, since nothing else tells how much an iteration tapes.
#include "tape/Context.h"

#include <algorithm>
#include <new>
#include <string.h>

namespace ligase::rt {

namespace {

/// The tape of a postponed strip is to stay in the first cache. One that runs again costs a
/// snapshot too, so it aims at the second.
constexpr double PostponedBytes = 16 << 10, ReplayedBytes = 128 << 10;
/// Iterations differ, so a strip is at most this many times as long as the one before.
constexpr double Growth = 8;
/// A long run of iterations that tape nothing says little of the next.
constexpr double LongestPostponed = 4096;
/// A tape that is not this many times the size of a snapshot is kept, whatever the budget.
constexpr double LeastGain = 64;

/// One that has no frame is followed by its snapshot.
struct Strip {
  Strip *Previous;
  Index Count;
  void *Frame;

  char *snapshot() { return reinterpret_cast<char *>(this + 1); }
};

/// One sweep over the strips of a loop.
struct StripRun {
  StripSettings Settings;
  StripTurn Turn;
  Context Own;
  Context *Tape;
  /// The loop's frame, which leads to its last strip.
  Strip **Last;
  /// The iterations that have run, and the bytes that they have taped.
  Index Done;
  double Used;
  size_t SizeBefore;
  bool IsDropping;

  /// Ends the strip that has run, and returns the bytes that it has taped for each iteration.
  double endTurn() {
    if (Turn.Count == 0)
      return 0;
    const bool IsOwn = Turn.Context == &Own;
    const auto Bytes = double(IsOwn ? Own.size() : Tape->size() - SizeBefore);
    if (IsOwn) {
      Own.close();
      Tape->StackFloor = Own.StackFloor;
    }
    Done += Turn.Count, Used += Bytes;
    return Bytes / double(Turn.Count);
  }

  void beginTurn(Index Count, bool KeepsTape) {
    Context *In = Tape;
    if (!KeepsTape) {
      In = new (&Own) Context;
      Own.Parent = Tape, Own.StackFloor = Tape->StackFloor;
    }
    SizeBefore = Tape->size();
    Turn = {In, In->allocate(size_t(Settings.FrameBytes)), Count, true};
  }

  /// The length of a strip that tapes about so many bytes.
  Index countFor(double Bytes, double PerIteration, double Most = 1e18) const {
    if (Turn.Count == 0)
      return Settings.FirstCount;
    const double Fitting = Bytes / std::max(PerIteration, 1.0);
    return Index(std::max(std::min({Fitting, Growth * double(Turn.Count), Most}), 1.0));
  }

  template <class Visitor> size_t forEachRange(Visitor Visit) const {
    size_t Offset = 0;
    for (const SavedRange *Each = Settings.Ranges; Each != Settings.Ranges + Settings.RangeCount;
         ++Each)
      if (Each->Begin) {
        Visit(*Each, Offset);
        Offset += size_t(Each->Bytes);
      }
    return Offset;
  }

  size_t snapshotBytes() const {
    return forEachRange([](const SavedRange &, size_t) {});
  }

  void addStrip(Index Count, bool KeepsTape) {
    auto *New =
        static_cast<Strip *>(Tape->allocate(sizeof(Strip) + (KeepsTape ? 0 : snapshotBytes())));
    beginTurn(Count, KeepsTape);
    *New = {*Last, Count, KeepsTape ? Turn.Frame : nullptr};
    *Last = New;
    if (!KeepsTape)
      forEachRange([New](const SavedRange &Each, size_t Offset) {
        memcpy(New->snapshot() + Offset, Each.Begin, size_t(Each.Bytes));
      });
  }

  /// The snapshots and the tape of one strip take least room where they take the same.
  void planStrip(double PerIteration) {
    const Index Remaining = Settings.Iterations - Done;
    const auto Snapshot = double(sizeof(Strip) + snapshotBytes()), Budget = double(Settings.Budget);
    const double Limit = Budget == 0 ? 0 : std::max(Budget, LeastGain * Snapshot);
    const double Expected = Used + PerIteration * double(std::max<Index>(Remaining, 0));
    IsDropping |= (Settings.Predicts ? Expected : Used) >= Limit;
    if (!IsDropping)
      return addStrip(countFor(Limit - Used + PerIteration, PerIteration), true);
    const Index Count =
        countFor(std::max(std::min(ReplayedBytes, Budget), __builtin_sqrt(Expected * Snapshot)),
                 PerIteration);
    addStrip(Count, 0 < Remaining && Remaining <= Count);
  }
};

static_assert(sizeof(StripRun) <= StripWords * sizeof(void *));
static_assert(offsetof(StripRun, Turn) == sizeof(StripSettings));

} // namespace

/// The sweep has filled in the settings.
LIGASE_ENTRY void __ligase_begin_strips(StripRun *Run, Context *Ctx, Strip **Frame) {
  Run->Turn = {};
  Run->Tape = Ctx, Run->Last = Frame;
  Run->Done = 0, Run->Used = 0, Run->SizeBefore = 0, Run->IsDropping = false;
}

/// Readies a strip for the forward sweep, and returns whether there is one. `HasMore` is what the
/// one before returned, and true at first.
LIGASE_ENTRY LIGASE_OUTLINE bool __ligase_next_strip(StripRun *Run, bool HasMore) {
  if (Run->Turn.Count == 0)
    *Run->Last = nullptr;
  const double PerIteration = Run->endTurn();
  if (!HasMore || Run->Settings.Mode == StripMode::Postponed)
    return false;
  if (Run->Settings.Mode == StripMode::Taped)
    Run->addStrip(INT64_MAX, true);
  else
    Run->planStrip(PerIteration);
  return true;
}

LIGASE_ENTRY LIGASE_OUTLINE bool __ligase_next_strip_in_reverse(StripRun *Run, bool HasMore) {
  const double PerIteration = Run->endTurn();
  if (Run->Settings.Mode == StripMode::Postponed) {
    const double Bytes = Run->Settings.Budget == 0 ? 2 * PerIteration : PostponedBytes;
    if (HasMore)
      Run->beginTurn(Run->countFor(Bytes, PerIteration, LongestPostponed), false);
    return HasMore;
  }
  Strip *Next = *Run->Last;
  if (!Next)
    return false;
  *Run->Last = Next->Previous;
  if (Next->Frame) {
    Run->Turn = {Run->Tape, Next->Frame, Next->Count, false};
    return true;
  }
  Run->forEachRange([Next](const SavedRange &Each, size_t Offset) {
    memcpy(Each.Begin, Next->snapshot() + Offset, size_t(Each.Bytes));
  });
  Run->beginTurn(Next->Count, false);
  return true;
}

/// An exception leaves the strip that is running.
LIGASE_ENTRY void __ligase_abandon_strips(StripRun *Run) { Run->endTurn(); }

} // namespace ligase::rt
