# Sparse direct solves and determinants.

using SparseArrays

# With a constant and with an active matrix.
module PlainSolves
using Ligase, Test, LinearAlgebra, SparseArrays

fd(f, x; h=1e-6) = [(e = zero(x); e[i] = h; (f(x + e) - f(x - e)) / 2h) for i in CartesianIndices(x)]

band(x) = spdiagm(-1 => fill(-x[1], 2), 0 => fill(3x[2], 3), 1 => fill(-x[3], 2))
const A = band([1.0, 1.0, 0.5])
const F, G = lu(A), cholesky(A'A)
@testset "$name" for (name, f) in ["constant" => x -> sum(abs2, A \ x), "lu" => x -> sum(abs2, F \ x),
                                   "cholesky" => x -> sum(abs2, G \ x), "active" => x -> sum(abs2, (0.05I + band(x)) \ ones(3))]
    x = [0.7, 1.3, 2.1]
    @test gradient(Reverse, f, x)[1] ≈ fd(f, x) rtol = 1e-5
end
end

"A ring, whose factors have entries that it lacks. Its diagonal is positive."
const RING = sparse([4.0 1 0 -1; 2 5 1 0; 0 -1 6 2; 1 0 1 7])
ring(values::Vector{T}, ::Type{I}=Int) where {T,I} = SparseMatrixCSC{T,I}(4, 4, Vector{I}(RING.colptr), Vector{I}(RING.rowval), values)
const RING_LU, RING_CHOLESKY = lu(RING), cholesky(Symmetric(RING))

"The solves of a group, for a matrix with the first 12 entries of `x`, a right side with the next 4, and a shift."
function ring_solves(group::Val{name}, x::Vector{Float64}) where {name}
    A, b, shift = ring(x[1:12]), x[13:16], x[17]
    if name == :solves
        first = RING_LU' \ b
        lu!(RING_LU, A)
        second = RING_LU \ b
        lu!(RING_LU, RING)
        F = cholesky(Symmetric(A); shift)
        third = F \ b
        ldlt!(F, Symmetric(A, :L))
        return weigh((A \ b, A' \ reshape(x[1:8], 4, 2), first, second, third, F \ b))^2
    elseif name == :determinants
        return logabsdet(lu(A))[1] * det(lu(A)) + logdet(cholesky(Symmetric(A); shift))^2
    elseif name == :others
        B, Z = ring(x[1:12], Int32), ring(complex.(x[1:12], x[5:16]))
        F = ldlt(Symmetric(B); shift=-5.5)
        return weigh((transpose(Z) \ b, Hermitian(Z, :L) \ b, ldiv!(zero(b), copy(F), b), RING_CHOLESKY.UP \ b)) + issuccess(F) * logdet(F)
    end
end

"Checks the gradient and, if `has_second`, the Hessian along random lines. Finalizers run between the calls."
function check_ring(f::Function, x::Vector{Float64}, has_second::Bool)
    v, w, product, slope = randn(17), randn(17), zero(x), zero(x)
    function slope_at(x::Vector{Float64})
        GC.gc(false)
        has_second ? hvp_and_gradient!(product, slope, f, x, v) : gradient!(Reverse, slope, f, x)
        return dot(slope, w)
    end
    curvature = has_second ? differences(slope_at, (x,), (v,)) : 0.0
    @test slope_at(x) ≈ differences(f, (x,), (w,)) rtol = 1e-8
    has_second && @test dot(product, w) ≈ curvature rtol = 1e-8
end

ring_point(A::AbstractMatrix) = [[A[i, j] for (i, j) in zip(findnz(RING)...)]; 1; 0; -2; 3; 0]

@testset "$name" for name in (:solves, :determinants, :others)
    f = Base.Fix1(ring_solves, Val(name))
    # Julia chooses a method by which of these the values happen to be.
    for A in (RING, Symmetric(RING), triu(RING), tril(RING), Diagonal(RING))
        check_ring(f, ring_point(A), name != :others)
    end
end

@testset "forward mode, in lanes" begin
    f(x::Vector{Float64}) = ring(x[1:12]) \ x[13:16]
    x, v = ring_point(triu(RING)), randn(17)
    @test jacobian(Forward, f, x; chunk=Val(2))[1] * v ≈ differences(f, (x,), (v,)) rtol = 1e-8
end

@testset "factors that are overwritten before the reverse sweep" begin
    F, matrices = cholesky(Symmetric(RING)), [Symmetric(RING), Symmetric(RING, :L)]
    function solution(A::Symmetric, D::Matrix{Float64}, b::Vector{Float64})
        residual(x::Vector{Float64}, b::Vector{Float64}) = [sum(j -> D[i, j] * x[j], 1:4) - b[i] for i in 1:4]
        return Ligase.root(residual, b -> D \ b, b; factor=(_, _) -> cholesky!(F, A))[1]
    end
    dense = map(Matrix, matrices)
    rounds(b::Vector{Float64}) = sum(k -> solution(matrices[k], dense[k], b), 1:2)
    @test gradient(Reverse, rounds, ones(4))[1] ≈ sum(inv, dense)[1, :] rtol = 1e-12
    @test F \ ones(4) == cholesky(Symmetric(RING, :L)) \ ones(4)
end

by_rule(F::Factorization, b::Vector{Float64}) = F \ b
@rule by_rule(F::Factorization, b::Vector{Float64}) = (; vjp=(_, dx) -> (0, F \ dx))

function refused_solve(case::Symbol, values::Vector{Float64})
    A = ring(values)
    case == :qr && return (SparseMatrixCSC(5, 4, A.colptr, A.rowval, values) \ ones(5))[1]
    case == :lu && return lu(A).Rs[1]
    case == :stale && (F = lu(A); F.nzval[1] *= 2; return (F \ ones(4))[1])
    F = cholesky(Symmetric(A))
    return case == :rule ? by_rule(F, ones(4))[1] : (F.L \ ones(4))[1]
end

@testset "refusals" begin
    # Otherwise the extension would make every dynamic call of a program suspect.
    @test !any(x -> x isa Ptr, Ligase.state_named_by(Union{}))
    for (case, words) in (:qr => "QR", :lu => "parts", :cholesky => "parts", :stale => "not those of", :rule => "pass the matrix")
        @test occursin(words, refusal_of(() -> gradient(Reverse, refused_solve, Const(case), copy(RING.nzval))))
    end
    @test_throws PosDefException gradient(Reverse, refused_solve, Const(:cholesky), -RING.nzval)
end
