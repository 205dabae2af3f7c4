// The derivative functions of one request, and the state that they share.
//
// In forward mode a function becomes one that also computes tangents. In reverse
// mode it becomes two: a forward sweep, which fills a frame on the tape, and a
// reverse sweep, which reads it.
//
//   tangent(context,        arguments, shadows, tangents) -> result, shadow, tangent
//   forward(context, frame, arguments, shadows)           -> result, shadow
//   reverse(context, frame, arguments, shadows, seed)     -> adjoints of arguments
//
// Only the arguments and results that have a shadow or are active get the extras, once for
// each lane of a gang.
#ifndef LIGASE_EMIT_DERIVATIVESET_H
#define LIGASE_EMIT_DERIVATIVESET_H

#include "Emit/Diagnostics.h"
#include "Emit/Handler.h"
#include "Emit/LanePacking.h"
#include "Emit/ShadowGroups.h"
#include "Support/Gangs.h"

#include "llvm/ADT/BitVector.h"

namespace ligase {

struct DerivedFunction {
  Function *Forward = nullptr, *Reverse = nullptr;
  /// Positions among the arguments of the prepared function.
  SmallVector<unsigned> Shadowed, Active;
  bool ReturnsShadow = false, IsResultActive = false;
  /// Known once the reverse sweep is built, or fixed by a recursive call before then.
  std::optional<uint64_t> FrameBytes;
  bool IsBuilt = false;
  /// The tangents in its forward sweep or the adjoints in its reverse one, if there are lanes to
  /// pack. They are by prepared value.
  MapVector<const Value *, LaneValues> Derivatives;
};

/// What the parts of a value that a forward sweep returns are.
struct ReturnedParts {
  Value *Primal = nullptr;
  /// One for each lane, or none.
  SmallVector<Value *, 1> Shadows, Tangents;

  /// Ends a forward sweep by returning them.
  void leave(IRBuilderBase &B) const;
};

/// The parameters of one of the functions of a `DerivedFunction`, sorted out.
struct DerivedParameters {
  Value *Context = nullptr, *Frame = nullptr;
  SmallVector<Value *> Primals;
  /// By lane, and then by the position of the argument. Null where there is none.
  SmallVector<SmallVector<Value *>, 1> Shadows, Tangents;
  SmallVector<Value *, 1> Seeds;
};

class DerivativeSet {
public:
  DerivativeSet(const RequestInfo &Info, RuntimeLinker &Runtime, FunctionAnalysisManager &Analyses);

  void print(raw_ostream &OS) const;

  bool isReverse() const { return Info.Program.Req.Direction == Mode::Reverse; }
  bool isNested() const { return Info.Program.Req.IsNested; }
  /// The number of lanes for which code is emitted, which are those of one gang.
  unsigned width() const { return Gangs.Size; }

  /// Creates the functions for `Prepared`, without bodies. If it `GoesByTypes`, they take and give
  /// all that its types allow, whatever the analyses have found.
  void declare(Function &Prepared, bool GoesByTypes);
  bool isDeclared(const Function &Prepared) const { return Functions.contains(&Prepared); }
  DerivedFunction &derived(const Function &Prepared);
  /// What is called in the place of `I`, if that calls a prepared function that takes part.
  DerivedFunction *derivedCallee(const Instruction &I);

  auto handlers() const { return make_pointee_range(Handlers); }
  /// The one that differentiates `I`, or null if the core does.
  Handler *handlerOf(const Instruction &I) const;

  /// `F` is one of the functions of `Derived`.
  DerivedParameters parametersOf(const DerivedFunction &Derived, Function &F) const;
  /// The opposite, up to the seeds. A missing shadow is the primal, and a missing tangent zero.
  SmallVector<Value *> operandsFor(const DerivedFunction &Callee,
                                   const DerivedParameters &Given) const;
  ReturnedParts unpack(IRBuilderBase &B, Value *Returned, const DerivedFunction &Callee) const;

  /// A call of a forward sweep, after which `CleanUp` runs if an exception passes.
  Value *callGuarded(IRBuilderBase &B, Function &Callee, ArrayRef<Value *> Operands,
                     function_ref<void()> CleanUp) const;

  /// Notes that the reverse sweep reads the memory at `Address`, which must outlive it.
  void readInReverse(const Value &Address);
  void readInReverse(ObjectId Id);
  bool isReadInReverse(const Value &Address) const;

  /// Emits a call like `Free`, but of `Block`, that waits until the request ends.
  void defer(IRBuilderBase &B, Value *Context, const CallBase &Free, unsigned Position,
             Value *Block);

  const RequestInfo &Info;
  RuntimeLinker &Runtime;
  /// How many factors have been made to jitter, in all functions.
  unsigned JitteredPlaces = 0;
  FunctionAnalysisManager &Analyses;
  DiagnosticList Diagnostics;
  ShadowGroups Groups;
  /// The reverse sweep leaves the tape fit to be reversed again.
  bool CanRepeat = true;
  /// The primal's work is complete only after the reverse sweep. See runtime/tape/Epilogue.cpp.
  bool HasEpilogue = false;
  /// How many places note a route.
  unsigned RouteSites = 0;
  /// If there is one, it may find on entry that none need. See Driver/RouteTest.h.
  Function *RouteTest = nullptr;
  /// If the tangents are sets, how many members one can have. See Emit/Dependences.h.
  unsigned SetBits = 0;

private:
  MapVector<const Function *, DerivedFunction> Functions;
  DenseMap<const Value *, Function *> Releasers;
  BitVector ReadInReverse;
  bool IsEscapedRead = false;
  const SmallVector<std::unique_ptr<Handler>, 8> Handlers;

public:
  LaneGangs Gangs;
};

} // namespace ligase

#endif
