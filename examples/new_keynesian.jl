# Estimates the New Keynesian model of new_keynesian.c by maximum likelihood. It has 24 variables.
# Each evaluation of the likelihood solves for the rational expectations by an ordered QZ
# decomposition, finds the stationary covariance from a Lyapunov equation, and runs a Kalman filter.
# Ligase gives its gradient for the fit, and its Hessian for the standard errors. The three regions
# share their parameters, so most roots are repeated, and the equations without expectations add
# infinite ones.
#
#   julia --project=julia examples/new_keynesian.jl
using Ligase, LinearAlgebra, Printf, Random

# The places of the variables. The states come first, and the shocks first among them. The last
# relative price is minus the sum of the others.
const DEMAND, COST, POLICY, LAST_OUTPUT, LAST_PRICE, LAST_RATE = 1:3, 4:6, 7, 8:10, 11:12, 13
const OUTPUT, INFLATION, RATE, MARGINAL_COST, MEAN_INFLATION = 14:16, 17:19, 20, 21:23, 24
const STATES, OBSERVED, VARIABLES = 1:13, 14:20, 24

const NAMES = (:ρ_r, :ρ_g, :ρ_u, :h, :κ, :φ, :ω, :σ_m, :σ_g, :σ_u)

"The first four parameters are held as inverse hyperbolic tangents, and the others as logarithms."
natural(θ::Vector{Float64}) = NamedTuple{NAMES}(ntuple(i -> i <= 4 ? tanh(θ[i]) : exp(θ[i]), Val(10)))
unbounded(values::Vector{Float64}) = [atanh.(values[1:4]); log.(values[5:end])]

"Adds a multiple of a region's relative price to one equation."
function add_price!(now::Matrix{Float64}, equation::Int, region::Int, weight::Float64)
    now[equation, INFLATION[region]] += weight
    now[equation, MEAN_INFLATION] -= weight
    for k in eachindex(LAST_PRICE)
        now[equation, LAST_PRICE[k]] += weight * ((k == region) - (region == 3))
    end
end

"The model is `ahead` E x′ = `now` x, with one equation for each variable."
function equations((; ρ_r, ρ_g, ρ_u, h, κ, φ, ω)::NamedTuple)
    ahead, now = zeros(VARIABLES, VARIABLES), zeros(VARIABLES, VARIABLES)
    for i in 1:VARIABLES
        (i in STATES ? ahead : now)[i, i] = 1
    end
    for k in 1:3
        g, u, y, p, c = DEMAND[k], COST[k], OUTPUT[k], INFLATION[k], MARGINAL_COST[k]
        now[g, g], now[u, u], now[LAST_OUTPUT[k], y] = ρ_g, ρ_u, 1
        k < 3 && add_price!(now, LAST_PRICE[k], k, 1.0)
        ahead[y, y], ahead[y, p], now[y, LAST_OUTPUT[k]], now[y, RATE], now[y, g] = 1 - h, 1, -h, 1, -1
        add_price!(now, y, k, ω)
        ahead[p, p], now[p, c], now[p, u], now[c, y] = 0.99, -κ, -1, -1
        add_price!(now, c, k, 1.0)
        now[MEAN_INFLATION, p] = -1 / 3
    end
    now[LAST_RATE, RATE] = 1
    now[RATE, LAST_RATE], now[RATE, MEAN_INFLATION], now[RATE, POLICY] = -ρ_r, -(1 - ρ_r) * φ, -1
    return ahead, now
end

"The states' transition and the observed variables' loadings, or `nothing` unless there is just one stable solution."
function solve(parameters::NamedTuple)
    ahead, now = equations(parameters)
    F = schur(now, ahead)
    # The bits of a `BitVector` would be refused in the Hessian, as if they might be a float's.
    is_stable = map((α, β) -> abs(α) < abs(β), F.α, F.β)
    count(is_stable) == length(STATES) || return nothing
    (; S, T, Z) = ordschur(F, is_stable)
    inverse = inv(Z[STATES, STATES])
    return Z[STATES, STATES] * (T[STATES, STATES] \ S[STATES, STATES]) * inverse, Z[OBSERVED, STATES] * inverse
