# Sparse Cholesky and LDLᵀ factorisations.
#
# A `Factor` is only an address, and has no room for derivatives. So the call keeps a table with the matrix of each.

using Ligase: current_monitor
using SparseArrays.CHOLMOD: Factor, FactorComponent

"What a call keeps of a factorisation. The matrix is empty if it is a constant."
mutable struct Factored{T}
    "A copy that no later `cholesky!` changes."
    const factors::Factor
    "A hash of the original's values."
    const digest::UInt
    const is_varied::Bool
    const starts::Vector{Int}
    const rows::Vector{Int}
    const values::Vector{T}
    const triangle::Char
    shift::Float64
end

StoredMatrix(kept::Factored) = StoredMatrix(kept.starts, kept.rows, 1, kept.values, kept.triangle, kept.shift)

# Any call may run this extension's methods for the package's functions. If those named `C_NULL`, any call could reach a pointer.
is_null(address::Ptr) = iszero(UInt(address))

"A hash of a factor's values. A simplicial one has room between its columns, which a copy does not keep."
function digest_of(F::Factor{T}) where {T}
    GC.@preserve F begin
        (; n, x, p, nz, is_super, xsize, is_ll, minor) = unsafe_load(CHOLMOD.typedpointer(F))
        digest = hash((is_ll, minor))
        add(first::Integer, count::Integer, digest::UInt) = Ligase.hash_bytes(Ligase.span(Ptr{T}(x) + sizeof(T) * first, sizeof(T) * count), digest)
        is_null(x) && return digest
        is_super != 0 && return add(0, xsize, digest)
        return foldl((digest, j) -> add(unsafe_load(p, j), unsafe_load(nz, j), digest), 1:n; init=digest)
    end
end

"A factorisation as a snapshot has found it."
struct SavedFactor <: Ligase.SavedInLibrary
    original::Factor
    earlier::Factor
    digest::UInt
end
Ligase.saved_in_library(F::Factor) = is_null(getfield(F, :ptr)) ? nothing : SavedFactor(F, copy(F), digest_of(F))
Ligase.is_unchanged(saved::SavedFactor) = digest_of(saved.original) == saved.digest

# The original keeps its address, by which the table knows it. The finalizer of the copy then frees what the original held.
function Ligase.rewind!((; original, earlier)::SavedFactor)
    copied = copy(earlier)
    GC.@preserve original copied begin
        held = unsafe_load(pointer(original))
        unsafe_store!(pointer(original), unsafe_load(pointer(copied)))
        unsafe_store!(pointer(copied), held)
    end
    return nothing
end

"Enters `F` in the table, with the pattern of an active matrix or with none. Differentiated code then writes the values."
function keep!(monitor::Monitor, F::Factor{T}, starts::Vector{Int}=Int[], rows::Vector{Int}=Int[], triangle::Char='G') where {T}
    kept = Factored{wide(T)}(copy(F), digest_of(F), !isempty(starts), starts, rows, zeros(wide(T), length(rows)), triangle, 0.0)
    return monitor.factorizations[pointer(F)] = kept
end

forget_factor!(monitor::Monitor, F::Factor) = (delete!(monitor.factorizations, pointer(F)); nothing)

Ligase.hides_derivatives(monitor::Monitor, F::Factor) =
    (kept = get(monitor.factorizations, getfield(F, :ptr), nothing); kept !== nothing && kept.is_varied)

"The entry for `F`, which is a constant if differentiated code has not factorised it."
function entry_for(monitor::Monitor, F::Factor)
    kept = get(monitor.factorizations, pointer(F), nothing)
    kept !== nothing && kept.digest == digest_of(F) && return kept
    Ligase.hides_derivatives(monitor, F) && throw(DifferentiationError(
        "code that is not differentiated has changed the factorisation of an active sparse matrix; factorise it again before it is used"))
    return keep!(monitor, F)
end

## In differentiated code

kept_for(F::Factor{T}) where {T} = observe_throwing(entry_for, current_monitor(), F)::Factored{wide(T)}

function keep_matrix!(F::Factor{T}, A::StoredMatrix) where {T}
    any_varied(A) || return (observe(forget_factor!, current_monitor(), F); F)
    kept = observe(keep!, current_monitor(), F, listed(identity, Int, A.starts), listed(identity, Int, A.rows), A.triangle)::Factored{wide(T)}
    for k in eachindex(A.values)
        kept.values[k] = A.values[k]
    end
    kept.shift = A.shift
    return F
end

const Factorable = Union{SparseMatrixCSC{<:Scalar},Symmetric{<:Real,<:SparseMatrixCSC{<:Scalar}},Hermitian{<:Any,<:SparseMatrixCSC{<:Scalar}}}

"Of a matrix that has no wrapper, CHOLMOD reads the lower triangle."
as_read(A::SparseMatrixCSC, shift::Real) = StoredMatrix(A, 'L', shift)
as_read(A::LinearAlgebra.HermOrSym, shift::Real) = StoredMatrix(parent(A), A.uplo, shift)

factor_type(A::LinearAlgebra.HermOrSym) = factor_type(parent(A))
factor_type(::SparseMatrixCSC{T,I}) where {T,I} = Factor{T <: Inexact ? T : Float64,I <: CHOLMOD.ITypes ? I : promote_type(I, Int)}

