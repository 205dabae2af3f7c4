# try, catch and finally. Each function here throws at the point where it is tested.

penalised(x::Vector) = try -logdet(cholesky(Symmetric([x[1] 2; 2 x[2]]))) catch; 1e3 * sum(abs2, x) end

struct Stop <: Exception
    at::Float64
end

"Leaves its work in `y`, and its last term in the exception."
@noinline function accumulate_until!(y::Vector, x::Vector)
    for i in eachindex(x)
        y[i] = x[i]^2 * y[max(i - 1, 1)]
        y[i] > 1 && throw(Stop(y[i] * x[1]))
    end
    return y
end

function stopped(x::Vector)
    y, count = fill(x[3], 3), x[2]
    try
        count *= x[1]
        accumulate_until!(y, x)
        count = 0.0
    catch e
        e isa Stop || rethrow()
        count += e.at
    end
    return y, count
end

function nested(x::Vector)
    total = Ref(x[1])
    try
        try
            try
                total[] += log(x[1] - x[2])
            finally
                total[] *= x[2]
            end
        catch
            try error("another") catch; total[] *= x[3] end
            rethrow()
        end
    catch e
        e isa DomainError || rethrow()
        total[] += e.val::Float64^2
    end
    return total[]
end

in_a_loop(x::Vector) = sum(a -> try sqrt(a - 1) catch; a^3 end, x)

fragile(x::Real) = x > 1 ? invokelatest(error, "too large") : x
@rule fragile(x::Real)::Float64 = (; jvp=(_, dx) -> dx)

const LEVEL = Base.ScopedValues.ScopedValue(1)
in_scope(x::Vector) = try Base.ScopedValues.with(() -> sqrt(-x[1]), LEVEL => 2) catch; x[1] * LEVEL[] end

descend_until(a::Real, n::Int) = n == 0 ? throw([a, a^2]) : n == 3 ? (try descend_until(sin(a), n - 1) catch e; a * sum(e::Vector{Float64}) end) :
                                 a * descend_until(cos(a), n - 1)

@derivatives (x=[0.7, 1.3, 2.1],) begin
    penalised(x)
    penalised(4x)
    stopped(x)
    nested(x)
    in_a_loop(x)
    in_scope(x)
    descend_until(x[1], 5)
    sum(a -> try fragile(a) catch; a^2 end, x)
    try ([x[1] x[2]; x[1] x[2]] \ x[1:2])[1] catch e; e isa SingularException ? x[3]^2 : rethrow() end
end

@testset "a second derivative" begin
    @test hessian(in_a_loop, [0.5, 2.0]) ≈ [3 0; 0 -0.25]
end

@testset "what is not caught" begin
    cleaned = Ref(0)
    function passes(x::Real)
        try
            return sqrt(x)
        finally
            cleaned[] += 1
        end
    end
    @test_throws DomainError gradient(Reverse, passes, -1.0)
    @test gradient(Reverse, passes, 4.0) == (0.25,) && cleaned[] == 2
    @test occursin("runtime threw a BoundsError", refusal_of(() -> gradient(Reverse, x -> try x[2] catch; x[1] end, [1.0])))
    @test occursin("each column", refusal_of(() -> gradient(Reverse, x -> try jacobian(Forward, sum, [x])[1][1] catch; x end, 1.0)))
    @test gradient(Reverse, x -> try jacobian(Forward, sin, x)[1] catch; x end, 1.0)[1] ≈ -sin(1.0)
    @noinline again() = rethrow()
    @test_throws "rethrow()" gradient(Reverse, x -> try sqrt(x) catch; again() end, -1.0)
end
