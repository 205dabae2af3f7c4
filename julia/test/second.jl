# Hessians.

function gaussian_process(θ::Vector, t::Vector, y::Vector)
    K = exp(θ[1]) * exp.(-(t .- t') .^ 2 / θ[2]^2) + θ[3]^2 * I
    F = cholesky(Symmetric(K))
    residual = y .- θ[4]
    return logdet(F) + dot(residual, F \ residual)
end

solved(θ::Vector, t::Vector) = sum(lu([θ[1] 1; θ[2] θ[3]]) \ t)

@testset "through LAPACK, against differences of the gradient" begin
    θ, t, y = [0.2, 0.8, 0.7, 0.1], randn(6), randn(6)
    slope(θ::Vector) = gradient(Reverse, gaussian_process, θ, Const(t), Const(y))[1]
    expected = stack(differences(slope, (θ,), (unit,)) for unit in eachcol(Matrix(1.0I, 4, 4)))
    @test hessian(gaussian_process, θ, Const(t), Const(y)) ≈ expected rtol = 1e-8
    v, b = randn(4), Const(t[1:2])
    @test hvp(solved, θ, v, b) ≈ differences(θ -> gradient(Reverse, solved, θ, b)[1], (θ,), (v,)) rtol = 1e-8
end

@testset "exact" begin
    # There are more floats than lanes, and the gradient is zero.
    A = randn(11, 11)
    @test hessian(x -> sum(abs2, A * x), zeros(11)) ≈ 2A' * A
    @test hessian(x -> x^3, 2.0) == 12
    @test hvp(p -> p.a^2 * sum(p.x), (a=3.0, x=[1.0, 2.0]), (a=1.0, x=[0.0, 10.0])) == (a=66, x=[6, 6])
    @test_throws "use hvp" hessian(sum, (1.0, 2.0))
    @test_throws DimensionMismatch hvp(sum, ones(2), ones(3))
end
