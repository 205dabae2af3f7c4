# The examples of the README and of the manual, run in order. Each must print what its comments say.

const PAGES = joinpath.(@__DIR__, "..", "..", ["README.md", "docs/julia.md", "docs/sparse-jacobians.md"])

# An installed package has no checkout around it.
if all(isfile, PAGES)
    for page in PAGES
        examples = [found[1] for found in eachmatch(r"^```julia\n(.*?)^```"ms, read(page, String))]
        @test !isempty(examples)
        sandbox = Module()
        for example in examples
            expected = [found[1] for found in eachmatch(r"# Prints (.*)", example)]
            printed = mktemp() do path, file
                redirect_stdout(() -> include_string(sandbox, example, page), file)
                flush(file)
                readlines(path)
            end
            @test printed == expected
        end
    end
else
    @test_skip all(isfile, PAGES)
end
