# The caller's shadows as the plugin wants them: memory with the layout of the primal.
#
# A derivative stores addresses in its shadows that are not Julia objects, so it is given a
# mirror of each object that has references or is resized. The elements of a plain array, which
# are nearly all of the bytes, stay where they are. What the derivative allocates is good until
# the collector next runs.

"Addresses that are put in a table only as far as a search needs. The latest are looked at first."
struct Made
    unread::Vector{Ptr{Cvoid}}
    read::Set{Ptr{Cvoid}}
end
Made() = Made([], Set{Ptr{Cvoid}}())

function Base.in(object::Ptr{Cvoid}, made::Made)
    while !(object in made.read)
        isempty(made.unread) && return false
        push!(made.read, pop!(made.unread))
    end
    return true
end

"""
Memory that is handed out in blocks of zeros. Before each is the rank of the shadow that it stands for, or 0.
It is not the collector's, which would have to run for it.
"""
@kwdef mutable struct Blocks
    "In the order of their addresses."
    const chunks::Vector{Span} = Span[]
    next::UInt = 0
    stop::UInt = 0
end

const BLOCK_ALIGNMENT = 16

function take_block!(blocks::Blocks, bytes::Int)
    needed = BLOCK_ALIGNMENT * (1 + max(cld(bytes, BLOCK_ALIGNMENT), 1))
    if blocks.stop - blocks.next < needed
        room = max(needed, 1024 << min(length(blocks.chunks), 6))
        chunk = Libc.calloc(1, room)
        chunk == C_NULL && throw(OutOfMemoryError())
        insert!(blocks.chunks, searchsortedfirst(blocks.chunks, span(chunk, room); by=first), span(chunk, room))
        blocks.next, blocks.stop = UInt(chunk), UInt(chunk) + room
    end
    start = Ptr{Cvoid}(blocks.next)
    blocks.next += needed
    return start + BLOCK_ALIGNMENT
end

function with_blocks(f::F) where {F}
    blocks = Blocks()
    try
        return f(blocks)
    finally
        foreach(chunk -> Libc.free(Ptr{Cvoid}(first(chunk))), blocks.chunks)
    end
end

Base.in(address::Ptr{Cvoid}, blocks::Blocks) = meets(blocks.chunks, span(address, 1))

rank_word(block::Ptr{Cvoid}) = Ptr{Int}(block - BLOCK_ALIGNMENT)

const MirrorKey = Tuple{Ptr{Cvoid},Ptr{Cvoid},Int}

@kwdef struct Mirror
    blocks::Blocks
    "It is for a gradient, and no array occurs twice. One whose elements stay in place then needs no entry in any table."
    forgets_arrays::Bool
    "For the address of each shadow that the caller gave, the block that stands for it."
    addresses::Dict{Ptr{Cvoid},Ptr{Cvoid}} = Dict{Ptr{Cvoid},Ptr{Cvoid}}()
    "Those shadows by rank, and whether each has been read back."
    shadows::Vector{Any} = []
    are_restored::Vector{Bool} = Bool[]
    "The other addresses that have been read back, with the result."
    restored::Dict{Ptr{Cvoid},Any} = Dict{Ptr{Cvoid},Any}()
    "The elements that stand for those of a shadow, by `mirror_key`."
    storages::Dict{MirrorKey,Ptr{Cvoid}} = Dict{MirrorKey,Ptr{Cvoid}}()
    "Each address or size that was written, and where."
    links::Vector{Pair{Ptr{UInt},UInt}} = Pair{Ptr{UInt},UInt}[]
    "Where each storage starts that has stayed in place."
    in_place::Made = Made()
    "The objects that a forward sweep has allocated. It may have changed the structure."
    made::Base.RefValue{Made} = Ref{Made}()
end

zeroed_block(m::Mirror, bytes::Integer) = take_block!(m.blocks, Int(bytes))

