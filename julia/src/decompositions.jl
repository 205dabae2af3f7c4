# The decompositions for which Julia takes a matrix for Hermitian by its values, or calls a routine that
# has no rule. Julia gives their values, and another decomposition their derivatives.

"""
The eigenvalues and vectors of `A`, or of the pencil with `B`, near a point where the constants `values`
and `V` are those of a Hermitian problem. In that basis the matrix is diagonal, so `geev` leaves it as it is.
"""
function eigenpairs_near(values::Vector{<:Real}, V::Matrix{T}, A::Matrix{T}, B::Union{Nothing,Matrix{T}}) where {T}
    metric = inner(V, B === nothing ? V : times(B, V))
    M = solution(metric, inner(V, times(A, V)))
    found = LinearAlgebra.LAPACK.geev!('N', 'V', T[attach(T(i == j ? values[i] : 0), M[i, j]) for i in axes(M, 1), j in axes(M, 2)])
    W = last(found)::Matrix{T}
    weighted = times(metric, W)
    for j in axes(W, 2)
        norm = sqrt(sum(i -> real(conj(W[i, j]) * weighted[i, j]), axes(W, 1)))
        foreach(i -> W[i, j] /= norm, axes(W, 1))
    end
    return first(found)::Vector{T}, attach(V, times(V, W))
end

"The eigenvalues and vectors that Julia finds by a Hermitian solver, or `nothing` if it would use a general one."
function hermitian_eigenpairs(sortby::Any, A::Matrix{T}, B::Matrix{T}...) where {T}
    !isempty(A) && LinearAlgebra.ishermitian(A) && all(LinearAlgebra.isposdef, B) || return nothing
    values, vectors = LinearAlgebra.eigen(A, B...; sortby)
    return Vector{real(T)}(values), Matrix{T}(vectors)
end

"`eigen!` or `eigvals!` of one matrix or two. The eigenvalues of a complex matrix are complex here, as they are nearby."
function spectrum(f::F, keywords::NamedTuple, matrices::Vararg{StridedMatrix{T},N}) where {F,T,N}
    copies, sortby = map(Matrix, matrices), get(keywords, :sortby, LinearAlgebra.eigsortby)
    pairs = observe(hermitian_eigenpairs, sortby, copies...)::Union{Nothing,Tuple{Vector{real(T)},Matrix{T}}}
    pairs === nothing && return original(Core.kwcall, (; keywords..., sortby), f, matrices...)
    values, vectors = eigenpairs_near(pairs..., copies[1], N == 2 ? copies[end] : nothing)
    f === LinearAlgebra.eigvals! && return values
    return N == 1 ? LinearAlgebra.Eigen(values, vectors) : LinearAlgebra.GeneralizedEigen(values, vectors)
end

for name in (:eigen!, :eigvals!), matrices in ((:A,), (:A, :B))
    parameters = (:($each::StridedMatrix{T}) for each in matrices)
    @eval @overlay LinearAlgebra.$name($(parameters...); keywords...) where {T<:Inexact} =
        spectrum(LinearAlgebra.$name, values(keywords), $(matrices...))
end

"Each column of `source`, with the sign that the same column of `value` has in `guide`."
with_signs(source::Matrix, guide::Matrix, value::Matrix) =
    source .* (observe((G, V) -> sign.(LinearAlgebra.dot.(eachcol(G), eachcol(V))), guide, value)::Vector{eltype(value)})'

@overlay LinearAlgebra.svdvals!(A::LinearAlgebra.Bidiagonal{<:Float}) = LinearAlgebra.svdvals!(Matrix(A))

