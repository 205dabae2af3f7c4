// Finds requests, and what their operands stand for behind casts and stack slots.
#ifndef LIGASE_REQUEST_OPERANDS_H
#define LIGASE_REQUEST_OPERANDS_H

#include "Library/Entries.h"

namespace ligase {

/// `V` with casts, and loads of variables that are set once, looked through.
Value *originOf(Value *V);

/// The constant that `V` is, or for Fortran's sake points to. Null if there is none.
const ConstantInt *integerOf(Value *V);

/// An operand of `Call` as a `Wanted`. It undoes the promotions of `...` and allows what loses
/// nothing, and is null otherwise.
Value *converted(IRBuilderBase &B, CallBase &Call, unsigned Position, Type *Wanted);

/// The calls of all the functions that satisfy `Test`.
SmallVector<CallBase *> callsOf(Module &M, function_ref<bool(const Function &)> Test);

/// The name of the marker that `V` is, or nothing.
StringRef markerName(Value *V);

/// The position of the function among a request's operands.
inline unsigned targetPosition(const CallBase &Call) { return Call.hasStructRetAttr() ? 1 : 0; }

/// Whether `G` is one of the `enzyme_*` markers.
bool isMarker(const GlobalVariable &G);

/// All the requests in `M`. One that chooses between functions is first split.
SmallVector<CallBase *> findRequests(Module &M, FunctionAnalysisManager &Analyses);

/// The function that a request names, if it can be told.
Function *targetOf(const CallBase &Call);

/// Removes a request that was refused.
void discardRequest(CallBase &Call);

/// Defines the markers, which a program need not. `ForLinker` keeps them recognisable.
void defineMarkers(Module &M, bool ForLinker);

/// In unoptimised code, replaces the operands of `Calls` that are constants kept in variables.
void exposeConstantOperands(ArrayRef<CallBase *> Calls, FunctionAnalysisManager &Analyses);

} // namespace ligase

#endif
