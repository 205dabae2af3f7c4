# Base indexes the blocks of `[a 0; 1 b]` or `[A x; x' 1]` at run time, which is dynamic dispatch
# if their types differ. Differentiated code visits them one by one.

using LinearAlgebra: Adjoint, Diagonal, Transpose, UniformScaling

const Column = Union{Number,StridedVector{<:Number}}
const Upright = Union{Column,StridedMatrix{<:Number}}
const Flipped = Union{Adjoint{<:Number,<:Upright},Transpose{<:Number,<:Upright}}
const Block = Union{Upright,Flipped,Diagonal{<:Number,<:Column},UniformScaling}

"`(f(1, blocks[1]), f(2, blocks[2]), ...)`, unrolled however long it is."
@generated map_blocks(f::F, blocks::Tuple) where {F} =
    Expr(:tuple, (:(f($i, blocks[$i])) for i in 1:fieldcount(blocks))...)

@generated common_eltype(blocks::Tuple) = mapreduce(eltype, promote_type, fieldtypes(blocks))

"The size of a block. That of `I` is left open."
shape_of(block::Block) = (size(block, 1), size(block, 2))
shape_of(::UniformScaling) = (OPEN, OPEN)
const OPEN = -1

"The size of the matrix that has `counts[r]` blocks in its `r`th row, and each block's rows and columns."
function lay_out(counts::NTuple{R,Int}, shapes::NTuple{N,Tuple{Int,Int}}) where {R,N}
    sum(counts) == N && all(>(0), counts) ||
        throw(ArgumentError("the rows $counts do not match the $N blocks"))
    rows = map((stop, count) -> stop-count+1:stop, cumsum(counts), counts)
    heights = map(row -> maximum(k -> shapes[k][1], row), rows)
    width_of(k::Int, height::Int) = shapes[k][2] == OPEN ? height : shapes[k][2]
    width = maximum(r -> heights[r] == OPEN ? OPEN : sum(k -> width_of(k, heights[r]), rows[r]), 1:R)
    width == OPEN && throw(ArgumentError("sizes of UniformScalings could not be inferred"))
    places, top = Vector{NTuple{2,UnitRange{Int}}}(undef, N), 0
    for (row, known) in zip(rows, heights)
        height, left = known == OPEN ? width ÷ length(row) : known, 0
        for k in row
            shapes[k][1] in (height, OPEN) ||
                throw(DimensionMismatch("block $k has $(shapes[k][1]) rows, and its neighbours $height"))
            places[k] = (top+1:top+height, left+1:left+width_of(k, height))
            left += width_of(k, height)
        end
        left == width || throw(DimensionMismatch("a row of blocks has $left columns, and another $width"))
        top += height
    end
    return (top, width), places
end

function place_block!(whole::Matrix, rows::UnitRange{Int}, columns::UnitRange{Int}, block::Block)
    for (j, column) in enumerate(columns), (i, row) in enumerate(rows)
        @inbounds whole[row, column] = block isa Number ? block : block[i, j]
    end
end

function concatenate(counts::Tuple{Vararg{Int}}, blocks::Tuple)
    dimensions, places = lay_out(counts, map_blocks((_, block) -> shape_of(block), blocks))
    whole = Matrix{common_eltype(blocks)}(undef, dimensions)
    map_blocks((k, block) -> place_block!(whole, places[k]..., block), blocks)
    return whole
end

@overlay Base.hvcat(counts::Tuple{Int,Vararg{Int}}, blocks::Vararg{Block,N}) where {N} = concatenate(counts, blocks)

# With an adjoint vector, `hcat` may return another.
@overlay Base.hcat(first::Upright, rest::Vararg{Upright,N}) where {N} = concatenate((N + 1,), (first, rest...))

@overlay function Base.vcat(first::Union{Upright,Flipped}, rest::Vararg{Union{Upright,Flipped},N}) where {N}
    whole = concatenate(ntuple(Returns(1), Val(N + 1)), (first, rest...))
    return (first, rest...) isa Tuple{Vararg{Column}} ? vec(whole) : whole
end
