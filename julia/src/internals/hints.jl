# Tells the plugin what an open derivative writes to memory.
#
# Julia copies a value as bytes, and the plugin learns what they are from their uses. But the use may
# be in another part. So each new object, and each field or element that is written, gets a type hint.

"""
Adds to `runs` what the bytes of a `T` at `offset` are, in the words of the plugin's hints. Padding, which LLVM may
copy by itself, passes for an integer, unless it `is_shared` with the other members of a union.
"""
function add_runs!(runs::Vector{Pair{String,UnitRange{Int}}}, @nospecialize(T), offset::Int, is_shared::Bool=false)
    function add(kind::String, start::Int, bytes::Int)
        extends = !isempty(runs) && first(runs[end]) == kind && last(last(runs[end])) + 1 == start
        push!(runs, kind => (extends ? first(last(pop!(runs))) : start):start+bytes-1)
    end
    if T isa Union
        foreach(member -> add_runs!(runs, member, offset, true), Base.uniontypes(T))
    elseif isprimitivetype(T)
        # A float of any other width gets both kinds, and so cannot be moved as bytes while it is active.
        T <: AbstractFloat && T !== Float64 && add("float", offset, sizeof(T))
        T <: AbstractFloat && T !== Float32 && add("double", offset, sizeof(T))
        T <: AbstractFloat || sizeof(T) < 4 || add(T <: Ptr ? "pointer" : "integer", offset, sizeof(T))
    else
        for i in 1:fieldcount(T)
            F, start = fieldtype(T, i), offset + Int(fieldoffset(T, i))
            is_inline(F) ? add_runs!(runs, F, start, is_shared) : add("pointer", start, sizeof(Ptr{Cvoid}))
            padding = is_shared || !isbitstype(F) ? 0 : padding_after(T, i)
            padding > 0 && add("integer", start + sizeof(F), padding)
        end
    end
    return runs
end

"The unused bytes between a field of plain bits and the next, or the end of its struct."
padding_after(T::DataType, i::Int) =
    (i < fieldcount(T) ? Int(fieldoffset(T, i + 1)) : Base.datatype_layoutsize(T)) - Int(fieldoffset(T, i)) - sizeof(fieldtype(T, i))

"Whether `x` is a type with fields at known places. It may have parameters that are not known."
has_layout(@nospecialize(x)) =
    x isa DataType && x.layout != C_NULL && !isabstracttype(x) && !(x.name.wrapper <: Union{Sealed,GenericMemory,Core.SimpleVector})

"The text of `ligase_hint(address, type)` for these types. It folds away, since the type is a constant."
function hints_ir!(objects::Objects, types::Vector{Any})
    blocks = IOBuffer()
    for (k, T) in enumerate(types)
        print(blocks, "test$k:\n  %is_type$k = icmp eq ptr %type, $(address_ir!(objects, T))\n",
              "  br i1 %is_type$k, label %type$k, label %test$(k + 1)\ntype$k:\n")
        for (j, (kind, bytes)) in enumerate(add_runs!(Pair{String,UnitRange{Int}}[], T, 0))
            print(blocks, "  %run$k.$j = getelementptr inbounds i8, ptr %address, i64 $(first(bytes))\n",
                  "  call void @__enzyme_$kind(ptr %run$k.$j, i64 $(length(bytes)))\n")
        end
        print(blocks, "  ret void\n")
    end
    return """
        $(join("declare void @__enzyme_$kind(ptr, i64)\n" for kind in ("float", "double", "integer", "pointer")))
        define void @ligase_hint(ptr %address, ptr %type) alwaysinline {
        $(String(take!(blocks)))test$(length(types) + 1):
          ret void
        }
        """
end

"The text of `ligase_hint_bytes(address)`. Unless bytes `are_text`, they get no hint, and the plugin refuses to guess."
byte_hint_ir(are_text::Bool) = """
    define void @ligase_hint_bytes(ptr %address) alwaysinline {
      $(are_text ? "call void @__enzyme_integer(ptr %address, i64 0)" : "")
      ret void
    }"""

