using Ligase
using Ligase: @import_rrule, @inactive, @rule
using LinearAlgebra
using Printf
using Random
using Serialization
using Test

"One number that depends on each part of a value, with a weight of its own."
weigh(x::Real, k::Int=1) = Float64(x) * (1 + k * 7 % 11) / 4
weigh(z::Complex, k::Int=1) = weigh(real(z), k) - weigh(imag(z), k + 3)
weigh(x::Tuple, k::Int=1) = weigh(first(x), k) + weigh(Base.tail(x), k + 1)
weigh(::Tuple{}, ::Int) = 0.0
@noinline function weigh(A::AbstractArray, k::Int=1)
    total = 0.0
    for a in A
        total += weigh(a, k += 1)
    end
    return total
end

widened(x::Any) = x .* 1.0
random_like(x::Number) = randn(typeof(x))
random_like(x::Array) = randn(eltype(x), size(x))

"The slopes of the outputs of `f` along a line, by central differences of fourth order in `Float64`."
function differences(f::Function, at::Tuple, along::Tuple; step::Float64=1e-4)
    value(t::Float64) = f(map((x, dx) -> widened(x) + t * widened(dx), at, along)...)
    return (8 * (value(step) - value(-step)) - (value(2step) - value(-2step))) / 12step
end

"Checks each output of `f`, in both modes, against differences along a random line."
function check_derivatives(f::Function, labels::Vector{String}, at::Tuple)
    is_single = any(x -> real(eltype(x)) == Float32, at)
    agrees(a::Real, b::Real) = is_single ? isapprox(a, b; rtol=2e-4, atol=2e-4) : isapprox(a, b; rtol=1e-8, atol=1e-8)
    along = map(random_like, at)
    values, slopes = f(deepcopy(at)...), differences(f, at, along)
    tangents, primal = autodiff(ForwardWithPrimal, f, map(Duplicated, deepcopy(at), deepcopy(along))...)
    into!(outputs::Vector{Float64}, arguments...) = (copyto!(outputs, f(arguments...)); nothing)
    @testset "$(labels[k])" for k in eachindex(labels)
        @test agrees(primal[k], values[k])
        @test agrees(tangents[k], slopes[k])
        outputs = Duplicated(zero(values), Float64.(eachindex(values) .== k))
        arguments = map(x -> x isa Number ? Active(x) : Duplicated(copy(x), zero(x)), at)
        returned = autodiff(Reverse, into!, Const, outputs, arguments...)[1][2:end]
        gradients = map((x, by_value) -> x isa Active ? by_value : x.dval, arguments, returned)
        @test agrees(outputs.val[k], values[k])
        @test agrees(sum(real.(dot.(gradients, along))), slopes[k])
    end
end

"""
    @derivatives (a = value, b = value) begin
        expression
        ...
    end

Tests the derivative of each expression by all the variables. They share one compilation.
"""
macro derivatives(variables::Expr, cases::Expr)
    expressions = filter(case -> !(case isa LineNumberNode), cases.args)
    labels = [first(string(Base.remove_linenums!(deepcopy(case))), 80) for case in expressions]
    names, values = (getindex.(getfield.(variables.args, :args), i) for i in 1:2)
    steps = (:(outputs[$k] = weigh($case)) for (k, case) in enumerate(expressions))
    f = :(function ($(names...),)
        outputs = zeros($(length(expressions)))
        $(steps...)
        return outputs
    end)
    return esc(:(check_derivatives($f, $labels, ($(values...),))))
end

"A random matrix that is far from singular, and whose LU factorisation needs pivots."
regular(T::Type, n::Int) = circshift(randn(T, n, n) + 2n * I, 1) / n
definite(T::Type, n::Int) = (B = randn(T, n, n); Matrix(Hermitian(B * B' / n + I)))

"The message of the `DifferentiationError` that `f` throws."
refusal_of(f::Function) = (@test_throws DifferentiationError f()).value.message

"The texts of the notes about tests for equality that this process has printed, from the runtime's own list."
function printed_notes()
    texts, note = String[], Ptr{Ptr{UInt8}}(unsafe_load(Ligase.note_list()))
    while note != C_NULL
        push!(texts, unsafe_string(unsafe_load(note, 2)))
        note = Ptr{Ptr{UInt8}}(unsafe_load(note, 1))
    end
    return texts
end

"Any other note fails the file that causes it."
const EXPECTED_NOTES = String[]

"The lines that `f` prints to the standard error stream. Its notes are expected."
function notes_of(f::Function)
    earlier = printed_notes()
    lines = mktemp((path, file) -> (redirect_stderr(f, file); readlines(path)))
    append!(EXPECTED_NOTES, setdiff(printed_notes(), earlier))
    return lines
end
