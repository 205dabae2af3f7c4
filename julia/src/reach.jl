# What can a value lead to, and what can code that is handed it name? When unsure, more.
#
# Code is followed as in rapid type analysis (Bacon and Sweeney, 1996): a method of the program may
# run once a type in its signature is met, and it can then reach all that its source names. Julia's
# own methods are trusted to touch only their arguments.

"The addresses of some bytes."
const Span = UnitRange{UInt}

const NOWHERE = UInt(1):UInt(0)

span(start::Ptr, bytes::Integer) = bytes == 0 ? NOWHERE : UInt(start):UInt(start)+UInt(bytes)-1

"The bytes of an array's elements, of a mutable object's fields, or the first that a pointer leads to."
function span_of(@nospecialize(x))
    (x isa Array || x isa GenericMemory) && return span(elements_in(x)...)
    x isa Ptr && return span(Ptr{Cvoid}(x)::Ptr{Cvoid}, (x != C_NULL)::Bool)
    return ismutable(x) && !is_sealed(x) && !(x isa Core.SimpleVector) ? span(address_of(x), object_bytes(x)) : NOWHERE
end

"The same bytes, in order and with no two spans overlapping."
function merged(spans::Vector{Span})
    whole = Span[]
    for s in sort!(filter(!isempty, spans); by=first)
        isempty(whole) || first(s) > last(whole[end]) ? push!(whole, s) :
            (whole[end] = first(whole[end]):max(last(s), last(whole[end])))
    end
    return whole
end

function meets(whole::Vector{Span}, s::Span)
    (isempty(whole) || last(s) < first(whole[1]) || first(s) > last(whole[end])) && return false
    before = searchsortedlast(whole, last(s):last(s); by=first)
    return !isempty(s) && before > 0 && last(whole[before]) >= first(s)
end

"Stands for the storage and the scoped values of whichever task is running."
struct TaskStorage end

"What gives other results each time, whatever is restored."
const Unrepeatable = Union{Channel,Random.RandomDevice}

"What lets code wait for the work of other tasks, which may read all that is not local to the call."
const Waiting = Union{Task,Channel,Base.GenericCondition,typeof(yield),typeof(sleep)}

has_plain_elements(@nospecialize(x)) = isbitstype(element_type(x)) && !(element_type(x) <: Ptr)

function push_elements!(pending::Vector{Any}, x::GenericMemory)
    for i in eachindex(x)
        isassigned(x, i) && push!(pending, element_of(x, i))
    end
end

function push_fields!(pending::Vector{Any}, @nospecialize(x))
    for i in 1:nfields(x)
        isdefined(x, i) && push!(pending, getfield(x, i))
    end
end

"The lists of a search, which the next can use again."
struct Walk
    pending::Vector{Any}
    seen::Set{Ptr{Cvoid}}
    "The answers of `state_named_by`, and those that this search has used."
    named::IdDict{Any,Vector{Any}}
    used::Base.IdSet{Any}
end
Walk() = Walk([], Set{Ptr{Cvoid}}(), IdDict{Any,Vector{Any}}(), Base.IdSet{Any}())

function push_named!(walk::Walk, @nospecialize(key))
    state = get(walk.named, key, nothing)
    state === nothing && (state = walk.named[key] = state_named_by(key))
    isempty(state) || state in walk.used || (push!(walk.used, state); append!(walk.pending, state))
    return nothing
end

"""
Calls `visit` on all that `roots` lead to, perhaps more than once, and goes on from each value for
which it returns true. `through_code` adds the state that their methods can name.
"""
function each_reachable(visit::F, roots::AbstractVector{Any}, walk::Walk=Walk(); through_code::Bool=false) where {F}
    (; pending, seen) = walk
    isempty(seen) || empty!(seen)
    isempty(walk.used) || empty!(walk.used)
    append!(empty!(pending), roots)
    through_code && push_named!(walk, Union{})
    while !isempty(pending)
        x = pop!(pending)
        through_code && push_named!(walk, is_type(x) || x isa Module ? x : x isa Core.OpaqueClosure ? x.source : typeof(x))
        visit(x)::Bool && !is_sealed(x) || continue
        if x isa Array || x isa GenericMemoryRef
            push!(pending, storage_in(x))
        elseif x isa GenericMemory
            has_plain_elements(x) || in!(address_of(x), seen) || push_elements!(pending, x)
        elseif !ismutable(x) || !in!(address_of(x), seen)
            x isa Core.Binding ? isdefined(x, :value) && push!(pending, getfield(x, :value)) :
            x isa TaskStorage ? append!(pending, task_state()) :
            x isa Core.SimpleVector ? append!(pending, x) : push_fields!(pending, x)
        end
    end