for (f, f!) in ((:cholesky, :cholesky!), (:ldlt, :ldlt!))
    @eval @typed_overlay function LinearAlgebra.$f(A::Factorable; shift::Real=0.0, keywords...)
        F = observe_throwing(with_keywords, LinearAlgebra.$f, (; shift=ignore_derivatives(shift), keywords...), copy_for_library(A))::factor_type(A)
        return keep_matrix!(F, as_read(A, shift))
    end
    @eval @typed_overlay function LinearAlgebra.$f!(F::Factor, A::Factorable; shift::Real=0.0, keywords...)
        observe_throwing(with_keywords, LinearAlgebra.$f!, (; shift=ignore_derivatives(shift), keywords...), F, copy_for_library(A))
        return keep_matrix!(F, as_read(A, shift))
    end
end

@typed_overlay function Base.copy(F::T) where {T<:Factor}
    copied = observe(copy, F)::T
    return has_derivatives(F) ? keep_matrix!(copied, StoredMatrix(kept_for(F))) : copied
end
@overlay ignore_derivatives(F::T) where {T<:Factor} = observe(copy, F)::T

"The result has the form of the right side `B`."
like_side(X::Array, B::AbstractVecOrMat) = B isa LinearAlgebra.AdjOrTrans ? like_side(X, parent(B)) : B isa Sparse ? SparseArrays.sparse(X) : X

function solve(F::Factor{T}, B::AbstractVecOrMat) where {T}
    Y = observe_throwing(\, F, constants_of(B))::Array{eltype(B) <: Complex ? complex(T) : T,ndims(B)}
    kept = kept_for(F)
    return with_derivatives(Y, kept.factors, kept.is_varied ? StoredMatrix(kept) : nothing, Operation(F), B)
end

@typed_overlay Base.:\(F::Factor, B::AbstractVecOrMat{<:Scalar}) = like_side(solve(F, B), B)
@typed_overlay Base.:\(F::LinearAlgebra.AdjointFactorization{<:Any,<:Factor}, B::AbstractVecOrMat{<:Scalar}) = like_side(solve(parent(F), B), B)

@typed_overlay function LinearAlgebra.ldiv!(X::StridedVecOrMat{T}, F::Factor{T}, B::StridedVecOrMat{T}) where {T<:Inexact}
    X === B && throw(ArgumentError("output array must not be aliased with input array"))
    size(X, 1) == size(B, 1) && size(X, 2) == size(B, 2) || throw(DimensionMismatch("the solution and the right side differ in size"))
    return copyto!(X, solve(F, B))
end

# What has no derivative.

@overlay Base.size(F::Factor, dimension::Integer) = observe_throwing(size, F, dimension)::Int
@overlay SparseArrays.nnz(F::Factor) = observe_throwing(SparseArrays.nnz, F)::Int
@overlay LinearAlgebra.issuccess(F::Factor) = observe_throwing(LinearAlgebra.issuccess, F)::Bool
# Julia's own converts an LDLᵀ factorisation and back, which may change its last bits.
@overlay LinearAlgebra.isposdef(F::Factor) = observe_throwing(LinearAlgebra.isposdef ∘ copy, F)::Bool
@typed_overlay CHOLMOD.get_perm(F::Factor) = plainly(CHOLMOD.get_perm, (;), F)

# The parts of a factorisation, which must be a constant. All else that reads one asks for its address.

@inline has_derivatives(F::Factor) = observe(Ligase.hides_derivatives, current_monitor(), F)::Bool
@inline check_constant(F::Factor) = has_derivatives(F) ? throw(DifferentiationError(NO_PARTS)) : F

@overlay Base.unsafe_convert(::Type{Ptr{T}}, F::Factor) where {T<:CHOLMOD.SuiteSparseStruct} =
    Ptr{T}(observe_throwing(pointer, check_constant(F))::Ptr{CHOLMOD.cholmod_factor})

@typed_overlay SparseArrays.sparse(F::Factor) = plainly(SparseArrays.sparse, (;), check_constant(F))
@typed_overlay SparseArrays.sparse(part::FactorComponent{T,S,I}) where {T,S,I} =
    (check_constant(part.F); observe_throwing(SparseArrays.sparse, part)::SparseMatrixCSC{T,I})

same_part(::FactorComponent{T,S,I}, F::Factor) where {T,S,I} = FactorComponent{T,S,I}(F)

@typed_overlay function Base.:\(part::FactorComponent{T}, B::AbstractVecOrMat{T}) where {T<:Inexact}
    factors = observe(same_part, part, kept_for(check_constant(part.F)).factors)
    Y = observe_throwing(\, part, constants_of(B))::Array{T,ndims(B)}
    return like_side(with_derivatives(Y, factors, nothing, Operation(part), B), B)
end

# Each other call of the library needs its workspace.
@overlay CHOLMOD.getcommon(::Type) = throw(DifferentiationError(
    "this calls CHOLMOD for something that has no derivative, as lowrankupdate does; factorise the whole matrix by cholesky or " *
    "ldlt, or if all is constant, mark the function that makes the call with Ligase.@inactive"))
