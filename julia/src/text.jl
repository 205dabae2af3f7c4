# Printing, and text that comes back as a number.
#
# Julia itself does the printing, out of the plugin's sight, so nothing tells whether a printed float
# was active. The monitor follows the text instead, and refuses to have a number read from it.

const TEXT_RETURNS = "a number may be read from text that this call has printed floats to, and so lose its " *
                     "derivative; keep the value itself, or read the text before printing"

has_printed(monitor::Monitor) = monitor.text.since != typemax(Int)

const Textual = Union{String,Symbol,Vector{UInt8},IOBuffer}

holds_text(@nospecialize(T::Type)) = !(isbitstype(T) || T <: Array && isconcretetype(T) && eltype(T) <: Inexact)

"Whether `x` is text that may tell an active value."
is_telltale(monitor::Monitor, @nospecialize(x)) =
    has_printed(monitor) && x isa Textual && (address_of(x) in monitor.text.objects || rank_of(monitor, x) > monitor.text.since)

"The integers that are as wide as a float."
const Word = Union{Int32,UInt32,Int64,UInt64}

"Whether `x` is a float or an array of them, or may be a float's bits."
function may_be_float(@nospecialize(x))
    x isa GenericMemory && return length_of(x) > 0 && is_inline(element_type(x)) && holds_floats(element_type(x))
    return x isa AbstractFloat || x isa Word && !(-2^23 < x < 2^23)
end

is_console(@nospecialize(x)) = x === stdout || x === stderr

"Notes that the buffers and files among `roots`, or with `with_strings` their strings too, may now tell active values."
function taint!(monitor::Monitor, roots::Vector{Any}; with_strings::Bool)
    text = monitor.text
    text.since = min(text.since, monitor.cursor)
    each_reachable(roots; through_code=with_strings) do @nospecialize(x)
        x isa (with_strings ? Union{String,Vector{UInt8},IOBuffer} : IOBuffer) && push!(text.objects, address_of(x))
        text.is_in_file |= x isa IO && x isa Sealed && !is_console(x)
        return true
    end
end

"Whether a dynamic call may open or read a file to which floats were printed."
may_read_file(monitor::Monitor, call::Vector{Any}) =
    monitor.text.is_in_file && !any(f -> f === first(call), (getindex, getproperty, get, haskey, iterate)) &&
    any_reachable(x -> x isa Union{String,IO} && !is_console(x), call; through_code=true)

"Throws if a call that has seen telltale text has left floats within reach of `roots`."
function check_readers!(monitor::Monitor, roots::Vector{Any})
    any_reachable(x -> x isa AbstractFloat || x isa GenericMemory && may_be_float(x), roots; through_code=true) &&
        throw(DifferentiationError(TEXT_RETURNS))
    taint!(monitor, roots; with_strings=true)
    monitor.text.is_in_file |= any_reachable(x -> x === write || x === open, roots; through_code=true)
end

function stream_of(arguments::Vector{Any})
    io = isempty(arguments) ? nothing : first(arguments)
    return io isa IOContext ? io.io : io
end

"Whether the first sweep of the series has printed this already, to where it cannot be taken back."
function is_repeated(monitor::Monitor, @nospecialize(f), arguments::Vector{Any})
    monitor.series.runs > 0 && f in PRINTERS || return false
    io = stream_of(arguments)
    return !(io isa IO) || is_console(io) || io isa Base.LibuvStream || is_log(monitor.series, io)
end

const PRINTING_COMPUTES = "a `show` method or a logger of the program's changes floats, and Julia runs it out of " *
                          "sight of the derivative; compute and store them outside that method"

"""
A hash of the floats that the program's own methods can reach when `arguments` are printed. It is 0 if
there are none, or if no such method can run.
"""
function floats_in_reach(arguments::Vector{Any})
    # A message to the log names its module, and no logger is expected to search that.
    roots = filter(x -> !(x isa Module), arguments)
    any_reachable(x -> is_program(parentmodule(typeof(x))), roots) || return UInt(0)
    digest = Ref(UInt(0))
    each_reachable(roots; through_code=true) do @nospecialize(x)
        x isa AbstractFloat && (digest[] = hash(x, digest[])::UInt)
        x isa GenericMemory && may_be_float(x) && (digest[] = hash_bytes(mutable_bytes(x), digest[]))
        return true
    end
    return digest[]
end

"`f(arguments...)`, which makes or prints text."
function transcribe(monitor::Monitor, @nospecialize(f), @nospecialize(arguments...))
    roots = Any[arguments...]
    is_repeated(monitor, f, roots) && return f === write ? ncodeunits(last(roots)) : nothing
    update!(monitor)
    tells = any_reachable(x -> may_be_float(x) || is_telltale(monitor, x), roots)
    io = stream_of(roots)
    before = io isa IOBuffer ? io.data : nothing
    floats = floats_in_reach(roots)
    tells |= floats != 0
    result = f(arguments...)
    floats == floats_in_reach(roots) || throw(DifferentiationError(PRINTING_COMPUTES))
    io isa IOBuffer && io.data !== before && rank_of(monitor, io) > 0 && note_buffer!(monitor.text, monitor.text.moved, io)
    tells || return result
    io isa IO && is_program(parentmodule(typeof(io))) && any_reachable(may_be_float, Any[io]) &&
        throw(DifferentiationError("floats are printed to $(describe(io)), which may keep them without their derivatives; print to an IOBuffer"))
    taint!(monitor, io isa IO ? Any[io] : Any[]; with_strings=false)
    result isa Textual && push!(monitor.text.objects, address_of(result))
    return result
