# The complex derivative ∂f/∂z = (∂f/∂x - i ∂f/∂y) / 2 of a complex function, from one run with two lanes.
#
# The lanes give the gradients `a` of its real part and `b` of its imaginary part, so ∂f/∂z = (conj(a) + i conj(b)) / 2.

"`target` with `f(p, q)` for each number, where `p` and `q` are at its place in `a` and `b`. What is mutable is changed in place."
function combine!(f::F, target::T, a::T, b::T, seen::Base.IdSet{Any}=Base.IdSet{Any}()) where {F,T}
    holds_floats(T) || return target
    target isa AnyInexact && return convert(T, f(a, b))
    field(i::Int) = combine!(f, getfield(target, i), getfield(a, i), getfield(b, i), seen)
    ismutable(target) || return construct(T, map_fields(field, target))::T
    (target === a || in!(target, seen)) && return target
    target isa Dense ? foreach(i -> isassigned(target, i) && (target[i] = combine!(f, target[i], a[i], b[i], seen)), eachindex(target)) :
                       map_fields(i -> isdefined(target, i) && set_field!(target, i, field(i)), target)
    return target
end

complex_derivative(a::Complex, b::Complex) = (conj(a) + im * conj(b)) / 2
complex_derivative(a::Real, b::Real) = iszero(b) ? a :
    error("the derivative by a real argument is $(complex(a, b)), which its shadow cannot hold; make the argument complex")

# A shadow `d` of an output `z` adds `d * z` to the function. These are the seeds of that term's two parts.
real_seed(d::Number, ::Number) = conj(d)
imaginary_seed(d::Number, ::Number) = d isa Complex ? im * conj(d) : zero(d)

"""
    autodiff(ReverseHolomorphic, f, [Active | Const], arguments...) -> (derivatives,)

As in reverse mode, but if Julia infers that `f` returns a complex number, each derivative is the
complex one, ∂f/∂z. If `f` is not holomorphic, that is its Wirtinger derivative.
"""
function autodiff(mode::HolomorphicMode{with_primal}, f::F, ::Type{R}, arguments::Vararg{Any,N}) where {with_primal,F,R<:Annotation,N}
    R <: Active && returns_complex(mode, f, arguments) || return autodiff(plain_reverse(mode), f, R, arguments...)
    parts = (annotate(f), arguments...)
    call, varied = separate(Val(:constant), parts)
    is_batched(varied) && error("ReverseHolomorphic takes one shadow for each argument; use Duplicated")
    value, gradients = holomorphic_once(mode, call, map(primal_of, varied), only(lanes_of(varied)))
    derivatives = deliver_all!(parts, varied, (gradients,), false)
    return with_primal ? (derivatives, value) : (derivatives,)
end

autodiff(mode::HolomorphicMode, f::F, arguments::Vararg{Any,N}) where {F,N} =
    returns_complex(mode, f, arguments) ? autodiff(mode, f, Active, arguments...) : autodiff(plain_reverse(mode), f, arguments...)

plain_reverse(mode::HolomorphicMode{with_primal}) where {with_primal} = ReverseMode{with_primal}(mode.is_strong_zero)

function returns_complex(mode::HolomorphicMode, f::F, arguments::Tuple) where {F}
    parts = (annotate(f), arguments...)
    foreach(part -> check_argument(mode, part), parts)
    return value_type(parts) <: Complex{<:Float}
end

function holomorphic_once(mode::Mode, call::Call, actives::Tuple, given::Tuple)
    # This throws if the given shadows share memory with the arguments, which their copies would hide.
    find_hazards(actives, given, call.parts, Any[], true)
    lanes = map(seed -> combine!(seed, map_shadows(zero, actives, given), given, given), (real_seed, imaginary_seed))
    value, (a, b) = seeded_sweep(call, actives, lanes, ([1.0, 0.0], [0.0, 1.0]), Series(; mode.is_strong_zero, has_given_shadows=true))
    return value, combine!(complex_derivative, given, a, b)
end

@overlay holomorphic_once(::Mode, ::Call, ::Tuple, ::Tuple) = throw(DifferentiationError(
    "ReverseHolomorphic is used in a function that is itself differentiated; use forward mode there"))
