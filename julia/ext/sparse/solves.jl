# Sparse direct solves. Julia itself factorises and solves, and the solution X then takes its derivatives from the
# equation A X - B = 0, by the steps of `systems.jl`. So they use the same factors, and fill only the entries that A stores.

using Ligase: @typed_overlay, Factors, Monitor, describe_system, flatten, ignore_derivatives, newton_steps!, observe, observe_throwing, rebuild
using LinearAlgebra: LinearAlgebra, Adjoint, Hermitian, LowerTriangular, Symmetric, Transpose, UpperTriangular
using SparseArrays: CHOLMOD, UMFPACK

const Scalar = Union{Inexact,Base.BitInteger,Bool}
const Columns{T} = Union{SparseMatrixCSC{T},SparseArrays.FixedSparseCSC{T}}

"One triangle of these stands for a Hermitian matrix."
const SelfAdjoint = Union{Symmetric{<:Real,<:Columns{<:Scalar}},Hermitian{<:Any,<:Columns{<:Scalar}}}

"The type that derivatives are computed in."
wide(::Type{T}) where {T} = T <: Complex ? ComplexF64 : Float64

"The entries that a factorisation has read, with `shift` added to the diagonal."
struct StoredMatrix{I<:AbstractVector,T}
    starts::I
    rows::I
    "The index of the first row, and of the first entry."
    base::Int
    values::Vector{T}
    "It is `U` or `L` if that triangle stands for a Hermitian matrix, and else `G`."
    triangle::Char
    shift::Float64
end
StoredMatrix(A::Columns, triangle::Char='G', shift::Real=0.0) =
    StoredMatrix(getfield(A, :colptr), getfield(A, :rowval), 1, stored(A), triangle, Float64(shift))
StoredMatrix(A::SelfAdjoint) = StoredMatrix(parent(A), A.uplo)

any_varied(values::AbstractArray) = any(is_varied, values)
any_varied(A::StoredMatrix) = any_varied(A.values) || is_varied(A.shift)

"What a solve does to its matrix first. A transpose does both."
struct Operation
    is_adjoint::Bool
    is_conjugate::Bool
end
Operation(::Any) = Operation(false, false)
Operation(::Adjoint) = Operation(true, false)
Operation(::Transpose) = Operation(true, true)

"`op(A) X - B`, for matrices that are stored as vectors."
function residual(A::StoredMatrix, op::Operation, x::Vector{T}, b::Vector{T}) where {T}
    (; starts, rows, base, values, triangle, shift) = A
    n, r = length(starts) - 1, similar(b)
    for i in eachindex(r)
        r[i] = shift * x[i] - b[i]
    end
    for offset in 0:n:length(x)-1, j in 1:n, k in starts[j]+1-base:starts[j+1]-base
        i = rows[k] + 1 - base
        (triangle == 'U' ? i > j : triangle == 'L' && i < j) && continue
        a = op.is_adjoint == op.is_conjugate ? values[k] : conj(values[k])
        to, from = op.is_adjoint ? (j, i) : (i, j)
        r[offset+to] += (triangle != 'G' && i == j ? oftype(a, real(a)) : a) * x[offset+from]
        triangle != 'G' && i != j && (r[offset+from] += conj(a) * x[offset+to])
    end
    return r
end

"Factors that nothing else can change, for systems in numbers of type `T`."
struct LibraryFactors{T} <: Factors
    factors::Any
    op::Operation
    order::Int
end

adjoint_of(F::Any) = F'
adjoint_of(F::CHOLMOD.Factor) = F

function solve_by(F::Any, op::Operation, B::Array)
    X = (op.is_adjoint ? adjoint_of(F) : F) \ (op.is_conjugate ? conj(B) : B)
    return op.is_conjugate ? conj(X) : X
end

