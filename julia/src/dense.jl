# The commonest operations on dense arrays, with Julia's values in less code.
#
# Julia's own provide for operands that overlap and for shapes that broadcast. That costs a plain call little,
# but each path is differentiated and compiled, twice over for a Hessian.

const Broadcast = Base.Broadcast

for f in (:+, :-)
    @eval @overlay function Base.$f(A::Array{T,N}, B::Array{T,N}) where {T<:Inexact,N}
        size(A) == size(B) || promote_shape(A, B)
        C = similar(A)
        for i in 1:length(C)
            @inbounds C[i] = $f(A[i], B[i])
        end
        return C
    end
end

"`copyto!` for a `target` that is new, and so overlaps no operand."
into_new!(copy!::F, target::Any, source::Any) where {F} = copy!(target, source)
@inline function into_new!(::F, target::Array{<:Inexact}, source::Broadcast.Broadcasted{<:Broadcast.DefaultArrayStyle}) where {F}
    extruded = Broadcast.preprocess(nothing, source)
    @inbounds @simd for i in eachindex(extruded)
        target[i] = extruded[i]
    end
    return target
end
redirect!(Base, r"^copy$", :copyto! => into_new!)

"The flags of BLAS are ASCII letters, which fold without Unicode's tables."
upper_flag(uppercase::F, flag::AbstractChar) where {F} = flag isa Char ? ifelse('a' <= flag <= 'z', Char(UInt32(flag) & 0x5f), flag) : uppercase(flag)
redirect!(LinearAlgebra, r"mul|^(ge|sy|he)m[mv]|^(syrk|herk)_wrapper!$|^lapack_size$", :uppercase => upper_flag)

"""
The entries of a small product's operand by rows. Only a wrapper such as `Symmetric` has a flag that is no plain `Char`,
so this one is `N`, `T` or `C`.
"""
function small_entries(flag::Char, A::Matrix{<:Inexact}, ::Val{n}) where {n}
    letter = upper_flag(uppercase, flag)
    return ntuple(Val(n^2)) do k
        @inline
        i, j = fldmod1(k, n)
        entry = @inbounds A[ifelse(letter == 'N', i + n * (j - 1), j + n * (i - 1))]
        return ifelse(letter == 'C', conj(entry), entry)
    end
end
@overlay LinearAlgebra.__matmul2x2_elements(flag::Char, A::Matrix{<:Inexact}) = small_entries(flag, A, Val(2))
@overlay LinearAlgebra.__matmul3x3_elements(flag::Char, A::Matrix{<:Inexact}) = small_entries(flag, A, Val(3))

# Julia calls this one routine through CBLAS, which would bring in a second copy of the plugin's runtime.
@overlay LinearAlgebra.BLAS.dot(n::Integer, x::Union{Ptr{Float64},AbstractArray{Float64}}, x_step::Integer,
                                y::Union{Ptr{Float64},AbstractArray{Float64}}, y_step::Integer) =
    ccall((LinearAlgebra.BLAS.@blasfunc(ddot_), LinearAlgebra.BLAS.libblastrampoline), Float64,
          (Ref{Int}, Ptr{Float64}, Ref{Int}, Ptr{Float64}, Ref{Int}), n, x, x_step, y, y_step)
