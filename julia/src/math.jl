# Julia's elementary functions work on bits, and take shortcuts at special values that keep the
# value but not the derivative. Differentiated code calls the C library's instead, for which the
# plugin has rules.

"No one reads `errno`."
const PURE = "memory(none) nounwind willreturn"

"A call of the C library's function on real numbers of one type."
@generated function libm(::Val{name}, x::T, rest::T...) where {name,T<:Float}
    type, symbol = T === Float32 ? ("float", "$(name)f") : ("double", name)
    arguments = [:x; [:(rest[$i]) for i in eachindex(rest)]]
    parameters = join(("$type %x$i" for i in eachindex(arguments)), ", ")
    ir = """
        declare $type @$symbol($parameters) $PURE
        define $type @entry($parameters) alwaysinline {
          %y = call $type @$symbol($parameters)
          ret $type %y
        }"""
    return :(Base.@assume_effects :total Base.llvmcall(($ir, "entry"), $T, $(NTuple{length(arguments),T}), $(arguments...)))
end

function domain_message(f::F, arguments...) where {F}
    try
        f(arguments...)
    catch e
        return (e::DomainError).msg
    end
    return ""
end

"Throws the `DomainError` of Julia's own function."
Base.@assume_effects :foldable @noinline out_of_domain(f::F, arguments...) where {F} =
    throw(DomainError(first(arguments), observe(domain_message, f, arguments...)))

# Each function, and when Julia refuses its argument.
for (name, is_refused) in [
    :exp => false, :exp2 => false, :exp10 => false, :expm1 => false, :cbrt => false,
    :log => :(x < 0), :log2 => :(x < 0), :log10 => :(x < 0), :log1p => :(x < -1),
    :sin => :(isinf(x)), :cos => :(isinf(x)), :tan => :(isinf(x)),
    :asin => :(abs(x) > 1), :acos => :(abs(x) > 1), :atan => false,
    :sinh => false, :cosh => false, :tanh => false,
    :asinh => false, :acosh => :(x < 1), :atanh => :(abs(x) > 1),
]
    @eval @overlay Base.$name(x::Float) = $is_refused ? out_of_domain($name, x) : libm($(Val(name)), x)
end
for name in (:exp, :exp2, :exp10)
    @eval @overlay Base.FastMath.$(Symbol(name, :_fast))(x::Float) = $name(x)
end

@overlay Base.sincos(x::Float) = (sin(x), cos(x))
@overlay Base.atan(y::T, x::T) where {T<:Float} = libm(Val(:atan2), y, x)
@overlay Base.hypot(x::T, y::T) where {T<:Float} = libm(Val(:hypot), x, y)
@overlay Base.hypot(x::T, y::T, z::T, rest::T...) where {T<:Float} = foldl(hypot, (x, y, z, rest...))
@overlay Base.rem(x::T, y::T) where {T<:Float} = libm(Val(:fmod), x, y)
@overlay Base.:^(x::T, y::T) where {T<:Float} =
    x < 0 && isfinite(x) && isfinite(y) && !isinteger(detach(y)) ? out_of_domain(^, x, y) : libm(Val(:pow), x, y)

# Julia's own whole power is faster than the C library's, and gives a first derivative for one division. The library keeps
# the ends of the range, and 0 and 1, where the plugin may have to compare the power with a shortcut.
@overlay function Base.:^(x::T, n::Integer) where {T<:Float}
    if derivative_order() == 1 && abs(n) <= 1024 && (floatmin(T) < abs(x) < 1 || 1 < abs(x))
        base = detach(x)
        value = whole_power(base, Int(n))
        slope = T(n) * value / base
        floatmin(T) < abs(value) && abs(slope) < floatmax(T) && return with_value(slope * x, value)
    end
    return T(libm(Val(:pow), Float64(x), Float64(n)))
end
whole_power(x::Float64, n::Int) = n == 0 ? 1.0 : @inline Base.Math.pow_body(x, n)
whole_power(x::Float32, n::Int) = Float32(whole_power(Float64(x), n))

@overlay Base.ldexp(x::T, n::Integer) where {T<:Float} =
    T(ccall("extern ldexp", llvmcall, Float64, (Float64, Cint), x, clamp(n, Cint)))
@overlay Base.exponent(x::Float) =
    iszero(detach(x)) || !isfinite(x) ? out_of_domain(exponent, x) : Int(libm(Val(:logb), x))
@overlay function Base.frexp(x::Float)
    n = iszero(detach(x)) || !isfinite(x) ? 0 : exponent(x) + 1
    return ldexp(x, -n), n
end
@overlay Base.eps(x::T) where {T<:Float} = observe(eps, x)::T
@overlay Base.nextfloat(x::T, n::Integer) where {T<:Float} =
    isfinite(x) ? attach(observe(nextfloat, x, n)::T, x) : observe(nextfloat, x, n)::T
@overlay Base.significand(x::Float) = 2 * frexp(x)[1]
@overlay Base.sign(x::Float) = original(sign, detach(x))
@overlay Base.sign(z::Complex{<:Float}) = iszero(detach(z)) ? detach(z) : z / abs(z)

