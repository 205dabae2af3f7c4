# The collector is off while a derivative runs, because it cannot see the references on the tape.
#
# It is off for all threads as long as it is off for one. So when a collection falls due, new calls
# wait for those under way to end, or else calls that always overlap would fill the memory.

"How long a call waits for the others, in seconds. They may be waiting for it."
const PATIENCE = 2.0

mutable struct Pause
    "The tasks in a derivative, once for each call."
    const tasks::Vector{Task}
    "The threads on which the collector was on before."
    const threads::Vector{Int}
    is_draining::Bool
end

const PAUSE = Base.Lockable(Pause([], [], false), Threads.SpinLock())

function try_to_pause(is_impatient::Bool)
    @lock PAUSE begin
        pause = PAUSE[]
        pause.is_draining &= !is_impatient
        pause.is_draining && !(current_task() in pause.tasks) && return false
        push!(pause.tasks, current_task())
        GC.enable(false) && push!(pause.threads, Threads.threadid())
    end
    return true
end

function pause_collector()
    try_to_pause(false) && return
    start = time()
    while !try_to_pause(time() - start > PATIENCE)
        time() - start < 0.01 ? yield() : sleep(0.001)
    end
end

function resume_collector()
    thread = Threads.threadid()
    must_collect = @lock PAUSE begin
        pause = PAUSE[]
        deleteat!(pause.tasks, findlast(==(current_task()), pause.tasks)::Int)
        pause.is_draining |= is_collection_overdue()
        if thread in pause.threads && !any(task -> Threads.threadid(task) == thread, pause.tasks)
            filter!(!=(thread), pause.threads)
            GC.enable(true)
        end
        pause.is_draining && isempty(pause.tasks)
    end
    must_collect || return
    collect_now()
    @lock PAUSE PAUSE[].is_draining = false
    return
end

"Runs `f` on this thread alone, and with no collection."
function without_collector(f::F) where {F}
    was_pinned = pin_task(true)
    try
        pause_collector()
        try
            return f()
        finally
            resume_collector()
        end
    finally
        pin_task(was_pinned)
    end
end
