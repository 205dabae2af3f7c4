# Sparse Jacobians and Hessians, against exact ones. The tests of the C++ API cover the search itself.

using SparseArrays

"Each result depends on the next unknown, or faintly on the one after that. The last is a dense row."
function switched(u::Vector, extra::Int)
    n = length(u)
    r = zeros(eltype(u), n + extra)
    for i in 1:n
        r[i] = u[i]^2 - (u[i] > 2 ? 1e-200 * u[mod1(i + 2, n)] : u[mod1(i + 1, n)])
        extra > 0 && (r[end] += u[i]^2)
    end
    extra < 2 || error("too many rows")
    return r
end

function switched_jacobian(u::Vector, extra::Int)
    n = length(u)
    J = sparse([1:n; 1:n], [1:n; mod1.((2:n+1) .+ (u .> 2), n)], [2u; ifelse.(u .> 2, -1e-200, -1.0)])
    return extra > 0 ? [J; sparse(2u')] : J
end

@testset "a kept pattern" begin
    pattern, u = Sparsity(), zeros(600)
    J = sparse_jacobian(pattern, switched, u, Const(0))
    @test J isa SparseMatrixCSC{Float64,Int} && J == switched_jacobian(u, 0) && nnz(J) == 1200
    rand!(u)
    @test sparse_jacobian(pattern, switched, u, Const(0)) == switched_jacobian(u, 0)
    @test (pattern.searches, pattern.colours) == (1, 2)
    u[77] = 3
    @test sparse_jacobian(pattern, switched, u, Const(0)) == switched_jacobian(u, 0)
    @test pattern.searches == 2
    @test_throws "too many rows" sparse_jacobian(pattern, switched, u, Const(2))
    @test sparse_jacobian(pattern, switched, u, Const(1)) == switched_jacobian(u, 1)
    @test pattern.colours <= 4
    @test sparse_jacobian(switched, u[1:9], Const(1); mode=Reverse) == switched_jacobian(u[1:9], 1)
end

@testset "BLAS, in single precision" begin
    A, X = Float32[1 2; 3 4], zeros(Float32, 2, 30)
    J = sparse_jacobian((X, A) -> BLAS.gemm('N', 'N', A, X), X, Const(A); chunk=Val(2))
    @test J isa SparseMatrixCSC{Float32,Int} && J == kron(I(30), A) && nnz(J) == 120
end

@testset "a Hessian" begin
    function energy(u::Vector{Float64})
        total = 0.0
        for i in 2:length(u)
            total += u[i] * u[i] * u[1]
        end
        return total
    end
    pattern = Sparsity()
    for u in (zeros(300), collect(1.0:300))
        H = sparse_hessian(pattern, energy, u; chunk=Val(1))
        @test H == [0 2u[2:end]'; 2u[2:end] 2u[1]*I(299)] && nnz(H) == 3 * 299
    end
    @test pattern.searches == 1 && pattern.colours <= 3
end

@testset "mistakes" begin
    @test_throws "needs an Array of Float64 or Float32" sparse_jacobian(identity, [1, 2])
    @test_throws "this one returns" sparse_jacobian(sum, [1.0, 2])
    @test_throws "chunk is Val(n)" sparse_hessian(sum, [1.0, 2]; chunk=Val(0))
end
