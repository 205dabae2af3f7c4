# The modes and the annotations of Enzyme.jl.

abstract type Mode{with_primal} end
struct ForwardMode{with_primal} <: Mode{with_primal}
    is_strong_zero::Bool
end
struct ReverseMode{with_primal} <: Mode{with_primal}
    is_strong_zero::Bool
end
struct HolomorphicMode{with_primal} <: Mode{with_primal}
    is_strong_zero::Bool
end
"Its `width` is the number of shadows, or 0 if the arguments tell."
struct ReverseModeSplit{with_primal,width} <: Mode{with_primal}
    is_strong_zero::Bool
end

"Forward mode: the derivative of every output in one direction."
const Forward = ForwardMode{false}(false)
"Reverse mode: the derivative of one output by every input."
const Reverse = ReverseMode{false}(false)
"[`Forward`](@ref), and the function's value is returned too."
const ForwardWithPrimal = ForwardMode{true}(false)
"[`Reverse`](@ref), and the function's value is returned too."
const ReverseWithPrimal = ReverseMode{true}(false)
"[`Reverse`](@ref) for a complex result, whose complex derivative ∂f/∂z it gives."
const ReverseHolomorphic = HolomorphicMode{false}(false)
"[`ReverseHolomorphic`](@ref), and the function's value is returned too."
const ReverseHolomorphicWithPrimal = HolomorphicMode{true}(false)
"Reverse mode in two halves, for [`autodiff_thunk`](@ref)."
const ReverseSplitNoPrimal = ReverseModeSplit{false,0}(false)
"[`ReverseSplitNoPrimal`](@ref), and the first half returns the function's value too."
const ReverseSplitWithPrimal = ReverseModeSplit{true,0}(false)

"The split mode with `W` shadows for each value."
function ReverseSplitWidth(mode::ReverseModeSplit{with_primal}, ::Val{W}) where {with_primal,W}
    W isa Int && W >= 0 || throw(ArgumentError("the width is Val(n) for a number of shadows, and not Val($W)"))
    return ReverseModeSplit{with_primal,W}(mode.is_strong_zero)
end
"Returns the mode. Ligase always allows for arguments that are overwritten between the halves."
ReverseSplitModified(mode::ReverseModeSplit, ::Val) = mode

for M in (ForwardMode, ReverseMode, HolomorphicMode)
    @eval set_primal(mode::$M, ::Val{with_primal}) where {with_primal} = $M{with_primal}(mode.is_strong_zero)
end
set_primal(mode::ReverseModeSplit{<:Any,W}, ::Val{with_primal}) where {W,with_primal} = ReverseModeSplit{with_primal,W}(mode.is_strong_zero)

"The mode that returns the function's value too."
WithPrimal(mode::Mode) = set_primal(mode, Val(true))
"The mode that does not return the function's value."
NoPrimal(mode::Mode) = set_primal(mode, Val(false))
needs_primal(::Mode{with_primal}) where {with_primal} = with_primal

"The mode in which a derivative of zero stays zero when it is multiplied by an infinity or a NaN."
set_strong_zero(mode::M, is_set::Bool=true) where {M<:Mode} = M(is_set)
clear_strong_zero(mode::Mode) = set_strong_zero(mode, false)
strong_zero(mode::Mode) = mode.is_strong_zero

"Returns the mode. Ligase always tells constant memory from active memory as the function runs."
set_runtime_activity(mode::Mode, ::Bool=true) = mode
clear_runtime_activity(mode::Mode) = mode
runtime_activity(::Mode) = true

"Returns the mode. A constant function may always keep active values in what it captures."
set_err_if_func_written(mode::Mode) = mode
clear_err_if_func_written(mode::Mode) = mode

abstract type ABI end
struct FFIABI <: ABI end
struct InlineABI <: ABI end
struct NonGenABI <: ABI end
const DefaultABI = FFIABI

"Returns the mode. Ligase calls a derivative in one way only."
set_abi(mode::Mode, ::Type{<:ABI}) = mode

"Whether the code that calls this is compiled into a derivative."
within_autodiff() = false
@overlay within_autodiff() = true

abstract type Annotation{T} end
Base.eltype(::Type{<:Annotation{T}}) where {T} = T

"""
    Const(x)

An argument that the function is not differentiated by.
"""
struct Const{T} <: Annotation{T}
    val::T
end

"""
    Active(x)

A number, or a tuple or struct of numbers, whose derivative reverse mode returns.
"""
struct Active{T} <: Annotation{T}
    val::T
end
Active(x::Integer) = Active(float(x))

function check_shadow(x::Any, dx::Any)
    check_shapes(x, dx)
    x isa Array{<:Inexact} && x === dx &&
        throw(ArgumentError("$(describe(x)) is its own shadow; pass a copy or zeros, or mark it Const"))
    return nothing
end

"""
    Duplicated(x, dx)

An argument and its shadow, which has the same type and structure. In forward mode `dx` is the
direction. In reverse mode the gradient is added to the arrays and mutable objects in `dx`.
"""
struct Duplicated{T} <: Annotation{T}
    val::T
    dval::T
    Duplicated(x::Any, dx::Any) = (check_shadow(x, dx); new{typeof(x)}(x, dx))
end

"""
    BatchDuplicated(x, (dx₁, dx₂, ...))

An argument and several shadows, for as many derivatives from one run of the function.
"""
struct BatchDuplicated{T,N} <: Annotation{T}
    val::T
    dval::NTuple{N,T}
    function BatchDuplicated(x::Any, shadows::Tuple{Any,Vararg{Any}})
        foreach(dx -> check_shadow(x, dx), shadows)
        return new{typeof(x),length(shadows)}(x, shadows)
    end
end

"""
    BatchDuplicatedFunc{T,N,typeof(make_shadows)}(x)

Gives `BatchDuplicated(x, make_shadows())`, for a function that captures nothing and returns `N` shadows.
"""
abstract type BatchDuplicatedFunc{T,N,F} end
BatchDuplicatedFunc{T,N,F}(x::T) where {T,N,F} = BatchDuplicated(x, F.instance()::NTuple{N,T})

"""
    MixedDuplicated(x, Ref(dx))

For reverse mode, an immutable argument that holds numbers beside its arrays. The reference gets the
shadow with the whole gradient added.
"""
struct MixedDuplicated{T} <: Annotation{T}
    val::T
    dval::Base.RefValue{T}
    MixedDuplicated(x::Any, dx::Base.RefValue) = (check_shadow(x, dx[]); new{typeof(x)}(x, dx))
end

"[`MixedDuplicated`](@ref) with a tuple of references."
struct BatchMixedDuplicated{T,N} <: Annotation{T}
    val::T
    dval::NTuple{N,Base.RefValue{T}}
    function BatchMixedDuplicated(x::Any, shadows::Tuple{Base.RefValue,Vararg{Base.RefValue}})
        foreach(dx -> check_shadow(x, dx[]), shadows)
        return new{typeof(x),length(shadows)}(x, shadows)
    end
end

"The same as [`Duplicated`](@ref): the function still writes all that it would."
const DuplicatedNoNeed = Duplicated
"The same as [`BatchDuplicated`](@ref)."
const BatchDuplicatedNoNeed = BatchDuplicated

const Batch = Union{BatchDuplicated,BatchMixedDuplicated}
const Mixed = Union{MixedDuplicated,BatchMixedDuplicated}

"How many shadows an annotation has."
batch_size(x::Batch) = length(x.dval)
batch_size(::Union{Duplicated,MixedDuplicated}) = 1
