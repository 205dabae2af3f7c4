# LinearAlgebra looks at its operands' values to skip work. That keeps the result but not its
# derivative: `A \ b` depends on the entries of a `Matrix` that happen to be zero. In
# differentiated code these functions stand in for its calls. Each takes the original first.

never(::F, arguments...) where {F} = false
always(::F, arguments...) where {F} = true

"A matrix of floats is triangular or diagonal only if its type says so, and then has its own methods."
by_structure(test::F, A::Any, band::Integer...) where {F} = !(eltype(A) <: Inexact) && test(A, band...)

"A complex array may have imaginary parts that only happen to be 0."
if_real(test::F, A::Any) where {F} = !(eltype(A) <: Complex{<:Float}) && test(A)

"What `factorize` asks: whether each of four bands holds all entries, and two kinds of symmetry."
all_by_structure(tests::F, A::AbstractMatrix) where {F} = eltype(A) <: Inexact ? ntuple(Returns(false), Val(6)) : tests(A)

"Whether every matrix of this type passes a test for symmetry."
is_always(::Any, ::Any) = false
is_always(::Any, ::LinearAlgebra.BunchKaufman) = true
is_always(::typeof(LinearAlgebra.ishermitian), ::LinearAlgebra.Hermitian) = true
is_always(test::Any, A::Union{LinearAlgebra.HermOrSym,LinearAlgebra.Diagonal,LinearAlgebra.SymTridiagonal}) =
    eltype(A) <: Real || test === LinearAlgebra.issymmetric && !(A isa LinearAlgebra.Hermitian)

if_always(test::F, A::Any) where {F} = (is_always(test, A) || !(eltype(A) <: Inexact)) && test(A)

"""
Only a `Symmetric` matrix stays so. The general path would not give Julia's result, so on any other
the shortcut is taken, and refused if the matrix is active.
"""
function by_symmetry(test::F, A::Any) where {F}
    is_always(test, A) && return test(A)
    on_values(test, A) || return false
    ccall("extern ligase_assume_symmetric", llvmcall, Cvoid, (Any,), A)
    return true
end

"Likewise for a matrix's exponent that happens to be whole."
function by_exponent(test::F, p::Any) where {F}
    on_values(test, p) || return false
    p isa AnyFloat && ccall("extern ligase_assume_whole", llvmcall, Cvoid, (Float64,), p)
    return true
end

"Likewise for two entries of a triangular matrix's diagonal, which have a formula of their own if they are equal."
function by_eigenvalues(test::F, x::Any, y::Any) where {F}
    on_values(test, x, y) || return false
    (is_varied(x) || is_varied(y)) && throw(DifferentiationError(
        "the logarithm or a fractional power of a triangular matrix is taken where two entries of its diagonal are " *
        "equal, and Julia's formula for that case does not have the derivative; start from distinct entries"))
    return true
end

"The norms of orders 1 and 2 are those of a general order, which may be active."
by_order(test::F, p::Any, order::Any) where {F} = on_values(test, p, order) && !(order in (1, 2) && is_varied(p))

"No float is known to stay 0 or 1."
if_exact(test::F, x::Any) where {F} = !(x isa AnyInexact) && test(x)

"A factor of 0 is now multiplied by, but must still hide what `C` held."
function hide!(C::AbstractArray, β::Number)
    β isa AnyInexact && iszero(detach(β)) || return C
    for i in eachindex(C)
        isassigned(C, i) && C[i] isa Inexact && !isfinite(C[i]) && (C[i] = zero(C[i]))
    end
    return C
end

"`C = α A B + β C`."
accumulate!(multiply!::F, C::AbstractArray, A::Any, B::Any, α::Number, β::Number) where {F} =
    multiply!(hide!(C, β), A, B, α, β)

@overlay LinearAlgebra._rmul_or_fill!(C::AbstractArray, β::AnyInexact) = LinearAlgebra.rmul!(hide!(C, β), β)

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
    are_mirrored(x::Number, y::Number) = on_values(==, x, mirror(y))
    triangle = ((i, j) for j in axes(C, 2) for i in j:size(C, 1))
    is_symmetric = A === B && flags in (('N', 'T'), ('C', 'N')) && are_mirrored(α, α) && are_mirrored(β, β) &&
                   (on_values(iszero, β) ||
                    size(C, 1) == size(C, 2) && all(((i, j),) -> are_mirrored(C[i, j], C[j, i]), triangle))
    gemm!(C, tA, tB, A, B, α, β)
    is_symmetric || return C
    for j in axes(C, 2), i in j:size(C, 1)
        wanted = i == j ? (C[j, j] + mirror(C[j, j])) / 2 : mirror(C[j, i])
        on_values(==, C[i, j], wanted) || (C[i, j] = attach(wanted, C[i, j]))
    end
    return C
end

"The Schur form of a `Symmetric` matrix would be made of its eigenvectors."
as_general(schur::F, A::AbstractMatrix) where {F} = schur(Matrix(A))

"Reverse mode fuses an LU factorisation with its solves, and not an indefinite one."
by_lu(::F, A::AbstractMatrix; check::Bool=true) where {F} = LinearAlgebra.lu(A; check)

"Stands for the pivoted QR factorisation of a matrix that is not square, and is cheaper to differentiate."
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

