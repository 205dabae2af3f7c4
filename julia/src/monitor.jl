# What is known at run time about one call of a derivative, and the guards' questions about it.

"What a guarded function can reach, as `lib/Julia/Guards.cpp` describes it."
@enum Sight::Int32 DYNAMIC TASK DATA LOOKUP ENTROPY ANYTHING

"The objects that differentiated code has allocated on this thread, as `host.c` lists them."
struct Allocations
    objects::Ptr{Ptr{Cvoid}}
    count::Int
end

struct SpanList
    spans::Ptr{Span}
    count::Int
end
SpanList(spans::Vector{Span}) = SpanList(pointer(spans), length(spans))

"What a call has printed that may tell an active value."
@kwdef mutable struct Transcript
    "How many objects it had allocated when it first did. Any later text may be made from that."
    since::Int = typemax(Int)
    "Other strings and buffers that may hold it."
    const objects::Set{Ptr{Cvoid}} = Set{Ptr{Cvoid}}()
    is_in_file::Bool = false
    "The buffers that it has written bytes to, and those of its own that printing has enlarged."
    const binary::Set{Ptr{Cvoid}} = Set{Ptr{Cvoid}}()
    const moved::Set{Ptr{Cvoid}} = Set{Ptr{Cvoid}}()
end

"What a call of an open derivative keeps for its dynamic calls."
@kwdef mutable struct Parts
    "The world in which they find their methods."
    world::UInt = Base.tls_world_age()
    "The parts that it has run, and room for a key to them."
    const known::Dict{Vector{UInt},Derivative} = Dict{Vector{UInt},Derivative}()
    const key::Vector{UInt} = UInt[]
    "How many of its series' choices it has made, and how many elements of long arrays it has searched."
    choices::Int = 0
    searched::Int = 0
    "How many of the open `try` blocks only hand a part's exception to its caller."
    relays::Int = 0
    is_open::Bool = false
    casts_bits::Bool = false
    is_in_builtin::Bool = false
end

"A share of a threaded loop or a task that is running in the caller's task, and what it has put aside."
struct Turn
    task::Task
    generator::NTuple{5,UInt64}
    storage::Any
end

"Its first nine fields are those of `Monitor` in `host.c`."
mutable struct Monitor
    const places::Places
    const unwritable::SpanList
    const unreadable::SpanList
    "A hash of what has come from sources that `Snapshot` cannot restore."
    fingerprint::UInt
    allocations::Ptr{Allocations}
    "How many of them have been entered in `made`."
    cursor::Int
    "How many zeros sparse arrays have stored for their derivatives alone."
    kept_zeros::Int
    "How many `try` blocks the function is in."
    open_tries::Int
    "What `heap.c` keeps of the call's objects, to use them again."
    heap::Ptr{Cvoid}
    "Keeps the two lists alive."
    const spans::NTuple{2,Vector{Span}}
    const series::Series
    "The active arguments, and the copies that the function gets."
    const actives::Any
    "Where those lie, once a guard has asked."
    active_spans::Union{Vector{Span},Nothing}
    "The rank of each object that the call has allocated."
    const made::Dict{Ptr{Cvoid},Int}
    "Long arrays of references that have been searched, and led to no active argument."
    const searched::Set{Ptr{Cvoid}}
    const walk::Walk
    const text::Transcript
    "The arguments of the guarded call that is running, if it has seen text that may be of active values."
    readers::Union{Vector{Any},Nothing}
    sight::Sight
    "How often the call has read the clock."
    readings::Int
    "Those that it holds, each with the turn that has taken it."
    const locks::Vector{Pair{Base.AbstractLock,Task}}
    "From the outermost."
    const turns::Vector{Turn}
    "The tasks that it has made, with whether each has been scheduled, and those that wait for their turn."
    const tasks::IdDict{Task,Bool}
    const pending::Vector{Task}
    "The calls that it has made of functions with rules."
    const rules::Vector{Any}
    "The linear systems that it has described to the runtime, and what it keeps of each sparse factorisation."
    const systems::Vector{Any}
    const factorizations::IdDict{Any,Any}
    const checks::Checks
    const parts::Parts
