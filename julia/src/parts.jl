# Dynamic calls in an open derivative, while it runs.
#
# A call that can reach no derivative is left to Julia. Any other runs a *part*: a derivative of its
# target, which is compiled when it is first met and shares the caller's tape and shadows.
# `lib/Library/Parts.h` describes the plugin's side, and the tickets that come here.

"The words of a call's record, as `prelude.ll` has them, and those of a ticket."
@enum RecordWord::Int RECORD_NAME = 2 RECORD_LIST RECORD_COUNT
@enum TicketWord::Int TICKET_JOB = 1 TICKET_OPERAND TICKET_WIDTH TICKET_CONTEXT TICKET_FRAME TICKET_CODE TICKET_QUESTIONS TICKET_SHADOWS

const Words = Ptr{Ptr{Cvoid}}

word(words::Words, which::Union{RecordWord,TicketWord}) = unsafe_load(words, Int(which))

"The address of the `i`th in a record's list. For the shadow of a record, it is that object's shadow."
listed_at(record::Words, i::Int) = unsafe_load(Words(word(record, RECORD_LIST)), i)
answer!(record::Words, i::Int, @nospecialize(x)) = (unsafe_store!(Words(word(record, RECORD_LIST)), address_of(x), i); nothing)

"One order of differentiation that a call is under."
struct Level
    ticket::Words
    "The shadow of the call's record, in the first lane."
    shadow::Words
end

"One dynamic call."
struct Dispatch
    record::Words
    "From the outermost."
    levels::Vector{Level}
    "The function and its arguments."
    call::Vector{Any}
    "How many places of the list come before the function's."
    offset::Int
end

"Julia's builtins, by the names that their functions have in its runtime."
const BUILTINS = OncePerProcess{IdDict{Symbol,Any}}() do
    values = (getglobal(Core, name) for name in names(Core; all=true) if isdefinedglobal(Core, name) && !Base.isdeprecated(Core, name))
    return IdDict{Symbol,Any}(Symbol(:jl_f_, f === (===) ? "is" : f === (<:) ? "issubtype" : rstrip(String(nameof(f)), '!')) => f
                              for f in values if f isa Core.Builtin)
end

function Dispatch(operand::Words)
    levels = Level[]
    while word(operand, TICKET_JOB) != C_NULL
        map!(outer -> Level(outer.ticket, word(outer.shadow, TICKET_OPERAND)), levels, levels)
        push!(levels, Level(operand, word(operand, TICKET_SHADOWS)))
        operand = Words(word(operand, TICKET_OPERAND))
    end
    call = Vector{Any}(undef, Int(word(operand, RECORD_COUNT)))
    for k in eachindex(call)
        call[k] = object_at(listed_at(operand, CALLEE - 1 + k))
    end
    # The list of a builtin has no function, and that of a new object has its type there.
    name = @ccall jl_symbol(word(operand, RECORD_NAME)::Ptr{Cvoid})::Ref{Symbol}
    name === :ijl_new_structv && return Dispatch(operand, levels, pushfirst!(call, new_struct), CALLEE - 2)
    name === :ijl_new_structt && return Dispatch(operand, levels, pushfirst!(call, new_struct_from), CALLEE - 2)
    name === :ijl_apply_generic || (call[1] = BUILTINS()[name])
    return Dispatch(operand, levels, call, CALLEE - 1)
end

## Can the call reach a derivative?

"A function of the table in `runtime/tape/Parts.cpp`. An inner derivative that runs by itself, on the way to an exception, has none."
function question(d::Dispatch, k::Int)
    table = Words(word(first(d.levels).ticket, TICKET_QUESTIONS))
    table == C_NULL && refuse("a derivative with a dynamic call is taken on the way to an exception; take it before the test that throws")
    return unsafe_load(table, k)
end

context_of(level::Level) = word(level.ticket, TICKET_CONTEXT)

"Whether the `k`th of the call comes with a shadow of its own. Any other object has its shadow in the windows."
function has_own_shadow(d::Dispatch, k::Int)
    i = d.offset + k
    return i >= CALLEE && any(d.levels) do level
        shadow = listed_at(level.shadow, i)
        return shadow != C_NULL && shadow != listed_at(d.record, i) &&
               !@ccall $(question(d, 1))(context_of(level)::Ptr{Cvoid}, shadow::Ptr{Cvoid})::Bool
    end
end

"Whether the windows hold nothing for these bytes."
is_blank(d::Dispatch, bytes::Span, has_floats::Bool) = all(d.levels) do level
    @ccall $(question(d, 2))(context_of(level)::Ptr{Cvoid}, first(bytes)::UInt, length(bytes)::Csize_t, has_floats::Bool)::Bool
end

"Whether `x` holds no floats, and nothing can be stored in it."
function is_inert(@nospecialize(x))
    x isa Union{AbstractFloat,Ptr} && return false
    ismutable(x) && return x isa Union{Symbol,String,Module,TypeVar} || is_type(x)
    return all(i -> !isdefined(x, i) || is_inert(getfield(x, i)), 1:nfields(x))
