// Steps that the reverse sweep runs again, instead of keeping their tapes.
//
// Nobody says what the state is. A step notes each range before it writes there, and a snapshot
// is what the ranges that were written since held before. So snapshots form a stack, and the
// way back to one is to undo those above it, and then its own.
//
// What the steps read may be overwritten after the last one. So all that they touched, their
// footprint, is copied once more there, and exchanged with memory around the reverse sweep.
//
// The schedule is Griewank's: with s snapshots and each step run at most r more times,
// (s + r choose s) steps can be reversed. It is worked out afresh at each snapshot, so under a
// limit on memory s can follow the sizes that have been seen.
#include "checkpoints/Replay.h"
#include "checkpoints/Extents.h"

#include <algorithm>

namespace ligase::rt {

namespace {

struct Snapshot {
  Snapshot *Below;
  /// The step before which it was taken, and the number of snapshots up to this one.
  Index Step, Height;
  /// The end of the arena before it, and the bytes up to there.
  char *Mark;
  Index Start;
  Extents Overwritten;
};

/// What stays on the tape between the sweeps.
struct Journal {
  /// A negative number of snapshots is a limit on the bytes of all that the loop keeps.
  Index Steps, Snapshots;
  Snapshot *Top;
  /// Holds the snapshots. A single step has its one on the tape.
  Context *Arena;
  Extents Footprint;
  /// In bytes. The last two are the most so far.
  Index OfFirstFootprint, OfFootprint, OfSnapshot, OfStep;
};

/// (s + r choose s), which is 0 for a negative r.
double reach(Index Snapshots, Index Repeats) {
  double Steps = Repeats >= 0;
  for (Index I = 1; I <= (Repeats < Snapshots ? Repeats : Snapshots); ++I)
    Steps = Steps * double(Snapshots + Repeats + 1 - I) / double(I);
  return Steps;
}

/// How far to go from one snapshot before the next, so that the fewest steps are repeated.
Index distanceToNext(Index Steps, Index Snapshots) {
  Index Repeats = 1;
  for (auto Reached = double(Snapshots + 1); Reached < double(Steps); ++Repeats)
    Reached = Reached * double(Snapshots + Repeats + 1) / double(Repeats + 1);
  const double Least = reach(Snapshots, Repeats - 2),
               Needed = double(Steps) - reach(Snapshots - 1, Repeats);
  const auto Distance = Index(Least > Needed ? Least : Needed);
  return Distance > 1 ? Distance : 1;
}

/// One sweep over the steps.
struct Replay {
  /// The running step's context. Its address is the replay's.
  Context Step;
  Context *Tape;
  Journal *Kept;
  /// The replay whose step this one is a part of.
  Replay *Outer;
  /// The next step to run, the next before which a snapshot is due, and the first that is reversed.
  Index Next, Due, Reversed;
  bool IsFirstSweep;
  /// A static variable is being initialised, which is neither undone nor repeated.
  bool IsMuted;
  /// What the running step has allocated, and how many of its heap blocks are alive.
  Extents Locals;
  Index Blocks;
  const char *Misuse;

  Context &arena() const { return Kept->Arena ? *Kept->Arena : *Tape; }

  bool hasLimit() const { return Kept->Snapshots < 0; }

  /// Steps that write a history make the footprint grow, and the snapshots. They are taken to go on
  /// as they have begun.
  double growthToCome() const {
    const Index Seen = IsFirstSweep ? Next : Kept->Steps;
    const Index ToCome = Kept->Steps - Seen + Reversed - Kept->Top->Step;
    return Seen < 2 ? 0 : double(Kept->OfFootprint - Kept->OfFirstFootprint) / (Seen - 1) * ToCome;
  }

  /// How many snapshots there may be from the latest on. None is planned until a step is measured.
  Index snapshotsLeft() const {
    if (!hasLimit())
      return Kept->Snapshots - Kept->Top->Height + 1;
    if (Kept->OfSnapshot == 0)
      return 1;
    const Index Room = -Kept->Snapshots - Kept->OfFootprint - Kept->OfStep - Kept->Top->Start;
    return Index(std::clamp((Room - growthToCome()) / Kept->OfSnapshot, 1.0, double(Kept->Steps)));
  }

