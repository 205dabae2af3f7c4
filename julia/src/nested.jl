# `gradient` and `autodiff` in a function that is itself differentiated.
#
# They become requests of the plugin's, which it answers before the outer one.
# `lib/Julia/InnerRequests.cpp` turns each call of the two roots into one.

"""
Calls the function. The request has `shadows` for the shadow of `actives`, and `seed` for that of
`result`.
"""
@noinline ligase_reverse_root(call::Box, actives::Ref, shadows::Ref, result::R, seed::R) where {R} = run_inner(call, actives, result)
@noinline ligase_forward_root(call::Box, actives::Ref, shadows::Ref, result::R, seed::R) where {R} = run_inner(call, actives, result)

"The result of a forward root, with its floats."
mutable struct Flattened{T}
    value::T
    floats::Vector{Float64}
    Flattened{T}() where {T} = new{T}()
end
Base.setindex!(result::Flattened, value::Any) = (result.value = value; result.floats = flatten(value))

"A shadow that the plugin has made lacks its sizes. That of a constant is null, or the constant itself."
function tangents_of(result::Flattened, shadow::Flattened)
    tangents = zeros(length(result.floats))
    from = isdefined(shadow, :floats) ? pointer(shadow.floats) : Ptr{Float64}(C_NULL)
    from == C_NULL || from == pointer(result.floats) || map!(i -> unsafe_load(from, i), tangents, eachindex(tangents))
    return tangents
end

const THIRD_ORDER = "this would be a derivative of the third order, and Ligase has two in Julia"

function run_inner(call::Box, actives::Ref, result::Any)
    derivative_order() > 2 && throw(DifferentiationError(THIRD_ORDER))
    hint_floats(actives[])
    result[] = apply(call.value.parts, actives[])
    return nothing
end

"The addresses and sizes of all that is mutable in `x`."
function skeleton(@nospecialize(x))
    digest = Ref(UInt(0))
    each_reachable(part -> (ismutable(part) && (digest[] = hash((address_of(part), span_of(part)), digest[])); true), Any[x])
    return digest[]
end

function check_inner_call(mode::Mode, @nospecialize(actives::Tuple), width::Int)
    width == 1 && !mode.is_strong_zero ||
        refuse("a derivative inside a differentiated function can have neither a batch of shadows nor set_strong_zero")
    check_unshared(filter(x -> holds_floats(typeof(x)), actives))
    return skeleton(actives)
end

"""
Runs a root, and returns the shadows of `actives` as it leaves them. It works on copies of those,
since it may leave addresses in them that are not Julia's.
"""
function run_root(root::F, mode::Mode, call::Call, actives::Tuple, lanes::Tuple, result::R, seed::R) where {F,R}
    before = observe(check_inner_call, mode, actives, length(lanes))::UInt
    floats = flatten(first(lanes))
    length(floats) == flat_length(actives) || throw(DimensionMismatch("a shadow has other sizes than its argument"))
    shadows = Ref(rebuild(actives, floats))
    root(Box(call), Ref(actives), shadows, result, seed)
    before == observe(skeleton, actives)::UInt || throw(DifferentiationError(
        "a derivative inside a differentiated function cannot resize its active arguments, or replace their arrays"))
    return refill!(first(lanes), flatten(shadows[]))
end

@overlay function reverse_once(mode::Mode, call::Call{role}, actives::Tuple, lanes::Tuple, ::Bool) where {role}
    T = result_type(apply, typeof(call.parts), typeof(actives))
    isbitstype(T) || throw(DifferentiationError(
        lazy"reverse mode inside a differentiated function needs one that returns a number or nothing, and not a $T"))
    result, seed = Ref{T}(), Ref{T}()
    seed[] = role == :seeded && T <: Float ? one(T) : rebuild(seed[], zeros(flat_length(seed[])))
    shadows = run_root(ligase_reverse_root, mode, call, actives, lanes, result, seed)
    return result[], (shadows,)
end

@overlay function forward_once(mode::Mode, call::Call, actives::Tuple, lanes::Tuple)
    T = result_type(apply, typeof(call.parts), typeof(actives))
    result, shadow = Flattened{T}(), Flattened{T}()
    run_root(ligase_forward_root, mode, call, actives, lanes, result, shadow)
    return result.value, (rebuild(result.value, tangents_of(result, shadow)),)
end

check_unshared(@nospecialize(x)) = is_unshared(Returns(true), x) || throw(DifferentiationError(
    "a derivative inside a differentiated function cannot have the same memory twice among its active arguments; pass a copy"))

@overlay function make_zero(x::T) where {T}
    holds_floats(T) || return x
    isbitstype(T) || T <: Array{<:Inexact} || observe(check_unshared, x)
    return rebuild(x, zeros(flat_length(x)))
end
@overlay remake_zero!(dx::Any) = (refill!(dx, zeros(flat_length(dx))); nothing)
@overlay make_zero!(dx::Any) = refill!(dx, zeros(flat_length(dx))) === dx ? nothing : observe(make_zero!, dx)::Nothing

# One run of the function serves all its floats.
@overlay gradient(mode::ForwardMode{with_primal}, f::F, arguments::Vararg{Any,N}; chunk::Val=WIDTH) where {with_primal,F,N} =
    gradient(ReverseMode{with_primal}(mode.is_strong_zero), f, arguments...)

# One run gives the whole Jacobian by a number. Several would need the function's state to be put back.
@overlay function jacobian(mode::Union{ForwardMode,ReverseMode}, f::F, x::Float) where {F}
    parts, call, actives = prepare(Val(:tangent), Plain(primal_of(annotate(f))), (x,))
    y, tangents = forward_once(mode, call, actives, ((one(x),),))
    return answer(mode, parts, tangents, y)
end
@overlay jacobian(arguments...; keywords...) = throw(DifferentiationError(
    "jacobian is called in a function that is itself differentiated; use autodiff(Forward, ...) for each column"))
for f in (:hessian, :hvp_and_gradient)
    @eval @overlay $f(arguments...; keywords...) = throw(DifferentiationError(THIRD_ORDER))
end
