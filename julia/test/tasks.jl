# Tasks on active data.

spawned_sum(x::Vector) = sum(fetch, [Threads.@spawn x[i]^2 * x[1] for i in eachindex(x)])

function synced_writes(x::Vector)
    y = zeros(3)
    @sync for i in 1:3
        Threads.@spawn y[i] = x[i] * x[1]
    end
    return y
end

"A task of `@async` starts only once its parent waits, and after those that were scheduled before it."
function in_order(x::Vector)
    y = copy(x)
    early = @async y[1] *= y[2]
    late = @async y[1] += y[3]^2
    y[2] = x[3] * x[1]
    wait(late)
    return y[1], fetch(early)
end

function dependent(x::Vector)
    parent = Threads.@spawn x[1] * fetch(Threads.@spawn x[2] * x[3])
    return fetch(Threads.@spawn fetch(parent)^2)
end

function recovered(x::Vector)
    try
        return fetch(Threads.@spawn throw(DomainError(x[1] * x[2])))
    catch e
        return (e::TaskFailedException).task.exception.val * x[3]
    end
end

function under_lock(x::Vector)
    guard, y = ReentrantLock(), copy(x)
    lock(guard)
    task = Threads.@spawn @lock guard y[1] * y[2]
    y[1] *= x[3]
    unlock(guard)
    return fetch(task)
end

@derivatives (x=[0.7, 1.3, 2.1],) begin
    spawned_sum(x)
    synced_writes(x)
    in_order(x)
    dependent(x)
    recovered(x)
    under_lock(x)
end

@testset "a Hessian through tasks" begin
    cube(a::Float64) = a * fetch(Threads.@spawn a^2)::Float64
    @test hessian(cube, 2.0) == 12
end

const SCALE = Base.ScopedValues.ScopedValue(5.0)

function awkward(case::Symbol, a::Float64)
    case == :drawn && return rand() * a + fetch(Threads.@spawn rand() * a)::Float64 + rand() * a
    case == :stored && return fetch(Threads.@spawn haskey(task_local_storage(), :parent) ? a : 2a)::Float64
    case == :scoped && return fetch(Base.ScopedValues.with(() -> Threads.@spawn(SCALE[] * a), SCALE => 3a))::Float64 + SCALE[] * a
    case == :thrown && return fetch(Threads.@spawn sqrt(-a))::Float64
    case == :bounds && return fetch(Threads.@spawn [a][2])::Float64
    case == :synced && return @sync (Threads.@spawn sqrt(-a); a)
    case == :forgotten && return (Threads.@spawn 2a; a)
    case == :locked && return (guard = ReentrantLock(); @lock guard fetch(Threads.@spawn @lock guard 2a)::Float64)
    event = Base.Event()
    task = Threads.@spawn (wait(event); 2a)
    wait(Threads.@spawn a)
    notify(event)
    return fetch(task)::Float64
end

@testset "tasks keep their own state, and none can hang" begin
    slope(case::Symbol) = gradient(Reverse, awkward, Const(case), 1.0)[2]
    expected = (Random.seed!(2); awkward(:drawn, 1.0))
    @test (Random.seed!(2); slope(:drawn)) ≈ expected
    storage = task_local_storage()
    @test task_local_storage(() -> slope(:stored), :parent, true) == 2
    @test slope(:scoped) == 11
    @test (@test_throws TaskFailedException slope(:thrown)).value.task.exception isa DomainError
    @test (@test_throws TaskFailedException slope(:bounds)).value.task.exception isa BoundsError
    @test_throws CompositeException slope(:synced)
    @test occursin("wait for that task", refusal_of(() -> slope(:forgotten)))
    @test occursin("one after another", refusal_of(() -> slope(:locked)))
    @test_throws DifferentiationError slope(:event)
    @test task_local_storage() === storage
    @test fetch(Threads.@spawn 1) == 1
end
