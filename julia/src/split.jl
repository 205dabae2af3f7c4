# Reverse mode in two halves, between which the caller may run anything and overwrite anything.
#
# The plugin's tape cannot outlive a call, since the collector is paused for it. So the halves are two runs of
# one series. The first saves all that the function can reach, and runs it with no seed. The second puts that
# state back, runs the function with the seeds, and then restores the state that it found.

"What the second half of a split derivative needs of the first."
struct Tape <: Receipt
    "The annotations of the function and its arguments."
    parts::Tuple
    "The shadow of the function's value in each lane, and how many floats that value had."
    shadows::Tuple
    count::Int
    "The floats of the value and of the active arguments after the first run, which the second must repeat."
    outcome::Vector{AnyFloat}
    series::Series
    world::UInt
end

Base.show(io::IO, tape::Tape) = print(io, "Ligase.Tape of ", typeof(first(tape.parts).val))

"Adds to `found` the address and the extent of each object with floats that `x` refers to."
function add_references!(found::Vector{Pair{Ptr{Cvoid},Span}}, seen::Set{Ptr{Cvoid}}, @nospecialize(x), @nospecialize(Slot::Type))
    holds_floats(typeof(x)) || return found
    if !is_inline(Slot)
        push!(found, address_of(x) => span_of(x))
        in!(address_of(x), seen) && return found
    end
    if !(x isa Dense)
        foreach(i -> isdefined(x, i) && add_references!(found, seen, getfield(x, i), fieldtype(typeof(x), i)), 1:nfields(x))
    elseif !isbitstype(eltype(x))
        foreach(i -> isassigned(x, i) && add_references!(found, seen, x[i], eltype(x)), eachindex(x))
    end
    return found
end
structure_of(actives::Tuple) = add_references!(Pair{Ptr{Cvoid},Span}[], Set{Ptr{Cvoid}}(), actives, typeof(actives))

"A zero shadow for `value`. Where that refers to an active argument, it refers to the argument's shadow."
function shadow_for(value::Any, actives::Tuple, shadows::Tuple)
    known = IdDict{Any,Any}()
    for (; kind, object, shadow) in shadow_routes(actives, shadows)
        kind == :active || continue
        known[object] = shadow
        object isa Array && (known[(storage_of(object), storage_offset(object), length(object))] = shadow)
    end
    return map_floats(zero, value, known)
end

"""
Moves the floats of a shadow to `seeds`, in the order of `flatten`. Memory that occurs twice is thus seeded once, and
the shadow of an argument gets its seed back from the derivative.
"""
function take_seeds!(seeds::Vector{Float64}, dy::T) where {T}
    holds_floats(T) || return dy
    dy isa Float && return (push!(seeds, dy); zero(dy))
    dy isa Dense && return map!(element -> take_seeds!(seeds, element), dy, dy)
    ismutable(dy) || return construct(T, map_fields(i -> take_seeds!(seeds, getfield(dy, i)), dy))::T
    map_fields(i -> set_field!(dy, i, take_seeds!(seeds, getfield(dy, i))), dy)
    return dy
end

"A sweep of one half. A constant result is not written anywhere."
half_sweep(::Type{R}, call::Call, actives::Tuple, lanes::Tuple, seeds::Tuple, series::Series) where {R} =
    R <: Const ? reverse_sweep(call, actives, lanes, series) : seeded_sweep(call, actives, lanes, seeds, series)

"Throws if a second run might repeat an effect that can be neither undone nor left out."
function check_replayable(snapshot::Snapshot)
    any(x -> x isa Unrepeatable || x === open, snapshot.reached) && throw(DifferentiationError(
        "split mode runs the function twice, so it may not open a file, or reach a Channel or a RandomDevice; " *
        "do that outside the function, or use autodiff"))
    return snapshot
end

"Runs the call that `parts` make, whose result has the activity `R`. Returns the tape and the value."
function first_half(mode::ReverseModeSplit{<:Any,W}, ::Type{R}, parts::Tuple) where {W,R}
    call, varied = separate(Val(:constant), parts)
    actives, lanes = map(primal_of, varied), lanes_of(varied, Val(W))
    series = Series(; mode.is_strong_zero, has_given_shadows=true, snapshot=check_replayable(Snapshot(Any[(call, actives)])))
    before = structure_of(actives)
    value, _ = half_sweep(R, call, actives, map(lane -> map_shadows(zero, actives, lane), lanes), map(_ -> Float64[], lanes), series)
    before == structure_of(actives) || throw(DifferentiationError(
        "in split mode a function cannot resize its active arguments, or replace their arrays or untyped fields; " *
        "write to them in place, or return what it makes"))
    result = R <: Const ? nothing : value
    R <: Active && has_shared_floats(result) && error("$(describe(value)) cannot be an Active result, since it holds mutable floats; use Duplicated")
    function shadow(lane::Tuple)
        dy = shadow_for(result, actives, lane)
        return R <: Mixed || has_own_floats(dy) ? Ref(dy) : dy
    end
    return Tape(parts, map(shadow, lanes), flat_length(result), floats_of((result, actives)), series, Base.tls_world_age()), value
end

"Stops a snapshot from saving or restoring the shadows, which hold the seeds and then the gradients."
function spare_shadows!(snapshot::Snapshot, actives::Tuple, lanes::Tuple)
    spans = spans_of(Any[route.shadow for lane in lanes for route in shadow_routes(actives, lane) if route.kind == :active])
    filter!(saved -> !meets(spans, saved.bytes), snapshot.saved)
    return snapshot
end

"Reverses the call on a tape from a shadow of its value in each lane, and returns what `autodiff` does for its arguments."
function second_half(::ReverseModeSplit{<:Any,W}, ::Type{R}, tape::Tape, parts::Tuple, shadows::Tuple) where {W,R}
    call, varied = separate(Val(:constant), parts)
    actives, lanes, series = map(primal_of, varied), lanes_of(varied, Val(W)), tape.series
    seeds = map(dy -> (list = Float64[]; tape.count > 0 && take_seeds!(list, dy); list), shadows)
    all(list -> length(list) == tape.count, seeds) ||
        throw(DimensionMismatch("the function's value has $(tape.count) floats, and its seeds have $(map(length, seeds))"))
    past = spare_shadows!(series.snapshot::Snapshot, actives, lanes)
    present = spare_shadows!(Snapshot(past.reached), actives, lanes)
    try
        value, gradients = half_sweep(R, call, actives, lanes, seeds, series)
        is_same_value(floats_of((R <: Const ? nothing : value, actives)), tape.outcome) || unrepeatable()
        return deliver_all!(parts, varied, gradients, length(lanes) > 1)
    finally
        rewind!(present)
    end
end

for half in (:first_half, :second_half)
    @eval @overlay $half(::ReverseModeSplit, arguments...) = throw(DifferentiationError(
        "split mode is used in a function that is itself differentiated; use autodiff there"))
end
