# `pinv` and `nullspace`, which are smooth where singular vectors are not. Julia gives their values.

"""
The singular vectors that count, each divided by its value; and whether any was dropped. It gives
`nothing` if one that was is not negligible beside the others.
"""
function scaled_vectors(A::Matrix{T}, atol::Real, rtol::Real) where {T}
    (; U, S, V) = LinearAlgebra.svd(A)
    rank = count(>(max(atol, rtol * S[1])), S)
    0 < rank < length(S) && S[rank+1] > cbrt(eps(real(T))) * S[rank] && return nothing
    return U[:, 1:rank] ./ S[1:rank]', V[:, 1:rank] ./ S[1:rank]', rank < length(S)
end

"""
`D (C' A D)⁻¹ C'`, where the columns of `C` and `D` span the left and right singular vectors that count. `A`
makes those of the constant vectors nearby. Where the rank may grow, one more product makes them exact to second order.
"""
function pseudoinverse(A::Matrix{T}, atol::Real, rtol::Real) where {T}
    isempty(A) && return Matrix{T}(undef, reverse(size(A)))
    U, V, is_truncated = @something observe(scaled_vectors, A, atol, rtol)::Union{Nothing,Tuple{Matrix{T},Matrix{T},Bool}} return nothing
    C, D = times(A, V), inner(A, U)
    if is_truncated && derivative_order() > 1
        weights = observe(V -> LinearAlgebra.norm.(eachcol(V))', V)::LinearAlgebra.Adjoint{real(T),Vector{real(T)}}
        C, D = times(A, D) .* weights, inner(A, C) .* weights
    end
    return times(D, solution(inner(C, times(A, D)), Matrix(C')))
end

default_rtol(A::AbstractVecOrMat, atol::Real) = min(size(A, 1), size(A, 2)) * eps(real(eltype(A))) * on_values(iszero, atol)

@overlay function LinearAlgebra.pinv(A::Union{StridedMatrix{T},LinearAlgebra.AdjOrTrans{T,<:StridedMatrix},SelfAdjoint{T}};
                                     atol::Real=0.0, rtol::Real=default_rtol(A, atol)) where {T<:Inexact}
    B = Matrix(A)
    source = @something pseudoinverse(B, atol, rtol) return original(Core.kwcall, (; atol, rtol), LinearAlgebra.pinv, B)
    return attach(observe(Core.kwcall, (; atol, rtol), LinearAlgebra.pinv, B)::Matrix{T}, source)
end

"""
The identity, as the Schur vectors of a repeated eigenvalue that `source` moves. So reverse mode gives
NaN for a result that depends on which basis of a subspace it is multiplied into.
"""
function free_basis(order::Int, source::T) where {T}
    return LinearAlgebra.LAPACK.gees!('V', T[attach(T(i == j), source) for i in 1:order, j in 1:order])[2]
end

"A sum in which no derivative cancels another."
mixture(A::AbstractArray) = sum(i -> A[i] * real(eltype(A))(sqrt(i + π)), LinearIndices(A); init=zero(eltype(A)))

@overlay function LinearAlgebra.nullspace(A::Union{StridedVecOrMat{T},LinearAlgebra.AdjOrTrans{T,<:StridedVecOrMat},SelfAdjoint{T}};
                                          atol::Real=0.0, rtol::Real=default_rtol(A, atol)) where {T<:Inexact}
    B = T[A[i, j] for i in axes(A, 1), j in axes(A, 2)]
    P = @something pseudoinverse(B, atol, rtol) return original(Core.kwcall, (; atol, rtol), LinearAlgebra.nullspace, B)
    value = observe(Core.kwcall, (; atol, rtol), LinearAlgebra.nullspace, B)::Matrix{T}
    isempty(value) && return copy(value)
    N = map(-, value, times(P, times(B, value)))
    N = times(N, affine(3 / 2, -1 / 2, inner(N, N)))
    return attach(value, T <: Real && size(N, 2) == 1 ? N : times(N, free_basis(size(N, 2), mixture(B))))
end
