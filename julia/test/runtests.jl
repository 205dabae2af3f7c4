# Runs all the test files, those that the arguments name, or with `k/n` every nth from the kth.
include("harness.jl")

"Each of these takes minutes. With `LIGASE_SLICE`, that word picks one."
const COSTLY = ["decompositions", "matrix_functions", "estimation"]
const FILES = ["dense", "safety", "interface", "language", "structured", "second", "wrappers", "manual", "functions",
               "aliases", "atomics", "series", "opaque", "sparse", "points", "enzyme", "thunks", "rules", "exceptions", "everyday", "dynamic",
               "arrays", "cache", "install", "messages", "tasks", "temporaries", "sparsity", "checkpoints", "implicit", "sparse_solves",
               (haskey(ENV, "LIGASE_SLICE") ? [COSTLY[mod1(sum(codeunits(ENV["LIGASE_SLICE"]); init=0), end)]] : COSTLY)...,
               # The methods of a package that is loaded would count among what a dynamic call can reach.
               "packages"]

function chosen(argument::String)
    share = match(r"^(\d+)/(\d+)$", argument)
    return share === nothing ? [argument] : FILES[parse(Int, share[1]):parse(Int, share[2]):end]
end

@testset verbose = true "Ligase" begin
    @testset "$file" for file in (isempty(ARGS) ? FILES : mapreduce(chosen, vcat, ARGS))
        Random.seed!(1)
        earlier = printed_notes()
        include("$file.jl")
        @test setdiff(printed_notes(), earlier, EXPECTED_NOTES) == []
    end
end