function write_link!(m::Mirror, p::Ptr{Cvoid}, word::UInt)
    push!(m.links, Ptr{UInt}(p) => word)
    return unsafe_store!(Ptr{UInt}(p), word)
end

"Undoes what the derivative has changed of the mirror's structure, and keeps its floats."
relink!(m::Mirror) = foreach(((p, word),) -> unsafe_store!(p, word), m.links)

function block_of(m::Mirror, words::NTuple{N,UInt}) where {N}
    block = zeroed_block(m, sizeof(words))
    foreach(i -> write_link!(m, block + (i - 1) * sizeof(UInt), words[i]), 1:N)
    return block
end

describe(x::Any) = x isa AbstractArray ? summary(x) : "a $(typeof(x))"

function check_shapes(x::Any, dx::Any)
    typeof(x) === typeof(dx) || throw(ArgumentError("the shadow of $(describe(x)) is $(describe(dx)); make one with make_zero"))
    x isa Dense && size(x) != size(dx) && throw(DimensionMismatch("the shadow of a $(summary(x)) is a $(summary(dx))"))
    x isa SubArray && (parentindices(x) != parentindices(dx) || size(parent(x)) != size(parent(dx))) &&
        throw(DimensionMismatch("the shadow of a view must be the same view of an array of the same size; make one with make_zero"))
    return nothing
end

"Writes `dx`, the shadow of `x`, to a field or an element whose declared type is `Slot`."
function write_slot!(m::Mirror, p::Ptr{Cvoid}, ::Type{Slot}, x::T, dx::Any) where {Slot,T}
    holds_floats(T) || return nothing
    hides_floats(T) && unsupported(x)
    check_shapes(x, dx)
    is_inline(Slot) ? write_value!(m, p, x, dx::T) : write_link!(m, p, UInt(mirror!(m, x, dx::T)))
    return nothing
end

write_value!(::Mirror, p::Ptr{Cvoid}, x::T, dx::T) where {T<:AbstractFloat} =
    x isa Float ? unsafe_store!(Ptr{T}(p), dx) : unsupported(x)
write_value!(::Mirror, ::Ptr{Cvoid}, x::T, ::T) where {T<:MemoryRef} =
    throw(ArgumentError("cannot differentiate by a $T; pass its array"))
write_value!(m::Mirror, p::Ptr{Cvoid}, x::T, dx::T) where {T} = map_fields(x) do i
    isdefined(x, i) && write_slot!(m, p + fieldoffset(T, i), fieldtype(T, i), getfield(x, i), getfield(dx, i))
end

function remember!(m::Mirror, dx::Any, address::Ptr{Cvoid})
    push!(m.are_restored, false)
    unsafe_store!(rank_word(address), length(push!(m.shadows, dx)))
    return m.addresses[address_of(dx)] = address
end

"The address that stands for `dx`, the shadow of the object `x`."
function mirror!(m::Mirror, x::T, dx::T) where {T}
    x isa BigFloat && unsupported(x)
    ismutable(x) && x === dx && return pointer_from_objref(x) # This marks it constant.
    m.forgets_arrays && x isa Array{<:Inexact} && is_in_place(x, dx) && return bare_header(m, x, Ptr{Cvoid}(pointer(storage_of(dx))))
    m.forgets_arrays && x isa ArrayList && are_in_place(x, dx) && return bare_list(m, x, dx)
    known = ismutable(x) ? get(m.addresses, address_of(dx), C_NULL) : C_NULL
    known == C_NULL || return known
    x isa Dense && return mirror_array!(m, x, dx)
    block = zeroed_block(m, sizeof(x))
    ismutable(x) && remember!(m, dx, block)
    write_value!(m, block, x, dx)
    return block
end

header_bytes(::Type{<:Array{<:Any,N}}) where {N} = (N + 5) * sizeof(UInt)

"The header of an array like `x` with this `data`, and then that of its storage. Its rank is 0."
bare_header(m::Mirror, x::Array, data::Ptr{Cvoid}) = write_header!(zeroed_block(m, header_bytes(typeof(x))), x, data)