# As a map of real and imaginary parts, a complex matrix has its adjoint for a transpose.
function Ligase.divide!((; factors, op, order)::LibraryFactors{T}, b::Vector{Float64}, is_transposed::Bool) where {T}
    B = reshape(T <: Real ? b : collect(reinterpret(T, b)), order, :)
    X = solve_by(factors, Operation(xor(op.is_adjoint, is_transposed), op.is_conjugate), B)
    copyto!(b, reinterpret(Float64, convert(Vector{T}, vec(X))))
    return nothing
end

as_floats(x::Vector{Float64}) = x
as_floats(x::Vector{ComplexF64}) = flatten(x)
as_numbers(::Type{Float64}, x::Vector{Float64}) = x
as_numbers(::Type{ComplexF64}, x::Vector{Float64}) = rebuild(zeros(ComplexF64, length(x) ÷ 2), x)

# The plugin takes what Julia is given for overwritten, and for mixed up with all memory from outside. It also joins the arrays of
# all the calls of a function. So Julia gets copies, from code that is inlined and that shares no function with the program.

"A new array with `f` of each entry."
@inline function listed(f::F, ::Type{T}, B::AbstractArray, shape::Dims=(length(B),)) where {F,T}
    list, k = Array{T}(undef, shape), 0
    for entry in B
        list[k+=1] = f(entry)
    end
    return list
end

"The same entries in an `Array` of floats, as constants."
@inline constants_of(B::AbstractArray{T}) where {T} = listed(ignore_derivatives, float(T), B, size(B))

"The arrays of a matrix for Julia to factorise, and the function that wraps it."
struct MatrixCopy{T,I,W}
    size::Dims{2}
    starts::Vector{I}
    rows::Vector{I}
    values::Vector{T}
    wrap::W
end

@inline copy_for_library(A::Columns{T}, wrap::W=identity) where {T,W} =
    MatrixCopy(size(A), copied(getfield(A, :colptr)), copied(getfield(A, :rowval)), listed(ignore_derivatives, T, stored(A)), wrap)
@inline copy_for_library(A::Symmetric) = copy_for_library(parent(A), Base.Fix2(Symmetric, A.uplo == 'U' ? :U : :L))
@inline copy_for_library(A::Hermitian) = copy_for_library(parent(A), Base.Fix2(Hermitian, A.uplo == 'U' ? :U : :L))
@inline copied(indices::AbstractVector{I}) where {I} = listed(identity, I, indices)

"What an argument stands for, once Julia has it."
built(x::Any) = x
built(A::MatrixCopy) = A.wrap(SparseMatrixCSC(A.size..., A.starts, A.rows, A.values))

unchecked(::Vector{Float64}, ::Vector{Float64}) = nothing

"""
The solution of `op(A) X = B`. Julia has found its value `Y` from `factors`. `A` is `nothing` for a constant.
Julia runs `check(x, r)` on the floats of the solution and of its residual.
"""
function with_derivatives(Y::Array{E}, @nospecialize(factors), A::Union{StoredMatrix,Nothing}, op::Operation, B::AbstractVecOrMat,
                          check::C=unchecked) where {E,C}
    T, order = wide(E), size(B, 1)
    x, b = as_floats(listed(detach, T, Y)), listed(identity, T, B)
    is_constant = A === nothing || !any_varied(A)
    # With a constant matrix the step is linear in B, and so one serves all orders.
    residual_at(x::Vector{Float64}) = as_floats(is_constant ? map(-, b) : residual(A::StoredMatrix, op, as_numbers(T, x), b))
    newton_steps!(x, residual_at, SolveDescriber(LibraryFactors{wide(E)}(factors, op, order), is_constant, check),
                  is_constant ? 1 : Ligase.derivative_order())
    return listed(identity, E, as_numbers(wide(E), x), size(Y))
end

struct SolveDescriber{T,C}
    factors::LibraryFactors{T}
    is_constant::Bool
    check::C
end
function ((; factors, is_constant, check)::SolveDescriber)(monitor::Monitor, x::Vector{Float64}, r::Vector{Float64})
    is_constant || check(x, r)
    return describe_system(monitor, factors, "a sparse solve", x, r, Inf)
end

