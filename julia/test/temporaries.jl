# Arrays that a loop leaves behind. Each is long enough for its memory to be used again.

resident_bytes() = parse(Int, split(read("/proc/self/statm", String))[2]) << 12
@inactive resident_bytes()

"It also leaves vectors behind of which no two are of one size."
function value_iteration(β::Float64, U::Matrix, steps::Int, resident::Ref{Int})
    V = zeros(size(U, 1))
    for k in 1:steps
        V = vec(maximum(U .+ β .* V'; dims=2))
        V[1] += fill(β, 10^5 + 100k)[end]
    end
    resident[] = resident_bytes()
    return sum(V)
end

@testset "a value iteration holds no garbage" begin
    U, resident = sin.((1:400) .* (1:400)'), Ref(0)
    expected = differences(β -> value_iteration(β, U, 5, resident), (0.9,), (1.0,); step=1e-6)
    for mode in (Reverse, Forward)
        slope(steps::Int) = gradient(mode, value_iteration, 0.9, Const(U), Const(steps), Const(resident))[1]
        @test slope(5) ≈ expected rtol = 1e-8
        before = resident_bytes()
        # The matrices come to 510 MB, and the vectors to 380 MB.
        slope(400)
        @test resident[] - before < 2^26
    end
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
function squared(a::Float64, steps::Int)
    u = fill(a, 40)
    for _ in 1:steps
        u = fill(dot(u, u) / 40, 40)
    end
    return sum(u)
end

@derivatives (x=[0.7, 0.3],) begin
    survivors(x, 7)
    squared(x[1], 3)
end

@testset "a Hessian through temporaries" begin
    @test hessian(squared, 0.5, Const(3)) ≈ 40 * 56 / 2^6
end

@testset "extrema along dimensions share only their own ties" begin
    function of_first_row(A::Matrix)
        return maximum(A; dims=2)[1] + 10minimum(exp, A; dims=2)[1] + 100extrema(A; dims=2)[1][2]
    end
    @test gradient(Reverse, of_first_row, zeros(2, 1))[1] == [111; 0;;]
    @test gradient(Reverse, of_first_row, zeros(2, 2))[1][2, :] == [0, 0]
    @test gradient(ReverseWithPrimal, A -> maximum(abs, A; dims=1)[1], zeros(0, 1)).val == 0
    lowest(A::Array, dims::Tuple) = weigh(minimum(A; dims))
    for (A, dims) in [randn(70, 2, 3) => (1, 1), randn(70, 2, 3) => (2, 3), randn(1, 2, 3) => (1, 3), randn(0, 2, 3) => (2, 2)]
        along = random_like(A)
        @test dot(gradient(Reverse, lowest, A, Const(dims))[1], along) ≈ differences(A -> lowest(A, dims), (A,), (along,); step=1e-6) atol = 1e-6
    end
    @test gradient(Reverse, lowest, reshape([1.0, 1, 2], 3, 1, 1), Const((1, 1)))[1][:] == weigh([1.0]) * [0.5, 0.5, 0]
    @test isnan(gradient(ReverseWithPrimal, lowest, reshape([1.0, NaN, 2], 3, 1, 1), Const((1, 1))).val)
end
