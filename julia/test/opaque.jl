# Calls whose code the plugin cannot see, and values that leave as text or bytes.

const STORE = zeros(2)
const CELL = Ref{Any}(0.0)
const EQUATIONS = [() -> STORE[1]^2, () -> STORE[2]^2]
const LOCK = ReentrantLock()
typed_store::Float64 = 0.0
loose_factor = 4.0
loose_table = Dict("b" => 2.0)

struct Reader
    weights::Vector{Float64}
    read::Function
end

sum_store() = sum(STORE)
Base.length(::Reader) = sum_store()

"Each case stores active values outside the call, and has code that cannot be seen read them."
function through_outside(case::Symbol, x::Vector{Float64}, reader::Reader)
    STORE .= x
    case == :global && return sum(equation()::Float64 for equation in EQUATIONS)
    case == :captured && return (reader.weights .= x; reader.read()::Float64)
    case == :box && return (CELL[] = x[1]; sqrt(CELL[])::Float64)
    case == :variable && return (global typed_store = x[1]; invokelatest(() -> typed_store)::Float64)
    case == :qualified && return invokelatest(() -> Main.STORE[1])::Float64
    case == :method && return invokelatest(length, reader)::Float64
    case == :eval && return Core.eval(Main, :(sum_store()))::Float64
    case == :locked && return @lock LOCK invokelatest(sum_store)::Float64
    case == :held && return @lock LOCK Core.eval(Main, :(sum_store()))::Float64
    case == :task && return fetch(Threads.@spawn sum_store())::Float64
    if case == :storage
        task_local_storage(:store)::Vector{Float64} .= x
        return invokelatest(() -> sum(task_local_storage(:store)))::Float64
    elseif case == :finalizer
        finalize(finalizer(_ -> CELL[] = sum_store(), Ref(0)))
        return CELL[]::Float64
    end
    # What cannot reach those values may run.
    return @lock LOCK sum(abs2, STORE) * sqrt(loose_factor)::Float64 * invokelatest(() -> loose_factor)::Float64
end

@testset "through memory from outside" begin
    task_local_storage(:store, zeros(2))
    reader = (weights = zeros(2); Reader(weights, () -> sum(abs2, weights)))
    slope(case::Symbol) = gradient(Reverse, through_outside, Const(case), [1.0, 2.0], Const(reader))[2]
    @testset "$case" for (case, expected) in (:global => [2, 4], :captured => [2, 4], :box => [0.5, 0], :variable => [1, 0],
                                              :qualified => [1, 0], :method => [1, 1], :storage => [1, 1], :locked => [1, 1],
                                              :task => [1, 1])
        @test slope(case) == expected
    end
    @testset "$case" for case in (:finalizer, :eval)
        @test occursin("Julia's runtime", refusal_of(() -> slope(case)))
    end
    @test slope(:apart) == [16, 32]
    @test_throws DifferentiationError slope(:held)
    @test !islocked(LOCK)
end

loose_start = [1.0, 2.0]
const MOVING = [1.0, 2.0]

function beside_arguments(case::Symbol, x::Vector{Float64})
    case == :argument && return invokelatest(() -> sum(loose_start))::Float64
    case == :shape && return length(loose_start)::Int * x[1]
    case == :table && return (println(devnull, "at $x"); loose_table["b"]::Float64 * x[1])
    case == :task && return fetch(Threads.@spawn sqrt(loose_factor))::Float64 * x[1]
    # The reverse sweep needs what this call overwrites.
    product = MOVING[2] * x[1]
    invokelatest(() -> MOVING .= 0)
    return product
end

@testset "dynamic calls on constants" begin
    slope(case::Symbol, x::Vector) = gradient(Reverse, beside_arguments, Const(case), x)[2]
    @test occursin("can reach an active argument", refusal_of(() -> slope(:argument, loose_start)))
    @test slope(:argument, copy(loose_start)) == [0, 0]
    @testset "$case" for case in (:shape, :table, :task, :overwritten)
        @test slope(case, loose_start) == [2, 0]
    end
    buffered(x::Vector) = (buffer = invokelatest(zeros, 2)::Vector{Float64}; buffer .= x; sum(abs2, buffer))
    @test gradient(Reverse, buffered, [1.0, 2.0]) == ([2, 4],)
    boxed(x::Float64) = reinterpret(Float64, invokelatest(identity, reinterpret(UInt64, x))::UInt64)
    @test_throws DifferentiationError gradient(Reverse, boxed, 1.0)
    hidden = Base.Experimental.@opaque () -> sum_store()
    @test occursin("opaque closure", refusal_of(() -> gradient(Reverse, x -> (STORE .= x; hidden()), 1.0)))
    calling_back(x::Float64) = (STORE .= x; ccall(@cfunction(sum_store, Float64, ()), Float64, ()))
    @test occursin("@cfunction", refusal_of(() -> gradient(Reverse, calling_back, 1.0)))
