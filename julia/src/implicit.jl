# `root` and `fixed_point`: values that are defined by an equation, and take their derivatives from it.

"`x` with an `Array` for each array that does not store all its entries, so that its floats are those entries."
dense(x::Any) = x
dense(x::AbstractArray{<:Inexact}) = stores_all(typeof(x)) ? x : copyto!(Array{eltype(x)}(undef, size(x)), x)
dense(x::Union{Tuple,NamedTuple}) = map(dense, x)

"`f(x, p) = 0`, or if `is_step` then `x - f(x, p) = 0`, for unknowns like `shape`."
struct Equation{is_step,F,X,P}
    f::F
    shape::X
    p::P
end
Equation{is_step}(f::F, shape::X, p::P) where {is_step,F,X,P} = Equation{is_step,F,X,P}(f, shape, p)

caller_of(::Equation{is_step}) where {is_step} = is_step ? "fixed_point" : "root"

function check_count(equation::Equation, returned::Int, unknowns::Int)
    returned == unknowns ||
        throw(DimensionMismatch(lazy"$(caller_of(equation)): the function returns $returned floats for $unknowns unknowns"))
    return nothing
end

"The residual, from the floats of the unknowns."
function (equation::Equation{is_step})(x::Vector{Float64}) where {is_step}
    r = flatten(dense(equation.f(rebuild(equation.shape, x), equation.p)))
    check_count(equation, length(r), length(x))
    for i in 1:length(r)*is_step
        r[i] = x[i] - r[i]
    end
    return r
end

## The Jacobian by the unknowns

"Runs `f` with the memory of a snapshot as it was then. A reverse sweep comes when that may have been overwritten."
function in_the_past(f::F, past::Union{Snapshot,Nothing}) where {F}
    (past === nothing || is_unchanged(past)) && return f()
    present = Snapshot(past.reached)
    rewind!(past)
    try
        return f()
    finally
        rewind!(present)
    end
end

struct ResidualJacobian{E<:Equation} <: Products
    equation::E
    x::Vector{Float64}
    r::Vector{Float64}
    past::Union{Snapshot,Nothing}
end

write_residual!(r::Vector{Float64}, x::Vector{Float64}, equation::Equation) = (copyto!(r, equation(x)); nothing)

function multiply!(product::Vector{Float64}, (; equation, x, r, past)::ResidualJacobian, direction::Vector{Float64}, is_transposed::Bool)
    fill!(product, 0)
    dr, dx = is_transposed ? (copy(direction), product) : (product, direction)
    # A dynamic call, so that Julia compiles only the mode that is used.
    mode = Base.inferencebarrier(is_transposed ? Reverse : Forward)
    return in_the_past(() -> autodiff(mode, write_residual!, Const, Duplicated(r, dr), Duplicated(x, dx), Const(equation)), past)
end

"What the user's `factor` has returned."
struct GivenFactors{F} <: Factors
    factors::F
    past::Snapshot
end

function divide!((; factors, past)::GivenFactors, b::Vector{Float64}, is_transposed::Bool)
    in_the_past(past) do
        solved = is_transposed ? factors' \ copy(b) : factors \ copy(b)
        length(solved) == length(b) ||
            throw(DimensionMismatch("the linear solver returns $(length(solved)) floats for $(length(b)) unknowns"))
        copyto!(b, solved)
    end
    return nothing
end

jacobian_of(equation::Equation, ::Nothing, x::Vector{Float64}) =
    ResidualJacobian(equation, copy(x), zero(x), length(x) > LARGEST_DIRECT ? Snapshot(Any[equation]) : nothing)
jacobian_of(::Equation, factors::Some, ::Vector{Float64}) = GivenFactors(something(factors), Snapshot(Any[something(factors)]))

"The machine precision of the coarsest float of `x`."
precision_of(::Union{T,Array{T}}) where {T<:Inexact} = Float64(eps(real(T)))
precision_of(x::Any) = Float64(maximum(eps ∘ typeof, floats_of(x); init=eps()))

