# Sparse Jacobians and Hessians. The headers of the C++ API find, colour and check the pattern, and
# call back for each sweep. sparsity.cpp is the other half of this file.

"The folder that holds `ligase/sparse`: in the checkout, or where the plugin was installed."
function find_headers(plugin::String)
    folder = dirname(plugin)
    places = joinpath.([CHECKOUT, folder, dirname(folder), dirname(dirname(folder))], "include")
    found = findfirst(place -> isfile(joinpath(place, "ligase", "sparse", "plan.hpp")), places)
    found === nothing && error("Sparse derivatives need Ligase's C++ headers, which are in none of $(join(places, ", ")). Call Ligase.install().")
    return places[found]
end

function load_sparse_library()
    (; clang) = toolchain()
    headers = find_headers(clang.plugin)
    # The cache must tell when a header has changed.
    texts = [read(joinpath(folder, name), String) for (folder, _, names) in walkdir(joinpath(headers, "ligase")) for name in names]
    source = "// $(bytes2hex(digest(texts...)))\n" * read(joinpath(@__DIR__, "sparsity.cpp"), String)
    library = joinpath(mktempdir(), "sparsity.so")
    write(library, compile_text(clang, ["--driver-mode=g++", "-std=c++17", "-O2", "-fPIC", "-shared", "-I$headers"], "sparsity.cpp", source))
    return Libdl.dlopen(library, Libdl.RTLD_LOCAL)
end

const SPARSE_LIBRARY = OncePerProcess{Base.RefValue{Ptr{Cvoid}}}(() -> Ref(C_NULL))

"A load that has failed is tried again, since the headers may have been installed meanwhile."
function sparse_function(name::Symbol)
    library = SPARSE_LIBRARY()
    library[] == C_NULL && (library[] = load_sparse_library())
    return Libdl.dlsym(library[], name)
end

"Each pair is for the sweeps that seed columns, and for those that seed rows."
struct SparseProblem
    rows::Cint
    cols::Cint
    widths::NTuple{2,Cint}
    set_bits::NTuple{2,Cint}
    set_width::Cint
end

struct SparseOutcome
    error::Cstring
    starts::Ptr{Cint}
    indices::Ptr{Cint}
    has_searched::Cint
    colours::Cint
end

"""
    Sparsity()

Keeps the pattern of a [`sparse_jacobian`](@ref) or a [`sparse_hessian`](@ref) from one call to the next. Each call checks the
pattern at its own point, and searches again if an entry is missing. The field `searches` counts the searches, and `colours` is the
number of lanes that the latest matrix took.
"""
mutable struct Sparsity
    searches::Int
    colours::Int
    plan::Ptr{Cvoid}
    "Known beforehand, since a finalizer may not wait for a lock."
    destroy::Ptr{Cvoid}
    "The types, sizes and settings that the plan is for."
    subject::Any
    "An array like the function's value."
    output::Array
    Sparsity() = finalizer(forget!, new(0, 0, C_NULL, C_NULL, nothing, Float64[]))
end

Base.show(io::IO, pattern::Sparsity) = print(io, "Sparsity($(pattern.searches) searches, $(pattern.colours) colours)")
# Two objects must not own one plan.
Base.deepcopy_internal(pattern::Sparsity, copies::IdDict) = get!(Sparsity, copies, pattern)

function forget!(pattern::Sparsity)
    pattern.plan == C_NULL || @ccall $(pattern.destroy)(pattern.plan::Ptr{Cvoid})::Cvoid
    pattern.plan = C_NULL
    return nothing
end

function begin_plan!(pattern::Sparsity, problem::SparseProblem)
    forget!(pattern)
    pattern.destroy = sparse_function(:ligase_sparse_destroy)
    pattern.plan = @ccall $(sparse_function(:ligase_sparse_create))(problem::Ref{SparseProblem})::Ptr{Cvoid}
    pattern.plan == C_NULL && throw(OutOfMemoryError())
    return nothing
end

"The function's value is no longer like the `output` of a `Sparsity`."
struct ValueResized <: Exception end

"What the library calls back. `sweep(is_of_rows, is_of_sets, seeds, outputs)` takes two pointers."
mutable struct SparseHost
    const sweep::Any
    failure::Any
end

function sweep_for_library(address::Ptr{Cvoid}, side::Cint, is_of_sets::Cint, seeds::Ptr{Float64}, outputs::Ptr{Float64})::Cint
    host = unsafe_pointer_to_objref(address)::SparseHost
    try
        host.sweep(side != 0, is_of_sets != 0, seeds, outputs)
        return 1
    catch e
        host.failure = Some(e)
        return 0
    end
end

