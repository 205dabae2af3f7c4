# Atomic operations, on one thread.

mutable struct Shared
    @atomic real::Float64
    @atomic complex::ComplexF64
    @atomic vector::Vector{Float64}
end

function exchanges(x::Vector{Float64})
    cell = Threads.Atomic{Float64}(x[3])
    a = Threads.atomic_sub!(cell, x[1]^2)
    b = Threads.atomic_xchg!(cell, x[2] * a)
    c = Threads.atomic_max!(cell, x[1])
    d = Threads.atomic_min!(cell, x[3] * x[1])
    e = Threads.atomic_cas!(cell, cell[], b * x[2])
    failed = Threads.atomic_cas!(cell, -1.0, x[1])
    return a, b, c, d, e, failed, cell[]
end

function updates(x::Vector{Float64})
    s = Shared(x[1], x[2], x)
    @atomic s.real += x[2]^2
    @atomic s.real max x[3]
    old = @atomicswap s.real = x[1] * x[3]
    replaced = @atomicreplace s.real (@atomic s.real) => old * x[2]
    @atomic s.complex *= x[1] + im
    @atomic s.vector = 2x
    return old, replaced.old, (@atomic s.real), (@atomic s.complex), (@atomic s.vector)
end

const TOTAL = Threads.Atomic{Float64}(0.0)

@derivatives (x=[0.7, 1.3, 2.1],) begin
    (total = Threads.Atomic{Float64}(0.0); Threads.atomic_add!(total, x[1]^2); total[] + x[2])
    (TOTAL[] = x[2]; Threads.atomic_add!(TOTAL, x[1]^2); TOTAL[])
    exchanges(x)
    updates(x)
    (cells = AtomicMemory{Float64}(undef, 1); @atomic cells[1] = x[1]; @atomic cells[1] *= x[2]; @atomic cells[1])
end
