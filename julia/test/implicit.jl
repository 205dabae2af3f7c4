# Solutions of equations, which take their derivatives from those.

using Ligase: fixed_point, root

"The cube root, by steps that have no derivative."
function bisected_cube_root(a::Float64)
    low, high = 0.0, 4.0
    for _ in 1:60
        middle = (low + high) / 2
        middle^3 < a ? (low = middle) : (high = middle)
    end
    return low
end

"The residual and the solver share scratch space, and the solver overwrites an entry that had a derivative."
function shares_scratch(p::Vector{Float64})
    scratch, squares = p .^ 2, p .^ 2
    before = scratch[1] * scratch[2] + squares[1] * squares[2]
    residual(x::Vector{Float64}, ::Nothing) = scratch .= x .* x .* x .- p
    function solve(::Nothing)
        squares[1] = 5
        roots = map(a -> @ccall(cbrt(a::Float64)::Float64), p)
        residual(roots, nothing)
        return roots
    end
    x = root(residual, solve, nothing)
    return before * x[1] * x[2] + squares[1] * squares[2]
end

"Each round overwrites what the earlier equations and their factors refer to. It has too many unknowns for a direct solve."
function overwrites(p::Vector{Float64}, factor::Any)
    rates, total = zero(p), 0.0
    step(x::Vector{Float64}, ::Nothing) = [rates[i] * sin(x[mod1(i + 1, end)]) + 1 for i in eachindex(x)]
    for round in 1:2
        rates .= p .* (round / 4)
        x = fixed_point(step, zero(p), nothing; factor=factor === nothing ? nothing : (x, _) -> factor(x, rates))
        total += x[1] * x[2] + x[end]
    end
    return total
end

@testset "scalars" begin
    both(a::Float64) = root((x, a) -> x^3 - a, bisected_cube_root, a) + fixed_point((x, _) -> 1 + x * a / 10, 0, nothing)
    @test both(8.0) ≈ 7 rtol = 1e-14
    @test gradient(Reverse, both, 8.0)[1] ≈ 1 / 12 + 2.5 rtol = 1e-13
    @test hessian(both, 8.0) ≈ -1 / 144 + 2.5 rtol = 1e-13
    @test_throws ErrorException fixed_point((x, a) -> a - x, 0.0, 1.0; most_steps=100)
    @test_throws "not converged" gradient(Reverse, both, 20.0)
    @test occursin("singular", refusal_of(() -> gradient(Reverse, both, 0.0)))
    @test occursin("the solver has not converged", refusal_of(() -> gradient(Reverse, both, 100.0)))
    @test_throws DimensionMismatch fixed_point((x, a) -> [x; a], [0.0], 1.0)
end

@testset "what a solver writes" begin
    explicit(p::Vector{Float64}) = 2 * (p[1] * p[2])^2 * cbrt(p[1] * p[2]) + 5 * p[2]^2
    p, v = [0.7, 1.3], [1.0, -2.0]
    @test dot(gradient(Reverse, shares_scratch, p)[1], v) ≈ differences(explicit, (p,), (v,)) rtol = 1e-9
end

@testset "large systems" begin
    p, v, w = rand(120), randn(120), randn(120)
    product, slope = zero(p), zero(p)
    function slope_at(p::Vector{Float64})
        hvp_and_gradient!(product, slope, overwrites, p, v, Const(nothing))
        return dot(slope, w)
    end
    curvature = differences(slope_at, (p,), (v,))
    @test slope_at(p) ≈ differences(p -> overwrites(p, nothing), (p,), (w,)) rtol = 1e-8
    @test dot(product, w) ≈ curvature rtol = 1e-8

    # Each entry of GMRES's first vector is then the same, and so is each of its errors.
    uniform(p::Vector{Float64}) = sum(fixed_point((x, p) -> 0.99 .* x .+ p, zero(p), p))
    @test gradient(Reverse, uniform, ones(50_000))[1] ≈ fill(100, 50_000) rtol = 1e-10
    # Its steps allocate more than a gigabyte in a plain call.
    @test @allocated(gradient(Reverse, uniform, ones(50_000))) < 2Ligase.MOST_GARBAGE

    matrix, calls = zeros(120, 120), Ref(0)
    function factor(x::Vector{Float64}, rates::Vector{Float64})
        calls[] += 1
        foreach(i -> matrix[i, mod1(i + 1, end)] = -rates[i] * cos(x[mod1(i + 1, end)]), eachindex(x))
        matrix[diagind(matrix)] .= 1
        return matrix
    end
    @test gradient(Reverse, overwrites, p, Const(factor))[1] ≈ slope rtol = 1e-12
    @test calls[] == 2
end
