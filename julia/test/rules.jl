# Custom rules and inactive functions. No function here has a derivative without its rule.

"The w for which w exp(w) = x, by bisection."
function lambert(x::Real)
    low, high = 0.0, Float64(x)
    for _ in 1:60
        w = (low + high) / 2
        w * exp(w) < x ? (low = w) : (high = w)
    end
    return low
end

@testset "a rule replaces what was compiled before it" begin
    twice(x::Real) = 2lambert(x)
    @test gradient(Reverse, twice, exp(1.0))[1] ≈ 2 / exp(1)
    @eval @rule lambert(x::Real) = (; jvp=(w, dx) -> dx / ((1 + w) * exp(w)))
    @test invokelatest(gradient, Reverse, twice, exp(1.0))[1] ≈ 1 / exp(1)
end

solved(A::AbstractMatrix, b::AbstractVector) = Float64.(big.(A) \ big.(b))
@rule solved(A::AbstractMatrix, b::AbstractVector) = (; vjp=(x, dx) -> (z = solved(A', dx); (-z * x', z)))

scale_and_sum!(y::AbstractVector, a::Real) = invokelatest(() -> sum(y .*= a))
@rule writes=y function scale_and_sum!(y::AbstractVector, a::Real)::Float64
    vjp(_, (dy, dsum)) = (a * (dy .+ dsum), dot(y, dy .+ dsum))
    jvp(_, dy, da) = (d = a * dy + da * y; (d, sum(d)))
    return (; jvp, vjp)
end

squares!(y::Vector, x::Vector) = invokelatest(map!, abs2, y, x)::Vector{Float64}
@rule writes=y squares!(y::Vector, x::Vector) = (; vjp=(_, dy) -> (0, 2 * x .* dy))

struct Line{T}
    slope::T
    offsets::Vector{T}
    name::String
end
height(line::Line, z::Complex) = invokelatest(() -> (top=line.slope * z + sum(line.offsets), name=line.name))
@rule function height(line::Line{T}, z::Complex)::@NamedTuple{top::Complex{T}, name::String} where {T}
    return (; value=height(line, z),
            vjp=(_, dy) -> ((slope=real(conj(z) * dy.top), offsets=fill(dy.top, length(line.offsets))), line.slope * dy.top))
end

const RECORDED = Any[]
record!(log::Vector, x::Any) = (push!(log, x); invokelatest(sum, x)::Float64)
@inactive record!(::Vector, ::Any)

@derivatives (x=[0.7, 1.3, 2.1], A=regular(Float64, 3)) begin
    lambert(x[1] * x[2])
    solved(A, x)
    solved(Symmetric(A), view(A, 1, :))
    (y = copy(A); total = scale_and_sum!(view(y, :, 2), x[1]); (y, total))
    (y = 2x; z = squares!(y, x); z[1] *= x[2]; y)
    (y = copy(x); b = solved(A, y); y .= 0; b)
    height(Line(x[1], x, "a"), complex(x[2], x[3])).top
end

@testset "second derivatives, $(nameof(f))" for f in (function by_jvp(x) lambert(x[1] * x[2]) * x[1] end,
                                                        function by_vjp(x) sum(abs2, solved([x[1] 1; x[2] 3], x)) end)
    x = [0.7, 1.3]
    slope(x::Vector) = gradient(Reverse, f, x)[1]
    @test hessian(f, x) ≈ stack(differences(slope, (x,), (unit,)) for unit in onehot(x)) rtol = 1e-8
end

@testset "over $(nameof(typeof(inner)))" for inner in (Forward, Reverse)
    slope(x::Real) = inner isa Ligase.ForwardMode ? autodiff(inner, lambert, Duplicated(x, 1.0))[1] : gradient(inner, lambert, x)[1]
    @test autodiff(Forward, slope, Duplicated(exp(1.0), 1.0))[1] ≈ -3 / 8exp(2)
    @test occursin("use hessian", refusal_of(() -> gradient(Reverse, slope, exp(1.0))))
end

@testset "inactive" begin
    @test gradient(Reverse, x -> (y = 2x; a = record!(RECORDED, y); y .*= x; a * sum(y)), [1.0, 2.0]) == ([24, 48],)
    @test RECORDED == [[2, 4]]
    @test occursin("may not write", refusal_of(() -> gradient(Reverse, x -> record!(x, 1.0), [1.0])))
end

const HIDDEN_INPUT = zeros(1)
shifted(x::Real, data::Vector) = x + HIDDEN_INPUT[1] + sum(data)
@rule shifted(x::Real, data::Vector) = (; vjp=(_, dy) -> (dy, nothing))
careless!(x::Vector) = (x[1] = 0; x[2])
@rule careless!(x::Vector) = (; vjp=(_, dy) -> [0, dy])
misshapen(x::Vector) = sum(x)
@rule misshapen(x::Vector) = (; jvp=(_, dx) -> 2sum(dx), vjp=(_, dy) -> dy)

flat(A::Matrix) = vec(A)
@rule flat(A::Matrix) = (; jvp=(_, dA) -> vec(dA))

@testset "mistakes" begin
    @test occursin("also gets as argument 2", refusal_of(() -> gradient(Reverse, x -> sum(squares!(x, x)), ones(2))))
    @test occursin("return a copy", refusal_of(() -> gradient(Reverse, A -> (flat(A)[1] = 0; sum(A)), ones(2, 2))))
    @test gradient(Reverse, shifted, 1.0, Const([2.0])) == gradient(Forward, shifted, 1.0, Const([2.0])) == (1, nothing)
    @test isnan(gradient(Reverse, x -> shifted(x, [x]), 1.0)[1])
    @test occursin("global", refusal_of(() -> gradient(Reverse, x -> (HIDDEN_INPUT[1] = x; shifted(x, [1.0])), 1.0)))
    @test occursin("writes=", refusal_of(() -> gradient(Reverse, careless!, ones(2))))
    @test occursin("as the derivative for 2-element", refusal_of(() -> gradient(Reverse, misshapen, ones(2))))
    @test_throws "keywords" @macroexpand @rule lambert(x; steps=1) = nothing
    @test_throws "no parameter" @macroexpand @rule writes=y lambert(x) = nothing
end

@testset "check_rule" begin
    @test check_rule(lambert, 2.0) && check_rule(solved, regular(Float64, 3), randn(3))
    @test check_rule(scale_and_sum!, randn(3), 2.0) && check_rule(shifted, 1.0, Const([2.0]))
    @test_throws "the vjp of shifted gives [NaN] by float 1 of argument 2" check_rule(shifted, 1.0, [2.0])
    @test_throws "has no rule" check_rule(sin, 1.0)
end