"Checks or finds the pattern, and returns the starts of its columns, its rows and its values."
function run_plan!(pattern::Sparsity, @nospecialize(sweep), columns::Int)
    host, outcome = SparseHost(sweep, nothing), Ref{SparseOutcome}()
    callback = @cfunction(sweep_for_library, Cint, (Ptr{Cvoid}, Cint, Cint, Ptr{Float64}, Ptr{Float64}))
    check() = outcome[].error == C_NULL ||
              throw(host.failure === nothing ? DifferentiationError(unsafe_string(outcome[].error)) : something(host.failure))
    GC.@preserve pattern begin
        @ccall $(sparse_function(:ligase_sparse_update))(pattern.plan::Ptr{Cvoid}, callback::Ptr{Cvoid}, host::Any, outcome::Ref{SparseOutcome})::Cvoid
        check()
        pattern.searches += outcome[].has_searched
        pattern.colours = outcome[].colours
        starts = unsafe_wrap(Array, outcome[].starts, columns + 1) .+ 1
        rows = unsafe_wrap(Array, outcome[].indices, last(starts) - 1) .+ 1
        values = Vector{Float64}(undef, length(rows))
        @ccall $(sparse_function(:ligase_sparse_evaluate))(
            pattern.plan::Ptr{Cvoid}, callback::Ptr{Cvoid}, host::Any, values::Ptr{Float64}, outcome::Ref{SparseOutcome})::Cvoid
        check()
    end
    return starts, rows, values
end

"The seeds of each lane, as arrays like `like`."
read_seeds(seeds::Ptr{Float64}, like::Array, width::Val) =
    ntuple(lane -> copyto!(similar(like), unsafe_wrap(Array, seeds + (lane - 1) * length(like) * sizeof(Float64), length(like))), width)

function write_outputs(outputs::Ptr{Float64}, lanes::Tuple, like::Array)
    for (lane, found) in enumerate(lanes)
        length(found) == length(like) && eltype(found) == eltype(like) || throw(ValueResized())
        copyto!(unsafe_wrap(Array, outputs + (lane - 1) * length(like) * sizeof(Float64), length(like)), found)
    end
    return nothing
end

"""
The matrix of a linear map from arrays like `x` to arrays like `find_output()`. `multiply(is_of_rows, lanes)` applies it, or its
transpose, to a tuple of arrays in the runs of `series`. Only a `hessian` has sets for its rows.
"""
function sparse_matrix!(multiply::M, find_output::O, pattern::Sparsity, subject::Tuple, series::Series, x::Array, widths::NTuple{2,Int};
                        is_hessian::Bool) where {M,O}
    set_width = eltype(x) == Float32 ? 5 : 2
    function begin_with(bits::Int)
        bits = min(bits, precision(eltype(x)), precision(eltype(pattern.output)))
        max(length(x), length(pattern.output)) <= typemax(Cint) || throw(ArgumentError("a sparse derivative has fewer than 2^31 rows and columns"))
        begin_plan!(pattern, SparseProblem(length(pattern.output), length(x), widths, (widths[1] > 0 ? bits : 0, is_hessian ? bits : 0), set_width))
        pattern.subject = (subject, typeof(x), size(x), widths) => bits
    end
    function sweep(is_of_rows::Bool, is_of_sets::Bool, seeds::Ptr{Float64}, outputs::Ptr{Float64})
        from, to = is_of_rows ? (pattern.output, x) : (x, pattern.output)
        series.set_bits = is_of_sets ? Ref{Cint}(last(pattern.subject)) : nothing
        write_outputs(outputs, multiply(is_of_rows, read_seeds(seeds, from, Val(is_of_sets ? set_width : widths[1+is_of_rows]))), to)
    end
    is_measured = pattern.plan == C_NULL || first(pattern.subject) != (subject, typeof(x), size(x), widths)
    measure() = (forget!(pattern); pattern.output = find_output(); begin_with(typemax(Int)))
    is_measured && measure()
    while true
        try
            starts, rows, values = run_plan!(pattern, sweep, length(x))
            return compressed_columns(length(pattern.output), starts, rows, convert(Vector{promote_type(eltype(x), eltype(pattern.output))}, values))
        catch e
            e isa Union{SetsTooLarge,ValueResized} || rethrow()
            e isa ValueResized && is_measured && unrepeatable()
            e isa ValueResized ? (is_measured = true; measure()) : begin_with(e.bits)
        end
    end
end

"The extension for SparseArrays adds the method."
function compressed_columns end

function check_sparse(name::String, x::Any, chunk::Union{Val,Nothing})
    hasmethod(compressed_columns, Tuple{Int,Vector{Int},Vector{Int},Vector{Float64}}) ||
        error("$name returns a SparseMatrixCSC; load that with `using SparseArrays`")
    x isa Array{<:Float} && isconcretetype(eltype(x)) ||
        throw(ArgumentError("$name needs an Array of Float64 or Float32, and this function takes $(describe(x))"))
    is_width(::Val{W}) where {W} = W isa Int && W >= 1
    chunk === nothing || is_width(chunk) || throw(ArgumentError("chunk is Val(n) for a positive number of directions, and not $chunk"))
    return nothing