@overlay function LinearAlgebra.svd!(A::LinearAlgebra.Bidiagonal{T}; full::Bool=false) where {T<:Float}
    value = observe(LinearAlgebra.svd, A)::LinearAlgebra.SVD{T,T,Matrix{T},Vector{T}}
    (; U, S, Vt) = LinearAlgebra.svd!(Matrix(A))
    return LinearAlgebra.SVD(attach(value.U, with_signs(U, U, value.U)), attach(value.S, S),
                             attach(value.Vt, Matrix(with_signs(Matrix(Vt'), U, value.U)')))
end

@overlay function LinearAlgebra.eigvecs(A::LinearAlgebra.SymTridiagonal{T,Vector{T}}, values::Vector{<:Real}) where {T<:Float}
    value = observe(LinearAlgebra.eigvecs, A, values)::Matrix{T}
    every = LinearAlgebra.eigen(A).vectors
    chosen = every[:, observe((V, X) -> [argmax(abs.(V' * x)) for x in eachcol(X)], every, value)::Vector{Int}]
    return attach(value, with_signs(chosen, chosen, value))
end

# By substitution, and scaled as LAPACK does.
@overlay function LinearAlgebra.eigvecs(A::Union{LinearAlgebra.UpperTriangular{T,Matrix{T}},LinearAlgebra.LowerTriangular{T,Matrix{T}}}) where {T<:Inexact}
    X = Matrix{T}(LinearAlgebra.I, size(A))
    for j in axes(A, 2)
        for i in (A isa LinearAlgebra.UpperTriangular ? (j-1:-1:1) : (j+1:1:size(A, 1)))
            X[i, j] = sum(k -> A[i, k] * X[k, j], min(i, j):max(i, j)) / (A[j, j] - A[i, i])
        end
        X[:, j] /= maximum(x -> abs(real(x)) + abs(imag(x)), view(X, :, j))
    end
    return attach(observe(LinearAlgebra.eigvecs ∘ copy, A)::Matrix{T}, X)
end

"The eigenvalues of a real form are real or complex by their values. Julia would dispatch on that dynamically."
@inline function real_schur(found::Tuple{M,M,Any,Vararg{Any}}, ::Type{T}) where {M,T}
    form, Z, values = found[1], found[2], found[3]
    return values isa Vector{T} ? LinearAlgebra.Schur(form, Z, values) : LinearAlgebra.Schur(form, Z, values::Vector{complex(T)})
end

@overlay LinearAlgebra.schur!(A::Matrix{T}) where {T<:Float} = real_schur(LinearAlgebra.LAPACK.gees!('V', A), T)

@overlay LinearAlgebra.ordschur(F::LinearAlgebra.Schur{T,Matrix{T}}, select::Union{Vector{Bool},BitVector}) where {T<:Float} =
    real_schur(LinearAlgebra.LAPACK.trsen!(Vector{LinearAlgebra.BlasInt}(select), copy(F.T), copy(F.Z)), T)

@overlay LinearAlgebra.schur!(A::LinearAlgebra.UpperHessenberg{<:Inexact}) = LinearAlgebra.schur!(Matrix(A))

"`value`, with a derivative that is NaN wherever it is used: that of an eigenvector of the identity, which `source` moves."
function undefined(value::Array{T}, source::Real) where {T}
    lost = LinearAlgebra.LAPACK.syev!('V', 'U', real(T)[attach(real(T)(i == j), real(T)(source)) for i in 1:2, j in 1:2])[2][1, 2]
    return attach(value, reshape(T[lost * sqrt(i + π) * (T <: Real ? 1 : 1 + im / π) for i in eachindex(value)], size(value)))
end

# A = U D₁ R Q' and B = V D₂ R Q'. The columns of Q R⁻¹ are eigenvectors of A'A against A'A + B'B, and the
# rest follows from them. Complex vectors get no derivative, since their phases follow LAPACK's iteration.
@overlay function LinearAlgebra.svd!(A::StridedMatrix{T}, B::StridedMatrix{T}) where {T<:Inexact}
    (; U, V, Q, a, b, k, l, R) = observe(LinearAlgebra.svd, A, B)::LinearAlgebra.GeneralizedSVD{T,Matrix{T},real(T),Vector{real(T)}}
    A, B, n = Matrix(A), Matrix(B), size(A, 2)
    lose(value::Array) = undefined(value, real(mixture(A) + mixture(B) * T(T <: Real ? ℯ : ℯ + im)) + imag(mixture(A)))
    k + l == n > 0 || return LinearAlgebra.GeneralizedSVD(lose(U), lose(V), lose(Q), lose(a), lose(b), k, l, lose(R))
    Y = observe((Q, R) -> Q / LinearAlgebra.UpperTriangular(R), Q, R)::Matrix{T}
    AY, BY = times(A, Y), times(B, Y)
    squares, W = eigenpairs_near(a .^ 2, Matrix{T}(LinearAlgebra.I, n, n), inner(AY, AY), inner(AY, AY) + inner(BY, BY))
    last = min(size(A, 1), n)
    α = real(T)[k < j <= last ? attach(a[j], sqrt(real(squares[j]))) : a[j] for j in 1:n]
    β = real(T)[k < j <= last ? attach(b[j], sqrt(1 - real(squares[j]))) : b[j] for j in 1:n]
    T <: Real || return LinearAlgebra.GeneralizedSVD(lose(U), lose(V), lose(Q), α, β, k, l, lose(R))
    M = times(times(Y, W), R)
    C = LinearAlgebra.cholesky!(LinearAlgebra.Hermitian(inner(M, M))).U
    left, right = lose(U), lose(V)
    left[:, 1:last] = attach(U[:, 1:last], times(AY, W[:, 1:last]) ./ α[1:last]')
    right[:, 1:l] = attach(V[:, 1:l], times(BY, W[:, k+1:n]) ./ β[k+1:n]')
    return LinearAlgebra.GeneralizedSVD(left, right, attach(Q, M / C), α, β, k, l, attach(R, R / C))
end

@overlay LinearAlgebra.svdvals!(A::StridedMatrix{T}, B::StridedMatrix{T}) where {T<:Inexact} = LinearAlgebra.svd!(A, B).S

# Julia finds the rank. The rows of R that count then give the solution of least norm.
@overlay function LinearAlgebra.ldiv!(F::LinearAlgebra.QRPivoted{T,<:StridedMatrix}, B::AbstractMatrix{T}, rcond::Real) where {T<:Inexact}
    rank = observe((F, B, rcond) -> LinearAlgebra.ldiv!(F, Matrix(B), rcond)[2], F, B, rcond)::Int
    (isempty(F.factors) || isempty(B)) && return B, 0
    rank == 0 && return fill!(B, 0), 0
    m, n = size(F)
    LinearAlgebra.lmul!(F.Q', view(B, 1:m, :))
    R = LinearAlgebra.triu!(F.factors[1:rank, :])
    B[F.p, :] = rank == n ? LinearAlgebra.LAPACK.trtrs!('U', 'N', 'N', R, B[1:n, :]) :
                times(something(pseudoinverse(R, 0, 0)), B[1:rank, :])
    return B, rank
end

"Has `convert!`, which only moves entries about and returns some of them in a vector, do so by numbers that stand for them."
function rearrange!(convert!::F, A::AbstractMatrix{T}) where {F,T}
    trace(convert!, dimensions) = map(x -> Int.(x), convert!(Matrix{Float64}(LinearIndices(dimensions))))
    places, extracted = observe(trace, convert!, size(A))::Tuple{Matrix{Int},Vector{Int}}
    old = Matrix(A)
    entry(place::Int) = checkbounds(Bool, old, place) ? old[place] : zero(T)
    return map!(entry, A, places), map(entry, extracted)
end

@overlay LinearAlgebra.LAPACK.syconv!(uplo::AbstractChar, A::AbstractMatrix{<:Inexact}, pivots::AbstractVector{LinearAlgebra.BlasInt}) =
    rearrange!(places -> LinearAlgebra.LAPACK.syconv!(uplo, places, pivots), A)

@overlay function LinearAlgebra.LAPACK.syconvf_rook!(uplo::AbstractChar, way::AbstractChar, A::AbstractMatrix{<:Inexact},
                                                     pivots::AbstractVector{LinearAlgebra.BlasInt})
    return rearrange!(places -> LinearAlgebra.LAPACK.syconvf_rook!(uplo, way, places, pivots, zeros(size(places, 1))), A)
end

# `F.D` asks for the entries beside the diagonal and on it. Julia's own code dispatches dynamically.
@overlay function LinearAlgebra.generic_syconv(F::LinearAlgebra.BunchKaufman{<:Inexact,<:StridedMatrix}, ::Bool)
    LD, ipiv, uplo, rook = getfield(F, :LD), getfield(F, :ipiv), getfield(F, :uplo), getfield(F, :rook)
    factor, beside = rook ? LinearAlgebra.LAPACK.syconvf_rook!(uplo, 'C', Matrix(LD), ipiv) : LinearAlgebra.LAPACK.syconv!(uplo, Matrix(LD), ipiv)
    return factor, beside, LinearAlgebra.diag(LD)
end