  /// Takes in the sizes of the step that has just run, and plans again if they have grown.
  void measure() {
    const Index Snapshot = Index(arena().size()) - Kept->Top->Start, Taped = Index(Step.size());
    if (Snapshot <= Kept->OfSnapshot && Taped <= Kept->OfStep)
      return;
    const bool IsFirst = Kept->OfSnapshot == 0;
    Kept->OfSnapshot = std::max(Kept->OfSnapshot, Snapshot);
    Kept->OfStep = std::max(Kept->OfStep, Taped);
    if (const Index Least = Kept->OfFootprint + Kept->OfSnapshot + Kept->OfStep;
        Least > -Kept->Snapshots)
      stop("a checkpointed loop is limited to %lld bytes, but it needs %lld for the tape of a step "
           "and for two copies of what the steps touch",
           static_cast<long long>(-Kept->Snapshots), static_cast<long long>(Least));
    if (IsFirst)
      Kept->OfFirstFootprint = Kept->OfFootprint, plan();
    else if (Due >= Next && snapshotsLeft() < 2)
      Due = Reversed;
  }

  void plan() {
    const Index Left = snapshotsLeft();
    Due = Left > 1 ? Next + distanceToNext(Reversed - Next, Left) : Reversed;
  }

  void takeSnapshot() {
    char *Mark = arena().mark();
    const auto Start = Index(arena().size());
    Snapshot *Below = Kept->Top;
    *(Kept->Top = arena().allocateArray<Snapshot>(1)) = {
        Below, Next, Below ? Below->Height + 1 : 1, Mark, Start, {}};
    plan();
  }

  void undo() const {
    Kept->Top->Overwritten.forEach(
        [](char *Memory, char *Copy, size_t Bytes) { memcpy(Memory, Copy, Bytes); });
  }

  /// Goes back to the latest snapshot that is still of use.
  void restore() {
    for (undo(); Kept->Top->Step >= Reversed; undo()) {
      char *Mark = Kept->Top->Mark;
      Kept->Top = Kept->Top->Below;
      arena().rewind(Mark);
    }
    Next = Kept->Top->Step;
    plan();
  }

  /// Writes only what differs, since other threads may be reading what the steps only read.
  void exchangeFootprint() const {
    Kept->Footprint.forEach([](char *Memory, char *Copy, size_t Bytes) {
      if (memcmp(Memory, Copy, Bytes) == 0)
        return;
      for (size_t I = 0; I < Bytes; ++I) {
        const char Held = Memory[I];
        Memory[I] = Copy[I], Copy[I] = Held;
      }
    });
  }

  void endStep() {
    Step.close();
    Context *Parent = Step.Parent;
    Step = Context();
    Step.Parent = Parent;
    Locals = {};
  }

