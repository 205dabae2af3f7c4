import ChainRulesCore as CRC

hidden_pair(A::Matrix, p::NamedTuple, n::Int) = invokelatest(() -> (A * p.x, n * p.a^2))::Tuple{Vector{Float64},Float64}
function CRC.rrule(::typeof(hidden_pair), A::Matrix, p::NamedTuple, n::Int)
    pullback(dy) = CRC.NoTangent(), CRC.@thunk(dy[1] * p.x'), CRC.Tangent{typeof(p)}(; x=A' * dy[1], a=2n * p.a * dy[2]), CRC.NoTangent()
    return hidden_pair(A, p, n), pullback
end
@import_rrule hidden_pair(::Matrix, ::NamedTuple, ::Int)

hidden_cube(x::Real) = invokelatest(^, x, 3)::Float64
CRC.@scalar_rule hidden_cube(x::Real) 3x^2
@import_rrule hidden_cube(::Real)

without_rrule(x::Real) = x
@import_rrule without_rrule(::Real)

@derivatives (A=randn(2, 2), x=randn(2)) begin
    hidden_pair(A, (; x, a=x[1], unused=x[2]), 3)
    hidden_cube(x[2])
end
@test hessian(hidden_cube, 2.0) == 12
@test occursin("no rrule", refusal_of(() -> gradient(Reverse, without_rrule, 1.0)))
