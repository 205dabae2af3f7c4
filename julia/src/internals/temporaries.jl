# Finds the arrays that an iteration of a loop leaves behind, so that `heap.c` can use their memory again.
#
# A *temporary* is a `Memory` of plain elements. It is followed while only values of concrete types lead to it,
# through arrays and the fields of immutable structs. Any other use *pins* it at run time, and it then lives until
# the derivative returns. So no object of the heap refers to a temporary but its arrays, and at the head of a loop
# those that were allocated since the loop began can be reached only from that block's phi nodes:
#
#         mark = ligase_mark()
#   head: V = φ(first, next)
#         ligase_spare(V.ref.mem, mark)
#         ligase_sweep(mark)
#
# The plugin decides what of a dead temporary the reverse sweep still needs.

"The fields, in turn, that lead from a value to a temporary."
const FieldPath = Vector{Int}

"A value that may lead to more temporaries than this is not followed."
const MOST_PATHS = 16

"Text is left out, since the monitor tells it by the order of allocation."
is_plain_memory(@nospecialize(T)) = T isa DataType && isconcretetype(T) && T <: Memory && isbitstype(eltype(T)) && eltype(T) !== UInt8

struct Lifetimes
    code::IdDict{CodeInstance,Compiler.IRCode}
    paths::IdDict{Any,Vector{FieldPath}}
end

"The ways from a value of type `T` to a temporary. There are none for a type that is not followed."
function paths_in(lifetimes::Lifetimes, @nospecialize(T))
    haskey(lifetimes.paths, T) && return lifetimes.paths[T]
    found = lifetimes.paths[T] = FieldPath[]
    is_plain_memory(T) && return push!(found, Int[])
    T isa DataType && isconcretetype(T) && !isbitstype(T) && (T <: Array || !ismutabletype(T)) &&
        Compiler.datatype_min_ninitialized(T) == fieldcount(T) || return found
    paths = FieldPath[]
    for i in 1:fieldcount(T), rest in paths_in(lifetimes, fieldtype(T, i))
        push!(paths, pushfirst!(copy(rest), i))
    end
    return length(paths) <= MOST_PATHS ? append!(found, paths) : found
end

is_followed(lifetimes::Lifetimes, @nospecialize(T)) = !isempty(paths_in(lifetimes, T))

type_in(ir::Compiler.IRCode, @nospecialize(value)) = Compiler.widenconst(Compiler.argextype(value, ir))

"The type of the `Memory` that a statement allocates, or `nothing`."
function allocated_type(@nospecialize(statement))
    Meta.isexpr(statement, :foreigncall) || return nothing
    name = statement.args[1]
    return (name isa QuoteNode ? name.value : name) == "extern ligase_new_memory" ? statement.args[2] : nothing
end

allocates_temporary(@nospecialize(statement)) = (T = allocated_type(statement); T isa DataType && T <: Ref && is_plain_memory(eltype(T)))

callee_of(@nospecialize(statement)) = Meta.isexpr(statement, :invoke) ? statement.args[1] : nothing

may_allocate(@nospecialize(statement), allocating::Base.IdSet{Any}) = allocates_temporary(statement) || callee_of(statement) in allocating

"The instances that may allocate a temporary, by themselves or in a call."
function allocating_instances(code::Vector{Any})
    found, count = Base.IdSet{Any}(), -1
    while count < length(found)
        count = length(found)
        for i in length(code):-2:2
            code[i-1] in found || any(statement -> may_allocate(statement, found), (code[i]::CodeInfo).code) && push!(found, code[i-1])
        end
    end
    return found
end

"Whether a jump backwards passes a statement that may allocate. Missing a loop only keeps its garbage."
function has_allocating_loop(source::CodeInfo, allocating::Base.IdSet{Any})
    latest = 0
    for (i, statement) in enumerate(source.code)
        may_allocate(statement, allocating) && (latest = i)
        target = statement isa Core.GotoNode ? statement.label : statement isa Core.GotoIfNot ? statement.dest : i + 1
        target <= latest && return true
    end
    return false
end

## Which uses keep a temporary in sight

"Builtins that keep no operand, and whose result is all that they pass on of one."
const READERS = (getfield, isdefined, typeof, isa, ===, nfields, Core.sizeof, typeassert, Core.ifelse, Core.memoryrefnew,
                 Core.memoryrefget, Core.memoryrefoffset, Core.memoryref_isassigned)

"Whether a `T` stays in sight as field `i` of a `Whole`."
is_followed_in(lifetimes::Lifetimes, @nospecialize(Whole), i::Int, @nospecialize(T)) = is_followed(lifetimes, Whole) && fieldtype(Whole, i) === T