  /// `Address` is `Primal` or its shadow.
  void touch(char *Address, const char *Primal, Index Bytes, bool Writes, bool MayBeLocal) {
    if (Bytes <= 0 || IsMuted || (MayBeLocal && Locals.contains(Primal)))
      return;
    if (Writes && !Kept->Top->Overwritten.add(arena(), Address, Address + Bytes, true) && !Outer)
      return;
    if (!IsFirstSweep)
      return;
    const size_t Before = hasLimit() ? Tape->size() : 0;
    Kept->Footprint.add(*Tape, Address, Address + Bytes, true);
    if (hasLimit())
      Kept->OfFootprint += Index(Tape->size() - Before);
    if (Outer)
      Outer->touch(Address, Primal, Bytes, Writes, true);
  }
};

static_assert(sizeof(Journal) <= JournalWords * sizeof(void *));
static_assert(sizeof(Replay) <= ReplayWords * sizeof(void *));

Replay &replayOf(Context *Step) { return *reinterpret_cast<Replay *>(Step); }

void begin(Context *Step, Context *Ctx, Journal *Kept, bool IsFirstSweep, const char *Misuse) {
  Replay *Outer = Ctx->Parent ? &replayOf(Ctx) : nullptr;
  replayOf(Step) = {{}, Ctx, Kept, Outer, 0, 0, Kept->Steps, IsFirstSweep, false, {}, 0, Misuse};
  Step->Parent = Kept->Arena ? Kept->Arena : Ctx;
  if (Kept->Arena)
    Kept->Arena->Parent = Ctx;
}

} // namespace

/// Begins the forward sweep. `Misuse` is told if a heap block crosses the end of a step.
LIGASE_ENTRY void __ligase_replay_forward(Context *Step, Context *Ctx, Journal *Kept, Index Steps,
                                          Index Snapshots, const char *Misuse) {
  if (Snapshots == 0)
    stop("a checkpointed loop needs at least 1 snapshot, but it is given 0");
  *Kept = {Steps > 0 ? Steps : 0, Steps > 1 ? Snapshots : 1, nullptr, nullptr, {}, 0, 0, 0, 0};
  if (Steps > 1) {
    *(Kept->Arena = Ctx->allocateArray<Context>(1)) = Context();
    Ctx->defer(
        [](void *Arena, void *) {
          static_cast<Context *>(Arena)->Parent = nullptr;
          static_cast<Context *>(Arena)->close();
        },
        Kept->Arena);
    // A host releases the arena's chunks one by one, so it must not close the arena too.
    dropFromHost(Kept->Arena);
  }
  begin(Step, Ctx, Kept, true, Misuse);
  replayOf(Step).takeSnapshot();
  // The steps have a context of their own, in which they may overwrite any factors.
  Ctx->Factors = nullptr;
}

LIGASE_ENTRY void __ligase_replay_reverse(Context *Step, Context *Ctx, Journal *Kept,
                                          const char *Misuse) {
  begin(Step, Ctx, Kept, false, Misuse);
  replayOf(Step).Next = Kept->Steps;
  replayOf(Step).exchangeFootprint();
}

/// Readies the next step to run, and returns its number, or -1 when the sweep is over.
LIGASE_ENTRY Index __ligase_replay_next(Context *Step) {
  Replay &Run = replayOf(Step);
  if (Run.Blocks != 0)
    stop("%s", Run.Misuse);
  if (Run.hasLimit() && Run.Next > 0)
    Run.measure();
  Run.endStep();
  if (Run.Next == Run.Reversed && Run.IsFirstSweep) {
    Run.Kept->Footprint.forEach(
        [](char *Memory, char *Copy, size_t Bytes) { memcpy(Copy, Memory, Bytes); });
    return -1;
  }
  if (Run.Next == Run.Reversed && Run.Due < 0)
    --Run.Reversed;
  if (Run.Reversed == 0) {
    Run.exchangeFootprint();
    return -1;
  }
  if (Run.Next >= Run.Reversed)
    Run.restore();
  if (Run.Next == Run.Due && Run.Next + 1 < Run.Reversed)
    Run.takeSnapshot();
  return Run.Next++;
}

/// Whether the step that has just run is to be reversed now.
LIGASE_INLINE_ENTRY bool __ligase_replay_turns(Context *Step) {
  Replay &Run = replayOf(Step);
  if (Run.Next == Run.Reversed)
    Run.Due = -1;
  return Run.Due < 0;
}

/// The step is about to overwrite these bytes. They `MayBeLocal` if it may have allocated them.
LIGASE_ENTRY void __ligase_note_write(Context *Step, char *Address, Index Bytes, bool MayBeLocal) {
  replayOf(Step).touch(Address, Address, Bytes, true, MayBeLocal);
}

LIGASE_ENTRY void __ligase_note_shadow(Context *Step, char *Shadow, const char *Primal,
                                       Index Bytes) {
  replayOf(Step).touch(Shadow, Primal, Bytes, true, true);
}

/// The step is about to read tangents of an outer derivative, which may be overwritten later.
LIGASE_INLINE_ENTRY void __ligase_note_shadow_read(Context *Step, char *Shadow, const char *Primal,
                                                   Index Bytes) {
  if (replayOf(Step).IsFirstSweep)
    replayOf(Step).touch(Shadow, Primal, Bytes, false, true);
}

LIGASE_ENTRY void __ligase_note_once(Context *Step, bool Begins) {
  replayOf(Step).IsMuted = Begins;
}

/// The step is about to read bytes that may be overwritten after the last step.
LIGASE_INLINE_ENTRY void __ligase_note_read(Context *Step, char *Address, Index Bytes,
                                            bool MayBeLocal) {
  if (replayOf(Step).IsFirstSweep)
    replayOf(Step).touch(Address, Address, Bytes, false, MayBeLocal);
}

/// The step has a new stack slot, or with `IsHeap` a block that it must free again.
LIGASE_ENTRY void __ligase_note_local(Context *Step, char *Address, Index Bytes, bool IsHeap) {
  if (!Address || replayOf(Step).IsMuted)
    return;
  replayOf(Step).Locals.add(*Step, Address, Address + (Bytes > 0 ? Bytes : 1), false);
  replayOf(Step).Blocks += IsHeap;
}

LIGASE_ENTRY void __ligase_note_free(Context *Step, char *Address) {
  Replay &Run = replayOf(Step);
  if (!Address || Run.IsMuted)
    return;
  if (!Run.Locals.contains(Address))
    stop("%s", Run.Misuse);
  --Run.Blocks;
}

} // namespace ligase::rt
