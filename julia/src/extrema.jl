# The largest and the smallest entries along dimensions of an array.
#
# Only the entries that attain the result have a part in its derivative. So they are found first, without
# derivatives, and then reduced. The reverse sweep needs those alone, and not the operand.

const Extremum = Union{typeof(max),typeof(min)}

"What every number replaces."
worst(::typeof(max), ::Type{T}) where {T<:Float} = T(-Inf)
worst(::typeof(min), ::Type{T}) where {T<:Float} = T(Inf)

is_beaten(::typeof(max), x::Float, best::Float) = x < best
is_beaten(::typeof(min), x::Float, best::Float) = x > best

"`detach`, in a form that the plugin removes, so that a loop of it can be vectorised."
bare(x::Float64) = ccall("extern __enzyme_ignore_derivatives_double", llvmcall, Float64, (Float64,), x)
bare(x::Float32) = ccall("extern __enzyme_ignore_derivatives_float", llvmcall, Float32, (Float32,), x)

# Julia starts all results from one entry of the operand, which at a tie would get a share of each one's derivative.
fill_worst!(R::AbstractArray, ::Any) = R
fill_worst!(R::AbstractArray{T}, op::Extremum) where {T<:Float} = fill!(R, worst(op, T))
fill_worst!(R::AbstractArray{NTuple{2,T}}, ::typeof(Base._extrema_rf)) where {T<:Float} = fill!(R, (worst(min, T), worst(max, T)))

@overlay function Base.reducedim_init(f::F, op::Union{Extremum,typeof(Base._extrema_rf)}, A::AbstractArray, region::Any) where {F}
    R = original(Base.reducedim_init, f, op, A, region)
    return isempty(A) ? R : fill_worst!(R, op)
end

"How many of `count` entries of `A` from `start` on are not beaten by those of `best`, which lie `step` apart."
@inline function count_unbeaten(op::Extremum, A::Array, start::Int, count::Int, best::Array, first::Int, step::Int)
    found = 0
    for i in 0:count-1
        found += @inbounds !is_beaten(op, bare(A[start+i]), best[first+i*step])
    end
    return found
end

"The places in `A` of the entries that are not beaten by theirs in `best`, each with that one's place."
function unbeaten_entries(op::Extremum, best::Array, A::Array)
    found, rows, start = NTuple{2,Int}[], size(A, 1), 1
    keep, default = Broadcast.shapeindexer(Base.safe_tail(axes(best)))
    for column in CartesianIndices(Base.safe_tail(axes(A)))
        first, step = LinearIndices(best)[1, Broadcast.newindex(column, keep, default)], Int(size(best, 1) > 1)
        # Most stretches have none, which is quick to see.
        for offset in 0:32:rows-1
            count = min(32, rows - offset)
            (step == 0 ? count_unbeaten(op, A, start + offset, count, best, first, 0) :
             count_unbeaten(op, A, start + offset, count, best, first + offset, 1)) == 0 && continue
            for i in offset:offset+count-1
                @inbounds is_beaten(op, bare(A[start+i]), best[first+i*step]) || push!(found, (start + i, first + i * step))
            end
        end
        start += rows
    end
    return found
end

@overlay function Base._mapreducedim!(::typeof(identity), op::Extremum, R::Array{T,N}, A::Array{T,N}) where {T<:Float,N}
    Base.check_reducedims(R, A)
    isempty(A) && return R
    N == 0 && return fill!(R, op(R[], A[]))
    best = Base._mapreducedim!(bare, op, fill(worst(op, T), size(R)), A)
    places = unbeaten_entries(op, best, A)
    entries = Vector{T}(undef, length(places))
    for (k, (from, _)) in enumerate(places)
        @inbounds entries[k] = A[from]
    end
    for (k, (_, to)) in enumerate(places)
        @inbounds R[to] = op(R[to], entries[k])
    end
    return R
end
