# One run of a derivative.
#
# Whatever the function's arguments are, the plugin sees `evaluate` and three boxes.

mutable struct Box{T}
    const value::T
end

"Where a derivative leaves the function's value."
mutable struct Result{T}
    value::T
    "In forward mode, the value whose shadow is read."
    copy::T
    Result{T}() where {T} = new{T}()
end

"Carries a type as a value, which a tuple would otherwise widen to `DataType`."
struct Named{T} end
wrap(::Type{T}) where {T} = Named{T}()
wrap(x::Any) = x
unwrap(::Named{T}) where {T} = T
unwrap(x::Any) = x

"Stands among the constants for the `I`th active value."
struct Hole{I} end

"""
A call to differentiate. Its `role` says what becomes of the value: reverse mode has it `:seeded`
with 1 or `:constant`, and forward mode wants its `:tangent`.
"""
struct Call{role,T<:Tuple}
    "The function and its arguments."
    parts::T
end
Call{role}(parts::T) where {role,T<:Tuple} = Call{role,T}(parts)

fill_hole(::Hole{I}, actives::Tuple) where {I} = actives[I]
fill_hole(constant::Any, ::Tuple) = unwrap(constant)

@generated function apply(parts::Tuple, actives::Tuple)
    # Julia keeps no lines for what is inlined into code that has none, and a quote gives it one.
    return quote
        $(Expr(:call, (:(fill_hole(parts[$i], actives)) for i in 1:fieldcount(parts))...))
    end
end

"Stores a value unseen by the plugin, which would fear for the arguments and tape them."
deliver!(result::Result, value::Any) = result.value = value
deliver!(result::Result{Float64}, value::Float64) =
    ccall("extern ligase_deliver_double", llvmcall, Cvoid, (Any, Float64), result, value)
deliver!(result::Result{Float32}, value::Float32) =
    ccall("extern ligase_deliver_float", llvmcall, Cvoid, (Any, Float32), result, value)

"""
`x` with copies of its arrays. One of them may be a constant that the function has written to, whose
shadow ends with the derivative.
"""
function own(x::Array{T}) where {T}
    holds_floats(T) && (isconcretetype(T) || is_open()) || return x
    isbitstype(T) && return copy(x)
    copied = similar(x)
    for i in eachindex(x)
        isassigned(x, i) && (copied[i] = own_as(T, x[i]))
    end
    return copied
end
@generated function own(x::T) where {T}
    (isbitstype(T) || ismutabletype(T) || T <: Union{MemoryRef,Type}) && return :x
    copied = Expr(:new, T, (:(own_as($F, getfield(x, $i))) for (i, F) in enumerate(fieldtypes(T)))...)
    return all(isconcretetype, fieldtypes(T)) ? copied : :(is_open() ? $copied : x)
end

"`own` of a value whose declared type is `T`. If that tells nothing, it takes a dynamic call."
@inline own_as(::Type{T}, @nospecialize(x)) where {T} = isconcretetype(T) ? own(x) : is_open() ? Base.inferencebarrier(own)(x)::T : x

"Tells the plugin what the arrays among the arguments hold, since floats that are only copied leave no sign of it."
hint_floats(::Any) = nothing
@generated hint_floats(x::Tuple) = Expr(:block, (:(hint_floats(getfield(x, $i))) for i in 1:fieldcount(x))..., nothing)
@generated function hint_floats(x::Array{T}) where {T}
    isbitstype(T) && holds_floats(T) || return nothing
    runs = add_runs!(Pair{String,UnitRange{Int}}[], T, 0)
    # A hint of no bytes is for all that follow.
    hints = (:(ccall($("extern ligase_hint_$kind"), llvmcall, Cvoid, (Ptr{T}, Int), pointer(x) + $(first(bytes)), $(T <: Inexact ? 0 : length(bytes))))
             for (kind, bytes) in runs)
    return :(GC.@preserve x $(Expr(:block, hints..., nothing)))
end

