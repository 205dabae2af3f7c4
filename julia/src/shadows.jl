# Values with the structure of an argument and other floats.

"Types whose insides are not the program's data."
const Opaque = Union{AbstractString,Symbol,Module,Type,Task,IO,Ptr,Integer}

"Whether a `T` has floats in memory of no type or of another, where they cannot be given a shadow."
Base.@assume_effects :foldable hides_floats(@nospecialize(T::Type)) =
    T <: Ptr{<:Inexact} || T <: Base.ReinterpretArray{<:Inexact} && isconcretetype(T) && !holds_floats(fieldtype(T, :parent))

function search_floats(@nospecialize(T), seen::Vector{Any}=[])
    T isa Union && return any(member -> search_floats(member, seen), (T.a, T.b))
    T !== Union{} && hides_floats(T) && return true
    (T <: Opaque || any(known -> known === T, seen)) && return false
    (T <: AbstractFloat || !isconcretetype(T)) && return true
    push!(seen, T)
    return any(part -> search_floats(part, seen), T <: Union{Array,Memory} ? (eltype(T),) : fieldtypes(T))
end

"Whether a value of type `T` may hold a float, or refer to one."
Base.@assume_effects :foldable holds_floats(@nospecialize(T::Type)) = search_floats(T)

const Dense{T} = Union{Array{T},Memory{T}}

unsupported(x::Any) =
    throw(ArgumentError("a $(typeof(x)) cannot have a derivative; convert it to Float64 or Float32, or mark it Const"))

"`(f(1), ..., f(n))` for the `n` fields of `x`, unrolled."
map_fields(f::F, ::T) where {F,T} = ntuple(f, Val(fieldcount(T)))

"""
A copy of `x` with `f(a)` for each float `a`, taken in a fixed order. What holds no floats is
shared with `x`, and what occurs twice in `x` is copied once.
"""
function map_floats(f::F, x::T, copies::IdDict{Any,Any}=IdDict{Any,Any}()) where {F,T}
    holds_floats(T) || return x
    hides_floats(T) && unsupported(x)
    x isa AbstractFloat && return x isa Float ? convert(T, f(x)) : unsupported(x)
    ismutable(x) || return construct(T, map_fields(i -> map_floats(f, getfield(x, i), copies), x))::T
    haskey(copies, x) && return copies[x]::T
    copy = copies[x] = construct(T)
    map_fields(i -> isdefined(x, i) && set_field!(copy, i, map_field(f, getfield(x, i), copies)), x)
    return copy
end

# The keys of a `Dict` hold no floats, but must not change with those of the original.
map_field(f::F, x::Any, copies::IdDict{Any,Any}) where {F} =
    x isa Memory && !holds_floats(typeof(x)) ? copy(x) : map_floats(f, x, copies)

function map_floats(f::F, x::Memory, copies::IdDict{Any,Any}=IdDict{Any,Any}()) where {F}
    holds_floats(typeof(x)) || return x
    haskey(copies, x) && return copies[x]::typeof(x)
    copy = copies[x] = similar(x)
    return map_elements!(f, copy, x, copies)
end

function map_floats(f::F, x::Array, copies::IdDict{Any,Any}=IdDict{Any,Any}()) where {F}
    holds_floats(typeof(x)) || return x
    haskey(copies, x) && return copies[x]::typeof(x)
    # Arrays that were reshaped from one another share their elements.
    key = isempty(x) ? x : (storage_of(x), storage_offset(x), length(x))
    haskey(copies, key) && return (copies[x] = reshape(copies[key], size(x))::typeof(x))
    copy = copies[x] = copies[key] = similar(x)
    return map_elements!(f, copy, x, copies)
end

function map_elements!(f::F, copy::T, x::T, copies::IdDict{Any,Any}) where {F,T<:Dense}
    for i in eachindex(copy, x)
        isassigned(x, i) && (copy[i] = map_floats(f, x[i], copies))
    end
    return copy
end

"""
    make_zero(x)

A shadow for `x`: a value of the same type and structure, with zero for each float.
"""
make_zero(x::Any) = map_floats(zero, x)

"How many floats `map_floats` visits."
function count_floats(x::Any)
    count = Ref(0)
    map_floats(a -> (count[] += 1; a), x)
    return count[]
end

"A copy of `x` whose `k`th float is `value(k)`."
function with_floats(value::F, x::Any) where {F}
    count = Ref(0)
    return map_floats(_ -> value(count[] += 1), x)
end
