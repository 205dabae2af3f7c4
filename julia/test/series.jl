# All the sweeps of one Jacobian or Hessian see the same call. Ten floats take two sweeps.

const GENERATOR = MersenneTwister(2)
const HISTORY = Float64[]
calls::Int = 0
untyped_generator = Xoshiro(3)
draw_untyped() = rand(untyped_generator)

"The weight of a call, from every kind of state."
function advance(rng::Xoshiro, counts::Dict{Int,Int}, io::IOBuffer)
    global calls += 1
    counts[calls] = length(counts)
    println(io, "call ", calls)
    push!(HISTORY, rand(GENERATOR))
    return rand(rng) + rand() + calls + length(counts) + sum(HISTORY) + invokelatest(draw_untyped)::Float64
end

"What `run` returns when it starts from a fixed state, and the state that it leaves."
function from_start(run::Function)
    foreach(splat(Random.seed!), ((Random.default_rng(), 1), (GENERATOR, 2), (untyped_generator, 3)))
    empty!(HISTORY)
    global calls = 0
    state = Xoshiro(4), Dict{Int,Int}(), IOBuffer()
    result = run(state...)
    return result, (rand(), rand(GENERATOR), rand(untyped_generator), copy(HISTORY), calls, rand(state[1]), state[2], take!(state[3]))
end

@testset "state" begin
    x, (weight, after) = ones(10), from_start(advance)
    scalar(x::Vector, state...) = advance(state...) * sum(abs2, x)
    vector(x::Vector, state...) = advance(state...) * x
    for (expected, derive) in [2weight * I(10) => state -> hessian(scalar, x, state...),
                               2weight * x => state -> gradient(Forward, scalar, x, state...)[1],
                               weight * I(10) => state -> jacobian(Forward, vector, x, state...)[1],
                               weight * I(10) => state -> jacobian(Reverse, vector, x, state...)[1]]
        result, left = from_start((state...) -> derive(map(Const, state)))
        @test result ≈ expected
        @test left == after
    end
end

function restless(x::Vector{Float64}, case::Symbol, input::IOStream)
    case == :log && @warn "once"
    weight = case == :clock ? Float64(time_ns()) :
             case == :file ? parse(Float64, readline(input)) :
             case == :library ? @ccall(drand48()::Float64) :
             case == :device ? rand(RandomDevice()) : 1.0
    return weight * sum(x)
end

@testset "clocks, files, logs and what cannot be rewound" begin
    mktemp() do path, file
        write(file, "2\n3\n")
        close(file)
        open(path) do input
            # At zero the function's value does not show its weight.
            slope(case::Symbol) = gradient(Forward, restless, zeros(10), Const(case), Const(input))[1]
            @test allequal(slope(:clock))
            @test slope(:file) == fill(2, 10) && readline(input) == "3"
            @test (@test_logs (:warn, "once") slope(:log)) == ones(10)
            @test occursin("cannot be rewound", refusal_of(() -> slope(:library)))
            @test occursin("cannot be rewound", refusal_of(() -> slope(:device)))
        end
    end
end
