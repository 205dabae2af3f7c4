# The calls, and the kinds of argument. Each derivative is compared with its exact value.

@testset "autodiff" begin
    f(x::Vector, p::Vector, a::Real) = a * dot(x, x .* p)
    x, p = [1.0, 2.0], [3.0, 5.0]
    dx = [10.0, 20.0]
    @test autodiff(Reverse, f, Active, Duplicated(x, dx), Const(p), Active(2.0)) == ((nothing, nothing, 23.0),)
    @test dx == [22, 60]
    @test autodiff(ReverseWithPrimal, f, Duplicated(x, dx), Const(p), Active(2)) == ((nothing, nothing, 23.0), 46.0)
    arguments = Duplicated(x, [1.0, 0.0]), Const(p), Duplicated(2.0, 1.0)
    @test autodiff(Forward, f, arguments...) == (35.0,)
    @test autodiff(ForwardWithPrimal, f, Duplicated, arguments...) == (35.0, 46.0)
    @test autodiff(ForwardWithPrimal, f, Const, arguments...) == (46.0,)
    @test @inferred(gradient(Reverse, f, x, Const(p), 2.0)) == ([12, 40], nothing, 23)
    @test gradient(ForwardWithPrimal, f, x, Const(p), 2.0) == (derivs=([12, 40], nothing, 23), val=46)

    square!(y::Vector, x::Vector) = (y .= x .^ 2; nothing)
    y, dx = Duplicated(zeros(2), [1.0, 10.0]), zeros(2)
    autodiff(Reverse, square!, Const, y, Duplicated(x, dx))
    @test (y.val, y.dval, dx) == ([1, 4], [0, 0], [2, 40])
    autodiff(Forward, square!, Const, y, Duplicated(x, [1.0, 1.0]))
    @test y.dval == [2, 4]

    @test gradient!(Reverse, dx, sum, x) == ([1, 1],) && dx == [1, 1]
    @test gradient(Reverse, identity, 2.0f0) === (1.0f0,)
    @test gradient(Reverse, (T, a) -> T(a) * T(3), Const(Float32), 2.0) === (nothing, 3.0)
end

struct Model{T}
    weights::Matrix{T}
    bias::NTuple{2,T}
    name::String
end

mutable struct State
    history::Vector{Float64}
    scale::Float64
    const steps::Int
end

@testset "structures, $mode" for mode in (Forward, Reverse)
    energy(m::Model, t::NamedTuple) = sum(m.weights) * m.bias[1] + m.bias[2]^2 * sum(t.parts[2]) + abs2(t.z) * t.n
    model = Model(Float32[1 2; 3 4], (2.0f0, 3.0f0), "a")
    by_model, by_rest = gradient(mode, energy, model, (parts=[[1.0], [2.0, 3.0]], z=1.0 + 2im, n=3))
    @test (by_model.weights, by_model.bias, by_model.name) == (fill(2, 2, 2), (10, 30), "a")
    @test by_rest == (parts=[[0], [9, 9]], z=6 + 12im, n=3)

    A = [1.0 2 3; 4 5 6]
    @test gradient(mode, v -> v[1] * v[2]^2, view(A, 2, 2:3)) == ([36, 60],)

    # The gradient is by the argument as it was, whatever the function does to it.
    function advance!(s::State)
        for _ in 1:s.steps
            push!(s.history, s.scale * s.history[end])
        end
        s.history = 2 * s.history
        return s.scale = s.history[end]
    end
    by_state, = gradient(mode, advance!, State([5.0, 3.0], 2.0, 20))
    @test (by_state.history, by_state.scale) == ([0, 2^21], 120 * 2^19)

    scratch, data = zeros(2), [3.0, 4.0]
    @test gradient(mode, x -> (scratch .= x .* data; dot(scratch, scratch)), [1.0, 2.0]) == ([18, 64],)
end

@testset "inference makes no string out of fields" begin
    @test Base.infer_return_type(Ligase.read_value, (Ligase.Mirror, Ligase.Place, String)) === Union{}
    @test_throws "from its fields" Ligase.construct(String, ())
end

