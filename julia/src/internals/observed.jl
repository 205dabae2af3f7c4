# Calls that only look at their arguments, and so can be left to Julia's own code.

perform(call::Vector{Any}) = first(call)(call[2:end]...)

# Inlined, since a tuple of values of unknown type would be built by the runtime.
@inline enlist!(list::Vector{Any}, ::Int) = list
@inline enlist!(list::Vector{Any}, i::Int, x, rest...) = (@inbounds list[i] = x; enlist!(list, i + 1, rest...))

"Has Julia run `f(arguments...)`, which must write no floats, and takes the result for a constant."
@inline function observe(f, arguments...)
    call = enlist!(Vector{Any}(undef, 1 + length(arguments)), 1, f, arguments...)
    return ccall("extern ligase_observe", llvmcall, Any, (Any, Any), perform, call)
end

# A `BigFloat` or a `Rational` is made from a float's bits, out of the plugin's sight.
@inline function widen_constant(::Type{T}, x::Float, call...) where {T}
    ccall("extern ligase_assume_narrow", llvmcall, Cvoid, (Float64,), x)
    return observe(call...)::T
end
@overlay Base.Rational{T}(x::Float) where {T<:Integer} = widen_constant(Rational{T}, x, Rational{T}, x)
@overlay Base.rationalize(::Type{T}, x::Float, tolerance::Real) where {T<:Integer} =
    widen_constant(Rational{T}, x, rationalize, T, x, tolerance)
@overlay Base.BigFloat(x::Float64, rounding::Base.MPFR.MPFRRoundingMode...) = widen_constant(BigFloat, x, BigFloat, x, rounding...)
@overlay Core.kwcall(keywords::NamedTuple, ::Type{BigFloat}, x::Float64, rounding::Base.MPFR.MPFRRoundingMode...) =
    widen_constant(BigFloat, x, Core.kwcall, keywords, BigFloat, x, rounding...)

# The C library that fills a generator's cache sees nothing else.
@overlay Random.gen_rand(generator::Random.MersenneTwister) = (observe(Random.gen_rand, generator); nothing)
