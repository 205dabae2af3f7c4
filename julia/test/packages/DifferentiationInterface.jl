import DifferentiationInterface as DI

@testset "$mode" for mode in (nothing, Forward, Reverse)
    backend, x = AutoLigase(; mode), [1.0, 2.0]
    loss(x::Vector, scale::Real, cache::Vector) = scale * prod(cache .= x .^ 2)
    contexts = DI.Constant(3), DI.Cache(zeros(2))
    @test DI.value_and_gradient(loss, backend, x, contexts...) == (12, [24, 12])
    @test DI.hessian(loss, backend, x, contexts...) == [24 24; 24 6]
    @test DI.jacobian(x -> x * x[1], backend, x) == [2 0; 2 1]
    @test DI.jacobian((y, x) -> (y .= x .* x[1]; nothing), zeros(2), backend, x) == [2 0; 2 1]
    @test DI.value_derivative_and_second_derivative(t -> t^3, backend, 2.0) == (8, 12, 12)
end