end

function through_text(case::Symbol, x::Vector{Float64}, path::String)
    case == :string && return parse(Float64, string(x[1]))
    case == :pieces && return parse(Float64, strip("$(x[1]) "))
    case == :format && return something(tryparse(Float64, @sprintf("%.17g", x[1])))
    case == :buffer && return (io = IOBuffer(); print(io, x[1]); parse(Float64, String(take!(io))))
    case == :dynamic && return invokelatest(parse, Float64, repr(x[1]))::Float64
    if case in (:file, :reader)
        open(io -> println(io, x[1]), path, "w")
        return case == :file ? parse(Float64, readline(path)) : invokelatest(p -> parse(Float64, readline(p)), path)::Float64
    end
    # Text that is older than the printing may be read.
    total = 0.0
    for number in ("1.5", "2.5")
        total += parse(Float64, number) * x[1]
        println(devnull, total)
    end
    return total
end

log_step(i::Int) = @debug "step $i"

function talkative(x::Vector{Float64}, io::IOBuffer)
    STORE .= x
    @printf(io, "%.1f ", x[1])
    printstyled(io, join(x, ", "), " "; bold=true)
    write(io, sprint(show, x) * "\n")
    flush(io)
    println(io, "$loose_factor and $(x[2])")
    invokelatest(log_step, 1)
    return sum(abs2, STORE)
end

@testset "text" begin
    slope(case::Symbol) = mktemp((path, _) -> gradient(Reverse, through_text, Const(case), [1.0, 2.0], Const(path))[2])
    @testset "$case" for case in (:string, :pieces, :format, :buffer, :dynamic, :file, :reader)
        @test occursin("printed floats", refusal_of(() -> slope(case)))
    end
    @test slope(:constants) == [4, 0]
    io = IOBuffer()
    @test gradient(Reverse, talkative, [1.0, 2.0], Const(io))[1] == [2, 4]
    @test String(take!(io)) == "1.0 1.0, 2.0 [1.0, 2.0]\n4.0 and 2.0\n"
end

mutable struct Cached
    x::Float64
    square::Float64
end
Base.show(io::IO, c::Cached) = (c.square = c.x^2; print(io, "cached"))

struct Labelled
    x::Vector{Float64}
end
Base.show(io::IO, l::Labelled) = print(io, "sum ", sum(l.x))

@testset "show methods" begin
    caches(x::Vector{Float64}) = (c = Cached(x[1], 0); print(devnull, c); c.square)
    @test occursin("changes floats", refusal_of(() -> gradient(Reverse, caches, [3.0])))
    labels(x::Vector{Float64}) = (print(devnull, Labelled(x)); x[1]^2)
    @test gradient(Reverse, labels, [3.0])[1] == [6]
end

function through_bytes(case::Symbol, x::Vector{Float64})
    case == :file && return (write("/dev/null", x); 0.0)
    case == :digits && return reinterpret(Float64, parse(UInt64, string(reinterpret(UInt64, x[1]))))
    case == :fraction && return Float64(Rational{Int}(x[1]))
    case == :table && return (table = IdDict{Int,Float64}(); table[1] = x[1]; table[1])
    return x[1]
end

"Julia would otherwise move the object to the stack, where it has no type."
@noinline address_on_heap(x::Ref) = pointer_from_objref(x)

@testset "bytes and addresses" begin
    @testset "$case" for case in (:file, :digits, :fraction, :table)
        @test_throws DifferentiationError gradient(Reverse, through_bytes, Const(case), [1.0, 2.0])
    end
    round_trip(x::Vector) = (io = IOBuffer(); serialize(io, x); sum(deserialize(seekstart(io))::Vector{Float64}))
    @test_throws DifferentiationError gradient(Reverse, round_trip, [1.0, 2.0])
    @derivatives (x=[0.7, 1.3],) begin
        (io = IOBuffer(); write(io, x[1]); read(seekstart(io), Float64)^2)
        GC.@preserve x unsafe_load(Ptr{Float64}(UInt(pointer(x)) + 8))^2
        (r = Ref(x[1]); GC.@preserve r (unsafe_pointer_to_objref(address_on_heap(r))::typeof(r))[]^2)
        ccall(:jl_unbox_float64, Float64, (Any,), ccall(:jl_box_float64, Any, (Float64,), x[1])) * x[2]
        ccall(:jl_typeof, Any, (Any,), x) === Vector{Float64} ? x[1]^2 : 0.0
        reinterpret(Float64, reinterpret(UInt64, x[2] / 4) | reinterpret(UInt64, 1.0))^2
        (a = x[1]; a === 0.7 ? a * x[2] : x[2] * a)
    end
end
