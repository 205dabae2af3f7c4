# Locks, tasks and atomics in differentiated code.
#
# A derivative has one tape, and so one thread of control. The tasks of an open derivative therefore take
# *turns* in the caller's task: each runs from start to end once something waits for a task, much as
# it would if Julia had one thread. A task that would have to stop half-way is refused.
#
# In a closed derivative no task can reach active data, and Julia itself runs the scheduler. Any other task
# may read what is not local to the call, so waiting for one is refused if that is active.

@inline assume_nothing_shared() = ccall("extern ligase_doubt_outside_task", llvmcall, Cvoid, (UInt64,), OUTSIDE)

"`observe(f, current_monitor(), x)` without a list of the arguments, which would take an open derivative long to compile."
@inline consult(f::Function, x::Any) = ccall("extern ligase_consult", llvmcall, Any, (Any, Any), f, x)

const TASKS_ALTERNATE = "a task waits for the task that runs it, or for a lock that this one holds, and differentiated tasks run " *
                        "one after another; release the lock first, or start the task once it has all that it needs"

## Turns

running_task(monitor::Monitor) = isempty(monitor.turns) ? current_task() : last(monitor.turns).task

"Gives the caller's task the generator and the storage of `task`."
function begin_turn!(monitor::Monitor, task::Task=Task(Returns(nothing)))
    push!(monitor.turns, Turn(task, task_generator(), swap_task_storage!(Base.get_task_tls(task))))
    return set_task_generator!(task_generator(task))
end

function end_turn!(monitor::Monitor)
    (; task, generator, storage) = pop!(monitor.turns)
    task.storage = swap_task_storage!(storage)
    return set_task_generator!(generator)
end

"Ends the turn of a task that has its result. The shares of a threaded loop that an exception has left end too."
function finish_task!(monitor::Monitor, task::Task, has_failed::Bool=false)
    foreach(_ -> end_turn!(monitor), findlast(turn -> turn.task === task, monitor.turns)::Int:length(monitor.turns))
    return mark_done!(task, has_failed)
end
fail_task!(monitor::Monitor, task::Task) = finish_task!(monitor, task, true)

"""
Ends all turns after an exception that has passed the handlers of differentiated code. Returns what
those who wait for the tasks would throw.
"""
function abandon_turns!(monitor::Monitor, @nospecialize(e))
    monitor.open_tries -= monitor.parts.relays
    while !isempty(monitor.turns)
        task = running_task(monitor)
        end_turn!(monitor)
        haskey(monitor.tasks, task) || continue
        task.result = e
        mark_done!(task, true)
        monitor.open_tries -= 1
        e isa Union{DifferentiationError,InterruptException} || (e = TaskFailedException(task))
    end
    for task in monitor.pending
        task.result = e
        mark_done!(task, true)
    end
    return e
end

# The shares of a threaded loop run in turn, which is one of the orders that it allows.
@overlay function Threads.threading_run(share::F, ::Bool) where {F}
    for k in 1:observe(Threads.threadpoolsize)::Int
        observe(begin_turn!, current_monitor())
        share(k)
        observe(end_turn!, current_monitor())
    end
    return nothing
end

## Starting a task

function new_task!(monitor::Monitor, stack_bytes::Int)
    task = Task(Returns(nothing), stack_bytes)
    monitor.tasks[task] = false
    return task
end

"A closed derivative has a guard for a dynamic call of this. If that could refuse, the derivative is compiled again, open."
may_become_task(@nospecialize(f)) = nothing

# The plugin must see the function and the scope being stored, to find their shadows again.
@overlay @inline function Core.Task(f::Any, stack_bytes::Int=0)
    if !is_open()
        Base.inferencebarrier(may_become_task)(f)
        return Core._Task(f, stack_bytes, Base.ThreadSynchronizer())
    end
    task = consult(new_task!, stack_bytes)::Task
    task.code = f
    swap_task_scope!(task, task_scope(current_task()))
    return task
end

