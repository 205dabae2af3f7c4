# Sparse LU factorisations. An `UmfpackLU` holds a copy of its matrix, and that copy carries the derivatives.
#
# Julia's own `lu`, `\` and `ldiv!` are differentiated, down to the methods that call the library.

using SparseArrays.UMFPACK: UmfpackLU

StoredMatrix(F::UmfpackLU) = StoredMatrix(getfield(F, :colptr), getfield(F, :rowval), 0, getfield(F, :nzval), 'G', 0.0)

const NO_PARTS = "the parts of the factorisation of an active sparse matrix, such as F.L, have no derivative; use the whole of it, " *
                 "as in F \\ b and logdet(F), or factorise Matrix(A)"

"A factorisation that shares all of `F` but its matrix."
@inline with_matrix(F::UmfpackLU{T,I}, starts::Vector{I}, rows::Vector{I}, values::Vector{T}) where {T,I} =
    UmfpackLU{T,I}(F.symbolic, F.numeric, F.m, F.n, starts, rows, values, F.status, F.workspace, F.control, F.info, F.lock)

"A copy that no later `lu!` changes. Julia's own shares the matrix, which iterative refinement reads."
function lasting_copy(F::UmfpackLU)
    UMFPACK.has_refinement(F) || return copy(F)
    return with_matrix(copy(F), copy(F.colptr), copy(F.rowval), copy(F.nzval))
end

@overlay UMFPACK.get_umfpack_control(::Type{T}, ::Type{I}) where {T,I} = observe(UMFPACK.get_umfpack_control, T, I)::Vector{Float64}

@typed_overlay function UmfpackLU(A::SparseArrays.AbstractSparseMatrixCSC{T,I}; keywords...) where {T<:UMFPACK.UMFVTypes,I<:UMFPACK.UMFITypes}
    F = observe_throwing(with_keywords, UmfpackLU, values(keywords), A isa Columns ? copy_for_library(A) : A)::UmfpackLU{T,I}
    return with_matrix(F, F.colptr, F.rowval, copy(original(SparseArrays.nonzeros, A)))
end

@typed_overlay function Base.copy(F::UmfpackLU{T,I}, workspace::UMFPACK.UmfpackWS...) where {T,I}
    return with_matrix(observe(copy, F, workspace...)::UmfpackLU{T,I}, copy(F.colptr), copy(F.rowval), copy(F.nzval))
end

@typed_overlay function LinearAlgebra.lu!(F::UmfpackLU, A::Columns; keywords...)
    entries, given = F.nzval, stored(A)
    length(entries) == length(given) || throw(DifferentiationError(
        "lu! gets a sparse matrix with another number of entries than the factorisation has; call lu, or build both with sparse(I, J, V)"))
    for k in eachindex(entries)
        entries[k] = given[k]
    end
    observe_throwing(with_keywords, LinearAlgebra.lu!, values(keywords), F, copy_for_library(A))
    return F
end

@overlay UMFPACK.umfpack_numeric!(F::UmfpackLU; keywords...) = (observe_throwing(with_keywords, UMFPACK.umfpack_numeric!, values(keywords), F); F)

@overlay SparseArrays.nnz(F::UmfpackLU) = observe_throwing(SparseArrays.nnz, F)::Int

constant_part(F::UmfpackLU, name::Symbol) = getproperty(F, name)
@typed_overlay function constant_part(F::UmfpackLU, name::Symbol)
    any_varied(getfield(F, :nzval)) && throw(DifferentiationError(NO_PARTS))
    return observe_throwing(getproperty, F, name)
end

@overlay @inline function Base.getproperty(F::UmfpackLU{T,I}, name::Symbol) where {T,I}
    (name === :p || name === :q) && return observe_throwing(getproperty, F, name)::Vector{I}
    (name === :L || name === :U) && return constant_part(F, name)::SparseMatrixCSC{T,I}
    name === :Rs && return constant_part(F, name)::Vector{Float64}
    name === :(:) && return constant_part(F, name)::Tuple{SparseMatrixCSC{T,I},SparseMatrixCSC{T,I},Vector{I},Vector{I},Vector{Float64}}
    return getfield(F, name)
end

const STALE_FACTORS = "these sparse LU factors are not those of the matrix that they hold: they are incomplete, or its entries have " *
                      "changed since, as they do when a copy is given to lu!; factorise it again"

"Throws unless a solution has the small residual that UMFPACK would leave for the matrix that `F` holds now."
function check_residual(F::UmfpackLU, x::Vector, r::Vector)
    LinearAlgebra.norm(r) > sqrt(eps()) * LinearAlgebra.norm(F.nzval) * LinearAlgebra.norm(x) && throw(DifferentiationError(STALE_FACTORS))
    return nothing
end

function solve_and_keep(F::UmfpackLU, b::Vector, system::Int)
    x = UMFPACK.solve!(similar(b), F, b, system)
    return Solved(x, lasting_copy(F))
end

@typed_overlay function UMFPACK.solve!(x::StridedVector{T}, F::UmfpackLU{T}, b::StridedVector{T}, system::Integer; keywords...) where {T}
    system in (UMFPACK.UMFPACK_A, UMFPACK.UMFPACK_At, UMFPACK.UMFPACK_Aat) || throw(DifferentiationError(NO_PARTS))
    x === b && throw(ArgumentError("output array must not be aliased with input array"))
    stride(x, 1) == stride(b, 1) == 1 || throw(ArgumentError("in and output vectors must have unit strides"))
    size(x) == size(b) || throw(DimensionMismatch())
    (; value, factors) = observe_throwing(solve_and_keep, F, constants_of(b), Int(system))::Solved
    op = Operation(system != UMFPACK.UMFPACK_A, system == UMFPACK.UMFPACK_Aat)
    return copyto!(x, with_derivatives(value::Vector{T}, factors, StoredMatrix(F), op, b, (x, r) -> check_residual(F, x, r)))
end
