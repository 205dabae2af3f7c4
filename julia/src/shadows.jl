# Values with the structure of an argument and other floats.

"Types whose insides are not the program's data."
const Opaque = Union{AbstractString,Symbol,Module,Type,Task,IO,Ptr,Integer}

"Whether a `T` has floats in memory of no type or of another, where they cannot be given a shadow."
Base.@assume_effects :foldable hides_floats(@nospecialize(T::Type)) =
    T <: Ptr{<:Inexact} || T <: Base.ReinterpretArray{<:Inexact} && isconcretetype(T) && !holds_floats(fieldtype(T, :parent))

function search_floats(@nospecialize(T), seen::Base.IdSet{Any}=Base.IdSet{Any}())
    T isa Union && return search_floats(T.a, seen) || search_floats(T.b, seen)
    T !== Union{} && hides_floats(T) && return true
    (T <: Opaque || T in seen) && return false
    (T <: AbstractFloat || !isconcretetype(T)) && return true
    push!(seen, T)
    for part in part_types(T)
        search_floats(part, seen) && return true
    end
    return false
end

"Whether a value of type `T` may hold a float, or refer to one."
Base.@assume_effects :foldable holds_floats(@nospecialize(T::Type)) = search_floats(T)

const Dense{T} = Union{Array{T},Memory{T}}

unsupported(x::Any) =
    throw(ArgumentError("a $(typeof(x)) cannot have a derivative; convert it to Float64 or Float32, or mark it Const"))
unsupported(::Float16) = throw(ArgumentError(
    "a Float16 has a derivative only as a whole argument or result of autodiff or gradient; convert this one to Float32, or mark it Const"))

"`(f(1), ..., f(n))` for the `n` fields of `x`, unrolled."
map_fields(f::F, ::T) where {F,T} = ntuple(f, Val(fieldcount(T)))

"What has been copied so far, or `nothing` if no object will be met twice."
const Copies = Union{IdDict{Any,Any},Nothing}
copy_of(copies::Copies, key::Any) = copies === nothing ? nothing : get(copies, key, nothing)
note_copy!(copies::Copies, key::Any, copy::Any) = (copies === nothing || (copies[key] = copy); copy)

"""
A copy of `x` with `f(a)` for each float `a`, taken in a fixed order. What holds no floats is
shared with `x`, and what occurs twice in `x` is copied once.
"""
map_floats(f::F, x::Any) where {F} = has_distinct_owners(x) ? map_floats(f, x, nothing) : map_floats(f, x, IdDict{Any,Any}())

function map_floats(f::F, x::T, copies::Copies) where {F,T}
    holds_floats(T) || return x
    hides_floats(T) && unsupported(x)
    x isa AbstractFloat && return x isa AnyFloat ? convert(T, f(x)) : unsupported(x)
    ismutable(x) || return construct(T, map_fields(i -> map_floats(f, getfield(x, i), copies), x))::T
    known = copy_of(copies, x)
    known === nothing || return known::T
    copy = note_copy!(copies, x, construct(T))
    map_fields(i -> isdefined(x, i) && set_field!(copy, i, map_field(f, getfield(x, i), copies)), x)
    return copy
end

# The keys of a `Dict` hold no floats, but must not change with those of the original.
map_field(f::F, x::Any, copies::Copies) where {F} = x isa Memory && !holds_floats(typeof(x)) ? copy(x) : map_floats(f, x, copies)

function map_floats(f::F, x::T, copies::Copies) where {F,T<:Dense}
    holds_floats(T) || return x
    known = copy_of(copies, x)
    known === nothing || return known::T
    # Arrays that were reshaped from one another share their elements.
    key = x isa Memory || isempty(x) ? x : (storage_of(x), storage_offset(x), length(x))
    namesake = copy_of(copies, key)
    namesake === nothing || return note_copy!(copies, x, reshape(namesake, size(x))::T)
    return map_elements!(f, note_copy!(copies, x, note_copy!(copies, key, similar(x))), x, copies)
end

function map_elements!(f::F, copy::T, x::T, copies::Copies) where {F,T<:Dense}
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

"`x` with zero for each float. What is mutable is changed in place."
function zeroed!(x::T, seen::Base.IdSet{Any}) where {T}
    holds_floats(T) || return x
    x isa AnyInexact && return zero(x)
    (hides_floats(T) || x isa AbstractFloat) && unsupported(x)
    x isa SubArray{<:Inexact} && return fill!(x, 0)
    ismutable(x) || return construct(T, map_fields(i -> zeroed!(getfield(x, i), seen), x))::T
    in!(x, seen) && return x
    x isa Dense ? foreach(i -> isassigned(x, i) && (x[i] = zeroed!(x[i], seen)), eachindex(x)) :
                  map_fields(i -> isdefined(x, i) && set_field!(x, i, zeroed!(getfield(x, i), seen)), x)
    return x
end

"""
    remake_zero!(dx)

Sets to zero each float of a shadow that can be changed.
"""
remake_zero!(dx::Any) = (zeroed!(dx, Base.IdSet{Any}()); nothing)

"""
    make_zero!(dx)

Sets each float of a shadow to zero. It is an error if one is immutable, unless it is zero already.
"""
make_zero!(dx::Any) = zeroed!(dx, Base.IdSet{Any}()) === dx ? nothing : throw(ArgumentError(
    "$(describe(dx)) holds floats that cannot be changed; use make_zero, or remake_zero! to leave them"))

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

"""
    onehot(x, first=1, last=length(x))

The unit directions for an array, a tuple or a number, as the shadows of a [`BatchDuplicated`](@ref).
"""
onehot(x::Any, first::Int=1, last::Int=length(x)) = ntuple(k -> unit_like(x, first + k - 1), last - first + 1)
unit_like(x::Union{Number,Tuple}, k::Int) = x isa Number ? one(x) : ntuple(i -> oftype(x[i], i == k), length(x))
unit_like(x::AbstractArray, k::Int) = setindex!(make_zero(x), 1, k)

"The same in tuples of `W`, of which the last may have fewer."
chunkedonehot(x::Any, ::Val{W}) where {W} = Tuple(onehot(x, k, min(k + W - 1, length(x))) for k in 1:W:length(x))
