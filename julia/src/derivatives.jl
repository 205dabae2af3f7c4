# Gradients, Jacobians and Hessians, from one sweep or several.

"An argument of `gradient` or `jacobian` that is not `Const`."
struct Varied{T} <: Annotation{T}
    val::T
end

vary(x::Const) = x
vary(x::Annotation) = throw(ArgumentError("pass the argument itself, or Const(x); $(nameof(typeof(x))) is for autodiff"))
function vary(x::Any)
    x isa Union{Number,AbstractArray{<:Number},Tuple{Number,Vararg{Number}}} && !holds_floats(typeof(x)) &&
        throw(ArgumentError("cannot differentiate by $(describe(x)); convert it with float, or mark it Const"))
    # A range could not hold the derivatives by its elements.
    return Varied(x isa AbstractRange ? collect(x) : x)
end

"The parts of the call `f(arguments...)`, that call, and its active values."
function prepare(role::Val, f::Any, arguments::Tuple)
    parts = (f isa Const ? f : Const(f), map(vary, arguments)...)
    call, varied = separate(role, parts)
    return parts, call, map(primal_of, varied)
end

function answer(::Mode{with_primal}, parts::Tuple, derivatives::Tuple, value::Any) where {with_primal}
    derivs = Base.tail(scatter(parts, derivatives))
    return with_primal ? (; derivs, val=value) : derivs
end

"For each of several runs, since the function may write to its arguments."
fresh_copy(values::Tuple) = map_floats(identity, values)

"The floats that `map_floats` visits."
function floats_of(x::Any)
    floats = AnyFloat[]
    map_floats(a -> (push!(floats, a); a), x)
    return floats
end

"What two runs must agree on in their values."
comparable(value::Any) = value isa Union{Inexact,Array{<:Inexact}} ? value : floats_of(value)

"The lanes of a sweep that is one of several."
const WIDTH = Val(8)

"""
Runs `sweep_along(lanes)` until it has seen `direction(k)` for each `k` up to `count`. Returns the
last value that it gave, and its result for each direction.
"""
function in_batches(sweep_along::F, direction::D, count::Int, ::Val{W}) where {F,D,W}
    W isa Int && W >= 1 || throw(ArgumentError("chunk is Val(n) for a positive number of directions, and not Val($W)"))
    batch(first::Int, width::Val) = sweep_along(ntuple(lane -> direction(first + lane - 1), width))
    sweeps = count <= 1 ? [batch(1, Val(1))] : [batch(first, Val(W)) for first in 1:W:count]
    all(sweep -> is_same_value(comparable(sweep[1]), comparable(first(sweeps)[1])), sweeps[2:end]) || unrepeatable()
    return last(sweeps)[1], resize!([result for (_, lanes) in sweeps for result in lanes], count)
end

"`in_batches` of a `sweep` of `call` for each float of `actives`, with the results split by active value."
function along_each_float(sweep::F, call::Call, actives::Tuple, is_strong_zero::Bool, chunk::Val{W}) where {F,W}
    counts = map(count_floats, actives)
    total = sum(counts; init=0)
    series = runs_on_copies(total > W, (call, actives), is_strong_zero)
    starts = cumsum(counts) .- counts
    unit(k::Int) = map((x, start) -> with_floats(i -> start + i == k, x), actives, starts)
    value, results = in_batches(lanes -> sweep(call, actives, lanes, series), unit, total, chunk)
    return value, map((start, count) -> results[start.+(1:count)], starts, counts)
end

"""
    gradient(Reverse, f, arguments...) -> Tuple
    gradient(Forward, f, arguments...) -> Tuple

The gradient of the real function `f` by each argument, with that argument's type and structure,
or `nothing` for a [`Const`](@ref) one. For a complex number it is d/dRe + i d/dIm. With
`ReverseWithPrimal` or `ForwardWithPrimal` the result is `(; derivs, val)`.

Reverse mode runs `f` once. Forward mode runs it on copies of the arguments, for each of their floats,
and each time from the same state. It takes `chunk=Val(8)` of those in one run, and gives the
[`jacobian`](@ref) if `f` returns an array, a tuple or a struct.
"""
function gradient(mode::ReverseMode, f::F, arguments::Vararg{Any,N}) where {F,N}
    parts, call, actives = prepare(Val(:seeded), f, arguments)
    value, (gradients,) = reverse_once(mode, call, actives, (map(make_zero, actives),), false)
    check_scalar(value)
    return answer(mode, parts, gradients, value)
