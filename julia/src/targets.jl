# What a dynamic call comes to once the types of its operands are known, as code to differentiate.
#
# `Target{Slots}` calls its first slot on the others. A builtin gets a function that Julia can compile
# without its runtime.

"The places in the list of a call, which its arguments follow."
const RESULT, EXCEPTION, CALLEE = 1, 2, 3

"An operand that is a constant of the target's code."
struct Known{value} end

"The `I`th in the call's list, which is a `T`. If it `is_constant`, it has no derivative."
struct Given{T,I,is_constant} end

"The call's record itself."
struct Record end

"If it `catches`, it hands what it throws to a `try` block of its caller's."
struct Target{Slots<:Tuple,catches} end

slot_code(::Type{Known{value}}) where {value} = QuoteNode(value)
slot_code(::Type{Record}) = :record
function slot_code(::Type{Given{T,I,is_constant}}) where {T,I,is_constant}
    code = :(ccall("extern ligase_read_list", llvmcall, $(T === Any ? Any : Ref{T}), (Ptr{Cvoid}, Int), record, $(I - 1)))
    return is_constant ? :(detach($code)) : code
end

@generated function run_target(::Target{Slots,catches}, record::Ptr{Cvoid}) where {Slots,catches}
    answer(place::Int, value::Any) = :(ccall("extern ligase_write_list", llvmcall, Cvoid, (Ptr{Cvoid}, Int, Any), record, $(place - 1), $value))
    call = answer(RESULT, Expr(:call, map(slot_code, Slots.parameters)...))
    return !catches ? call : quote
        try
            $call
        catch exception
            $(answer(EXCEPTION, :exception))
        end
    end
end

"`getfield`, for a name or a position that is known to be a field's."
@generated function field_of(x::T, key::Union{Symbol,Int}) where {T}
    T <: Tuple && allequal(fieldtypes(T)) && return :(getfield(x, key))
    read(i::Int) = Base.isfieldatomic(T, i) ? :(getfield(x, $i, :sequentially_consistent)) : :(getfield(x, $i))
    test(i::Int) = :(key === $(key === Int ? i : QuoteNode(fieldname(T, i))) && return $(read(i)))
    return Expr(:block, map(test, 1:fieldcount(T)-1)..., read(fieldcount(T)))
end

"Julia puts the operands of some splats in a `SimpleVector`, which starts with its length."
member_of(x::Core.SimpleVector, i::Int) =
    1 <= i <= length(x) ? GC.@preserve(x, unsafe_load(Ptr{Any}(address_of(x)), 1 + i)) : throw(BoundsError(x, i))

@generated new_from_fields(::Type{T}, fields...) where {T} = Expr(:new, T, (:(getfield(fields, $i)) for i in eachindex(fields))...)
@generated new_from_tuple(::Type{T}, fields::Tuple) where {T} = Expr(:new, T, (:(getfield(fields, $i)) for i in 1:fieldcount(fields))...)

"What a splat gives, as a tuple or an array."
splatted(x::Union{Tuple,Array}) = x
splatted(x::Core.SimpleVector) = Any[member_of(x, i) for i in 1:length(x)]
splatted(x::NamedTuple) = Tuple(x)
function splatted(iterable::Any)
    list = Any[]
    foreach(x -> push!(list, x), iterable)
    return list
end

"Puts `values` after the first `count` elements of `list`, and returns how many it then has."
function fill_list!(list::Vector{Any}, count::Int, values::Array)
    for x in values
        list[count+=1] = x
    end
    return count
end
@generated fill_list!(list::Vector{Any}, count::Int, values::Tuple) =
    Expr(:block, (:(list[count+$i] = getfield(values, $i)) for i in 1:fieldcount(values))..., :(count + $(fieldcount(values))))