end

"`f(arguments...)`, which reads a number from text."
function decipher(monitor::Monitor, @nospecialize(f), @nospecialize(arguments...))
    result = f(arguments...)
    any_reachable(may_be_float, Any[result]) && any_reachable(x -> is_telltale(update!(monitor), x), Any[arguments...]) &&
        throw(DifferentiationError(TEXT_RETURNS))
    return result
end

@inline transcribed(f, arguments...) = observe(transcribe, current_monitor(), f, arguments...)

const log_message = Base.CoreLogging.handle_message_nothrow
log_with_keywords(keywords::NamedTuple, arguments...) = log_message(arguments...; keywords...)
print_styled(keywords::NamedTuple, arguments...) = printstyled(arguments...; keywords...)
print_styled(io::IO, keywords::NamedTuple, arguments...) = printstyled(io, arguments...; keywords...)
print_formatted(io::IO, arguments...) = Printf.format(io, arguments...)

"What prints to the stream that is its first argument, or else to the console or the log."
const PRINTERS = (print, println, show, display, printstyled, write, log_message, log_with_keywords, print_styled, print_formatted)

for f in (:print, :println, :show, :display, :printstyled)
    @eval @overlay @inline Base.$f(arguments...) = (transcribed($f, arguments...); nothing)
end
@overlay @inline Core.kwcall(keywords::NamedTuple, ::typeof(printstyled), arguments...) =
    (transcribed(print_styled, keywords, arguments...); nothing)
@overlay @inline Core.kwcall(keywords::NamedTuple, ::typeof(printstyled), io::IO, arguments...) =
    (transcribed(print_styled, io, keywords, arguments...); nothing)
@overlay @inline Base.write(io::IO, s::Union{String,SubString{String},Char}) = transcribed(write, io, s)::Int
@overlay @inline Base.flush(io::IO) = (observe(flush, io); nothing)
@overlay @inline Printf.format(io::IO, format::Printf.Format, arguments...) =
    (transcribed(print_formatted, io, format, arguments...); nothing)

@overlay @inline Printf.format(format::Printf.Format, arguments...) = transcribed(Printf.format, format, arguments...)::String
@overlay @inline Base.print_to_string(parts...) = transcribed(Base.print_to_string, parts...)::String
@overlay @inline Base.string(x::Union{Base.IEEEFloat,Word}) = transcribed(string, x)::String
@overlay @inline Core.kwcall(keywords::NamedTuple, ::typeof(string), x::Word) = transcribed(Core.kwcall, keywords, string, x)::String
@overlay @inline Base.repr(x) = transcribed(repr, x)::String
@overlay @inline Base.bitstring(x::Union{Base.IEEEFloat,Word}) = transcribed(bitstring, x)::String
@overlay @inline Base.String(s::SubString{String}) = transcribed(String, s)::String
@overlay @inline Base.Symbol(s::String) = transcribed(Symbol, s)::Symbol
@overlay @inline Base.fixup_stdlib_path(path::String) = observe(Base.fixup_stdlib_path, path)::String
for f in (:writeshortest, :writefixed, :writeexp)
    @eval @overlay @inline Base.Ryu.$f(x::Base.IEEEFloat, options...) = transcribed(Base.Ryu.$f, x, options...)::String
end

@overlay @inline Base.CoreLogging.current_logger_for_env(arguments...) =
    observe(Base.CoreLogging.current_logger_for_env, arguments...)
@overlay @inline Base.CoreLogging.handle_message_nothrow(arguments...) = (transcribed(log_message, arguments...); nothing)
@overlay @inline Core.kwcall(keywords::NamedTuple, ::typeof(log_message), arguments...) =
    (transcribed(log_with_keywords, keywords, arguments...); nothing)

const Parsed = Union{Base.IEEEFloat,Complex{<:Base.IEEEFloat},BigFloat,Word}

@overlay Base.parse(::Type{T}, s::AbstractString) where {T<:Parsed} = observe(decipher, current_monitor(), parse, T, s)::T
@overlay Base.tryparse(::Type{T}, s::AbstractString) where {T<:Parsed} =
    observe(decipher, current_monitor(), tryparse, T, s)::Union{T,Nothing}
@overlay Core.kwcall(keywords::NamedTuple, ::typeof(parse), ::Type{T}, s::AbstractString) where {T<:Parsed} =
    observe(decipher, current_monitor(), Core.kwcall, keywords, parse, T, s)::T

## Bytes in an `IOBuffer`, which keep their derivatives

"Notes a buffer in `buffers`. Printing may move its bytes, and their shadow would stay behind."
function note_buffer!(text::Transcript, buffers::Set{Ptr{Cvoid}}, io::IOBuffer)
    push!(buffers, address_of(io))
    address_of(io) in text.binary && address_of(io) in text.moved &&
        throw(DifferentiationError("one IOBuffer gets both text and numbers as bytes, which may be active; use one for each"))
    return nothing
end

function note_bytes!(monitor::Monitor, io::IOBuffer)
    monitor.parts.is_open && throw(DifferentiationError(
        "numbers are written to an IOBuffer as bytes, in a function with dynamic calls on active data; keep them in an array"))
    has_printed(monitor) && push!(monitor.text.objects, address_of(io))
    return note_buffer!(monitor.text, monitor.text.binary, io)
end

@overlay function Base.unsafe_write(io::IOBuffer, bytes::Ptr{UInt8}, count::UInt)
    observe(note_bytes!, current_monitor(), io)
    return @invoke unsafe_write(io::Base.GenericIOBuffer, bytes::Ptr{UInt8}, count::UInt)
end
