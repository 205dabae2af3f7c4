# Arrays that a loop leaves behind. Each is long enough for its memory to be used again.

resident_bytes() = parse(Int, split(read("/proc/self/statm", String))[2]) << 12
@inactive resident_bytes()

function value_iteration(θ::Vector, k::Vector, steps::Int, resident::Ref{Int})
    U, V = log.(max.(k .^ θ[2] .- k', 1e-10)), zeros(length(k))
    for _ in 1:steps
        V = vec(maximum(U .+ θ[1] .* V'; dims=2))
    end
    resident[] = resident_bytes()
    return sum(V)
end

@testset "a value iteration holds no garbage in $mode" for mode in (Reverse, Forward)
    θ, k, resident = [0.95, 0.33], collect(range(0.05, 0.5, 200)), Ref(0)
    slope(steps::Int) = mode == Reverse ? gradient(mode, value_iteration, θ, Const(k), Const(steps), Const(resident))[1][1] :
                        autodiff(mode, value_iteration, Duplicated(θ, [1.0, 0]), Const(k), Const(steps), Const(resident))[1]
    @test slope(20) ≈ differences(a -> value_iteration([a, θ[2]], k, 20, resident), (θ[1],), (1.0,); step=1e-6) rtol = 1e-8
    before = resident_bytes()
    # Its matrices come to 160 MB.
    @test (@allocated slope(500)) < 2^24
    @test resident[] - before < 2^25
end

mutable struct Holder
    latest::Vector{Float64}
end

struct Tagged
    values::Vector{Float64}
    tag::Int
end

@noinline shifted(u::Vector, a::Real) = u .+ a
@noinline tagged(u::Vector, k::Int) = k < 0 ? nothing : Tagged(shifted(u, k), k)
@noinline hand_over!(holder::Holder, parts...) = (holder.latest = parts[2]; nothing)

"Each array is still read after later ones of its size have been allocated."
function survivors(x::Vector, steps::Int)
    u = x[1] .* collect(1:40) ./ 40
    older, oldest, holder, history, pair = u, u, Holder(u), Vector{Float64}[], (view(u, 1:20), Tagged(u, 0))
    maybe, grown, total = nothing, copy(u), 0.0
    local first_odd
    for k in 1:steps
        oldest, older, u = older, u, shifted(sin.(u), x[2])
        k == 1 && (first_odd = shifted(u, x[1]))
        k == 2 && hand_over!(holder, k, shifted(u, x[2]))
        k == 2 && (maybe = tagged(u, k))
        k == 3 && (pair = (view(shifted(u, 1), 3:22), Tagged(shifted(u, x[1]), k)))
        isodd(k) && push!(history, shifted(u, 2))
        k == 1 && (grown = push!(shifted(u, 3)[1:end], x[1]))
        for _ in 1:2
            total += sum(shifted(oldest, x[1])) * x[2]
        end
        try
            k == 2 && throw(DomainError(shifted(u, 4)))
        catch e
            history[1] = e.val::Vector{Float64}
        end
    end
    return oldest, older, holder.latest, history, pair[1], pair[2].values, something(maybe).values, grown, first_odd, total
end

"The reverse sweep reads the operands of the products."
function powers(x::Vector, steps::Int)
    A = x[1] .* reshape(1:36, 6, 6) ./ 100
    for _ in 1:steps
        A = (A .+ x[2]) * (A ./ 9)
    end
    return A
end

@derivatives (x=[0.7, 0.3],) begin
    survivors(x, 7)
    powers(x, 4)
end

@testset "a Hessian through temporaries" begin
    total(x::Vector) = sum(powers(x, 4))
    x, v = [0.7, 0.3], [1.0, -2.0]
    @test hvp(total, x, v) ≈ differences(x -> gradient(Reverse, total, x)[1], (x,), (v,)) rtol = 1e-8
end

@testset "extrema along dimensions share only their own ties" begin
    function of_first_row(A::Matrix)
        return maximum(A; dims=2)[1] + 10minimum(exp, A; dims=2)[1] + 100extrema(A; dims=2)[1][2]
    end
    @test gradient(Reverse, of_first_row, zeros(2, 1))[1] == [111; 0;;]
    @test gradient(Reverse, of_first_row, zeros(2, 2))[1][2, :] == [0, 0]
    lowest(A::Array, dims::Tuple) = weigh(minimum(A; dims))
    for (A, dims) in [randn(70, 2, 3) => (1, 1), randn(70, 2, 3) => (2, 3), randn(1, 2, 3) => (1, 3), randn(0, 2, 3) => (2, 2)]
        along = random_like(A)
        @test dot(gradient(Reverse, lowest, A, Const(dims))[1], along) ≈ differences(A -> lowest(A, dims), (A,), (along,); step=1e-6) atol = 1e-6
    end
    @test gradient(Reverse, lowest, reshape([1.0, 1, 2], 3, 1, 1), Const((1, 1)))[1][:] == weigh([1.0]) * [0.5, 0.5, 0]
    @test isnan(gradient(ReverseWithPrimal, lowest, reshape([1.0, NaN, 2], 3, 1, 1), Const((1, 1))).val)
end