"Whether a `T` stays in sight as operand `k` of a call of `callee`, whose first operand is the function."
function is_followed_into(lifetimes::Lifetimes, @nospecialize(callee), k::Int, @nospecialize(T))
    haskey(lifetimes.code, callee) || return callee isa MethodInstance && checks_bounds(callee)
    method = Compiler.get_ci_mi(callee).def::Method
    last, types = Int(method.nargs), lifetimes.code[callee].argtypes
    method.isva && k >= last && return is_followed_in(lifetimes, Compiler.widenconst(types[last]), k - last + 1, T)
    return Compiler.widenconst(types[k]) === T
end

"Whether a `T` stays in sight as `code.args[k]`, where `code` gives a `Result`."
function is_followed_through(lifetimes::Lifetimes, ir::Compiler.IRCode, code::Expr, k::Int, @nospecialize(T), @nospecialize(Result))
    code.head === :gc_preserve_begin && return true
    code.head === :new && return is_followed_in(lifetimes, Result, k - 1, T)
    code.head === :invoke && return is_followed_into(lifetimes, code.args[1], k - 1, T)
    # What follows the arguments is only kept alive.
    code.head === :foreigncall && return k > 5 + length(code.args[3])
    code.head === :call || return false
    f = Compiler.singleton_type(Compiler.argextype(code.args[1], ir))
    f === tuple && return is_followed_in(lifetimes, Result, k - 1, T)
    (f === setfield! || f === Core.memoryrefset!) && return k == 2
    return any(reader -> reader === f, READERS) && (isconcretetype(Result) || Result === Union{} || Result <: Type)
end

"The statements whose values may be undefined, so that no field can be read from them."
function undefined_values(ir::Compiler.IRCode)
    found, count = BitSet(), -1
    is_found(@nospecialize(value)) = value isa Core.SSAValue && value.id in found
    while count < length(found)
        count = length(found)
        for block in ir.cfg.blocks, i in block.stmts
            code = ir.stmts.stmt[i]
            (code isa Core.PhiNode ? length(code.edges) < length(block.preds) ||
                                     any(k -> !isassigned(code.values, k) || is_found(code.values[k]), eachindex(code.values)) :
             code isa Core.PiNode ? is_found(code.val) : code isa Core.PhiCNode || is_found(code)) && push!(found, i)
        end
    end
    return found
end

## Rewriting

"A place for new statements."
struct Position
    statement::Int
    is_after::Bool
end

function end_of(ir::Compiler.IRCode, block::Integer)
    i = last(ir.cfg.blocks[block].stmts)
    return Position(i, !(ir.stmts.stmt[i] isa Union{Core.GotoNode,Core.GotoIfNot,Core.ReturnNode,Core.EnterNode}))
end

insert_at!(ir::Compiler.IRCode, at::Position, code::Expr, @nospecialize(type)) =
    Compiler.insert_node!(ir, Core.SSAValue(at.statement), Compiler.NewInstruction(code, type), at.is_after)

call_heap!(ir::Compiler.IRCode, at::Position, name::String, result::Type, types::Core.SimpleVector, @nospecialize(operands...)) =
    insert_at!(ir, at, Expr(:foreigncall, "extern $name", result, types, 0, QuoteNode(:llvmcall), operands...), result)

"Inserts what reads each `Memory` that `value` leads to, and returns those."
function read_temporaries!(lifetimes::Lifetimes, ir::Compiler.IRCode, at::Position, @nospecialize(value))
    found = Any[]
    for path in paths_in(lifetimes, type_in(ir, value))
        part, T = value, type_in(ir, value)
        for i in path
            T = fieldtype(T, i)
            part = insert_at!(ir, at, Expr(:call, getfield, part, i), T)
        end
        push!(found, part)
    end
    return found
end

"Gives each call the type that its callee follows. Inference leaves it wider in a cycle, or if the result is not used."
function narrow_results!(lifetimes::Lifetimes, ir::Compiler.IRCode)
    for i in 1:length(ir.stmts)
        callee, Result = callee_of(ir.stmts.stmt[i]), Compiler.widenconst(ir.stmts.type[i])
        haskey(lifetimes.code, callee) && is_followed(lifetimes, callee.rettype) && Result !== callee.rettype && Result !== Union{} &&
            (ir.stmts.type[i] = callee.rettype)
    end
end