end

"Whether a field or an element of this declared type has floats in itself."
has_inline_floats(@nospecialize(T)) =
    T isa Union ? is_inline(T) && any(has_inline_floats, Base.uniontypes(T)) :
    T isa DataType && is_inline(T) && (T <: AbstractFloat || any(has_inline_floats, field_types(T)))

"How many elements of long arrays of references one call of a derivative searches. After that it prefers to compile."
const PATIENT_SEARCH = 10^6

"Whether Julia may read and write `x`, which came without a shadow, out of the derivative's sight."
function is_free(d::Dispatch, monitor::Monitor, @nospecialize(x))
    (x isa Union{Ptr,Waiting,Unrepeatable} || x isa Base.AbstractLock && !isempty(monitor.turns)) && return false
    ismutable(x) && !is_sealed(x) || return true
    is_long_list(x) && (monitor.parts.searched += length_of(x)) > PATIENT_SEARCH && return false
    bytes = mutable_bytes(x)
    isempty(bytes) && return true
    has_floats = x isa GenericMemory ? has_inline_floats(element_type(x)) : any(has_inline_floats, field_types(typeof(x)))
    return !meets(first(monitor.spans), bytes) && is_blank(d, bytes, has_floats)
end

"Functions that tell of types and shapes, and keep no operand."
const Inquiry = Union{map(typeof, (isa, typeof, ===, <:, nfields, fieldtype, isdefined, Core.sizeof, applicable, Core.memoryrefoffset,
                                   Core.memoryref_isassigned, Core._compute_sparams, Core.throw_methoderror, Core.donotdelete,
                                   Compiler.return_type, Base.CoreLogging.shouldlog))...}

"Whether a call runs no method, and names no global."
touches_only_operands(call::Vector{Any}) =
    first(call) isa Union{Compilable,typeof(getfield),typeof(tuple),typeof(Core.apply_type),typeof(Core._svec_ref),
                          typeof(new_struct),typeof(new_struct_from)} &&
    !any(x -> x isa Module, call)

function reaches_no_derivative(d::Dispatch, monitor::Monitor)
    (; call) = d
    any(k -> has_own_shadow(d, k) && !is_inert(call[k]), eachindex(call)) && return false
    first(call) === own && holds_floats(typeof(last(call))) && return isbits(last(call))
    is_clear = Ref(true)
    each_reachable(call, monitor.walk; through_code=!touches_only_operands(call)) do @nospecialize(x)
        is_clear[] = is_clear[] && is_free(d, monitor, x)
    end
    return is_clear[]
end

"""
Whether to leave the call to Julia. That depends a little on where objects happen to lie, and the sweeps of a series
must be alike. So they follow the first.
"""
function is_left_to_julia(d::Dispatch, monitor::Monitor)
    monitor.series.snapshot === nothing && return reaches_no_derivative(d, monitor)
    choices = monitor.series.choices
    (monitor.parts.choices += 1) > length(choices) && push!(choices, reaches_no_derivative(d, monitor))
    return choices[monitor.parts.choices]
end

## Running it

function run_in_julia(d::Dispatch, monitor::Monitor)
    monitor.sight, monitor.readers = DYNAMIC, nothing
    has_printed(monitor) && GC.@preserve d inspect(monitor, DYNAMIC, Words(pointer(d.call)), Int32(length(d.call)))
    try
        answer!(d.record, RESULT, call_listed(d.call))
        review(monitor, listed_at(d.record, RESULT))
    catch e
        is_catchable(monitor, e) || rethrow()
        answer!(d.record, EXCEPTION, e)
    end
end

call_listed(call::Vector{Any}) =
    GC.@preserve call @ccall jl_apply_generic(first(call)::Any, (pointer(call) + sizeof(Ptr{Cvoid}))::Ptr{Cvoid}, (length(call) - 1)::UInt32)::Any

is_constant_float(d::Dispatch, k::Int) = d.call[k] isa Inexact && !(first(d.call) isa Core.Builtin) && !has_own_shadow(d, k)

"How a ticket has its call differentiated: the lanes, which are negative in reverse mode."
signed_width(level::Level) = Int(word(level.ticket, TICKET_WIDTH)) * (Int(word(level.ticket, TICKET_JOB)) == 1 ? 1 : -1)

function refuse_call(call::Vector{Any})
    f = first(call)
    f === require_constant && refuse(HIDDEN_FROM_RULE)
    f isa Core.OpaqueClosure && refuse("an opaque closure is called, whose code is hidden; use a plain closure")
    f isa Union{typeof(Core._expr),typeof(Core.eval)} && refuse("active data goes into an expression, as for eval; call a function with it")
    refuse("Julia's runtime runs $f on active data, or on data that may lead to it; give its operands types that Julia can infer")
end

