# Threaded loops, deep copies and calls of the C library.

function threaded(x::Vector)
    y, total = similar(x), Threads.Atomic{Float64}(0.0)
    Threads.@threads for i in eachindex(x)
        y[i] = x[i]^2
    end
    Threads.@threads :static for i in eachindex(x)
        Threads.atomic_add!(total, y[i] * x[1])
    end
    return y, total[]
end

mutable struct Tree
    weight::Float64
    rows::Vector{Vector{Float64}}
    name::String
end

function copied(x::Vector)
    tree = Tree(x[1], [x .^ 2, 2x], "a")
    twin = deepcopy(tree)
    twin.rows[1][2] *= twin.weight
    return tree.rows[1], twin.rows[1]
end

variable_library = Base.Math.libm

@derivatives (x=[0.7, 1.3, 2.1],) begin
    threaded(x)
    copied(x)
    ccall((:lgamma, Base.Math.libm), Float64, (Float64,), x[1])
    ccall((:erf, variable_library), Float64, (Float64,), x[2])
end

@testset "a threaded loop draws what it does in a plain call" begin
    function drawn(a::Real, limit::Int)
        y = zeros(4)
        Threads.@threads for i in 1:limit
            y[i] = a * rand()
        end
        return sum(y) + a * rand()
    end
    expected = (Random.seed!(2); drawn(1.0, 4))
    @test (Random.seed!(2); gradient(Reverse, drawn, 1.0, Const(4))[1]) ≈ expected
    storage = task_local_storage()
    @test_throws BoundsError gradient(Reverse, drawn, 1.0, Const(5))
    @test task_local_storage() === storage
end

@testset "a deep copy that shares memory" begin
    function shares(x::Vector)
        twin = deepcopy((x, x))
        twin[1][1] = 0
        return twin[2][1]
    end
    @test_throws DifferentiationError gradient(Reverse, shares, [1.0])
    @test gradient(Reverse, a -> a * shares([1.0]), 1.0) == (0,)
end

@testset "a long tape is returned" begin
    function relax(a::Real, n::Int)
        x = a
        for _ in 1:n
            x = x * (1 - a * x) + a
        end
        return x
    end
    resident() = parse(Int, split(read("/proc/self/statm", String))[2]) >> 8
    gradient(Reverse, relax, 0.1, Const(1))
    before = resident()
    @test abs(gradient(Reverse, relax, 0.1, Const(2^25))[1]) < 1e-12
    @test resident() - before < 100
end