end

"The function `f`, writing to its first argument, unless its value has changed its size."
struct IntoIfFits{F}
    f::F
end
function (into::IntoIfFits)(output::Array, fits::Ref{Bool}, arguments::Vararg{Any,N}) where {N}
    y = into.f(arguments...)
    (fits[] = length(y) == length(output)) && copyto!(output, y)
    return nothing
end

"""
    sparse_jacobian([pattern::Sparsity,] f, x, constants...; mode=nothing, chunk=Val(5))

The Jacobian of `f(x, constants...)` as a `SparseMatrixCSC`, with a row for each entry of the value and a column for each of `x`. Both
are arrays of real floats, and each of `constants` is [`Const`](@ref). It stores the entries that the code can make nonzero on the path that
it takes, also where they are 0 at `x`.

One run of `f` serves `chunk` colours. Rows with very many entries come from reverse mode, unless `mode` is `Forward` or `Reverse`.
"""
function sparse_jacobian(pattern::Sparsity, f::F, x::Any, constants::Vararg{Const,N}; mode::Union{ForwardMode,ReverseMode,Nothing}=nothing,
                         chunk::Val{W}=Val(5)) where {F,N,W}
    check_sparse("sparse_jacobian", x, chunk)
    plain = Plain(primal_of(annotate(f)))
    _, call, actives = prepare(Val(:tangent), plain, (x, constants...))
    series = runs_on_copies(true, (call, actives), true)
    function find_output()
        begin_run!(series)
        y = apply(call.parts, fresh_copy(actives))
        series.runs += 1
        y isa Array{<:Float} && isconcretetype(eltype(y)) ||
            throw(ArgumentError("sparse_jacobian needs a function that returns an array of Float64 or Float32, and this one returns $(describe(y))"))
        return zero(y)
    end
    function multiply(is_of_rows::Bool, lanes::Tuple)
        is_of_rows || return forward_sweep(call, actives, map(tuple, lanes), series)[2]
        fits = Ref(true)
        _, writing, operands = prepare(Val(:constant), IntoIfFits(plain), (zero(first(lanes)), Const(fits), x, constants...))
        _, shadows = reverse_sweep(writing, operands, map(seed -> (seed, zero(x)), lanes), series)
        return fits[] ? map(last, shadows) : throw(ValueResized())
    end
    widths = (mode isa ReverseMode ? 0 : W, mode isa ForwardMode ? 0 : W)
    return sparse_matrix!(multiply, find_output, pattern, (:jacobian, typeof(call)), series, x, widths; is_hessian=false)
end

sparse_jacobian(f::F, x::Any, constants::Vararg{Const,N}; keywords...) where {F,N} =
    with_new_pattern(pattern -> sparse_jacobian(pattern, f, x, constants...; keywords...))

"""
    sparse_hessian([pattern::Sparsity,] f, x, constants...; chunk)

The Hessian of the real function `f(x, constants...)` as a `SparseMatrixCSC`, with both triangles. See [`sparse_jacobian`](@ref). One run
serves `chunk=Val(3)` colours, or by default one if the function is long, or calls BLAS or LAPACK.
"""
function sparse_hessian(pattern::Sparsity, f::F, x::Any, constants::Vararg{Const,N}; chunk::Union{Val,Nothing}=nothing) where {F,N}
    check_sparse("sparse_hessian", x, chunk)
    _, call, actives = prepare(Val(:seeded), f, (x, constants...))
    count_of(::Val{W}) where {W} = W
    width = count_of(@something chunk Val(is_large(signature_of((result_box(call, actives), Box(call), Box(actives)))) ? 1 : 3))
    series = runs_on_copies(true, (call, actives), true)
    function multiply(::Bool, lanes::Tuple)
        value, products = second_sweep(call, actives, map(tuple, lanes), series)
        check_scalar(value)
        return map(only, products)
    end
    return sparse_matrix!(multiply, () -> zero(x), pattern, (:hessian, typeof(call)), series, x, (width, width); is_hessian=true)
end

sparse_hessian(f::F, x::Any, constants::Vararg{Const,N}; keywords...) where {F,N} =
    with_new_pattern(pattern -> sparse_hessian(pattern, f, x, constants...; keywords...))

"The collector does not know how much memory a plan holds, so this frees it at once."
function with_new_pattern(use::F) where {F}
    pattern = Sparsity()
    try
        return use(pattern)
    finally
        forget!(pattern)
    end
end

for f in (:sparse_jacobian, :sparse_hessian)
    @eval @overlay $f(arguments...; keywords...) = throw(DifferentiationError($("$f is called in a function that is itself differentiated; use autodiff")))
end
