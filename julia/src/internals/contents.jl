# Reads what Julia must look up for the plugin from a module, by the C interface of Julia's LLVM.

struct ModuleContents
    "Julia's LLVM is older than clang's, and text is what both read."
    text::String
    functions::Vector{String}
    "Of the objects that it refers to."
    addresses::Vector{UInt}
    "The library and the symbol of each `ccall`. The process's own library has no name."
    lookups::Vector{Pair{String,String}}
end

const Handle = Ptr{Cvoid}

"Calls the function of LLVM with this name, which takes and returns a handle unless `call` says otherwise."
macro llvm(call::Expr)
    call, result = Meta.isexpr(call, :(::)) ? call.args : (call, :Handle)
    arguments = map(x -> Meta.isexpr(x, :(::)) ? x : :($x::Handle), call.args[2:end])
    return esc(:(@ccall "libLLVM-18jl".$(Symbol(:LLVM, call.args[1]))($(arguments...))::$result))
end

"The members of one of LLVM's lists."
function listed(next::F, member::Handle) where {F}
    members = Handle[]
    while member != C_NULL
        push!(members, member)
        member = next(member)
    end
    return members
end

"The text of a global string, or \"\" for any other value."
function string_in(value::Handle)
    @llvm(IsAGlobalVariable(value)) == C_NULL && return ""
    return unsafe_string(@llvm GetAsString(@llvm(GetInitializer(value)), Ref{Csize_t}()::Ptr{Csize_t})::Cstring)
end

"Whether a global holds the address of an object."
function is_reference(variable::Handle, kind::Cuint)
    count = Ref{Csize_t}()
    entries = @llvm GlobalCopyAllMetadata(variable, count::Ptr{Csize_t})
    found = any(i -> @llvm(ValueMetadataEntriesGetKind(entries, (i - 1)::Cuint)::Cuint) == kind, 1:Int(count[]))
    @llvm DisposeValueMetadataEntries(entries)::Cvoid
    initial = @llvm GetInitializer(variable)
    return found && initial != C_NULL && @llvm(IsAConstantExpr(initial)) != C_NULL
end

function ModuleContents(m::Handle)
    operand(value::Handle, i::Int) = @llvm GetOperand(value, i::Cuint)
    name = "julia.constgv"
    kind = @llvm GetMDKindIDInContext(@llvm(GetModuleContext(m)), name::Cstring, sizeof(name)::Cuint)::Cuint
    addresses = UInt[@llvm(ConstIntGetZExtValue(operand(@llvm(GetInitializer(variable)), 0))::Culonglong)
                     for variable in listed(x -> @llvm(GetNextGlobal(x)), @llvm GetFirstGlobal(m))
                     if is_reference(variable, kind)]
    functions = String[unsafe_string(@llvm GetValueName2(f, Ref{Csize_t}()::Ptr{Csize_t})::Cstring)
                       for f in listed(x -> @llvm(GetNextFunction(x)), @llvm GetFirstFunction(m))]
    finder = @llvm GetNamedFunction(m, "ijl_load_and_lookup"::Cstring)
    uses = finder == C_NULL ? Handle[] : listed(x -> @llvm(GetNextUse(x)), @llvm GetFirstUse(finder))
    lookups = Pair{String,String}[string_in(operand(call, 0)) => string_in(operand(call, 1))
                                  for call in map(use -> @llvm(GetUser(use)), uses)]
    printed = @llvm PrintModuleToString(m)::Cstring
    text = unsafe_string(printed)
    @llvm DisposeMessage(printed::Cstring)::Cvoid
    return ModuleContents(text, functions, addresses, unique!(lookups))
end

read_locked(result::Ref{Any}, m::Handle) = (result[] = ModuleContents(m); C_NULL)

"Reads a `ThreadSafeModule`."
function read_module(shared::Handle)
    result = Ref{Any}()
    reader = @cfunction(read_locked, Handle, (Any, Handle))
    @llvm OrcThreadSafeModuleWithModuleDo(shared, reader, result::Any)
    return result[]::ModuleContents
end