end

function Monitor(series::Series, hazards::Hazards, @nospecialize(actives::Tuple))
    spans = spans_of(append!(copy(hazards.frozen), hazards.hidden)), merged(Span[span_of(x) for x in hazards.hidden])
    return Monitor(Places(), map(SpanList, spans)..., 0, C_NULL, 0, 0, 0, C_NULL, spans, series, actives, nothing, Dict{Ptr{Cvoid},Int}(),
                   Set{Ptr{Cvoid}}(), Walk(),
                   Transcript(), nothing, DATA, 0, [], [], IdDict{Task,Bool}(), [], [], [], IdDict(), checks_for(hazards), Parts())
end

function update!(monitor::Monitor)
    (; objects, count) = unsafe_load(monitor.allocations)
    for k in monitor.cursor+1:count
        monitor.made[unsafe_load(objects, k)] = k
    end
    monitor.cursor = count
    return monitor
end

"The rank of an object among the call's allocations, or 0 if it was made elsewhere."
rank_of(monitor::Monitor, @nospecialize(x)) = get(monitor.made, address_of(x), 0)

function active_spans(monitor::Monitor)
    monitor.active_spans === nothing || return monitor.active_spans
    spans, floats = copy(first(monitor.spans)), IdDict{Any,Bool}()
    each_reachable(Any[monitor.actives]) do @nospecialize(x)
        get!(() -> holds_floats(typeof(x)), floats, typeof(x)) || return false
        push!(spans, span_of(x), header_of(x))
        return !(x isa Array && has_plain_elements(x))
    end
    return monitor.active_spans = merged(spans)
end

"Makes the sweeps of a series differ, so that it is refused if it has several."
make_unrepeatable!(monitor::Monitor) = (monitor.fingerprint = hash(monitor.series.runs, monitor.fingerprint); nothing)

"What one argument of a guarded call leads to."
@kwdef mutable struct Survey
    active_argument::Bool = false
    "Something that the call has allocated, which only the plugin can judge."
    own::Bool = false
    "A mutable object from elsewhere, and one that has room for numbers."
    outside::Bool = false
    outside_numbers::Bool = false
    text::Bool = false
end

function visit!(found::Survey, monitor::Monitor, @nospecialize(x))
    is_own = rank_of(monitor, x) > 0
    found.own |= is_own && !is_small_integer(x)
    found.text |= is_telltale(monitor, x)
    if !(x isa Array || x isa GenericMemory)
        x isa Unrepeatable && make_unrepeatable!(monitor)
        found.outside_numbers |= x isa Waiting || x isa Ptr
        (ismutable(x) || x isa Ptr) && !is_sealed(x) || return true
    end
    spans = active_spans(monitor)
    found.active_argument |= meets(spans, span_of(x)) || meets(spans, header_of(x))
    found.outside |= !is_own
    found.outside_numbers |= !is_own && has_room_for_numbers(x) && !(isempty(monitor.text.binary) && is_in_string(x))
    is_long_list(x) && !(has_printed(monitor) && holds_text(element_type(x))) || return true
    # A long list is searched once. Whatever the function stores there later, the plugin knows of.
    in!(address_of(x), monitor.searched) || is_clear_of(spans, x)::Bool || return true
    found.outside_numbers = true
    return false
end

"An integer that is neither zero nor the bits of a normal float."
is_small_integer(@nospecialize(x)) = x isa Int && 0 < abs(x) < 2^23

is_number_field(@nospecialize(T)) = is_inline(T) && T !== Bool

function has_room_for_numbers(@nospecialize(x))
    x isa GenericMemory && return length_of(x) > 0 && is_inline(element_type(x))
    return !(x isa Array || x isa Core.Binding || x isa IOBuffer) && any(is_number_field, field_types(typeof(x)))
end

"Functions that tell only the shape of an `Array`."
const Shape = Union{map(typeof, (length, size, axes, eachindex, firstindex, lastindex, isempty, ndims, eltype))...}