"""
The determinant of `A`, which it overwrites, with no division by a zero pivot. Elimination with complete
pivoting leaves the zeros for last. The determinant of three or more rows of them is 0 to second order.
"""
function singular_determinant!(A::Matrix{T}) where {T}
    n, product = size(A, 1), one(T)
    for k in 1:n-2
        row, column, largest = k, k, zero(real(T))
        for j in k:n, i in k:n
            magnitude = abs(detach(A[i, j]))
            magnitude > largest && ((row, column, largest) = (i, j, magnitude))
        end
        largest > 0 || return zero(T)
        Base.swaprows!(A, k, row)
        Base.swapcols!(A, k, column)
        product *= (row == k) == (column == k) ? A[k, k] : -A[k, k]
        for j in k+1:n, i in k+1:n
            A[i, j] -= A[i, k] / A[k, k] * A[k, j]
        end
    end
    return n == 1 ? A[1, 1] : product * (A[n-1, n-1] * A[n, n] - A[n-1, n] * A[n, n-1])
end

# The factors of a singular matrix need not have derivatives, but its determinant does.
@overlay function LinearAlgebra.det(A::Union{StridedMatrix{T},LinearAlgebra.HermOrSym{T},
                                             LinearAlgebra.AdjOrTrans{T,<:StridedMatrix}}) where {T<:Inexact}
    # In a second derivative their NaNs would reach the result even if they went unused, so it asks first.
    is_singular = derivative_order() > 1 && observe(iszero ∘ LinearAlgebra.det, A)::Bool
    value = is_singular ? zero(A isa LinearAlgebra.Hermitian ? real(T) : T) : original(LinearAlgebra.det, A)
    iszero(detach(value)) || return value
    source = singular_determinant!(Matrix(A))
    return attach(value, value isa Real ? real(source) : source)
end

# At 0 Julia returns the largest entry, whose square is not that of the norm.
@overlay function LinearAlgebra.generic_norm2(x::AbstractArray{<:Inexact})
    value = original(LinearAlgebra.generic_norm2, x)
    return iszero(detach(value)) ? sqrt(sum(abs2, x)) : value
end

# Julia's rotation, which is a constant if `f` or `g` is 0, with the derivative of `(f, g) / r`.
@overlay function LinearAlgebra.givensAlgorithm(f::T, g::T) where {T<:Float}
    c, s, r = original(LinearAlgebra.givensAlgorithm, detach(f), detach(g))
    (iszero(r) || !isfinite(r)) && return c, s, r
    radius = copysign(hypot(f, g), r)
    return attach(c, f / radius), attach(s, g / radius), attach(r, radius)
end

# These have a general path that gives the same result, or an overlay that does.
redirect!(LinearAlgebra, r"^(_?eigen!?|eigvals!?|exp!|(sin|cos|tan)h?|sincos)$", :issymmetric => if_always, :ishermitian => if_always)
redirect!(LinearAlgebra, r"^(\\|\^|inv|det|logabsdet|pinv|_?eigen!?|eigvals!?|_factorize|exp!|cis|log|sqrt|cbrt|schurpow|a?(sin|cos|tan)h?|sincos)$",
          :isdiag => by_structure, :istriu => by_structure, :istril => by_structure,
          :issymmetric => by_symmetry, :ishermitian => by_symmetry, :isinteger => by_exponent)
redirect!(LinearAlgebra, r"^factorize$", :getstructure => all_by_structure)
redirect!(LinearAlgebra, r"^_factorize$", :bunchkaufman => by_lu)
redirect!(LinearAlgebra, r"^\\$", :qr => by_singular_values)
redirect!(LinearAlgebra, r"^det$", :issuccess => always)

# `lmul!` and `rmul!` only ask whether a scaled matrix still has its zeros.
redirect!(LinearAlgebra, r"^[lr]mul!$", :iszero => on_values)
redirect!(LinearAlgebra, r"^(dot|axpb?y!|_triscale!|_[lr]scale_add!|MulAddMul|(?!mul!$).*mul.*)$", :iszero => if_exact, :isone => if_exact)
redirect!(LinearAlgebra, r"^mul!$", :_mul! => accumulate!, :_lscale_add! => accumulate!, :_rscale_add! => accumulate!)
redirect!(LinearAlgebra, r"^_syrk_herk_gemm_wrapper!$", :(===) => never, :gemm_wrapper! => general_product!)

# These read one triangle of a matrix that passes.
redirect!(LinearAlgebra, r"^(cholesky!|isposdef!?|bunchkaufman!)$", :ishermitian => on_values, :issymmetric => on_values, :isreal => on_values)
# These ask whether a spectrum is real, and simple real eigenvalues stay so.
redirect!(LinearAlgebra, r"^(eig(en|vals)!|gees!|trsen!|Schur)$", :iszero => on_values, :(==) => on_values)
redirect!(LinearAlgebra, r"^(lyap|sylvester)$", :schur => as_general)
# A norm has a kink at 0, and scales what would underflow.
redirect!(LinearAlgebra, r"^(norm|generic_norm[2p])$", :iszero => on_values, :(==) => by_order)

# Functions of triangular matrices. Their other tests for 0 look for blocks below the diagonal.
redirect!(LinearAlgebra, r"^(sqrt|_sqrt_quasitriu_offdiag_block_1x1!)$", :iszero => unless_varied)
redirect!(LinearAlgebra, r"^(.*quasitriu.*|powm!|blockpower!)$", :isreal => if_real, :iszero => on_values, :(==) => by_eigenvalues)
