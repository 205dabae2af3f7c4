# Dynamic calls on active data.

hidden(x::Any) = Base.inferencebarrier(x)

const AT, ALONG = [0.7, 1.3, 2.1], [0.3, -0.5, 0.9]

"Checks the value and the derivatives of `f` at `AT` against plain calls. Each mode compiles its own parts."
function check_dynamic(f::Function, modes::Symbol...)
    slope(x::Vector, along::Vector) = differences(f, (x,), (along,); step=1e-3)
    expected = [slope(AT, unit) for unit in onehot(AT)]
    if :reverse in modes
        (; derivs, val) = gradient(ReverseWithPrimal, f, copy(AT))
        @test val ≈ f(copy(AT))
        @test derivs[1] ≈ expected rtol = 1e-8
    end
    :forward in modes && @test autodiff(Forward, f, Duplicated(copy(AT), copy(ALONG)))[1] ≈ dot(expected, ALONG) rtol = 1e-8
    bend(unit::Vector) = differences(x -> slope(x, unit), (AT,), (ALONG,); step=1e-3)
    :second in modes && @test hvp(f, AT, ALONG) ≈ collect(map(bend, onehot(AT))) rtol = 1e-6
end

untyped_data, untyped_power, untyped_state = [1.0, 2.0, 4.0], 2.0, 0.0
misfit(x::Vector, data) = sum(i -> (x[i] - data[i])^2 * x[1], eachindex(x))
@noinline stored_state() = untyped_state

module Elsewhere
level = 0.0
set_level!(x::Float64) = (global level = x; nothing)
end
using .Elsewhere: level
@noinline imported_level() = level::Float64

@testset "untyped globals" begin
    check_dynamic(x -> misfit(x, untyped_data), :reverse, :forward, :second)
    # The slope by a constant exponent would be NaN here.
    check_dynamic(x -> (x[1] - 1)^untyped_power, :forward)
    check_dynamic(x -> (global untyped_state = x[1] * x[2]; hidden(stored_state)() * x[3]), :reverse)
    # These make no dynamic call.
    check_dynamic(x -> (global untyped_state = x[1] * x[2]; (stored_state()::Float64)^2), :reverse)
    check_dynamic(x -> (Elsewhere.set_level!(x[1] * x[2]); imported_level()^2), :forward)
end

long_data = ones(10_000)
@noinline function squared_distance(x::Vector, data)
    total = 0.0
    for i in eachindex(x)
        total += (x[i] - data[i])^2
    end
    return total
end

@testset "code behind a barrier boxes nothing" begin
    slope(x::Vector) = gradient(Reverse, y -> squared_distance(y, long_data), x)[1]
    x = zeros(10_000)
    @test slope(x) == fill(-2, 10_000)
    @test @allocated(slope(x)) < 2sizeof(x)
end

abstract type Shape end
struct Circle <: Shape
    radius::Float64
end
struct Brick <: Shape
    sides::Vector{Float64}
end
struct Scaled <: Shape
    factor
    shape::Shape
end
struct Point <: Shape end
measure(s::Circle) = s.radius^2
measure(s::Brick) = prod(s.sides)
measure(s::Scaled) = s.factor * measure(s.shape)
measure(::Point) = 0

mutable struct Mixed
    anything
    numbers::Tuple{Int,Float64,Float32,Float32}
    either::Union{Int,Float64}
end
"It has no use for the floats that it moves."
take_numbers!(to::Mixed, from::Mixed) = (to.numbers = from.numbers; nothing)

function reassigned(x::Vector{Float64})
    V = zeros(3)
    for _ in 1:4
        V = [x[i] * (1 + V[4-i]) for i in 1:3]
    end
    return sum(V)
end

