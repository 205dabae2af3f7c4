# Sparse arrays, at values that they would not store.

using SparseArrays

const SPARSE = (A=sparse([1.0 0 2; 0 3 0; 4 0 5]), B=sparse([0 2.0 0; 5 0 0; 0 1 -5]), v=sparsevec([1.0, 0, -2]))

@testset "arithmetic" begin
    (; A, B, v) = SPARSE
    @derivatives (zero=0.0, one=1.0, x=[0.0, 1, 0]) begin
        (A + zero * B, one * A + B, A + zero * I)
        (A .+ zero, map(a -> a - one, A))
        (A' * (zero * v), mul!(copy(x), A, x, zero, one), dot(x, Symmetric(A), x))
    end
end

@testset "construction" begin
    @derivatives (zero=0.0, x=[0.0, 1, 0], X=[0.0 1; 0 0]) begin
        (sparse(X), sparse(x), sparse(Diagonal(x)), dropzeros(sparse([1, 2, 1], [1, 2, 1], x)))
        (C = spzeros(2, 2); C[1, 2] = zero; C)
        (y = spzeros(3); y[2] = zero; fill!(spzeros(3), zero) - y)
    end
end

@testset "second order" begin
    (; A) = SPARSE
    @test hessian(x -> sum(abs2, x * A), 0.0) == 2 * sum(abs2, A)
end

"How many entries are stored, or in the last case their sum."
function stored_in(case::Symbol, x::Float64)
    (; A, B) = SPARSE
    case == :constant && return x * nnz(sparse(Float32[1 0; 0 1]))
    case == :product && return x * nnz((x .* A) .* B)
    case == :sum && return x * nnz(A + (x - 1) * B)
    return sum((A * (x - 1)).nzval)
end

@testset "which entries are stored" begin
    slope(case::Symbol, x::Float64) = gradient(Reverse, stored_in, Const(case), x)[2]
    @test slope.([:constant, :product, :sum, :field], 3.0) == [2, 1, 8, 15]
    for case in (:sum, :field)
        @test occursin("which entries a sparse array stores", refusal_of(() -> slope(case, 1.0)))
    end
end
