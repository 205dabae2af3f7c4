# The decompositions beyond LU and Cholesky.

@testset "orthogonal" begin
    @derivatives (A=randn(5, 3), S=regular(Float64, 4), E=Matrix(1.0I, 4, 4), x=randn(5)) begin
        (F = qr(A); (F.R, Matrix(F.Q), F \ x, F.Q' * x))
        (F = qr(E); (Matrix(F.Q) * F.R, F \ x[1:4]))
        (F = qr(A, ColumnNorm()); (F.R, F \ x, qr(Matrix(A'), ColumnNorm()) \ x[1:3]))
        (F = lq(Matrix(A')); (F.L, Matrix(F.Q), F.Q * x))
        (F = hessenberg(S); (Matrix(F.H), Matrix(F.Q)))
        (F = hessenberg(Symmetric(S)); (F.H.dv, F.H.ev, F.Q * x[1:4]))
    end
end

@testset "pivoted" begin
    @derivatives (S=[0.1 3 1 0.5; 3 0.2 0.7 1; 1 0.7 -4 0.3; 0.5 1 0.3 2], P=definite(Float64, 4), B=randn(4, 2), x=randn(4)) begin
        (F = bunchkaufman(Symmetric(S)); (F \ x, logabsdet(F), inv(F), F.U::UnitUpperTriangular{Float64,Matrix{Float64}}))
        (F = bunchkaufman(Symmetric(S, :L), true); (F \ x, F.D::Tridiagonal{Float64,Vector{Float64}}, F.L::UnitLowerTriangular{Float64,Matrix{Float64}}))
        (F = cholesky(Symmetric(P), RowMaximum()); (F.U, F \ x, logdet(F)))
        cholesky(Symmetric(B * B'), RowMaximum(); tol=1e-8, check=false).U[1:2, :]
    end
end

@testset "spectra" begin
    @derivatives (A=[0.8 -0.5 0; 0.4 0.5 0.2; -0.3 0 0.1], S=[2.0 1 0; 1 4 1; 0 1 7], P=definite(Float64, 3), d=[1.0, 3, 6], e=[0.5, 0.7]) begin
        (F = eigen(A); (abs.(F.values), abs2.(F.vectors)))
        (F = eigen(S); (F.values, abs2.(F.vectors)))
        (sum(abs2, eigvals(A, P)), eigvals(S, P))
        (F = eigen(Symmetric(S), Symmetric(P)); (F.values, F.vectors .^ 2))
        (T = SymTridiagonal(d, e); (eigvals(T), eigen(T).vectors .^ 2, eigmax(T), eigvecs(T, eigvals(T)[2:3]) .^ 2))
        eigvecs(UpperTriangular(S))
    end
end

@testset "singular values" begin
    @derivatives (A=randn(4, 3), B=randn(3, 3), d=[1.0, 3, 6], e=[0.5, 0.7]) begin
        (F = svd(A); (F.S, F.U .^ 2, F.Vt .^ 2))
        (F = svd(Bidiagonal(d, e, :U)); (F.S, F.U * F.Vt))
        (F = svd(A, B); (F.a, F.b, F.U[:, 1:3] .^ 2, F.V .^ 2, F.Q .^ 2, F.R .^ 2, svdvals(A, B)))
    end
end

"The transition of the stable part, from its leading blocks."
function stable_transition(A::Matrix{Float64}, B::Matrix{Float64})
    F = schur(A, B)
    F = ordschur(F, abs.(F.α) .< abs.(F.β))
    return F.Z[1:2, 1:2] * (F.T[1:2, 1:2] \ F.S[1:2, 1:2]) / F.Z[1:2, 1:2]
end

@testset "Schur forms at repeated eigenvalues" begin
    @derivatives (A=[0.5 0 0; 0 0.5 0; 0.3 -0.2 2], E=Matrix(1.0I, 3, 3), Q=definite(Float64, 3)) begin
        (lyap(-E, Q), lyap(Symmetric(-E), Q), sylvester(A, E, Q))
        stable_transition(A, E)
        (F = schur(A); F = ordschur(F, abs.(F.values) .< 1); F.Z[:, 1:2] * F.T[1:2, 1:2] * F.Z[:, 1:2]')
    end
end