end

function gradient(mode::ForwardMode, f::F, arguments::Vararg{Any,N}; chunk::Val=WIDTH) where {F,N}
    parts, call, actives = prepare(Val(:tangent), f, arguments)
    value, slopes = along_each_float(forward_sweep, call, actives, mode.is_strong_zero, chunk)
    (value isa Array || is_record(value)) && return answer(mode, parts, jacobians(value, actives, slopes), value)
    check_scalar(value)
    return answer(mode, parts, map(gradient_like, actives, slopes), value)
end

"The gradient by `x`, from the slope along each of its floats."
gradient_like(x::Any, slopes::Vector) = with_floats(k -> slopes[k] isa AnyFloat ? slopes[k] : 0, x)

"""
    gradient!(Reverse, dx, f, x) -> (dx,)

Overwrites the array `dx` with the gradient of `f` at `x`.
"""
function gradient!(mode::ReverseMode{with_primal}, dx::AbstractArray, f::F, x::AbstractArray) where {with_primal,F}
    shadowed = Duplicated(x, dx)
    Base.mightalias(x, dx) && throw(ArgumentError("the gradient would overwrite the argument; give it an array of its own"))
    map!(make_zero, dx, x)
    _, value = autodiff(WithPrimal(mode), f, Active, shadowed)
    return with_primal ? (; derivs=(dx,), val=value) : (dx,)
end

const Numbers{T} = Union{T,AbstractArray{<:T}}

"Whether `x` is a `T`, or an array that stores one for each of its entries."
are_numbers(x::Any, ::Type{T}) where {T} = x isa Union{T,SubArray{<:T,<:Any,<:Array}} || x isa AbstractArray{<:T} && stores_all(typeof(x))
stores_all(::Type{A}) where {A<:AbstractArray} = A <: Array

"The function `f`, with a plain array for any other that it returns."
struct Plain{F}
    f::F
end
function (plain::Plain)(arguments::Vararg{Any,N}) where {N}
    y = plain.f(arguments...)
    return y isa Array || !(y isa AbstractArray) ? y : copyto!(Array{eltype(y)}(undef, size(y)), y)
end

"The function `f`, writing to its first argument."
struct Into{F}
    f::F
end
function (into::Into)(output::Array, arguments::Vararg{Any,N}) where {N}
    y = into.f(arguments...)
    size(y) == size(output) || throw(DimensionMismatch("the function's result has changed its size"))
    copyto!(output, y)
    return nothing
end

"Whether `x` is a tuple or a struct with floats, which a Jacobian takes as one entry."
is_record(x::Any) = !(x isa Union{Number,AbstractArray}) && holds_floats(typeof(x))

"Throws unless a Jacobian of `y` by `x` can be laid out from its columns, or else from its rows."
function check_jacobian(y::Any, x::Any, is_by_columns::Bool)
    if are_numbers(y, Inexact) && are_numbers(x, Inexact)
        eltype(y) <: Complex && eltype(x) <: Complex && throw(ArgumentError(
            "a complex function of complex numbers need not have a complex Jacobian; return its real and imaginary parts"))
        return nothing
    end
    fits = is_by_columns ? (are_numbers(x, Float) || x isa Tuple{Vararg{Float}}) && (is_record(y) || are_numbers(y, Inexact)) ||
                           y isa Float && is_record(x) :
                           are_numbers(y, Float) && is_record(x)
    fits || throw(ArgumentError(
        "there is no Jacobian in this mode for a function that takes $(describe(x)) and returns $(describe(y)); a Jacobian needs floats " *
        "or arrays of them, but forward mode may return a tuple or a struct, and reverse mode may take one"))
    return nothing
