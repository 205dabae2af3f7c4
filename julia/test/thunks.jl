# Split mode, thunks, and the complex derivative.

"The two halves for a function and these annotations."
halves(f::Function, R::Type, arguments::Annotation...; mode::Mode=ReverseSplitWithPrimal) =
    autodiff_thunk(mode, Const{typeof(f)}, R, map(typeof, arguments)...)

@testset "all is overwritten between the halves" begin
    calls, weights = Ref(0), [2.0, 3.0]
    function noisy!(x::Vector, a::Real)
        println("ran")
        calls[] += 1
        x .= x .^ 2 .* weights
        return a * rand() * sum(x) * calls[]
    end
    Random.seed!(3)
    drawn, next = rand(), (rand(); rand())
    Random.seed!(3)
    x = Duplicated([1.0, 2.0], zeros(2))
    forward, reverse = halves(noisy!, Active, x, Active(5.0))
    printed = mktemp() do path, file
        redirect_stdout(file) do
            tape, value, shadow = forward(Const(noisy!), x, Active(5.0))
            @test (value, shadow, x.val, x.dval) == (5drawn * 14, nothing, [2, 12], [0, 0])
            @test tape isa tape_type(ReverseSplitWithPrimal, Const{typeof(noisy!)}, Active, typeof(x), Active{Float64})
            rand()
            x.val .= NaN
            push!(fill!(weights, -1), 7)
            x.dval .= (1, 0)
            @test reverse(Const(noisy!), x, Active(0.0), 2.0, tape)[1][2] ≈ 2drawn * 14
        end
        return (flush(file); read(path, String))
    end
    @test x.dval ≈ [4, 0] + 10drawn * [4, 12]
    @test all(isnan, x.val)
    @test (printed, calls[], weights, rand()) == ("ran\n", 1, [-1, -1, 7], next)
end

@testset "a chain of tapes" begin
    # Each step can reach the earlier tapes, which are neither saved again nor taken for a second way to `x`.
    step!(x::Vector, ::Vector) = (x .= sin.(x) .* x[1]; nothing)
    x, tapes = Duplicated([0.9, 0.4], zeros(2)), []
    forward, reverse = halves(step!, Const, x, Const(tapes); mode=ReverseSplitModified(ReverseSplitNoPrimal, Val(true)))
    foreach(_ -> push!(tapes, forward(Const(step!), x, Const(tapes))[1]), 1:3)
    @test length(last(tapes).series.snapshot.saved) < 50
    final = copy(x.val)
    x.dval .= (0, 1)
    foreach(tape -> reverse(Const(step!), x, Const(tapes), tape), Base.reverse(tapes))
    @test x.val == final
    @test dot(x.dval, [1, 2]) ≈ differences(y -> (foreach(_ -> step!(y, []), 1:3); y[2]), ([0.9, 0.4],), ([1, 2],))
end

@testset "results with shadows" begin
    # The result has a number, its own argument, and one new array twice.
    bundle(x::Vector) = (y = x .^ 2; x[1] *= 3; (prod(x), x, y, y))
    x = BatchDuplicated([2.0, 5.0], (zeros(2), zeros(2)))
    forward, reverse = halves(bundle, BatchMixedDuplicated, x)
    tape, value, (a, b) = forward(Const(bundle), x)
    @test value[2] === x.val && a[][2] === x.dval[1] && a[][3] === a[][4] !== b[][3]
    a[][2] .= (1, 10)
    b[][3] .= (1, 10)
    value[3] .= NaN
    @test_throws "the arrays of the shadow" reverse(Const(bundle), x, (a[], deepcopy(b[])), tape)
    reverse(Const(bundle), x, ((100.0, Base.tail(a[])...), b[]), tape)
    @test x.dval == ([1503, 610], [4, 100])
    @test b[][3] == [0, 0]

    x = Duplicated([2.0, 5.0], zeros(2))
    forward, reverse = halves(bundle, Duplicated, x; mode=ReverseSplitNoPrimal)
    tape, value, shadow = forward(Const(bundle), x)
    shadow[] = (1.0, Base.tail(shadow[])...)
    @test_throws "the first half got" reverse(Const(bundle), Duplicated(x.val, zeros(2)), tape)
    @test_throws "and the tape" reverse(Const(bundle), x)
    @test (reverse(Const(bundle), x, tape), value, x.dval) == (((nothing,),), nothing, [15, 6])
    @test_throws "cannot be an Active result" halves(bundle, Active, x)[1](Const(bundle), x)
    @test_throws "this thunk takes" forward(x)
end

redefined(a::Real) = a^2
const REDEFINED = halves(redefined, Active, Active(3.0); mode=ReverseSplitWidth(ReverseSplitNoPrimal, Val(2)))
const OLD_TAPE = REDEFINED[1](Const(redefined), Active(3.0))[1]
redefined(a::Real) = a + 6

@testset "what changes between the halves" begin
    @test REDEFINED[2](Const(redefined), Active(3.0), (1, 2.0), OLD_TAPE) == (((6, 12),),)
    grow!(x::Vector) = (push!(x, x[1]^2); nothing)
    x = Duplicated([2.0], [0.0])
    @test occursin("cannot resize", refusal_of(() -> halves(grow!, Const, x)[1](Const(grow!), x)))
    channel = Channel{Int}(2)
    for effect in (a -> (put!(channel, 1); a), a -> (open(io -> write(io, "x"), tempname(), "a"); a))
        @test occursin("runs the function twice", refusal_of(() -> halves(effect, Active, Active(1.0))[1](Const(effect), Active(1.0))))
    end
    @test !isready(channel)
    foreign(a::Real) = a * @ccall drand48()::Float64
    forward, reverse = halves(foreign, Active, Active(1.0))
    @test occursin("cannot be rewound", refusal_of(() -> reverse(Const(foreign), Active(1.0), 1.0, forward(Const(foreign), Active(1.0))[1])))
end

@testset "forward thunks" begin
    derivative = autodiff_thunk(ForwardWithPrimal, Const{typeof(abs2)}, Duplicated, Duplicated{Float64})
    @test derivative(Const(abs2), Duplicated(3.0, 2.0)) == (12, 9)
    @test_throws "this thunk takes" derivative(Const(abs), Duplicated(3.0, 2.0))
end

@testset "ReverseHolomorphic" begin
    z = 1.0 + 2.0im
    @test autodiff(ReverseHolomorphicWithPrimal, (z, w) -> z^3 + z * conj(z) * w, Active(z), Active(2.0im)) ==
          ((3z^2 + conj(z) * 2im, abs2(z)), z^3 + 10im)
    # The shadow of what is overwritten is a seed, and any other is added to.
    square!(x::Vector) = (x[1] *= x[1]; x[1] * x[2])
    x = Duplicated([z, 3.0im], [2.0 - im, 1.0 + im])
    autodiff(ReverseHolomorphic, square!, Active, x)
    @test (x.val, x.dval) == ([z^2, 3im], [2z * (3im + 2 - im), 1 + im + z^2])
    @test autodiff(ReverseHolomorphic, *, Active(2.0), Const(3.0 + 0im)) == ((3, nothing),)
    @test_throws "make the argument complex" autodiff(ReverseHolomorphic, *, Active(2.0), Const(z))
    @test autodiff(ReverseHolomorphic, abs2, Active(z)) == ((2z,),)
    @test_throws "use ReverseHolomorphic" autodiff(Reverse, identity, Active(z))
end
