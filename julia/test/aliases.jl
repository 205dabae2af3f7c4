# Memory that the function can reach twice.

square_then_sum(x::Array, c::Array) = (x .= x .^ 2; sum(c))
const TWICE = "can reach twice"

@testset "written, in each entry point" begin
    # At ones the write changes no value.
    x = ones(2)
    for run in [() -> gradient(Reverse, square_then_sum, x, Const(x)), () -> gradient(Forward, square_then_sum, x, Const(x)),
                () -> gradient(Reverse, square_then_sum, x, x), () -> jacobian(Reverse, square_then_sum, x, Const(x)),
                () -> hvp(square_then_sum, x, x, Const(x)), () -> hessian(square_then_sum, x, Const(x)),
                () -> autodiff(Reverse, square_then_sum, Duplicated(x, zeros(2)), Duplicated(x, zeros(2))),
                () -> gradient!(Reverse, zeros(2), y -> square_then_sum(y, x), x)]
        @test occursin(TWICE, refusal_of(run))
    end
    x, dx = [1.0, 2.0], zeros(2)
    autodiff(Reverse, square_then_sum, Duplicated(x, dx), Duplicated(x, dx))
    @test dx == [2, 4]
    # Two arrays with one shadow.
    @test occursin(TWICE, refusal_of(() -> autodiff(Reverse, square_then_sum, Duplicated(x, dx), Duplicated(ones(2), dx))))
end

function touch!(how::Symbol, x::Vector{Float64}, (; holder)::NamedTuple)
    c = holder[]
    how == :blas && BLAS.axpy!(x[1], [0.0, 0.0], c)
    how == :copy && copyto!(c, x)
    how == :grow && push!(x, 1.0)
    how == :constant && (c[1] = 1.0)
    return dot(x, c) + sum(reshape(c, 1, 2) * x)
end

@testset "inside structures, and through BLAS" begin
    x = [1.0, 2.0]
    slope(how::Symbol, c::Vector) = gradient(Reverse, touch!, Const(how), x, Const((; holder=Ref(c))))[2]
    for how in (:blas, :copy, :grow, :constant)
        @test occursin(TWICE, refusal_of(() -> slope(how, x)))
    end
    @test occursin(TWICE, refusal_of(() -> slope(:constant, unsafe_wrap(Array, pointer(x), 2))))
    @test slope(:read, x) == [2, 4] && x == [1, 2]
end

@testset "views and reshapes" begin
    fill_second!(a::AbstractVector, b::AbstractVector) = (b .= a .^ 2; dot(a, b))
    A = [1.0 0; 2 0]
    @test gradient(Reverse, fill_second!, view(A, :, 1), view(A, :, 2)) == ([3, 12], [0, 0])
    @test occursin(TWICE, refusal_of(() -> gradient(Reverse, fill_second!, view(A, :, 1), view(A, :, 1))))
    behind!(a::AbstractVector, b::AbstractVector) = (parent(a)[3] = a[1]; b[1])
    @test occursin(TWICE, refusal_of(() -> gradient(Reverse, behind!, view(A, :, 1), view(A, :, 2))))

    # The elements of this vector start within its storage, and those of its shadow do not.
    x = [0.0, 1.0, 2.0]
    popfirst!(x)
    @test gradient(Reverse, t -> square_then_sum(t...), (x, reshape(x, 1, 2)))[1] == ([2, 4], [2 4])
    @test occursin(TWICE, refusal_of(() -> gradient(Reverse, square_then_sum, x, Const(reshape(x, 1, 2)))))
end

mutable struct Problem
    start::Vector{Float64}
    slope::Vector{Float64}
    scale::Float64
end
const PROBLEM = Problem([1.0, 2.0], zeros(2), 3.0)
typed_start::Vector{Float64} = [1.0, 2.0]

@testset "globals" begin
    fit(x::Vector, case::Int) = PROBLEM.scale * length(PROBLEM.start) * x[1]^2 +
                                (case == 1 ? PROBLEM.start[1] : case == 2 ? typed_start[1] : case == 3 ? PROBLEM.slope[1] : 0.0)
    @test gradient(Reverse, fit, PROBLEM.start, Const(0))[1] == [12, 0]
    @test gradient(Reverse, fit, copy(PROBLEM.start), Const(1))[1] == [12, 0]
    # A gradient is by the argument's value, and a shadow belongs to its memory.
    @test gradient(Reverse, fit, PROBLEM.start, Const(1))[1] == gradient(Forward, fit, PROBLEM.start, Const(1))[1] == [12, 0]
    for (x, case) in ((PROBLEM.start, 1), (typed_start, 2))
        @test occursin("through a global", refusal_of(() -> autodiff(Reverse, fit, Duplicated(x, zeros(2)), Const(case))))
    end
    @test occursin("through a global", refusal_of(() -> autodiff(Forward, fit, Duplicated(PROBLEM.start, ones(2)), Const(1))))
    @test_throws DifferentiationError gradient(Reverse, x -> (x[1] *= 2; PROBLEM.start[1]), PROBLEM.start)
    @test PROBLEM.start == [1, 2]

    into_problem(case::Int) = autodiff(Reverse, fit, Duplicated([1.0, 2.0], PROBLEM.slope), Const(case))
    into_problem(0)
    @test PROBLEM.slope == [12, 0]
    @test occursin("a new shadow", refusal_of(() -> into_problem(3)))
end

const SPARE = zeros(2)

@testset "scratch beside an alias" begin
    x = [1.0, 2.0]
    function spared(y::Vector, c::Vector, scratch::Vector, is_dynamic::Bool)
        scratch .= y .* c
        return is_dynamic ? invokelatest(() -> sum(abs2, SPARE))::Float64 : sum(abs2, scratch)
    end
    slope(is_dynamic::Bool) = gradient(Reverse, spared, x, Const(x), Const(SPARE), Const(is_dynamic))[1]
    @test slope(false) == [2, 16]
    @test slope(true) == slope(false)
end

@testset "a gradient keeps the keys that its argument loses" begin
    @test gradient(Reverse, table -> pop!(table, 1) * table[2], Dict(1 => 2.0, 2 => 3.0)) == (Dict(1 => 3.0, 2 => 2.0),)
end

@testset "shadows that are arguments" begin
    x, y = [1.0, 2.0], [3.0, 4.0]
    @test_throws "its own shadow" Duplicated(x, x)
    @test_throws "its own shadow" autodiff(Forward, t -> dot(t...), Duplicated((x, y), (x, zeros(2))))
    @test_throws "its own shadow" gradient!(Reverse, x, sum, x)
    @test_throws "shares memory" autodiff(Reverse, square_then_sum, Duplicated(x, y), Duplicated(y, zeros(2)))
    @test_throws "Ptr{Float64} cannot have" autodiff(Forward, unsafe_load, Duplicated(pointer(x), pointer(y)))
    @test_throws "cannot have a derivative" make_zero(reinterpret(Float64, zeros(UInt8, 8)))
    @test_throws "convert it with float" gradient(Reverse, abs2, 1 + 2im)
    @test x == [1, 2]
end
