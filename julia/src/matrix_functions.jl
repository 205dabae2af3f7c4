# Functions of a matrix, which are smooth where its eigenvectors are not.
#
# Julia goes through the eigenvectors of a matrix that is symmetric, as 0 and the identity are, and
# through the triangle of a Schur form otherwise. Here it gives only the value, and the derivative is
# that of a formula without them.

const SelfAdjoint{T} = Union{LinearAlgebra.Symmetric{T,Matrix{T}},LinearAlgebra.Hermitian{T,Matrix{T}}}

is_self_adjoint(A::SelfAdjoint) = A isa LinearAlgebra.Hermitian || eltype(A) <: Real

attach(value::Array, source::Array) = map((x, y) -> isfinite(x) ? attach(x, x isa Real ? real(y) : y) : x, value, source)
attach(value::SelfAdjoint, source::Matrix) = typeof(value)(attach(parent(value), source), value.uplo)

"A product that goes straight to BLAS, which spares the compiler Julia's cases for small and special matrices."
times(A::Matrix{T}, B::Matrix{T}, flags::NTuple{2,Char}=('N', 'N')) where {T} = LinearAlgebra.BLAS.gemm(flags..., A, B)
inner(A::Matrix{T}, B::Matrix{T}) where {T} = times(A, B, ('C', 'N'))
outer(A::Matrix{T}, B::Matrix{T}) where {T} = times(A, B, ('N', 'C'))
solution(A::Matrix{T}, B::Matrix{T}) where {T} = LinearAlgebra.LAPACK.gesv!(copy(A), copy(B))[1]

"`a I + b A`."
affine(a::Number, b::Number, A::Matrix{T}) where {T} = T[b * A[i, j] + (i == j ? a : zero(a)) for i in axes(A, 1), j in axes(A, 2)]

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
        X = times(X, X)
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

"`Z` and `T` of the Schur form `Z T Z'`, or `nothing` if an eigenvalue is 0 or negative, to within rounding."
function schur_off_cut(A::Matrix{<:Complex})
    all(isfinite, A) || return nothing
    (; Z, T, values) = LinearAlgebra.schur(A)
    margin = 4length(values) * eps(real(eltype(A))) * maximum(abs, values; init=0)
    return any(value -> real(value) <= margin && abs(imag(value)) <= margin, values) ? nothing : (Z, T)
end

triangular_root(T::Matrix) = Matrix(sqrt(LinearAlgebra.UpperTriangular(T)))

"""
The root of `B`, whose value is the triangle `T`, and that of `T`. Each step of Newton's method from the
second makes one more order of derivatives exact.
"""
function root_in_basis(B::Matrix{C}, T::Matrix{C}) where {C}
    X = U = observe(triangular_root, T)::Matrix{C}
    for _ in 1:derivative_order()
        X = map(+, X, solve_sylvester!(U, map(-, B, times(X, X))))
    end
    return X, U
end

"Terms of the series for atanh, which at a norm of 1/7 leave no error in a second derivative."
const LOGARITHM_TERMS = 12

is_near_identity(T::Matrix) = !(LinearAlgebra.opnorm(T - LinearAlgebra.I, 1) > 1 / 4)

"Takes roots until the matrix is near the identity, and then 2 atanh((X - I) / (X + I))."
function logarithm_in_basis(X::Matrix{C}, T::Matrix{C}) where {C}
    factor = 2
    while !(observe(is_near_identity, T)::Bool)
        X, T = root_in_basis(X, T)
        factor *= 2
    end
    Y = solution(affine(1, 1, X), affine(-1, 1, X))
    square, series = times(Y, Y), zero(Y)
    for k in LOGARITHM_TERMS:-1:1
        series = affine(factor / (2k - 1), 1, times(square, series))
    end
    return times(Y, series)
end

"`in_basis(Z' A Z, T)` in the original basis, or `nothing`. The Schur form `Z T Z'` of `A` is a constant."
function by_schur_form(in_basis::F, A::Matrix{C}) where {F,C<:Complex}
    Z, T = @something observe(schur_off_cut, A)::Union{Nothing,NTuple{2,Matrix{C}}} return nothing
    return outer(times(Z, in_basis(inner(Z, times(A, Z)), T)), Z)
end
by_schur_form(::Any, ::Nothing) = nothing

principal_root(A::Union{Nothing,Matrix}) = by_schur_form(first ∘ root_in_basis, A)
principal_log(A::Union{Nothing,Matrix}) = by_schur_form(logarithm_in_basis, A)

"`f` entry by entry, or `nothing` if a matrix is."
entrywise(f::F, A::Union{Nothing,Matrix{C}}, B::Union{Nothing,Matrix{C}}) where {F,C} =
    A === nothing || B === nothing ? nothing : map((a, b) -> C(f(a, b)), A, B)
scaled(factor::Number, A::Matrix) = affine(0, factor, A)
scaled(::Number, ::Nothing) = nothing

