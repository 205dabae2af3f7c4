# Locks, tasks and atomics in differentiated code.
#
# Julia itself runs the scheduler. A task that the function starts is guarded as it is made. Any
# other may read what is not local to the call, so waiting for one is refused if that is active.

@inline assume_nothing_shared() = ccall("extern ligase_doubt_outside_task", llvmcall, Cvoid, (UInt64,), OUTSIDE)

# No `finally` runs after an exception, so the monitor notes what `call_derivative` must then unlock.
acquire!(monitor::Monitor, l::ReentrantLock, must_wait::Bool) =
    (must_wait ? (lock(l); true) : trylock(l)) && (push!(monitor.locks, l); true)

function release!(monitor::Monitor, l::ReentrantLock)
    held = findlast(other -> other === l, monitor.locks)
    held === nothing || deleteat!(monitor.locks, held)
    return unlock(l)
end

@overlay Base.lock(l::ReentrantLock) = (observe(acquire!, current_monitor(), l, true); nothing)
@overlay Base.trylock(l::ReentrantLock) = observe(acquire!, current_monitor(), l, false)::Bool
@overlay Base.unlock(l::ReentrantLock) = (observe(release!, current_monitor(), l); nothing)

@overlay Base.enq_work(t::Task) = observe(Base.enq_work, t)::Task

@overlay Base.wait() = (assume_nothing_shared(); observe(wait))
@overlay Base._wait(t::Task) = (assume_nothing_shared(); observe(Base._wait, t); nothing)
@overlay Base.yield() = (assume_nothing_shared(); observe(yield))
@overlay Base.sleep(seconds::Real) = (assume_nothing_shared(); observe(sleep, seconds); nothing)

@overlay function Base.take!(c::Channel)
    assume_nothing_shared()
    observe(make_unrepeatable!, current_monitor())
    return Base.isbuffered(c) ? Base.take_buffered(c) : Base.take_unbuffered(c)
end

# Julia would retry a comparison of bits. As one instruction, the sum needs no order in reverse mode.
for (T, type) in (Float32 => "float", Float64 => "double"), name in (:add, :sub)
    ir = "%old = atomicrmw f$name ptr %0, $type %1 acq_rel\nret $type %old"
    @eval @overlay Threads.$(Symbol(:atomic_, name, :!))(total::Threads.Atomic{$T}, term::$T) =
        GC.@preserve total Base.llvmcall($ir, $T, Tuple{Ptr{$T},$T}, Base.unsafe_convert(Ptr{$T}, total), term)
end

"Gives the running task the generator and the empty storage that a new one would have."
function enter_task!(monitor::Monitor)
    child = task_generator(Task(Returns(nothing)))
    push!(monitor.outer_tasks, (task_generator(), swap_task_storage!(nothing)))
    return set_task_generator!(child)
end

function leave_task!(monitor::Monitor)
    generator, storage = pop!(monitor.outer_tasks)
    swap_task_storage!(storage)
    return set_task_generator!(generator)
end

# The shares of a threaded loop run in turn, which is one of the orders that it allows.
@overlay function Threads.threading_run(share::F, ::Bool) where {F}
    for k in 1:observe(Threads.threadpoolsize)::Int
        observe(enter_task!, current_monitor())
        share(k)
        observe(leave_task!, current_monitor())
    end
    return nothing
end