end

function any_reachable(test::F, roots::Vector{Any}; through_code::Bool=false) where {F}
    is_found = Ref(false)
    each_reachable(x -> !(is_found[] = is_found[] || test(x)::Bool), roots; through_code)
    return is_found[]
end

## Values whose types tell where they lead, which are searched by code compiled for the type

function search_tree(@nospecialize(T), path::Base.IdSet{Any}=Base.IdSet{Any}())
    T isa Union && return search_tree(T.a, path) && search_tree(T.b, path)
    T <: Union{String,Symbol} && return true
    (!isconcretetype(T) || T <: Union{Sealed,Ptr,TaskStorage,Core.Binding,Core.SimpleVector,AtomicMemory} || in!(T, path)) && return false
    for part in part_types(T)
        search_tree(part, path) || return false
    end
    delete!(path, T)
    return true
end

"Whether all that a `T` leads to has a known type, and no cycle."
Base.@assume_effects :foldable is_tree(@nospecialize(T::Type)) = search_tree(T)

"Whether `test` holds for each array and mutable object in a tree. It skips the types that `wanted` rejects."
function all_objects(test::F, wanted::W, x::T) where {F,W,T}
    (isbitstype(T) || T <: Union{String,Symbol} || !wanted(T)) && return true
    ismutable(x) && !test(x) && return false
    x isa Dense || return all(map_fields(i -> !isdefined(x, i) || all_objects(test, wanted, getfield(x, i)), x))
    return isbitstype(eltype(x)) || all(i -> !isassigned(x, i) || all_objects(test, wanted, x[i]), eachindex(x))
end

"Whether it is quick to see that `test` holds for all that `x` leads to."
all_reached(test::F, x::T) where {F,T} = is_tree(T) && all_objects(test, Returns(true), x)
all_reached(test::F, x::Core.Binding) where {F} = !isdefined(x, :value) || all_reached(test, getfield(x, :value))::Bool

function lies_outside(whole::Vector{Span}, x::T) where {T}
    x isa Memory || meets(whole, span(address_of(x), sizeof(T))) && return false
    return !(x isa Dense && meets(whole, Base.isbitsunion(eltype(x)) ? span_of(x) : span(pointer(x), length(x) * element_stride(x))))
end

"Whether it is quick to see that `x` leads to none of these bytes."
is_clear_of(whole::Vector{Span}, x::Any) = all_reached(Base.Fix1(lies_outside, whole), x)

"""
The object that the bytes of `x` belong to. Objects with different owners share no memory. It is 0 for
an array that wraps other memory.
"""
owner_of(x::Any) = UInt(address_of(x))
owner_of(x::Dense) = UInt(isempty(storage_of(x)) ? address_of(x) : owns_elements(storage_of(x)) ? address_of(storage_of(x)) : C_NULL)

"A set of owners with room for a number that is known beforehand, which makes it some times faster than a `Set`. An empty slot is 0."
struct Owners
    slots::Memory{UInt}
end
Owners(count::Int) = Owners(fill!(Memory{UInt}(undef, nextpow(2, count + count ÷ 2 + 1)), 0))

"The slot that has `owner`, or else the one that it would get."
function slot_of((; slots)::Owners, owner::UInt)
    mask = length(slots) - 1
    k = ((owner * 0x9e3779b97f4a7c15) >> leading_zeros(mask)) % Int
    while @inbounds slots[1+k] != 0 && slots[1+k] != owner
        k = (k + 1) & mask
    end
    return 1 + k
end
Base.in(owner::UInt, owners::Owners) = owners.slots[slot_of(owners, owner)] != 0

"Returns whether `owner` is known and new."
function add_owner!(owners::Owners, owner::UInt)
    k = slot_of(owners, owner)
    (owner == 0 || owners.slots[k] != 0) && return false
    owners.slots[k] = owner
    return true
end

"The owners of what holds floats in `x`, or `nothing` unless it is quick to see that no two of those share memory."
function distinct_owners(x::T) where {T}
    is_tree(T) || return nothing
    count = Ref(0)
    all_objects(_ -> (count[] += 1; true), holds_floats, x)
    owners = Owners(count[])
    # All empty storage of a type is one object, which nothing can write to.
    return all_objects(part -> part isa Memory && isempty(part) || add_owner!(owners, owner_of(part)), holds_floats, x) ? owners : nothing