const FIELD_WRITERS = (setfield!, swapfield!, replacefield!, setfieldonce!, modifyfield!)
const ELEMENT_WRITERS = (Core.memoryrefset!, Core.memoryrefswap!, Core.memoryrefreplace!, Core.memoryrefsetonce!, Core.memoryrefmodify!)
const POINTER_WRITERS = (Core.Intrinsics.pointerset, Core.Intrinsics.atomic_pointerset, Core.Intrinsics.atomic_pointerswap)

"A type with the layout of one element of type `E`."
element_layout(@nospecialize(E)) = Base.RefValue{E}

"Inserts a hint before the call `writer(place, ...)` that is statement `i`, if that writes to memory."
function hint_write!(ir::Compiler.IRCode, i::Int, @nospecialize(writer), @nospecialize(place))
    insert(code::Expr, type::Type) = Compiler.insert_node!(ir, Core.SSAValue(i), Compiler.NewInstruction(code, type))
    field(@nospecialize(of), name::Symbol, type::Type) = insert(Expr(:call, getfield, of, QuoteNode(name)), type)
    foreign(name::String, result::Type, types::Core.SimpleVector, operands...) =
        insert(Expr(:foreigncall, "extern $name", result, types, 0, QuoteNode(:llvmcall), operands...), result)
    T = Base.unwrap_unionall(Compiler.widenconst(Compiler.argextype(place, ir)))
    if any(f -> f === writer, FIELD_WRITERS) && has_layout(T)
        foreign("ligase_hint_object", Cvoid, Core.svec(Any, Any), place, T)
    elseif any(f -> f === writer, ELEMENT_WRITERS) && isconcretetype(T) && T <: GenericMemoryRef
        # The reference to an element of a union has no address.
        E = T.parameters[2]
        address = Base.isbitsunion(E) ? field(field(place, :mem, fieldtype(T, :mem)), :ptr, Ptr{Cvoid}) : field(place, :ptr_or_offset, Ptr{Cvoid})
        Base.isbitsunion(E) ? foreach(member -> hint_elements(foreign, address, member), Base.uniontypes(E)) :
                              foreign("ligase_hint", Cvoid, Core.svec(Ptr{Cvoid}, Any), address, element_layout(E))
    elseif any(f -> f === writer, POINTER_WRITERS) && isconcretetype(T) && T <: Ptr
        foreign("ligase_hint", Cvoid, Core.svec(T, Any), place, element_layout(T.parameters[1]))
    end
    return
end

"Hints at each kind in a `T` for all the elements from `address` on."
function hint_elements(foreign::Function, address::Core.SSAValue, @nospecialize(T))
    for kind in unique(first.(add_runs!(Pair{String,UnitRange{Int}}[], T, 0, true)))
        foreign("__enzyme_$kind", Cvoid, Core.svec(Ptr{Cvoid}, Int), address, 0)
    end
end

"Inferred code with a hint before each of its writes."
function with_hints(source::CodeInfo, instance::CodeInstance)
    ir = Compiler.inflate_ir(source, Compiler.get_ci_mi(instance))
    for i in 1:length(ir.stmts)
        statement = ir[Core.SSAValue(i)][:stmt]
        Meta.isexpr(statement, (:call, :invoke_modify)) || continue
        operands = statement.head === :call ? statement.args : statement.args[2:end]
        length(operands) >= 3 || continue
        f = first(operands)
        hint_write!(ir, i, f isa GlobalRef ? value_of_name(f) : Compiler.singleton_type(Compiler.argextype(f, ir)), operands[2])
    end
    isempty(ir.new_nodes.stmts) && return source
    source.slottypes, ir.debuginfo.def = copy(ir.argtypes), source.debuginfo.def
    return Compiler.ir_to_codeinf!(source, Compiler.compact!(ir))
end
