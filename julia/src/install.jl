# Building the plugin for a package that Pkg has added, which brings only the folder `julia`.

"The folder of the checkout that this package is in, if it is in one."
const CHECKOUT = dirname(dirname(@__DIR__))

"Where `install` leaves the plugin. Pkg gives each version of the package a folder of its own, and so a plugin."
installed_plugin() = joinpath(depot_folder("plugins"), bytes2hex(digest(@__DIR__))[1:16], "Ligase.so")

"The first version of LLVM whose clang is installed, or else the one to install."
llvm_version() = LLVM_VERSIONS[something(findfirst(version -> any(is_clang(version), ("clang-$version", "clang")), LLVM_VERSIONS), 1)]
is_clang(version::Int) = name::String -> startswith(something(output_of(`$name -dumpversion`), ""), "$version.")

"What a build needs and this machine lacks, each with the Debian package that has it."
function missing_tools(version::Int, needs_git::Bool)
    clangs = filter(is_clang(version), ["clang-$version", "clang"])
    has_llvm = any(name -> isfile(joinpath(dirname(dirname(realpath(Sys.which(name)))), "include", "llvm", "IR", "Module.h")), clangs)
    cmake = match(r"\d+\.\d+", something(output_of(`cmake --version`), ""))
    checks = [("clang $version", "clang-$version", !isempty(clangs)),
              ("the development files of LLVM $version", "llvm-$version-dev libzstd-dev zlib1g-dev", has_llvm || haskey(ENV, "LLVM_DIR")),
              ("CMake 3.25 or later", "cmake", cmake !== nothing && VersionNumber(cmake.match) >= v"3.25"),
              ("Ninja", "ninja-build", Sys.which("ninja") !== nothing),
              ("git", "git", !needs_git || Sys.which("git") !== nothing)]
    return [tool => package for (tool, package, is_there) in checks if !is_there]
end

"Where Pkg got the package: a repository, a revision, the folder in it, and the hash of that folder's tree."
struct Origin
    url::String
    revision::String
    folder::String
    tree::String
end

"What the manifests of these projects say of the package."
function find_origin(projects::Vector{String}=Base.load_path())
    for project in filter(isfile, projects)
        manifest = @something Base.project_file_manifest_path(project) continue
        for entry in get(get(TOML.parsefile(manifest), "deps", Dict()), "Ligase", ())
            haskey(entry, "repo-url") || continue
            url = entry["repo-url"]::String
            # Pkg writes the path of a local repository as seen from the manifest.
            nearby = joinpath(dirname(manifest), url)
            return Origin(isdir(nearby) ? nearby : url, get(entry, "repo-rev", "HEAD"), get(entry, "repo-subdir", ""), entry["git-tree-sha1"])
        end
    end
    error("The plugin's source was not found: Ligase is in no checkout, and no manifest names its repository. " *
          "Call Ligase.install(source=\"path\") with the path of a checkout.")
end

"Runs a step of the installation, which shows its own progress."
function run_step(title::String, command::Cmd)
    @info title
    flush(stderr)
    success(pipeline(command; stdout=stderr, stderr)) || error("This step of Ligase.install() has failed, for the cause above: $command")
    return nothing
end

"Checks out the latest commit of the revision in which the package is as Pkg has it, since the two must match."
function fetch_source((; url, revision, folder, tree)::Origin, checkout::String)
    run_step("Fetching $url", `git clone --progress --no-checkout -- $url $checkout`)
    git = `git -C $checkout`
    commits = split(@something(output_of(`$git rev-list origin/$revision --`), output_of(`$git rev-list $revision --`), ""))
    found = findfirst(commit -> output_of(`$git rev-parse --verify $commit:$folder`) == tree, commits)
    found === nothing && error("No commit of $revision in $url has this version of the package. Run Pkg.update(\"Ligase\"), and restart Julia.")
    run_step("Checking out $(commits[found])", `$git checkout --quiet $(commits[found])`)
    return checkout
end

"""
    Ligase.install(; source)

Builds the plugin from the repository that the package was added from, or from the checkout `source`, and keeps it in Julia's depot.
That takes some minutes. If a tool is missing, it builds nothing and names them all. Returns the plugin's path.
"""
function install(; source::Union{String,Nothing}=isfile(joinpath(CHECKOUT, "CMakeLists.txt")) ? CHECKOUT : nothing)
    version = llvm_version()
    lacking = missing_tools(version, source === nothing)
    isempty(lacking) || error("Ligase cannot be built without $(join(first.(lacking), ", ", " and ")). On Debian or Ubuntu, run\n" *
                              "    sudo apt-get install $(join(last.(lacking), ' '))\nand then Ligase.install() again.")
    plugin = installed_plugin()
    mktempdir() do folder
        checkout, build = @something(source, fetch_source(find_origin(), joinpath(folder, "source"))), joinpath(folder, "build")
        run_step("Configuring for LLVM $version", `cmake -S $checkout -B $build -G Ninja --log-level=WARNING -DLIGASE_LLVM_VERSION=$version`)
        run_step("Building the plugin", `ninja -C $build Ligase`)
        built = joinpath(build, "lib", "Ligase.so")
        # An earlier plugin stays unless this one works.
        find_clang(built)
        mv(built, joinpath(mkpath(dirname(plugin)), basename(plugin)); force=true)
        # Sparse derivatives compile some of the headers.
        headers = joinpath(checkout, "include")
        isdir(headers) && cp(headers, joinpath(dirname(plugin), "include"); force=true)
    end
    @info "Ligase is installed" plugin
    return plugin
end
