# Times the Julia package: julia --project=julia bench/julia.jl
#
# Each time is CPU time on one BLAS thread, collections included: the least mean of several
# rounds, in which a function and its derivatives take turns.
using Ligase
using LinearAlgebra
using Printf
using Random

const ROUNDS, ROUND_SECONDS = 5, 1.0

cpu_seconds() = @ccall(clock()::Clong) / 1e6

"The negative log-likelihood of `y` under N(0, S)."
function gaussian(S::Matrix{Float64}, y::Vector{Float64})
    F = cholesky(Symmetric(S))
    return (logdet(F) + dot(y, F \ y)) / 2
end

"The same for the columns of `Y`, which observe `C x` where `x` follows `A x`, both with unit noise."
function kalman(A::Matrix{Float64}, C::Matrix{Float64}, Y::Matrix{Float64})
    x, P, loss = zeros(size(A, 1)), Matrix(1.0I, size(A)), 0.0
    for y in eachcol(Y)
        x, P = A * x, A * P * A' + I
        CP = C * P
        F = cholesky(Symmetric(CP * C' + I))
        error = y - C * x
        weighted = F \ error
        loss += (logdet(F) + dot(error, weighted)) / 2
        x, P = x + CP' * weighted, P - CP' * (F \ CP)
    end
    return loss
end

function mean_time(f::Function)
    start, calls = cpu_seconds(), 0
    while cpu_seconds() - start < ROUND_SECONDS
        f()
        calls += 1
    end
    return (cpu_seconds() - start) / calls
end

"Bellman's iteration for the value of each stock of capital in `k`."
function value_iteration(θ::Vector{Float64}, k::Vector{Float64}, steps::Int)
    U, V = log.(max.(k .^ θ[2] .- k', 1e-10)), zeros(length(k))
    for _ in 1:steps
        V = vec(maximum(U .+ θ[1] .* V'; dims=2))
    end
    return sum(V)
end

small_vectors(list::Vector{Vector{Float64}}) = sum(v -> sum(abs2, v), list)
whole_power(x::Vector{Float64}, n::Int) = sum(a -> a^n, x)

direction(x::Array{Float64}) = randn(size(x)) / length(x)
direction(list::Vector{<:Array}) = map(direction, list)

"Prints a row for `f`, differentiated by the `actives`, once both modes agree with differences."
function measure(name::String, f::Function, actives::Tuple, constants::Tuple; step::Float64=1e-4)
    along = map(direction, actives)
    primal(t::Float64) = f(map((x, dx) -> x + t * dx, actives, along)..., constants...)
    reverse() = gradient(Reverse, f, actives..., map(Const, constants)...)
    forward() = autodiff(Forward, f, map(Duplicated, actives, along)..., map(Const, constants)...)
    compiling = @elapsed gradients = reverse()
    slope = (primal(step) - primal(-step)) / 2step
    all(≈(slope; rtol=1e-5), (sum(splat(dot), zip(gradients, along)), only(forward()))) ||
        error("the derivatives of $name disagree with differences")
    runs = (() -> f(actives..., constants...), reverse, forward)
    plain, by_reverse, by_forward = minimum(stack([mean_time.(runs) for _ in 1:ROUNDS]); dims=2)
    @printf("| %s | %.1f | %.3g | %.2f | %.2f |\n", name, compiling, 1e3plain, by_reverse / plain, by_forward / plain)
end

BLAS.set_num_threads(1)
Random.seed!(1)
first_gradient = @elapsed gradient(Reverse, (A, b) -> sum(A \ b), randn(10, 10), randn(10))
@printf("The first gradient, through A \\ b, took %.1f s.\n\n", first_gradient)

println("| Workload | First gradient, s | Primal, ms | Gradient / primal | Tangent / primal |")
println("| --- | --- | --- | --- | --- |")
B = randn(1000, 1000)
measure("Gaussian likelihood, n = 1000", gaussian, (B * B' / 1000 + I, randn(1000)), ())
measure("Kalman filter, 8 states, 200 steps", kalman, (randn(8, 8) / 4, randn(8, 8)), (randn(8, 200),))
measure("10,000 vectors of 3", small_vectors, ([randn(3) for _ in 1:10_000],), ())
measure("Value iteration, 500 states, 300 steps", value_iteration, ([0.95, 0.33],), (collect(range(0.05, 0.5, 500)), 300); step=1e-6)
measure("Fifth powers of 100,000", whole_power, (rand(100_000) .+ 0.5,), (5,); step=1.0)
