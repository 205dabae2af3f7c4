# Exceptions, the collector, tasks, memory, and code that changes.

function likelihood(S::Matrix{Float64}, y::Vector{Float64})
    F = cholesky(Symmetric(S .* 1))
    return logdet(F) + dot(y, F \ y)
end

"The gradient of `likelihood` by `y`, if it is right."
is_right(S::Matrix, y::Vector) = gradient(Reverse, likelihood, S, y)[2] ≈ 2 * (S \ y)

resident_megabytes() = parse(Int, split(read("/proc/self/statm", String))[2]) * 4096 / 2^20

"How much more memory the process holds at its peak in `work`, after it has done that once."
function growth_under(work::Function)
    peak = Threads.Atomic{Int}(0)
    note() = Threads.atomic_max!(peak, round(Int, resident_megabytes()))
    work(note)
    before = peak[]
    work(note)
    return peak[] - before
end

descend(x::Float64, n::Int) = n == 0 ? x : sin(descend(x, n - 1))

@testset "exceptions" begin
    S, y = definite(Float64, 4), randn(4)
    @test_throws PosDefException gradient(Reverse, likelihood, -S, y)
    @test is_right(S, y)
    @test_throws DimensionMismatch gradient(Reverse, likelihood, S, randn(3))
    @test is_right(S, y)
    @test_throws PosDefException autodiff(Forward, likelihood, Duplicated(-S, S), Const(y))
    @test autodiff(Forward, likelihood, Duplicated(S, copy(S)), Const(y))[1] ≈ 4 - dot(y, S \ y)
    @test_throws BoundsError gradient(Reverse, (x, i) -> x[i], y, Const(5))
    @test GC.enable(true)

    # The plugin stops a recursion that fills the stack, unless Julia's guard page comes first.
    @test_throws Union{StackOverflowError,DifferentiationError} redirect_stderr(() -> gradient(Reverse, descend, 0.0, Const(-1)), devnull)
    @test gradient(Reverse, descend, 0.0, Const(100))[1] == 1
end

const WIDENED_LINE = @__LINE__() + 1
@noinline through_big(x::Float64) = Float64(big(x))

@testset "refusals, $mode" for mode in (Forward, Reverse)
    place = "in through_big at $(@__FILE__):$WIDENED_LINE"
    certain = refusal_of(() -> gradient(mode, x -> sin(through_big(x)), 1.0))
    @test startswith(certain, "an active value becomes a BigFloat") && occursin(place, certain)
    sometimes(x::Float64) = x > 0 ? through_big(x) : x^2
    @test occursin(place, refusal_of(() -> gradient(mode, sometimes, 1.0)))
    @test gradient(mode, sometimes, -1.0) == (-2.0,)
    @test occursin("dgerqf", refusal_of(() -> gradient(mode, A -> LAPACK.gerqf!(A)[1][1], ones(2, 2))))
end

const SYMMETRIC = [2.0 1; 1 2]

"Each case but the last would lose a derivative, if it were not refused."
function lossy(case::Symbol, x::Vector{Float64})
    case == :bits && return reinterpret(Float64, reinterpret(UInt64, x[1]) + 0x0010000000000000)
    case == :big && return Float64(big(x[2]))
    case == :precision && return Float64(BigFloat(x[2]; precision=64))
    case == :nested && return jacobian(Reverse, sum, x)[1][1]
    case == :symmetric && return cbrt(reshape(x, 2, 2))[1]::Float64
    case == :exponent && return (SymTridiagonal(SYMMETRIC)^x[4])[1]::Float64
    return x[1] * x[2]
end

@testset "no derivative is lost in silence" begin
    slope(case::Symbol) = gradient(Reverse, lossy, Const(case), vec(copy(SYMMETRIC)))[2]
    for (case, cause) in [:bits => "bits of an active float", :big => "BigFloat", :precision => "BigFloat",
                          :nested => "for each column", :symmetric => "wrap it in Symmetric",
                          :exponent => "convert it to Int"]
        @test occursin(cause, refusal_of(() -> slope(case)))
    end
    @test slope(:plain) == [1, 2, 0, 0]
    # This stands apart, because the refused calls of `lossy` might write active values to any global.
    with_constant(x::Float64) = x * (eigvals(Float32.(SYMMETRIC))::Vector{Float32})[2]
    @test gradient(Reverse, with_constant, 2.0) == (eigvals(Float32.(SYMMETRIC))[2],)
    # Julia's own code returns from this call, and must not be used for it.
    @noinline nested(x::Float64) = jacobian(Reverse, sum, [x])[1][1]
    @test occursin("for each column", refusal_of(() -> gradient(Reverse, x -> 2nested(x), 1.0)))
end

@testset "tasks and collections" begin
    S, is_done = definite(Float64, 20), Threads.Atomic{Bool}(false)
    collector = Threads.@spawn while !is_done[]
        GC.gc(false)
        sleep(0.001)
    end
    # This one lets other tasks run, and asks for a collection, between its allocations and their use.
    interrupted(x::Vector{Float64}) = (y = x .^ 2; Base.invokelatest(yield); GC.gc(false); dot(y, x))
    workers = map(1:6) do _
        Threads.@spawn all(1:300) do _
            y = randn(20)
            is_right(S, y) && gradient(Reverse, interrupted, y)[1] ≈ 3y .^ 2
        end
    end
    @test all(fetch, workers)
    is_done[] = true
    wait(collector)

    # An old object is given a young one.
    holder = Ref(zeros(100))
    foreach(_ -> GC.gc(), 1:2)
    autodiff(Reverse, (r, a) -> (r[] = fill(a, 100); a), Const(holder), Active(7.0))
    GC.gc(false)
    foreach(_ -> fill!(Base.inferencebarrier(zeros(100)), 1), 1:10_000)
    @test holder[] == fill(7, 100)
end

@testset "memory stays flat" begin
    # Each call allocates over 80 kB, so that a leak would be 800 MB.
    S, y = definite(Float64, 50), randn(50)
    function calls(note::Function, count::Int, sign::Int)
        shadowed = Duplicated(sign * S, zero(S))
        for i in 1:count
            try
                autodiff(Reverse, likelihood, shadowed, Duplicated(y, zero(y)))
            catch e
                sign < 0 && e isa PosDefException || rethrow()
            end
            i % 100 == 0 && note()
        end
    end
    @test growth_under(note -> calls(note, 10_000, 1)) < 100
    @test growth_under(note -> calls(note, 10_000, -1)) < 100
    @test growth_under(note -> foreach(wait, [Threads.@spawn calls(note, 2500, 1) for _ in 1:4])) < 100
end

compilations() = @lock Ligase.DERIVATIVES sum(length, values(Ligase.DERIVATIVES[]))

inner(x::Float64) = x^2
outer(x::Float64) = 3inner(x)
@test gradient(Reverse, outer, 2.0) == (12.0,)
const COMPILED = compilations()
unrelated() = nothing
@test gradient(Reverse, outer, 3.0) == (18.0,) && compilations() == COMPILED
@noinline inner(x::Float64) = x^3
@test gradient(Reverse, outer, 2.0) == (36.0,) && compilations() == COMPILED + 1
const POWER = 4
@noinline inner(x::Float64) = x^POWER
@test gradient(Reverse, outer, 2.0) == (96.0,)
const POWER = 5
@test gradient(Reverse, outer, 2.0) == (240.0,)
