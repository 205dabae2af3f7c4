// The one interface between the core of the emitter and the families of calls.
//
// The core knows arithmetic, memory, control flow and calls of functions with a body. All else is a
// folder of lib/Handlers/, with a subclass of `Handler` and a `RegisterHandler`. Each request gets
// a new object of each subclass, which keeps that family's state. Handlers do not know each other,
// and must not depend on the order in which they are called. docs/adding-a-handler.md is the guide.
//
// Every instruction and address here is one of the prepared program.
#ifndef LIGASE_EMIT_HANDLER_H
#define LIGASE_EMIT_HANDLER_H

#include "Emit/Accumulators.h"
#include "Library/Calls.h"

namespace ligase {

class DerivativeSet;
class ForwardSweep;
class ReverseSweep;

/// The memory that a call accesses through one operand.
struct OperandAccess {
  Value *Address;
  bool Writes;
  /// The type of the floats there, if they have derivatives.
  Type *Real = nullptr;
};

/// Is given an access, a builder before the call in the forward sweep, and the bytes as values
/// there.
using RangeVisitor =
    function_ref<void(IRBuilderBase &B, OperandAccess Access, Value *Begin, Value *Bytes)>;

class Handler {
public:
  /// When `buildAdjoint` is called for an instruction.
  enum class Reversal : uint8_t {
    Never,
    EachLane,
    /// The same, but not on the path on which an invoke has thrown. It may give no adjoints to
    /// values.
    EachLaneIfReturned,
    /// Once for all lanes.
    Once,
  };

  explicit Handler(DerivativeSet &Derivatives) : Derivatives(Derivatives) {}
  virtual ~Handler() = default;

  // The instructions that it differentiates. No two handlers have one in common.

  /// Whether a call or a stack slot is its own. The calls that it describes are, without asking.
  virtual bool handles(const Instruction &) const { return false; }

  /// Emits what the forward sweep does around the primal, for all lanes. In forward mode that
  /// includes the tangents.
  virtual void buildForward(ForwardSweep &, Instruction &) {}

  /// Whether that does more with a tangent than to move it, clear it or test it for zero. Tangents
  /// cannot then be sets of bits. See Emit/Dependences.h.
  virtual bool computesTangents() const { return true; }

  virtual Reversal reversalOf(const Instruction &) const { return Reversal::Never; }
  /// A call that writes active floats is refused if it has no adjoint, or is in an inactive
  /// function. A handler that has its own answer to both says so here.
  virtual bool answersForOutputs() const { return false; }
  /// Emits the adjoint at the sweep's builder. It may use any value of the forward sweep.
  virtual void buildAdjoint(ReverseSweep &, Instruction &) {}

  /// Whether its calls have no effect but on the ranges that `forEachRange` lists. If not, a
  /// checkpoint cannot run them again, and threads take turns at their adjoints.
  virtual bool listsRanges() const { return false; }
  /// Visits each access that is `Wanted`. Returns the name of one whose extent cannot be told, or
  /// else an empty string.
  virtual StringRef forEachRange(ForwardSweep &, CallBase &,
                                 function_ref<bool(OperandAccess)> /*Wanted*/, RangeVisitor) {
    llvm_unreachable("only a handler that lists ranges is asked for them");
  }

  // The request and its functions.

  /// Whether the lanes of a wide request may be divided into gangs. See Support/Gangs.h.
  virtual bool allowsGangs() const { return true; }
  /// Every function that takes part has been declared, and none is built.
  virtual void beginRequest() {}
  /// Returns whether it has built the derivative of a prepared function, in the core's place.
  virtual bool buildFunction(Function &) { return false; }
  /// Every instruction of the forward sweep is built. Its blocks are still the prepared function's.
  virtual void endForwardSweep(ForwardSweep &) {}
  /// Every function is built.
  virtual void endRequest() {}

  // What the core does with memory. Every handler hears of all of it.

  /// The forward sweep is about to build an instruction other than a phi or a branch.
  virtual void beforeInstruction(ForwardSweep &, Instruction &) {}

  /// The reverse sweep has built the adjoint of an instruction other than a phi, if it has one.
  virtual void afterAdjoint(ReverseSweep &, Instruction &) {}

  /// The forward sweep repeats a load or a store on the shadow, to move an address. If it is not
  /// null, `IsAddress` emits the test of whether the word holds one.
  virtual void onShadowAccess(ForwardSweep &, IRBuilderBase &, Instruction &,
                              function_ref<Value *()> /*IsAddress*/) {}
  /// The forward sweep overwrites a shadow that holds adjoints at other times.
  virtual void onShadowOverwrite(ForwardSweep &, Instruction &, const Value & /*Address*/) {}
  /// Whether the runtime must be told which addresses a move in `F` copies between shadows there.
  virtual bool watchesShadow(const Function & /*F*/, OperandAccess) const { return false; }

  /// Null unless the reverse sweep that `B` is in must not add straight into the shadows.
  virtual std::unique_ptr<Accumulators> createAccumulators(ForwardSweep &, IRBuilderBase & /*B*/) {
    return nullptr;
  }

protected:
  DerivativeSet &Derivatives;
};

struct HandlerFactory {
  /// Sorted by name.
  static ArrayRef<HandlerFactory> all();
  static void add(HandlerFactory New);

  StringRef Name;
  std::unique_ptr<Handler> (*Create)(DerivativeSet &);
};

/// A static object of this class adds a handler to the plugin. If the analyses do not know the
/// handler's calls yet, it gives their effects in `static std::optional<CallEffects> describe(const
/// CallBase &)`.
template <class Derived> struct RegisterHandler {
  explicit RegisterHandler(StringRef Name) noexcept {
    HandlerFactory::add({Name, [](DerivativeSet &Of) -> std::unique_ptr<Handler> {
                           return std::make_unique<Derived>(Of);
                         }});
    if constexpr (requires { Derived::describe; })
      CallDescriber::all().push_back({Name, Derived::describe});
  }
};

} // namespace ligase

#endif