"Whether a dynamic call only asks for an array's shape, or whether a logger wants a message."
function is_question(call::Vector{Any})
    length(call) >= 2 || return false
    # A builtin such as `invokelatest` gets null in the function's place.
    call[1] === nothing && return length(call) == 7 && call[2] === Base.CoreLogging.shouldlog
    return call[1] isa Shape && call[2] isa Array && (length(call) == 2 || length(call) == 3 && call[3] isa Int)
end

object_at(address::Ptr{Cvoid}) = address == C_NULL ? nothing : unsafe_pointer_to_objref(address)

"The doubts that the guard of a call on these objects must put to the plugin."
function inspect(monitor::Monitor, sight::Sight, addresses::Ptr{Ptr{Cvoid}}, count::Int32)::UInt64
    objects = Vector{Any}(undef, count)
    for k in 1:count
        objects[k] = object_at(unsafe_load(addresses, k))
    end
    update!(monitor).sight, monitor.readers = sight, nothing
    sight == ENTROPY && make_unrepeatable!(monitor)
    sight == DYNAMIC && is_question(objects) && return 0
    doubts, through_code = sight == ANYTHING ? OUTSIDE : UInt64(0), sight in (DYNAMIC, TASK, ANYTHING)
    for (k, object) in enumerate(objects)
        found = Survey()
        if sight != LOOKUP || k == count
            each_reachable(x -> visit!(found, monitor, x), view(objects, k:k), monitor.walk; through_code)
        elseif k == 1
            found.own, found.active_argument = rank_of(monitor, object) > 0, meets(active_spans(monitor), span_of(object))
        end
        (found.own || found.outside_numbers || found.active_argument) && (doubts |= doubt_about(k))
        (found.outside_numbers || found.outside && found.own) && (doubts |= OUTSIDE)
        found.active_argument && (doubts |= ALIAS)
        found.text && through_code && (monitor.readers = objects)
    end
    sight == DYNAMIC && may_read_file(monitor, objects) && (monitor.readers = objects)
    return doubts
end

"Looks at what a guarded call has returned, which is null unless it is an object."
function review(monitor::Monitor, address::Ptr{Cvoid})::Cvoid
    result = object_at(address)
    readers = monitor.readers
    if readers !== nothing
        monitor.sight == TASK && throw(DifferentiationError(TEXT_RETURNS))
        check_readers!(monitor, pushfirst!(Any[isbits(x) && !(x isa Function) ? typeof(x) : x for x in readers], result))
    elseif monitor.sight == DYNAMIC
        result isa Inexact && (monitor.fingerprint = hash(result, monitor.fingerprint))
    elseif result isa Union{String,Symbol} && has_printed(monitor)
        push!(monitor.text.objects, address)
    end
    return nothing
end

"What a derivative asks of a custom rule, as `prelude.ll` numbers it."
@enum RuleJob::Int64 VALUE TANGENT ADJOINT TANGENT_OF_TANGENT TANGENT_OF_ADJOINT
function serve_rule end
function dispatch end

"What `host.c` calls, in the order of its `ligase_julia`."
callbacks() = (@cfunction(fail, Cvoid, (Cstring,)), @cfunction(inspect, UInt64, (Ref{Monitor}, Sight, Ptr{Ptr{Cvoid}}, Int32)),
               @cfunction(review, Cvoid, (Ref{Monitor}, Ptr{Cvoid})),
               @cfunction(serve_rule, Cvoid, (Ref{Monitor}, Int, RuleJob, Ptr{Ptr{Float64}})),
               @cfunction(dispatch, Cvoid, (Ref{Monitor}, Ptr{Ptr{Cvoid}})))

"The monitor of the derivative that is running, in differentiated code."
current_monitor() = ccall("extern ligase_monitor", llvmcall, Any, ())

"The sweeps of a series all see the times that its first saw."
function read_clock(monitor::Monitor, clock::Function)
    times = monitor.series.times
    (monitor.readings += 1) > length(times) && push!(times, clock())
    return times[monitor.readings]
end

@overlay Base.time() = observe(read_clock, current_monitor(), time)::Float64
@overlay Base.time_ns() = observe(read_clock, current_monitor(), time_ns)::UInt64