"How far the result of a solver may be from the root, by default."
usual_tolerance(x::Any) = precision_of(x) > eps() ? 1e-3 : 1e-5

"The solution that an equation has for its shape, with the derivatives that the equation gives it."
with_derivatives(equation::Equation, ::Union{Float64,Nothing}, ::F) where {F} = equation.shape
@typed_overlay function with_derivatives(equation::Equation, tolerance::Union{Float64,Nothing}, factor::F) where {F}
    (; shape, p) = equation
    x = map(detach, flatten(shape))
    factors = factor === nothing ? nothing : Some{Any}(call_solver(factor, rebuild(shape, x), p))
    describe(monitor::Monitor, x::Vector{Float64}, r::Vector{Float64}) =
        describe_system(monitor, jacobian_of(equation, factors, x), caller_of(equation), x, r, @something tolerance usual_tolerance(shape))
    return rebuild(shape, newton_steps!(x, equation, describe))
end

## root

function checked_unknowns(caller::String, x::Any)
    holds_floats(typeof(x)) || throw(ArgumentError("$caller: the unknowns are floats, or arrays, tuples or structs of them, and not $(describe(x))"))
    return dense(x)
end

checked_tolerance(::Nothing) = nothing
checked_tolerance(tolerance::Real) =
    tolerance > 0 ? Float64(ignore_derivatives(tolerance)) : throw(ArgumentError(lazy"a tolerance is positive, and not $tolerance"))

run_solver(solve::S, p::Any) where {S} = checked_unknowns("root", solve(p))

"The same, in memory that the solver does not keep."
own_solution(solve::S, p::Any) where {S} = (x = run_solver(solve, p); rebuild(x, flatten(x)))

"""
    Ligase.root(residual, solve, p; tolerance, factor)

Returns `solve(p)`, with the derivatives of the `x` for which `residual(x, p)` is zero. Julia runs `solve` as it is, so it may
be any code. `x` is a float, or an array, a tuple or a struct of them, and the residual has as many floats. Derivatives pass through
`p`, and through all that `residual` captures.

A derivative throws if Newton's correction to `x` is beyond `tolerance`, relative to the largest unknown or to 1. That
is `1e-5` by default, or `1e-3` in `Float32`.

`factor(x, p)` may return the residual's Jacobian by `x`, or a factorisation of it: any `F` with `F \\ b` and `F' \\ b` for a
vector `b` of all the floats.
"""
root(residual::R, solve::S, p::Any; tolerance::Union{Real,Nothing}=nothing, factor::F=nothing) where {R,S,F} =
    find_root(residual, solve, p, checked_tolerance(tolerance), factor)

find_root(::R, solve::S, p::Any, ::Union{Float64,Nothing}, ::F) where {R,S,F} = run_solver(solve, p)
@typed_overlay find_root(residual::R, solve::S, p::Any, tolerance::Union{Float64,Nothing}, factor::F) where {R,S,F} =
    with_derivatives(Equation{false}(residual, call_solver(own_solution, solve, p), p), tolerance, factor)

## fixed_point

"When an iteration ends, as `include/ligase/convergence.h` has it."
@kwdef mutable struct Iteration
    "The relative change at which it ends, and the precision of the unknowns."
    const tolerance::Float64
    const precision::Float64
    const most_steps::Int
    steps::Int = 0
    step_of_least::Int = 0
    least_change::Float64 = Inf
    largest_size::Float64 = 0
    has_converged::Bool = false
end

"Takes note of a step from `x` to `next`, and returns whether another is due."
function goes_on!(it::Iteration, x::Vector{Float64}, next::Vector{Float64})
    size, change = 0.0, 0.0
    for i in eachindex(x, next)
        size, change = max(size, abs(next[i])), max(change, abs(next[i] - x[i]))
    end
    it.steps += 1
    isfinite(change) || return false
    # A solution of zero has no size of its own.
    it.largest_size = max(it.largest_size, size)
    size += it.precision * it.largest_size
    change < it.least_change && ((it.least_change, it.step_of_least) = (change, it.steps))
    # A slow iteration takes many steps to show its progress through the noise.
    has_stalled = it.steps - it.step_of_least > 10 + it.steps ÷ 10
    it.has_converged = change <= it.tolerance * size || has_stalled && change <= 4096 * it.precision * size
    return !it.has_converged && it.steps < it.most_steps