function evaluate(result::Result{T}, call::Box{<:Call{role}}, actives::Box)::Float64 where {T,role}
    hint_floats(actives.value)
    value = apply(call.value.parts, actives.value)
    if role == :tangent
        result.value = value
        result.copy = own_as(T, value)
    else
        deliver!(result, value)
    end
    role == :seeded || return 0.0
    (isconcretetype(T) || !is_open()) && return value isa Float ? value : 0.0
    # To read floats of two widths from one box would leave a second derivative in doubt about much else.
    return value isa Float64 ? value : value isa Float32 ? Base.inferencebarrier(Float64)(value)::Float64 : 0.0
end

"An empty box for the function's value."
function result_box(call::Call, actives::Tuple)
    T = result_type(apply, typeof(call.parts), typeof(actives))
    return Result{T === Union{} ? Any : T}()
end

signature_of(::Tuple{R,C,A}) where {R<:Result,C<:Box,A<:Box} = Tuple{typeof(evaluate),R,C,A}

"Returns the objects that the derivative has allocated."
@noinline function call_derivative(compiled::Derivative, arguments::Vector{Ptr{Cvoid}}, monitor::Monitor)
    try
        @ccall $(compiled.call)(arguments::Ptr{Ptr{Cvoid}}, monitor::Any)::Cvoid
        isempty(monitor.pending) || refuse("the function returns before a task that it has started has run; wait for that task")
        (; objects, count) = unsafe_load(monitor.allocations)
        made = Made(copy(unsafe_wrap(Array, objects, count)), Set{Ptr{Cvoid}}())
        @ccall $(compiled.finish)()::Cvoid
        return made
    catch e
        @ccall $(compiled.unwind)()::Cvoid
        foreach(unlock ∘ first, monitor.locks)
        failure = abandon_turns!(monitor, e)
        is_catchable(monitor, e) && throw(DifferentiationError(
            "Julia's runtime threw a $(typeof(e)) inside a try block, and differentiated code can catch only " *
            "what it throws itself; test for the failure instead, as with checkbounds(Bool, ...)"))
        failure isa DifferentiationError && throw(with_callers(failure, monitor.places))
        failure === e ? rethrow() : throw(failure)
    end
end

"The function has not run, since sets can have only so many bits in it."
struct SetsTooLarge <: Exception
    bits::Int
end

function call_derivative(compiled::Derivative, arguments::Vector{Ptr{Cvoid}}, monitor::Monitor, set_bits::Union{Base.RefValue{Cint},Nothing})
    set_bits === nothing && return call_derivative(compiled, arguments, monitor)
    used = set_bits[]
    made = GC.@preserve set_bits call_derivative(compiled, push!(arguments, pointer_from_objref(set_bits)), monitor)
    return used <= set_bits[] ? made : throw(SetsTooLarge(set_bits[]))
end

"""
Runs a derivative of `call` on `actives`, or on copies, whose shadows are like those in `lanes`. `use(run, result, primal, settings)`
makes the mirrors with those settings and reads them back, and in between calls `run` with the addresses of the shadows.
"""
function with_derivative(use::F, kind::Symbol, series::Series, call::Call, actives::A, lanes::NTuple{W,A}) where {F,W,A<:Tuple}
    begin_run!(series)
    result, constants = result_box(call, actives), Box(call)
    signature = signature_of((result, constants, Box(actives)))
    request(checks::Checks) = Request(kind, W, series.is_strong_zero, series.set_bits !== nothing, checks)
    compiled = derivative(signature, request(NO_ACCESSES))
    function arrange(is_open::Bool)
        globals = is_open ? globals_of_parts((call, actives), compiled.globals) : compiled.globals
        # The direction of a second derivative is a copy of the caller's, with all that it shares.
        are_own = !series.has_given_shadows && kind != :second
        hazards_of(shadows::A) = find_hazards(actives, shadows, call.parts, globals, kind == :reverse; are_own)
        found = W > 1 && series.has_given_shadows ? join_lanes(map(hazards_of, lanes), actives, lanes) : hazards_of(first(lanes))
        isolated = isolate!(found, actives, series.is_copied, series.kept, series.has_given_shadows)::A
        return found, Box(isolated), checks_for(found) == NO_ACCESSES ? compiled : derivative(signature, request(checks_for(found)))
    end
    # A derivative that checks its accesses may be open although the plain one is not.
    arranged = arrange(compiled.is_open)
    hazards, primal, chosen = last(arranged).is_open > compiled.is_open ? arrange(true) : arranged
    monitor = Monitor(series, hazards, (actives, primal.value))
    monitor.parts.is_open, monitor.parts.casts_bits = chosen.is_open, chosen.casts_bits
    boxes = result, constants, primal
    run(addresses::Ptr{Cvoid}...) = call_derivative(chosen, [map(pointer_from_objref, boxes)..., addresses...], monitor, series.set_bits)
    # There are no routes if no memory occurs twice.
    forgets_arrays = kind == :reverse && isempty(hazards.routes)
    answer = GC.@preserve boxes with_blocks() do blocks
        without_collector(() -> use(run, result, primal, (; blocks, forgets_arrays)))
    end
    end_run!(series, monitor.fingerprint)
    return answer
