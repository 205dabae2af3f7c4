# Zeros, ones and identities, at which Julia takes shortcuts, and the notes about the program's own.

@testset "numbers" begin
    @derivatives (zero=0.0, two=2.0, z=complex(0.5, 0)) begin
        (mod(two, 3.0), sinc(zero), cosc(zero), zero / z, two / z, sign(z))
        (two ≈ 2two / 2 ? two^2 : zero, zero <= 0 ? zero : sin(zero), 2 <= two ? two^2 : two * two, isapprox(zero, 0; atol=0.1) ? zero : two)
        (range(zero, two, 3) * two, range(zero, two, 3) / two, (1:0.5:2) * zero)
        (LinearAlgebra.givensAlgorithm(two, zero), LinearAlgebra.givensAlgorithm(zero, two))
    end
    @test autodiff(ForwardWithPrimal, x -> mod(x, 1.0), Duplicated(-2.0, 1.0)) === (1.0, 0.0)
end

@testset "matrices" begin
    @derivatives (E=Matrix(1.0I, 3, 3), O=zeros(3, 3), D=diagm([0.0, 1, 2, 3]), x=[1.0, 0, 2], zero=0.0, two=2.0) begin
        (det(E), det(O), det(O .+ 1), det(D), det(D[[2, 1, 3, 4], :]), det(Symmetric(D)))
        factorize(E) \ x
        (cholesky(E + E').U, isposdef(E + E') * two)
        (norm(x, two), norm(x .+ 1, two - 1), norm(O)^2)
        (lmul!(two, Diagonal(copy(x))), rmul!(Tridiagonal(E), zero))
        zero .+ Diagonal(x)
        (zero .* Diagonal(x))::Diagonal{Float64,Vector{Float64}}
    end
    @test hessian(det, zeros(2, 2)) == reshape([0 0 0 1; 0 0 -1 0; 0 -1 0 0; 1 0 0 0], 2, 2, 2, 2)
end

@testset "exponential and root" begin
    @derivatives (E=Matrix(1.0I, 3, 3), O=zeros(3, 3), A=regular(Float64, 3) + 4I) begin
        (exp(O), exp(E), exp(Symmetric(E)), exp(A .* [1 8 1; 1/8 1 1/8; 1 8 1] - 4I))
        (sqrt(E)::Matrix{Float64}, sqrt(A)::Matrix{Float64})
    end
    @test occursin("0 or negative", refusal_of(() -> gradient(Reverse, A -> real(sqrt(A)[1]), zeros(2, 2))))
end

const GUARD_LINE = @__LINE__() + 1
entropy(p::Float64) = p == 0 ? 0 : p * log(p)
intended(p::Float64) = ignore_derivatives(p) == 0 ? 0.0 : p * log(p)

@testset "notes" begin
    total(p::Vector{Float64}) = Float64(entropy(p[1]) + entropy(p[2]))
    @test notes_of(() -> gradient(Reverse, total, [0.5, 0.5])) == []
    notes = notes_of() do
        for mode in (Reverse, Forward, Reverse)
            @test gradient(mode, total, [0.0, 1.0]) == ([0, 1],)
        end
    end
    @test startswith(only(notes), "ligase: note: $(@__FILE__):$GUARD_LINE")
    @test occursin(only(EXPECTED_NOTES), only(notes))
    @test gradient(Reverse, p -> sum(intended, p), [0.0, 1.0]) == ([0, 1],)
    @test length(notes_of(() -> gradient(Reverse, p -> p ≈ 0 ? 1.0 : log(p), 0.0))) == 1
end

@testset "ignore_derivatives" begin
    function mixed(x::Vector{Float64})
        held = ignore_derivatives((; x, z=complex(x[1], x[2]), D=Diagonal(x), part=view(x, 2:2), n=3))
        return dot(x, held.x) + x[1] * (abs2(held.z) + tr(held.D) + held.part[1] + held.n)
    end
    @test mixed([1.0, 2.0]) == 18
    @test gradient(Reverse, mixed, [1.0, 2.0]) == gradient(Forward, mixed, [1.0, 2.0]) == ([14, 2],)
    @test_throws ArgumentError ignore_derivatives(Ref(1.0))
end
