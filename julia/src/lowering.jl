# Tells the plugin what it needs to lower Julia's IR. `lib/Julia/Description.h` has the format.

"Which accesses a derivative checks."
@enum Checks NO_ACCESSES WRITES ALL_ACCESSES

"The name of the method that a symbol stands for."
method_name(symbol::AbstractString) = replace(symbol, r"^(?:julia|japi\d)_(.*)_\d+$" => s"\1", r";$" => "")

"The path of the library that has a symbol, which is \"\" for the process's own, or `nothing` if either is missing."
function locate((library, symbol)::Pair{String,String})
    isempty(library) && return ""
    handle = Libdl.dlopen(library; throw_error=false)
    return handle !== nothing && Libdl.dlsym(handle, symbol; throw_error=false) !== nothing ? Libdl.dlpath(handle) : nothing
end

is_linear_algebra(library::String) = occursin("libblastrampoline", library)

metadata(text::String) = "!\"" * replace(text, '\\' => "\\5C", '"' => "\\22", '\n' => "\\0A") * "\""
metadata(members::Vector{String}) = "!{" * join(members, ", ") * "}"

"The text of a module for the plugin, and the libraries that it calls. `request` is more IR, which calls the root."
function describe_module(emitted::Emitted, request::String, checks::Checks)
    (; text, functions, objects), lookups = emitted.ir, emitted.lookups
    "julia.get_pgcstack_or_new" in functions && throw(DifferentiationError(
        "the function or a library that it calls uses @cfunction, and callbacks from C cannot be differentiated"))
    symbols, libraries = String[], String[]
    for lookup in lookups
        path = @something locate(lookup) continue
        push!(symbols, metadata([metadata(first(lookup)), metadata(last(lookup)), "i1 $(is_linear_algebra(path))"]))
        isempty(path) || push!(libraries, path)
    end
    description = metadata(["ptr @$(first(functions))", "i32 $(Int(checks))", metadata(prelude!(emitted) * request),
                            metadata(symbols), "i1 $(emitted.is_open)", "i1 $(emitted.casts_bits)"])
    # The module's own nodes start at 1.
    return "$text$(declarations_ir(objects))!ligase.julia = !{!0}\n!0 = $description\n",
           [unique!(libraries); Libdl.dlpath("libjulia"); Libdl.dlpath("libjulia-internal")]
end
