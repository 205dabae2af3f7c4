# The extensions. Those for a package are tested wherever it is installed.

@testset "$package" for package in (:ChainRulesCore, :DifferentiationInterface, :LogExpFunctions, :SpecialFunctions, :StaticArrays,
                                    :PDMats, :StatsFuns, :Distributions)
    if Base.find_package(String(package)) === nothing
        @test_skip Base.find_package(String(package)) !== nothing
    else
        include("packages/$package.jl")
    end
end
