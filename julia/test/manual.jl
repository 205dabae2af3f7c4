# The examples of docs/julia.md, run in order. Each must print what its comments say.

const MANUAL = joinpath(@__DIR__, "..", "..", "docs", "julia.md")

# An installed package has no checkout around it.
if isfile(MANUAL)
    examples = [found[1] for found in eachmatch(r"^```julia\n(.*?)^```"ms, read(MANUAL, String))]
    @test !isempty(examples)
    sandbox = Module()
    for example in examples
        expected = [found[1] for found in eachmatch(r"# Prints (.*)", example)]
        printed = mktemp() do path, file
            redirect_stdout(() -> include_string(sandbox, example, MANUAL), file)
            flush(file)
            readlines(path)
        end
        @test printed == expected
    end
else
    @test_skip isfile(MANUAL)
end
