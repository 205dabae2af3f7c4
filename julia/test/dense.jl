# LinearAlgebra on dense matrices.

@testset "products and norms" begin
    @derivatives (A=randn(5, 5), B=randn(5, 4), x=randn(5), α=0.8, β=-0.6) begin
        (A * B, B' * A, A * transpose(A), B' * B)
        (A * x, x' * A, x * x', α * A)
        (A[1:2, 1:2] * B[1:2, 1:2], A[1:3, 1:3] * B[1:3, 1:3])
        view(A, 2:5, 1:4) * view(B, 1, :)
        (mul!(similar(B), A, B), mul!(copy(B), A, B, α, β), mul!(copy(x), A', x, α, β))
        (dot(x, x), dot(A, A), dot(x, A, x), tr(A))
        (norm(x), norm(A), norm([A B]), norm(x, 1), norm(x, 3), norm(x, Inf), normalize(x))
    end
end

@testset "Cholesky and LU" begin
    @derivatives (A=regular(Float64, 5), S=definite(Float64, 5), B=randn(5, 2), x=randn(5)) begin
        (A \ x, A \ B, B' / A)
        (F = lu(A); (F.L, F.U, F \ x, F' \ x, ldiv!(F, copy(B)), det(F)))
        inv(A)
        (det(A), logdet(A * A), logabsdet(A))
        (F = cholesky(Symmetric(S)); (F.U, F \ x, ldiv!(F, copy(B)), F.L \ x, logdet(F), det(F), inv(F)))
        cholesky(A' * A).L
        (F = cholesky(Symmetric(-S); check=false); issuccess(F) ? logdet(F) : tr(S))
        B \ x
    end
end

@testset "complex" begin
    @derivatives (A=regular(ComplexF64, 4), S=definite(ComplexF64, 4), x=randn(ComplexF64, 4)) begin
        (A * S, A' * A, A * x, dot(x, A * x), norm(x), tr(A))
        (A \ x, inv(A), det(A), logabsdet(A))
        (F = cholesky(Hermitian(S)); (F \ x, logdet(F)))
        (E = eigen(Hermitian(S)); E.vectors * (E.values .^ 2 .* (E.vectors' * x)))
    end
end

@testset "single precision" begin
    @derivatives (A=regular(Float32, 4), S=definite(Float32, 4), x=randn(Float32, 4)) begin
        (A * S, A * x, dot(x, x), norm(x), sum(exp.(x)))
        (lu(A) \ x, logabsdet(A))
        (F = cholesky(Symmetric(S)); (F \ x, logdet(F)))
    end
end

@testset "values at which LinearAlgebra skips work" begin
    @derivatives (D=Matrix(Diagonal([1.0, 2, 3, 4])), U=triu(definite(Float64, 4)), x=[1.0, 0, 2, 0], α=1.0, β=0.0) begin
        (D \ x, U \ x, inv(D), inv(U))
        (det(D), logdet(U), logdet(Symmetric(D)), Symmetric(D) \ x)
        det([x[1] x[3]; 2α 4+β])
        dot(x, U, x)
        (mul!(copy(U), U, D, α, β), mul!(copy(U), U, D, β, α), mul!(copy(D), U', U, α, α))
        (mul!(copy(U), Diagonal(x), U, α, β), mul!(copy(x), UpperTriangular(U), x, α, β))
        mul!(copy(U), β, α * I, α, β)
        [1 2 3 4] * D
    end

    X = randn(5, 4)
    @test gradient(Reverse, Y -> sum(X' * Y), X)[1] ≈ X * ones(4, 4)
    hidden(α::Float64) = sum(mul!(fill(NaN, 2, 2), ones(2, 2), ones(2, 2), α, 0.0))
    @test autodiff(ReverseWithPrimal, hidden, Active(1.0)) == ((8.0,), 8.0)
end