@testset "shadows" begin
    state, tangent = State([3.0], 2.0, 1), State([1.0], 0.0, 1)
    result, = autodiff(Forward, s -> (push!(s.history, s.history[1]^2); (s.scale, s.history')), Duplicated(state, tangent))
    GC.gc(false)
    @test tangent.history == [1, 6] && result[1] == 0 && result[2] == [1 6]

    boxed = Ref{Any}(5.0)
    @test autodiff(Forward, a -> Ref{Any}(boxed[]), Duplicated(1.0, 1.0))[1][] == 0

    scratch = zeros(2)
    @test autodiff(Forward, a -> (scratch .= a^2; (scratch', [scratch])), Duplicated(3.0, 1.0)) == (([6 6], [[6, 6]]),)
    keep!(s::State) = (scratch .= s.scale; s.history = scratch; nothing)
    @test occursin("store a copy", refusal_of(() -> autodiff(Forward, keep!, Duplicated(state, tangent))))

    scaled(w::Vector) = x -> dot(w, x)
    dw = zeros(2)
    autodiff(Reverse, Duplicated(scaled([1.0, 2.0]), scaled(dw)), Active, Const([3.0, 4.0]))
    @test dw == [3, 4]

    x = [1.0, 2.0]
    @test gradient(Reverse, (a, b) -> a[1] * b[2], x, x) == ([2, 0], [0, 1])
    shared = make_zero((x, reshape(x, 1, 2)))
    shared[1][1] = 1
    @test shared[2] == [1 0]
end

@testset "jacobian, $mode" for mode in (Forward, Reverse)
    A, x = randn(3, 10), randn(10)
    by_A, by_x, none = jacobian(mode, (A, x, p) -> (A * x .^ p)', A, x, Const(2))
    @test by_x ≈ reshape(2A .* x', 1, 3, 10)
    @test by_A ≈ [(i == k) * x[j]^2 for _ in 1:1, i in 1:3, k in 1:3, j in 1:10]
    @test none === nothing
    y = zeros(3)
    @test jacobian(mode, x -> mul!(y, A, x), x)[1] ≈ A
    @test jacobian(mode, t -> [cis(t), t], 0.0) == ([im, 1],)
end

@testset "bad input" begin
    x = ones(2)
    @test_throws DimensionMismatch Duplicated(x, ones(3))
    @test_throws DimensionMismatch Duplicated(view(x, 1:1), view(x, 2:2))
    @test_throws "make_zero" Duplicated(x, ones(Float32, 2))
    @test_throws DimensionMismatch autodiff(Reverse, t -> t[1][1], Duplicated((x,), (ones(1),)))
    @test_throws "wrap each argument" autodiff(Reverse, sum, x)
    @test_throws "cannot be Active" autodiff(Reverse, sum, Active(x))
    @test_throws "use Active" autodiff(Reverse, sin, Duplicated(1.0, 0.0))
    @test_throws "for reverse mode" autodiff(Forward, sin, Active(1.0))
    @test_throws "convert it with float" gradient(Reverse, sum, [1, 2])
    @test_throws "Float16" gradient(Reverse, sum, Float16[1])
    @test_throws "returns a real number" gradient(Reverse, identity, x)
    @test_throws "returns a real number" autodiff(Reverse, identity, Duplicated(x, zero(x)))
    @test_throws MethodError gradient(Reverse, sin, x)
    @test_throws "complex Jacobian" jacobian(Reverse, conj, 1.0im)
end

@testset "setup" begin
    @test_throws "this is Julia 1.11.6" Ligase.check_platform(v"1.11.6")
    @test_throws "this is Julia 1.13.0" Ligase.check_platform(v"1.13.0")
    @test_throws "aarch64" Ligase.check_platform(VERSION, "aarch64-linux-gnu")
    checkout, prefix = mktempdir(), mktempdir()
    find() = Ligase.find_plugin(; checkout, prefixes=[prefix])
    create(folder::String) = touch(joinpath(mkpath(folder), "Ligase.so"))
    withenv("LIGASE_PLUGIN" => nothing, "LIGASE_BUILD_DIR" => nothing, "PKG_CONFIG_PATH" => nothing, "PKG_CONFIG_LIBDIR" => prefix) do
        @test_throws "Ligase.install()" find()
        @test create(joinpath(prefix, "lib")) == find()
        @test create(joinpath(checkout, "build", "lib")) == find()
        chosen = create(prefix)
        @test withenv(find, "LIGASE_PLUGIN" => chosen) == chosen
        @test_throws "not a file" withenv(find, "LIGASE_PLUGIN" => checkout)
        @test_throws "LIGASE_CLANG" Ligase.find_clang(chosen)
    end
end
