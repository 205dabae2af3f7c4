// Calls of MPI, in both sweeps. The rules themselves are in runtime/mpi/.
#ifndef LIGASE_EMIT_MPIBUILDER_H
#define LIGASE_EMIT_MPIBUILDER_H

#include "Emit/Sweep.h"

namespace ligase {

/// Puts the rule in the place of `Call`, or refuses it.
void buildMpiCall(Sweep &S, CallBase &Call);

/// Emits its adjoint at `B`, for all the lanes.
void buildMpiAdjoint(Sweep &S, IRBuilderBase &B, CallBase &Call);

/// Has the request's forward sweep, once it is built, set up and check what those rules share.
void bracketMpiCalls(Derivation &Shared);

} // namespace ligase

#endif
