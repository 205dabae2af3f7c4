# LinearAlgebra looks at its operands' values to skip work. That keeps the result but not its
# derivative: `A \ b` depends on the entries of a `Matrix` that happen to be zero. In
# differentiated code these functions stand in for its calls. Each takes the original first.

never(::F, arguments...) where {F} = false
always(::F, arguments...) where {F} = true

"A matrix of floats is triangular or diagonal only if its type says so, and then has its own methods."
by_structure(test::F, A::Any, band::Integer...) where {F} = !(eltype(A) <: Inexact) && test(A, band...)

"""
Only a `Symmetric` matrix stays so. The general path would not give Julia's result, so on any other
the shortcut is taken, and refused if the matrix is active.
"""
function by_symmetry(test::F, A::Any) where {F}
    test(A) || return false
    A isa Union{LinearAlgebra.Symmetric,LinearAlgebra.Hermitian,LinearAlgebra.Diagonal,LinearAlgebra.SymTridiagonal} ||
        ccall("extern ligase_assume_symmetric", llvmcall, Cvoid, (Any,), A)
    return true
end

"Likewise for a matrix's exponent that happens to be whole."
function by_exponent(test::F, p::Any) where {F}
    test(p) || return false
    p isa Float && ccall("extern ligase_assume_whole", llvmcall, Cvoid, (Float64,), p)
    return true
end

"No float is known to stay 0 or 1."
if_exact(test::F, x::Any) where {F} = !(x isa Inexact) && test(x)

"`C = α A B + β C`. A `β` of 0 is now multiplied by, but must still hide what `C` held."
function accumulate!(multiply!::F, C::AbstractArray, A::Any, B::Any, α::Number, β::Number) where {F}
    if β isa Inexact && iszero(β)
        for i in eachindex(C)
            isassigned(C, i) && C[i] isa Inexact && !isfinite(C[i]) && (C[i] = zero(C[i]))
        end
    end
    return multiply!(C, A, B, α, β)
end

@overlay LinearAlgebra.mul!(C::AbstractMatrix{<:Inexact}, a::Number, J::LinearAlgebra.UniformScaling, α::Number, β::Number) =
    LinearAlgebra.mul!(C, Matrix(J, size(C, 1), LinearAlgebra.checksquare(C)), a, α, β)

"""
`A' * A` is computed as any product is, since the two may have different derivatives. Its value
is then made exactly symmetric, which `cholesky` asks for.
"""
function general_product!(gemm!::F, C::AbstractVecOrMat, tA::AbstractChar, tB::AbstractChar,
                          A::AbstractVecOrMat, B::AbstractVecOrMat, α::Number, β::Number) where {F}
    flags = minmax(Char(uppercase(tA)), Char(uppercase(tB)))
    mirror(x::Number) = flags == ('C', 'N') ? conj(x) : x
    triangle = ((i, j) for j in axes(C, 2) for i in j:size(C, 1))
    is_symmetric = A === B && flags in (('N', 'T'), ('C', 'N')) && mirror(α) == α && mirror(β) == β &&
                   (iszero(β) || size(C, 1) == size(C, 2) && all(((i, j),) -> C[i, j] == mirror(C[j, i]), triangle))
    gemm!(C, tA, tB, A, B, α, β)
    is_symmetric || return C
    for j in axes(C, 2), i in j:size(C, 1)
        wanted = i == j ? (C[j, j] + mirror(C[j, j])) / 2 : mirror(C[j, i])
        C[i, j] == wanted || (C[i, j] = attach(wanted, C[i, j]))
    end
    return C
end

"LAPACK's indefinite factorisation has no rule on its own."
by_lu(::F, A::AbstractMatrix; check::Bool=true) where {F} = LinearAlgebra.lu(A; check)

"Stands for the pivoted QR factorisation of a matrix that is not square, which has no rule."
struct LeastSquares{M<:AbstractMatrix}
    A::M
end

by_singular_values(qr::F, A::AbstractMatrix, pivot::Any) where {F} =
    eltype(A) <: Inexact ? LeastSquares(A) : qr(A, pivot)

function Base.:\((; A)::LeastSquares, B::AbstractVecOrMat)
    T = promote_type(eltype(A), eltype(B))
    size(A, 1) == size(B, 1) || throw(DimensionMismatch(lazy"A has $(size(A, 1)) rows, and B has $(size(B, 1))"))
    isempty(A) && return zeros(T, size(A, 2), Base.tail(size(B))...)
    return LinearAlgebra.LAPACK.gelsd!(Matrix{T}(A), Array{T}(B), minimum(size(A)) * eps(real(T)))[1]
end
