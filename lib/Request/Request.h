// A request for a derivative, decoded from a call in Enzyme's convention.
#ifndef LIGASE_REQUEST_REQUEST_H
#define LIGASE_REQUEST_REQUEST_H

#include "Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace ligase {

enum class Mode : uint8_t { Forward, Reverse };

struct RequestArgument {
  enum class Activity : uint8_t {
    Constant,
    /// With a shadow, or in forward mode a tangent.
    Duplicated,
    /// Reverse mode returns its derivative.
    Out,
  };

  Activity Is = Activity::Constant;
  /// Both have the type of the function's parameter.
  Value *Primal = nullptr, *Shadow = nullptr;
};

struct Request {
  /// Reads `Call`, and adds before it whatever conversions its arguments need.
  static Expected<Request> decode(CallBase &Call);

  /// The duplicated argument that points into `Variable`, if that is a global.
  const RequestArgument *argumentIn(const Value *Variable) const;

  /// The types of the values that the request gives back, in order.
  SmallVector<Type *> resultTypes() const;

  /// Replaces the call by a call of `Lowered`, which takes `Operands` and returns
  /// a structure of the `resultTypes`.
  void replaceWith(Function &Lowered, ArrayRef<Value *> Operands) const;

  CallBase *Call = nullptr;
  Function *Target = nullptr;
  Mode Direction = Mode::Forward;
  /// One for each parameter of the target, but for a hidden result.
  SmallVector<RequestArgument> Arguments;
  bool IsResultActive = false, ReturnsPrimal = false, IsStrongZero = false;

private:
  Error checkResult() const;
};

/// Whether a call of `F` is a request, or another call that the plugin must answer.
bool isRequestFunction(const Function &F);
/// Whether `G` is one of the `enzyme_*` markers.
bool isMarker(const GlobalVariable &G);

/// All the requests in `M`. One that chooses between functions is first split.
SmallVector<CallBase *> findRequests(Module &M);
/// The function that a request names, if it can be told.
Function *targetOf(const CallBase &Call);
/// Whether `F` returns its result through its first parameter.
inline bool hasHiddenResult(const Function &F) {
  return !F.arg_empty() && F.hasParamAttribute(0, Attribute::StructRet);
}

/// Removes a request that was refused.
void discardRequest(CallBase &Call);
/// Defines the markers, which a program need not. `ForLinker` keeps them recognisable.
void defineMarkers(Module &M, bool ForLinker);

} // namespace ligase

#endif
