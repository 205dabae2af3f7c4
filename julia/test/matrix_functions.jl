# Functions of a matrix, `pinv` and `nullspace`, above all where eigenvalues are repeated.

@testset "logarithm and powers" begin
    @derivatives (E=Matrix(1.0I, 3, 3), J=[2.0 1 0; 0 2 1; 0 0 2], A=regular(Float64, 3) + 4I, p=0.3, two=2.0) begin
        (real(log(E)), real(log(J)), real(log(A)))
        log(Symmetric(E))
        (real(E^p), real(J^p), real(A^two), real(A^2.0))
        Symmetric(2E)^-0.5
        log(Symmetric(A - 6I))
    end
    f(x::Vector{Float64}) = sum(abs2, log([x[1] x[2]; x[3] x[4]])::Matrix{Float64})
    @test hvp(f, [1.0, 0, 0, 1], [1.0, 2, 3, 4]) ≈ [2, 4, 6, 8]
end

@testset "trigonometry" begin
    @derivatives (H=Matrix(0.5I, 2, 2), O=zeros(2, 2)) begin
        (sin(O), cos(H), tanh(H))
        (S = Symmetric(H); (sin(S), tan(S), tanh(4S), cbrt(S), cis(S)))
        (S = Symmetric(H); (real(acos(S)), atan(S), real(acosh(4S))))
        real(asin(H))
    end
end

@testset "pinv and nullspace" begin
    @derivatives (E=Matrix(1.0I, 3, 2), A=randn(2, 4), u=randn(3), v=randn(3)) begin
        (pinv(E), pinv(A), pinv(u * v'; rtol=1e-10))
        (N = nullspace(A); N * N')
        nullspace([u v]') .^ 2
    end
    @test all(isnan, gradient(Reverse, A -> nullspace(A)[1], [1.0 2 3])[1])
end
