# Elementary functions, also where Julia's own take shortcuts.

@testset "real, $T" for T in (Float64, Float32)
    @derivatives (x=T(0.6), y=T(1.7), zero=T(0), one=T(1)) begin
        (exp(x), exp2(x), exp10(x), expm1(x), @fastmath(exp(y)))
        (log(x), log2(x), log10(x), log1p(x), log(y, x))
        (sin(x), cos(x), tan(x), sincos(y), cis(x), sec(x), sinc(x))
        (asin(x), acos(x), atan(x), atan(x, y))
        (sinh(x), cosh(x), tanh(x), asinh(x), acosh(y), atanh(x))
        (sinpi(x), cospi(y), tanpi(y), sind(100y), cosd(-100y), tand(x))
        (sqrt(x), cbrt(x), hypot(x, y), hypot(x, y, one), abs(-x), inv(x), sign(x), fma(x, y, y))
        (x^y, x^2, x^-3, x^7, (-x)^Int(5), 2^y, x^0.5, x^(1 // 3))
        (rem(y, x), mod(-y, x), floor(y), max(x, y), min(x, y), clamp(x, 0, 1), copysign(x, -y))
        (ldexp(x, 3), frexp(y)[1], significand(x), mod2pi(5y), nextfloat(x), x + eps(y))
        (one^y, y^zero, x^(2one), x^one, exp(zero), log(one), log1p(zero), expm1(zero))
        (sin(zero), tan(zero), sinh(zero), tanh(zero), asin(zero), atan(zero), atan(zero, one))
        (sinpi(zero), sinpi(one), sind(zero), cosd(90one), hypot(one, zero))
    end
end

@testset "complex, $T" for T in (ComplexF64, ComplexF32)
    @derivatives (z=T(0.6, 0.3), w=T(-0.4, 1.1), axis=T(0.5, 0), origin=T(0)) begin
        (z * w, z / w, inv(z), conj(z), abs(z), abs2(w), angle(w), sign(z), real(z) / w)
        (exp(z), log(w), sqrt(w), exp2(z), exp10(z), expm1(z), log1p(z / 4), log1p(w), log10(z))
        (z^w, z^3, z^-2, z^real(w), real(z)^w)
        (sin(z), cos(z), tan(z), sinh(z), cosh(z), tanh(z))
        (asin(z), acos(z), atan(z), asinh(z), acosh(z), atanh(z))
        (exp(axis), log(axis), sqrt(axis), axis^axis, sin(axis), z / axis, inv(axis), abs(axis))
        (exp(origin), expm1(origin), log1p(origin), cos(origin), origin / z, z^origin)
    end
end

@testset "domains" begin
    slope(k::Int, x::Float64) =
        autodiff(Reverse, (k, x) -> k == 1 ? log(x) : k == 2 ? sqrt(x) : k == 3 ? x^0.3 : asin(x), Const(k), Active(x))[1][2]
    for k in 1:4
        @test_throws DomainError slope(k, -2.0)
    end
    @test slope(2, 0.0) == 0
end