@testset "containers, fields and captures" begin
    check_dynamic(x -> sum(measure, Shape[Circle(x[1]), Scaled(x[2], Scaled(2, Brick(x))), Point()]), :reverse, :second)
    check_dynamic(reassigned, :reverse)
    check_dynamic(:reverse, :forward) do x
        table = Dict{Symbol,Any}(:a => x[1], :v => x, :name => "text", :n => 3)
        table[:b] = table[:a] * table[:v][table[:n]]
        return table[:b] * table[:a]
    end
    check_dynamic(:reverse) do x
        from, to = hidden(Mixed(x[1], (1, x[2], 2, 3), x[3])), Mixed(0, (0, 0, 0, 0), 0)
        hidden(take_numbers!)(to, from)
        setfield!(from, :anything, from.anything * from.either)
        return to.numbers[2] * from.anything * to.numbers[4]
    end
    @test gradient(Reverse, p -> p[:a] * p[:v][2], Dict{Symbol,Any}(:a => 2.0, :v => [3.0, 4.0], :n => 1))[1] ==
          Dict(:a => 4.0, :v => [0, 2.0], :n => 1)
    @test gradient(Reverse, x -> hidden(x[1]) * x[2], Float32[2, 3]) == ([3, 2],)
end

@testset "splats and tuples" begin
    check_dynamic(x -> *(x...), :reverse, :forward, :second)
    check_dynamic(x -> NamedTuple{(:a, :b, :c)}(x).b * (hidden(x[1]), 2)[1], :reverse)
end

square!(v::Vector{Float64}) = (map!(abs2, v, v); nothing)
clear!(v::Vector{Float64}) = (fill!(v, 0); nothing)
nested_sine(x::Float64, n::Int) = n == 0 ? x : sin(hidden(nested_sine)(1.1x, n - 1)::Float64)

const WORKSPACE = zeros(3)
function in_scratch(x::Vector{Float64})
    total = 0.0
    for k in 1:3
        WORKSPACE[k] = x[k] * (1 + total)
        hidden(square!)(WORKSPACE)
        total += sum(WORKSPACE) / 50
    end
    hidden(clear!)(WORKSPACE)
    return total + sum(WORKSPACE)
end

@testset "mutation, aliases, loops and recursion" begin
    check_dynamic(in_scratch, :reverse, :forward, :second)
    check_dynamic(:reverse) do x
        y = copy(x)
        before, same = prod(y), hidden(identity)(y)::Vector{Float64}
        same[1] *= x[2]
        hidden(square!)(y)
        return before * same[1]
    end
    check_dynamic(x -> nested_sine(x[1] * x[2], 5), :reverse, :second)
    # A global that only a part names is a constant, although it is the argument.
    by_global(x::Vector{Float64}) = x[1] * hidden(() -> untyped_data[1]::Float64)()
    @test gradient(Reverse, by_global, untyped_data) == ([1, 0, 0],)
    overwrites(x::Vector{Float64}) = (hidden(y -> square!(untyped_data::Vector{Float64}))(x); x[2])
    @test occursin("reach twice", refusal_of(() -> gradient(Reverse, overwrites, untyped_data)))
    @test untyped_data == [1, 2, 4]
end

@testset "lanes, and results of unknown type" begin
    product(x::Vector{Float64}) = hidden(x[1]) * x[2] * x[2]
    @test hessian(product, [3.0, 2.0]) == [0 4; 4 6]
    scaled(x::Vector{Float64}) = hidden(map)(a -> a * x[1], x)
    lanes = autodiff(Forward, scaled, BatchDuplicated([3.0, 2.0], onehot([3.0, 2.0])))[1]
    @test Tuple(lanes) == ([6, 2], [0, 3])
    @test jacobian(Reverse, x -> scaled(x)::Vector{Float64}, [3.0, 2.0]; chunk=Val(2))[1] == [6 0; 2 3]
    through_scratch(a::Float64) = (WORKSPACE[1] = hidden(a) * a; hidden(WORKSPACE))
    @test autodiff(Forward, through_scratch, Duplicated(3.0, 1.0))[1] == [6, 0, 0]
    fill!(WORKSPACE, 0)
    @test gradient(Reverse, a -> gradient(Reverse, b -> (hidden(b) * b * b)::Float64, a)[1], 2.0) == (12,)
end

cube_or_throw(x::Float64) = x > 1 ? throw(DomainError(x^2, "too large")) : x^3

@testset "exceptions" begin
    check_dynamic(:reverse, :forward) do x
        total = 0.0
        for a in x
            total += try
                hidden(cube_or_throw)(a)::Float64
            catch e
                2 * (e::DomainError).val::Float64
            end
        end
        return total
    end
    uncaught(x::Float64) = hidden(cube_or_throw)(hidden(x) * x)
    @test_throws DomainError gradient(Reverse, uncaught, 2.0)
    @test gradient(Reverse, uncaught, 0.5) == (6 / 32,)
    @test_throws MethodError gradient(Reverse, x -> hidden(measure)(x), 1.0)
    @test GC.enable(true)