end

"""
Runs `call` with one tuple of tangents for `actives` in each lane. Returns its value, and that
value's tangent in each lane. What is mutable in the tangents follows what the function does to `actives`.
"""
function forward_sweep(call::Call, actives::A, lanes::NTuple{W,A}, series::Series) where {A<:Tuple,W}
    uses_half(call, actives) && return sweep_in_single(forward_sweep, call, actives, lanes, series)
    return with_derivative(:forward, series, call, actives, lanes) do run, result, primal, settings
        mirrors = map(_ -> Mirror(; settings...), lanes)
        inputs = map((m, lane) -> mirror!(m, primal, Box(lane)), mirrors, lanes)
        outputs = map(m -> zeroed_block(m, sizeof(result)), mirrors)
        made = run(outputs..., inputs...)
        foreach(m -> m.made[] = made, mirrors)
        foreach((m, p) -> read_box(m, p, primal), mirrors, inputs)
        result.value, map((m, p) -> read_box(m, p, result), mirrors, outputs)
    end
end

"""
The shadows at `p` after a reverse sweep. They keep the structure that they came with, since they
hold the gradient by the arguments as those were.
"""
function read_gradient(m::Mirror, p::Ptr{Cvoid}, shadows::Tuple)
    relink!(m)
    return read_box(m, p, Box(shadows))
end

"""
Runs `call` and reverses it, with one tuple of shadows for `actives` in each lane. Returns its
value, and the shadows of each lane. What is mutable in those is the caller's own.
"""
function reverse_sweep(call::Call, actives::A, lanes::NTuple{W,A}, series::Series) where {A<:Tuple,W}
    uses_half(call, actives) && return sweep_in_single(reverse_sweep, call, actives, lanes, series)
    return with_derivative(:reverse, series, call, actives, lanes) do run, result, primal, settings
        mirrors = map(_ -> Mirror(; settings...), lanes)
        shadows = map((m, lane) -> mirror!(m, primal, Box(lane)), mirrors, lanes)
        run(shadows...)
        result.value, map(read_gradient, mirrors, shadows, lanes)
    end
end

"""
Differentiates the gradient of `call` along one tuple of tangents for `actives` in each lane.
Returns the function's value, the product of its Hessian with each lane, and its gradient.
"""
function second_sweep(call::Call, actives::A, lanes::NTuple{W,A}, series::Series) where {A<:Tuple,W}
    uses_half(call, actives) && return sweep_in_single(second_sweep, call, actives, lanes, series)
    return with_derivative(:second, series, call, actives, lanes) do run, result, primal, settings
        products = map(_ -> map(make_zero, actives), lanes)
        shadows = (map(make_zero, actives), lanes..., products...)
        mirrors = map(_ -> Mirror(; settings...), shadows)
        addresses = map((m, shadow) -> mirror!(m, primal, Box(shadow)), mirrors, shadows)
        run(addresses...)
        result.value, ntuple(k -> read_gradient(mirrors[1+W+k], addresses[1+W+k], products[k]), Val(W)),
        read_gradient(first(mirrors), first(addresses), first(shadows))
    end
end

# A derivative from one run. In differentiated code `nested.jl` takes their place.

forward_once(mode::Mode, call::Call, actives::Tuple, lanes::Tuple) =
    forward_sweep(call, actives, lanes, Series(; mode.is_strong_zero, has_given_shadows=true))
reverse_once(mode::Mode, call::Call, actives::Tuple, lanes::Tuple, has_given_shadows::Bool) =
    reverse_sweep(call, actives, lanes, Series(; mode.is_strong_zero, has_given_shadows))
