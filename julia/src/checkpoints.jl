# Loops whose steps the reverse sweep runs again, instead of keeping their tapes.
#
# The plugin's own checkpoints do that, and find by themselves what the steps write. But nothing that a step
# allocates may outlive it, since `heap.c` gives that memory to the next. So the state is copied in and out.

mutable struct Loop{F,S}
    const step::F
    state::S
    "How many steps of other loops it is inside."
    depth::Int
end

changed_state(old::Any, new::Any) = throw(ArgumentError(
    "a step of a checkpointed loop has got $(describe(old)) in its state, and returned $(describe(new)); types and sizes must stay the same"))

"A value like `new`, made of the mutable parts of `old`. The two share none."
overwrite!(old::Any, new::Any) = changed_state(old, new)
function overwrite!(old::T, new::T) where {T<:Dense}
    size(old) == size(new) || changed_state(old, new)
    return isbitstype(eltype(T)) ? copyto!(old, new) : map!(overwrite!, old, old, new)
end
@generated function overwrite!(old::T, new::T) where {T}
    (isbitstype(T) || T <: Sealed) && return :new
    fields = [:(overwrite!(getfield(old, $i), getfield(new, $i))) for i in 1:fieldcount(T)]
    ismutabletype(T) || return Expr(:new, T, fields...)
    is_in_place(i::Int) = ismutabletype(fieldtype(T, i)) && !(fieldtype(T, i) <: Sealed)
    any(i -> isconst(T, i) && !is_in_place(i), 1:fieldcount(T)) &&
        return :(throw(ArgumentError(lazy"the state of a checkpointed loop cannot hold a $T, which has a constant field; capture it instead")))
    return Expr(:block, (is_in_place(i) ? field : :(setfield!(old, $i, $field)) for (i, field) in enumerate(fields))..., :old)
end

advance!(loop::Loop, k::Int) = (loop.state = overwrite!(loop.state, loop.step(copy_tree(loop.state), k)); nothing)

"""
Runs the step that follows `done` others. `lib/Julia/Checkpoints.cpp` makes a whole loop of each call of this,
which gives the numbers of steps and of snapshots.
"""
Base.@constprop :none @noinline function ligase_step(loop::Loop, done::Int, ::Int)
    ccall("extern ligase_begin_step", llvmcall, Cvoid, (Int, Any, Cint), loop.depth, typeof(loop), 1)
    return advance!(loop, done + 1)
end

run_steps!(loop::Loop, steps::Int, ::Int) = foreach(k -> advance!(loop, k), 1:steps)

@overlay function run_steps!(loop::Loop, steps::Int, snapshots::Int)
    loop.depth = ccall("extern ligase_step_depth", llvmcall, Int, ())
    steps > 0 && ligase_step(loop, steps, snapshots)
    return nothing
end

"The plugin takes a negative number for a limit in bytes."
snapshots_for_plugin(::Nothing, ::Nothing) = 100
snapshots_for_plugin(snapshots::Integer, ::Nothing) =
    snapshots >= 1 ? Int(snapshots) : throw(ArgumentError(lazy"a checkpointed loop needs at least 1 snapshot, and not $snapshots"))
snapshots_for_plugin(::Nothing, memory::Integer) =
    memory >= 1 ? -Int(memory) : throw(ArgumentError(lazy"the memory of a checkpointed loop is a positive number of bytes, and not $memory"))
snapshots_for_plugin(::Integer, ::Integer) = throw(ArgumentError("a checkpointed loop takes snapshots or memory, but not both"))

"""
    checkpointed(step, state, steps; snapshots=100)
    checkpointed(step, state, steps; memory)

The state after `state = step(state, k)` for each `k` in `1:steps`. Reverse mode keeps the tape of one step and
at most `snapshots` copies of what the steps write, and runs steps again from those. With `memory` it keeps as many
as fit, beside that tape, into so many bytes.

The state is a number, or an array, a tuple or a struct of such values, whose types and sizes stay the same. Each
step gets a copy of it, in a plain call too. A step may draw random numbers and write to what it captures.
"""
function checkpointed(step::F, state::S, steps::Integer; snapshots::Union{Integer,Nothing}=nothing,
                      memory::Union{Integer,Nothing}=nothing) where {F,S}
    room = snapshots_for_plugin(snapshots, memory)
    loop = Loop{F,S}(step, copy_tree(state), 0)
    run_steps!(loop, Int(steps), room)
    return loop.state
end