function enqueue!(monitor::Monitor, task::Task)
    haskey(monitor.tasks, task) || return Base.enq_work(task)
    monitor.tasks[task] && error("schedule: Task not runnable")
    monitor.tasks[task] = true
    push!(monitor.pending, task)
    return task
end

@overlay Base.enq_work(task::Task) = consult(enqueue!, task)::Task

has_started(monitor::Monitor, task::Task) =
    haskey(monitor.tasks, task) ? istaskdone(task) || any(turn -> turn.task === task, monitor.turns) : istaskstarted(task)

@overlay Base.istaskstarted(task::Task) = consult(has_started, task)::Bool
@overlay Base.errormonitor(task::Task) = observe(errormonitor, task)::Task

## Waiting for one

"""
Begins the turn of the next task to run before a wait for `awaited` ends, and returns it. The function itself lets all run.
A task lets only those of `@async` go first, which keep their order, since any other might wait for that task.
"""
function next_turn!(monitor::Monitor, awaited::Task)
    k = findfirst(task -> isempty(monitor.turns) || task.sticky || task === awaited, monitor.pending)
    k === nothing && return istaskdone(awaited) ? nothing : refuse(TASKS_ALTERNATE)
    task = popat!(monitor.pending, k)
    begin_turn!(monitor, task)
    return task
end

@noinline function take_turn(task::Task)
    scope, has_failed = swap_task_scope!(current_task(), task_scope(task)), false
    try
        task.result = is_interrupted(task) ? throw(task.result) : task.code()
    catch e
        task.result, has_failed = e, true
    end
    swap_task_scope!(current_task(), scope)
    consult(has_failed ? fail_task! : finish_task!, task)
    return nothing
end

is_own_task(monitor::Monitor, task::Task) = haskey(monitor.tasks, task)
has_ended(::Monitor, task::Task) = istaskdone(task)
wait_in_julia(::Monitor, task::Task) = Base._wait(task)

@overlay @noinline function Base._wait(awaited::Task)
    # A closed derivative asks too, since a refusal that is certain would end its compilation before it can be opened.
    if !consult(is_own_task, awaited)::Bool
        assume_nothing_shared()
        consult(wait_in_julia, awaited)
    elseif is_open() && !consult(has_ended, awaited)::Bool
        while (task = consult(next_turn!, awaited)::Union{Task,Nothing}) !== nothing
            take_turn(task)
        end
    end
    return nothing
end

# The channel of a `@sync` block holds only tasks, whose shadows are found by their addresses. So Julia can keep it.

new_channel(::Monitor, size::Float64) = Channel(size)
@overlay Base.Channel(size::Float64) = is_open() ? consult(new_channel, size)::Channel{Any} : Channel{Any}(size)

is_list_of_tasks(monitor::Monitor, c::Channel{Any}) =
    c.sz_max == typemax(Int) && rank_of(update!(monitor), c) == 0 && @lock c isempty(c.data) || last(c.data) isa Task
put_task!(monitor::Monitor, (c, task)::Pair{Channel{Any},Task}) = attempt(monitor, put!, c, task)

@overlay function Base.put!(c::Channel{Any}, task::Task)
    is_open() || return original(put!, c, task)
    consult(is_list_of_tasks, c)::Bool || assume_nothing_shared()
    return rethrow_if_thrown(consult(put_task!, c => task))::Task
end

"The first that a `@sync` block has yet to wait for, or `nothing`. Its tasks may add more."
next_awaited(::Monitor, block::Channel{Any}) =
    @lock block (k = findfirst(x -> !(x isa Task && istaskdone(x)), block.data); k === nothing ? nothing : block.data[k])

end_sync(monitor::Monitor, block::Channel{Any}) = attempt(monitor, Base.sync_end, block)

# Once all tasks have ended, Julia has only to collect their failures.
@overlay function Base.sync_end(block::Channel{Any})
    while (awaited = consult(next_awaited, block)) isa Task
        Base._wait(awaited)
    end
    awaited === nothing || assume_nothing_shared()
    return rethrow_if_thrown(consult(end_sync, block))::Nothing
end

