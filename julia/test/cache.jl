# The cache on disk, and the text that is its key.

"A function that is written anew at each call, as another process would find it, with other types and objects."
function anew(body::String)
    sandbox = Module(:Sandbox)
    return Base.include_string(sandbox, """
        struct Weighted; a::Float64; weights::Vector{Float64}; end
        const WEIGHTS = [2.0, 3.0]
        @noinline weigh(w::Weighted, x) = w.a * sum(w.weights .* x)
        $body
        """, "sandbox.jl")
end

slope_of(f::Function) = invokelatest(gradient, Reverse, f, [1.0, 2.0])[1]
entries(folder::String) = Dict(path => stat(path).inode for path in readdir(folder; join=true))

@testset "derivatives on disk" begin
    Ligase.toolchain()
    folder, product = mktempdir(), "f(x) = weigh(Weighted(x[1], WEIGHTS), x)"
    withenv("LIGASE_CACHE" => folder) do
        @test slope_of(anew(product)) == [10, 3]
        written = entries(folder)
        path = only(keys(written))

        # The same code is found again, and is bound to its own objects.
        other = anew(product)
        invokelatest(getglobal, parentmodule(other), :WEIGHTS) .= [5, 7]
        @test slope_of(other) == [24, 7]
        @test entries(folder) == written

        @testset "a damaged entry is rebuilt" for damage in (bytes -> bytes[1:end÷2], bytes -> (bytes[end÷2] ⊻= 1; bytes), empty!)
            whole = read(path)
            write(path, damage(copy(whole)))
            @test slope_of(anew(product)) == [10, 3]
            @test length(read(path)) == length(whole) && read(path) != damage(copy(whole))
        end

        # A constant that Julia folds is part of the key.
        @test slope_of(anew("const C = 2.0; f(x) = C * x[1]")) == [2, 0]
        @test slope_of(anew("const C = 3.0; f(x) = C * x[1]")) == [3, 0]
        @test length(entries(folder)) == 3

        touch(path)
        foreign = touch(joinpath(folder, "notes.txt"))
        Ligase.trim_cache(folder, filesize(path))
        @test Set(keys(entries(folder))) == Set([path, foreign])
    end
    @testset "without a cache" for setting in ("", joinpath(touch(tempname()), "below a file"))
        @test withenv(() -> slope_of(anew("f(x) = x[1] * x[2]")), "LIGASE_CACHE" => setting) == [2, 1]
    end
end

@testset "another compiler or setting has entries of its own" begin
    (; clang), folder = Ligase.toolchain(), mktempdir()
    assembly(clang) = Ligase.compile_text(clang, ["-S"], "empty.c", "")
    withenv("LIGASE_CACHE" => folder) do
        assembly(clang), assembly(clang)
        @test length(entries(folder)) == 1
        assembly(Ligase.Clang(clang.path, touch(tempname())))
        withenv(() -> assembly(clang), "LIGASE_BARE_SYMBOLS" => "1")
        @test length(entries(folder)) == 3
    end
end