function pin_escapes!(lifetimes::Lifetimes, instance::CodeInstance, undefined::BitSet)
    ir = lifetimes.code[instance]
    # A value that may be undefined has had its own sources pinned.
    is_tracked(@nospecialize(value)) =
        (value isa Core.Argument || value isa Core.SSAValue && !(value.id in undefined)) && is_followed(lifetimes, type_in(ir, value))
    pin!(at::Position, @nospecialize(value)) =
        foreach(memory -> call_heap!(ir, at, "ligase_pin", Cvoid, Core.svec(Any), memory), read_temporaries!(lifetimes, ir, at, value))
    for i in 1:length(ir.stmts)
        code, Result, before = ir.stmts.stmt[i], Compiler.widenconst(ir.stmts.type[i]), Position(i, false)
        if code isa Expr
            for (k, value) in enumerate(code.args)
                is_tracked(value) && !is_followed_through(lifetimes, ir, code, k, type_in(ir, value), Result) && pin!(before, value)
            end
            allocates_temporary(code) && (ir.stmts.stmt[i] = Expr(:foreigncall, "extern ligase_new_temporary", code.args[2:end]...))
        elseif code isa Core.PhiNode
            for (k, edge) in enumerate(code.edges)
                isassigned(code.values, k) && is_tracked(code.values[k]) && (i in undefined || type_in(ir, code.values[k]) !== Result) &&
                    pin!(end_of(ir, edge), code.values[k])
            end
        else
            value = code isa Union{Core.PiNode,Core.ReturnNode,Core.UpsilonNode} ? (isdefined(code, :val) ? code.val : nothing) :
                    code isa Core.EnterNode ? (isdefined(code, :scope) ? code.scope : nothing) : code
            Goal = code isa Core.ReturnNode ? instance.rettype : code isa Union{Core.UpsilonNode,Core.EnterNode} ? Any : Result
            is_tracked(value) && type_in(ir, value) !== Goal && pin!(before, value)
        end
    end
end

"The blocks of the natural loop that starts at `head`, which are none if no loop does."
function loop_at(ir::Compiler.IRCode, dominators::Compiler.DomTree, head::Int)
    pending = filter(block -> block != 0 && Compiler.dominates(dominators, head, block), ir.cfg.blocks[head].preds)
    blocks = isempty(pending) ? BitSet() : BitSet(head)
    while !isempty(pending)
        block = pop!(pending)
        block == 0 || in!(block, blocks) || append!(pending, ir.cfg.blocks[block].preds)
    end
    return blocks
end

function sweep_loops!(lifetimes::Lifetimes, ir::Compiler.IRCode, allocating::Base.IdSet{Any}, undefined::BitSet)
    dominators = Compiler.construct_domtree(ir.cfg.blocks)
    allocates = [any(i -> may_allocate(ir.stmts.stmt[i], allocating), block.stmts) for block in ir.cfg.blocks]
    for (head, block) in enumerate(ir.cfg.blocks)
        # All that is defined outside the loop and used in it comes before the end of this block.
        outside = dominators.idoms_bb[head]
        outside != 0 && any(member -> allocates[member], loop_at(ir, dominators, head)) || continue
        mark = call_heap!(ir, end_of(ir, outside), "ligase_mark", Int, Core.svec())
        phis = filter(i -> ir.stmts.stmt[i] isa Union{Core.PhiNode,Core.PhiCNode}, block.stmts)
        start = isempty(phis) ? Position(first(block.stmts), false) : Position(last(phis), true)
        for i in setdiff(phis, undefined), memory in read_temporaries!(lifetimes, ir, start, Core.SSAValue(i))
            call_heap!(ir, start, "ligase_spare", Cvoid, Core.svec(Any, Int), memory, mark)
        end
        call_heap!(ir, start, "ligase_sweep", Cvoid, Core.svec(Int), mark)
    end
end

"An inner derivative has a tape of its own, which may end before the temporaries whose shadows are on it."
is_inner_root(instance::CodeInstance) = Compiler.get_ci_mi(instance).def.name in (:ligase_reverse_root, :ligase_forward_root)

"Rewrites the code that `reachable_code` gives, if a loop of it allocates."
function follow_temporaries!(code::Vector{Any})
    allocating = allocating_instances(code)
    instances, sources = Vector{CodeInstance}(code[1:2:end]), Vector{CodeInfo}(code[2:2:end])
    has_loop = [has_allocating_loop(source, allocating) for source in sources]
    any(has_loop) && !any(is_inner_root, instances) || return code
    lifetimes = Lifetimes(IdDict{CodeInstance,Compiler.IRCode}(), IdDict{Any,Vector{FieldPath}}())
    for (instance, source) in zip(instances, sources)
        lifetimes.code[instance] = Compiler.inflate_ir(source, Compiler.get_ci_mi(instance))
    end
    for (k, instance) in enumerate(instances)
        ir, source = lifetimes.code[instance], sources[k]
        undefined = undefined_values(ir)
        narrow_results!(lifetimes, ir)
        has_loop[k] && sweep_loops!(lifetimes, ir, allocating, undefined)
        pin_escapes!(lifetimes, instance, undefined)
        isempty(ir.new_nodes.stmts) && !(instance in allocating) && continue
        source.slottypes, ir.debuginfo.def = copy(ir.argtypes), source.debuginfo.def
        code[2k] = Compiler.ir_to_codeinf!(source, Compiler.compact!(ir))
    end
    return code
end