end

has_distinct_owners(x::T) where {T} = isbitstype(T) || T <: Array{<:Inexact} || distinct_owners(x) !== nothing

"Whether `x` is an array of references that is worth compiling `is_clear_of` for."
is_long_list(@nospecialize(x)) = x isa GenericMemory && !has_plain_elements(x) && length_of(x) > 64

## What code names

"Whether a module is part of the program, and not of Julia, its standard library or this package."
function is_program(m::Module)
    root = Base.moduleroot(m)
    return m !== Ligase && (root === Main || !(root in (Base, Core, Compiler) || Base.is_stdlib(Base.PkgId(root))))
end

"Calls `visit` on each `DataType` in a type."
function each_datatype(visit::F, @nospecialize(T)) where {F}
    T isa UnionAll ? each_datatype(visit, T.body) :
    T isa TypeVar ? each_datatype(visit, T.ub) :
    T isa Union ? (each_datatype(visit, T.a); each_datatype(visit, T.b)) :
    T isa Core.TypeofVararg ? each_datatype(visit, Base.unwrapva(T)) :
    T isa DataType ? (visit(T); foreach(part -> each_datatype(visit, part), T.parameters)) : nothing
    return nothing
end

"The methods of the program in one world."
struct MethodIndex
    world::UInt
    "Each is under its function or, if that is Julia's, under each type of the program that it mentions."
    by_type::IdDict{Core.TypeName,Vector{Method}}
    "Those that mention none, and so may run in any call."
    pirates::Vector{Method}
    "The answers of `state_named_by`."
    named::IdDict{Any,Vector{Any}}
end

function MethodIndex(world::UInt)
    index, judged = MethodIndex(world, IdDict(), [], IdDict()), IdDict{Module,Bool}()
    is_ours(m::Module) = get!(() -> is_program(m), judged, m)
    each_method() do method::Method
        is_ours(method.module) || return
        names = Core.TypeName[]
        note(T::DataType) = is_ours(T.name.module) && push!(names, T.name)
        each_datatype(note, first(Base.unwrap_unionall(method.sig).parameters))
        isempty(names) && each_datatype(note, method.sig)
        isempty(names) && push!(index.pirates, method)
        foreach(name -> push!(get!(Vector{Method}, index.by_type, name), method), unique!(names))
    end
    return index
end

"Whether code that has this function or a value of this type can reach its task's storage."
leads_to_task(T::DataType) = T <: Union{typeof(task_local_storage),typeof(current_task),OncePerTask,
                                        Base.ScopedValues.ScopedValue}

function search_names(index::MethodIndex, @nospecialize(start))
    state, seen = Any[], Base.IdSet{Any}()
    pending = start === Union{} ? Any[index.pirates...] : Any[start]
    while !isempty(pending)
        x = pop!(pending)
        x in seen && continue
        push!(seen, x)
        if x isa Method
            append!(pending, values_named(x))
        elseif x isa Module
            is_program(x) && append!(pending, resolve(GlobalRef(x, name)) for name in names(x; all=true, imported=true))
        elseif x isa Type
            each_datatype(x) do T::DataType
                leads_to_task(T) && push!(pending, TaskStorage())
                is_program(T.name.module) || return
                append!(pending, get(Vector{Method}, index.by_type, T.name))
                push!(pending, supertype(T).name.wrapper)
                isabstracttype(T) || append!(pending, field_types(T.name.wrapper))
            end
        else
            push!(pending, x === :parent ? parent : typeof(x))
            is_state(x) && push!(state, x)
        end
    end
    return state
end

"Whether a value that code names may be or lead to something that matters to a derivative."
is_state(@nospecialize(x)) =
    x isa Union{TaskStorage,Ptr,Unrepeatable,Waiting,typeof(parent),typeof(open),typeof(write)} || !(isbits(x) || x isa Symbol)

const METHODS = Base.Lockable(Ref{Union{MethodIndex,Nothing}}(nothing))

"""
The variables and objects that are named by the methods of a type, by those of all that they name,
and so on. It also takes a module or a method, and `Union{}` for the methods that any call may run.
"""
function state_named_by(@nospecialize(start))
    world = Base.get_world_counter()
    @lock METHODS begin
        known = METHODS[][]
        index = known !== nothing && known.world == world ? known : (METHODS[][] = invokelatest(MethodIndex, world)::MethodIndex)
        state = get(index.named, start, nothing)
        return state === nothing ? (index.named[start] = invokelatest(search_names, index, start)::Vector{Any}) : state
    end
end
