# `Ligase.install`, from a repository whose build only copies the plugin under test.

"Commits these files, and returns the hash of the package's tree."
function commit(repository::String, files::Pair{String,String}...)
    foreach(((name, text),) -> write(joinpath(mkpath(dirname(joinpath(repository, name))), basename(name)), text), files)
    git = `git -C $repository -c user.name=test -c user.email=test@example.invalid`
    run(`$git add .`), run(`$git commit --quiet --no-gpg-sign -m change`)
    return String(readchomp(`$git rev-parse HEAD:julia`))
end

building(command::String) = "CMakeLists.txt" => """
    cmake_minimum_required(VERSION 3.25)
    project(Copy NONE)
    file(MAKE_DIRECTORY \${CMAKE_BINARY_DIR}/lib)
    add_custom_target(Ligase \${CMAKE_COMMAND} -E $command lib/Ligase.so)
    """

"Calls `install` as if Pkg had added this tree of the repository to a new project, in a new depot. Returns what it prints."
function install_from(repository::String, tree::String, depot::String)
    project = mktempdir()
    write(joinpath(project, "Project.toml"), "")
    write(joinpath(project, "Manifest.toml"), """
        [[deps.Ligase]]
        git-tree-sha1 = "$tree"
        repo-rev = "main"
        repo-subdir = "julia"
        repo-url = "$repository"
        """)
    pushfirst!(LOAD_PATH, project), pushfirst!(DEPOT_PATH, depot)
    try
        return mktemp() do path, file
            plugin = redirect_stderr(() -> Base.with_logger(() -> Ligase.install(source=nothing), Base.SimpleLogger(file)), file)
            @test withenv(() -> Ligase.find_plugin(checkout=project), "LIGASE_PLUGIN" => nothing, "LIGASE_BUILD_DIR" => nothing) == plugin
            @test startswith(plugin, depot)
            flush(file)
            return read(path, String)
        end
    finally
        popfirst!(LOAD_PATH), popfirst!(DEPOT_PATH)
    end
end

@testset "installing" begin
    repository, depot = mktempdir(), mktempdir()
    run(`git init --quiet --initial-branch=main $repository`)
    added = commit(repository, "julia/version" => "1", building("copy $(Ligase.find_plugin())"))
    # The branch has gone on since, to a plugin that does not load.
    later = commit(repository, "julia/version" => "2", building("touch"))
    progress = install_from(repository, added, depot)
    @test occursin("Building the plugin", progress) && occursin("[1/1]", progress)

    @test_throws "is installed and loads" install_from(repository, later, depot)
    installed = only(joinpath(folder, name) for (folder, _, names) in walkdir(depot) for name in names if name == "Ligase.so")
    @test filesize(installed) == filesize(Ligase.find_plugin())
    @test_throws "Pkg.update" install_from(repository, "0"^40, depot)
    @test_throws "source=" Ligase.find_origin(String[])
    @test_throws "apt-get install clang-22 llvm-22-dev libzstd-dev zlib1g-dev cmake ninja-build git" withenv(
        () -> Ligase.install(source=nothing), "PATH" => mktempdir(), "LLVM_DIR" => nothing)
end