end

"The array of `entry(i, j)` for each index of `y` and of `x`, or one number if both are numbers."
function tabulate(entry::F, y::Numbers{Inexact}, x::Numbers{Inexact}) where {F}
    table = promote_type(eltype(y), eltype(x))[entry(i, j) for i in 1:length(y), j in 1:length(x)]
    return y isa Number && x isa Number ? only(table) : reshape(table, size(y)..., size(x)...)
end

"For each entry of `x`, the rank of its float, or of its two, among those that `map_floats` visits."
ranks(x::Numbers{Inexact}) = with_floats(identity, x)

"What `part` gives for a rank. For the two of a complex number, that is its real and imaginary part."
at_rank(part::F, rank::Real) where {F} = part(Int(rank))
at_rank(part::F, rank::Complex) where {F} = part(Int(real(rank))) + im * part(Int(imag(rank)))

function from_columns(y::Numbers{Inexact}, x::Numbers{Inexact}, columns::Vector)
    rank = ranks(x)
    return tabulate((i, j) -> at_rank(k -> columns[k][i], rank[j]), y, x)
end

"A derivative in the place of each float of `x`, from a list of them by rank."
arrange(x::Numbers{Float}, derivatives::Vector) = x isa Number ? only(derivatives) : map(rank -> derivatives[Int(rank)], Array(ranks(x)))
arrange(::NTuple{N,Float}, derivatives::Vector) where {N} = ntuple(k -> derivatives[k], Val(N))

function jacobians(y::Any, actives::Tuple, columns::Tuple)
    foreach(x -> check_jacobian(y, x, true), actives)
    table(x::Any, of_x::Vector) =
        !is_record(x) && !is_record(y) ? from_columns(y, x, of_x) : y isa Float ? gradient_like(x, of_x) : arrange(x, of_x)
    return map(table, actives, columns)
end

"""
    jacobian(Forward, f, arguments...) -> Tuple
    jacobian(Reverse, f, arguments...) -> Tuple

The Jacobian of `y = f(arguments...)` by each argument `x`, of size `(size(y)..., size(x)...)`, or
`nothing` for a [`Const`](@ref) one. Both are floats or arrays of them, and one may be complex.
In forward mode `y` may be a tuple or a struct, and the Jacobian then has a tangent of `y` in the place of each
float of `x`. In reverse mode `x` may be one, and it has a gradient by `x` in the place of each float of `y`.

`f` runs on copies of the arguments: in forward mode for each of their floats, and in reverse mode
for each of the result's. Each run starts from the same state, random generators included, and
serves `chunk=Val(8)` of those floats.
"""
function jacobian(mode::ForwardMode, f::F, arguments::Vararg{Any,N}; chunk::Val=WIDTH) where {F,N}
    parts, call, actives = prepare(Val(:tangent), Plain(primal_of(annotate(f))), arguments)
    y, columns = along_each_float(forward_sweep, call, actives, mode.is_strong_zero, chunk)
    return answer(mode, parts, jacobians(y, actives, columns), y)
end

function jacobian(mode::ReverseMode, f::F, arguments::Vararg{Any,N}; chunk::Val=WIDTH, n_outs::Union{Val,Nothing}=nothing) where {F,N}
    plain = Plain(primal_of(annotate(f)))
    parts, call, actives = prepare(Val(:constant), plain, arguments)
    # A plain call tells the result's size.
    series = runs_on_copies(true, (call, actives), mode.is_strong_zero)
    y = apply(call.parts, fresh_copy(actives))
    series.runs += 1
    foreach(x -> check_jacobian(y, x, false), actives)
    n_outs in (nothing, Val(size(y))) || throw(DimensionMismatch("n_outs is $n_outs, and the function returns $(describe(y))"))
    output = collect(y)
    push!(series.kept, output)
    _, writing, operands = prepare(Val(:constant), Into(plain), (output, arguments...))
    seed(k::Int) = (with_floats(==(k), output), map(make_zero, actives)...)
    sweep(lanes::Tuple) = (shadows = reverse_sweep(writing, operands, lanes, series)[2]; (copy(output), shadows))
    written, rows = in_batches(sweep, seed, count_floats(output), chunk)
    rank = ranks(output)
    table(a::Int) = is_record(actives[a]) ? arrange(y, [row[1+a] for row in rows]) :
                    tabulate((i, j) -> at_rank(k -> rows[k][1+a][j], rank[i]), y, actives[a])
    tables = ntuple(table, Val(length(actives)))
    return answer(mode, parts, tables, y isa Number ? only(written) : written)
