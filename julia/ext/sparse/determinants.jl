# Determinants of sparse matrices.
#
# Their derivatives are those of the elimination, which the plugin's models of UMFPACK and CHOLMOD have. So the library factorises
# an active matrix once more in the plugin's sight, with the ordering that it has found. That factorisation ends with the call,
# since the parts of an open derivative do not share the models' tables.

using Ligase: with_value
using SparseArrays: LibSuiteSparse

const NO_COMPLEX_DETERMINANT = "the determinant of an active complex sparse matrix has no derivative; use Matrix(A)"
const NO_SINGULAR_DETERMINANT = "the determinant of a singular sparse matrix has no derivative from its factors; use Matrix(A)"

## LU

for (I, prefix) in ((Int32, :umfpack_di), (Int64, :umfpack_dl))
    numeric, determinant, free = (:(LibSuiteSparse.$(Symbol(prefix, name))) for name in (:_numeric, :_get_determinant, :_free_numeric))
    @eval function mantissa_of_determinant(F::UmfpackLU{Float64,$I})
        factors, mantissa, exponent = Ref(C_NULL), Ref(0.0), Ref(0.0)
        status = $numeric(F.colptr, F.rowval, F.nzval, F.symbolic, factors, F.control, C_NULL)
        status < 0 && observe_throwing(UMFPACK.umferror, status)
        status = $determinant(mantissa, exponent, factors[], C_NULL)
        $free(factors)
        status < 0 && observe_throwing(UMFPACK.umferror, status)
        return mantissa[]
    end
end
mantissa_of_determinant(::UmfpackLU{ComplexF64}) = throw(DifferentiationError(NO_COMPLEX_DETERMINANT))

"Throws unless the factors are those of the matrix that `F` holds."
function check_factors(F::UmfpackLU{T}) where {T}
    b = T[sin(k) for k in 1:F.n]
    x = F \ b
    return check_residual(F, x, residual(StoredMatrix(F), Operation(F), x, b))
end

"A number that is 1, and that changes in proportion to the determinant."
function relative_determinant(F::UmfpackLU)
    LinearAlgebra.issuccess(F) || throw(DifferentiationError(NO_SINGULAR_DETERMINANT))
    observe(check_factors, F)
    mantissa = mantissa_of_determinant(F)
    return mantissa / detach(mantissa)
end

@typed_overlay function LinearAlgebra.det(F::UmfpackLU{T}) where {T}
    value = observe_throwing(LinearAlgebra.det, F)::T
    return any_varied(F.nzval) ? detach(value) * relative_determinant(F) : value
end

@typed_overlay function LinearAlgebra.logabsdet(F::UmfpackLU{T}) where {T}
    value, sign = observe_throwing(LinearAlgebra.logabsdet, F)::Tuple{Float64,T}
    # The logarithm of a singular matrix's is -Inf, which a program may test for.
    any_varied(F.nzval) || return value, sign
    LinearAlgebra.issuccess(F) || return with_value(NaN * sum(real, F.nzval), value), sign
    return detach(value) + log(relative_determinant(F)), sign
end

## Cholesky and LDLᵀ

"The operands of CHOLMOD for one more factorisation of a matrix that the call has kept. The caller frees the `factor`."
struct Refactoring{I}
    matrix::LibSuiteSparse.cholmod_sparse
    factor::Factor{Float64,I}
    common::Base.RefValue{LibSuiteSparse.cholmod_common}
    "What the matrix refers to, beside the values."
    indices::NTuple{2,Vector{I}}
end

function Refactoring{I}(kept::Factored{Float64}) where {I}
    (; starts, rows, values, triangle) = kept
    matrix, indices = LibSuiteSparse.cholmod_sparse(), (Vector{I}(starts .- 1), Vector{I}(rows .- 1))
    matrix.nrow = matrix.ncol = length(starts) - 1
    matrix.nzmax = length(values)
    matrix.p, matrix.i, matrix.nz, matrix.x, matrix.z = pointer(indices[1]), pointer(indices[2]), C_NULL, pointer(values), C_NULL
    matrix.stype, matrix.itype = triangle == 'U' ? 1 : -1, CHOLMOD.ityp(I)
    matrix.xtype, matrix.dtype, matrix.sorted, matrix.packed = CHOLMOD.xtyp(Float64), CHOLMOD.dtyp(Float64), true, true
    # This copy has no finalizer.
    common, source = CHOLMOD.getcommon(I), eltype(kept.factors) === Float64 ? kept.factors : CHOLMOD.change_xdtype(kept.factors, Float64)
    address = (I === Int64 ? LibSuiteSparse.cholmod_l_copy_factor : LibSuiteSparse.cholmod_copy_factor)(source, common)
    return Refactoring{I}(matrix, Factor{Float64,I}(address, false), common, indices)
end

"Whether the factor is L Lᵀ, and not L D Lᵀ."
has_roots(F::Factor) = GC.@preserve F unsafe_load(pointer(F)).is_ll != 0

for (I, prefix) in ((Int32, :cholmod), (Int64, :cholmod_l))
    factorize, free = (:(LibSuiteSparse.$(Symbol(prefix, name))) for name in (:_factorize_p, :_free_factor))
    @eval function pivots_of(F::Factor{<:Ligase.Float,$I})
        kept = kept_for(F)
        (; matrix, factor, common) = observe(Refactoring{$I}, kept)::Refactoring{$I}
        address = getfield(factor, :ptr)
        is_done = $factorize(Ref(matrix), [kept.shift, 0.0], C_NULL, 0, address, common) != 0
        diagonal, is_squared = original(LinearAlgebra.diag, factor), observe(has_roots, factor)::Bool
        $free(Ref(address), common)
        is_done || throw(OutOfMemoryError())
        return is_squared ? map(abs2, diagonal) : diagonal
    end
end
pivots_of(::Factor{<:Complex}) = throw(DifferentiationError(NO_COMPLEX_DETERMINANT))

@typed_overlay function LinearAlgebra.diag(F::Factor{T}) where {T}
    diagonal = observe_throwing(LinearAlgebra.diag, F)::Vector{T}
    has_derivatives(F) || return diagonal
    LinearAlgebra.issuccess(F) || throw(DifferentiationError("a sparse factorisation that has failed has no derivative; test issuccess first"))
    takes_roots = observe(has_roots, F)::Bool
    return T[with_value(takes_roots ? sqrt(pivot) : pivot, value) for (pivot, value) in zip(pivots_of(F), diagonal)]
end

@typed_overlay function LinearAlgebra.logdet(F::Factor{T}) where {T}
    total = zero(T)
    for entry in LinearAlgebra.diag(F)
        total += log(abs(entry))
    end
    return observe(has_roots, F)::Bool ? 2total : total
end
