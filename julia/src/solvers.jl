# Solvers that Julia runs for differentiated code, and that may write to all that they can reach.
#
# What such a solver writes is constant. But the plugin does not see it, and the shadow of that memory would keep
# an earlier derivative. So the memory that may have one is compared afterwards, and differentiated code writes the
# changes once more.

"The objects that a solver has changed. Each has the indices of its numbers or fields that differ."
struct Changes
    objects::IdDict{Any,Vector{Int}}
    "The objects that differentiated code has come to."
    seen::Base.IdSet{Any}
    "The storage among them that the call has neither allocated nor been given as an active argument."
    outside::Vector{Memory{Float64}}
end

is_from_outside(monitor::Monitor, @nospecialize(x)) = rank_of(monitor, x) == 0 && !meets(active_spans(monitor), span_of(x))

"The mutable objects that `roots` and their methods lead to, and that may hold or refer to a float with a derivative."
function watched_objects(monitor::Monitor, roots::Vector{Any}, is_outside_varied::Bool)
    found = Base.IdSet{Any}()
    update!(monitor)
    each_reachable(roots, monitor.walk; through_code=true) do @nospecialize(x)
        x isa Union{Waiting,Base.AbstractLock,IO} && return false
        if x isa Core.Binding || ismutable(x) && !is_sealed(x) && may_hold_floats(x)
            (is_outside_varied || !is_from_outside(monitor, x)) && push!(found, x)
        end
        return true
    end
    return collect(Any, found)
end
may_hold_floats(::T) where {T} = holds_floats(T)

differ(a::Ptr{Cvoid}, b::Ptr{Cvoid}, bytes::Integer) = Libc.memcmp(a, b, bytes) != 0

changed_indices(::Union{GenericMemory,Core.Binding}, ::Ptr{Cvoid}) = Int[]
function changed_indices(x::T, before::Ptr{Cvoid}) where {T}
    offsets = [map(i -> Int(fieldoffset(T, i)), 1:fieldcount(T)); sizeof(T)]
    return findall(i -> differ(before + offsets[i], address_of(x) + offsets[i], offsets[i+1] - offsets[i]), 1:fieldcount(T))
end
changed_indices(x::Memory{T}, before::Ptr{Cvoid}) where {T<:Inexact} = findall(i -> x[i] !== unsafe_load(Ptr{T}(before), i), eachindex(x))

struct Watched
    value::Any
    changes::Union{Changes,Nothing}
end

"Runs `f(arguments...)`. The copies that it compares with are not left to the collector, which is paused."
function run_watched(monitor::Monitor, is_outside_varied::Bool, f::F, arguments::Tuple) where {F}
    has_tasks(monitor) && check_no_wait(monitor, Any[f, arguments])
    objects = watched_objects(monitor, Any[f, arguments], is_outside_varied)
    spans = Span[mutable_bytes(x) for x in objects]
    counts = Int[length(bytes) for bytes in spans]
    block = Libc.malloc(sum(counts) + 1)
    block == C_NULL && throw(OutOfMemoryError())
    try
        copies = block .+ (cumsum(counts) .- counts)
        foreach((copy, bytes, count) -> Libc.memcpy(copy, Ptr{Cvoid}(first(bytes)), count), copies, spans, counts)
        value = f(arguments...)
        changed = findall(k -> differ(copies[k], Ptr{Cvoid}(first(spans[k])), counts[k]), eachindex(objects))
        isempty(changed) && return Watched(value, nothing)
        indices = IdDict{Any,Vector{Int}}(objects[k] => changed_indices(objects[k], copies[k]) for k in changed)
        outside = Memory{Float64}[x for x in objects[changed] if x isa Memory{Float64} && is_from_outside(monitor, x)]
        return Watched(value, Changes(indices, Base.IdSet{Any}(), outside))
    finally
        Libc.free(block)
    end
end

is_new!(changes::Changes, @nospecialize(x)) = !in!(x, changes.seen)
take_change!(changes::Changes, @nospecialize(x)) = pop!(changes.objects, x, nothing)
has_changes(changes::Changes) = !isempty(changes.objects)

const REPLACED_BY_SOLVER = "a solver has resized or moved an array that may have derivatives; let it write only to the " *
                           "elements of such an array, or allocate it outside the differentiated function"

"What a solver has stored in a field. Differentiated code takes that for memory from outside, and so may know it by no other route."
function new_field(monitor::Monitor, @nospecialize(x), i::Int)
    is_known(@nospecialize(part)) = ismutable(part) && !is_sealed(part) && may_hold_floats(part) && !is_from_outside(monitor, part)
    any_reachable(is_known, Any[getfield(x, i)]) && refuse(REPLACED_BY_SOLVER)
    return getfield(x, i)
end

## In differentiated code

"Makes constants of the changed numbers that `x` leads to by concrete types."
function forget!(changes::Changes, x::Memory{<:Inexact})
    indices = observe(take_change!, changes, x)::Union{Vector{Int},Nothing}
    indices === nothing || foreach(i -> x[i] = detach(x[i]), indices)
    return nothing
end
@generated function forget!(changes::Changes, x::T) where {T}
    (isbitstype(T) || !holds_floats(T) || T <: Union{Waiting,Base.AbstractLock}) && return nothing
    parts = T <: Array ? [:(forget!(changes, storage_of(x)))] :
            T <: Memory ? (isconcretetype(eltype(T)) ? [:(foreach(i -> isassigned(x, i) && forget!(changes, x[i]), eachindex(x)))] : []) :
            [:(isdefined(x, $i) && forget!(changes, getfield(x, $i))) for i in 1:fieldcount(T) if isconcretetype(fieldtype(T, i))]
    ismutabletype(T) || return Expr(:block, parts..., nothing)
    refusal = :(holds_varied(x) && throw(DifferentiationError(REPLACED_BY_SOLVER)))
    remedy(i::Int) = isconst(T, i) || Base.isfieldatomic(T, i) ? refusal :
                     fieldtype(T, i) <: Inexact ? :(setfield!(x, $i, ignore_derivatives(getfield(x, $i)))) :
                     :(setfield!(x, $i, observe(new_field, current_monitor(), x, $i)::$(fieldtype(T, i))))
    remedies = T <: Dense ? [refusal] : [:($i in indices && $(remedy(i))) for i in 1:fieldcount(T) if holds_floats(fieldtype(T, i))]
    return quote
        observe(is_new!, changes, x)::Bool || return nothing
        indices = observe(take_change!, changes, x)::Union{Vector{Int},Nothing}
        indices === nothing || $(Expr(:block, remedies...))
        $(parts...)
        return nothing
    end
end

"The plugin does not tell one piece of memory from outside from another, so this stands for them all."
const SOME_OUTSIDE = Ref(0.0)

"Has Julia run `f(arguments...)`, whose result and whose writes are constants."
function call_solver(f::F, arguments::Vararg{Any,N}) where {F,N}
    T = declared_type(Any, f, arguments)
    (; value, changes) = observe_throwing(run_watched, current_monitor(), is_varied(SOME_OUTSIDE[]), f, arguments)::Watched
    if changes !== nothing
        foreach(x -> forget!(changes, x), changes.outside)
        forget!(changes, (f, arguments))
        observe(has_changes, changes)::Bool && assume_constant((f, arguments))
    end
    return value::T
end
