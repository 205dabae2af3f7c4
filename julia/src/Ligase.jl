"""
Derivatives of Julia functions, BLAS and LAPACK included, by the Ligase plugin for clang.

See [`gradient`](@ref), [`jacobian`](@ref) and [`autodiff`](@ref).
"""
module Ligase

using Libdl: Libdl
using LinearAlgebra: LinearAlgebra
using Printf: Printf
using Random: Random
using SHA: SHA
using TOML: TOML

export autodiff, autodiff_deferred, gradient, gradient!, hessian, hvp, hvp!, hvp_and_gradient!, jacobian
export Sparsity, sparse_hessian, sparse_jacobian
export batch_size, chunkedonehot, ignore_derivatives, make_zero, make_zero!, onehot, remake_zero!
export Forward, ForwardWithPrimal, Reverse, ReverseWithPrimal, NoPrimal, WithPrimal, needs_primal
export clear_runtime_activity, clear_strong_zero, set_runtime_activity, set_strong_zero
export Active, BatchDuplicated, BatchDuplicatedNoNeed, BatchMixedDuplicated, Const, Duplicated, DuplicatedNoNeed, MixedDuplicated
export autodiff_deferred_thunk, autodiff_thunk, tape_type, ReverseHolomorphic, ReverseHolomorphicWithPrimal
export ReverseSplitModified, ReverseSplitNoPrimal, ReverseSplitWidth, ReverseSplitWithPrimal
export Annotation, BatchDuplicatedFunc, ForwardMode, Mode, ReverseMode, ReverseModeSplit
export DefaultABI, FFIABI, InlineABI, NonGenABI, set_abi
export clear_err_if_func_written, runtime_activity, set_err_if_func_written, strong_zero, within_autodiff
export AutoLigase, DifferentiationError, check_rule, checkpointed
# Other packages export these names.
public @import_rrule, @inactive, @parallel, @rule, fixed_point, install, pmap, root

include("platform.jl")
check_platform()

const Float = Union{Float32,Float64}
const Inexact = Union{Float,Complex{<:Float}}
"Differentiated code may compute with these, though BLAS and the C library have no routines for `Float16`."
const AnyFloat = Union{Float,Float16}
const AnyInexact = Union{AnyFloat,Complex{<:AnyFloat}}

# What depends on the internals of Julia 1.12. Elsewhere only the overlays and `prelude.ll` use its private names.
include("internals/inference.jl")
include("internals/contents.jl")
include("internals/canonical.jl")
include("internals/emission.jl")
include("internals/names.jl")
include("internals/layout.jl")
include("internals/hints.jl")
include("internals/memory.jl")
include("internals/temporaries.jl")
include("internals/observed.jl")
include("internals/ranges.jl")

# From a function to a shared library that holds its derivative.
include("prelude.jl")
include("lowering.jl")
include("activity.jl")
include("math.jl")
include("shortcuts.jl")
include("dense.jl")
include("zeros.jl")
include("matrix_functions.jl")
include("pseudoinverse.jl")
include("decompositions.jl")
include("concatenation.jl")
include("extrema.jl")
include("diagnostics.jl")
include("cache.jl")
include("toolchain.jl")
include("install.jl")
include("compile.jl")

# Calling it.
include("shadows.jl")
include("flat.jl")
include("reach.jl")
include("mirror.jl")
include("collector.jl")
include("aliases.jl")
include("series.jl")
include("monitor.jl")
include("exceptions.jl")
include("text.jl")
include("tasks.jl")
include("annotations.jl")
include("sweep.jl")
include("halves.jl")
include("targets.jl")
include("parts.jl")

# What users call.
include("autodiff.jl")
include("derivatives.jl")
include("nested.jl")
include("sparsity.jl")
include("outputs.jl")
include("holomorphic.jl")
include("split.jl")
include("thunks.jl")
include("tangents.jl")
include("rules.jl")
include("definitions.jl")
include("checkpoints.jl")
include("barriers.jl")
include("systems.jl")
include("solvers.jl")
include("implicit.jl")
include("parallel.jl")

include("precompile.jl")

end
