"""
Derivatives of Julia functions, BLAS and LAPACK included, by the Ligase plugin for clang.

See [`gradient`](@ref), [`jacobian`](@ref) and [`autodiff`](@ref).
"""
module Ligase

using Libdl: Libdl
using LinearAlgebra: LinearAlgebra
using Printf: Printf
using Random: Random

export autodiff, gradient, gradient!, hessian, hvp, jacobian, make_zero
export Forward, ForwardWithPrimal, Reverse, ReverseWithPrimal
export Active, Const, Duplicated, DuplicatedNoNeed
export DifferentiationError

include("platform.jl")
check_platform()

const Float = Union{Float32,Float64}
const Inexact = Union{Float,Complex{<:Float}}

# From a function to a shared library that holds its derivative.
include("ir.jl")
include("guards.jl")
include("accesses.jl")
include("internals.jl")
include("math.jl")
include("shortcuts.jl")
include("concatenation.jl")
include("diagnostics.jl")
include("toolchain.jl")
include("compile.jl")

# Calling it.
include("shadows.jl")
include("mirror.jl")
include("collector.jl")
include("reach.jl")
include("aliases.jl")
include("series.jl")
include("monitor.jl")
include("text.jl")
include("tasks.jl")
include("sweep.jl")

# What users call.
include("autodiff.jl")
include("derivatives.jl")

include("precompile.jl")

end
