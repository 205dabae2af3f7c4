# `autodiff`, as Enzyme.jl has it.

"Whether some float of a `T` is reached through something mutable, or may be."
Base.@assume_effects :foldable has_mutable_floats(@nospecialize(T::Type)) =
    holds_floats(T) && (!isconcretetype(T) || ismutabletype(T) || any(has_mutable_floats, fieldtypes(T)))

"Whether `x` has a float of its own, and whether it has one in something mutable."
has_own_floats(x::T) where {T} =
    x isa AbstractFloat || holds_floats(T) && !ismutable(x) && any(map_fields(i -> isdefined(x, i) && has_own_floats(getfield(x, i)), x))
has_shared_floats(x::T) where {T} =
    has_mutable_floats(T) && (ismutable(x) || any(map_fields(i -> isdefined(x, i) && has_shared_floats(getfield(x, i)), x)))

const Reversing = Union{ReverseMode,HolomorphicMode,ReverseModeSplit}

# Where Enzyme.jl throws an `ErrorException`, so does this.
check_argument(::Mode, ::Annotation) = nothing
check_argument(::Mode, x::Any) =
    throw(ArgumentError("wrap each argument of autodiff in Const, Active or Duplicated; one is $(describe(x))"))
check_argument(::ForwardMode, ::Active) = error("Active is for reverse mode; give the direction with Duplicated(x, dx)")
check_argument(::ForwardMode, ::Mixed) = throw(ArgumentError("MixedDuplicated is for reverse mode; use Duplicated"))
check_argument(::Reversing, ::Active{T}) where {T} = has_mutable_floats(T) &&
    throw(ArgumentError("a $T cannot be Active, since it holds mutable floats; use Duplicated, or gradient"))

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

"Its shadows, or the references that hold them."
given_shadows(x::Annotation) = x isa Batch ? x.dval : (x.dval,)
shadow_of(x::Annotation, lane::Int) = x isa Mixed ? given_shadows(x)[lane][] : given_shadows(x)[lane]
shadow_of(x::Active, ::Int) = make_zero(x.val)

"The shadows of all the annotations, in each lane. There must be `W` lanes, unless that is 0."
function lanes_of(varied::Tuple, ::Val{W}=Val(0)) where {W}
    widths = (map(batch_size, filter(x -> !(x isa Active), varied))..., (W == 0 ? () : (W,))...)
    allequal(widths) || throw(ArgumentError(lazy"the arguments have $widths shadows; give each the same number"))
    return ntuple(lane -> map(x -> shadow_of(x, lane), varied), Val(isempty(widths) ? 1 : first(widths)))
end

is_batched(varied::Tuple) = any(x -> x isa Batch, varied)

check_scalar(value::Any) = value isa Union{AnyFloat,Integer} || error(
    "reverse mode needs a function that returns a real number, and this one returned $(describe(value)); " *
    (value isa Complex ? "use ReverseHolomorphic, with a type assertion if Julia cannot infer the result, or return its real part" :
     "use jacobian, or write the output to a Duplicated argument and mark the result Const"))

"""
    autodiff(Reverse, f, [Active | Const], arguments...) -> (derivatives,)
    autodiff(Forward, f, [Duplicated | Const], arguments...) -> (tangent,)

Runs `f` once and differentiates it. Each argument is [`Const`](@ref), [`Active`](@ref),
[`Duplicated`](@ref) or one of its kin, and so may `f` be. The type after `f` says whether its result is differentiated.

`derivatives` has the derivative by each `Active` argument, and `nothing` for the others. With
`ReverseWithPrimal` or `ForwardWithPrimal` the value of `f` follows in the tuple. With
[`BatchDuplicated`](@ref) arguments, each derivative and the tangent have a member for each shadow.
"""
function autodiff(mode::ReverseMode{with_primal}, f::F, ::Type{R}, arguments::Vararg{Any,N}) where {with_primal,F,R<:Annotation,N}
    R <: Union{Active,Const} || error("in reverse mode the result is Active or Const; for any other, use autodiff_thunk")
    return reverse_autodiff(mode, Val(R <: Active ? :seeded : :constant), R <: Active ? check_scalar : Returns(true), (annotate(f), arguments...))