@overlay function Base._wait_multiple(tasks::Vector{Task}, throws::Bool=false, wants_all::Bool=false, fails_fast::Bool=false)
    is_open() ? foreach(Base._wait, tasks) : isempty(tasks) || assume_nothing_shared()
    return observe_throwing(Base._wait_multiple, tasks, throws, wants_all, fails_fast)::NTuple{2,Vector{Task}}
end

is_spawned(monitor::Monitor, task::Task) = !task.sticky && task in monitor.pending

# A spawned task may end at any time, and a loop that polls it would never end otherwise.
@overlay function Base.istaskdone(task::Task)
    is_open() && consult(is_spawned, task)::Bool && Base._wait(task)
    return consult(has_ended, task)::Bool
end

# A refusal must come before the task has joined the queue, where it would stay.
@overlay Base._wait2(c::Base.GenericCondition, waiter::Task, is_first::Bool) =
    (assume_nothing_shared(); original(Base._wait2, c, waiter, is_first))
@overlay Base._wait2(task::Task, waiter::Task) = (is_open() && assume_nothing_shared(); original(Base._wait2, task, waiter))

@overlay Base.wait() = (assume_nothing_shared(); observe(wait))
@overlay Base.yield() = (assume_nothing_shared(); observe(yield))
@overlay Base.sleep(seconds::Real) = (assume_nothing_shared(); observe(sleep, seconds); nothing)

@overlay function Base.take!(c::Channel)
    assume_nothing_shared()
    observe(make_unrepeatable!, current_monitor())
    return Base.isbuffered(c) ? Base.take_buffered(c) : Base.take_unbuffered(c)
end

has_tasks(monitor::Monitor) = !(isempty(monitor.pending) && isempty(monitor.turns))

"Refuses a call that Julia is to run, if it may wait for a task that has its turn later."
function check_no_wait(monitor::Monitor, call::Vector{Any})
    may_wait(@nospecialize(x)) = x isa Waiting || x isa Base.AbstractLock && is_held_elsewhere(monitor, x)
    any_reachable(may_wait, call; through_code=true) &&
        refuse("a function that has a rule or is inactive may wait for a task of the differentiated function; wait outside it")
    return nothing
end

## Locks

is_held_elsewhere(monitor::Monitor, l::Base.AbstractLock) =
    any(((held, holder),) -> held === l && holder !== running_task(monitor), monitor.locks)

# No `finally` runs after an exception, so the monitor notes what `call_derivative` must then unlock.
function acquire!(monitor::Monitor, l::Base.AbstractLock, must_wait::Bool=true)
    is_held_elsewhere(monitor, l) && refuse(TASKS_ALTERNATE)
    return (must_wait ? (lock(l); true) : trylock(l)) && (push!(monitor.locks, l => running_task(monitor)); true)
end
try_to_acquire!(monitor::Monitor, l::Base.AbstractLock) = acquire!(monitor, l, false)

function release!(monitor::Monitor, l::Base.AbstractLock)
    held = findlast(other -> first(other) === l, monitor.locks)
    held === nothing || deleteat!(monitor.locks, held)
    return unlock(l)
end

const Mutex = Union{ReentrantLock,Threads.SpinLock}

@overlay Base.lock(l::Mutex) = (consult(acquire!, l); nothing)
@overlay Base.trylock(l::Mutex) = consult(try_to_acquire!, l)::Bool
@overlay Base.unlock(l::Mutex) = (consult(release!, l); nothing)

## Atomics

# Julia would retry a comparison of bits. As one instruction, the sum needs no order in reverse mode.
for (T, type) in (Float32 => "float", Float64 => "double"), name in (:add, :sub)
    ir = "%old = atomicrmw f$name ptr %0, $type %1 acq_rel\nret $type %old"
    @eval @overlay Threads.$(Symbol(:atomic_, name, :!))(total::Threads.Atomic{$T}, term::$T) =
        GC.@preserve total Base.llvmcall($ir, $T, Tuple{Ptr{$T},$T}, Base.unsafe_convert(Ptr{$T}, total), term)
end
