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

"The height of the row that has these blocks, if one of them tells it."
function height_of(shapes::Vector{Tuple{Int,Int}}, row::UnitRange{Int})
    for k in row
        shapes[k][1] == OPEN || return shapes[k][1]
    end
    return OPEN
end

"""
The size of the matrix that has `counts[r]` blocks in its `r`th row, and each block's rows and columns.
It takes vectors and has plain loops, so that a derivative holds one small copy of it.
"""
@noinline function lay_out(counts::Vector{Int}, shapes::Vector{Tuple{Int,Int}})
    rows, used = similar(counts, UnitRange{Int}), 0
    for (r, count) in enumerate(counts)
        count > 0 || throw(ArgumentError("row $r has no blocks"))
        rows[r] = used+1:used+count
        used += count
    end
    used == length(shapes) || throw(ArgumentError("the rows $counts do not match the $(length(shapes)) blocks"))
    width_of(k::Int, height::Int) = shapes[k][2] == OPEN ? height : shapes[k][2]
    first_known = findfirst(row -> height_of(shapes, row) != OPEN, rows)
    first_known === nothing && throw(ArgumentError("sizes of UniformScalings could not be inferred"))
    places, top, width = similar(shapes, NTuple{2,UnitRange{Int}}), 0, 0
    for k in rows[first_known]
        width += width_of(k, height_of(shapes, rows[first_known]))
    end
    for row in rows
        known = height_of(shapes, row)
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
    dimensions, places = lay_out(collect(counts), collect(map_blocks((_, block) -> shape_of(block), blocks)))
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