end

deviations((; σ_m, σ_g, σ_u)::NamedTuple) = [i in DEMAND ? σ_g : i in COST ? σ_u : i == POLICY ? σ_m : 0.0 for i in STATES]

"The `V` of `V = F V F' + Q`. With `W = inv(F + I)`, that is a Lyapunov equation in `I - 2W`."
function stationary(F::Matrix{Float64}, Q::Matrix{Float64})
    W = inv(F + I)
    return lyap(I - 2W, 2W * Q * W')
end

"The negative log likelihood per period, less a constant."
function loss(θ::Vector{Float64}, data::Matrix{Float64})
    parameters = natural(θ)
    F, H = @something solve(parameters) return Inf
    Q = diagm(deviations(parameters) .^ 2)
    mean, V, total = zeros(length(STATES)), stationary(F, Q), 0.0
    for t in axes(data, 2)
        rows, surprise = H * V, data[:, t] - H * mean
        series = cholesky(Symmetric(rows * H'); check=false)
        issuccess(series) || return Inf
        weighted = series \ surprise
        total += (logdet(series) + dot(surprise, weighted)) / 2
        mean = F * (mean + rows' * weighted)
        V = F * Matrix(Symmetric(V - rows' * (series \ rows))) * F' + Q
    end
    return total / size(data, 2)
end

function simulate(θ::Vector{Float64}, periods::Int)
    (F, H), σ, state, generator = solve(natural(θ)), deviations(natural(θ)), zeros(length(STATES)), Xoshiro(1)
    return stack(_ -> H * (state .= F * state + σ .* randn(generator, length(σ))), 1:100+periods)[:, 101:end]
end

"BFGS with a backtracking search."
function minimise(f::Function, slope::Function, θ::Vector{Float64})
    inverse, g = Matrix(0.1I, length(θ), length(θ)), slope(θ)
    for _ in 1:200
        norm(g) > 1e-6 || break
        step, value = -inverse * g, f(θ)
        while f(θ + step) > value + 1e-4 * dot(g, step)
            step /= 2
        end
        θ += step
        change = slope(θ) - g
        g += change
        curvature = dot(step, change)
        curvature > 0 || continue
        bend = I - step * change' / curvature
        inverse = bend * inverse * bend' + step * step' / curvature
    end
    return θ
end

relative_error(got::Any, wanted::Any) = norm(got - wanted) / norm(wanted)

function estimate()
    truth = [0.7, 0.8, 0.5, 0.4, 0.2, 1.8, 0.6, 0.25, 0.3, 0.15]
    data = simulate(unbounded(truth), 300)
    f(θ::Vector{Float64}) = loss(θ, data)
    slope(θ::Vector{Float64}) = gradient(Reverse, loss, θ, Const(data))[1]
    start, step = unbounded([0.5, 0.5, 0.5, 0.3, 0.3, 1.5, 0.5, 0.3, 0.3, 0.3]), 3e-6 * sin.(1:10)
    θ = minimise(f, slope, start)

    # A column at a time compiles faster than `hessian`, which unrolls eight.
    curvature = stack(unit -> hvp(loss, θ, Vector(unit), Const(data)), eachcol(Matrix(1.0I, 10, 10)))
    estimates = collect(natural(θ))
    errors = [1 .- estimates[1:4] .^ 2; estimates[5:end]] .* sqrt.(diag(inv(cholesky(Symmetric(curvature)))) / size(data, 2))
    @printf "%-8s %6s %9s %15s\n" "" "true" "estimate" "standard error"
    foreach((row...) -> @printf("%-8s %6.3f %9.3f %15.3f\n", row...), NAMES, truth, estimates, errors)
    return (gradient=norm(slope(θ)), gain=f(unbounded(truth)) - f(θ),
            gradient_error=relative_error(2dot(slope(start), step), f(start + step) - f(start - step)),
            hessian_error=relative_error(2curvature * step, slope(θ + step) - slope(θ - step)))
end

abspath(PROGRAM_FILE) == @__FILE__() && println(estimate())
