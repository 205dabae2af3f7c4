# How differentiated code allocates and copies memory, in the plugin's sight.

element_bytes(::Type{Memory{T}}) where {T} = Base.elsize(Memory{T}) + Base.isbitsunion(T)

move(::Type, to::Ptr, from::Ptr, bytes::Int) = Libc.memmove(to, from, bytes)
move(::Type{<:Union{Float64,ComplexF64}}, to::Ptr, from::Ptr, bytes::Int) =
    ccall("extern ligase_move_double", llvmcall, Cvoid, (Ptr{Cvoid}, Ptr{Cvoid}, Int), to, from, bytes)
move(::Type{<:Union{Float32,ComplexF32}}, to::Ptr, from::Ptr, bytes::Int) =
    ccall("extern ligase_move_float", llvmcall, Cvoid, (Ptr{Cvoid}, Ptr{Cvoid}, Int), to, from, bytes)

@overlay (::Type{Memory{T}})(::UndefInitializer, n::Int) where {T} =
    ccall("extern ligase_new_memory", llvmcall, Ref{Memory{T}}, (Any, Int, Int),
          Memory{T}, n, n * element_bytes(Memory{T}))

# Julia's runtime would copy references out of the plugin's sight.
@overlay function Base.unsafe_copyto!(to::MemoryRef{T}, from::MemoryRef{T}, n::Integer) where {T}
    n == 0 && return to
    @boundscheck memoryref(to, n), memoryref(from, n)
    if isbitstype(T)
        move(T, to.ptr_or_offset, from.ptr_or_offset, Int(n) * element_bytes(Memory{T}))
        return to
    end
    for k in 1:n
        i = to.ptr_or_offset <= from.ptr_or_offset ? k : n + 1 - k
        source, target = @inbounds memoryref(from, i), memoryref(to, i)
        isassigned(source) ? (target[] = source[]) : Base._unsetindex!(target)
    end
    return to
end

@overlay GC.enable(::Bool) = false

# Julia would sort floats as integers.
@overlay Base.Sort._sort!(v::AbstractVector{<:Float}, a::Base.Sort.IEEEFloatOptimization, o::Base.Ordering, kw) =
    Base.Sort._sort!(v, a.next, o, kw)