"What Julia has solved, and by which factors."
struct Solved
    value::Any
    factors::Any
end

"""
The types that a solve may return for a matrix of `T`. Where there is single precision, that depends on which library serves.
"""
function solution_type(::Type{T}, ::AbstractArray{E,N}) where {T,E,N}
    Wide = wide(promote_type(T, E))
    is_single = real(T) === Float32 || real(E) === Float32
    return is_single ? Union{Array{Wide,N},Array{Wide <: Real ? Float32 : ComplexF32,N}} : Array{Wide,N}
end

## A \ B

"The factors that Julia's `\\` would choose for these values."
function chosen_factors(A::Columns)
    LinearAlgebra.istril(A) && return LinearAlgebra.istriu(A) ? Diagonal(Vector(LinearAlgebra.diag(A))) : LowerTriangular(A)
    LinearAlgebra.istriu(A) && return UpperTriangular(A)
    return LinearAlgebra.ishermitian(A) ? chosen_factors(Hermitian(A)) : LinearAlgebra.lu(A)
end
function chosen_factors(A::SelfAdjoint)
    F = LinearAlgebra.cholesky(Hermitian(float(parent(A)), Symbol(A.uplo)); check=false)
    return LinearAlgebra.issuccess(F) ? F : LinearAlgebra.lu(SparseMatrixCSC(A))
end

factor_and_solve(A::MatrixCopy, op::Operation, B::Array) = (F = chosen_factors(built(A)); Solved(solve_by(F, op, B), F))

# The matrix may be triangular or symmetric at this point alone, and so the equation has all its entries.
function solve(A::Union{Columns,SelfAdjoint}, op::Operation, B::AbstractVecOrMat)
    (; value, factors) = observe_throwing(factor_and_solve, copy_for_library(A), op, constants_of(B))::Solved
    return with_derivatives(value::solution_type(eltype(A), B), factors, StoredMatrix(A), op, B)
end

@typed_overlay Base.:\(A::SelfAdjoint, B::AbstractVecOrMat{<:Scalar}) = solve(A, Operation(A), B)
@typed_overlay function Base.:\(A::Union{Columns{<:Scalar},LinearAlgebra.AdjOrTrans{<:Scalar,<:Columns}}, B::AbstractVecOrMat{<:Scalar})
    columns = A isa Columns ? A : parent(A)
    return size(A, 1) == size(A, 2) ? solve(columns, Operation(A), B) : least_squares(columns, Operation(A), B)
end

@overlay LinearAlgebra.factorize(A::Columns{<:Inexact}) = size(A, 1) == size(A, 2) ? LinearAlgebra.lu(A) : LinearAlgebra.qr(A)

## QR

const NO_QR = "a sparse matrix that is not square, or that is given to qr, needs a sparse QR factorisation, which has no derivative; " *
              "use Matrix(A), or cholesky(A'A), or for a constant matrix qr(A) \\ b"

with_keywords(f::F, keywords::NamedTuple, arguments::Vararg{Any,N}) where {F,N} = f(map(built, arguments)...; keywords...)

"Has Julia run `f(arguments...; keywords...)`, whose result is a constant."
plainly(f::F, keywords::NamedTuple, arguments::Vararg{Any,N}) where {F,N} =
    observe_throwing(with_keywords, f, keywords, arguments...)::Ligase.plain_result_type(typeof((with_keywords, f, keywords, arguments...)))

@typed_overlay function LinearAlgebra.qr(A::Columns{<:Inexact}; keywords...)
    any_varied(stored(A)) && throw(DifferentiationError(NO_QR))
    return plainly(LinearAlgebra.qr, values(keywords), copy_for_library(A))
end

function least_squares(A::Columns, op::Operation, B::AbstractVecOrMat)
    (any_varied(stored(A)) || any_varied(B)) && throw(DifferentiationError(NO_QR))
    return observe_throwing(with_keywords, solve_by, (;), copy_for_library(A), op, constants_of(B))::solution_type(eltype(A), B)
end