"""
    formula(f, A, parameters...)

`f` of a complex matrix, by a formula without eigenvectors; or `nothing` where that meets a branch cut.
"""
formula(::typeof(sqrt), A::Matrix) = principal_root(A)
formula(::typeof(log), A::Matrix) = principal_log(A)
formula(::typeof(^), A::Matrix, p::Real) = exponential_series(scaled(p, @something principal_log(A) return nothing))
formula(::typeof(cis), A::Matrix) = exponential_series(scaled(im, A))
formula(::typeof(cosh), A::Matrix) = entrywise((a, b) -> (a + b) / 2, exponential_series(A), exponential_series(scaled(-1, A)))
formula(::typeof(sinh), A::Matrix) = entrywise((a, b) -> (a - b) / 2, exponential_series(A), exponential_series(scaled(-1, A)))
formula(::typeof(cos), A::Matrix) = formula(cosh, scaled(im, A))
formula(::typeof(sin), A::Matrix) = scaled(-im, formula(sinh, scaled(im, A)))
formula(::typeof(tan), A::Matrix) = solution(formula(cos, A), formula(sin, A))
formula(::typeof(asinh), A::Matrix) = principal_log(entrywise(+, A, principal_root(affine(1, 1, times(A, A)))))
formula(::typeof(atanh), A::Matrix) = entrywise((a, b) -> (a - b) / 2, principal_log(affine(1, 1, A)), principal_log(affine(1, -1, A)))
formula(::typeof(asin), A::Matrix) = scaled(-im, formula(asinh, scaled(im, A)))
formula(::typeof(atan), A::Matrix) = scaled(-im, formula(atanh, scaled(im, A)))
formula(::typeof(acos), A::Matrix) = affine(π / 2, -1, @something formula(asin, A) return nothing)
function formula(::typeof(acosh), A::Matrix)
    below, above = (@something principal_root(affine(-1, 1, A)) return nothing), (@something principal_root(affine(1, 1, A)) return nothing)
    return principal_log(entrywise(+, A, times(below, above)))
end

"The argument is halved until it is small, and then doubled by 2 t / (1 + t²), so that nothing overflows."
function formula(::typeof(tanh), A::Matrix{C}) where {C}
    halvings = max(0, frexp(observe(LinearAlgebra.opnorm, A, 1)::real(C))[2])
    small = scaled(ldexp(1.0, -halvings), A)
    X = solution(formula(cosh, small), formula(sinh, small))
    for _ in 1:halvings
        X = solution(affine(1, 1, times(X, X)), scaled(2, X))
    end
    return X
end

"This is the real root only if the eigenvalues are real."
formula(::typeof(cbrt), A::Matrix) = times(A, @something formula(^, times(A, A), -1 / 3) return nothing)

"Julia returns some functions of a `Matrix` in a wrapper, if its values are symmetric."
as_matrix(f, arguments...) = Matrix(f(arguments...))

function of_general(f::F, A::StridedMatrix{T}, parameters::Vararg{Real,N}) where {F,T,N}
    S = promote_type(T, map(p -> p isa Float ? typeof(p) : T, parameters)...)
    value = observe(as_matrix, f, A, parameters...)::Union{Matrix{S},Matrix{complex(S)}}
    any(is_varied, A) || any(is_varied, parameters) || return copy(value)
    return attach(value, @something formula(f, Matrix{complex(S)}(A), parameters...) throw(DifferentiationError(
        "a function of a matrix is taken where an eigenvalue lies on its branch cut, as one that is 0 or negative does for a " *
        "root, a logarithm or a power, and need not have a derivative; if the matrix stays symmetric, wrap it in Symmetric or Hermitian")))
end

"On a branch cut the eigenvalues stay real, so Julia's own formula serves there."
function of_self_adjoint(f::F, A::SelfAdjoint{T}, parameters::Vararg{Real,N}) where {F,T,N}
    is_self_adjoint(A) || return f(Matrix(A), parameters...)
    value = observe(f, A, parameters...)
    source = value isa typeof(A) ? formula(f, Matrix{complex(T)}(A), parameters...) : nothing
    return source === nothing ? original(f, A, parameters...) : attach(value::typeof(A), source)
end

for name in (:sqrt, :log, :asin, :acos, :atan, :asinh, :acosh, :atanh)
    @eval @overlay Base.$name(A::StridedMatrix{<:Inexact}) = of_general($name, A)
    @eval @overlay Base.$name(A::SelfAdjoint{<:Inexact}) = of_self_adjoint($name, A)
end
for name in (:sin, :cos, :tan, :sinh, :cosh, :tanh, :cbrt)
    @eval @overlay Base.$name(A::SelfAdjoint{<:Inexact}) = of_self_adjoint($name, A)
end
@overlay Base.sincos(A::SelfAdjoint{<:Inexact}) = (sin(A), cos(A))
@overlay function Base.cis(A::SelfAdjoint{T}) where {T<:Inexact}
    value = observe(cis, A)::(T <: Real ? LinearAlgebra.Symmetric{complex(T),Matrix{complex(T)}} : Matrix{T})
    return attach(value, formula(cis, Matrix{complex(T)}(A)))
end

@overlay function Base.:^(A::Union{StridedMatrix{<:Inexact},SelfAdjoint{<:Inexact}}, p::Union{Float,Rational})
    unless_varied(isinteger, p) && return LinearAlgebra.integerpow(A, ignore_derivatives(p))
    return A isa SelfAdjoint ? of_self_adjoint(^, A, p) : of_general(^, A, p)
end
