# A refusal speaks of Julia, and names the user's line.

widening = big
const FIRST_CASE = @__LINE__() + 2
const REFUSED = [
    "use a Dict" => x -> (table = IdDict{Symbol,Float64}(); table[:a] = x[1]; table[:a]),
    "copy each array" => x -> deepcopy(Dict(:a => x[1]))[:a],
    "ignore_derivatives" => x -> sum(logrange(x[1], x[2], 3)),
    "dgerqf_64_ has no derivative" => x -> LAPACK.gerqf!(reshape(copy(x), 1, 2))[1][1],
    "keep it a Float64" => x -> Float64(widening(x[1]))::Float64,
    "as for eval" => x -> eval(:($(x[1]) + 1))::Float64,
    "keep the value itself" => x -> parse(Float64, string(x[1])),
    "for each column" => x -> 2jacobian(Forward, sum, x)[1][1],
    "pass the array itself" => x -> GC.@preserve(x, unsafe_load(Ptr{Float64}(UInt(pointer(x)) * 3 ÷ 3))),
]

@testset "$remedy" for (k, (remedy, f)) in enumerate(REFUSED)
    message = refusal_of(() -> gradient(Reverse, f, [1.5, 2.5]))
    @test occursin(remedy, message)
    @test occursin("$(@__FILE__):$(FIRST_CASE + k - 1)", message)
    @test !occursin(r"jl_|ligase_|enzyme_|-flto|4294967295", replace(message, dirname(@__DIR__) => ""))
    @test !occursin(pkgdir(Ligase, "src"), message)
end

@testset "the plugin's words for C" begin
    @test occursin("one concrete type", Ligase.refusal("a.jl:1:0: note: this integer holds floats at some times and an address at others").message)
    generated = "none:4294967295:0: note: through this call to 'julia_f_1'\nmodel.jl:3:0: note: through this call to 'g;'\n" *
                "none:4294967295:0: note: 'ijl_eqtable_get' has neither a body nor a rule, and its argument 1 leads to active memory"
    @test occursin(r"^active data goes into an IdDict[^\n]*\n  in f at model.jl:3$", Ligase.refusal(generated).message)
end
