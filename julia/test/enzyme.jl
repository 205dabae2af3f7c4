# The rest of Enzyme.jl's interface, and derivatives inside differentiated functions.

@testset "batches" begin
    tangents, = autodiff(Forward, abs2, BatchDuplicated(3.0, (1.0, 2.0)))
    @test tangents == (var"1"=6, var"2"=12)
    square!(y::Vector, x::Vector, a::Real) = (y .= a .* x .^ 2; nothing)
    x, dx = [1.0, 2.0], (zeros(2), ones(2))
    y = BatchDuplicated(zeros(2), onehot(x))
    @test batch_size(y) == 2
    @test autodiff(Reverse, square!, Const, y, BatchDuplicated(x, dx), Active(3.0)) == ((nothing, nothing, (1, 4)),)
    @test (y.val, dx) == ([3, 12], ([6, 0], [1, 13]))
    @test_throws "same number" autodiff(Reverse, square!, Const, y, Duplicated(x, zeros(2)), Active(3.0))
    @test_throws "share memory" autodiff(Reverse, square!, Const, y, BatchDuplicated(x, (dx[1], dx[1])), Active(3.0))
    @test_throws "shares memory" autodiff(Reverse, square!, Const, y, BatchDuplicated(x, (dx[1], y.val)), Active(3.0))

    shadow = Ref((a=1.0, x=zeros(2)))
    autodiff(Reverse, p -> p.a * sum(p.x), Active, MixedDuplicated((a=5.0, x), shadow))
    @test shadow[] == (a=4, x=[5, 5])
end

@testset "modes and keywords" begin
    @test set_runtime_activity(Reverse) === Reverse === NoPrimal(ReverseWithPrimal) === clear_strong_zero(set_strong_zero(Reverse))
    @test needs_primal(WithPrimal(Forward)) && !needs_primal(Forward)
    # Only the second factor's adjoint is a zero times an infinity.
    unused(a::Real, c::Real) = (cell = [a, c * a]; @noinline(first(cell)) + 0 * min(cell[2], 1.0))
    @test gradient(set_strong_zero(Reverse), unused, 2.0, Const(Inf)) == (1, nothing)
    x = [1.0, 2.0, 3.0]
    @test gradient(Forward, x -> x[1] * x, x; chunk=Val(2)) == ([2 0 0; 2 1 0; 3 0 1],)
    @test_throws "positive number" gradient(Forward, sum, x; chunk=Val(0))
    @test_throws "n_outs" jacobian(Reverse, identity, x; n_outs=Val((2,)))
    @test gradient(Reverse, x -> sum(abs2, x), 0.0:0.5:1.0) == ([0, 1, 2],)
    product, slope = zeros(3), zeros(3)
    hvp_and_gradient!(product, slope, prod, x, [1.0, 0, 0])
    @test (product, slope) == ([0, 3, 2], [6, 3, 2])
    hvp!(product, prod, x, [0, 1.0, 0])
    @test product == [3, 0, 1]
    @test chunkedonehot(x, Val(2)) == (([1, 0, 0], [0, 1, 0]), ([0, 0, 1],))
end

@testset "results and arguments without floats" begin
    @test autodiff(Forward, length, Duplicated([1.0], [1.0])) == ()
    @test !within_autodiff() && autodiff(ForwardWithPrimal, within_autodiff) == (true,)
    @test autodiff(Reverse, prod, Active((3, 2.0))) == (((0, 3),),)
    @test set_abi(set_err_if_func_written(Reverse), InlineABI) === Reverse
    @test_throws ErrorException autodiff(Forward, sin, Active(1.0))
    # Its type does not tell that nothing in it is mutable.
    boxed(a::Float64) = Some{Any}(a)
    @test_throws "use Active" autodiff(Reverse, s -> something(s)::Float64, Duplicated(boxed(1.0), boxed(0.0)))
    directions() = (1.0, 2.0)
    @test BatchDuplicatedFunc{Float64,2,typeof(directions)}(3.0) === BatchDuplicated(3.0, (1.0, 2.0))
end

@testset "floats that are only copied" begin
    function spread!(y::Vector, a::Real)
        Threads.@threads for i in eachindex(y)
            y[i] = a
        end
    end
    @test autodiff(Reverse, spread!, Const, Duplicated(zeros(2), [1.0, 2.0]), Active(5.0)) == ((nothing, 3),)
    move!(to::Vector, from::Vector) = foreach(i -> to[i] = from[i], eachindex(to))
    from = Duplicated([(1.0, 7), (2.0, 8)], [(1.0, 0), (1.0, 0)])
    autodiff(Reverse, move!, Const, Duplicated([(0.0, 0), (0.0, 0)], [(3.0, 0), (4.0, 0)]), from)
    @test first.(from.dval) == [4, 5]
end

@testset "Jacobians of tuples and structs" begin
    @test jacobian(Forward, x -> (product=prod(x), twice=2x), [2.0, 3.0]) == ([(product=3, twice=[2, 0]), (product=2, twice=[0, 2])],)
    @test gradient(Forward, t -> [t[1] * t[2], t[2]], (2.0, 3.0)) == (([3, 0], [2, 1]),)
    @test jacobian(Reverse, p -> [p.a * p.b, p.b], (a=2.0, b=3.0)) == ([(a=3, b=2), (a=0, b=1)],)
    @test_throws "no Jacobian in this mode" jacobian(Reverse, a -> (a, a), 1.0)
