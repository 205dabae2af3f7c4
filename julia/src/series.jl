# The sweeps of one Jacobian or Hessian, which must all see the same call of the function.
#
# Before each but the first, all that the function can reach is put back as it was. So the last
# leaves it as one call would. What cannot be put back is compared instead.

"The bytes of a mutable object, as they were."
struct Saved
    object::Any
    bytes::Span
    contents::Memory{UInt8}
end

"""
What an object keeps in a library's memory, as it was. An extension that has a kind of these gives it `is_unchanged` and
`rewind!`, and returns one from `saved_in_library`.
"""
abstract type SavedInLibrary end
saved_in_library(::Any) = nothing

struct Snapshot
    saved::Vector{Saved}
    "Keeps alive what the saved bytes refer to."
    reached::Vector{Any}
    integers::Vector{Pair{BigInt,BigInt}}
    in_libraries::Vector{SavedInLibrary}
    "Files that are open for reading, with their positions."
    inputs::Vector{Pair{IOStream,Int64}}
    "Files that are open for writing."
    logs::Vector{IOStream}
    "They may guard the rest from other tasks."
    locks::Vector{ReentrantLock}
    generator::NTuple{5,UInt64}
end

"Runs `f` with all the locks, which are taken in one order."
function with_locks(f::F, locks::Vector{ReentrantLock}) where {F}
    foreach(lock, locks)
    try
        return f()
    finally
        foreach(unlock, locks)
    end
end

is_pointer(@nospecialize(T)) = T <: Ptr

function save!(snapshot::Snapshot, seen::Set{Ptr{Cvoid}}, @nospecialize(x))
    push!(snapshot.reached, x)
    ismutable(x) || return true
    in!(address_of(x), seen) && return false
    if x isa BigInt
        push!(snapshot.integers, x => deepcopy(x))
    elseif x isa IOStream && isopen(x) && !is_console(x)
        iswritable(x) ? push!(snapshot.logs, x) : isfile(stat(x)) && push!(snapshot.inputs, x => position(x))
    end
    # An address from C may have been freed since, and other tasks use a channel.
    x isa Channel && return false
    is_sealed(x) && return true
    if !(x isa GenericMemory) && any(is_pointer, field_types(typeof(x)))
        saved = saved_in_library(x)
        saved === nothing || push!(snapshot.in_libraries, saved)
        return true
    end
    bytes = mutable_bytes(x)
    count = Int(length(bytes))
    contents = Memory{UInt8}(undef, count)
    GC.@preserve x contents unsafe_copyto!(pointer(contents), Ptr{UInt8}(first(bytes)), count)
    push!(snapshot.saved, Saved(x, bytes, contents))
    return true
end

"Saves all that a call of these values can change."
function Snapshot(roots::Vector{Any})
    locks = ReentrantLock[]
    each_reachable(x -> (x isa ReentrantLock && push!(locks, x); !(x isa Channel)), roots; through_code=true)
    snapshot = Snapshot([], [], [], [], [], [], sort!(unique!(locks); by=address_of), task_generator())
    seen = Set{Ptr{Cvoid}}()
    with_locks(() -> each_reachable(x -> save!(snapshot, seen, x), roots; through_code=true), snapshot.locks)
    return snapshot
end

is_unchanged((; bytes, contents)::Saved) = GC.@preserve contents Libc.memcmp(Ptr{Cvoid}(first(bytes)), pointer(contents), length(contents)) == 0
is_unchanged(snapshot::Snapshot) = all(is_unchanged, snapshot.saved) && all(is_unchanged, snapshot.in_libraries)

"Writes only what has changed, since other tasks may be reading the rest."
function rewind!(snapshot::Snapshot)
    with_locks(snapshot.locks) do
        foreach(saved -> restore_bytes!(saved.object, saved.bytes, saved.contents), snapshot.saved)
        foreach(((x, value),) -> x == value || Base.GMP.MPZ.set!(x, value), snapshot.integers)
        foreach(saved -> is_unchanged(saved) || rewind!(saved), snapshot.in_libraries)
        foreach(splat(seek), snapshot.inputs)
    end
    set_task_generator!(snapshot.generator)
    return nothing
end

@kwdef mutable struct Series
    "Whether each run gets copies of the active values, which the function may write to."
    const is_copied::Bool = false
    "What is not copied even so."
    const kept::Vector{Any} = []
    "Whether the shadows are the caller's. They then belong to memory, and a global that leads there lacks them."
    const has_given_shadows::Bool = false
    const is_strong_zero::Bool = false
    "If the tangents of the next run are sets, how many bits they use. The run leaves here how many they may."
    set_bits::Union{Base.RefValue{Cint},Nothing} = nothing
    snapshot::Union{Snapshot,Nothing} = nothing
    "How often the function has run."
    runs::Int = 0
    "What the clock has shown."
    const times::Vector{Any} = []
    "For each dynamic call that had the choice, whether it was left to Julia."
    const choices::Vector{Bool} = Bool[]
    fingerprint::Union{UInt,Nothing} = nothing
end

"A series of runs on copies. If there `are_several`, the function and its arguments are saved first."
runs_on_copies(are_several::Bool, @nospecialize(parts::Tuple), is_strong_zero::Bool) =
    Series(; is_copied=true, is_strong_zero, snapshot=are_several ? Snapshot(Any[parts]) : nothing)

is_log(series::Series, io::IO) = series.snapshot !== nothing && any(log -> log === io, series.snapshot.logs)

begin_run!(series::Series) = series.runs > 0 && rewind!(series.snapshot::Snapshot)

unrepeatable() = throw(DifferentiationError(
    "this derivative takes several runs of the function, and they differ: it uses something that cannot be " *
    "rewound, such as a C library's state, a Channel or a RandomDevice; draw those values first and pass them as Const"))

function end_run!(series::Series, fingerprint::UInt)
    series.runs += 1
    series.fingerprint = something(series.fingerprint, fingerprint)
    return series.fingerprint == fingerprint || unrepeatable()
end

"Whether two runs gave one value. BLAS may round differently at other addresses."
is_same_value(a::AnyInexact, b::AnyInexact) = isapprox(a, b; atol=sqrt(eps(real(typeof(a)))), rtol=sqrt(eps(real(typeof(a)))), nans=true)
is_same_value(a::Array, b::Array) = size(a) == size(b) && all(i -> is_same_value(a[i], b[i]), eachindex(a))
is_same_value(a::Any, b::Any) = typeof(a) === typeof(b)
