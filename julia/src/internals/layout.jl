# The layout of Julia's objects, and the state of its tasks and its collector.

"Whether a field or an element of this declared type holds its value, and not a reference."
is_inline(@nospecialize(T::Type)) = Base.allocatedinline(T)

"The storage of an array, and how many of its elements come before the array's first."
storage_of(x::Array) = x.ref.mem
storage_of(x::Memory) = x
storage_offset(x::Array) = Base.memoryrefoffset(x.ref) - 1
storage_offset(::Memory) = 0

"The bytes that each element takes, apart from the tag of a union."
element_stride(x::Union{Array,Memory}) = Base.elsize(x)

# The following are compiled once for all types, since they meet whatever a program can reach.

word_of(@nospecialize(x), i::Int) = GC.@preserve x unsafe_load(Ptr{UInt}(address_of(x)), i)

storage_in(@nospecialize(x)) = unsafe_pointer_to_objref(Ptr{Cvoid}(word_of(x, 2)))

object_bytes(@nospecialize(x)) = @inline Base.datatype_layoutsize(typeof(x)::DataType)

length_of(@nospecialize(x::GenericMemory)) = word_of(x, 1) % Int

field_types(@nospecialize(T::Type)) = Base.datatype_fieldtypes(Base.unwrap_unionall(T)::DataType)

"The types of the elements of an array, or of the fields of anything else."
part_types(@nospecialize(T::Type)) = T <: Union{Array,Memory} ? Core.svec((T::DataType).parameters[T <: Array ? 1 : 2]) : field_types(T)

"Whether the elements of a `Memory` belong to it alone, and are not wrapped."
owns_elements(x::Memory) = word_of(x, 2) == UInt(address_of(x)) + 2sizeof(UInt) || word_of(x, 3) == UInt(address_of(x))

"Where the elements of an array start, and their bytes. For a union, that is all of its storage."
function elements_in(@nospecialize(x))
    storage = x isa Array ? storage_in(x) : x
    stride, has_tags = object_bytes(storage), @inline(Base.datatype_arrayelem(typeof(storage)::DataType)) == 2
    x isa Array && !has_tags || return Ptr{Cvoid}(word_of(storage, 2)), word_of(storage, 1) * (stride + has_tags)
    count = UInt(1)
    for i in 3:object_bytes(x)÷sizeof(UInt)
        count *= word_of(x, i)
    end
    return Ptr{Cvoid}(word_of(x, 1)), count * stride
end

element_type(@nospecialize(x)) = (typeof(x)::DataType).parameters[x isa Array ? 1 : 2]

element_of(x::GenericMemory, i::Int) = Core.memoryrefget(memoryref(x, i), x isa Memory ? :not_atomic : :monotonic, false)

"Whether these are the bytes of a string, as those of an `IOBuffer` are."
is_in_string(@nospecialize(x)) = x isa Memory{UInt8} && @ccall(jl_genericmemory_owner(x::Any)::Any) isa String

"The address of an object, or of the box that an immutable value is in."
address_of(@nospecialize(x)) = ccall(:jl_value_ptr, Ptr{Cvoid}, (Any,), x)

"The word before a boxed value, which tells its type."
type_tag(@nospecialize(x)) = word_of(x, 0) & ~UInt(15)

"What this package hands to the program, which can do nothing with it but hand it back."
abstract type Receipt end

"Objects whose insides belong to Julia's runtime or to this package."
const Sealed = Union{Receipt,String,Symbol,Type,TypeVar,Core.TypeName,Module,Method,MethodInstance,CodeInstance,Core.MethodTable,
                     Task,Base.AbstractLock,Base.GenericCondition,Base.LibuvStream,IOStream,Base.Filesystem.File,Regex}

is_type(@nospecialize(x)) = x isa DataType || x isa Union || x isa UnionAll || x === Union{}

"`x isa Sealed`, but sooner for what is common."
is_sealed(@nospecialize(x)) = !(isbitstype(typeof(x)) || x isa Array || x isa GenericMemory) && x isa Sealed

const BINDING_VALUE_OFFSET = fieldoffset(Core.Binding, Base.fieldindex(Core.Binding, :value))

"All the bytes of a mutable object that the program can change."
mutable_bytes(@nospecialize(x)) =
    x isa Core.SimpleVector ? NOWHERE : x isa GenericMemory ? span(elements_in(x)...) :
    x isa Core.Binding ? span(address_of(x) + BINDING_VALUE_OFFSET, sizeof(UInt)) : span(address_of(x), object_bytes(x))

