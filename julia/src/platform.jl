# Where the package runs. This file must parse in every version of Julia.

"Throws unless `internals.jl` was written for this version of Julia, and the plugin for this system."
function check_platform(version::VersionNumber=VERSION, machine::String=Sys.MACHINE)
    (version.major, version.minor) == (1, 12) ||
        error("Ligase uses the compiler of Julia 1.12, and this is Julia $version at " *
              "$(Sys.BINDIR); use a 1.12 release")
    occursin(r"^x86_64-.*linux-gnu$", machine) ||
        error("Ligase runs on x86-64 Linux with glibc, and this Julia is built for $machine")
    return nothing
end
