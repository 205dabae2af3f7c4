# Ordinary Julia.

function recurrence(x::AbstractVector, rate::Real)
    state, steps = zero(rate), 0
    while steps < 3length(x)
        a = x[mod1(steps += 1, length(x))]
        state = a > 0 ? state * rate + a^2 : state - a * rate
    end
    return state
end

function diffuse!(u::Vector, rate::Real)
    for _ in 1:4, i in 2:length(u)-1
        u[i] += rate * (u[i-1] - 2u[i] + u[i+1]) * u[i]
    end
    return u
end

function grow(x::Vector)
    y = eltype(x)[]
    for a in x
        a > 0 ? push!(y, a^2) : pushfirst!(y, a^3)
    end
    return append!(deleteat!(y, 2), x)
end

mutable struct Node
    value::Float64
    next::Union{Node,Nothing}
end
product(node::Node) = node.next === nothing ? node.value : node.value * product(node.next)

function tally(x::Vector)
    table = Dict{Int,Float64}()
    foreach(i -> table[i%17] = get(table, i % 17, 1.0) * x[i], eachindex(x))
    return [table[k] for k in 0:16]
end

@testset "loops, allocation and mutation" begin
    @derivatives (x=randn(20), a=0.3) begin
        recurrence(x, a)
        diffuse!(copy(x), a / 10)
        grow(x)
        fill(a, 3) .* resize!(copy(x), 3)
        sum(sum, push!([x .* i for i in 1:3], x) .* a)
        product(foldl((next, value) -> Node(value, next), x; init=Node(a, nothing)))
        tally(x)
        sort([k * 7 % 401 + sin(a * x[mod1(k, 20)]) / 4 for k in 1:400]) / 400
        (x[1] = a * x[2]; x)
    end
end

@testset "broadcasting, slices and reductions" begin
    @derivatives (A=randn(4, 4), x=randn(4), a=0.7) begin
        A .* x .+ a ./ (1 .+ x' .^ 2)
        (B = similar(A); B .= A .- x; B .*= a)
        A[1:2, :] .* A[[4, 3], :]
        view(A, :, 2) .* view(A, 3, :)
        (B = copy(A); B[:, 1] = x; B[2:3, 2:3] .= a; B)
        x[x.>x[1]-1e-1]
        (sum(A), sum(abs2, x), prod(x), maximum(A), minimum(x), sum(a * b for b in x))
        sum(A; dims=1) .* cumsum(x)
        map((b, c) -> a * b * c, x, reverse(x))
        map(sum, eachcol(A))
        permutedims(reshape(A, 2, 8))
    end
end

@testset "ranges" begin
    @derivatives (a=0.0, b=1.0, c=randn()) begin
        collect(range(a, b; length=5))
        collect(range(c, b; length=4)) .^ 2
        collect(a:b/4:1.1)
        range(c; step=b, length=3) .^ 2
        (sum(c .* (0:0.25:1)), LinRange(a, c, 4)[2], range(a, c, 7)[2:3])
    end
    @test autodiff(ForwardWithPrimal, h -> collect(h:h:0.3f0), Duplicated(0.1f0, 1.0f0)) == ([1, 2, 3], 0.1f0:0.1f0:0.3f0)
end

@testset "concatenation" begin
    @derivatives (A=randn(2, 2), x=randn(2), a=0.7) begin
        [a 0; 1 x[1]]
        [A x; x' 1]
        [A I; Diagonal(x) a*I]
        ([x; a; 0], [A x], [A; x'], [a 1], [a, 1])
    end
    shapes(A::Matrix, x::Vector) = map(size, ([x; 1], [A x], [A; x'], [I A; A I], [1 2.0], [x x]))
    @test autodiff(ForwardWithPrimal, shapes, Const, Const(ones(2, 2)), Const(ones(2))) == (shapes(ones(2, 2), ones(2)),)
    @test_throws DimensionMismatch autodiff(Forward, shapes, Const, Const(ones(2, 2)), Const(ones(3)))
end

const SCRATCH = zeros(3)
untyped_global = 2.0

function chatty(x::Vector{Float64}, io::IOBuffer)
    println(io, "at ", x[1], " and $(x[2])")
    x[1] > 0 && @warn "positive: $(x[1])" x
    @assert x[1] < 10 "too large: $x"
    SCRATCH .= x .* (sqrt(untyped_global)::Float64)
    return try
        dot(SCRATCH, x) + rand(Xoshiro(1)) * x[3]
    catch
        NaN
    end
end

@testset "printing, logging, globals and dynamic calls on constants" begin
    x, io = [1.0, 2.0, 3.0], IOBuffer()
    exact = 2sqrt(2) * x + [0, 0, rand(Xoshiro(1))]
    @test (@test_logs (:warn, "positive: 1.0") gradient(Reverse, chatty, x, Const(io)))[1] ≈ exact
    @test (@test_logs (:warn, "positive: 1.0") autodiff(Forward, chatty, Duplicated(x, ones(3)), Const(io)))[1] ≈ sum(exact)
    @test String(take!(io)) == "at 1.0 and 2.0\n"^2
    @test_logs (:warn,) @test_throws AssertionError("too large: [11.0, 2.0, 3.0]") gradient(Reverse, chatty, [11.0, 2.0, 3.0], Const(io))
end
