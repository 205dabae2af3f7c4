# Gives a module the text that it has in every process, so that the text can be the key of a cache.
#
# Julia numbers its symbols as it goes, prints them in the order of their addresses, and writes the
# addresses of objects into the module. Here each definition gets its place and its number from a search that
# starts at the root. An object becomes a symbol, which gets its value when the library is linked.

const GLOBAL_NAME = raw"@(?:\"[^\"]*\"|[-\w$.]+)"

"A function, a variable, a group of attributes or a node of metadata. The first capture is its name."
const DEFINITION = Regex("^(?|define [^@\\n]*($GLOBAL_NAME).*(?:\\n(?!\\}).*)*+\\n\\}|declare [^@\\n]*($GLOBAL_NAME).*|" *
                         "($GLOBAL_NAME|!\\d+) = .*|attributes (#\\d+) = .*)", "m")

"A use of one of those, or a string or a comment, which may look like one."
const REFERENCE = Regex("$GLOBAL_NAME|[!#]\\d+|\"[^\"]*\"|; .*")

"The lines that are kept whatever refers to them."
const HEADING = r"^(?:target |module asm |[%$]|!llvm\.module\.flags).*"m

const OBJECT_SLOT = r"inttoptr \(i64 (\d+) to ptr\).*!julia\.constgv"

"The objects that a module refers to, in the order of their symbols."
struct Objects
    list::Vector{Any}
    ranks::Dict{Ptr{Cvoid},Int}
end
Objects() = Objects([], Dict{Ptr{Cvoid},Int}())

function rank_in!(objects::Objects, @nospecialize(x))
    rank = get!(objects.ranks, address_of(x), length(objects.list) + 1)
    rank > length(objects.list) && push!(objects.list, x)
    return rank
end

object_symbol(rank::Int) = "ligase_object_$rank"

"How IR names the address of `x`."
address_ir!(objects::Objects, @nospecialize(x)) = "@" * object_symbol(rank_in!(objects, x))

"Their declarations, which a module needs if it names any."
declarations_ir(objects::Objects) =
    join("@$(object_symbol(k)) = external constant i8\n" for k in eachindex(objects.list))

"The assembly that gives the symbols their values in this process."
bindings_assembly(objects::Objects) =
    join(".globl $(object_symbol(k))\n.type $(object_symbol(k)), @object\n.set $(object_symbol(k)), $(UInt(address_of(x)))\n" for (k, x) in enumerate(objects.list)) *
    ".section .note.GNU-stack, \"\", @progbits\n"

"Whether no derivative can reach an object, so that its address may be folded."
is_fixed(@nospecialize(x)) = x isa Union{Type,Symbol,String,Module,MethodInstance} || isbits(x) && !holds_floats(typeof(x))

"The variable that holds an object's address. Unless that may be folded, it is memory from outside, which can get a shadow."
slot_ir(name::String, objects::Objects, @nospecialize(x)) =
    "$name = internal $(is_fixed(x) ? "constant" : "externally_initialized global") ptr $(address_ir!(objects, x))"

struct Renaming
    definitions::Dict{SubString{String},SubString{String}}
    names::Dict{SubString{String},String}
    "The old names, in the order in which they were met."
    queue::Vector{SubString{String}}
    "The new number of each symbol. A stub shares that of the variable through which it is called."
    numbers::Dict{String,Int}
    objects::Objects
    slots::Vector{String}
end

function new_name!(renaming::Renaming, name::SubString{String}, definition::SubString{String})
    startswith(name, '@') || return first(name) * string(length(push!(renaming.queue, name)))
    slot = startswith(definition, '@') ? match(OBJECT_SLOT, definition) : nothing
    if slot !== nothing
        object = unsafe_pointer_to_objref(Ptr{Cvoid}(parse(UInt, slot[1]::SubString{String})))
        rank = rank_in!(renaming.objects, object)
        rank > length(renaming.slots) && push!(renaming.slots, slot_ir("@ligase_slot_$rank", renaming.objects, object))
        return "@ligase_slot_$rank"
    end
    push!(renaming.queue, name)
    parts = match(r"^@\"?(.*?)([_#.]?\d[\d.u]*)(_got|)\"?$", name)
    (parts === nothing || occursin(r"^(declare |\S+ = extern)", definition)) && return String(name)
    stem, counter, suffix = parts
    return "@\"$(stem)_$(get!(renaming.numbers, stem * counter, length(renaming.numbers) + 1))$suffix\""
end

function rename!(renaming::Renaming, token::SubString{String})
    startswith(token, ';') && return ""
    definition = get(renaming.definitions, token, nothing)
    definition === nothing && return String(token)
    known = get(renaming.names, token, nothing)
    return known === nothing ? (renaming.names[token] = new_name!(renaming, token, definition)) : known
end

"What Julia has emitted, in its canonical form."
struct CanonicalModule
    "It lacks the declarations of the objects, since the request may name more."
    text::String
    "The root comes first."
    functions::Vector{String}
    objects::Objects
end

"The part of a module's `text` that the one instance of the function `root` reaches. The objects in it must still be alive."
function CanonicalModule(text::String, root::Symbol)
    definitions = Dict{SubString{String},SubString{String}}(found[1] => found.match for found in eachmatch(DEFINITION, text))
    renaming = Renaming(definitions, Dict(), [], Dict(), Objects(), [])
    renamed(part::SubString{String}) = replace(part, REFERENCE => token -> rename!(renaming, token))
    rename!(renaming, only(filter(contains(Regex("^@julia_$(root)_\\d+\$")), collect(keys(definitions)))))
    lines, functions, units = String[renamed(found.match) for found in eachmatch(HEADING, text)], String[], String[]
    for name in renaming.queue
        line = renamed(definitions[name])
        startswith(line, "de") && push!(functions, strip(renaming.names[name], ('@', '"')))
        if startswith(line, '!')
            occursin("= distinct !DICompileUnit(", line) && push!(units, renaming.names[name])
            line = replace(line, r"(?<=linkageName: \")(julia_[^\"]*)_\d+\"" => s"\1_0\"")
        end
        push!(lines, line)
    end
    return CanonicalModule(join([lines; renaming.slots; "!llvm.dbg.cu = !{$(join(units, ", "))}\n"], '\n'), functions, renaming.objects)
end
