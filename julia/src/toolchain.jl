# Finding the plugin and a clang that loads it, and running them.

"What a command prints, or `nothing` if it is missing or fails."
function output_of(command::Cmd)
    Sys.which(first(command)) === nothing && return nothing
    text = IOBuffer()
    return success(pipeline(command; stdout=text, stderr=devnull)) ? strip(String(take!(text))) : nothing
end

"""
The path of `Ligase.so`: the setting `LIGASE_PLUGIN`, or else the build of the checkout that this
package is in, or the one that `install` has built, or an installation.
"""
function find_plugin(; checkout::String=CHECKOUT,
                     prefixes::Vector{String}=[joinpath(homedir(), ".local"), "/usr/local", "/usr"])
    setting = get(ENV, "LIGASE_PLUGIN", "")
    if !isempty(setting)
        isfile(setting) || error("LIGASE_PLUGIN is set to $setting, which is not a file")
        return abspath(setting)
    end
    built = joinpath(get(ENV, "LIGASE_BUILD_DIR", joinpath(checkout, "build")), "lib", "Ligase.so")
    isfile(built) && return abspath(built)
    isfile(installed_plugin()) && return installed_plugin()
    places = [built; installed_plugin(); something(output_of(`pkg-config --variable=plugin ligase`), String[]);
              [joinpath(prefix, folder, "Ligase.so") for prefix in prefixes
               for folder in ("lib", "lib64", "lib/x86_64-linux-gnu")]]
    found = findfirst(isfile, places)
    found === nothing && error("""
        The Ligase plugin was not found. Call Ligase.install() to build it, or set LIGASE_PLUGIN to the path of a Ligase.so.
        It is in none of these places:
        """ * join(("    " * place for place in places), '\n'))
    return String(places[found])
end

const LLVM_VERSIONS = (22, 19)

"What clang makes of a file with this name and text. It throws if clang fails."
function run_clang(clang::String, flags::Vector{String}, name::String, text::String)
    return mktempdir() do folder
        write(joinpath(folder, name), text)
        # What may not run is a warning, and an error when it does. Most of LinearAlgebra has such paths.
        run_or_throw(Cmd(addenv(`$clang $flags -o output $name`, "LIGASE_STRICT" => "0"); dir=folder))
        return read(joinpath(folder, "output"))
    end
end

function run_or_throw(command::Cmd)
    mktemp() do path, output
        success(pipeline(command; stdout=output, stderr=output)) || throw(compile_error(read(path, String)))
    end
    return nothing
end

"The environment variables that change what the plugin or clang makes."
const COMPILER_SETTINGS = r"^(LIGASE_(?!(CACHE|KEEP|PLUGIN|CLANG|BUILD_DIR|SLICE|STRICT)$)|CCC_OVERRIDE_OPTIONS$)"

struct Clang
    path::String
    plugin::String
    "What tells it from any that could make other code: the two programs, and the processor that it compiles for."
    stamp::String
end

function Clang(path::String, plugin::String)
    processor = Iterators.takewhile(!isempty, eachline("/proc/cpuinfo"))
    features = String[line for line in processor if occursin(r"^(vendor_id|cpu family|model|flags)", line)]
    return Clang(path, plugin, join(push!(features, stamp_of(path), stamp_of(plugin)), '\n'))
end

"`run_clang`, or what it gave in an earlier process. The text may include no file that changes."
function compile_text(clang::Clang, flags::Vector{String}, name::String, text::String)
    settings = sort!(String["$variable=$value" for (variable, value) in ENV if occursin(COMPILER_SETTINGS, variable)])
    return from_cache(() -> run_clang(clang.path, flags, name, text), clang.stamp, join(settings, '\n'), join(flags, '\n'), name, text)
end

"Only a plugin that has run answers a request."
function loads_plugin(clang::Clang)
    probe = "double __enzyme_fwddiff(void *, ...); static double f(double x) { return x * x; }\n" *
            "double slope(double x) { return __enzyme_fwddiff(f, x, 1.0); }\n"
    try
        ir = compile_text(clang, ["-fpass-plugin=$(clang.plugin)", "-fno-crash-diagnostics", "-S", "-emit-llvm"], "probe.c", probe)
        return !occursin(r"call .*@__enzyme_fwddiff", String(ir))
    catch e
        return e isa DifferentiationError ? false : rethrow()
    end
end

"A clang that loads the plugin: the setting `LIGASE_CLANG`, or else the first that does."
function find_clang(plugin::String)
    setting = get(ENV, "LIGASE_CLANG", "")
    names = isempty(setting) ? [["clang-$version" for version in LLVM_VERSIONS]; "clang"] : [setting]
    for name in names
        clang = Clang(abspath(@something Sys.which(name) continue), plugin)
        loads_plugin(clang) && return clang
    end
    error("None of $(join(names, ", ")) is installed and loads $plugin. Install the clang of the LLVM that the plugin " *
          "was built for, or set LIGASE_CLANG to it. Ligase.install() builds a plugin for the clang that you have.")
end

struct Toolchain
    clang::Clang
    "The object files that each derivative is linked with."
    support::Vector{String}
end

function Toolchain()
    clang, folder = find_clang(find_plugin()), mktempdir()
    support = map(["runtime", "heap", "host"]) do name
        object = joinpath(folder, "$name.o")
        write(object, compile_text(clang, ["-O2", "-fPIC", "-c"], "$name.c", read(joinpath(@__DIR__, "$name.c"), String)))
        return object
    end
    return Toolchain(clang, support)
end

const KNOWN_TOOLCHAIN = OncePerProcess{Base.RefValue{Toolchain}}(Base.RefValue{Toolchain})

"A search that has failed is made again, since the plugin may have been installed meanwhile."
function toolchain()
    known = KNOWN_TOOLCHAIN()
    return isassigned(known) ? known[] : (known[] = Toolchain())
end

"An object file, and the libraries that it calls."
struct CompiledModule
    code::Vector{UInt8}
    libraries::Vector{String}
    "Its files stay here until Julia exits, for backtraces, or for good under the folder that `LIGASE_KEEP` names."
    folder::String
end

function CompiledModule(text::String, libraries::Vector{String})
    (; clang), kept = toolchain(), get(ENV, "LIGASE_KEEP", "")
    folder = isempty(kept) ? mktempdir() : mktempdir(mkpath(kept); cleanup=false)
    isempty(kept) || write(joinpath(folder, "request.ll"), text)
    flags = ["-O2", "-march=native", "-fPIC", "-c", "-w", "-fpass-plugin=$(clang.plugin)"]
    return CompiledModule(compile_text(clang, flags, "request.ll", text), libraries, folder)
end

"Links a module with the assembly of its `bindings`, and loads it."
function link((; code, libraries, folder)::CompiledModule, bindings::String)
    (; clang, support) = toolchain()
    object, assembly, library = joinpath.(folder, ("derivative.o", "objects.s", "derivative.so"))
    write(object, code)
    write(assembly, bindings)
    # The loader binds the objects, since some linkers would take their addresses for ones within the library.
    run_or_throw(`$(clang.path) -shared -o $library $object $assembly $support $libraries -lm -Wl,-Bsymbolic-functions,-z,now`)
    rm(object)
    return Libdl.dlopen(library, Libdl.RTLD_LOCAL | Libdl.RTLD_DEEPBIND)
end