end

"""
    hvp(f, x, v, constants...)

The product of the Hessian of the real function `f(x, constants...)` with `v`, for about three
times the cost of its gradient. `v` and the result have the type and structure of `x`. Each of
`constants` is [`Const`](@ref).
"""
hvp(f::F, x::Any, v::Any, constants::Vararg{Const,N}) where {F,N} = first(hvp_and_gradient(f, x, v, constants...))

"The results of [`hvp`](@ref) and of [`gradient`](@ref), and the function's value, from one run."
function hvp_and_gradient(f::F, x::Any, v::Any, constants::Vararg{Const,N}) where {F,N}
    check_shapes(x, v)
    _, call, actives = prepare(Val(:seeded), f, (x, constants...))
    value, ((product,),), (slope,) = second_sweep(call, actives, (fresh_copy((v,)),), Series(; is_copied=true))
    check_scalar(value)
    return product, slope, value
end

"Writes the result of [`hvp`](@ref) to the array `product`."
hvp!(product::AbstractArray, f::F, x::Any, v::Any, constants::Vararg{Const,N}) where {F,N} =
    (copy!(product, hvp(f, x, v, constants...)); nothing)

"Writes the result of [`hvp`](@ref) to the array `product`, and the gradient to `slope`."
hvp_and_gradient!(product::AbstractArray, slope::AbstractArray, f::F, x::Any, v::Any, constants::Vararg{Const,N}) where {F,N} =
    (map(copy!, (product, slope), hvp_and_gradient(f, x, v, constants...)[1:2]); nothing)

"""
    hessian(f, x, constants...; chunk)

The Hessian of the real function `f(x, constants...)`, of size `(size(x)..., size(x)...)`. `x` is a
real float or an array of them, and each of `constants` is [`Const`](@ref).

One run of `f` serves `chunk=Val(8)` columns. Eight take about eight times as long to compile as one, and save
about a third of each call. So by default a function that is long, or calls BLAS or LAPACK, runs for each column.
"""
function hessian(f::F, x::Any, constants::Vararg{Const,N}; chunk::Union{Val,Nothing}=nothing) where {F,N}
    are_numbers(x, Float) || throw(ArgumentError(
        "a Hessian needs a real float or an array of them, and this function takes $(describe(x)); use hvp"))
    _, call, actives = prepare(Val(:seeded), f, (x, constants...))
    # A dynamic call, so that Julia compiles this for one width alone.
    width = @something chunk Val(is_large(signature_of((result_box(call, actives), Box(call), Box(actives)))) ? 1 : 8)
    return hessian_in_chunks(call, actives, Base.inferencebarrier(width))::(x isa Number ? typeof(x) : Array{eltype(x),2ndims(x)})
end

function hessian_in_chunks(call::Call, (x,)::Tuple{Any}, chunk::Val)
    value, (columns,) = along_each_float(second_sweep, call, (x,), false, chunk)
    check_scalar(value)
    return from_columns(x, x, map(only, columns))
end

"""
    AutoLigase(; mode=nothing)

The back end for DifferentiationInterface, once that package is loaded. `mode` is [`Forward`](@ref) or
[`Reverse`](@ref), or `nothing` for the better one in each operator.
"""
AutoLigase(; mode::Union{Mode,Nothing}=nothing) = back_end(mode)
back_end(::Any) = error("AutoLigase needs the package DifferentiationInterface; load it with `import DifferentiationInterface`")
