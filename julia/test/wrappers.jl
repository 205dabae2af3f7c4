# The modules BLAS and LAPACK.

@testset "BLAS" begin
    @derivatives (A=definite(Float64, 4), B=randn(4, 4), x=randn(4), y=randn(4), α=0.7, β=-1.2) begin
        (BLAS.dot(x, y), BLAS.nrm2(x), BLAS.asum(x), BLAS.scal!(α, copy(x)))
        (BLAS.axpy!(α, x, copy(y)), BLAS.axpby!(α, x, β, copy(y)), BLAS.rot!(4, copy(x), 1, copy(y), 1, α, β))
        (BLAS.gemv!('T', α, B, x, β, copy(y)), BLAS.symv('L', α, B, x), BLAS.gbmv('N', 4, 1, 2, α, B, x))
        (BLAS.ger!(α, x, y, copy(B)), BLAS.syr!('U', α, x, copy(B)))
        (BLAS.trsv!('U', 'N', 'N', A, copy(x)), BLAS.trsv('L', 'T', 'U', A, view(B, 2, :)), BLAS.trmv('L', 'N', 'N', A, x))
        (BLAS.gemm!('N', 'T', α, A, B, β, copy(B)), BLAS.symm('R', 'U', α, A, B))
        (BLAS.syrk!('L', 'N', α, B, β, copy(A)), BLAS.syr2k!('U', 'T', α, A, B, β, copy(A)))
        (BLAS.trsm!('R', 'L', 'T', 'N', α, A, copy(B)), BLAS.trmm('L', 'U', 'N', 'U', α, A, B))
    end
end

@testset "complex BLAS" begin
    @derivatives (A=definite(ComplexF64, 3), x=randn(ComplexF64, 3), y=randn(ComplexF32, 3), α=0.3 + 1im) begin
        (BLAS.dotc(x, A[:, 1]), BLAS.dotu(x, A[:, 2]), BLAS.dotc(y, y .* y), BLAS.nrm2(y))
        (BLAS.trsv('U', 'C', 'N', A, x), BLAS.hemv('L', α, A, x), BLAS.herk!('U', 'C', 1.0, A, 0.5, copy(A)))
    end
end

@testset "LAPACK" begin
    @derivatives (A=regular(Float64, 4), S=definite(Float64, 4), B=randn(4, 2), x=randn(4)) begin
        (F = LAPACK.getrf!(copy(A)); (LAPACK.getrs!('T', F[1], F[2], copy(B)), LAPACK.getri!(copy(F[1]), F[2])))
        LAPACK.gesv!(copy(A), copy(B))[1]
        (U = LAPACK.potrf!('U', copy(S))[1]; (LAPACK.potrs!('U', U, copy(x)), LAPACK.potri!('U', copy(U))))
        (LAPACK.posv!('L', copy(S), copy(B))[2], LAPACK.sysv!('U', copy(S), copy(B))[1])
        (LAPACK.trtrs!('L', 'N', 'N', S, copy(B)), LAPACK.trtri!('U', 'N', copy(S)))
        LAPACK.gtsv!(x[1:3], diag(S) .+ 3, x[2:4], copy(B))
        LAPACK.gels!('N', copy(B), copy(x))[2]
        (F = LAPACK.geqrf!(copy(B)); LAPACK.orgqr!(F...))
        (LAPACK.syev!('N', 'U', copy(S)), LAPACK.gesdd!('N', copy(B))[2])
    end
end
