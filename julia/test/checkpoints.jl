# Checkpointed loops.

"Its steps allocate, draw numbers, swap arrays of the state, and write to what they capture."
function simulated(x::Vector, steps::Int, snapshots::Int, generator::AbstractRNG=Random.default_rng())
    trace = zeros(2)
    u, older, count = checkpointed((x .^ 2, copy(x), 0), steps; snapshots) do (u, older, count), k
        trace .= trace ./ 2 .+ sin.(u) .* x
        older .= 0.9 .* older .+ 0.1 .* trace .* randn(generator) .- 0.01 .* u .* rand(generator)
        return older, u, count + k
    end
    return sum(u) * rand(generator) + dot(older, trace) + x[1] * count / steps^2
end

mutable struct Particle
    place::Float64
    const speed::Vector{Float64}
end

function nested_loops(x::Vector)
    moved = checkpointed(Particle(x[1], copy(x)), 5; snapshots=2) do p, k
        p.speed .= checkpointed((v, j) -> v .* cos(p.place + j), p.speed, k - 1; snapshots=1)
        p.place += p.speed[2]
        return p
    end
    return moved.place, moved.speed
end

function with_blas(x::Vector)
    start = checkpointed((u, _) -> 2u, x, 0)
    return checkpointed((u, _) -> BLAS.axpy!(dot(u, x), x, u), start, 6; snapshots=2)
end

@derivatives (x=[0.7, 0.3],) begin
    simulated(x, 20, 3, Xoshiro(1, 2, 3, 4))
    nested_loops(x)
    with_blas(x)
end

@testset "a long loop needs no more memory" begin
    x = [0.7, 0.3]
    slope(steps::Int) = gradient(Reverse, simulated, x, Const(steps), Const(20))[1]
    seeded(f::Function) = (Random.seed!(3); (f(), rand()))
    found, next = seeded(() -> slope(30))
    @test found[1] ≈ differences(a -> seeded(() -> simulated([a, x[2]], 30, 1))[1], (x[1],), (1.0,)) rtol = 1e-8
    @test next == seeded(() -> simulated(x, 30, 1))[2]
    @test (@allocated slope(10^5)) < 10^5
end

@testset "a Hessian through a checkpointed loop" begin
    compounded(a::Float64) = checkpointed((y, _) -> y * a, 1.0, 5; snapshots=2)
    @test hessian(compounded, 2.0) == 160
    plain(x::Vector) = sum(foldl((u, _) -> sin.(u) .* x .+ 0.1, 1:30; init=copy(x)))
    marked(x::Vector) = sum(checkpointed((u, _) -> sin.(u) .* x .+ 0.1, x, 30; snapshots=3))
    @test hvp(marked, [0.7, 0.9], [1.0, 2.0]) ≈ hvp(plain, [0.7, 0.9], [1.0, 2.0]) rtol = 1e-12
end

@testset "a limit on memory" begin
    limited(a::Float64, memory::Int) = checkpointed((y, _) -> y .+ 1e-3 .* a .* y, ones(50), 1000; memory)[1]
    @test gradient(Reverse, limited, 1.0, Const(50_000))[1] ≈ 1.001^999
    @test occursin("limited to 100 bytes", refusal_of(() -> gradient(Reverse, limited, 1.0, Const(100))))
    @test_throws ArgumentError limited(1.0, 0)
    @test_throws ArgumentError checkpointed((y, _) -> y, 1.0, 3; snapshots=2, memory=1000)
end

function misused(case::Symbol, a::Float64)
    history = [[a]]
    y = checkpointed([a], 3) do y, k
        case == :kept && (history[1] = y .* a)
        case == :printed && println(devnull, k)
        return case == :grown ? [y; a] : y .* a
    end
    return Base.inferencebarrier(+)(y[1], history[1][1])
end

@testset "what a step cannot do" begin
    slope(mode::Any, case::Symbol) = gradient(mode, misused, Const(case), 2.0)[2]
    @test slope(Reverse, :plain) == 33
    @test occursin("allocate it before the loop", refusal_of(() -> slope(Reverse, :kept)))
    @test occursin("runs its steps again", refusal_of(() -> slope(Reverse, :printed)))
    @test slope(Forward, :kept) == 64
    @test_throws ArgumentError slope(Reverse, :grown)
    # Each exception has left the snapshots' memory to be released, once.
    @test slope(Reverse, :plain) == 33
    @test_throws ArgumentError checkpointed((y, _) -> y, 1.0, 1; snapshots=0)
end
