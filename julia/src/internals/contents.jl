# Reads what Julia must look up for the plugin from a module, by the C interface of Julia's LLVM.

struct ModuleContents
    "Julia's LLVM is older than clang's, and text is what both read."
    text::String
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

function ModuleContents(m::Handle)
    operand(value::Handle, i::Int) = @llvm GetOperand(value, i::Cuint)
    finder = @llvm GetNamedFunction(m, "ijl_load_and_lookup"::Cstring)
    uses = finder == C_NULL ? Handle[] : listed(x -> @llvm(GetNextUse(x)), @llvm GetFirstUse(finder))
    lookups = Pair{String,String}[string_in(operand(call, 0)) => string_in(operand(call, 1))
                                  for call in map(use -> @llvm(GetUser(use)), uses)]
    printed = @llvm PrintModuleToString(m)::Cstring
    text = unsafe_string(printed)
    @llvm DisposeMessage(printed::Cstring)::Cvoid
    return ModuleContents(text, unique!(sort!(lookups)))
end

read_locked(result::Ref{Any}, m::Handle) = (result[] = ModuleContents(m); C_NULL)

"Reads a `ThreadSafeModule`."
function read_module(shared::Handle)
    result = Ref{Any}()
    reader = @cfunction(read_locked, Handle, (Any, Handle))
    @llvm OrcThreadSafeModuleWithModuleDo(shared, reader, result::Any)
    return result[]::ModuleContents
end