"`f(iterables[1]..., iterables[2]..., ...)` as a dynamic call, for the `f` of its own call's list."
@generated function spread(record::Ptr{Cvoid}, ::Val{place}, iterables...) where {place}
    names = [Symbol(:values, i) for i in eachindex(iterables)]
    return quote
        $((:($name = splatted(getfield(iterables, $i))) for (i, name) in enumerate(names))...)
        list, count = Vector{Any}(undef, +(CALLEE, $((:(length($name)) for name in names)...))), CALLEE
        list[CALLEE] = $(slot_code(Given{Any,place,false}))
        $((:(count = fill_list!(list, count, $name)) for name in names)...)
        GC.@preserve list ccall("extern ligase_apply_list", llvmcall, Cvoid, (Ptr{Cvoid}, Int), pointer(list), count - CALLEE + 1)
        return isassigned(list, EXCEPTION) ? throw(list[EXCEPTION]) : list[RESULT]
    end
end

"The runtime's two ways to make an object, which no builtin stands for."
new_struct(T::DataType, fields...) = new_struct_from(T, fields)
new_struct_from(T::DataType, fields::Tuple) =
    GC.@preserve fields (list = Any[fields...]; @ccall jl_new_structv(T::Any, list::Ptr{Any}, length(list)::UInt32)::Any)

"Builtins that Julia compiles once it knows their operands' types, and the values of those that say where and how."
const Compilable = Union{map(typeof, (setfield!, swapfield!, getglobal, setglobal!, Core.memoryrefnew, Core.memoryrefget,
                                      Core.memoryrefset!, Core.svec, typeassert, Core.ifelse, throw))...}

is_closed_type(@nospecialize(x)) = is_type(x) && !Base.has_free_typevars(x)

"Whether the target is compiled for the value of the `k`th of a call, whose first is the function."
function is_known(call::Vector{Any}, k::Int)
    f, x = first(call), call[k]
    is_closed_type(x) && return true
    f === getfield && return call[2] isa Module && k <= 3
    return f isa Compilable && (x isa Union{Symbol,Bool,Module} || k == 3 && x isa Int && (f === setfield! || f === swapfield!))
end

# Julia throws for these calls, before any code of the program's runs.

function has_no_method(call::Vector{Any})
    first(call) === new_struct_from && return !(call[3] isa Tuple && nfields(call[3]) == fieldcount(call[2]))
    return !(first(call) isa Union{Core.Builtin,Core.OpaqueClosure}) && !applicable(call...)
end

has_no_field(call::Vector{Any}) =
    first(call) === getfield && !(length(call) >= 3 && call[3] isa Union{Symbol,Int} && isdefined(call[2], call[3]))

"""
The slots of the target for a call, or `nothing` if it can have none. The call follows `offset` places
of the list. `is_constant(k)` tells whether the `k`th of the call is a float that has no derivative.
"""
function slots_for(is_constant::Function, call::Vector{Any}, offset::Int)
    f = first(call)
    slots = Any[is_known(call, k) || Base.issingletontype(typeof(x)) ? Known{x} :
                Given{typeof(x),offset + k,is_constant(k)} for (k, x) in enumerate(call)]
    f === getfield && call[2] isa Module && return Any[Known{getglobal}, slots[2], slots[3]]
    f === getfield && return Any[Known{field_of}, slots[2], slots[3]]
    f === Core._svec_ref && return Any[Known{member_of}, slots[end-1:end]...]
    f === tuple && return Any[Known{new_from_fields}, Known{typeof((call[2:end]...,))}, slots[2:end]...]
    f === new_struct && return Any[Known{new_from_fields}, slots[2:end]...]
    f === new_struct_from && return Any[Known{new_from_tuple}, slots[2:end]...]
    f === Core._apply_iterate && return call[2] === iterate ? Any[Known{spread}, Record, Known{Val(offset + 3)}, slots[4:end]...] : nothing
    f === invoke && return length(call) >= 3 && is_closed_type(call[3]) ? slots : nothing
    return f isa Union{Core.Builtin,Core.OpaqueClosure} && !(f isa Compilable) || f === require_constant ? nothing : slots
end