end

"Takes a step from `x` to `next`, and returns whether another is due. The step gets the equation's shape, and may change it."
function take_step!(it::Iteration, equation::Equation, x::Vector{Float64}, next::Vector{Float64})
    copyto!(x, next)
    y = dense(equation.f(refill!(equation.shape, x), equation.p))
    check_count(equation, flat_length(y), length(x))
    write_floats!(Cursor(next), y)
    return goes_on!(it, x, next)
end

function take_last_steps!(it::Iteration, equation::Equation, x::Vector{Float64}, next::Vector{Float64})
    while take_step!(it, equation, x, next) end
    return nothing
end

"""
In a derivative the collector is paused. Once the steps have allocated so many bytes there, the rest run as code that Ligase
has compiled, which uses the arrays of one step again in the next.
"""
const MOST_GARBAGE = 2^28

as_floats(x::Union{Number,AbstractArray{<:Number}}) = float(x)
as_floats(x::Union{Tuple,NamedTuple}) = map(as_floats, x)
as_floats(x::Any) = x

function iterate_to_end(step::S, start::Any, p::Any, tolerance::Union{Float64,Nothing}, most_steps::Int, is_paused::Bool) where {S}
    # The first step tells the type of the unknowns.
    given = checked_unknowns("fixed_point", as_floats(start))
    x = flatten(given)
    first = checked_unknowns("fixed_point", step(rebuild(given, x), p))
    next = flatten(first)
    equation, precision = Equation{true}(step, rebuild(first, next), p), precision_of(first)
    check_count(equation, length(next), length(x))
    it = Iteration(; tolerance=something(tolerance, precision), precision, most_steps)
    is_due, allocated = goes_on!(it, x, next), Base.gc_bytes()
    while is_due && !(is_paused && Base.gc_bytes() - allocated > MOST_GARBAGE)
        is_due = take_step!(it, equation, x, next)
    end
    is_due && Base.inferencebarrier(autodiff)(Forward, take_last_steps!, Const, map(Const, (it, equation, x, next))...)
    it.has_converged || error("fixed_point: the iteration has not converged after $(it.steps) steps")
    return rebuild(first, next)
end

"""
    Ligase.fixed_point(step, start, p; tolerance, most_steps=1_000_000, factor)

Repeats `x = step(x, p)` from `start` until `x` no longer changes, and returns it with the derivatives of that fixed point.
They pass through `p` and all that `step` captures, and not through `start`. Only one step is taped.

The steps end when the change is within `tolerance` of the largest unknown, and by default at rounding. It is an error if
`most_steps` do not suffice, or if an unknown is not finite. `factor` is as for [`root`](@ref), with the residual `x - step(x, p)`.
"""
function fixed_point(step::S, start::Any, p::Any; tolerance::Union{Real,Nothing}=nothing, most_steps::Integer=1_000_000,
                     factor::F=nothing) where {S,F}
    most_steps >= 1 || throw(ArgumentError(lazy"fixed_point needs at least 1 step, and not $most_steps"))
    return find_fixed_point(step, start, p, checked_tolerance(tolerance), Int(most_steps), factor)
end

find_fixed_point(step::S, start::Any, p::Any, tolerance::Union{Float64,Nothing}, most_steps::Int, ::F) where {S,F} =
    iterate_to_end(step, start, p, tolerance, most_steps, false)
@typed_overlay find_fixed_point(step::S, start::Any, p::Any, tolerance::Union{Float64,Nothing}, most_steps::Int, factor::F) where {S,F} =
    with_derivatives(Equation{true}(step, call_solver(iterate_to_end, step, start, p, tolerance, most_steps, true), p), Inf, factor)