function find_part(d::Dispatch, monitor::Monitor)
    (; call), (; key, known) = d, monitor.parts
    catches = monitor.open_tries > 0
    push!(empty!(key), Base.tls_world_age(), d.offset % UInt, catches, length(d.levels))
    foreach(level -> push!(key, signed_width(level) % UInt), d.levels)
    for k in eachindex(call)
        # The last bits of an address are free.
        x = call[k]
        push!(key, !is_known(call, k) ? UInt(address_of(typeof(x))) + is_constant_float(d, k) :
                   x isa Int ? 4(x % UInt) + 3 : UInt(address_of(x)) + 2)
    end
    found = get(known, key, nothing)
    found === nothing || return found
    has_no_method(call) && call_listed(call)
    slots = @something slots_for(k -> is_constant_float(d, k), call, d.offset) refuse_call(call)
    length(d.levels) <= 2 || refuse(THIRD_ORDER)
    request = PartRequest(Tuple(map(signed_width, d.levels)), monitor.series.is_strong_zero, monitor.checks)
    return known[copy(key)] = derivative(Tuple{typeof(run_target),Target{Tuple{slots...},catches},Ptr{Cvoid}}, request)
end

"Whether `x` may hold the bits of a float as integers."
may_be_bits(@nospecialize(x)) =
    x isa GenericMemory ? length_of(x) > 0 && isbitstype(element_type(x)) && !(element_type(x) <: Union{Inexact,Bool}) :
    x isa Integer && !(x isa Bool) && !is_small_integer(x)

"A part takes its integers for what they are, and so does Julia."
function check_bits(d::Dispatch, monitor::Monitor)
    monitor.parts.casts_bits && any_reachable(may_be_bits, Any[d.call, object_at(listed_at(d.record, RESULT))]; through_code=true) &&
        refuse("a dynamic call meets integers that may be the bits of active floats; pass the floats themselves")
    return nothing
end

"Refuses what one part follows by its own analyses, and so cannot hand to another."
function check_crossing(d::Dispatch, monitor::Monitor)
    any(level -> @ccall($(question(d, 3))(context_of(level)::Ptr{Cvoid})::Bool), d.levels) && refuse(
        "a dynamic call on active data follows a Schur form, or the vectors of close eigenvalues or singular values; " *
        "make that call type-stable")
    return check_bits(d, monitor)
end

function run_part(d::Dispatch, monitor::Monitor)
    parts = monitor.parts
    parts.is_in_builtin && refuse_call(d.call)
    part = find_part(d, monitor)
    parts.casts_bits |= part.casts_bits || first(d.call) === reinterpret
    check_crossing(d, monitor)
    foreach(level -> unsafe_store!(level.ticket, part.enter, Int(TICKET_CODE)), d.levels)
    # If Julia has compiled a builtin to a call of the same builtin, that would never end.
    parts.is_in_builtin = first(d.call) isa Compilable
    catches = monitor.open_tries > 0
    parts.relays += catches
    @ccall $(part.enter)(first(d.levels).ticket::Words)::Cvoid
    parts.relays -= catches
    parts.is_in_builtin = false
    return check_crossing(d, monitor)
end

function run_dispatch(d::Dispatch, monitor::Monitor)
    (; call) = d
    if first(call) === invokelatest && length(call) >= 2
        outer, monitor.parts.world = monitor.parts.world, Base.get_world_counter()
        Base.invoke_in_world(monitor.parts.world, run_dispatch, Dispatch(d.record, d.levels, call[2:end], d.offset + 1), monitor)
        monitor.parts.world = outer
    elseif first(call) isa Inquiry || is_question(call)
        answer!(d.record, RESULT, call_listed(call))
    elseif isempty(d.levels) || is_left_to_julia(d, monitor)
        monitor.parts.casts_bits && any(k -> has_own_shadow(d, k), eachindex(call)) && check_bits(d, monitor)
        run_in_julia(d, monitor)
    else
        # The exception may hold the operands, and so no handler may get it.
        has_no_field(call) && call_listed(call)
        run_part(d, monitor)
    end
    return nothing
end

"What `host.c` calls with a ticket or a record. Julia runs a callback in the latest world."
dispatch(monitor::Monitor, operand::Words)::Cvoid = Base.invoke_in_world(monitor.parts.world, run_dispatch, Dispatch(operand), monitor)

"""
The variables and objects that the parts of a call may name. Any of them may be a second route to an
active argument, which must be known before the call starts.
"""
function globals_of_parts(@nospecialize(operands), globals::Vector{Any})
    walk = Walk()
    each_reachable(x -> !(is_long_list(x) && is_plain_tree(typeof(x))), Any[operands, globals], walk; through_code=true)
    return reduce(append!, walk.used; init=copy(globals))
end

"Whether a `T` leads to nothing of a type that the program has defined."
function is_plain_tree(@nospecialize(T::Type))
    is_plain = Ref(is_tree(T))
    each_datatype(part -> is_plain[] &= !is_program(part.name.module), T)
    return is_plain[]
end
