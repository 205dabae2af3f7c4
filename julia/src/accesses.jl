# Checks before the accesses of a call that has hazards, for which see `aliases.jl`.
#
# Whole objects are out of bounds, so the first address of each access tells.

"Which accesses a derivative checks."
@enum Checks NO_ACCESSES WRITES ALL_ACCESSES

"The one array that a function writes, by its position, or 0. Any other may write all that it is given."
const OUTPUTS = [
    r"^@(llvm\.mem(cpy|move|set)\.|mem(cpy|move|set)$|ligase_move_)" => 1,
    r"^@(llvm\.(lifetime|prefetch)|(memcmp|memr?chr|strlen|memhash\w*)$|(cblas_)?i?[sdcz]{1,2}(dot[cu]?|nrm2|asum|amax)_?(64_)?$)" => 0,
    r"^@cblas_[cz]dot[cu]_sub" => 6,
    (Regex("^@[sdcz]($name)_(64_)?\$") => position for (name, position) in [
        "copy" => 4, "axpy" => 5, "axpby|potrs" => 6, "tr[sm]v|getrs" => 7, "ger[cu]?|trtrs" => 8,
        "(sy|he)(mv|rk)" => 9, "gemv|tr[sm]m" => 10, "(sy|he)(mm|r2k)" => 11, "gemm|gbmv" => 12])...,
]

const CHECK_PRELUDE = """
    declare void @ligase_check_read(ptr nocapture readnone) memory(inaccessiblemem: readwrite) "enzyme_inactive"
    declare void @ligase_check_write(ptr nocapture readnone) memory(inaccessiblemem: readwrite) "enzyme_inactive"
    """

"The addresses that an instruction may access, each with whether it may write there."
function accesses_of(line::String, defined::Set{String})
    access = match(r"^  (?:%.+? = )?(load|store|cmpxchg|atomicrmw) ", line)
    if access !== nothing
        operands = split_operands(line, ncodeunits(access.match) + 1)[1]
        address = replace(operands[access[1] in ("load", "store") ? 2 : 1], r" (syncscope\S* )?(unordered|monotonic|acquire|release|seq_cst)$" => "")
        return [value_of(address) => access[1] != "load"]
    end
    callee = callee_of(line)
    (callee === nothing || callee in defined || occursin(r"^@(julia\.|ligase_(?!move_)|i?jl_)", callee)) && return Pair{String,Bool}[]
    known = findfirst(((pattern, _),) -> occursin(pattern, callee), OUTPUTS)
    return [value_of(operand) => known === nothing || last(OUTPUTS[known]) == k
            for (k, operand) in enumerate(split_call(line, callee)[2]) if startswith(operand, "ptr ")]
end

"The addresses that lie in the function's own frame. A check would keep them out of registers."
function stack_addresses(f::IRFunction)
    found = Set{String}()
    for line in f.body
        source = match(r" = (?:bitcast |getelementptr .*?, |call .*@julia\.pointer_from_objref\()ptr (%[-\w.$]+|%\"[^\"]*\")", line)
        (occursin(" = alloca ", line) || source !== nothing && source[1] in found) && push!(found, result_of(line))
    end
    return found
end

function check_accesses!(m::IRModule, checks::Checks)
    checks == NO_ACCESSES && return m
    defined = Set(name_of(f) for f in m.functions if is_definition(f))
    for f in m.functions
        own, body = stack_addresses(f), String[]
        for line in f.body
            for (address, writes) in accesses_of(line, defined)
                (writes || checks == ALL_ACCESSES) && !(address in own || startswith(address, '@')) &&
                    push!(body, "  call void @ligase_check_$(writes ? "write" : "read")(ptr $address)" * location_of(line))
            end
            push!(body, line)
        end
        f.body = body
    end
    return link!(m, CHECK_PRELUDE)
end
