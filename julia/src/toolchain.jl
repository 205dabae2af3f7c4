# Finding the plugin and a clang that loads it, and running them.

"What a command prints, or `nothing` if it is missing or fails."
function output_of(command::Cmd)
    Sys.which(first(command)) === nothing && return nothing
    text = IOBuffer()
    return success(pipeline(command; stdout=text, stderr=devnull)) ? strip(String(take!(text))) : nothing
end

"""
The path of `Ligase.so`: the setting `LIGASE_PLUGIN`, or else the build of the checkout that this
package is in, or an installation.
"""
function find_plugin(; checkout::String=dirname(dirname(@__DIR__)),
                     prefixes::Vector{String}=[joinpath(homedir(), ".local"), "/usr/local", "/usr"])
    setting = get(ENV, "LIGASE_PLUGIN", "")
    if !isempty(setting)
        isfile(setting) || error("LIGASE_PLUGIN is set to $setting, which is not a file")
        return abspath(setting)
    end
    built = joinpath(get(ENV, "LIGASE_BUILD_DIR", joinpath(checkout, "build")), "lib", "Ligase.so")
    isfile(built) && return abspath(built)
    places = [built; something(output_of(`pkg-config --variable=plugin ligase`), String[]);
              [joinpath(prefix, folder, "Ligase.so") for prefix in prefixes
               for folder in ("lib", "lib64", "lib/x86_64-linux-gnu")]]
    found = findfirst(isfile, places)
    found === nothing && error("""
        The Ligase plugin was not found. Build it in a checkout of Ligase with
            cmake -S . -B build -G Ninja && ninja -C build
        and then set LIGASE_PLUGIN to the path of build/lib/Ligase.so, or run `cmake --install build`.
        It is in none of these places:
        """ * join(("    " * place for place in places), '\n'))
    return String(places[found])
end

const LLVM_VERSIONS = (22, 19)

"A clang that loads the plugin: the setting `LIGASE_CLANG`, or else the first that does."
function find_clang(plugin::String)
    setting = get(ENV, "LIGASE_CLANG", "")
    names = isempty(setting) ? [["clang-$version" for version in LLVM_VERSIONS]; "clang"] : [setting]
    # Only a plugin that has run answers the request, and so makes the module link.
    probe = joinpath(mktempdir(), "probe.c")
    write(probe, "double __enzyme_fwddiff(void *, ...); static double f(double x) { return x * x; }\n" *
                 "double slope(double x) { return __enzyme_fwddiff(f, x, 1.0); }\n")
    for name in names
        ir = output_of(`$name -fpass-plugin=$plugin -fno-crash-diagnostics -S -emit-llvm -o - $probe`)
        ir !== nothing && !occursin(r"call .*@__enzyme_fwddiff", ir) && return name
    end
    error("None of $(join(names, ", ")) is installed and loads $plugin. Install the clang of the " *
          "LLVM that the plugin was built for, or set LIGASE_CLANG to it.")
end

struct Toolchain
    clang::String
    plugin::String
    "The object files that each derivative is linked with."
    support::Vector{String}
end

function run_clang(command::Cmd)
    output = IOBuffer()
    success(pipeline(command; stdout=output, stderr=output)) || throw(compile_error(String(take!(output))))
    return nothing
end

function Toolchain()
    plugin = find_plugin()
    clang = find_clang(plugin)
    folder = mktempdir()
    run_clang(Cmd(`$clang -O2 -fPIC -c $(joinpath.(@__DIR__, ["runtime.c", "host.c"]))`; dir=folder))
    return Toolchain(clang, plugin, joinpath.(folder, ["runtime.o", "host.o"]))
end

const toolchain = OncePerProcess{Toolchain}(Toolchain)

"""
Compiles a module and loads it. Its files stay until Julia exits, for backtraces, or for good in
the folder that `LIGASE_KEEP` names.
"""
function build(text::String, libraries::Vector{String})
    (; clang, plugin, support) = toolchain()
    kept = get(ENV, "LIGASE_KEEP", "")
    folder = isempty(kept) ? mktempdir() : mktempdir(mkpath(kept); cleanup=false)
    source, library = joinpath.(folder, ("request.ll", "derivative.so"))
    write(source, text)
    # What may not run is a warning, and an error when it does. Most of LinearAlgebra has such paths.
    command = `$clang -O2 -march=native -fPIC -shared -w -fpass-plugin=$plugin -o $library $source
               $support $libraries -lm -Wl,-Bsymbolic,-z,now`
    run_clang(addenv(command, "LIGASE_STRICT" => "0"))
    isempty(kept) && rm(source)
    return Libdl.dlopen(library)
end
