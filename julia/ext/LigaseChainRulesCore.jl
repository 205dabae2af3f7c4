"Lets `@import_rrule` use the rules of ChainRulesCore, and any rule return its types of tangent."
module LigaseChainRulesCore

using ChainRulesCore: AbstractThunk, AbstractZero, NoTangent, NotImplemented, Tangent, backing, canonicalize, rrule, unthunk
using Ligase: Ligase, DifferentiationError, holds_floats, map_fields, settled

Ligase.settled(::AbstractZero) = false
Ligase.settled(::NotImplemented) = nothing
Ligase.settled(dx::AbstractThunk) = settled(unthunk(dx))
Ligase.settled(dx::Tangent) = backing(canonicalize(dx))

"A shadow, as a pullback expects it."
function as_tangent(dy::T) where {T}
    holds_floats(T) || return NoTangent()
    dy isa Union{Number,AbstractArray{<:Number}} && return dy
    dy isa AbstractArray && return map(as_tangent, dy)
    fields = map_fields(i -> as_tangent(getfield(dy, i)), dy)
    members = dy isa Tuple ? fields : NamedTuple{fieldnames(T)}(fields)
    return Tangent{T,typeof(members)}(members)
end

function Ligase.from_rrule(f::F, arguments::Vararg{Any,N}) where {F<:Function,N}
    value, pullback = @something rrule(f, arguments...) throw(DifferentiationError(
        lazy"ChainRulesCore has no rrule for $f of $(typeof(arguments)); load the package that defines it"))
    vjp(_, dy) = (shares = Base.tail(pullback(as_tangent(dy))); N == 1 ? only(shares) : shares)
    return (; value, vjp)
end

end