# Julia orders a float and a wide integer by a test for equality with the rounded integer. These ask instead how a tie would go.
const WideInteger = Union{Int64,UInt64,Int128,UInt128}
for less in (:<, :<=)
    @eval @overlay Base.$less(x::T, n::WideInteger) where {T<:Float} = ifelse(original($less, T(n), n), x <= T(n), x < T(n))
    @eval @overlay Base.$less(n::WideInteger, x::T) where {T<:Float} = ifelse(original($less, n, T(n)), T(n) <= x, T(n) < x)
end

# At a jump it has the slope of the side that the value belongs to.
@overlay function Base.mod(x::T, y::T) where {T<:Float}
    r = rem(x, y)
    return iszero(detach(r)) ? attach(copysign(r, y), r) : (r > 0) ⊻ (y > 0) ? r + y : r
end

# Equal numbers stay close when they move. Only where no room is left is this a test for equality.
@overlay function Core.kwcall(keywords::NamedTuple, ::typeof(isapprox), x::Inexact, y::Number)
    is_exact = iszero(get(keywords, :atol, 0)) && (iszero(detach(x)) || iszero(get(keywords, :rtol, 1)))
    is_exact && on_values(==, x, y) && return x == y
    return original(Core.kwcall, ignore_derivatives(keywords), isapprox, detach(x), ignore_derivatives(y))
end
@overlay Base.isapprox(x::Inexact, y::Number) = isapprox(x, y; atol=0)

"The sine and cosine of `x`, in units of which `quarter` make a right angle. Those are exact."
function sincos_in(x::T, quarter::T) where {T<:Float}
    turn = rem(x, 4quarter)
    quadrant = round(turn / quarter)
    s, c = sincos((turn - quadrant * quarter) * T(π / 2 / quarter))
    k = unsafe_trunc(Int, isnan(quadrant) ? zero(T) : quadrant) & 3
    return k == 0 ? (s, c) : k == 1 ? (c, 0 - s) : k == 2 ? (0 - s, -c) : (-c, s)
end
for (suffix, quarter) in (:pi => 0.5, :d => 90)
    both, sine, cosine, tangent = Symbol.((:sincos, :sin, :cos, :tan), suffix)
    @eval begin
        @overlay Base.$both(x::T) where {T<:Float} = isinf(x) ? out_of_domain($both, x) : sincos_in(x, T($quarter))
        @overlay Base.$sine(x::Float) = $both(x)[1]
        @overlay Base.$cosine(x::Float) = $both(x)[2]
        @overlay Base.$tangent(x::Float) = /($both(x)...)
    end
end

"A call of the C library's function on complex numbers, as clang would emit it."
@generated function libm(::Val{name}, z::ComplexF64...) where {name}
    parts = [:($part(z[$i])) for i in eachindex(z) for part in (real, imag)]
    parameters = join(("double %x$i" for i in eachindex(parts)), ", ")
    ir = """
        declare { double, double } @$name($parameters) $PURE
        define [2 x double] @entry($parameters) alwaysinline {
          %z = call { double, double } @$name($parameters)
          %real = extractvalue { double, double } %z, 0
          %imaginary = extractvalue { double, double } %z, 1
          %half = insertvalue [2 x double] poison, double %real, 0
          %whole = insertvalue [2 x double] %half, double %imaginary, 1
          ret [2 x double] %whole
        }"""
    return :(complex(Base.llvmcall(($ir, "entry"), NTuple{2,Float64}, $(NTuple{length(parts),Float64}), $(parts...))...))
end

for name in (:exp, :log, :sqrt, :sin, :cos, :tan, :asin, :acos, :atan, :sinh, :cosh, :tanh, :asinh, :acosh, :atanh)
    @eval @overlay Base.$name(z::Complex{T}) where {T<:Float} = Complex{T}(libm($(Val(Symbol(:c, name))), ComplexF64(z)))
end

# The sides of these tests are one quotient, in different orders.
redirect!(Base, r"^robust_cdiv2$", :!= => on_values)

@overlay Base.:^(z::Complex{T}, p::Union{T,Complex{T}}) where {T<:Float} =
    iszero(detach(p)) && iszero(detach(z)) ? one(z) : Complex{T}(libm(Val(:cpow), ComplexF64(z), ComplexF64(p)))
@overlay Base.:^(x::T, p::Complex{T}) where {T<:Float} = complex(x)^p
@overlay Base.exp2(z::Complex{<:Float}) = exp2(real(z)) * cis(imag(z) * oftype(real(z), log(2)))
@overlay Base.exp10(z::Complex{<:Float}) = exp10(real(z)) * cis(imag(z) * oftype(real(z), log(10)))

@overlay function Base.expm1(z::Complex{<:Float})
    x, y = reim(z)
    return complex(expm1(x) * cos(y) - 2sin(y / 2)^2, exp(x) * sin(y))
end

@overlay function Base.log1p(z::Complex{<:Float})
    x, y = reim(z)
    return abs2(z) > 1 / 4 ? log(1 + z) : complex(log1p(x * (2 + x) + y^2) / 2, atan(y, 1 + x))
end
