"""
The back end `AutoLigase`. Nothing needs preparing, since each derivative is compiled once for its types.
Every context is `Const`, which may also be scratch space.
"""
module LigaseDifferentiationInterface

using ADTypes: ADTypes
import DifferentiationInterface as DI
using Ligase: Ligase, BatchDuplicated, Const, Forward, ForwardMode, Mode, Reverse, ReverseMode, WithPrimal
using Ligase: autodiff, hvp_and_gradient, ignore_derivatives, make_zero, set_strong_zero
using LinearAlgebra: dot

struct AutoLigase{M<:Union{Mode,Nothing}} <: ADTypes.AbstractADType
    mode::M
end
Ligase.back_end(mode::Union{Mode,Nothing}) = AutoLigase(mode)

ADTypes.mode(backend::AutoLigase) =
    backend.mode isa ForwardMode ? ADTypes.ForwardMode() : backend.mode isa ReverseMode ? ADTypes.ReverseMode() : ADTypes.ForwardOrReverseMode()
DI.check_available(::AutoLigase) = true

const Pushing = AutoLigase{<:Union{ForwardMode,Nothing}}
const Pulling = AutoLigase{<:Union{ReverseMode,Nothing}}

DI.pick_batchsize(::Pushing, count::Integer) = DI.BatchSizeSettings{DI.reasonable_batchsize(count, 8)}(count)

"A mode that returns the value, with the back end's options."
in_mode(mode::Mode, backend::AutoLigase) = set_strong_zero(WithPrimal(mode), backend.mode !== nothing && backend.mode.is_strong_zero)

constants(contexts::Tuple) = map(context -> Const(DI.unwrap(context)), contexts)

"A point, which may be given in integers."
point(x::Any) = x isa Union{Integer,AbstractArray{<:Integer}} ? float(x) : x isa AbstractRange ? collect(x) : x

"The tangent `dx` as a shadow of `x`, which must have that type."
shadow(x::Any, dx::Any) = isbits(x) ? convert(typeof(x), dx) : x isa AbstractArray ? copyto!(make_zero(x), dx) : deepcopy(dx)
batch(x::Any, tangents::Tuple) = BatchDuplicated(x, map(dx -> shadow(x, dx), tangents))

## Each operator once, as its value and then its results

function push_forward(f::F, backend::AutoLigase, x::Any, tx::Tuple, contexts::Tuple) where {F}
    ty, y = autodiff(in_mode(Forward, backend), f, BatchDuplicated, batch(point(x), tx), constants(contexts)...)
    return y, values(ty)
end

function push_forward((f!, y)::Tuple, backend::AutoLigase, x::Any, tx::Tuple, contexts::Tuple)
    output = BatchDuplicated(y, map(_ -> make_zero(y), tx))
    autodiff(in_mode(Forward, backend), f!, Const, output, batch(point(x), tx), constants(contexts)...)
    return y, output.dval
end

"The function whose gradient is a pullback. It leaves the value of `f` in `kept`."
function seeded(x::Any, f::F, dy::Any, kept::Ref, arguments::Vararg{Any,N}) where {F,N}
    y = f(x, arguments...)
    kept[] = ignore_derivatives(y)
    return real(dot(dy, y))
end

function pull_back(f::F, backend::AutoLigase, x::Any, ty::Tuple, contexts::Tuple) where {F}
    kept = Ref{Ligase.result_type(f, typeof(point(x)), map(typeof ∘ DI.unwrap, contexts)...)}()
    slope(dy::Any) = first(Ligase.gradient(in_mode(Reverse, backend), seeded, point(x), Const(f), Const(dy), Const(kept), constants(contexts)...).derivs)
    tx = map(slope, ty)
    return kept[], tx
end

function pull_back((f!, y)::Tuple, backend::AutoLigase, x::Any, ty::Tuple, contexts::Tuple)
    at = point(x)
    input = Ligase.BatchMixedDuplicated(at, map(_ -> Ref(make_zero(at)), ty))
    autodiff(in_mode(Reverse, backend), f!, Const, batch(y, ty), input, constants(contexts)...)
    return y, map(getindex, input.dval)
end

function slope(f::F, backend::AutoLigase, x::Any, contexts::Tuple) where {F}
    (; derivs, val) = Ligase.gradient(in_mode(Reverse, backend), f, point(x), constants(contexts)...)
    return val, first(derivs)
end

function curvature(f::F, ::AutoLigase, x::Any, tx::Tuple, contexts::Tuple) where {F}
    runs = map(dx -> hvp_and_gradient(f, point(x), shadow(point(x), dx), constants(contexts)...), tx)
    return first(runs)[2], map(first, runs)
end

## The variants of each

fill_in!(to::Tuple, from::Tuple) = (foreach(copyto!, to, from); to)
fill_in!(to::AbstractArray, from::AbstractArray) = copyto!(to, from)

for (operator, with_value, work, Backend, Prep, seeds, has_two_forms) in [
    (:pushforward, :value_and_pushforward, push_forward, Pushing, DI.NoPushforwardPrep, [:(t::NTuple)], true),
    (:pullback, :value_and_pullback, pull_back, Pulling, DI.NoPullbackPrep, [:(t::NTuple)], true),
    (:gradient, :value_and_gradient, slope, Pulling, DI.NoGradientPrep, [], false),
    (:hvp, :gradient_and_hvp, curvature, AutoLigase, DI.NoHVPPrep, [:(t::NTuple)], false),
], is_in_place in (has_two_forms ? (false, true) : (false,))
    head, t = is_in_place ? [:(f::F), :y] : [:(f::F)], fill(:t, length(seeds))
    f = is_in_place ? [:f, :y] : [:f]
    tail = [:(backend::$Backend), :x, seeds..., :(contexts::Vararg{DI.Context,C})]
    run = quote
        DI.check_prep($(f...), prep, backend, x, $(t...), contexts...)
        value, result = $work($(is_in_place ? :((f, y)) : :f), backend, x, $(t...), contexts)
    end
    # The value that goes with a product with the Hessian is a gradient, which is written too.
    targets, value = operator == :hvp ? ([:slope, :target], :(copyto!(slope, value))) : ([:target], :value)
    @eval begin
        DI.$(Symbol(:prepare_, operator, :_nokwarg))(strict::Val, $(head...), $(tail...)) where {F,C} =
            $Prep(DI.signature($(f...), backend, x, $(t...), contexts...; strict))
        DI.$operator($(head...), prep::$Prep, $(tail...)) where {F,C} = ($run; result)
        DI.$with_value($(head...), prep::$Prep, $(tail...)) where {F,C} = ($run; (value, result))
        DI.$(Symbol(operator, :!))($(head...), $(isempty(seeds) ? :target : :(target::NTuple)), prep::$Prep, $(tail...)) where {F,C} =
            ($run; fill_in!(target, result))
        DI.$(Symbol(with_value, :!))($(head...), $(targets[1:end-1]...), $(isempty(seeds) ? :target : :(target::NTuple)), prep::$Prep, $(tail...)) where {F,C} =
            ($run; ($value, fill_in!(target, result)))
    end
end

end