end

@testset "make_zero!" begin
    inner = [1.0]
    shadow = [(a=2.0, n=3, x=inner), (a=1.0, n=4, x=inner)]
    @test make_zero!(shadow) === nothing
    @test shadow == [(a=0, n=3, x=[0]), (a=0, n=4, x=[0])] && shadow[1].x === inner
    @test_throws "cannot be changed" make_zero!((1.0, inner))
    remake_zero!((1.0, fill!(inner, 1)))
    @test inner == [0]
end

cubes(y::Vector) = sum(a -> a^3, y)
function slope_by_autodiff(x::Vector)
    dx = ones(length(x))
    by_scale = autodiff(Reverse, (y, a) -> a * cubes(y), Active, Duplicated(x, dx), Active(x[1]))[1][2]
    return dx, by_scale
end

@derivatives (x=[0.7, 1.3, 2.1],) begin
    gradient(Reverse, cubes, x)[1]
    Tuple(gradient(ReverseWithPrimal, a -> x[1] * a^2 + x[2] * a, x[1]))
    gradient(Forward, y -> dot(y, x) * y[1], x)[1]
    slope_by_autodiff(x)
    jacobian(Reverse, a -> sin.(a .* x), x[2])[1]
    autodiff(ForwardWithPrimal, y -> y * y[2], Duplicated(x, 2x))
    autodiff(Forward, a -> (sin.([1, 2] .* a), [x[2], 3.0]), Duplicated(x[1], 1.0))
end

@testset "inside a derivative" begin
    # The inner derivative is by its own argument alone.
    @test gradient(Reverse, x -> x * gradient(Reverse, y -> x + y, x)[1], 2.0) == (1,)
    @test autodiff(Forward, a -> autodiff(Forward, b -> [a, 3.0], Duplicated(a, 1.0))[1] .+ a, Duplicated(2.0, 1.0)) == ([1, 1],)
    @test autodiff(Forward, a -> autodiff(Forward, b -> [1, 2] .* b^3, Duplicated(a, 1.0))[1], Duplicated(2.0, 1.0)) == ([12, 24],)
    @test occursin("third order", refusal_of(() -> hessian(x -> gradient(Reverse, y -> y^4, x)[1], 1.0)))
    @test occursin("cannot resize", refusal_of(() -> gradient(Reverse, x -> gradient(Reverse, y -> sum(push!(y, y[1])), [x])[1][1], 1.0)))
end

@testset "Enzyme's threaded loops" begin
    function weighted!(x::Vector, w::Vector)
        Ligase.pmap((k, y) -> y[k] *= y[k], length(x), x)
        Ligase.@parallel x w for i in 2:length(x)
            i == 3 && continue
            x[i] *= w[i]
        end
        return sum(x)
    end
    @test weighted!([1.0, 2, 3], [5.0, 6, 7]) == 34
    @test gradient(Reverse, weighted!, [1.0, 2, 3], [5.0, 6, 7]) == ([2, 24, 6], [0, 4, 0])
    @test_throws "for loop" @macroexpand Ligase.@parallel x x + 1
end

@testset "Float16" begin
    function curve(x::Real, y::Real)
        sine, cosine = sincos(x)
        return exp(x - 1) * tanh(y) + x^y + log(x) * y^5 + hypot(x, y) + sine * cosine + mod(5x, y + 1)
    end
    for at in ((1.0, 1.0), (0.75, 1.25))
        expected = [differences(curve, at, along) for along in ((1.0, 0.0), (0.0, 1.0))], curve(at...)
        for mode in (ReverseWithPrimal, ForwardWithPrimal)
            (; derivs, val) = gradient(mode, curve, Float16.(at)...)
            @test derivs isa NTuple{2,Float16} && val isa Float16
            @test all(isapprox.((collect(derivs), val), expected; rtol=4e-3))
        end
    end
    @test gradient(Reverse, (a, x) -> a * sum(x), Float16(2), [1.0, 3.0]) == (4, [2, 2])
    @test hvp(a -> a^3, Float16(2), Float16(1)) === Float16(12)
    @test autodiff(Forward, Float16, BatchDuplicated(1.0, (2.0, 3.0)))[1] === (var"1"=Float16(2), var"2"=Float16(3))
    @test_throws "whole argument" gradient(Reverse, prod, Float16.((1, 2)))
    function kept(case::Symbol, x::Float64)
        a = Float16(x)
        case == :pair && return Float64(@noinline(identity(Ref((a, 2a))))[][2])
        case == :box && return Float64(@noinline(identity(Any[a]))[1]::Float16)
        case == :bits && return Float64(nextfloat(a))
        return Float64(sum(range(a, 3a, 4)))
    end
    @testset "$case" for case in (:pair, :box, :bits, :range)
        @test occursin("active Float16", refusal_of(() -> gradient(Reverse, kept, Const(case), 0.75)))
    end
    @test occursin("active Float16", refusal_of(() -> gradient(Reverse, x -> x > 0 ? Float16(x) : x, 1.0)))
    @test gradient(Reverse, (a, w) -> a * sum(2w), Float16(3), Const(Float16[1, 2])) == (6, nothing)
end
