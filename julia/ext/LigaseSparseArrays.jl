"""
SparseArrays stores no entry whose value is 0, and so would lose its derivative. Differentiated code
stores each zero that may have one.

An array may then store more entries than in a plain call. The program is refused if it could see that.
"""
module LigaseSparseArrays

using Ligase: Ligase, @overlay, OVERLAYS, DifferentiationError, Inexact
using Ligase: absent, detach, is_varied, on_values, original, redirect!, unless_varied, value_of, vanishes
using LinearAlgebra: Diagonal
using SparseArrays: SparseArrays, HigherOrderFns, SparseMatrixCSC, SparseVector, spzeros

const Sparse{T} = Union{SparseMatrixCSC{T},SparseVector{T}}

stored(A::Any) = getfield(A, :nzval)

"An array that stores `values` where `A` stores its own. The two share their indices."
with_stored(A::SparseMatrixCSC, values::Vector) = SparseMatrixCSC(size(A)..., getfield(A, :colptr), getfield(A, :rowval), values)
with_stored(x::SparseVector, values::Vector) = SparseVector(length(x), getfield(x, :nzind), values)

Ligase.compressed_columns(count::Int, starts::Vector, rows::Vector, values::Vector) = SparseMatrixCSC(count, length(starts) - 1, starts, rows, values)

# A custom rule gets a sparse array as it is, and may return any array for its derivative.
Ligase.has_own_entries(::Type{<:Sparse}) = true
Ligase.stored_entries(A::Sparse, dA::AbstractArray) = map((place...) -> dA[place...], Base.front(SparseArrays.findnz(A))...)

# Which entries are stored.

"Whether to store the zero `x`. The call remembers that it has."
keeps(x::Any) = is_varied(x) && (ccall("extern ligase_keep_zero", llvmcall, Cvoid, ()); true)

"Stand in for a test that `x` is 0, and for one that it is not."
is_dropped(test::F, x::Any, others::Vararg{Any,N}) where {F,N} = x isa Inexact ? on_values(test, x, others...) && !keeps(x) : test(x, others...)
is_stored(test::F, x::Any, others::Vararg{Any,N}) where {F,N} = x isa Inexact ? on_values(test, x, others...) || keeps(x) : test(x, others...)

"Stands in for a test that `x` is not a value at which work can be skipped."
or_varied(test::F, x::Any, others::Vararg{Any,N}) where {F,N} = on_values(test, x, others...) || is_varied(x)

"Stand in for tests of an entry against the value that an array has been filled with."
differs(test::F, x::Any, fill::Any) where {F} = or_varied(test, x, fill) || is_varied(fill)
coincides(test::F, x::Any, fill::Any) where {F} = unless_varied(test, x, fill) && !is_varied(fill)

# Julia's methods ask about each entry twice, to count and to store. The answers need not be the same.
@overlay (T::Type{SparseMatrixCSC{Tv,Ti}})(M::StridedMatrix{<:Inexact}) where {Tv,Ti} = invoke(T, Tuple{AbstractMatrix}, M)
@overlay function (::Type{SparseMatrixCSC{Tv,Ti}})(D::Diagonal{<:Inexact}) where {Tv,Ti}
    starts, rows, values = Ti[1], Ti[], Tv[]
    for (i, x) in enumerate(D.diag)
        is_dropped(iszero, x) || (push!(rows, i); push!(values, x))
        push!(starts, length(rows) + 1)
    end
    return SparseMatrixCSC{Tv,Ti}(size(D)..., starts, rows, values)
end

# `map` and broadcasts. Julia's own loops run on the positions of the entries, and so see no floats.

"Where an entry is in a vector of values, or 0 if it is not stored."
struct Position
    index::Int
end
Base.zero(::Union{Position,Type{Position}}) = Position(0)
Base.iszero(at::Position) = at.index == 0

positions(A::Sparse) = with_stored(A, map(Position, eachindex(stored(A))))
entry(values::Vector{T}, at::Position) where {T} = iszero(at) ? zero(T) : values[at.index]

"Up to this many arrays, each set of absent entries is looked at. Beyond it, only the whole."
const FEW_ARRAYS = 3

"`f` of the entries at some positions, and whether that is 0 whatever the inputs are."
@generated function apply(f::F, sources::NTuple{N,Vector}, at::NTuple{N,Position}) where {F,N}
    present = [:(entry(sources[$i], at[$i])) for i in 1:N]
    cases = map(N <= FEW_ARRAYS ? (2^N-1:-1:1) : [2^N - 1]) do set
        members = [i for i in 1:N if isodd(set >> (i - 1))]
        entries = [i in members ? :(absent(eltype(sources[$i]))) : present[i] for i in 1:N]
        return :(let entries = ($(entries...),)
            vanishes(f, entries...) && all(iszero, ($((:(at[$i]) for i in members)...),)) && return value_of(f(entries...)), true
        end)
    end
    return Expr(:block, cases..., :(return f($(present...)), false))
end

"`f` as a function of positions in its `sources`. It appends what is to be stored to `results`."
struct OnPositions{F,S<:Tuple,T}
    f::F
    sources::S
    results::Vector{T}
