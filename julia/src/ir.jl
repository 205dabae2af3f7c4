# A module of LLVM IR as lines of text. Julia's LLVM is older than clang's, and text is what
# both read.

"A function: a `declare` line, or a `define` line and the lines between its braces."
mutable struct IRFunction
    header::String
    body::Vector{String}
end

struct IRModule
    "The target, and global variables."
    globals::Vector{String}
    functions::Vector{IRFunction}
    "Attribute groups and metadata."
    trailer::Vector{String}
end

const GLOBAL_NAME = r"@(?:[-\w.$]+|\"[^\"]*\")"
const LOCAL_NAME = r"%(?:[-\w.$]+|\"[^\"]*\")"

is_definition(f::IRFunction) = startswith(f.header, "define ")

"The first global that a line names, with its `@`."
name_of(line::AbstractString) = String((match(GLOBAL_NAME, line)::RegexMatch).match)
name_of(f::IRFunction) = name_of(f.header)

"The value that an instruction defines, or `nothing`."
function result_of(line::AbstractString)
    found = match(r"^\s*(%(?:[-\w.$]+|\"[^\"]*\")) = ", line)
    return found === nothing ? nothing : String(found[1]::SubString)
end

"The `!dbg` attachment of an instruction, to be appended to another."
function location_of(line::AbstractString)
    found = match(r", !dbg !\d+", line)
    return found === nothing ? "" : String(found.match)
end

"The operands from `start` to a closing parenthesis or the end of the line, and the text after them."
function split_operands(line::String, start::Int)
    operands = String[]
    depth, quoted = 0, false
    for i in start:ncodeunits(line)
        c = Char(codeunit(line, i))
        quoted ⊻= c == '"'
        quoted && continue
        if depth == 0 && c in ",)"
            i > start && push!(operands, strip(line[start:prevind(line, i)]))
            c == ')' && return operands, line[i+1:end]
            start = i + 1
        end
        depth += (c in "([{<") - (c in ")]}>")
    end
    return push!(operands, strip(line[start:end])), ""
end

"""
Splits a call of `callee`, or its header, into the text before that name, the arguments, and
the text after them.
"""
function split_call(line::String, callee::String)
    name = findfirst(callee * "(", line)::UnitRange{Int}
    return line[1:prevind(line, first(name))], split_operands(line, last(name) + 1)...
end

"The function or the pointer that an instruction calls, or `nothing`."
function callee_of(line::AbstractString)
    found = match(r"^  (?:%.+? = )?(?:\w*tail )?call .*?([@%](?:[-\w.$]+|\"[^\"]*\"))\(", line)
    return found === nothing ? nothing : String(found[1]::SubString)
end

"An operand without its type and attributes."
value_of(operand::AbstractString) =
    String((match(r"(?:(?:inttoptr|getelementptr|addrspacecast|bitcast) .*|[@%]\"[^\"]*\"|\S+)$", operand)::RegexMatch).match)

"Whether the function can return from the block of each line."
function can_return(f::IRFunction)
    labels, predecessors, pending = String[], Dict{String,Vector{String}}(), String[]
    label = ""
    for line in f.body
        startswith(line, ' ') || (label = "%" * (match(r"^(?:\"[^\"]*\"|[^:]*)", line)::RegexMatch).match)
        push!(labels, label)
        startswith(line, "  ret ") && push!(pending, label)
        occursin("label %", line) && for target in eachmatch(r"label (%(?:[-\w.$]+|\"[^\"]*\"))", line)
            push!(get!(Vector{String}, predecessors, target[1]), label)
        end
    end
    returning = Set{String}()
    while !isempty(pending)
        block = pop!(pending)
        in!(block, returning) || append!(pending, get(Vector{String}, predecessors, block))
    end
    return in.(labels, Ref(returning))
end

"Adds instructions to the start of the entry block, where stack slots belong."
function add_to_entry!(f::IRFunction, lines::Vector{String})
    at = startswith(first(f.body), ' ') ? 1 : 2
    splice!(f.body, at:at-1, lines)
    return f
end

function Base.parse(::Type{IRModule}, text::AbstractString)
    m = IRModule([], [], [])
    inside = false
    for line in eachsplit(text, '\n')
        if isempty(line) || startswith(line, ';')
            continue
        elseif inside
            inside = line != "}"
            inside && push!(last(m.functions).body, line)
        elseif startswith(line, "define ") || startswith(line, "declare ")
            push!(m.functions, IRFunction(line, []))
            inside = is_definition(last(m.functions))
        else
            push!(startswith(line, '!') || startswith(line, "attributes ") ? m.trailer : m.globals, line)
        end
    end
    return m
end

function Base.print(io::IO, m::IRModule)
    foreach(line -> println(io, line), m.globals)
    for f in m.functions
        println(io, f.header)
        foreach(line -> println(io, line), f.body)
        is_definition(f) && println(io, "}")
    end
    foreach(line -> println(io, line), m.trailer)
end

"Adds the contents of `text`, whose functions replace any of the same name."
function link!(m::IRModule, text::AbstractString)
    other = parse(IRModule, text)
    replaced = Set(name_of(f) for f in other.functions)
    filter!(f -> !(name_of(f) in replaced), m.functions)
    append!(m.globals, other.globals)
    append!(m.functions, other.functions)
    append!(m.trailer, other.trailer)
    return m
end
