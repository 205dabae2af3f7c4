# Derivatives as functions of their annotated arguments, as Enzyme.jl has them. Each is compiled when it is first called.

"A derivative in a mode `M`, for a result of activity `R` and annotations of the types in `Parts`."
abstract type Thunk{M<:Mode,R<:Annotation,Parts<:Tuple} end

for name in (:ForwardThunk, :FirstHalf, :SecondHalf)
    @eval struct $name{M,R,Parts} <: Thunk{M,R,Parts}
        mode::M
    end
end

"Whether `x` is an annotation of this type. `Const(Int)` is a `Const{Type{Int}}` too."
is_annotation(x::Any, ::Type{A}) where {A} = x isa A || A <: Const && x isa Const && x.val isa eltype(A)

function check_parts(thunk::Thunk{<:Any,<:Any,Parts}, parts::Tuple) where {Parts}
    length(parts) == fieldcount(Parts) && all(map(is_annotation, parts, fieldtypes(Parts))) ||
        throw(ArgumentError(lazy"this thunk takes a function and arguments of the types $(fieldtypes(Parts)), and it got $(map(typeof, parts))"))
    foreach(part -> check_argument(thunk.mode, part), parts)
end

function (thunk::ForwardThunk{M,R})(parts::Vararg{Any,N}) where {M,R,N}
    check_parts(thunk, parts)
    return autodiff(thunk.mode, first(parts), R, Base.tail(parts)...)
end

function (thunk::FirstHalf{M,R})(parts::Vararg{Any,N}) where {M,R,N}
    check_parts(thunk, parts)
    tape, value = first_half(thunk.mode, R, parts)
    shadow = R <: Union{Const,Active} ? nothing : length(tape.shadows) == 1 ? only(tape.shadows) : tape.shadows
    return tape, needs_primal(thunk.mode) ? value : nothing, shadow
end

function (thunk::SecondHalf{M,R,Parts})(operands::Vararg{Any,N}) where {M,R,Parts,N}
    is_seeded, count = R <: Union{Active,Mixed}, fieldcount(Parts)
    N == count + is_seeded + 1 && last(operands) isa Tape || throw(ArgumentError(
        "the second half takes the function, its arguments, $(is_seeded ? "the seed of its result, " : "")and the tape of the first"))
    parts, tape = ntuple(k -> operands[k], Val(count)), last(operands)::Tape
    check_parts(thunk, parts)
    typeof(tape.parts) === typeof(parts) && all(map(has_same_shadows, tape.parts, parts)) ||
        throw(ArgumentError("the second half must get the function and the shadows that the first half got for this tape"))
    shadows = is_seeded ? given_seeds(operands[end-1], tape) : tape.shadows
    # Methods that were defined since the first half have no part in its derivative.
    return (Base.invoke_in_world(tape.world, second_half, thunk.mode, R, tape, tape.parts, shadows),)
end

has_same_shadows(a::Annotation, b::Annotation) = a isa Union{Const,Active} || a.dval === b.dval

"The shadow of the result in each lane, with the numbers of `seed`. Its arrays are those of the first half."
function given_seeds(seed::Any, tape::Tape)
    tape.count == 0 && return tape.shadows
    width = length(tape.shadows)
    width == 1 || seed isa Union{Tuple,NamedTuple} && length(seed) == width ||
        throw(ArgumentError("the seed of a batch is a tuple with one member for each of its $width shadows"))
    shadows = map(dy -> dy isa Ref ? dy[] : dy, tape.shadows)
    return ntuple(lane -> with_numbers(width == 1 ? seed : seed[lane], shadows, lane), width)
end

"The one of `shadows` in this lane, with the numbers that `seed` has outside its mutable parts."
function with_numbers(seed::Any, shadows::Tuple, lane::Int)
    dy = shadows[lane]
    holds_floats(typeof(dy)) || return dy
    dy isa Inexact && seed isa Number && return convert(typeof(dy), seed)
    is_alike = ismutable(dy) ? any(other -> other === seed, shadows) : nfields(seed) == nfields(dy) > 0 && !ismutable(seed)
    is_alike || throw(ArgumentError("the seed has $(describe(seed)) in place of $(describe(dy)); " *
                                    "it needs the result's structure, with the arrays of the shadow that the first half returned"))
    return ismutable(dy) ? dy : construct(typeof(dy), map_fields(i -> with_numbers(getfield(seed, i), getfield.(shadows, i), lane), dy))
end

"""
    autodiff_thunk(Forward, Const{typeof(f)}, R, types...) -> derivative
    autodiff_thunk(ReverseSplitWithPrimal, Const{typeof(f)}, R, types...) -> (first, second)

Derivatives of `f` for arguments with annotations of these `types`, and a result of activity `R`.
`derivative(Const(f), arguments...)` is [`autodiff`](@ref) in forward mode.

`first(Const(f), arguments...)` runs `f` and returns `(tape, value, shadow)`. After that,
`second(Const(f), arguments..., [seed,] tape)` returns `(derivatives,)` as reverse mode does, whatever has been overwritten since.

| `R` | The seed of the result |
| --- | --- |
| `Const` | None |
| `Active` | `seed` |
| `Duplicated` | What has been written to `shadow`, which is a `Ref` if the result has numbers outside its arrays |
| `MixedDuplicated` | The numbers in `seed`, and what has been written to the arrays in `shadow[]` |

In a batch, `shadow` and `seed` are tuples. `f` may not resize an active argument or replace its arrays.
"""
function autodiff_thunk(mode::M, F::Type{<:Annotation}, ::Type{R}, types::Vararg{Type{<:Annotation},N}) where {M<:ReverseModeSplit,R<:Annotation,N}
    return FirstHalf{M,R,Tuple{F,types...}}(mode), SecondHalf{M,R,Tuple{F,types...}}(mode)
end

autodiff_thunk(mode::M, F::Type{<:Annotation}, ::Type{R}, types::Vararg{Type{<:Annotation},N}) where {M<:ForwardMode,R<:Annotation,N} =
    ForwardThunk{M,R,Tuple{F,types...}}(mode)

"The type of the tape that [`autodiff_thunk`](@ref) gives for these arguments, which is the same for all."
tape_type(::ReverseModeSplit, ::Type{<:Annotation}, ::Type{<:Annotation}, ::Type{<:Annotation}...) = Tape

"The same as [`autodiff_thunk`](@ref), with the result of [`tape_type`](@ref) after the mode."
autodiff_deferred_thunk(mode::ReverseModeSplit, ::Type{Tape}, types::Vararg{Type{<:Annotation},N}) where {N} = autodiff_thunk(mode, types...)