end

const CALLS = Ref(0)
counted(x::Float64) = (CALLS[] += 1; @ccall(rand()::Cint); x^2)
changing(x::Float64) = x^2
call_changing(x::Float64) = hidden(changing)(x)
count_compilations() = @lock Ligase.DERIVATIVES sum(length, values(Ligase.DERIVATIVES[]))

@testset "the primal runs once, and a part is compiled once" begin
    twice(x::Float64) = hidden(counted)(hidden(counted)(x))
    @test gradient(Reverse, twice, 2.0) == (32,) && CALLS[] == 2
    compiled = count_compilations()
    @test gradient(Reverse, twice, 1.0) == (4,) && CALLS[] == 4 && count_compilations() == compiled
    # Julia runs what reaches no derivative, and so it may do anything.
    constant(x::Float64) = hidden(x) * hidden(() -> Float64(big(2.0)^2))()
    @test gradient(Reverse, constant, 1.0) == (4,)
end
@test gradient(Reverse, call_changing, 3.0) == (6,)
changing(x::Float64) = x^3
@test gradient(Reverse, call_changing, 3.0) == (27,)

@testset "tasks and collections" begin
    pause() = (yield(); GC.gc(false))
    slope() = gradient(Reverse, reassigned, copy(AT))[1]
    expected = slope()
    workers = [Threads.@spawn all(k -> (k % 50 == 0 && pause(); slope() == expected), 1:500) for _ in 1:4]
    @test all(fetch, workers)
    # An old object is given a young one, by a part.
    holder = Ref{Any}(nothing)
    foreach(_ -> GC.gc(), 1:2)
    autodiff(Reverse, (r, a) -> (hidden(setindex!)(r, fill(a, 100)); a), Const(holder), Active(7.0))
    GC.gc(false)
    foreach(_ -> fill!(hidden(zeros(100)), 1), 1:10_000)
    @test holder[] == fill(7, 100)
end

@testset "what is refused" begin
    @test occursin("apply_type", refusal_of(() -> gradient(Reverse, x -> (hidden(Val){x}; x), 1.0)))
    bits(x::Float64) = reinterpret(Float64, hidden(+)(reinterpret(UInt64, x), 0x0010000000000000)::UInt64) * hidden(x)
    @test occursin("bits of", refusal_of(() -> gradient(Reverse, bits, 1.0)))
    read_as(T::Type, cell::Ref) = GC.@preserve cell unsafe_load(Ptr{T}(pointer_from_objref(cell)))
    by_pointers(x::Float64) = hidden(i -> read_as(Float64, Ref(i)))(read_as(Int64, Ref(x))) * x
    @test occursin("bits of", refusal_of(() -> gradient(Reverse, by_pointers, 1.0)))
    first_entry(a::Float64) = hidden(eigen)(Symmetric([1 a; a 1])).vectors[1]
    @test occursin("close eigenvalues", refusal_of(() -> gradient(Reverse, first_entry, 0.0)))
    bytes(x::Float64) = (io = IOBuffer(); write(io, x); hidden(read)(seekstart(io), Float64))
    @test occursin("as bytes", refusal_of(() -> gradient(Reverse, bytes, 1.0)))
end

struct Switched{T}
    weight::T
    is_on::Bool
end

@testset "structs with padding, $T" for T in (Float32, Float64)
    total(terms::Tuple, cell::Ref) = sum(term -> term.weight * cell[].scale, terms; init=zero(T))
    function switched_on(scale::Real, terms::Tuple)
        cell = Ref((; scale, terms))
        return invokelatest(total, filter(term -> term.is_on, cell[].terms), cell)::T
    end
    terms = (Switched(T(2), false), Switched(T(3), true))
    @test gradient(Reverse, switched_on, T(5), Const(terms)) == (3, nothing)
    by_scale, by_terms = gradient(Reverse, switched_on, T(5), terms)
    @test (by_scale, map(term -> term.weight, by_terms)) == (3, (0, 5))
end
