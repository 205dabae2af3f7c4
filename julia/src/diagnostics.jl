# The plugin's messages, in Julia's terms.

"""
A function cannot be differentiated. The message gives the chain of calls, the cause and a remedy.
"""
struct DifferentiationError <: Exception
    message::String
end

Base.showerror(io::IO, e::DifferentiationError) = print(io, "DifferentiationError: ", e.message)

"What the plugin calls when it must stop at run time."
fail(message::Cstring)::Cvoid = throw(refusal(unsafe_string(message)))

const HIDDEN_FROM_RULE = "a function that has a rule or is inactive can reach active values through a global, or through a " *
                         "field of no concrete type; pass them as arguments"

const BY_RULE = "give the function a derivative with Ligase.@rule, or pass what needs none through ignore_derivatives"

const IN_RUNTIME = "Julia's runtime or one of its C libraries may read active data here; keep that in arrays, tuples and " *
                   "structs of concrete types"

"What the plugin says, and what that means in Julia. The first that occurs in a message takes its place."
const CAUSES = Pair{Union{String,Regex},String}[
    "the reverse sweep runs this code again" => "reverse mode runs its steps again, so a checkpointed loop can have no dynamic calls, rules, " *
                                                "printing, locks, tasks or calls of C; move them out of the loop",
    r"ligase_assume_constant_table|'i?jl_(eqtable|idset|idtable)" =>
        "active data goes into an IdDict or an IdSet, or deepcopy meets a Dict or an array that it has met before; use a Dict, " *
        "and copy each array",
    "ligase_assume_constant_rule" => HIDDEN_FROM_RULE,
    "ligase_assume_constant_task" => "this waits for something other than the end of one of the function's own tasks, while another task " *
                                     "may read active data; use only fetch, wait and @sync",
    "ligase_assume_symmetric" => "this takes a matrix for symmetric because its values are, which its " *
                                 "derivative need not be; wrap it in Symmetric or Hermitian",
    "ligase_assume_narrow" => "an active value becomes a BigFloat or a Rational, which has no derivative; keep it a Float64",
    "ligase_assume_half" => "an active Float16 goes into an array, a tuple, a struct or a box, or its bits are read, where it would lose " *
                            "its derivative; convert it to Float32 first",
    "ligase_serve_rule" => "reverse mode cannot differentiate the derivative of a function with a rule; use hessian, hvp or forward mode",
    "ligase_assume_whole" => "this takes an active exponent for an integer because its value is one; convert it to Int",
    r"'ligase_assume_constant_|'i?jl_" => IN_RUNTIME,
    r"bits of an active float|atomic operation computes|moved in pieces|has left as text or as bytes" =>
        "the bits of an active float are used as an integer, as bytes or as text, which leaves no derivative; use floating-point arithmetic, " * BY_RULE,
    r"holds floats at some times|of no one width|of different widths|nothing tells whether these bytes|hold floats at some times" =>
        "this copies values whose floats cannot be told from their other contents, as in a field or an array of a Union type, or in an array " *
        "of structs with floats of two precisions; give them one concrete type and one precision",
    r"address of active memory|bits of two addresses|pointer of unknown origin" =>
        "a pointer to active data is made from an integer, or kept as one; pass the array itself",
    "target of this indirect call" => "a ccall through a pointer may reach active data; name the function and its library, " * BY_RULE,
    r"is passed with a shadow, and the function also|reached by two pointers|both use the shadow" =>
        "the function reaches the same memory by two routes that do not share a shadow, as through a pointer; pass a copy",
    "has filled the thread's stack" => "the derivative of this recursion has filled the stack; write it as a loop",
    "out of memory: the tape" => "the record of this function for reverse mode does not fit in memory; use checkpointed " *
                                 "for its longest loop, or use forward mode",
    "no address space is left to shadow" => "no address space is left for the derivatives of a constant that the function writes to; make it Duplicated",
]

function reword_cause(cause::AbstractString)
    for (words, reworded) in CAUSES
        occursin(words, cause) && return reworded
    end
    foreign = match(r"^(?:the intrinsic )?'(.*?)' has (?:neither a body nor a|no) rule, and (it may use)?", cause)
    foreign === nothing && return String(cause)
    return "the C function $(foreign[1]) has no derivative, and " * (foreign[2] === nothing ?
        "gets active data; write it in Julia, $BY_RULE" :
        "may reach active data that it was not given; if it does not, mark the function that calls it with Ligase.@inactive")
end

struct Frame
    name::String
    file::String
    line::Int
end

"The frame at a `place` of the plugin's, which has no line in code that Julia has generated."
function Frame(name::String, place::AbstractString)
    parts = match(r"^(.*):(\d+)$", place)
    return parts === nothing ? Frame(name, "", 0) : Frame(name, parts[1], parse(Int, parts[2]))
end

is_shown(frame::Frame) = 0 < frame.line < typemax(Int32) && !(dirname(frame.file) in OWN_FOLDERS)
const OWN_FOLDERS = (@__DIR__, joinpath(@__DIR__, "internals"), joinpath(dirname(@__DIR__), "ext"))

"The lines of a stack trace, innermost first, without the package's own."
trace(frames::Vector{Frame}) = join("\n  in $(frame.name) at $(source_path(frame.file)):$(frame.line)" for frame in frames if is_shown(frame))

"The calls that are under way in a derivative, as `host.c` keeps them."
mutable struct Places
    depth::Int
    texts::NTuple{64,Ptr{UInt8}}
    Places() = new(0)
end

"""
Adds the calls that were under way when `e` was thrown, as far as its message lacks them. The plugin's own refusals
tell nothing of the way to a dynamic call.
"""
function with_callers(e::DifferentiationError, places::Places)
    lines = [line for k in min(places.depth, length(places.texts)):-1:1 for line in eachsplit(unsafe_string(places.texts[k]), '\n'; keepempty=false)]
    frames = Frame[Frame(method_name(name), place) for (name, place) in map(line -> split(line, '\t'; limit=2), lines)]
    is_told(frame::Frame) = occursin(trace([frame]) * '\n', e.message * '\n')
    return DifferentiationError(e.message * trace(unique!(filter(!is_told, frames))))
end

"Turns a refusal, which is a headline and then a note for each call on the way down, into an error."
function refusal(text::AbstractString)
    notes = collect(eachmatch(r"^(.*?)(?::0)?: note: (.*)$"m, text))
    isempty(notes) && return DifferentiationError(reword_cause(text))
    # Each note but the last names the function that the next one is in.
    callees = [method_name(replace(note[2], r"^through this call to '|'$" => "")) for note in notes[1:end-1]]
    frames = [Frame(callee, note[1]) for (callee, note) in zip(callees, notes[2:end])]
    return DifferentiationError(reword_cause(last(notes)[2]) * trace(reverse!(frames)))
end

"The error for what a failed run of clang has printed."
function compile_error(output::String)
    found = match(r"error: (.*cannot differentiate.*(?:\n.*: note: .*)*)", output)
    return found === nothing ? DifferentiationError("clang failed; please report this:\n$output") : refusal(found[1])
end
