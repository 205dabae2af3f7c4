# Dense operations that differentiated code does in its own way, and arguments that are made of many arrays.

@testset "products and sums of order $n, $T" for (n, T) in ((2, ComplexF64), (3, Float64))
    @derivatives (A = randn(T, n, n), B = randn(T, n, n)) begin
        A * B - A' * B
        A * B' + transpose(A) * B
        A .* B[:, 1] .+ 1
    end
end

@testset "they have the values of a plain call" begin
    A, B = randn(3, 3), randn(3, 3)
    f(A, B) = (A' * B - A) + B .* dot(A, B)
    @test autodiff(ForwardWithPrimal, f, Duplicated(A, copy(B)), Const(B))[2] == f(A, B)
    @test_throws DimensionMismatch gradient(Reverse, (x, y) -> sum(x + y), ones(2), ones(1))
end

@testset "whole powers, $T" for T in (Float32, Float64)
    for x in T[0, 1, -1, 0.3, -1.7, 1e-20, 1e12], n in (-3, -1, 0, 1, 2, 3, 5, 40, 2000)
        iszero(x) && n < 0 && continue
        exact = n == 0 ? zero(T) : T(n * big(x)^(n - 1))
        (; derivs, val) = gradient(ReverseWithPrimal, ^, x, Const(n))
        @test val ≈ x^n rtol = 2eps(T)
        @test derivs[1] ≈ exact rtol = 4eps(T) atol = floatmin(T)
    end
    @test gradient(Forward, ^, T(1.5), Const(5))[1] ≈ 5 * 1.5^4
    @test hessian(x -> x^5, T(1.5)) ≈ 20 * 1.5^3
end

@testset "many small arrays" begin
    squares(list) = sum(v -> sum(abs2, v), list)
    list = [randn(3) for _ in 1:300]
    @test gradient(Reverse, squares, list)[1] == 2list
    # One with room to grow, one that is empty, and one that wraps other memory.
    storage = [4.0, 5.0]
    push!(list, sizehint!([1.0], 100), Float64[], unsafe_wrap(Array, pointer(storage), 2))
    @test GC.@preserve(storage, gradient(Reverse, squares, list)[1]) == 2list
    @test gradient(Reverse, squares, list[1:end-1])[1] == 2list[1:end-1]
    twice = gradient(Reverse, squares, [list[1], list[2], list[1]])[1]
    @test twice == [4list[1], 2list[2], 4list[1]] && twice[1] === twice[3]

    function rearranged(list)
        push!(list[1], list[2][1])
        list[2] = list[1]
        return squares(list)
    end
    @test gradient(Reverse, rearranged, [[1.0], [3.0]])[1] == [[4], [12]]
    shadows = [[1.0], [1.0]]
    autodiff(Reverse, squares, Duplicated([[1.0], [3.0]], shadows))
    @test shadows == [[3], [7]]
    table = [fill(k, 1, 2) for k in 1.0:3.0]
    popfirst!(table)
    @test gradient(Reverse, t -> squares(push!(t.table, t.a * t.table[1])), (; table, a=2.0))[1] == (table=[[20 20], [6 6]], a=32)
    @test_throws DimensionMismatch autodiff(Reverse, squares, Duplicated([[1.0], [3.0]], [[1.0], zeros(2)]))
    direction = [1.0]
    doubling(list) = (list[1][1] *= 2; squares(list))
    @test occursin("reach twice", refusal_of(() -> hvp(doubling, [[1.0], [3.0]], [direction, direction])))
    # A constant that wraps an active array is a second route to it.
    written(list, alias) = (alias[1] = 0; squares(list))
    @test occursin("reach twice", refusal_of(() -> gradient(Reverse, written, [storage], Const(unsafe_wrap(Array, pointer(storage), 2)))))
end

@testset "the columns of a Hessian" begin
    f(x) = sum(abs2, reshape(x, 2, 2) * x[1:2])
    x = [1.0, 2, 3, 4]
    @test hessian(f, x) ≈ stack(k -> differences(y -> gradient(Reverse, f, y)[1], (x,), (k,)), onehot(x))
    @test hessian(prod, x; chunk=Val(3)) == [i == j ? 0 : 24 / (i * j) for i in 1:4, j in 1:4]
end

@testset "arrays that wrap a pointer" begin
    @derivatives (x=[0.7, 1.3, 2.1, 0.4],) begin
        GC.@preserve x (A = unsafe_wrap(Array, pointer(x), (2, 2)); A * A)
        (y = copy(x); GC.@preserve y unsafe_wrap(Vector{Float64}, pointer(y, 2), 2; own=false) .*= x[1]; y)
        GC.@preserve x prod(unsafe_wrap(Memory{Float64}, pointer(x, 2), 3))
        GC.@preserve x push!(unsafe_wrap(Array, Ptr{ComplexF64}(pointer(x)), 1), x[4]) .^ 2
    end
    window(x::Vector) = unsafe_wrap(Array, pointer(x, 2), 2)
    untyped(x::Vector) = (y = x .^ 2; GC.@preserve y invokelatest(prod, window(y)))
    @test hvp(untyped, [1.0, 2.0, 3.0], [0.0, 1.0, 0.0]) == [0, 18, 24]
    function stepped(a::Real)
        step(y::Vector, ::Int) = (GC.@preserve y window(y) .*= a; y .+ [1.0, 1.0, 1.0])
        return sum(checkpointed(step, [1.0, 1.0, 1.0], 20; snapshots=3))
    end
    @test gradient(Reverse, stepped, 0.9)[1] ≈ differences(stepped, (0.9,), (1.0,))
    @test_throws "not properly aligned" gradient(Reverse, x -> sum(unsafe_wrap(Array, pointer(x) + 1, 1)), ones(2))
    # The shadow of a constant ends with the call.
    keep!(cell::Ref, scratch::Vector, a::Real) = (scratch .= a; cell[] = unsafe_wrap(Array, pointer(scratch), 2); nothing)
    scratch = zeros(2)
    cell = Duplicated(Ref(zeros(2)), Ref(zeros(2)))
    @test occursin("tangents are lost", GC.@preserve scratch refusal_of(() -> autodiff(Forward, keep!, cell, Const(scratch), Duplicated(1.0, 1.0))))
end
