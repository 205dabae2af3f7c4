# The floats of a value as one vector, in a way that differentiated code can follow.
#
# `shadows.jl` finds what occurs twice by a table, which is out of the plugin's sight. These take
# each value for a tree, and are unrolled by its type.

"A place in a vector of floats."
mutable struct Cursor
    const floats::Vector{Float64}
    done::Int
end
Cursor(floats::Vector{Float64}) = Cursor(floats, 0)

# Floats that are only copied leave no sign of their type in Julia's IR.
@overlay function Cursor(floats::Vector{Float64})
    GC.@preserve floats ccall("extern __enzyme_double", llvmcall, Cvoid, (Ptr{Float64}, Int), floats, sizeof(floats))
    return Cursor(floats, 0)
end

"The expression `make(field)` for each field of `x`, which is a `T`."
each_field(make::Function, T::Type) = [make(:(getfield(x, $i))) for i in 1:fieldcount(T)]

"Whether the floats of a `T` are in its fields."
is_composite(@nospecialize(T::Type)) = holds_floats(T) && !hides_floats(T) && !(T <: Union{AbstractFloat,MemoryRef})

"What has floats that no function here can reach is refused."
leaf(x::T) where {T} = holds_floats(T) ? unsupported(x) : x

flat_length(::Float) = 1
flat_length(x::Dense{E}) where {E} = E <: Float ? length(x) : holds_floats(E) ? sum(flat_length, x; init=0) : 0
@generated flat_length(x::T) where {T} =
    is_composite(T) ? :(+(0, $(each_field(field -> :(flat_length($field)), T)...))) : :(leaf(x); 0)

write_floats!(to::Cursor, x::Float) = (to.floats[to.done+=1] = x; nothing)
write_floats!(to::Cursor, x::Dense{E}) where {E} = holds_floats(E) ? foreach(a -> write_floats!(to, a), x) : nothing
@generated write_floats!(to::Cursor, x::T) where {T} =
    Expr(:block, (is_composite(T) ? each_field(field -> :(write_floats!(to, $field)), T) : [])..., nothing)

function flatten(x::Any)
    to = Cursor(Vector{Float64}(undef, flat_length(x)))
    write_floats!(to, x)
    return to.floats
end

"`x` with the next floats of `from`. What is mutable is changed if `is_in_place`, and else copied."
read_floats!(from::Cursor, ::T, ::Val) where {T<:Float} = T(from.floats[from.done+=1])
function read_floats!(from::Cursor, x::Dense{E}, how::Val{is_in_place}) where {E,is_in_place}
    holds_floats(E) || return x
    filled = is_in_place ? x : similar(x)
    for i in eachindex(filled)
        filled[i] = read_floats!(from, x[i], how)
    end
    return filled
end
@generated function read_floats!(from::Cursor, x::T, how::Val{is_in_place}) where {T,is_in_place}
    is_composite(T) || return :x
    fields = each_field(field -> :(read_floats!(from, $field, how)), T)
    is_in_place && ismutabletype(T) || return Expr(:new, T, fields...)
    settings = (isconst(T, i) ? :($field === getfield(x, $i) || unsupported(x)) : :(setfield!(x, $i, $field))
                for (i, field) in enumerate(fields) if holds_floats(fieldtype(T, i)))
    return Expr(:block, settings..., :x)
end

"A value like `x` with these floats."
rebuild(x::T, floats::Vector{Float64}) where {T} = read_floats!(Cursor(floats), x, Val(false))::T

"The same, but what is mutable in `x` is changed and kept."
refill!(x::T, floats::Vector{Float64}) where {T} = read_floats!(Cursor(floats), x, Val(true))::T

"Whether each mutable object occurs once in `x`, and `is_allowed` holds for all of its parts."
function is_unshared(is_allowed::F, @nospecialize(x)) where {F}
    seen = Set{Ptr{Cvoid}}()
    is_repeated(@nospecialize(part)) = ismutable(part) && !is_sealed(part) && !(part isa Memory && isempty(part)) && in!(address_of(part), seen)
    return !any_reachable(part -> is_repeated(part) || !is_allowed(part), Any[x])
end

## deepcopy

copy_tree(x::Dense{E}) where {E} = isbitstype(E) ? copy(x) : map!(copy_tree, similar(x), x)
@generated copy_tree(x::T) where {T} = isbitstype(T) || T <: Sealed ? :x : Expr(:new, T, each_field(field -> :(copy_tree($field)), T)...)

"Whether `deepcopy` treats this object as `copy_tree` does."
is_copied_plainly(@nospecialize(x)) =
    x isa Union{String,Symbol,Type} || isbits(x) ||
    (x isa Dense ? all(i -> isassigned(x, i), eachindex(x)) || x isa Memory :
     !is_sealed(x) && all(i -> isdefined(x, i), 1:nfields(x)) && own_method(Tuple{typeof(Base.deepcopy_internal),typeof(x),IdDict{Any,Any}}).sig ===
                                                              Tuple{typeof(Base.deepcopy_internal),Any,IdDict})

# Julia's own keeps a table of what it has met, which is out of the plugin's sight.
@overlay Base.deepcopy(x::T) where {T} =
    isbitstype(T) || T <: Array{<:Inexact} || observe(is_unshared, is_copied_plainly, x)::Bool ? copy_tree(x) : original(deepcopy, x)
