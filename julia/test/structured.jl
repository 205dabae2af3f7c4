# LinearAlgebra's wrappers, and eigenvalues.

@testset "triangular" begin
    @derivatives (A=definite(Float64, 5), B=randn(5, 5), x=randn(5)) begin
        (UpperTriangular(A) \ x, LowerTriangular(A)' \ B, UnitLowerTriangular(A) \ x, B / UnitUpperTriangular(A))
        (ldiv!(LowerTriangular(A), copy(x)), rdiv!(copy(B), UpperTriangular(A)))
        (UpperTriangular(A) * x, B * LowerTriangular(A), LowerTriangular(A) * LowerTriangular(B)')
        (inv(LowerTriangular(A)), det(UpperTriangular(A)), logdet(LowerTriangular(A)), tr(UpperTriangular(B)))
    end
end

@testset "diagonal" begin
    @derivatives (A=randn(4, 4), d=rand(4) .+ 1, x=randn(4)) begin
        (Diagonal(d) * A, A * Diagonal(d), Diagonal(d) * x, Diagonal(d) * Diagonal(x))
        (Diagonal(d) \ x, A / Diagonal(d), ldiv!(Diagonal(d), copy(A)), inv(Diagonal(d)))
        (logdet(Diagonal(d)), det(Diagonal(x)), tr(Diagonal(x)), A + Diagonal(d) + x[1] * I, diag(A))
    end
end

@testset "general spectra" begin
    @derivatives (A=[2 0.3 0.1; -0.1 1 0.4; 0.5 0.1 4],) begin
        eigvals(A)::Vector{Float64}
    end
end

@testset "symmetric" begin
    @derivatives (S=definite(Float64, 5), B=randn(5, 5), x=randn(5)) begin
        (Symmetric(S) * x, Symmetric(S, :L) * B, dot(x, Symmetric(S), x), Symmetric(S) + B)
        (Symmetric(S) \ x, Symmetric(S, :L) \ B, inv(Symmetric(S)))
        (det(Symmetric(S)), logdet(Symmetric(S)), logabsdet(Symmetric(B)))
        eigvals(Symmetric(B, :L))
        (E = eigen(Symmetric(S)); E.vectors * Diagonal(log.(E.values)) * E.vectors')
        eigen(Symmetric(B); alg=LinearAlgebra.DivideAndConquer()).vectors .^ 2
    end
end