hash_bytes(bytes::UnitRange{UInt}, seed::UInt) =
    seed + @ccall memhash_seed(first(bytes)::UInt, length(bytes)::Csize_t, (seed % UInt32)::UInt32)::UInt

"Puts earlier contents back in an object if they differ, and tells the collector of the references among them."
function restore_bytes!(@nospecialize(x), bytes::UnitRange{UInt}, contents::Memory{UInt8})
    target, count = Ptr{Cvoid}(first(bytes)), length(contents)
    owner = x isa GenericMemory ? @ccall(jl_genericmemory_owner(x::Any)::Any) : x
    GC.@preserve owner contents begin
        Libc.memcmp(target, pointer(contents), count) == 0 && return nothing
        Libc.memcpy(target, pointer(contents), count)
        old_and_marked = 3
        word_of(owner, 0) & 3 == old_and_marked && @ccall jl_gc_queue_root(owner::Any)::Cvoid
    end
    return nothing
end

"What the running task keeps for the program."
task_state() = Any[task_local_storage(), Core.current_scope()]

const SCOPE_OFFSET = fieldoffset(Task, Base.fieldindex(Task, :scope))

swap_task_storage!(@nospecialize(storage)) = swapfield!(current_task(), :storage, storage)

task_scope(task::Task) = getfield(task, :scope)
swap_task_scope!(task::Task, @nospecialize(scope)) = (old = task_scope(task); setfield!(task, :scope, scope); old)

"Whether a task was scheduled with an exception, which is then its result."
is_interrupted(task::Task) = task._isexception

"Ends a task that Julia has never started, and wakes those that wait for it."
function mark_done!(task::Task, has_failed::Bool)
    task._isexception = has_failed
    @atomic :release task._state = has_failed ? Base.task_state_failed : Base.task_state_done
    @lock task.donenotify notify(task.donenotify)
    return nothing
end

"The state of the task's own generator, and of the one that seeds the tasks it starts."
const GENERATOR = (:rngState0, :rngState1, :rngState2, :rngState3, :rngState4)
task_generator(task::Task=current_task()) = map(field -> getfield(task, field)::UInt64, GENERATOR)
set_task_generator!(state::NTuple{5,UInt64}) = foreach((field, word) -> setfield!(current_task(), field, word), GENERATOR, state)

"The words of the header of a `Memory`, and of an `Array` that lies in it, with this data."
storage_header(x::Memory, data::Ptr) = (UInt(length(x)), UInt(data), UInt(0))
array_header(x::Array, data::Ptr, storage::Ptr) =
    (UInt(data) + storage_offset(x) * element_stride(x), UInt(storage), UInt.(size(x))...)

"The address of the first element of an array like `x`, given that of its header."
data_behind(::Array, header::Ptr) = unsafe_load(Ptr{Ptr{Cvoid}}(header), 1)
data_behind(::Memory, header::Ptr) = unsafe_load(Ptr{Ptr{Cvoid}}(header), 2)

"""
These have bytes that no field describes, so one that is made from its fields corrupts the collector's heap. Inference
would make it as a constant, even in a branch that never runs.
"""
const Unconstructible = Union{String,Symbol,Module,Type,Core.SimpleVector,GenericMemory,Task}

new_expression(head::Symbol, T::Type, operands::Symbol...) =
    T <: Unconstructible ? :(throw(ArgumentError($("a $T cannot be made from its fields")))) : Expr(head, T, operands...)

"An object of type `T` with these first fields, whatever its constructors are."
@generated construct(::Type{T}, fields::Tuple) where {T} = new_expression(:splatnew, T, :fields)
@generated construct(::Type{T}) where {T} = new_expression(:new, T)

"`setfield!`, also for a field that is `const`."
set_field!(x::Any, i::Int, @nospecialize(value)) =
    @ccall jl_set_nth_field(x::Any, (i - 1)::Csize_t, value::Any)::Cvoid

"Where a file of the standard library is now, given where it was when Julia was built."
source_path(path::AbstractString) = Base.fixup_stdlib_path(String(path))

## The collector

"Whether a collection was due while the collector was off."
is_collection_overdue() = Base.gc_num().deferred_alloc > 0

"Collects as much as Julia sees fit."
collect_now() = @ccall jl_gc_collect(0::Cint)::Cvoid

"Sets whether the current task must stay on its thread, and returns the earlier setting."
pin_task(pinned::Bool) = swapfield!(current_task(), :sticky, pinned)
