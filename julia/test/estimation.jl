# The example that estimates a macroeconomic model.

const EXAMPLE = joinpath(@__DIR__, "..", "..", "examples", "new_keynesian.jl")

# An installed package has no checkout around it.
if isfile(EXAMPLE)
    sandbox = Module()
    Base.include(sandbox, EXAMPLE)
    found = redirect_stdout(() -> invokelatest(() -> sandbox.estimate()), devnull)
    @test found.gradient <= 1e-6
    @test found.gain > 0
    @test found.gradient_error < 1e-7
    @test found.hessian_error < 1e-6
else
    @test_skip isfile(EXAMPLE)
end