function write_header!(block::Ptr{Cvoid}, x::Array{<:Any,N}, data::Ptr{Cvoid}) where {N}
    words = (array_header(x, data, block + (N + 2) * sizeof(UInt))..., storage_header(storage_of(x), data)...)
    unsafe_store!(Ptr{typeof(words)}(block), words)
    return block
end

"Arrays of one type, each of numbers."
const ArrayList = Array{Array{E,N}} where {E<:Inexact,N}

are_in_place(list::T, shadows::T) where {T<:ArrayList} = size(list) == size(shadows) && all(eachindex(list)) do i
    isassigned(list, i) && isassigned(shadows, i) && size(list[i]) == size(shadows[i]) && is_in_place(list[i], shadows[i])
end

"The same for a list whose arrays all stay in place. Their headers share a block, and nothing of it is read back."
function bare_list(m::Mirror, list::T, shadows::T) where {A,T<:Array{A}}
    header = bare_header(m, list, zeroed_block(m, length(storage_of(list)) * sizeof(UInt)))
    slots, headers = Ptr{Ptr{Cvoid}}(data_behind(list, header)), zeroed_block(m, length(list) * header_bytes(A))
    for i in eachindex(list)
        unsafe_store!(slots, write_header!(headers + (i - 1) * header_bytes(A), list[i], Ptr{Cvoid}(pointer(storage_of(shadows[i])))), i)
    end
    return header
end

"Whether a shadow's elements can stay where they are. A vector may grow into the rest of its storage, so they need as much room."
is_in_place(x::Dense{E}, dx::Dense{E}) where {E} =
    isbitstype(E) && storage_offset(x) == storage_offset(dx) && length(storage_of(x)) <= length(storage_of(dx))

"The same for arrays whose elements are shared, and their shadows' likewise."
mirror_key(x::Dense, dx::Dense) = (address_of(storage_of(x)), address_of(storage_of(dx)), storage_offset(x) - storage_offset(dx))

function mirror_array!(m::Mirror, x::T, dx::T) where {E,T<:Dense{E}}
    storage, stride = storage_of(x), element_stride(x)
    (E isa Union && is_inline(E) || E <: Union{Float16,ComplexF16}) && unsupported(x)
    data = is_in_place(x, dx) ? Ptr{Cvoid}(pointer(storage_of(dx))) :
           get!(() -> zeroed_block(m, length(storage) * stride), m.storages, mirror_key(x, dx))
    is_in_place(x, dx) && push!(m.in_place.unread, data)
    header = block_of(m, storage_header(storage, data))
    header = remember!(m, dx, x isa Array ? block_of(m, array_header(x, data, header)) : header)
    is_in_place(x, dx) && return header
    elements = data_behind(x, header)
    for i in eachindex(x)
        isassigned(x, i) && write_slot!(m, elements + (i - 1) * stride, E, x[i], dx[i])
    end
    return header
end

"The same place in a value and in its shadow."
struct Place
    primal::Ptr{Cvoid}
    shadow::Ptr{Cvoid}
end

Base.:+(at::Place, bytes::Integer) = Place(at.primal + bytes, at.shadow + bytes)
is_constant(at::Place) = at.shadow == C_NULL || at.shadow == at.primal

"""
Whether the shadow of `object`, which begins at `start`, is still there. One that the plugin's
runtime made for constant memory has ended with the derivative.
"""
is_lasting(m::Mirror, object::Ptr{Cvoid}, start::Ptr{Cvoid}) =
    !isassigned(m.made) || start in m.blocks || start in m.in_place || object in m.made[]

function check_lasting(m::Mirror, object::Ptr{Cvoid}, start::Ptr{Cvoid}, x::Any)
    is_lasting(m, object, start) || throw(DifferentiationError(
        "the result or a Duplicated argument now refers to a constant $(typeof(x)) that may hold active " *
        "values, whose tangents are lost; store a copy of it, or make it Duplicated"))
    return nothing
