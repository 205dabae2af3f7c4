# The derivatives that a custom rule returns, as the floats of the values that they belong to.

"""
Whether the floats of such an array are its entries, each once. In any other a derivative by an entry
and one by the float that is stored for it would differ, as in a `Symmetric`.
"""
has_own_entries(::Type{A}) where {A<:AbstractArray} = stores_all(A)
has_own_entries(::Type{<:Union{Memory,LinearAlgebra.Diagonal{<:Any,<:Vector}}}) = true

"What a rule gets for an argument."
for_rule(x::AbstractArray{<:Inexact}) = has_own_entries(typeof(x)) ? x : copyto!(Array{eltype(x)}(undef, size(x)), x)
for_rule(x::Any) = x

"The entries of `dx` at the places that the array `x` stores."
stored_entries(::AbstractArray, dx::AbstractArray) = dx
stored_entries(::LinearAlgebra.Diagonal, dx::AbstractArray) = LinearAlgebra.diag(dx)

"What stands for a derivative that a rule has returned. ChainRulesCore has types of its own for those."
settled(dx::Any) = dx

misfit(x::Any, dx::Any) =
    throw(DifferentiationError(lazy"a rule has returned $(describe(dx)) as the derivative for $(describe(x))"))

repeat_float!(to::Cursor, x::Float64, count::Int) = foreach(_ -> write_floats!(to, x), 1:count)

"""
Writes a float of `given` for each of `x`. A zero stands for all zeros. `nothing` gives NaNs, which do
no harm where `x` is constant.
"""
function write_like!(to::Cursor, x::T, given::Any) where {T}
    holds_floats(T) || return nothing
    dx = settled(given)
    dx === nothing && return repeat_float!(to, NaN, flat_length(x))
    x isa Inexact && dx isa Number && return write_floats!(to, x isa Real ? Float64(real(dx)) : ComplexF64(dx))
    dx isa Number && iszero(ignore_derivatives(dx)) && return repeat_float!(to, 0.0, flat_length(x))
    x isa AbstractArray || return write_fields_like!(to, x, dx)
    dx isa AbstractArray && all(d -> size(x, d) == size(dx, d), 1:max(ndims(x), ndims(dx))) || misfit(x, dx)
    entries = stored_entries(x, dx)
    return eltype(x) <: Inexact ? foreach(a -> write_like!(to, zero(eltype(x)), a), entries) :
                                  foreach((a, da) -> write_like!(to, a, da), x, entries)
end

"The fields of a struct may also come in a `NamedTuple`, which need not have them all."
@generated function write_fields_like!(to::Cursor, x::T, dx::D) where {T,D}
    fits = T <: Tuple ? D <: Tuple && fieldcount(D) == fieldcount(T) :
           D <: NamedTuple ? fieldnames(D) ⊆ fieldnames(T) : D <: Base.typename(T).wrapper
    fits || return :(misfit(x, dx))
    member(name::Union{Int,Symbol}) = name in fieldnames(D) ? :(getfield(dx, $(QuoteNode(name)))) : nothing
    return Expr(:block, (:(write_like!(to, getfield(x, $i), $(member(name)))) for (i, name) in enumerate(fieldnames(T)))..., nothing)
end

function flatten_like(x::Any, dx::Any)
    to = Cursor(Vector{Float64}(undef, flat_length(x)))
    write_like!(to, x, dx)
    return to.floats
end

"Throws unless each array of floats in `x` has its own entries."
function check_arrays(@nospecialize(f), @nospecialize(x))
    each_reachable(Any[x]) do @nospecialize(part)
        holds_floats(typeof(part)) || return false
        part isa AbstractArray && !has_own_entries(typeof(part)) && throw(DifferentiationError(
            "$f has a rule, and $(describe(part)) in its result or inside an argument; use an Array there"))
        return true
    end
end
