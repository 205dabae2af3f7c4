# How differentiated code allocates and copies memory, in the plugin's sight.

element_bytes(::Type{Memory{T}}) where {T} = Base.elsize(Memory{T}) + Base.isbitsunion(T)

"Whether the derivative is open, in differentiated code."
is_open() = ccall("extern ligase_is_open", llvmcall, Int, ()) != 0

"Whether an open derivative copies these elements one by one, since only that gets them hints."
needs_hints(::Type{T}) where {T} = !(T <: Union{Inexact,UInt8}) && is_open()

for f in (:memcpy, :memmove)
    @eval @overlay function Libc.$f(to::Ptr{UInt8}, from::Ptr, bytes::Integer)
        ccall("extern ligase_hint_bytes", llvmcall, Cvoid, (Ptr{UInt8},), to)
        return Libc.$f(Ptr{Cvoid}(to), from, bytes)
    end
end

move(::Type{T}, to::Ptr, from::Ptr, bytes::Int) where {T} = Libc.memmove(Ptr{T}(to), from, bytes)
move(::Type{<:Union{Float64,ComplexF64}}, to::Ptr, from::Ptr, bytes::Int) =
    ccall("extern ligase_move_double", llvmcall, Cvoid, (Ptr{Cvoid}, Ptr{Cvoid}, Int), to, from, bytes)
move(::Type{<:Union{Float32,ComplexF32}}, to::Ptr, from::Ptr, bytes::Int) =
    ccall("extern ligase_move_float", llvmcall, Cvoid, (Ptr{Cvoid}, Ptr{Cvoid}, Int), to, from, bytes)

@overlay (::Type{Memory{T}})(::UndefInitializer, n::Int) where {T} =
    ccall("extern ligase_new_memory", llvmcall, Ref{Memory{T}}, (Any, Int, Int),
          Memory{T}, n, n * element_bytes(Memory{T}))

"""
`unsafe_wrap` with a header that is filled in the plugin's sight, so that its shadow wraps the shadow of what `p` points to.
Memory that the collector is to free is left to Julia's runtime.
"""
@inline function wrap_pointer(::Type{A}, p::Ptr{T}, dims::Union{Integer,Dims}, own::Bool) where {A,T}
    Wrapper = plain_result_type(Tuple{typeof(unsafe_wrap),Type{A},Ptr{T},typeof(dims)})
    (own || !isbitstype(T) || !isconcretetype(Wrapper)) && return original(Core.kwcall, (; own), unsafe_wrap, A, p, dims)
    sizes = map(Int, Tuple(dims))
    count = Core.checked_dims(sizes...)
    0 <= count <= typemax(Int) ÷ max(element_bytes(Memory{T}), 1) || throw(ArgumentError("unsafe_wrap: invalid dimensions"))
    UInt(p) & (min(Base.datatype_alignment(T), 16) - 1) == 0 || throw(ArgumentError("unsafe_wrap: the pointer is not properly aligned"))
    memory = ccall("extern ligase_wrap_memory", llvmcall, Ref{Memory{T}}, (Any, Int, Ptr{T}), Memory{T}, count, p)
    return Wrapper <: Memory ? memory : construct(Wrapper, (memoryref(memory), sizes))
end

@overlay Base.unsafe_wrap(::Type{A}, p::Ptr, dims::Union{Integer,Dims}) where {A<:Union{Array,Memory}} = wrap_pointer(A, p, dims, false)
@overlay Core.kwcall((; own)::@NamedTuple{own::Bool}, ::typeof(unsafe_wrap), ::Type{A}, p::Ptr, dims::Union{Integer,Dims}) where {A<:Union{Array,Memory}} =
    wrap_pointer(A, p, dims, own)

# Julia's runtime would copy references out of the plugin's sight.
@overlay function Base.unsafe_copyto!(to::MemoryRef{T}, from::MemoryRef{T}, n::Integer) where {T}
    n == 0 && return to
    @boundscheck memoryref(to, n), memoryref(from, n)
    if isbitstype(T) && !needs_hints(T)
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

@overlay function Base.unsafe_copyto!(to::Ptr{T}, from::Ptr{T}, n::Integer) where {T}
    isbitstype(T) && needs_hints(T) || return (move(T, to, from, Int(n) * Base.aligned_sizeof(T)); to)
    foreach(i -> unsafe_store!(to, unsafe_load(from, i), i), to <= from ? (1:1:n) : (n:-1:1))
    return to
end

@overlay GC.enable(::Bool) = false

# Julia would sort floats as integers.
@overlay Base.Sort._sort!(v::AbstractVector{<:Float}, a::Base.Sort.IEEEFloatOptimization, o::Base.Ordering, kw) =
    Base.Sort._sort!(v, a.next, o, kw)