end

"Where the reference at a place leads. `x` is what lies there."
function follow_reference(m::Mirror, at::Place, x::Any)
    target = Place(unsafe_load(Ptr{Ptr{Cvoid}}(at.primal)), unsafe_load(Ptr{Ptr{Cvoid}}(at.shadow)))
    # Nothing can have been stored in these.
    (x isa Memory && isempty(x) || isbits(x) && !is_lasting(m, target.primal, target.shadow)) && return Place(target.primal, C_NULL)
    is_constant(target) || check_lasting(m, target.primal, target.shadow, x)
    return target
end

"Where the elements are of the array `x`, whose header is at a place."
function follow_elements(m::Mirror, at::Place, x::Dense)
    target = Place(data_behind(x, at.primal), data_behind(x, at.shadow))
    # That the call has made an array tells nothing of memory which it only wraps.
    maker = owns_elements(storage_of(x)) ? address_of(storage_of(x)) : C_NULL
    is_constant(target) || isempty(x) || check_lasting(m, maker, target.shadow - storage_offset(x) * element_stride(x), x)
    return target
end

"The shadow of `x`, from a field or an element whose declared type is `Slot`."
function read_slot(m::Mirror, at::Place, ::Type{Slot}, x::T)::T where {Slot,T}
    holds_floats(T) || return x
    is_inline(Slot) && return read_value(m, at, x)
    return restore!(m, follow_reference(m, at, x), x)
end

read_field(m::Mirror, at::Place, x::T, i::Int) where {T} =
    read_slot(m, at + fieldoffset(T, i), fieldtype(T, i), getfield(x, i))

"The shadow of the last field of `box`, whose mirror is at `p`."
read_box(m::Mirror, p::Ptr{Cvoid}, box::T) where {T} =
    GC.@preserve box read_field(m, Place(pointer_from_objref(box), p), box, fieldcount(T))

read_value(::Mirror, at::Place, x::T) where {T<:AbstractFloat} =
    x isa Float ? unsafe_load(Ptr{T}(at.shadow)) : unsupported(x)
read_value(m::Mirror, at::Place, x::T) where {T} = construct(T, map_fields(i -> read_field(m, at, x, i), x))

"The shadow of the object `x`: the caller's own, brought up to date, or a new one if the derivative made it."
function restore!(m::Mirror, at::Place, x::T)::T where {T}
    is_constant(at) && return make_zero(x)
    ismutable(x) || return read_value(m, at, x)
    rank = at.shadow in m.blocks ? unsafe_load(rank_word(at.shadow)) : 0
    # For a gradient, `x` is the caller's shadow itself.
    m.forgets_arrays && x isa Union{Array{<:Inexact},ArrayList} && rank == 0 && return x
    is_restored = rank > 0 ? m.are_restored[rank] : haskey(m.restored, at.shadow)
    dx::T = rank > 0 ? m.shadows[rank] : get!(() -> x isa Dense ? similar(x) : construct(T), m.restored, at.shadow)
    is_restored && return dx
    rank > 0 && (m.are_restored[rank] = true)
    x isa Dense && return restore_array!(m, follow_elements(m, at, x), x, dx)
    map_fields(i -> isdefined(x, i) && set_field!(dx, i, read_field(m, at, x, i)), x)
    return dx
end

function restore_array!(m::Mirror, elements::Place, x::T, dx::T) where {E,T<:Dense{E}}
    isbitstype(E) && elements.shadow == pointer(dx) && length(x) == length(dx) && return dx
    E isa Union && is_inline(E) && unsupported(x)
    # Not straight into `dx`, where the elements may be.
    values = is_constant(elements) ? make_zero(x) : similar(x)
    for i in eachindex(x)
        is_constant(elements) || !isassigned(x, i) ||
            (values[i] = read_slot(m, elements + (i - 1) * element_stride(x), E, x[i]))
    end
    return copyto!(dx isa Vector ? resize!(dx, length(x)) : dx, values)
end
