# The exponential and the square root of a matrix, which are smooth where its eigenvectors are not.
#
# Julia goes through the eigenvectors of a matrix that is symmetric, as 0 and the identity are. Here
# it gives only the value, and the derivative is that of a formula without them.

const SelfAdjoint{T} = Union{LinearAlgebra.Symmetric{T,Matrix{T}},LinearAlgebra.Hermitian{T,Matrix{T}}}

is_self_adjoint(A::SelfAdjoint) = A isa LinearAlgebra.Hermitian || eltype(A) <: Real

attach(value::Matrix, source::Matrix) = map((x, y) -> isfinite(x) ? attach(x, y) : x, value, source)
attach(value::SelfAdjoint, source::Matrix) = typeof(value)(attach(parent(value), source), value.uplo)

"The diagonal `D` for which the rows and columns of `D \\ A * D` have like norms."
balance(A::Matrix) = LinearAlgebra.LAPACK.gebal!('S', copy(A))[3]

"The first term that is left out moves a second derivative by less than the rounding error, at a norm of 1/2."
const EXPONENTIAL_TERMS = 16

"The Taylor series of the exponential, for `A` balanced and halved until it is small, and then squared as often."
function exponential_series(A::Matrix{T}) where {T}
    scales = observe(balance, A)::Vector{real(T)}
    B = T[A[i, j] * scales[j] / scales[i] for i in axes(A, 1), j in axes(A, 2)]
    halvings = max(0, frexp(observe(LinearAlgebra.opnorm, B, 1)::real(T))[2] + 1)
    X, step = Matrix{T}(LinearAlgebra.I, size(A)), ldexp(one(real(T)), -halvings)
    for k in EXPONENTIAL_TERMS:-1:1
        X = LinearAlgebra.BLAS.gemm!('N', 'N', T(step / k), B, X, one(T), Matrix{T}(LinearAlgebra.I, size(A)))
    end
    for _ in 1:halvings
        X = LinearAlgebra.BLAS.gemm('N', 'N', X, X)
    end
    return T[X[i, j] * scales[i] / scales[j] for i in axes(A, 1), j in axes(A, 2)]
end

@overlay function Base.exp(A::Union{StridedMatrix{T},SelfAdjoint{T}}) where {T<:Inexact}
    value = observe(exp, A)::(A isa SelfAdjoint && is_self_adjoint(A) ? typeof(A) : Matrix{T})
    return any(is_varied, A) ? attach(value, exponential_series(Matrix(A))) : copy(value)
end

"Overwrites `R` with the `Y` of `U Y + Y U = R`, for an upper triangular `U`."
function solve_sylvester!(U::Matrix, R::Matrix)
    for j in axes(R, 2), i in reverse(axes(R, 1))
        rest = R[i, j]
        for k in i+1:size(R, 1)
            rest -= U[i, k] * R[k, j]
        end
        for k in 1:j-1
            rest -= R[i, k] * U[k, j]
        end
        R[i, j] = rest / (U[i, i] + U[j, j])
    end
    return R
end

"`Z` and `U` of the Schur form `Z U Z'` of a root, or `nothing` if that has an eigenvalue on the imaginary axis."
function schur_of_root(root::AbstractMatrix)
    form = LinearAlgebra.schur(complex(Matrix(root)))
    margin = size(root, 1) * eps(real(eltype(root))) * maximum(abs, form.values; init=0)
    return all(value -> real(value) > margin, form.values) ? (form.Z, form.T) : nothing
end

"""
Two steps of Newton's method for `X X = A`, from the constant root `X`, whose Schur form serves both.
Each makes one more order of derivatives exact.
"""
function refine_root(A::Matrix{T}, X::Matrix{T}, Z::Matrix{C}, U::Matrix{C}) where {T,C}
    (; gemm, gemm!) = LinearAlgebra.BLAS
    for _ in 1:2
        residual = Matrix{C}(gemm!('N', 'N', -one(T), X, X, one(T), copy(A)))
        change = gemm('N', 'C', gemm('N', 'N', Z, solve_sylvester!(U, gemm('C', 'N', Z, gemm('N', 'N', residual, Z)))), Z)
        X = map((x, dx) -> x + (T <: Real ? real(dx) : dx), X, change)
    end
    return X
end

"`root` with its derivative, or `nothing` if `A` has an eigenvalue that is 0 or negative."
function smooth_root(A::AbstractMatrix{T}, root::AbstractMatrix{T}) where {T}
    form = @something observe(schur_of_root, root)::Union{Nothing,NTuple{2,Matrix{complex(T)}}} return nothing
    return attach(root, refine_root(Matrix(A), Matrix(root), form...))
end

@overlay function Base.sqrt(A::StridedMatrix{T}) where {T<:Inexact}
    root = observe(sqrt, A)::Union{Matrix{T},Matrix{complex(T)}}
    any(is_varied, A) || return copy(root)
    return @something (root isa Matrix{T} ? smooth_root(A, root) : nothing) throw(DifferentiationError(
        "the square root of a matrix is taken where an eigenvalue is 0 or negative, and need not have a derivative; " *
        "if the matrix stays symmetric, wrap it in Symmetric or Hermitian"))
end

@overlay function Base.sqrt(A::SelfAdjoint{<:Inexact})
    is_self_adjoint(A) || return sqrt(Matrix(A))
    root = observe(sqrt, A)
    return @something (root isa typeof(A) ? smooth_root(A, root) : nothing) original(sqrt, A)
end