end

# With no word on the result, a number is active. Any other must have no derivative to lose.
autodiff(mode::ReverseMode, f::F, arguments::Vararg{Any,N}) where {F,N} =
    reverse_autodiff(mode, Val(:seeded), value -> !holds_floats(typeof(value)) || check_scalar(value), (annotate(f), arguments...))

"A shadow keeps its argument's integers, which in the derivative of an `Active` one would pass for slopes."
without_integers(x::Base.BitInteger) = zero(x)
@generated without_integers(x::T) where {T} =
    isbitstype(T) && fieldcount(T) > 0 ? Expr(:new, T, each_field(field -> :(without_integers($field)), T)...) : :x

"Hands an argument's gradient in each lane to its annotation, and returns what `autodiff` does for it."
function deliver_gradients!(x::Annotation, gradients::Tuple, is_batch::Bool)
    x isa Union{Duplicated,BatchDuplicated} && !has_shared_floats(x.val) && gradients !== given_shadows(x) &&
        throw(ArgumentError(lazy"reverse mode cannot add to the shadow of an immutable $(typeof(x.val)); use Active or gradient"))
    x isa Mixed && foreach(setindex!, given_shadows(x), gradients)
    x isa Active || return nothing
    return is_batch ? map(without_integers, gradients) : without_integers(only(gradients))
end

deliver_all!(parts::Tuple, varied::Tuple, lanes::Tuple, is_batch::Bool) =
    Base.tail(scatter(parts, map((part, shadows...) -> deliver_gradients!(part, shadows, is_batch), varied, lanes...)))

function reverse_autodiff(mode::ReverseMode{with_primal}, role::Val, check::C, parts::Tuple) where {with_primal,C}
    foreach(part -> check_argument(mode, part), parts)
    call, varied = separate(role, parts)
    value, lanes = reverse_once(mode, call, map(primal_of, varied), lanes_of(varied), true)
    check(value)
    derivatives = deliver_all!(parts, varied, lanes, is_batched(varied))
    return with_primal ? (derivatives, value) : (derivatives,)
end

"The tangents of a batch, under the names `var\"1\"` and so on."
@generated name_lanes(tangents::Tuple) = :(NamedTuple{$(Tuple(Symbol.(1:fieldcount(tangents))))}(tangents))

function autodiff(mode::ForwardMode{with_primal}, f::F, ::Type{R}, arguments::Vararg{Any,N}) where {with_primal,F,R<:Annotation,N}
    R <: Union{Duplicated,BatchDuplicated,Const} || throw(ArgumentError("in forward mode the result is Duplicated or Const"))
    parts = (annotate(f), arguments...)
    foreach(part -> check_argument(mode, part), parts)
    call, varied = separate(Val(:tangent), parts)
    value, tangents = forward_once(mode, call, map(primal_of, varied), lanes_of(varied))
    return ((R <: Const ? () : is_batched(varied) ? (name_lanes(tangents),) : tangents)..., (with_primal ? (value,) : ())...)
end

"What Julia infers for the value of the call that these annotations make."
function value_type(parts::Tuple)
    call, varied = separate(Val(:constant), parts)
    return result_type(apply, typeof(call.parts), typeof(map(primal_of, varied)))
end

# With no word on the result, one whose type has no floats is constant.
function autodiff(mode::ForwardMode, f::F, arguments::Vararg{Any,N}) where {F,N}
    foreach(argument -> check_argument(mode, argument), arguments)
    T = value_type((annotate(f), arguments...))
    return autodiff(mode, f, T === Union{} || holds_floats(T) ? Duplicated : Const, arguments...)
end

"The same as [`autodiff`](@ref), which may itself be called in a function that is differentiated."
const autodiff_deferred = autodiff
