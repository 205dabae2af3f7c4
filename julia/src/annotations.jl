# The modes and the annotations of Enzyme.jl.

abstract type Mode{with_primal} end
struct ForwardMode{with_primal} <: Mode{with_primal}
    is_strong_zero::Bool
end
struct ReverseMode{with_primal} <: Mode{with_primal}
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

"The mode that returns the function's value too."
WithPrimal(mode::Mode) = (mode isa ForwardMode ? ForwardMode : ReverseMode){true}(mode.is_strong_zero)
"The mode that does not return the function's value."
NoPrimal(mode::Mode) = (mode isa ForwardMode ? ForwardMode : ReverseMode){false}(mode.is_strong_zero)
needs_primal(::Mode{with_primal}) where {with_primal} = with_primal

"The mode in which a derivative of zero stays zero when it is multiplied by an infinity or a NaN."
set_strong_zero(mode::M, is_set::Bool=true) where {M<:Mode} = M(is_set)
clear_strong_zero(mode::Mode) = set_strong_zero(mode, false)

"Returns the mode. Ligase always tells constant memory from active memory as the function runs."
set_runtime_activity(mode::Mode, ::Bool=true) = mode
clear_runtime_activity(mode::Mode) = mode

abstract type Annotation{T} end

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
