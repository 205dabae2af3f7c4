# `autodiff`, with the modes and annotations of Enzyme.jl.

abstract type Mode{with_primal} end
struct ForwardMode{with_primal} <: Mode{with_primal} end
struct ReverseMode{with_primal} <: Mode{with_primal} end

"Forward mode: the derivative of every output in one direction."
const Forward = ForwardMode{false}()
"Reverse mode: the derivative of one output by every input."
const Reverse = ReverseMode{false}()
"[`Forward`](@ref), and the function's value is returned too."
const ForwardWithPrimal = ForwardMode{true}()
"[`Reverse`](@ref), and the function's value is returned too."
const ReverseWithPrimal = ReverseMode{true}()

abstract type Annotation{T} end

"""
    Const(x)

An argument that the function is not differentiated by.
"""
struct Const{T} <: Annotation{T}
    val::T
end

"""
    Active(x)

A number, or a tuple or struct of numbers, whose derivative reverse mode returns.
"""
struct Active{T} <: Annotation{T}
    val::T
end
Active(x::Integer) = Active(float(x))

"""
    Duplicated(x, dx)

An argument and its shadow, which has the same type and structure. In forward mode `dx` is the
direction. In reverse mode the gradient is added to the arrays and mutable objects in `dx`.
"""
struct Duplicated{T} <: Annotation{T}
    val::T
    dval::T
    function Duplicated(x::Any, dx::Any)
        check_shapes(x, dx)
        x isa Array{<:Inexact} && x === dx &&
            throw(ArgumentError("$(describe(x)) is its own shadow; pass a copy or zeros, or mark it Const"))
        return new{typeof(x)}(x, dx)
    end
end

"The same as [`Duplicated`](@ref)."
const DuplicatedNoNeed = Duplicated

"Whether some float of a `T` is reached through something mutable, or may be."
Base.@assume_effects :foldable has_mutable_floats(@nospecialize(T::Type)) =
    holds_floats(T) && (!isconcretetype(T) || ismutabletype(T) || any(has_mutable_floats, fieldtypes(T)))

check_argument(::Mode, ::Annotation) = nothing
check_argument(::Mode, x::Any) =
    throw(ArgumentError("wrap each argument of autodiff in Const, Active or Duplicated; one is $(describe(x))"))
check_argument(::ForwardMode, ::Active) =
    throw(ArgumentError("Active is for reverse mode; give the direction with Duplicated(x, dx)"))
check_argument(::ReverseMode, ::Active{T}) where {T} = has_mutable_floats(T) &&
    throw(ArgumentError("a $T cannot be Active, since it holds mutable floats; use Duplicated, or gradient"))
check_argument(::ReverseMode, ::Duplicated{T}) where {T} = holds_floats(T) && !has_mutable_floats(T) &&
    throw(ArgumentError("reverse mode cannot add to the shadow of an immutable $T; use Active"))

"The call of the first part on the others, and the annotations of those that are not constant."
@generated function separate(::Val{role}, parts::Tuple) where {role}
    varied = findall(T -> !(T <: Const), fieldtypes(parts))
    fixed = (i in varied ? Hole{count(<=(i), varied)}() : :(wrap(parts[$i].val)) for i in 1:fieldcount(parts))
    return :(Call{role}(($(fixed...),)), ($((:(parts[$i]) for i in varied)...),))
end

"Puts one value for each part that is not constant in its place, and `nothing` in the others."
@generated function scatter(parts::Tuple, values::Tuple)
    varied = findall(T -> !(T <: Const), fieldtypes(parts))
    return Expr(:tuple, (i in varied ? :(values[$(count(<=(i), varied))]) : nothing for i in 1:fieldcount(parts))...)
end

annotate(f::Annotation) = f
annotate(f::Any) = Const(f)
primal_of(x::Annotation) = x.val
shadow_of(x::Duplicated) = x.dval
shadow_of(x::Active) = make_zero(x.val)

check_scalar(value::Any) = value isa Union{Float,Integer} || throw(ArgumentError(
    "reverse mode needs a function that returns a real number, and this one returned $(describe(value)); " *
    "use jacobian, or write the output to a Duplicated argument and mark the result Const"))

"""
    autodiff(Reverse, f, [Active | Const], arguments...) -> (derivatives,)
    autodiff(Forward, f, [Duplicated | Const], arguments...) -> (tangent,)

Runs `f` once and differentiates it. Each argument is [`Const`](@ref), [`Active`](@ref) or
[`Duplicated`](@ref), and so may `f` be. The type after `f` says whether its result is differentiated.

`derivatives` has the derivative by each `Active` argument, and `nothing` for the others. With
`ReverseWithPrimal` or `ForwardWithPrimal` the value of `f` follows in the tuple.
"""
function autodiff(mode::ReverseMode{with_primal}, f::F, ::Type{R}, arguments::Vararg{Any,N}) where {with_primal,F,R<:Annotation,N}
    R <: Duplicated && throw(ArgumentError("in reverse mode the result is Active or Const"))
    return reverse_autodiff(mode, Val(R <: Active ? :seeded : :constant), R <: Active ? check_scalar : Returns(true), (annotate(f), arguments...))
end

# With no word on the result, a number is active. Any other must have no derivative to lose.
autodiff(mode::ReverseMode, f::F, arguments::Vararg{Any,N}) where {F,N} =
    reverse_autodiff(mode, Val(:seeded), value -> !holds_floats(typeof(value)) || check_scalar(value), (annotate(f), arguments...))

function reverse_autodiff(mode::ReverseMode{with_primal}, role::Val, check::C, parts::Tuple) where {with_primal,C}
    foreach(part -> check_argument(mode, part), parts)
    call, varied = separate(role, parts)
    value, (shadows,) = reverse_sweep(call, map(primal_of, varied), (map(shadow_of, varied),), Series(; has_given_shadows=true))
    check(value)
    derivatives = Base.tail(scatter(parts, map((part, shadow) -> part isa Active ? shadow : nothing, varied, shadows)))
    return with_primal ? (derivatives, value) : (derivatives,)
end

function autodiff(mode::ForwardMode{with_primal}, f::F, ::Type{R}, arguments::Vararg{Any,N}) where {with_primal,F,R<:Annotation,N}
    R <: Active && throw(ArgumentError("in forward mode the result is Duplicated or Const"))
    parts = (annotate(f), arguments...)
    foreach(part -> check_argument(mode, part), parts)
    call, varied = separate(Val(:tangent), parts)
    value, tangent = forward_sweep(call, map(primal_of, varied), (map(shadow_of, varied),), Series(; has_given_shadows=true))
    return ((R <: Const ? () : tangent)..., (with_primal ? (value,) : ())...)
end

autodiff(mode::ForwardMode, f::F, arguments::Vararg{Any,N}) where {F,N} = autodiff(mode, f, Duplicated, arguments...)