end

function ((; f, sources, results)::OnPositions)(at::Vararg{Position,N}) where {N}
    value, is_fixed = apply(f, sources, at)
    is_zero = value isa Inexact ? iszero(detach(value)) : SparseArrays._iszero(value)
    is_zero && (is_fixed || !keeps(value)) && return Position(0)
    # An entry that Julia does not store is a zero with no sign.
    return Position(length(push!(results, is_zero && value isa Inexact ? value + zero(value) : value)))
end

"The array of `T` that `loop(g, positions...)` lays out, for the `g` that does the work of `f`."
function by_positions(loop::L, f::F, ::Type{T}, arrays::Tuple) where {L,F,T}
    results = T[]
    layout = loop(OnPositions(f, map(stored, arrays), results), map(positions, arrays)...)
    return with_stored(layout, T[entry(results, at) for at in stored(layout)])
end

for loop in (:_noshapecheck_map, :_diffshape_broadcast)
    @eval @overlay HigherOrderFns.$loop(f::F, A::Sparse{<:Number}, others::Vararg{Sparse{<:Number},N}) where {F,N} =
        by_positions(HigherOrderFns.$loop, f, Broadcast.combine_eltypes(f, (A, others...)), (A, others...))
end
for loop! in (:_noshapecheck_map!, :_copyto!)
    @eval @overlay function HigherOrderFns.$loop!(f::F, C::Sparse{<:Number}, A::Sparse{<:Number},
                                                  others::Vararg{Sparse{<:Number},N}) where {F,N}
        layout = spzeros(Position, SparseArrays.indtype(C), size(C))
        return copyto!(C, by_positions((g, arrays...) -> HigherOrderFns.$loop!(g, layout, arrays...), f, eltype(C), (A, others...)))
    end
end

# Julia gives a constant for an extreme entry that is 0.
@overlay function SparseArrays._findr(order::F, A::SparseMatrixCSC{<:Inexact}, region::Any) where {F}
    _, places = original(SparseArrays._findr, order, Ligase.ignore_derivatives(A), region)
    return map(place -> A[place], places), places
end

# What shows the program which entries are stored.

function check_layout(A::SparseArrays.AbstractSparseArray)
    ccall("extern ligase_kept_zeros", llvmcall, Int, ()) > 0 && any(x -> iszero(detach(x)), stored(A)) && throw(DifferentiationError(
        "this asks which entries a sparse array stores, as nonzeros, nnz and findnz do, and it may store active zeros " *
        "that a plain call would drop; index the array or reduce it whole, or build it with sparse(I, J, V), which drops none"))
    return nothing
end
check_layout(A::SubArray) = check_layout(parent(A))

const Compressed = Union{Sparse{<:Inexact},SparseArrays.FixedSparseCSC{<:Inexact},SparseArrays.FixedSparseVector{<:Inexact}}
const LAYOUT_QUERIES = (:nnz, :nonzeros, :rowvals, :nonzeroinds, :nzrange, :findnz, :getcolptr, :getrowval, :getnzval, :nzvalview)

for query in LAYOUT_QUERIES
    @eval @overlay SparseArrays.$query(A::Union{Compressed,SubArray{<:Inexact,<:Any,<:Compressed}}, column::Vararg{Integer,N}) where {N} =
        (check_layout(A); original(SparseArrays.$query, A, column...))
end
@overlay Base.getproperty(A::Compressed, name::Symbol) = (name === :m || name === :n || check_layout(A); getfield(A, name))

include("sparse/solves.jl")
include("sparse/umfpack.jl")
include("sparse/cholmod.jl")
include("sparse/determinants.jl")

function __init__()
    redirect!(SparseArrays, r"", (query => original for query in LAYOUT_QUERIES)...)
    # The program's own tests stay as they are, so that the plugin tells of them.
    redirect!(SparseArrays, r"^(istri[ul]|is_hermsym|_sparse_find.*|find(next|prev))$", :_isnotzero => (test, x) -> test(x))
    redirect!(SparseArrays, r"^(_findz|findmin|findmax)$", :_isnotzero => on_values, :_iszero => on_values)
    redirect!(SparseArrays, r"^(_At_or_Ac_mul_B|setindex!|_setindex_scalar!|sparse_diff[12])$",
              :(==) => is_dropped, :!= => is_stored, :!== => is_stored)
    redirect!(SparseArrays, r"^(.*mul.*|_dot|_mapreduce.*)(?<!sparse_with_lmul)$", :!= => or_varied, :_isnotzero => or_varied,
              :iszero => unless_varied, :_iszero => unless_varied, :isone => unless_varied, :isequal => unless_varied)
    redirect!(SparseArrays, r"_notzeropres!$", :!= => differs, :(==) => coincides)
    redirect!(SparseArrays, r"^(SparseMatrixCSC|_outer)$", :iszero => is_dropped)
    redirect!(SparseArrays, r"^(?!_is(not)?zero$)", :_iszero => is_dropped, :_isnotzero => is_stored)
end

end
