"""
Derivatives of Julia functions, BLAS and LAPACK included, by the Ligase plugin for clang.

See [`gradient`](@ref), [`jacobian`](@ref) and [`autodiff`](@ref).
"""
module Ligase

using Libdl: Libdl
using LinearAlgebra: LinearAlgebra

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
include("sweep.jl")

# What users call.
include("autodiff.jl")
include("derivatives.jl")

include("precompile.jl")

end
