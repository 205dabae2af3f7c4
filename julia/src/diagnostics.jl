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

"Functions whose refusal has a cause that their names do not tell."
const CAUSES = [
    "ligase_assume_constant_rule" => HIDDEN_FROM_RULE,
    "ligase_assume_constant_runtime" => "Julia's runtime or one of its C libraries may read active data here; keep " *
                                        "that in arrays, tuples and structs of concrete types",
    "ligase_assume_constant_task" => "active data may go to another task; use Threads.@threads, or call gradient in each task",
    "ligase_assume_symmetric" => "this takes a matrix for symmetric because its values are, which its " *
                                 "derivative need not be; wrap it in Symmetric or Hermitian",
    "ligase_assume_narrow" => "an active value becomes a BigFloat or a Rational, which has no derivative; keep it a Float64",
    "ligase_serve_rule" => "reverse mode cannot differentiate the derivative of a function with a rule; use hessian, hvp or forward mode",
    "ligase_assume_whole" => "this takes an active exponent for an integer because its value is one; convert it to Int",
]

function reword_cause(cause::AbstractString)
    for (name, reworded) in CAUSES
        occursin(name, cause) && return reworded
    end
    return replace(cause, r"if it is defined in another file, .* or else " => "",
                   r"write it in plain code.*" => "write it in Julia, give it a derivative with Ligase.@rule, or mark the data Const",
                   r"mark it inactive" => "mark its Julia function with Ligase.@inactive")
end

struct Frame
    name::String
    place::String
end

"The lines of a stack trace, innermost first, without the package's own."
function trace(frames::Vector{Frame})
    is_shown(frame::Frame) = !startswith(frame.place, "in '") && !startswith(frame.place, @__DIR__)
    return join("\n  in $(frame.name) at $(source_path(frame.place))" for frame in frames if is_shown(frame))
end

"Turns a refusal, which is a headline and then a note for each call on the way down, into an error."
function refusal(text::AbstractString)
    notes = collect(eachmatch(r"^(.*?)(?::0)?: note: (.*)$"m, text))
    isempty(notes) && return DifferentiationError(text)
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
